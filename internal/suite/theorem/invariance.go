package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// checkInvariance checks the effect on V* of reward transformations, permutations, and added
// states and actions.
func checkInvariance(t *trial) {
	m, vStar := t.m, t.computeOptimalValues(t.m)
	r, oneHalf := m.listRewards(), newInteger(1).div(newInteger(2))
	// Added states have the highest indices, and are compared only if expected includes them.
	assertOptimalValues := func(statement string, transformedModel *intervalModel, expected vector) {
		t.assertAllEqual(statement, expected, t.computeOptimalValues(transformedModel))
	}

	rewardShift, potential := t.drawVector(1)[0], t.drawVector(m.stateCount)
	assertOptimalValues("rewards cr have optimal values cV*", m.withRewards(r.mulScalar(newInteger(3))), vStar.mulScalar(newInteger(3)))
	assertOptimalValues("rewards r + b have optimal values V* + b/(1−γ)", m.withRewards(r.addScalar(rewardShift)), vStar.addScalar(m.sumDiscountedSeries(rewardShift)))
	assertOptimalValues("rewards shaped by Φ have optimal values V* − Φ", m.withRewards(m.computeLookahead(potential).sub(m.broadcastToPairs(potential))), vStar.sub(potential))

	statePermutation, actionPermutation, permutedValues := t.rng.Perm(m.stateCount), t.rng.Perm(m.actionCount), make(vector, m.stateCount)
	for s, v := range vStar {
		permutedValues[statePermutation[s]] = v
	}
	assertOptimalValues("permuting states and actions permutes V*", m.mapPairs(m.stateCount, m.actionCount, func(_ int, pair stateAction) []stateAction {
		successors := xslices.Map(pair.successors, func(s int) int { return statePermutation[s] })
		return []stateAction{{statePermutation[pair.state], actionPermutation[pair.action], pair.reward, successors, pair.probabilities}}
	}), permutedValues)

	duplicatedActions := m.selectLastActions()
	addDuplicateAction := func(penalty interval) *intervalModel {
		return m.mapPairs(m.stateCount, m.actionCount+1, func(_ int, pair stateAction) []stateAction {
			if pair.action != duplicatedActions[pair.state] {
				return []stateAction{pair}
			}
			return []stateAction{pair, {pair.state, m.actionCount, pair.reward.sub(penalty), pair.successors, pair.probabilities}}
		})
	}
	assertOptimalValues("a duplicated action leaves V* unchanged", addDuplicateAction(interval{}), vStar)
	assertOptimalValues("a dominated action leaves V* unchanged", addDuplicateAction(rewardShift.abs()), vStar)

	clonedState := t.rng.IntN(m.stateCount)
	// splitSuccessor moves half of the probability of clonedState in pair to a new entry for
	// newSuccessor, which may equal clonedState.
	splitSuccessor := func(pair stateAction, newSuccessor int) stateAction {
		if k := slices.Index(pair.successors, clonedState); k >= 0 {
			pair.probabilities = append(slices.Clone(pair.probabilities), pair.probabilities[k].mul(oneHalf))
			pair.probabilities[k] = pair.probabilities[k].mul(oneHalf)
			pair.successors = append(slices.Clone(pair.successors), newSuccessor)
		}
		return pair
	}
	addState := func(transformPair func(stateAction) stateAction, rewardOffset interval) *intervalModel {
		return m.mapPairs(m.stateCount+1, m.actionCount, func(_ int, pair stateAction) []stateAction {
			pair = transformPair(pair)
			if pair.state != clonedState {
				return []stateAction{pair}
			}
			return []stateAction{pair, {m.stateCount, pair.action, pair.reward.add(rewardOffset), pair.successors, pair.probabilities}}
		})
	}
	assertOptimalValues("a cloned state has the value of the original state",
		addState(func(pair stateAction) stateAction { return splitSuccessor(pair, m.stateCount) }, interval{}), append(slices.Clone(vStar), vStar[clonedState]))
	assertOptimalValues("an unreachable state leaves the other values unchanged", addState(func(pair stateAction) stateAction { return pair }, rewardShift), vStar)
	assertOptimalValues("splitting a transition in two leaves V* unchanged",
		m.mapPairs(m.stateCount, m.actionCount, func(_ int, pair stateAction) []stateAction { return []stateAction{splitSuccessor(pair, clonedState)} }), vStar)
}
