package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadQueryRequestFrom(t *testing.T) {
	for value, expected := range map[string]string{`0`: "0", `"start"`: "start", `null`: ""} {
		request, err := readQueryRequest(strings.NewReader(`{"from": ` + value + `}`))
		require.NoError(t, err)
		require.Equal(t, expected, request.From)
	}
	_, err := readQueryRequest(strings.NewReader(`{"from": [0]}`))
	require.ErrorContains(t, err, "expected a string or a number")
}
