package reference

import (
	"context"
	"errors"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// ModifiedPolicyIteration follows each policy improvement step with order sweeps of T^π, until
// ‖T*v − v‖ ≤ ε(1−γ)/2γ. The values are then within ε/2 of V*, and the suboptimality gap of the
// policy is at most ε (Puterman, section 6.5).
func ModifiedPolicyIteration(ctx context.Context, m *mdp.Model, epsilon float64, order int) (Solution, error) {
	if err := errors.Join(checkEpsilon(epsilon), checkDiscountedCriterion(m), checkUnregularized(m)); err != nil {
		return Solution{}, err
	}
	gamma := m.Gamma()
	// From a v with T*v ≥ v the iterates increase to V* at least as fast as in value iteration. So
	// residualBound bounds the residual even if rounding prevents convergence.
	rewards := BackupOptimal(m, make([]float64, m.States()))
	if m.Stats().HasTermination {
		rewards = append(rewards, 0) // the reward after termination
	}
	v := slices.Repeat([]float64{slices.Min(rewards) / (1 - gamma)}, m.States())
	residualBound := (slices.Max(rewards) - slices.Min(rewards)) / (1 - gamma)
	for iterationCount := 1; ctx.Err() == nil; iterationCount++ {
		q := Q(m, v)
		policy, nextValues := Greedy(q), Max(q)
		if 2*gamma*min(computeSupDistance(nextValues, v), residualBound) <= epsilon*(1-gamma) {
			return Solution{nextValues, policy, iterationCount}, nil
		}
		pi := mdp.Deterministic(m, policy)
		for range order {
			if ctx.Err() == nil {
				nextValues = BackupPolicy(m, pi, nextValues)
			}
		}
		v = nextValues
		residualBound *= gamma
	}
	return Solution{}, ctx.Err()
}
