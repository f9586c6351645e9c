package oracle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// A reward or input value of magnitude ≥ 1000 increases the rounding error bound of every state, but not the pass tolerance of another state.
func TestPassToleranceIsPerState(t *testing.T) {
	valueClaims, policyClaims := newClaims(mdp.Epsilon, mdp.None, 1e-6), newClaims(mdp.None, mdp.Epsilon, 1e-6)
	float32Claims := valueClaims
	float32Claims.Precision = mdp.Float32
	penaltyQuery := newSolveQuery(0.999, newSelfLoops(0, 1, 0), newSelfLoops(1, -1e9, -1e9))
	spanQuery := newSolveQuery(0.999, newSelfLoops(0, 1), newSelfLoops(1, -1e9), newSelfLoops(2, 2))
	maskQuery := newSolveQuery(0.999, newSelfLoops(0, 1, 0.992, 0.999999, -1e9))
	float32Query := newSolveQuery(0.99, newSelfLoops(0, 1), newSelfLoops(1, -1000))
	highGammaQuery := newSolveQuery(0.999999999999, []mdp.Action{mdp.Sure(100, 1)}, newSelfLoops(1, 0))
	largeInputQuery := &mdp.Query{Op: mdp.OpBackup, Model: newSolveQuery(0.5, newSelfLoops(0, 1), newSelfLoops(1, 1)).Model, Values: []float64{2, 1e15}}
	maskGreedyQuery := &mdp.Query{Op: mdp.OpGreedy, Model: newSolveQuery(0.5, newSelfLoops(0, 1, 0.9, -1e15)).Model, Values: []float64{2}}
	maskHorizonQuery := &mdp.Query{Op: mdp.OpFiniteHorizon, Model: maskGreedyQuery.Model, Horizon: 2, TerminalValues: []float64{0}}
	for name, test := range map[string]struct {
		q                            *mdp.Query
		claims                       mdp.Claims
		correctReply, incorrectReply string
	}{
		"penalty, policy": {penaltyQuery, policyClaims, `{"policy":[0,0]}`, `{"policy":[1,0]}`},
		"penalty, values": {penaltyQuery, valueClaims, `{"values":[1000,-1e12]}`, `{"values":[1000.001,-1e12]}`},
		"penalty, exact":  {penaltyQuery, exactValueClaims, `{"values":[1000,-1e12]}`, `{"values":[1000.01,-1e12]}`},
		"penalty, Q":      {penaltyQuery, valueClaims, `{"values":[1000,-1e12],"q":[[1000,999],[-1e12,-1e12]]}`, `{"values":[1000,-1e12],"q":[[1000,1000],[-1e12,-1e12]]}`},
		"penalty, span":   {spanQuery, newClaims(mdp.UpToConstant, mdp.None, 1e-6), `{"values":[0,-1000000001000,1000]}`, `{"values":[0,-1000000001000,1001]}`},
		"mask, gap 8":     {maskQuery, policyClaims, `{"policy":[0]}`, `{"policy":[1]}`},
		"mask, gap 0.001": {maskQuery, policyClaims, `{"policy":[0]}`, `{"policy":[2]}`},
		"float32":         {float32Query, float32Claims, `{"values":[100.001,-100000]}`, `{"values":[80,-100000]}`},
		"γ near 1":        {highGammaQuery, valueClaims, `{"values":[100,0]}`, `{"values":[100.4,0]}`},
		"backup":          {largeInputQuery, exactClaims, `{"values":[2,500000000000001]}`, `{"values":[2.5,500000000000001]}`},
		"greedy":          {maskGreedyQuery, exactClaims, `{"policy":[0]}`, `{"policy":[1]}`},
		"finite horizon":  {maskHorizonQuery, exactClaims, `{"values":[1.5]}`, `{"values":[1.4]}`},
	} {
		j := judgeJSON(t, test.q, test.claims, test.correctReply)
		assert.Equal(t, Pass, j.Verdict, "%s: %s", name, j.Message)
		j = judgeJSON(t, test.q, test.claims, test.incorrectReply)
		assert.Equal(t, Inconclusive, j.Verdict, name)
		assert.Contains(t, j.Message, "exceeds the pass tolerance", name)
	}
}

func TestPassToleranceOnLargeModel(t *testing.T) {
	const stateCount = 2000
	states := [][]mdp.Action{newSelfLoops(0, -1e9, -1e9)}
	for s := 1; s < stateCount; s++ {
		states = append(states, []mdp.Action{mdp.Sure(1, 1+s%(stateCount-1)), mdp.Sure(2, 0)})
	}
	q, claims := newSolveQuery(0.999, states...), newClaims(mdp.Epsilon, mdp.Epsilon, 1e-6)
	a := &mdp.Answer{Values: slices.Repeat([]float64{1000}, stateCount), Policy: mdp.Decision{Actions: make([]int, stateCount)}}
	a.Values[0] = -1e12
	j, err := Judge(t.Context(), q, claims, a)
	require.NoError(t, err)
	assert.Equal(t, Pass, j.Verdict, j.Message)

	a.Values[7] = 1000.001
	j, err = Judge(t.Context(), q, claims, a)
	require.NoError(t, err)
	assert.Contains(t, j.Message, "The value of state 7: actual 1000.001, expected 1000, absolute error 0.001.")

	expected, err := Wanted(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, []float64{-1e12, 1000}, expected.Numbers[:2])
}

// The pass tolerance is 1e-9 of the scale or 1/100 of the bound; under an exact claim, it is 1e-6 of the scale.
func TestPassToleranceThresholds(t *testing.T) {
	q := newSolveQuery(0.5, newSelfLoops(0, 500), newSelfLoops(1, 1e15), newSelfLoops(2, 0), []mdp.Action{mdp.Sure(-4e8, 4)}, newSelfLoops(4, 4e8))
	for name, test := range map[string]struct {
		claims   mdp.Claims
		state    int
		maxError float64
	}{
		"relative to the value": {newClaims(mdp.Epsilon, mdp.None, 1e-9), 0, 1e-9 + 1e-6},
		"relative to the bound": {newClaims(mdp.Epsilon, mdp.None, 1e-3), 0, 1.01e-3},
		"exact":                 {exactValueClaims, 0, 1e-3},
		"float32":               {mdp.Claims{Values: mdp.Exact, Policy: mdp.None, Precision: mdp.Float32}, 0, 0.2},
		"minimum reward":        {exactValueClaims, 2, 500e-6},
		"cancellation":          {newClaims(mdp.Epsilon, mdp.None, 1e-9), 3, 1e-9 + 8e8*1e-3*1e-9},
	} {
		for factor, expected := range map[float64]Verdict{0.999: Pass, 1.001: Inconclusive} {
			a := &mdp.Answer{Values: []float64{1000, 2e15, 0, 0, 8e8}}
			a.Values[test.state] += factor * test.maxError
			j, err := Judge(t.Context(), q, test.claims, a)
			require.NoError(t, err)
			assert.Equal(t, expected, j.Verdict, "%s: %s", name, j.Message)
		}
	}
}
