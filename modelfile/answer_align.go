package modelfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A table is one field of an answer, in the order of its file and with the file's labels.
type table[T any] struct {
	rows         [][]T
	stateLabels  []string   // one for each row; nil if rows are by position
	actionLabels [][]string // one list for each row, or nil if its cells are by position

	isSparse bool // an omitted state or action has the value 0
}

// wildcardLabel matches every state, or every action, that has no explicit entry.
const wildcardLabel = "*"

// newVector returns a table with one cell in each row. stateLabels may be nil.
func newVector[T any](cells []T, stateLabels []string) table[T] {
	return table[T]{rows: slices.Collect(slices.Chunk(cells, 1)), stateLabels: stateLabels}
}

// convertCells returns t with convertCell applied to each cell. An error is prefixed with the row's label or index.
func convertCells[In, Out any](t table[In], convertCell func(In) (Out, error)) (table[Out], error) {
	convertedTable := table[Out]{make([][]Out, len(t.rows)), t.stateLabels, t.actionLabels, t.isSparse}
	for i, row := range t.rows {
		convertedTable.rows[i] = make([]Out, len(row))
		for k, cell := range row {
			var err error
			if convertedTable.rows[i][k], err = convertCell(cell); err != nil {
				return convertedTable, fmt.Errorf("%s: %w", t.describeRow(i), err)
			}
		}
	}
	return convertedTable, nil
}

func (t table[T]) describeRow(i int) string {
	if t.stateLabels != nil {
		return fmt.Sprintf("state %q", t.stateLabels[i])
	}
	return fmt.Sprintf("entry %d", i)
}

// alignOptions holds the options of [alignTable] for one field of an answer.
type alignOptions[T any] struct {
	hasActionAxis      bool
	allowsOmittedState bool
	omittedCell        T // for an action that a labelled row omits
}

// An alignedTable has a row for each state of the model, which is nil if the file omits the state.
// Rows without labels keep their count and length, which the oracle validates.
type alignedTable[T any] struct {
	rows         [][]T
	terminalRows map[string][]T // by the names in sourceLabels.terminalStates
}

// alignTable sorts the rows of t by the model's states, and their cells by the model's
// actions. It is called for every field of every answer. It returns an error for a label
// that the model does not have, or that occurs twice.
func alignTable[T any](r *answerReader, t table[T], opts alignOptions[T]) (alignedField alignedTable[T], err error) {
	t, wildcardTable := splitWildcardRow(r, t)
	labels, err := r.applyDeclaredStateNames(t.stateLabels, len(t.rows))
	if err != nil {
		return alignedField, err
	}
	states, err := r.resolveStates(labels, len(t.rows), opts.allowsOmittedState || wildcardTable.rows != nil)
	if err != nil {
		return alignedField, err
	}
	alignRow := func(_ int, row []T, _ []string) ([]T, error) { return row, nil }
	if opts.hasActionAxis {
		if alignRow, err = newRowAligner(r, slices.Concat(t.actionLabels, wildcardTable.actionLabels), opts.omittedCell); err != nil {
			return alignedField, err
		}
	}
	if states == nil { // len(t.rows) does not match r.States
		if t.actionLabels != nil {
			return alignedField, fmt.Errorf("the table has %d rows, but the model has %d states", len(t.rows), r.States)
		}
		return alignedTable[T]{rows: t.rows}, nil
	}
	alignedField = alignedTable[T]{make([][]T, r.States), map[string][]T{}}
	for i, state := range states {
		if state >= r.States {
			alignedField.terminalRows[r.getStateName(state)] = t.rows[i]
		} else if alignedField.rows[state], err = alignRow(state, t.rows[i], xslices.GetOrZero(t.actionLabels, i)); err != nil {
			return alignedField, fmt.Errorf("%s: %w", t.describeRow(i), err)
		}
	}
	for state, row := range alignedField.rows {
		if row == nil && wildcardTable.rows != nil {
			if alignedField.rows[state], err = alignRow(state, slices.Clone(wildcardTable.rows[0]), wildcardTable.actionLabels[0]); err != nil {
				return alignedField, fmt.Errorf("state %q: %w", wildcardLabel, err)
			}
		}
	}
	return alignedField, nil
}

// splitWildcardRow separates the row that has the label "*", if there is one.
func splitWildcardRow[T any](r *answerReader, t table[T]) (explicitTable, wildcardTable table[T]) {
	i := slices.Index(t.stateLabels, wildcardLabel)
	if i < 0 || r.isStateName(wildcardLabel) {
		return t, wildcardTable
	}
	wildcardTable = table[T]{rows: [][]T{t.rows[i]}, actionLabels: [][]string{xslices.GetOrZero(t.actionLabels, i)}}
	t.rows = slices.Delete(slices.Clone(t.rows), i, i+1)
	t.stateLabels = slices.Delete(slices.Clone(t.stateLabels), i, i+1)
	if t.actionLabels != nil {
		t.actionLabels = slices.Delete(slices.Clone(t.actionLabels), i, i+1)
	}
	return t, wildcardTable
}

// newRowAligner returns the function that orders the cells of one state by action. All rows
// share one interpretation of the labels, which is inferred from labelsByRow.
func newRowAligner[T any](r *answerReader, labelsByRow [][]string, omittedCell T) (func(state int, row []T, labels []string) ([]T, error), error) {
	labelSet := map[string]bool{}
	for _, labels := range append(labelsByRow, r.declaredActionNames) {
		for _, label := range labels {
			labelSet[label] = true
		}
	}
	if !r.isActionName(wildcardLabel) {
		delete(labelSet, wildcardLabel)
	}
	resolveAction, err := r.selectLabelResolver(slices.Sorted(maps.Keys(labelSet)), labelsByRow)
	return func(state int, row []T, labels []string) ([]T, error) {
		if labels == nil {
			labels = r.declaredActionNames
		}
		switch {
		case labels == nil:
			return row, nil
		case len(labels) != len(row):
			return nil, fmt.Errorf("the row has %d entries for %d action labels", len(row), len(labels))
		}
		defaultCell := omittedCell
		if i := slices.Index(labels, wildcardLabel); i >= 0 && !labelSet[wildcardLabel] {
			defaultCell = row[i]
		}
		alignedRow := slices.Repeat([]T{defaultCell}, r.Model.Actions())
		isAssigned := make([]bool, len(alignedRow))
		for i, label := range labels {
			if !labelSet[label] {
				continue
			}
			action, err := resolveAction(state, label)
			switch {
			case errors.Is(err, errNoSuchChoice): // as for any unavailable action, the entry is ignored
			case err != nil:
				return nil, err
			case isAssigned[action]:
				return nil, fmt.Errorf("duplicate action label %q", label)
			default:
				alignedRow[action] = row[i]
				isAssigned[action] = true
			}
		}
		return alignedRow, nil
	}, err
}
