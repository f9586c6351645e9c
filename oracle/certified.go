package oracle

import (
	"context"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// Certified holds values with a rigorous error bound.
type Certified struct {
	Values     []float64
	ErrorBound float64 // bounds the absolute error of each entry of Values
	Policy     []int   // set for V*; its suboptimality gap is at most 2·ErrorBound

	StochasticPolicy mdp.Policy // replaces Policy for a model with a temperature
}

// ErrNoLimit reports a model or a policy at γ = 1 whose partial sums of rewards oscillate without a limit.
var ErrNoLimit = criterion.ErrNoLimit

// Solve returns V* and a policy, using all cores. epsilon is the target for ErrorBound; if it cannot
// be certified, ErrorBound is larger. An epsilon of 0 requests the precision limit of float64.
// For a model with a temperature the values are the soft ones.
// Under the average criterion the values are the gain. At γ = 1 values can be infinite, and the error is [ErrNoLimit] if they are not defined.
func Solve(ctx context.Context, m *mdp.Model, epsilon float64) (Certified, error) {
	return Certify(ctx, &mdp.Query{Op: mdp.OpSolve, Model: m}, epsilon)
}

// Evaluate returns V^π, with epsilon as for [Solve].
func Evaluate(ctx context.Context, m *mdp.Model, pi mdp.Policy, epsilon float64) (Certified, error) {
	return Certify(ctx, &mdp.Query{Op: mdp.OpEvaluate, Model: m, Policy: pi}, epsilon)
}

// Certify is [Solve] or [Evaluate], according to q.Op. It does not modify q. Unlike Evaluate, it uses
// q.PolicyFractions and the probabilities that were passed to [mdp.Query.SetPolicy]: at γ = 1,
// rounding them can turn a finite value into an infinite value.
func Certify(ctx context.Context, q *mdp.Query, epsilon float64) (Certified, error) {
	if q.Op != mdp.OpSolve && q.Op != mdp.OpEvaluate {
		return Certified{}, fmt.Errorf("the op is %q, but must be solve or evaluate", q.Op)
	}
	q = new(*q)
	if err := q.Validate(); err != nil {
		return Certified{}, err
	}
	if q.IsRegularized() {
		return certifySoftValues(ctx, q, epsilon)
	}
	v, policy, err := criterion.Select(q.Model).EncloseValues(ctx, q, epsilon, nil)
	if err != nil || !needsRationals(q.Model, v.Radius, epsilon) {
		return Certified{Values: v.Mid, ErrorBound: v.Radius, Policy: policy}, err
	}
	exactValues, optimalActions, err := WantedExactly(ctx, q)
	if err != nil {
		return Certified{}, err
	}
	if optimalActions != nil {
		policy = xslices.Map(optimalActions, slices.Min)
	}
	v = rational.ToIntervals(exactValues).ToEnclosure()
	return Certified{Values: v.Mid, ErrorBound: 2 * v.Radius, Policy: policy}, nil // formatting the values rounds them once more
}

// Q returns r + γPv for v = c.Values, with −Inf for an unavailable action, and a bound on its absolute error.
func (c Certified) Q(m *mdp.Model) (q [][]float64, errorBound float64) {
	return splitRows(m, certificate.EncloseQ(m, c.toIntervals()).ToEnclosure())
}

// Advantage returns Q − v, like [Certified.Q].
func (c Certified) Advantage(m *mdp.Model) (advantage [][]float64, errorBound float64) {
	return splitRows(m, certificate.EncloseAdvantage(m, c.toIntervals()).ToEnclosure())
}

func (c Certified) toIntervals() intervals {
	return enclosure{Mid: c.Values, Radius: c.ErrorBound}.ToIntervals()
}

// Occupancy returns d^π for the distribution start, and a bound on its L1 error, with epsilon as for [Solve].
func Occupancy(ctx context.Context, m *mdp.Model, pi mdp.Policy, start []float64, epsilon float64) (d [][]float64, errorBound float64, err error) {
	q := &mdp.Query{Op: mdp.OpOccupancy, Model: m, Policy: pi, Start: start}
	if err := q.Validate(); err != nil {
		return nil, 0, err
	}
	occupancy, err := newFloatSource(ctx, q, epsilon, nil).encloseOccupancy()
	if err == nil && needsRationals(m, occupancy.Radius, epsilon) {
		occupancy, err = newExactSource(ctx, q).encloseOccupancy()
	}
	d, errorBound = splitRows(m, occupancy)
	return d, errorBound, err
}

// needsRationals reports whether errorBound exceeds a positive epsilon, and m has at most maxSmallModelStateCount states.
func needsRationals(m *mdp.Model, errorBound, epsilon float64) bool {
	return epsilon > 0 && errorBound > epsilon && m.States() <= maxSmallModelStateCount
}

// splitRows returns e.Mid as a states × actions matrix, and e.Radius.
func splitRows(m *mdp.Model, e enclosure) ([][]float64, float64) {
	return xslices.SplitRows(e.Mid, m.Actions()), e.Radius
}
