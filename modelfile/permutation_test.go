package modelfile

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A transitionRecord is one transition. Its reward depends only on state and action.
type transitionRecord struct {
	state, action, next int
	probability, reward float64
}

// A permutedModel formats a model, drawing a random permutation for each list whose order the format does not fix.
type permutedModel struct {
	t                       *rapid.T
	records                 []transitionRecord // in random order, with permuted indices
	stateNames, actionNames []string           // by permuted index
}

func drawPermutation[T any](t *rapid.T, items []T) []T {
	return rapid.Permutation(items).Draw(t, "permutation")
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value) // numbers, strings and slices of them always encode
	return string(text)
}

// drawModel returns a model whose state i is named "si", and a permutation of it.
func drawModel(t *rapid.T) (*mdp.Model, *permutedModel) {
	statePermutation := drawPermutation(t, xslices.ListIndices(rapid.IntRange(2, 4).Draw(t, "states")))
	actionPermutation := drawPermutation(t, xslices.ListIndices(rapid.IntRange(1, 3).Draw(t, "actions")))
	modelPermutation := &permutedModel{t: t, stateNames: make([]string, len(statePermutation)), actionNames: make([]string, len(actionPermutation))}
	table := mdp.Table{Gamma: 0.5, States: make([][]mdp.Action, len(statePermutation))}
	for s := range statePermutation {
		modelPermutation.stateNames[statePermutation[s]] = fmt.Sprint("s", s)
		for a := range actionPermutation {
			modelPermutation.actionNames[actionPermutation[a]] = fmt.Sprint("a", a)
			successors := drawPermutation(t, xslices.ListIndices(len(statePermutation)))
			action := mdp.Action{Reward: float64(rapid.IntRange(-9, 9).Draw(t, "reward"))}
			for i, probability := range []float64{0.25, 0.75} {
				action.To = append(action.To, mdp.Transition{State: successors[i], Prob: probability})
				modelPermutation.records = append(modelPermutation.records, transitionRecord{statePermutation[s], actionPermutation[a], statePermutation[successors[i]], probability, action.Reward})
			}
			table.States[s] = append(table.States[s], action)
		}
	}
	modelPermutation.records = drawPermutation(t, modelPermutation.records)
	return table.MustModel(), modelPermutation
}

func (m *permutedModel) selectRecords(state, action int) []transitionRecord {
	return slices.DeleteFunc(slices.Clone(m.records), func(r transitionRecord) bool { return r.state != state || r.action != action })
}

// mapPairs applies convert to the records of each state-action pair.
func mapPairs[T any](m *permutedModel, convert func([]transitionRecord) T) [][]T {
	return xslices.Map(xslices.ListIndices(len(m.stateNames)), func(s int) []T {
		return xslices.Map(xslices.ListIndices(len(m.actionNames)), func(a int) T { return convert(m.selectRecords(s, a)) })
	})
}

func (m *permutedModel) listRewards() [][]float64 {
	return mapPairs(m, func(records []transitionRecord) float64 { return records[0].reward })
}

// formatObject writes a JSON object with its members in random order.
func (m *permutedModel) formatObject(members map[string]any) json.RawMessage {
	texts := xslices.Map(slices.Sorted(maps.Keys(members)), func(key string) string { return encodeJSON(key) + ":" + encodeJSON(members[key]) })
	return json.RawMessage("{" + strings.Join(drawPermutation(m.t, texts), ",") + "}")
}

func (m *permutedModel) formatJSONModel(members map[string]any) fileSet {
	members["state_names"] = m.stateNames
	members["action_names"] = m.actionNames
	return fileSet{"m.json": string(m.formatObject(members))}
}

func (m *permutedModel) listCells(r transitionRecord) map[string]any {
	return map[string]any{"state": m.stateNames[r.state], "action": m.actionNames[r.action], "next": m.stateNames[r.next], "p": r.probability, "r": r.reward}
}

func (m *permutedModel) formatCSV(*Options) fileSet {
	columns := drawPermutation(m.t, []string{"state", "action", "next", "p", "r"})
	lines := []string{strings.Join(columns, ",")}
	for _, r := range m.records {
		lines = append(lines, strings.Join(xslices.Map(columns, func(column string) string { return fmt.Sprint(m.listCells(r)[column]) }), ","))
	}
	return fileSet{"m.csv": strings.Join(lines, "\n")}
}

func (m *permutedModel) formatRecords(*Options) fileSet {
	return fileSet{"m.json": encodeJSON(xslices.Map(m.records, func(r transitionRecord) json.RawMessage { return m.formatObject(m.listCells(r)) }))}
}

