package diagnose

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// findPruningThreshold returns the smallest probability threshold at which pruning predicts o.values, or 0 if there is none.
func (o *observation) findPruningThreshold() float64 {
	const (
		maxThreshold      = 0.1
		maxThresholdCount = 12
	)
	var thresholds []float64
	for _, s := range o.states {
		for a := range o.Query.Model.Actions() {
			thresholds = append(thresholds, xslices.Map(o.Query.Model.Outcomes(s, a), func(outcome mdp.Outcome) float64 { return outcome.Prob })...)
		}
	}
	thresholds = slices.Compact(slices.Sorted(slices.Values(filter(thresholds, func(p float64) bool { return p > 0 && p <= maxThreshold }))))
	residual := o.computeResidual(o.operator, o.Query.Policy)
	for _, threshold := range thresholds[:min(len(thresholds), maxThresholdCount)] {
		for _, fault := range faulty.ListPruningFaults(threshold) {
			if residual > o.roundingBound && minResidualRatio*o.computeResidual(faulty.NewOperator(o.Query, fault), o.Query.Policy) <= residual {
				return threshold
			}
		}
	}
	return 0
}

// testPruning tests whether the solver drops outcomes of probability at most 0.1. A passing answer can support
// the hypothesis too, since the errors in most of its probes are within the claimed bounds.
func (o *observation) testPruning() evidence {
	switch {
	case o.values != nil && o.findPruningThreshold() > 0:
		return evidenceSupporting
	case o.values == nil || !o.isFailure():
		return evidenceNeutral
	case slices.ContainsFunc(o.Query.Model.Sparse().Prob, func(p float64) bool { return p > 0 && p < 0.01 }):
		return evidenceConsistent // the solver's tolerance can mask the effect of pruning, so only the probes can confirm or refute it
	}
	return evidenceRefuting
}

func describePruning(supports, _ []*observation) (id, message string) {
	fault := faulty.ListPruningFaults(slices.Max(xslices.Map(supports, (*observation).findPruningThreshold)))[0]
	return fault.Cause, "The solver " + fault.Description + "."
}

// testRounding tests whether roundValue leaves o.values unchanged. The evidence is only consistent
// if roundValue leaves the correct backup unchanged too.
func (o *observation) testRounding(roundValue func(float64) float64) evidence {
	isRounded := func(v []float64) bool { return slices.Equal(xslices.Map(v, roundValue), v) }
	switch {
	case !o.isFailure() || o.values == nil:
		return evidenceNeutral
	case !isRounded(o.values):
		return evidenceRefuting
	case certificate.ComputeMaxNorm(o.values) == 0 || isRounded(o.computeImage(o.operator, o.Query.Policy)):
		return evidenceConsistent
	}
	return evidenceSupporting
}

func (o *observation) testIntegerValues() evidence { return o.testRounding(math.Trunc) }

func (o *observation) testDecimalRounding() evidence {
	const maxDecimalCount = 8
	if o.claims.PrintError > 0 {
		return evidenceNeutral
	}
	return o.testRounding(func(x float64) float64 {
		roundedValue, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', maxDecimalCount, 64), 64) // FormatFloat's output always parses
		return roundedValue
	})
}

func (o *observation) testFloat32Values() evidence {
	const maxRelativeResidual = 1e-5
	e := o.testRounding(func(x float64) float64 { return float64(float32(x)) })
	if e.isExplained() && (o.claims.Precision == mdp.Float32 ||
		o.computeResidual(o.operator, o.Query.Policy) > maxRelativeResidual*o.magnitude+o.Measured["values"].Bound) {
		return evidenceRefuting
	}
	return e
}

// testSolution tests whether the incorrect values of a solve query equal the result of predictValues,
// which can compute fixed points with iterate.
func (o *observation) testSolution(predictValues func(iterate func(backUp func(v []float64) []float64) []float64) []float64) evidence {
	const (
		maxGamma      = 0.95
		maxSweepCount = 1000
	)
	if !o.hasIncorrectValues() || o.Query.Op.Output(mdp.FieldValues) != mdp.Alternative && o.Query.Op != mdp.OpSolve || o.Query.Model.Gamma() > maxGamma || !IsSmallQuery(o.Query) {
		return evidenceNeutral
	}
	o.operator.CacheRows()
	prediction := predictValues(func(backUp func(v []float64) []float64) []float64 {
		return o.computeFixedPoint(maxSweepCount, 1e-10, backUp)
	})
	return toEvidence(computeDistance(prediction, o.values) <= o.Limit.Total()+o.AbsError/1e4)
}

// testConstantAction tests whether each value is the maximum over the policies that take one action in all states.
func (o *observation) testConstantAction() evidence {
	m := o.Query.Model
	if m.Stats().HasUnavailableActions {
		return evidenceNeutral
	}
	return o.testSolution(func(iterate func(func([]float64) []float64) []float64) []float64 {
		maxValues := slices.Repeat([]float64{math.Inf(-1)}, m.States())
		for a := range m.Actions() {
			pi := mdp.Deterministic(m, slices.Repeat([]int{a}, m.States()))
			for s, value := range iterate(func(v []float64) []float64 { return o.operator.BackUpStates(pi, v, o.states) }) {
				maxValues[s] = max(maxValues[s], value)
			}
		}
		return maxValues
	})
}

// testNonnegativeIterates tests whether o.values is T* v for the fixed point of v = max(T* v, 0).
func (o *observation) testNonnegativeIterates() evidence {
	return o.testSolution(func(iterate func(func([]float64) []float64) []float64) []float64 {
		return o.operator.BackUpStates(nil, iterate(func(v []float64) []float64 {
			return xslices.Map(o.operator.BackUpStates(nil, v, o.states), func(x float64) float64 { return max(x, 0) })
		}), o.states)
	})
}

// testTransposedChain tests whether the answer solves its linear system with the transpose of the policy's transition matrix P:
// v = r + γ Pᵀ v for values, and d = (1−γ) start + γ P d for the state marginal of an occupancy.
func (o *observation) testTransposedChain() evidence {
	m, pi := o.Query.Model, o.Query.Policy
	if pi == nil {
		pi = o.policy
	}
	if !o.isFailure() || !o.hasIncorrectValues() && o.occupancy == nil || pi == nil || !o.Query.Op.IsIterative() || len(o.states) < m.States() {
		return evidenceNeutral
	}
	x, residuals := o.values, o.operator.BackUpStates(pi, make([]float64, m.States()), o.states)
	if x == nil {
		x = xslices.Map(xslices.SplitRows(o.occupancy, m.Actions()), floats.Sum)
		floats.ScaleTo(residuals, 1-m.Gamma(), o.Query.Start)
	}
	floats.Sub(residuals, x)
	transposedResiduals := slices.Clone(residuals)
	for s, actionProbs := range pi {
		for a, actionProb := range actionProbs {
			successors, probs := m.Row(s, a)
			for i, successor := range successors {
				residuals[s] += m.Gamma() * actionProb * probs[i] * x[successor]
				transposedResiduals[successor] += m.Gamma() * actionProb * probs[i] * x[s]
			}
		}
	}
	if o.values == nil {
		residuals, transposedResiduals = transposedResiduals, residuals
	}
	return toEvidence(minResidualRatio*computeNorm(transposedResiduals) < computeNorm(residuals))
}
