package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// A policyIteration is policy iteration from the first available actions, with replaceable steps.
type policyIteration struct {
	evaluatePolicy func(ctx context.Context, m *mdp.Model, pi mdp.Policy) ([]float64, error)

	// improvePolicy returns the successor of policy, whose values are v.
	improvePolicy func(m *mdp.Model, v []float64, policy []int) []int

	// isConverged is the stopping rule. policyHistory has the evaluated policies in order, and nextPolicy is the successor of the last.
	isConverged func(policyHistory [][]int, nextPolicy []int) bool

	// reportsCycle makes a repeated policy an error, instead of an infinite loop, unless isConverged holds.
	reportsCycle bool
}

func (pi policyIteration) solveModel(ctx context.Context, q *mdp.Query) *mdp.Answer {
	m := q.Model
	policyHistory := [][]int{reference.Greedy(mdp.Uniform(m))}
	for {
		policy := policyHistory[len(policyHistory)-1]
		v, err := pi.evaluatePolicy(ctx, m, mdp.Deterministic(m, policy))
		if err != nil {
			return newErrorAnswer(err.Error())
		}
		nextPolicy := pi.improvePolicy(m, v, policy)
		if pi.isConverged(policyHistory, nextPolicy) {
			return &mdp.Answer{Values: v, Policy: mdp.Decision{Actions: policy}}
		}
		if pi.reportsCycle && isPolicyRepeated(policyHistory, nextPolicy) {
			return newErrorAnswer("policy iteration cycles")
		}
		policyHistory = append(policyHistory, nextPolicy)
	}
}

// isPolicyStable reports whether nextPolicy equals the last element of policyHistory.
func isPolicyStable(policyHistory [][]int, nextPolicy []int) bool {
	return slices.Equal(policyHistory[len(policyHistory)-1], nextPolicy)
}

// isPolicyRepeated reports whether nextPolicy equals any element of policyHistory.
func isPolicyRepeated(policyHistory [][]int, nextPolicy []int) bool {
	return slices.ContainsFunc(policyHistory, func(policy []int) bool { return slices.Equal(policy, nextPolicy) })
}

// newDiscountedPolicyIteration returns policy iteration that always switches to the first greedy action.
func newDiscountedPolicyIteration(isConverged func(policyHistory [][]int, nextPolicy []int) bool) answerFunc {
	improvePolicy := func(m *mdp.Model, v []float64, _ []int) []int { return computeGreedyPolicy(m, v) }
	return policyIteration{evaluatePolicy: reference.EvaluateLinear, improvePolicy: improvePolicy, isConverged: isConverged, reportsCycle: true}.solveModel
}

// newTotalRewardPolicyIteration returns policy iteration that switches only for an advantage of at least relativeTolerance·|v(s)|.
func newTotalRewardPolicyIteration(relativeTolerance float64, evaluatePolicy func(context.Context, *mdp.Model, mdp.Policy) ([]float64, error)) answerFunc {
	const maxImprovementCount = 1000
	improvePolicy := func(m *mdp.Model, v []float64, policy []int) []int {
		nextPolicy := slices.Clone(policy)
		for s, q := range reference.Q(m, v) {
			if a := floats.MaxIdx(q); q[a] > q[policy[s]] && !(q[a]-q[policy[s]] < relativeTolerance*math.Abs(v[s])) {
				nextPolicy[s] = a
			}
		}
		return nextPolicy
	}
	isConverged := func(policyHistory [][]int, nextPolicy []int) bool {
		return isPolicyStable(policyHistory, nextPolicy) || len(policyHistory) > maxImprovementCount
	}
	return policyIteration{evaluatePolicy: evaluatePolicy, improvePolicy: improvePolicy, isConverged: isConverged}.solveModel
}

// evaluateAllStates returns V^π at γ = 1, or an error unless pi reaches a terminated outcome from every state.
// It therefore fails on an absorbing state, as a linear solve of the singular system does.
func evaluateAllStates(ctx context.Context, m *mdp.Model, pi mdp.Policy) ([]float64, error) {
	if _, err := reference.Visits(ctx, m, pi, make([]float64, m.States())); err != nil {
		return nil, err
	}
	return reference.EvaluateTotal(ctx, m, pi)
}

// evaluateNonterminalStates is evaluateAllStates with each zero-reward absorbing state treated as terminal.
func evaluateNonterminalStates(ctx context.Context, m *mdp.Model, pi mdp.Policy) ([]float64, error) {
	return evaluateAllStates(ctx, transform.ToMustEnd(&mdp.Query{Model: m}).Model, pi)
}
