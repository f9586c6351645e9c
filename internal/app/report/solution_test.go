package report

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

func parseDecimal(t *testing.T, text string) *big.Rat {
	t.Helper()
	x, ok := new(big.Rat).SetString(text)
	require.True(t, ok, text)
	return x
}

// In the worst case, the exact value and the printed decimal are on opposite sides of the float.
func TestDecimalFormatErrorBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		x := rng.NormFloat64() * math.Pow10(rng.IntN(40)-20)
		epsilon := float64(1+rng.IntN(999)) * math.Pow10(rng.IntN(30)-25)
		floatBound := epsilon * []float64{0, 1e-6, 0.5, 0.96, 0.9999, 1.5, 1e4}[rng.IntN(7)]
		decimalBound := (floatBound + math.Abs(x)*0x1p-53) * (1 + 0x1p-50) // the shortest decimal is within half an ulp
		f := newDecimalFormat(decimalBound, epsilon)
		maxError := parseDecimal(t, f.formatNumber(x))
		maxError.Sub(maxError, new(big.Rat).SetFloat64(x))
		maxError.Abs(maxError)
		maxError.Add(maxError, new(big.Rat).SetFloat64(floatBound))
		printedBound := parseDecimal(t, strconv.FormatFloat(f.errorBound, 'g', -1, 64))
		require.LessOrEqual(t, maxError.Cmp(printedBound), 0, "%v ± %v is printed as %s ± %v", x, floatBound, f.formatNumber(x), f.errorBound)
		require.Equal(t, decimalBound <= epsilon, f.errorBound <= epsilon, "%v ± %v, for ε = %v", x, floatBound, epsilon)
	}
}

func TestNegativeZero(t *testing.T) {
	assert.Equal(t, "0.0000000", newDecimalFormat(1e-12, 1e-6).formatNumber(-1e-13))
	assert.Equal(t, "-0.0000001", newDecimalFormat(1e-12, 1e-6).formatNumber(-1e-7))
	assert.Equal(t, "0", newDecimalFormat(1e-30, 1e-25).formatNumber(math.Copysign(0, -1)))
	assert.Equal(t, "0", formatReward(math.Copysign(0, -1)))
}

var testStyle = Style{Syntax: option.Ref.String}

func newSolution(errorBound float64, limit AccuracyLimit) *Solution {
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{{mdp.Sure(12.3, 0)}}}.MustModel()
	return &Solution{Values: []float64{123}, ErrorBound: errorBound, Model: m, Epsilon: 1e-6, AccuracyLimit: limit}
}

func renderTablesAndJSON(t *testing.T, s *Solution) string {
	t.Helper()
	var output strings.Builder
	s.WriteTables(&output, true, testStyle.Syntax)
	require.NoError(t, s.WriteJSON(&output))
	return output.String()
}

func TestSolutionAccuracyLimit(t *testing.T) {
	s := newSolution(1e-3, LimitWorkBudget)
	assert.Contains(t, s.FormatSummary(testStyle), "ε = 1e-06 is not proven: the solver exhausted its work budget")
	assert.Contains(t, renderTablesAndJSON(t, s), "123.0000")
}

func TestSolutionOmittedFields(t *testing.T) {
	for _, errorBound := range []float64{50, math.Inf(1)} {
		s := newSolution(errorBound, LimitRounding)
		s.AreValuesOmitted = true
		s.Matrices = []Matrix{{Field: mdp.FieldQ, Rows: [][]float64{{123}}}}
		assert.NotRegexp(t, `123|"values"|"q"`, renderTablesAndJSON(t, s))
		assert.Contains(t, s.FormatSummary(testStyle), "The values are omitted")
	}
	s := newSolution(1e-9, "")
	s.Matrices = []Matrix{{Field: mdp.FieldOccupancy, Rows: [][]float64{{0.456}}, ErrorBound: 0.6, IsOmitted: true}}
	assert.NotContains(t, renderTablesAndJSON(t, s), "0.4")
	assert.Contains(t, s.FormatSummary(testStyle), "The occupancy is omitted")
}

func TestRelativeSolutionMatrix(t *testing.T) {
	s := newSolution(1e-20, "")
	s.IsRelative = true
	assert.Equal(t, "1e-12", s.buildMatrixTable([]Matrix{{Field: mdp.FieldQ, Rows: [][]float64{{1e-12}}}}, 1)[1][2])
}
