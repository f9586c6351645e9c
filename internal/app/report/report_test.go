package report

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const unsafeText = "<script>x</script>]]>\x1b[2J\x00\u202e\n::error::x\n```\n# [a](http://example.invalid) | @you"

func newUnsafeRecord() Record {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(2, 0)}}, StateNames: []string{unsafeText}, ActionNames: []string{unsafeText, ""}}.MustModel()
	failure := conformance.Result{Case: unsafeText, Verdict: oracle.Fail, Kind: oracle.Error, Message: unsafeText}
	r := NewRecord(Run{ShardCount: 1, ShardNumbers: []int{1}}, &conformance.Report{
		Solver: mdp.Contract{Name: unsafeText, Version: unsafeText}, Partial: unsafeText, Advice: unsafeText,
		Summary: conformance.Counts{Fail: 1}, Groups: map[string]conformance.Counts{unsafeText: {Fail: 1}},
		Cases: []conformance.Result{failure, {Case: unsafeText, Verdict: oracle.Inconclusive, Message: unsafeText}},
		Findings: []conformance.Finding{{
			Kind: oracle.Error, Case: unsafeText, Count: 2, Message: unsafeText, Log: unsafeText, Replay: unsafeText, Diagnosis: []string{unsafeText}, Causes: []string{unsafeText},
			Expected: triage.ComputeExpected(&mdp.Query{Op: mdp.OpSolve, Model: m}),
			Example:  &fixtures.Fixture{Query: &mdp.Query{Op: mdp.OpSolve, Model: m}}, Answer: &mdp.Answer{Values: []float64{1}, Policy: mdp.Decision{Actions: []int{0}}},
		}},
	})
	curve := Curve{Axis: unsafeText, Points: []Point{{1, map[string]float64{unsafeText: 1}}}}
	r.Measurement = &Measurement{Suggestion: &Suggestion{Claims: mdp.Claims{Values: unsafeText}}, Cause: unsafeText, Growth: Growth{unsafeText, []Curve{curve}}}
	return r
}

func renderRecord(t *testing.T, writeRecords func(io.Writer, ...Record) error, r Record) string {
	t.Helper()
	var output strings.Builder
	require.NoError(t, writeRecords(&output, r))
	return output.String()
}

func TestSolverTextEscaping(t *testing.T) {
	r := newUnsafeRecord()
	text, page, markdown, junit := Style{}.FormatRecords(r), renderRecord(t, WriteHTML, r), renderRecord(t, WriteMarkdown, r), renderRecord(t, WriteJUnit, r)
	for _, output := range []string{text, page, markdown, junit} {
		assert.False(t, strings.ContainsAny(output, "\x1b\x00\u202e"))
	}
	assert.NotRegexp(t, `(?m)^\s*::error`, text)
	assert.NotContains(t, page, "<script")
	assert.Contains(t, page, "&lt;script&gt;")
	assert.Contains(t, page, `<g class="chosen">`)
	assert.Contains(t, page, `<g class="optimal">`)

	segments := strings.Split(markdown, "````")
	require.Len(t, segments, 5, "each fence must be longer than the backtick runs in its content")
	assert.NotRegexp(t, `<script|\]\(|@you|http://|\n# `, segments[0]+segments[2])

	var file struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(junit), &file))
	assert.Equal(t, [4]int{3, 1, 1, 1}, [4]int{file.Suite.TestCount, file.Suite.FailureCount, file.Suite.SkippedCount, file.Suite.ErrorCount})
	assert.Contains(t, file.Suite.Cases[0].Failure.Message, "<script>x</script>]]>")
}

func TestRecordRoundTrip(t *testing.T) {
	path, recordJSON := filepath.Join(t.TempDir(), "record.json"), renderRecord(t, WriteRecordJSON, newUnsafeRecord())
	require.NoError(t, os.WriteFile(path, []byte(recordJSON), 0o600))
	r, err := ReadRecord(path)
	require.NoError(t, err)
	r.Solver = newUnsafeRecord().Solver // reading fills in the protocol's defaults
	assert.Equal(t, recordJSON, renderRecord(t, WriteRecordJSON, r))

	require.NoError(t, os.WriteFile(path, []byte(`{"format":2}`), 0o600))
	_, err = ReadRecord(path)
	assert.ErrorContains(t, err, "format 2")
}

func TestFormatColumn(t *testing.T) {
	assert.Equal(t, []string{"2000.0000000001", "1"}, formatColumn([]float64{2000.0000000001, 1}, []float64{2000, 1}))
	assert.Equal(t, []string{"0.3"}, formatColumn([]float64{0.30000000000000004}, []float64{0.3}), "a difference of one ulp is rounding error")
}

func TestHTMLLayout(t *testing.T) {
	page := renderRecord(t, WriteHTML, newUnsafeRecord())
	assert.Less(t, strings.Index(page, "Diagnosis:"), strings.Index(page, "Case group"))
	assert.Equal(t, 2, strings.Count(page, "<rect "), "each edge label must have a background")
	assert.Contains(t, page, "chosen, not optimal")
	assert.NotContains(t, page, "optimal, chosen</span>", "the legend must list only the classes of the edges")
}
