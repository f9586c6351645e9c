package graph

import (
	"iter"
	"math"
	"slices"
)

// FindComponents yields the strongly connected components in reverse topological order (Tarjan's algorithm).
// A yielded slice is valid only until the next iteration.
func (g Graph) FindComponents() iter.Seq[[]int32] {
	const finishedLink = math.MaxInt32
	type frame struct{ node, edgeIndex, stackIndex int32 }
	return func(yield func([]int32) bool) {
		lowLink := make([]int32, g.NodeCount()) // 0 for an unvisited node, otherwise 1 + an index into stack
		var stack []int32
		var callStack []frame
		pushNode := func(s int32) {
			stack = append(stack, s)
			lowLink[s] = int32(len(stack))
			callStack = append(callStack, frame{s, g.Start[s], lowLink[s]})
		}
		for root := range int32(len(lowLink)) {
			if lowLink[root] == 0 {
				pushNode(root)
			}
			for len(callStack) > 0 {
				topFrame := &callStack[len(callStack)-1]
				edgeIndex, endEdgeIndex, minLink := topFrame.edgeIndex, g.Start[topFrame.node+1], lowLink[topFrame.node]
				for ; edgeIndex < endEdgeIndex && lowLink[g.Next[edgeIndex]] != 0; edgeIndex++ {
					minLink = min(minLink, lowLink[g.Next[edgeIndex]])
				}
				topFrame.edgeIndex = edgeIndex
				lowLink[topFrame.node] = minLink
				if edgeIndex < endEdgeIndex {
					pushNode(g.Next[edgeIndex])
					continue
				}
				callStack = callStack[:len(callStack)-1]
				if minLink != topFrame.stackIndex {
					continue
				}
				component := stack[minLink-1:]
				stack = stack[:minLink-1]
				for _, s := range component {
					lowLink[s] = finishedLink
				}
				slices.Reverse(component)
				if !yield(component) {
					return
				}
			}
		}
	}
}
