package modelfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestArrayStepPolicies(t *testing.T) {
	f := loadModel(t, "clean.csv", canonicalCSV)
	readArray := func(array npyFixture) (*Answer, error) {
		return f.ReadAnswer(writeTempFile(t, "a.npz", encodeNPZ(array)), AnswerOptions{IsFiniteHorizon: true})
	}
	answer, err := readArray(npyFixture{"policies", "<i4", "2, 3", []int32{0, 1, 1, 1, 0, 0}})
	require.NoError(t, err)
	assert.Equal(t, []mdp.Decision{{Actions: []int{0, 1, 1}}, {Actions: []int{1, 0, 0}}}, answer.Policies)

	answer, err = readArray(npyFixture{"policies", "<f8 True", "1, 3, 2", []float64{0.25, 1, 0, 0.75, 0, 1}})
	require.NoError(t, err)
	assert.Equal(t, []mdp.Decision{{Mixed: mdp.Policy{{0.25, 0.75}, {1, 0}, {0, 1}}}}, answer.Policies)

	for _, shape := range []string{"6,", "3, 2", "1, 2, 3"} {
		_, err = readArray(npyFixture{"policies", "<f8", shape, make([]float64, 6)})
		assert.ErrorContains(t, err, "policies must be steps × 3 states", shape)
	}
}

func TestExpandStepRanges(t *testing.T) {
	assert.Equal(t, []string{"a, b", "a, b", "c"}, expandStepRanges("0–1: a, b, 2: c"))
	for _, cell := range []string{"", "a", "1: a", "0: a, 0: b", "0: a, 1–0: b", "0–99999999: a", "x, 0: a"} {
		assert.Nil(t, expandStepRanges(cell), cell)
	}
}
