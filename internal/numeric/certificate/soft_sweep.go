package certificate

import (
	"cmp"
	"math"

	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// A SoftSweeper applies the soft Bellman operator of a regularized problem.
type SoftSweeper struct {
	// Weights holds, for each row, a number proportional to the probability of its action under the softmax policy
	// of the last sweep. The maximum in each state is 1.
	Weights []float64

	availableCounts []float64 // the number of available actions of each state, or nil unless the regularizer is kl_uniform
}

// NewSoftSweeper returns a sweeper for p, or for a copy of p with other DistinctRows.
func NewSoftSweeper(p *Problem) *SoftSweeper {
	sweeper := &SoftSweeper{Weights: hugepage.MakeSlice[float64](len(p.Reward))}
	if p.Regularizer == mdp.RegularizerKLUniform {
		sweeper.availableCounts = hugepage.MakeSlice[float64](p.States)
		parallel.ForEachChunk(p.States, len(p.Reward), func(from, to int) {
			for s := from; s < to; s++ {
				sweeper.availableCounts[s] = float64(countAvailableActions(&p.Sparse, s))
			}
		})
	}
	return sweeper
}

// SweepSoft is [Problem.SweepDiscounted] for the soft operator of p. The bounds hold for V*, and for the values of the
// policy that is proportional to sweeper.Weights.
func (sweeper *SoftSweeper) SweepSoft(p *Problem, w, output []float64) SweepBound {
	stats := p.sweepStates(w, output, func(from, to int) int {
		sweeper.SweepRange(p, from, to, w, output)
		return 0
	})
	// The second term bounds the roundoffs that are relative to a Q-value, beyond those relative to the output.
	softError := boundLogSumExpError(p.Temperature, p.Actions) + p.Temperature*(6*unitRoundoff*boundLog(p.Actions))
	return p.computeSpanBound(ComputeRangeParallel(w), stats, softError+unitRoundoff*stats.outputRange.ComputeMaxNorm())
}

// SweepRange is SweepSoft for the states in [from, to), without a bound.
func (sweeper *SoftSweeper) SweepRange(p *Problem, from, to int, w, output []float64) {
	var buffer [batchRowCount]float64
	sums := buffer[:]
	if p.Actions > batchRowCount {
		sums = make([]float64, p.Actions)
	}
	batchStateCount := len(sums) / p.Actions
	batchStateCount = cmp.Or(batchStateCount&^(kernel.SeriesBlockLength-1), batchStateCount)
	for s := from; s < to; s += batchStateCount {
		endState := min(s+batchStateCount, to)
		firstRow, weights := s*p.Actions, sweeper.Weights[s*p.Actions:endState*p.Actions]
		batch, totals := sums[:len(weights)], sums[:endState-s]
		if p.DistinctRows != nil {
			kernel.GatherValues(batch, p.DistinctRows.sums, p.DistinctRows.indices[firstRow:])
		} else {
			p.multiplyRows(batch, firstRow, w, math.Inf(-1))
		}
		kernel.ExponentiateActions(weights, output[s:endState], batch, p.Reward[firstRow:], p.Gamma, p.Temperature)
		kernel.SumGroups(totals, weights)
		if sweeper.availableCounts != nil {
			for i, count := range sweeper.availableCounts[s:endState] {
				totals[i] /= count
			}
		}
		kernel.AddLogarithms(output[s:endState], p.Temperature, totals)
	}
}

// AddRewards adds the enclosed rewards to the first rows of the evaluation problem p.
func (p *Problem) AddRewards(rewards Intervals) {
	maxError := 0.0
	for row, reward := range rewards.Mid {
		// The error of parsing a reward is otherwise bounded through the Q-value, in which it may now cancel.
		maxError = max(maxError, rewards.Radius[row]+2*unitRoundoff*(math.Abs(p.Reward[row])+math.Abs(reward)))
		p.Reward[row] += reward
	}
	p.rewardError += maxError
}
