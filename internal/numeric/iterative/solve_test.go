package iterative

import (
	"context"
	"flag"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

var (
	modelCount = flag.Int("models", soak.SelectSize(150, 600), "number of random models to certify")
	isSoak     = flag.Bool("soak", soak.IsEnabled(), "use larger workloads and more slowly mixing models")
)

// selectSize returns soakSize if the -soak flag is set, and defaultSize otherwise.
func selectSize[T any](defaultSize, soakSize T) T {
	if *isSoak {
		return soakSize
	}
	return defaultSize
}

// computeResidual returns the maximum of ‖T*v − v‖ and ‖T^π v − v‖, using the reference operators on m.
func computeResidual(m *mdp.Model, pi mdp.Policy, v []float64) float64 {
	return max(reference.Residual(m, v), floats.Distance(reference.BackupPolicy(m, pi, v), v, math.Inf(1)))
}

func TestClassicWorkloads(t *testing.T) {
	const epsilon = 1e-6
	for _, workload := range models.ListClassic() {
		t.Run(workload.Name, func(t *testing.T) {
			t.Parallel()
			for _, scale := range []float64{0.001, selectSize(0.01, 0.05)} {
				m := workload.Build(scale)
				v, policy, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(m), epsilon, nil)
				require.NoError(t, err)
				require.LessOrEqual(t, v.Radius, epsilon)
				actions := make([]int, len(policy))
				for s, a := range policy {
					actions[s] = int(a)
				}
				assert.LessOrEqual(t, computeResidual(m, mdp.Deterministic(m, actions), v.Mid), 2*epsilon)

				pi := mdp.Uniform(m)
				uniformValues, _, err := SolveDiscounted(t.Context(), certificate.NewEvaluationProblem(m, pi), 100*epsilon, nil)
				require.NoError(t, err)
				assert.LessOrEqual(t, uniformValues.Radius, max(100*epsilon, 1e-8*certificate.ComputeMaxNorm(uniformValues.Mid)))

				start := append([]float64{1}, make([]float64, m.States()-1)...)
				estimate, err := EstimateOccupancy(t.Context(), certificate.NewEvaluationProblem(m, pi), start, epsilon)
				require.NoError(t, err)
				assert.LessOrEqual(t, certificate.EncloseOccupancy(m, pi, start, estimate).Radius, epsilon)
			}
		})
	}
}

func TestSolveIndependentOfGOMAXPROCS(t *testing.T) {
	for _, workload := range models.ListClassic() {
		p := certificate.NewOptimalityProblem(workload.Build(selectSize(0.02, 0.1)))
		var results []certificate.Enclosure
		for _, procCount := range []int{1, 4} {
			previousProcCount := runtime.GOMAXPROCS(procCount)
			v, _, err := SolveDiscounted(t.Context(), p, 1e-6, nil)
			runtime.GOMAXPROCS(previousProcCount)
			require.NoError(t, err)
			results = append(results, v)
		}
		assert.True(t, slices.Equal(results[0].Mid, results[1].Mid), workload.Name)
	}
}

func TestOccupancyConvergence(t *testing.T) {
	for seed := range *modelCount / 4 {
		m, name := models.DrawSmallModel(seed)
		pi, start := mdp.Uniform(m), append([]float64{1}, make([]float64, m.States()-1)...)
		for _, epsilon := range []float64{0, 1e-8} {
			estimate, err := EstimateOccupancy(t.Context(), certificate.NewEvaluationProblem(m, pi), start, epsilon)
			require.NoError(t, err)
			assert.Less(t, certificate.EncloseOccupancy(m, pi, start, estimate).Radius, max(epsilon, 1e-11/(1-m.Gamma())), name)
		}
	}
}

func TestSolveUnattainableEpsilon(t *testing.T) {
	for _, workload := range models.ListClassic() {
		m := workload.Build(0.01)
		v, _, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(m), 1e-300, nil)
		require.NoError(t, err)
		assert.Less(t, v.Radius, 1e-9*certificate.ComputeMaxNorm(v.Mid), workload.Name)
	}
}

func TestSolveNonFiniteEstimate(t *testing.T) {
	m := models.NewGarnet(100, 2, 1, 0.9)
	for _, extremeValue := range []float64{math.NaN(), math.Inf(1), math.MaxFloat64} {
		estimate := slices.Repeat([]float64{extremeValue, -extremeValue}, 50)
		v, _, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(m), 1e-6, estimate)
		require.NoError(t, err)
		assert.LessOrEqual(t, v.Radius, 1e-6)
		assert.LessOrEqual(t, reference.Residual(m, v.Mid), 2e-6)
	}
}

// requireConvergesWithinBudget requires that m is solved to epsilon, or to the precision limit, in less
// than 1e9 units of work (under a second).
func requireConvergesWithinBudget(t *testing.T, m *mdp.Model, epsilon float64, name string) {
	t.Helper()
	s := newDiscountedSolver(m, epsilon)
	s.tryBackwardInduction(s.newGreedyTileUpdate())
	require.NoError(t, s.runIterations(t.Context()))
	assert.LessOrEqual(t, s.sweepBound.Radius, max(epsilon, 4*s.sweepBound.RoundingError), name)
	assert.Less(t, s.accumulatedWork, 1e9, name)
}

func TestSolveRandomModels(t *testing.T) {
	var maxDuration time.Duration
	for seed := range *modelCount {
		m, name := models.DrawSmallModel(seed)
		startTime := time.Now()
		requireConvergesWithinBudget(t, m, 1e-6, name)
		maxDuration = max(maxDuration, time.Since(startTime))
	}
	t.Log("maximum solve time:", maxDuration)
}

func TestSolveCanceledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := SolveDiscounted(ctx, certificate.NewOptimalityProblem(models.NewGarnet(1000, 2, 2, 0.9)), 1e-6, nil)
	assert.ErrorIs(t, err, context.Canceled)
}
