package diagnose

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// listRegularizationHints returns the hints for the correct answer under solvedRegularization, when it is checked under checkedRegularization.
func listRegularizationHints(t *testing.T, op mdp.Op, claims mdp.Claims, solvedRegularization, checkedRegularization mdp.Regularization) []string {
	t.Helper()
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
		{mdp.Sure(0, 0), mdp.Sure(0.2, 1)}, {mdp.Sure(0, 0), mdp.Sure(0, 2)}, {mdp.Sure(0.7, 1), mdp.Sure(0.3, 2)},
	}}.MustModel()
	q := transform.NewQuery(op, m, transform.InputSource{
		IncludeOptional: func() bool { return false },
		Policy:          func() mdp.Policy { return mdp.Policy{{0.5, 0.5}, {0.1, 0.9}, {0.3, 0.7}} },
		Values:          func() []float64 { return []float64{1, 0, 0.5} },
		Scalar:          func(mdp.Input) float64 { return 3 },
	})
	answer, err := reference.Solver{}.Answer(t.Context(), transform.SetRegularization(q, solvedRegularization))
	require.NoError(t, err)
	q = transform.SetRegularization(q, checkedRegularization)
	judgement, err := oracle.Judge(t.Context(), q, claims, answer)
	require.NoError(t, err)
	return ListHints(t.Context(), Exchange{judgement, q, answer}, claims, option.Ref.String)
}

func TestUndeclaredTemperatureHint(t *testing.T) {
	for _, op := range []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpBackup, mdp.OpFiniteHorizon} {
		for _, r := range []mdp.Regularization{{Temperature: 0.25, Regularizer: mdp.RegularizerEntropy}, {Temperature: 3, Regularizer: mdp.RegularizerKLUniform}} {
			hints := listRegularizationHints(t, op, defaultContract.Claims, r, mdp.Regularization{})
			assert.Contains(t, fmt.Sprint(hints), fmt.Sprintf("temperature=%v and regularizer=%s.", r.Temperature, r.Regularizer), op)
		}
	}
	for _, op := range []mdp.Op{mdp.OpSolve, mdp.OpGreedy} {
		hints := listRegularizationHints(t, op, mdp.Claims{Values: mdp.None, Policy: mdp.Exact}, mdp.Regularization{Temperature: 0.25}, mdp.Regularization{})
		assert.Contains(t, fmt.Sprint(hints), "temperature=0.25 ", op)
	}
}

func TestSoftHints(t *testing.T) {
	for expected, solvedRegularization := range map[string]mdp.Regularization{
		"takes the hard maximum":     {},
		"ignores the temperature":    {Temperature: 1},
		"uses 1/τ":                   {Temperature: 4},
		"set regularizer=kl_uniform": {Temperature: 0.25, Regularizer: mdp.RegularizerKLUniform},
	} {
		hints := listRegularizationHints(t, mdp.OpSolve, defaultContract.Claims, solvedRegularization, mdp.Regularization{Temperature: 0.25})
		require.Len(t, hints, 1, expected)
		assert.Contains(t, hints[0], expected)
	}
}

// Values that are too low by a constant have a constant residual, which kl_uniform has too at a low temperature.
func TestConstantOffsetHints(t *testing.T) {
	for _, q := range drawQueries(mdp.OpSolve, mdp.TerminationNone) {
		hints := listSolverHints(t, newValueMappingSolver(func(x, _ float64) float64 { return x - 0.01 }), q)
		assert.NotContains(t, fmt.Sprint(hints), "temperature")
	}
}
