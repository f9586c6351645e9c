package modelfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

const noActionIndex = -1

// distributionSumTolerance is the maximum |sum − 1| of a row that may be a printed distribution.
const distributionSumTolerance = 0.02

// setPolicy stores t, which is a list of actions, a grid of states with one action each, or a matrix of probabilities.
func (r *answerReader) setPolicy(t table[string]) error {
	cells := slices.Concat(t.rows...)
	switch {
	case t.actionLabels != nil:
	case len(cells) == len(t.rows) && (r.Model.Actions() > 1 || !slices.Contains(xslices.Map(cells, canonicalizeLabel), "1") || r.areActions(cells)):
		return r.setActions(newVector(cells, t.stateLabels))
	case len(cells) == r.States && len(t.rows) != r.States && t.stateLabels == nil:
		return r.setActions(newVector(cells, nil))
	}
	probabilities, err := convertCells(t, func(cell string) (number, error) {
		if r.isUndefinedAction(cell) {
			return number{Float: math.NaN()}, nil
		}
		if r.Model.IsRegularized() {
			r.addPolicyDigits(cell)
		}
		return r.parser.parseExact(cell, true)
	})
	if err != nil {
		return err
	}
	return r.setProbabilities(probabilities)
}

// addPolicyDigits adds the probability in cell to r.answer.PolicyDigits, unless an earlier cell had all the digits of a float64.
func (r *answerReader) addPolicyDigits(cell string) {
	digits := &r.answer.PolicyDigits
	if printError := digits.BoundPrintError(0.5); printError > 0 && printError < 0x1p-53 {
		return
	}
	text, isPercentage := strings.CutSuffix(cell, "%")
	if text = r.parser.normalizeNumber(strings.TrimSpace(text), true); isPercentage {
		text += "e-2"
	}
	digits.AddNumber(text)
}

func (r *answerReader) setActions(t table[string]) error {
	alignedField, err := alignTable(r, t, alignOptions[string]{allowsOmittedState: true})
	if err != nil {
		return err
	}
	resolveAction, err := r.selectCellResolver(slices.Concat(alignedField.rows...))
	if err != nil {
		return err
	}
	actions := make([]int, len(alignedField.rows))
	r.answer.Policy.Actions = actions
	for state, row := range alignedField.rows {
		isUndefined := row == nil || r.isUndefinedAction(row[0])
		actions[state] = noActionIndex
		if !isUndefined {
			if actions[state], err = resolveAction(state, row[0]); err != nil {
				return fmt.Errorf("the action of state %q: %w", r.Model.StateName(min(state, r.States-1)), err)
			}
		} else if row != nil && row[0] == "" && r.source.choices != nil { // PRISM writes "" for an unlabelled choice
			if action, err := r.resolveActionName(state, ""); err == nil {
				actions[state] = action
			}
		}
		switch action := actions[state]; {
		case len(actions) != r.States:
		case action == noActionIndex:
			actions[state] = r.selectDefaultAction(state, isUndefined)
		case action > 0 && action < len(r.getChoices(state)) && r.hasMergedChoices(state):
			actions[state] = 0
		}
	}
	return nil
}

// selectDefaultAction returns an action for a state in which the policy has no action, if the selection cannot
// affect the values, and otherwise noActionIndex. isUndefined is false if the file has an explicit −1 or row of zeros.
func (r *answerReader) selectDefaultAction(state int, isUndefined bool) int {
	availableActions := r.listAvailableActions(state)
	isTerminal := r.Model.IsAbsorbing(state) && (len(availableActions) == 1 || r.Model.Sparse().Objective != mdp.MustEnd || hasOnlyTerminatedOutcomes(r.Model, state))
	if isTerminal && !r.isRegularizationAmbiguous(state) || isUndefined && len(availableActions) == 1 || r.hasMergedChoices(state) {
		return availableActions[0]
	}
	if isUndefined {
		r.answer.UndefinedStates = append(r.answer.UndefinedStates, state)
	}
	return noActionIndex
}

func (r *answerReader) listAvailableActions(state int) []int {
	return xslices.FilterIndices(r.Model.Actions(), func(action int) bool { return r.Model.Available(state, action) })
}

