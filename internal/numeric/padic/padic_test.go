package padic

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func drawInt(rng *rand.Rand, maxWordCount int) *big.Int {
	x := big.NewInt(rng.Int64N(10))
	for range rng.IntN(maxWordCount + 1) {
		x.Lsh(x, 64).Add(x, new(big.Int).SetUint64(rng.Uint64()))
	}
	return x
}

func TestSolveRandomSystems(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trialIndex := range 300 {
		n, maxWordCount := 1+rng.IntN(12), trialIndex%5
		rows, b := make([][]Entry, n), make([]*big.Rat, n)
		for i := range rows {
			diagonal := big.NewInt(1)
			for range rng.IntN(n + 1) {
				weight := drawInt(rng, maxWordCount)
				diagonal.Add(diagonal, weight)
				rows[i] = append(rows[i], Entry{rng.IntN(n), new(big.Int).Neg(weight)})
			}
			rows[i] = append(rows[i], Entry{i, diagonal})
			b[i] = new(big.Rat).SetFrac(new(big.Int).Sub(drawInt(rng, 2*maxWordCount), drawInt(rng, 2*maxWordCount)), big.NewInt(1+rng.Int64N(9)))
		}
		x, err := SolveSystem(t.Context(), rows, b)
		require.NoError(t, err)
		eliminationSolution, err := solveByElimination(t.Context(), rows, b, maxEliminationWork)
		require.NoError(t, err)
		for i, row := range rows {
			assert.Equal(t, x[i].String(), eliminationSolution[i].String())
			sum := new(big.Rat)
			for _, e := range row {
				sum.Add(sum, new(big.Rat).Mul(new(big.Rat).SetInt(e.Value), x[e.Column]))
			}
			require.Equal(t, b[i].String(), sum.String())
			assert.Equal(t, new(big.Rat).SetFrac(x[i].Num(), x[i].Denom()).String(), x[i].String(), "expected x[%d] in lowest terms", i)
		}
	}
}

func TestSolveZeroPivotModuloPrime(t *testing.T) {
	p, minusOne := firstPrime.toBigInt(), big.NewInt(-1)
	b := new(big.Rat).SetInt(new(big.Int).Add(p, minusOne))
	x, err := SolveSystem(t.Context(), [][]Entry{{{0, p}, {1, minusOne}}, {{1, p}, {0, minusOne}}}, []*big.Rat{b, b})
	require.NoError(t, err)
	assert.Equal(t, "1 1", x[0].RatString()+" "+x[1].RatString())
}

// A symmetric random walk from state i reaches n before −1 with probability (i+1)/(n+1).
func TestSolveLargeTridiagonal(t *testing.T) {
	const n = 10 * maxLiftingUnknownCount
	rows, b := make([][]Entry, n), slices.Repeat([]*big.Rat{new(big.Rat)}, n)
	for i := range rows {
		rows[i] = []Entry{{i, big.NewInt(2)}}
		for _, neighborIndex := range []int{i - 1, i + 1} {
			if 0 <= neighborIndex && neighborIndex < n {
				rows[i] = append(rows[i], Entry{neighborIndex, big.NewInt(-1)})
			}
		}
	}
	b[n-1] = big.NewRat(1, 1)
	x, err := SolveSystem(t.Context(), rows, b)
	require.NoError(t, err)
	for i := range x {
		require.Zero(t, x[i].Cmp(big.NewRat(int64(i+1), n+1)))
	}
	overBudgetSolution, err := solveByElimination(t.Context(), rows, b, n)
	require.NoError(t, err)
	assert.Nil(t, overBudgetSolution)
}
