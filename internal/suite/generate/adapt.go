package generate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// The families draw state-action rewards of any sign. The functions in this file adapt a query to a
// narrower Accepts, and do not change the rewards or inputs of a query that is already accepted.

// adaptRewards adapts the rewards of q to accepts. It preserves the zero-reward states and, unless it exceeds
// accepts.MaxReward, the largest reward magnitude. So it applies to any model and does not slow down value iteration.
func adaptRewards(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	if q.Model.Stats().HasOutcomeRewards && !acceptsOutcomeRewards(accepts) {
		q = transform.AverageRewards(q)
	}
	if m := q.Model; accepts.Rewards == mdp.RewardsOnStates && m.HasActionRewards() {
		stateRewards := buildSlice(m.States(), func(s int) float64 { return slices.MaxFunc(listRewards(m, s), compareMagnitudes) })
		q = transform.MapOutcomes(q, func(s, _ int, o *mdp.Outcome) { o.Reward = stateRewards[s] })
	}
	if maxReward := q.Model.Stats().MaxReward; maxReward > cmp.Or(accepts.MaxReward, maxReward) {
		divisor := roundUpToPowerOf10(2 * maxReward / accepts.MaxReward)
		q = mapRewards(q, func(reward float64) float64 { return reward / divisor })
	}
	if accepts.RewardSign == mdp.AnySign {
		return q
	}
	return mapRewards(q, func(reward float64) float64 {
		if accepts.RewardSign.Allows(reward) {
			return reward
		}
		return -reward
	})
}

// adaptTable returns the model of t after adaptRewards.
func adaptTable(t mdp.Table, accepts mdp.Accepts) *mdp.Model {
	return adaptRewards(&mdp.Query{Model: t.MustModel()}, accepts).Model
}

// adaptRewardsPreservingGaps is like adaptRewards, but preserves the advantages of a short-form model,
// on which the faults that a family targets depend.
func adaptRewardsPreservingGaps(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	if accepts.Rewards == mdp.RewardsOnStates && q.Model.HasActionRewards() && !requiresLongForm(q.Model) {
		q = convertToStateRewards(q, accepts)
	}
	if accepts.RewardSign != mdp.AnySign && !requiresLongForm(q.Model) {
		q = shiftRewards(q, accepts.RewardSign)
	}
	return adaptRewards(q, accepts)
}

// separateOppositeRewards halves each reward that sign does not allow until its negation is no other
// reward of q. Otherwise, [adaptRewards] would map the rewards 1 and −1 to the same number.
func separateOppositeRewards(q *mdp.Query, sign mdp.RewardSign) *mdp.Query {
	rewards := slices.Concat(q.Model.Sparse().Reward, q.Model.Sparse().OutcomeReward)
	replacements := map[float64]float64{}
	for _, reward := range slices.Clone(rewards) {
		if _, isReplaced := replacements[reward]; isReplaced || sign.Allows(reward) || !slices.Contains(rewards, -reward) {
			continue
		}
		replacement := reward / 2
		for slices.Contains(rewards, replacement) || slices.Contains(rewards, -replacement) {
			replacement /= 2
		}
		replacements[reward] = replacement
		rewards = append(rewards, replacement)
	}
	if len(replacements) == 0 {
		return q
	}
	return mapRewards(q, func(reward float64) float64 { return cmp.Or(replacements[reward], reward) })
}

func mapRewards(q *mdp.Query, mapReward func(reward float64) float64) *mdp.Query {
	return transform.ReplaceModel(q, must(transform.MapRewards(q.Model, q.Model.Gamma(), mapReward)))
}

// listRewards returns the expected rewards of the available actions of state s.
func listRewards(m *mdp.Model, s int) []float64 {
	return xslices.Map(listAvailableActions(m, s), func(a int) float64 { return m.Reward(s, a) })
}

func compareMagnitudes(x, y float64) int { return cmp.Compare(math.Abs(x), math.Abs(y)) }

