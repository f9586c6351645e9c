package mdp_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// fullReply has every output field, in the order and format of Answer.MarshalJSON.
const fullReply = `{"status":"not_converged","message":"iteration limit","values":[1.0,"-Infinity"],"policy":[[0.5,0.5],[1.0,0.0]],` +
	`"q":[[1.0,2.0]],"advantage":[[-1.0,0.0]],"occupancy":[[0.25,0.75]],"objective":0.0,"policies":[[1,0],[[0.0,1.0]]]}`

// incrementNumbers adds 1 to every number that is reachable from the exported fields of value.
func incrementNumbers(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		incrementNumbers(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			incrementNumbers(value.Index(i))
		}
	case reflect.Struct:
		for field, fieldValue := range value.Fields() {
			if field.IsExported() {
				incrementNumbers(fieldValue)
			}
		}
	case reflect.Float64:
		value.SetFloat(value.Float() + 1)
	case reflect.Int:
		value.SetInt(value.Int() + 1)
	}
}

func TestAnswerRoundTrip(t *testing.T) {
	a := decodeJSON[mdp.Answer](t, fullReply)
	assert.Equal(t, &mdp.Answer{
		Status: mdp.NotConverged, Message: "iteration limit",
		Values: []float64{1, math.Inf(-1)}, Policy: mdp.Decision{Mixed: mdp.Policy{{0.5, 0.5}, {1, 0}}},
		Q: [][]float64{{1, 2}}, Advantage: [][]float64{{-1, 0}}, Occupancy: [][]float64{{0.25, 0.75}}, Objective: new(0.0),
		Policies: []mdp.Decision{{Actions: []int{1, 0}}, {Mixed: mdp.Policy{{0, 1}}}},
	}, a)
	assert.Equal(t, fullReply, encodeJSON(t, a))
	assert.Equal(t, "{}", encodeJSON(t, &mdp.Answer{}))
}

func TestAnswerClone(t *testing.T) {
	a := decodeJSON[mdp.Answer](t, fullReply)
	clone := a.Clone()
	require.Equal(t, a, clone)
	incrementNumbers(reflect.ValueOf(clone))
	assert.NotEqual(t, a, clone)
	assert.Equal(t, fullReply, encodeJSON(t, a))
	assert.Equal(t, &mdp.Answer{}, new(mdp.Answer).Clone())
	assert.Nil(t, (*mdp.Answer)(nil).Clone())
}

func TestOutputDecodeErrors(t *testing.T) {
	for _, output := range mdp.Outputs() {
		a := decodeJSON[mdp.Answer](t, `{"`+string(output.Field)+`":[0,"x"]}`)
		assert.ErrorContains(t, a.DecodeError(output.Field), string(output.Field)+"[1]: expected a number")
		assert.Zero(t, reflect.ValueOf(output.Pointer(a)).Elem().Interface(), output.Field)
	}
	assert.ErrorContains(t, decodeJSON[mdp.Answer](t, `{"objective":[1,2]}`).DecodeError(mdp.FieldObjective), "expected one number, found 2")
	assert.Error(t, json.Unmarshal([]byte("[]"), new(mdp.Answer)))
}

func TestAnswerUnboxedValues(t *testing.T) {
	a := decodeJSON[mdp.Answer](t, `{"values":7,"policy":1.0,"q":[["-Inf",null]],"objective":[2],"status":["ok"]}`)
	assert.Equal(t, []float64{7}, a.Values)
	assert.Equal(t, []int{1}, a.Policy.Actions)
	assert.True(t, math.IsInf(a.Q[0][0], -1) && math.IsNaN(a.Q[0][1]))
	assert.Equal(t, new(2.0), a.Objective)
	assert.Equal(t, mdp.OK, a.Status)
}

func TestAnswerCapitalizedKeys(t *testing.T) {
	for text, expected := range map[string]mdp.Answer{
		`{"values":[1],"Status":"Optimal"}`:                     {Values: []float64{1}},
		`{"status":"ok","values":[1],"Status":"error"}`:         {Values: []float64{1}, Status: mdp.OK},
		`{"values":[1],"Values":"many","Q":"P","OBJECTIVE":[]}`: {Values: []float64{1}},
		`{"Values":[1],"Q":[[2]],"Status":"not_converged"}`:     {Values: []float64{1}, Q: [][]float64{{2}}, Status: mdp.NotConverged},
	} {
		assert.Equal(t, &expected, decodeJSON[mdp.Answer](t, text), text)
	}
}
