package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file lists the faults in flags, masks and indices.

var (
	noBothFlagsKeyword  = experience.FormatKeyword("both_flags", false)
	oneEpisodeKeyword   = experience.FormatKeyword("layout", mdp.LayoutEpisode)
	noTruncationKeyword = experience.FormatKeyword("truncation", mdp.TruncationNone)
)

// listTruncationFaults returns the other conventions for truncation, and the faults at a step with both flags.
func listTruncationFaults(c mdp.EstimatorConventions) (faults []fault) {
	for _, alternative := range []struct {
		convention mdp.Truncation
		id, clause string
	}{
		{mdp.TruncationBootstrap, "truncation-bootstrapped", "bootstraps from next_values at a truncated step"},
		{mdp.TruncationTerminal, "truncation-as-termination", "treats truncation as termination: it does not bootstrap at a truncated step"},
		{mdp.TruncationOwnValue, "truncation-own-value", "bootstraps a truncated step from values[t], not from next_values[t]"},
		{mdp.TruncationDrop, "truncation-dropped", "sets the TD error of a truncated step to 0"},
	} {
		edit := func(r *mdp.Rollout, s *term) { s.applyTruncation(r, alternative.convention) }
		keyword := experience.FormatKeyword("truncation", alternative.convention)
		if alternative.convention == c.Truncation {
			faults = append(faults, newFaults("both-flags", "bootstraps at a step that is both terminated and truncated", noBothFlagsKeyword, restrictEdit(edit, bothFlags))...)
			continue
		}
		faults = slices.Concat(faults, newFaults(alternative.id, alternative.clause, keyword, restrictEdit(edit, truncated)),
			newFaults(alternative.id, alternative.clause+", even if it is also terminated", keyword+", "+noBothFlagsKeyword, restrictEdit(edit, truncated, bothFlags)))
	}
	return slices.Concat(faults,
		newFaults("both-flags", "adds the flags, so 1 − done is −1 at a step that is both terminated and truncated", noBothFlagsKeyword,
			restrictEdit(func(_ *mdp.Rollout, s *term) { s.traceMask = -1 }, bothFlags)),
		newFaults("both-flags", "does not end the episode at a step that is both terminated and truncated", noBothFlagsKeyword, restrictEdit(continueTrace, bothFlags)),
		newFaults("flags-swapped", "swaps terminated and truncated", "",
			listSourceVariants(chainEdits(restrictEdit(enableBootstrap, terminated), restrictEdit(disableBootstrap, truncated)))...),
	)
}

func listTerminationFaults() []fault {
	const id = "bootstrap-after-termination"
	return slices.Concat(
		newFaults(id, "bootstraps after termination: it does not multiply the next value by 1 − terminated", "",
			append(listSourceVariants(restrictEdit(enableBootstrap, terminated, bothFlags)), listSourceVariants(enableBootstrap)...)...),
		newFaults(id, "bootstraps after termination at the last row: it ignores the flags of that row", "", restrictToLastRow(enableBootstrap)),
		newFaults("terminal-reward-dropped", "drops the reward of a step that ends an episode", "",
			restrictEdit(dropReward, terminated, bothFlags), restrictEdit(dropReward, terminated, truncated, bothFlags)),
	)
}

func dropReward(_ *mdp.Rollout, s *term) { s.reward = 0 }

