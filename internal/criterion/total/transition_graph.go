package total

import (
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
)

// noIndex is the index of a missing row, state, node or component.
const noIndex = -1

// A transitionGraph is the qualitative structure of a model, or of the Markov chain of a policy.
// All fields are exact except prob and rowSums. Row s·actionCount + a is action a in state s.
type transitionGraph struct {
	stateCount, actionCount int
	requiresTermination     bool // the objective is must_end

	successors   graph.Graph // from each row to the successor states of its non-terminated outcomes
	prob         []float64   // probability of each edge of successors
	rows         []rowProperties
	predecessors graph.Graph // transpose of successors, once getIncomingRows has been called

	rowSums      []rowSums // nil unless the graph was built from a float64 model
	hasUnderflow bool      // a probability or a mean absolute reward is positive, but has a large relative error

	formatRow       func(row int32) string
	buildExactModel func() *rational.Model // returns the rational model with the same rows
}

// rowProperties holds the qualitative properties of a row.
type rowProperties struct {
	isAvailable, canTerminate bool
	rewardSign                int8 // sign of the expected reward
}

// rowSums holds the probability-weighted sums over the outcomes of a row.
type rowSums struct{ terminationProb, meanAbsReward float64 }

func newTransitionGraph(stateCount, actionCount, edgeCapacity int) *transitionGraph {
	return &transitionGraph{
		stateCount: stateCount, actionCount: actionCount, rows: make([]rowProperties, 0, stateCount*actionCount), prob: make([]float64, 0, edgeCapacity),
		successors: graph.Graph{Start: make([]int32, 1, stateCount*actionCount+1), Next: make([]int32, 0, edgeCapacity)},
	}
}

// addEdge appends a transition to the current row.
func (g *transitionGraph) addEdge(successor int32, prob float64) {
	g.successors.Next = append(g.successors.Next, successor)
	g.prob = append(g.prob, prob)
}

// finishRow completes the current row.
func (g *transitionGraph) finishRow(rowMetadata rowProperties) {
	g.rows = append(g.rows, rowMetadata)
	g.successors.Start = append(g.successors.Start, int32(len(g.prob)))
}

// getIncomingRows returns the rows that have s as a successor.
func (g *transitionGraph) getIncomingRows(s int32) []int32 {
	if g.predecessors.Start == nil {
		g.predecessors = g.successors.TransposeEdges(nil)
	}
	return g.predecessors.GetSuccessors(s)
}

func (g *transitionGraph) getState(row int32) int32 { return row / int32(g.actionCount) }

// getRowRange returns the half-open range of the rows of state s.
func (g *transitionGraph) getRowRange(s int32) (startRow, endRow int32) {
	return s * int32(g.actionCount), (s + 1) * int32(g.actionCount)
}

// findRow returns the first row of state s that satisfies predicate, or noIndex and false.
func (g *transitionGraph) findRow(s int32, predicate func(row int32) bool) (row int32, ok bool) {
	for row, endRow := g.getRowRange(s); row < endRow; row++ {
		if predicate(row) {
			return row, true
		}
	}
	return noIndex, false
}

func acceptAll(int32) bool { return true }

func rejectAll(int32) bool { return false }
