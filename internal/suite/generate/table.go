package generate

import (
	"cmp"
	"iter"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// buildSlice returns buildElement(0), …, buildElement(n−1), evaluated in that order.
func buildSlice[T any](n int, buildElement func(i int) T) []T {
	result := make([]T, n)
	for i := range result {
		result[i] = buildElement(i)
	}
	return result
}

// buildTable returns the table with the entries buildAction(s, a), evaluated in row-major order.
func buildTable(gamma float64, stateCount, actionCount int, buildAction func(s, a int) mdp.Action) mdp.Table {
	return mdp.Table{Gamma: gamma, States: buildSlice(stateCount, func(s int) []mdp.Action {
		return buildSlice(actionCount, func(a int) mdp.Action { return buildAction(s, a) })
	})}
}

// iterateActions yields an index into states and a pointer to an action of that state, in row-major order.
func iterateActions(states ...[]mdp.Action) iter.Seq2[int, *mdp.Action] {
	return func(yield func(int, *mdp.Action) bool) {
		for s, actions := range states {
			for a := range actions {
				if !yield(s, &actions[a]) {
					return
				}
			}
		}
	}
}

// cloneAction returns a deep copy of a short-form action.
func cloneAction(action mdp.Action) mdp.Action {
	return mdp.Action{Reward: action.Reward, To: slices.Clone(action.To)}
}

// isUnavailable reports whether a short-form action is unavailable.
func isUnavailable(action mdp.Action) bool { return len(action.To) == 0 }

// buildAbsorbingActions returns actionCount zero-reward self-loops of state s.
func buildAbsorbingActions(s, actionCount int) []mdp.Action {
	return buildSlice(actionCount, func(int) mdp.Action { return mdp.Sure(0, s) })
}

// buildAbsorbingTable returns a table with one action, in which every state is absorbing with reward 0.
func buildAbsorbingTable(gamma float64, stateCount int) mdp.Table {
	return buildTable(gamma, stateCount, 1, func(s, _ int) mdp.Action { return mdp.Sure(0, s) })
}

// makeStateTerminal makes state s of t absorbing with reward 0, in place, and returns t.
func makeStateTerminal(t mdp.Table, s int) mdp.Table {
	t.States[s] = buildAbsorbingActions(s, len(t.States[s]))
	return t
}

// buildRow pairs each of probabilities with the successor at the same index.
func buildRow(successors []int, probabilities []float64) []mdp.Transition {
	return buildSlice(len(probabilities), func(i int) mdp.Transition { return mdp.Transition{State: successors[i], Prob: probabilities[i]} })
}

func buildDeterministicRow(successor int) []mdp.Transition { return mdp.Sure(0, successor).To }

// buildSlipRow returns a row that leads to slipState with slipProbability, and otherwise to targetState.
func buildSlipRow(targetState, slipState int, slipProbability float64) []mdp.Transition {
	if slipProbability == 0 {
		return buildDeterministicRow(targetState)
	}
	return []mdp.Transition{{State: targetState, Prob: 1 - slipProbability}, {State: slipState, Prob: slipProbability}}
}

// buildLateralSlipRow returns a row that leads to leftState and to rightState with slipProbability/2 each, and otherwise to targetState.
func buildLateralSlipRow(targetState, leftState, rightState int, slipProbability float64) []mdp.Transition {
	if slipProbability == 0 {
		return buildDeterministicRow(targetState)
	}
	return []mdp.Transition{{State: targetState, Prob: 1 - slipProbability}, {State: leftState, Prob: slipProbability / 2}, {State: rightState, Prob: slipProbability / 2}}
}

// addTermination scales row in place by continuationProbability, and assigns the remaining probability to state 0.
func addTermination(row []mdp.Transition, continuationProbability float64) []mdp.Transition {
	if continuationProbability >= 1 {
		return row
	}
	for i := range row {
		row[i].Prob *= continuationProbability
	}
	return append(row, mdp.Transition{State: 0, Prob: 1 - continuationProbability})
}

// computeContinuationProbability returns convergenceRate/gamma, at which value iteration converges at convergenceRate.
func computeContinuationProbability(convergenceRate, gamma float64) float64 {
	if gamma == 0 {
		return 1
	}
	return convergenceRate / gamma
}

func hasSuccessor(row []mdp.Transition, s int) bool {
	return slices.ContainsFunc(row, func(transition mdp.Transition) bool { return transition.State == s })
}

func compareSuccessors(x, y mdp.Transition) int { return cmp.Compare(x.State, y.State) }

// mergeTransitions is [transform.MergeRow] for a short-form row.
func mergeTransitions(row []mdp.Transition) []mdp.Transition {
	outcomes := xslices.Map(row, func(x mdp.Transition) mdp.Outcome { return mdp.Outcome{State: x.State, Prob: x.Prob} })
	return xslices.Map(transform.MergeRow(outcomes), func(o mdp.Outcome) mdp.Transition { return mdp.Transition{State: o.State, Prob: o.Prob} })
}

// must returns value, and panics if err is not nil. It is for errors that a generated model cannot cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
