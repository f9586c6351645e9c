package graph

import "github.com/mdpconform/mdpconform/internal/numeric/hugepage"

// TransposeEdges returns g with every edge reversed. If onEdge is not nil, it is called with the index of each
// edge in g.Next and in the Next of the result.
func (g Graph) TransposeEdges(onEdge func(oldIndex, newIndex int32)) Graph {
	t := Graph{hugepage.MakeSlice[int32](len(g.Start) + 1), hugepage.MakeSlice[int32](len(g.Next))}
	for _, successor := range g.Next {
		t.Start[successor+2]++
	}
	for s := 2; s < len(t.Start); s++ {
		t.Start[s] += t.Start[s-1]
	}
	for s := range int32(g.NodeCount()) {
		for edgeIndex := g.Start[s]; edgeIndex < g.Start[s+1]; edgeIndex++ {
			nextFreeIndex := &t.Start[g.Next[edgeIndex]+1]
			t.Next[*nextFreeIndex] = s
			if onEdge != nil {
				onEdge(edgeIndex, *nextFreeIndex)
			}
			*nextFreeIndex++
		}
	}
	t.Start = t.Start[:len(g.Start)]
	return t
}
