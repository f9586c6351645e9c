package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
)

// An equation relates one output of an answer to the solver's operator. Each output is diagnosed separately,
// since a fault can be only in policy evaluation, or only in policy improvement.
type equation struct {
	appliesTo func(o *observation) bool

	// computeResiduals returns the residuals of o under op, relative to the magnitude of the output.
	computeResiduals func(o *observation, op *faulty.Operator) []float64

	// getIterationPolicy, if not nil, returns the policy under which an unconverged answer is an iterate of the operator.
	getIterationPolicy func(o *observation) mdp.Policy

	isDiscrete bool // a residual is 0 or 1, so an incorrect fault satisfies the equation of a state by chance
}

var (
	// valueEquation is v = T v for a fixed point, and the definition of the values for any other op.
	valueEquation = &equation{
		appliesTo: func(o *observation) bool { return o.values != nil },
		computeResiduals: func(o *observation, op *faulty.Operator) []float64 {
			return divideBy(o.computeResiduals(op, o.Query.Policy), o.magnitude)
		},
		getIterationPolicy: func(o *observation) mdp.Policy { return o.Query.Policy },
	}

	// evaluationEquation is v = T^π v for some policy π, which holds in policy iteration regardless of the improvement step.
	evaluationEquation = &equation{
		appliesTo: func(o *observation) bool { return o.values != nil && o.Query.Op == mdp.OpSolve },
		computeResiduals: func(o *observation, op *faulty.Operator) []float64 {
			return divideBy(o.computeEvaluationResiduals(op), o.magnitude)
		},
		getIterationPolicy: func(o *observation) mdp.Policy { return o.policy },
	}

	// flowEquation is the Bellman flow equation of an occupancy.
	flowEquation = &equation{
		appliesTo: func(o *observation) bool { return o.occupancy != nil },
		computeResiduals: func(o *observation, op *faulty.Operator) []float64 {
			pi := o.Query.Policy
			if pi == nil {
				pi = o.getAnswerPolicy()
			}
			residuals := op.PropagateOccupancy(pi, o.occupancy)
			floats.Sub(residuals, o.occupancy)
			return divideBy(residuals, max(1, computeNorm(o.occupancy)))
		},
	}

	// selectionEquation states that the policy is greedy on the answer's values or, if it has none, on the operator's fixed point.
	selectionEquation = &equation{
		appliesTo: func(o *observation) bool {
			gamma := o.Query.Model.Gamma()
			return o.getAnswerPolicy() != nil && (o.getGreedyValues() != nil || !o.isMeasured("values") && (gamma <= 0.9 || gamma == 1))
		},
		computeResiduals: (*observation).markUnpredictedActions,
		isDiscrete:       true,
	}
)

// divideBy divides v in place by divisor, and returns v.
func divideBy(v []float64, divisor float64) []float64 {
	for i := range v {
		v[i] /= divisor
	}
	return v
}

// computeEvaluationResiduals returns for each of o.states the residual of least magnitude under one action, o.policy or the uniform policy.
// The values can be those of an earlier policy than o.policy.
func (o *observation) computeEvaluationResiduals(op *faulty.Operator) []float64 {
	residuals := o.computeResiduals(op, o.policy)
	if op.IsSoft() { // an earlier policy is not deterministic
		return residuals
	}
	for i, s := range o.states {
		actionValues := filter(op.ComputeQ(o.values, s), func(q float64) bool { return !math.IsInf(q, -1) })
		for _, q := range append(actionValues, floats.Sum(actionValues)/float64(len(actionValues))) {
			if math.Abs(q-o.values[s]) < math.Abs(residuals[i]) {
				residuals[i] = q - o.values[s]
			}
		}
	}
	return residuals
}

// computeImprovementResidual returns the residual of o.values under o.operator, for the actions that o.selector selects.
// It is 0 once policy iteration with these operators has converged.
func (o *observation) computeImprovementResidual() (maxResidual float64) {
	if o.operator.IsSoft() {
		pi := xslices.Map(xslices.ListIndices(len(o.values)), func(s int) []float64 { return o.selector.ComputePolicyRow(o.values, s) })
		return o.computeResidual(o.operator, pi)
	}
	for _, s := range o.states {
		_, a := o.selector.SelectAction(o.values, s)
		maxResidual = max(maxResidual, math.Abs(o.operator.ComputeQ(o.values, s)[a]-o.values[s]))
	}
	return maxResidual
}

// markUnpredictedActions returns 1 for each of o.states in which op does not select the answer's action, and 0 for the others.
func (o *observation) markUnpredictedActions(op *faulty.Operator) []float64 {
	const maxSweepCount = 600
	v, pi, tolerance := o.getGreedyValues(), o.getAnswerPolicy(), o.Measured["policy"].Total()+o.roundingBound
	if v == nil {
		op.CacheRows()
		if v = o.computeFixedPoint(maxSweepCount, 1e-5, func(v []float64) []float64 { return op.BackUpStates(nil, v, o.states) }); v == nil {
			return slices.Repeat([]float64{1}, len(o.states))
		}
		tolerance = max(tolerance, 1e-4*o.magnitude)
	}
	return xslices.Map(o.states, func(s int) float64 {
		gap, selectedAction := computeActionGap(op, v, s, pi[s])
		if gap <= tolerance && pi[s][selectedAction] == 0 {
			// A fault that ties unequal actions would otherwise predict every policy.
			q := o.operator.ComputeQ(v, s)
			gap = math.Abs(q[selectedAction]-q[floats.MaxIdx(pi[s])]) * floats.Sum(pi[s])
		}
		if gap <= tolerance {
			return 0
		}
		return 1
	})
}

// computeFixedPoint iterates backUp from zero until the change is at most relativeTolerance × o.magnitude.
// It returns nil if that takes more than maxSweepCount sweeps.
func (o *observation) computeFixedPoint(maxSweepCount int, relativeTolerance float64, backUp func(v []float64) []float64) []float64 {
	const maxChangeRatio = 100 // above which the iteration diverges
	v := make([]float64, o.Query.Model.States())
	for range maxSweepCount {
		previousValues := v
		v = backUp(v)
		if change := computeDistance(v, previousValues); change <= relativeTolerance*o.magnitude {
			return v
		} else if change > maxChangeRatio*o.magnitude {
			break
		}
	}
	return nil
}
