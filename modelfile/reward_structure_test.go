package modelfile

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// State 0 moves to the goal in one step, so its value is the reward of that step.
const (
	oneStepTransitions = "# Transitions (DTMC)\n2 2\n0 1 1\n1 1 1\n"
	oneStepLabels      = "# Labels\n0=\"init\" 1=\"goal\"\n0: 0\n1: 1\n"
	stormTransitions   = "dtmc\n0 1 1\n1 1 1\n"
	stormLabels        = "#DECLARATION\ninit goal\n#END\n0 init\n1 goal\n"

	unnamedHeader = "# Reward structure\n"
	costHeader    = "# Reward structure \"cost\"\n"
	timeHeader    = "# Reward structure \"time\"\n"
)

func formatStateRewards(header string, reward int) string {
	return fmt.Sprintf("%s# State rewards\n2 1\n0 %d\n", header, reward)
}

func formatTransitionRewards(header string, reward int) string {
	return fmt.Sprintf("%s# Transition rewards\n2 1\n0 1 %d\n", header, reward)
}

func formatDRN(comment, rewardNames, stateSuffix, action string) string {
	return fmt.Sprintf("%s\n@type: DTMC\n@reward_models\n%s\n@model\nstate 0 %s\n\taction %s\n\t\t1 : 1\nstate 1 goal\n", comment, rewardNames, stateSuffix, action)
}

