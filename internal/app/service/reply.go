package service

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// computeReply returns the oracle's answer to q, with each output of q.Op that the oracle can certify.
// The verdict is inconclusive if an error bound exceeds epsilon.
func computeReply(ctx context.Context, q *mdp.Query, epsilon float64) (*report.Reply, error) {
	expected, err := oracle.Wanted(ctx, q)
	if err != nil {
		return nil, err
	}
	reply := &report.Reply{Verdict: oracle.Pass, Epsilon: epsilon, ErrorBounds: map[mdp.Field]float64{}}
	for _, output := range q.Op.Outputs() {
		expectedEntries, errorBounds := expected.GetField(string(output.Field))
		if expectedEntries == nil {
			continue
		}
		if output.Field != mdp.FieldOccupancy {
			expectedEntries = floats.ScaleTo(make([]float64, len(expectedEntries)), q.Model.Sign(), expectedEntries)
		}
		switch field := output.Pointer(&reply.Answer).(type) {
		case **float64:
			*field = &expectedEntries[0]
		case *[]float64:
			*field = expectedEntries
		case *[][]float64:
			*field = slices.Collect(slices.Chunk(expectedEntries, q.Model.Actions()))
		}
		reply.ErrorBounds[output.Field] = min(boundDecimalError(slices.Max(errorBounds), certificate.ComputeMaxNorm(expectedEntries)), math.MaxFloat64)
	}
	if q.Op == mdp.OpLP {
		err = addOptimalOccupancy(ctx, q, reply)
	}
	if q.Op == mdp.OpGreedy && q.IsRegularized() {
		policy := soft.ComputePolicy(q.Model, q.Values)
		gap := soft.EncloseGreedyGap(q.Model, policy, certificate.NewDecimalIntervals(q.Values)).ToEnclosure()
		reply.Answer.Policy.Mixed = policy
		reply.ErrorBounds["suboptimality_gap"] = min(certificate.InflateBound(certificate.ComputeMaxNorm(gap.Mid)+gap.Radius), math.MaxFloat64)
	} else if q.Op.Output(mdp.FieldPolicy) == mdp.Required {
		var optimalActions [][]int
		_, optimalActions, err = oracle.WantedExactly(ctx, q)
		reply.Answer.Policy.Actions = selectFirstActions(optimalActions)
	}
	for _, errorBound := range reply.ErrorBounds {
		if !(errorBound <= epsilon) {
			reply.Verdict = oracle.Inconclusive
		}
	}
	return reply, err
}

// addOptimalOccupancy adds to reply a solution of the primal linear program of q. The optimum need not be unique, so this is
// the occupancy of one deterministic policy, with a bound on its L1 error and a bound on the suboptimality gap of that policy.
func addOptimalOccupancy(ctx context.Context, q *mdp.Query, reply *report.Reply) error {
	const toleranceRatio = 1e-3 // an answer to lp is checked by its constraints, whose residuals must be far below ε
	optimum, err := oracle.Solve(ctx, q.Model, toleranceRatio*reply.Epsilon)
	if err != nil {
		return err
	}
	s := &report.Solution{Model: q.Model, Certified: optimum}
	if err := addOccupancy(ctx, s, nil, q.Start, toleranceRatio*reply.Epsilon); err != nil {
		return err
	}
	reply.Answer.Occupancy = s.Matrices[0].Rows
	reply.ErrorBounds[mdp.FieldOccupancy] = min(s.Matrices[0].ErrorBound, math.MaxFloat64)
	reply.ErrorBounds["suboptimality_gap"] = min(2*optimum.ErrorBound, math.MaxFloat64)
	return nil
}

// selectFirstActions returns the first of each state's actions.
func selectFirstActions(actionsByState [][]int) []int {
	return xslices.Map(actionsByState, func(actions []int) int { return actions[0] })
}
