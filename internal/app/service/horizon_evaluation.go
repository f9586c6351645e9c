package service

import (
	"cmp"
	"context"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// isHorizonEvaluation reports whether r requests the values of a policy over a finite horizon, beside its occupancy.
func (r *Request) isHorizonEvaluation() bool {
	return r.Op == mdp.OpFiniteHorizonOccupancy && r.AllOutputs
}

// evaluateFiniteHorizon stores in s the values, Q and advantage at step 0 of the policy of q, and its occupancy.
func evaluateFiniteHorizon(ctx context.Context, q *mdp.Query, options SolveOptions, s *report.Solution) error {
	if options.Exact {
		return option.Errorf("%v does not apply to a policy over a finite horizon", option.Ref{Name: "exact"})
	}
	var d certificate.Intervals
	var occupancyErr error
	var waitGroup sync.WaitGroup
	waitGroup.Go(func() { d, occupancyErr = certificate.EncloseFiniteHorizonOccupancy(ctx, q) })
	values, actionValues := certificate.EncloseFiniteHorizonValues(ctx, q, s.Epsilon)
	waitGroup.Wait()
	if err := cmp.Or(occupancyErr, ctx.Err()); err != nil {
		return err
	}
	storeFirstStep(q, options, values, actionValues, s)
	mass := floats.Sum(d.Mid)
	addMatrix(s, mdp.FieldOccupancy, xslices.SplitRows(d.Mid, q.Model.Actions()), boundDecimalError(certificate.InflateBound(floats.Sum(d.Radius)), mass), mass)
	return nil
}
