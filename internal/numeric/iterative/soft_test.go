package iterative

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
)

func regularizeModel(t *testing.T, m *mdp.Model, regularization mdp.Regularization) *mdp.Model {
	t.Helper()
	rows := m.Sparse()
	rows.Regularization = regularization
	m, err := rows.Model()
	require.NoError(t, err)
	return m
}

func TestSoftClassicWorkloads(t *testing.T) {
	const epsilon = 1e-6
	for i, workload := range models.ListClassic() {
		t.Run(workload.Name, func(t *testing.T) {
			t.Parallel()
			regularizer := []mdp.Regularizer{mdp.RegularizerEntropy, mdp.RegularizerKLUniform}[i%2]
			m := regularizeModel(t, workload.Build(selectSize(0.01, 0.05)), mdp.Regularization{Temperature: math.Pow10(i%3 - 2), Regularizer: regularizer})
			v, weights, err := SolveSoft(t.Context(), certificate.NewOptimalityProblem(m), epsilon, nil)
			require.NoError(t, err)
			require.LessOrEqual(t, v.Radius, epsilon)
			pi := mdp.Policy(slices.Collect(slices.Chunk(weights, m.Actions())))
			for _, row := range pi {
				floats.Scale(1/floats.Sum(row), row)
			}
			assert.LessOrEqual(t, computeResidual(m, pi, v.Mid), 2*epsilon)
		})
	}
}

func TestSoftRandomModels(t *testing.T) {
	for seed := range *modelCount {
		m, name := models.DrawSmallModel(seed)
		temperature := max(1e-6, m.Stats().MaxReward) * math.Pow10(seed%7-5)
		epsilon := []float64{0, 1e-6}[seed/7%2]
		s := newSoftSolver(certificate.NewOptimalityProblem(regularizeModel(t, m, mdp.Regularization{Temperature: temperature})), epsilon)
		require.NoError(t, s.iterateSteps(t.Context(), s.improveEstimate))
		assert.LessOrEqual(t, s.sweepBound.Radius, max(epsilon, 8*s.sweepBound.RoundingError), "seed %d: %s", seed, name)
		assert.Less(t, s.accumulatedWork/s.estimateProblemSize(), 20_000.0, "seed %d: %s", seed, name)
	}
}

// The seeds draw models with long rows. Accelerated sweeps solve them without the setup cost of Newton's method.
func TestSoftLongRowsAvoidNewton(t *testing.T) {
	for _, seed := range []int{31, 43, 79} {
		m, name := models.DrawModel(seed, 0.1)
		s := newSoftSolver(certificate.NewOptimalityProblem(regularizeModel(t, m, mdp.Regularization{Temperature: 1})), 1e-6)
		require.NoError(t, s.iterateSteps(t.Context(), s.improveEstimate))
		assert.LessOrEqual(t, s.sweepBound.Radius, 1e-6, name)
		assert.False(t, s.usesNewton, name)
		assert.Less(t, len(s.spans), 60, name)
	}
}

func TestSoftIndependentOfGOMAXPROCS(t *testing.T) {
	m := regularizeModel(t, models.NewGarnet(5000, 3, 2, 0.999), mdp.Regularization{Temperature: 0.05})
	var results []certificate.Enclosure
	for _, procCount := range []int{1, 4} {
		previousProcCount := runtime.GOMAXPROCS(procCount)
		v, _, err := SolveSoft(t.Context(), certificate.NewOptimalityProblem(m), 0, nil)
		runtime.GOMAXPROCS(previousProcCount)
		require.NoError(t, err)
		results = append(results, v)
	}
	assert.Equal(t, results[0], results[1])
}

func TestSoftInitialValues(t *testing.T) {
	p := certificate.NewOptimalityProblem(regularizeModel(t, models.NewGarnet(3, 2, 2, 0.99), mdp.Regularization{Temperature: 1}))
	expected, _, err := SolveSoft(t.Context(), p, 1e-9, nil)
	require.NoError(t, err)
	for _, x := range []float64{math.NaN(), math.Inf(1), -math.MaxFloat64, 1e300} {
		v, _, err := SolveSoft(t.Context(), p, 1e-9, []float64{x, 0, -x})
		require.NoError(t, err)
		assert.InDeltaSlice(t, expected.Mid, v.Mid, 2e-9, x)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = SolveSoft(ctx, p, 0, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestMixRows(t *testing.T) {
	m := models.NewGarnet(9, 4, 3, 0.9)
	p, weights := certificate.NewOptimalityProblem(m), slices.Repeat([]float64{1, 0.5, 0.001, 0.5}, m.States())
	denseRows, _ := m.Dense()
	for _, mixer := range []chainMixer{{}, {mergesSuccessors: true}} {
		mixer.mixRows(p, weights, 1) // the storage is reused
		chain := mixer.mixRows(p, weights, 0.01)
		for s, rows := range denseRows {
			expected, actual := make([]float64, m.States()), make([]float64, m.States())
			for a, prob := range []float64{0.5, 0.25, 0, 0.25} {
				floats.AddScaled(expected, prob, rows[a])
			}
			for i := chain.RowStart[s]; i < chain.RowStart[s+1]; i++ {
				require.False(t, mixer.mergesSuccessors && actual[chain.Next[i]] > 0, "repeated successor")
				actual[chain.Next[i]] += chain.Prob[i]
			}
			assert.InDeltaSlice(t, expected, actual, 1e-15)
		}
	}
}
