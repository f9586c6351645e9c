package oracle

import (
	"context"
	"fmt"
	"math"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Limit is the maximum error of an answer that does not fail.
type Limit struct {
	Bound     float64 // implied by the solver's claims
	Allowance float64 // the rounding error bound
}

// Total returns l.Bound + l.Allowance.
func (l Limit) Total() float64 { return l.Bound + l.Allowance }

func (l Limit) scaleBy(factor float64) Limit { return Limit{factor * l.Bound, factor * l.Allowance} }

// String formats l as "at most 1e-06 (+ 3e-12 for rounding)".
func (l Limit) String() string {
	if math.IsInf(l.Allowance, 1) {
		return fmt.Sprintf("at most %.4g (the rounding error is unbounded at this discount)", l.Bound)
	}
	return fmt.Sprintf("at most %.4g (+ %.2g for rounding)", l.Bound, l.Allowance)
}

// Limits holds the limits of one query. Bound is +Inf for a field without a claim.
type Limits struct {
	Values    Limit // on the maximum absolute error; on the span of the error under up_to_constant
	Policy    Limit // on the suboptimality gap; for greedy, of one step
	Occupancy Limit // on the L1 error; for lp, on the flow residual
}

// LimitsFor returns the claimed bounds and the rounding error bounds of q, which docs/judging.md derives.
// maxValue bounds the magnitude of values that do not derive from the rewards: the inputs of q,
// or the solution of a linear program.
func LimitsFor(q *mdp.Query, claims mdp.Claims, maxValue float64) Limits {
	ctx := context.Background()
	return computeLimits(q, claims, computeHorizon(ctx, q, claims), maxValue, encloseValueNorm(ctx, q, claims))
}

// computeHorizon returns the horizon of q under the reward perturbation that claims allows.
func computeHorizon(ctx context.Context, q *mdp.Query, claims mdp.Claims) criterion.Horizon {
	return criterion.ComputePerturbedHorizon(ctx, q, func() float64 { return boundRewardError(ctx, q, claims) })
}

// boundRewardError returns the perturbation of each reward that is equivalent to the claimed residual, or 0.
func boundRewardError(ctx context.Context, q *mdp.Query, claims mdp.Claims) float64 {
	if !claims.UsesResidual() {
		return 0
	}
	return 2 * (claims.Epsilon + claims.Relative*encloseValueNorm(ctx, q, claims).High)
}

// encloseValueNorm encloses the maximum norm of the expected values of q. It returns zero if claims does not depend on it.
func encloseValueNorm(ctx context.Context, q *mdp.Query, claims mdp.Claims) certificate.Range {
	if claims.Relative > 0 && q.Op.IsIterative() {
		// err is ignored here, because Judge repeats this computation and returns the same error.
		if v, _, err := criterion.Select(q.Model).EncloseValues(ctx, q, 0, nil); err == nil {
			return encloseMaxNorm(v.ToIntervals())
		}
	}
	return certificate.Range{}
}

// encloseMaxNorm encloses the maximum magnitude of the finite entries of v.
func encloseMaxNorm(v intervals) (norm certificate.Range) {
	for i, mid := range v.Mid {
		if !math.IsInf(mid, 0) {
			norm.Low = max(norm.Low, computeMinMagnitude(v, i))
			norm.High = max(norm.High, math.Abs(mid)+v.Radius[i])
		}
	}
	return norm
}

// computeLimits is [LimitsFor] for a known horizon. valueNorm encloses the maximum norm of the expected values.
func computeLimits(q *mdp.Query, claims mdp.Claims, horizon criterion.Horizon, maxValue float64, valueNorm certificate.Range) Limits {
	if op, ok := selectOp(q).(limitOp); ok {
		return op.computeLimits(q, claims, horizon, valueNorm)
	}
	relativeError, stepError := selectOp(q).boundStepRounding(q, claims.Precision, boundMagnitude(q.Model, claims.Precision, horizon, maxValue))

	// The error of one step accumulates over stepCount steps. Rounding can also raise the
	// discount by relativeError; if the sum reaches 1, stepCount is infinite.
	stepCount := min(1/max(horizon.DivideBySteps(1)-relativeError, 0), boundStepCount(q))
	claims = resolveClaims(q.Op, claims)

	pairCount := float64(q.Model.States() * q.Model.Actions())
	limits := Limits{
		Values:    newLimit(claims.Values, claims, valueNorm, horizon.MultiplySteps(1), stepError*stepCount+claims.PrintError),
		Policy:    newLimit(claims.Policy, claims, valueNorm, horizon.MultiplySteps(4), 2*stepError*stepCount*stepCount),
		Occupancy: newLimit(claims.Values, claims, certificate.Range{Low: 1, High: 1}, horizon.MultiplySteps(pairCount), relativeError*stepCount+2*pairCount*claims.PrintError),
	}
	limits.Policy.Allowance += boundPolicyPrintError(q, claims, horizon, limits.Policy.Total())
	if claims.Values == mdp.UpToConstant && criterion.Select(q.Model).SupportsSpanClaim(q.Model) {
		limits.Values = Limit{claims.Epsilon * max(horizon.MultiplySteps(2), 1/q.Model.Gamma()), 2 * limits.Values.Allowance}
	}
	// An error of up to Bound increases the magnitude of the answer, and so its rounding error.
	for _, limit := range []*Limit{&limits.Values, &limits.Policy, &limits.Occupancy} {
		if !math.IsInf(limit.Bound, 1) {
			limit.Allowance += relativeError * limit.Bound
		}
	}
	return limits
}

// boundStepCount returns 1 plus the step counts among the inputs of q, or +Inf for an iterative op.
func boundStepCount(q *mdp.Query) float64 {
	if q.Op.IsIterative() {
		return math.Inf(1)
	}
	stepCount := 1.0
	for _, input := range q.Op.Inputs() {
		if input.Kind == mdp.KindStepCount {
			stepCount += input.Scalar(q)
		}
	}
	return stepCount
}

// resolveClaims returns the claims that apply to op. An op that is not iterative may have rounding error only.
func resolveClaims(op mdp.Op, claims mdp.Claims) mdp.Claims {
	if !op.IsIterative() {
		claims.Values = mdp.Exact
		claims.Policy = mdp.Exact
	}
	return claims
}

// newLimit returns the limit for claim, which is claims.Values or claims.Policy. claims.Relative applies to
// norm.Low in Bound, so that a pass is rigorous, and to the width of norm in Allowance, so that a failure is rigorous.
func newLimit(claim mdp.Claim, claims mdp.Claims, norm certificate.Range, residualFactor, roundingBound float64) Limit {
	factor := 1.0
	switch claim {
	case mdp.Exact:
		return Limit{0, roundingBound}
	case mdp.Epsilon:
	case mdp.Residual:
		factor = residualFactor
	default:
		return Limit{math.Inf(1), roundingBound}
	}
	if claims.Relative > 0 && norm.Width() > 0 {
		roundingBound += factor * claims.Relative * norm.Width()
	}
	return Limit{factor * (claims.Epsilon + claims.Relative*norm.Low), roundingBound}
}
