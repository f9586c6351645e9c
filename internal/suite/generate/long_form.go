package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

func acceptsTermination(accepts mdp.Accepts) bool { return accepts.Termination != mdp.TerminationNone }

func acceptsOutcomeRewards(accepts mdp.Accepts) bool {
	return accepts.Rewards == mdp.RewardsOnTransitions
}

// requiresLongForm reports whether m has terminated outcomes or rewards that depend on the outcome.
func requiresLongForm(m *mdp.Model) bool {
	return m.Stats().HasTermination || m.Stats().HasOutcomeRewards
}

// convertToLongForm randomly adds terminated outcomes and outcome rewards to the short-form query q, as far as accepts allows.
// The values are unchanged, so the case targets the same faults at the same cost.
func convertToLongForm(q *mdp.Query, accepts mdp.Accepts, rng *rand.Rand) *mdp.Query {
	if !accepts.UsesLongForm() || q.Model.HasOutcomes() {
		return q
	}
	addsTermination, addsOutcomeRewards := rng.IntN(3) > 0, rng.IntN(2) == 0
	if addsTermination && acceptsTermination(accepts) {
		q = markTerminatedOutcomes(q, accepts, rng)
	}
	if addsOutcomeRewards && acceptsOutcomeRewards(accepts) {
		q = redistributeRewards(q, accepts.RewardSign, rng)
	}
	return q
}

// markTerminatedOutcomes sets Terminated on the outcomes into zero-reward absorbing states.
// Under [mdp.TerminationAny] it redirects these outcomes to other states with probability 3/4.
func markTerminatedOutcomes(q *mdp.Query, accepts mdp.Accepts, rng *rand.Rand) *mdp.Query {
	m := q.Model
	isAbsorbing := transform.MarkAbsorbingStates(m)
	if !slices.Contains(isAbsorbing, true) {
		return q
	}
	shouldRedirect := accepts.Termination == mdp.TerminationAny && rng.IntN(4) > 0
	targetStates, isExempt := xslices.ListIndices(m.States()), make([]bool, m.States())
	// A solver that ignores Terminated would be very slow on a large model without absorption. So in such a model
	// outcomes are redirected only to states that are absorbed in one step, whose own outcomes are exempt.
	if feasibility.IsExpensive(q) || m.States() > 8 {
		isExempt = buildSlice(m.States(), func(s int) bool { return hasOnlyTargetSuccessors(m, s, isAbsorbing) })
		targetStates = xslices.FilterIndices(m.States(), func(s int) bool { return isExempt[s] })
	}
	marksSelfLoops := rng.IntN(3) > 0
	return adaptTermination(transform.MapRows(q, func(s, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
		return transform.EditRow(outcomes, func(o *mdp.Outcome) {
			o.Terminated = isAbsorbing[o.State] && (marksSelfLoops || !isAbsorbing[s])
			if shouldRedirect && o.Terminated && !isExempt[s] {
				if target := chooseElement(rng, targetStates...); accepts.RepeatedSuccessors || findOutcomeIndex(outcomes, target) < 0 {
					o.State = target
				}
			}
		})
	}), accepts)
}

// findOutcomeIndex returns the index of the first element of outcomes that leads to successor, or −1.
func findOutcomeIndex(outcomes []mdp.Outcome, successor int) int {
	return slices.IndexFunc(outcomes, func(o mdp.Outcome) bool { return o.State == successor })
}

// hasOnlyTargetSuccessors reports whether isTarget is true for every successor of state s.
func hasOnlyTargetSuccessors(m *mdp.Model, s int, isTarget []bool) bool {
	for a := range m.Actions() {
		if successors, _ := m.Row(s, a); slices.ContainsFunc(successors, func(successor int32) bool { return !isTarget[successor] }) {
			return false
		}
	}
	return true
}

// redistributeRewards moves expected reward between two outcomes of each action. The rewards keep sign and
// stay within the model's largest magnitude. Absorbing states are unchanged.
func redistributeRewards(q *mdp.Query, sign mdp.RewardSign, rng *rand.Rand) *mdp.Query {
	m := q.Model
	minReward, maxReward := -m.Stats().MaxReward, m.Stats().MaxReward
	if !sign.Allows(minReward) {
		minReward = 0
	} else if !sign.Allows(maxReward) {
		maxReward = 0
	}
	isAbsorbing, allowsInfiniteValues := transform.MarkAbsorbingStates(m), criterion.Select(m).AllowsInfiniteValues()
	return transform.MapRows(q, func(s, a int, outcomes []mdp.Outcome) []mdp.Outcome {
		target, source := &outcomes[rng.IntN(len(outcomes))], &outcomes[rng.IntN(len(outcomes))]
		transferredReward := min(target.Prob*(maxReward-target.Reward), source.Prob*(source.Reward-minReward)) / 2
		// An expected reward of 1e-17 instead of 0 could make a value infinite.
		mustStayZero := isAbsorbing[s] || allowsInfiniteValues && m.Reward(s, a) == 0
		if target != source && transferredReward > 0 && !mustStayZero {
			target.Reward += transferredReward / target.Prob
			source.Reward -= transferredReward / source.Prob
		}
		return outcomes
	})
}
