package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file reads the policy of each step of a finite horizon.

const roleStepPolicies = "policies"

// The headers of the columns in which the solve command prints the policies.
const (
	stepActionsHeader       = "action by step"
	stepProbabilitiesHeader = "probabilities by step"
)

// stepRangePattern matches the prefix of one range of steps in a cell such as "0–3: repair, 4: run".
var stepRangePattern = regexp.MustCompile(`(?:^|, )(\d+)(?:–(\d+))?: `)

func (r *answerReader) hasStepPolicies() bool { return r.IsFiniteHorizon && r.answer.Policies != nil }

// appendStepPolicy appends to r.answer.Policies the policy that readPolicy stores in stepReader.
func (r *answerReader) appendStepPolicy(readPolicy func(stepReader *answerReader) error) error {
	stepReader := *r
	stepReader.answer = Answer{PolicyDigits: r.answer.PolicyDigits}
	if err := readPolicy(&stepReader); err != nil {
		return fmt.Errorf("policies[%d]: %w", len(r.answer.Policies), err)
	}
	r.answer.Policies = append(r.answer.Policies, stepReader.answer.Policy)
	r.answer.PolicyDigits = stepReader.answer.PolicyDigits
	return nil
}

// setJSONStepPolicies stores value, a list with a policy for each step.
func (r *answerReader) setJSONStepPolicies(value any) error {
	policies, isList := value.([]any)
	if !isList && r.IsFiniteHorizon && value != nil {
		return errors.New(`"policies" must be a list with a policy for each step, step 0 first`)
	}
	for _, policy := range policies {
		if err := r.appendStepPolicy(func(stepReader *answerReader) error { return stepReader.setJSONField(rolePolicy, policy) }); err != nil {
			return err
		}
	}
	return nil
}

// setArrayStepPolicies stores a, which holds actions as steps × states, or probabilities as steps × states × actions.
func (r *answerReader) setArrayStepPolicies(a *numpyArray) error {
	rowLength, isMatrix := 1, len(a.shape) == 3 && a.shape[2] == r.Model.Actions()
	if isMatrix {
		rowLength = r.Model.Actions()
	}
	if !isMatrix && len(a.shape) != 2 || a.shape[1] == 0 || r.listStatesByPosition(a.shape[1]) == nil {
		return fmt.Errorf("the shape is %v, but policies must be steps × %d states, or steps × %[2]d states × %d actions", a.shape, r.States, r.Model.Actions())
	}
	cells, err := readCells(a)
	if err != nil {
		return err
	}
	for stepCells := range slices.Chunk(cells, a.shape[1]*rowLength) {
		t := table[string]{rows: slices.Collect(slices.Chunk(stepCells, rowLength))}
		if err := r.appendStepPolicy(func(stepReader *answerReader) error { return stepReader.setPolicy(t) }); err != nil {
			return err
		}
	}
	r.answer.PolicyDigits = jsonnum.Digits{} // binary numbers have no print error
	return nil
}

// setTextStepPolicies stores the column of g at columnIndex, whose header is stepActionsHeader or stepProbabilitiesHeader.
func (r *answerReader) setTextStepPolicies(g grid, columnIndex int) error {
	var cellsByState [][]string
	for state, cell := range g.getColumn(columnIndex) {
		cells := expandStepRanges(cell)
		if cells == nil || state > 0 && len(cells) != len(cellsByState[0]) {
			return fmt.Errorf(`the column %q has %.60q, expected ranges that cover each step once, as in "0–3: …, 4: …"`, g.header[columnIndex], cell)
		}
		if state == 0 {
			bytesPerCell := 64 + 8*r.Model.Actions()
			if err := memory.CheckAvailable("the policies", float64(bytesPerCell)*float64(len(cells))*float64(len(g.rows))); err != nil {
				return err
			}
		}
		cellsByState = append(cellsByState, cells)
	}
	for step := range cellsByState[0] {
		t := table[string]{stateLabels: g.getColumn(0), rows: xslices.Map(cellsByState, func(cells []string) []string {
			if g.header[columnIndex] == stepProbabilitiesHeader {
				return strings.Fields(strings.Trim(cells[step], "()"))
			}
			return cells[step : step+1]
		})}
		if err := r.appendStepPolicy(func(stepReader *answerReader) error { return stepReader.setPolicy(t) }); err != nil {
			return err
		}
	}
	return nil
}

// expandStepRanges returns the text of each step in cell, or nil unless its ranges are consecutive from step 0.
func expandStepRanges(cell string) (texts []string) {
	stepTexts := stepRangePattern.Split(cell, -1)
	for i, match := range stepRangePattern.FindAllStringSubmatch(cell, -1) {
		lastStep, err := strconv.Atoi(cmp.Or(match[2], match[1]))
		if err != nil || stepTexts[0] != "" || match[1] != strconv.Itoa(len(texts)) || lastStep < len(texts) || lastStep >= mdp.MaxHorizon {
			return nil
		}
		texts = append(texts, slices.Repeat(stepTexts[i+1:i+2], lastStep+1-len(texts))...)
	}
	return texts
}

// setQueryPolicies stores the policy of each step of a in q.Policies, which [mdp.Query.Validate] checks.
func (a *Answer) setQueryPolicies(q *mdp.Query) (err error) {
	if !a.Policy.IsZero() {
		return errors.New(`the file has both "policy" and "policies"; remove one of the two fields`)
	}
	q.Policies = make([]mdp.Policy, len(a.Policies))
	for step, decision := range a.Policies {
		if q.Policies[step] = decision.Mixed; decision.Mixed == nil {
			if q.Policies[step], err = decision.Policy(q.Model); err != nil {
				return fmt.Errorf("policies[%d]: %w", step, err)
			}
		}
	}
	return nil
}
