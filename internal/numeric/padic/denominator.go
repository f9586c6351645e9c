package padic

import (
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// ToCommonDenominator returns the numerators of x over the least common denominator of its entries.
// Adding the numerators needs no GCD, which dominates the cost of big.Rat arithmetic.
func ToCommonDenominator(x []*big.Rat) (numerators []*big.Int, denominator *big.Int) {
	return ToBoundedCommonDenominator(x, math.MaxInt)
}

// ToBoundedCommonDenominator is [ToCommonDenominator], but returns nil if the denominator exceeds maxBitCount bits.
func ToBoundedCommonDenominator(x []*big.Rat, maxBitCount int) (numerators []*big.Int, denominator *big.Int) {
	denominator = big.NewInt(1)
	var scratch big.Int
	for _, r := range x {
		if scratch.Rem(denominator, r.Denom()).Sign() != 0 {
			scratch.GCD(nil, nil, &scratch, r.Denom())
			denominator.Mul(denominator, scratch.Quo(r.Denom(), &scratch))
		}
		if denominator.BitLen() > maxBitCount {
			return nil, nil
		}
	}
	numerators = make([]*big.Int, len(x))
	for i, r := range x {
		numerators[i] = new(big.Int).Mul(r.Num(), scratch.Quo(denominator, r.Denom()))
	}
	return numerators, denominator
}

// ReduceFractions returns numerators[i]/denominator in lowest terms. denominator must be positive.
// A common factor of denominator and a numerator also divides the product of the nonzero numerators,
// so only one GCD has two large operands.
func ReduceFractions(numerators []*big.Int, denominator *big.Int) []*big.Rat {
	multiplyMod := func(product, n *big.Int) { product.Rem(new(big.Int).Mul(product, n), denominator) }
	sharedFactor, wordCount := big.NewInt(1), len(denominator.Bits())
	for _, partialProduct := range parallel.MapChunks(len(numerators), min(len(numerators)*wordCount*wordCount/8, 8*parallel.MinChunkWork), func(from, to int) *big.Int {
		partialProduct := big.NewInt(1)
		for _, n := range numerators[from:to] {
			if n.Sign() != 0 {
				multiplyMod(partialProduct, n)
			}
		}
		return partialProduct
	}) {
		multiplyMod(sharedFactor, partialProduct)
	}
	sharedFactor.GCD(nil, nil, sharedFactor, denominator)
	x := make([]*big.Rat, len(numerators))
	var gcd big.Int
	for i, n := range numerators {
		x[i] = new(big.Rat).SetInt64(0) // after SetInt64, Num and Denom return references
		if n.Sign() != 0 {
			gcd.GCD(nil, nil, n, sharedFactor)
			x[i].Num().Quo(n, &gcd)
			x[i].Denom().Quo(denominator, &gcd)
		}
	}
	return x
}
