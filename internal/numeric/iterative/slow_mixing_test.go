package iterative

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// newBirthDeathModel returns a model with two actions. leftProb and rightProb are their probabilities of changing
// the state index by −1, 0 and +1. The first state has reward firstReward, and the last state has reward 1.
func newBirthDeathModel(stateCount int, gamma, firstReward float64, leftProb, rightProb [3]float64) *mdp.Model {
	table := mdp.Table{Gamma: gamma, States: make([][]mdp.Action, stateCount)}
	rewards := map[int]float64{0: firstReward, stateCount - 1: 1}
	for s := range stateCount {
		for _, probabilities := range [][3]float64{leftProb, rightProb} {
			action := mdp.Action{Reward: rewards[s]}
			for i, p := range probabilities {
				if p > 0 {
					action.To = append(action.To, mdp.Transition{State: min(max(s+i-1, 0), stateCount-1), Prob: p})
				}
			}
			table.States[s] = append(table.States[s], action)
		}
	}
	return table.MustModel()
}

func newCorridor(stateCount int, gamma, firstReward, slipProb float64) *mdp.Model {
	return newBirthDeathModel(stateCount, gamma, firstReward, [3]float64{1 - slipProb, 0, slipProb}, [3]float64{slipProb, 0, 1 - slipProb})
}

func newRiverSwim(stateCount int, gamma, firstReward float64) *mdp.Model {
	return newBirthDeathModel(stateCount, gamma, firstReward, [3]float64{1, 0, 0}, [3]float64{0.05, 0.6, 0.35})
}

// requireSolvedToPrecision solves m, whose rewards are at most 1, and requires a radius of at most epsilon
// or 200 roundoffs of the maximum value 1/(1−γ), accumulated over the horizon.
func requireSolvedToPrecision(t *testing.T, m *mdp.Model, name string) {
	t.Helper()
	horizon := 1 / (1 - m.Gamma())
	roundingError := 200 * 0x1p-53 * horizon * horizon
	for _, epsilon := range []float64{0, 1e-6} {
		v, _, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(m), epsilon, nil)
		require.NoError(t, err, name)
		require.LessOrEqual(t, v.Radius, max(epsilon, roundingError), name)
		require.LessOrEqual(t, reference.Residual(m, v.Mid), 2*max(epsilon, roundingError), name)
	}
}

func TestSolveBirthDeathModels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range selectSize(20, 100) {
		stateCount := 50 + rng.IntN(951)
		gamma := []float64{0.99, 0.999, 0.9999, 0.99999}[rng.IntN(4)]
		firstReward := []float64{0.001, 0.01, 0.5}[rng.IntN(3)]
		slipProb := float64(rng.IntN(10)) / 20
		name := fmt.Sprintf("%d states, γ = %v, first reward %v, slip probability %v", stateCount, gamma, firstReward, slipProb)
		requireSolvedToPrecision(t, newCorridor(stateCount, gamma, firstReward, slipProb), "corridor: "+name)
		requireSolvedToPrecision(t, newRiverSwim(stateCount, gamma, firstReward), "RiverSwim: "+name)
	}
}

// Under the optimal policy, V(s) = V(300) λ^(300−s) far from state 0, where λ is the smaller root
// of λ = γ(0.8 + 0.2λ²), and V(300) = 1 + γ(0.8 + 0.2λ) V(300).
func TestSolveCorridorClosedForm(t *testing.T) {
	const gamma = 0.999
	lambda := (1 - math.Sqrt(1-0.64*gamma*gamma)) / (0.4 * gamma)
	lastValue := 1 / (1 - gamma*(0.8+0.2*lambda))
	v, _, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(newCorridor(301, gamma, 0.01, 0.2)), 1e-6, nil)
	require.NoError(t, err)
	for s := 50; s <= 300; s++ {
		require.InDelta(t, lastValue*math.Pow(lambda, float64(300-s)), v.Mid[s], 1e-6, "state %d", s)
	}
}

// Sweeps alone exceed the work budget on short cycles that are coupled by rare transitions, so the solver must switch to LU.
func TestSolveNearlyDecomposable(t *testing.T) {
	const clusterSize = 25
	rng := rand.New(rand.NewPCG(2, 2))
	largeModelCount := selectSize(2, 8)
	for i := range selectSize(12, 60) {
		stateCount := 900
		actionCount := 1
		gamma := 0.99999
		if i >= largeModelCount {
			stateCount = 300
			actionCount = 2
			gamma = 0.9999
		}
		table := mdp.Table{Gamma: gamma, States: make([][]mdp.Action, stateCount)}
		for row := range stateCount * actionCount {
			s := row / actionCount
			transitions := []mdp.Transition{{State: s/clusterSize*clusterSize + rng.IntN(clusterSize), Prob: 0.9999}, {State: rng.IntN(stateCount), Prob: 0.0001}}
			table.States[s] = append(table.States[s], mdp.Action{Reward: rng.Float64(), To: transitions})
		}
		requireConvergesWithinBudget(t, table.MustModel(), 1e-4, fmt.Sprint("model ", i))
	}
}

func TestCheckpointMonotonicity(t *testing.T) {
	// A two-state cycle with rewards 1 and 0 has values 4/3 and 2/3 at γ = 1/2.
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 1)}, {mdp.Sure(0, 0)}}}.MustModel()
	s := newSolver(certificate.NewOptimalityProblem(m), 0, certifyCentered)
	for _, estimate := range [][]float64{{1.333, 0.667}, {1000, 0}, {math.NaN(), 0}} {
		copy(s.w, estimate)
		s.certifyEstimate()
		s.updateCheckpoint()
	}
	assert.InDelta(t, 0.666, s.bestEstimate[0]-s.bestEstimate[1], 1e-12)
	for state, expected := range []float64{4.0 / 3, 2.0 / 3} {
		assert.LessOrEqual(t, s.lowerBound[state], expected)
		assert.Greater(t, s.lowerBound[state], expected-2e-3)
	}
}
