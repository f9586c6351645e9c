package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

type (
	number     = replay.Number
	transition = replay.Transition
	update     = replay.Update
)

const float32Cause = "float32"

// A fault is a possible cause with its model for the replay. Faults that differ only in detail share an id.
type fault struct {
	id      string
	message string // the predicate of a sentence whose subject is the learner
	replay.Fault

	isConvention bool // common enough to be tested together with each other fault
	isGeneral    bool // includes other faults, so it is tested only if none of them is confirmed
}

// CauseID implements [experience.Fault].
func (f fault) CauseID() string { return f.id }

// A hypothesis is one fault, optionally followed by a convention.
type hypothesis = experience.Hypothesis[fault]

func (f fault) markConvention() fault {
	f.isConvention = true
	return f
}

func newScriptFault(id, message string, editScript func(s *mdp.Script)) fault {
	return fault{id: id, message: message, EditScript: editScript}
}

func newEpisodeFault(id, message string, editEpisode func(r *replay.Replay, episode []transition) []transition) fault {
	return fault{id: id, message: message, EditEpisode: editEpisode}
}

// newStepFault returns a fault that calls editStep on each step of each episode, in order.
func newStepFault(id, message string, editStep func(r *replay.Replay, episode []transition, t int)) fault {
	return newEpisodeFault(id, message, func(r *replay.Replay, episode []transition) []transition {
		for t := range episode {
			editStep(r, episode, t)
		}
		return episode
	})
}

func newUpdateFault(id, message string, editUpdate func(r *replay.Replay, u *update)) fault {
	return fault{id: id, message: message, EditUpdate: editUpdate}
}

// newFormulaFault returns the fault under which the new entry is formula, which computeEntry evaluates.
func newFormulaFault(id, formula string, computeEntry func(u update) number) fault {
	return fault{
		id: id, message: fmt.Sprintf("sets an entry x to %s, not to x + α(target − x).", formula),
		ComputeEntry: func(_ *replay.Replay, u update) number { return computeEntry(u) },
	}
}

// listFaults returns the faults that apply to learner. Some faults take a constant from failure.
func listFaults(learner mdp.Learner, failure replay.Record, hasActionValues bool) []fault {
	faults := slices.Concat(
		listAlgorithmFaults(learner, hasActionValues), listInitialFaults(learner, failure), listStepSizeFaults(learner, hasActionValues),
		listDiscountFaults(learner), listFormulaFaults(), listRewardFaults(), listTableFaults(hasActionValues),
	)
	if learner.Algorithm.IsMonteCarlo() {
		return append(faults, listMonteCarloFaults(learner, hasActionValues)...)
	}
	return slices.Concat(faults, listEpisodeEndFaults(learner), listBootstrapFaults(learner, hasActionValues))
}

// commonRates are the values that are tried for a constant step size or exploration rate.
var commonRates = []float64{0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99}

func listAlgorithmFaults(learner mdp.Learner, hasActionValues bool) (faults []fault) {
	const advice = " If that is intended, declare "
	for _, algorithm := range mdp.Algorithms() {
		hasSameTable := algorithm.IsMonteCarlo() || (algorithm != mdp.TD0) == hasActionValues
		message := fmt.Sprintf("follows the update rule of %s, not of %s.%salgorithm=%[1]q", algorithm, learner.Algorithm, advice)
		switch {
		case !hasSameTable:
		case algorithm == mdp.ExpectedSARSA:
			for _, exploration := range commonRates {
				f := newScriptFault("algorithm", fmt.Sprintf("%s, exploration=%v.", message, exploration), func(s *mdp.Script) {
					s.Algorithm, s.Exploration = algorithm, exploration
				})
				if learner.Algorithm == algorithm {
					f.id, f.message = "exploration", fmt.Sprintf("computes the expectation with ε = %v.%sexploration=%[1]v.", exploration, advice)
				}
				faults = append(faults, f)
			}
		case algorithm != learner.Algorithm:
			faults = append(faults, newScriptFault("algorithm", message+".", func(s *mdp.Script) { s.Algorithm = algorithm }))
		}
	}
	return faults
}

func listInitialFaults(learner mdp.Learner, failure replay.Record) (faults []fault) {
	entries := slices.Concat(failure.Table...)
	for _, initial := range slices.Compact(slices.Sorted(slices.Values(append(entries[:min(len(entries), 20)], 0, 0.1, 0.5, 1, 5, 10)))) {
		// A constant that a programmer wrote has few digits, unlike most updated entries.
		if initial = jsonnum.RoundToDigits(initial, 4); initial != learner.Initial && math.Abs(initial) < 1e30 {
			message := fmt.Sprintf("initializes its table to %v, not %v. If that is intended, declare initial=%[1]v.", initial, learner.Initial)
			faults = append(faults, newScriptFault("initial", message, func(s *mdp.Script) { s.Initial = initial }))
		}
	}
	return faults
}

