package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/option"
)

// An actionResolver returns the index of the action that label identifies in state.
type actionResolver func(state int, label string) (int, error)

var errNoSuchChoice = errors.New("no choice has that action label")

// findActionByName returns the action whose name is label, or else differs from label only in case.
func (r *answerReader) findActionByName(label string) (action int, isFound bool) {
	names := r.Model.Sparse().ActionNames
	action = slices.Index(names, canonicalizeLabel(label))
	if action < 0 {
		action = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, label) })
	}
	return action, action >= 0
}

// isActionName reports whether label names an action of the model, or a choice in a model checker's file.
func (r *answerReader) isActionName(label string) bool {
	if r.choiceNames == nil {
		r.choiceNames = map[string]bool{}
		for _, c := range r.source.choices {
			r.choiceNames[c.name] = c.name != ""
		}
	}
	_, isFound := r.findActionByName(label)
	return isFound || r.choiceNames[label]
}

// getChoices returns the choices of state in a model checker's file.
func (r *answerReader) getChoices(state int) []choice {
	findFirstChoice := func(state int) int {
		i, _ := slices.BinarySearchFunc(r.source.choices, state, func(c choice, state int) int { return cmp.Compare(int(c.state), state) })
		return i
	}
	return r.source.choices[findFirstChoice(state):findFirstChoice(state+1)]
}

// hasMergedChoices reports whether the PRISM property replaced the choices of state by one terminating action.
func (r *answerReader) hasMergedChoices(state int) bool {
	return len(r.getChoices(state)) > 1 && !r.Model.Available(state, 1)
}

// resolveActionName is the [actionResolver] for the names of actions and the labels of choices.
func (r *answerReader) resolveActionName(state int, label string) (int, error) {
	if action, isFound := r.findActionByName(label); isFound {
		return action, nil
	}
	if r.source.choices == nil || label != "" && !r.isActionName(label) {
		return 0, fmt.Errorf("%.60q is not an action of the model", label)
	}
	choices := r.getChoices(state)
	hasLabel := func(c choice) bool { return c.name == label }
	action := slices.IndexFunc(choices, hasLabel)
	switch {
	case action < 0:
		return 0, fmt.Errorf("%w: %q", errNoSuchChoice, label)
	case slices.ContainsFunc(choices[action+1:], hasLabel) && !r.hasMergedChoices(state):
		return 0, fmt.Errorf("several choices have the action label %q; use choice indices, which PRISM exports with type=indices", label)
	}
	return action, nil
}

// numberedLabelPattern matches a column label that holds only an action index, such as 0, R's V1, or action_2.
var numberedLabelPattern = regexp.MustCompile(`(?i)^(?:(?:v|x|a|q|action)[ _.]?)?(\d+(?:\.0*)?)$`)

// selectLabelResolver returns the resolver for the labels of an action axis. The labels are all names,
// all indices from 0, or the numbers from 1 to the action count. labelsByRow holds the labels of each row, in file order.
func (r *answerReader) selectLabelResolver(labels []string, labelsByRow [][]string) (actionResolver, error) {
	if allSatisfy(labels, r.isActionName) && (r.source.choices == nil || !slices.ContainsFunc(labels, isNumber)) {
		return r.resolveActionName, nil
	}
	indices, minIndex, maxIndex := map[string]int{}, r.Model.Actions(), 0
	for _, label := range labels {
		if match := numberedLabelPattern.FindStringSubmatch(label); match != nil {
			if index, isIndex := parseIndex(match[1]); isIndex {
				indices[label] = index
				minIndex = min(minIndex, index)
				maxIndex = max(maxIndex, index)
			}
		}
	}
	indexBase := 0
	if minIndex == 1 && maxIndex == r.Model.Actions() && len(labels) == maxIndex {
		indexBase = 1
	}
	if len(indices) == len(labels) && maxIndex-indexBase < r.Model.Actions() {
		return func(_ int, label string) (int, error) { return indices[label] - indexBase, nil }, nil
	}
	fileOrder := r.declaredActionNames
	if fileOrder == nil && allSatisfy(labelsByRow, func(row []string) bool { return slices.Equal(row, labelsByRow[0]) }) {
		fileOrder = labelsByRow[0]
	}
	invalidLabel := labels[max(0, slices.IndexFunc(labels, func(label string) bool {
		index, isIndex := indices[label]
		return !r.isActionName(label) && (!isIndex || index >= r.Model.Actions())
	}))]
	if len(fileOrder) != r.Model.Actions() || len(labels) != len(fileOrder) || slices.ContainsFunc(labels, r.isActionName) {
		return nil, fmt.Errorf("%.60q is not one of the model's %d actions, or the labels mix names and indices", invalidLabel, r.Model.Actions())
	}
	if r.actionsBy != "position" {
		return nil, option.Errorf("%.60q is not an action of the model; if the labels %.60q are in the order of its actions, set %v", invalidLabel, fileOrder, actionsByPositionOption)
	}
	return func(_ int, label string) (int, error) { return slices.Index(fileOrder, label), nil }, nil
}

