package modelfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNumberNotations(t *testing.T) {
	for cell, expected := range map[string]float64{
		"0.5": 0.5, "0,5": 0.5, "1/2": 0.5, "1,5 / 3": 0.5, "50 %": 0.5, "−2": -2,
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1'234.5": 1234.5, "1,234,567": 1234567,
	} {
		actual, err := new(numberParser).parseFloat(cell)
		require.NoError(t, err)
		assert.InDelta(t, expected, actual, 0, cell)
	}
	for _, cell := range []string{"", "x", "1/0", "NaN", "1e999", "1,2,3"} {
		_, err := new(numberParser).parseFloat(cell)
		assert.ErrorContains(t, err, "is not a finite number", cell)
	}
}

func TestAmbiguousDecimalMarks(t *testing.T) {
	for cells, isAmbiguous := range map[string]bool{"1,234": true, "1,234 0,5": false, "1,234 0.5": true, "1.234": false, "1.234 0,5": true} {
		var parser numberParser
		for cell := range strings.FieldsSeq(cells) {
			_, err := parser.parseFloat(cell)
			require.NoError(t, err)
		}
		assert.Equal(t, isAmbiguous, parser.checkDecimalMarks() != nil, cells)
	}
}
