package jsonnum

import (
	"math"
	"strconv"
	"strings"
)

// Digits infers the precision to which a set of numbers was printed. The zero value is the empty set.
type Digits struct {
	minExponent          int // the smallest decimal exponent of a last digit
	maxDigitCount        int // the maximum count of significant digits; 0 for the empty set
	maxTrimmedDigitCount int // maxDigitCount without trailing zeros
}

// AddNumber adds the printed text of one number, such as "-7.290" or "1.5e-3".
func (d *Digits) AddNumber(text string) {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(strings.TrimLeft(text, "+-")), "e")
	exponent, _ := strconv.Atoi(exponentText)
	integerPart, fractionalPart, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(integerPart+fractionalPart, "0")
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return // zero, NaN and fractions do not indicate a precision
	}
	if lastExponent := exponent - len(fractionalPart); d.maxDigitCount == 0 || lastExponent < d.minExponent {
		d.minExponent = lastExponent
	}
	d.maxDigitCount = max(d.maxDigitCount, len(digits))
	d.maxTrimmedDigitCount = max(d.maxTrimmedDigitCount, len(strings.TrimRight(digits, "0")))
}

// BoundPrintError bounds the absolute error from printing x, a member of the set, with either a fixed number of decimals
// or a fixed number of significant digits. Trailing zeros may have been omitted, so the longest number sets the precision.
func (d *Digits) BoundPrintError(x float64) float64 {
	if d.maxDigitCount == 0 {
		return 0
	}
	exponent := d.minExponent
	if x != 0 && !math.IsNaN(x) && !math.IsInf(x, 0) {
		exponent = max(exponent, int(math.Floor(math.Log10(math.Abs(x))+1e-15))-d.maxDigitCount+1)
	}
	return math.Pow10(exponent) / 2
}

// IsCoarse reports whether x has a print error above 1e-4, and no number in the set has six significant digits
// before its trailing zeros. Numbers such as 7.3 and 1000.0 may be exact instead of rounded.
func (d *Digits) IsCoarse(x float64) bool {
	return d.BoundPrintError(x) > 1e-4 && d.maxTrimmedDigitCount < 6
}

// RoundToDigits rounds x to digitCount significant decimal digits.
func RoundToDigits(x float64, digitCount int) float64 {
	roundedValue, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digitCount-1, 64), 64)
	return roundedValue
}

// SnapToDecimal returns 0 or x rounded to 10 significant digits, if that changes x by no more than the rounding
// error of a sum whose absolute terms add up to magnitude. Otherwise it returns x. It maps 0.1 × 3 to 0.3.
func SnapToDecimal(x, magnitude float64) float64 {
	for _, candidate := range []float64{0, RoundToDigits(x, 10)} {
		if math.Abs(candidate-x) <= 0x1p-51*magnitude && magnitude < math.Inf(1) {
			return candidate
		}
	}
	return x
}