// selectCellResolver returns the resolver for the cells of a deterministic policy. It returns an error
// if the actions' names are numbers too, and the cells have a different meaning as names and as indices.
func (r *answerReader) selectCellResolver(cells []string) (actionResolver, error) {
	if r.declaredActionNames != nil && r.actionsBy != "name" {
		return r.newDeclaredActionResolver()
	}
	isByName := r.actionsBy == "name"
	if r.actionsBy == "" && slices.ContainsFunc(r.Model.Sparse().ActionNames, isNumber) {
		actionCells := slices.DeleteFunc(slices.Clone(cells), r.isUndefinedAction)
		isByName = !allSatisfy(actionCells, r.isActionIndex)
		areAllActionNames, isEquivalent := true, true
		for _, cell := range actionCells {
			action, isName := r.findActionByName(cell)
			index, _ := parseIndex(cell)
			areAllActionNames = areAllActionNames && isName
			isEquivalent = isEquivalent && action == index
		}
		if areAllActionNames && !isByName && !isEquivalent {
			return nil, option.Errorf("the actions could be the model's numeric names, or indices from 0; set %v or %v", actionsByNameOption, actionsByPositionOption)
		}
	}
	return func(state int, cell string) (int, error) {
		if isByName || r.actionsBy == "" && !isNumber(cell) {
			return r.resolveActionName(state, cell)
		}
		if action, isIndex := parseIndex(cell); isIndex {
			return action, nil
		}
		return 0, fmt.Errorf("%.60q is not an action of the model", cell)
	}, nil
}

// newDeclaredActionResolver returns a resolver that treats a number as an index into r.declaredActionNames.
func (r *answerReader) newDeclaredActionResolver() (actionResolver, error) {
	resolveLabel, err := r.selectLabelResolver(r.declaredActionNames, nil)
	return func(state int, cell string) (int, error) {
		index, isIndex := parseIndex(cell)
		switch {
		case !isIndex && slices.Contains(r.declaredActionNames, cell):
			return resolveLabel(state, cell)
		case !isIndex:
			return r.resolveActionName(state, cell)
		case index >= 0 && index < len(r.declaredActionNames):
			return resolveLabel(state, r.declaredActionNames[index])
		case r.isActionIndex(cell):
			return 0, fmt.Errorf("the action index %d is out of range for the file's %d action names", index, len(r.declaredActionNames))
		}
		return index, nil // out of range for the model too, which the oracle reports
	}, err
}

// isUndefinedAction reports whether cell marks the absence of an action, as null or PRISM's "?arbitrary" does.
func (r *answerReader) isUndefinedAction(cell string) bool {
	isMarker := strings.HasPrefix(cell, "?") || slices.Contains([]string{"", "-", "*", "na", "nan", "none", "null"}, strings.ToLower(cell))
	return isMarker && !r.isActionName(cell)
}

// isActionIndex reports whether cell is an integer from 0 to the action count minus 1.
func (r *answerReader) isActionIndex(cell string) bool {
	_, isIndex := parseBoundedIndex(cell, r.Model.Actions())
	return isIndex
}

// isAction reports whether cell is the name or the index of an action.
func (r *answerReader) isAction(cell string) bool {
	return r.isActionName(cell) || r.isActionIndex(cell)
}

func (r *answerReader) areActions(cells []string) bool { return allSatisfy(cells, r.isAction) }
