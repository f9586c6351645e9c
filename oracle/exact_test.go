package oracle

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// formatRationals formats the entries of rows in row-major order.
func formatRationals(rows ...[]*big.Rat) []string {
	return xslices.Map(slices.Concat(rows...), func(x *big.Rat) string {
		if x == nil {
			return "nil"
		}
		return x.RatString()
	})
}

// newPutermanModel returns example 6.2.1 of Puterman's Markov Decision Processes.
func newPutermanModel(gamma float64) *mdp.Model {
	stochasticAction := mdp.Action{Reward: 5, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}
	return newSolveQuery(gamma, []mdp.Action{stochasticAction, mdp.Sure(10, 1)}, []mdp.Action{mdp.Sure(-1, 1), {}}).Model
}

func TestShortestDecimalConversion(t *testing.T) {
	assert.Equal(t, []string{"9/10", "-25/2", "0", "3", "1200000000000000000000", "3/100000000000000000000000"}, formatRationals(rational.ToDecimals([]float64{0.9, -12.5, 0, 3, 1.2e21, 3e-23})))
	assert.Equal(t, []string{"1/3", "1/3", "1/3"}, formatRationals(Distribution([]float64{1.0 / 3, 1.0 / 3, 1.0 / 3})))
	assert.Equal(t, []string{"0", "1/50", "49/50"}, formatRationals(Distribution([]float64{0, 0.02, 0.98})))
	assert.Equal(t, "[1 1]", fmt.Sprint(Exact(newPutermanModel(0.95)).States[0][0].Weight))
	floatModel, err := Exact(newPutermanModel(0.95)).ToFloatModel()
	require.NoError(t, err)
	assert.Equal(t, newPutermanModel(0.95), floatModel)
}

func TestExactOperators(t *testing.T) {
	m, v, pi := Exact(newPutermanModel(0.95)), rational.ToDecimals([]float64{20, 40}), ExactPolicy(mdp.Policy{{0.5, 0.5}, {1, 0}})
	assert.Equal(t, []string{"67/2", "48", "37", "nil"}, formatRationals(m.Q(v)...))
	assert.Equal(t, []string{"27/2", "28", "-3", "nil"}, formatRationals(m.Advantage(v)...))
	assert.Equal(t, []string{"163/4", "37"}, formatRationals(m.Backup(pi, v)))
	assert.Equal(t, []string{"363/8", "683/20"}, formatRationals(m.SolveFiniteHorizon(2, v)))

	// V(0) = 7.5 + 0.95 (V(0)/4 − 15), and d(0) = 0.05 + 0.95 d(0)/4.
	policyValues, err := m.Evaluate(t.Context(), pi)
	require.NoError(t, err)
	assert.Equal(t, []string{"-540/61", "-20"}, formatRationals(policyValues))
	d, err := m.Occupancy(t.Context(), pi, rational.ToDecimals([]float64{1, 0}))
	require.NoError(t, err)
	assert.Equal(t, []string{"2/61", "2/61", "57/61", "0"}, formatRationals(d...))
}

func TestOptimalBeyondFloatPrecision(t *testing.T) {
	m := Exact(newSolveQuery(0.5, newSelfLoops(0, 1, 1)).Model)
	m.States[0][1].Reward.SetString("1.000000000000000000000000000001")
	_, optimalActions, err := m.Optimal(t.Context())
	require.NoError(t, err)
	assert.Equal(t, [][]int{{1}}, optimalActions)
	m.States[0][0].Reward.SetString("1e400") // overflows float64
	_, optimalActions, err = m.Optimal(t.Context())
	require.NoError(t, err)
	assert.Equal(t, [][]int{{0}}, optimalActions)
}

func TestInvalidRationalModels(t *testing.T) {
	for expectedMessage, corruptModel := range map[string]func(*Model){
		"gamma is 2":                func(m *Model) { m.Gamma = big.NewRat(2, 1) },
		"gamma is -1":               func(m *Model) { m.Gamma = big.NewRat(-1, 2) },
		"no available action":       func(m *Model) { m.States[1][0] = rational.Action{} },
		"Reward = <nil>":            func(m *Model) { m.States[0][0].Reward = nil },
		"len(Weight) = 0":           func(m *Model) { m.States[0][0].Weight = nil },
		"0: a next state is out":    func(m *Model) { m.States[0][0].Next[0] = 2 },
		"1: a next state is out":    func(m *Model) { m.States[0][1].Next[0] = -1 },
		"the minimum is -2":         func(m *Model) { m.States[0][0].Weight[0].SetInt64(-2) },
		"the sum is 0":              func(m *Model) { m.States[0][1].Weight[0].SetInt64(0) },
		"limit of 200000 for exact": func(m *Model) { m.States = slices.Repeat(m.States[:1], MaxExactStates+1) },
	} {
		m := Exact(newPutermanModel(0.5))
		corruptModel(m)
		_, _, err := m.Optimal(t.Context())
		assert.ErrorContains(t, err, expectedMessage)
	}
	m, one, zero := Exact(newPutermanModel(0)), big.NewRat(1, 1), new(big.Rat)
	m.States[0][0].Weight[0].SetInt64(0)
	require.NoError(t, rational.ValidateModel(m.Model))
	require.NoError(t, rational.ValidateModel(&rational.Model{Gamma: m.Gamma, States: slices.Repeat(m.States[:1], MaxExactStates)}))
	for _, pi := range []Matrix{nil, {{one, zero}}, {{one, zero}, {zero, one}}, {{one, one}, {one, zero}}, {{one}, {one, zero}}, {{big.NewRat(2, 1), big.NewRat(-1, 1)}, {one, zero}}} {
		_, err := m.Evaluate(t.Context(), pi)
		require.ErrorContains(t, err, "the policy")
	}
	_, err := m.Occupancy(t.Context(), m.NewDeterministicPolicy([]int{0, 0}), nil)
	assert.ErrorContains(t, err, "start has 0 entries")
}
