package iterative

import (
	"math"
	"slices"
)

const (
	defaultMaxWork     = 3e11 // work limit of a solver, in multiplications
	roundingStallRatio = 64   // a stall at a radius within this multiple of the rounding error is attributed to rounding

	// averageSafeModeRatio is the factor by which the work grows in one period of safe mode, if w is a bias. The span of
	// a correct iteration can be constant for long, while w grows linearly.
	averageSafeModeRatio = 1.125
)

// A safeguard holds a checkpoint of a slowly converging solver, from which the solver restarts after
// a stall or an overflow.
type safeguard struct {
	lowerBound    []float64 // maximum certified lower bound of each state
	bestEstimate  []float64 // estimate with the minimum radius
	roundingError float64   // the part of minRadius that is due to rounding
	minRadius     float64   // radius of bestEstimate

	nextCheckWork  float64 // value of accumulatedWork at the next stall check
	previousRadius float64 // minRadius at the previous stall check
	maxWork        float64
	isInSafeMode   bool // disables Anderson acceleration and Gauss-Seidel sweeps

	hasDiscountedRestart bool // see tryDiscountedRestart
}

// A progressDecision is the result of checkProgress.
type progressDecision int

const (
	decisionContinue progressDecision = iota
	decisionRestart                   // the estimate was reset to the checkpoint
	decisionStop
)

// checkProgress records s.sweepBound and returns whether to continue, restart or stop. If the work has doubled and the radius has not
// halved, it restarts from s.lowerBound in safe mode. Anderson acceleration can cycle or overflow, whereas
// Jacobi sweeps from a lower bound always converge.
func (s *solver) checkProgress() progressDecision {
	hasDiverged := math.IsInf(s.sweepBound.Radius, 1)
	if !s.isConvergenceSlow && !hasDiverged {
		return decisionContinue
	}
	isImproved := s.updateCheckpoint()
	isAtPrecisionLimit := s.minRadius < 4*s.roundingError && !hasDiverged
	switch {
	case s.accumulatedWork > s.maxWork || isAtPrecisionLimit && !isImproved:
		return decisionStop
	case !hasDiverged && s.accumulatedWork < s.nextCheckWork:
		return decisionContinue
	}
	isStalled := s.minRadius >= s.previousRadius/2
	if isStalled && s.isInSafeMode && s.minRadius < roundingStallRatio*s.roundingError && !hasDiverged {
		return decisionStop
	}
	s.isInSafeMode = hasDiverged || isStalled && !s.isInSafeMode
	s.previousRadius = s.minRadius
	s.nextCheckWork = 2 * s.accumulatedWork
	if s.isAverage && s.isInSafeMode {
		s.nextCheckWork = averageSafeModeRatio * s.accumulatedWork
	}
	switch {
	case s.isInSafeMode && s.isShiftInvariant && !s.isAverage && !math.IsInf(s.minRadius, 1):
		copy(s.w, s.lowerBound)
	case hasDiverged:
		copy(s.w, s.bestEstimate)
	default:
		return decisionContinue
	}
	return decisionRestart
}

// updateCheckpoint merges s.sweepBound into the checkpoint, and reports whether its radius is below
// (1 − reductionFactor) times the previous s.minRadius.
func (s *solver) updateCheckpoint() (isImproved bool) {
	if s.bestEstimate == nil {
		s.bestEstimate = make([]float64, s.States)
		s.lowerBound = slices.Repeat([]float64{math.Inf(-1)}, s.States)
		s.minRadius = math.Inf(1)
		s.previousRadius = math.Inf(1)
		s.nextCheckWork = 2*s.accumulatedWork + maxStalledSweepCount*s.estimateChainSize()
	}
	isImproved = s.sweepBound.Radius < (1-reductionFactor)*s.minRadius
	if s.sweepBound.Radius < s.minRadius {
		s.minRadius, s.roundingError = s.sweepBound.Radius, s.sweepBound.RoundingError
		copy(s.bestEstimate, s.w)
	}
	shift := s.sweepBound.Shift - s.sweepBound.Radius
	for state, output := range s.output {
		if output+shift > s.lowerBound[state] {
			s.lowerBound[state] = output + shift
		}
	}
	return isImproved
}
