package soft

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
)

// computeRelativeError returns |actual − expected|/|expected|.
func computeRelativeError(actual, expected *big.Float) float64 {
	difference := new(big.Float).Sub(actual, expected)
	relativeError, _ := difference.Quo(difference, expected).Float64()
	return math.Abs(relativeError)
}

// The constants have 63 digits, and are from package math.
func TestSeriesConstants(t *testing.T) {
	c := &series{precision: 256}
	for text, actual := range map[string]*big.Float{
		"2.71828182845904523536028747135266249775724709369995957496696763":  c.computeExp(one),
		"0.693147180559945309417232121458176568075500134360255254120680009": c.computeLog(big.NewFloat(2)),
		"2.30258509299404568401799145468436420760110148862877297603332790":  c.computeLog(big.NewFloat(10)),
	} {
		expected, _ := c.newFloat().SetString(text)
		assert.Less(t, computeRelativeError(actual, expected), 1e-62, text)
	}
}

func TestSeriesErrorBound(t *testing.T) {
	rng, c, referenceSeries := rand.New(rand.NewPCG(1, 1)), &series{precision: 120}, &series{precision: 400}
	for range 300 {
		x := big.NewFloat(math.Ldexp(rng.Float64()-0.5, 12-rng.IntN(30)))
		power := referenceSeries.computeExp(x)
		require.Less(t, computeRelativeError(c.computeExp(x), power), 0x1p-88)
		absoluteError, _ := c.newFloat().Sub(c.computeLog(power), x).Float64()
		require.Less(t, math.Abs(absoluteError), 0x1p-88)
	}
}

func TestKernelErrorBounds(t *testing.T) {
	const unitRoundoff = 0x1p-53
	rng, c := rand.New(rand.NewPCG(1, 2)), &series{precision: 160}
	var maxExpError, maxLogError float64
	for i := range soak.SelectSize(5000, 200_000) {
		// The errors are largest at the ends of the reduced ranges.
		offset := math.Ldexp(rng.Float64()-0.5, -rng.IntN(50))
		x := []float64{kernel.MinExpArgument * rng.Float64(), -(float64(rng.IntN(995))+0.5)*math.Ln2 + offset/2, -math.Abs(offset)}[i%3]
		maxExpError = max(maxExpError, computeRelativeError(big.NewFloat(kernel.ComputeExp(x)), c.computeExp(big.NewFloat(x))))
		x = []float64{math.Ldexp(1+rng.Float64(), rng.IntN(2045)-1022), math.Ldexp(math.Sqrt2+offset, rng.IntN(3)-1), 1 + offset}[i%3]
		if x != 1 {
			maxLogError = max(maxLogError, computeRelativeError(big.NewFloat(kernel.ComputeLog(x)), c.computeLog(big.NewFloat(x))))
		}
	}
	t.Logf("exp: %.2f roundoffs, log: %.2f roundoffs", maxExpError/unitRoundoff, maxLogError/unitRoundoff)
	assert.Less(t, maxExpError, kernel.ExpRoundoffCount*unitRoundoff)
	assert.Less(t, maxLogError, kernel.LogRoundoffCount*unitRoundoff)
	assert.Equal(t, []float64{1, 0, 0, 0}, []float64{kernel.ComputeExp(0), kernel.ComputeExp(math.Inf(-1)), kernel.ComputeExp(math.NaN()), kernel.ComputeLog(1)})
}
