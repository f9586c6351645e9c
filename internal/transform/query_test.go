package transform

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// newLongFormQuery returns a query on one state with a continuing outcome of reward 1 and a terminated outcome of reward 3.
func newLongFormQuery() *mdp.Query {
	outcomes := []mdp.Outcome{{Prob: 0.5, Reward: 1}, {Prob: 0.5, Reward: 3, Terminated: true}}
	return &mdp.Query{Op: mdp.OpBackup, Model: mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{{Outcomes: outcomes}}}}.MustModel(), Values: []float64{7}}
}

func TestMapRewards(t *testing.T) {
	m, err := MapRewards(newLongFormQuery().Model, 0.25, func(reward float64) float64 { return -2 * reward })
	require.NoError(t, err)
	assert.Equal(t, 0.25, m.Gamma())
	assert.Equal(t, -4.0, m.Reward(0, 0))

	_, err = MapRewards(m, 0.25, func(float64) float64 { return math.NaN() })
	assert.Error(t, err)
}

func TestSimplifyOutcomes(t *testing.T) {
	q := newLongFormQuery()
	actual, changes := SimplifyOutcomes(q, mdp.Accepts{})
	assert.Len(t, changes, 2)
	assert.Equal(t, []mdp.Outcome{{Prob: 0.5, Reward: 2}, {State: 1, Prob: 0.5, Reward: 2}}, actual.Model.Outcomes(0, 0))
	assert.Equal(t, []float64{7, 0}, actual.Values)

	for name, accepts := range map[string]mdp.Accepts{
		"already accepted":    {Rewards: mdp.RewardsOnTransitions, Termination: mdp.TerminationAny, RepeatedSuccessors: true},
		"result not accepted": {MaxStates: 1},
	} {
		actual, changes = SimplifyOutcomes(q, accepts)
		assert.Same(t, q, actual, name)
		assert.Empty(t, changes, name)
	}
}

func TestToUndiscountedAddsTerminalState(t *testing.T) {
	m := mdp.Table{Gamma: 0.75, States: [][]mdp.Action{{mdp.Sure(2, 0)}}}.MustModel()
	q := ToUndiscounted(&mdp.Query{Op: mdp.OpEvaluate, Model: m, Policy: mdp.Uniform(m)})
	assert.Equal(t, mdp.CriterionTotal, q.Model.Criterion())
	assert.Equal(t, []mdp.Outcome{{Prob: 0.75, Reward: 2}, {State: 1, Prob: 0.25, Reward: 2}}, q.Model.Outcomes(0, 0))
	assert.Equal(t, mdp.Policy{{1}, {1}}, q.Policy)

	mustEndModel := ToMustEnd(q).Model
	assert.Equal(t, mdp.MustEnd, mustEndModel.Objective())
	assert.Equal(t, []mdp.Outcome{{Prob: 0.75, Reward: 2}, {State: 1, Prob: 0.25, Reward: 2, Terminated: true}}, mustEndModel.Outcomes(0, 0))
}

func TestToUndiscountedReusesTerminalState(t *testing.T) {
	action := mdp.Action{Reward: 2, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}
	m := mdp.Table{Gamma: 0.75, States: [][]mdp.Action{{mdp.Sure(0, 0)}, {action}}}.MustModel()
	actual := ToUndiscounted(&mdp.Query{Op: mdp.OpSolve, Model: m}).Model
	assert.Equal(t, 2, actual.States())
	assert.Equal(t, []mdp.Outcome{{Prob: 0.625, Reward: 2}, {State: 1, Prob: 0.375, Reward: 2}}, actual.Outcomes(1, 0))
}

func TestRemapInputs(t *testing.T) {
	m := mdp.Table{States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 1)}, {mdp.Sure(0, 0), mdp.Sure(0, 1)}}}.MustModel()
	q := &mdp.Query{Op: mdp.OpOccupancy, Model: m, Policy: mdp.Policy{{0.5, 0.5}, {0, 1}}, Start: []float64{0.25, 0.75}}
	RemapInputs(q, []int{1, 1, 0, 2})
	assert.Equal(t, []float64{0.75, 0, 0.25, 0}, q.Start)
	assert.Equal(t, mdp.Policy{{0, 1}, {0, 1}, {0.5, 0.5}, {1, 0}}, q.Policy)
}

func TestNewQuery(t *testing.T) {
	m := newLongFormQuery().Model
	source := InputSource{
		IncludeOptional: func() bool { return false },
		Values:          func() []float64 { return []float64{3} },
		Scalar:          func(mdp.Input) float64 { return 5 },
	}
	assert.Equal(t, &mdp.Query{Op: mdp.OpBackup, Model: m, Values: []float64{3}}, NewQuery(mdp.OpBackup, m, source))
	assert.Equal(t, &mdp.Query{Op: mdp.OpFiniteHorizon, Model: m, Horizon: 5, TerminalValues: []float64{3}}, NewQuery(mdp.OpFiniteHorizon, m, source))
}
