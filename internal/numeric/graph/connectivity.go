package graph

import "slices"

// maxPassCount bounds the linear passes over the nodes, which are faster than a search only if few are needed.
const maxPassCount = 6

// IsProvablyConnected reports whether a few passes over the edges prove that every node of g can reach every other.
// On a graph of small diameter, they read only a fraction of the edges. g must have a node.
func (g Graph) IsProvablyConnected() bool {
	return g.isCoreachableWithinPasses() && g.isReachableWithinPasses()
}

// isReachableWithinPasses reports whether maxPassCount passes prove that node 0 can reach every node.
func (g Graph) isReachableWithinPasses() bool {
	isReached, isExpanded, reachedCount := make([]uint8, g.NodeCount()), make([]bool, g.NodeCount()), 1
	isReached[0] = 1
	for range maxPassCount {
		for s := 0; s < len(isReached) && reachedCount < len(isReached); s++ {
			if isReached[s] == 0 || isExpanded[s] {
				continue
			}
			isExpanded[s] = true
			for _, successor := range g.GetSuccessors(int32(s)) {
				reachedCount += int(1 - isReached[successor]) // a branch would be unpredictable
				isReached[successor] = 1
			}
		}
	}
	return reachedCount == len(isReached)
}

// isCoreachableWithinPasses reports whether maxPassCount passes, in alternating directions, prove that every node can reach node 0.
func (g Graph) isCoreachableWithinPasses() bool {
	canReach, remainingCount := make([]bool, g.NodeCount()), g.NodeCount()-1
	canReach[0] = true
	for pass := 0; pass < maxPassCount && remainingCount > 0; pass++ {
		for s := range canReach {
			if pass%2 == 0 {
				s = len(canReach) - 1 - s
			}
			if !canReach[s] && slices.ContainsFunc(g.GetSuccessors(int32(s)), func(successor int32) bool { return canReach[successor] }) {
				canReach[s] = true
				remainingCount--
			}
		}
	}
	return remainingCount == 0
}
