package reference

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// maxPolicyCount is the maximum number of policies that Enumerate evaluates.
const maxPolicyCount = 1 << 20

// Policies yields every deterministic policy of m.
func Policies(m *mdp.Model) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		policy := make([]int, m.States())
		var assignActions func(s int) bool
		assignActions = func(s int) bool {
			if s == len(policy) {
				return yield(slices.Clone(policy))
			}
			for policy[s] = range m.Actions() {
				if m.Available(s, policy[s]) && !assignActions(s+1) {
					return false
				}
			}
			return true
		}
		assignActions(0)
	}
}

// Enumerate evaluates every deterministic policy of m, up to 2^20 policies. An optimal policy
// maximises the value of all states simultaneously (Puterman, section 6.2), so it has the maximum
// sum of values. The result is exact up to rounding.
func Enumerate(ctx context.Context, m *mdp.Model) (Solution, error) {
	if err := checkUnregularized(m); err != nil {
		return Solution{}, err
	}
	policyCount := 1
	for _, actions := range GreedyActions(Q(m, make([]float64, m.States())), math.MaxFloat64/2) {
		policyCount *= len(actions)
		if policyCount > maxPolicyCount {
			return Solution{}, fmt.Errorf("the model has at least %d deterministic policies, which exceeds the enumeration limit %d", policyCount, maxPolicyCount)
		}
	}
	solution := Solution{Values: slices.Repeat([]float64{math.Inf(-1)}, m.States()), Iterations: policyCount}
	maxSum := math.Inf(-1)
	for policy := range Policies(m) {
		v, err := EvaluateLinear(ctx, m, mdp.Deterministic(m, policy))
		if err != nil {
			return Solution{}, err
		}
		if sum := floats.Sum(v); sum > maxSum {
			solution.Policy = policy
			maxSum = sum
		}
		for s := range v {
			solution.Values[s] = max(solution.Values[s], v[s])
		}
	}
	return solution, nil
}