// listEpisodeFaults returns the faults that require a second episode in a column.
func listEpisodeFaults() []fault {
	const traceID, traceClause = "trace-not-cut", "does not cut its sum at %s, so the sum includes steps of the next episode"
	ignoreFlags := chainEdits(readNextRow, enableBootstrap, continueTrace)
	return slices.Concat(
		newFaults(traceID, fmt.Sprintf(traceClause, "the end of an episode"), oneEpisodeKeyword, continueTrace, restrictEdit(continueTrace, terminated, truncated)),
		newFaults(traceID, fmt.Sprintf(traceClause, "a truncated step"), noTruncationKeyword,
			restrictEdit(continueTrace, truncated), restrictEdit(continueLambdaReturn, truncated)),
		newFaults(traceID, fmt.Sprintf(traceClause, "a terminated step"), "", restrictEdit(continueTrace, terminated), restrictEdit(continueTrace, terminated, bothFlags)),
		newFaults("truncation-ignored", "ignores truncated: it bootstraps from the next episode's first value, and does not cut its sum", noTruncationKeyword,
			restrictEdit(chainEdits(readResetValue, ignoreFlags), truncated)),
		newFaults("bootstrap-from-reset", "bootstraps a truncated step from values[t+1], the state after the reset, not from next_values[t]", noTruncationKeyword,
			restrictEdit(readResetValue, truncated)),
		newFaults("flags-ignored", "ignores terminated and truncated", "", ignoreFlags, chainEdits(enableBootstrap, continueTrace)),
		newFaults("flags-inverted", "multiplies by the flags, not by 1 − the flags", "",
			append(listSourceVariants(chainEdits(invertBootstrap, invertTrace)), invertBootstrap, invertTrace)...),
		newFaults("flags-of-other-column", "uses the flags of column 0 in every column", "",
			listSourceVariants(func(r *mdp.Rollout, s *term) { s.bootstrapMask, s.traceMask = computeMasks(r, s.t, 0) })...),
		newFaults("flags-of-other-column", "cuts its sum in every column when an episode ends in any column", "", func(r *mdp.Rollout, s *term) {
			if slices.Contains(r.Terminated[s.t], true) || slices.Contains(r.Truncated[s.t], true) {
				s.traceMask = 0
			}
		}),
	)
}

func invertBootstrap(_ *mdp.Rollout, s *term) { s.bootstrapMask = 1 - s.bootstrapMask }
func invertTrace(_ *mdp.Rollout, s *term)     { s.traceMask = 1 - s.traceMask }

// continueLambdaReturn is continueTrace for the recursion G[t] = r + γ ((1 − λ) next_values[t] + λ G[t+1]).
func continueLambdaReturn(r *mdp.Rollout, s *term) {
	nextValue := s.nextValue
	readNextRow(r, s)
	s.nextValue = (1-r.Lambda)*nextValue + r.Lambda*s.nextValue
	s.traceMask = 1
}

// readResetValue is readNextRow, except that the value after the last row is unknown: a collector can read it, but a rollout omits it.
func readResetValue(r *mdp.Rollout, s *term) {
	s.nextValue = math.NaN()
	readNextRow(r, s)
}

// A rowPadding returns the masks that a shifted index reads outside the rollout, for the step s.
type rowPadding func(r *mdp.Rollout, s *term) (bootstrapMask, traceMask float64)

var rowPaddings = []rowPadding{
	func(*mdp.Rollout, *term) (float64, float64) { return 1, 1 },
	func(*mdp.Rollout, *term) (float64, float64) { return 0, 0 },
	func(r *mdp.Rollout, s *term) (float64, float64) { return computeMasks(r, s.t, s.b) },
	func(r *mdp.Rollout, s *term) (float64, float64) { return computeMasks(r, r.CountRows()-1-s.t, s.b) }, // the index wraps around
}

const shiftedFlagsID = "flags-off-by-one"

func listShiftedFlagFaults() (faults []fault) {
	for _, shift := range []int{-1, 1} {
		for _, variant := range []struct {
			name                         string
			shiftsBootstrap, shiftsTrace bool
		}{{"the flags", true, true}, {"the flag that cuts its sum", false, true}, {"the flag that masks the bootstrap", true, false}} {
			for _, padRow := range rowPaddings {
				edit := func(r *mdp.Rollout, s *term) {
					bootstrapMask, traceMask := padRow(r, s)
					if t := s.t + shift; t >= 0 && t < r.CountRows() {
						bootstrapMask, traceMask = computeMasks(r, t, s.b)
					}
					if variant.shiftsBootstrap {
						s.bootstrapMask = bootstrapMask
					}
					if variant.shiftsTrace {
						s.traceMask = traceMask
					}
				}
				variants := slices.Concat(listSourceVariants(edit), listSourceVariants(func(r *mdp.Rollout, s *term) {
					if s.t+1 < r.CountRows() { // the flags of the last row can be a separate argument
						edit(r, s)
					}
				}))
				faults = append(faults, newFaults(shiftedFlagsID, fmt.Sprintf("reads %s from row t%+d at step t", variant.name, shift), "", variants...)...)
			}
		}
	}
	return faults
}

