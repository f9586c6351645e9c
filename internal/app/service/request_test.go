package service

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// In state 0 of testModelFormat, action 0 is a self-loop with reward 0.5 and action 1 moves to state 1 with reward 0.
// State 1 is absorbing, with rewards 2 and 1. At γ = 0.5, V* = (2, 4) and the optimal policy is (1, 0).
const testModelFormat = `"model": {"P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], "R": [[0.5, 0], [2, 1]] %s}, "order": "SAS", "gamma": 0.5`

func runRequest(t *testing.T, modelMembers, members string) (report.Result, error) {
	t.Helper()
	var request Request
	require.NoError(t, json.Unmarshal([]byte("{"+fmt.Sprintf(testModelFormat, modelMembers)+", "+members+"}"), &request, json.RejectUnknownMembers(true)))
	job, err := request.Load()
	if err != nil {
		return nil, err
	}
	return job.Run(t.Context(), option.Ref.String)
}

func encodeResult(t *testing.T, result report.Result) (text string, answer mdp.Answer) {
	t.Helper()
	var output strings.Builder
	require.NoError(t, result.WriteJSON(&output))
	require.NoError(t, answer.UnmarshalJSON([]byte(output.String())))
	return output.String(), answer
}

func TestRequestOps(t *testing.T) {
	tests := map[mdp.Op]struct {
		inputs          string
		expected        mdp.Answer
		incorrectAnswer string
	}{
		mdp.OpSolve:         {`{}`, mdp.Answer{Values: []float64{2, 4}, Policy: newPolicy(1, 0)}, `{"policy": [0, 0]}`},
		mdp.OpEvaluate:      {`{"policy": [0, 1]}`, mdp.Answer{Values: []float64{1, 2}}, `{"values": [2, 4]}`},
		mdp.OpBackup:        {`{"values": [10, 20]}`, mdp.Answer{Values: []float64{10, 12}}, `{"values": [10, 11]}`},
		mdp.OpGreedy:        {`{"values": [10, 0]}`, mdp.Answer{Policy: newPolicy(0, 0)}, `{"policy": [1, 0]}`},
		mdp.OpOccupancy:     {`{"policy": [1, 0], "start": [1, 0]}`, mdp.Answer{Occupancy: [][]float64{{0, 0.5}, {0.5, 0}}}, `{"occupancy": [[1, 0], [0, 0]]}`},
		mdp.OpLP:            {`{"start": [0.5, 0.5]}`, mdp.Answer{Values: []float64{2, 4}, Occupancy: [][]float64{{0, 0.25}, {0.75, 0}}, Objective: new(3.0)}, `{"values": [3, 5]}`},
		mdp.OpFiniteHorizon: {`{"horizon": 2, "terminal_values": [0, 0]}`, mdp.Answer{Values: []float64{1, 3}, Policies: []mdp.Decision{newPolicy(1, 0), newPolicy(0, 0)}}, `{"values": [0.5, 2]}`},
		mdp.OpFiniteHorizonOccupancy: {
			`{"policy": [[[0, 1], [1, 0]], [[1, 0], [0, 1]]], "start": [1, 0], "horizon": 2}`, mdp.Answer{Occupancy: [][]float64{{0, 1}, {0, 0.5}}}, `{"occupancy": [1, 1]}`,
		},
	}
	for op, test := range tests {
		t.Run(string(op), func(t *testing.T) {
			members := fmt.Sprintf(`"op": %q, "inputs": %s`, op, test.inputs)
			result, err := runRequest(t, "", members)
			require.NoError(t, err)
			assert.Equal(t, oracle.Pass, result.GetVerdict())
			text, actual := encodeResult(t, result)
			assert.InDeltaSlice(t, append(test.expected.Values, 0), append(actual.Values, 0), DefaultEpsilon)
			assert.Equal(t, test.expected.Policy, actual.Policy)
			assert.Equal(t, test.expected.Policies, actual.Policies)
			assert.InDeltaSlice(t, append(slices.Concat(test.expected.Occupancy...), 0), append(slices.Concat(actual.Occupancy...), 0), 1e-12)
			assert.Equal(t, test.expected.Objective, actual.Objective)

			for answer, expected := range map[string]oracle.Verdict{text: oracle.Pass, test.incorrectAnswer: oracle.Fail} {
				result, err = runRequest(t, "", members+`, "print_error": 0, "answer": `+answer)
				require.NoError(t, err)
				assert.Equal(t, expected, result.GetVerdict(), answer)
			}
		})
	}
}

func TestRequestCosts(t *testing.T) {
	// The costs are −R, so the backup of the costs (−10, −20) is the negated backup of (10, 20).
	result, err := runRequest(t, `, "negated_costs": true`, `"op": "backup", "inputs": {"values": [-10, -20]}`)
	require.NoError(t, err)
	_, actual := encodeResult(t, result)
	assert.Equal(t, []float64{-10, -12}, actual.Values)
}

func TestRequestErrors(t *testing.T) {
	for _, test := range []struct {
		members         string
		expectedKind    ErrorKind
		expectedMessage string
	}{
		{`"epsilon": 0`, InvalidRequest, "epsilon must be a positive number"},
		{`"from": "0"`, InvalidRequest, `"answer" is missing`},
		{`"exact": true, "op": "lp"`, InvalidRequest, "apply only when"},
		{`"q": true, "answer": [2, 4]`, InvalidRequest, "apply only when"},
		{`"from": "7", "answer": {"values": [2, 4]}`, InvalidRequest, `from is "7"`},
		{`"op": "finite_horizon_occupancy", "epsilon": 0.1, "answer": {"occupancy": [1, 0]}`, InvalidRequest, "may have only rounding error"},
		{`"format": "abc"`, InvalidModel, "abc"},
		{`"op": "unknown_op"`, InvalidInput, `"unknown_op"`},
		{`"op": "evaluate"`, InvalidInput, `requires the input "policy"`},
		{`"inputs": {"horizon": 3}`, InvalidInput, `does not have the inputs ["horizon"]`},
		{`"op": "finite_horizon", "inputs": {"horizon": 1.5, "terminal_values": [0, 0]}`, InvalidInput, "1.5 is not a valid horizon"},
		{`"op": "finite_horizon", "inputs": {"horizon": null, "terminal_values": [0, 0]}`, InvalidInput, "null is not a valid horizon"},
		{`"op": "backup", "inputs": {"values": [1]}`, InvalidInput, "values"},
		{`"answer": "missing.json"`, InvalidAnswer, "missing.json"},
	} {
		_, err := runRequest(t, "", test.members)
		var actual *Error
		require.ErrorAs(t, err, &actual, test.members)
		assert.Equal(t, test.expectedKind, actual.Kind, test.members)
		assert.ErrorContains(t, err, test.expectedMessage)
	}
}
