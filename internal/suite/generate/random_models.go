package generate

import (
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// drawTinyTable draws at most 4 states, with integer rewards in [−5, 5] reward units and mostly deterministic transitions, so that exact ties are common.
func drawTinyTable(spec caseSpec) mdp.Table {
	return drawIntegerTable(spec, spec.drawStateCount(1, 4), spec.drawInt(1, 3)+spec.drawInt(0, 1))
}

// drawIntegerTable is drawTinyTable with stateCount states and actionCount actions.
func drawIntegerTable(spec caseSpec, stateCount, actionCount int) mdp.Table {
	rewardUnit, states := spec.computeRewardUnit(), xslices.ListIndices(stateCount)
	return buildTable(spec.gamma, stateCount, actionCount, func(int, int) mdp.Action {
		return mdp.Action{Reward: spec.drawSmallInteger() * rewardUnit, To: spec.drawRow(states, spec.drawElement(1, 1, 1, 2))}
	})
}

// drawEdgeCaseTable draws from the same [Space] as the public generators.
func drawEdgeCaseTable(spec caseSpec) mdp.Table {
	return NewSpace(spec.limitStateCount(6), spec.gamma, spec.gamma).WithAccepts(spec.contract.Accepts).drawTable(spec.Sampler)
}

// drawDenseTable draws full rows and numbers that use all digits of a float64.
func drawDenseTable(spec caseSpec) mdp.Table {
	stateCount := spec.drawStateCount(2, 7)
	return drawGarnetTable(spec, stateCount, spec.drawInt(2, 4), stateCount)
}

func drawSparseTable(spec caseSpec) mdp.Table {
	return drawGarnetTable(spec, spec.drawStateCount(6, 24), spec.drawInt(2, 3), spec.drawInt(1, 3))
}

// drawGarnetTable draws a Garnet model: each action has successorCount random successors and a reward in [0, 1) units.
func drawGarnetTable(spec caseSpec, stateCount, actionCount, successorCount int) mdp.Table {
	rng, rewardUnit := spec.NewRand(), spec.computeRewardUnit()
	return buildTable(spec.gamma, stateCount, actionCount, func(int, int) mdp.Action {
		reward := rewardUnit * rng.Float64()
		weights := buildSlice(min(successorCount, stateCount), func(int) float64 { return rng.ExpFloat64() })
		return mdp.Action{Reward: reward, To: drawStratifiedRow(weights, 0, stateCount, rng)}
	})
}
