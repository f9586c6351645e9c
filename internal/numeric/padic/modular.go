package padic

import (
	"context"
	"math/big"
	"math/bits"
)

// A prime is a prime modulus between 2^bitsPerDigit and 2^60, so a sum of 256 products of residues fits in 128 bits.
type prime uint64

const (
	firstPrime        prime = 1<<60 - 93
	bitsPerDigit            = 59.999 // lower bound on log2 of a prime
	maxProductsPerSum       = 255
)

func (p prime) toBigInt() *big.Int { return new(big.Int).SetUint64(uint64(p)) }

// findPreviousPrime returns the largest prime below p.
func (p prime) findPreviousPrime() prime {
	for p -= 2; !p.toBigInt().ProbablyPrime(0); {
		p -= 2
	}
	return p
}

func (p prime) multiplyMod(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return bits.Rem64(hi, lo, uint64(p))
}

func (p prime) subtractMod(a, b uint64) uint64 {
	if a < b {
		a += uint64(p)
	}
	return a - b
}

// invertMod returns a⁻¹ mod p, by the extended Euclidean algorithm.
func (p prime) invertMod(a uint64) uint64 {
	r, nextR, t, nextT := int64(p), int64(a), int64(0), int64(1)
	for nextR != 0 {
		q := r / nextR
		r, nextR, t, nextT = nextR, r-q*nextR, nextT, t-q*nextT
	}
	return uint64(t+int64(p)) % uint64(p)
}

// reduceInt returns x mod p.
func (p prime) reduceInt(x *big.Int) uint64 {
	var r uint64
	for words, i := x.Bits(), len(x.Bits())-1; i >= 0; i-- {
		r = bits.Rem64(r>>(64-bits.UintSize), r<<(bits.UintSize/2)<<(bits.UintSize/2)|uint64(words[i]), uint64(p))
	}
	if x.Sign() < 0 {
		return p.subtractMod(0, r)
	}
	return r
}

// computeDotProduct returns a·b mod p, reducing once per maxProductsPerSum products.
func (p prime) computeDotProduct(a, b []uint64) (sum uint64) {
	for len(a) > 0 {
		n := min(len(a), maxProductsPerSum)
		hi, lo := accumulateProducts(a[:n], b[:n], sum)
		sum = bits.Rem64(hi, lo, uint64(p))
		a = a[n:]
		b = b[n:]
	}
	return sum
}

// accumulateProducts returns initialSum + a·b as a 128-bit integer.
func accumulateProducts(a, b []uint64, initialSum uint64) (hi, lo uint64) {
	lo = initialSum
	b = b[:len(a)]
	for i, x := range a {
		h, l := bits.Mul64(x, b[i])
		var carry uint64
		lo, carry = bits.Add64(lo, l, 0)
		hi, _ = bits.Add64(hi, h, carry)
	}
	return hi, lo
}

// luFactors holds L and U modulo p in one dense matrix. L has a unit diagonal.
type luFactors struct {
	p             prime
	rows          [][]uint64
	from, to      []int    // row i is zero outside from[i] ≤ j < to[i]
	inversePivots []uint64 // inverses of the diagonal of U
}

// factorizeMatrix returns the LU factors of rows modulo the first prime that divides no pivot.
func factorizeMatrix(ctx context.Context, rows [][]Entry) (*luFactors, error) {
	for p := firstPrime; ctx.Err() == nil; p = p.findPreviousPrime() {
		if f := factorizeModulo(ctx, rows, p); f != nil {
			return f, nil
		}
	}
	return nil, ctx.Err()
}

// factorizeModulo returns the LU factors of rows modulo p, or nil if a pivot is zero or ctx is canceled.
func factorizeModulo(ctx context.Context, rows [][]Entry, p prime) *luFactors {
	n := len(rows)
	f := &luFactors{p, make([][]uint64, n), make([]int, n), make([]int, n), make([]uint64, n)}
	storage := make([]uint64, 2*n*n)
	getUpperColumn := func(j int) []uint64 { return storage[(n+j)*n:][:n] }
	firstRow := make([]int, n) // column j of U is zero above row firstRow[j]
	for i, entries := range rows {
		row := storage[i*n:][:n]
		from, to := i, i+1
		for _, e := range entries {
			row[e.Column] = (row[e.Column] + p.reduceInt(e.Value)) % uint64(p)
			from = min(from, e.Column)
		}
		for j := from; j < n; j++ {
			if lo, hi := max(from, firstRow[j]), min(i, j); lo < hi {
				row[j] = p.subtractMod(row[j], p.computeDotProduct(row[lo:hi], getUpperColumn(j)[lo:hi]))
			}
			switch {
			case j < i:
				row[j] = p.multiplyMod(row[j], f.inversePivots[j])
			case row[j] != 0:
				getUpperColumn(j)[i] = row[j]
				to = j + 1
			case firstRow[j] == i:
				firstRow[j]++
			}
		}
		if row[i] == 0 || ctx.Err() != nil {
			return nil
		}
		f.rows[i] = row
		f.from[i] = from
		f.to[i] = to
		f.inversePivots[i] = p.invertMod(row[i])
	}
	return f
}

// solveSystem overwrites x with the solution y of LUy = x.
func (f *luFactors) solveSystem(x []uint64) {
	p := f.p
	for i, row := range f.rows {
		x[i] = p.subtractMod(x[i], p.computeDotProduct(row[f.from[i]:i], x[f.from[i]:i]))
	}
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = p.multiplyMod(p.subtractMod(x[i], p.computeDotProduct(f.rows[i][i+1:f.to[i]], x[i+1:f.to[i]])), f.inversePivots[i])
	}
}
