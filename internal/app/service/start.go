package service

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

// modelStartKeyword is the value of [CheckOptions.From] that selects the model's start distribution.
const modelStartKeyword = "start"

// maxRowSumError is the maximum |sum − 1| of a row of a policy. It admits float32 probabilities.
const maxRowSumError = 1e-5

var (
	fromOption      = option.Ref{Name: "from"}
	fromStartOption = option.Ref{Name: "from", Value: modelStartKeyword}
)

// resolveStart returns the start distribution that from selects, or nil if from is empty. ref is the option that holds from.
func resolveStart(m *mdp.Model, from string, ref option.Ref) ([]float64, error) {
	start, state := m.Sparse().Start, slices.Index(m.Sparse().StateNames, from)
	switch {
	case from == "":
		return nil, nil
	case from == modelStartKeyword && start != nil && state >= 0 && start[state] != 1:
		return nil, option.Errorf("%v could be the model's start distribution, or its state of that name; select a state by its index", option.Ref{Name: ref.Name, Value: from})
	case from == modelStartKeyword && start != nil:
		return start, nil
	case from == modelStartKeyword && state < 0:
		return nil, option.Errorf("the model has no start distribution; set %v to the initial state", ref)
	}
	// If state names are integers, another integer is an error and not an index.
	if index, err := strconv.Atoi(from); state < 0 && err == nil && !slices.ContainsFunc(m.Sparse().StateNames, isInteger) {
		state = index
	}
	if state < 0 || state >= m.States() {
		return nil, option.Errorf("%v is %q, which is not a state of the model", ref, from)
	}
	start = make([]float64, m.States())
	start[state] = 1
	return start, nil
}

// getStart returns inputStart, or the start distribution of m if inputStart is nil. Both may be nil.
func getStart(m *mdp.Model, inputStart []float64) []float64 {
	if inputStart != nil {
		return inputStart
	}
	return m.Sparse().Start
}

// getStartOrUniform is getStart, but returns the uniform distribution instead of nil.
func getStartOrUniform(m *mdp.Model, inputStart []float64) []float64 {
	if start := getStart(m, inputStart); start != nil {
		return start
	}
	return slices.Repeat([]float64{1 / float64(m.States())}, m.States())
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

// fillUnreachableActions sets a legal action in policy in each state that lacks one and is unreachable from start.
func fillUnreachableActions(m *mdp.Model, policy mdp.Decision, start []float64) {
	if max(len(policy.Actions), len(policy.Mixed)) != m.States() {
		return
	}
	for state, isReachable := range markReachableStates(m, policy, start) {
		if !isReachable && listLegalActions(m, policy, state) == nil {
			setFirstAvailableAction(m, policy, state)
		}
	}
}

// setFirstAvailableAction makes policy take the first available action of state.
func setFirstAvailableAction(m *mdp.Model, policy mdp.Decision, state int) {
	row := make([]float64, m.Actions())
	action := findGreedyAction(m, state, row)
	if policy.Mixed == nil {
		policy.Actions[state] = action
	} else {
		row[action] = 1
		policy.Mixed[state] = row
	}
}

// listLegalActions returns the support of policy in state, or nil unless policy is a distribution over available actions of state.
// The oracle judges the row sum of a soft policy, so any positive sum is legal here.
func listLegalActions(m *mdp.Model, policy mdp.Decision, state int) (actions []int) {
	if policy.Mixed == nil {
		actions = policy.Actions[state : state+1]
	} else if row := policy.Mixed[state]; len(row) == m.Actions() && floats.Min(row) >= 0 && (math.Abs(floats.Sum(row)-1) < maxRowSumError || m.IsRegularized() && floats.Sum(row) > 0) {
		actions = listSupport(row)
	}
	if len(actions) == 0 || slices.ContainsFunc(actions, func(a int) bool { return a < 0 || a >= m.Actions() || !m.Available(state, a) }) {
		return nil
	}
	return actions
}

// listSupport returns the indices of the positive entries of distribution.
func listSupport(distribution []float64) []int {
	indices, _ := floats.Find(nil, func(probability float64) bool { return probability > 0 }, distribution, -1) // a count of −1 cannot fail
	return indices
}

// markReachableStates returns, for each state, whether policy reaches it from start.
func markReachableStates(m *mdp.Model, policy mdp.Decision, start []float64) []bool {
	isReachable, queue := make([]bool, m.States()), listSupport(start)
	for _, state := range queue {
		isReachable[state] = true
	}
	for i := 0; i < len(queue); i++ {
		for _, action := range listLegalActions(m, policy, queue[i]) {
			successors, probabilities := m.Row(queue[i], action)
			for k, successor := range successors {
				if probabilities[k] > 0 && !isReachable[successor] {
					isReachable[successor] = true
					queue = append(queue, int(successor))
				}
			}
		}
	}
	return isReachable
}
