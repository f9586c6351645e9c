package oracle

import (
	"context"
	"errors"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

type (
	enclosure = certificate.Enclosure
	intervals = certificate.Intervals
)

// A source encloses the expected values of one query by one method. It computes the values and the occupancy
// on first use, and caches them.
type source struct {
	encloseValues    func() (intervals, error)              // V^π for the query's policy, or else V*
	encloseGap       func(pi mdp.Policy) (intervals, error) // V* − V^π; encloseValues must have succeeded
	encloseOccupancy func() (enclosure, error)              // d^π; the radius bounds the L1 error

	encloseFiniteHorizonOccupancy func() (intervals, error)
}

// maxSmallModelStateCount is the maximum state count of a small model, which exact arithmetic solves in about 1 s.
const maxSmallModelStateCount = 300

// listSources returns the sources for q in order of cost. Unless isSmallModel, the first sources stop at each of
// accuracies. The first source starts from estimate, which may be nil, and each other from its predecessor's result.
func listSources(ctx context.Context, q *mdp.Query, estimate []float64, accuracies ...float64) (sources []source) {
	if q.Op == mdp.OpFiniteHorizonOccupancy { // its terms do not cancel, so one float64 enclosure is below every limit
		return []source{{encloseFiniteHorizonOccupancy: cacheFiniteHorizonOccupancy(ctx, q)}}
	}
	// Each action of a stochastic policy increases the bit length of the rationals.
	isSmallModel := q.Model.States() <= maxSmallModelStateCount && (q.Policy.IsDeterministic() || q.Model.States()*q.Model.Actions() <= maxSmallModelStateCount)
	if isSmallModel {
		estimate = nil
		accuracies = nil
	}
	for _, accuracy := range append(accuracies, 0) {
		sources = append(sources, newFloatSource(ctx, q, accuracy, &estimate))
	}
	if q.IsRegularized() {
		if len(q.Model.Sparse().Next) <= maxPreciseTransitionCount {
			sources = append(sources, newPreciseSource(ctx, q, sources[len(sources)-1]))
		}
		return sources
	}
	allowsShaping := criterion.Select(q.Model).AllowsShaping()
	if allowsShaping {
		sources = append(sources, newRefinedSource(ctx, q, sources[len(sources)-1]))
	}
	if isSmallModel || !allowsShaping && q.Model.States() <= MaxExactStates {
		sources = append(sources, newExactSource(ctx, q))
	}
	return sources
}

// listAccuracies returns decreasing radii that suffice to judge most answers under c.claims, or nil for exact claims.
func (c comparison) listAccuracies() []float64 {
	const minCoarseTransitionCount = 1 << 17 // below this count, an initial low-accuracy solve does not reduce the run time
	limits := computeLimits(c.Query, c.claims, c.horizon, 0, certificate.Range{})
	fineAccuracy := min(limits.Values.Bound, limits.Policy.Bound, c.claims.Epsilon) / 64
	if fineAccuracy == 0 {
		return nil
	}
	if len(c.Model.Sparse().Next) < minCoarseTransitionCount {
		return []float64{fineAccuracy}
	}
	return []float64{min(limits.Values.Bound, limits.Policy.Bound/2, c.claims.Epsilon), fineAccuracy}
}

// newFloatSource returns a source that certifies float64 solutions, with one radius for all states. An accuracy
// of 0 requests the precision limit. encloseValues starts from *estimate, and stores its result in *estimate.
func newFloatSource(ctx context.Context, q *mdp.Query, accuracy float64, estimate *[]float64) source {
	var values enclosure
	var optimalActions []int
	return source{
		encloseValues: sync.OnceValues(func() (_ intervals, err error) {
			values, optimalActions, err = criterion.Select(q.Model).EncloseValues(ctx, q, accuracy, *estimate)
			*estimate = values.Mid
			return values.ToIntervals(), err
		}),
		encloseGap: func(pi mdp.Policy) (intervals, error) {
			if optimalActions != nil && selectsActions(pi, optimalActions) { // values also encloses the values of optimalActions
				return certificate.SubtractIntervals(values.ToIntervals(), values.ToIntervals()), nil
			}
			policyValues, err := enclosePolicyValues(ctx, q.Model, pi, accuracy, values.Mid)
			if err != nil {
				return convertGapError(q.Model, err)
			}
			return certificate.SubtractIntervals(values.ToIntervals(), policyValues.ToIntervals()), nil
		},
		encloseOccupancy: sync.OnceValues(func() (enclosure, error) {
			solver, err := criterion.ToOccupancySolver(criterion.Select(q.Model))
			if err != nil {
				return enclosure{}, err
			}
			return solver.EncloseOccupancy(ctx, q, accuracy)
		}),
	}
}

// enclosePolicyValues encloses V^π, or V* if pi is nil.
func enclosePolicyValues(ctx context.Context, m *mdp.Model, pi mdp.Policy, accuracy float64, estimate []float64) (enclosure, error) {
	v, _, err := criterion.Select(m).EncloseValues(ctx, &mdp.Query{Model: m, Policy: pi}, accuracy, estimate)
	return v, err
}

// convertGapError returns a gap with an infinite radius if err is [ErrNoLimit], and err otherwise.
func convertGapError(m *mdp.Model, err error) (intervals, error) {
	if errors.Is(err, ErrNoLimit) {
		return enclosure{Mid: make([]float64, m.States()), Radius: math.Inf(1)}.ToIntervals(), nil
	}
	return intervals{}, err
}

// selectsActions reports whether pi selects actions[s] with probability 1 in each state s.
func selectsActions(pi mdp.Policy, actions []int) bool {
	for s, a := range actions {
		if pi[s][a] == 0 {
			return false
		}
	}
	return pi.IsDeterministic()
}

// newRefinedSource returns a source that refines the values of base to one radius for each state, with two more solves.
func newRefinedSource(ctx context.Context, q *mdp.Query, baseSource source) source {
	refineValues := func(pi mdp.Policy, estimate []float64) (intervals, error) {
		return certificate.RefineValues(q.Model, pi, estimate, func(shapedModel *mdp.Model) (enclosure, error) {
			return enclosePolicyValues(ctx, shapedModel, pi, 0, nil)
		})
	}
	var values intervals
	return source{
		encloseValues: sync.OnceValues(func() (_ intervals, err error) {
			if values, err = baseSource.encloseValues(); err == nil {
				values, err = refineValues(q.Policy, values.Mid)
			}
			return values, err
		}),
		encloseGap: func(pi mdp.Policy) (intervals, error) {
			estimate, err := enclosePolicyValues(ctx, q.Model, pi, 0, values.Mid)
			if err != nil {
				return intervals{}, err
			}
			policyValues, err := refineValues(pi, estimate.Mid)
			if err != nil {
				return intervals{}, err
			}
			return certificate.SubtractIntervals(values, policyValues), nil
		},
		encloseOccupancy: baseSource.encloseOccupancy,
	}
}

// newExactSource returns a source that computes in rationals, and rounds the results.
func newExactSource(ctx context.Context, q *mdp.Query) source {
	getModel := sync.OnceValue(func() *Model { return Exact(q.Model) })
	var values []*big.Rat
	return source{
		encloseValues: sync.OnceValues(func() (_ intervals, err error) {
			values, _, err = computeExactValues(ctx, getModel().Model, rational.NewQueryPolicy(q))
			return rational.ToIntervals(values), err
		}),
		encloseGap: func(pi mdp.Policy) (intervals, error) {
			gap, err := getModel().Evaluate(ctx, rational.NewPolicy(pi))
			if err != nil {
				return convertGapError(q.Model, err)
			}
			for s, policyValue := range gap {
				gap[s] = rational.SubtractValues(values[s], policyValue)
			}
			return rational.ToIntervals(gap), nil
		},
		encloseOccupancy: sync.OnceValues(func() (enclosure, error) {
			d, err := getModel().Occupancy(ctx, rational.NewQueryPolicy(q), rational.NewDistribution(q.Start))
			// Each entry has a relative error of at most 2⁻⁵³, and the entries sum to at most 1.
			return enclosure{Mid: rational.ToFloats(slices.Concat(d...)), Radius: machineEpsilon}, err
		}),
	}
}
