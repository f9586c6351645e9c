package mdp_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func buildSoftTable(gamma, temperature float64, regularizer mdp.Regularizer) mdp.Table {
	return mdp.Table{Gamma: gamma, Temperature: temperature, Regularizer: regularizer, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 0)}}}
}

func TestRegularizationRoundTrip(t *testing.T) {
	m := buildSoftTable(0.5, 0.25, "").MustModel()
	text := encodeJSON(t, m)
	assert.Regexp(t, `^\{"format":2,"model":"format 2","gamma":0\.5,"temperature":0\.25,"regularizer":"entropy",`, text)
	for _, modelCopy := range []*mdp.Model{decodeJSON[mdp.Model](t, text), m.Table().MustModel()} {
		assert.Equal(t, mdp.Regularization{Temperature: 0.25, Regularizer: mdp.RegularizerEntropy}, modelCopy.Sparse().Regularization)
	}
}

func TestRegularizationErrors(t *testing.T) {
	for members, expectedError := range map[string]string{
		`"gamma":0.5,"temperature":-1`:                       "temperature is -1",
		`"gamma":0.5,"temperature":"high"`:                   "temperature",
		`"gamma":0.5,"regularizer":"entropy"`:                "requires a positive temperature",
		`"gamma":0.5,"temperature":1,"regularizer":"none"`:   "regularizer is none",
		`"gamma":0.5,"temperature":1,"regularizer":"sparse"`: `regularizer is "sparse"`,
		`"criterion":"average","temperature":1`:              "no regularization",
	} {
		err := json.Unmarshal([]byte(`{`+members+`,"transitions":[[[[0,1]]]],"rewards":[[1]]}`), new(mdp.Model))
		assert.ErrorContains(t, err, expectedError, members)
	}
}

func TestRegularizedOpsAtGammaOne(t *testing.T) {
	m := buildSoftTable(1, 1, "").MustModel()
	for op, isValid := range map[mdp.Op]bool{mdp.OpSolve: false, mdp.OpBackup: false, mdp.OpFiniteHorizon: true} {
		q := mdp.Query{Op: op, Model: m, Values: []float64{0}, TerminalValues: []float64{0}, Horizon: 1}
		if isValid {
			assert.NoError(t, q.Validate(), op)
		} else {
			assert.ErrorContains(t, q.Validate(), "only over a finite horizon", op)
		}
	}
}

func TestRegularizationRefusal(t *testing.T) {
	softAccepts := mdp.Accepts{Regularizer: mdp.RegularizerEntropy}
	for _, test := range []struct {
		accepts     mdp.Accepts
		op          mdp.Op
		temperature float64
		regularizer mdp.Regularizer
		isAccepted  bool
	}{
		{softAccepts, mdp.OpSolve, 100, "", true},
		{softAccepts, mdp.OpSolve, 101, "", false},
		{softAccepts, mdp.OpSolve, 0, "", false},
		{softAccepts, mdp.OpSolve, 1, mdp.RegularizerKLUniform, false},
		{softAccepts, mdp.OpOccupancy, 0, "", true},
		{mdp.Accepts{}, mdp.OpSolve, 1, "", false},
		{mdp.Accepts{}, mdp.OpOccupancy, 1, "", false},
		{mdp.Accepts{Regularizer: mdp.RegularizerEntropy, TemperatureMax: 0.001}, mdp.OpSolve, 0.001, "", true},
	} {
		q := &mdp.Query{Op: test.op, Model: buildSoftTable(0.5, test.temperature, test.regularizer).MustModel()}
		reason := test.accepts.Refusal(q)
		assert.Equal(t, test.isAccepted, reason == "", "%+v: %s", test, reason)
	}
}

func TestRegularizedContractErrors(t *testing.T) {
	for members, expectedError := range map[string]string{
		`"accepts":{"regularizer":"entropy"}`:                                         "",
		`"accepts":{"regularizer":"none"}`:                                            "",
		`"accepts":{"regularizer":"entropy","gamma_min":1},"ops":["finite_horizon"]`:  "",
		`"accepts":{"regularizer":"entropy","gamma_min":1}`:                           "requires gamma < 1",
		`"accepts":{"regularizer":"entropy"},"ops":["lp"]`:                            "no linear program",
		`"accepts":{"regularizer":"soft"}`:                                            `accepts.regularizer is "soft"`,
		`"accepts":{"temperature_max":1}`:                                             "require accepts.regularizer",
		`"accepts":{"regularizer":"entropy","temperature_min":2,"temperature_max":1}`: "temperature_min 2",
	} {
		err := decodeJSON[mdp.Contract](t, `{"claims":{"values":"exact","policy":"exact"},`+members+`}`).Validate()
		if expectedError == "" {
			assert.NoError(t, err, members)
		} else {
			assert.ErrorContains(t, err, expectedError, members)
		}
	}
}
