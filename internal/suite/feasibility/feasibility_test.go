package feasibility

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

var epsilonContract = mdp.Contract{Claims: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 0x1p-20}}

// newSelfLoopQuery returns a query on stateCount states, each with one self-loop.
func newSelfLoopQuery(op mdp.Op, gamma, reward float64, stateCount int) *mdp.Query {
	t := mdp.Table{Gamma: gamma}
	for s := range stateCount {
		t.States = append(t.States, []mdp.Action{mdp.Sure(reward, s)})
	}
	return &mdp.Query{Op: op, Model: t.MustModel()}
}

func TestComputeRewardLimit(t *testing.T) {
	const epsilon = 0x1p-20
	for name, test := range map[string]struct {
		claims          mdp.Claims
		gamma, expected float64
	}{
		"epsilon":       {mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: epsilon}, 0.75, 0x1p23},      // ε(1−γ)³/16u
		"residual":      {mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: epsilon}, 0.75, 0x1p25}, // ε(1−γ)²/16u
		"float32":       {mdp.Claims{Values: mdp.None, Policy: mdp.Epsilon, Epsilon: epsilon, Precision: mdp.Float32}, 0.75, 0x1p-6},
		"zero discount": {mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: epsilon}, 0, 0x1p32}, // ε/2u
		"exact":         {mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, Epsilon: epsilon}, 0.75, math.Inf(1)},
		"relative":      {mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Relative: epsilon}, 0.75, math.Inf(1)},
	} {
		assert.Equal(t, test.expected, ComputeRewardLimit(test.claims, test.gamma), name)
	}
}

func TestComputeRewardRatio(t *testing.T) {
	assert.Equal(t, 2.0, ComputeRewardRatio(newSelfLoopQuery(mdp.OpSolve, 0.75, -0x1p24, 1), epsilonContract))
	assert.Zero(t, ComputeRewardRatio(newSelfLoopQuery(mdp.OpBackup, 0.75, 0x1p24, 1), epsilonContract))

	// With 1,024 expected steps the precision limit is 0.5. The certified horizon is an upper bound, and the ratio is cubic in it.
	episodicQuery := transform.ToUndiscounted(newSelfLoopQuery(mdp.OpSolve, 1-0x1p-10, -1, 1))
	assert.InDelta(t, 2.2, ComputeRewardRatio(episodicQuery, epsilonContract), 0.2)
}

func TestScaleRewards(t *testing.T) {
	printErrorContract := mdp.Contract{Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, PrintError: 5e-5}}
	for name, test := range map[string]struct {
		contract         mdp.Contract
		reward, expected float64
	}{
		"above the precision limit of 8.4e6": {epsilonContract, 3e9, 3e6},
		"within the precision limit":         {epsilonContract, 3, 3},
		"zero":                               {printErrorContract, 0, 0},
		"below 1e4 print errors":             {printErrorContract, 0.003, 0.3},
	} {
		assert.Equal(t, test.expected, ScaleRewards(newSelfLoopQuery(mdp.OpSolve, 0.75, test.reward, 1), test.contract).Model.Reward(0, 0), name)
	}
}

func TestIsExpensive(t *testing.T) {
	assert.False(t, IsExpensive(newSelfLoopQuery(mdp.OpSolve, 0.9, 1, 32)))
	assert.True(t, IsExpensive(newSelfLoopQuery(mdp.OpSolve, 0.9, 1, 33)))
	assert.True(t, IsExpensive(newSelfLoopQuery(mdp.OpSolve, 0.99999, 1, 1)), "3e6 sweeps")

	q := newSelfLoopQuery(mdp.OpFiniteHorizon, 0.99999, 1, 10)
	q.Horizon = 1000
	assert.False(t, IsExpensive(q), "the horizon input determines the sweep count")
	q.Horizon = 100_000
	assert.True(t, IsExpensive(q))
}
