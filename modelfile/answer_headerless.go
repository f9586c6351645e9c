package modelfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// readHeaderless interprets rows as a list, a matrix, or rows of the form [state] value [action]. columnCount is the maximum row length.
func (r *answerReader) readHeaderless(rows [][]string, columnCount int, separator rune) error {
	g, unlabelledTable := grid{rows: rows}, table[string]{rows: rows}
	readWithHeader := func(header ...string) error { return r.readGrid(grid{header, rows}, "") }
	firstColumn, secondColumn := g.getColumn(0), g.getColumn(1)
	actionCount, isPolicy := r.Model.Actions(), r.Content == rolePolicy
	hasNames := columnCount > 1 && len(rows) > 1 && slices.ContainsFunc(firstColumn, func(cell string) bool { return r.isStateName(cell) && !r.isActionName(cell) })
	isMatrix := columnCount == actionCount && (isPolicy && columnCount != 2 || r.Content == roleQ || columnCount > 3)
	if columnCount == 3 && len(rows) > r.States && r.Content == roleQ && (hasNames || !isMatrix) && r.areActions(secondColumn) {
		return readWithHeader(roleState, rolePolicy, roleQ)
	}
	if !hasNames && (r.listStatesByPosition(len(rows)) == nil || columnCount == 1 || isMatrix) {
		return r.setField("", unlabelledTable)
	}
	isLabelled, isSecondColumnActions := hasNames || r.coversStates(firstColumn), r.areActions(secondColumn)
	// With two states, a row of state indices and a row of values have the shape of a matrix.
	isIndexRow := len(rows) == 2 && !isLabelled && !isPolicy && r.Content != roleQ && allSatisfy(rows[0], isAllDigits) && r.coversStates(rows[0]) && !isSecondColumnActions
	mayHaveDecimalCommas := separator == ',' && columnCount == 2 && allSatisfy(slices.Concat(rows...), integerCellPattern.MatchString)
	endsWithActions := allSatisfy(g.getColumn(columnCount-1), func(cell string) bool {
		return integerCellPattern.MatchString(canonicalizeLabel(cell)) || r.isAction(cell) || cell == ""
	})
	mayBeOneHot := isPolicy && isNumber(xslices.GetOrZero(rows[0], 2)) && isSecondColumnActions
	switch {
	case isIndexRow && r.Content == "" && columnCount == actionCount:
		return option.Errorf("the first row could be the indices of the states, or a row of Q; set %v or %v", asValuesOption, asQOption)
	case isIndexRow:
		return r.setField("", newVector(xslices.PadWithZeros(rows[1], columnCount)[:len(rows[0])], rows[0]))
	case isPolicy && columnCount == actionCount && !hasNames && (!isLabelled || r.States <= 2 && !isSecondColumnActions):
		return r.setField(rolePolicy, unlabelledTable)
	case isPolicy && columnCount == 2 && columnCount == actionCount && r.States <= 2 && !hasNames && isNumber(rows[0][len(rows[0])-1]):
		return errors.New("the rows could be state and action, or probabilities; add a header, or use JSON")
	case isLabelled && columnCount == 3 && r.Content != roleQ && (endsWithActions && !mayBeOneHot || actionCount != 2):
		return readWithHeader(roleState, roleValues, rolePolicy)
	case isLabelled && (columnCount == 2 || columnCount == actionCount+1) || hasNames:
		return r.setField("", table[string]{stateLabels: firstColumn, rows: g.selectColumns(xslices.ListIndices(columnCount)[1:])})
	case mayHaveDecimalCommas && isSecondColumnActions:
		return errors.New("the commas could be decimal marks, or separate values from actions; add a header")
	case mayHaveDecimalCommas:
		return r.setField("", newVector(xslices.Map(rows, func(row []string) string { return strings.Join(row, ",") }), nil))
	case columnCount == 2 && columnCount == actionCount && isSecondColumnActions && strings.Contains(strings.Join(secondColumn, ""), "."):
		return option.Errorf("the rows could be a value and an action, or a Q-table; add a header, or set %v", asQOption)
	case columnCount == 2 && endsWithActions && !slices.Contains(secondColumn, ""):
		return readWithHeader(roleValues, rolePolicy)
	}
	return r.setField("", unlabelledTable)
}
