package iterative

import (
	"cmp"
	"context"
	"math"
)

// The parameters of the steps.
const (
	reductionFactor      = 0.1  // maximum ratio of the target residual span of an evaluation to its initial span
	evaluationBudget     = 2    // base work limit of an evaluation, in greedy sweeps
	minSpanGrowth        = 1.5  // the work limit doubles if policy improvement multiplies the residual span by less than this factor
	minSweepDepth        = 3    // propagation depth from which Gauss-Seidel sweeps replace Jacobi sweeps
	maxSweepsPerEFold    = 8    // Gauss-Seidel sweeps also replace Jacobi sweeps that are slower than this and than the last Gauss-Seidel sweeps
	factorizationBudget  = 200  // work limit of a complete LU factorization, relative to the chain size
	backoffFactor        = 4    // after an inefficient LU step, sweeps run for this multiple of its work
	initialDropTolerance = 0.01 // drop tolerance of the first incomplete LU factorization
	maxPropagationRatio  = 4    // limit on the work of greedy Gauss-Seidel sweeps, relative to the rest of a step
	slowToleranceFactor  = 1e-3 // on the tolerance for a bias that improves slowly, whose gain can be far below the residual span
)

// computeEvaluationTolerance returns the residual span at which an evaluation stops. The tolerance is
// proportional to the fraction of states whose action changed, up to reductionFactor.
func (s *solver) computeEvaluationTolerance() float64 {
	span := s.sweepBound.ResidualRange.Width()
	if s.isAverage { // the bias of a poor policy is unbounded, and a tolerance relative to it lets the policies cycle
		span = min(span, s.minSpan)
		if s.isConvergenceSlow && s.isImprovementSlow {
			span *= slowToleranceFactor
		}
	}
	return max(s.targetSpan, span*min(reductionFactor, float64(s.sweepBound.SwitchCount)/float64(s.States)))
}

// runSweepStep evaluates s.policy, which has flow, approximately by sweeps with Anderson acceleration.
func (s *solver) runSweepStep(ctx context.Context, flow flowProfile) {
	initialSpan := s.sweepBound.ResidualRange.Width()
	if initialSpan < minSpanGrowth*s.evaluationSpan || s.isBiasDrifting() {
		s.budgetExponent++
	} else {
		s.budgetExponent = max(0, s.budgetExponent-1)
	}
	usesFloat32 := s.loadFloat32Chain()
	if !usesFloat32 {
		s.loadPolicy(s.Problem, s.policy)
	}
	initialWork, tolerance := s.accumulatedWork, s.computeEvaluationTolerance()
	workLimit := initialWork + math.Ldexp(evaluationBudget*s.estimateGreedyCost(), s.budgetExponent)
	workLimit = min(workLimit, max(s.nextFactorizationWork, switchCostRatio*factorizationBudget*s.estimateChainSize()))
	usesJacobi := flow.rowDepth <= minSweepDepth && s.jacobiWorkPerEFold <= max(maxSweepsPerEFold*s.float32Chain.sweepCost, s.gaussSeidelWorkPerEFold)
	switch {
	case !usesFloat32:
		method := iterativeMethod[float64]{sweep: s.sweepJacobi, blockSize: jacobiBlockSize, isShiftInvariant: s.isShiftInvariant, usesAnderson: s.canUseExtraMemory()}
		if s.isAverage {
			method = dampJacobi(method, s.isInSafeMode)
		}
		s.applyCorrection(ctx, method, tolerance, workLimit)
	case !usesJacobi:
		s.applyFloat32Correction(ctx, s.selectGaussSeidel(flow), tolerance, workLimit)
	default:
		method := iterativeMethod[float32]{sweep: s.sweepFloat32Jacobi, blockSize: jacobiBlockSize, isShiftInvariant: s.isShiftInvariant, usesAnderson: true}
		if s.isAverage {
			method = dampJacobi(method, false)
		}
		s.applyFloat32Correction(ctx, method, tolerance, workLimit)
	}
	s.workPerEFold = (s.accumulatedWork - initialWork) / max(math.Log(initialSpan/s.evaluationSpan), 0)
	s.projectedWork = s.workPerEFold * math.Log(s.evaluationSpan/s.targetSpan)
	if usesJacobi {
		s.jacobiWorkPerEFold = s.workPerEFold
	} else {
		s.gaussSeidelWorkPerEFold = s.workPerEFold
	}
}

