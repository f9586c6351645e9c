package estimate

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

// A fault models one way in which an estimator differs from the declared formula. Variants of a fault share its id.
type fault struct {
	id      string // a row of docs/estimator-causes.md
	clause  string // follows "The estimator"
	keyword string // the convention that allows the fault or excludes the rollouts that trigger it, if any

	// Each edit is optional.
	editParameters func(r *mdp.Rollout)
	editTerm       termEdit
	reorderTerms   func(columns [][]term) (sequences [][]term)
	editOutputs    outputEdit
}

type (
	termEdit   func(r *mdp.Rollout, s *term)
	outputEdit func(r *mdp.Rollout, t, b int, advantage, target float64) (newAdvantage, newTarget float64)
)

// CauseID implements [experience.Fault].
func (f fault) CauseID() string { return f.id }

// A hypothesis is an estimator with one or two faults, or three undeclared conventions.
type hypothesis = experience.Hypothesis[fault]

// newFaults returns a variant of one fault for each of edits.
func newFaults(id, clause, keyword string, edits ...termEdit) (faults []fault) {
	for _, edit := range edits {
		faults = append(faults, fault{id: id, clause: clause, keyword: keyword, editTerm: edit})
	}
	return faults
}

// listFaults returns the faults that are possible under c. rowCount is the row count of the minimal counterexample.
func listFaults(c mdp.EstimatorConventions, rowCount int) []fault {
	faults := slices.Concat(listTruncationFaults(c), listTerminationFaults(), listMaskFaults(c), listIndexFaults(), listOrderFaults(), listChunkFaults(c, rowCount), listOutputFaults(), listGammaFaults(c))
	if hasSeveralEpisodes(c.Layout) {
		faults = slices.Concat(faults, listEpisodeFaults(), listShiftedFlagFaults(), listLastValueFaults())
	}
	switch c.Estimator {
	case mdp.NStep:
		return append(faults, listNStepFaults()...)
	case mdp.VTrace:
		faults = append(faults, listVTraceFaults()...)
	}
	return append(append(faults, newAdvantageFault(c)), listLambdaFaults(c)...)
}

// restrictEdit returns an edit that applies edit only to the steps with one of stepFlags.
func restrictEdit(edit termEdit, stepFlags ...flags) termEdit {
	return func(r *mdp.Rollout, s *term) {
		if slices.Contains(stepFlags, s.flags) {
			edit(r, s)
		}
	}
}

func chainEdits(edits ...termEdit) termEdit {
	return func(r *mdp.Rollout, s *term) {
		for _, edit := range edits {
			edit(r, s)
		}
	}
}

// readNextRow bootstraps from values[t+1], which belongs to the next episode if s is done.
func readNextRow(r *mdp.Rollout, s *term) {
	if s.t+1 < r.CountRows() {
		s.nextValue = r.Values[s.t+1][s.b]
	}
}

// listSourceVariants returns edit for code that reads next_values[t], for code that reads values[t+1] unless
// the step is truncated, and for code that reads values[t+1] wherever a correct estimator does not bootstrap.
func listSourceVariants(edit termEdit) []termEdit {
	return []termEdit{edit, chainEdits(restrictEdit(readNextRow, terminated), edit), func(r *mdp.Rollout, s *term) {
		if s.bootstrapMask == 0 {
			readNextRow(r, s)
		}
		edit(r, s)
	}}
}

func enableBootstrap(_ *mdp.Rollout, s *term)  { s.bootstrapMask = 1 }
func disableBootstrap(_ *mdp.Rollout, s *term) { s.bootstrapMask = 0 }
func continueTrace(_ *mdp.Rollout, s *term)    { s.traceMask = 1 }
func cutTrace(_ *mdp.Rollout, s *term)         { s.traceMask = 0 }
