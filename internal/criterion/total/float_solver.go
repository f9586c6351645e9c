package total

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Tolerance is the maximum radius for a value v: Absolute + Relative·|v|.
type Tolerance struct{ Absolute, Relative float64 }

func (t Tolerance) computeRadius(value float64) float64 {
	return t.Absolute + t.Relative*math.Abs(value)
}

// A floatSolver estimates the values of a quotient in float64 and bounds their error.
// docs/certificates.md derives the bound.
type floatSolver struct {
	*quotient
	problem *certificate.Problem
	v       []float64
	policy  []int32
	weights []float64 // bound on the expected steps from each node, the analog of the horizon 1/(1−γ)

	sweepBudget float64 // work limit of each solve for the weights, in greedy sweeps
	isTransient bool    // the quotient is known to have no end component
}

// newFloatSolver returns a solver for q. problem is the Bellman equation of the original model.
func newFloatSolver(q *quotient, problem *certificate.Problem) *floatSolver {
	f := allocateFloatSolver(q, problem)
	f.initializeEstimate(f.findProperPolicy())
	return f
}

// allocateFloatSolver is newFloatSolver without an initial estimate.
func allocateFloatSolver(q *quotient, problem *certificate.Problem) *floatSolver {
	rewards := make([]float64, len(q.rowSources))
	for row, source := range q.rowSources {
		if source.kind == kindOriginal {
			rewards[row] = problem.Reward[source.index]
		}
	}
	f := &floatSolver{quotient: q, v: make([]float64, q.stateCount), policy: make([]int32, q.stateCount)}
	f.problem = problem.WithRows(mdp.Sparse{
		Gamma: 1, States: q.stateCount, Actions: q.actionCount, RowStart: q.successors.Start, Next: q.successors.Next, Prob: q.prob, Reward: rewards,
	})
	return f
}

// initializeEstimate sets f.v and a proper f.policy in one pass over the states of properPolicy, in their order.
// It treats a transition to an uninitialized node as a self-loop.
func (f *floatSolver) initializeEstimate(properPolicy attractor) {
	isInitialized := make([]bool, f.stateCount)
	for _, node := range properPolicy.states {
		f.policy[node] = properPolicy.policyRow[node] % int32(f.actionCount)
		maxQ := math.Inf(-1)
		for row, endRow := f.getRowRange(node); row < endRow; row++ {
			sum, exitProb := f.problem.Reward[row], 1.0
			for i := f.successors.Start[row]; i < f.successors.Start[row+1]; i++ {
				if successor := f.successors.Next[i]; isInitialized[successor] {
					sum += f.prob[i] * f.v[successor]
				} else {
					exitProb -= f.prob[i]
				}
			}
			const minExitProb = 1e-12 // an exitProb up to this threshold may be rounding error
			if f.rows[row].isAvailable && exitProb > minExitProb && sum/exitProb > maxQ {
				maxQ = sum / exitProb
				f.v[node] = maxQ
				f.policy[node] = row % int32(f.actionCount)
			}
		}
		isInitialized[node] = true
	}
}

func (f *floatSolver) isPolicyRow(row int32) bool {
	return f.policy[f.getState(row)] == row%int32(f.actionCount)
}

// selectProperPolicy returns a copy of f.policy if it is proper, and otherwise another policy that is.
func (f *floatSolver) selectProperPolicy() []int32 {
	if f.findEndComponents(f.isPolicyRow).componentCount == 0 {
		return slices.Clone(f.policy)
	}
	return xslices.Map(f.findProperPolicy().policyRow, func(row int32) int32 { return row % int32(f.actionCount) })
}

// encloseFloatValues improves f.v and returns an error bound for each node, or nil if certification fails. The target radius is
// tolerance; the zero Tolerance requests the precision limit of float64. If shouldFailFast is true, it returns as soon as
// the values are too small or the episodes too long for float64 to be likely to reach tolerance.
func (f *floatSolver) encloseFloatValues(ctx context.Context, tolerance Tolerance, shouldFailFast bool) (radii []float64) {
	const (
		typicalStepCount = 1000
		maxAttemptCount  = 3
		maxSweepCount    = 5000
		minSweepCount    = 100
	)
	if f.stateCount == 0 {
		return []float64{}
	}
	residualTolerance := tolerance.computeRadius(certificate.ComputeMaxNorm(f.v)) / typicalStepCount
	for attemptNumber := 1; ctx.Err() == nil; attemptNumber++ {
		isConverged, sweepCount := iterative.SolveUndiscounted(ctx, f.problem, f.v, f.policy, residualTolerance, maxSweepCount)
		if !shouldFailFast {
			f.sweepBudget = maxSweepCount
		} else if attemptNumber == 1 {
			f.sweepBudget = minSweepCount + sweepCount
		}
		advantage := f.problem.EncloseAdvantages(f.v)
		scale := f.certifyEstimate(ctx, advantage, residualTolerance > 0)
		radii = nil
		maxRadiusRatio := math.Inf(1)
		if !math.IsInf(scale, 1) {
			radii = floats.ScaleTo(make([]float64, f.stateCount), scale, f.weights)
			maxRadiusRatio = 0
		}
		for node, radius := range radii {
			maxRadiusRatio = max(maxRadiusRatio, radius/tolerance.computeRadius(f.v[node]))
		}
		if maxRadiusRatio <= 1 || residualTolerance == 0 || !isConverged {
			return radii
		}
		residualTolerance = min(residualTolerance, scale) / maxRadiusRatio / 4
		if shouldFailFast && !(residualTolerance > slices.Min(advantage.Radius)/8) {
			return radii
		}
		if attemptNumber == maxAttemptCount-1 || math.IsNaN(residualTolerance) {
			residualTolerance = 0
		}
	}
	return nil
}
