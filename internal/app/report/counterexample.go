package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience/dispatch"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A counterexample is the model of a finding and the solver's answer, as tables.
type counterexample struct {
	Heading string
	Tables  []table // nil if the finding has no Expected, as for a large model

	stateTable     table      // nil for an op without a model
	model          *mdp.Model // nil for an op without a model
	optimalActions [][]int
	actualActions  []int      // nil if the answer's policy is stochastic
	actualPolicy   mdp.Policy // nil if the answer's policy is invalid
	isVisitation   bool       // the answer is an occupancy over a finite horizon, which stateTable does not show
}

// newCounterexample returns nil if f has no example.
func newCounterexample(f conformance.Finding) *counterexample {
	if f.Example == nil {
		return nil
	}
	if q := f.Example.Query; !q.Op.HasModel() {
		steps := dispatch.Select(q.Op).TabulateCounterexample(q, cmp.Or(f.Answer, &mdp.Answer{}))
		e := &counterexample{Heading: steps.Heading}
		for _, rows := range steps.Tables {
			e.Tables = append(e.Tables, rows)
		}
		return e
	}
	q, m, answer := f.Example.Query, f.Example.Query.Model, cmp.Or(f.Answer, &mdp.Answer{})
	e := &counterexample{model: m, actualActions: answer.Policy.Actions, Heading: "Minimal counterexample, " + m.FormatCriterion()}
	e.isVisitation = q.Op == mdp.OpFiniteHorizonOccupancy
	if m.Criterion().HasObjective() && m.Objective() == mdp.MustEnd {
		e.Heading += ", objective must_end"
	}
	if q.Op != mdp.OpSolve {
		e.Heading += ", op " + string(q.Op)
	}
	for _, input := range q.Op.Inputs() {
		if input.Axis == mdp.Scalar {
			e.Heading += fmt.Sprintf(", %s %.15g", input.Field, input.Scalar(q))
		}
	}
	if f.Expected == nil {
		e.Heading += fmt.Sprintf(": %d states, %d actions, up to %d successors", m.States(), m.Actions(), m.Stats().MaxRowLength)
		return e
	}
	e.optimalActions = f.Expected.OptimalActions
	if !q.IsRegularized() { // a soft policy chooses every action
		e.actualPolicy, _ = answer.Policy.Policy(m)
	}
	e.Tables = append(e.Tables, e.buildActionTable(q, answer, f.Expected))
	e.stateTable = buildStateTable(q, answer, f.Expected.Values)
	e.stateTable.addSoftPolicyColumns(m, answer, f.Expected.SoftPolicies)
	if len(e.stateTable[0]) > 1 {
		e.Tables = append(e.Tables, e.stateTable)
	}
	return e
}

// buildAnswerTables returns at most one table, with a column for each state and rows for the actual and the expected values and actions.
func (e *counterexample) buildAnswerTables() []table {
	if e.stateTable == nil {
		return nil
	}
	if e.isVisitation {
		return e.buildOccupancyTables()
	}
	stateTable := table(xslices.Map(e.stateTable, slices.Clone))
	if len(e.actualActions) == e.model.States() && (e.optimalActions != nil || e.lacksActionValues()) {
		stateTable.addColumn("chosen action", xslices.Map(e.actualActions, strconv.Itoa))
		stateTable.addColumn("optimal actions", xslices.Map(e.optimalActions, func(actions []int) string { return joinValues(actions, ",") }))
	}
	if len(stateTable[0]) == 1 {
		return nil
	}
	return []table{stateTable.transpose()}
}

func (t table) transpose() table {
	return xslices.Map(xslices.ListIndices(len(t[0])), func(columnIndex int) []string {
		return xslices.Map(t, func(row []string) string { return row[columnIndex] })
	})
}

func (e *counterexample) lacksActionValues() bool {
	return e.model != nil && !e.model.Criterion().HasActionValues()
}

// buildJoinedTables returns e.Tables as one table, with the columns of e.stateTable in the first row of each state.
func (e *counterexample) buildJoinedTables() []table {
	if len(e.Tables) != 2 {
		return e.Tables
	}
	stateRows := e.stateTable
	return []table{xslices.Map(e.Tables[0], func(row []string) []string {
		cells := make([]string, len(e.stateTable[0]))
		if len(stateRows) > 0 && stateRows[0][0] == row[0] {
			cells, stateRows = stateRows[0], stateRows[1:]
		}
		return slices.Concat(row, cells[1:])
	})}
}

// computePolicyValues returns the values of the policy in a under a criterion without action values, which could not show its error.
// It returns nil under another criterion, if q requests no policy, or if a has no valid policy.
func computePolicyValues(q *mdp.Query, a *mdp.Answer) []float64 {
	pi, _ := a.Policy.Policy(q.Model)
	if pi == nil || q.Policy != nil || q.Model.Criterion().HasActionValues() {
		return nil
	}
	// A displayed model is small, so it needs no cancellation. After an error the column is omitted.
	solution, _ := oracle.Certify(context.Background(), &mdp.Query{Op: mdp.OpEvaluate, Model: q.Model, Policy: pi}, 0)
	return solution.Values
}

