package learn

import (
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

// newFlagFault returns a fault under which the learner bootstraps from a step unless isTerminal returns true.
func newFlagFault(id, message string, isTerminal func(t transition) bool) fault {
	return newStepFault(id, message, func(_ *replay.Replay, episode []transition, t int) {
		episode[t].Terminated, episode[t].Truncated = isTerminal(episode[t]), false
	})
}

func newSkipFault(message string, isSkipped func(t transition) bool) fault {
	return newEpisodeFault("skipped-update", message, func(_ *replay.Replay, episode []transition) []transition {
		return slices.DeleteFunc(episode, isSkipped)
	})
}

func isDone(t transition) bool { return t.Terminated || t.Truncated }

// listEpisodeEndFaults returns the faults of a temporal-difference learner at the last step of an episode.
func listEpisodeEndFaults(learner mdp.Learner) []fault {
	const truncationAdvice = ` If that is intended, declare truncation="%s".`
	absorbingAdvice := ` That is correct only if terminal states are never left and their values stay 0: if so, declare termination="absorbing".`
	if learner.Initial != 0 {
		absorbingAdvice = ""
	}
	isTerminal := func(t transition) bool {
		return t.Terminated || t.Truncated && learner.Truncation == mdp.TruncationTerminal
	}
	faults := []fault{
		newFlagFault("terminal-bootstrap", "bootstraps from the next state after termination."+absorbingAdvice, func(transition) bool { return false }).markConvention(),
		newFlagFault("inverted-mask", "bootstraps only after termination.", func(t transition) bool { return !t.Terminated }),
		newFlagFault("inverted-mask", "bootstraps only at the end of an episode.", func(t transition) bool { return !isDone(t) }),
		newSkipFault("omits the update of the last step of each episode.", isDone),
		newStepFault("terminal-reward", "omits the reward of a terminal step.", func(_ *replay.Replay, episode []transition, t int) {
			if isTerminal(episode[t]) {
				episode[t].Reward = replay.Zero
			}
		}),
		newUpdateFault("terminal-overwrite", "overwrites an entry with the reward of a terminal step, without α.", func(_ *replay.Replay, u *update) {
			if isTerminal(u.Transition) {
				u.Alpha = replay.One
			}
		}),
		newUpdateFault("terminal-reset", `sets the values of a state to 0 when an episode terminates in it. If terminal states are never left, declare termination="absorbing".`,
			func(r *replay.Replay, u *update) {
				if u.Terminated {
					r.Table[u.Next] = slices.Repeat([]number{replay.Zero}, len(r.Table[u.Next]))
					u.OldEntry = r.Table[u.State][u.Action]
				}
			}),
	}
	switch learner.Truncation {
	case mdp.TruncationNone:
		return faults
	case mdp.TruncationTerminal:
		faults = append(faults, newScriptFault("truncation", "bootstraps after truncation."+fmt.Sprintf(truncationAdvice, mdp.TruncationBootstrap),
			func(s *mdp.Script) { s.Truncation = mdp.TruncationBootstrap }).markConvention())
	default:
		faults = append(faults, newScriptFault("truncation", "treats truncation as termination, and does not bootstrap."+fmt.Sprintf(truncationAdvice, mdp.TruncationTerminal),
			func(s *mdp.Script) { s.Truncation = mdp.TruncationTerminal }).markConvention())
	}
	if learner.Termination == mdp.TerminationAny { // otherwise these faults equal a treatment of truncation
		faults = append(faults,
			newFlagFault("swapped-flags", "exchanges terminated and truncated.", func(t transition) bool { return t.Truncated }),
			newFlagFault("both-flags", "bootstraps from a step that is both terminated and truncated.", func(t transition) bool { return t.Terminated && !t.Truncated }),
			newFlagFault("both-flags", "bootstraps unless a step is both terminated and truncated.", func(t transition) bool { return t.Terminated && t.Truncated }))
	}
	return append(faults,
		newSkipFault("omits the update of a terminated step.", func(t transition) bool { return t.Terminated }),
		newSkipFault("omits the update of a truncated step.", func(t transition) bool { return t.Truncated }),
		newSkipFault("omits the update of a step that is truncated and not terminated.", func(t transition) bool { return t.Truncated && !t.Terminated }),
		newEpisodeFault("reset-state", "bootstraps from the start of the next episode after truncation.", func(r *replay.Replay, episode []transition) []transition {
			episode[len(episode)-1].Next = r.Script.Episodes[len(r.Episodes)%len(r.Script.Episodes)].Start
			return episode
		}))
}

func newBootstrapFault(id, source string, computeNextValue func(r *replay.Replay, t transition) number) fault {
	return fault{id: id, message: "bootstraps from " + source + ".", ComputeNextValue: computeNextValue}
}

// newRowFault is newBootstrapFault for a function of the action values of the next state.
func newRowFault(id, source string, reduceRow func(row []number) number) fault {
	return newBootstrapFault(id, source, func(r *replay.Replay, t transition) number { return reduceRow(r.Table[t.Next]) })
}

func computeMean(row []number) number { return replay.Sum(row).Mul(replay.NewRatio(1, len(row))) }

// listBootstrapFaults returns the faults in the value from which a temporal-difference learner bootstraps.
func listBootstrapFaults(learner mdp.Learner, hasActionValues bool) []fault {
	faults := []fault{
		newStepFault("own-value", "bootstraps from the current state, not the next state.", func(_ *replay.Replay, episode []transition, t int) { episode[t].Next = episode[t].State }),
		newEpisodeFault("update-order", "applies the updates of an episode in reverse order, after its last step.", func(_ *replay.Replay, episode []transition) []transition {
			slices.Reverse(episode)
			return episode
		}),
		newBootstrapFault("floor-zero", "0 if the next value is negative, as when a maximum starts at 0", func(r *replay.Replay, t transition) number {
			return replay.Max(r.ComputeNextValue(t), replay.Zero)
		}),
		newBootstrapFault("state-zero", "0 if the next state is 0, as after `if next_state:`", func(r *replay.Replay, t transition) number {
			if t.Next == 0 {
				return replay.Zero
			}
			return r.ComputeNextValue(t)
		}),
		newBootstrapFault("wrong-axis", "the maximum of the whole table", func(r *replay.Replay, _ transition) number { return replay.Max(slices.Concat(r.Table...)...) }),
	}
	if !hasActionValues {
		return faults
	}
	anyActionFault := newBootstrapFault("next-action", "one action of the next state, but not always from the greedy action", func(r *replay.Replay, t transition) number {
		return r.ChooseEntry(r.Table[t.Next])
	})
	anyActionFault.isGeneral = true
	switch learner.Algorithm {
	case mdp.SARSA:
		anyActionFault.message = "bootstraps from an action of the next state other than the action that it then takes, as when it samples the action twice."
	case mdp.ExpectedSARSA:
		anyActionFault.message = "bootstraps from one action of the next state, not from the expectation."
		faults = append(faults, listExpectationFaults(replay.NewDecimal(learner.Exploration))...)
	}
	return append(faults, anyActionFault,
		newRowFault("minimum", "the minimum of the next action values", func(row []number) number { return slices.MinFunc(row, number.Cmp) }),
		newRowFault("no-maximum", "the mean of the next action values", computeMean),
		newRowFault("no-maximum", "the sum of the next action values", replay.Sum),
		newRowFault("argmax", "the index of the greedy next action, not its value", func(row []number) number { return replay.NewRatio(findGreedyAction(row), 1) }),
		newRowFault("skipped-action", "a maximum that omits the last action", func(row []number) number { return replay.Max(row[:max(len(row)-1, 1)]...) }),
		newRowFault("skipped-action", "a maximum that omits the first action", func(row []number) number { return replay.Max(row[min(len(row)-1, 1):]...) }),
		newRowFault("skipped-action", "action 0 of the next state", func(row []number) number { return row[0] }),
		newBootstrapFault("same-action", "the next state with the current action", func(r *replay.Replay, t transition) number { return r.Table[t.Next][t.Action] }),
		newBootstrapFault("own-value", "the entry that it updates", func(r *replay.Replay, t transition) number { return r.Table[t.State][t.Action] }),
		newBootstrapFault("wrong-state-policy", "the next state with the greedy action of the current state", func(r *replay.Replay, t transition) number {
			return r.Table[t.Next][findGreedyAction(r.Table[t.State])]
		}),
		newBootstrapFault("wrong-axis", "the maximum over states for the current action", func(r *replay.Replay, t transition) number {
			return replay.Max(xslices.Map(r.Table, func(row []number) number { return row[t.Action] })...)
		}),
	)
}

// listExpectationFaults returns the faults in the ε-greedy probabilities of expected SARSA.
func listExpectationFaults(epsilon number) []fault {
	greedyWeight := replay.One.Sub(epsilon)
	newWeightFault := func(weights string, reduceRow func(row []number) number) fault {
		return newRowFault("probabilities", "an expectation whose probabilities do not sum to 1: "+weights, reduceRow)
	}
	return []fault{
		newWeightFault("1 − ε for the greedy action, and ε/A for each other action", func(row []number) number {
			return greedyWeight.Sub(epsilon.Mul(replay.NewRatio(1, len(row)))).Mul(replay.Max(row...)).Add(epsilon.Mul(computeMean(row)))
		}),
		newWeightFault("1 − ε for the greedy action, and 0 for the others", func(row []number) number { return greedyWeight.Mul(replay.Max(row...)) }),
		newWeightFault("ε is not divided by the action count", func(row []number) number {
			return greedyWeight.Mul(replay.Max(row...)).Add(epsilon.Mul(replay.Sum(row)))
		}),
		newWeightFault("1 − ε for the greedy action, and ε for each other action", func(row []number) number {
			return greedyWeight.Sub(epsilon).Mul(replay.Max(row...)).Add(epsilon.Mul(replay.Sum(row)))
		}),
		newWeightFault("each action that ties for the maximum gets 1 − ε", func(row []number) number {
			maxValue := replay.Max(row...)
			ties := slices.DeleteFunc(slices.Clone(row), func(x number) bool { return x.Cmp(maxValue) < 0 })
			return greedyWeight.Mul(replay.Sum(ties)).Add(epsilon.Mul(computeMean(row)))
		}),
		newBootstrapFault("wrong-state-policy", "an expectation under the policy of the current state", func(r *replay.Replay, t transition) number {
			row := r.Table[t.Next]
			return greedyWeight.Mul(row[findGreedyAction(r.Table[t.State])]).Add(epsilon.Mul(computeMean(row)))
		}),
	}
}
