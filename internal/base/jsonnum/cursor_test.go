package jsonnum_test

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

func newCursor(text string) *jsonnum.Cursor { return jsonnum.NewCursor([]byte(text)) }

func TestReadMatrix(t *testing.T) {
	for text, expected := range map[string]string{
		" [ [1 ,\r\n2.5e1],\t[] ]":           "[[1 25] []]",
		`[[null,"NA","-nan"]]`:               "[[NaN NaN NaN]]",
		`[["Inf","-Infinity",1e999,1e-999]]`: "[[+Inf -Inf +Inf 0]]",
		"[1,[2]]":                            "[[1] [2]]",
		"7":                                  "[[7]]",
	} {
		actual, err := newCursor(text).ReadMatrix()
		require.NoError(t, err, text)
		assert.Equal(t, expected, fmt.Sprint(actual))
	}
}

func TestReadMemberErrorPath(t *testing.T) {
	for text, expected := range map[string]string{
		`[[1],[2,"3"]]`:                       `q[1][1]: expected a number, found "3"]]`,
		`[[[1]]]`:                             `q[0][0]: expected a number, found [1]]]`,
		`{}`:                                  `q: expected a number, found {}`,
		`["` + strings.Repeat("é", 20) + `"]`: `q[0]: expected a number, found "` + strings.Repeat("é", 11),
	} {
		_, err := jsonnum.ReadMember("q", []byte(text), (*jsonnum.Cursor).ReadMatrix)
		assert.EqualError(t, err, expected)
	}
	assert.ErrorIs(t, jsonnum.WrapPath("q", jsonnum.WrapPath("[0]", io.EOF)), io.EOF)
}

func TestReadMemberAbsent(t *testing.T) {
	for text, expected := range map[string][]float64{"": nil, "null": nil, "[]": {}} {
		actual, err := jsonnum.ReadMember("values", []byte(text), (*jsonnum.Cursor).ReadVector)
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}

func TestReadArrayRejectsScalar(t *testing.T) {
	_, err := newCursor("3").ReadArray(nil)
	assert.EqualError(t, err, "expected an array, found 3")
}

func TestReadIndex(t *testing.T) {
	actual, err := jsonnum.ReadSlice(newCursor("[1.0,-2,1e3,2147483647]"), (*jsonnum.Cursor).ReadIndex)
	require.NoError(t, err)
	assert.Equal(t, []int{1, -2, 1000, math.MaxInt32}, actual)
	for text, expected := range map[string]string{"0.5": "an index", "2147483648": "an index", "null": "an index", "true": "a number"} {
		_, err := newCursor(text).ReadIndex()
		assert.ErrorContains(t, err, "expected "+expected)
	}
}

func TestReadBool(t *testing.T) {
	actual, err := jsonnum.ReadSlice(newCursor("[true,false,1,0.0]"), (*jsonnum.Cursor).ReadBool)
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, true, false}, actual)
	for _, text := range []string{"2", `"true"`, "null"} {
		_, err := newCursor(text).ReadBool()
		assert.EqualError(t, err, "expected true or false, found "+text)
	}
}

func TestReadNumberOrFraction(t *testing.T) {
	actual, err := jsonnum.ReadSlice(newCursor(`["1/3","-0.5 \/ 7","1/4",0.1]`), (*jsonnum.Cursor).ReadNumberOrFraction)
	require.NoError(t, err)
	assert.Equal(t, "[{0.3333333333333333 1/3} {-0.07142857142857142 -1/14} {0.25 <nil>} {0.1 <nil>}]", fmt.Sprint(actual))
	assert.Equal(t, "1/10", actual[3].ToRational().String())
	assert.Equal(t, "-1/3", actual[0].NegateNumber().ToRational().String())
	assert.False(t, math.Signbit(jsonnum.NewNumber(new(big.Rat)).NegateNumber().Float))
}

func TestParseFractionErrors(t *testing.T) {
	longInteger := strings.Repeat("1", 20_001)
	for _, text := range []string{"1/0", "1", "x/2", "1/2/3", "NaN/2", "1/Inf", "1e300/1e-300", longInteger + "/" + longInteger} {
		_, err := jsonnum.ParseFraction(text)
		assert.ErrorContains(t, err, "is not a finite fraction")
	}
}

func TestQuoteNonFinite(t *testing.T) {
	actual := jsonnum.QuoteNonFinite([]byte(`{"a \" NaN":[NaN,-Infinity,"Infinity"]}`))
	assert.Equal(t, `{"a \" NaN":["NaN","-Infinity","Infinity"]}`, string(actual))
}

// BenchmarkReadNestedArrays compares Cursor with jsontext.Decoder on [next state, probability] pairs.
func BenchmarkReadNestedArrays(b *testing.B) {
	for _, pairCount := range []int{5, 1_000_000} {
		data := jsonnum.AppendArray(nil, pairCount, func(b []byte, i int) []byte { return fmt.Appendf(b, "[%d,%v]", i, 1/float64(i+2)) })
		b.Run(fmt.Sprint("cursor/", pairCount), func(b *testing.B) {
			for b.Loop() {
				c := jsonnum.NewCursor(data)
				readNumber := func(int) error { _, err := c.ReadNumber(); return err }
				if _, err := c.ReadArray(func(int) error { _, err := c.ReadArray(readNumber); return err }); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("jsontext/", pairCount), func(b *testing.B) {
			for b.Loop() {
				decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
				for range 4*pairCount + 2 {
					token, err := decoder.ReadToken()
					if token.Kind() == '0' {
						_, err = token.Float()
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
