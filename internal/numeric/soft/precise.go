package soft

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

const (
	// accuracyBitCount is the logarithm of the ratio of the smallest scale of a model to the target radius of its values.
	accuracyBitCount = 64

	// maxStalledStepCount limits the Newton steps that do not halve the radius. Near the solution a step gains about
	// 50 bits, but from a poor estimate it is a step of policy iteration.
	maxStalledStepCount = 50
)

// PreciseValues is an enclosure of a value function whose midpoints have more precision than float64.
type PreciseValues struct {
	mid    []big.Float
	radius float64
}

// EnclosePrecisely encloses V^π, or V* if pi is nil, for γ < 1. The radius is at most 2^−64 times the minimum of the
// temperature and the nonzero |rewards|, or 2^−1039 if that is larger, unless Newton's method from estimate
// stalls. estimate may be nil.
func EnclosePrecisely(ctx context.Context, m *mdp.Model, pi mdp.Policy, estimate []float64) (PreciseValues, error) {
	return EncloseQueryPrecisely(ctx, &mdp.Query{Model: m, Policy: pi}, estimate)
}

// EncloseQueryPrecisely is [EnclosePrecisely] for q.Model and q.Policy, whose probabilities it reads as [rational.NewQueryPolicy] does.
func EncloseQueryPrecisely(ctx context.Context, q *mdp.Query, estimate []float64) (PreciseValues, error) {
	m := q.Model
	if m.Gamma() >= 1 {
		return PreciseValues{}, fmt.Errorf("gamma is %v, but regularized values require gamma < 1", m.Gamma())
	}
	oneMinusGamma := certificate.ComputeOneMinusGamma(m)
	precision, targetRadius := selectPrecision(m, oneMinusGamma)
	equation := newPreciseEquation(m, rational.NewQueryPolicy(q), precision)
	v := PreciseValues{mid: make([]big.Float, m.States())}
	for s := range v.mid {
		v.mid[s].SetPrec(precision)
		if estimate != nil && math.Abs(estimate[s]) <= math.MaxFloat64 {
			v.mid[s].SetFloat64(estimate[s])
		}
	}
	c, referenceRadius := corrector{model: m, precision: precision}, math.Inf(1)
	for stalledStepCount := 0; ctx.Err() == nil; stalledStepCount++ {
		policy := m.NewMatrix(0)
		residual, normBound := equation.computeResidual(v.mid, policy)
		radius, _ := new(big.Float).Quo(normBound, big.NewFloat(oneMinusGamma)).Float64()
		if v.radius = certificate.InflateBound(radius); v.radius < referenceRadius/2 {
			referenceRadius, stalledStepCount = v.radius, 0
		}
		if v.radius <= targetRadius || stalledStepCount > maxStalledStepCount || c.usesIteration && stalledStepCount > 1 {
			return v, nil
		}
		correction, err := c.computeCorrection(ctx, policy, residual, normBound)
		if err != nil {
			return PreciseValues{}, err
		}
		for s := range v.mid {
			v.mid[s].Add(&v.mid[s], &correction[s])
		}
	}
	return PreciseValues{}, ctx.Err()
}

// selectPrecision returns the target radius for the values of m, and a precision whose rounding error is below it.
func selectPrecision(m *mdp.Model, oneMinusGamma float64) (precision uint, targetRadius float64) {
	const marginBitCount = 8 // covers the entropy, which is less than 2^5, and the truncation of the logarithms
	minScale := min(m.Temperature(), cmp.Or(m.Stats().MinReward, m.Temperature()))
	targetRadius = max(math.Ldexp(minScale, -accuracyBitCount), 2*certificate.InflateBound(0))
	maxScale := max(m.Stats().MaxReward, m.Temperature(), targetRadius)
	return uint(math.Ilogb(maxScale) - 2*math.Ilogb(oneMinusGamma) - math.Ilogb(targetRadius) + guardBitCount + marginBitCount), targetRadius
}

// ToIntervals rounds v to float64.
func (v PreciseValues) ToIntervals() certificate.Intervals {
	mid := make([]float64, len(v.mid))
	for s := range mid {
		mid[s], _ = v.mid[s].Float64()
	}
	intervals := certificate.NewDecimalIntervals(mid)
	for s, roundingError := range intervals.Radius {
		intervals.Radius[s] = certificate.InflateBound(roundingError + v.radius)
	}
	return intervals
}

// Subtract encloses v − other. It rounds only the difference, so equal leading digits do not widen the result.
func (v PreciseValues) Subtract(other PreciseValues) certificate.Intervals {
	difference := PreciseValues{make([]big.Float, len(v.mid)), v.radius + other.radius}
	for s := range difference.mid {
		// The precision exceeds 100 bits, so the safety factor of ToIntervals covers this rounding.
		difference.mid[s].Sub(&v.mid[s], &other.mid[s])
	}
	return difference.ToIntervals()
}
