package soft

import (
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

// A series evaluates exp and ln by Taylor series, at a precision of less than 2^12 bits. Each result has an error of
// less than 2^(32−precision): relative for exp, and absolute for ln.
type series struct {
	precision   uint
	reciprocals []*big.Float // 1/(i+1), extended on demand

	argument, term, product big.Float // scratch
}

var one = big.NewFloat(1)

func (c *series) newFloat() *big.Float { return new(big.Float).SetPrec(c.precision) }

// getReciprocal returns 1/n for n ≥ 1.
func (c *series) getReciprocal(n int) *big.Float {
	for len(c.reciprocals) < n {
		c.reciprocals = append(c.reciprocals, c.newFloat().Quo(one, big.NewFloat(float64(len(c.reciprocals)+1))))
	}
	return c.reciprocals[n-1]
}

// isNegligible reports whether |x| < 2^−precision.
func (c *series) isNegligible(x *big.Float) bool {
	return x.Sign() == 0 || x.MantExp(nil) <= -int(c.precision)
}

// computeExp returns e^x for x < 2^12. If x < −2^12, it returns 0, with an absolute error below 2^−precision.
func (c *series) computeExp(x *big.Float) *big.Float {
	const maxArgumentExponent, reducedArgumentExponent = 12, -8
	if x.MantExp(nil) > maxArgumentExponent {
		return c.newFloat()
	}
	squaringCount := max(0, x.MantExp(nil)-reducedArgumentExponent)
	sum, spare := c.newFloat().Set(one), c.newFloat()
	argument, product := c.argument.SetMantExp(x, -squaringCount), c.product.SetPrec(c.precision)
	// The terms decrease by a factor of 2^8, so the remainder is less than twice the first omitted term.
	for n, term := 2, c.term.SetPrec(c.precision).Set(argument); !c.isNegligible(term); n++ {
		sum, spare = spare.Add(sum, term), sum
		term.Mul(product.Mul(term, argument), c.getReciprocal(n))
	}
	for range squaringCount {
		sum, spare = spare.Mul(sum, sum), sum
	}
	return sum
}

// computeLog returns ln x for 2^−4096 < x < 2^4096, as y + ln(1 − z) for a float64 estimate y and z = 1 − x·e^−y.
func (c *series) computeLog(x *big.Float) *big.Float {
	mantissa := new(big.Float)
	exponent := x.MantExp(mantissa) - 1
	halfMantissa, _ := mantissa.Float64()
	estimate := kernel.ComputeLog(2*halfMantissa) + float64(float64(exponent)*math.Ln2)
	z := c.computeExp(big.NewFloat(-estimate))
	z.Sub(one, z.Mul(z, x))
	// |z| < 2^−30, so the remainder is less than twice the first omitted power.
	sum := c.newFloat().SetFloat64(estimate)
	for n, power := 1, c.newFloat().Set(z); !c.isNegligible(power); n++ {
		sum.Sub(sum, c.product.Mul(power, c.getReciprocal(n)))
		power.Mul(power, z)
	}
	return sum
}
