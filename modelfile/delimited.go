package modelfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// separators lists the cell separators in order of precedence. The space represents any run of white space.
const separators = ",;\t| "

// A delimitedText is a table in CSV or a similar format.
type delimitedText struct {
	text            []byte // starts at the header, if the table has a header
	separator       rune
	firstLineNumber int // the line number in the file at which text starts
	header          []string
	columns         map[string]int // column index by role
}

// columnAliases maps a column name, as returned by normalizeColumnName, to the column's role.
type columnAliases map[string]string

// newColumnAliases inverts namesByRole, whose values are space-separated column names.
func newColumnAliases(namesByRole map[string]string) columnAliases {
	aliases := columnAliases{}
	for role, names := range namesByRole {
		for name := range strings.FieldsSeq(names) {
			aliases[name] = role
		}
	}
	return aliases
}

// normalizeColumnName converts name to lower case, and removes all characters except letters, digits and the prime of s'.
func normalizeColumnName(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '′' || r == '’':
			return '\''
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// normalizeNewlines converts carriage returns to line feeds if text has no line feed.
func normalizeNewlines(text []byte) []byte {
	if bytes.IndexByte(text, '\n') < 0 {
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text
}

// findHeader searches the first maxLineCount lines of text for the line and separator that match the most roles in aliases,
// and returns the table that starts at that line. It returns nil if no line matches a role.
func findHeader(text []byte, aliases columnAliases) (bestTable *delimitedText, err error) {
	const maxLineCount, maxLineLength = 50, 1 << 16
	lineNumber := 0
	for line := range bytes.Lines(text) {
		lineNumber++
		if lineNumber > maxLineCount {
			break
		}
		for _, separator := range separators {
			// A line without any separator is parsed once, as a single comma-separated cell.
			if !bytes.ContainsRune(line, separator) && (separator != ',' || bytes.ContainsAny(line, ";\t|")) {
				continue
			}
			candidate := &delimitedText{text: line[:min(len(line), maxLineLength)], separator: separator, firstLineNumber: lineNumber, columns: map[string]int{}}
			duplicateErr := candidate.parseHeader(aliases)
			// A title may contain column names too, so a tie is resolved by the number of unknown columns.
			if len(candidate.columns) > 0 && (bestTable == nil || len(candidate.columns) > len(bestTable.columns) ||
				len(candidate.columns) == len(bestTable.columns) && candidate.countUnknownColumns() < bestTable.countUnknownColumns()) {
				bestTable = candidate
				err = duplicateErr
				bestTable.text = text
			}
		}
		text = text[len(line):]
	}
	if bestTable != nil {
		bestTable.insertRowNameColumn()
	}
	return bestTable, err
}

// insertRowNameColumn prepends an empty name to t.header if the rows start with row names, for which R's write.table writes no header cell.
func (t *delimitedText) insertRowNameColumn() {
	rows, _ := readFirstRows(t, 2) // visitRecords reports the same syntax error
	if len(rows) < 2 || len(t.header) < 2 || len(rows[1]) != len(t.header)+1 || !isAllDigits(rows[1][0]) {
		return
	}
	// Without quotes, the extra cell may result from a decimal comma, or the header may be a title.
	isQuoted := bytes.HasPrefix(t.text, []byte(`"`)) && bytes.Contains(t.text, []byte("\n\""+rows[1][0]+`"`))
	if !isQuoted && (t.separator == ',' || t.countUnknownColumns() > 0 || rows[1][0] != "1") {
		return
	}
	t.header = slices.Insert(t.header, 0, "")
	for role := range t.columns {
		t.columns[role]++
	}
}

func (t *delimitedText) countUnknownColumns() int { return len(t.header) - len(t.columns) }

// parseHeader sets t.header and t.columns from t.text, which is a single line. A syntax error leaves both empty.
func (t *delimitedText) parseHeader(aliases columnAliases) error {
	_ = t.visitRows(func(cells []string) error {
		if t.separator == ' ' && cells[0] == "#" { // the header prefix of numpy.savetxt
			cells = cells[1:]
		}
		t.header = slices.Clone(cells)
		return nil
	})
	return prefixErrorLine(t.firstLineNumber, t.findRoles(aliases))
}

// prefixErrorLine prepends lineNumber to err, unless err is nil.
func prefixErrorLine(lineNumber int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", lineNumber, err)
}

// findRoles fills t.columns from t.header. It processes every column, and returns an error if two columns have the same role.
func (t *delimitedText) findRoles(aliases columnAliases) (err error) {
	for i, name := range t.header {
		if role := aliases[normalizeColumnName(name)]; role != "" {
			if previousIndex, isDuplicate := t.columns[role]; isDuplicate {
				err = fmt.Errorf("the columns %q and %q could both be the %s; remove or rename one", t.header[previousIndex], name, role)
			}
			t.columns[role] = i
		}
	}
	return err
}

// visitRows is visitNumberedRows without the line number argument.
func (t *delimitedText) visitRows(visit func(cells []string) error) error {
	return t.visitNumberedRows(func(_ int, cells []string) error { return visit(cells) })
}

// visitNumberedRows calls visit for each non-empty row, with the cells trimmed and trailing empty cells removed.
// The slice cells is reused between calls. An error is prefixed with the line number.
func (t *delimitedText) visitNumberedRows(visit func(lineNumber int, cells []string) error) error {
	readRow := newCSVRowReader(t.text, t.separator)
	if t.separator == ' ' {
		readRow = newWhitespaceRowReader(t.text)
	}
	for {
		lineNumber, cells, err := readRow()
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		lineNumber += t.firstLineNumber - 1
		if err == nil && len(cells) > 0 {
			err = visit(lineNumber, cells)
		}
		if err != nil {
			return prefixErrorLine(lineNumber, err)
		}
	}
}

// A rowReader returns the next row and its 1-based line number, or [io.EOF].
type rowReader func() (lineNumber int, cells []string, err error)

func newCSVRowReader(text []byte, separator rune) rowReader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t'
	return func() (lineNumber int, cells []string, err error) {
		if cells, err = reader.Read(); err == nil {
			lineNumber, _ = reader.FieldPos(0)
		} else if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return parseErr.StartLine, cells, parseErr.Err
		}
		return lineNumber, cells, err
	}
}

