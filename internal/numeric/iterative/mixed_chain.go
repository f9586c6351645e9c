package iterative

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// A chainMixer builds the Markov chain of a stochastic policy.
// It reuses its storage, so a chain is valid until the next one is built.
type chainMixer struct {
	mergesSuccessors bool // otherwise the rows of a state are concatenated, which is faster

	rowStart, next []int32
	prob, rewards  []float64
	entryIndices   [2][]int32 // for each half of the states, 1 + the index of the last entry with each successor
}

// measureRepeatedShare estimates the share of the entries whose successor occurs in an earlier entry of the same state.
func (s *solver) measureRepeatedShare() float64 {
	const maxSampledEntryCount = 1 << 12
	var successors []int32
	entryCount, distinctCount := 0, 0
	for state := range s.sampleStates() {
		successors = append(successors[:0], s.Next[s.RowStart[state*s.Actions]:s.RowStart[(state+1)*s.Actions]]...)
		entryCount += len(successors)
		slices.Sort(successors)
		distinctCount += len(slices.Compact(successors))
		if entryCount > min(maxSampledEntryCount, len(s.Next)) {
			break
		}
	}
	return 1 - float64(distinctCount)/float64(entryCount)
}

// mixRows returns the evaluation problem of the policy that is proportional to weights in p, without the actions whose
// weight is below minWeight. minWeight must be in (0, 1]. The rewards are 0, since a correction does not read them.
func (c *chainMixer) mixRows(p *certificate.Problem, weights []float64, minWeight float64) *certificate.Problem {
	if c.rowStart == nil {
		c.rowStart, c.rewards = hugepage.MakeSlice[int32](p.States+1), make([]float64, p.States)
		c.next, c.prob = hugepage.MakeSlice[int32](len(p.Next)), hugepage.MakeSlice[float64](len(p.Next))
		c.entryIndices = [2][]int32{hugepage.MakeSlice[int32](p.States), hugepage.MakeSlice[int32](p.States)}
	}
	bounds := [3]int{0, p.States / 2, p.States}
	parallel.ForEachChunk(2, 2*len(p.Next), func(from, to int) {
		for half := from; half < to; half++ {
			c.mixStates(p, weights, minWeight, bounds[half], bounds[half+1], c.entryIndices[half])
		}
	})
	// The second half starts at its offset in p, so it is moved to the end of the first.
	sourceStart, destinationStart := p.RowStart[bounds[1]*p.Actions], c.rowStart[bounds[1]]
	copy(c.next[destinationStart:], c.next[sourceStart:c.rowStart[p.States]])
	copy(c.prob[destinationStart:], c.prob[sourceStart:c.rowStart[p.States]])
	for s := bounds[1]; s < p.States; s++ {
		c.rowStart[s+1] -= sourceStart - destinationStart
	}
	chain, entryCount := p.WithRewards(c.rewards), c.rowStart[p.States]
	chain.Actions, chain.RowStart, chain.Next, chain.Prob = 1, c.rowStart, c.next[:entryCount], c.prob[:entryCount]
	chain.IsSorted, chain.DistinctRows = false, nil
	return chain
}

// mixStates writes the rows of the states in [from, to), from the index of their first entry in p.
func (c *chainMixer) mixStates(p *certificate.Problem, weights []float64, minWeight float64, from, to int, entryIndices []int32) {
	clear(entryIndices)
	next, prob, end := c.next, c.prob, p.RowStart[from*p.Actions]
	for s := from; s < to; s++ {
		start, stateWeights, rowStart, total := end, weights[s*p.Actions:][:p.Actions], p.RowStart[s*p.Actions:][:p.Actions+1], 0.0
		for _, weight := range stateWeights {
			if weight >= minWeight {
				total += weight
			}
		}
		scale := 1 / total
		for a, weight := range stateWeights {
			if weight < minWeight {
				continue
			}
			weight *= scale
			successors := p.Next[rowStart[a]:rowStart[a+1]]
			successorProb := p.Prob[rowStart[a]:][:len(successors)]
			if !c.mergesSuccessors {
				rowNext, rowProb := next[end:][:len(successors)], prob[end:][:len(successors)]
				for i, successor := range successors {
					rowNext[i], rowProb[i] = successor, weight*successorProb[i]
				}
				end += int32(len(successors))
				continue
			}
			for i, successor := range successors {
				if index := entryIndices[successor]; index > start {
					prob[index-1] += float64(weight * successorProb[i])
				} else {
					next[end], prob[end] = successor, weight*successorProb[i]
					end++
					entryIndices[successor] = end
				}
			}
		}
		c.rowStart[s+1] = end
	}
}
