package certificate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// SweepAverage sets output = Tw at γ = 1 and policy to a greedy policy for w, and returns the span bounds
//
//	min(Tw − w)  ≤  g^policy  ≤  g*  ≤  max(Tw − w)
//
// (Puterman, theorem 8.5.5) as Shift ± Radius. The rows must sum to 1. The bounds hold for any w, and are tightest when w is
// centered on zero. On entry, policy must contain available actions.
func (p *Problem) SweepAverage(w, output []float64, policy []int32) SweepBound {
	undiscounted, inputRange := *p, ComputeRangeParallel(w)
	undiscounted.Gamma = 1
	stats := undiscounted.maximizeStates(w, inputRange.High, policy, output)
	residual := stats.residualRange
	roundingError := InflateBound(p.boundSweepError(inputRange, stats) + 4*unitRoundoff*residual.ComputeMaxNorm())
	return SweepBound{residual.Mid(), InflateBound(residual.Width()/2) + roundingError, roundingError + InflateBound(0), residual, stats.switchCount}
}

// ShapeRewards returns p with the rewards r + Pw − w, under which every policy has the same gain as in p.
// It sums p·(w(s') − w(s)), so the error grows with the differences of w between adjacent states, not with ‖w‖.
func (p *Problem) ShapeRewards(w []float64) *Problem {
	shapedProblem := *p
	shapedProblem.Reward = make([]float64, len(p.Reward))
	shapedProblem.rewardError += slices.Max(parallel.MapChunks(len(p.Reward), len(p.Next), func(from, to int) (maxError float64) {
		for row := from; row < to; row++ {
			origin, drift, absDrift := w[row/p.Actions], 0.0, 0.0
			for i := p.RowStart[row]; i < p.RowStart[row+1]; i++ {
				difference := w[p.Next[i]] - origin
				drift += p.Prob[i] * difference
				absDrift += (p.Prob[i] + minProbability) * math.Abs(difference)
			}
			shapedProblem.Reward[row] = p.Reward[row] + drift
			maxError = max(maxError, (p.rowError+2*unitRoundoff)*absDrift+2*unitRoundoff*math.Abs(p.Reward[row]))
		}
		return InflateBound(maxError)
	}))
	return &shapedProblem
}
