package padic

import (
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// guardBitCount is the number of bits by which the short modulus exceeds the numerator bound. A residue is
// mistaken for a numerator with probability 2^−guardBitCount, and callers verify the solution exactly.
const guardBitCount = 96

// reconstructVector returns the rational vector with expansion x, whose numerators have at most numeratorBitCount
// bits. Reconstructing the first entry yields most factors of the common denominator. Each further
// entry then usually needs one multiplication, on half of its digits.
func (x expansion) reconstructVector(numeratorBitCount int) (numerators []*big.Int, denominator *big.Int) {
	shortDigitCount, longDigitCount := min(countDigits(numeratorBitCount+guardBitCount), len(x.digits)), len(x.digits)
	shortModulus, longModulus := x.computeModulus(shortDigitCount), x.computeModulus(longDigitCount)
	numerators = make([]*big.Int, len(x.digits[0]))
	denominator = big.NewInt(1)
	firstDenominator := new(big.Int).Set(denominator)
	for i := range numerators {
		if i == 1 {
			firstDenominator.Set(denominator)
			parallel.ForEachChunk(len(numerators)-1, len(numerators)*shortDigitCount*shortDigitCount, func(from, to int) {
				for k := from + 1; k <= to; k++ {
					numerators[k] = x.multiplyEntry(k, shortDigitCount, firstDenominator, shortModulus)
				}
			})
		}
		n := numerators[i]
		if n == nil {
			n = x.multiplyEntry(i, shortDigitCount, firstDenominator, shortModulus)
		} else if firstDenominator.Cmp(denominator) != 0 {
			n.Rem(n.Mul(n, new(big.Int).Quo(denominator, firstDenominator)), shortModulus)
		}
		if negativeResidue := new(big.Int).Sub(n, shortModulus); negativeResidue.CmpAbs(n) < 0 {
			n = negativeResidue
		}
		if n.BitLen() > numeratorBitCount {
			var extraFactor *big.Int
			n, extraFactor = reconstructRational(x.multiplyEntry(i, longDigitCount, denominator, longModulus), longModulus, numeratorBitCount)
			denominator.Mul(denominator, extraFactor)
			for _, previousNumerator := range numerators[:i] {
				previousNumerator.Mul(previousNumerator, extraFactor)
			}
		}
		numerators[i] = n
	}
	return numerators, denominator
}

// computeModulus returns p^digitCount.
func (x expansion) computeModulus(digitCount int) *big.Int {
	return new(big.Int).Exp(x.p.toBigInt(), big.NewInt(int64(digitCount)), nil)
}

// multiplyEntry returns factor times entry i of x, truncated to digitCount digits, modulo modulus.
func (x expansion) multiplyEntry(i, digitCount int, factor, modulus *big.Int) *big.Int {
	p, sum := x.p.toBigInt(), new(big.Int)
	var product, digit big.Int
	for t := digitCount - 1; t >= 0; t-- {
		sum.Add(product.Mul(sum, p), digit.SetUint64(x.digits[t][i]))
	}
	return sum.Rem(product.Mul(sum, factor), modulus)
}

// reconstructRational returns n/d ≡ residue (mod modulus) with n of at most numeratorBitCount bits, by stopping the
// extended Euclidean algorithm early. Lehmer's algorithm performs many steps in single precision.
func reconstructRational(residue, modulus *big.Int, numeratorBitCount int) (n, d *big.Int) {
	const wordBitCount = 62
	r0, r1, t0, t1 := new(big.Int).Set(modulus), residue, big.NewInt(0), big.NewInt(1)
	var x, y, z big.Int
	for r1.BitLen() > numeratorBitCount {
		if r1.BitLen() > numeratorBitCount+2*wordBitCount {
			shift := uint(r0.BitLen() - wordBitCount)
			if matrix := computeLehmerMatrix(x.Rsh(r0, shift).Int64(), y.Rsh(r1, shift).Int64()); matrix[1] != 0 {
				for _, pair := range [][2]*big.Int{{r0, r1}, {t0, t1}} {
					u, v := pair[0], pair[1]
					x.Mul(u, z.SetInt64(matrix[2]))
					y.Mul(v, z.SetInt64(matrix[1]))
					u.Add(u.Mul(u, z.SetInt64(matrix[0])), &y)
					v.Add(v.Mul(v, z.SetInt64(matrix[3])), &x)
				}
				continue
			}
		}
		x.QuoRem(r0, r1, r0)
		t0.Sub(t0, y.Mul(&x, t1))
		r0, r1, t0, t1 = r1, r0, t1, t0
	}
	if t1.Sign() < 0 {
		return r1.Neg(r1), t1.Neg(t1)
	}
	return r1, t1
}

// computeLehmerMatrix returns the matrix of the Euclidean steps that the leading words u and v
// determine (Knuth, The Art of Computer Programming, algorithm 4.5.2L).
func computeLehmerMatrix(u, v int64) [4]int64 {
	var a, b, c, d int64 = 1, 0, 0, 1
	for v+c != 0 && v+d != 0 {
		q := (u + a) / (v + c)
		if q != (u+b)/(v+d) {
			break
		}
		a, b, c, d, u, v = c, d, a-q*c, b-q*d, v, u-q*v
	}
	return [4]int64{a, b, c, d}
}
