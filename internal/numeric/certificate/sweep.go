package certificate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// A SweepBound is the error bound from one Bellman sweep: the solution and the values of the greedy
// policy are both within Radius of Tw + Shift.
type SweepBound struct {
	Shift, Radius float64
	RoundingError float64 // the part of Radius that is due to rounding and remains for an exact w
	ResidualRange Range   // range of the Bellman residual Tw − w
	SwitchCount   int     // number of states whose action changed
}

// SweepDiscounted sets output = Tw and policy to a greedy policy for w, and returns the span bounds
//
//	Tw + γ min(Tw − w)/(1−γ)  ≤  V^policy  ≤  V*  ≤  Tw + γ max(Tw − w)/(1−γ)
//
// (Puterman, section 6.6). The bounds hold for any w, and are tightest when w is centered on zero.
// On entry, policy must contain available actions. On a tie, the action of policy is unchanged.
func (p *Problem) SweepDiscounted(w, output []float64, policy []int32) SweepBound {
	inputRange := ComputeRangeParallel(w)
	stats := p.maximizeStates(w, inputRange.High, policy, output)
	return p.computeSpanBound(inputRange, stats, 0)
}

// computeSpanBound returns the span bounds of a sweep with stats from a vector with inputRange. additionalError bounds
// the error of the sweep beyond that of a greedy sweep.
func (p *Problem) computeSpanBound(inputRange Range, stats sweepStats, additionalError float64) SweepBound {
	sweepError := p.boundSweepError(inputRange, stats) + underflowError + additionalError
	shift := float64(p.Gamma / p.OneMinusGamma * stats.residualRange.Mid())
	roundingError := InflateBound(sweepError/p.OneMinusGamma + 8*unitRoundoff*(math.Abs(shift)+stats.outputRange.ComputeMaxNorm()))
	radius := InflateBound(p.Gamma/p.OneMinusGamma*stats.residualRange.Width()/2) + roundingError
	return SweepBound{shift, radius, roundingError + InflateBound(0), stats.residualRange, stats.switchCount}
}

// boundSweepError bounds, to first order, the error of each entry of a greedy sweep with stats from a vector with inputRange.
func (p *Problem) boundSweepError(inputRange Range, stats sweepStats) float64 {
	return p.rowError*inputRange.ComputeMaxNorm() + 3*unitRoundoff*stats.outputRange.ComputeMaxNorm() + p.rewardError
}

// ToEnclosure adds p.Shift in place to output, the result of the sweep, and returns output with p.Radius.
func (p SweepBound) ToEnclosure(output []float64) Enclosure {
	parallel.ForEachChunk(len(output), len(output), func(from, to int) { floats.AddConst(p.Shift, output[from:to]) })
	return Enclosure{output, p.Radius}
}
