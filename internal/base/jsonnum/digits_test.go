package jsonnum_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

func TestBoundPrintError(t *testing.T) {
	for _, test := range []struct {
		printedNumbers   string
		x, expectedBound float64
		expectedIsCoarse bool
	}{
		{"0 NaN 1/3", 0, 0, false},
		{"-7.29000 10.00000", 10, 5e-6, false},
		{"1.5e-3 123.4", 123.4, 0.05, true},
		{"1.5e-3 123.4", 0.0015, 5e-5, false},
		{"12e3", 12000, 500, true},
		{"123456", 123456, 0.5, false},
	} {
		var digits jsonnum.Digits
		for number := range strings.FieldsSeq(test.printedNumbers) {
			digits.AddNumber(number)
		}
		assert.InDelta(t, test.expectedBound, digits.BoundPrintError(test.x), 1e-15*test.expectedBound, test.printedNumbers)
		assert.Equal(t, test.expectedIsCoarse, digits.IsCoarse(test.x), test.printedNumbers)
	}
}

func TestRoundToDigits(t *testing.T) {
	assert.Equal(t, -1200.0, jsonnum.RoundToDigits(-1249, 2))
	assert.Equal(t, 0.01, jsonnum.RoundToDigits(0.00996, 2))
}

func TestSnapToDecimal(t *testing.T) {
	assert.Equal(t, 0.3, jsonnum.SnapToDecimal(0.30000000000000004, 0.3))
	assert.Zero(t, jsonnum.SnapToDecimal(1e-16, 1))
	assert.Equal(t, 1.0/3, jsonnum.SnapToDecimal(1.0/3, 1))
	assert.Equal(t, 1.0/3, jsonnum.SnapToDecimal(1.0/3, math.Inf(1)))
}
