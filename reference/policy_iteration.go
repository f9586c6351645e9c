package reference

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// PolicyIteration returns V* and an optimal policy, exact up to rounding
// (Puterman, section 6.4).
func PolicyIteration(ctx context.Context, m *mdp.Model) (Solution, error) {
	return iteratePolicy(ctx, m, computeMyopicPolicy(m))
}

// PolicySequence returns the policies that policy iteration evaluates, starting with policy, and
// the values v of the last policy. The policies are distinct.
func PolicySequence(ctx context.Context, m *mdp.Model, policy []int) (policies [][]int, v []float64, err error) {
	if err := checkUnregularized(m); err != nil {
		return nil, nil, err
	}
	// In exact arithmetic only the last policy can repeat. With rounding, policy iteration can
	// cycle among tied policies.
	for !slices.ContainsFunc(policies, func(previousPolicy []int) bool { return slices.Equal(previousPolicy, policy) }) {
		policies = append(policies, policy)
		if v, err = EvaluateLinear(ctx, m, mdp.Deterministic(m, policy)); err != nil {
			return nil, nil, err
		}
		policy = improvePolicy(m, policy, v)
	}
	return policies, v, nil
}

func iteratePolicy(ctx context.Context, m *mdp.Model, initialPolicy []int) (Solution, error) {
	policies, v, err := PolicySequence(ctx, m, initialPolicy)
	if err != nil {
		return Solution{}, err
	}
	return Solution{v, policies[len(policies)-1], len(policies)}, nil
}

// improvePolicy returns a policy that is greedy with respect to v. It retains each action of
// policy that is optimal up to rounding.
func improvePolicy(m *mdp.Model, policy []int, v []float64) []int {
	return improvePolicyWithTolerance(m, policy, v, 0x1p-50*floats.Norm(v, math.Inf(1)))
}

// improvePolicyWithTolerance returns a policy that is greedy with respect to v. It retains each
// action of policy whose action value is within tieTolerance of the maximum.
func improvePolicyWithTolerance(m *mdp.Model, policy []int, v []float64, tieTolerance float64) []int {
	q := Q(m, v)
	improvedPolicy := Greedy(q)
	for s, currentAction := range policy {
		if q[s][improvedPolicy[s]] <= q[s][currentAction]+tieTolerance {
			improvedPolicy[s] = currentAction
		}
	}
	return improvedPolicy
}

// computeMyopicPolicy returns the policy that maximises the immediate reward.
func computeMyopicPolicy(m *mdp.Model) []int { return Greedy(Q(m, make([]float64, m.States()))) }
