package oracle

import (
	"fmt"
	"math"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// queryTolerances holds the limits and the pass tolerance of one query. Its methods compare a field with its expected value.
type queryTolerances struct {
	Limits
	passTolerance passTolerance
	printError    float64
	model         *mdp.Model

	policyPrintError float64 // the suboptimality gap that printError can cause in the returned policy
}

// computeTolerances returns the tolerances of c.Query. inputValues are the values that do not derive from the
// rewards, as for [LimitsFor]. expectedValues is needed only if a relative claim applies to the op.
func (c comparison) computeTolerances(inputValues []float64, expectedValues intervals) queryTolerances {
	limits := computeLimits(c.Query, c.claims, c.horizon, certificate.ComputeMaxNorm(inputValues), encloseMaxNorm(expectedValues))
	return queryTolerances{limits, newPassTolerance(c.Query, c.claims.Precision, c.horizon), c.claims.PrintError, c.Model, c.computePolicyPrintTolerance()}
}

// unboundedError replaces any larger error, so that sums of errors do not overflow.
const unboundedError = math.MaxFloat64 / 4

// subtractClamped returns actual − expected, clamped to ±unboundedError. Equal infinities differ by 0.
func subtractClamped(actual, expected float64) float64 {
	if actual == expected {
		return 0
	}
	if math.IsNaN(actual) {
		return unboundedError
	}
	return max(-unboundedError, min(actual-expected, unboundedError))
}

// isUnavailable reports whether entry i of field belongs to an unavailable action.
func (tol queryTolerances) isUnavailable(field mdp.Field, i int) bool {
	return field != tol.model.Criterion().GetValueField() && !tol.model.Available(i/tol.model.Actions(), i%tol.model.Actions())
}

// checkEntries checks the absolute error of each entry of actual, with a pass tolerance relative to the entry's scale.
func (tol queryTolerances) checkEntries(field mdp.Field, actual []float64, expected intervals, computeScale scaleFunc) check {
	index, worstDeviation := findWorstDeviation(len(actual), tol.Values, func(i int) deviation {
		if tol.isUnavailable(field, i) {
			return deviation{}
		}
		d := deviation{absError: math.Abs(subtractClamped(actual[i], expected.Mid[i])), radius: expected.Radius[i]}
		if math.IsInf(expected.Mid[i], 0) && !math.IsInf(d.radius, 1) { // the shared radius of an enclosure applies to finite entries only
			d.radius = 0
		}
		return d
	}, func(i int) float64 {
		return tol.passTolerance.computeAllowedExcess(computeScale(i), tol.Values.Bound) + tol.printError
	})
	return check{worstDeviation, tol.Values, WrongValues, field, string(field), index * tol.model.States() / len(actual), func() string {
		return describeMismatch(tol.model, field, index, actual, expected)
	}}
}

// checkSpan checks the span of actual − expected, which is invariant under adding a constant.
func (tol queryTolerances) checkSpan(field mdp.Field, actual []float64, expected intervals, computeScale scaleFunc) check {
	// The extrema are selected after each entry's pass tolerance is applied, so that the
	// tolerance of a state with a large value does not apply to the other states.
	type entryError struct {
		index                  int
		signedError, tolerance float64
	}
	minEntry, maxEntry, radius := entryError{signedError: math.Inf(1)}, entryError{signedError: math.Inf(-1)}, 0.0
	for i := range actual {
		if tol.isUnavailable(field, i) {
			continue
		}
		tolerance := min(tol.passTolerance.computeAllowedExcess(computeScale(i), tol.Values.Bound)+tol.printError, tol.Values.Allowance/2)
		e := entryError{i, subtractClamped(actual[i], expected.Mid[i]), tolerance}
		if e.signedError+e.tolerance < minEntry.signedError+minEntry.tolerance {
			minEntry = e
		}
		if e.signedError-e.tolerance > maxEntry.signedError-maxEntry.tolerance {
			maxEntry = e
		}
		// A large constant offset reduces the precision of actual and of signedError.
		radius = max(radius, expected.Radius[i]+machineEpsilon*math.Abs(e.signedError))
	}
	span := deviation{math.Abs(maxEntry.signedError - minEntry.signedError), 2 * radius, minEntry.tolerance + maxEntry.tolerance}
	return check{span, tol.Values, WrongValues, field, string(field), maxEntry.index * tol.model.States() / len(actual), func() string {
		return fmt.Sprintf("The errors have a span of %.4g, so they are not constant. %s %s", span.absError,
			describeMismatch(tol.model, field, minEntry.index, actual, expected), describeMismatch(tol.model, field, maxEntry.index, actual, expected))
	}}
}

// checkGap checks the suboptimality gap of a policy in each state.
func (tol queryTolerances) checkGap(field mdp.Field, gap intervals, computeScale scaleFunc) check {
	return tol.checkGapAt(func(s int) string { return "at state " + tol.model.StateName(s) }, field, gap, computeScale)
}

// checkGapAt is [queryTolerances.checkGap] for a gap whose entries describeIndex names.
func (tol queryTolerances) checkGapAt(describeIndex func(i int) string, field mdp.Field, gap intervals, computeScale scaleFunc) check {
	index, worstDeviation := findWorstDeviation(len(gap.Mid), tol.Policy, func(i int) deviation {
		return deviation{absError: max(0, min(gap.Mid[i], unboundedError)), radius: gap.Radius[i]}
	}, func(i int) float64 {
		return tol.passTolerance.computeAllowedExcess(computeScale(i), tol.Policy.Bound) + tol.policyPrintError
	})
	return check{worstDeviation, tol.Policy, WrongPolicy, field, string(field), index, func() string {
		gapText := formatError(worstDeviation.absError)
		if !worstDeviation.isAccurate() {
			gapText = fmt.Sprintf("between %.4g and %.4g", max(worstDeviation.absError-worstDeviation.radius, 0), worstDeviation.absError+worstDeviation.radius)
		}
		return fmt.Sprintf("The policy's suboptimality gap is %s %s.", gapText, describeIndex(index))
	}}
}
