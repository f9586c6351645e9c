package generate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// The models in this file have many states, actions or transitions, and converge in few sweeps.
// Most have large rewards, so that a loss of precision is detectable.

const (
	minMultibyteActionCount      = 260  // an action index does not fit in a byte
	denseContinuationProbability = 1e-3 // keeps the sweep count of a dense model low
	tailStateCount               = 20   // states with a long-tailed row in drawLongTailTable
)

// newCompositeFunc returns the function that draws a composite with two actions, styleOfRows and styleOfRewards.
func newCompositeFunc(styleOfRows rowStyle, styleOfRewards rewardStyle) sizedTableFunc {
	return func(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
		return compositeSpec{
			stateCount: stateCount, actionCount: 2, rewardUnit: spec.findNearestRewardUnit(largeScale), rowStyle: styleOfRows, rewardStyle: styleOfRewards,
			drawCore: drawSelfLoopTable, selectCoreIndex: coreIndexFuncs[0], budgetFactor: 1,
		}.drawTable(spec, rng)
	}
}

// newManyActionsFunc returns the function that draws a model with actionCount actions.
// In each background state, the optimal action has the lowest immediate reward.
func newManyActionsFunc(actionCount int) sizedTableFunc {
	return func(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
		c := compositeSpec{stateCount: stateCount, actionCount: spec.limitActionCount(stateCount, actionCount), rewardUnit: spec.findNearestRewardUnit(largeScale), rowStyle: deterministicRows}
		if stateCount <= 3 && mayEnumeratePolicies(spec.contract.Accepts) {
			c.stateCount = min(stateCount, 2)
			c.actionCount = min(actionCount, minMultibyteActionCount)
			return c.buildMinimalTable(spec.gamma, min(spec.gamma, 0.5))
		}
		t := c.drawBackgroundTable(spec.gamma, rng, func() []mdp.Transition { return buildDeterministicRow(0) })
		for a := range t.States[1] {
			t.States[1][a].Reward *= 5
		}
		for i, actions := range t.States[2:] {
			actions[c.actionCount-1-i*i%c.actionCount] = mdp.Sure(-(11+rng.Float64())*c.rewardUnit, 1)
		}
		return t
	}
}

// drawManyActionsDelayedTable draws three states with up to 601 actions. The optimal action
// of state 1 becomes greedy only when the error of state 2 is below the action gap.
func drawManyActionsDelayedTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	const maxActionCount, rewardState = 601, 2
	if stateCount <= rewardState {
		return newManyActionsFunc(maxActionCount)(spec, stateCount, rng)
	}
	reward, actionCount := spec.findNearestRewardUnit(typicalScale), spec.limitActionCount(stateCount, maxActionCount)
	delayedValue := spec.gamma * reward / (1 - spec.gamma)
	exitReward := delayedValue - min(delayedValue/1000+2*spec.computeDetectableError(stateCount, delayedValue), delayedValue/2)
	choiceActions := buildSlice(actionCount, func(a int) mdp.Action { return mdp.Sure(exitReward*(1-float64(a)/1e6), 0) })
	choiceActions[rng.IntN(actionCount)] = mdp.Sure(0, rewardState)
	return mdp.Table{Gamma: spec.gamma, States: [][]mdp.Action{
		buildAbsorbingActions(0, actionCount),
		choiceActions,
		slices.Repeat([]mdp.Action{mdp.Sure(reward, rewardState)}, actionCount),
	}}
}

// newDenseFunc returns the function that draws a model with actionCount actions whose background rows contain every state.
func newDenseFunc(actionCount int) sizedTableFunc {
	return func(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
		c := compositeSpec{stateCount: stateCount, actionCount: spec.limitActionCount(stateCount, actionCount), rewardUnit: spec.findNearestRewardUnit(largeScale)}
		return c.drawBackgroundTable(spec.gamma, rng, func() []mdp.Transition {
			return addTermination(denseRows.drawRow(stateCount-1, 1, stateCount, rng), denseContinuationProbability)
		})
	}
}

// drawLongTailTable draws rows with stateCount − tailStateCount − 1 small probabilities, which are significant only in sum.
// The probabilities decrease by a factor of 3 from one state to the next.
func drawLongTailTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	rewardUnit := spec.findNearestRewardUnit(chooseElement(rng, typicalScale, largeScale))
	return buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action {
		if s == 0 || s > tailStateCount {
			return mdp.Sure(9*rewardUnit*float64(min(s, 1)), 0)
		}
		probability := math.Pow(3, -float64(s)) / float64(stateCount)
		row := []mdp.Transition{{State: 0, Prob: 1 - probability*float64(max(0, stateCount-tailStateCount-1))}}
		for successor := tailStateCount + 1; successor < stateCount; successor++ {
			row = append(row, mdp.Transition{State: successor, Prob: probability})
		}
		return mdp.Action{Reward: rewardUnit, To: row}
	})
}

// drawRestartTable draws a deterministic model, except for one row that contains all stateCount states.
func drawRestartTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	c := compositeSpec{stateCount: stateCount, actionCount: 2, rewardUnit: spec.findNearestRewardUnit(typicalScale), rowStyle: deterministicRows, rewardStyle: positiveRewards}
	t := c.drawBackgroundTable(spec.gamma, rng, func() []mdp.Transition { return buildDeterministicRow(0) })
	restartRow := splitTransition(buildDeterministicRow(0), stateCount, rng)
	for s := range restartRow {
		restartRow[s].State = s
	}
	t.States[stateCount-1][0].To = restartRow
	return t
}