// runGaussSeidelStep propagates values from state 0 by Gauss-Seidel sweeps of s.policy, which has flow, and then
// by one greedy sweep.
func (s *solver) runGaussSeidelStep(ctx context.Context, flow flowProfile) {
	budget := float64(evaluationBudget * s.estimateGreedyCost())
	if s.loadFloat32Chain() {
		method := s.newFloat32GaussSeidel(flow, 0)
		method.usesAnderson = false // w must remain a lower bound
		s.applyFloat32Correction(ctx, method, s.targetSpan, s.accumulatedWork+budget)
	} else {
		s.loadPolicy(s.Problem, s.policy)
		s.applyCorrection(ctx, iterativeMethod[float64]{sweep: s.sweepGaussSeidel, blockSize: 1}, s.targetSpan, s.accumulatedWork+budget)
	}
	s.improvePolicyInPlace(1, 0)
	s.goalStepCount++
	s.usesGaussSeidel = !s.isShiftInvariant || s.goalStepCount < maxGoalStepCount
}

// runLUStep evaluates s.policy by a complete LU factorization if its work is within factorizationBudget.
// Otherwise it uses an incomplete LU preconditioner, and lowers the drop tolerance whenever the
// evaluation does not converge.
func (s *solver) runLUStep(ctx context.Context) {
	s.loadPolicy(s.Problem, s.policy)
	initialWork, initialSpan := s.accumulatedWork, s.sweepBound.ResidualRange.Width()
	method := iterativeMethod[float64]{sweep: s.newPreconditionedSweep(&s.policyChain), blockSize: 1, usesAnderson: true}
	tolerance := max(s.targetSpan, initialSpan*cmp.Or(s.OneMinusGamma, 1.0/maxStalledSweepCount))
	if s.dropTolerance == 0 && !s.factorizeChain(&s.policyChain, factorizationBudget*s.estimateChainSize()) {
		s.dropTolerance = initialDropTolerance
		if s.usesGaussSeidel {
			s.nextFactorizationWork = s.accumulatedWork + maxStalledSweepCount*s.estimateChainSize()
			return
		}
	}
	isComplete := s.dropTolerance == 0
	if isComplete {
		s.applyCorrection(ctx, method, math.Inf(1), 0)
		s.evaluationSpan = 0
	} else {
		isWithinBudget := s.factorizeChain(&s.policyChain, initialWork)
		if s.isAverage {
			method = s.addGainToPreconditioner(method)
			tolerance = s.computeEvaluationTolerance()
		}
		s.applyCorrection(ctx, method, tolerance, s.accumulatedWork+evaluationBudget*(s.accumulatedWork-initialWork))
		if s.evaluationSpan > tolerance && isWithinBudget {
			s.dropTolerance = max(s.dropTolerance*reductionFactor, math.SmallestNonzeroFloat64)
		}
	}
	cost := s.accumulatedWork - initialWork
	s.nextFactorizationWork = s.accumulatedWork
	isCheaperThanSweeps := cost < s.workPerEFold*math.Log(initialSpan/max(s.evaluationSpan, s.computeEvaluationTolerance()))
	if isEfficient := isCheaperThanSweeps || isComplete && s.isImprovementSlow; !isEfficient {
		s.nextFactorizationWork += backoffFactor * cost
	}
	if isComplete {
		s.propagateImprovement(cost)
	}
}

// propagateImprovement follows an exact evaluation that took evaluationWork by greedy Gauss-Seidel sweeps, if they
// are cheaper than the evaluation, or if improvement is slow and they are within maxPropagationRatio.
func (s *solver) propagateImprovement(evaluationWork float64) {
	symmetricSweepCost, maxCost := 2*gaussSeidelCost*s.estimateProblemSize(), evaluationWork
	if s.isImprovementSlow {
		maxCost = maxPropagationRatio * (evaluationWork + s.estimateGreedyCost())
	}
	if s.isAverage && !s.shouldPropagateBias() {
		return
	}
	if s.Actions > 1 && s.isConvergenceSlow && symmetricSweepCost < maxCost && s.sweepBound.SwitchCount > 0 && s.canImproveInPlace() {
		s.improvePolicyInPlace(-1, max(symmetricSweepCost, evaluationWork/2))
	}
}
