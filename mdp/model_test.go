package mdp_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

const twoStateModel = `{"gamma":0.95,"states":2,"actions":2,"transitions":[[[[0,0.5],[1,0.5]],[[1,1.0]]],[[[1,1.0]],null]],"rewards":[[5.0,10.0],[-1.0,null]]}`

func decodeJSON[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, json.Unmarshal([]byte(text), value), text)
	return value
}

func encodeJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func ExampleTable() {
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
		{mdp.Sure(1, 0), {Reward: 0, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}},
		{mdp.Sure(2, 1), {}}, // the second action is unavailable
	}}.MustModel()
	text, _ := json.Marshal(m)
	fmt.Println(string(text))
	// Output: {"gamma":0.9,"states":2,"actions":2,"transitions":[[[[0,1.0]],[[0,0.5],[1,0.5]]],[[[1,1.0]],null]],"rewards":[[1.0,0.0],[2.0,null]]}
}

func ExampleModel_GoString() {
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
		{mdp.Sure(1, 0), {Reward: 2, To: []mdp.Transition{{0, 0.25}, {1, 0.75}}}},
		{mdp.Sure(-1, 1), {}},
	}}.MustModel()
	fmt.Printf("%#v\n", m)
	// Output:
	// mdp.Table{Gamma: 0.9, States: [][]mdp.Action{
	// 	{mdp.Sure(1, 0), {Reward: 2, To: []mdp.Transition{{0, 0.25}, {1, 0.75}}}},
	// 	{mdp.Sure(-1, 1), {}},
	// }}.MustModel()
}

func TestModelRoundTrip(t *testing.T) {
	m := decodeJSON[mdp.Model](t, `{"gamma":0.95,"transitions":[[[[0,0.5],[1,0.5]],[[1,1]]],[[[1,1]],null]],"rewards":[[5,10],[-1,null]]}`)
	assert.Equal(t, twoStateModel, encodeJSON(t, m))
	assert.Equal(t, mdp.Stats{MaxRowLength: 2, MaxReward: 10, MinReward: 1, HasUnavailableActions: true}, m.Stats())
	p, r := m.Dense()
	assert.Equal(t, [][][]float64{{{0.5, 0.5}, {0, 1}}, {{0, 1}, {0, 0}}}, p)
	assert.Equal(t, [][]float64{{5, 10}, {-1, math.Inf(-1)}}, r)
}

func TestModelOptionalKeysRoundTrip(t *testing.T) {
	const expected = `{"gamma":0.3333333333333333,"states":1,"actions":2,"transitions":[[[[0,1.0,0.6666666666666666,false]],[[0,1.0,2.0,true]]]],` +
		`"rewards":[[0.6666666666666666,2.0]],"start":[1.0],"state_names":["s"],"action_names":["a","b"],"negated_costs":true,"relative_bounds":true,` +
		`"gamma_fraction":["1/3"],"reward_fractions":["2/3",""]}`
	m := decodeJSON[mdp.Model](t, `{"gamma":"1/3","transitions":[[[[0,1]],[[0,1,2,1]]]],"rewards":[["2/3",null]],
		"start":1,"state_names":["s"],"action_names":["a","b"],"negated_costs":true,"relative_bounds":true}`)
	assert.Equal(t, expected, encodeJSON(t, m))
	assert.Equal(t, expected, encodeJSON(t, decodeJSON[mdp.Model](t, expected)))
}

