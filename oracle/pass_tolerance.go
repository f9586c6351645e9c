package oracle

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// The pass tolerances, relative to the scale of an entry.
const (
	boundedClaimTolerance = 1e-9 // in addition to a positive bound
	exactClaimTolerance   = 1e-6
	float32Tolerance      = 2e-4 // approximately the square root of the float32 unit roundoff
)

// A passTolerance bounds the error in excess of the claimed bound for the verdict Pass.
type passTolerance struct {
	minRelativeTolerance float64 // due to the solver's precision, or to the normalization of the probabilities
	minScale             float64 // under an exact claim, replaces a smaller scale
}

func newPassTolerance(q *mdp.Query, precision mdp.Precision, horizon criterion.Horizon) passTolerance {
	tolerance := passTolerance{float32Tolerance, getMinScale(q.Model)}
	if precision != mdp.Float32 {
		tolerance.minRelativeTolerance = min(horizon.MultiplySteps(2*q.RescaleError()), float32Tolerance)
	}
	return tolerance
}

// getMinScale returns the scale of an expected value near 0: the minimum nonzero |reward| of m, or 1.
// The temperature counts as a reward.
func getMinScale(m *mdp.Model) float64 {
	minReward, temperature := m.Stats().MinReward, m.Temperature()
	return cmp.Or(min(minReward, temperature), max(minReward, temperature), 1)
}

// computeAllowedExcess returns the maximum of error − bound for a passing entry of magnitude scale.
func (t passTolerance) computeAllowedExcess(scale, bound float64) float64 {
	if bound > 0 {
		return max(max(boundedClaimTolerance, t.minRelativeTolerance)*scale, bound/100)
	}
	return max(exactClaimTolerance, t.minRelativeTolerance) * max(scale, t.minScale)
}

// A scaleFunc returns the magnitude to which the pass tolerance of the entry at index is relative.
type scaleFunc func(index int) float64

// computeMinMagnitude returns a lower bound on |v[i]|, or 0 for an infinite entry, which has no tolerance.
func computeMinMagnitude(v intervals, i int) float64 {
	if math.IsInf(v.Mid[i], 0) {
		return 0
	}
	return max(math.Abs(v.Mid[i])-v.Radius[i], 0)
}

// minCancellationRatio is the minimum scale of a sum, relative to the sum of the magnitudes of its terms.
const minCancellationRatio = 1e-3

// sumTermMagnitudes returns |r| + γP|v| for action a in state s.
func sumTermMagnitudes(m *mdp.Model, s, a int, v intervals) float64 {
	sum := m.MeanAbsReward(s, a)
	nextStates, probabilities := m.Row(s, a)
	for i, next := range nextStates {
		sum += m.Gamma() * probabilities[i] * computeMinMagnitude(v, int(next))
	}
	return sum
}

// newActionScale returns the scale of each entry of q = r + γP·nextValues.
func newActionScale(m *mdp.Model, q, nextValues intervals) scaleFunc {
	return func(row int) float64 {
		return max(computeMinMagnitude(q, row), minCancellationRatio*sumTermMagnitudes(m, row/m.Actions(), row%m.Actions(), nextValues))
	}
}

// newStateScale returns the scale of each entry of values, which is the mean of q = r + γP·nextValues
// under pi, or its maximum if pi is nil. Only the selected actions and the temperature contribute.
func newStateScale(m *mdp.Model, pi mdp.Policy, values, q, nextValues intervals) scaleFunc {
	softTerm := boundSoftTerm(m)
	return func(s int) float64 {
		sum := softTerm
		if pi == nil {
			sum += sumTermMagnitudes(m, s, floats.MaxIdx(q.Mid[s*m.Actions():][:m.Actions()]), nextValues)
		} else {
			for a, probability := range pi[s] {
				sum += probability * sumTermMagnitudes(m, s, a, nextValues)
			}
		}
		return max(computeMinMagnitude(values, s), minCancellationRatio*sum)
	}
}
