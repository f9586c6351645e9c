package generate

import (
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
)

// A rewardStyle is the distribution of the rewards of a composite.
type rewardStyle int

const (
	mixedRewards rewardStyle = iota
	positiveRewards
	negativeRewards
	integerRewards
	sparseRewards // 0 with probability 7/8
)

var rewardStyles = []rewardStyle{mixedRewards, positiveRewards, negativeRewards, integerRewards, sparseRewards}

// adaptToRewardSign returns style if sign is unrestricted, and otherwise the style with that sign.
func (style rewardStyle) adaptToRewardSign(sign mdp.RewardSign) rewardStyle {
	switch sign {
	case mdp.Nonnegative:
		return positiveRewards
	case mdp.Nonpositive:
		return negativeRewards
	}
	return style
}

// drawReward draws a reward of magnitude at most 10.
func (style rewardStyle) drawReward(rng *rand.Rand) float64 {
	magnitude := 1 + 9*rng.Float64()
	switch style {
	case positiveRewards:
		return magnitude
	case negativeRewards:
		return -magnitude
	case integerRewards:
		return float64(chooseInt(rng, -9, 9))
	case sparseRewards:
		return magnitude * float64(rng.IntN(8)/7)
	}
	return magnitude * chooseSign(rng)
}

// computeRewardShift returns the constant of minimum magnitude that gives all rewards of core the sign of style.
func (style rewardStyle) computeRewardShift(core mdp.Table) (rewardShift float64) {
	for _, action := range iterateActions(core.States...) {
		switch style {
		case positiveRewards:
			rewardShift = max(rewardShift, -action.Reward)
		case negativeRewards:
			rewardShift = min(rewardShift, -action.Reward)
		}
	}
	return rewardShift
}

// reduceReward returns a lower reward with the sign of style. Under positiveRewards, a reward of 0 is unchanged.
func (style rewardStyle) reduceReward(reward, rewardUnit float64) float64 {
	if style == positiveRewards {
		return reward / 2
	}
	return reward - rewardUnit
}
