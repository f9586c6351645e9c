package iterative

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
)

// correctionDiscountGap is 1 − γ of the corrections of a bias. The discount keeps the linear system of every
// policy nonsingular, even if the policy has several recurrent classes.
const correctionDiscountGap = 0x1p-32

// A GainSolution encloses the optimal gain of every state, and the gain of Policy, within Radius of Gain.
type GainSolution struct {
	Gain, Radius float64
	Bias         []float64 // the estimate that certifies the gain
	Policy       []int32   // greedy on Bias
}

// SolveAverage encloses the optimal gain of p, which must have γ = 1. If that gain is the same for all states, the
// radius is at most epsilon, unless rounding error or the work limit prevents it.
//
// The rounding error of a round grows with the span of its bias w. If it exceeds epsilon, the next round
// has the rewards that are shaped by w, so it computes only the remainder of the bias.
//
// onSlowStep, if not nil, is called after each step that leaves more than maxFastStepRatio of the residual span, and may cancel ctx.
func SolveAverage(ctx context.Context, p *certificate.Problem, epsilon float64, onSlowStep func()) (best GainSolution, err error) {
	const maxRoundCount, maxFastStepRatio = 4, 0.7
	var bias []float64
	for round := range maxRoundCount {
		s, previousSpan := newAverageSolver(*p, epsilon), math.Inf(1)
		if err := s.iterateSteps(ctx, func(ctx context.Context) {
			span := s.sweepBound.ResidualRange.Width()
			if span > maxFastStepRatio*previousSpan && onSlowStep != nil {
				onSlowStep()
			}
			if previousSpan = span; ctx.Err() == nil {
				s.improveBias(ctx)
			}
		}); err != nil {
			return best, err
		}
		w, bound := permuteVector(s.w, s.newIndex), s.sweepBound
		isStalled := round > 0 && !(bound.Radius < best.Radius/2)
		if round == 0 {
			bias = w
		} else {
			bias = floats.AddTo(make([]float64, len(w)), bias, w)
		}
		if round == 0 || bound.Radius < best.Radius {
			best = GainSolution{bound.Shift, bound.Radius, bias, permuteVector(s.policy, s.newIndex)}
		}
		isAtPrecisionLimit := bound.Radius <= 2*bound.RoundingError && (round > 0 || epsilon == 0)
		if best.Radius <= epsilon || isStalled || isAtPrecisionLimit || math.IsInf(bound.Radius, 1) {
			break
		}
		p = p.ShapeRewards(w)
	}
	return best, nil
}

// improveBias is improveEstimate for the solver of a bias.
func (s *solver) improveBias(ctx context.Context) {
	if !s.tryDiscountedRestart(ctx) {
		s.improveEstimate(ctx)
	}
}

// newAverageSolver returns a solver for the bias of p.
func newAverageSolver(p certificate.Problem, epsilon float64) *solver {
	p.Gamma, p.OneMinusGamma = 1-correctionDiscountGap, correctionDiscountGap
	s := newSolver(&p, epsilon, func(p *certificate.Problem, w, output []float64, policy []int32) certificate.SweepBound {
		centerVector(w)
		return p.SweepAverage(w, output, policy)
	})
	s.isShiftInvariant, s.isAverage = true, true
	return s
}
