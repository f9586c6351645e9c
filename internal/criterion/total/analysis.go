package total

import (
	"context"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A graphAnalysis is the qualitative analysis of a transition graph: its end components and infinite values.
type graphAnalysis struct {
	*transitionGraph
	components     endComponents // the maximal end components
	zeroComponents endComponents // the maximal end components of the rows with reward 0

	boundedBelowSet attractor // the states whose value is not −∞
	isUsable        []bool    // whether all successors of each row are in boundedBelowSet
	unboundedSet    attractor // the states with value +∞, which can reach an end component with positive gain
}

// analyzeGraph returns the analysis of g, or an error that wraps ErrNoLimit if the total reward is undefined.
func analyzeGraph(ctx context.Context, g *transitionGraph) (*graphAnalysis, error) {
	a := &graphAnalysis{transitionGraph: g, components: g.findEndComponents(acceptAll)}
	a.zeroComponents = g.findEndComponents(func(row int32) bool { return a.components.containsRow[row] && g.rows[row].rewardSign == 0 })
	gainRows, err := a.findPositiveGainRows(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(gainRows, func(row int32) bool { return row != noIndex }); i >= 0 && g.requiresTermination {
		return nil, fmt.Errorf("%w: under the objective must_end, the end component of %s can accumulate unbounded reward before termination",
			ErrNoLimit, g.formatRow(gainRows[i]))
	}
	a.boundedBelowSet, a.isUsable = g.computeAlmostSureAttractor(acceptAll, func(s int32) bool { return a.allowsZeroRewardCycle(s) || gainRows[s] != noIndex })
	a.unboundedSet = g.computeAttractor(func(s int32) (int32, bool) { return gainRows[s], gainRows[s] != noIndex }, a.isUsable)
	for _, s := range a.unboundedSet.states {
		for _, row := range g.getIncomingRows(s) {
			if !a.unboundedSet.hasState(g.getState(row)) {
				return nil, fmt.Errorf("%w: %s can reach both an end component with positive mean reward and one with negative mean reward",
					ErrNoLimit, g.formatRow(row))
			}
		}
	}
	return a, nil
}

// allowsZeroRewardCycle reports whether s is in a zero-reward end component and the objective gives non-termination the value 0.
func (a *graphAnalysis) allowsZeroRewardCycle(s int32) bool {
	return !a.requiresTermination && a.zeroComponents.componentIndex[s] != noIndex
}

// getInfinitySign returns the sign of the value of s if the value is infinite, and 0 otherwise.
func (a *graphAnalysis) getInfinitySign(s int32) int {
	switch {
	case a.unboundedSet.hasState(s):
		return 1
	case !a.boundedBelowSet.hasState(s):
		return -1
	}
	return 0
}

// isAbsorbing reports whether s is equivalent to a terminal state: all its rows are zero-reward self-loops,
// and the objective is not must_end.
func (a *graphAnalysis) isAbsorbing(s int32) bool {
	_, hasOtherRow := a.findRow(s, func(row int32) bool { return a.rows[row].rewardSign != 0 || !a.isSelfLoop(row) })
	return !a.requiresTermination && !hasOtherRow
}

// classifyModel returns the narrowest class that contains the model.
func (a *graphAnalysis) classifyModel() mdp.Undiscounted {
	hasNonAbsorbingState := func(c endComponents) bool {
		return xslices.FilterIndices(a.stateCount, func(s int32) bool { return c.componentIndex[s] != noIndex && !a.isAbsorbing(s) }) != nil
	}
	switch {
	case a.unboundedSet.states != nil:
		return mdp.Unbounded
	case len(a.boundedBelowSet.states) < a.stateCount:
		return mdp.AnyLoss
	case hasNonAbsorbingState(a.zeroComponents):
		return mdp.FreeLoops
	case hasNonAbsorbingState(a.components):
		return mdp.ShortestPath
	}
	return mdp.Transient
}

// findZeroValueStates returns the states whose value is exactly 0 by graph analysis alone, with a policy
// that attains 0. No float64 bound could meet a relative tolerance at these states.
func (a *graphAnalysis) findZeroValueStates() attractor {
	hasReward := func(row int32) bool { return a.isUsable[row] && a.rows[row].rewardSign != 0 }
	if !slices.ContainsFunc(a.rows, func(rowMetadata rowProperties) bool { return rowMetadata.rewardSign > 0 }) {
		zeroStates, _ := a.computeAlmostSureAttractor(func(row int32) bool { return !hasReward(row) && a.isUsable[row] }, a.allowsZeroRewardCycle)
		return zeroStates
	}
	rewardAttractor := a.computeAttractor(func(s int32) (int32, bool) { return a.findRow(s, hasReward) }, a.isUsable)
	return a.computeAttractor(func(s int32) (int32, bool) {
		return a.boundedBelowSet.policyRow[s], a.getInfinitySign(s) == 0 && !rewardAttractor.hasState(s)
	}, make([]bool, len(a.rows)))
}