func listStepSizeFaults(learner mdp.Learner, hasActionValues bool) []fault {
	newCountFault := func(formula string, countUpdates func(r *replay.Replay, u *update) int) fault {
		return newUpdateFault("visit-count", "uses the step size "+formula+".", func(r *replay.Replay, u *update) {
			u.Alpha = replay.NewRatio(1, countUpdates(r, u))
		})
	}
	sumCounts := func(r *replay.Replay, isCounted func(state int) bool) (sum int) {
		for key, count := range r.UpdateCounts {
			if isCounted(key[0]) {
				sum += count
			}
		}
		return sum
	}
	getCount := func(r *replay.Replay, u *update) int { return r.UpdateCounts[[2]int{u.State, u.Action}] }
	otherStepSize := map[mdp.StepSize]mdp.StepSize{mdp.StepSizeGiven: mdp.StepSizeAverage, mdp.StepSizeAverage: mdp.StepSizeGiven}[learner.StepSize]
	faults := []fault{
		newScriptFault("step-size", fmt.Sprintf("uses the %s step size. If that is intended, declare step_size=%[1]q.", otherStepSize),
			func(s *mdp.Script) { s.StepSize = otherStepSize }).markConvention(),
		newCountFault("1/(n + 1) for the n-th update of an entry", func(r *replay.Replay, u *update) int { return getCount(r, u) + 1 }),
		newCountFault("1/(n − 1) for the n-th update of an entry, n > 1", func(r *replay.Replay, u *update) int { return max(getCount(r, u)-1, 1) }),
		newCountFault("1/n with n the number of episodes", func(r *replay.Replay, _ *update) int { return len(r.Episodes) }),
		newCountFault("1/n with one count for all entries", func(r *replay.Replay, _ *update) int { return sumCounts(r, func(int) bool { return true }) }),
		newEpisodeFault("visit-count", "resets its visit counts in each episode.", func(r *replay.Replay, episode []transition) []transition {
			clear(r.UpdateCounts)
			return episode
		}),
		newUpdateFault("alpha", "overwrites an entry with the target, as if α were 1.", func(_ *replay.Replay, u *update) { u.Alpha = replay.One }),
		newUpdateFault("alpha", "exchanges α and 1 − α.", func(_ *replay.Replay, u *update) { u.Alpha = replay.One.Sub(u.Alpha) }),
		newUpdateFault("alpha", "applies α twice.", func(_ *replay.Replay, u *update) { u.Alpha = u.Alpha.Mul(u.Alpha) }),
		newUpdateFault("alpha-decay", "divides α by the visit count.", func(r *replay.Replay, u *update) { u.Alpha = r.Alpha.Mul(replay.NewRatio(1, getCount(r, u))) }),
		newUpdateFault("alpha-decay", "divides α by the episode number.", func(r *replay.Replay, u *update) { u.Alpha = r.Alpha.Mul(replay.NewRatio(1, len(r.Episodes))) }),
	}
	if hasActionValues {
		faults = append(faults, newCountFault("1/n with one count for all actions of a state", func(r *replay.Replay, u *update) int {
			return sumCounts(r, func(state int) bool { return state == u.State })
		}))
	}
	for _, alpha := range commonRates {
		faults = append(faults, newScriptFault("alpha", fmt.Sprintf("uses the step size %v, regardless of alpha.", alpha), func(s *mdp.Script) {
			s.Alpha, s.StepSize = alpha, mdp.StepSizeGiven
		}))
	}
	for _, decayRate := range []float64{0.5, 0.9, 0.95, 0.99, 0.995, 0.999} {
		faults = append(faults,
			newUpdateFault("alpha-decay", fmt.Sprintf("multiplies α by %v after each episode.", decayRate), func(r *replay.Replay, u *update) {
				u.Alpha = u.Alpha.Mul(replay.NewDecimal(decayRate).Pow(len(r.Episodes) - 1))
			}),
			newUpdateFault("alpha-decay", fmt.Sprintf("multiplies α by %v after each update.", decayRate), func(r *replay.Replay, u *update) {
				u.Alpha = u.Alpha.Mul(replay.NewDecimal(decayRate).Pow(sumCounts(r, func(int) bool { return true }) - 1))
			}))
	}
	return faults
}

