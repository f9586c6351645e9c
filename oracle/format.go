package oracle

import (
	"fmt"
	"math"
	"sort"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/mdp"
)

// formatNumber formats x with enough digits to show a difference of resolution.
func formatNumber(x, resolution float64) string {
	digitCount := 7
	if ratio := math.Abs(x / resolution); ratio > 1e4 && resolution != 0 {
		digitCount = int(min(math.Log10(ratio)+4, 17))
	}
	return jsonnum.FormatNumber(x, digitCount)
}

// roundToShortest returns the number with the fewest digits within radius of mid, so
// that an exact 0 is not shown as 8.9e-16.
func roundToShortest(mid, radius float64) float64 {
	if math.Abs(mid) <= radius && !math.IsInf(mid, 0) {
		return 0
	}
	const maxDigitCount = 16
	digitCount := 1 + sort.Search(maxDigitCount, func(i int) bool { return math.Abs(jsonnum.RoundToDigits(mid, i+1)-mid) <= radius })
	if digitCount > maxDigitCount {
		return mid
	}
	return jsonnum.RoundToDigits(mid, digitCount)
}

// formatMismatch formats actual and the certified digits of expected, whose error is at most radius.
func formatMismatch(actual, expected, radius float64) string {
	absError := math.Abs(actual - expected)
	if math.IsInf(actual, 0) || math.IsInf(expected, 0) {
		return fmt.Sprintf("actual %s, expected %s", formatNumber(actual, 0), formatNumber(roundToShortest(expected, radius), 0))
	}
	if !(deviation{absError: absError, radius: radius}).isAccurate() {
		return fmt.Sprintf("actual %s, expected between %s and %s",
			formatNumber(actual, radius), formatNumber(expected-radius, radius), formatNumber(expected+radius, radius))
	}
	return fmt.Sprintf("actual %s, expected %s, absolute error %.4g",
		formatNumber(actual, absError), formatNumber(roundToShortest(expected, radius), absError), absError)
}

// formatError formats an absolute error or a suboptimality gap.
func formatError(absError float64) string {
	if absError >= unboundedError {
		return "unbounded"
	}
	return fmt.Sprintf("%.4g", absError)
}

// describeMismatch returns the mismatch message for entry i of field. It negates the values if m.Sign() is −1.
func describeMismatch(m *mdp.Model, field mdp.Field, i int, actual []float64, expected intervals) string {
	sign := m.Sign()
	if field == mdp.FieldOccupancy {
		sign = 1
	}
	return fmt.Sprintf("%s: %s.", describeEntry(m, field, i), formatMismatch(sign*actual[i], sign*expected.Mid[i], expected.Radius[i]))
}

// describeEntry returns the name of entry i of field, which is the values or a states × actions matrix.
func describeEntry(m *mdp.Model, field mdp.Field, i int) string {
	if field == m.Criterion().GetValueField() {
		return fmt.Sprintf("The %s of state %s", field.FormatEntryName(), m.StateName(i))
	}
	return fmt.Sprintf("The %s of state %s, action %s", field, m.StateName(i/m.Actions()), m.ActionName(i%m.Actions()))
}
