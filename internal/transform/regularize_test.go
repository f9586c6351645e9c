package transform

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

func TestSimplifyOutcomesPreservesSoftValues(t *testing.T) {
	terminatingAction := mdp.Action{Outcomes: []mdp.Outcome{{Prob: 1, Terminated: true}}}
	m := mdp.Table{Gamma: 0.5, Temperature: 2, States: [][]mdp.Action{{terminatingAction, mdp.Sure(0, 0)}}}.MustModel()
	q := &mdp.Query{Op: mdp.OpSolve, Model: m}
	require.True(t, q.DependsOnTermination(), "the state earns entropy if the flag is ignored")
	simplifiedQuery, changes := SimplifyOutcomes(q, mdp.Accepts{Regularizer: mdp.RegularizerEntropy})
	require.Len(t, changes, 1)
	solution, err := reference.SoftPolicyIteration(t.Context(), simplifiedQuery.Model)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{4 * math.Log(math.Phi), 0}, solution.Values, 1e-12) // x = exp(γV/τ) solves x² = 1 + x
}

func TestComputeAbsorbingTerms(t *testing.T) {
	table := mdp.Table{Gamma: 0.5, Temperature: 2, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 0), {}}, {mdp.Sure(0, 1), mdp.Sure(0, 0), {}}}}
	q := &mdp.Query{Op: mdp.OpSolve, Model: table.MustModel()}
	assert.Equal(t, []float64{2 * math.Ln2, 0}, ComputeAbsorbingTerms(q))
	q = SetRegularization(q, mdp.Regularization{Temperature: 2, Regularizer: mdp.RegularizerKLUniform})
	assert.Equal(t, []float64{0, 0}, ComputeAbsorbingTerms(q))
	q.Policy = mdp.Deterministic(q.Model, []int{0, 0})
	assert.Equal(t, []float64{-2 * math.Ln2, 0}, ComputeAbsorbingTerms(q))
}
