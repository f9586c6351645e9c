package iterative

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

// The parameters of the soft solver.
const (
	expectedNewtonStepCount = 6     // the work of Newton's method, with its allocations, in setup costs of a step
	rateWindowLength        = 3     // sweeps over which the convergence rate is measured
	acceleratedWindowLength = 16    // replaces rateWindowLength for accelerated sweeps, whose rate is irregular
	minAcceleratedRowLength = 32    // mean row length from which Anderson acceleration costs little relative to a sweep
	minHardRestartRatio     = 50    // ratio of the residual span to the entropy bonus from which the hard solver takes over
	maxChordReduction       = 0.005 // a Newton step keeps the chain of a step that multiplied the residual span by less than this
	minNewtonBudgetExponent = 3     // a Newton step has a higher setup cost than a step of the hard solver, so it evaluates for longer
	minDenseBlockFill       = 3.5   // mean number of entries per wide block from which the successors count as consecutive
	minMergedShare          = 0.15  // share of repeated successors from which the rows of a state are merged
	maxPrunedWeight         = 0.02  // limit on the weight of an action that a Newton step ignores
)

// A softSolver approximates the fixed point of the soft Bellman operator, by sweeps while they converge fast, and then
// by Newton's method, which is soft policy iteration.
type softSolver struct {
	*solver
	sweeper        *certificate.SoftSweeper
	spans          []float64          // the residual span before each step
	sweeps         iteration[float64] // the state of Anderson acceleration
	usesNewton     bool
	hasHardRestart bool
	mixer          chainMixer
	evaluator      *solver // corrects w for the chain of the current policy, and keeps its schedule between Newton steps
}

// SolveSoft is [SolveDiscounted] for a regularized problem. The policy is given by a weight for each row,
// to which the probabilities of its state are proportional.
func SolveSoft(ctx context.Context, p *certificate.Problem, epsilon float64, initialValues []float64) (values certificate.Enclosure, weights []float64, err error) {
	s := newSoftSolver(p, epsilon)
	copy(s.w, initialValues)
	if initialValues == nil {
		s.distinctRowSearch.isDeferred = s.tryBackwardInduction(s.newSoftTileUpdate())
	}
	if err := s.iterateSteps(ctx, s.improveEstimate); err != nil {
		return certificate.Enclosure{}, nil, err
	}
	weights = s.sweeper.Weights
	if s.newIndex != nil {
		weights = make([]float64, 0, len(weights))
		for _, state := range s.newIndex {
			weights = append(weights, s.getWeights(int(state))...)
		}
	}
	return s.sweepBound.ToEnclosure(permuteVector(s.output, s.newIndex)), weights, nil
}

func newSoftSolver(p *certificate.Problem, epsilon float64) *softSolver {
	s := &softSolver{sweeper: certificate.NewSoftSweeper(p)}
	s.solver = newSolver(p, epsilon, func(p *certificate.Problem, w, output []float64, _ []int32) certificate.SweepBound {
		centerVector(w)
		s.accumulatedWork += s.estimateSoftmaxCost()
		return s.sweeper.SweepSoft(p, w, output)
	})
	s.isShiftInvariant = true
	return s
}

// newSoftTileUpdate returns the argument of tryBackwardInduction. An absorbing state earns entropy, so its value is not 0.
// The residual of the first state is therefore subtracted from every backup, which shifts the solution by a constant.
func (s *softSolver) newSoftTileUpdate() func(from, to int) {
	gain := math.NaN()
	return func(from, to int) {
		s.sweeper.SweepRange(s.Problem, from, to, s.w, s.output)
		if math.IsNaN(gain) {
			firstState := to - 1
			if from == 0 {
				firstState = 0
			}
			gain = s.output[firstState] - s.w[firstState]
		}
		for state := from; state < to; state++ {
			s.w[state] = s.output[state] - gain
		}
	}
}

// getWeights returns the weights of the actions of state in the last sweep.
func (s *softSolver) getWeights(state int) []float64 {
	return s.sweeper.Weights[state*s.Actions:][:s.Actions]
}

// estimateSoftmaxCost returns the work of a soft sweep in addition to that of a greedy sweep.
func (s *softSolver) estimateSoftmaxCost() float64 {
	return float64(softRowCost * (len(s.Reward) + s.States))
}

// measureMixedSize estimates the size of the chain of the actions with at least minWeight, before its entries are merged.
func (s *softSolver) measureMixedSize(minWeight float64) float64 {
	entryCount := 0
	for state := range s.sampleStates() {
		for a, weight := range s.getWeights(state) {
			if row := state*s.Actions + a; weight >= minWeight {
				entryCount += int(s.RowStart[row+1] - s.RowStart[row])
			}
		}
	}
	return float64(entryCount*s.States/sampleSize + rowCost*s.States)
}

// improveEstimate corrects s.w by the method with the lowest expected cost.
func (s *softSolver) improveEstimate(ctx context.Context) {
	s.spans = append(s.spans, s.sweepBound.ResidualRange.Width())
	isAccelerated, windowLength := len(s.Next) >= minAcceleratedRowLength*len(s.Reward), rateWindowLength
	if isAccelerated {
		windowLength = acceleratedWindowLength
	}
	if last := len(s.spans) - 1; last >= windowLength && !s.usesNewton {
		logRate := max(0, math.Log(s.spans[last-windowLength]/s.spans[last])/float64(windowLength), math.Log(s.spans[last-1]/s.spans[last]))
		s.usesNewton = s.isNewtonCheaper(math.Log(s.spans[last]/s.targetSpan) / logRate)
	}
	switch {
	case s.usesNewton:
		if !s.tryHardRestart(ctx) && !s.tryRenumbering() {
			s.runNewtonStep(ctx)
		}
	case isAccelerated:
		floats.AddConst(-s.sweepBound.ResidualRange.Mid(), s.output) // a large mean would cancel in the inner products of the residuals
		s.sweeps.x, s.sweeps.z = s.w, s.output
		s.accumulatedWork += s.sweeps.extrapolateIterates(true)
		s.output = s.sweeps.z
	default:
		s.w, s.output = s.output, s.w
	}
}

