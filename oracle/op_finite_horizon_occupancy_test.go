package oracle

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// visitationQuery stays in state 0 at step 0, leaves it at step 1, and is in state 1 at step 2: d = (1, 1/2 | 1/4, 0).
var visitationQuery = &mdp.Query{
	Op: mdp.OpFiniteHorizonOccupancy, Model: twoStateModel, Start: []float64{1, 0}, Horizon: 3,
	Policies: []mdp.Policy{{{1, 0}, {1, 0}}, {{0, 1}, {1, 0}}, {{1, 0}, {1, 0}}},
}

func TestFiniteHorizonOccupancyReplies(t *testing.T) {
	for occupancy, expected := range map[string]struct {
		kind    Kind
		message string
	}{
		`[[1,0.5],[0.25,0]]`:          {},
		`[[1,0.5],[0.25,null]]`:       {},
		`[1.5,0.25]`:                  {},
		`[[1.5],[0.25]]`:              {},
		`[[0.5,1],[0.25,0]]`:          {WrongOccupancy, "state 0, action 0: actual 0.5, expected 1"},
		`[1.5,0.2500000001]`:          {WrongOccupancy, "The occupancy of state 1: actual"},
		`[[1,0.5],[0,0.25]]`:          {IllegalAction, "the action is unavailable"},
		`[1.5,NaN]`:                   {BadReply, "occupancy[1] is NaN"},
		`[1.5,1e308]`:                 {WrongOccupancy, "state 1"},
		`[1,0.5,0.25,0]`:              {BadReply, "4 entries for 2 states"},
		`[[1.5],[0.25,0]]`:            {BadReply, "occupancy[0] has 1 entries for 2 actions"},
		`[[1,0],[0.5,0],[0,0.25]]`:    {BadReply, "a row for each step"},
		`[[[1,0],[0,0]],[[0,1],[0]]]`: {BadReply, "cannot be read"},
		`[]`:                          {BadReply, "0 rows"},
		`null`:                        {BadReply, `no "occupancy"`},
	} {
		j := judgeJSON(t, visitationQuery, mdp.Claims{}, formatObject(`"occupancy":%s`, occupancy))
		assert.Equal(t, expected.kind, j.Kind, occupancy)
		assert.Equal(t, expected.kind == "", j.Verdict == Pass, occupancy)
		assert.Contains(t, j.Message, expected.message)
	}
}

// A closed form subtracts terms of the magnitude 1/(1−γ), so an error between the pass tolerance and its rounding error bound is inconclusive.
func TestFiniteHorizonOccupancyLimits(t *testing.T) {
	q := newSolveQuery(0.99999, newSelfLoops(0, 1))
	q.Op, q.Policy, q.Start, q.Horizon = mdp.OpFiniteHorizonOccupancy, mdp.Policy{{1}}, []float64{1}, 1
	for mass, expected := range map[float64]Verdict{1 + 9e-7: Pass, 1 + 2e-6: Inconclusive, 1.001: Fail} {
		assert.Equal(t, expected, judgeJSON(t, q, mdp.Claims{}, formatObject(`"occupancy":%v`, mass)).Verdict, mass)
	}
	assert.Equal(t, Fail, judgeJSON(t, transform.RepeatPolicy(q), mdp.Claims{}, `{"occupancy":1.000000000001}`).Verdict)
}

func TestFiniteHorizonOccupancyEnclosure(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	drawDistribution := func(length int) []float64 {
		return transform.NormalizeWeights(xslices.Map(make([]int, length), func(int) float64 {
			return float64(1+rng.IntN(9)) * []float64{1, 1, 1e-3, 1e-17}[rng.IntN(4)]
		}))
	}
	for i := range 120 {
		stateCount, table := 1+rng.IntN(3), mdp.Table{Gamma: []float64{0, 1e-160, 0.3, 0.999, 1}[rng.IntN(5)]}
		drawAction := func(int) mdp.Action {
			return mdp.Action{Outcomes: xslices.Map(drawDistribution(3), func(p float64) mdp.Outcome {
				return mdp.Outcome{State: rng.IntN(stateCount), Prob: p, Terminated: rng.IntN(5) == 0}
			})}
		}
		table.States = xslices.Map(make([]int, stateCount), func(int) []mdp.Action { return xslices.Map(make([]int, 2), drawAction) })
		q := &mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Model: table.MustModel(), Start: drawDistribution(stateCount), Horizon: rng.IntN(6)}
		q.Policies = xslices.Map(make([]int, q.Horizon), func(int) mdp.Policy {
			return xslices.Map(make([]int, stateCount), func(int) []float64 { return drawDistribution(2) })
		})
		if i%2 == 0 && q.Horizon > 0 {
			q.Policy, q.Policies = q.Policies[0], nil
		}
		require.NoError(t, q.Validate())
		expected, _, err := WantedExactly(t.Context(), q)
		require.NoError(t, err)
		d, err := certificate.EncloseFiniteHorizonOccupancy(t.Context(), q)
		require.NoError(t, err)
		require.Len(t, expected, len(d.Mid))
		for row, mass := range expected {
			absError := new(big.Rat).Sub(mass, new(big.Rat).SetFloat64(d.Mid[row]))
			assert.LessOrEqual(t, absError.Abs(absError).Cmp(new(big.Rat).SetFloat64(d.Radius[row])), 0, "%#v", q)
			assert.LessOrEqual(t, d.Radius[row], 1e-13*d.Mid[row]+1e-240)
		}
	}
}
