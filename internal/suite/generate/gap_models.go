package generate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// The models in this file have a prescribed gap between the optimal action and the others.

// computePlantedReward returns the reward for which row has the action value actionValue under the values v.
func computePlantedReward(actionValue float64, row []mdp.Transition, gamma float64, v []float64) float64 {
	for _, transition := range row {
		actionValue -= gamma * transition.Prob * v[transition.State]
	}
	return actionValue
}

// drawPlantedTable draws V* and sets r = V* − γPV* − gap. The gap makes each suboptimal action
// violate the claims by the factor of drawGap, if it is taken either once or at every step.
func drawPlantedTable(spec caseSpec) mdp.Table {
	stateCount, rewardUnit := spec.drawStateCount(1, 5), spec.computeRewardUnit()
	valueOffset := spec.drawElement(0, 1, -1) * int(1/(1-spec.gamma))
	v := buildSlice(stateCount, func(int) float64 { return float64(valueOffset+spec.drawInt(-5, 5)) * rewardUnit })
	gap := spec.drawGap(11*rewardUnit) * spec.drawElement(1, 1-spec.gamma)
	t := buildTable(spec.gamma, stateCount, spec.drawInt(2, 4), func(s, a int) mdp.Action {
		row := spec.drawRow(xslices.ListIndices(stateCount), spec.drawInt(1, 2))
		return mdp.Action{Reward: computePlantedReward(v[s]-gap*float64(min(a, 1)), row, spec.gamma, v), To: row}
	})
	return shuffleTable(t, spec.NewRand())
}

// drawExactTieTable makes every policy optimal, so that action values differ by rounding only.
// Policy iteration without a tie tolerance can cycle on it.
func drawExactTieTable(spec caseSpec) mdp.Table {
	rng := spec.NewRand()
	stateCount := spec.limitStateCount(3 + rng.IntN(8))
	t := drawGarnetTable(spec, stateCount, spec.limitActionCount(stateCount, 2+rng.IntN(3)), 2+rng.IntN(stateCount))
	baseReward, potential := spec.computeRewardUnit()*chooseElement(rng, 1, -1, 0.1, 3), make([]float64, stateCount)
	if rng.IntN(3) == 0 { // potential-based shaping preserves the ties, with unequal rewards
		potential = buildSlice(stateCount, func(int) float64 { return spec.computeRewardUnit() * float64(rng.IntN(4)) })
	}
	for s, action := range iterateActions(t.States...) {
		action.Reward = computePlantedReward(baseReward+potential[s], action.To, spec.gamma, potential)
	}
	return t
}

// drawNearTieTable draws actions with equal rows and rewards that differ by (1−γ)·drawGap. An absolute
// or relative tie tolerance selects an action that violates the claims if it is taken at every step.
func drawNearTieTable(spec caseSpec) mdp.Table {
	stateCount, rng := spec.drawStateCount(1, 3), spec.NewRand()
	reward := min(spec.computeRewardUnit()*math.Pow10(3*rng.IntN(3)), spec.computeMaxReward()/2) * spec.drawSign()
	if spec.isFloat32() {
		reward = math.Copysign(spec.computeRewardUnit(), reward)
	}
	gap := spec.drawGap(math.Abs(reward)) * (1 - spec.gamma)
	return shuffleTable(buildTable(spec.gamma, stateCount, 2+rng.IntN(2), func(s, a int) mdp.Action {
		return mdp.Sure(reward-gap*float64(a), (s+1)%stateCount)
	}), rng)
}

