package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/reference"
)

func TestServeMalformedRequests(t *testing.T) {
	const requests = `not JSON

{"id":5,"op":"solve"}
{"id":6,"op":"backup","values":[4],"model":{"gamma":0.5,"transitions":[[[[0,1]]]],"rewards":[[1]]}}`
	var output strings.Builder
	require.NoError(t, Serve(t.Context(), reference.Solver{}, strings.NewReader(requests), &output))
	replies := strings.Split(strings.TrimSuffix(output.String(), "\n"), "\n")
	require.Len(t, replies, 3)
	assert.Contains(t, replies[0], `{"id":null,"status":"error"`)
	assert.Regexp(t, `^\{"id":5,"status":"error","message":".*model`, replies[1])
	assert.JSONEq(t, `{"id":6,"values":[3]}`, replies[2]) // 1 + 0.5 × 4
}
