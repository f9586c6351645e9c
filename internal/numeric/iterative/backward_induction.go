package iterative

import (
	"math"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

const (
	minInductionDepth      = 24   // propagation depth from which the states are assumed to be ordered by stage
	minInductionStateCount = 512  // state count from which measuring that depth costs little relative to a sweep
	minMovingShare         = 0.25 // share of moving steps below which that depth is mostly due to self-loops
	maxTileRowCount        = 512  // rows that backward induction updates together, unless one state has more
)

// tryBackwardInduction runs one greedy Gauss-Seidel sweep against the direction of the transitions, if nearly all of
// them have the same direction, and reports whether it did. If the states are ordered by stage and the terminal states
// have reward 0, the result is the solution. If the stages form a cycle, it is a good initial estimate.
// updateTile applies the Bellman operator to s.w in place, for the states in [from, to).
func (s *solver) tryBackwardInduction(updateTile func(from, to int)) (isApplied bool) {
	if s.Actions == 1 || s.States < minInductionStateCount {
		return false
	}
	flow := s.measureFlow()
	if flow.sliceDepth < minInductionDepth || flow.movingShare < minMovingShare {
		return false
	}
	direction := flow.directions[0]
	for state, stopState := orientRange(0, s.States, direction); state != stopState; {
		lastState := s.findIndependentStates(state, direction, max(1, maxTileRowCount/s.Actions))
		updateTile(min(state, lastState), max(state, lastState)+1)
		state = lastState + direction
	}
	s.accumulatedWork += float64(gaussSeidelCost * s.estimateProblemSize())
	return true
}

// newGreedyTileUpdate returns the argument of tryBackwardInduction for the hard maximum.
func (s *solver) newGreedyTileUpdate() func(from, to int) {
	var sums []float64
	entries := s.Entries()
	return func(from, to int) {
		if sums == nil {
			sums = make([]float64, max(maxTileRowCount, s.Actions))
		}
		tile, firstRow := sums[:(to-from)*s.Actions], from*s.Actions
		entries.MultiplyRows(tile, s.RowStart[firstRow:], s.RowStart[firstRow+1:], s.w, math.Inf(-1))
		kernel.SelectGreedyActions(s.w[from:to], s.policy[from:to], tile, s.Reward[firstRow:], s.Gamma)
	}
}

// findIndependentStates returns the last of at most maxStateCount consecutive states from firstState in direction,
// none of which has an earlier one as its nearest successor. It assumes sorted rows; otherwise a state may read an
// outdated value, which affects only the quality of the estimate.
func (s *solver) findIndependentStates(firstState, direction, maxStateCount int) (lastState int) {
	for lastState = firstState; (lastState-firstState)*direction+1 < maxStateCount; lastState += direction {
		state := lastState + direction
		if state < 0 || state == s.States {
			break
		}
		low, high := int32(min(firstState, lastState)), int32(max(firstState, lastState))
		rowStart := s.RowStart[state*s.Actions:][:s.Actions+1]
		for a, to := range rowStart[1:] {
			nearestEntry := to - 1
			if direction < 0 {
				nearestEntry = rowStart[a]
			}
			if rowStart[a] < to && uint32(s.Next[nearestEntry]-low) <= uint32(high-low) {
				return lastState
			}
		}
	}
	return lastState
}
