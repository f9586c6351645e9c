package modelfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// findStateByName returns the index of the state named label. The terminal states of
// sourceLabels follow the states of the model. If the model has no names, label is an index.
func (r *answerReader) findStateByName(label string) (state int, isFound bool) {
	names := r.Model.Sparse().StateNames
	if r.stateIndices == nil {
		r.stateIndices = map[string]int{}
		for state, name := range names {
			r.stateIndices[canonicalizeLabel(name)] = state
		}
		for i, name := range r.source.terminalStates {
			r.stateIndices[name] = r.States + i
		}
	}
	if state, isFound = r.stateIndices[canonicalizeLabel(label)]; isFound || names != nil {
		return state, isFound
	}
	return parseBoundedIndex(label, r.States)
}

// isStateName reports whether label is the name of a state, and not a number.
func (r *answerReader) isStateName(label string) bool {
	_, isFound := r.findStateByName(label)
	return isFound && !isNumber(label)
}

func parseIndex(label string) (int, bool) {
	index, err := strconv.Atoi(strings.TrimSuffix(canonicalizeLabel(label), "."))
	return index, err == nil
}

// parseBoundedIndex is [parseIndex] for an index from 0 to indexCount − 1.
func parseBoundedIndex(label string, indexCount int) (int, bool) {
	index, isIndex := parseIndex(label)
	return index, isIndex && index >= 0 && index < indexCount
}

// applyDeclaredStateNames returns the labels of rowCount rows, with indices replaced by the entries of r.declaredStateNames.
func (r *answerReader) applyDeclaredStateNames(labels []string, rowCount int) ([]string, error) {
	switch {
	case r.declaredStateNames == nil:
		return labels, nil
	case labels == nil && rowCount != len(r.declaredStateNames):
		return nil, fmt.Errorf("there are %d entries for the file's %d state names", rowCount, len(r.declaredStateNames))
	case labels == nil:
		return r.declaredStateNames, nil
	}
	return replaceIndices(labels, r.declaredStateNames), nil
}

// replaceIndices returns names[label] for each label, if the labels are indices into names and
// not the names themselves. Otherwise it returns labels.
func replaceIndices(labels, names []string) []string {
	indexedNames := make([]string, len(labels))
	for i, label := range labels {
		index, isIndex := parseBoundedIndex(label, len(names))
		if !isIndex {
			return labels
		}
		indexedNames[i] = names[index]
	}
	sortedNames := slices.Sorted(slices.Values(names))
	for _, label := range labels {
		if _, isName := slices.BinarySearch(sortedNames, label); !isName {
			return indexedNames
		}
	}
	return labels
}

// listStatesByPosition returns the state of each of rowCount unlabelled rows, or nil if rowCount
// does not match the model. If all names are integers, the terminal states may have rows too, in numeric order.
func (r *answerReader) listStatesByPosition(rowCount int) []int {
	if rowCount != r.States && rowCount != r.States+len(r.source.terminalStates) {
		return nil
	}
	states := xslices.ListIndices(rowCount)
	if rowCount == r.States {
		return states
	}
	numericLabels := make([]int, rowCount)
	for state := range numericLabels {
		var isNumbered bool
		if numericLabels[state], isNumbered = parseIndex(r.getStateName(state)); !isNumbered {
			return nil
		}
	}
	slices.SortFunc(states, func(a, b int) int { return cmp.Compare(numericLabels[a], numericLabels[b]) })
	return states
}

func (r *answerReader) getStateName(state int) string {
	if state >= r.States {
		return r.source.terminalStates[state-r.States]
	}
	return r.Model.StateName(state)
}

// stateLabelPrefixPattern matches a prefix of the index of a state, as in s0 or R's V1.
var stateLabelPrefixPattern = regexp.MustCompile(`(?i)^(?:state|s|v|x)[ _.]?`)

// resolveStates returns the state of each of rowCount rows. The labels are names, or indices from 0
// or from 1. Only with allowsOmission may a state have no row. Without labels, it is [answerReader.listStatesByPosition].
func (r *answerReader) resolveStates(labels []string, rowCount int, allowsOmission bool) ([]int, error) {
	statesByPosition := r.listStatesByPosition(rowCount)
	if labels == nil {
		return statesByPosition, nil
	}
	hasNames := slices.ContainsFunc(labels, r.isStateName)
	newIndexResolver := func(stateOrder []int, indexBase int) func(string) (int, bool) {
		return func(label string) (int, bool) {
			index, isIndex := parseBoundedIndex(stateLabelPrefixPattern.ReplaceAllString(label, ""), len(stateOrder)+indexBase)
			if hasNames || !isIndex || index < indexBase {
				return 0, false
			}
			return stateOrder[index-indexBase], true
		}
	}
	states, err := r.resolveStateLabels(labels, r.findStateByName, false)
	for indexBase := 0; indexBase <= 1 && err != nil; indexBase++ {
		if statesByIndex, indexErr := r.resolveStateLabels(labels, newIndexResolver(statesByPosition, indexBase), false); indexErr == nil {
			return statesByIndex, nil
		}
	}
	if err == nil || !allowsOmission {
		return states, err
	}
	states, err = r.resolveStateLabels(labels, r.findStateByName, true)
	if err != nil && !slices.ContainsFunc(r.Model.Sparse().StateNames, isNumber) {
		if statesByIndex, indexErr := r.resolveStateLabels(labels, newIndexResolver(r.listStatesByPosition(r.States), 0), true); indexErr == nil {
			return statesByIndex, nil
		}
	}
	return states, err
}

func (r *answerReader) resolveStateLabels(labels []string, resolveLabel func(label string) (int, bool), allowsOmission bool) ([]int, error) {
	states := make([]int, len(labels))
	hasRow := make([]bool, r.States+len(r.source.terminalStates))
	for i, label := range labels {
		state, isFound := resolveLabel(label)
		switch {
		case !isFound:
			return nil, fmt.Errorf("%.60q is not a state of the model, whose %d states range from %q to %q", label, r.States, r.Model.StateName(0), r.Model.StateName(r.States-1))
		case hasRow[state]:
			return nil, fmt.Errorf("the state %q occurs twice", label)
		}
		states[i] = state
		hasRow[state] = true
	}
	if state := slices.Index(hasRow[:r.States], false); state >= 0 && !allowsOmission {
		return nil, fmt.Errorf("there is no entry for the state %q", r.Model.StateName(state))
	}
	return states, nil
}

// coversStates reports whether labels identify every state exactly once.
func (r *answerReader) coversStates(labels []string) bool {
	if len(labels) < r.States {
		return false
	}
	_, err := r.resolveStates(labels, len(labels), false)
	return err == nil
}