func createTar(t *testing.T, contents ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for i, content := range contents {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: fmt.Sprint("member", i), Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return buffer.String()
}

func TestRewardStructureIdentity(t *testing.T) {
	tenStructureFiles := fileSet{}
	for n := 1; n <= 10; n++ {
		tenStructureFiles[fmt.Sprintf("m%d.srew", n)] = formatStateRewards("", n)
	}
	combinedText := oneStepTransitions + oneStepLabels
	const prismComment = "// Exported by prism"
	const parallelTransitions = "2 3\n0 1 0.5 a\n0 1 0.5 b\n1 1 1 c\n"
	simpleDRN := formatDRN("", "cost ", "[0]", "a [5]")
	for _, test := range []struct {
		name           string
		modelName      string // m.tra by default
		files          fileSet
		listedRewards  []string
		expectedValues map[string]string // the value of state 0, by reward selector
		expectedErrors map[string]string
	}{
		{name: "unnamed after named", modelName: "m.pexp", files: fileSet{"m.pexp": combinedText +
			formatStateRewards(timeHeader, 1) + formatTransitionRewards(timeHeader, 2) +
			formatStateRewards(unnamedHeader, 10) + formatTransitionRewards(unnamedHeader, 20) +
			formatStateRewards(unnamedHeader, 100) + formatTransitionRewards(unnamedHeader, 200)},
			expectedValues: map[string]string{``: "3", `{"time"}`: "3", `{2}`: "30", `{3}`: "300"},
			expectedErrors: map[string]string{`{""}`: "ambiguous", `{4}`: "at position 4", `{"2"}`: `no reward structure "2"`, `{0}`: "start at 1"}},
		{name: "repeated section", modelName: "m.pexp", files: fileSet{"m.pexp": combinedText + formatStateRewards(timeHeader, 1) + formatStateRewards(timeHeader, 1)},
			expectedErrors: map[string]string{``: "defined twice"}},
		{name: "truncated section", modelName: "m.pexp", files: fileSet{"m.pexp": combinedText + formatStateRewards(timeHeader, 1) + timeHeader + "# Transition rewards\n"},
			expectedErrors: map[string]string{``: "no transition rewards"}},
		{name: "parallel transitions", files: fileSet{"m.tra": parallelTransitions, "m.trew": "2 1\n0 1 4\n"}, expectedValues: map[string]string{``: "4"}},
		{name: "parallel transitions, repeated reward", files: fileSet{"m.tra": parallelTransitions, "m.trew": "2 2\n0 1 4\n0 1 4\n"}, expectedValues: map[string]string{``: "4"}},
		{name: "parallel transitions, conflicting rewards", files: fileSet{"m.tra": parallelTransitions, "m.trew": "2 2\n0 1 4\n0 1 5\n"}, expectedErrors: map[string]string{``: "line 3: duplicate reward"}},
		{name: "files of other models", files: fileSet{
			"m1.srew": formatStateRewards(costHeader, 1), "m.slow.tra": "", "m.slow1.srew": formatStateRewards(costHeader, 100),
			"m2.tra": "", "m21.srew": formatStateRewards(costHeader, 100), "m.old.srew": formatStateRewards(costHeader, 100)},
			expectedValues: map[string]string{`{"cost"}`: "1"}},
		{name: "first position belongs to another model", files: fileSet{"m1.tra": "", "m1.srew": formatStateRewards("", 1), "m2.srew": formatStateRewards("", 2)},
			expectedValues: map[string]string{`{2}`: "2"}, expectedErrors: map[string]string{``: "at position 1"}},
		{name: "stale export", files: fileSet{"m.srew": formatStateRewards(costHeader, 1), "m1.srew": formatStateRewards(costHeader, 1)},
			expectedErrors: map[string]string{`{"cost"}`: "different exports"}},
		{name: "one name at two positions", files: fileSet{"m1.srew": formatStateRewards(costHeader, 1), "m2.trew": formatTransitionRewards(costHeader, 2)},
			expectedValues: map[string]string{`{2}`: "2"}, expectedErrors: map[string]string{`{"cost"}`: "ambiguous"}},
		{name: "one file without a header", files: fileSet{"m.srew": formatStateRewards(costHeader, 1), "m.trew": "2 1\n0 1 2\n"},
			expectedValues: map[string]string{``: "3", `{"cost"}`: "3"}},
		{name: "numeric order", files: tenStructureFiles, expectedValues: map[string]string{`{2}`: "2", `{10}`: "10"}},
		{name: "same compression", modelName: "m.tra.gz", files: fileSet{
			"m.tra.gz": compressText(oneStepTransitions, "gz"), "m.srew.gz": compressText(formatStateRewards("", 1), "gz"), "m.srew": formatStateRewards("", 9)},
			expectedValues: map[string]string{``: "1"}},
		{name: "listed pair", files: fileSet{"a.srew": formatStateRewards("", 1), "b.trew": formatTransitionRewards("", 2)},
			listedRewards: []string{"a.srew", "b.trew"}, expectedValues: map[string]string{``: "3"}},
		{name: "listed structures", files: fileSet{"a.srew": formatStateRewards("", 1), "b.srew": formatStateRewards("", 10), "b.trew": formatTransitionRewards("", 20)},
			listedRewards: []string{"a.srew", "b.srew", "b.trew"}, expectedValues: map[string]string{``: "1", `{2}`: "30"}},
		{name: "listed twice", files: fileSet{"a.srew": formatStateRewards("", 1)}, listedRewards: []string{"a.srew", "a.srew"}, expectedErrors: map[string]string{``: "a.srew twice"}},
		{name: "Storm's named files", files: fileSet{"m.tra": stormTransitions, "m.lab": stormLabels, "m.cost.state.rew": "0 1\n", "m.time.trans.rew": "0 1 2\n"},
			expectedValues: map[string]string{`{"cost"}`: "1", `{"time"}`: "2"}, expectedErrors: map[string]string{``: `R{"name"}`}},
		{name: "empty reward file", files: fileSet{"m.srew": "", "m.trew": formatTransitionRewards("", 2)}, expectedErrors: map[string]string{``: "m.srew: there are no state rewards"}},
		{name: "rewards of an MDP", files: fileSet{"m.trew": "2 2 1\n0 0 1 2\n"}, expectedErrors: map[string]string{``: "line 1"}},
		{name: "reward line with a choice", files: fileSet{"m.trew": "2 1\n0 1 1 2\n"}, expectedErrors: map[string]string{``: "line 2"}},
		{name: "state without a line", files: fileSet{"m.tra": "mdp\n0 0 1 1\n"}, expectedErrors: map[string]string{``: "state 1 has no transition"}},
		{name: "unclosed declaration", files: fileSet{"m.lab": "#DECLARATION\ninit goal\n0 init\n1 goal\n"}, expectedErrors: map[string]string{``: "no matching #END"}},
		{name: "repeated label index", files: fileSet{"m.lab": `0="init" 0="goal"`}, expectedErrors: map[string]string{``: "repeats an index"}},
		{name: "row format", files: fileSet{"m.tra": "2 2\n0 1:1\n1 1:1\n"}, expectedErrors: map[string]string{``: "PRISM's row format"}},
		{name: "MATLAB format", files: fileSet{"m.tra": "P = sparse(2,2);\n"}, expectedErrors: map[string]string{``: "MATLAB format"}},
		{name: "UMB", modelName: "m.umb", expectedErrors: map[string]string{``: "UMB format is not supported; export"}},
		{name: "PRISM's DRN", modelName: "m.drn", files: fileSet{"m.drn": formatDRN(prismComment, "energy time", "[100, 1]", "0")},
			expectedValues: map[string]string{``: "1", `{1}`: "1", `{2}`: "100", `{"energy"}`: "100"}},
		{name: "DRN, unnamed first", modelName: "m.drn", files: fileSet{"m.drn": formatDRN(prismComment, " time", "[100, 1]", "0")},
			expectedValues: map[string]string{`{"time"}`: "1", `{2}`: "100"}},
		{name: "DRN, unnamed last", modelName: "m.drn", files: fileSet{"m.drn": formatDRN(prismComment, "time ", "[100, 1]", "0")},
			expectedValues: map[string]string{`{"time"}`: "100", `{1}`: "1"}},
		{name: "Storm's DRN, unnamed", modelName: "m.drn", files: fileSet{"m.drn": formatDRN("", "cost  time ", "[1, 2, 3]", "0")},
			expectedValues: map[string]string{`{1}`: "1", `{""}`: "2", `{"time"}`: "3"}},
		{name: "DRN, too few names", modelName: "m.drn", files: fileSet{"m.drn": formatDRN("", "time", "[100, 1]", "0")}, expectedErrors: map[string]string{``: "line 6"}},
		{name: "bracket in an action name", modelName: "m.drn", files: fileSet{"m.drn": formatDRN("", "cost ", "[0]", "move[1] [5]")}, expectedValues: map[string]string{``: "5"}},
		{name: "space in an action name", modelName: "m.drn", files: fileSet{"m.drn": formatDRN("", "cost ", "[0]", "go left [5]")}, expectedErrors: map[string]string{``: "no space in NAME"}},
		{name: "reward after a label", modelName: "m.drn", files: fileSet{"m.drn": formatDRN("", "cost ", "init [5]", "a")}, expectedErrors: map[string]string{``: "must precede the labels"}},
		{name: "tar archive", modelName: "m.drn.gz", files: fileSet{"m.drn.gz": compressText(createTar(t, simpleDRN), "gz")}, expectedValues: map[string]string{``: "5"}},
		{name: "tar archive of two files", modelName: "m.drn.xz", files: fileSet{"m.drn.xz": compressText(createTar(t, simpleDRN, simpleDRN), "xz")}, expectedErrors: map[string]string{``: "second file"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			contents := fileSet{"m.tra": oneStepTransitions, "m.lab": oneStepLabels}
			maps.Copy(contents, test.files)
			path := contents.writeFiles(t, cmp.Or(test.modelName, "m.tra"))
			readModel := func(selector string) (*File, error) {
				rewardPaths := xslices.Map(test.listedRewards, func(name string) string { return filepath.Join(filepath.Dir(path), name) })
				return Read(path, Options{Property: "R" + selector + `=? [F "goal"]`, Rewards: rewardPaths})
			}
			for selector, expected := range test.expectedValues {
				file, err := readModel(selector)
				require.NoError(t, err, selector)
				assert.Equal(t, expected, strings.Fields(formatExactValues(t, file.Model))[0], selector)
			}
			for selector, expected := range test.expectedErrors {
				_, err := readModel(selector)
				assert.ErrorContains(t, err, expected, selector)
			}
		})
	}
}

func TestCompanionPaths(t *testing.T) {
	path := checkerFileSets["m.tra"].writeFiles(t, "m.tra")
	for _, property := range []string{`Pmax=? [F "goal"]`, `Rmin=? [C]`} {
		file, err := Read(path, Options{Property: property})
		require.NoError(t, err)
		assert.Equal(t, []string{"m.tra", "m.lab", "m.srew", "m.trew"}, xslices.Map(file.Paths, filepath.Base))
	}
}

// At γ = 1/2, "try" costs v = 1 + v/3 = 3/2 in state 0, and "go" costs 3 + 1/2.
// "try" reaches the goal with the discounted probability p = p/3 + 1/6 = 1/4, and "go" with 1/8.
func TestDiscountedProperties(t *testing.T) {
	path := checkerFileSets["m.drn"].writeFiles(t, "m.drn")
	for _, test := range []struct {
		options  Options
		expected string
	}{
		{Options{Property: `R{"cost"}min=? [C{discount=0.5}]`}, "3/2 1 0 0"},
		{Options{Property: `Rmin=? [ Cdiscount=1/2 ]`}, "3/2 1 0 0"},
		{Options{Property: `Rmin=? [C]`, Gamma: new(0.5)}, "3/2 1 0 0"},
		{Options{Property: `Rmax=? [F{discount=0.5} "goal"]`, Gamma: new(0.5)}, "7/2 1 0 0"},
		{Options{Property: `Pmax=? [F "goal"]`, Gamma: new(0.5)}, "1/4 1/4 1 0"},
	} {
		file, err := Read(path, test.options)
		require.NoError(t, err, test.options.Property)
		assert.Equal(t, test.expected, formatExactValues(t, file.Model), test.options.Property)
	}
	_, err := Read(path, Options{Property: `Rmin=? [C{discount=0.5}]`, Gamma: new(0.9)})
	require.ErrorContains(t, err, "discount=0.5, but gamma is 0.9")
	_, err = Read(path, Options{Property: `Rmin=? [C{discount=2}]`})
	assert.ErrorContains(t, err, "the discount of the property")
}
