package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The error bounds of ComputeExp and ComputeLog are tested against high precision in package soft.

func TestExponentiateActions(t *testing.T) {
	requireIdenticalResults(t, func(rng *rand.Rand) any {
		stateCount, actionCount := 1+rng.IntN(40), 1+rng.IntN(11)
		gamma, temperature := float64(rng.IntN(3))/2, math.Ldexp(1+rng.Float64(), rng.IntN(12)-6)
		sums, rewards := drawVector[float64](rng, stateCount*actionCount), drawVector[float64](rng, stateCount*actionCount)
		for row := range sums {
			if row%actionCount > 0 && rng.IntN(5) == 0 {
				sums[row] = math.Inf(-1)
			}
		}
		maxima, totals, weights := make([]float64, stateCount), make([]float64, stateCount), make([]float64, len(sums)+4)
		ExponentiateActions(weights[:len(sums)], maxima, sums, rewards, gamma, temperature)
		require.Equal(t, make([]float64, 4), weights[len(sums):], "the elements beyond the output")
		SumGroups(totals, weights[:len(sums)])
		expectedMaxima, expectedTotals := make([]float64, stateCount), make([]float64, stateCount)
		SelectGreedyActions(expectedMaxima, make([]int32, stateCount), sums, rewards, gamma)
		require.Equal(t, expectedMaxima, maxima)
		for row, sum := range sums {
			expected := 0.0
			if !math.IsInf(sum, -1) {
				expected = math.Exp((rewards[row] + float64(gamma*sum) - maxima[row/actionCount]) / temperature)
			}
			require.InDelta(t, expected, weights[row], 1e-14*expected+0x1p-995)
			expectedTotals[row/actionCount] += expected
		}
		require.InEpsilonSlice(t, expectedTotals, totals, 1e-14)
		return append(weights, totals...)
	})
}

func TestAddLogarithms(t *testing.T) {
	requireIdenticalResults(t, func(rng *rand.Rand) any {
		initialOutput := drawVector[float64](rng, rng.IntN(70))
		output, x := slices.Clone(initialOutput), make([]float64, len(initialOutput))
		for i := range x {
			mantissas := []float64{1, math.Sqrt2, math.Nextafter(math.Sqrt2, 0), 1 + rng.Float64(), 1 + rng.Float64()}
			x[i] = math.Ldexp(mantissas[rng.IntN(len(mantissas))], rng.IntN(2)*(rng.IntN(2045)-1022))
		}
		AddLogarithms(output, 0.3, x)
		for i := range x {
			require.InDelta(t, initialOutput[i]+0.3*math.Log(x[i]), output[i], 1e-12)
		}
		return output
	})
}
