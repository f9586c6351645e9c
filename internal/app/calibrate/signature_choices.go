package calibrate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// checkRandomChoices covers bugs that depend on a state or action index, or on the state count, for a solver that
// returns no values. resolvedGap exceeds its tie tolerance, so it must resolve a larger gap on any two-step model.
func (c *choiceTest) checkRandomChoices(resolvedGap float64) *violation {
	const modelCount, minStateCount, minGap, maxGap = 16, 4, 2e-6, 0.05
	gap := max(2*resolvedGap, minGap)
	if c.claims.Values != mdp.None || gap > maxGap || c.accepts.MaxStates < minStateCount || c.accepts.Rewards == mdp.RewardsOnStates {
		return nil
	}
	for i := range modelCount {
		stateCount := min(minStateCount+i*(1+c.maxRootCount/10), c.accepts.MaxStates)
		table, optimalActions := c.drawChoiceModel(stateCount, []int{2, 3, 5, 12}[i%4], gap)
		o, ok := c.sendModel(table)
		if !ok || o.policy == nil {
			return nil
		}
		for state, action := range optimalActions {
			if action >= 0 && o.policy[state][action] < 0.5 {
				absGap := gap * math.Abs(c.scale)
				return o.newViolation("policy", absGap/2, "the policy has a suboptimality gap of %.3g at state %d, although the solver resolves smaller gaps", absGap, state)
			}
		}
	}
	return nil
}

// drawChoiceModel returns a two-step model in which one action of each root exceeds the others in Q-value
// by gap × |c.scale|. optimalActions has the index of that action for each root, and −1 for any other state. The roots
// and the leaves are each contiguous, so that in-place sweeps treat all leaves identically.
func (c *choiceTest) drawChoiceModel(stateCount, actionCount int, gap float64) (table mdp.Table, optimalActions []int) {
	rootCount := 1 + c.rng.IntN(stateCount-3)
	layerSizes := []int{rootCount, stateCount - 1 - rootCount, 1}
	layers, state := make([][]int, len(layerSizes)), 0
	for _, layerIndex := range c.rng.Perm(len(layers)) {
		for range layerSizes[layerIndex] {
			layers[layerIndex] = append(layers[layerIndex], state)
			state++
		}
	}
	roots, leaves, terminalState := layers[0], layers[1], layers[2][0]

	table, optimalActions = c.newTable(c.gamma, stateCount), slices.Repeat([]int{-1}, stateCount)
	setsTerminated, values := c.accepts.Termination != mdp.TerminationNone, make([]float64, stateCount)
	table.States[terminalState] = repeatAction(newAction(0, terminalState, setsTerminated), actionCount)
	for _, leaf := range leaves {
		values[leaf] = c.scale * (0.5 + c.rng.Float64()/2)
		table.States[leaf] = repeatAction(newAction(values[leaf]-0.9*math.Abs(values[leaf]), terminalState, setsTerminated), actionCount)
		table.States[leaf][c.rng.IntN(actionCount)] = newAction(values[leaf], terminalState, setsTerminated)
	}
	for _, root := range roots {
		optimalActions[root] = c.rng.IntN(actionCount)
		for action := range actionCount {
			outcomes, reward := c.drawOutcomes(leaves), baseQ*c.scale
			if action == optimalActions[root] {
				reward += gap * math.Abs(c.scale)
			}
			for _, outcome := range outcomes {
				reward -= c.gamma * outcome.Prob * values[outcome.State]
			}
			for i := range outcomes {
				outcomes[i].Reward = reward
			}
			table.States[root] = append(table.States[root], mdp.Action{Outcomes: outcomes})
		}
	}
	return table, optimalActions
}
