package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
)

// Output counts as rounded for printing if it has at least minDecimalCount decimals and at most maxPrintedDigitCount digits.
// Fewer than minDecimalCount decimals indicate a bug.
const (
	minDecimalCount      = 2
	maxPrintedDigitCount = 12
)

// inferOutputFormat returns claims with the output format that the answers in exchanges show:
// the outputs that the solver returns, their precision, and whether the values have a constant offset.
func inferOutputFormat(ctx context.Context, exchanges []diagnose.Exchange, claims mdp.Claims) mdp.Claims {
	exchanges = slices.DeleteFunc(slices.Clone(exchanges), func(e diagnose.Exchange) bool { return e.Answer == nil || e.Answer.Status == mdp.Errored })
	values := slices.Concat(xslices.Map(exchanges, listPrintedNumbers)...)
	biases := slices.Concat(xslices.Map(exchanges, func(e diagnose.Exchange) []float64 { return e.Answer.Bias })...) // a gain may be a float64 mean of float32 numbers
	hasValues := len(values) > 0
	hasPolicy := slices.ContainsFunc(exchanges, func(e diagnose.Exchange) bool { return !e.Answer.Policy.IsZero() })
	switch isSolve := len(exchanges) > 0 && exchanges[0].Query.Op == mdp.OpSolve; {
	case isSolve && hasValues && !hasPolicy:
		claims.Policy = mdp.None
	case isSolve && !hasValues && hasPolicy:
		claims.Values = mdp.None
	}
	if !hasValues || claims.Values == mdp.None {
		return claims
	}
	switch decimalCount := slices.Max(xslices.Map(values, countDecimals)); {
	case decimalCount < minDecimalCount:
	case decimalCount <= maxPrintedDigitCount:
		claims.PrintError = jsonnum.RoundToDigits(0.5*math.Pow10(-decimalCount), 1)
	case isFloat32Vector(values) || isFloat32Vector(biases) && slices.Max(xslices.Map(biases, countDecimals)) > maxPrintedDigitCount:
		claims.Precision = mdp.Float32
	}
	if hasConstantOffset(ctx, exchanges, claims) {
		claims.Values = mdp.UpToConstant
	}
	return claims
}

// listPrintedNumbers returns the numbers that show the precision of e.Answer: its values or, for finite_horizon_occupancy, its occupancy.
func listPrintedNumbers(e diagnose.Exchange) []float64 {
	if e.Query.Op == mdp.OpFiniteHorizonOccupancy {
		return slices.DeleteFunc(slices.Concat(e.Answer.Occupancy...), math.IsNaN) // null, for an unavailable action
	}
	return e.Answer.GetValues(e.Query.Model)
}

// isFloat32Vector reports whether v is not empty, and has only float32 numbers.
func isFloat32Vector(v []float64) bool {
	return len(v) > 0 && !slices.ContainsFunc(v, func(x float64) bool { return float64(float32(x)) != x })
}

// countDecimals returns the number of digits after the point in the shortest decimal representation of x.
func countDecimals(x float64) int {
	_, decimals, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
	return len(decimals)
}

// hasConstantOffset reports whether some values in exchanges exceed the maximum tolerance, and each such error is the
// result of a span stopping rule: a constant of at most 2γ·max|r|/(1−γ).
func hasConstantOffset(ctx context.Context, exchanges []diagnose.Exchange, claims mdp.Claims) (hasOffset bool) {
	spanClaims := claims
	spanClaims.Values = mdp.UpToConstant
	for _, e := range exchanges {
		gamma, maxReward := e.Query.Model.Gamma(), e.Query.Model.Stats().MaxReward+e.Query.Model.BoundRegularizer()
		if gamma > slices.Min(gammaLimits) {
			continue
		}
		sample := claimfit.MeasureSample(ctx, e.Query, e.Answer, claims)
		valueError := sample.Errors["values"]
		if valueError > 2*gamma*maxReward/(1-gamma) || sample.ExceedsMaxTolerance && claimfit.MeasureSample(ctx, e.Query, e.Answer, spanClaims).ExceedsMaxTolerance {
			return false
		}
		hasOffset = hasOffset || sample.ExceedsMaxTolerance && e.Query.Op.Output(mdp.FieldValues) == mdp.Required && valueError > maxReward/100
	}
	return hasOffset
}

// applyOutputFormat sets the general claims to formatClaims, which describe the first iterative op. The other ops
// keep their Values claim, even if the first op returns no values or values with a constant offset.
func (c *calibrator) applyOutputFormat(formatClaims mdp.Claims) {
	initialValuesClaim := c.contract.Claims.Values
	c.contract.Claims = formatClaims
	for i, op := range listIterativeOps(c.contract) {
		claims := c.contract.GetClaims(op)
		claims.Values = cmp.Or(c.contract.OpClaims[op].Values, initialValuesClaim)
		claims.PrintError = max(claims.PrintError, formatClaims.PrintError)
		if i > 0 {
			setOpClaims(&c.contract, op, claims)
		}
	}
}