func listDiscountFaults(learner mdp.Learner) []fault {
	faults := []fault{
		newScriptFault("discount", "omits γ.", func(s *mdp.Script) { s.Gamma = 1 }),
		newScriptFault("discount", "applies γ twice.", func(s *mdp.Script) { s.Gamma *= s.Gamma }),
		newScriptFault("discount", "discounts by 1 − γ.", func(s *mdp.Script) { s.Gamma = 1 - s.Gamma }),
		newScriptFault("discount", "discounts by α.", func(s *mdp.Script) { s.Gamma = s.Alpha }),
		newScriptFault("reward-only", "uses the reward alone as the target, as if γ were 0.", func(s *mdp.Script) { s.Gamma = 0 }),
		newStepFault("discount", "discounts the immediate reward too.", func(r *replay.Replay, episode []transition, t int) {
			episode[t].Reward = episode[t].Reward.Mul(r.Gamma)
		}),
		newStepFault("discount", "discounts each reward from the start of the episode.", func(r *replay.Replay, episode []transition, t int) {
			episode[t].Reward = episode[t].Reward.Mul(r.Gamma.Pow(t))
		}),
		newUpdateFault("discount", "applies γ to the reward instead of the next value.", func(_ *replay.Replay, u *update) {
			u.Reward, u.Gamma = u.Reward.Mul(u.Gamma), replay.One
		}),
	}
	if learner.StepSize == mdp.StepSizeGiven {
		faults = append(faults, newScriptFault("swapped-parameters", "exchanges α and γ.", func(s *mdp.Script) { s.Alpha, s.Gamma = s.Gamma, s.Alpha }))
	}
	for _, gamma := range []float64{0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999} {
		faults = append(faults, newScriptFault("discount", fmt.Sprintf("discounts by %v, regardless of gamma.", gamma), func(s *mdp.Script) { s.Gamma = gamma }))
	}
	return faults
}

func listFormulaFaults() []fault {
	computeError := func(u update) number { return u.ComputeTarget().Sub(u.OldEntry) }
	computeDecayedEntry := func(u update) number { return replay.One.Sub(u.Alpha).Mul(u.OldEntry) }
	return []fault{
		newFormulaFault("update-formula", "x + α·target", func(u update) number { return u.OldEntry.Add(u.Alpha.Mul(u.ComputeTarget())) }),
		newFormulaFault("update-formula", "x + target", func(u update) number { return u.OldEntry.Add(u.ComputeTarget()) }),
		newFormulaFault("update-formula", "α·target", func(u update) number { return u.Alpha.Mul(u.ComputeTarget()) }),
		newFormulaFault("update-formula", "α(target − x)", func(u update) number { return u.Alpha.Mul(computeError(u)) }),
		newFormulaFault("update-formula", "(1 − α)x + target", func(u update) number { return computeDecayedEntry(u).Add(u.ComputeTarget()) }),
		newFormulaFault("update-formula", "(1 − α)x + α(target − x)", func(u update) number { return computeDecayedEntry(u).Add(u.Alpha.Mul(computeError(u))) }),
		newFormulaFault("update-formula", "x + (1 − α)x + α·target", func(u update) number { return u.OldEntry.Add(u.ComputeEntry()) }),
		newFormulaFault("update-formula", "x + α(r + γ(v′ − x))", func(u update) number {
			return u.OldEntry.Add(u.Alpha.Mul(u.ComputeTarget().Sub(u.Gamma.Mul(u.OldEntry))))
		}),
		newFormulaFault("update-formula", "(1 − α)x + αr + γv′", func(u update) number {
			return computeDecayedEntry(u).Add(u.Alpha.Mul(u.Reward)).Add(u.Gamma.Mul(u.NextValue))
		}),
		newFormulaFault("update-formula", "x + αr + γv′ − x", func(u update) number { return u.Alpha.Mul(u.Reward).Add(u.Gamma.Mul(u.NextValue)) }),
		newFormulaFault("sign", "x − α(target − x)", func(u update) number { return u.OldEntry.Sub(u.Alpha.Mul(computeError(u))) }),
		newFormulaFault("sign", "x + α(target + x)", func(u update) number { return u.OldEntry.Add(u.Alpha.Mul(u.ComputeTarget().Add(u.OldEntry))) }),
		newUpdateFault("sign", "subtracts the discounted next value from the reward.", func(_ *replay.Replay, u *update) { u.NextValue = replay.Zero.Sub(u.NextValue) }),
		newFormulaFault("sign", "x + α|target − x|", func(u update) number {
			return u.OldEntry.Add(u.Alpha.Mul(replay.Max(computeError(u), replay.Zero.Sub(computeError(u)))))
		}),
		newFormulaFault("clipped-error", "x + α·clip(target − x, −1, 1)", func(u update) number {
			return u.OldEntry.Add(u.Alpha.Mul(replay.NewDecimal(clipToUnit(computeError(u).Float64()))))
		}),
	}
}

