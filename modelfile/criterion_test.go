package modelfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// encodeCriterionFiles returns, in every JSON and .npz layout, a one-state model whose self-loop has reward 0.
// The key "gamma" is omitted if gamma is nil.
func encodeCriterionFiles(criterionName string, gamma *float64) fileSet {
	members := fmt.Sprintf(`"criterion": %q`, criterionName)
	arrays := []npyFixture{{"criterion", fmt.Sprint("<U", len(criterionName)), "", []rune(criterionName)}}
	if gamma != nil {
		members += fmt.Sprintf(`, "gamma": %v`, *gamma)
		arrays = append(arrays, npyFixture{"gamma", "<f8", "", *gamma})
	}
	encodeArrays := func(layoutArrays ...npyFixture) string { return encodeNPZ(append(layoutArrays, arrays...)...) }
	data, rewards := npyFixture{"data", "<f8", "1,", 1.0}, npyFixture{"rewards", "<f8", "1, 1", 0.0}
	return fileSet{
		"native.json":    `{"transitions": [[[[0, 1]]]], "rewards": [[0]], ` + members + "}",
		"nested.json":    `{"model": {"transitions": [[[[0, 1]]]], "rewards": [[0]], ` + members + "}}",
		"dense.json":     `{"P": [[[1]]], "R": [[0]], ` + members + "}",
		"gymnasium.json": `{"P": {"0": {"0": [[1, 0, 0, false]]}}, ` + members + "}",
		"pairs.json":     `{"Q": [[1]], "R": [0], "s_indices": [0], "a_indices": [0], ` + members + "}",
		"dense.npz":      encodeArrays(npyFixture{"P", "<f8", "1, 1, 1", 1.0}, npyFixture{"R", "<f8", "1,", 0.0}),
		"pairs.npz":      encodeArrays(npyFixture{"Q", "<f8", "1, 1", 1.0}, npyFixture{"R", "<f8", "1,", 0.0}, newIndexArray("s_indices", 0), newIndexArray("a_indices", 0)),
		"csr.npz":        encodeArrays(data, rewards, newIndexArray("indptr", 0, 1), newIndexArray("indices", 0)),
		"coo.npz":        encodeArrays(data, rewards, npyFixture{"format", "|S3", "", []byte("coo")}, newIndexArray("row", 0), newIndexArray("col", 0)),
	}
}

func TestCriterionKey(t *testing.T) {
	for _, test := range []struct {
		criterion              string
		fileGamma, optionGamma *float64
		expectedGamma          float64
		expectedError          string
	}{
		{criterion: "total", expectedGamma: 1},
		{criterion: "total", fileGamma: new(1.0), expectedGamma: 1},
		{criterion: "discounted", fileGamma: new(0.5), expectedGamma: 0.5},
		{criterion: "discounted", optionGamma: new(0.5), expectedGamma: 0.5},
		{criterion: "discounted", expectedError: mdp.ErrNoGamma.Error()},
		{criterion: "discounted", fileGamma: new(1.0), expectedError: "criterion is discounted, but gamma is 1"},
		{criterion: "discounted", fileGamma: new(0.5), optionGamma: new(1.0), expectedError: "criterion is discounted, but gamma is 1"},
		{criterion: "total", fileGamma: new(0.5), expectedError: "criterion is total, but gamma is 0.5"},
		{criterion: "total", optionGamma: new(0.5), expectedError: "criterion is total, but gamma is 0.5"},
		{criterion: "minimax", expectedError: `criterion is "minimax"`},
		{criterion: "minimax", fileGamma: new(0.5), expectedError: `criterion is "minimax"`},
	} {
		for name, content := range encodeCriterionFiles(test.criterion, test.fileGamma) {
			file, err := Read(writeTempFile(t, name, content), Options{Gamma: test.optionGamma})
			if test.expectedError != "" {
				assert.ErrorContains(t, err, test.expectedError, name)
				continue
			}
			require.NoError(t, err, name)
			assert.Equal(t, test.expectedGamma, file.Model.Gamma(), name)
			assert.EqualValues(t, test.criterion, file.Model.Criterion(), name)
			assert.Empty(t, file.Notes, name)
		}
	}
}

func TestCriterionRoundTrip(t *testing.T) {
	content := encodeCriterionFiles("total", nil)["dense.json"]
	file, err := Read(writeTempFile(t, "m.json", content), Options{Objective: mdp.MustEnd})
	require.NoError(t, err)
	for _, name := range []string{"m.json", "m.npz"} {
		model := convertModel(t, file.Model, name).Model
		assert.Equal(t, mdp.CriterionTotal, model.Criterion(), name)
		assert.Equal(t, mdp.MustEnd, model.Objective(), name)
	}
}

func TestFixtureCriterionWithoutGamma(t *testing.T) {
	content := `{"op": "solve", "model": ` + encodeCriterionFiles("total", nil)["native.json"] + "}"
	file, err := Read(writeTempFile(t, "m.json", content), Options{})
	require.NoError(t, err)
	assert.Equal(t, mdp.CriterionTotal, file.Query.Model.Criterion())
}

// A reader of format 1 ignores unknown keys, so each file needs a member that it rejects: in JSON a "model"
// that is not an object, and in an .npz a "format" that is not text.
func TestFormat2Files(t *testing.T) {
	states := [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 0)}}
	for table, isFormat2 := range map[*mdp.Table]bool{
		{Gamma: 0.5, States: states}:                                                           false,
		{Criterion: mdp.CriterionAverage, States: states}:                                      true,
		{Gamma: 0.5, Temperature: 0.25, Regularizer: mdp.RegularizerKLUniform, States: states}: true,
	} {
		model := table.MustModel()
		assertRoundTrip(t, model)
		var text strings.Builder
		require.NoError(t, writeJSON(&text, model))
		assert.Equal(t, isFormat2, strings.Contains(text.String(), `"model": "format 2"`))
		assert.Equal(t, isFormat2, slices.ContainsFunc(listNPZMembers(model), func(member npzMember) bool { return member.key == "format" && member.dtype == "i4" }))
	}
}
