// Package transform derives rows, tables, models and queries from existing ones.
//
// A row is the list of outcomes of one state-action pair. The functions on rows and tables do not validate
// their arguments, and may return an invalid table.
package transform

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// EditRows replaces each non-nil Outcomes of t by the result of edit, in index order. edit may modify outcomes in place.
// A nil result is stored as an empty row, so the action stays available.
func EditRows(t mdp.Table, edit func(s, a int, outcomes []mdp.Outcome) []mdp.Outcome) {
	for s, actions := range t.States {
		for a, action := range actions {
			if action.Outcomes == nil {
				continue
			}
			actions[a].Outcomes = edit(s, a, action.Outcomes)
			if actions[a].Outcomes == nil {
				actions[a].Outcomes = []mdp.Outcome{}
			}
		}
	}
}

// EditOutcomes applies edit in place to each element of each Outcomes of t, in index order.
func EditOutcomes(t mdp.Table, edit func(s, a int, o *mdp.Outcome)) {
	EditRows(t, func(s, a int, outcomes []mdp.Outcome) []mdp.Outcome {
		return EditRow(outcomes, func(o *mdp.Outcome) { edit(s, a, o) })
	})
}

// PermuteStates moves each state s of t to the index newIndices[s], in place, and updates the successors in To and Outcomes.
// The actions of t must not share rows. t.Labels is not updated.
func PermuteStates(t mdp.Table, newIndices []int) {
	for s, actions := range slices.Clone(t.States) {
		for _, action := range actions {
			for i, transition := range action.To {
				action.To[i].State = newIndices[transition.State]
			}
			EditRow(action.Outcomes, func(o *mdp.Outcome) { o.State = newIndices[o.State] })
		}
		t.States[newIndices[s]] = actions
	}
}

// ReverseStates is [PermuteStates] with the permutation that reverses the order of the states.
func ReverseStates(t mdp.Table) {
	newIndices := xslices.ListIndices(len(t.States))
	slices.Reverse(newIndices)
	PermuteStates(t, newIndices)
}
