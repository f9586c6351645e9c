package mdp_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func buildVisitationRequest(policy, horizon string) string {
	return string(buildRequest(mdp.OpFiniteHorizonOccupancy, map[mdp.Field]string{mdp.FieldPolicy: policy, mdp.FieldHorizon: horizon}))
}

func TestStepPoliciesRoundTrip(t *testing.T) {
	for horizon, policy := range map[string]string{"0": "[ ]", "1": "[ [ [0.25,0.75],[1.0,0.0]]]", "2": "[[[0.0,1.0],[1.0,0.0]],[[1.0,0.0],[1.0,0.0]]]"} {
		request := buildVisitationRequest(policy, horizon)
		q := decodeJSON[mdp.Query](t, request)
		assert.Equal(t, mdp.PerStepShape, q.GetPolicyShape())
		clone := q.Clone()
		assert.Equal(t, q, clone)
		for _, pi := range clone.Policies {
			pi[0][0]++
		}
		assert.JSONEq(t, request, encodeJSON(t, q))
		assert.Empty(t, mdp.Accepts{UnavailableActions: true}.Refusal(q))
		assert.Contains(t, mdp.Accepts{UnavailableActions: true, PolicyShape: mdp.StationaryShape}.Refusal(q), "accepts.policy_shape is stationary")
	}
}

func TestStationaryPolicyShape(t *testing.T) {
	q := decodeJSON[mdp.Query](t, buildVisitationRequest("[[0,1],[1,0]]", "2"))
	assert.Equal(t, []mdp.Policy{{{0, 1}, {1, 0}}, {{0, 1}, {1, 0}}}, q.ListStepPolicies())
	assert.Contains(t, mdp.Accepts{UnavailableActions: true, PolicyShape: mdp.PerStepShape}.Refusal(q), "accepts.policy_shape is per_step")
}

func TestInvalidStepPolicies(t *testing.T) {
	for policy, expected := range map[string]string{
		"[[[1,0],[1,0]]]":                 "policy has 1 steps for a horizon of 2",
		"[]":                              "policy has 0 steps for a horizon of 2",
		"[[[1,0],[1,0]],[[1,0],[0,1]]]":   "policy[1]: illegal action",
		"[[[1,0],[1,0]],[[1,1],[1,0]]]":   "policy[1]: the policy at state 0: the probabilities sum to 2",
		"[[[1,0],[1,0]],[0,0]]":           "policy[1]: row 0 of the policy has 1 entries",
		`[[[1,0],[1,0]],[[1,"x"],[1,0]]]`: "policy[1][0][1]: expected a number",
		"[[0,0],[1,0]]":                   "a policy for each step is horizon × states × actions",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(buildVisitationRequest(policy, "2")), new(mdp.Query)), expected)
	}
	q := decodeJSON[mdp.Query](t, buildVisitationRequest("[[[1,0],[1,0]]]", "1"))
	q.Op = mdp.OpOccupancy
	assert.ErrorContains(t, q.Validate(), "does not take a policy for each step")
	assert.ErrorContains(t, mdp.Contract{Accepts: mdp.Accepts{PolicyShape: "both"}}.Validate(), "accepts.policy_shape")
}

// A program that declares Ops() implements only these ops.
func TestOpsIsFixed(t *testing.T) {
	assert.Equal(t, []mdp.Op{"solve", "evaluate", "backup", "greedy", "occupancy", "lp", "finite_horizon"}, mdp.Ops())
}
