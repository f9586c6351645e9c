package iterative

import (
	"context"
	"math"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

// applyCorrection adds to s.w an approximate solution of x = Tw − w − gain + γPx, computed by method
// with tolerance and workLimit as in solveSystem.
func (s *solver) applyCorrection(ctx context.Context, method iterativeMethod[float64], tolerance, workLimit float64) {
	s.selectGain(method.isShiftInvariant)
	s.forEachChunk(func(from, to int) {
		w, b, x, minResidual := s.w[from:to], s.b[from:to], s.x[from:to], s.computeMinResidual()
		for i, output := range s.output[from:to] {
			b[i] = output - w[i] - s.gain
			if math.Abs(b[i]) < minResidual {
				b[i] = 0
			}
			x[i] = b[i]
		}
	})
	method.usesAnderson = method.usesAnderson && !s.isInSafeMode
	s.evaluationSpan, _ = s.solveSystem(ctx, method, tolerance, &s.accumulatedWork, workLimit)
	if s.evaluationSpan > method.maxFinalSpan && method.maxFinalSpan > 0 {
		return
	}
	s.forEachChunk(func(from, to int) { kernel.AddScaled(s.w[from:to], s.w[from:], 1, s.x[from:]) })
}

// applyFloat32Correction is applyCorrection for s.float32Chain. It disables float32 if rounding noise exceeds
// reductionFactor times the initial residual span, which happens when the horizon approaches 2^20.
func (s *solver) applyFloat32Correction(ctx context.Context, method iterativeMethod[float32], tolerance, workLimit float64) {
	c, unit := &s.float32Chain, s.sweepBound.ResidualRange.Width()
	s.selectGain(method.isShiftInvariant)
	s.forEachChunk(func(from, to int) {
		kernel.NarrowDifference(c.b[from:to], s.output[from:], s.w[from:], s.gain, s.computeMinResidual(), 1/unit)
		copy(c.x[from:to], c.b[from:to])
	})
	c.matrix.FillPadding(c.b)
	c.matrix.FillPadding(c.x)
	c.shift = 0
	span, noise := c.solveSystem(ctx, method, tolerance/unit, &s.accumulatedWork, workLimit)
	s.evaluationSpan = unit * span
	s.forEachChunk(func(from, to int) { kernel.AddWidened(s.w[from:to], unit, c.x[from:]) })
	if isAccurate := noise < reductionFactor && span >= 0; !isAccurate { // false for NaN
		*c = float32Chain{isDisabled: true}
	}
}

// selectGain sets s.gain for a correction by a method that is shift-invariant if isMethodShiftInvariant is true.
func (s *solver) selectGain(isMethodShiftInvariant bool) {
	// With gain = min(Tw − w), w is a lower bound that the correction only increases. Updated states
	// then have higher values than the remaining states, so greedy sweeps select actions toward them.
	switch {
	case isMethodShiftInvariant:
		s.gain = s.sweepBound.ResidualRange.Mid()
	case s.isAverage && s.usesGaussSeidel && s.isAbsorbing(0): // any other gain would be amplified by the horizon
		s.gain = s.Reward[s.policy[0]]
	case s.isShiftInvariant:
		s.gain = s.sweepBound.ResidualRange.Low
	}
}

// computeMinResidual returns the magnitude below which a correction ignores an entry of the residual, since
// solving for that entry would only amplify rounding error.
func (s *solver) computeMinResidual() float64 {
	if s.usesL1Norm {
		return 0
	}
	return s.targetSpan / 4
}
