package modelfile

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fuzzParser checks that parseModel never panics, and that the probabilities of a valid model round-trip through JSON.
// The seed corpus is the equivalentModelFiles that have one of extensions.
func fuzzParser(f *testing.F, parseModel func([]byte, Options) (*parsedModel, error), extensions ...string) {
	f.Helper()
	for name, content := range equivalentModelFiles {
		if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			f.Add([]byte(content))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		opts := Options{Gamma: new(0.5)}
		unvalidatedModel, err := parseModel(content, opts)
		if err != nil {
			return
		}
		file, err := unvalidatedModel.toFile("model", opts)
		if err != nil {
			return
		}
		var buffer bytes.Buffer
		require.NoError(t, writeJSON(&buffer, file.Model))
		reparsedModel, err := parseJSONModel(buffer.Bytes(), opts)
		require.NoError(t, err)
		require.Equal(t, file.Model.Sparse().Prob, reparsedModel.Prob)
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`[{"s":0,"a":0,"to":0,"p":1,"r":1},{"a":"x","s":0,"to":0,"p":"1/1","r":2}]`))
	f.Add([]byte(`{"Q":[[0,1],[1,0],[0,1]],"R":[2,1,5],"s_indices":[1,0,0],"a_indices":[0,0,1]}`))
	f.Add([]byte(`{"P":[[[1,0,0],[0,1,0]],[[0,0,0],[1,0,0]]],"R":[[1,5,null],[2,null,null]]}`))
	fuzzParser(f, parseJSONModel, ".json")
}

func FuzzCSV(f *testing.F) { fuzzParser(f, parseCSVModel, ".csv", ".tsv", ".txt") }

func FuzzNPZ(f *testing.F) {
	fuzzParser(f, func(content []byte, opts Options) (*parsedModel, error) {
		return parseNPZ(bytes.NewReader(content), int64(len(content)), opts)
	}, ".npz")
}

func FuzzCassandra(f *testing.F) {
	// A valid file that declares a count of 100 or more can expand to gigabytes, so such inputs are skipped.
	largeCountPattern := regexp.MustCompile(`(?i)(states|actions|observations)[^:]*:\D*\d{3}`)
	fuzzParser(f, func(content []byte, opts Options) (*parsedModel, error) {
		if largeCountPattern.Match(content) {
			content = nil
		}
		return parseCassandraModel(content, opts)
	}, ".mdp", ".pomdp")
}

// FuzzAnswer also parses content as a bare .npy stream, because the checksum of a zip file rejects most mutations.
func FuzzAnswer(f *testing.F) {
	for _, file := range slices.Concat(valueFiles, policyFiles, valueAndPolicyFiles) {
		f.Add([]byte(file.content), file.Content, file.ValuesPath)
	}
	for _, qTable := range []string{",bus,walk\n0,1,2\n1,3,4\n2,5,6\n", "state,action,q\n0,0,1\n1,1,2\n2,0,3\n", `{"q":{"*":[1,2],"home":[3,4]}}`, "0,1\n1,2\n3,4\n5,6"} {
		f.Add([]byte(qTable), "q", "")
	}
	f.Add([]byte(`{"a":[1,2],"b":3}`), "", "..")
	model, err := parseCSVModel([]byte(equivalentModelFiles["named.csv"]), Options{})
	require.NoError(f, err)
	file, err := model.toFile("model", Options{Gamma: new(0.5)})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, content []byte, role, path string) {
		if !slices.Contains([]string{roleValues, rolePolicy, roleQ}, role) {
			role = ""
		}
		r := &answerReader{File: file, Content: role, ValuesPath: path}
		_ = r.readNumpyFile(bytes.NewReader(content), int64(len(content)), ".npy")
		r = &answerReader{File: file, Content: role, ValuesPath: path}
		if r.readText(content, false) == nil {
			for _, printErrors := range r.answer.PrintErrors {
				require.GreaterOrEqual(t, slices.Min(printErrors), 0.0)
			}
		}
	})
}
