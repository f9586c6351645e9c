package graph

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProvablyConnectedIsSound(t *testing.T) {
	rng, connectedCount := rand.New(rand.NewPCG(1, 0)), 0
	for range 2000 {
		g, nodeCount, degree := Graph{Start: []int32{0}}, 1+rng.Int32N(30), 1+rng.IntN(4)
		for range nodeCount {
			for range degree {
				g.Next = append(g.Next, rng.Int32N(nodeCount))
			}
			g.Start = append(g.Start, int32(len(g.Next)))
		}
		componentCount := 0
		for range g.FindComponents() {
			componentCount++
		}
		if g.IsProvablyConnected() {
			require.Equal(t, 1, componentCount, "%v", g)
			connectedCount++
		}
	}
	assert.Greater(t, connectedCount, 200)
}