// tryHardRestart replaces s.w by an estimate of the values at the temperature 0, and reports whether it did. It does so once,
// if the residual span is far above the entropy bonus: a Newton step is then a costlier form of a step of the hard solver.
func (s *softSolver) tryHardRestart(ctx context.Context) (isRestarted bool) {
	entropyBonus := float64(s.Temperature * kernel.ComputeLog(float64(s.Actions)))
	if s.hasHardRestart || !(s.sweepBound.ResidualRange.Width() > minHardRestartRatio*entropyBonus) {
		return false
	}
	s.hasHardRestart, s.evaluator = true, nil
	values, _, _ := SolveDiscounted(ctx, s.Problem, max(s.epsilon, entropyBonus/s.OneMinusGamma/4), s.output) // on an error, ctx is done
	copy(s.w, values.Mid)
	return true
}

// isNewtonCheaper reports whether Newton's method is expected to take less work than remainingSweepCount sweeps,
// which may be NaN. It is assumed to need as many float32 sweeps of the chain.
func (s *softSolver) isNewtonCheaper(remainingSweepCount float64) bool {
	sweepCost, chainSize := s.estimateGreedyCost()+s.estimateSoftmaxCost(), s.measureMixedSize(s.computeMinWeight(reductionFactor))
	if s.DistinctRows == nil && s.measureWideBlockFill() >= minDenseBlockFill {
		sweepCost -= float64((greedyCost - denseEntryCost) * float64(len(s.Next)))
	}
	chainSweepCost := float64(float32BlockCost * chainSize)
	setupCost := sweepCost + float64(mixCost*chainSize) + float64(float32LoadCost*chainSweepCost)
	return !(remainingSweepCount*max(sweepCost-chainSweepCost, sweepCost/4) < expectedNewtonStepCount*setupCost)
}

// tryRenumbering considers renumbering the states once, when convergence is slow, and reports whether it did renumber them.
func (s *softSolver) tryRenumbering() (isRenumbered bool) {
	if s.isConvergenceSlow || !s.shouldSwitchMethod(renumberCost*s.estimateProblemSize()) {
		return false
	}
	s.isConvergenceSlow = true
	for state := range s.policy {
		s.policy[state] = int32(floats.MaxIdx(s.getWeights(state)))
	}
	if !s.shouldRenumber() || !s.renumberStates(floats.MaxIdx(s.output)) {
		return false
	}
	s.sweeper, s.evaluator = certificate.NewSoftSweeper(s.Problem), nil
	return true
}

// computeMinWeight returns the weight below which a Newton step that aims to multiply the residual span by reduction
// ignores an action. In safe mode the ignored probability is too small to prevent convergence.
func (s *softSolver) computeMinWeight(reduction float64) float64 {
	minWeight := min(maxPrunedWeight, s.OneMinusGamma) * reduction
	if s.isInSafeMode {
		return minWeight / float64(s.Actions)
	}
	return minWeight / reductionFactor
}

// runNewtonStep corrects s.w by one step of s.evaluator on the chain of the softmax policy, whose residual is that of
// the soft operator. The tolerance follows the quadratic convergence of the last step (Eisenstat and Walker, 1996).
// After a large reduction the policy has hardly changed, so the step keeps the previous chain (the chord method).
func (s *softSolver) runNewtonStep(ctx context.Context) {
	span, reduction, keepsChain := s.spans[len(s.spans)-1], reductionFactor, false
	switch lastReduction := span / s.spans[len(s.spans)-2]; {
	case s.evaluator == nil:
		s.evaluator = &solver{isShiftInvariant: true, policy: make([]int32, s.States)}
		s.evaluator.stateCount = s.States
		s.evaluator.isConvergenceSlow = true // it must not renumber the states
		s.mixer.mergesSuccessors = s.measureRepeatedShare() >= minMergedShare
	case lastReduction < max(maxChordReduction, min(reductionFactor, s.targetSpan/span)):
		reduction, keepsChain = lastReduction, true
	case lastReduction*lastReduction < reduction:
		reduction = lastReduction * lastReduction
	}
	if !keepsChain {
		s.loadChain(s.computeMinWeight(min(reductionFactor, max(reduction, s.targetSpan/span))))
	}
	e := s.evaluator
	e.w, e.output, e.sweepBound, e.targetSpan = s.w, s.output, s.sweepBound, s.targetSpan
	e.isInSafeMode, e.accumulatedWork = s.isInSafeMode, s.accumulatedWork
	e.sweepBound.SwitchCount = int(reduction * float64(s.States)) // see computeEvaluationTolerance
	e.budgetExponent = max(e.budgetExponent, minNewtonBudgetExponent)
	e.improveEstimate(ctx)
	s.accumulatedWork, s.projectedWork = e.accumulatedWork, e.projectedWork
}

// loadChain gives s.evaluator the chain of the actions that have at least minWeight in the last sweep.
func (s *softSolver) loadChain(minWeight float64) {
	s.evaluator.Problem = s.mixer.mixRows(s.Problem, s.sweeper.Weights, minWeight)
	s.accumulatedWork += float64(mixCost*s.measureMixedSize(minWeight)) + float64(len(s.Reward))
	if c := &s.evaluator.float32Chain; c.matrix != nil {
		c.matrix.InvalidateRows()
		s.accumulatedWork += float64(float32LoadCost * c.sweepCost)
	}
}