// isRegularizationAmbiguous reports whether a default for the absorbing state of an evaluated policy would
// select its regularization term, which also enters the values of other states.
func (r *answerReader) isRegularizationAmbiguous(state int) bool {
	return r.isInputPolicy && r.Model.IsRegularized() && len(r.listAvailableActions(state)) > 1 && !hasOnlyTerminatedOutcomes(r.Model, state)
}

// isTerminalRow reports whether the row of state in a soft policy is a placeholder: the state is absorbing, and either
// the row has no probability, or the state only terminates by its one action.
func (r *answerReader) isTerminalRow(state int, hasProbability bool) bool {
	return r.Model.IsAbsorbing(state) && !r.isRegularizationAmbiguous(state) && (!hasProbability || hasOnlyTerminatedOutcomes(r.Model, state) && len(r.listAvailableActions(state)) == 1)
}

// buildUniformRow returns the uniform distribution over the available actions of state.
func (r *answerReader) buildUniformRow(state int) []number {
	row, actions := make([]number, r.Model.Actions()), r.listAvailableActions(state)
	for _, action := range actions {
		row[action].Float = 1 / float64(len(actions))
	}
	return row
}

func hasOnlyTerminatedOutcomes(m *mdp.Model, state int) bool {
	p := m.Sparse()
	return p.Terminated != nil && !slices.Contains(p.Terminated[p.RowStart[state*p.Actions]:p.RowStart[(state+1)*p.Actions]], false)
}

func (r *answerReader) setProbabilities(t table[number]) error {
	alignedField, err := alignTable(r, t, alignOptions[number]{hasActionAxis: true, allowsOmittedState: true})
	if err != nil {
		return err
	}
	if areLogProbabilities(t.rows, func(p number) float64 { return p.Float }) {
		return errors.New("the policy holds the logarithms of probabilities; save their exponentials instead")
	}
	for state, row := range alignedField.rows {
		if len(alignedField.rows) == r.States && (row == nil || len(row) == r.Model.Actions()) {
			row = r.completeProbabilities(state, row)
		}
		var fractions []*big.Rat
		for action, probability := range row {
			fractions = xslices.SetSparse(fractions, action, probability.Fraction)
		}
		r.answer.Policy.Mixed = append(r.answer.Policy.Mixed, xslices.Map(row, func(p number) float64 { return p.Float }))
		if fractions != nil {
			r.answer.PolicyFractions = append(r.answer.PolicyFractions, make([][]*big.Rat, state-len(r.answer.PolicyFractions))...)
			r.answer.PolicyFractions = append(r.answer.PolicyFractions, fractions)
		}
	}
	return nil
}

// areLogProbabilities reports whether rows has a negative entry, and the exponentials of each row sum to 1. It skips NaN.
func areLogProbabilities[T any](rows [][]T, toFloat func(T) float64) bool {
	hasNegativeEntry := false
	for _, row := range rows {
		sum := 0.0
		for _, entry := range row {
			if x := toFloat(entry); !math.IsNaN(x) {
				sum += math.Exp(x)
				hasNegativeEntry = hasNegativeEntry || x < 0
			}
		}
		if math.Abs(sum-1) >= distributionSumTolerance {
			return false
		}
	}
	return hasNegativeEntry
}

// completeProbabilities returns row with the default action if it selects no action, and with the
// probabilities of merged choices summed.
func (r *answerReader) completeProbabilities(state int, row []number) []number {
	isNonzero := func(p number) bool { return p.Float != 0 && !math.IsNaN(p.Float) }
	if r.Model.IsRegularized() && r.isTerminalRow(state, slices.ContainsFunc(row, isNonzero)) {
		return r.buildUniformRow(state)
	}
	if !slices.ContainsFunc(row, isNonzero) {
		action := r.selectDefaultAction(state, row == nil)
		if action != noActionIndex || row == nil {
			row = make([]number, r.Model.Actions())
		}
		if action != noActionIndex {
			row[action].Float = 1
		}
	} else if r.hasMergedChoices(state) {
		for action := 1; action < len(r.getChoices(state)); action++ {
			if row[action].Float > 0 {
				row[0] = number{Float: row[0].Float + row[action].Float}
				row[action] = number{}
			}
		}
	}
	return row
}