func clipToUnit(x float64) float64 { return max(-1, min(x, 1)) }

func listRewardFaults() []fault {
	newRewardFault := func(message string, mapReward func(float64) float64) fault {
		return newStepFault("reward", message, func(_ *replay.Replay, episode []transition, t int) {
			episode[t].Reward = replay.NewDecimal(mapReward(episode[t].Reward.Float64()))
		})
	}
	return []fault{
		newRewardFault("clips each reward to [−1, 1].", clipToUnit),
		newRewardFault("replaces each reward by its sign.", func(reward float64) float64 { return float64(cmp.Compare(reward, 0)) }),
		newRewardFault("negates each reward.", func(reward float64) float64 { return -reward }),
		newRewardFault("takes the absolute value of each reward.", math.Abs),
		newRewardFault("ignores negative rewards.", func(reward float64) float64 { return max(reward, 0) }),
		newRewardFault("truncates each reward to an integer.", math.Trunc),
		newStepFault("reward", "uses the total reward of the episode so far as the reward.", func(_ *replay.Replay, episode []transition, t int) {
			if t > 0 {
				episode[t].Reward = episode[t].Reward.Add(episode[t-1].Reward)
			}
		}),
		newStepFault("reward-index", "uses the reward of the previous step.", func(r *replay.Replay, episode []transition, t int) {
			if episode[t].Reward = replay.Zero; t > 0 {
				episode[t].Reward = r.GetRecordedEpisode()[t-1].Reward
			}
		}),
		newStepFault("reward-index", "uses the reward of the next step.", func(_ *replay.Replay, episode []transition, t int) {
			if episode[t].Reward = replay.Zero; t+1 < len(episode) {
				episode[t].Reward = episode[t+1].Reward
			}
		}),
	}
}

func listTableFaults(hasActionValues bool) []fault {
	faults := []fault{
		{id: float32Cause, message: `computes in float32. If that is intended, declare precision="float32".`, isConvention: true},
		{id: "integer", message: "stores its table as integers.", ComputeEntry: func(_ *replay.Replay, u update) number {
			return replay.NewDecimal(math.Trunc(u.ComputeEntry().Float64()))
		}},
		newEpisodeFault("table-reset", "resets its table in each episode.", func(r *replay.Replay, episode []transition) []transition {
			for state, row := range r.Table {
				r.Table[state] = slices.Repeat([]number{r.Initial}, len(row))
			}
			return episode
		}),
		newStepFault("stale-state", "does not advance its state after a step.", func(_ *replay.Replay, episode []transition, t int) { episode[t].State = episode[0].State }),
		newStepFault("wrong-entry", "updates the entry of the next state.", func(_ *replay.Replay, episode []transition, t int) { episode[t].State = episode[t].Next }),
		newEpisodeFault("skipped-update", "omits the update of the first step of each episode.", func(_ *replay.Replay, episode []transition) []transition { return episode[1:] }),
	}
	if !hasActionValues {
		return faults
	}
	return append(faults,
		newEpisodeFault("shared-rows", "uses one row for all states, as in [[0] * actions] * states.", func(r *replay.Replay, episode []transition) []transition {
			for state := range r.Table {
				r.Table[state] = r.Table[0]
			}
			return episode
		}),
		newUpdateFault("wrong-entry", "updates the greedy action, not the action that it took.", func(r *replay.Replay, u *update) {
			u.Action = findGreedyAction(r.Table[u.State])
			u.OldEntry = r.Table[u.State][u.Action]
		}),
		fault{id: "wrong-entry", message: "updates every action of the state.", EditUpdate: func(r *replay.Replay, u *update) {
			r.Table[u.State] = slices.Repeat([]number{u.ComputeEntry()}, len(r.Table[u.State]))
		}},
	)
}

func findGreedyAction(row []number) int {
	maxValue := replay.Max(row...)
	return slices.IndexFunc(row, func(x number) bool { return x.Cmp(maxValue) == 0 })
}