func restrictToLastRow(edit termEdit) termEdit {
	return func(r *mdp.Rollout, s *term) {
		if s.t == r.CountRows()-1 {
			edit(r, s)
		}
	}
}

// listLastValueFaults returns the faults in the bootstrap at the last row.
func listLastValueFaults() []fault {
	newVariants := func(id, clause string, edit termEdit) []fault {
		return newFaults(id, clause, "", restrictToLastRow(edit), restrictToLastRow(restrictEdit(edit, noFlags)))
	}
	return slices.Concat(
		newVariants("last-value-missing", "does not bootstrap at the last row, where the episode continues", disableBootstrap),
		newVariants("last-value-missing", "starts the recursion of the λ-return from 0, not from the last next value", func(r *mdp.Rollout, s *term) { s.nextValue *= 1 - r.Lambda }),
		newVariants("last-value-stale", "bootstraps the last row from its own value, not from its next value", func(_ *mdp.Rollout, s *term) { s.nextValue = s.value }),
		newVariants("last-value-stale", "bootstraps the last row from values[0]: the index wraps around", func(r *mdp.Rollout, s *term) { s.nextValue = r.Values[0][s.b] }),
		newVariants("last-value-doubled", "adds the last next value twice", func(_ *mdp.Rollout, s *term) { s.nextValue *= 2 }),
		newVariants("last-value-doubled", "starts the recursion of the advantage from the last next value, not from 0", func(r *mdp.Rollout, s *term) { s.nextValue *= 1 + r.Lambda }),
	)
}

func listMaskFaults(c mdp.EstimatorConventions) []fault {
	includeRow := func(_ *mdp.Rollout, s *term) { s.isSkipped = false }
	restrictToRowBeforeMask := func(edit termEdit) termEdit {
		return func(r *mdp.Rollout, s *term) {
			if s.flags == noFlags && s.t+1 < r.CountRows() && !r.Mask[s.t+1][s.b] {
				edit(r, s)
			}
		}
	}
	clearTDError := chainEdits(includeRow, func(_ *mdp.Rollout, s *term) { s.reward, s.bootstrapMask = s.value, 0 })
	if hasSeveralEpisodes(c.Layout) {
		return newFaults("mask-ignored", "treats a masked row as a transition", "", includeRow)
	}
	unmaskedKeyword, paddedKeyword := oneEpisodeKeyword, experience.FormatKeyword("layout", mdp.LayoutPadded)
	if c.Layout == mdp.LayoutTokens { // the other layouts have truncation by default
		unmaskedKeyword += ", " + noTruncationKeyword
		paddedKeyword += ", " + noTruncationKeyword
	}
	return slices.Concat(
		newFaults("mask-ignored", "treats a masked row as a transition", unmaskedKeyword, includeRow,
			chainEdits(includeRow, restrictEdit(readNextRow, noFlags, masked)),
			chainEdits(includeRow, readNextRow, enableBootstrap, continueTrace, restrictToLastRow(disableBootstrap))),
		newFaults("mask-ignored", "bootstraps from the value of a masked row", paddedKeyword, restrictToRowBeforeMask(readNextRow)),
		newFaults("mask-discounted", "treats a masked row as a step whose reward and value are 0", paddedKeyword,
			chainEdits(includeRow, restrictEdit(readNextRow, noFlags, masked), func(r *mdp.Rollout, s *term) {
				if s.flags == masked {
					s.reward, s.value = 0, 0
				}
				if s.t+1 == r.CountRows() || !r.Mask[s.t+1][s.b] {
					s.nextValue = 0
				}
			})),
		newFaults("mask-ends-episode", "ends the episode at a masked row", paddedKeyword,
			restrictToRowBeforeMask(cutTrace), restrictToRowBeforeMask(chainEdits(cutTrace, disableBootstrap))),
		newFaults("mask-discounted", "discounts across a masked row, as if it were a step", paddedKeyword,
			restrictEdit(clearTDError, masked), chainEdits(restrictEdit(clearTDError, masked), restrictToRowBeforeMask(disableBootstrap)),
			chainEdits(restrictEdit(clearTDError, masked), restrictToRowBeforeMask(readNextRow))),
	)
}

