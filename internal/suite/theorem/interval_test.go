package theorem

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
)

// After any sequence of operations, the float64 interval must contain the exact result.
func TestIntervalEnclosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawOperand := func() (exact, enclosure interval) {
			x := rapid.Float64Range(-1e6, 1e6).Draw(t, "x")
			return interval{exactValue: rational.ToDecimal(x)}, newInterval(x, 0)
		}
		expected, actual := drawOperand()
		for range 6 {
			x, enclosure := drawOperand()
			op := rapid.SampledFrom([]func(x, y interval) interval{interval.add, interval.sub, interval.mul, interval.max, interval.min}).Draw(t, "op")
			if expected, actual = op(expected, x), op(actual, enclosure); enclosure.mid > 1e-9 {
				expected, actual = expected.div(x), actual.div(enclosure)
			}
			absoluteError := expected.sub(interval{exactValue: rational.ToDecimal(actual.mid)}).abs()
			require.False(t, absoluteError.isGreater(interval{exactValue: rational.ToDecimal(actual.radius)}), "%v is outside %v", expected, actual)
		}
	})
}
