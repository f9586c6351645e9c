package service

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// A labelledAnswer has its rows in the order of states, and the columns of q in the order of actions.
type labelledAnswer struct {
	states, actions []string
	values          []float64
	policy          []int // indices into actions
	q               [][]float64
}

func formatNumber(x float64) string { return strconv.FormatFloat(x, 'f', 9, 64) }

func (a labelledAnswer) formatValues() []string { return xslices.Map(a.values, formatNumber) }

func (a labelledAnswer) formatPolicy() []string {
	return xslices.Map(a.policy, func(action int) string { return a.actions[action] })
}

// zipColumns returns header, followed by columns transposed into rows.
func zipColumns(header []string, columns ...[]string) [][]string {
	rows := [][]string{header}
	for i := range columns[0] {
		rows = append(rows, xslices.Map(columns, func(column []string) string { return column[i] }))
	}
	return rows
}

func (a labelledAnswer) formatWideQ(indexHeader ...string) [][]string {
	rows := [][]string{append(indexHeader, a.actions...)}
	for i, state := range a.states {
		rows = append(rows, append([]string{state}, xslices.Map(a.q[i], formatNumber)...))
	}
	return rows
}

func joinRows(rows [][]string, separator string) string {
	return strings.Join(xslices.Map(rows, func(row []string) string { return strings.Join(row, separator) }), "\n") + "\n"
}

func drawPermutation(t *rapid.T, length int) []int {
	permutation := make([]int, length)
	for i := range permutation {
		permutation[i] = i
	}
	return rapid.Permutation(permutation).Draw(t, "order")
}

func applyPermutation[T any](elements []T, permutation []int) []T {
	return xslices.Map(permutation, func(i int) T { return elements[i] })
}

// shuffleCSV permutes the columns, and the rows under the header.
func shuffleCSV(t *rapid.T, rows [][]string) string {
	columnOrder := drawPermutation(t, len(rows[0]))
	rows = append(rows[:1:1], applyPermutation(rows[1:], drawPermutation(t, len(rows)-1))...)
	return joinRows(xslices.Map(rows, func(row []string) []string { return applyPermutation(row, columnOrder) }), ",")
}

func encodeJSON(t *rapid.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func zipObject[T any](keys []string, values []T) map[string]T {
	object := map[string]T{}
	for i, key := range keys {
		object[key] = values[i]
	}
	return object
}

func (a labelledAnswer) encodeNPZ(t *rapid.T) string {
	const nameWidth = 8
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	addArray := func(name, dtype, shape string, data any) {
		member, err := archive.Create(name + ".npy")
		require.NoError(t, err)
		fmt.Fprintf(member, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, shape))
		require.NoError(t, binary.Write(member, binary.LittleEndian, data))
	}
	for name, labels := range map[string][]string{"state_names": a.states, "action_names": a.actions} {
		paddedLabels := xslices.Map(labels, func(label string) []byte { return xslices.PadWithZeros([]byte(label), nameWidth) })
		addArray(name, fmt.Sprint("|S", nameWidth), fmt.Sprint(len(labels), ","), slices.Concat(paddedLabels...))
	}
	addArray("policy", "<i8", fmt.Sprint(len(a.states), ","), xslices.Map(a.policy, func(action int) int64 { return int64(action) }))
	addArray("q", "<f8", fmt.Sprint(len(a.states), ",", len(a.actions)), slices.Concat(a.q...))
	require.NoError(t, archive.Close())
	return file.String()
}

// encodeFormats returns the answer in each format, by file name.
func (a labelledAnswer) encodeFormats(t *rapid.T) map[string]string {
	longRows := [][]string{{"state", "action", "q"}}
	var records []map[string]any
	for i, state := range a.states {
		records = append(records, map[string]any{"state": state, "value": a.values[i]})
		for k, action := range a.actions {
			longRows = append(longRows, []string{state, action, formatNumber(a.q[i][k])})
		}
	}
	qByAction := xslices.Map(a.q, func(row []float64) map[string]float64 { return zipObject(a.actions, row) })
	return map[string]string{
		"values.json":   encodeJSON(t, map[string]any{"values": a.values, "state_names": a.states}),
		"policy.json":   encodeJSON(t, map[string]any{"policy": a.policy, "state_names": a.states, "action_names": a.actions}),
		"q.json":        encodeJSON(t, map[string]any{"q": a.q, "state_names": a.states, "action_names": a.actions}),
		"object.json":   encodeJSON(t, map[string]any{"values": zipObject(a.states, a.values)}),
		"nested.json":   encodeJSON(t, map[string]any{"q": zipObject(a.states, qByAction)}),
		"frame.json":    encodeJSON(t, map[string]any{"q": map[string]any{"index": a.states, "columns": a.actions, "data": a.q}}),
		"records.json":  encodeJSON(t, records),
		"jsonpath.json": encodeJSON(t, map[string]any{"out": records}),
		"values.csv":    shuffleCSV(t, zipColumns([]string{"state", "value"}, a.states, a.formatValues())),
		"policy.csv":    shuffleCSV(t, zipColumns([]string{"state", "action"}, a.states, a.formatPolicy())),
		"long.csv":      shuffleCSV(t, longRows),
		"wide.csv":      shuffleCSV(t, a.formatWideQ("state")),
		"pandas.csv":    joinRows(a.formatWideQ(""), ","),
		"row.csv":       joinRows([][]string{a.states, a.formatValues()}, ","),
		"r-vector.txt":  joinRows([][]string{a.states, a.formatValues()}, "  "),
		"r-matrix.txt":  joinRows(a.formatWideQ(), "  "),
		"columns.txt":   joinRows(zipColumns(nil, a.states, a.formatValues()), " "),
		"prism.txt":     joinRows(zipColumns(nil, a.states, a.formatValues()), "="),
		"arrays.npz":    a.encodeNPZ(t),
	}
}

