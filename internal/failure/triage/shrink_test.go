package triage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// drawModel returns a model with γ = 0.973. Each row has three outcomes with rewards from 1 to 1000, and the last is terminated.
func drawModel(seed uint64, stateCount, actionCount int) *mdp.Model {
	rng := rand.New(rand.NewPCG(seed, 0))
	table := mdp.Table{Gamma: 0.973, States: make([][]mdp.Action, stateCount)}
	for s := range stateCount {
		for range actionCount {
			var outcomes []mdp.Outcome
			for i, prob := range []float64{0.5625, 0.125, 0.3125} {
				outcomes = append(outcomes, mdp.Outcome{State: rng.IntN(stateCount), Prob: prob, Reward: 1 + 999*rng.Float64(), Terminated: i == 2})
			}
			table.States[s] = append(table.States[s], mdp.Action{Outcomes: outcomes})
		}
	}
	return table.MustModel()
}

func hasUnlimitedBudget() bool { return true }

// findMinimalQuery returns the last query that isFailing accepts while q is shrunk. It checks that no query is tried twice.
func findMinimalQuery(t *testing.T, q *mdp.Query, accepts mdp.Accepts, isFailing func(*mdp.Query) bool) *mdp.Query {
	t.Helper()
	require.True(t, isFailing(q), "isFailing(q) must be true for the initial query")
	initialJSON := marshalQuery(t, q)
	minimalQuery, isVisited := q, map[string]bool{initialJSON: true}
	minimizeQuery(q, accepts, hasUnlimitedBudget, func(candidate *mdp.Query) bool {
		queryJSON := marshalQuery(t, candidate)
		require.False(t, isVisited[queryJSON], "repeated query %s", queryJSON)
		isVisited[queryJSON] = true
		if !isFailing(candidate) {
			return false
		}
		minimalQuery = candidate
		return true
	})
	assert.Equal(t, initialJSON, marshalQuery(t, q), "the initial query must not be modified")
	return minimalQuery
}

func marshalQuery(t *testing.T, q *mdp.Query) string {
	t.Helper()
	queryJSON, err := q.MarshalJSON()
	require.NoError(t, err)
	return string(queryJSON)
}

func newSingleStateModel(gamma float64, actions ...mdp.Action) *mdp.Model {
	return mdp.Table{Gamma: gamma, States: [][]mdp.Action{actions}}.MustModel()
}

func TestMinimizeModel(t *testing.T) {
	selfLoop := mdp.Sure(0, 0)
	for name, c := range map[string]struct {
		isFailing func(m *mdp.Model) bool
		expected  *mdp.Model
	}{
		"any model":      {func(*mdp.Model) bool { return true }, newSingleStateModel(0.5, selfLoop)},
		"action count":   {func(m *mdp.Model) bool { return m.Actions() >= 3 }, newSingleStateModel(0.5, selfLoop, selfLoop, selfLoop)},
		"gamma":          {func(m *mdp.Model) bool { return m.Gamma() > 0.8 }, newSingleStateModel(0.9, selfLoop)},
		"initial gamma":  {func(m *mdp.Model) bool { return m.Gamma() > 0.95 }, newSingleStateModel(0.973, selfLoop)},
		"nonzero reward": {func(m *mdp.Model) bool { return m.Stats().MaxReward > 0 }, newSingleStateModel(0.5, mdp.Sure(1, 0))},
		"terminated flag": {
			func(m *mdp.Model) bool { return m.Stats().HasTermination },
			newSingleStateModel(0.5, mdp.Action{Outcomes: []mdp.Outcome{{Prob: 1, Terminated: true}}}),
		},
		"row length": {
			func(m *mdp.Model) bool { return m.Stats().MaxRowLength >= 2 },
			newSingleStateModel(0.5, mdp.Action{Outcomes: []mdp.Outcome{{Prob: 0.5}, {Prob: 0.5}}}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(5) {
				q := &mdp.Query{Op: mdp.OpSolve, Model: drawModel(seed, 30, 5)}
				actual := findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return c.isFailing(q.Model) })
				assert.Equal(t, c.expected.OutcomeTable(), actual.Model.OutcomeTable(), "seed %d", seed)
			}
		})
	}
}

func TestMinimizeStateCount(t *testing.T) {
	for _, stateCount := range []int{2, 7, 33} {
		q := &mdp.Query{Op: mdp.OpSolve, Model: drawModel(1, 50, 2)}
		m := findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return q.Model.States() >= stateCount }).Model
		assert.Equal(t, []int{stateCount, 1, 1}, []int{m.States(), m.Actions(), m.Stats().MaxRowLength})
		assert.Zero(t, m.Stats().MaxReward)
	}
}

func TestMinimizeRewardDigits(t *testing.T) {
	for threshold, expected := range map[float64]float64{0.5: 1, 50: 100, 110: 123, 123.2: 123.456} {
		q := &mdp.Query{Op: mdp.OpSolve, Model: newSingleStateModel(0.5, mdp.Sure(123.456, 0))}
		actual := findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return q.Model.Stats().MaxReward > threshold })
		assert.Equal(t, expected, actual.Model.Stats().MaxReward)
	}
}

func TestMinimizeStateRewards(t *testing.T) {
	accepts := mdp.DefaultAccepts()
	accepts.Rewards = mdp.RewardsOnStates
	q := &mdp.Query{Op: mdp.OpSolve, Model: newSingleStateModel(0.5, mdp.Sure(37, 0), mdp.Sure(37, 0))}
	actual := findMinimalQuery(t, q, accepts, func(q *mdp.Query) bool { return q.Model.Actions() == 2 && q.Model.Stats().MaxReward > 0 })
	assert.Equal(t, []float64{1, 1}, actual.Model.Sparse().Reward)
}

