package generate

import (
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// A topology is a transition structure that is common in applications, for which solvers may have a special code path.
type topology struct {
	actionCount int
	buildRow    rowFunc
}

// A rowFunc returns the row of action a in state s, where slipProbability is the probability of an unintended move. Successors may repeat.
type rowFunc func(s, a, stateCount int, slipProbability float64) []mdp.Transition

var topologies = [levelCount]topology{
	{2, buildRingRow}, {2, buildLineRow}, {4, newGridRowFunc(false)}, {4, newGridRowFunc(true)}, {2, buildCycleRow}, {2, buildAcyclicRow},
	{2, buildResetRow}, {2, buildTreeRow}, {2, buildClusterRow}, {2, buildCirculantRow}, {7, buildInventoryRow},
}

func buildRingRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	direction := 2*a - 1
	return buildSlipRow((s+direction+stateCount)%stateCount, (s-direction+stateCount)%stateCount, slipProbability)
}

func buildLineRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	direction := 2*a - 1
	return buildSlipRow(max(0, min(s+direction, stateCount-1)), max(0, min(s-direction, stateCount-1)), slipProbability)
}

// newGridRowFunc returns the rows of a grid with lateral slip. The last grid row may be incomplete.
func newGridRowFunc(isToroidal bool) rowFunc {
	return func(s, a, stateCount int, slipProbability float64) []mdp.Transition {
		width := int(math.Sqrt(float64(stateCount)))
		findNeighbor := func(direction int) int {
			neighbor := s + []int{1, width, -1, -width}[direction%4]
			if !isToroidal && (neighbor < 0 || neighbor >= stateCount || direction%2 == 0 && neighbor/width != s/width) {
				return s
			}
			return (neighbor + stateCount) % stateCount
		}
		return buildLateralSlipRow(findNeighbor(a), findNeighbor(a+1), findNeighbor(a+3), slipProbability)
	}
}

// buildCycleRow gives a chain that is periodic under every policy if stateCount is even.
func buildCycleRow(s, a, stateCount int, _ float64) []mdp.Transition {
	return buildDeterministicRow((s + 1 + 2*a) % stateCount)
}

// buildAcyclicRow gives an upper triangular matrix with self-loops of slipProbability.
func buildAcyclicRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	return buildSlipRow(min(s+1+a*(s%2), stateCount-1), s, slipProbability)
}

// buildResetRow advances by one state or resets to state 0, as in the forest management problem.
func buildResetRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	return buildSlipRow((1-a)*min(s+1, stateCount-1), 0, slipProbability)
}

// buildTreeRow descends a binary tree with absorbing leaves.
func buildTreeRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	if 2*s+2 >= stateCount {
		return buildDeterministicRow(s)
	}
	return buildSlipRow(2*s+1+a, 2*s+2-a, slipProbability)
}

const clusterSize = 6

// buildClusterRow gives clusters of clusterSize states, which are weakly connected if slipProbability is positive and otherwise disconnected.
func buildClusterRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	clusterStart := s / clusterSize * clusterSize
	findNeighbor := func(offset int) int {
		return clusterStart + (s-clusterStart+offset)%min(clusterSize, stateCount-clusterStart)
	}
	row := []mdp.Transition{{State: findNeighbor(1 + a), Prob: 0.6}, {State: findNeighbor(3), Prob: 0.4 - slipProbability/100}}
	if slipProbability > 0 {
		row = append(row, mdp.Transition{State: (s + clusterSize) % stateCount, Prob: slipProbability / 100})
	}
	return row
}

// buildCirculantRow gives a fast-mixing circulant matrix with a symmetric sparsity pattern.
func buildCirculantRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	stride := 1 + stateCount/3
	return []mdp.Transition{
		{State: (s + 1) % stateCount, Prob: 0.25 + float64(a)*slipProbability/4},
		{State: (s + stateCount - 1) % stateCount, Prob: 0.25 - float64(a)*slipProbability/4},
		{State: (s + stride) % stateCount, Prob: 0.25},
		{State: (s + 2*stateCount - stride) % stateCount, Prob: 0.25},
	}
}

// buildInventoryRow adds an order of a units to the stock s, and subtracts a random demand of 0 to 3 units.
func buildInventoryRow(s, a, stateCount int, slipProbability float64) []mdp.Transition {
	successors := buildSlice(4, func(demand int) int { return max(0, min(s+a, stateCount-1)-demand) })
	return buildRow(successors, []float64{0.3 - slipProbability/2, 0.4, 0.2, 0.1 + slipProbability/2})
}
