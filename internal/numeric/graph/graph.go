// Package graph implements traversals of sparse directed graphs. A graph can have millions of nodes,
// so it is stored in compressed sparse row format and no algorithm is recursive.
package graph

// A Graph has an edge from node s to each node in Next[Start[s]:Start[s+1]].
type Graph struct {
	Start, Next []int32
}

// NodeCount returns the number of nodes.
func (g Graph) NodeCount() int { return len(g.Start) - 1 }

// GetSuccessors returns the successors of s.
func (g Graph) GetSuccessors(s int32) []int32 { return g.Next[g.Start[s]:g.Start[s+1]] }

// MergeNodes returns the graph whose node s has the edges of the nodes s·groupSize to (s+1)·groupSize − 1 of g. It shares g.Next.
func (g Graph) MergeNodes(groupSize int) Graph {
	start := make([]int32, g.NodeCount()/groupSize+1)
	for s := range start {
		start[s] = g.Start[s*groupSize]
	}
	return Graph{start, g.Next}
}

// GroupNodes returns the graph whose node k lists, in ascending order, each i with groups[i] = k. It omits the i with a negative entry.
func GroupNodes(groups []int32, groupCount int) Graph {
	g := Graph{Start: make([]int32, groupCount+2)}
	for _, group := range groups {
		if group >= 0 {
			g.Start[group+2]++
		}
	}
	for k := 2; k < len(g.Start); k++ {
		g.Start[k] += g.Start[k-1]
	}
	g.Next = make([]int32, g.Start[groupCount+1])
	for i, group := range groups {
		if group >= 0 {
			g.Next[g.Start[group+1]] = int32(i)
			g.Start[group+1]++
		}
	}
	g.Start = g.Start[:groupCount+1]
	return g
}
