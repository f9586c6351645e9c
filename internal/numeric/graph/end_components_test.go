package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// markComponentRows removes each allowed row with a successor that cannot return to its state, until none remains.
// It returns the remaining rows and their transitive closure.
func markComponentRows(rows [][]int32, actionCount int, isAllowed []bool) (containsRow []bool, canReach [][]bool) {
	containsRow = slices.Clone(isAllowed)
	for hasChanged := true; hasChanged; {
		adjacency := make([][]int32, len(rows)/actionCount)
		for row, successors := range rows {
			if containsRow[row] = containsRow[row] && len(successors) > 0; containsRow[row] {
				adjacency[row/actionCount] = append(adjacency[row/actionCount], successors...)
			}
		}
		canReach, hasChanged = computeClosure(adjacency), false
		for row, successors := range rows {
			if containsRow[row] && slices.ContainsFunc(successors, func(s int32) bool { return !canReach[s][row/actionCount] }) {
				containsRow[row], hasChanged = false, true
			}
		}
	}
	return containsRow, canReach
}

func TestFindEndComponents(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i := range 3000 {
		stateCount, actionCount := 1+rng.IntN(12), 1+rng.IntN(3)
		rows, isAllowed := make([][]int32, stateCount*actionCount), make([]bool, stateCount*actionCount)
		for row := range rows {
			for range rng.IntN(8)/3 + rng.IntN(2) {
				rows[row] = append(rows[row], int32(max(0, min(row/actionCount+rng.IntN(6)-2, stateCount-1))))
			}
			isAllowed[row] = i%2 == 0 || rng.IntN(5) > 0
		}
		expectedRows, canReach := markComponentRows(rows, actionCount, isAllowed)
		g, predecessors := newGraph(rows), Graph{}
		if i%2 == 0 {
			isAllowed = nil
		}
		if i%3 == 0 {
			predecessors = g.TransposeEdges(nil)
		}
		c := FindEndComponents(g, predecessors, actionCount, isAllowed)
		require.Equal(t, expectedRows, c.ContainsRow, "%v", rows)
		require.Equal(t, c.Count, int(slices.Max(c.Index))+1)
		for s, index := range c.Index {
			require.Equal(t, slices.Contains(expectedRows[s*actionCount:][:actionCount], true), index >= 0, "%v", rows)
			for other, otherIndex := range c.Index {
				if index >= 0 && canReach[s][other] != (index == otherIndex) {
					t.Fatalf("states %d and %d of %v have the indices %v", s, other, rows, c.Index)
				}
			}
		}
	}
}

func TestGroupNodes(t *testing.T) {
	assert.Equal(t, newGraph([][]int32{{2}, nil, {0, 3}}), GroupNodes([]int32{2, -1, 0, 2}, 3))
}
