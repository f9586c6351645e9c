package reference

import (
	"context"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// ValueIteration iterates T* from zero until the residual is at most ε(1−γ)/2γ. The values are
// then within ε/2 of V*, and the suboptimality gap of the greedy policy is at most ε (Puterman,
// section 6.3).
func ValueIteration(ctx context.Context, m *mdp.Model, epsilon float64) (Solution, error) {
	if err := checkUnregularized(m); err != nil {
		return Solution{}, err
	}
	v, sweepCount, err := iterateToFixedPoint(ctx, m, epsilon/2, func(v []float64) []float64 { return BackupOptimal(m, v) })
	if err != nil {
		return Solution{}, err
	}
	return Solution{v, Greedy(Q(m, v)), sweepCount}, nil
}

// GaussSeidel is value iteration with in-place updates. The in-place sweep is also a
// γ-contraction, so the stopping rule and the bounds are the same as for [ValueIteration]
// (Puterman, section 6.3).
func GaussSeidel(ctx context.Context, m *mdp.Model, epsilon float64) (Solution, error) {
	if err := checkUnregularized(m); err != nil {
		return Solution{}, err
	}
	v, sweepCount, err := iterateToFixedPoint(ctx, m, epsilon/2, func(v []float64) []float64 {
		v = slices.Clone(v)
		for s := range v {
			maxValue := math.Inf(-1)
			for a := range m.Actions() {
				maxValue = max(maxValue, computeActionValue(m, v, s, a))
			}
			v[s] = maxValue
		}
		return v
	})
	if err != nil {
		return Solution{}, err
	}
	return Solution{v, Greedy(Q(m, v)), sweepCount}, nil
}
