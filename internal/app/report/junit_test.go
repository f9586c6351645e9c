package report

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/oracle"
)

func renderJUnitSuite(t *testing.T, r *conformance.Report) junitSuite {
	t.Helper()
	var file struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(renderRecord(t, WriteJUnit, NewRecord(Run{}, r))), &file))
	return file.Suite
}

func TestJUnitBodies(t *testing.T) {
	r := &conformance.Report{Partial: "it was interrupted", Findings: []conformance.Finding{
		{Kind: oracle.Error, Case: "g/first", Message: "shrunk", Fixture: "1.json", Replay: "replay 1"},
		{Kind: oracle.Error, Case: "g/other", Fixture: "2.json", Replay: "replay 2"},
	}}
	for i, c := range [][2]string{{"g/first", "1.json"}, {"g/same-finding", "2.json"}, {"g/other-shard", "3.json"}} {
		failure := conformance.Result{Index: i, Case: c[0], Verdict: oracle.Fail, Kind: oracle.Error, Message: "mismatch"}
		r.Cases = append(r.Cases, failure)
		r.Failures = append(r.Failures, conformance.Failure{Result: failure, Fixture: c[1]})
	}
	r.Cases = append(r.Cases,
		conformance.Result{Index: 3, Verdict: oracle.Fail, Known: true, Message: "listed"},
		conformance.Result{Index: 4, Verdict: oracle.Inconclusive, Message: "within the rounding error bound"})
	cases := renderJUnitSuite(t, r).Cases
	require.Len(t, cases, 6)
	assert.Regexp(t, `(?s)mismatch.*shrunk.*Replay: replay 1`, cases[0].Failure.Text)
	assert.Regexp(t, `(?s)mismatch.*g/other.*Replay: replay 2`, cases[1].Failure.Text)
	assert.Regexp(t, `mismatch\nSaved counterexample: 3.json`, cases[2].Failure.Text)
	assert.Equal(t, "known failure: listed", cases[3].Skipped.Text)
	assert.Equal(t, "inconclusive: within the rounding error bound", cases[4].Skipped.Text)
	assert.Contains(t, cases[5].Error.Text, "it was interrupted")
}

func TestJUnitUnlistedCases(t *testing.T) {
	suite := renderJUnitSuite(t, &conformance.Report{
		Summary: conformance.Counts{Pass: 7, Fail: 1, Unsupported: 3},
		Groups:  map[string]conformance.Counts{"a": {Pass: 3, Fail: 1, Unsupported: 3}, "b": {Pass: 4}},
		Cases:   []conformance.Result{{Case: "a/1", Verdict: oracle.Pass}, {Case: "a/2", Verdict: oracle.Fail}, {Case: "a/3", Verdict: oracle.Unsupported}},
	})
	assert.Equal(t, [4]int{11, 1, 3, 0}, [4]int{suite.TestCount, suite.FailureCount, suite.SkippedCount, suite.ErrorCount})
	names := map[string]bool{}
	skippedCount := 0
	for _, c := range suite.Cases {
		names[c.Name] = true
		if c.Skipped != nil {
			assert.NotEmpty(t, c.Skipped.Text)
			skippedCount++
		}
	}
	assert.Len(t, suite.Cases, 11)
	assert.Len(t, names, 11)
	assert.Equal(t, 3, skippedCount)
}
