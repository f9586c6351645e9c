// Package total implements the criterion of expected total reward, with γ = 1. The transition graph determines
// which values are infinite, and the other states form a stochastic shortest-path problem. See docs/undiscounted.md.
package total

import (
	"context"
	"errors"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// ErrNoLimit reports a model or a policy whose values are not defined.
var ErrNoLimit = errors.New("at γ = 1 the sum of rewards has no limit")

// Criterion implements the interfaces Criterion and RelativeSolver of package criterion.
type Criterion struct{}

func (Criterion) String() string { return "the total-reward criterion (gamma = 1)" }

// A Solution has a radius for each value. An infinite value is exact.
type Solution struct {
	certificate.Intervals
	Policy         []int   // nil if the query has a policy
	RelativeRadius float64 // maximum ratio of the error of a value to its magnitude, apart from one rounding

	// ExtendedValues holds each value that underflows or overflows float64, by state. RelativeRadius applies to these.
	ExtendedValues map[int]*big.Float
}

// solveQuery encloses V^π, or V* if q.Policy is nil. If neither float64 iteration nor state elimination reaches
// tolerance, it uses rationals, and if q.Model exceeds their limits, it returns the wider radii.
func solveQuery(ctx context.Context, q *mdp.Query, tolerance Tolerance) (solution Solution, err error) {
	g, problem := buildGraph(q)
	a, err := analyzeGraph(ctx, g)
	if err != nil {
		return Solution{}, err
	}
	solver := newFloatSolver(a.buildQuotient(true), problem)
	solution = solver.encloseValues(ctx, tolerance)
	if !solution.meetsTolerance(tolerance) && q.Model.States() <= rational.MaxStates {
		if v, policy, err := solver.solveExactly(ctx); err == nil {
			solution = Solution{Intervals: rational.ToIntervals(v), Policy: xslices.Map(xslices.FilterIndices(a.stateCount, acceptAll), policy.selectAction), ExtendedValues: rational.ListExtendedValues(v)}
		}
	}
	if q.Policy != nil {
		solution.Policy = nil
	}
	return solution, ctx.Err()
}

// encloseValues alternates float64 iteration and state elimination, first with low limits, since each is fast where
// the other is slow. It returns a solution that meets tolerance if possible.
func (f *floatSolver) encloseValues(ctx context.Context, tolerance Tolerance) (solution Solution) {
	const maxSmallNodeCount = 64 // up to this size, rationals are as cheap as state elimination
	if f.stateCount <= maxSmallNodeCount {
		return f.liftSolution(f.encloseFloatValues(ctx, tolerance, false))
	}
	for round, factorizationSweepCount := range []float64{500, 5000} {
		if solution = f.liftSolution(f.encloseFloatValues(ctx, tolerance, round == 0)); solution.meetsTolerance(tolerance) {
			break
		}
		if eliminationSolution, err := f.solveByElimination(ctx, factorizationSweepCount); err == nil {
			return eliminationSolution
		}
	}
	return solution
}

// meetsTolerance reports whether every radius is within tolerance. The zero Tolerance means 1e-6 of the maximum |value|.
func (s Solution) meetsTolerance(tolerance Tolerance) bool {
	const (
		defaultRelativeTolerance = 1e-6
		underflowTolerance       = 1e-300
	)
	if tolerance == (Tolerance{}) {
		tolerance.Absolute = defaultRelativeTolerance*certificate.ComputeMaxNorm(s.Mid) + underflowTolerance
	}
	if s.RelativeRadius <= tolerance.Relative {
		return true
	}
	for i, radius := range s.Radius {
		if radius != 0 && !(radius <= tolerance.computeRadius(s.Mid[i])) {
			return false
		}
	}
	return true
}

// liftSolution maps the estimate on the quotient, with radii by node, to the states of the model. radii is nil if there is no bound.
func (f *floatSolver) liftSolution(radii []float64) Solution {
	stateCount := f.modelAnalysis.stateCount
	solution := Solution{Intervals: certificate.NewPointIntervals(make([]float64, stateCount)), Policy: make([]int, stateCount)}
	policy := f.liftPolicy(f.isPolicyRow)
	for state, node := range f.nodeIndex {
		solution.Policy[state] = policy.selectAction(int32(state))
		switch sign := f.modelAnalysis.getInfinitySign(int32(state)); {
		case sign != 0:
			solution.Mid[state] = math.Inf(sign)
		case node != noIndex && radii == nil:
			solution.Radius[state] = math.Inf(1)
		case node != noIndex:
			solution.Mid[state] = f.v[node]
			solution.Radius[state] = radii[node]
		}
		if radius := solution.Radius[state]; radius != 0 {
			solution.RelativeRadius = max(solution.RelativeRadius, radius/max(math.Abs(solution.Mid[state])-radius, 0))
		}
	}
	return solution
}

// EncloseValues returns one radius for all states. It ignores the estimate.
func (Criterion) EncloseValues(ctx context.Context, q *mdp.Query, accuracy float64, _ []float64) (certificate.Enclosure, []int, error) {
	solution, err := solveQuery(ctx, q, Tolerance{Absolute: accuracy})
	if err != nil {
		return certificate.Enclosure{}, nil, err
	}
	return solution.ToEnclosure(), solution.Policy, nil
}

// EncloseRelative returns a radius of at most tolerance·|v| for each value v, if possible.
func (Criterion) EncloseRelative(ctx context.Context, q *mdp.Query, tolerance float64) (Solution, error) {
	return solveQuery(ctx, q, Tolerance{Relative: tolerance})
}

// ComputeRoundingFloor returns the representation error of values, since rationals are used if float64 does not suffice.
func (Criterion) ComputeRoundingFloor(_ *mdp.Query, values []float64, _ []int) float64 {
	return certificate.EncloseDecimals(values).Radius
}

// AllowsInfiniteValues returns true.
func (Criterion) AllowsInfiniteValues() bool { return true }

// AllowsShaping returns false: in float64, the shaped rewards of a zero-reward end component are not exactly 0.
func (Criterion) AllowsShaping() bool { return false }
