package transform

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestMergeRow(t *testing.T) {
	row := []mdp.Outcome{
		{State: 2, Prob: 0.125, Reward: 8},
		{State: 2, Prob: 0.25, Reward: 1, Terminated: true},
		{State: 0, Prob: 0.25},
		{State: 2, Prob: 0.375, Reward: 4},
	}
	expected := []mdp.Outcome{{State: 2, Prob: 0.5, Reward: 5}, row[1], row[2]}
	assert.Equal(t, expected, MergeRow(row))
	assert.Equal(t, expected, InsertOutcome(slices.Clone(row[:3]), row[3]))
	assert.Equal(t, row[:2], InsertOutcome(slices.Clone(row[:1]), row[1]))
}

func TestMergeOutcomesEdgeCases(t *testing.T) {
	assert.Equal(t, mdp.Outcome{Reward: 1}, MergeOutcomes(mdp.Outcome{Reward: 1}, mdp.Outcome{Reward: 2}), "zero probability")
	assert.Equal(t, mdp.Outcome{Prob: 1}, MergeOutcomes(mdp.Outcome{Prob: 0.75}, mdp.Outcome{Prob: 0.5}), "sum above 1")
}

func TestNormalize(t *testing.T) {
	assert.Equal(t, []float64{0.25, 0, 0.75}, NormalizeWeights([]float64{1, 0, 3}))
	assert.Equal(t, []float64{0, 0}, NormalizeWeights([]float64{0, 0}))
	assert.Equal(t, []mdp.Outcome{{Prob: 0.25}, {Prob: 0.75}}, NormalizeRow([]mdp.Outcome{{Prob: 1}, {Prob: 3}}))
	assert.Equal(t, []mdp.Outcome{{}}, NormalizeRow([]mdp.Outcome{{}}))
}

func TestEditRowsPreservesAvailability(t *testing.T) {
	table := mdp.Table{States: [][]mdp.Action{{{}, {Outcomes: []mdp.Outcome{{Prob: 1}}}}}}
	EditRows(table, func(int, int, []mdp.Outcome) []mdp.Outcome { return nil })
	assert.Equal(t, []mdp.Action{{}, {Outcomes: []mdp.Outcome{}}}, table.States[0])
}

func TestPermuteStates(t *testing.T) {
	newLongAction := func(successor int) mdp.Action {
		return mdp.Action{Outcomes: []mdp.Outcome{{State: successor, Prob: 1}}}
	}
	table := mdp.Table{States: [][]mdp.Action{{mdp.Sure(10, 1)}, {mdp.Sure(11, 1)}, {newLongAction(0)}}}
	PermuteStates(table, []int{1, 2, 0})
	assert.Equal(t, [][]mdp.Action{{newLongAction(1)}, {mdp.Sure(10, 2)}, {mdp.Sure(11, 2)}}, table.States)
	ReverseStates(table)
	assert.Equal(t, [][]mdp.Action{{mdp.Sure(11, 0)}, {mdp.Sure(10, 0)}, {newLongAction(1)}}, table.States)
}
