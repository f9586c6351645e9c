package modelfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func TestOutcomesPreserved(t *testing.T) {
	expected := []mdp.Outcome{{Prob: 0.1, Reward: 3, Terminated: true}, {Prob: 0.9}}
	for name, content := range map[string]string{
		"gym.json":      `{"P":{"0":{"0":[[0.1,0,3,true],[0.9,0,0,false]]}}}`,
		"native.json":   `{"transitions":[[[[0,0.1,3,true],[0,0.9,0,0]]]]}`,
		"protocol.json": `{"transitions":[[[[0,0.1,3,true],[0,0.9,0,false]]]],"rewards":[[0.3]]}`,
		"gym.csv":       "s,a,s',p,r,Done\n0,0,0,0.1,3,TRUE\n0,0,0,0.9,0,0\n",
		"terminal.csv":  "s,a,s',p,r,Done\n0,0,end,0.1,3,TRUE\n0,0,0,0.9,0,0\n",
		"native.npz": encodeNPZ(npyFixture{"indptr", "<i4", "2,", []int32{0, 2}}, npyFixture{"indices", "<i4", "2,", []int32{0, 0}},
			npyFixture{"data", "<f8", "2,", []float64{0.1, 0.9}}, npyFixture{"rewards", "<f8", "1, 1", []float64{0.3}},
			npyFixture{"outcome_rewards", "<i8", "2,", []int64{3, 0}}, npyFixture{"terminated", "|b1", "2,", []bool{true, false}}),
	} {
		file := loadModel(t, name, content)
		assert.Equal(t, 1, file.Model.States(), name)
		assert.Equal(t, expected, file.Model.Outcomes(0, 0), name)
		assert.InDelta(t, 0.3, file.Model.Reward(0, 0), 0, name)
		assert.Empty(t, file.Notes, name)
		assertRoundTrip(t, file.Model)
	}
}

func TestOutcomeArraysOmitted(t *testing.T) {
	sparseModel := loadModel(t, "a.csv", "s,a,s',p,r,done\n0,0,0,1/2,3,false\n0,0,1,0.5,3,false\n1,0,1,1,0,false\n").Model.Sparse()
	assert.Nil(t, sparseModel.OutcomeReward)
	assert.Nil(t, sparseModel.Terminated)
	assert.Zero(t, sparseModel.Fractions)
}

func TestExactRationals(t *testing.T) {
	// State 0 has a self-loop with probability 1/7 and reward 2/3: V = (2/21)/(1 − 0.9/7).
	for name, content := range map[string]string{
		"a.csv":      "s,a,s',p,r\n0,0,0,1/7,2/3\n0,0,1,6/7,0\n1,0,1,1,0\n",
		"a.mdp":      "states: 2 actions: 1\nT: 0\n1/7 6/7\n0 1\nR: 0 : 0 : 0 2/3",
		"a.pomdp":    "states: 2 actions: 1 observations: 3\nT: 0\n1/7 6/7\n0 1\nO: * uniform\nR: 0 : 0 : 0 : 1 2",
		"long.json":  `{"transitions":[[[[0,"1/7","2/3",false],[1,"6/7",0,false]]],[[[1,1,0,false]]]]}`,
		"short.json": `{"transitions":[[[[0,"1/7"],[1,"6\/7"]]],[[[1,1]]]],"rewards":[["2/21"],[0]]}`,
		"mixed.json": `{"transitions":[[[[0,"1/7"],[1,"6/7"]]],[[[1,1,0,true]]]],"rewards":[["2/21"],[null]]}`,
		"gym.json":   `{"0":{"0":[["1/7",0,"2/3",false],["6/7",0,0,true]]}}`,
		"dense.json": `{"P":[[["1/7","6/7"]],[[0,1]]],"R":["2/21",0]}`,
	} {
		file := loadModel(t, name, content)
		assert.Equal(t, "20/183", formatFirstExactValue(t, file.Model), name)
		assertRoundTrip(t, file.Model)
	}
	for name, content := range map[string]string{
		"a.mdp":  "discount: 2/3 states: 1 actions: 1\nT: * identity\nR: * : * : * 1",
		"a.json": `{"gamma":"2/3","transitions":[[[[0,1]]]],"rewards":[[1]]}`,
	} {
		file, err := Read(writeTempFile(t, name, content), Options{})
		require.NoError(t, err)
		assert.Equal(t, "3", formatFirstExactValue(t, file.Model), name)
		assertRoundTrip(t, file.Model)
		assert.Equal(t, "10", formatFirstExactValue(t, loadModel(t, name, content).Model), "Options.Gamma overrides the rational discount")
	}
}

