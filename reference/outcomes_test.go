package reference

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestSolversWithOutcomes(t *testing.T) {
	// In state 0, action 0 has value −1/(1 − 0.9) = −10. Action 1 terminates with probability 0.5,
	// so V(1) does not contribute: V(0) = 0.5(−1 + 0.9V(0)) + 0.5(−5) = −60/11.
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
		{mdp.Sure(-1, 0), {Outcomes: []mdp.Outcome{{State: 0, Prob: 0.5, Reward: -1}, {State: 1, Prob: 0.5, Reward: -5, Terminated: true}}}},
		{mdp.Sure(-7, 1), {}},
	}}.MustModel()
	ctx := t.Context()
	for name, solveModel := range map[string]func() (Solution, error){
		"value iteration":           func() (Solution, error) { return ValueIteration(ctx, m, 1e-9) },
		"Gauss-Seidel":              func() (Solution, error) { return GaussSeidel(ctx, m, 1e-9) },
		"modified policy iteration": func() (Solution, error) { return ModifiedPolicyIteration(ctx, m, 1e-9, 3) },
		"policy iteration":          func() (Solution, error) { return PolicyIteration(ctx, m) },
		"enumeration":               func() (Solution, error) { return Enumerate(ctx, m) },
		"dual LP":                   func() (Solution, error) { return DualLP(ctx, m) },
	} {
		solution, err := solveModel()
		require.NoError(t, err, name)
		assert.InDeltaSlice(t, []float64{-60.0 / 11, -70}, solution.Values, 1e-9, name)
		assert.Equal(t, []int{1, 0}, solution.Policy, name)
	}
	d, err := PrimalLP(ctx, m, []float64{1, 0})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0, 0.1 / 0.55, 0, 0}, slices.Concat(d...), 1e-12)

	mean, _, err := MonteCarlo(ctx, m, mdp.Deterministic(m, []int{1, 0}), 0, Sampling{20_000, 100, 1e-6}, rand.New(rand.NewPCG(1, 2)))
	require.NoError(t, err)
	assert.InDelta(t, -60.0/11, mean, 0.05)
}

func TestModifiedPolicyIterationTerminationBound(t *testing.T) {
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{{{Outcomes: []mdp.Outcome{{Prob: 0.5, Reward: 1}, {Prob: 0.5, Reward: 1, Terminated: true}}}}}}.MustModel()
	solution, err := ModifiedPolicyIteration(t.Context(), m, 1e-9, 3)
	require.NoError(t, err)
	assert.InDelta(t, 1/0.55, solution.Values[0], 1e-9)
}

func TestTotalValueIteration(t *testing.T) {
	// retryAction costs 1 and terminates with probability 1/4, so its value is −4. exitAction
	// costs 5.
	retryAction := mdp.Action{Outcomes: []mdp.Outcome{{Prob: 0.75, Reward: -1}, {Prob: 0.25, Reward: -1, Terminated: true}}}
	exitAction := mdp.Action{Outcomes: []mdp.Outcome{{Prob: 1, Reward: -5, Terminated: true}}}
	solution, err := TotalValueIteration(t.Context(), mdp.Table{Gamma: 1, States: [][]mdp.Action{{exitAction, retryAction}}}.MustModel(), 1e-9)
	require.NoError(t, err)
	assert.InDelta(t, -4, solution.Values[0], 4e-9)
	assert.Equal(t, []int{1}, solution.Policy)
}
