package report

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxPolicyColumnCount is the number of steps whose policies a counterexample's table shows.
const maxPolicyColumnCount = 6

// addStepPolicyColumns adds to t, which has a row for each state and action, a column for each of the first policies.
func (t table) addStepPolicyColumns(policies []mdp.Policy) {
	for step, pi := range policies[:min(len(policies), maxPolicyColumnCount)] {
		t.addColumn(fmt.Sprintf("π[%d]", step), formatColumn(slices.Concat(pi...)))
	}
}

// addOccupancyColumns adds the actual and the expected occupancy to t, which has a row for each state and action.
// If answer has one number for each state, both columns have sums by state, in the first row of the state.
func (t table) addOccupancyColumns(q *mdp.Query, answer *mdp.Answer, expected []float64) {
	actual, actionCount := slices.Concat(answer.Occupancy...), q.Model.Actions()
	if q.Op != mdp.OpFiniteHorizonOccupancy || actionCount == 1 || len(actual) != q.Model.States() || len(answer.Occupancy) != len(actual) {
		t.addColumn("actual occupancy", formatColumn(actual, expected))
		t.addColumn("expected", formatColumn(expected, actual))
		return
	}
	expected = xslices.Map(xslices.SplitRows(expected, actionCount), floats.Sum)
	padCell := func(cell string) []string { return xslices.PadWithZeros([]string{cell}, actionCount) }
	t.addColumn("actual state occupancy", slices.Concat(xslices.Map(formatColumn(actual, expected), padCell)...))
	t.addColumn("expected", slices.Concat(xslices.Map(formatColumn(expected, actual), padCell)...))
}

// buildOccupancyTables is [counterexample.buildAnswerTables] for an occupancy. The table has a column for each state and action.
func (e *counterexample) buildOccupancyTables() []table {
	actionTable := slices.DeleteFunc(slices.Clone(e.Tables[0]), func(row []string) bool { return row[0] == "" }) // the further outcomes of an action
	rows := slices.DeleteFunc(actionTable.transpose(), func(row []string) bool {
		return !slices.Contains([]string{"state", "action", "actual occupancy", "actual state occupancy", "expected"}, row[0])
	})
	return []table{rows}
}

// formatGoStepPolicies returns the statement that defines the argument policies of [mdp.Funcs.FiniteHorizonOccupancy].
func formatGoStepPolicies(q *mdp.Query) string {
	policies := strings.NewReplacer("[]float64", "", "mdp.Policy", "").Replace(fmt.Sprintf("%#v", q.ListInputPolicies()))
	policies = "[]mdp.Policy" + strings.TrimPrefix(policies, "[]")
	if q.Policies == nil {
		return fmt.Sprintf("policies := slices.Repeat(%s, %d)", policies, q.Horizon)
	}
	return "policies := " + policies
}
