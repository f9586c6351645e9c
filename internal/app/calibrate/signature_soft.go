package calibrate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// addTemperature returns table with the regularizer of t.accepts. The temperature is of the order of the rewards of state 0, at a ratio that
// varies with the action count, so it does not change when states are appended.
func (t *signatureTest) addTemperature(table mdp.Table) mdp.Table {
	if !t.accepts.IsRegularized() {
		return table
	}
	maxReward := 1.0
	for _, action := range table.States[0] {
		for _, outcome := range action.Outcomes {
			maxReward = max(maxReward, math.Abs(outcome.Reward))
		}
	}
	ratios := []float64{0.03, 0.7, 0.3, 0.01}
	table.Temperature = transform.ClampTemperature(t.accepts, maxReward*ratios[len(table.States[0])%len(ratios)])
	table.Regularizer = t.accepts.Regularizer
	return table
}

// requireImprovement edits action 0 of state, the first root or else the leaf of a table from drawAcyclicModel, so that soft policy iteration
// cannot stop at the uniform or the myopic policy. One improvement then makes it exact.
func (t *signatureTest) requireImprovement(table mdp.Table, state, leaf int, setsTerminated bool) {
	reward := table.States[state][0].Outcomes[0].Reward
	switch {
	case t.accepts.Rewards == mdp.RewardsOnStates:
	case state == leaf:
		reward /= 4
	default:
		reward += table.Gamma * table.States[leaf][0].Outcomes[0].Reward / 4
	}
	table.States[state][0] = newAction(reward, len(table.States)-1, setsTerminated)
}

// checkSoftPolicy requires a policy on an acyclic model to be the softmax of the Q-values of the solver's own values, or of the previous
// iterate. These differ by at most the residual of the absorbing state. Without values, it applies only at γ = 0.
func (t *signatureTest) checkSoftPolicy(o observation) *violation {
	const residualMargin = 4
	model, values, maxQError := o.Query.Model, o.values, 0.0
	switch {
	case o.policy == nil || values == nil && model.Gamma() > 0:
		return nil
	case values == nil:
		values = make([]float64, model.States())
	case model.Gamma() > 0:
		maxQError = residualMargin * math.Abs(o.computeResiduals()[o.stateCount-1])
	}
	q := reference.Q(model, values)
	optimalValues, policyValues := reference.SoftMax(model, q), reference.SoftMean(model, o.policy, q)
	printError := (t.precision.absoluteError + t.precision.relativeError) * float64(model.Actions()) * (model.Stats().MaxReward + model.Temperature())
	maxGap := slices.Max(t.computeRoundingBounds(o, optimalValues)) + maxQError + printError
	for state := range o.stateCount {
		if gap := optimalValues[state] - policyValues[state]; gap > maxGap {
			return o.newViolation("policy", gap, "on a model that two sweeps solve exactly, the policy differs from the softmax by a gap of %.3g at state %d", gap, state)
		}
	}
	return nil
}
