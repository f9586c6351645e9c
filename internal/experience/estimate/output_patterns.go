package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// An outputPattern is a cause that is a property of the answers, rather than a change of the formula.
type outputPattern struct {
	id, message string
	isConfirmed func(*experiment) bool
}

var outputPatterns = []outputPattern{
	{"transposed", "The estimator returns columns × steps. Transpose its outputs to steps × columns.", (*experiment).isTransposed},
	{"time-reversed", "The estimator returns its rows in reverse order.", (*experiment).isReversed},
	{"normalized", "The estimator normalizes an output over the batch or each column. Test the function that computes it before normalization.", (*experiment).isNormalized},
	{"integer-output", "The estimator truncates its outputs to integers. Check the dtype of the array that stores them.", (*experiment).hasIntegerOutputs},
	{"float32", `The estimator is correct to float32 precision. If that is intended, declare precision="float32".`, (*experiment).isFloat32},
	{"underflow", "The estimator is correct until the product of its weights underflows, as when it divides by a cumulative product. " +
		"Use a recurrence or shorter chunks, or declare max_steps.", (*experiment).hasUnderflow},
}

// isTrueForAllProbes reports whether predicate holds for every probe, and at least minConfirmationCount probes fail.
func (e *experiment) isTrueForAllProbes(predicate func(observation) bool) bool {
	failures := e.selectProbes(func(o observation) bool { return o.Verdict == oracle.Fail })
	return len(failures) >= minConfirmationCount && len(e.selectProbes(predicate)) == len(e.probes)
}

// listOutputs returns the outputs that o.Answer has, and the corresponding outputs of a correct estimator.
func (o observation) listOutputs() (actual, expected [][][]float64) {
	if o.Answer == nil {
		return nil, nil
	}
	correctAnswer := simulateEstimator(o.rollout)
	if o.Answer.Advantages != nil {
		actual, expected = append(actual, o.Answer.Advantages), append(expected, correctAnswer.Advantages)
	}
	if o.Answer.Returns != nil {
		actual, expected = append(actual, o.Answer.Returns), append(expected, correctAnswer.Returns)
	}
	return actual, expected
}

// hasOutput reports whether predicate holds for some output of o.
func (o observation) hasOutput(predicate func(actual, expected [][]float64) bool) bool {
	actual, expected := o.listOutputs()
	return slices.ContainsFunc(xslices.ListIndices(len(actual)), func(i int) bool { return predicate(actual[i], expected[i]) })
}

// listEntries returns the entries of matrix at the transitions in columns.
func (o observation) listEntries(matrix [][]float64, columns ...int) (entries []float64) {
	for _, b := range columns {
		for _, t := range o.rollout.ListTransitionRows(b) {
			entries = append(entries, matrix[t][b])
		}
	}
	return entries
}

func (o observation) listColumns() []int { return xslices.ListIndices(o.rollout.CountColumns()) }

func (e *experiment) isTransposed() bool {
	return e.isTrueForAllProbes(func(o observation) bool {
		return o.hasOutput(func(actual, _ [][]float64) bool {
			return hasShape(actual, o.rollout.CountColumns(), o.rollout.CountRows())
		})
	})
}

func (e *experiment) isReversed() bool {
	return e.isTrueForAllProbes(func(o observation) bool {
		return o.hasMeasurements() && o.hasOutput(func(actual, expected [][]float64) bool {
			reversedRows := slices.Clone(actual)
			slices.Reverse(reversedRows)
			return computeMaxError(o.rollout, reversedRows, expected) <= o.tolerance
		})
	})
}

// isNormalized reports whether an output is an increasing affine function of the expected output in each column, and has either
// mean 0 or a standard deviation near 1. It skips the probes with a short column, where normalization divides by 0.
func (e *experiment) isNormalized() bool {
	const (
		minEntryCount = 3
		tolerance     = 1e-4
	)
	isStandardized := func(entries []float64) bool {
		return math.Abs(stat.Mean(entries, nil)) < tolerance || math.Abs(stat.StdDev(entries, nil)-1) < tolerance || math.Abs(stat.PopStdDev(entries, nil)-1) < tolerance
	}
	probes := e.selectProbes(func(o observation) bool {
		return !slices.ContainsFunc(o.listColumns(), func(b int) bool { return len(o.rollout.ListTransitionRows(b)) < minEntryCount })
	})
	isRefutation := func(o observation) bool {
		return !o.hasMeasurements() || !o.hasOutput(func(actual, expected [][]float64) bool {
			return !slices.ContainsFunc(o.listColumns(), func(b int) bool {
				entries := o.listEntries(actual, b)
				return !(stat.Correlation(entries, o.listEntries(expected, b), nil) > 1-tolerance) ||
					!isStandardized(entries) && !isStandardized(o.listEntries(actual, o.listColumns()...)) && !isStandardized(slices.Concat(actual...))
			})
		})
	}
	return len(probes) >= minConfirmationCount && !slices.ContainsFunc(probes, isRefutation)
}

// hasEntries reports whether predicate holds for every entry of some output of o.
func (o observation) hasEntries(predicate func(float64) bool) bool {
	return o.hasMeasurements() && o.hasOutput(func(actual, _ [][]float64) bool {
		return !slices.ContainsFunc(o.listEntries(actual, o.listColumns()...), func(x float64) bool { return !predicate(x) })
	})
}

func (e *experiment) hasIntegerOutputs() bool {
	return e.isTrueForAllProbes(func(o observation) bool {
		return o.hasEntries(func(x float64) bool { return x == math.Trunc(x) }) && o.hasOutput(func(actual, expected [][]float64) bool {
			return floats.Distance(o.listEntries(actual, o.listColumns()...), o.listEntries(expected, o.listColumns()...), math.Inf(1)) < 1+o.tolerance
		})
	})
}

// isFloat32 requires an output that float32 represents, since a small bias has errors of the same size.
func (e *experiment) isFloat32() bool {
	return e.failure.matchesPrediction(simulateEstimator(e.failure.rollout)) && e.isTrueForAllProbes(func(o observation) bool {
		return o.matchesPrediction(simulateEstimator(o.rollout)) && o.hasEntries(func(x float64) bool { return float64(float32(x)) == x })
	})
}

// hasUnderflow reports whether the weights of the counterexample underflow, and it passes with γ = λ = 0.999.
func (e *experiment) hasUnderflow() bool {
	r, minWeight := e.failure.rollout, 1e-300
	if e.claims.Precision == mdp.Float32 {
		minWeight = 1e-36
	}
	if decay := r.Gamma * r.Lambda; decay == 0 || math.Pow(decay, float64(r.CountRows())) > minWeight {
		return false
	}
	m := newMutableRollout(r)
	e.setDiscounts(&m, discounts{0.999, 0.999})
	return e.isPassing(&m)
}
