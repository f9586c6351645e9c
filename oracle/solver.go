package oracle

import (
	"context"

	"github.com/mdpconform/mdpconform/mdp"
)

// Solver implements [mdp.Solver] with [Certify] and [Occupancy].
type Solver struct{ Epsilon float64 }

// Contract claims s.Epsilon on models of any size.
func (s Solver) Contract() mdp.Contract {
	return mdp.Contract{
		Name:   "certified",
		Ops:    []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpOccupancy},
		Claims: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: s.Epsilon},
		Accepts: mdp.Accepts{
			MaxStates: mdp.MaxStates, UnavailableActions: true, RepeatedSuccessors: true,
			Rewards: mdp.RewardsOnTransitions, Termination: mdp.TerminationAny,
		}.WithDefaults(),
	}
}

// Answer answers q, with the status not_converged if s.Epsilon cannot be certified.
func (s Solver) Answer(ctx context.Context, q *mdp.Query) (a *mdp.Answer, err error) {
	var certifiedValues Certified
	a, accuracy := &mdp.Answer{}, s.Epsilon/2 // the suboptimality gap is up to twice the error bound
	switch q.Op {
	case mdp.OpSolve, mdp.OpEvaluate:
		certifiedValues, err = Certify(ctx, q, accuracy)
	case mdp.OpOccupancy:
		a.Occupancy, certifiedValues.ErrorBound, err = Occupancy(ctx, q.Model, q.Policy, q.Start, accuracy)
	default:
		a.Status = mdp.Declined
	}
	a.Values = certifiedValues.Values
	a.Policy = mdp.Decision{Actions: certifiedValues.Policy, Mixed: certifiedValues.StochasticPolicy}
	if certifiedValues.ErrorBound > accuracy {
		a.Status = mdp.NotConverged
	}
	return a, err
}
