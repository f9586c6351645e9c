package generate

import (
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
)

// A rowStyle is the distribution of the rows in the background of a composite.
type rowStyle int

const (
	shortRows         rowStyle = iota // one to three successors
	deterministicRows                 // one successor, closer to the terminal state
	uniformRows                       // a constant number of successors with equal probabilities
	raggedRows                        // one row of each length, and then short rows
	skewedRows                        // at most 16 long rows, with probabilities over twelve orders of magnitude
	denseRows                         // every successor, up to maxDenseRowEntryCount in total
)

const (
	maxDenseRowEntryCount = 30_000
	maxRaggedRowLength    = 70 // raggedRows has every row length up to maxRaggedRowLength
)

// computeMeanRowLength returns the mean successor count of a row of c, including the transition to the terminal state.
func (c compositeSpec) computeMeanRowLength() float64 {
	totalLength := 0
	for s := range c.stateCount {
		totalLength += c.computeRowLength(s, c.stateCount, true) + (c.actionCount-1)*c.computeRowLength(s, c.stateCount, false)
	}
	return 1 + float64(totalLength)/float64(c.stateCount*c.actionCount)
}

// computeRowLength returns the number of successors, at most candidateCount, of an action of state s.
// isGreedy selects the action with the highest reward.
func (c compositeSpec) computeRowLength(s, candidateCount int, isGreedy bool) int {
	rowLength := 1 + s%3
	longRowLengths := []int{candidateCount, candidateCount, 127, 128, 129, 255, 256, 257, 100, 200, 513}
	switch {
	case c.rowStyle == deterministicRows:
		rowLength = 1
	case c.rowStyle == uniformRows:
		rowLength = 2 + c.stateCount%8
	case c.rowStyle == raggedRows && isGreedy && s <= maxRaggedRowLength:
		rowLength = s
	case c.rowStyle == raggedRows && isGreedy && s-maxRaggedRowLength <= len(longRowLengths):
		rowLength = longRowLengths[s-maxRaggedRowLength-1]
	case c.rowStyle == skewedRows && isGreedy && s%(1+c.stateCount/16) == 0:
		rowLength = 1 + candidateCount>>(s%4)
	case c.rowStyle == denseRows && s*c.actionCount*c.stateCount < maxDenseRowEntryCount:
		rowLength = candidateCount
	}
	return max(1, min(rowLength, candidateCount))
}

// drawBackground returns stateCount states: the terminal state, the baseline state, and random states
// whose rows continue with continuationProbability.
func (c compositeSpec) drawBackground(stateCount int, continuationProbability float64, rng *rand.Rand) [][]mdp.Action {
	states := [][]mdp.Action{buildAbsorbingActions(0, c.actionCount), c.buildBaselineActions(0)}
	for s := len(states); s < stateCount; s++ {
		states = append(states, c.drawBackgroundActions(s, stateCount, continuationProbability, rng))
	}
	return states
}

// buildBaselineActions returns the actions of the baseline state, which all lead to successor. The baseline state makes
// trivial answers fail: its rewards have a magnitude of at least 5·c.rewardUnit, and action 0 has the lowest.
func (c compositeSpec) buildBaselineActions(successor int) []mdp.Action {
	minReward := 5 * c.rewardUnit
	if c.rewardStyle == negativeRewards {
		minReward = -9 * c.rewardUnit
	}
	return buildSlice(c.actionCount, func(a int) mdp.Action {
		return mdp.Sure(minReward+4*c.rewardUnit*float64(a)/float64(max(c.actionCount-1, 1)), successor)
	})
}

// addSuccessorChoice makes actions choose between the terminal state 0 and the baseline state 1, with action 0 suboptimal.
// It is for state rewards, under which the actions of the baseline state are equivalent.
func (c compositeSpec) addSuccessorChoice(actions []mdp.Action) {
	lowValueState, highValueState := 0, 1
	if c.rewardStyle == negativeRewards {
		lowValueState, highValueState = highValueState, lowValueState
	}
	for a := range actions {
		actions[a].To = buildDeterministicRow(highValueState)
	}
	actions[0].To = buildDeterministicRow(lowValueState)
}

// drawBackgroundActions draws the actions of state s in a background of stateCount states. The index of the
// highest reward cycles with s, from the last action down, so that every action is optimal in some state.
func (c compositeSpec) drawBackgroundActions(s, stateCount int, continuationProbability float64, rng *rand.Rand) []mdp.Action {
	greedyAction := c.actionCount - 1 - s%c.actionCount
	actions := buildSlice(c.actionCount, func(a int) mdp.Action {
		reward := c.rewardUnit * c.rewardStyle.drawReward(rng)
		if c.rowStyle == deterministicRows {
			return mdp.Sure(reward, rng.IntN(1+s/4))
		}
		row := c.rowStyle.drawRow(c.computeRowLength(s-1, stateCount-1, a == greedyAction), 1, stateCount, rng)
		return mdp.Action{Reward: reward, To: addTermination(row, continuationProbability)}
	})
	maxRewardIndex := 0
	for a, action := range actions {
		if action.Reward > actions[maxRewardIndex].Reward {
			maxRewardIndex = a
		}
	}
	actions[maxRewardIndex].Reward, actions[greedyAction].Reward = actions[greedyAction].Reward, actions[maxRewardIndex].Reward
	return actions
}

// drawRow draws a row with rowLength distinct successors in [firstState, stateCount).
func (style rowStyle) drawRow(rowLength, firstState, stateCount int, rng *rand.Rand) []mdp.Transition {
	return drawStratifiedRow(buildSlice(rowLength, func(int) float64 {
		switch style {
		case uniformRows:
			return 1
		case skewedRows:
			return math.Pow(10, -12*rng.Float64())
		}
		return 0.1 + rng.Float64()
	}), firstState, stateCount, rng)
}

// drawBackgroundTable returns a composite without a core, whose random states have rows from drawRow.
func (c compositeSpec) drawBackgroundTable(gamma float64, rng *rand.Rand, drawRow func() []mdp.Transition) mdp.Table {
	if c.stateCount < 2 {
		return c.buildMinimalTable(gamma, gamma)
	}
	t := mdp.Table{Gamma: gamma, States: c.drawBackground(c.stateCount, 1, rng)}
	for _, action := range iterateActions(t.States[2:]...) {
		action.To = drawRow()
	}
	return t
}
