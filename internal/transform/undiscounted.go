package transform

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxUntruncatedRowLength is the row length above which ToUndiscounted truncates probabilities,
// since some solvers reject a row whose sum differs from 1 by rounding error.
const maxUntruncatedRowLength = 6

// ToUndiscounted returns a query at γ = 1 with the values of the discounted query q. Each step enters a terminal state
// with probability 1 − γ. The terminal state is the first zero-reward absorbing state, which is appended if there is none.
func ToUndiscounted(q *mdp.Query) *mdp.Query {
	m, t := q.Model, q.Model.OutcomeTable()
	isAbsorbing := MarkAbsorbingStates(m)
	terminalState := slices.Index(isAbsorbing, true)
	if terminalState < 0 {
		terminalState = m.States()
		t.Labels = mdp.Labels{}
		t.States = append(t.States, slices.Repeat([]mdp.Action{mdp.Sure(0, terminalState)}, m.Actions()))
	}
	EditRows(t, func(s, a int, outcomes []mdp.Outcome) []mdp.Outcome {
		if isAbsorbing[s] {
			return outcomes
		}
		return discountRow(outcomes, m.Gamma(), mdp.Outcome{State: terminalState, Prob: 1, Reward: m.Reward(s, a)})
	})
	t.Gamma = 1
	return extendQuery(q, t.MustModel())
}

// discountRow scales the probabilities of outcomes by gamma, subtracts their sum from exitOutcome.Prob, and adds exitOutcome to the row.
func discountRow(outcomes []mdp.Outcome, gamma float64, exitOutcome mdp.Outcome) []mdp.Outcome {
	for i := range outcomes {
		outcomes[i].Prob *= gamma
		if len(outcomes) > maxUntruncatedRowLength {
			outcomes[i].Prob = TruncateProbability(outcomes[i].Prob)
		}
		exitOutcome.Prob -= outcomes[i].Prob
	}
	if i := slices.IndexFunc(outcomes, func(o mdp.Outcome) bool { return o.State == exitOutcome.State }); i >= 0 {
		exitOutcome.Terminated = outcomes[i].Terminated // so that it is merged, and adds no repeated successor
	}
	return InsertOutcome(outcomes, exitOutcome)
}

// TruncateProbability rounds p down to a multiple of 2⁻⁵². Sums of such numbers up to 2 are exact in float64.
func TruncateProbability(p float64) float64 { return 0x1p-52 * math.Floor(p/0x1p-52) }

// MarkAbsorbingStates returns, for each state of m, whether it is absorbing with reward 0.
func MarkAbsorbingStates(m *mdp.Model) []bool {
	return xslices.Map(xslices.ListIndices(m.States()), m.IsAbsorbing)
}

// ToMustEnd returns q with the objective [mdp.MustEnd], and with Terminated set on each outcome into a zero-reward absorbing state.
func ToMustEnd(q *mdp.Query) *mdp.Query {
	isAbsorbing := MarkAbsorbingStates(q.Model)
	return mapTable(q, func(t *mdp.Table) {
		t.Objective = mdp.MustEnd
		EditOutcomes(*t, func(_, _ int, o *mdp.Outcome) { o.Terminated = o.Terminated || isAbsorbing[o.State] })
	})
}
