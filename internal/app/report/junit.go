package report

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/suite/casename"
	"github.com/mdpconform/mdpconform/oracle"
)

type (
	junitSuite struct {
		Name           string        `xml:"name,attr"`
		TestCount      int           `xml:"tests,attr"`
		FailureCount   int           `xml:"failures,attr"`
		ErrorCount     int           `xml:"errors,attr"`
		SkippedCount   int           `xml:"skipped,attr"`
		ElapsedSeconds string        `xml:"time,attr"` // Jenkins allows at most three decimals
		Cases          []junitCase   `xml:"testcase"`
		UnlistedCases  unlistedCases `xml:"unlisted"`
	}
	junitCase struct {
		Name      string        `xml:"name,attr"`
		ClassName string        `xml:"classname,attr"`
		Failure   *junitOutcome `xml:"failure"`
		Error     *junitOutcome `xml:"error"`
		Skipped   *junitOutcome `xml:"skipped"`
	}
	junitOutcome struct {
		Type    string `xml:"type,attr,omitempty"`
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// WriteJUnit writes a test suite for each record. An inconclusive or unsupported case is skipped.
// A run that does not pass, for a reason other than a failed case, gets a test case with an error.
func WriteJUnit(w io.Writer, records ...Record) error {
	var file struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	file.Suites = xslices.Map(records, newJUnitSuite)
	bufferedWriter := bufio.NewWriter(w)
	fmt.Fprint(bufferedWriter, xml.Header)
	// The wrapper hides the type of bufferedWriter, since the encoder flushes a bufio.Writer after every element.
	encoder := xml.NewEncoder(struct{ io.Writer }{bufferedWriter})
	encoder.Indent("", "  ")
	if err := encoder.Encode(file); err != nil {
		return err
	}
	fmt.Fprintln(bufferedWriter)
	return bufferedWriter.Flush()
}

func newJUnitSuite(r Record) junitSuite {
	suite := junitSuite{Name: r.FormatTitle(), ElapsedSeconds: fmt.Sprintf("%.3f", r.Run.ElapsedSeconds), UnlistedCases: countUnlistedCases(r)}
	fixturePaths := map[int]string{}
	for _, failure := range r.Failures {
		fixturePaths[failure.Index] = failure.Fixture
	}
	for _, result := range r.Cases {
		c := junitCase{Name: SanitizeLine(result.Case), ClassName: SanitizeLine(casename.GetGroup(result.Case))}
		message := SanitizeLine(result.Message)
		switch {
		case result.Known:
			c.Skipped = newSkippedOutcome("known failure: " + message)
			suite.SkippedCount++
		case result.Verdict == oracle.Fail:
			c.Failure = &junitOutcome{string(result.Kind), message, formatFailureBody(result, fixturePaths[result.Index], r.Findings)}
			suite.FailureCount++
		case result.Verdict != oracle.Pass:
			c.Skipped = newSkippedOutcome(string(result.Verdict) + ": " + message)
			suite.SkippedCount++
		}
		suite.Cases = append(suite.Cases, c)
	}
	runErrors := r.ListStaleEntries()
	if r.Partial != "" {
		runErrors = append(runErrors, "The run is partial: "+r.Partial)
	} else if r.Verdict == oracle.Inconclusive {
		runErrors = append(runErrors, r.Reason)
	}
	if runErrors != nil {
		outcome := &junitOutcome{Message: SanitizeLine(runErrors[0]), Text: SanitizeText(strings.Join(runErrors, "\n"))}
		suite.Cases = append(suite.Cases, junitCase{Name: "the run as a whole", ClassName: "run", Error: outcome})
		suite.ErrorCount = 1
	}
	suite.TestCount = len(suite.Cases)
	for _, counts := range suite.UnlistedCases {
		suite.TestCount += counts.Pass + counts.Unsupported
		suite.SkippedCount += counts.Unsupported
	}
	return suite
}

// newSkippedOutcome repeats message as the body, since GitLab displays only the body.
func newSkippedOutcome(message string) *junitOutcome {
	return &junitOutcome{Message: message, Text: message}
}

// formatFailureBody returns the details of the finding if result is the finding's case, and otherwise a reference to that case.
func formatFailureBody(result conformance.Result, fixturePath string, findings []conformance.Finding) string {
	body := SanitizeLine(string(result.Kind)+": "+result.Message) + "\n"
	f := matchFinding(result, fixturePath, findings)
	if f != nil && f.Case == result.Case {
		return body + "The finding:\n" + FormatDetails(*f)
	}
	if f != nil {
		body += "The finding is reported under " + SanitizeLine(f.Case) + ".\n"
	}
	if f != nil && f.Replay != "" {
		return body + "Replay: " + SanitizeLine(f.Replay) + "\n"
	}
	if fixturePath != "" {
		return body + "Saved counterexample: " + SanitizeLine(fixturePath) + "\n"
	}
	return body
}

// matchFinding returns the finding of result, or nil if findings has no unique match.
func matchFinding(result conformance.Result, fixturePath string, findings []conformance.Finding) *conformance.Finding {
	for _, isMatch := range []func(f conformance.Finding) bool{
		func(f conformance.Finding) bool { return f.Case == result.Case },
		func(f conformance.Finding) bool { return f.Fixture == fixturePath && f.Kind == result.Kind },
		func(f conformance.Finding) bool { return f.Kind == result.Kind },
	} {
		i := slices.IndexFunc(findings, isMatch)
		if i >= 0 && !slices.ContainsFunc(findings[i+1:], isMatch) {
			return &findings[i]
		}
	}
	return nil
}

// unlistedCases counts by group the cases that are in Record.Groups but not in Record.Cases.
// Each of these cases passed or was unsupported.
type unlistedCases map[string]conformance.Counts

func countUnlistedCases(r Record) unlistedCases {
	listedCounts := map[string]conformance.Counts{}
	for _, result := range r.Cases {
		group := casename.GetGroup(result.Case)
		listedCounts[group] = listedCounts[group].Add(result.Counts())
	}
	unlistedCounts := unlistedCases{}
	for group, totals := range r.Groups {
		unlistedCounts[group] = conformance.Counts{
			Pass:        max(totals.Pass-listedCounts[group].Pass, 0),
			Unsupported: max(totals.Unsupported-listedCounts[group].Unsupported, 0),
		}
	}
	return unlistedCounts
}

// MarshalXML writes a uniquely named test case for each counted case, since many consumers count the elements and
// merge elements of the same name. It streams the elements, so that memory does not grow with the case count.
func (u unlistedCases) MarshalXML(encoder *xml.Encoder, _ xml.StartElement) error {
	element := xml.StartElement{Name: xml.Name{Local: "testcase"}}
	for _, group := range slices.Sorted(maps.Keys(u)) {
		counts := u[group]
		className := SanitizeLine(group)
		for i := range counts.Pass + counts.Unsupported {
			c := junitCase{Name: fmt.Sprintf("%s/unlisted-%d", className, i+1), ClassName: className}
			if i >= counts.Pass {
				c.Skipped = newSkippedOutcome("unsupported: the record of a long run does not keep this case's name or reason")
			}
			if err := encoder.EncodeElement(c, element); err != nil {
				return err
			}
		}
	}
	return nil
}
