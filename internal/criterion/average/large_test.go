package average

import (
	"cmp"
	"flag"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

var structuredModelCount = flag.Int("structured-models", soak.SelectSize(24, 1000), "number of random models of up to 2,000 states")

// requireCertified requires a radius of at most 1e-6 of the maximum reward for the gain of m and of its policy, and their
// agreement. If m is small, the reference must agree on the gain of the policy and on the optimal gain.
func requireCertified(t *testing.T, m *mdp.Model, name string) {
	t.Helper()
	const maxDenseStateCount = 150
	accuracy := 1e-6 * cmp.Or(m.Stats().MaxReward, 1)
	gain, policy, err := Criterion{}.EncloseValues(t.Context(), &mdp.Query{Model: m}, accuracy, nil)
	require.NoError(t, err, name)
	require.LessOrEqual(t, gain.Radius, accuracy, name)

	pi := mdp.Deterministic(m, policy)
	policyGain, _, err := Criterion{}.EncloseValues(t.Context(), &mdp.Query{Model: m, Policy: pi}, accuracy, nil)
	require.NoError(t, err, name)
	require.LessOrEqual(t, policyGain.Radius, accuracy, name)
	require.LessOrEqual(t, floats.Distance(gain.Mid, policyGain.Mid, math.Inf(1)), gain.Radius+policyGain.Radius, name)
	if m.States() <= maxDenseStateCount {
		expected, _, err := reference.EvaluateAverage(t.Context(), m, pi)
		require.NoError(t, err, name)
		require.InDeltaSlice(t, expected, gain.Mid, 2*accuracy, name)
		optimalSolution, err := reference.AveragePolicyIteration(t.Context(), m)
		require.NoError(t, err, name)
		require.InDeltaSlice(t, optimalSolution.Gain, gain.Mid, 2*accuracy, name)
	}
}

func TestBenchmarkFamiliesAreCertified(t *testing.T) {
	for _, workload := range models.ListAverage(1) {
		for _, scale := range []float64{0.0015, 0.02} {
			requireCertified(t, workload.Build(scale), workload.Name)
		}
	}
}

// Two closed cycles have the gains 1 and 1 + difference. The span bounds close without a decomposition only if they are within the accuracy.
func TestDeferredDecomposition(t *testing.T) {
	const stateCount, accuracy = minDeferredEntryCount, 1e-6
	for _, difference := range []float64{0, accuracy, 4 * accuracy, 1} {
		rows := mdp.Sparse{Criterion: mdp.CriterionAverage, Gamma: 1, States: stateCount, Actions: 1, RowStart: []int32{0}}
		expected := make([]float64, stateCount)
		for s := range int32(stateCount) {
			expected[s] = 1 + difference*float64(s%2)
			rows.RowStart, rows.Next, rows.Prob = append(rows.RowStart, s+1), append(rows.Next, (s+2)%stateCount), append(rows.Prob, 1)
			rows.Reward = append(rows.Reward, expected[s]+float64(s&2-1))
		}
		m, err := rows.Model()
		require.NoError(t, err)
		s, err := Criterion{}.EncloseWithBias(t.Context(), &mdp.Query{Model: m}, accuracy)
		require.NoError(t, err)
		require.LessOrEqual(t, s.Gain.Radius, accuracy)
		require.InDeltaSlice(t, expected, s.Gain.Mid, s.Gain.Radius+0x1p-52, "difference %v", difference)
		for state, bias := range s.Bias { // the rewards alternate between gain − 1 and gain + 1
			require.InDelta(t, float64(state&2-1)/2, bias, 1e-3, "difference %v, state %d", difference, state)
		}
	}
}

func TestStructuredModelsAreCertified(t *testing.T) {
	for seed := range *structuredModelCount {
		m, name := models.DrawSmallModel(seed)
		requireCertified(t, models.ToAverage(m), name)
	}
}
