package total

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// An attractor is the set of states that can reach a target set, with a policy that reaches it.
type attractor struct {
	states    []int32 // the members, by increasing distance
	distance  []int32 // minimum number of transitions from each state to a target, or noIndex
	policyRow []int32 // row of the policy in each state; it may be noIndex at a target
}

func (r attractor) hasState(s int32) bool { return r.distance[s] != noIndex }

// computeAttractor searches backward from the targets along the rows with isUsable[row].
// getTargetRow reports whether s is a target, and returns the row to take in s.
func (g *transitionGraph) computeAttractor(getTargetRow func(s int32) (row int32, isTarget bool), isUsable []bool) attractor {
	r := attractor{distance: slices.Repeat([]int32{noIndex}, g.stateCount), policyRow: slices.Repeat([]int32{noIndex}, g.stateCount)}
	for s := range int32(g.stateCount) {
		if row, isTarget := getTargetRow(s); isTarget {
			r.states = append(r.states, s)
			r.distance[s] = 0
			r.policyRow[s] = row
		}
	}
	for i := 0; i < len(r.states); i++ {
		for _, row := range g.getIncomingRows(r.states[i]) {
			if s := g.getState(row); isUsable[row] && !r.hasState(s) {
				r.policyRow[s] = g.selectEntryRow(r, row, isUsable)
				r.distance[s] = r.distance[r.states[i]] + 1
				r.states = append(r.states, s)
			}
		}
	}
	return r
}

// selectEntryRow returns the usable row, in the state of entryRow, with the maximum probability of
// entering r. It returns entryRow if all of these probabilities underflow to 0.
func (g *transitionGraph) selectEntryRow(r attractor, entryRow int32, isUsable []bool) int32 {
	maxProb := 0.0
	for row, endRow := g.getRowRange(g.getState(entryRow)); row < endRow; row++ {
		entryProb := 0.0
		for i := g.successors.Start[row]; i < g.successors.Start[row+1]; i++ {
			if r.hasState(g.successors.Next[i]) {
				entryProb += g.prob[i]
			}
		}
		if isUsable[row] && entryProb > maxProb {
			entryRow = row
			maxProb = entryProb
		}
	}
	return entryRow
}

// computeAlmostSureAttractor returns the states from which the rows that satisfy isAllowed can, with
// probability 1, terminate or reach a state that satisfies isTarget. isUsable marks the allowed rows whose
// successors are all in the attractor.
func (g *transitionGraph) computeAlmostSureAttractor(isAllowed func(row int32) bool, isTarget func(s int32) bool) (r attractor, isUsable []bool) {
	isUsable = make([]bool, len(g.rows))
	rowCounts := make([]int32, g.stateCount)
	for row := range int32(len(g.rows)) {
		s := g.getState(row)
		isUsable[row] = g.rows[row].isAvailable && isAllowed(row)
		if isUsable[row] && (g.rows[row].canTerminate || !g.isSelfLoop(row) || isTarget(s)) {
			rowCounts[s]++
		}
	}
	getTargetRow := func(s int32) (int32, bool) {
		if isTarget(s) {
			return noIndex, true
		}
		return g.findRow(s, func(row int32) bool { return isUsable[row] && g.rows[row].canTerminate })
	}
	for previousStateCount := g.stateCount; ; previousStateCount = len(r.states) {
		r = g.computeAttractor(getTargetRow, isUsable)
		if len(r.states) == previousStateCount {
			return r, isUsable
		}
		g.removeIncomingRows(xslices.FilterIndices(g.stateCount, func(s int32) bool { return !r.hasState(s) }), isUsable, rowCounts)
	}
}
