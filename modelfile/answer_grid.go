package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A grid is rows of cells under a header: a CSV file, a list of records or a data frame.
// A row may be shorter than the header; its missing cells are empty.
type grid struct {
	header []string
	rows   [][]string
}

func (g grid) getColumn(columnIndex int) []string {
	return xslices.Map(g.rows, func(row []string) string { return xslices.GetOrZero(row, columnIndex) })
}

func (g grid) selectColumns(columns []int) [][]string {
	return xslices.Map(g.rows, func(row []string) []string { return selectCells(row, columns) })
}

// appendRow appends a copy of cells. It returns an error if cells is longer than the header.
func (g *grid) appendRow(cells []string) error {
	if len(cells) > len(g.header) {
		return fmt.Errorf("the row has %d cells, but the header has %d; a decimal comma requires quotes, or semicolons as separators", len(cells), len(g.header))
	}
	g.rows = append(g.rows, slices.Clone(cells))
	return nil
}

func selectCells(row []string, columns []int) []string {
	return xslices.Map(columns, func(columnIndex int) string { return xslices.GetOrZero(row, columnIndex) })
}

// isIndexColumnName reports whether name is the column name that pandas or R writes for row labels.
func isIndexColumnName(name string) bool {
	return slices.Contains([]string{"", "unnamed0", "index", "rownames"}, normalizeColumnName(name))
}

// findStateColumnIndex returns the column of g that labels its rows, or −1. The order of precedence is a column
// with the role state, a column of state names, and an index. Numbers under any other column name are ambiguous.
func (r *answerReader) findStateColumnIndex(g grid) (int, error) {
	if columnIndex := slices.IndexFunc(g.header, func(name string) bool { return r.getRole(name) == roleState && !r.isActionName(name) }); columnIndex >= 0 {
		return columnIndex, nil
	}
	stateColumnIndex, maxRank := -1, 0
	for columnIndex, name := range g.header {
		if r.hasAnswerRole(name) || r.isActionName(name) || isNumber(name) {
			continue
		}
		cells := g.getColumn(columnIndex)
		isIdentifier := slices.Contains([]string{"id", "name", "label", "key", "idx", "i"}, normalizeColumnName(name))
		hasNames := slices.ContainsFunc(cells, r.isStateName)
		rank := 0
		switch {
		case hasNames && (isIdentifier || isIndexColumnName(name)):
			rank = 4
		case hasNames && (columnIndex == 0 || r.coversStates(cells)):
			rank = 3
		case isIdentifier && (r.coversStates(cells) || !slices.ContainsFunc(cells, isNumber)):
			rank = 2
		case isIndexColumnName(name) && slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }):
			rank = 1
		case columnIndex == 0 && stateColumnIndex < 0 && r.States > 2 && !numberedLabelPattern.MatchString(name) && r.coversStates(cells):
			if states, _ := r.resolveStates(cells, len(cells), false); !slices.IsSorted(states) {
				return 0, fmt.Errorf(`the column %q could number the states; rename it to "state", or remove it`, name)
			}
			rank = 1
		}
		if rank == 3 && maxRank == 3 {
			return 0, fmt.Errorf(`the columns %q and %q both hold state names; rename one to "state"`, g.header[stateColumnIndex], name)
		}
		if rank > maxRank {
			stateColumnIndex = columnIndex
			maxRank = rank
		}
	}
	return stateColumnIndex, nil
}

// gridColumns classifies the column indices of a grid.
type gridColumns struct {
	indicesByRole  map[string]int
	actionIndices  []int // the columns whose name is an action label
	unknownIndices []int
}

func (r *answerReader) classifyColumns(g grid) (gridColumns, error) {
	columns := gridColumns{indicesByRole: map[string]int{}}
	stateColumnIndex, err := r.findStateColumnIndex(g)
	if err != nil {
		return columns, err
	}
	if stateColumnIndex >= 0 {
		columns.indicesByRole[roleState] = stateColumnIndex
	}
	// A name with a role, such as "a", is an action's name only if the header has another action name.
	actionNameCount := len(g.header) - len(slices.DeleteFunc(slices.Clone(g.header), r.isActionName))
	for columnIndex, name := range g.header {
		role := r.getRole(name)
		if slices.Contains([]string{"probability", "prob", "p"}, normalizeColumnName(name)) {
			role = roleProbability
		}
		switch {
		case columnIndex == stateColumnIndex:
		case r.isActionName(name) && (role == "" || actionNameCount > 1):
			columns.actionIndices = append(columns.actionIndices, columnIndex)
		case isIndexColumnName(name):
		case role == "":
			columns.unknownIndices = append(columns.unknownIndices, columnIndex)
		case columns.hasRole(role):
			return columns, fmt.Errorf("the columns %q and %q could both be the %s; remove or rename one", g.header[columns.indicesByRole[role]], name, role)
		default:
			columns.indicesByRole[role] = columnIndex
		}
	}
	// The second level of an unnamed index is the action.
	if !columns.hasRole(rolePolicy) && stateColumnIndex == 0 && len(g.header) > 1 && isIndexColumnName(g.header[1]) && !slices.Contains(columns.actionIndices, 1) && !slices.Contains(g.getColumn(1), "") {
		columns.indicesByRole[rolePolicy] = 1
	}
	if !columns.hasRole(roleState) && columns.hasRole(roleProbability) {
		columns.unknownIndices = append(columns.unknownIndices, columns.indicesByRole[roleProbability])
		delete(columns.indicesByRole, roleProbability)
	}
	return columns, nil
}

func (c gridColumns) hasRole(role string) bool {
	_, isFound := c.indicesByRole[role]
	return isFound
}

