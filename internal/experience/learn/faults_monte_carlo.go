package learn

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

func newVisitFault(id, message string, editReturns func(r *replay.Replay, updates []update) []update) fault {
	return fault{id: id, message: message, EditReturns: editReturns}
}

// newReturnFault returns a fault whose target for step t is the result of computeReturn on the correct updates.
func newReturnFault(id, message string, computeReturn func(r *replay.Replay, updates []update, t int) number) fault {
	return newVisitFault(id, message, func(r *replay.Replay, updates []update) []update {
		faultyUpdates := slices.Clone(updates)
		for t := range updates {
			faultyUpdates[t].Reward, faultyUpdates[t].NextValue = computeReturn(r, updates, t), replay.Zero
		}
		return faultyUpdates
	})
}

// computeReturn returns the discounted sum of the rewards of steps, the first undiscounted.
func computeReturn(gamma number, steps []transition) number {
	sum := replay.Zero
	for _, step := range slices.Backward(steps) {
		sum = step.Reward.Add(gamma.Mul(sum))
	}
	return sum
}

// accumulateForwards returns the discounted sum of the rewards of updates, the last undiscounted.
func accumulateForwards(updates []update) number {
	sum := replay.Zero
	for _, u := range updates {
		sum = u.Reward.Add(u.Gamma.Mul(sum))
	}
	return sum
}

func listMonteCarloFaults(learner mdp.Learner, hasActionValues bool) []fault {
	listEarlierSteps := func(r *replay.Replay) []transition { return slices.Concat(r.Episodes[:len(r.Episodes)-1]...) }
	faults := []fault{
		newSkipFault("omits the last step of each episode, with its reward.", isDone),
		newVisitFault("skipped-update", "omits the update of the last step of each episode.", func(_ *replay.Replay, updates []update) []update { return updates[:len(updates)-1] }),
		newVisitFault("last-visit", "uses the return from the last visit in an episode, as when a backward loop marks the visited entries.", func(_ *replay.Replay, updates []update) []update {
			slices.Reverse(updates)
			return replay.SelectFirstVisits(updates)
		}),
		newReturnFault("return-direction", "accumulates the return forwards, so that it holds the past rewards.", func(_ *replay.Replay, updates []update, t int) number {
			return accumulateForwards(updates[:t+1])
		}),
		newReturnFault("episode-return", "uses the return of the whole episode for every step.", func(_ *replay.Replay, updates []update, _ int) number { return updates[0].ComputeTarget() }),
		newReturnFault("discount", "discounts each reward from the start of the episode.", func(r *replay.Replay, updates []update, t int) number {
			return updates[t].ComputeTarget().Mul(r.Gamma.Pow(t))
		}),
		newReturnFault("discount", "multiplies each reward by γ once, as in G += γr.", func(r *replay.Replay, updates []update, t int) number {
			return r.Gamma.Mul(replay.Sum(xslices.Map(updates[t:], func(u update) number { return u.Reward })))
		}),
		newReturnFault("discount", "discounts each reward from the end of the episode.", func(_ *replay.Replay, updates []update, t int) number {
			return accumulateForwards(updates[t:])
		}),
		newReturnFault("stale-return", "does not reset the return between episodes.", func(r *replay.Replay, updates []update, t int) number {
			episodes := slices.Clone(r.Episodes[:len(r.Episodes)-1])
			slices.Reverse(episodes)
			return updates[t].ComputeTarget().Add(r.Gamma.Pow(len(updates) - t).Mul(computeReturn(r.Gamma, slices.Concat(episodes...))))
		}),
		newEpisodeFault("stale-episode", "does not clear its list of steps between episodes.", func(r *replay.Replay, episode []transition) []transition {
			return append(listEarlierSteps(r), episode...)
		}),
	}
	if learner.Algorithm != mdp.MonteCarloFirstVisit {
		return faults
	}
	faults = append(faults, newVisitFault("stale-visits", "does not clear its set of visited entries between episodes.", func(r *replay.Replay, updates []update) []update {
		return slices.DeleteFunc(updates, func(u update) bool { return r.UpdateCounts[[2]int{u.State, u.Action}] > 0 })
	}))
	if hasActionValues {
		faults = append(faults, newVisitFault("state-visit", "tests for the first visit of the state, not of the state and action.", func(_ *replay.Replay, updates []update) (firstVisits []update) {
			for _, u := range updates {
				if !slices.ContainsFunc(firstVisits, func(visit update) bool { return visit.State == u.State }) {
					firstVisits = append(firstVisits, u)
				}
			}
			return firstVisits
		}))
	}
	return faults
}
