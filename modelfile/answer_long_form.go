package modelfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// isLongForm reports whether g has a row for each state and action.
func (r *answerReader) isLongForm(g grid, columns gridColumns, role string) bool {
	if !columns.hasRole(roleState) || !columns.hasRole(rolePolicy) {
		return false
	}
	hasUnnamedEntries := len(columns.unknownIndices)+len(columns.actionIndices) == 1 && role != "" && role != roleValues && !columns.hasRole(roleValues)
	if hasUnnamedEntries || columns.hasRole(roleProbability) || cmp.Or(role, r.Content) == roleQ && columns.hasRole(roleValues) {
		return true
	}
	hasMatrix := slices.ContainsFunc([]string{roleQ, roleAdvantage, roleOccupancy}, columns.hasRole)
	return hasMatrix && (!columns.hasRole(roleValues) || len(g.rows) > r.States)
}

// readLongForm reads g, which has a row for each state and action. role is as for [answerReader.readGrid].
func (r *answerReader) readLongForm(g grid, columns gridColumns, role string) error {
	stateLabels, actionLabels := g.getColumn(columns.indicesByRole[roleState]), g.getColumn(columns.indicesByRole[rolePolicy])
	delete(columns.indicesByRole, rolePolicy)
	switch {
	case columns.hasRole(roleProbability):
		columns.indicesByRole[rolePolicy] = columns.indicesByRole[roleProbability]
	case !slices.ContainsFunc([]string{roleValues, roleQ, roleAdvantage, roleOccupancy}, columns.hasRole):
		columns.indicesByRole[role] = slices.Concat(columns.unknownIndices, columns.actionIndices)[0]
		columns.unknownIndices = nil
	case cmp.Or(role, r.Content) == roleQ && !columns.hasRole(roleQ) && columns.hasRole(roleValues):
		columns.indicesByRole[roleQ] = columns.indicesByRole[roleValues]
		delete(columns.indicesByRole, roleValues)
	}
	r.noteUnusedColumns(g, columns)
	for _, fieldRole := range r.listFieldRoles() {
		if !columns.hasRole(fieldRole) {
			continue
		}
		t := groupByState(stateLabels, actionLabels, g.getColumn(columns.indicesByRole[fieldRole]))
		if r.getVector(strings.TrimPrefix(fieldRole, exactRolePrefix)) != nil { // each row of a state repeats its value
			t.actionLabels = nil
			t.rows = xslices.Map(t.rows, slices.Compact)
		}
		if err := r.setField(fieldRole, t); err != nil {
			return fmt.Errorf("the column %q: %w", g.header[columns.indicesByRole[fieldRole]], err)
		}
	}
	return nil
}

// groupByState returns a table in which cells[i] has the labels stateLabels[i] and actionLabels[i].
func groupByState(stateLabels, actionLabels, cells []string) (t table[string]) {
	var states labelIndex
	for i, label := range stateLabels {
		rowIndex := int(states.internLabel(label, 0))
		if rowIndex == len(t.rows) {
			t.rows = append(t.rows, nil)
			t.actionLabels = append(t.actionLabels, nil)
		}
		t.rows[rowIndex] = append(t.rows[rowIndex], cells[i])
		t.actionLabels[rowIndex] = append(t.actionLabels[rowIndex], actionLabels[i])
	}
	t.stateLabels = states.names
	return t
}
