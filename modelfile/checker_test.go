package modelfile

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These constants encode one model in each format. In state 0, the action "try" reaches the goal state 2 with probability 1/3 and otherwise
// loops, and "go" moves to state 1. State 1 moves to the goal or to the deadlock state 3 with probability 1/2 each.
// States 0 and 1 have a state cost of 1, and the transition from 0 to 1 has a cost of 2.
const (
	prismTransitions       = "# Transitions (MDP)\n4 4 6\n0 0 0 2/3 try\n0 0 2 1/3 try\n0 1 1 1 go\n1 0 2 0.5\n1 0 3 0.5\n2 0 2 1\n"
	prismLabels            = "# Labels\n0=\"init\" 1=\"goal\" 2=\"risky\" 3=\"lost\"\n0: 0\n1: 2\n2: 1\n3: 3\n"
	prismStateRewards      = "# Reward structure \"cost\"\n# State rewards\n4 2\n0 1\n1 1\n"
	prismTransitionRewards = "# Reward structure: \"cost\"\n# Transition rewards\n4 4 1\n0 1 1 2\n"
	drnText                = `// A comment
@type: MDP
@parameters

@placeholders
$0 : 0.5
@reward_models
cost other
@nr_states
4
@model
state 0 [1, 7] init
	action try [0, 7]
		0 : 2/3
		2 : 1/3
	action __NOLABEL__ [2, 0]
		1 : 1
state 1 [1, 0] risky
	action 0
		2 : $0
		3 : 0.5
state 2 [0, 0] goal
	action 0
		2 : 1
state 3 [0, 0] "lost"
`
)

// addEditorArtifacts adds a byte order mark, trailing spaces, CRLF line endings and blank lines to text.
func addEditorArtifacts(text string) string {
	return "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n\r\n")
}

var checkerFileSets = map[string]fileSet{
	"m.tra":      {"m.tra": prismTransitions, "m.lab": prismLabels, "m.srew": prismStateRewards, "m.trew": prismTransitionRewards, "m2.tra": "", "m2.srew": "invalid"},
	"n.tra.gz":   {"n.tra.gz": compressText(prismTransitions, "gz"), "n.lab.xz": compressText(prismLabels, "xz"), "n1.srew": addEditorArtifacts(prismStateRewards), "n1.trew": prismTransitionRewards},
	"m.pexp":     {"m.pexp": prismTransitions + "\n# States\n(x)\n0:(0)\n" + prismLabels + prismStateRewards + prismTransitionRewards},
	"m.drn":      {"m.drn": drnText},
	"edited.DRN": {"edited.DRN": addEditorArtifacts(drnText)},
	"m.drn.xz":   {"m.drn.xz": compressText(drnText, "xz")},
	"storm.tra": {
		"storm.tra":            "mdp\n0 0 0 2/3 \n0 0 2 1/3\n0 1 1 1\n1 0 2 0.5\n1 0 3 0.5\n2 0 2 1\n3 0 3 1\n",
		"storm.lab":            "#DECLARATION\ninit goal\nrisky lost\n#END\n0 init\n1 risky\n2 goal\n3 lost\n",
		"storm.cost.state.rew": "0 1\n1 1\n", "storm.cost.trans.rew": "0 1 1 2\n",
	},
}

func TestPropertyValues(t *testing.T) {
	for modelName, contents := range checkerFileSets {
		path := contents.writeFiles(t, modelName)
		for property, expected := range map[string]string{
			`Pmax=? [F "goal"]`:                   "1 1/2 1 0",
			`Pmin=?[F"goal"]`:                     "1/2 1/2 1 0",
			`Pmin=? [ !"risky" U "goal" ]`:        "0 0 1 0",
			`Pmax=? [F "lost" & !("goal")]`:       "1/2 1/2 0 1",
			`Rmin=? [F "goal"]`:                   "3 Infinity 0 Infinity",
			`R{"cost"}max=? [F "goal"]`:           "Infinity Infinity 0 Infinity",
			`R{1}max=? [F "goal" | "lost"]`:       "4 1 0 0",
			`Rmax=? [F "goal" | "lost" & false];`: "Infinity Infinity 0 Infinity",
			`Rmin=? [C]`:                          "3 1 0 0",
		} {
			file, err := Read(path, Options{Property: property})
			require.NoError(t, err, modelName)
			assert.Equal(t, expected, formatExactValues(t, file.Model), "%s of %s", property, modelName)
			assert.Equal(t, []float64{1, 0, 0, 0}, file.Model.Sparse().Start)
		}
	}
}

