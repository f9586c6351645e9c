package total

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
)

// endComponents is a decomposition into maximal end components. An end component is a set of states with
// non-terminating rows that stay in the set and make it strongly connected.
type endComponents struct {
	componentIndex []int32 // component index of each state, or noIndex
	containsRow    []bool  // whether each row belongs to a component
	componentCount int
}

// findEndComponents returns the maximal end components of the rows that satisfy isAllowed.
func (g *transitionGraph) findEndComponents(isAllowed func(row int32) bool) endComponents {
	c := g.decomposeRows(isAllowed)
	return endComponents{c.Index, c.ContainsRow, c.Count}
}

// decomposeRows is findEndComponents with the result type of package graph.
func (g *transitionGraph) decomposeRows(isAllowed func(row int32) bool) graph.EndComponents {
	isCandidate := make([]bool, len(g.rows))
	for row, properties := range g.rows {
		isCandidate[row] = properties.isAvailable && !properties.canTerminate && isAllowed(int32(row))
	}
	return graph.FindEndComponents(g.successors, g.predecessors, g.actionCount, isCandidate)
}

// isSelfLoop reports whether row has no successor other than its own state.
func (g *transitionGraph) isSelfLoop(row int32) bool {
	s := g.getState(row)
	return !slices.ContainsFunc(g.successors.GetSuccessors(row), func(successor int32) bool { return successor != s })
}

// removeRow clears isActive[row] and decrements rowCounts[s], where s is the state of row. It returns
// removedStates, with s appended if the count reached 0.
func removeRow(row, s int32, isActive []bool, rowCounts, removedStates []int32) []int32 {
	isActive[row] = false
	rowCounts[s]--
	if rowCounts[s] == 0 {
		return append(removedStates, s)
	}
	return removedStates
}

// removeIncomingRows removes each active row with a successor in removedStates, and repeats the removal
// for each state whose entry in rowCounts reaches 0.
func (g *transitionGraph) removeIncomingRows(removedStates []int32, isActive []bool, rowCounts []int32) {
	for i := 0; i < len(removedStates); i++ {
		for _, row := range g.getIncomingRows(removedStates[i]) {
			if isActive[row] {
				removedStates = removeRow(row, g.getState(row), isActive, rowCounts, removedStates)
			}
		}
	}
}

// listRows returns the rows that belong to a component.
func (c *endComponents) listRows() []int32 {
	return xslices.FilterIndices(len(c.containsRow), func(row int32) bool { return c.containsRow[row] })
}
