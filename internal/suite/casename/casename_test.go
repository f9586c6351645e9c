package casename

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGroupExtraction(t *testing.T) {
	for name, expected := range map[string]string{
		"chain/optimal":      "chain",
		"generated/dense/17": "generated/dense",
		"custom":             "fixtures",
		"/custom":            "fixtures",
	} {
		assert.Equal(t, expected, GetGroup(name), name)
	}
}

func TestPatternMatching(t *testing.T) {
	index := NewPatternIndex([]string{"chain/optimal", "chain/", "*/dense", "generated/*/1?", "chain", "c*", "invalid["})
	for name, expected := range map[string][]int{
		"chain/optimal":       {0, 1, 4, 5},
		"chain/optimal-2":     {1, 4, 5},
		"chains/optimal":      {5},
		"generated/dense/17":  {2, 3},
		"generated/dense/7":   {2},
		"generated/sparse/17": {3},
		"generated/sparse/7":  nil,
		"hard/chain":          nil,
		"invalid[":            {6},
		"":                    nil,
	} {
		assert.Equal(t, expected, index.FindMatches(name), name)
	}
	assert.Nil(t, PatternIndex{}.FindMatches("chain/optimal"))
}
