package calibrate

import (
	"context"
	"math"

	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// maxGainRewardRatio bounds the rewards of drawGainModel and appendTransientState, in units of the scale of the shape.
const maxGainRewardRatio = 10

// listGainChecks returns the checks for a criterion whose values are a gain.
func (t *signatureTest) listGainChecks() []checkFunc {
	var shapes []modelShape
	for _, stateCount := range []int{1, 1, 1, 1, 2, 3, 4, 5, 7, 10, 16, 50, 130} {
		for _, scale := range []float64{1, 1, 30, 1e3, 1e6} {
			scale = min(scale, getMaxReward(t.accepts)/maxGainRewardRatio)
			shapes = append(shapes, modelShape{1, scale, max(1, min(stateCount, t.accepts.MaxStates-1)), 1 + len(shapes)%4})
		}
	}
	drawTable := func(shape modelShape) mdp.Table {
		shape.scale = min(shape.scale, getMaxReward(t.accepts)/maxGainRewardRatio)
		table, _ := t.drawGainModel(shape)
		return table
	}
	return append([]checkFunc{func() *violation { return t.detectPrecision(drawTable) }}, listShapeChecks(shapes, t.checkGain)...)
}

// drawGainModel returns a model that mixes rapidly, and its optimal gain. Every row enters state 0 with a probability of at least ¼, so
// the model is unichain and aperiodic. The rewards are derived from a random bias, under which each action is optimal or worse by at least scale/2.
func (t *signatureTest) drawGainModel(shape modelShape) (table mdp.Table, gain float64) {
	const resetProbability = 0.25
	gain = shape.scale * (2*t.rng.Float64() - 1)
	if t.accepts.RewardSign != mdp.AnySign {
		gain = t.clampSign(shape.scale * (2 + t.rng.Float64()))
	}
	bias := make([]float64, shape.stateCount)
	for state := range bias {
		bias[state] = shape.scale * t.rng.Float64()
	}
	table = mdp.Table{Criterion: t.accepts.Criterion, States: make([][]mdp.Action, shape.stateCount)}
	for state := range table.States {
		optimalAction := t.rng.IntN(shape.actionCount)
		for action := range shape.actionCount {
			outcomes := transform.EditRow(t.drawOutcomes(t.rng.Perm(shape.stateCount)), func(o *mdp.Outcome) { o.Prob *= 1 - resetProbability })
			outcomes = transform.InsertOutcome(outcomes, mdp.Outcome{Prob: resetProbability})
			reward := gain + bias[state]
			if action != optimalAction {
				reward -= shape.scale * (1 + t.rng.Float64()) / 2
			}
			for _, outcome := range outcomes {
				reward -= outcome.Prob * bias[outcome.State]
			}
			table.States[state] = append(table.States[state], mdp.Action{Outcomes: transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Reward = reward })})
		}
		if t.accepts.Rewards == mdp.RewardsOnStates {
			table.States[state] = repeatAction(table.States[state][optimalAction], shape.actionCount)
		}
	}
	return table, gain
}

// checkGain sends a model of shape. With one state, span(Th − h) is 0 at the first sweep, so a tolerance has no effect. With more, the error
// of a tolerance depends on the sweep count, which a slow transient state or self-loops change. The error of a misread model stays the same.
func (t *signatureTest) checkGain(shape modelShape) (v *violation, isAnswered bool) {
	const maxRelativeChange = 0.1
	table, gain := t.drawGainModel(shape)
	o, ok := t.sendModel(table)
	if !ok {
		return nil, false
	}
	if o.Query.Policy != nil {
		gain = computePolicyGain(o.Query)
	}
	roundingBound := t.precision.computeResidualBound(3*shape.scale, 3*shape.scale, o.Query.Model.Stats().MaxRowLength)
	outputName, gainError := o.findGainError(gain, roundingBound, shape.scale)
	if outputName == "" {
		return nil, true
	}
	if shape.stateCount == 1 {
		return o.newViolation(outputName, math.Abs(gainError), "on a model with one state, the %s has an error of %.3g", outputName, math.Abs(gainError)), true
	}
	for _, variant := range []mdp.Table{t.appendTransientState(table, shape.scale), transform.AddSelfLoops(o.Query).Model.OutcomeTable()} {
		variantObservation, ok := t.sendModel(variant)
		if !ok {
			return nil, false
		}
		if name, variantError := variantObservation.findGainError(gain, roundingBound, shape.scale); name != outputName || math.Abs(variantError-gainError) > maxRelativeChange*math.Abs(gainError) {
			return nil, true
		}
	}
	return o.newViolation(outputName, math.Abs(gainError), "the %s has an error of %.3g that does not depend on the sweep count", outputName, math.Abs(gainError)), true
}

// findGainError returns the output of o whose error exceeds roundingBound, with that error, or "". The expected gain is gain. A policy counts only
// if its suboptimal actions, which are worse by scale/2, cannot be ties.
func (o observation) findGainError(gain, roundingBound, scale float64) (outputName string, gainError float64) {
	if o.values != nil && math.Abs(o.values[0]-gain) > roundingBound {
		return string(mdp.FieldGain), o.values[0] - gain
	}
	if o.policy != nil && scale/2 > 2*claimfit.ComputeMaxError(1, 3*scale) {
		if gap := gain - computePolicyGain(&mdp.Query{Model: o.Query.Model, Policy: o.policy}); gap > roundingBound {
			return "policy", gap
		}
	}
	return "", 0
}

// computePolicyGain returns the gain of q.Policy, whose chain must be unichain.
func computePolicyGain(q *mdp.Query) float64 {
	gain, _, _ := reference.EvaluateAverage(context.Background(), q.Model, q.Policy) // a model of drawGainModel is small and well conditioned
	return gain[0]
}

// appendTransientState returns table with an unreachable state that has an extreme reward, and moves to state 0 after ten steps on average.
func (t *signatureTest) appendTransientState(table mdp.Table, scale float64) mdp.Table {
	const exitProbability = 0.1
	reward := t.clampSign(maxGainRewardRatio * scale)
	return appendStates(table, mdp.Action{Outcomes: []mdp.Outcome{
		{Prob: exitProbability, Reward: reward}, {State: len(table.States), Prob: 1 - exitProbability, Reward: reward},
	}})
}
