package solvers

import (
	"context"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// listStatefulFaults returns solvers whose answers depend on earlier queries.
func listStatefulFaults() []TestSolver {
	// The cache holds the last answer.
	newCachingSolver := func(name string, computeKey func(m *mdp.Model, sparseModel mdp.Sparse) string) TestSolver {
		return newStatefulSolver(name, exactClaims, func() answerFunc {
			var cachedKey string
			var cachedAnswer *mdp.Answer
			return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
				if key := computeKey(q.Model, q.Model.Sparse()); key != cachedKey {
					cachedKey = key
					cachedAnswer = computeExactAnswer(ctx, q)
				}
				return cachedAnswer
			}
		})
	}
	return []TestSolver{
		newCachingSolver("cache keyed on the shape", func(m *mdp.Model, _ mdp.Sparse) string { return fmt.Sprint(m.States(), m.Actions()) }),
		newCachingSolver("cache without γ", func(m *mdp.Model, _ mdp.Sparse) string { return fmt.Sprint(m.Table().States) }),
		newCachingSolver("cache without the rewards", func(_ *mdp.Model, sparseModel mdp.Sparse) string {
			return fmt.Sprint(sparseModel.Gamma, sparseModel.RowStart, sparseModel.Next, sparseModel.Prob)
		}),
		newCachingSolver("cache without the probabilities", func(_ *mdp.Model, sparseModel mdp.Sparse) string {
			return fmt.Sprint(sparseModel.Gamma, sparseModel.RowStart, sparseModel.Next, sparseModel.Reward)
		}),
		newCachingSolver("cache keyed on six digits", func(_ *mdp.Model, sparseModel mdp.Sparse) string {
			return fmt.Sprint(sparseModel.Gamma, sparseModel.RowStart, sparseModel.Next, sparseModel.Prob) + fmt.Sprintf("%.6g", sparseModel.Reward)
		}),
		newCachingSolver("cache keyed on the first and last 10 rewards", func(_ *mdp.Model, sparseModel mdp.Sparse) string {
			if n := len(sparseModel.Reward); n > 100 {
				sparseModel.Reward = slices.Concat(sparseModel.Reward[:10], sparseModel.Reward[n-10:])
			}
			return fmt.Sprint(sparseModel.Gamma, sparseModel.RowStart, sparseModel.Next, sparseModel.Prob, sparseModel.Reward)
		}),
		newCachingSolver("cache without the policy", func(m *mdp.Model, _ mdp.Sparse) string { return fmt.Sprint(m.Table()) }).withOps(mdp.OpEvaluate),
		newStatefulSolver("wrong only at the first call", epsilonClaims, func() answerFunc {
			vi := valueIteration{maxSweepCount: 1}
			return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
				defer func() { vi.maxSweepCount = 0 }()
				return vi.solveModel(ctx, q)
			}
		}),
		newStatefulSolver("policy buffer never truncated", exactClaims, func() answerFunc {
			var policyBuffer []int
			return newAnswerEditingSolver(func(_ *mdp.Query, a *mdp.Answer) {
				policyBuffer = append(policyBuffer, make([]int, max(0, len(a.Values)-len(policyBuffer)))...)
				copy(policyBuffer, a.Policy.Actions)
				a.Policy.Actions = policyBuffer
			})
		}),
		newStatefulSolver("sweep count never reset", epsilonClaims, func() answerFunc {
			sweepCount := 0
			return valueIteration{isConverged: func(s sweep) bool {
				sweepCount++
				return sweepCount > 100_000 || isEpsilonOptimal(s)
			}}.solveModel
		}),
	}
}
