package triage

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// simplifyStepPolicies simplifies the policies and the start distribution of a query of finite_horizon_occupancy.
// Lowering the horizon removes the last steps, so it removes the first ones.
func (s *shrinker) simplifyStepPolicies() {
	if s.smallestQuery.Op != mdp.OpFiniteHorizonOccupancy {
		return
	}
	if s.smallestQuery.Policies != nil {
		removeChunks(func() int { return s.smallestQuery.Horizon }, func(startIndex, endIndex int) bool {
			return s.tryEdit(func(e *queryEditor) {
				e.query.Policies = slices.Delete(e.query.Policies, startIndex, endIndex)
				e.query.Horizon = len(e.query.Policies)
			})
		})
		s.tryEdit((*queryEditor).repeatFirstPolicy)
		s.tryEdit(func(e *queryEditor) { e.query.Policy, e.query.Policies = xslices.GetOrZero(e.query.Policies, 0), nil })
	}
	if s.tryEdit((*queryEditor).makePoliciesDeterministic); s.countStates()*len(s.smallestQuery.ListInputPolicies()) > maxExhaustiveCount {
		return
	}
	for i := range listDistributions(s.smallestQuery) {
		s.simplifyDistribution(func(q *mdp.Query) []float64 { return listDistributions(q)[i] })
	}
}

// listDistributions returns q.Start and the rows of the policies of q. They are not copies.
func listDistributions(q *mdp.Query) [][]float64 {
	return append(slices.Concat(q.ListInputPolicies()...), q.Start)
}

// simplifyDistribution makes the distribution that getDistribution selects a point mass, or else uniform on its support.
func (s *shrinker) simplifyDistribution(getDistribution func(*mdp.Query) []float64) {
	probs := getDistribution(s.smallestQuery)
	if slices.Max(probs) == 1 {
		return
	}
	for i, p := range probs[:min(len(probs), maxExhaustiveCount)] {
		if p > 0 && s.tryEdit(func(e *queryEditor) { clear(getDistribution(e.query)); getDistribution(e.query)[i] = 1 }) {
			return
		}
	}
	s.tryEdit(func(e *queryEditor) {
		copy(getDistribution(e.query), transform.NormalizeWeights(xslices.Map(probs, toSign)))
	})
}

func (e *queryEditor) makePoliciesDeterministic() {
	setOneHotRows(slices.Concat(e.query.ListInputPolicies()...))
}

// repeatFirstPolicy replaces the policy of each step by that of step 0.
func (e *queryEditor) repeatFirstPolicy() {
	for step := range e.query.Policies {
		e.query.Policies[step] = e.query.Policies[0]
	}
}
