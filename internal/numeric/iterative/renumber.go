package iterative

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// shouldRenumber reports whether renumbering can be expected to help: if the state with maximum value is absorbing, or
// if the numbering has little locality: most successors are close neither to their state nor to a successor of the next state.
func (s *solver) shouldRenumber() bool {
	const localityRatio = 32 // two states are close if their indices differ by less than the state count over this ratio
	if s.isShiftInvariant && s.isAbsorbing(floats.MaxIdx(s.output)) {
		return true
	}
	isClose := func(a, b int) bool { return max(a-b, b-a) <= s.States/localityRatio+1 }
	localCount := 0
	for state := range s.sampleStates() {
		successor := s.drawSuccessor(&s.walks.rng, state)
		if isClose(successor, state) || isClose(successor, s.drawSuccessor(&s.walks.rng, (state+1)%s.States)) {
			localCount++
		}
	}
	return 2*localCount < sampleSize
}

// isAbsorbing reports whether state is absorbing under s.policy.
func (s *solver) isAbsorbing(state int) bool {
	next, prob := s.getPolicyRow(state)
	_, selfLoopProb := splitRow(next, prob, s.w, 0, int32(len(next)), int32(state))
	return selfLoopProb >= 1
}

// renumberStates orders the states by their breadth-first distance to root, and
// reports whether it changed the numbering. Values then propagate mostly toward higher indices, adjacent
// states are close in memory, and the bandwidth of the matrix is reduced. The entries of each row keep
// their order, so an error bound for the permuted problem also holds for the original problem.
func (s *solver) renumberStates(root int) (isRenumbered bool) {
	const maxShallowDepth = 4 // a search of at most this depth, as in a model with a reset action, does not reduce the bandwidth
	s.accumulatedWork += renumberCost * s.estimateProblemSize()
	stateGraph := graph.Graph{Start: s.RowStart, Next: s.Next}.MergeNodes(s.Actions)
	order, depth := stateGraph.TransposeEdges(nil).SearchBreadthFirst(int32(root))
	if depth <= maxShallowDepth {
		return false
	}
	s.newIndex = hugepage.MakeSlice[int32](s.States)
	s.Problem = permuteProblem(*s.Problem, stateGraph, order, s.newIndex)
	s.w = permuteVector(s.w, order)
	s.output = permuteVector(s.output, order)
	s.policy = permuteVector(s.policy, order)
	s.float32Chain.matrix = nil
	s.walks = walkSample{}
	s.distinctRowSearch = distinctRowSearch{}
	s.bestEstimate = nil
	s.updateCheckpoint()
	return true
}

// permuteProblem returns a copy of p whose state i is state order[i] of p, and sets newIndex to the
// inverse permutation of order. transitions is the state graph of p.
func permuteProblem(p certificate.Problem, stateGraph graph.Graph, order, newIndex []int32) *certificate.Problem {
	rowStart := hugepage.MakeSlice[int32](len(p.RowStart))
	for state, oldState := range order {
		newIndex[oldState] = int32(state)
		offset := rowStart[state*p.Actions] - stateGraph.Start[oldState]
		for a := 1; a <= p.Actions; a++ {
			rowStart[state*p.Actions+a] = p.RowStart[int(oldState)*p.Actions+a] + offset
		}
	}
	next, prob, reward := hugepage.MakeSlice[int32](len(p.Next)), hugepage.MakeSlice[float64](len(p.Next)), hugepage.MakeSlice[float64](len(p.Reward))
	parallel.ForEachChunk(p.States, len(p.Next), func(from, to int) {
		for state := from; state < to; state++ {
			oldState, firstEntryIndex := order[state], rowStart[state*p.Actions]
			for i, successor := range stateGraph.GetSuccessors(oldState) {
				next[int(firstEntryIndex)+i] = newIndex[successor]
			}
			copy(prob[firstEntryIndex:], p.Prob[stateGraph.Start[oldState]:stateGraph.Start[oldState+1]])
			copy(reward[state*p.Actions:], p.Reward[int(oldState)*p.Actions:][:p.Actions])
		}
	})
	p.RowStart = rowStart
	p.Next = next
	p.Prob = prob
	p.Reward = reward
	p.IsSorted = false
	p.DistinctRows = nil
	return &p
}

// permuteVector returns the vector with entries v[indices[i]], or v if indices is nil.
func permuteVector[T int32 | float64](v []T, indices []int32) []T {
	if indices == nil {
		return v
	}
	return xslices.Map(indices, func(index int32) T { return v[index] })
}
