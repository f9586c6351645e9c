package oracle

import (
	"context"
	"sync"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxPreciseTransitionCount is the maximum size of a model whose soft values are enclosed at a higher precision.
const maxPreciseTransitionCount = 1 << 17

// newPreciseSource returns a source that refines the soft values of baseSource by interval arithmetic at a higher precision.
func newPreciseSource(ctx context.Context, q *mdp.Query, baseSource source) source {
	var values soft.PreciseValues
	return source{
		encloseValues: sync.OnceValues(func() (intervals, error) {
			estimate, err := baseSource.encloseValues()
			if err == nil {
				values, err = soft.EncloseQueryPrecisely(ctx, q, estimate.Mid)
			}
			if err != nil {
				return intervals{}, err
			}
			return values.ToIntervals(), nil
		}),
		encloseGap: func(pi mdp.Policy) (intervals, error) {
			policyValues, err := soft.EnclosePrecisely(ctx, q.Model, pi, values.ToIntervals().Mid)
			if err != nil {
				return intervals{}, err
			}
			return values.Subtract(policyValues), nil
		},
	}
}

// certifySoftValues is [Certify] for a valid query on a model with a temperature.
func certifySoftValues(ctx context.Context, q *mdp.Query, epsilon float64) (Certified, error) {
	certified, err := certifyInFloats(ctx, q, epsilon)
	if err != nil || epsilon == 0 || certified.ErrorBound <= epsilon || len(q.Model.Sparse().Next) > maxPreciseTransitionCount {
		return certified, err
	}
	src := newPreciseSource(ctx, q, source{encloseValues: func() (intervals, error) { return certified.toIntervals(), nil }})
	v, err := src.encloseValues()
	if err != nil {
		return Certified{}, err
	}
	refined := Certified{Values: v.Mid, ErrorBound: 2 * v.ToEnclosure().Radius} // formatting the values rounds them once more
	if q.Policy == nil {
		refined.StochasticPolicy = soft.ComputePolicy(q.Model, v.Mid)
		gap, err := src.encloseGap(refined.StochasticPolicy)
		if err != nil {
			return Certified{}, err
		}
		refined.ErrorBound = max(refined.ErrorBound, certificate.InflateBound(encloseMaxNorm(gap).High/2))
	}
	if refined.ErrorBound < certified.ErrorBound {
		return refined, nil
	}
	return certified, nil
}

// certifyInFloats is certifySoftValues without the higher precision.
func certifyInFloats(ctx context.Context, q *mdp.Query, epsilon float64) (Certified, error) {
	if q.Policy != nil {
		v, err := enclosePolicyValues(ctx, q.Model, q.Policy, epsilon, nil)
		return Certified{Values: v.Mid, ErrorBound: v.Radius}, err
	}
	solver, err := criterion.ToSoftSolver(criterion.Select(q.Model))
	if err != nil {
		return Certified{}, err
	}
	solution, err := solver.EncloseWithPolicy(ctx, q.Model, epsilon, nil)
	return Certified{Values: solution.Values.Mid, ErrorBound: solution.Values.Radius, StochasticPolicy: solution.Policy}, err
}
