// Package discounted implements the criterion of expected discounted reward, with 0 ≤ γ < 1.
package discounted

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
	"github.com/mdpconform/mdpconform/mdp"
)

// Criterion implements the interfaces Criterion and OccupancySolver of package criterion.
type Criterion struct{}

func (Criterion) String() string { return "the discounted criterion (gamma < 1)" }

// ComputeHorizon returns 1 − γ and 1/(1−γ).
func (Criterion) ComputeHorizon(_ context.Context, q *mdp.Query, _ func() float64) (inverseHorizon, valueRatio float64) {
	inverseHorizon = 1 - q.Model.Gamma()
	return inverseHorizon, 1 / inverseHorizon
}

// Classify returns [mdp.Transient]: discounting is equivalent to terminating with probability 1 − γ at each step.
func (Criterion) Classify(context.Context, *mdp.Query) (mdp.Undiscounted, error) {
	return mdp.Transient, nil
}

// CheckClaimsApply returns nil, since the Bellman operator is a contraction.
func (Criterion) CheckClaimsApply(context.Context, *mdp.Query, mdp.Claims, float64, func() float64) error {
	return nil
}

// SupportsSpanClaim is false at γ = 0, where the threshold ε(1−γ)/γ on the span is infinite.
func (Criterion) SupportsSpanClaim(m *mdp.Model) bool { return m.Gamma() > 0 }

// AllowsInfiniteValues returns false.
func (Criterion) AllowsInfiniteValues() bool { return false }

// AllowsShaping returns true.
func (Criterion) AllowsShaping() bool { return true }

func padToStateCount(v []float64, p *certificate.Problem) []float64 {
	return xslices.PadWithZeros(slices.Clip(v), p.States)
}

// EncloseValues certifies the iterative solver's estimate by the span bounds.
func (Criterion) EncloseValues(ctx context.Context, q *mdp.Query, accuracy float64, estimate []float64) (certificate.Enclosure, []int, error) {
	p := certificate.NewDiscountedProblem(q.Model, q.Policy)
	v, policy, err := iterative.SolveDiscounted(ctx, p, accuracy, padToStateCount(estimate, p))
	if err != nil {
		return v, nil, err
	}
	v.Mid = v.Mid[:q.Model.States()]
	if q.Policy != nil {
		return v, nil, nil
	}
	return v, xslices.Map(policy[:q.Model.States()], func(a int32) int { return int(a) }), nil
}

// EncloseOccupancy certifies the iterative solver's estimate by the contraction of the flow operator.
func (Criterion) EncloseOccupancy(ctx context.Context, q *mdp.Query, accuracy float64) (certificate.Enclosure, error) {
	p := certificate.NewDiscountedProblem(q.Model, q.Policy)
	estimate, err := iterative.EstimateOccupancy(ctx, p, padToStateCount(q.Start, p), accuracy)
	if err != nil {
		return certificate.Enclosure{}, err
	}
	return certificate.EncloseOccupancy(q.Model, q.Policy, q.Start, estimate[:q.Model.States()]), nil
}

// ComputeRoundingFloor returns the rounding error of a sweep of values after centering values on 0, which minimizes the error.
func (Criterion) ComputeRoundingFloor(q *mdp.Query, values []float64, policy []int) float64 {
	p := certificate.NewDiscountedProblem(q.Model, q.Policy)
	actions := make([]int32, p.States)
	for s, a := range policy {
		actions[s] = int32(a)
	}
	return p.SweepDiscounted(CenterValues(values, p), make([]float64, p.States), actions).RoundingError
}

// CenterValues returns a copy of values with an entry for each state of p, centered on 0.
func CenterValues(values []float64, p *certificate.Problem) []float64 {
	centeredValues := slices.Clone(padToStateCount(values, p))
	floats.AddConst(-certificate.ComputeRange(centeredValues).Mid(), centeredValues)
	return centeredValues
}
