package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listPolicyFaults returns solvers whose policy is suboptimal or illegal.
func listPolicyFaults() []TestSolver {
	newSelectorSolver := func(name string, claims mdp.Claims, selectAction func(q []float64) int) TestSolver {
		return newSolver(name, claims, newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			a.Policy.Actions = xslices.Map(reference.Q(q.Model, a.Values), selectAction)
		}))
	}
	return []TestSolver{
		newSelectorSolver("policy never updated", epsilonClaims, func([]float64) int { return 0 }),
		newSelectorSolver("actions counted from 1", epsilonClaims, func(q []float64) int { return floats.MaxIdx(q) + 1 }),
		newSelectorSolver("actions in a byte", exactClaims, func(q []float64) int { return floats.MaxIdx(q) % 256 }),
		newSelectorSolver("tie tolerance of ε", epsilonClaims, newTieSelector(defaultEpsilon, 0)),
		newSelectorSolver("relative tie tolerance", epsilonClaims, newTieSelector(0, 1e-9)),
		newSelectorSolver("tie tolerance under an exact claim", exactClaims, newTieSelector(1e-10, 0)),
		newSelectorSolver("argmax initialized to 0", exactClaims, func(q []float64) int { return max(floats.MaxIdx(append([]float64{0}, q...))-1, 0) }),
		newSelectorSolver("index among the available actions", exactClaims, func(q []float64) int {
			return floats.MaxIdx(slices.DeleteFunc(q, func(x float64) bool { return math.IsInf(x, -1) }))
		}),
		newSolver("policy without the discount", exactClaims, newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			v := slices.Clone(a.Values)
			floats.Scale(1/max(q.Model.Gamma(), 0.01), v)
			a.Policy.Actions = computeGreedyPolicy(q.Model, v)
		})),
		newSolver("policy iteration capped at 20 iterations", exactClaims, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			m := q.Model
			policies, _, _ := reference.PolicySequence(ctx, m, computeGreedyPolicy(m, make([]float64, m.States())))
			policy := policies[min(len(policies), 20)-1]
			v, _ := reference.EvaluateLinear(ctx, m, mdp.Deterministic(m, policy))
			return &mdp.Answer{Values: v, Policy: mdp.Decision{Actions: policy}}
		}),
	}
}

// listPolicyIterationFaults returns policy iteration with incorrect stopping rules.
func listPolicyIterationFaults() []TestSolver {
	newCappedIteration := func(maxIterationCount int) answerFunc {
		return newDiscountedPolicyIteration(func(policyHistory [][]int, nextPolicy []int) bool {
			return isPolicyRepeated(policyHistory, nextPolicy) || len(policyHistory) == maxIterationCount
		})
	}
	return []TestSolver{
		newSolver("policy iteration capped at 50 iterations", exactClaims, newCappedIteration(50)),
		newSolver("policy iteration capped at 250 iterations", exactClaims, newCappedIteration(250)),
		newSolver("policy iteration cycles on rounded ties", exactClaims, newDiscountedPolicyIteration(isPolicyStable)),
		newSolver("policy iteration stops when under 1% of actions change", exactClaims, newDiscountedPolicyIteration(func(policyHistory [][]int, nextPolicy []int) bool {
			changeCount := 0
			for s, action := range policyHistory[len(policyHistory)-1] {
				if action != nextPolicy[s] {
					changeCount++
				}
			}
			return isPolicyRepeated(policyHistory, nextPolicy) || 100*changeCount < len(nextPolicy)
		})),
	}
}