func TestMinimizeValues(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpGreedy, Model: drawModel(1, 5, 2), Values: []float64{3.3, 0.7, -41.9, 8.1, 2.6}}
	actual := findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return slices.Min(q.Values) < -10 })
	assert.Equal(t, []float64{-40}, actual.Values)
}

func TestMinimizeDistributions(t *testing.T) {
	q := &mdp.Query{
		Op: mdp.OpOccupancy, Model: drawModel(1, 3, 2),
		Policy: mdp.Policy{{0.25, 0.75}, {0.625, 0.375}, {0.125, 0.875}}, Start: []float64{0.25, 0.625, 0.125},
	}
	actual := findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return q.Model.States() == 3 && q.Model.Actions() == 2 })
	assert.Equal(t, mdp.Policy{{0, 1}, {1, 0}, {0, 1}}, actual.Policy)
	assert.Equal(t, []float64{0, 1, 0}, actual.Start)

	actual = findMinimalQuery(t, q, mdp.DefaultAccepts(), func(q *mdp.Query) bool { return !q.Policy.IsDeterministic() })
	assert.Equal(t, mdp.Policy{{0.25, 0.75}}, actual.Policy)
	assert.Equal(t, []float64{1}, actual.Start)
}

func newHorizonQuery(horizon int) *mdp.Query {
	return &mdp.Query{Op: mdp.OpFiniteHorizon, Model: newSingleStateModel(0.5, mdp.Sure(1, 0)), Horizon: horizon, TerminalValues: []float64{2.5}}
}

func TestMinimizeHorizon(t *testing.T) {
	for _, horizon := range []int{1, 2, 13} {
		actual := findMinimalQuery(t, newHorizonQuery(130), mdp.DefaultAccepts(), func(q *mdp.Query) bool { return q.Horizon >= horizon })
		assert.Equal(t, horizon, actual.Horizon)
		assert.Equal(t, []float64{0}, actual.TerminalValues)
	}
}

func TestSimplifyScalarParameter(t *testing.T) {
	// No op has a scalar parameter, so the test uses the horizon's row of the field table with that kind.
	inputs := mdp.OpFiniteHorizon.Inputs()
	input := inputs[slices.IndexFunc(inputs, func(input mdp.Input) bool { return input.Field == mdp.FieldHorizon })]
	input.Kind = mdp.KindParameter
	for threshold, expected := range map[int]int{0: 0, 1: 1, 2: 1000, 1001: 1230, 1231: 1234} {
		s := newShrinker(newHorizonQuery(1234), mdp.DefaultAccepts(), hasUnlimitedBudget, func(q *mdp.Query) bool { return q.Horizon >= threshold })
		s.simplifyScalar(input)
		assert.Equal(t, expected, s.smallestQuery.Horizon)
	}
}

func TestMinimizeBudget(t *testing.T) {
	callCount := 0
	minimizeQuery(&mdp.Query{Op: mdp.OpSolve, Model: drawModel(1, 30, 5)}, mdp.DefaultAccepts(), func() bool { return callCount < 3 }, func(*mdp.Query) bool {
		callCount++
		return false
	})
	assert.Equal(t, 3, callCount)
}

func TestRemoveStates(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpLP, Start: []float64{0, 1, 0}, Model: mdp.Table{Gamma: 0.5, States: [][]mdp.Action{
		{mdp.Sure(1, 1)}, {mdp.Sure(10, 2)}, {mdp.Sure(100, 2)},
	}}.MustModel()}
	for mode, expectedAction := range map[redirectionMode]mdp.Action{
		redirectToSelf: mdp.Sure(1, 0), redirectToSuccessor: mdp.Sure(1, 1), redirectWithReward: mdp.Sure(11, 1),
	} {
		actual, err := editQuery(q, func(e *queryEditor) { e.removeStates(1, 2, mode) })
		require.NoError(t, err)
		expected := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{expectedAction}, {mdp.Sure(100, 1)}}}.MustModel()
		assert.Equal(t, expected.OutcomeTable(), actual.Model.OutcomeTable())
		assert.Equal(t, []float64{1, 0}, actual.Start)
	}
}

func TestRemoveOnlyAvailableAction(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpEvaluate, Model: newSingleStateModel(0.5, mdp.Action{}, mdp.Sure(7, 0)), Policy: mdp.Policy{{0, 1}}}
	actual, err := editQuery(q, func(e *queryEditor) { e.removeActions(1, 2) })
	require.NoError(t, err)
	assert.Equal(t, newSingleStateModel(0.5, mdp.Sure(7, 0)).OutcomeTable(), actual.Model.OutcomeTable())
	assert.Equal(t, mdp.Policy{{1}}, actual.Policy)
}

func TestShrinkTemperature(t *testing.T) {
	table := drawModel(1, 5, 3).Table()
	table.Regularization = mdp.Regularization{Temperature: 0.037, Regularizer: mdp.RegularizerKLUniform}
	q := &mdp.Query{Op: mdp.OpSolve, Model: table.MustModel()}
	hasOverflow := func(q *mdp.Query) bool { return q.Model.Stats().MaxReward/q.Model.Temperature() > 710 }
	for _, expectedTemperature := range []float64{1, 0.2} {
		m := findMinimalQuery(t, q, mdp.Accepts{Regularizer: mdp.RegularizerKLUniform, TemperatureMax: expectedTemperature}, hasOverflow).Model
		assert.Equal(t, mdp.Regularization{Temperature: expectedTemperature, Regularizer: mdp.RegularizerKLUniform}, m.Sparse().Regularization)
		assert.Equal(t, 1, m.States())
	}
}
