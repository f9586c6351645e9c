package mdp_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

var episodicModel = mdp.Table{Gamma: 0.5, States: [][]mdp.Action{
	{{Outcomes: []mdp.Outcome{{State: 0, Prob: 0.25, Reward: -4}, {State: 1, Prob: 0.75, Reward: 20, Terminated: true}}}},
	{mdp.Sure(-1, 0)},
}}.MustModel()

func ExampleModel_Outcomes() {
	fmt.Println(episodicModel.Outcomes(0, 0), episodicModel.Reward(0, 0))
	fmt.Println(episodicModel.Dense())
	fmt.Println(episodicModel.WithEndState().Dense())
	// Output:
	// [{0 0.25 -4 false} {1 0.75 20 true}] 14
	// [[[0.25 0]] [[1 0]]] [[14] [-1]]
	// [[[0.25 0 0.75]] [[1 0 0]] [[0 0 1]]] [[14] [-1] [0]]
}

func TestRequestOutcomeForm(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(3, 0)}}}.MustModel()}
	for accepts, expected := range map[mdp.Accepts]string{
		{}:                                      `[[[[0,1.0]]]],"rewards":[[3.0]]`,
		{Rewards: mdp.RewardsOnStates}:          `[[[[0,1.0]]]],"rewards":[[3.0]]`,
		{Rewards: mdp.RewardsOnTransitions}:     `[[[[0,1.0,3.0,false]]]],"rewards":[[3.0]]`,
		{Termination: mdp.TerminationAbsorbing}: `[[[[0,1.0,3.0,false]]]],"rewards":[[3.0]]`,
	} {
		assert.Contains(t, string(q.MarshalRequest(accepts)), expected)
	}
}

func TestAcceptsOutcomeRefusal(t *testing.T) {
	absorbingModel := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{
		{{Outcomes: []mdp.Outcome{{State: 1, Prob: 1, Reward: 1, Terminated: true}}}, mdp.Sure(0, 0)},
		{mdp.Sure(0, 1), mdp.Sure(0, 1)},
	}}.MustModel()
	absorbingAccepts := mdp.Accepts{Termination: mdp.TerminationAbsorbing}
	for _, test := range []struct {
		accepts  mdp.Accepts
		query    mdp.Query
		expected string
	}{
		{mdp.Accepts{}, mdp.Query{Model: absorbingModel}, "accepts.termination is none"},
		{absorbingAccepts, mdp.Query{Model: absorbingModel}, ""},
		{absorbingAccepts, mdp.Query{Model: absorbingModel, Values: []float64{7, 0}}, ""},
		{absorbingAccepts, mdp.Query{Model: absorbingModel, Values: []float64{0, 7}}, "accepts.termination is absorbing"},
		{absorbingAccepts, mdp.Query{Model: absorbingModel, Op: mdp.OpOccupancy}, "accepts.termination is absorbing"},
		{absorbingAccepts, mdp.Query{Model: episodicModel}, "accepts.termination is absorbing"},
		{mdp.Accepts{Termination: mdp.TerminationAny}, mdp.Query{Model: episodicModel}, "accepts.rewards is action"},
		{mdp.Accepts{Termination: mdp.TerminationAny, Rewards: mdp.RewardsOnStates}, mdp.Query{Model: absorbingModel}, "accepts.rewards is state"},
		{mdp.Accepts{Termination: mdp.TerminationAny, RewardSign: mdp.Nonnegative}, mdp.Query{Model: absorbingModel}, ""},
		{mdp.Accepts{Termination: mdp.TerminationAny, RewardSign: mdp.Nonpositive}, mdp.Query{Model: absorbingModel}, "accepts.reward_sign"},
		{mdp.Accepts{Termination: mdp.TerminationAny, Rewards: mdp.RewardsOnTransitions}, mdp.Query{Model: episodicModel}, ""},
	} {
		unsupportedReason := test.accepts.Refusal(&test.query)
		assert.Contains(t, unsupportedReason, test.expected)
		assert.Equal(t, test.expected == "", unsupportedReason == "", unsupportedReason)
	}
}
