package jsonnum

import (
	"bytes"
	"math"
	"strconv"
)

// AppendReal appends the shortest decimal that round-trips to x. It always has a decimal point or an
// exponent, because NumPy would infer an integer array from [0, 3]. NaN and ±Inf are encoded as null.
func AppendReal(b []byte, x float64) []byte {
	magnitude := math.Abs(x)
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return append(b, "null"...)
	case magnitude != 0 && (magnitude < 1e-5 || magnitude >= 1e16):
		return strconv.AppendFloat(b, x, 'e', -1, 64)
	}
	offset := len(b)
	b = strconv.AppendFloat(b, x, 'f', -1, 64)
	if bytes.IndexByte(b[offset:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}

// AppendArray appends an array of elementCount elements. It calls appendElement for each index.
func AppendArray(b []byte, elementCount int, appendElement func(b []byte, i int) []byte) []byte {
	b = append(b, '[')
	for i := range elementCount {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendElement(b, i)
	}
	return append(b, ']')
}

// AppendValue is like [AppendReal], but encodes ±Inf as "Infinity" and "-Infinity".
func AppendValue(b []byte, x float64) []byte {
	if math.IsInf(x, 0) {
		return strconv.AppendQuote(b, FormatNumber(x, -1))
	}
	return AppendReal(b, x)
}

// AppendVector appends v as an array, with [AppendValue] for each element.
func AppendVector(b []byte, v []float64) []byte {
	return AppendArray(b, len(v), func(b []byte, i int) []byte { return AppendValue(b, v[i]) })
}

// AppendMatrix appends rows as nested arrays, with [AppendReal] for each element.
// The non-finite entry of an unavailable action is therefore null.
func AppendMatrix(b []byte, rows [][]float64) []byte {
	return AppendArray(b, len(rows), func(b []byte, i int) []byte {
		return AppendArray(b, len(rows[i]), func(b []byte, j int) []byte { return AppendReal(b, rows[i][j]) })
	})
}

// AppendKey appends key and its separators to b, which must end in an unclosed object. It does not escape key.
func AppendKey(b []byte, key string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(append(append(b, '"'), key...), `":`...)
}
