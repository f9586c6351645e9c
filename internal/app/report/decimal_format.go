package report

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// A decimalFormat is a number of decimals, with the error bound that holds for numbers in that format.
type decimalFormat struct {
	decimalCount int // or shortestDecimal
	errorBound   float64
}

// shortestDecimal selects the shortest decimal that parses to the same float64.
const shortestDecimal = -1

// newDecimalFormat returns a format with one more decimal than epsilon or errorBound guarantees, and further
// decimals if rounding would raise the error above epsilon. errorBound must hold for shortest decimals.
func newDecimalFormat(errorBound, epsilon float64) decimalFormat {
	const maxDecimalCount = 16
	f := decimalFormat{shortestDecimal, errorBound}
	for decimalCount := max(0, 1-math.Floor(math.Log10(max(errorBound, epsilon)))); decimalCount <= maxDecimalCount; decimalCount++ {
		if totalBound := (errorBound + math.Pow10(-int(decimalCount))/2) * (1 + 0x1p-50); totalBound <= epsilon || errorBound > epsilon {
			f = decimalFormat{int(decimalCount), totalBound}
			break
		}
	}
	if f.errorBound <= epsilon {
		return decimalFormat{f.decimalCount, min(roundUpBound(f.errorBound), epsilon)}
	}
	return decimalFormat{f.decimalCount, roundUpBound(f.errorBound)}
}

// roundUpBound returns a number with two significant digits that is at least bound.
func roundUpBound(bound float64) float64 {
	if math.IsInf(bound, 1) {
		return bound
	}
	candidateBound := bound
	for jsonnum.RoundToDigits(candidateBound, 2) < bound {
		candidateBound = math.Nextafter(candidateBound*1.005, math.Inf(1))
	}
	return jsonnum.RoundToDigits(candidateBound, 2)
}

func (f decimalFormat) formatNumber(x float64) string {
	if f.decimalCount == shortestDecimal || math.Abs(x) >= 1e15 {
		return jsonnum.FormatNumber(x, -1)
	}
	text := strconv.FormatFloat(x, 'f', f.decimalCount, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// normalizeZero maps −0 to 0, and any other x to itself.
func normalizeZero(x float64) float64 { return cmp.Or(x, 0) }
