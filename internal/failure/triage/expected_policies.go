package triage

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// ComputeSoftPolicies returns the softmax policy that answers q or, over a finite horizon, that of each step.
// It returns nil unless q is regularized and asks for a policy.
func ComputeSoftPolicies(ctx context.Context, q *mdp.Query) ([]mdp.Policy, error) {
	switch m := q.Model; {
	case !q.IsRegularized():
	case q.Op == mdp.OpGreedy:
		return []mdp.Policy{soft.ComputePolicy(m, q.Values)}, nil
	case q.Op == mdp.OpSolve:
		solution, err := oracle.Solve(ctx, m, 0)
		return []mdp.Policy{solution.StochasticPolicy}, err
	case q.Op == mdp.OpFiniteHorizon:
		policies, values := make([]mdp.Policy, q.Horizon), certificate.NewPointIntervals(slices.Clone(q.TerminalValues))
		for step := q.Horizon - 1; step >= 0 && ctx.Err() == nil; step-- {
			policies[step], values = soft.ComputePolicy(m, values.Mid), certificate.EncloseBackup(m, nil, values)
		}
		return policies, ctx.Err()
	}
	return nil, nil
}
