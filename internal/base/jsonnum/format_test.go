package jsonnum_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

func TestAppendNumbers(t *testing.T) {
	v := []float64{0, -3, 0.1, 1e-5, 9e-6, 1e15, 1e16, math.NaN(), math.Inf(1), math.Inf(-1)}
	const finiteText = "0.0,-3.0,0.1,0.00001,9e-06,1000000000000000.0,1e+16"
	assert.Equal(t, "["+finiteText+`,null,"Infinity","-Infinity"]`, string(jsonnum.AppendVector(nil, v)))
	assert.Equal(t, "[["+finiteText+",null,null,null],[]]", string(jsonnum.AppendMatrix(nil, [][]float64{v, nil})))
}

func TestAppendKey(t *testing.T) {
	assert.Equal(t, `{"a":`, string(jsonnum.AppendKey([]byte("{"), "a")))
	assert.Equal(t, `{"a":1,"b":`, string(jsonnum.AppendKey([]byte(`{"a":1`), "b")))
}

func TestIndentRows(t *testing.T) {
	row := "[" + strings.Repeat("1.0,", 30) + "1e+16]"
	actual := jsonnum.IndentRows([]byte(`{"z":{"b":1.0},"matrix":[` + row + "," + row + `],"vector":` + row + "}"))
	assert.Equal(t, strings.ReplaceAll(`{
  "z": {"b":1.0},
  "matrix": [
    ROW,
    ROW
  ],
  "vector": ROW
}
`, "ROW", row), string(actual))
}

func TestFormatInline(t *testing.T) {
	assert.Equal(t, `{"a": 1e-6, "b": 0.001, "c": 10.0001}`, jsonnum.FormatInline(map[string]float64{"a": 1e-6, "b": 1e-3, "c": 10.0001}))
}

func TestFormatNumber(t *testing.T) {
	for x, expected := range map[float64]string{math.Copysign(0, -1): "0", 2.0 / 3: "0.667", math.Inf(1): "Infinity", math.Inf(-1): "-Infinity"} {
		assert.Equal(t, expected, jsonnum.FormatNumber(x, 3))
	}
}

func TestJoinObjects(t *testing.T) {
	actual, err := jsonnum.JoinObjects(struct{}{}, map[string]int{"b": 1}, struct{}{}, json.RawMessage(`{"a":1.0}`))
	require.NoError(t, err)
	assert.Equal(t, `{"b":1,"a":1.0}`, string(actual))
	_, err = jsonnum.JoinObjects(map[string]float64{"a": math.NaN()})
	assert.ErrorContains(t, err, "NaN")
}

func TestFilterProtocolKeys(t *testing.T) {
	firstValue, secondValue := json.RawMessage("1"), json.RawMessage("2")
	assert.Equal(t, jsonnum.Members{"values": firstValue, "policy": secondValue},
		jsonnum.Members{"values": firstValue, "Values": secondValue, "Policy": secondValue, "Q": secondValue}.FilterProtocolKeys("values", "policy"))
	assert.Equal(t, jsonnum.Members{"values": firstValue, "q": secondValue}, jsonnum.Members{"Values": firstValue, "Q": secondValue}.FilterProtocolKeys("values"))
}
