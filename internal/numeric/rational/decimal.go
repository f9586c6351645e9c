package rational

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// ToDecimal returns the shortest decimal that rounds to x, which must be finite.
func ToDecimal(x float64) *big.Rat {
	significand, exponent := splitDecimal(x)
	if exponent >= 0 {
		return new(big.Rat).SetInt(multiplyByPowerOfTen(significand, exponent))
	}
	return new(big.Rat).SetFrac(big.NewInt(significand), multiplyByPowerOfTen(1, -exponent))
}

// ToDecimals applies [ToDecimal] to each entry of v.
func ToDecimals(v []float64) []*big.Rat { return xslices.Map(v, ToDecimal) }

// computeDecimalWeights returns the coprime integers that are proportional to the shortest decimals of prob.
func computeDecimalWeights(prob []float64) []*big.Int {
	significand, exponents := make([]int64, len(prob)), make([]int, len(prob))
	for i, p := range prob {
		significand[i], exponents[i] = splitDecimal(p)
	}
	weights, minExponent, gcd := make([]*big.Int, len(prob)), slices.Min(exponents), new(big.Int)
	for i := range weights {
		weights[i] = multiplyByPowerOfTen(significand[i], exponents[i]-minExponent)
		if gcd.BitLen() != 1 {
			gcd.GCD(nil, nil, gcd, weights[i])
		}
	}
	for _, w := range weights {
		w.Quo(w, gcd)
	}
	return weights
}

// splitDecimal returns the shortest decimal of x as significand × 10^exponent.
func splitDecimal(x float64) (significand int64, exponent int) {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64), []byte("e"))
	integerPart, fractionalPart, _ := bytes.Cut(mantissa, []byte("."))
	significand, _ = strconv.ParseInt(string(integerPart)+string(fractionalPart), 10, 64) // at most 17 digits
	exponent, _ = strconv.Atoi(string(power))
	return significand, exponent - len(fractionalPart)
}

func multiplyByPowerOfTen(significand int64, exponent int) *big.Int {
	x := big.NewInt(significand)
	for ; exponent > 0; exponent -= 18 {
		power := int64(1)
		for range min(exponent, 18) {
			power *= 10
		}
		x.Mul(x, big.NewInt(power))
	}
	return x
}