func TestInvalidModelErrors(t *testing.T) {
	for _, test := range []struct{ gamma, transitions, rewards, expected string }{
		{"1.1", "[[[[0,1]]]]", "[[0]]", "gamma is 1.1"},
		{"-0.1", "[[[[0,1]]]]", "[[0]]", "gamma is -0.1"},
		{"true", "[[[[0,1]]]]", "[[0]]", "gamma: expected a number"},
		{"0.5", "[[[[0,0.9]]]]", "[[0]]", "state 0, action 0: the probabilities sum to 0.9"},
		{"0.5", "[[[[0,1.5],[0,-0.5]]]]", "[[0]]", "-0.5 is not a probability"},
		{"0.5", "[[[[1,1]]]]", "[[0]]", "next state 1 is out of range"},
		{"0.5", "[[[[-1,1]]]]", "[[0]]", "next state -1 is out of range"},
		{"0.5", "[[[[0.5,1]]]]", "[[0]]", "transitions[0][0][0][0]: expected an index, found 0.5"},
		{"0.5", "[[[[0,1,2]]]]", "[[0]]", "transitions[0][0][0]: expected [next state, probability] or"},
		{"0.5", "[[[[0,0.5],[0,0.5,1,true]]]]", "[[0]]", "transitions[0][0][1]: the outcomes of one action must all have"},
		{"0.5", "[[[[0,0.5,1,true],[0,0.5]]]]", "[[0]]", "transitions[0][0][1]: the outcomes of one action must all have"},
		{"0.5", "[[[[0,1,3,true]]]]", "[[4]]", "its outcomes have the mean reward 3"},
		{"0.5", "[[[[0,1]]]]", "null", `requires "transitions" and "rewards"`},
		{"0.5", "[[null]]", "[[null]]", "state 0 has no available action"},
		{"0.5", "[[[[0,1]]]]", "[[null]]", "the reward is NaN"},
		{"0.5", "[[[[0,1]],null]]", "[[0,1]]", "rewards[0][1]: the action has a reward but no transitions"},
		{"0.5", "[[[[0,1]]],[[[0,1]],null]]", "[[0],[0,0]]", "transitions[1]: lists 2 actions"},
		{"0.5", "[[[[0,1]]]]", "[[0,0]]", "rewards[0]: lists 2 rewards"},
		{"0.5", "[[[[0,1]]]]", "[[1e300]]", "exceed the limit"},
		{"0.5", "[]", "[]", "requires a state and an action"},
	} {
		text := fmt.Sprintf(`{"gamma":%s,"transitions":%s,"rewards":%s}`, test.gamma, test.transitions, test.rewards)
		assert.ErrorContains(t, json.Unmarshal([]byte(text), new(mdp.Model)), test.expected, text)
	}
}

func TestRowRescaling(t *testing.T) {
	buildModel := func(p float64) (*mdp.Model, error) {
		return mdp.Table{States: [][]mdp.Action{{{To: []mdp.Transition{{0, p}, {0, p}, {0, p}}}}}}.Model()
	}
	for p, expectedCount := range map[float64]int{0.3333333333333333: 0, 0.33333: 1} {
		m, err := buildModel(p)
		require.NoError(t, err)
		assert.Equal(t, expectedCount, m.Stats().RescaledRowCount)
		assert.InEpsilon(t, 1.0/3, m.Sparse().Prob[0], 1e-15)
		assert.Equal(t, []float64{p, p, p}, new(decodeJSON[mdp.Model](t, encodeJSON(t, m)).Sparse()).UnscaledProb())
	}
	_, err := buildModel(0.3333)
	assert.ErrorContains(t, err, "sum to 0.9999")
}

func TestUnscaledProbabilitiesMismatch(t *testing.T) {
	const text = `{"gamma":0,"transitions":[[[[0,0.5],[0,0.5]]]],"rewards":[[0]],"unscaled_probabilities":[0.25,0.75]}`
	assert.ErrorContains(t, json.Unmarshal([]byte(text), new(mdp.Model)), "state 0, action 0: unscaled_probabilities does not match")
}

func TestTableCopiesLabels(t *testing.T) {
	table := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0)}}, Start: []float64{0.999999}, StateNames: []string{"a"}}
	m := table.MustModel()
	table.StateNames[0] = "b"
	tableCopy := m.Table()
	tableCopy.Start[0] = 7
	tableCopy.StateNames[0] = "c"
	assert.Equal(t, mdp.Labels{Start: []float64{1}, StateNames: []string{"a"}}, m.Sparse().Labels)
	assert.Equal(t, []float64{0.999999}, table.Start)
}
