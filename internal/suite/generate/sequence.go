package generate

import (
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
)

// drawMutationSequence draws related queries, to expose state that persists between calls and caches whose keys are incomplete
// or approximate. Each query is a mutation of its predecessor or repeats an earlier query. spec.caseIndex cycles through the mutations.
func drawMutationSequence(spec caseSpec) []*mdp.Query {
	rng, cycleIndex, mutationIndex := spec.NewRand(), spec.caseIndex/len(mutations), spec.caseIndex%len(mutations)
	initialModel := spec.drawInitialTable(cycleIndex, rng).MustModel()
	spec.gamma = initialModel.Gamma()
	queries := []*mdp.Query{spec.drawBenignQuery(initialModel)}
	mut := &mutator{caseSpec: spec, rng: rng, query: queries[0], rewardDelta: initialModel.Stats().MaxReward}
	if (cycleIndex+mutationIndex)%2 == 1 {
		mut.rewardDelta = min(mut.rewardDelta, 2*spec.drawGap(mut.rewardDelta))
	}
	queries = append(queries, mut.applyMutation(mutations[mutationIndex]))
	if rng.IntN(3) > 0 {
		queries = append(queries, mut.applyMutation(mutations[mutationIndex]))
	}
	if rng.IntN(3) == 0 {
		queries = append(queries, mut.applyMutation(chooseElement(rng, mutations...)))
	}
	if rng.IntN(2) == 0 {
		queries = append(queries, chooseElement(rng, queries[:len(queries)-1]...))
	}
	return queries
}

// The largest state count and discount at which the initial model of a sequence has no terminal state.
const (
	maxContinuingStateCount = 24
	maxContinuingDiscount   = 0.9
)

// drawInitialTable draws either a small model, or one with a size or discount at which a solver is likely to cache its answer.
func (spec caseSpec) drawInitialTable(cycleIndex int, rng *rand.Rand) mdp.Table {
	stateCount := spec.resampleStateCount([]int{3, 20, 5, 40, 70, 2, 25, 140, 520}[cycleIndex%9], rng)
	if stateCount <= maxContinuingStateCount && spec.gamma <= maxContinuingDiscount {
		return drawGarnetTable(spec, stateCount, spec.limitActionCount(stateCount, 2+rng.IntN(2)), 2)
	}
	spec.gamma = spec.clampDiscount(chooseElement(rng, 0.9, 0.99, 0.999))
	if cycleIndex%2 == 1 && spec.op != mdp.OpLP {
		return spec.drawShortEpisodeTable(stateCount, 9)
	}
	return spec.drawShortEpisodeTable(stateCount, 2)
}

// drawShortEpisodeTable draws a Garnet model with a high termination probability, which is inexpensive to solve at any size and discount.
// branchingFactor is both the action count and the successor count.
func (spec caseSpec) drawShortEpisodeTable(stateCount, branchingFactor int) mdp.Table {
	rng := spec.NewRand()
	c := compositeSpec{stateCount: stateCount, actionCount: spec.limitActionCount(stateCount, branchingFactor), rewardUnit: spec.findNearestRewardUnit(typicalScale)}
	return c.drawBackgroundTable(spec.gamma, rng, func() []mdp.Transition {
		row := c.rowStyle.drawRow(min(branchingFactor, stateCount-1), 1, stateCount, rng)
		return addTermination(row, computeContinuationProbability(min(spec.gamma, 2/float64(stateCount+2)), spec.gamma))
	})
}

// drawCacheEvictionSequence repeats earlier queries after 5 to 520 distinct models, to cause evictions from a cache.
func drawCacheEvictionSequence(spec caseSpec) []*mdp.Query {
	modelCount := []int{18, 5, 34, 10, 66, 130, 260, 520}[spec.caseIndex%8]
	stateCount := spec.resampleStateCount(max(9, min(1200/modelCount, 70)), spec.NewRand())
	spec.gamma = spec.clampDiscount(0.99)
	queries := buildSlice(modelCount, func(int) *mdp.Query { return spec.drawQuery(spec.drawShortEpisodeTable(stateCount, 2).MustModel()) })
	return append(queries, queries[0], queries[1], queries[modelCount/2], queries[modelCount-1])
}
