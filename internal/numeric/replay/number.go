package replay

import (
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// A Number is an immutable rational number.
type Number struct{ value *big.Rat }

// The numbers 0 and 1.
var (
	Zero = NewRatio(0, 1)
	One  = NewRatio(1, 1)
)

// NewDecimal returns the shortest decimal that rounds to x, which must be finite.
func NewDecimal(x float64) Number { return Number{jsonnum.ToDecimal(x)} }

// NewRatio returns numerator / denominator.
func NewRatio(numerator, denominator int) Number {
	return Number{big.NewRat(int64(numerator), int64(denominator))}
}

// Add returns x + y.
func (x Number) Add(y Number) Number { return Number{new(big.Rat).Add(x.value, y.value)} }

// Sub returns x − y.
func (x Number) Sub(y Number) Number { return Number{new(big.Rat).Sub(x.value, y.value)} }

// Mul returns x × y.
func (x Number) Mul(y Number) Number { return Number{new(big.Rat).Mul(x.value, y.value)} }

// Cmp returns the sign of x − y.
func (x Number) Cmp(y Number) int {
	if x.value == y.value {
		return 0
	}
	return x.value.Cmp(y.value)
}

func (x Number) isZero() bool { return x.value.Sign() == 0 }

// Float64 returns the float64 that is nearest to x.
func (x Number) Float64() float64 {
	nearestFloat, _ := x.value.Float64()
	return nearestFloat
}

// Pow returns x to the power exponent, which must not be negative.
func (x Number) Pow(exponent int) Number {
	e := big.NewInt(int64(exponent))
	return Number{new(big.Rat).SetFrac(new(big.Int).Exp(x.value.Num(), e, nil), new(big.Int).Exp(x.value.Denom(), e, nil))}
}

// Max returns the maximum of values, which must not be empty.
func Max(values ...Number) Number { return slices.MaxFunc(values, Number.Cmp) }

// Sum returns the sum of terms.
func Sum(terms []Number) Number {
	sum := Zero
	for _, term := range terms {
		sum = sum.Add(term)
	}
	return sum
}
