package soft

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/elimination"
	"github.com/mdpconform/mdpconform/mdp"
)

// Package regularized tests these enclosures on random models.

// newSelfLoopModel returns one state with a self-loop for each of rewards, and an unavailable action.
func newSelfLoopModel(t *testing.T, gamma float64, regularizer mdp.Regularizer, rewards ...float64) *mdp.Model {
	t.Helper()
	actions := make([]mdp.Action, len(rewards)+1)
	for a, reward := range rewards {
		actions[a] = mdp.Sure(reward, 0)
	}
	table := mdp.Table{Gamma: gamma, States: [][]mdp.Action{actions}, Regularization: mdp.Regularization{Temperature: 2, Regularizer: regularizer}}
	m, err := table.Model()
	require.NoError(t, err)
	return m
}

// The radius grows linearly with the horizon, and a dominated action does not contribute its own.
func TestBackupRadiusGrowth(t *testing.T) {
	const horizon = 10_000
	for regularizer, gain := range map[mdp.Regularizer]float64{mdp.RegularizerEntropy: 1 + 2*math.Ln2, mdp.RegularizerKLUniform: 1 + 2*math.Log(2.0/3)} {
		m := newSelfLoopModel(t, 1, regularizer, 1, 1, -1e200)
		for _, pi := range []mdp.Policy{nil, {{0.5, 0.5, 0, 0}}} {
			v := certificate.NewPointIntervals([]float64{0})
			for range horizon {
				v = certificate.EncloseBackup(m, pi, v)
			}
			assert.InDelta(t, horizon*gain, v.Mid[0], v.Radius[0])
			assert.Less(t, v.Radius[0], 1e-10*horizon*gain)
		}
	}
}

func TestBackupWideIntervals(t *testing.T) {
	table := mdp.Table{Gamma: 1, Regularization: mdp.Regularization{Temperature: 1}, States: [][]mdp.Action{
		{mdp.Sure(0, 0), mdp.Sure(0, 1)}, {mdp.Sure(0, 1), {}},
	}}
	m, err := table.Model()
	require.NoError(t, err)
	for _, radius := range []float64{1, 25, 60, 1e300} {
		backup := certificate.EncloseBackup(m, nil, certificate.Intervals{Mid: []float64{0, -50}, Radius: []float64{0, radius}})
		upperBound := radius - 50
		assert.LessOrEqual(t, max(0, upperBound)+math.Log1p(math.Exp(-math.Abs(upperBound))), backup.Mid[0]+backup.Radius[0], radius)
		assert.LessOrEqual(t, backup.Radius[0], 1.01*radius*math.Exp(min(0, upperBound+20))+1e-14, radius)
	}
	for _, v := range []certificate.Intervals{{Mid: []float64{0, 0}, Radius: []float64{0, math.Inf(1)}}, certificate.NewPointIntervals([]float64{0, math.NaN()})} {
		for _, pi := range []mdp.Policy{nil, mdp.Uniform(m)} {
			backup := certificate.EncloseBackup(m, pi, v)
			assert.Equal(t, math.Inf(1), backup.Radius[0])
			assert.False(t, math.IsNaN(backup.Mid[0]))
		}
	}
}

func TestComputePolicy(t *testing.T) {
	m := newSelfLoopModel(t, 0.5, mdp.RegularizerEntropy, 1e4, 1e4+2*math.Log(3), -1e280)
	assert.InDeltaSlice(t, []float64{0.25, 0.75, 0, 0}, ComputePolicy(m, []float64{7})[0], 1e-12)
}

// The policy (½ + d, ½ − d) has the gap τ·KL/(1−γ), where KL = 2d² up to O(d⁴). Here that is 1e-23 of the values.
func TestPreciseGap(t *testing.T) {
	m := newSelfLoopModel(t, 0.999999999999, mdp.RegularizerEntropy, 4e11, 4e11)
	optimalValues, err := EnclosePrecisely(t.Context(), m, nil, nil)
	require.NoError(t, err)
	policyValues, err := EnclosePrecisely(t.Context(), m, mdp.Policy{{0.500001, 0.499999, 0}}, []float64{math.NaN()})
	require.NoError(t, err)
	gap := optimalValues.Subtract(policyValues)
	assert.InDelta(t, 4, gap.Mid[0], 1e-11)
	assert.Less(t, gap.Radius[0], 1e-15)
}

// A random graph of this size exceeds the work limit of state elimination. Every action has the reward 1, and terminates
// with probability ½, so the value of every state is 1/(1 − γ/2) = 20/11.
func TestPreciseLargeModel(t *testing.T) {
	const stateCount, successorCount = 1000, 16
	rng, table := rand.New(rand.NewPCG(1, 1)), mdp.Table{Gamma: 0.9, Regularization: mdp.Regularization{Temperature: 2, Regularizer: mdp.RegularizerKLUniform}}
	estimate := make([]float64, stateCount)
	for s := range stateCount {
		actions := make([]mdp.Action, 2)
		for i := range 2 * successorCount {
			actions[i%2].Outcomes = append(actions[i%2].Outcomes, mdp.Outcome{State: rng.IntN(stateCount), Prob: 1.0 / successorCount, Reward: 1, Terminated: i < successorCount})
		}
		table.States, estimate[s] = append(table.States, actions), 20.0/11+1e-9*rng.Float64()
	}
	m, err := table.Model()
	require.NoError(t, err)
	_, err = factorizePolicy(m, mdp.Uniform(m))
	require.ErrorIs(t, err, elimination.ErrWorkLimit)
	v, err := EnclosePrecisely(t.Context(), m, nil, estimate)
	require.NoError(t, err)
	require.Less(t, v.radius, 0x1p-63)
	for s := range v.mid {
		require.Less(t, computeRelativeError(&v.mid[s], new(big.Float).SetPrec(256).SetRat(big.NewRat(20, 11))), v.radius)
	}
}

func TestPrecisePolicyFractions(t *testing.T) {
	m := newSelfLoopModel(t, 0, mdp.RegularizerKLUniform, 2e20, -1e20, 0)
	tinyFraction, _ := new(big.Rat).SetString("1e-2000")
	q := &mdp.Query{Model: m, Policy: mdp.Policy{{1.0 / 3, 2.0 / 3, 0, 0}}, PolicyFractions: [][]*big.Rat{{big.NewRat(1, 3), nil, tinyFraction, nil}}}
	v, err := EncloseQueryPrecisely(t.Context(), q, nil)
	require.NoError(t, err)
	// The decimal of 2/3 is 2/3 − 2e-16/3, so the mean reward is 2e4/3. The entropy is ln 3 − ⅔ ln 2.
	assert.InDelta(t, 2e4/3-4*math.Ln2/3, v.ToIntervals().Mid[0], 1e-9)
}

func TestPreciseErrors(t *testing.T) {
	_, err := EnclosePrecisely(t.Context(), newSelfLoopModel(t, 1, mdp.RegularizerEntropy, 0), nil, nil)
	require.ErrorContains(t, err, "require gamma < 1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = EnclosePrecisely(ctx, newSelfLoopModel(t, 0.5, mdp.RegularizerEntropy, 0), nil, nil)
	require.ErrorIs(t, err, context.Canceled)
}
