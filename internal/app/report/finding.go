package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// maxDetailLineCount bounds the details of a finding in the short report, which then has at most 15 lines
// with the headline, the totals and the advice.
const maxDetailLineCount = 12

// FormatHeadline returns the kind and the case of f, on one line.
func FormatHeadline(f conformance.Finding) string {
	line := fmt.Sprintf("%s  %s", f.Kind, f.Case)
	if f.Count > 1 {
		line += fmt.Sprintf("  (and %d more like it)", f.Count-1)
	}
	return SanitizeLine(line)
}

// FormatDetails returns the message, diagnosis, counterexample, log and replay command of f, indented.
func FormatDetails(f conformance.Finding) string {
	return Style{IsVerbose: true}.FormatDetails(&conformance.Report{}, f)
}

// findingDetails holds the lines of a finding, section by section.
type findingDetails struct {
	message, diagnosis, restriction, counterexample, literal, log, replay []string
}

func (d findingDetails) listLines() []string {
	var log []string
	if d.log != nil {
		log = slices.Concat([]string{"  Solver log (tail):"}, prefixLines("    | ", d.log...))
	}
	return slices.Concat(d.message, d.diagnosis, d.restriction, d.counterexample, d.literal, log, d.replay)
}

// FormatDetails returns the indented details of f, a finding of r. Unless s.IsVerbose is set, they have at most maxDetailLineCount lines.
func (s Style) FormatDetails(r *conformance.Report, f conformance.Finding) string {
	d := findingDetails{message: formatLines("  ", f.Message), diagnosis: formatLines("  Diagnosis: ", f.Diagnosis...), replay: formatLines("  Replay: ", f.Replay)}
	if f.Log != "" {
		d.log = strings.Split(SanitizeText(f.Log), "\n")
	}
	if r.Restriction != nil && f.Signature == r.Findings[0].Signature {
		d.restriction = formatLines("  ", formatRestriction(*r.Restriction, r.Notation))
	}
	e := newCounterexample(f)
	if e != nil {
		d.counterexample = formatTables(e.Heading, e.Tables...)
		d.literal = formatLines("  ", formatLiteral(f.Example, r.Notation, r.Solver.Accepts))
	}
	if !s.IsVerbose {
		d.shorten(e)
	}
	return strings.Join(append(d.listLines(), ""), "\n")
}

// shorten reduces d to maxDetailLineCount lines. e is the counterexample of d, or nil.
func (d *findingDetails) shorten(e *counterexample) {
	const minLogLineCount = 4
	countExcessLines := func() int { return max(0, len(d.listLines())-maxDetailLineCount) }
	if e != nil && (e.lacksActionValues() || e.isVisitation) && countExcessLines() > 0 { // the joined table is narrow enough
		d.counterexample = formatTables(e.Heading, e.buildJoinedTables()...)
	}
	if e != nil && countExcessLines() > 0 { // d.literal has the model
		d.counterexample = formatTables(e.Heading, e.buildAnswerTables()...)
	}
	d.log = d.log[min(countExcessLines(), max(0, len(d.log)-minLogLineCount)):]
	if e != nil && countExcessLines() > 0 {
		d.counterexample = formatTables(e.Heading)
	}
	for countExcessLines() > 0 && len(d.diagnosis) > 1 {
		lastIndex := len(d.diagnosis) - 1
		d.diagnosis[lastIndex-1] += strings.TrimPrefix(d.diagnosis[lastIndex], "  Diagnosis:")
		d.diagnosis = d.diagnosis[:lastIndex]
	}
}

// formatTables returns the lines of heading and tables.
func formatTables(heading string, tables ...table) []string {
	if len(tables) == 0 {
		return []string{"  " + heading + "."}
	}
	var output strings.Builder
	for _, t := range tables {
		WriteTable(&output, "    ", t)
	}
	return strings.Split("  "+heading+":\n"+strings.TrimSuffix(output.String(), "\n"), "\n")
}

// formatLines returns each non-empty entry of texts after prefix, as one sanitized line.
func formatLines(prefix string, texts ...string) []string {
	return prefixLines(prefix, xslices.Map(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), SanitizeLine)...)
}

func prefixLines(prefix string, lines ...string) []string {
	return xslices.Map(lines, func(line string) string { return prefix + line })
}
