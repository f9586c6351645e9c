// Package iterative computes estimates of values and occupancies by iterative methods. Package certificate
// bounds their error, so correctness does not depend on this package: an inaccurate estimate only
// gives a wide bound.
//
// The solver alternates between bounding the error of the estimate and correcting the estimate by a step of
// modified policy iteration. It selects the evaluation method of each step from counted work and the
// observed convergence rate. docs/certificates.md describes the methods.
//
// A product that enters the estimate is converted explicitly, as in float64(a*b), which prevents a fused
// multiply-add. Generated cases use the estimate of the values, so it must not depend on the architecture.
package iterative

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// A certifyFunc sets output = Tw and policy to a greedy policy, and returns the resulting error bound.
// It may first shift or scale w to tighten the bound.
type certifyFunc func(p *certificate.Problem, w, output []float64, policy []int32) certificate.SweepBound

// A solver approximates the fixed point w = Tw.
type solver struct {
	*certificate.Problem
	policyChain
	luFactors
	pointerJumper
	float32Chain      float32Chain
	walks             walkSample
	distinctRowSearch distinctRowSearch
	methodSchedule
	safeguard
	certifySweep     certifyFunc
	epsilon          float64
	isShiftInvariant bool              // the rows sum to 1, so w is needed only up to an additive constant
	isAverage        bool              // w estimates a bias, and only the corrections are discounted
	usesL1Norm       bool              // the error is measured in L1, so no residual entry is negligible
	rewardRange      certificate.Range // range of the maximum reward of each state

	w, output  []float64
	policy     []int32
	sweepBound certificate.SweepBound
	targetSpan float64 // span of Tw − w that would satisfy the stopping criterion
	newIndex   []int32 // index of each original state after renumbering, or nil

	// previousBias is w before the current step, once a bias converges slowly. The discount applies only to the change from it.
	previousBias []float64
}

// SolveDiscounted returns an enclosure of the solution of p, and a policy whose values are also in the enclosure. The
// radius is at most epsilon, unless rounding error or the work limit prevents it. initialValues may be nil.
func SolveDiscounted(ctx context.Context, p *certificate.Problem, epsilon float64, initialValues []float64) (certificate.Enclosure, []int32, error) {
	s := newSolver(p, epsilon, certifyCentered)
	s.isShiftInvariant = true
	copy(s.w, initialValues)
	if initialValues == nil {
		s.distinctRowSearch.isDeferred = s.tryBackwardInduction(s.newGreedyTileUpdate())
	}
	if err := s.runIterations(ctx); err != nil {
		return certificate.Enclosure{}, nil, err
	}
	return s.sweepBound.ToEnclosure(permuteVector(s.output, s.newIndex)), permuteVector(s.policy, s.newIndex), nil
}

// certifyCentered is a certifyFunc that centers w on zero, which minimizes the rounding error bound.
func certifyCentered(p *certificate.Problem, w, output []float64, policy []int32) certificate.SweepBound {
	centerVector(w)
	return p.SweepDiscounted(w, output, policy)
}

// centerVector subtracts the midpoint of the range of w from each entry.
func centerVector(w []float64) {
	midpoint := certificate.ComputeRangeParallel(w).Mid()
	parallel.ForEachChunk(len(w), len(w)/2, func(from, to int) { floats.AddConst(-midpoint, w[from:to]) })
}

// newSolver returns a solver for p whose initial estimate is the maximum reward of each state.
func newSolver(p *certificate.Problem, epsilon float64, certifySweep certifyFunc) *solver {
	n := p.States
	s := &solver{Problem: p, certifySweep: certifySweep, epsilon: epsilon, w: hugepage.MakeSlice[float64](n), output: hugepage.MakeSlice[float64](n), policy: hugepage.MakeSlice[int32](n)}
	parallel.ForEachChunk(n, len(p.Reward), func(from, to int) {
		for state := from; state < to; state++ {
			maxReward, rowStart := math.Inf(-1), p.RowStart[state*p.Actions:][:p.Actions+1]
			for a, reward := range p.Reward[state*p.Actions:][:p.Actions] {
				if reward > maxReward && rowStart[a] < rowStart[a+1] {
					maxReward = reward
					s.policy[state] = int32(a)
				}
			}
			s.w[state] = maxReward
		}
	})
	s.stateCount = n
	s.maxWork = max(
		min(maxStalledSweepCount*maxStalledSweepCount*s.estimateProblemSize(), defaultMaxWork),
		switchCostRatio*maxStalledSweepCount*s.estimateProblemSize(),
	)
	s.rewardRange = certificate.ComputeRangeParallel(s.w)
	return s
}

// runIterations iterates until convergence, a stall or the work limit. If it returns nil, s.sweepBound applies to s.output.
func (s *solver) runIterations(ctx context.Context) error {
	return s.iterateSteps(ctx, s.improveEstimate)
}

// iterateSteps is runIterations with improveEstimate as the step that corrects s.w.
func (s *solver) iterateSteps(ctx context.Context, improveEstimate func(context.Context)) error {
	for ctx.Err() == nil {
		s.certifyEstimate()
		if s.sweepBound.Radius <= max(s.epsilon, 1.25*s.sweepBound.RoundingError) && !math.IsInf(s.sweepBound.Radius, 1) {
			return nil
		}
		switch s.checkProgress() {
		case decisionStop:
			copy(s.w, s.bestEstimate)
			s.certifyEstimate()
			return nil
		case decisionContinue:
			improveEstimate(ctx)
		case decisionRestart:
		}
	}
	return ctx.Err()
}

// certifyEstimate updates s.output, s.policy, s.sweepBound and s.targetSpan from s.w.
func (s *solver) certifyEstimate() {
	s.deduplicateRows()
	s.sweepBound = s.certifySweep(s.Problem, s.w, s.output, s.policy)
	s.accumulatedWork += s.estimateGreedyCost()
	// The radius in excess of the rounding error is proportional to the residual span. Dividing first avoids overflow.
	targetExcess := max(s.epsilon-s.sweepBound.RoundingError, s.sweepBound.RoundingError/4)
	s.targetSpan = s.sweepBound.ResidualRange.Width() / (s.sweepBound.Radius - s.sweepBound.RoundingError) * targetExcess / 2
}
