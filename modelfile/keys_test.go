package modelfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// The JSON members of a one-state model whose self-loop has reward 1, in each layout.
const (
	nativeSelfLoopJSON    = `"gamma": 0.5, "transitions": [[[[0, 1]]]], "rewards": [[1]]`
	denseSelfLoopJSON     = `"gamma": 0.5, "P": [[[1]]], "R": [[1]]`
	gymnasiumSelfLoopJSON = `"gamma": 0.5, "P": {"0": {"0": [[1, 0, 1, false]]}}`
	pairSelfLoopJSON      = `"beta": 0.5, "Q": [[1]], "R": [1], "s_indices": [0], "a_indices": [0]`
)

func TestInapplicableKeysAndOptions(t *testing.T) {
	for _, test := range []struct {
		members         string
		options         Options
		expectedMessage string
	}{
		{members: nativeSelfLoopJSON + `, "objective": "average"`, expectedMessage: `objective is "average"`},
		{members: nativeSelfLoopJSON + `, "objective": 3`, expectedMessage: `"objective"`},
		{members: denseSelfLoopJSON + `, "objective": "average"`, expectedMessage: `objective is "average"`},
		{members: denseSelfLoopJSON + `, "terminated": [[[true]]]`, expectedMessage: `"terminated" does not apply`},
		{members: denseSelfLoopJSON + `, "s_indices": [0]`, expectedMessage: `"s_indices" does not apply`},
		{members: denseSelfLoopJSON + `, "states": 2`, expectedMessage: `"states" is 2, but the model has 1`},
		{members: gymnasiumSelfLoopJSON + `, "rewards": [[2]]`, expectedMessage: `"rewards" does not apply`},
		{members: `"gamma": 0.9, "model": {` + nativeSelfLoopJSON + `}`, expectedMessage: `"gamma" is outside "model"`},
		{members: `"criterion": "total", "model": {` + nativeSelfLoopJSON + `}`, expectedMessage: `"criterion" is outside "model"`},
		{members: denseSelfLoopJSON + `, "criterion": 1`, expectedMessage: `"criterion" must be a string`},
		{members: `"op": "solve", "criterion": "average", "model": {` + nativeSelfLoopJSON + `}`, expectedMessage: `unknown key "criterion"`},
		{members: `"transitions": [{"s": 0, "a": 0, "next": 0, "p": 1, "r": 1}]`, expectedMessage: "list of transition records"},
		{members: `"data": [{"s": 0, "a": 0, "next": 0, "p": 1, "r": 1}]`, expectedMessage: `jq '.["data"]'`},
		{members: nativeSelfLoopJSON + `, "unscaled_probabilities": [0.5]`, expectedMessage: "unscaled_probabilities does not match"},
		{nativeSelfLoopJSON, Options{Order: "ASS"}, "order=ASS applies only"},
		{pairSelfLoopJSON, Options{Order: "SAS"}, "order=SAS applies only"},
		{nativeSelfLoopJSON, Options{Objective: mdp.MustEnd}, "objective applies only"},
		{nativeSelfLoopJSON, Options{Labels: "m.lab"}, "labels applies only"},
		{nativeSelfLoopJSON, Options{Rewards: []string{"m.srew"}}, "rewards applies only"},
		{nativeSelfLoopJSON, Options{Gamma: new(1.0), Objective: "average"}, `objective is "average"`},
	} {
		_, err := Read(fileSet{"m.json": "{" + test.members + "}"}.writeFiles(t, "m.json"), test.options)
		assert.ErrorContains(t, err, test.expectedMessage, test.members)
	}
	_, err := Read(checkerFileSets["m.tra"].writeFiles(t, "m.tra"), Options{Property: `Pmax=? [F "goal"]`, Rewards: []string{"missing.srew"}})
	assert.ErrorContains(t, err, "missing.srew")
}

func TestCommonKeys(t *testing.T) {
	for _, members := range []string{nativeSelfLoopJSON, denseSelfLoopJSON, gymnasiumSelfLoopJSON, pairSelfLoopJSON} {
		text := "{" + members + `, "negated_costs": true, "objective": "must_end", "states": 1, "data": 0}`
		file, err := Read(fileSet{"m.json": text}.writeFiles(t, "m.json"), Options{})
		require.NoError(t, err, members)
		assert.Equal(t, "-2", formatExactValues(t, file.Model), members)
		assert.EqualValues(t, "must_end", file.Model.Objective(), members)
		assert.Equal(t, []string{`The key "data" is not used.`}, file.Notes, members)
	}
}