// drawLabels returns count distinct elements of names, or a permutation of 0 to count−1.
func drawLabels(t *rapid.T, count int, names ...string) []string {
	if rapid.Bool().Draw(t, "is numbered") {
		return xslices.Map(drawPermutation(t, count), strconv.Itoa)
	}
	return rapid.Permutation(names).Draw(t, "names")[:count]
}

// drawModelWithSolution returns the transitions of a model with the discount 0.5, and its solution. The rewards
// are derived from the solution: r(s,a) = Q(s,a) − V(s')/2, where one action attains V(s) and the others have a gap of at least 1.
func drawModelWithSolution(t *rapid.T) (transitions [][]string, a labelledAnswer) {
	a.states = drawLabels(t, rapid.IntRange(3, 5).Draw(t, "state count"), "good", "worn", "s", "v", "pi", "x1")
	a.actions = drawLabels(t, rapid.IntRange(2, 4).Draw(t, "action count"), "run", "repair", "a", "b")
	a.values = xslices.Map(drawPermutation(t, len(a.states)), func(rank int) float64 { return 10.125 + float64(rank) })
	transitions = [][]string{{"state", "action", "next_state", "probability", "reward"}}
	for state, value := range a.values {
		gaps := drawPermutation(t, len(a.actions))
		a.policy = append(a.policy, slices.Index(gaps, 0))
		a.q = append(a.q, xslices.Map(gaps, func(gap int) float64 { return value - float64(gap) }))
		for action, q := range a.q[state] {
			nextState := rapid.IntRange(0, len(a.states)-1).Draw(t, "next state")
			transitions = append(transitions, []string{a.states[state], a.actions[action], a.states[nextState], "1", formatNumber(q - a.values[nextState]/2)})
		}
	}
	return transitions, a
}

// swapEntries returns a copy of a that is incorrect in every field, by swapping two values and two Q-values and changing one action.
func (a labelledAnswer) swapEntries() labelledAnswer {
	a.values = slices.Clone(a.values)
	a.values[0], a.values[1] = a.values[1], a.values[0]
	a.policy = slices.Clone(a.policy)
	a.policy[0] = (a.policy[0] + 1) % len(a.actions)
	a.q = xslices.Map(a.q, slices.Clone)
	a.q[0][0], a.q[0][1] = a.q[0][1], a.q[0][0]
	return a
}

func TestMain(m *testing.M) {
	if err := cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestCheckPermutationInvariance(t *testing.T) {
	const formatsPerCase = 6
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		writeFile := func(name, content string) string {
			path := filepath.Join(directory, name)
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			return path
		}
		transitions, correctAnswer := drawModelWithSolution(t)
		file, err := modelfile.Read(writeFile("model.csv", shuffleCSV(t, transitions)), modelfile.Options{Gamma: new(0.5)})
		require.NoError(t, err)
		a, expected := correctAnswer, oracle.Pass
		if rapid.Bool().Draw(t, "is incorrect") {
			a = correctAnswer.swapEntries()
			expected = oracle.Fail
		}
		formats := a.encodeFormats(t)
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(formats))).Draw(t, "formats")[:formatsPerCase] {
			var opts modelfile.AnswerOptions
			if name == "jsonpath.json" {
				opts.ValuesPath = "$.out[*].value"
			}
			answer, err := file.ReadAnswer(writeFile(name, formats[name]), opts)
			require.NoError(t, err, formats[name])
			result, err := newChecker(&Request{}, false, option.Ref.String).checkAnswer(t.Context(), &mdp.Query{Op: mdp.OpSolve, Model: file.Model}, answer)
			require.NoError(t, err, formats[name])
			require.Equal(t, expected, result.Verdict, "%s: %s\n%s", name, result.Message, formats[name])
		}
	})
}
