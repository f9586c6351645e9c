package oracle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// maskedRolloutRequest has the advantages 0.125 and 0.75 at its two transitions.
const maskedRolloutRequest = `{"op":"estimate","gamma":1,"lambda":0.5,"rewards":[0,9,1],"values":[0.5,7,0.25],"next_values":[0.25,3,5],"terminated":[0,0,1],"mask":[1,0,1]}`

func judgeEstimateReply(t *testing.T, request, reply string, claims mdp.Claims) Judgement {
	t.Helper()
	q, a := new(mdp.Query), new(mdp.Answer)
	require.NoError(t, q.UnmarshalJSON([]byte(request)))
	require.NoError(t, a.UnmarshalJSON([]byte(reply)))
	j, err := Judge(t.Context(), q, claims, a)
	require.NoError(t, err)
	return j
}

func TestEstimateReplies(t *testing.T) {
	for reply, expectedMessage := range map[string]string{
		`{"advantages":[[0.125],["NaN"],[0.75]]}`:               "",
		`{"advantages":null,"returns":[0.625,0,1]}`:             "",
		`{"advantage":[[0.125],[0],[0.75]]}`:                    `neither "advantages" nor "returns"`,
		`{"advantages":[[0.125,0,0.75]]}`:                       "is 1 × 3, but must be steps × columns, 3 × 1. Transpose it",
		`{"advantages":[[0.125],[0.75]]}`:                       "advantages has 2 rows",
		`{"returns":[[1],[1,2],[1]]}`:                           "returns[1] has 2 entries, but returns must be steps × columns, 3 × 1",
		`{"returns":[[1],[1],["NaN"]]}`:                         "returns[2][0] is NaN",
		`{"returns":"none"}`:                                    "cannot be read",
		`{"advantages":[0.125,0,0.75],"returns":[0.625,0,1.5]}`: "The return at t = 2, column 0: actual 1.5, expected 1, absolute error 0.5. Rounding in float64 explains at most",
	} {
		j := judgeEstimateReply(t, maskedRolloutRequest, reply, mdp.Claims{})
		assert.Equal(t, expectedMessage == "", j.Verdict == Pass, reply)
		assert.Contains(t, j.Message, expectedMessage, reply)
	}
}

func TestEstimateLimits(t *testing.T) {
	const reply = `{"advantages":[0.125,0,0.750001]}`
	float32Claims := mdp.Claims{Precision: mdp.Float32}
	assert.Equal(t, Fail, judgeEstimateReply(t, maskedRolloutRequest, reply, mdp.Claims{}).Verdict)
	failure := judgeEstimateReply(t, maskedRolloutRequest, reply, mdp.Claims{Relative: 5e-7})
	assert.Equal(t, Fail, failure.Verdict)
	assert.Contains(t, failure.Message, "The declared tolerance allows 5e-07,") // the largest output is 1
	assert.Equal(t, Pass, judgeEstimateReply(t, maskedRolloutRequest, reply, mdp.Claims{Relative: 2e-6}).Verdict)

	// x = (1, 23, 6.25) and M[2] = 6.25, so S = 2 × 23 + 6.25, and K = 56.
	j := judgeEstimateReply(t, maskedRolloutRequest, reply, float32Claims)
	assert.Equal(t, Pass, j.Verdict)
	assert.InEpsilon(t, 56*0x1p-24*52.25, j.Limit.Allowance, 1e-5)

	assert.Equal(t, Unsupported, judgeEstimateReply(t, strings.Replace(maskedRolloutRequest, "9", "1e39", 1), reply, float32Claims).Verdict)
	assert.True(t, judgeEstimateReply(t, maskedRolloutRequest, reply, mdp.Claims{Relative: 1}).Vacuous)
}

func TestComputeEstimatesCancellation(t *testing.T) {
	for _, parameters := range []string{`"lambda":1`, `"estimator":"n_step","n":3`} {
		q := new(mdp.Query)
		require.NoError(t, q.UnmarshalJSON([]byte(`{"op":"estimate","gamma":1,`+parameters+`,"rewards":[1e100,1,-1e100],"values":[0,0,0],"next_values":[0,0,0],"terminated":[0,0,1]}`)))
		_, returns := ComputeEstimates(q.Experience.(*mdp.Rollout))
		assert.Equal(t, 1.0, returns[0][0], parameters)
	}
}
