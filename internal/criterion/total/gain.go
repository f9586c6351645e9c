package total

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
)

// findPositiveGainRows returns a row or noIndex for each state. The rows form a policy that stays in their
// states and has positive gain (mean reward per step). Every maximal end component in which positive gain
// is attainable contains at least one of the rows.
func (a *graphAnalysis) findPositiveGainRows(ctx context.Context) ([]int32, error) {
	findPositiveRow := func(c endComponents, s int32) (int32, bool) {
		return a.findRow(s, func(row int32) bool { return c.containsRow[row] && a.rows[row].rewardSign > 0 })
	}
	nonNegativeComponents := a.findEndComponents(func(row int32) bool { return a.components.containsRow[row] && a.rows[row].rewardSign >= 0 })
	gainRows := a.computeAttractor(func(s int32) (int32, bool) { return findPositiveRow(nonNegativeComponents, s) }, nonNegativeComponents.containsRow).policyRow

	// If every recurrent class with a positive reward also has a negative reward, the graph does not determine the gain.
	hasPositiveReward, hasPositiveGain := make([]bool, a.components.componentCount), make([]bool, a.components.componentCount)
	for s, component := range a.components.componentIndex {
		if component != noIndex {
			_, hasPositiveRow := findPositiveRow(a.components, int32(s))
			hasPositiveReward[component] = hasPositiveReward[component] || hasPositiveRow
			hasPositiveGain[component] = hasPositiveGain[component] || gainRows[s] != noIndex
		}
	}
	isUndetermined := func(s int32) bool {
		component := a.components.componentIndex[s]
		return component != noIndex && hasPositiveReward[component] && !hasPositiveGain[component]
	}
	for states := xslices.FilterIndices(a.stateCount, isUndetermined); states != nil; states = xslices.FilterIndices(a.stateCount, isUndetermined) {
		rows, err := a.findPositiveGainClass(ctx, states)
		if rows == nil {
			return gainRows, err
		}
		for _, row := range rows {
			gainRows[a.getState(row)] = row
			hasPositiveGain[a.components.componentIndex[a.getState(row)]] = true
		}
	}
	return gainRows, nil
}

// findPositiveGainClass returns the rows of a recurrent class with positive gain within states, or nil if
// there is none. It runs exact policy iteration from the policy that terminates in every state: a strict
// improvement creates a recurrent class only if the gain of the class is positive.
func (a *graphAnalysis) findPositiveGainClass(ctx context.Context, states []int32) ([]int32, error) {
	if a.stateCount > rational.MaxStates {
		return nil, fmt.Errorf("the end component of %s has rewards of both signs, so its mean reward requires exact arithmetic, but the state count %d exceeds the limit of %d",
			a.formatRow(states[0]*int32(a.actionCount)), a.stateCount, rational.MaxStates)
	}
	m, stopAction := a.buildStoppingModel(states), a.actionCount
	policy := slices.Repeat([]int{stopAction}, a.stateCount)
	for {
		recurrentClasses := a.findEndComponents(func(row int32) bool { return policy[a.getState(row)] == int(row)%a.actionCount })
		if recurrentClasses.componentCount > 0 {
			return recurrentClasses.listRows(), nil
		}
		_, greedyActions, isImproved, err := rational.ImprovePolicy(ctx, m, policy)
		if err != nil {
			return nil, err
		}
		if !isImproved {
			return nil, a.checkZeroGainComponents(a.findEndComponents(func(row int32) bool {
				return slices.Contains(greedyActions[a.getState(row)], int(row)%a.actionCount)
			}))
		}
	}
}

// buildStoppingModel returns the optimal stopping problem that has the end component rows of states, and
// in every state an additional last action that terminates with reward 0.
func (a *graphAnalysis) buildStoppingModel(states []int32) *rational.Model {
	originalModel := a.buildExactModel()
	m := &rational.Model{Gamma: originalModel.Gamma, States: make([][]rational.Action, a.stateCount)}
	for s := range m.States {
		m.States[s] = append(make([]rational.Action, a.actionCount), newTerminatingAction(s))
	}
	for _, s := range states {
		for action := range a.actionCount {
			if a.components.containsRow[int(s)*a.actionCount+action] {
				m.States[s][action] = originalModel.States[s][action]
			}
		}
	}
	return m
}

// newTerminatingAction returns an action for state s that terminates with probability 1 and reward 0.
func newTerminatingAction(s int) rational.Action {
	return rational.Action{Reward: new(big.Rat), Next: []int{s}, Weight: []*big.Int{new(big.Int)}, TerminationWeight: big.NewInt(1)}
}

// checkZeroGainComponents returns an error if a component of zeroGainComponents, whose mean rewards are 0, has a
// nonzero reward.
func (a *graphAnalysis) checkZeroGainComponents(zeroGainComponents endComponents) error {
	const maxListedRowCount = 6
	rows := zeroGainComponents.listRows()
	nonzeroIndex := slices.IndexFunc(rows, func(row int32) bool { return a.rows[row].rewardSign != 0 })
	if nonzeroIndex < 0 {
		return nil
	}
	component := zeroGainComponents.componentIndex[a.getState(rows[nonzeroIndex])]
	rows = slices.DeleteFunc(rows, func(row int32) bool { return zeroGainComponents.componentIndex[a.getState(row)] != component })
	rowNames := xslices.Map(rows[:min(len(rows), maxListedRowCount)], a.formatRow)
	if len(rows) > maxListedRowCount {
		rowNames = append(rowNames, fmt.Sprintf("%d more", len(rows)-maxListedRowCount))
	}
	return fmt.Errorf("%w: an end component has nonzero rewards with mean 0, so the partial sums oscillate (%s); use gamma < 1 or a finite horizon",
		ErrNoLimit, strings.Join(rowNames, "; "))
}