func (m *permutedModel) formatNativeJSON(*Options) fileSet {
	return m.formatJSONModel(map[string]any{"rewards": m.listRewards(), "transitions": mapPairs(m, func(records []transitionRecord) [][]any {
		return xslices.Map(records, func(r transitionRecord) []any { return []any{r.next, r.probability} })
	})})
}

func (m *permutedModel) formatGymnasiumJSON(*Options) fileSet {
	states := map[string]any{}
	for s := range m.stateNames {
		actions := map[string]any{}
		for a := range m.actionNames {
			actions[fmt.Sprint(a)] = xslices.Map(m.selectRecords(s, a), func(r transitionRecord) []any { return []any{r.probability, r.next, r.reward, false} })
		}
		states[fmt.Sprint(s)] = m.formatObject(actions)
	}
	return m.formatJSONModel(map[string]any{"P": m.formatObject(states)})
}

func (m *permutedModel) formatDenseJSON(options *Options) fileSet {
	options.Order = rapid.SampledFrom([]string{"SAS", "ASS", "SSA"}).Draw(m.t, "order")
	permuteAxes := func(state, action, next int) [3]int {
		return map[string][3]int{"SAS": {state, action, next}, "ASS": {action, state, next}, "SSA": {state, next, action}}[options.Order]
	}
	shape := permuteAxes(len(m.stateNames), len(m.actionNames), len(m.stateNames))
	elements := make([]float64, shape[0]*shape[1]*shape[2])
	array := slices.Collect(slices.Chunk(slices.Collect(slices.Chunk(elements, shape[2])), shape[1]))
	for _, r := range m.records {
		index := permuteAxes(r.state, r.action, r.next)
		array[index[0]][index[1]][index[2]] = r.probability
	}
	return m.formatJSONModel(map[string]any{"P": array, "R": m.listRewards()})
}

func (m *permutedModel) formatPairs(*Options) fileSet {
	pairs := drawPermutation(m.t, slices.Concat(mapPairs(m, slices.Clone[[]transitionRecord])...))
	return m.formatJSONModel(map[string]any{
		"s_indices": xslices.Map(pairs, func(pair []transitionRecord) int { return pair[0].state }),
		"a_indices": xslices.Map(pairs, func(pair []transitionRecord) int { return pair[0].action }),
		"R":         xslices.Map(pairs, func(pair []transitionRecord) float64 { return pair[0].reward }),
		"Q": xslices.Map(pairs, func(pair []transitionRecord) []float64 {
			row := make([]float64, len(m.stateNames))
			for _, r := range pair {
				row[r.next] = r.probability
			}
			return row
		}),
	})
}

func (m *permutedModel) formatCoordinateNPZ(*Options) fileSet {
	shape := fmt.Sprint(len(m.records), ",")
	return fileSet{"m.npz": encodeNPZ(drawPermutation(m.t, []npyFixture{
		{"format", "<U3", "", []rune("coo")},
		{"row", "<i4", shape, xslices.Map(m.records, func(r transitionRecord) int32 { return int32(r.state*len(m.actionNames) + r.action) })},
		{"col", "<i4", shape, xslices.Map(m.records, func(r transitionRecord) int32 { return int32(r.next) })},
		{"data", "<f8", shape, xslices.Map(m.records, func(r transitionRecord) float64 { return r.probability })},
		{"rewards", "<f8", fmt.Sprint(len(m.stateNames), ",", len(m.actionNames)), slices.Concat(m.listRewards()...)},
		{"state_names", "<U2", fmt.Sprint(len(m.stateNames), ","), []rune(strings.Join(m.stateNames, ""))},
	})...)}
}

func (m *permutedModel) formatCassandraFile(*Options) fileSet {
	header := []string{"values: reward", "states: " + strings.Join(m.stateNames, " "), "actions: " + strings.Join(m.actionNames, " ")}
	var entries []string
	for _, r := range m.records {
		indices := strings.Join([]string{m.actionNames[r.action], m.stateNames[r.state], m.stateNames[r.next]}, " : ")
		entries = append(entries, fmt.Sprint("T: ", indices, " ", r.probability), fmt.Sprint("R: ", indices, " ", r.reward))
	}
	return fileSet{"m.mdp": strings.Join(slices.Concat(drawPermutation(m.t, header), drawPermutation(m.t, entries)), "\n")}
}

