package padic

import (
	"context"
	"encoding/binary"
	"math/big"
	"math/bits"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// An expansion is a vector in base p: entry i is Σ digits[t][i]·p^t.
type expansion struct {
	p      prime
	digits [][]uint64
}

// countDigits returns the number of base-p digits that hold bitCount bits.
func countDigits(bitCount int) int { return int(float64(bitCount)/bitsPerDigit) + 1 }

// liftSolution solves rows·x = b modulo a power of a prime that has at least bitCount bits, by Dixon's
// p-adic lifting. It overwrites b.
func liftSolution(ctx context.Context, rows [][]Entry, b []*big.Int, bitCount int) (expansion, error) {
	lu, err := factorizeMatrix(ctx, rows)
	if err != nil {
		return expansion{}, err
	}
	x := expansion{lu.p, make([][]uint64, countDigits(bitCount))}
	p, positiveRows, negativeRows := lu.p.toBigInt(), make([]packedRow, len(b)), make([]packedRow, len(b))
	const (
		workPerRow   = 500
		workPerEntry = 4
	)
	work, digit := 0, make([]uint64, len(b))
	for i, row := range rows {
		positiveRows[i] = packRow(row, 1)
		negativeRows[i] = packRow(row, -1)
		digit[i] = lu.p.reduceInt(b[i])
		work += workPerRow + workPerEntry*len(row)
	}
	for t := range x.digits {
		if err := ctx.Err(); err != nil {
			return expansion{}, err
		}
		lu.solveSystem(digit)
		x.digits[t] = digit
		digit = make([]uint64, len(b))
		parallel.ForEachChunk(len(b), work, func(from, to int) {
			var term, remainder big.Int
			for i := from; i < to; i++ {
				b[i].Sub(b[i], positiveRows[i].multiplyDigits(x.digits[t], &term))
				b[i].Add(b[i], negativeRows[i].multiplyDigits(x.digits[t], &term))
				b[i].QuoRem(b[i], p, &remainder)
				digit[i] = lu.p.reduceInt(b[i])
			}
		})
	}
	return x, nil
}

// A packedRow holds the magnitudes of the entries of a row that have the same sign, in word-major order.
// A dot product in this layout is faster than with one big.Int per entry.
type packedRow struct {
	columns []int
	words   [][]uint64 // words[w][i] is word w of entry i, least significant word first
	product []byte     // big-endian scratch buffer
}

// packRow packs the entries of row whose sign equals sign.
func packRow(row []Entry, sign int) (packedEntries packedRow) {
	var values []*big.Int
	wordCount := 0
	for _, e := range row {
		if e.Value.Sign() == sign {
			packedEntries.columns = append(packedEntries.columns, e.Column)
			values = append(values, e.Value)
			wordCount = max(wordCount, (e.Value.BitLen()+63)/64)
		}
	}
	packedEntries.words = make([][]uint64, wordCount)
	packedEntries.product = make([]byte, 8*(wordCount+2))
	for _, value := range values {
		magnitude := value.FillBytes(packedEntries.product)
		for w := range packedEntries.words {
			packedEntries.words[w] = append(packedEntries.words[w], binary.BigEndian.Uint64(magnitude[len(magnitude)-8*(w+1):]))
		}
	}
	return packedEntries
}

// multiplyDigits sets dst to the dot product of r and digits, and returns dst.
func (r *packedRow) multiplyDigits(digits []uint64, dst *big.Int) *big.Int {
	var lowWord, middleWord, highWord, carry uint64
	endOffset := len(r.product)
	for _, words := range r.words {
		for i, column := range r.columns {
			h, l := bits.Mul64(words[i], digits[column])
			lowWord, carry = bits.Add64(lowWord, l, 0)
			middleWord, carry = bits.Add64(middleWord, h, carry)
			highWord += carry
		}
		endOffset -= 8
		binary.BigEndian.PutUint64(r.product[endOffset:], lowWord)
		lowWord = middleWord
		middleWord = highWord
		highWord = 0
	}
	binary.BigEndian.PutUint64(r.product[8:], lowWord)
	binary.BigEndian.PutUint64(r.product, middleWord)
	return dst.SetBytes(r.product)
}
