package mdp_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestHandshakeDefaults(t *testing.T) {
	c := decodeJSON[mdp.Contract](t, `{"claims":{"values":"exact","policy":"none"},"version":0.3,
		"accepts":{"max_states":2e0,"gamma_max":null},"op_claims":{"evaluate":{"values":"none"}}}`)
	require.NoError(t, c.Validate())
	assert.Equal(t, "0.3", c.Version)
	assert.Equal(t, []mdp.Op{mdp.OpSolve}, c.Ops)
	assert.Equal(t, mdp.Accepts{MaxStates: 2}.WithDefaults(), c.Accepts)
	assert.Equal(t, mdp.Claims{Values: mdp.None, Policy: mdp.None}, c.GetClaims(mdp.OpEvaluate))
}

func TestHandshakeEncodings(t *testing.T) {
	c := decodeJSON[mdp.Contract](t, `{"Ops":"lp","Accepts":{"Max_States":1e30,"Stochastic_Policies":false}}`)
	assert.Equal(t, []mdp.Op{mdp.OpLP}, c.Ops)
	assert.Equal(t, mdp.MaxStates, c.Accepts.MaxStates)
	assert.False(t, c.Accepts.StochasticPolicies)

	c = decodeJSON[mdp.Contract](t, `{"claims":{},"Ops":"library-specific","Accepts":true}`)
	assert.Equal(t, []mdp.Op{mdp.OpSolve}, c.Ops)

	assert.ErrorContains(t, json.Unmarshal([]byte(`{"accepts":{"max_states":"9"}}`), c), "accepts.max_states")
}

func TestInvalidContractErrors(t *testing.T) {
	const exactClaims = `"claims":{"values":"exact","policy":"exact"},`
	for members, expected := range map[string]string{
		``: "claims.values is required",
		`"claims":{"values":"epsilon","policy":"none"}`:                     "claims.epsilon",
		`"claims":{"values":"exact","policy":"up_to_constant","epsilon":1}`: "claims.policy is",
		exactClaims + `"ops":"train"`:                                       `unknown op "train"`,
		exactClaims + `"op_claims":{"lp":{"relative":2}}`:                   "op_claims.lp: claims.relative",
		exactClaims + `"accepts":{"max_states":0}`:                          "accepts.max_states",
		exactClaims + `"accepts":{"termination":"yes"}`:                     `accepts.termination is "yes"`,
	} {
		assert.ErrorContains(t, decodeJSON[mdp.Contract](t, "{"+members+"}").Validate(), expected)
	}
}

func TestContractRefusal(t *testing.T) {
	c := decodeContract(t, `{"max_states":2}`)
	newQuery := func(op mdp.Op, gamma float64, states ...[]mdp.Action) *mdp.Query {
		return &mdp.Query{Op: op, Model: mdp.Table{Gamma: gamma, States: states}.MustModel()}
	}
	actions := []mdp.Action{mdp.Sure(0, 0)}
	assert.Empty(t, c.Refusal(newQuery(mdp.OpSolve, 0.999, actions, actions)))
	assert.Empty(t, c.Refusal(newQuery(mdp.OpSolve, 0, actions, []mdp.Action{{To: []mdp.Transition{{1, 0.5}, {0, 0.5}}}})))
	for expected, q := range map[string]*mdp.Query{
		"ops":                 newQuery(mdp.OpLP, 0.5, actions),
		"gamma":               newQuery(mdp.OpSolve, 0.9999, actions),
		"max_states":          newQuery(mdp.OpSolve, 0.5, actions, actions, actions),
		"unavailable_actions": newQuery(mdp.OpSolve, 0.5, []mdp.Action{mdp.Sure(0, 0), {}}),
		"repeated_successors": newQuery(mdp.OpSolve, 0.5, []mdp.Action{{To: []mdp.Transition{{0, 0.5}, {0, 0.5}}}}),
	} {
		assert.Contains(t, c.Refusal(q), expected)
	}
}

func TestAcceptsLiteralDefaults(t *testing.T) {
	accepts := mdp.Funcs{Accepts: mdp.Accepts{MaxStates: 50}}.Contract().Accepts
	assert.Equal(t, []any{0.0, 0.999, 50, true}, []any{accepts.GammaMin, accepts.GammaMax, accepts.MaxStates, accepts.StochasticPolicies})

	explicitZeroAccepts := mdp.DefaultAccepts()
	explicitZeroAccepts.GammaMax = 0
	explicitZeroAccepts.StochasticPolicies = false
	assert.Equal(t, explicitZeroAccepts, mdp.Funcs{Accepts: explicitZeroAccepts}.Contract().Accepts)
}

func TestOpClaimsExplicitZero(t *testing.T) {
	text := `{"claims":{"values":"epsilon","policy":"none","epsilon":1,"relative":0.5,"print_error":3},
		"op_claims":{"evaluate":{"relative":0},"lp":{"epsilon":2}}}`
	for range 2 { // the second iteration decodes the encoding of the first
		c := decodeJSON[mdp.Contract](t, text)
		assert.Equal(t, mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1, PrintError: 3}, c.GetClaims(mdp.OpEvaluate))
		assert.Equal(t, mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 2, Relative: 0.5, PrintError: 3}, c.GetClaims(mdp.OpLP))
		text = encodeJSON(t, c)
	}
}
