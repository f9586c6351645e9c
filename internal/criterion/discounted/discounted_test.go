package discounted

import (
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// newTestModel returns a model with γ = 1/2. In state 0, action 0 is a self-loop with reward 1, and action 1
// moves to state 1 with reward 0. State 1 has reward 6, and terminates with probability 1/2.
//
// V(1) = 6 + V(1)/4 = 8 and V*(0) = max(2, 8/2) = 4.
// Under the uniform policy, V(0) = (1 + V(0)/2)/2 + 4/2 = 10/3. From state 0, its state occupancy is
// d(0) = 1/2 + d(0)/4 = 2/3 and d(1) = d(0)/4 + d(1)/4 = 2/9.
func newTestModel() *mdp.Model {
	terminatingAction := mdp.Action{Outcomes: []mdp.Outcome{{State: 1, Prob: 0.5, Reward: 6}, {State: 1, Prob: 0.5, Reward: 6, Terminated: true}}}
	return mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 1)}, {terminatingAction, {}}}}.MustModel()
}

func formatValues(v []*big.Rat) []string { return xslices.Map(v, (*big.Rat).RatString) }

func TestExactValues(t *testing.T) {
	m := newTestModel()
	v, optimalActions, err := Criterion{}.ComputeExactValues(t.Context(), rational.NewModel(m), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"4", "8"}, formatValues(v))
	assert.Equal(t, [][]int{{1}, {0}}, optimalActions)

	v, optimalActions, err = Criterion{}.ComputeExactValues(t.Context(), rational.NewModel(m), rational.NewPolicy(mdp.Uniform(m)))
	require.NoError(t, err)
	assert.Equal(t, []string{"10/3", "8"}, formatValues(v))
	assert.Nil(t, optimalActions)
}

// The rewards of the two actions round to the same float64, so only exact policy iteration separates them.
func TestExactValuesBelowFloatPrecision(t *testing.T) {
	m := rational.NewModel(mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(1, 0)}}}.MustModel())
	m.States[0][1].Reward = big.NewRat(1e18+1, 1e18)
	v, optimalActions, err := Criterion{}.ComputeExactValues(t.Context(), m, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"1000000000000000001/500000000000000000"}, formatValues(v))
	assert.Equal(t, [][]int{{1}}, optimalActions)
}

func TestExactValuesInvalidGamma(t *testing.T) {
	for _, gamma := range []*big.Rat{nil, big.NewRat(-1, 2), big.NewRat(1, 1)} {
		m := rational.NewModel(newTestModel())
		m.Gamma = gamma
		_, _, err := Criterion{}.ComputeExactValues(t.Context(), m, nil)
		assert.ErrorContains(t, err, "requires 0 ≤ gamma < 1")
	}
}

func TestExactOccupancy(t *testing.T) {
	m := newTestModel()
	pi, start := rational.NewPolicy(mdp.Uniform(m)), rational.NewDistribution([]float64{1, 0})
	d, err := Criterion{}.ComputeExactOccupancy(t.Context(), rational.NewModel(m), pi, start)
	require.NoError(t, err)
	assert.Equal(t, []string{"1/3", "1/3", "2/9", "0"}, formatValues(slices.Concat(d...)))

	_, err = Criterion{}.ComputeExactOccupancy(t.Context(), rational.NewModel(m), pi, start[:1])
	assert.ErrorContains(t, err, "start has 1 entries for 2 states")
}

func TestValueEnclosure(t *testing.T) {
	const epsilon = 1e-9
	m := newTestModel()
	v, policy, err := Criterion{}.EncloseValues(t.Context(), &mdp.Query{Model: m}, epsilon, nil)
	require.NoError(t, err)
	assert.LessOrEqual(t, v.Radius, epsilon)
	assert.InDeltaSlice(t, []float64{4, 8}, v.Mid, v.Radius)
	assert.Equal(t, []int{1, 0}, policy)

	v, _, err = Criterion{}.EncloseValues(t.Context(), &mdp.Query{Model: m, Policy: mdp.Uniform(m)}, epsilon, nil)
	require.NoError(t, err)
	assert.LessOrEqual(t, v.Radius, epsilon)
	assert.InDeltaSlice(t, []float64{10.0 / 3, 8}, v.Mid, v.Radius)
}

func TestOccupancyEnclosure(t *testing.T) {
	const epsilon = 1e-9
	m := newTestModel()
	d, err := Criterion{}.EncloseOccupancy(t.Context(), &mdp.Query{Model: m, Policy: mdp.Uniform(m), Start: []float64{1, 0}}, epsilon)
	require.NoError(t, err)
	assert.LessOrEqual(t, d.Radius, epsilon)
	assert.InDeltaSlice(t, []float64{1.0 / 3, 1.0 / 3, 2.0 / 9, 0}, d.Mid, d.Radius)
}
