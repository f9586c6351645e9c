package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// formatDistribution formats the probability of each action, as in "(0.25 0.75)".
func formatDistribution(probabilities []float64) string {
	return "(" + strings.Join(xslices.Map(probabilities, func(p float64) string { return strconv.FormatFloat(p, 'g', 4, 64) }), " ") + ")"
}

// addSoftPolicyColumns adds to the state table t the policy of a and its entry of expectedPolicies.
// Over a finite horizon it selects the step with the maximum difference between the two policies.
func (t table) addSoftPolicyColumns(m *mdp.Model, a *mdp.Answer, expectedPolicies []mdp.Policy) {
	decisions := a.Policies
	if !a.Policy.IsZero() {
		decisions = []mdp.Decision{a.Policy}
	}
	if len(decisions) == 0 || len(decisions) != len(expectedPolicies) {
		return
	}
	distances := make([]float64, len(decisions))
	for step, decision := range decisions {
		distances[step] = math.Inf(1)
		if pi, err := decision.Policy(m); err == nil {
			distances[step] = floats.Distance(slices.Concat(pi...), slices.Concat(expectedPolicies[step]...), math.Inf(1))
		}
	}
	step, name := floats.MaxIdx(distances), "π"
	if a.Policy.IsZero() {
		name += " at step " + strconv.Itoa(step)
	}
	if rows := decisions[step].Mixed; len(rows) == m.States() && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != m.Actions() }) {
		t.addColumn("actual "+name, xslices.Map(rows, formatDistribution))
	} else if actions := decisions[step].Actions; len(actions) == m.States() {
		t.addColumn("actual "+name, xslices.Map(actions, func(action int) string { return "action " + strconv.Itoa(action) }))
	}
	t.addColumn("expected "+name, xslices.Map(expectedPolicies[step], formatDistribution))
}
