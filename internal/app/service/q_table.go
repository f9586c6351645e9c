package service

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
)

// deriveValuesAndPolicy sets a.Values from a.Q if a.Values is nil, and then the greedy policy if a has no policy.
// The print error of each derived value is the maximum over its row of a.Q.
func deriveValuesAndPolicy(q *mdp.Query, a *modelfile.Answer) {
	m := q.Model
	hasValidShape := len(a.Q) == m.States() && !slices.ContainsFunc(a.Q, func(row []float64) bool { return len(row) != m.Actions() })
	if a.Values != nil || !hasValidShape || q.Output(mdp.FieldQ) == mdp.Unused {
		return
	}
	for row := range slices.Chunk(a.PrintErrors["q"], m.Actions()) {
		a.PrintErrors["values"] = append(a.PrintErrors["values"], slices.Max(row))
	}
	if q.IsRegularized() {
		deriveSoftValuesAndPolicy(q, a)
		return
	}
	greedyActions := make([]int, m.States())
	for state, row := range a.Q {
		greedyActions[state] = findGreedyAction(m, state, row)
		value := row[greedyActions[state]]
		if q.Policy != nil {
			value = computeMean(q.Policy[state], row)
		}
		if math.IsNaN(value) {
			greedyActions[state] = -1 // illegal, so the policy fails if this state is judged
		}
		a.Values = append(a.Values, value)
	}
	if a.Policy.IsZero() && q.Policy == nil {
		a.Policy.Actions = greedyActions
	}
}

// findGreedyAction returns the first available action of state that maximizes actionValues. NaN counts as the maximum, so that it propagates.
func findGreedyAction(m *mdp.Model, state int, actionValues []float64) int {
	argmax := -1
	for action, value := range actionValues {
		if m.Available(state, action) && (argmax < 0 || value > actionValues[argmax] || math.IsNaN(value) && !math.IsNaN(actionValues[argmax])) {
			argmax = action
		}
	}
	return argmax
}

// computeMean returns the mean of values under probabilities. A value with probability 0 may be infinite or NaN.
func computeMean(probabilities, values []float64) (mean float64) {
	for _, i := range listSupport(probabilities) {
		mean += probabilities[i] * values[i]
	}
	return mean
}
