package mdp_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestModelCriterion(t *testing.T) {
	for _, test := range []struct {
		members           string
		expectedCriterion mdp.Criterion
		expectedGamma     float64
	}{
		{`"gamma":0`, mdp.CriterionDiscounted, 0},
		{`"gamma":0.9999999999999999`, mdp.CriterionDiscounted, 0.9999999999999999},
		{`"gamma":0.5,"criterion":"discounted"`, mdp.CriterionDiscounted, 0.5},
		{`"gamma":1`, mdp.CriterionTotal, 1},
		{`"gamma":1,"criterion":"total"`, mdp.CriterionTotal, 1},
		{`"criterion":"total"`, mdp.CriterionTotal, 1},
		{`"gamma":null,"criterion":"total"`, mdp.CriterionTotal, 1},
	} {
		m := decodeJSON[mdp.Model](t, `{"transitions":[[[[0,1]]]],"rewards":[[0]],`+test.members+"}")
		assert.Equal(t, test.expectedCriterion, m.Criterion(), test.members)
		assert.Equal(t, test.expectedGamma, m.Gamma(), test.members)
		assert.NotContains(t, encodeJSON(t, m), "criterion", "gamma implies the criterion")
	}
}

func TestModelCriterionErrors(t *testing.T) {
	for members, expected := range map[string]string{
		`"gamma":0.5,"criterion":"total"`:                      "criterion is total, but gamma is 0.5",
		`"gamma":0,"criterion":"total"`:                        "criterion is total, but gamma is 0",
		`"gamma":1,"criterion":"discounted"`:                   "criterion is discounted, but gamma is 1",
		`"gamma":0.5,"criterion":"minimax"`:                    `criterion is "minimax", but must be one of`,
		`"criterion":"minimax"`:                                `criterion is "minimax", but must be one of`,
		`"criterion":"discounted"`:                             mdp.ErrNoGamma.Error(),
		`"objective":"total"`:                                  mdp.ErrNoGamma.Error(),
		`"gamma":"99999999999999999999/100000000000000000001"`: "gamma is a fraction that rounds to 1",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(`{"transitions":[[[[0,1]]]],"rewards":[[0]],`+members+"}"), new(mdp.Model)), expected, members)
	}
}

func TestTableCriterion(t *testing.T) {
	table := mdp.Table{Criterion: mdp.CriterionTotal, Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(0, 0)}}}
	_, err := table.Model()
	require.ErrorContains(t, err, "criterion is total, but gamma is 0.5")

	table.Gamma = 1
	p := table.MustModel().Sparse()
	p.Gamma = 0.5
	m, err := p.Model()
	require.NoError(t, err)
	assert.Equal(t, mdp.CriterionDiscounted, m.Criterion())
}

func decodeContract(t *testing.T, accepts string) *mdp.Contract {
	t.Helper()
	return decodeJSON[mdp.Contract](t, `{"claims":{"values":"exact","policy":"exact"},"accepts":`+accepts+"}")
}

func TestAcceptsCriterion(t *testing.T) {
	type criterionSupport struct {
		gammaMin, gammaMax                float64
		supportsDiscounted, supportsTotal bool
	}
	for accepts, expected := range map[string]criterionSupport{
		`{}`:                                  {0, 0.999, true, false},
		`{"gamma_max":0}`:                     {0, 0, true, false},
		`{"gamma_max":1}`:                     {0, 1, true, true},
		`{"gamma_min":1}`:                     {1, 1, false, true},
		`{"gamma_min":1,"gamma_max":0.999}`:   {1, 1, false, true},
		`{"criterion":"discounted"}`:          {0, 0.999, true, false},
		`{"criterion":"total"}`:               {1, 1, false, true},
		`{"criterion":"total","gamma_max":1}`: {1, 1, false, true},
	} {
		c := decodeContract(t, accepts)
		require.NoError(t, c.Validate(), accepts)
		a := c.Accepts
		assert.Equal(t, expected, criterionSupport{a.GammaMin, a.GammaMax, a.Supports(mdp.CriterionDiscounted), a.Supports(mdp.CriterionTotal)}, accepts)
		assert.Equal(t, c, decodeJSON[mdp.Contract](t, encodeJSON(t, c)))
	}
	assert.Equal(t, decodeContract(t, `{"criterion":"total"}`).Accepts, mdp.Accepts{Criterion: mdp.CriterionTotal}.WithDefaults())
}

func TestAcceptsCriterionErrors(t *testing.T) {
	for accepts, expected := range map[string]string{
		`{"criterion":"minimax"}`:                  `accepts.criterion is "minimax", but must be one of`,
		`{"criterion":"total","gamma_min":0}`:      "accepts.criterion is total, but gamma_min is 0",
		`{"criterion":"total","gamma_min":0.5}`:    "accepts.criterion is total, but gamma_min is 0.5",
		`{"criterion":"total","gamma_max":0.999}`:  "accepts.criterion is total, but gamma_max is 0.999",
		`{"criterion":"discounted","gamma_max":1}`: "accepts.criterion is discounted, but gamma_max is 1",
	} {
		assert.ErrorContains(t, decodeContract(t, accepts).Validate(), expected)
	}
}

func TestOpCriterionSupport(t *testing.T) {
	m := mdp.Table{Gamma: 1, States: [][]mdp.Action{{mdp.Sure(0, 0)}}}.MustModel()
	assert.NoError(t, (&mdp.Query{Op: mdp.OpSolve, Model: m}).Validate())
	assert.ErrorContains(t, (&mdp.Query{Op: mdp.OpGreedy, Model: m, Values: []float64{0}}).Validate(), "greedy is not defined for the total criterion")
}
