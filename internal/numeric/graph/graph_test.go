package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newGraph(adjacency [][]int32) Graph {
	g := Graph{Start: []int32{0}}
	for _, successors := range adjacency {
		g.Next = append(g.Next, successors...)
		g.Start = append(g.Start, int32(len(g.Next)))
	}
	return g
}

// computeClosure returns the reflexive transitive closure of adjacency, by Warshall's algorithm.
func computeClosure(adjacency [][]int32) [][]bool {
	canReach := make([][]bool, len(adjacency))
	for i, successors := range adjacency {
		for j := range adjacency {
			canReach[i] = append(canReach[i], i == j || slices.Contains(successors, int32(j)))
		}
	}
	for k := range adjacency {
		for i := range adjacency {
			for j := range adjacency {
				canReach[i][j] = canReach[i][j] || canReach[i][k] && canReach[k][j]
			}
		}
	}
	return canReach
}

func TestComponentsAgainstClosure(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		adjacency := make([][]int32, 1+rng.IntN(10))
		for i := range adjacency {
			for range rng.IntN(4) {
				adjacency[i] = append(adjacency[i], rng.Int32N(int32(len(adjacency))))
			}
		}
		componentIndex, componentCount := map[int]int{}, 0
		for component := range newGraph(adjacency).FindComponents() {
			for _, node := range component {
				require.NotContains(t, componentIndex, int(node), adjacency)
				componentIndex[int(node)] = componentCount
			}
			componentCount++
		}
		require.Len(t, componentIndex, len(adjacency))
		canReach := computeClosure(adjacency)
		for i := range adjacency {
			for j := range adjacency {
				require.Equal(t, canReach[i][j] && canReach[j][i], componentIndex[i] == componentIndex[j], adjacency)
				if canReach[i][j] {
					require.LessOrEqual(t, componentIndex[j], componentIndex[i], adjacency)
				}
			}
		}
	}
}

func TestComponentsEarlyExit(t *testing.T) {
	var firstComponent []int32
	for component := range newGraph([][]int32{{1}, {2}, {1}}).FindComponents() {
		firstComponent = slices.Clone(component)
		break
	}
	assert.ElementsMatch(t, []int32{1, 2}, firstComponent)
}

func TestTranspose(t *testing.T) {
	newIndices := map[int32]int32{}
	actual := newGraph([][]int32{{2, 1}, {2, 2}, {0}, {}}).TransposeEdges(func(oldIndex, newIndex int32) { newIndices[oldIndex] = newIndex })
	assert.Equal(t, newGraph([][]int32{{2}, {0}, {0, 1, 1}, {}}), actual)
	assert.Equal(t, map[int32]int32{0: 2, 1: 1, 2: 3, 3: 4, 4: 0}, newIndices)
}

func TestBreadthFirstSearch(t *testing.T) {
	// Nodes 0 to 3 are a diamond with source 3. The path 4 → 5 → 6 → 7 is disconnected from the diamond.
	adjacency := [][]int32{{}, {0}, {0}, {2, 1}, {5}, {6}, {7}, {}}
	order, depth := newGraph(adjacency[:4]).SearchBreadthFirst(3)
	assert.Equal(t, []int32{3, 2, 1, 0}, order)
	assert.Equal(t, 3, depth)

	order, depth = newGraph(adjacency).SearchBreadthFirst(3)
	assert.Equal(t, []int32{3, 2, 1, 0, 4, 5, 6, 7}, order)
	assert.Equal(t, 4, depth)
}