// drawDelayedRewardTable draws a choice between an exit reward and a recurring reward at the end of a chain.
// Their values differ by drawGap, so the greedy action is wrong until value iteration has almost converged.
func drawDelayedRewardTable(spec caseSpec) mdp.Table {
	stateCount := spec.limitStateCount(3 + spec.drawElement(0, 1, 3, 6, 12, 25))
	for stateCount >= 3 && math.Pow(spec.gamma, float64(stateCount-2)) < spec.getMinRatio(0) {
		stateCount--
	}
	if stateCount < 3 {
		return drawPlantedTable(spec)
	}
	reward, rewardState, terminalState := spec.computeRewardUnit()*spec.drawSign(), stateCount-2, stateCount-1
	if spec.enclosingModel != nil {
		reward *= min(1, 10*(1-spec.gamma)) // keeps exitReward at the scale of the composite
	}
	chainValue := reward * math.Pow(spec.gamma, float64(rewardState)) / (1 - spec.gamma)
	divisor := max(1, math.Abs(chainValue)/spec.computeMaxReward()) // keeps exitReward within the precision limit
	reward /= divisor
	chainValue /= divisor
	exitReward := chainValue - math.Copysign(spec.drawGap(max(math.Abs(reward), math.Abs(chainValue))), reward)
	t := buildTable(spec.gamma, stateCount, 2, func(s, _ int) mdp.Action {
		if s == rewardState {
			return mdp.Sure(reward, s)
		}
		return mdp.Sure(0, min(s+1, terminalState))
	})
	t.States[0][1] = mdp.Sure(exitReward, terminalState)
	return shuffleTable(t, spec.NewRand())
}

// drawTwoSidedErrorTable draws a choice between two self-loops, whose iterates converge from below and from above.
// Their errors add, so the greedy policy is still wrong when each value is within the tolerance.
func drawTwoSidedErrorTable(spec caseSpec) mdp.Table {
	if spec.limitStateCount(3) < 3 {
		return drawPlantedTable(spec)
	}
	rewardUnit := spec.computeRewardUnit()
	reward, gap := rewardUnit*(1-spec.gamma), spec.drawGap(rewardUnit)
	if spec.getClaims().UsesEpsilon() {
		gap = min(gap, spec.computeClaimedError()*spec.drawElement(1.1, 1.4, 1.02))
	}
	return shuffleTable(mdp.Table{Gamma: spec.gamma, States: [][]mdp.Action{
		{mdp.Sure(-spec.gamma*rewardUnit+gap, 1), mdp.Sure(spec.gamma*rewardUnit, 2)},
		{mdp.Sure(reward, 1), mdp.Sure(reward, 1)},
		{mdp.Sure(-reward, 2), mdp.Sure(-reward, 2)},
	}}, spec.NewRand())
}

// drawSimilarRowsTable draws rows that are almost equal to each other, and often almost uniform. The rewards depend
// only on the state and have a wide range, so the small differences between rows determine the optimal policy.
func drawSimilarRowsTable(spec caseSpec) mdp.Table {
	rng := spec.NewRand()
	stateCount := spec.limitStateCount(chooseElement(rng, 2, 3, 4, 6, 12, 20))
	if stateCount < 2 || spec.gamma < 0.01 {
		return drawTinyTable(spec)
	}
	maxReward := min(spec.computeRewardUnit()*chooseElement(rng, 1, 1e3, 1e3), spec.computeMaxReward()/2)
	rewards := floats.Span(make([]float64, stateCount), -maxReward, maxReward)
	probabilities := slices.Repeat([]float64{1}, stateCount)
	if rng.IntN(2) == 0 {
		probabilities = drawIntegerWeights(stateCount, rng)
	}
	transform.NormalizeWeights(probabilities)
	// Moving probabilityShift from the lowest-reward state to the highest-reward state increases the value by the gap, in one step or over all steps.
	probabilityShift := min(spec.drawGap(maxReward)/(2*spec.gamma*maxReward)*chooseElement(rng, 1, 1-spec.gamma), slices.Min(probabilities)/8)
	return shuffleTable(buildTable(spec.gamma, stateCount, spec.limitActionCount(stateCount, 2+rng.IntN(2)), func(s, a int) mdp.Action {
		row := buildRow(xslices.ListIndices(stateCount), probabilities)
		moveProbability(row, 0, stateCount-1, probabilityShift*float64(a+3*(s%2)))
		return mdp.Action{Reward: rewards[s], To: row}
	}), rng)
}

// moveProbability moves probability from row[sourceIndex] to row[targetIndex].
func moveProbability(row []mdp.Transition, sourceIndex, targetIndex int, probability float64) {
	row[sourceIndex].Prob -= probability
	row[targetIndex].Prob += probability
}