func buildStateTable(q *mdp.Query, a *mdp.Answer, expectedValues []float64) table {
	t := make(table, q.Model.States()+1)
	t.addColumn("state", xslices.Map(xslices.ListIndices(q.Model.States()), func(s int) string { return formatState(q.Model, s) }))
	for _, input := range q.Op.Inputs() {
		if input.Axis == mdp.PerState {
			t.addColumn(string(input.Field), formatColumn(*input.Vector(q)))
		}
	}
	criterion, policyValues, suffix := q.Model.Criterion(), computePolicyValues(q, a), ""
	if valueField := criterion.GetValueField(); valueField != mdp.FieldValues {
		suffix = " " + string(valueField)
	}
	if values := a.GetValues(q.Model); len(values) == q.Model.States() && q.Op.Output(mdp.FieldValues) != mdp.Unused {
		t.addColumn("actual"+suffix, formatColumn(values, expectedValues))
		t.addColumn("expected"+suffix, formatColumn(expectedValues, values))
	} else if policyValues != nil {
		t.addColumn("expected"+suffix, formatColumn(expectedValues, policyValues))
	}
	t.addColumn("policy's"+suffix, formatColumn(policyValues, expectedValues))
	for _, field := range criterion.ListAuxiliaryFields() {
		if entries := *a.Vector(field); len(entries) == q.Model.States() {
			t.addColumn("actual "+string(field), formatColumn(entries))
		}
	}
	return t
}

func (e *counterexample) buildActionTable(q *mdp.Query, answer *mdp.Answer, expected *triage.Expected) table {
	m, qHeader := q.Model, "Q"
	if q.Policy == nil && q.Values == nil {
		qHeader = "Q*"
	}
	t := table{{"state", "action", "reward", "next"}}
	var annotations []string
	for s := range m.States() {
		for a := range m.Actions() {
			t = append(t, []string{formatState(m, s), formatAction(m, a), formatReward(m.Reward(s, a)), formatSuccessors(m, s, a)})
			annotations = append(annotations, actionAnnotations[e.classifyAction(s, a)])
		}
	}
	t.addColumn("π", formatColumn(slices.Concat(q.Policy...)))
	t.addStepPolicyColumns(q.Policies)
	t.addColumn(qHeader, formatColumn(expected.Q, answer.Q...))
	t.addColumn("actual q", formatColumn(slices.Concat(answer.Q...), expected.Q))
	t.addColumn("actual advantage", formatColumn(slices.Concat(answer.Advantage...)))
	t.addOccupancyColumns(q, answer, expected.Occupancy)
	t.addColumn("", annotations)
	if m.Stats().HasTermination || m.Stats().HasOutcomeRewards {
		return expandOutcomes(t, m)
	}
	return t
}

// expandOutcomes returns actionTable with one row for each outcome. The columns "reward" and "next" become those of a Gymnasium table.
func expandOutcomes(actionTable table, m *mdp.Model) table {
	replaceColumns := func(row []string, cells ...string) []string { return slices.Concat(row[:2], cells, row[4:]) }
	outcomeTable := table{replaceColumns(actionTable[0], "probability", "next", "reward", "terminated")}
	for rowIndex, row := range actionTable[1:] {
		outcomes := m.Outcomes(rowIndex/m.Actions(), rowIndex%m.Actions())
		if outcomes == nil {
			outcomeTable = append(outcomeTable, replaceColumns(row, "unavailable", "", "", ""))
		}
		for _, o := range outcomes {
			outcomeTable = append(outcomeTable, replaceColumns(row, formatProbability(o.Prob), formatState(m, o.State), formatReward(o.Reward), strconv.FormatBool(o.Terminated)))
			row = make([]string, len(row))
		}
	}
	return outcomeTable
}

// actionAnnotations maps the result of classifyAction to its table cell.
var actionAnnotations = map[string]string{"both": "optimal, chosen", "optimal": "optimal", "chosen": "chosen"}

// classifyAction returns the CSS class of action a in state s. An illegal action of the answer counts as chosen.
func (e *counterexample) classifyAction(s, a int) string {
	isOptimal := slices.Contains(xslices.GetOrZero(e.optimalActions, s), a)
	isChosen := e.actualPolicy != nil && e.actualPolicy[s][a] > 0 || s < len(e.actualActions) && e.actualActions[s] == a
	switch {
	case isOptimal && isChosen:
		return "both"
	case isOptimal:
		return "optimal"
	case isChosen:
		return "chosen"
	}
	return "other"
}

func formatReward(reward float64) string {
	return strconv.FormatFloat(normalizeZero(reward), 'g', -1, 64)
}

// formatProbability formats p with enough digits to distinguish it from 1.
func formatProbability(p float64) string {
	return strconv.FormatFloat(p, 'g', 4+int(max(0, -math.Log10(max(1-p, 1e-13)))), 64)
}

func formatSuccessors(m *mdp.Model, s, a int) string {
	successors, probabilities := m.Row(s, a)
	if len(successors) == 0 {
		return "unavailable"
	}
	entries := xslices.Map(successors, func(successor int32) string { return formatState(m, int(successor)) })
	for i := 0; len(entries) > 1 && i < len(entries); i++ {
		entries[i] += " (" + formatProbability(probabilities[i]) + ")"
	}
	return strings.Join(entries, ", ")
}