// formatDRN adds a second reward structure, "other", which must not affect the values.
func (m *permutedModel) formatDRN(options *Options) fileSet {
	options.Property = `R{"gain"}max=? [C]`
	names := drawPermutation(m.t, []string{"gain", "other"})
	lines := []string{rapid.SampledFrom([]string{"", "// Exported by prism"}).Draw(m.t, "comment"), "@type: MDP", "@reward_models", strings.Join(names, " "), "@model"}
	for s, actions := range m.listRewards() {
		lines = append(lines, fmt.Sprint("state ", s, " ", m.stateNames[s]))
		for a, reward := range actions {
			rewards := []float64{100, 100}
			rewards[slices.Index(names, "gain")] = reward
			lines = append(lines, "action "+m.actionNames[a]+" "+encodeJSON(rewards))
			for _, r := range m.selectRecords(s, a) {
				lines = append(lines, fmt.Sprint(r.next, " : ", r.probability))
			}
		}
	}
	return fileSet{"m.drn": strings.Join(lines, "\n")}
}

// formatExplicitSections returns PRISM's transitions, followed by two reward structures in random order.
func (m *permutedModel) formatExplicitSections(options *Options) []string {
	options.Property = `R{"gain"}max=? [C]`
	countLine := fmt.Sprintln(len(m.stateNames), len(m.stateNames)*len(m.actionNames), len(m.records))
	sortedRecords := slices.Concat(slices.Concat(mapPairs(m, slices.Clone[[]transitionRecord])...)...)
	formatLines := func(records []transitionRecord, getValue func(transitionRecord) float64) string {
		return countLine + strings.Join(xslices.Map(records, func(r transitionRecord) string { return fmt.Sprintln(r.state, r.action, r.next, getValue(r)) }), "")
	}
	return append([]string{formatLines(sortedRecords, func(r transitionRecord) float64 { return r.probability })}, drawPermutation(m.t, []string{
		"# Reward structure \"gain\"\n# Transition rewards\n" + formatLines(m.records, func(r transitionRecord) float64 { return r.reward }),
		"# Reward structure \"other\"\n# Transition rewards\n" + formatLines(sortedRecords, func(transitionRecord) float64 { return 100 }),
	})...)
}

func (m *permutedModel) formatExplicitFiles(options *Options) fileSet {
	sections := m.formatExplicitSections(options)
	return fileSet{"m.tra": sections[0], "m1.trew": sections[1], "m2.trew": sections[2]}
}

func (m *permutedModel) formatCombinedFile(options *Options) fileSet {
	return fileSet{"m.pexp": strings.Join(m.formatExplicitSections(options), "")}
}

func TestMain(m *testing.M) {
	// Command-line flags are parsed later, and override these defaults.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestPermutationInvariance(t *testing.T) {
	for name, formatModel := range map[string]func(*permutedModel, *Options) fileSet{
		"csv": (*permutedModel).formatCSV, "records": (*permutedModel).formatRecords, "native": (*permutedModel).formatNativeJSON,
		"gymnasium": (*permutedModel).formatGymnasiumJSON, "dense": (*permutedModel).formatDenseJSON, "pairs": (*permutedModel).formatPairs,
		"coo": (*permutedModel).formatCoordinateNPZ, "cassandra": (*permutedModel).formatCassandraFile, "drn": (*permutedModel).formatDRN,
		"tra": (*permutedModel).formatExplicitFiles, "pexp": (*permutedModel).formatCombinedFile,
	} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			rapid.Check(t, func(rapidT *rapid.T) {
				model, modelPermutation := drawModel(rapidT)
				options := Options{Gamma: new(0.5)}
				contents := formatModel(modelPermutation, &options)
				for fileName, text := range contents {
					require.NoError(rapidT, os.WriteFile(filepath.Join(directory, fileName), []byte(text), 0o600))
				}
				modelName := slices.Min(slices.Collect(maps.Keys(contents)))
				file, err := Read(filepath.Join(directory, modelName), options)
				require.NoError(rapidT, err)
				stateNames := file.Model.Sparse().StateNames
				if options.Property != "" { // these formats identify a state by its index
					stateNames = modelPermutation.stateNames
				}
				expected, actual := map[string]string{}, map[string]string{}
				for s, value := range strings.Fields(formatExactValues(t, model)) {
					expected[fmt.Sprint("s", s)] = value
				}
				for s, value := range strings.Fields(formatExactValues(t, file.Model)) {
					actual[stateNames[s]] = value
				}
				require.Equal(rapidT, expected, actual)
			})
		})
	}
}
