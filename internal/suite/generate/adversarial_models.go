package generate

import (
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// The models in this file target numeric thresholds and invalid assumptions about the structure of a model.

// drawRareEventTable draws a large reward that is reached with a probability of 1e-12 to 1e-3, which a solver may prune.
func drawRareEventTable(spec caseSpec) mdp.Table {
	if spec.limitStateCount(2) < 2 {
		return drawTinyTable(spec)
	}
	probability := max(math.Pow10(-spec.drawInt(3, 8)-spec.drawInt(0, 4)), spec.getMinRatio(0))
	rareReward := min(spec.computeRewardUnit()/probability, spec.computeMaxReward()/2) * spec.drawSign()
	deterministicAction := mdp.Sure(rareReward*probability*spec.gamma/(1-spec.gamma)/2, 0)
	stochasticAction := mdp.Action{To: buildSlipRow(0, 1, probability)}
	return shuffleTable(mdp.Table{Gamma: spec.gamma, States: [][]mdp.Action{
		{spec.drawElement(deterministicAction, deterministicAction, stochasticAction), stochasticAction}, // without deterministicAction, state 0 is almost terminal
		{mdp.Sure(rareReward, 1), mdp.Sure(rareReward, 1)},
	}}, spec.NewRand())
}

// drawOffsetTable adds up to 1e9 reward units to every reward, which exposes relative tolerances and low precision.
func drawOffsetTable(spec caseSpec) mdp.Table {
	t := drawTinyTable(spec)
	rewardOffset := min(spec.computeRewardUnit()*math.Pow10(spec.drawInt(2, 5)+spec.drawInt(0, 4)), spec.computeMaxReward()/2)
	if spec.isFloat32() {
		rewardOffset = min(rewardOffset, 100*spec.computeRewardUnit())
	}
	rewardOffset *= spec.drawSign()
	for _, action := range iterateActions(t.States...) {
		action.Reward += rewardOffset
	}
	return t
}

// drawHugeRewardTable draws rewards beyond the range of integer types and beyond common sentinels for infinity.
func drawHugeRewardTable(spec caseSpec) mdp.Table {
	t, rng := drawTinyTable(spec), spec.NewRand()
	rewardFactor, sign := math.Pow10(chooseElement(rng, 10, 19, 21, 21)), chooseElement(rng, -1.0, -1, 1)
	for _, action := range iterateActions(t.States...) {
		action.Reward = sign * rewardFactor * (spec.computeRewardUnit() + math.Abs(action.Reward))
	}
	return fewUnavailableActions.encodeTable(t, spec.contract.Accepts, rng)
}

// drawMisleadingRewardTable gives action 0 of state 0 an immediate reward of up to 1e9 reward units in magnitude.
// It is a cost followed by a larger reward, a reward followed by a larger cost, or a cost that masks the action.
func drawMisleadingRewardTable(spec caseSpec) mdp.Table {
	rng, rewardUnit := spec.NewRand(), spec.computeRewardUnit()
	stateCount := spec.limitStateCount(chooseElement(rng, 3, 4, 8))
	if stateCount < 3 || spec.gamma < 0.01 {
		return drawTinyTable(spec)
	}
	t := drawIntegerTable(spec, stateCount, spec.limitActionCount(stateCount, chooseElement(rng, 2, 3, 4)))
	magnitude := min(rewardUnit*math.Pow10(1+rng.IntN(9)), spec.gamma*spec.computeMaxReward()/4)
	if spec.isFloat32() {
		magnitude = min(magnitude, 1000*rewardUnit)
	}
	for _, action := range iterateActions(t.States[1:]...) {
		action.To = buildDeterministicRow(2 + rng.IntN(stateCount-2)) // states 0 and 1 are not revisited
	}
	compensatingReward := (magnitude + chooseElement(rng, 20*rewardUnit/(1-spec.gamma), magnitude/10)) / spec.gamma
	type rewardPair struct{ immediateReward, delayedReward float64 }
	rewards := chooseElement(rng, rewardPair{magnitude, -compensatingReward}, rewardPair{-magnitude, 0}, rewardPair{-magnitude, compensatingReward})
	t.States[0][0] = mdp.Sure(rewards.immediateReward, 1)
	for a := range t.States[1] {
		t.States[1][a].Reward = rewards.delayedReward
	}
	return shuffleTable(t, rng)
}

// drawEqualMeanTable draws actions with equal rewards and equal expected successor indices. Only their variances differ.
func drawEqualMeanTable(spec caseSpec) mdp.Table {
	rng := spec.NewRand()
	stateCount := spec.limitStateCount(chooseElement(rng, 5, 9, 12, 21))
	rewards := buildSlice(stateCount, func(int) float64 { return spec.computeRewardUnit() * float64(rng.IntN(10)) })
	return buildTable(spec.gamma, stateCount, spec.limitActionCount(stateCount, 1+stateCount/2), func(s, a int) mdp.Action {
		distance := min(a+1, s, stateCount-1-s)
		return mdp.Action{Reward: rewards[s], To: mergeTransitions(buildSlipRow(s+distance, s-distance, 0.5))}
	})
}

// drawShortestPathTable draws deterministic transitions with costs and a goal state, as in a shortest-path problem.
// The longest path is optimal, since it discounts the cost of entering the goal.
func drawShortestPathTable(spec caseSpec) mdp.Table {
	spec.gamma = spec.clampDiscount(chooseElement(spec.NewRand(), 0.9, 0.99, 0.999, 1))
	stateCount := min(chooseElement(spec.NewRand(), 3, 4, 9, 20), spec.contract.Accepts.MaxStates)
	exitCost, goalState := min(spec.computeRewardUnit()/(1-spec.gamma), spec.computeMaxReward()/2), stateCount-1
	t := buildTable(spec.gamma, stateCount, 2, func(s, a int) mdp.Action {
		if a == 0 || s >= goalState-1 {
			return mdp.Sure(-exitCost, goalState)
		}
		return mdp.Sure(-exitCost*(1-spec.gamma)/4, s+1)
	})
	return shuffleTable(makeStateTerminal(t, goalState), spec.NewRand())
}

// drawAdjustmentCostTable lets the action select the successor at a quadratic cost in the distance. The reward is
// concave in the action, but the state rewards are random, so Q has several local maxima.
func drawAdjustmentCostTable(spec caseSpec) mdp.Table {
	rng := spec.NewRand()
	spec.gamma = spec.clampDiscount(chooseElement(rng, 0.5, 0.7))
	stateCount := spec.limitStateCount(chooseElement(rng, 5, 17, 24, 33))
	stateRewards := buildSlice(stateCount, func(int) float64 { return float64(rng.IntN(10)) })
	return buildTable(spec.gamma, stateCount, spec.limitActionCount(stateCount, stateCount), func(s, successor int) mdp.Action {
		distance := float64(successor - s)
		return mdp.Sure(spec.computeRewardUnit()*(stateRewards[s]-distance*distance/64), successor)
	})
}