// readGrid stores the fields that the columns of g hold. role is the role of the entire grid, or empty.
func (r *answerReader) readGrid(g grid, role string) error {
	if len(g.rows) == 0 {
		return errEmptyAnswer
	}
	if isTransposed, err := r.readStateColumns(g, role); isTransposed {
		return err
	}
	columns, err := r.classifyColumns(g)
	if err != nil {
		return err
	}
	var stateLabels []string
	if columns.hasRole(roleState) {
		stateLabels = g.getColumn(columns.indicesByRole[roleState])
	}
	if r.isLongForm(g, columns, role) {
		return r.readLongForm(g, columns, role)
	}
	hasNamedField := slices.ContainsFunc(r.listFieldRoles(), columns.hasRole)
	isNumbered := len(columns.unknownIndices) == r.Model.Actions() && allSatisfy(selectCells(g.header, columns.unknownIndices), numberedLabelPattern.MatchString)
	if columns.actionIndices == nil && (!hasNamedField || isNumbered && r.Model.Actions() > 1) {
		columns.actionIndices = columns.unknownIndices
		columns.unknownIndices = nil
	} else if !hasNamedField && len(columns.actionIndices) < r.Model.Actions() && columns.unknownIndices != nil { // probably a misspelled action name
		return fmt.Errorf("the column %q is not an action of the model", g.header[columns.unknownIndices[0]])
	}
	r.noteUnusedColumns(g, columns)
	if !hasNamedField {
		return r.readActionColumns(g, columns.actionIndices, stateLabels, role)
	}
	for _, fieldRole := range r.listFieldRoles() {
		if !columns.hasRole(fieldRole) {
			continue
		}
		if r.getMatrix(fieldRole) != nil && r.Model.Actions() > 1 {
			return fmt.Errorf("the column %q needs a row for each state and action, with the columns state and action", g.header[columns.indicesByRole[fieldRole]])
		}
		if err := r.setField(fieldRole, newVector(g.getColumn(columns.indicesByRole[fieldRole]), stateLabels)); err != nil {
			return fmt.Errorf("the column %q: %w", g.header[columns.indicesByRole[fieldRole]], err)
		}
	}
	switch {
	case columns.actionIndices == nil:
		return nil
	case r.Model.IsRegularized(): // the action columns could also be a policy
		r.allowsOtherFields = true
		return r.readActionColumns(g, columns.actionIndices, stateLabels, "")
	}
	return r.readActionColumns(g, columns.actionIndices, stateLabels, roleQ)
}

func (r *answerReader) noteUnusedColumns(g grid, columns gridColumns) {
	r.answer.Notes = append(r.answer.Notes, formatUnusedNotes("column", selectCells(g.header, columns.unknownIndices), func(string) bool { return false })...)
}

// readStateColumns reads g if it has a column for each state, and a row for each field. isTransposed is false for any other grid.
func (r *answerReader) readStateColumns(g grid, role string) (isTransposed bool, err error) {
	firstColumnIndex := 0
	if isIndexColumnName(g.header[0]) || r.getRole(g.header[0]) == roleState && !r.isStateName(g.header[0]) {
		firstColumnIndex = 1
	}
	labels := g.header[firstColumnIndex:]
	hasNames := len(labels) > 0 && allSatisfy(labels, r.isStateName)
	isOneRow := len(g.rows) == 1 && len(labels) == r.States && !slices.ContainsFunc(labels, r.hasAnswerRole)
	if len(g.rows) >= r.States {
		isTransposed = hasNames && len(labels) >= r.States && !r.areActions(labels)
	} else {
		isTransposed = hasNames || isOneRow || r.coversStates(labels)
	}
	if !isTransposed {
		return false, nil
	}
	for _, row := range g.rows {
		rowRole := role
		if firstColumnIndex == 1 {
			rowRole = cmp.Or(r.getRole(row[0]), role)
		}
		if rowRole == roleState || len(g.rows) > 1 && (rowRole == role || r.getMatrix(rowRole) != nil) {
			return true, errors.New("the table has a column for each state, expected a row for each state; transpose it")
		}
		if err := r.setField(rowRole, newVector(xslices.PadWithZeros(row, len(g.header))[firstColumnIndex:], labels)); err != nil {
			return true, err
		}
	}
	return true, nil
}

// readActionColumns reads the columns of g that have no role: one list, a grid of states, or a column for each action.
func (r *answerReader) readActionColumns(g grid, columns []int, stateLabels []string, role string) error {
	if columns == nil {
		return errors.New(`the header has no column "value" or "action"`)
	}
	labels := selectCells(g.header, columns)
	t := table[string]{stateLabels: stateLabels, rows: g.selectColumns(columns)}
	isGridOfStates := len(labels) > 1 && len(t.rows) != r.States && len(t.rows)*len(labels) == r.States && r.getMatrix(cmp.Or(role, r.Content)) == nil
	switch {
	case isGridOfStates && isConsecutiveSequence(labels) && (stateLabels == nil || isConsecutiveSequence(stateLabels)):
		t.stateLabels = nil
	case len(labels) > 1 || r.getMatrix(cmp.Or(role, r.Content)) != nil && (r.isActionName(labels[0]) || numberedLabelPattern.MatchString(labels[0])):
		t.actionLabels = slices.Repeat([][]string{labels}, len(t.rows))
	}
	return r.setField(role, t)
}

// isConsecutiveSequence reports whether cells, which must not be empty, are consecutive integers from 0 or from 1.
func isConsecutiveSequence(cells []string) bool {
	indexBase, _ := parseIndex(cells[0])
	for i, cell := range cells {
		if index, isIndex := parseIndex(cell); !isIndex || index != indexBase+i {
			return false
		}
	}
	return indexBase == 0 || indexBase == 1
}
