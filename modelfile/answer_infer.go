package modelfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// isMatrix reports whether t has a cell for each action, and not one for each state.
func (r *answerReader) isMatrix(t table[string]) bool {
	hasRowPerState := t.stateLabels != nil || r.listStatesByPosition(len(t.rows)) != nil
	return t.actionLabels != nil || hasRowPerState && len(t.rows[0]) == r.Model.Actions() && r.Model.Actions() > 1
}

// setUnnamedField stores t, a list in any layout or a states × actions matrix. Its role is r.Content, or else is inferred.
func (r *answerReader) setUnnamedField(t table[string]) error {
	cells := slices.Concat(t.rows...)
	switch {
	case len(cells) == 0:
		return errEmptyAnswer
	case r.isMatrix(t) && r.Content == rolePolicy:
		return r.setField(rolePolicy, t)
	case r.isMatrix(t):
		return cmp.Or(r.setField(roleQ, t), r.checkInferredQ())
	case r.Content == roleQ && t.stateLabels != nil:
		return r.setField(roleQ, t)
	case r.Content == roleQ && len(cells) != r.States*r.Model.Actions():
		return r.newShapeError(len(cells))
	case r.Content == roleQ:
		return r.setField(roleQ, table[string]{rows: slices.Collect(slices.Chunk(cells, r.Model.Actions()))})
	case len(cells) != len(t.rows) && (t.stateLabels != nil || len(t.rows) > 1 && len(cells) != r.States):
		return fmt.Errorf("the table has %d rows, the first with %d cells, expected one entry for each of %d states; name the columns state, value and action", len(t.rows), len(t.rows[0]), r.States)
	}
	role, err := r.inferListRole(cells)
	if err != nil {
		return err
	}
	vector := newVector(cells, t.stateLabels)
	vector.isSparse = t.isSparse
	return r.setField(role, vector)
}

// inferListRole returns r.Content if it is set, and otherwise roleValues or rolePolicy, inferred from cells.
func (r *answerReader) inferListRole(cells []string) (string, error) {
	definedCells := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !isNumber(cell) && r.isUndefinedAction(cell) })
	switch {
	case r.Content != "":
		return r.Content, nil
	case !r.areActions(definedCells):
	case len(definedCells) < len(cells) || !allSatisfy(definedCells, isNumber):
		return rolePolicy, nil
	case !strings.ContainsAny(strings.Join(cells, ""), ".,") || hasSavetxtNotation(cells):
		return "", option.Errorf("the numbers could be values or actions; set %v or %v", asValuesOption, asPolicyOption)
	default:
		r.addNote(inferredValuesNote)
	}
	return roleValues, nil
}

const inferredValuesNote = "The numbers are read as values. If they are actions, specify that the file holds a policy."

// hasSavetxtNotation reports whether a nonzero entry of cells has the exponent notation that numpy.savetxt uses even for integers.
func hasSavetxtNotation(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "e+") && canonicalizeLabel(cell) != "0" })
}

// checkInferredQ returns an error if r.answer.Q could be a stochastic policy, or r.Content names another field.
func (r *answerReader) checkInferredQ() error {
	rows := xslices.Map(r.answer.Q, func(row []float64) []float64 { return slices.DeleteFunc(slices.Clone(row), math.IsNaN) })
	rows = slices.DeleteFunc(rows, func(row []float64) bool { return floats.Norm(row, 1) == 0 }) // a policy may have zeros for a terminal state
	isDistribution := func(row []float64) bool {
		return floats.Min(row) >= 0 && math.Abs(floats.Sum(row)-1) < distributionSumTolerance
	}
	if r.Content == roleQ {
		return nil
	}
	if r.Content != "" || len(rows) > 0 && allSatisfy(rows, isDistribution) {
		return errAmbiguousMatrix
	}
	if r.Model.IsRegularized() && areLogProbabilities(rows, func(x float64) float64 { return x }) {
		return option.Errorf("the table may hold the logarithms of probabilities; if so, save their exponentials and set %v, and if it is a Q-table, set %v", asPolicyOption, asQOption)
	}
	r.addNote("The table is read as a Q-table.")
	return nil
}

var errAmbiguousMatrix = option.Errorf("the table is states × actions; if it is a policy, set %v, and if it is a Q-table, %v", asPolicyOption, asQOption)
