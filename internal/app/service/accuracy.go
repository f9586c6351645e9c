package service

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// assessAccuracy widens the error bounds of solution to cover the shortest decimals of its values, and compares them with solution.Epsilon.
// isBudgetExhausted is set if the solver stopped at an error bound above the rounding floor.
func assessAccuracy(solution *report.Solution, isBudgetExhausted bool) {
	maxValue := certificate.ComputeMaxNorm(solution.Values)
	solution.ErrorBound = boundDecimalError(solution.ErrorBound, maxValue)
	solution.RelativeBound = solution.RelativeBound*(1+0x1p-50) + 0x1p-52
	switch {
	case solution.ExactValues != nil || solution.IsRelative && solution.RelativeBound <= solution.Epsilon || !solution.IsRelative && solution.ErrorBound <= solution.Epsilon:
	case solution.Model.Criterion().HasObjective() && (isBudgetExhausted || solution.IsRelative && solution.RelativeBound > 0x1p-52):
		solution.AccuracyLimit = report.LimitModelSize
	case isBudgetExhausted:
		solution.AccuracyLimit = report.LimitWorkBudget
	default:
		solution.AccuracyLimit = report.LimitRounding
	}
	solution.AreValuesOmitted = solution.AccuracyLimit != "" && lacksSignificantDigits(solution.ErrorBound, maxValue, solution.Epsilon)
	solution.Verdict = oracle.Pass
	if solution.AccuracyLimit != "" || slices.ContainsFunc(solution.Matrices, func(m report.Matrix) bool { return m.ErrorBound > solution.Epsilon }) {
		solution.Verdict = oracle.Inconclusive
	}
}

// boundDecimalError widens errorBound, which holds for floats of up to magnitude, to hold for their shortest decimals.
func boundDecimalError(errorBound, magnitude float64) float64 {
	return (errorBound + certificate.EncloseDecimals([]float64{magnitude}).Radius) * (1 + 0x1p-50)
}

// lacksSignificantDigits reports whether errorBound exceeds both epsilon and a tenth of magnitude.
func lacksSignificantDigits(errorBound, magnitude, epsilon float64) bool {
	return !(errorBound <= max(epsilon, magnitude/10))
}

// isAtRoundingFloor reports whether certifiedValues.ErrorBound is at most maxFloorRatio times the rounding error of its certificate.
// No iteration improves on such a bound, since each sweep rounds too.
func isAtRoundingFloor(q *mdp.Query, certifiedValues oracle.Certified) bool {
	const maxFloorRatio = 8
	return certifiedValues.ErrorBound <= maxFloorRatio*criterion.Select(q.Model).ComputeRoundingFloor(q, certifiedValues.Values, certifiedValues.Policy)
}
