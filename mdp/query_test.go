package mdp_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// getValidInput returns the JSON of a valid value of input for twoStateModel.
func getValidInput(input mdp.Input) string {
	switch {
	case input.Axis == mdp.Scalar:
		return fmt.Sprint(input.Samples[0])
	case input.Axis == mdp.PerStateAction:
		return "[[0.25,0.75],[1.0,0.0]]"
	case input.Kind == mdp.KindProbability:
		return "[0.25,0.75]"
	}
	return "[-3.0,2.5]"
}

// buildRequest returns a request for op on twoStateModel with all inputs valid, except for the values in overrides.
func buildRequest(op mdp.Op, overrides map[mdp.Field]string) []byte {
	request := fmt.Appendf(nil, `{"op":%q,"model":%s`, op, twoStateModel)
	for _, input := range op.Inputs() {
		value, isOverridden := overrides[input.Field]
		if !isOverridden {
			value = getValidInput(input)
		}
		request = fmt.Appendf(request, ",%q:%s", input.Field, value)
	}
	return append(request, '}')
}

func TestQueryRoundTripAndClone(t *testing.T) {
	for _, op := range mdp.ListModelOps() {
		request := string(buildRequest(op, nil))
		q := decodeJSON[mdp.Query](t, request)
		clone := q.Clone()
		require.Equal(t, q, clone)
		incrementNumbers(reflect.ValueOf(clone))
		clone.Model.Sparse().Prob[0]++
		assert.JSONEq(t, request, encodeJSON(t, q))
		assert.JSONEq(t, request, string(q.MarshalRequest(mdp.Accepts{})))
	}
}

func TestRequestEncoding(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpFiniteHorizon, Model: decodeJSON[mdp.Model](t, twoStateModel), TerminalValues: []float64{0, 3}, Values: []float64{1, 1}}
	assert.Equal(t, `{"op":"finite_horizon","model":`+twoStateModel+`,"horizon":0,"terminal_values":[0.0,3.0]}`, string(q.MarshalRequest(mdp.Accepts{})))
}

func TestMissingInputs(t *testing.T) {
	for _, op := range mdp.ListModelOps() {
		for _, input := range op.Inputs() {
			err := json.Unmarshal(buildRequest(op, map[mdp.Field]string{input.Field: "null"}), new(mdp.Query))
			if op.Input(input.Field) == mdp.Optional {
				assert.NoError(t, err, op)
			} else {
				assert.ErrorContains(t, err, string(input.Field), op)
			}
		}
	}
}

func TestInvalidInputs(t *testing.T) {
	for _, op := range mdp.ListModelOps() {
		for _, input := range op.Inputs() {
			errorByValue := map[string]string{`"x"`: "expected a number"}
			switch {
			case input.Axis == mdp.Scalar:
				errorByValue[fmt.Sprint(input.Min-1)] = "is outside"
				errorByValue[fmt.Sprint(input.Max+1)] = "is outside"
			case input.Axis == mdp.PerStateAction:
				errorByValue["[0]"] = "1 entries for 2 states"
				errorByValue["[0,1]"] = "where it is unavailable"
				errorByValue["[2,0]"] = "the actions are 0 to 1"
				errorByValue["[[1],[1]]"] = "1 entries for 2 actions"
				errorByValue["[[1,1],[1,0]]"] = "sum to 2"
			case input.Kind == mdp.KindProbability:
				errorByValue["[1]"] = "1 entries for 2 states"
				errorByValue["[1,1]"] = "sum to 2"
				errorByValue["[2,-1]"] = "-1 is not a probability"
			default:
				errorByValue["[1]"] = "1 entries for 2 states"
				errorByValue["[0,null]"] = "[1] is NaN"
				errorByValue["[1e300,0]"] = "[0] is 1e+300"
			}
			for value, expected := range errorByValue {
				err := json.Unmarshal(buildRequest(op, map[mdp.Field]string{input.Field: value}), new(mdp.Query))
				assert.ErrorContains(t, err, string(input.Field), op)
				assert.ErrorContains(t, err, expected, op)
			}
		}
	}
}

func TestInputAccessors(t *testing.T) {
	var q mdp.Query
	inputs := mdp.OpFiniteHorizon.Inputs()
	inputs[0].SetScalar(&q, 3.9)
	*inputs[1].Vector(&q) = []float64{7}
	assert.Equal(t, mdp.Query{Horizon: 3, TerminalValues: []float64{7}}, q)
	assert.Equal(t, 3.0, inputs[0].Scalar(&q))
	assert.Equal(t, [][]float64{{7}}, q.Vectors(mdp.KindValue))
	assert.Empty(t, q.Vectors(mdp.KindProbability))
}

func TestQueryNormalization(t *testing.T) {
	start, policy := []float64{0.999999, 0}, mdp.Policy{{0.5, 0.500002}, {1, 0}}
	q := mdp.Query{Op: mdp.OpOccupancy, Model: decodeJSON[mdp.Model](t, twoStateModel), Start: start, Policy: policy}
	require.NoError(t, q.Validate())
	assert.Equal(t, []float64{1, 0}, q.Start)
	assert.Equal(t, []float64{0.999999, 0}, start)
	assert.InEpsilon(t, 0.5/1.000002, q.Policy[0][0], 1e-15)
	assert.Equal(t, []float64{0.5, 0.500002}, q.UnscaledPolicyRow(0))
	assert.InEpsilon(t, 3e-6, q.RescaleError(), 1e-9)

	q.Policy = mdp.Deterministic(q.Model, []int{1, 0})
	assert.Equal(t, []float64{0, 1}, q.UnscaledPolicyRow(0))
}

func FuzzQueryAndAnswer(f *testing.F) {
	f.Add(`{"op":"occupancy","model":` + twoStateModel + `,"policy":[[0.5,0.5],[1,null]],"start":[1,0],"values":[1,"NaN"],"policies":[[0,0],1]}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = json.Unmarshal([]byte(text), new(mdp.Answer)) // must not panic
		var q mdp.Query
		if json.Unmarshal([]byte(text), &q) != nil || q.Model == nil {
			return
		}
		assert.Equal(t, q.Model.Table(), decodeJSON[mdp.Query](t, encodeJSON(t, &q)).Model.Table())
	})
}

func TestPolicyFractionUnderflow(t *testing.T) {
	m := mdp.Table{Gamma: 1, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 0)}}}.MustModel()
	fraction, _ := new(big.Rat).SetString("1e-400")
	q := mdp.Query{Op: mdp.OpEvaluate, Model: m, Policy: mdp.Policy{{1, 0}}, PolicyFractions: [][]*big.Rat{{nil, fraction}}}
	assert.ErrorContains(t, q.Validate(), "policy[0][1] is a positive fraction below")
}
