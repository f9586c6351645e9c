package iterative

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// The scheduling parameters.
const (
	switchCostRatio      = 5    // use a costlier method once past or projected work exceeds this multiple of its setup cost
	minPastCostRatio     = 1.5  // projected work counts only once past work exceeds this multiple of the setup cost
	maxSlowStepCount     = 8    // steps in which the residual span is expected to halve
	maxStalledSweepCount = 1000 // sweeps allowed without progress, since a change may have to propagate across the model

	lowMemoryThreshold = 1 << 22 // state count above which copies and acceleration are deferred until convergence is slow
)

// A methodSchedule holds the convergence statistics from which the next evaluation method is selected.
type methodSchedule struct {
	evaluationSpan float64 // residual span after the last evaluation
	budgetExponent int     // the work limit of an evaluation is scaled by 2^budgetExponent
	workPerEFold   float64 // work in which the last evaluation by sweeps reduced the residual span by a factor of e
	projectedWork  float64 // remaining work of sweeps at the rate workPerEFold
	referenceSpan  float64 // maximum residual span of a greedy sweep since that span last halved
	minSpan        float64 // minimum residual span of a greedy sweep
	goalStepCount  int     // Gauss-Seidel steps that propagated values from state 0
	exactStepCount int     // exact evaluations of a bias
	slowStepCount  int     // steps since the residual span last halved

	jacobiWorkPerEFold, gaussSeidelWorkPerEFold float64 // the last workPerEFold of each kind of sweep

	isImprovementSlow bool // slowStepCount has exceeded maxSlowStepCount, as when a step moves a policy threshold by one state
	isConvergenceSlow bool // sweeps converge slowly, so renumbering has been considered
	usesGaussSeidel   bool // values propagate from state 0 in state order

	nextFactorizationWork float64 // value of accumulatedWork at which to refactorize, or 0 before the first factorization
}

// canUseExtraMemory reports whether the solver may copy rows and record iterates for Anderson acceleration.
func (s *solver) canUseExtraMemory() bool {
	return s.isConvergenceSlow || s.States <= lowMemoryThreshold
}

// shouldSwitchMethod reports whether the past or projected work justifies a method with setupCost. The first
// policies say little about later policies, so a projection alone is insufficient.
func (s *solver) shouldSwitchMethod(setupCost float64) bool {
	minPastWork := switchCostRatio * setupCost
	switch {
	case s.projectedWork > switchCostRatio*setupCost:
		minPastWork = minPastCostRatio * setupCost
	case s.projectedWork < setupCost:
		minPastWork *= 2
	}
	return s.accumulatedWork > minPastWork
}

// canImproveInPlace reports whether greedy Gauss-Seidel sweeps are allowed. They are disabled in safe mode and if the
// residual span is at most the rounding error, since solving a self-loop directly amplifies rounding error by the horizon.
func (s *solver) canImproveInPlace() bool {
	return !s.isInSafeMode && s.sweepBound.ResidualRange.Width() > s.sweepBound.RoundingError
}

// improveEstimate corrects s.w by the method with the lowest expected cost.
func (s *solver) improveEstimate(ctx context.Context) {
	s.recordProgress()
	if !s.isConvergenceSlow && s.shouldSwitchMethod(renumberCost*s.estimateProblemSize()) {
		s.isConvergenceSlow = true
		if s.tryRestartFromGoal() {
			return
		}
	}
	if s.isAverage && s.isConvergenceSlow {
		s.previousBias = append(s.previousBias[:0], s.w...)
	}
	if initialWork := s.accumulatedWork; s.applyPointerJumping() {
		s.propagateImprovement(s.accumulatedWork - initialWork)
		return
	}
	flow := s.measureFlow()
	s.usesGaussSeidel = s.usesGaussSeidel && s.canImproveInPlace() && flow.rowDepth > minPropagationDepth
	switch {
	case s.isFactorizationDue(flow):
		s.runLUStep(ctx)
	case s.usesGaussSeidel:
		s.runGaussSeidelStep(ctx, flow)
	default:
		s.runSweepStep(ctx, flow)
	}
}

// tryRestartFromGoal renumbers the states if that is likely to help, and reports whether it also replaced the estimate by
// one that leads toward the new state 0.
func (s *solver) tryRestartFromGoal() (isRestarted bool) {
	if s.isAverage && s.isRewardSparse() {
		return s.restartFromMaxReward()
	}
	return s.shouldRenumber() && s.renumberStates(floats.MaxIdx(s.output)) && s.initGaussSeidel()
}

// recordProgress updates the statistics of the policy iteration from the last greedy sweep.
func (s *solver) recordProgress() {
	span := s.sweepBound.ResidualRange.Width()
	s.minSpan = min(span, cmp.Or(s.minSpan, span))
	s.slowStepCount++
	if span < s.referenceSpan/2 {
		s.slowStepCount = 0
	}
	if s.slowStepCount == 0 || span > s.referenceSpan {
		s.referenceSpan = span
	}
	if s.slowStepCount > maxSlowStepCount {
		s.isImprovementSlow = true
		s.projectedWork = math.Inf(1)
	}
}

// isFactorizationDue reports whether the next step should factorize the chain, which has flow.
func (s *solver) isFactorizationDue(flow flowProfile) bool {
	if s.nextFactorizationWork > 0 {
		return s.accumulatedWork >= s.nextFactorizationWork
	}
	return s.entryCount > 0 && s.shouldSwitchMethod(s.estimateFactorizationCost(flow))
}