func TestPropertyRoundTrip(t *testing.T) {
	file, err := Read(checkerFileSets["m.drn"].writeFiles(t, "m.drn"), Options{Property: `Rmin=? [F "goal"]`})
	require.NoError(t, err)
	for _, name := range []string{"m.json", "m.npz"} {
		convertedFile := convertModel(t, file.Model, name)
		assert.True(t, convertedFile.HasRelativeBounds)
		assert.Empty(t, convertedFile.Notes)
		assert.Equal(t, "3 Infinity 0 Infinity", formatExactValues(t, convertedFile.Model))
	}
}

func TestCheckerFormatErrors(t *testing.T) {
	const reachabilityProperty = `Pmax=? [F "goal"]`
	combinedText := checkerFileSets["m.pexp"]["m.pexp"]
	replaceOnce := func(text, oldText, newText string) string { return strings.Replace(text, oldText, newText, 1) }
	for _, test := range []struct{ name, text, property, expectedMessage string }{
		{"m.drn", drnText, "", "set property"},
		{"m.drn", drnText, `Pmax=? [F "gaol"]`, `no label "gaol"; its labels are ["goal" "init" "lost" "risky"]`},
		{"m.drn", drnText, `Pmax=? [F<=5 "goal"]`, "invalid or not supported"},
		{"m.drn", drnText, `Pmax=? [G "goal"]`, "invalid or not supported"},
		{"m.drn", drnText, `Pmax=? [F goal]`, "not a label in double quotes"},
		{"m.drn", drnText, `P=? [F "goal"]`, "requires min or max"},
		{"m.drn", drnText, `R{"time"}min=? [C]`, `no reward structure "time"`},
		{"m.drn", drnText[:strings.Index(drnText, "state 3")], reachabilityProperty, "truncated"},
		{"m.drn", replaceOnce(drnText, "MDP", "CTMC"), reachabilityProperty, "line 2: the model type is"},
		{"m.drn", replaceOnce(drnText, "@parameters\n", "@parameters\np"), reachabilityProperty, "has parameters"},
		{"m.drn", replaceOnce(drnText, "2 : 1/3", "2 : 1/4"), reachabilityProperty, "state 0, action 0: the probabilities sum to"},
		{"m.drn", replaceOnce(drnText, "2 : 1/3", "2 : 1e-400"), reachabilityProperty, "underflows"},
		{"m.drn", replaceOnce(drnText, "3 : 0.5", "9 : 0.5"), reachabilityProperty, "out of range"},
		{"m.drn", replaceOnce(drnText, "[1, 7]", "[1]"), reachabilityProperty, "line 12:"},
		{"m.pexp", replaceOnce(combinedText, "2 0 2 1\n", ""), reachabilityProperty, "truncated"},
		{"m.pexp", replaceOnce(combinedText, "0 1 1 1 go", "0 2 1 1 go"), reachabilityProperty, "line 5: state 0, choice 2 is out of order"},
		{"m.pexp", replaceOnce(combinedText, "1 0 2 0.5", "1 0 2 [0.4,0.6]"), reachabilityProperty, "interval"},
		{"m.pexp", replaceOnce(combinedText, "0 1 1 2\n", "0 1 3 2\n"), reachabilityProperty, "no transition to state 3"},
		{"m.pexp", replaceOnce(combinedText, "3: 3", "3: 8"), reachabilityProperty, "not declared"},
		{"m.pexp", "99999999999 1 1\n0 0 0 1\n", reachabilityProperty, "limit"},
		{"m.prism", "mdp", reachabilityProperty, "-exportmodel"},
		{"m.json", `{"gamma": 1, "transitions": [[[[0, 1]]]], "rewards": [[0]]}`, reachabilityProperty, "property applies only"},
	} {
		_, err := Read(fileSet{test.name: test.text}.writeFiles(t, test.name), Options{Property: test.property})
		assert.ErrorContains(t, err, test.expectedMessage)
	}
}

func FuzzModelCheckers(f *testing.F) {
	f.Add(drnText, `R{"cost"}max=? [F "goal"]`)
	f.Add(checkerFileSets["m.pexp"]["m.pexp"], `Pmin=? [ !"risky" U "goal" ]`)
	f.Add(checkerFileSets["storm.tra"]["storm.tra"], `Pmax=? [F true]`)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	f.Fuzz(func(t *testing.T, text, property string) {
		for _, parseModel := range []func([]byte, Options) (*parsedModel, error){parseDRN, parseCombinedExplicitModel} {
			opts := Options{Property: property}
			unvalidatedModel, err := parseModel([]byte(text), opts)
			if err != nil {
				continue
			}
			if file, err := unvalidatedModel.toFile("model", opts); err == nil {
				assert.True(t, file.HasRelativeBounds || strings.Contains(property, "discount"))
			}
		}
	})
}