func TestRationalPolicyEvaluation(t *testing.T) {
	file := loadModel(t, "a.csv", "s,a,s',p,r\n0,0,0,1,1\n0,1,0,1,0\n")
	q := &mdp.Query{Op: mdp.OpEvaluate, Model: file.Model}
	require.NoError(t, file.ReadPolicyInto(q, writeTempFile(t, "pi.json", `{"policy":[["1/7","6/7"]]}`)))
	v, _, err := oracle.WantedExactly(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, "10/7", v[0].RatString())
}

func TestInvalidOutcomeErrors(t *testing.T) {
	for expectedMessage, content := range map[string]string{
		"transitions[0][0][0]: expected [next state, probability] or":     `{"transitions":[[[[0,1,3]]]]}`,
		"transitions[0][0][0][4]: expected [next state, probability] or":  `{"transitions":[[[[0,1,3,true,1]]]]}`,
		"transitions[0][0][0][3]: expected true or false, found 2":        `{"transitions":[[[[0,1,3,2]]]]}`,
		`transitions[0][0][0][3]: expected true or false, found "no"`:     `{"transitions":[[[[0,1,3,"no"]]]]}`,
		"transitions[0][0][1]: the outcomes of one action must all":       `{"transitions":[[[[0,0.5,3,true],[0,0.5]]]],"rewards":[[3]]}`,
		"transitions[0][1]: the outcomes have no reward":                  `{"transitions":[[[[0,1,3,true]],[[0,1]]]]}`,
		"state 0, action 0: the reward is NaN":                            `{"transitions":[[[[0,1,null,true]]]]}`,
		"state 0, action 0: the reward is given as 4, but its outcomes":   `{"transitions":[[[[0,1,3,true]]]],"rewards":[[4]]}`,
		`transitions[0][0][0][1]: "1/0" is not a finite fraction`:         `{"transitions":[[[[0,"1/0",3,true]]]]}`,
		"probability_fractions has 1/3 at entry 0, where the model has 1": `{"transitions":[[[[0,1,3,true]]]],"probability_fractions":["1/3"]}`,
		"reward_fractions has 2 entries for 1 outcomes":                   `{"transitions":[[[[0,1,3,true]]]],"reward_fractions":["",""]}`,
		"gamma_fraction: expected 1 entries, found 0":                     `{"transitions":[[[[0,1,3,true]]]],"gamma_fraction":[]}`,
	} {
		_, err := Read(writeTempFile(t, "a.json", content), Options{Gamma: new(0.9)})
		assert.ErrorContains(t, err, expectedMessage)
	}
}

// The probabilities are in the ratio 1:6 and the rewards are 6 and −1, so the expected reward is exactly 0.
func TestExactRescaling(t *testing.T) {
	for _, rows := range []string{
		"0,loop,0,0.142857,6,0\n0,loop,0,0.857142,-1,0\n",
		"0,loop,0,142857/1000001,6,0\n0,loop,0,857142/1000001,-1,0\n",
	} {
		text := "state,action,next_state,probability,reward,terminated\n" + rows + "0,stop,0,1,0,1\n"
		file, err := Read(fileSet{"m.csv": text}.writeFiles(t, "m.csv"), Options{Gamma: new(1.0)})
		require.NoError(t, err)
		assert.Equal(t, 1, file.Model.Stats().RescaledRowCount)
		assert.Equal(t, "0", formatExactValues(t, file.Model))
		assert.Equal(t, "0 0", formatExactValues(t, file.Model.WithEndState()))
		for _, name := range []string{"m.json", "m.npz"} {
			convertedFile := convertModel(t, file.Model, name)
			assert.Empty(t, convertedFile.Notes)
			assert.Equal(t, "0", formatExactValues(t, convertedFile.Model), name)
		}
	}
}