// shiftRewards adds a constant to the rewards of q so that sign allows them all.
// If sign allows none of them, the shift preserves their range of magnitudes.
func shiftRewards(q *mdp.Query, sign mdp.RewardSign) *mdp.Query {
	rewards := slices.Concat(buildSlice(q.Model.States(), func(s int) []float64 { return listRewards(q.Model, s) })...)
	// boundaryReward is the minimum for Nonnegative and the maximum for Nonpositive.
	boundaryReward, oppositeExtremeReward := slices.Min(rewards), slices.Max(rewards)
	if sign == mdp.Nonpositive {
		boundaryReward, oppositeExtremeReward = oppositeExtremeReward, boundaryReward
	}
	if sign.Allows(boundaryReward) {
		return q
	}
	if sign.Allows(oppositeExtremeReward) {
		oppositeExtremeReward = 0
	}
	return mapRewards(q, func(reward float64) float64 { return reward - boundaryReward - oppositeExtremeReward })
}

// minDeferralDiscount is the smallest γ by which convertToStateRewards divides. A smaller γ would inflate the rewards.
const minDeferralDiscount = 0.2

// An augmentedState is a copy of originalState whose reward includes deferredReward from the previous step.
type augmentedState struct {
	originalState  int
	deferredReward float64
}

// convertToStateRewards defers the action-dependent part of each reward by one step, into a copy of each successor.
// The advantages of the original states are unchanged. It returns q if the result would exceed computeMaxAugmentedStateCount.
func convertToStateRewards(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	m, t := q.Model, q.Model.Table()
	if m.Gamma() < minDeferralDiscount {
		return q
	}
	states := buildSlice(m.States(), func(s int) augmentedState { return augmentedState{s, 0} })
	baseRewards := buildSlice(m.States(), func(s int) float64 { return slices.MinFunc(listRewards(m, s), compareMagnitudes) })
	for s, action := range iterateActions(t.States...) {
		for i, transition := range action.To {
			successor := augmentedState{transition.State, (action.Reward - baseRewards[s]) / m.Gamma()}
			if !slices.Contains(states, successor) {
				states = append(states, successor)
			}
			if len(states) > computeMaxAugmentedStateCount(m, accepts) {
				return q
			}
			action.To[i].State = slices.Index(states, successor)
		}
	}
	adaptedQuery := q.Clone()
	transform.RemapInputs(adaptedQuery, xslices.Map(states, func(state augmentedState) int { return state.originalState }))
	adaptedQuery.Model = buildTable(m.Gamma(), len(states), m.Actions(), func(s, a int) mdp.Action {
		return mdp.Action{Reward: baseRewards[states[s].originalState] + states[s].deferredReward, To: t.States[states[s].originalState][a].To}
	}).MustModel()
	for _, v := range adaptedQuery.Vectors(mdp.KindValue) {
		for s := m.States(); s < len(v); s++ {
			v[s] += states[s].deferredReward
		}
	}
	return adaptedQuery
}

// computeMaxAugmentedStateCount returns the largest state count at which m is inexpensive for value iteration and for policy enumeration.
func computeMaxAugmentedStateCount(m *mdp.Model, accepts mdp.Accepts) int {
	maxStateCount := 32
	switch {
	case m.Gamma() > 0.9995:
		maxStateCount = 3
	case m.Gamma() > 0.995:
		maxStateCount = 6
	case m.Gamma() > 0.985:
		maxStateCount = 14
	}
	if mayEnumeratePolicies(accepts) {
		maxStateCount = min(maxStateCount, int(math.Log(maxPolicyCount)/math.Log(float64(m.Actions()))))
	}
	return min(maxStateCount, accepts.MaxStates)
}

// adaptTermination adapts q to a solver that may ignore Terminated on outcomes into absorbing states. Ignoring it is correct
// only if the input values are 0 in those states, and never for an occupancy. It zeroes those values, or else clears Terminated.
func adaptTermination(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	if accepts.Termination == mdp.TerminationAny || !q.DependsOnTermination() {
		return q
	}
	adaptedQuery := q.Clone()
	for _, v := range adaptedQuery.Vectors(mdp.KindValue) {
		for _, s := range xslices.FilterIndices(len(v), q.Model.IsAbsorbing) {
			v[s] = 0
		}
	}
	if adaptedQuery.DependsOnTermination() {
		return transform.ClearTerminated(q)
	}
	return adaptedQuery
}
