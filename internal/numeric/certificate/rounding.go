package certificate

import (
	"math"
	"math/big"
	"strconv"

	"github.com/mdpconform/mdpconform/mdp"
)

const (
	// unitRoundoff is the relative error of one float64 operation, or of parsing a decimal.
	unitRoundoff = 0x1p-53

	// safetyFactor covers second-order error terms and the rounding of the bounds themselves.
	// A row has fewer than 2^31 entries, so both are below 1e-6 of the bound.
	safetyFactor = 1.001

	// underflowError exceeds the total underflow error of 2^31 operations.
	underflowError = 0x1p-1040

	// minProbability is added to a probability in an error bound. It covers subnormal probabilities, whose
	// relative error exceeds unitRoundoff.
	minProbability = 0x1p-1000
)

// InflateBound inflates the first-order error bound radius by safetyFactor and underflowError.
// It returns +Inf if radius is NaN, which results from a non-finite estimate.
func InflateBound(radius float64) float64 {
	if math.IsNaN(radius) {
		return math.Inf(1)
	}
	return safetyFactor*radius + underflowError
}

// ComputeOneMinusGamma returns 1−γ for the rational discount of m, with a single rounding error.
// Subtracting the float64 discount would have a relative error of unitRoundoff/(1−γ).
func ComputeOneMinusGamma(m *mdp.Model) float64 {
	gamma := m.Gamma()
	if exactGamma := m.Sparse().Fractions.Gamma; exactGamma != nil {
		oneMinusGamma, _ := new(big.Rat).Sub(big.NewRat(1, 1), exactGamma).Float64()
		return oneMinusGamma
	}
	if gamma <= 0x1p-30 || gamma == 1 {
		return 1 - gamma
	}
	const maxExactDigitCount = 15
	text := strconv.FormatFloat(gamma, 'f', -1, 64)
	if digits := text[len("0."):]; len(digits) <= maxExactDigitCount {
		numerator, _ := strconv.ParseFloat(digits, 64)
		return (math.Pow10(len(digits)) - numerator) / math.Pow10(len(digits))
	}
	decimal, _ := new(big.Rat).SetString(text)
	oneMinusGamma, _ := decimal.Sub(big.NewRat(1, 1), decimal).Float64()
	return oneMinusGamma
}

// boundRowError bounds the rounding error of r + γ Σ p·w in any row of m, relative to ‖w‖ and
// excluding 3 roundoffs of the result. Summing k entries contributes k roundoffs. The rational
// probabilities differ from the floats by k + 2 roundoffs plus the error of the row sum.
func boundRowError(m *mdp.Model) float64 {
	return float64(2*m.Stats().MaxRowLength+8)*unitRoundoff + m.Stats().SumError
}

// boundRewardError bounds the absolute error of the expected reward of row, excluding the error of
// parsing one decimal. An expectation over outcome rewards is a row sum, so boundRowError applies.
func boundRewardError(m *mdp.Model, row int) float64 {
	if !m.Stats().HasOutcomeRewards {
		return 0
	}
	return boundRowError(m) * m.MeanAbsReward(row/m.Actions(), row%m.Actions())
}

// normalizeDistribution sets dst to prob divided by its sum. It returns a bound on the relative
// error of each entry of dst, which is 0 if prob has a single positive entry.
func normalizeDistribution(dst, prob []float64) (relativeError float64) {
	sum, supportSize := 0.0, 0
	for _, p := range prob {
		if p > 0 {
			sum += p
			supportSize++
		}
	}
	for i, p := range prob {
		dst[i] = p / sum
	}
	if supportSize == 1 {
		return 0
	}
	return float64(supportSize+3) * unitRoundoff
}
