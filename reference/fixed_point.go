package reference

import (
	"context"
	"errors"
	"fmt"

	"github.com/mdpconform/mdpconform/mdp"
)

// A Solution holds the values, policy and iteration count that a solver returns.
type Solution struct {
	Values     []float64
	Policy     []int
	Iterations int
}

// iterateToFixedPoint iterates the γ-contraction applyOperator from zero until v is within epsilon
// of the fixed point, which holds once γ‖v' − v‖/(1−γ) ≤ epsilon.
func iterateToFixedPoint(ctx context.Context, m *mdp.Model, epsilon float64, applyOperator func([]float64) []float64) (v []float64, sweepCount int, err error) {
	if err := errors.Join(checkEpsilon(epsilon), checkDiscountedCriterion(m)); err != nil {
		return nil, 0, err
	}
	gamma := m.Gamma()
	v = make([]float64, m.States())
	residual := 0.0
	for ctx.Err() == nil {
		nextValues := applyOperator(v)
		// In exact arithmetic the residual decreases by a factor γ per sweep. Capping residual at
		// that rate guarantees termination when rounding makes the iterates cycle.
		if measuredResidual := computeSupDistance(nextValues, v); sweepCount == 0 {
			residual = measuredResidual
		} else {
			residual = min(measuredResidual, gamma*residual)
		}
		v = nextValues
		sweepCount++
		if gamma*residual <= epsilon*(1-gamma) {
			return v, sweepCount, nil
		}
	}
	return nil, sweepCount, ctx.Err()
}

func checkEpsilon(epsilon float64) error {
	// Below minEpsilon, the stopping threshold epsilon·(1−γ) could underflow.
	const minEpsilon = 1e-280
	if !(epsilon >= minEpsilon) {
		return fmt.Errorf("epsilon is %v, but must be at least %v", epsilon, minEpsilon)
	}
	return nil
}
