package graph

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// EndComponents is a decomposition into maximal end components. An end component is a set of states with
// rows that stay in the set and make it strongly connected.
type EndComponents struct {
	Index       []int32 // of the component of each state; −1 for a state outside all components
	ContainsRow []bool
	Count       int

	// Rank is the index of the strongly connected component of each state under all allowed rows,
	// in reverse topological order.
	Rank []int32
}

// An endComponentSearch is the state of FindEndComponents. A row is active while it may belong to a component.
type endComponentSearch struct {
	EndComponents
	rows, predecessors Graph
	actionCount        int
	isPending          []bool // the component of the state is not known yet
}

// FindEndComponents returns the maximal end components of the non-empty rows with isAllowed[row], or of all of them
// if isAllowed is nil. Node s·actionCount + a of rows is action a in state s, and its successors are states.
// predecessors is the transpose of rows, or the zero Graph. It repeatedly removes the rows that can leave their
// strongly connected component, and searches again only in the components that lost a row.
func FindEndComponents(rows, predecessors Graph, actionCount int, isAllowed []bool) EndComponents {
	stateCount := rows.NodeCount() / actionCount
	c := endComponentSearch{rows: rows, predecessors: predecessors, actionCount: actionCount, isPending: slices.Repeat([]bool{true}, stateCount)}
	c.Index, c.ContainsRow = slices.Repeat([]int32{-1}, stateCount), make([]bool, rows.NodeCount())
	var selfLoopRows []int32 // added last: otherwise a path of states with self-loops takes one iteration per state
	for row := range int32(rows.NodeCount()) {
		switch successors := rows.GetSuccessors(row); {
		case len(successors) == 0 || isAllowed != nil && !isAllowed[row]:
		case successors[0] == row/int32(actionCount) && slices.Min(successors) == slices.Max(successors):
			selfLoopRows = append(selfLoopRows, row)
		default:
			c.ContainsRow[row] = true
		}
	}
	activeRows := rows
	if isAllowed != nil {
		activeRows = c.selectActiveRows()
	}
	for {
		c.splitComponents(activeRows.MergeNodes(actionCount))
		c.removeDeadEnds()
		if !slices.Contains(c.isPending, true) {
			break
		}
		activeRows = c.selectActiveRows()
	}
	for _, row := range selfLoopRows {
		c.ContainsRow[row] = true
		if s := int(row) / actionCount; c.Index[s] < 0 {
			c.Index[s] = int32(c.Count)
			c.Count++
		}
	}
	return c.EndComponents
}

// selectActiveRows returns c.rows with only the edges of the active rows of pending states.
func (c *endComponentSearch) selectActiveRows() Graph {
	return c.rows.SelectRows(c.actionCount, c.ContainsRow, func(s int) bool { return c.isPending[s] })
}

// SelectRows returns g, a graph of rows as in [FindEndComponents], with only the edges of the rows that have
// isSelected[row] and whose state satisfies isStateSelected.
func (g Graph) SelectRows(actionCount int, isSelected []bool, isStateSelected func(s int) bool) Graph {
	selection := Graph{Start: hugepage.MakeSlice[int32](len(g.Start))}
	for s := range g.NodeCount() / actionCount {
		isIncluded := isStateSelected(s)
		for row := s * actionCount; row < (s+1)*actionCount; row++ {
			selection.Start[row+1] = selection.Start[row]
			if isIncluded && isSelected[row] {
				selection.Start[row+1] += g.Start[row+1] - g.Start[row]
			}
		}
	}
	selection.Next = hugepage.MakeSlice[int32](int(selection.Start[g.NodeCount()]))
	parallel.ForEachChunk(g.NodeCount(), len(selection.Next), func(from, to int) {
		for row := from; row < to; row++ {
			copy(selection.GetSuccessors(int32(row)), g.Next[g.Start[row]:])
		}
	})
	return selection
}

// splitComponents removes the rows of pending states that can leave their strongly connected component of stateGraph,
// and numbers the components that lose no row.
func (c *endComponentSearch) splitComponents(stateGraph Graph) {
	rank := make([]int32, len(c.Index))
	var sizes []int32
	for component := range stateGraph.FindComponents() {
		for _, s := range component {
			rank[s] = int32(len(sizes))
		}
		sizes = append(sizes, int32(len(component)))
	}
	if c.Rank == nil {
		c.Rank = rank
	}
	hasLostRow := make([]bool, len(rank))
	parallel.ForEachChunk(len(rank), len(stateGraph.Next), func(from, to int) {
		for s := from; s < to; s++ {
			isOutside := func(successor int32) bool { return rank[successor] != rank[s] }
			if !c.isPending[s] || sizes[rank[s]] > 1 && !slices.ContainsFunc(stateGraph.GetSuccessors(int32(s)), isOutside) {
				continue
			}
			hasLostRow[s] = true
			for row := s * c.actionCount; row < (s+1)*c.actionCount; row++ {
				c.ContainsRow[row] = c.ContainsRow[row] && !slices.ContainsFunc(c.rows.GetSuccessors(int32(row)), isOutside)
			}
		}
	})
	isChanged, newIndex := make([]bool, len(sizes)), make([]int32, len(sizes))
	for s, r := range rank {
		isChanged[r] = isChanged[r] || hasLostRow[s]
	}
	for r, size := range sizes {
		newIndex[r] = -1
		if size > 1 && !isChanged[r] {
			newIndex[r] = int32(c.Count)
			c.Count++
		}
	}
	for s, r := range rank {
		if c.isPending[s] {
			c.Index[s] = newIndex[r]
			c.isPending[s] = sizes[r] > 1 && isChanged[r]
		}
	}
}

// removeDeadEnds repeatedly removes the active rows that can enter a pending state without an active row.
func (c *endComponentSearch) removeDeadEnds() {
	var deadEnds []int32
	checkState := func(s int) {
		if c.isPending[s] && !slices.Contains(c.ContainsRow[s*c.actionCount:][:c.actionCount], true) {
			c.isPending[s] = false
			deadEnds = append(deadEnds, int32(s))
		}
	}
	for s := range c.isPending {
		checkState(s)
	}
	if deadEnds != nil && c.predecessors.Start == nil {
		c.predecessors = c.selectActiveRows().TransposeEdges(nil)
	}
	for ; len(deadEnds) > 0; deadEnds = deadEnds[1:] {
		for _, row := range c.predecessors.GetSuccessors(deadEnds[0]) {
			if c.ContainsRow[row] {
				c.ContainsRow[row] = false
				checkState(int(row) / c.actionCount)
			}
		}
	}
}
