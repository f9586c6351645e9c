package modelfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

var (
	solveHeaderPattern          = regexp.MustCompile(`^state {2,}(\w+)\b`)
	solveColumnSeparatorPattern = regexp.MustCompile(` {2,}`)
)

// hasSolveHeader reports whether text starts with the header of a table that the solve command prints.
func (r *answerReader) hasSolveHeader(text []byte) bool {
	match := solveHeaderPattern.FindSubmatch(text)
	return match != nil && slices.Contains([]string{"value", "action", string(r.Model.Criterion().GetValueField())}, string(match[1]))
}

// readSolveOutput reads the tables that the solve command prints, and skips its summary. Empty lines
// separate the tables and the summary. isSolveOutput is false for any other text.
func (r *answerReader) readSolveOutput(text []byte) (isSolveOutput bool, err error) {
	if !r.hasSolveHeader(text) {
		return false, nil
	}
	for block := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n\n") {
		if !r.hasSolveHeader([]byte(block)) {
			break
		}
		lines := slices.Collect(strings.Lines(block))
		rows := xslices.Map(lines, func(line string) []string { return solveColumnSeparatorPattern.Split(strings.TrimSpace(line), -1) })
		if i := slices.IndexFunc(rows, func(row []string) bool { return len(row) != len(rows[0]) }); i >= 0 {
			return isSolveOutput, fmt.Errorf("the row %.60q has %d cells, but the header has %d", lines[i], len(rows[i]), len(rows[0]))
		}
		if !isSolveOutput && len(rows)-1 < r.States {
			return false, nil
		}
		isSolveOutput = true
		if err := r.readSolveTable(rows); err != nil {
			return true, err
		}
	}
	return true, nil
}

// readSolveTable reads one table of the solve command, whose header is rows[0].
func (r *answerReader) readSolveTable(rows [][]string) error {
	columnIndex := slices.IndexFunc(rows[0], func(name string) bool { return name == stepActionsHeader || name == stepProbabilitiesHeader })
	if columnIndex >= 0 && len(rows) > 1 {
		if err := r.setTextStepPolicies(grid{rows[0], rows[1:]}, columnIndex); err != nil {
			return err
		}
		rows = xslices.Map(rows, func(row []string) []string { return slices.Concat(row[:columnIndex], row[columnIndex+1:]) })
	}
	return r.readGrid(grid{rows[0], rows[1:]}, "")
}
