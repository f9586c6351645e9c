package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// Below minTwoStepGamma, the second sweep may change the values by less than a stopping threshold.
const minTwoStepGamma = 0.25

// A modelShape holds the parameters of a random model. Its rewards are at most 2 × scale.
type modelShape struct {
	gamma, scale            float64
	stateCount, actionCount int
}

// isAtLeastAsExpensiveAs reports whether a solver that did not answer on otherShape is unlikely to answer on s.
func (s modelShape) isAtLeastAsExpensiveAs(otherShape modelShape) bool {
	return s.gamma == otherShape.gamma && (s.gamma == 0 || s.scale >= otherShape.scale) && s.stateCount >= otherShape.stateCount
}

// isTotalReward reports whether gamma selects the total-reward criterion, under which every episode must terminate.
func isTotalReward(gamma float64) bool { return mdp.InferCriterion(gamma).HasObjective() }

// listModelShapes returns combinations of discount, state count and reward scale inside accepts, by increasing state count.
func listModelShapes(accepts mdp.Accepts) (shapes []modelShape) {
	const maxSmallStateCount = 16
	scales := []float64{1, 1e3, 1, 30, 1, 1e6, 1}
	for _, stateCount := range []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 25, 50, 130, 400, 1000} {
		gammas := []float64{0, minPositiveGamma, 0.1, 0.2718, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1}
		if stateCount > maxSmallStateCount {
			gammas = []float64{0, 0.5, 0.9}
		}
		for i := range gammas {
			gammas[i] = clampGamma(accepts, gammas[i])
		}
		for _, gamma := range slices.Compact(gammas) {
			for range 2 {
				actionCount := 1 + len(shapes)%min(stateCount-1, 5)
				if len(shapes)%23 == 22 && stateCount > 4 && stateCount <= maxSmallStateCount {
					actionCount = 12
				}
				scale := min(scales[len(shapes)%len(scales)], getMaxReward(accepts)/2)
				shapes = append(shapes, modelShape{gamma, scale, min(stateCount, accepts.MaxStates), actionCount})
			}
		}
		if stateCount >= max(accepts.MaxStates, maxSmallStateCount) {
			break
		}
	}
	return shapes
}

// drawAcyclicModel returns a model whose last state absorbs with reward 0, and whose episodes take
// at most two steps: from a root to a leaf, and from a leaf to the last state. The first root and the
// first leaf have rewards of at least shape.scale, so no stopping rule triggers before the values are exact.
// At γ = 0 transitions do not affect values, so they may form cycles.
func (t *signatureTest) drawAcyclicModel(shape modelShape) mdp.Table {
	terminalState := shape.stateCount - 1
	stateOrder := t.rng.Perm(terminalState)
	rootCount := 0
	if shape.gamma >= minTwoStepGamma && terminalState >= 2 && t.rng.IntN(6) > 0 {
		rootCount = 1 + t.rng.IntN(terminalState-1)
	}
	roots, leaves := stateOrder[:rootCount], stateOrder[rootCount:]
	mayTerminate := t.accepts.Termination != mdp.TerminationNone && (t.claims.Values != mdp.UpToConstant || isTotalReward(shape.gamma))
	setsTerminated := mayTerminate && (isTotalReward(shape.gamma) || t.rng.IntN(2) == 0)
	sign := t.drawSign()
	hasBothSigns := t.rng.IntN(2) == 0
	drawReward := func() float64 {
		if hasBothSigns {
			sign = t.drawSign()
		}
		return sign * shape.scale * t.drawMagnitude()
	}

	table := t.newTable(shape.gamma, shape.stateCount)
	table.States[terminalState] = repeatAction(newAction(0, terminalState, setsTerminated), shape.actionCount)
	for index, state := range stateOrder {
		successors := []int{terminalState}
		if shape.gamma == 0 {
			successors = t.rng.Perm(shape.stateCount)
		} else if index < rootCount {
			successors = append(slices.Clone(leaves), terminalState)
		}
		actions := t.drawActions(shape.actionCount, successors, drawReward)
		for _, action := range actions {
			for i, outcome := range action.Outcomes {
				terminatesEarly := mayTerminate && t.accepts.Termination == mdp.TerminationAny && t.rng.IntN(6) == 0
				action.Outcomes[i].Terminated = terminatesEarly || setsTerminated && outcome.State == terminalState
			}
		}
		if index >= rootCount && rootCount > 0 { // a warm-started linear solver is exact only if no leaf changes its reward
			actions = repeatAction(actions[slices.IndexFunc(actions, isAvailable)], shape.actionCount)
		}
		table.States[state] = actions
	}
	if terminalState > 0 {
		table.States[leaves[0]] = repeatAction(newAction(sign*shape.scale*(1+t.rng.Float64()/2), terminalState, setsTerminated), shape.actionCount)
	}
	if rootCount > 0 {
		table.States[roots[0]] = repeatAction(newAction(sign*shape.scale*(1+t.rng.Float64()/2), leaves[0], false), shape.actionCount)
	}
	if t.accepts.IsRegularized() && terminalState > 0 && shape.actionCount > 1 {
		t.requireImprovement(table, stateOrder[0], leaves[0], setsTerminated)
	}
	return table
}

