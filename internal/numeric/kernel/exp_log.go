package kernel

import "math"

// Go does not state the errors of math.Exp and math.Log, and their results depend on the architecture.
// docs/certificates.md derives these bounds for the functions of this file.
const (
	ExpRoundoffCount = 6    // bounds the relative error of ComputeExp, in unit roundoffs
	LogRoundoffCount = 8    // bounds the relative error of ComputeLog, in unit roundoffs
	MinExpArgument   = -690 // ComputeExp returns 0 below this argument, where the exact result is less than 2^−995
)

const (
	ln2High = 0x1.62e42feep-1 // the first 32 bits of ln 2, so that its product with an exponent is exact
	ln2Low  = math.Ln2 - ln2High

	roundingShift = 0x1.8p52 // adding it rounds to an integer, which is then in the low bits of the sum
	mantissaBits  = 52
	exponentBias  = 1023

	expCoefficientCount = 14
	logCoefficientCount = 11
)

// expCoefficients is the Taylor series of exp, from the highest degree.
var expCoefficients = [expCoefficientCount]float64{
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040,
	1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// logCoefficients is the Taylor series of 2 atanh(z)/z in powers of z², from the highest degree.
var logCoefficients = [logCoefficientCount]float64{2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}

// evaluatePolynomial evaluates the polynomial with coefficients, from the highest degree, at x by Horner's rule.
func evaluatePolynomial(coefficients []float64, x float64) float64 {
	sum := coefficients[0]
	for _, coefficient := range coefficients[1:] {
		sum = float64(sum*x) + coefficient
	}
	return sum
}

// ComputeExp returns e^x for x ≤ 0. It returns 0 if x is less than MinExpArgument or NaN.
func ComputeExp(x float64) float64 {
	if !(x >= MinExpArgument) {
		return 0
	}
	shiftedExponent := float64(x*math.Log2E) + roundingShift
	exponent := shiftedExponent - roundingShift
	remainder := x - float64(exponent*ln2High) - float64(exponent*ln2Low)
	powerOfTwo := math.Float64frombits((math.Float64bits(shiftedExponent) + exponentBias) << mantissaBits)
	return float64(evaluatePolynomial(expCoefficients[:], remainder) * powerOfTwo)
}

// ComputeLog returns ln x for a positive, finite and normal x.
func ComputeLog(x float64) float64 {
	bits := math.Float64bits(x)
	integerExponent := int64(bits-math.Float64bits(math.Sqrt2/2)) >> mantissaBits
	mantissa := math.Float64frombits(bits - uint64(integerExponent)<<mantissaBits) // from √½ to √2
	z := (mantissa - 1) / (mantissa + 1)
	return float64(z*evaluatePolynomial(logCoefficients[:], float64(z*z))) + float64(float64(integerExponent)*math.Ln2)
}
