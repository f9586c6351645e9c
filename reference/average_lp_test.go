package reference_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// Sparse rows and equal rewards make most vertices of the program degenerate.
func TestAverageLPOnDegenerateModels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		stateCount, actionCount := 2+rng.IntN(14), 1+rng.IntN(4)
		table := mdp.Table{Criterion: mdp.CriterionAverage, States: make([][]mdp.Action, stateCount)}
		for s := range table.States {
			for range actionCount {
				prob := []float64{0.5, 0.1, 1.0 / 3, 1e-4}[rng.IntN(4)]
				row := []mdp.Transition{{State: rng.IntN(stateCount), Prob: prob}, {State: rng.IntN(stateCount), Prob: 1 - prob}}
				table.States[s] = append(table.States[s], mdp.Action{Reward: float64(rng.IntN(4)), To: row})
			}
		}
		m := table.MustModel()
		expected, err := reference.AveragePolicyIteration(t.Context(), m)
		require.NoError(t, err)
		gain, d, err := reference.AverageLP(t.Context(), m)
		require.NoError(t, err, "%#v", m)
		require.InDelta(t, slices.Max(expected.Gain), gain, 1e-8, "%#v", m)
		require.InDelta(t, 1, floats.Sum(slices.Concat(d...)), 1e-9)
	}
}
