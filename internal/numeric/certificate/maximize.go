package certificate

import (
	"math"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

const (
	batchRowCount      = 256 // rows whose sums are buffered in the L1 cache
	minPrunedRowLength = 16  // mean row length from which a sweep tests whether it can skip a row
)

// sweepStats describes a greedy sweep from w to output.
type sweepStats struct {
	residualRange Range // of output − w
	outputRange   Range
	switchCount   int // number of changed actions
}

// Entries returns the transition entries of p, without copying them.
func (p *Problem) Entries() kernel.Entries {
	return kernel.Entries{Next: p.Next, Prob: p.Prob, IsSorted: p.IsSorted}
}

// multiplyRows sets sums[i] to the dot product of w and row firstRow+i of p, or to emptySum if that row is empty.
func (p *Problem) multiplyRows(sums []float64, firstRow int, w []float64, emptySum float64) {
	entries := p.Entries()
	entries.MultiplyRows(sums, p.RowStart[firstRow:], p.RowStart[firstRow+1:], w, emptySum)
}

// maximizeStates sets output = Tw and policy to a greedy policy. On a tie, the action of policy is unchanged.
// maxValue is an upper bound on w.
func (p *Problem) maximizeStates(w []float64, maxValue float64, policy []int32, output []float64) sweepStats {
	return p.sweepStates(w, output, func(from, to int) int { return p.maximizeChunk(from, to, w, maxValue, policy, output) })
}

// sweepStates computes output from w in parallel. sweepChunk sets the entries in [from, to), and returns the number of
// changed actions.
func (p *Problem) sweepStates(w, output []float64, sweepChunk func(from, to int) (switchCount int)) sweepStats {
	work := len(p.Next) + 2*len(p.Reward)
	if p.DistinctRows != nil {
		p.DistinctRows.updateSums(p.Entries(), w)
		work = 2 * len(p.Reward)
	}
	chunkStats := parallel.MapChunks(len(w), work, func(from, to int) sweepStats {
		switchCount := sweepChunk(from, to)
		return sweepStats{ComputeDifferenceRange(output[from:to], w[from:to]), ComputeRange(output[from:to]), switchCount}
	})
	stats := chunkStats[0]
	for _, chunk := range chunkStats[1:] {
		stats = sweepStats{stats.residualRange.Union(chunk.residualRange), stats.outputRange.Union(chunk.outputRange), stats.switchCount + chunk.switchCount}
	}
	return stats
}

// maximizeChunk is maximizeStates for the states in [from, to). It returns the number of changed actions.
func (p *Problem) maximizeChunk(from, to int, w []float64, maxValue float64, policy []int32, output []float64) (switchCount int) {
	var buffer [batchRowCount]float64
	sums := buffer[:]
	if p.Actions > batchRowCount {
		sums = make([]float64, p.Actions)
	}
	for s, batchStateCount := from, len(sums)/p.Actions; s < to; s += batchStateCount {
		endState := min(s+batchStateCount, to)
		batch, firstRow := sums[:(endState-s)*p.Actions], s*p.Actions
		switch {
		case p.DistinctRows != nil:
			kernel.GatherValues(batch, p.DistinctRows.sums, p.DistinctRows.indices[firstRow:])
		case p.Actions > 1 && p.Actions <= batchRowCount && len(p.Next) >= minPrunedRowLength*len(p.Reward):
			p.multiplyRowsWithPruning(batch, firstRow, policy[s:endState], w, maxValue)
		default:
			p.multiplyRows(batch, firstRow, w, math.Inf(-1))
		}
		switchCount += kernel.SelectGreedyActions(output[s:endState], policy[s:endState], batch, p.Reward[firstRow:], p.Gamma)
	}
	return switchCount
}

// multiplyRowsWithPruning is multiplyRows with an emptySum of −Inf, for at most batchRowCount rows. It treats a row
// as empty if r + γ·maxValue does not exceed the Q-value of the action of policy.
func (p *Problem) multiplyRowsWithPruning(sums []float64, firstRow int, policy []int32, w []float64, maxValue float64) {
	var (
		starts, ends [batchRowCount]int32
		policySums   [batchRowCount / 2]float64
	)
	entries, rowStart, rewards := p.Entries(), p.RowStart[firstRow:], p.Reward[firstRow:]
	for s, a := range policy {
		starts[s], ends[s] = rowStart[s*p.Actions+int(a)], rowStart[s*p.Actions+int(a)+1]
	}
	entries.MultiplyRows(policySums[:len(policy)], starts[:], ends[:], w, math.Inf(-1))
	copy(ends[:], rowStart[1:])
	maxFutureValue := float64(p.Gamma * maxValue)
	for s, a := range policy {
		policyRow := s*p.Actions + int(a)
		policyQ := rewards[policyRow] + float64(p.Gamma*policySums[s])
		for row := s * p.Actions; row < (s+1)*p.Actions; row++ {
			if rewards[row]+maxFutureValue <= policyQ {
				ends[row] = 0
			}
		}
		ends[policyRow] = 0
	}
	entries.MultiplyRows(sums, rowStart, ends[:], w, math.Inf(-1))
	for s, a := range policy {
		sums[s*p.Actions+int(a)] = policySums[s]
	}
}