// drawCyclicModel returns a model in which any state may be a successor of any state, with rewards from scale to 2 × scale.
func (t *signatureTest) drawCyclicModel(shape modelShape) mdp.Table {
	table, sign := t.newTable(shape.gamma, shape.stateCount), t.drawSign()
	for state := range table.States {
		table.States[state] = t.drawActions(shape.actionCount, t.rng.Perm(shape.stateCount), func() float64 { return sign * shape.scale * (1 + t.rng.Float64()) })
	}
	return table
}

// drawActions returns actionCount actions of one state that lead to successors. Some are duplicates or, if t.accepts allows, unavailable.
func (t *signatureTest) drawActions(actionCount int, successors []int, drawReward func() float64) []mdp.Action {
	actions, reward := make([]mdp.Action, actionCount), drawReward()
	for a := range actions {
		if t.accepts.Rewards != mdp.RewardsOnStates {
			reward = drawReward()
		}
		actions[a].Outcomes = t.drawOutcomes(successors)
		hasOutcomeRewards := t.accepts.Rewards == mdp.RewardsOnTransitions && t.rng.IntN(2) == 0
		for i := range actions[a].Outcomes {
			if hasOutcomeRewards {
				reward = drawReward()
			}
			actions[a].Outcomes[i].Reward = reward
		}
		if a > 0 && t.rng.IntN(6) == 0 {
			actions[a].Outcomes = slices.Clone(actions[a-1].Outcomes)
		}
	}
	if t.accepts.UnavailableActions && actionCount > 1 && t.rng.IntN(4) == 0 {
		actions[t.rng.IntN(actionCount)] = mdp.Action{}
	}
	return actions
}

// drawOutcomes returns a distribution over a subset of successors, without rewards. The smallest weights are of the order of 1e-6.
func (t *signatureTest) drawOutcomes(successors []int) (outcomes []mdp.Outcome) {
	rowLength := min(len(successors), []int{1, 2, 2, 3, 3, 5, 8, 30}[t.rng.IntN(8)])
	indices := t.rng.Perm(len(successors))[:rowLength]
	if t.accepts.RepeatedSuccessors && t.rng.IntN(4) == 0 {
		indices = append(indices, indices[0])
	}
	weights := make([]float64, len(indices))
	for i := range weights {
		weights[i] = 0.2 + t.rng.Float64()
		if i > 0 && t.rng.IntN(3) == 0 {
			weights[i] *= math.Pow10(-1 - t.rng.IntN(6))
		}
	}
	for i, index := range indices {
		outcomes = append(outcomes, mdp.Outcome{State: successors[index], Prob: weights[i] / floats.Sum(weights)})
	}
	return outcomes
}

// drawMagnitude returns a number from 0 to 2, which is sometimes exactly 0 or 1, or as small as 1e-6.
func (t *signatureTest) drawMagnitude() float64 {
	switch t.rng.IntN(8) {
	case 0:
		return float64(t.rng.IntN(2))
	case 1, 2:
		return math.Pow(10, -6*t.rng.Float64())
	}
	return 2 * t.rng.Float64()
}

func (t *signatureTest) drawSign() float64 { return t.clampSign(float64(1 - 2*t.rng.IntN(2))) }

// clampSign returns reward, negated if t.accepts.RewardSign requires it.
func (t *signatureTest) clampSign(reward float64) float64 {
	if t.accepts.RewardSign.Allows(reward) {
		return reward
	}
	return -reward
}

func (t *signatureTest) newTable(gamma float64, stateCount int) mdp.Table {
	return mdp.Table{Gamma: gamma, Objective: t.accepts.Objective, States: make([][]mdp.Action, stateCount)}
}

// maxSlowReward is the reward of a self-loop that delays any absolute stopping rule until the other states have converged.
const maxSlowReward = 1e7

// appendSlowState returns table with an unreachable self-loop state whose absolute reward is min(magnitude, t.accepts.MaxReward).
func (t *signatureTest) appendSlowState(table mdp.Table, magnitude float64) mdp.Table {
	reward := t.clampSign(min(magnitude, getMaxReward(t.accepts)))
	return appendStates(table, newAction(reward, len(table.States), isTotalReward(table.Gamma)))
}

// appendStates returns a copy of table with one more state for each of actions.
func appendStates(table mdp.Table, actions ...mdp.Action) mdp.Table {
	table.States = slices.Clone(table.States)
	for _, action := range actions {
		table.States = append(table.States, repeatAction(action, len(table.States[0])))
	}
	return table
}

// newAction returns the deterministic action that leads to successor.
func newAction(reward float64, successor int, isTerminated bool) mdp.Action {
	return mdp.Action{Outcomes: []mdp.Outcome{{State: successor, Prob: 1, Reward: reward, Terminated: isTerminated}}}
}

func repeatAction(action mdp.Action, count int) []mdp.Action {
	return slices.Repeat([]mdp.Action{action}, count)
}

func isAvailable(action mdp.Action) bool { return action.Outcomes != nil }

// drawPrecisionModel returns a model with cycles, unless shape requires every episode to terminate.
func (t *signatureTest) drawPrecisionModel(shape modelShape) mdp.Table {
	if isTotalReward(shape.gamma) {
		return t.drawAcyclicModel(shape)
	}
	return t.drawCyclicModel(shape)
}