func newWhitespaceRowReader(text []byte) rowReader {
	lineNumber := 0
	return func() (int, []string, error) {
		if len(text) == 0 {
			return lineNumber, nil, io.EOF
		}
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		lineNumber++
		return lineNumber, xslices.Map(strings.Fields(string(line)), func(cell string) string { return strings.Trim(cell, `"`) }), nil
	}
}

// countRequiredCells returns the minimum length of a row that has a cell for every role.
func (t *delimitedText) countRequiredCells() (cellCount int) {
	for _, i := range t.columns {
		cellCount = max(cellCount, i+1)
	}
	return cellCount
}

// visitRecords calls visit for each data row, and returns an error for a row that lacks a cell for some role.
// It skips the header, repetitions of the header, and each row that starts with # and satisfies isComment.
func (t *delimitedText) visitRecords(isComment func(lineNumber int, cells []string) (bool, error), visit func(lineNumber int, cells []string) error) error {
	minCellCount := t.countRequiredCells()
	return t.visitNumberedRows(func(lineNumber int, cells []string) error {
		if lineNumber == t.firstLineNumber || slices.Equal(cells, t.header) {
			return nil
		}
		if strings.HasPrefix(cells[0], "#") {
			if isSkipped, err := isComment(lineNumber, cells); isSkipped || err != nil {
				return err
			}
		}
		switch {
		case len(cells) > len(t.header):
			return fmt.Errorf("the row has %d cells, but the header has %d; a decimal comma requires quotes, or semicolons as separators", len(cells), len(t.header))
		case len(cells) < minCellCount:
			return fmt.Errorf("the row has no cell in column %q; the file may be truncated, or the line may not be data", t.header[minCellCount-1])
		}
		return visit(lineNumber, cells)
	})
}