func listIndexFaults() (faults []fault) {
	for _, shift := range []int{-1, 1} {
		faults = append(faults, newFaults("rewards-off-by-one", fmt.Sprintf("reads rewards[t%+d] at step t", shift), "",
			func(r *mdp.Rollout, s *term) { s.reward = r.Rewards[(s.t+shift+r.CountRows())%r.CountRows()][s.b] },
			func(r *mdp.Rollout, s *term) { s.reward = r.Rewards[min(max(s.t+shift, 0), r.CountRows()-1)][s.b] },
			func(r *mdp.Rollout, s *term) {
				if s.reward = 0; s.t+shift >= 0 && s.t+shift < r.CountRows() {
					s.reward = r.Rewards[s.t+shift][s.b]
				}
			},
		)...)
	}
	return slices.Concat(faults,
		newFaults("values-off-by-one", "bootstraps from values[t], not from the next value", "", func(_ *mdp.Rollout, s *term) { s.nextValue = s.value }),
		newFaults("bootstrap-missing", "never bootstraps from the next value", "", disableBootstrap),
		newFaults("row-skipped", "skips the last row", "",
			restrictToLastRow(skipRow), restrictToLastRow(func(_ *mdp.Rollout, s *term) { s.reward, s.bootstrapMask = s.value, 0 })),
		newFaults("row-skipped", "skips row 0", "", func(_ *mdp.Rollout, s *term) { s.isSkipped = s.isSkipped || s.t == 0 }, func(_ *mdp.Rollout, s *term) {
			if s.t == 0 {
				s.reward, s.bootstrapMask, s.traceMask = s.value, 0, 0
			}
		}),
		newFaults("rewards-clipped", "clips the rewards to [−1, 1]", "", func(_ *mdp.Rollout, s *term) { s.reward = max(-1, min(s.reward, 1)) }),
	)
}

func listOrderFaults() []fault {
	const clause = "carries its sum from one column into another"
	return []fault{
		{id: "columns-mixed", clause: clause, reorderTerms: func(columns [][]term) [][]term { return [][]term{slices.Concat(columns...)} }},
		{id: "columns-mixed", clause: clause, reorderTerms: func(columns [][]term) [][]term {
			slices.Reverse(columns)
			return [][]term{slices.Concat(columns...)}
		}},
		{id: "columns-mixed", clause: "flattens the rollout row by row, so that its sum crosses the columns", reorderTerms: func(columns [][]term) [][]term {
			return [][]term{slices.SortedStableFunc(slices.Values(slices.Concat(columns...)), func(x, y term) int { return x.t - y.t })}
		}},
		{id: "forward-sum", clause: "sums over earlier steps, not over later steps", reorderTerms: func(columns [][]term) [][]term {
			for _, terms := range columns {
				slices.Reverse(terms)
			}
			return columns
		}},
	}
}

func skipRow(_ *mdp.Rollout, s *term) { s.isSkipped = true }

// listChunkFaults returns the faults that first occur at rowCount rows.
func listChunkFaults(c mdp.EstimatorConventions, rowCount int) (faults []fault) {
	chunkSize := rowCount - 1
	if chunkSize < 4 {
		return nil
	}
	keyword := experience.FormatKeyword("max_steps", chunkSize)
	for _, edit := range []termEdit{cutTrace, chainEdits(cutTrace, disableBootstrap)} {
		faults = append(faults, newFaults("chunk-boundary", fmt.Sprintf("does not carry its sum between chunks of %d rows", chunkSize), keyword,
			func(r *mdp.Rollout, s *term) {
				if (s.t+1)%chunkSize == 0 && s.t+1 < r.CountRows() {
					edit(r, s)
				}
			},
			func(r *mdp.Rollout, s *term) {
				if laterRowCount := r.CountRows() - 1 - s.t; laterRowCount%chunkSize == 0 && laterRowCount > 0 {
					edit(r, s)
				}
			},
		)...)
	}
	if c.Estimator != mdp.NStep {
		faults = append(faults, newFaults("horizon-limited", fmt.Sprintf("sums at most %d TD errors", chunkSize), keyword, func(_ *mdp.Rollout, s *term) { s.window = chunkSize })...)
	}
	return faults
}
