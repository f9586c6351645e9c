package solvers

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestUniqueNames(t *testing.T) {
	isKnownName := map[string]bool{}
	for _, s := range listAll() {
		assert.False(t, isKnownName[s.Name], "duplicate name %q", s.Name)
		isKnownName[s.Name] = true
	}
	for _, name := range slices.AppendSeq(slices.Clone(singleCaseFaults), maps.Keys(largeCasePatterns)) {
		assert.True(t, isKnownName[name], "unknown name %q", name)
	}
	assert.PanicsWithValue(t, `solvers: no test solver has the name or cause "missing"`, func() { FindByName("missing") })
}

// In the model, state 0 has reward 1 and a self-loop, and state 1 has reward 0 and leads to state 0.
// After k sweeps at γ = 1/2, v(0) = 2 − 2^(1−k), and v(1) is half of the v(0) that the sweep reads.
func TestValueIterationSweeps(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0)}, {mdp.Sure(0, 0)}}}.MustModel()}
	assert.Equal(t, []float64{1.75, 0.75}, valueIteration{maxSweepCount: 3}.solveModel(t.Context(), q).Values)
	assert.Equal(t, []float64{1.75, 0.875}, valueIteration{maxSweepCount: 3, isInPlace: true}.solveModel(t.Context(), q).Values)
	assert.Equal(t, mdp.NotConverged, valueIteration{maxSweepCount: 3, reportsNonconvergence: true}.solveModel(t.Context(), q).Status)
	assert.InDeltaSlice(t, []float64{2, 1}, valueIteration{}.solveModel(t.Context(), q).Values, defaultEpsilon/2)
}
