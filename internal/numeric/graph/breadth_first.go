package graph

import "github.com/mdpconform/mdpconform/internal/numeric/hugepage"

// SearchBreadthFirst returns the nodes in breadth-first order from root, and the number of levels. If nodes
// remain unvisited, it searches again from the lowest such node; depth is the maximum over all searches.
func (g Graph) SearchBreadthFirst(root int32) (order []int32, depth int) {
	order, isVisited := hugepage.MakeSlice[int32](g.NodeCount())[:0], make([]bool, g.NodeCount())
	for headIndex, firstUnvisitedNode := 0, int32(0); len(order) < len(isVisited); root = firstUnvisitedNode {
		order = append(order, root)
		isVisited[root] = true
		for levelEndIndex, level := headIndex, 0; headIndex < len(order); headIndex++ {
			if headIndex == levelEndIndex {
				levelEndIndex = len(order)
				level++
				depth = max(depth, level)
			}
			for _, successor := range g.GetSuccessors(order[headIndex]) {
				if !isVisited[successor] {
					order = append(order, successor)
					isVisited[successor] = true
				}
			}
		}
		for int(firstUnvisitedNode) < len(isVisited) && isVisited[firstUnvisitedNode] {
			firstUnvisitedNode++
		}
	}
	return order, depth
}
