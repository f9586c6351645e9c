package solvers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A valueIteration is the sweep loop that all iterative test solvers share. The zero value makes
// synchronous sweeps until the values and the greedy policy are within defaultEpsilon of optimal.
type valueIteration struct {
	isInPlace             bool
	maxSweepCount         int                 // 0 for 100,000, so that a fault that never converges causes no timeout
	reportsNonconvergence bool                // whether the status at maxSweepCount is NotConverged
	isConverged           func(s sweep) bool  // the stopping rule
	postprocessValues     func(s sweep)       // may modify the values of the last sweep
	getInitialValue       func(s int) float64 // nil for 0
}

// A backupFunc returns the Bellman backup of v at state s, and the selected action.
type backupFunc func(v []float64, s int) (value float64, action int)

// A sweep is the input of a stopping rule.
type sweep struct {
	gamma                          float64
	previousValues, values, change []float64 // change is values − previousValues
	hasPolicyChanged               bool
}

// computeResidual returns the maximum norm of s.change, without its NaN elements.
func (s sweep) computeResidual() float64 {
	return floats.Distance(s.values, s.previousValues, math.Inf(1))
}

func (s sweep) computeSpan() float64 { return slices.Max(s.change) - slices.Min(s.change) }

// isBelowThreshold reports whether residual ≤ ε(1−γ)/2γ for ε = defaultEpsilon.
func (s sweep) isBelowThreshold(residual float64) bool {
	return 2*s.gamma*residual <= defaultEpsilon*(1-s.gamma)
}

// isEpsilonOptimal is the textbook stopping rule (Puterman, section 6.3). It also stops at NaN in state 0, which ends a divergent iteration.
func isEpsilonOptimal(s sweep) bool {
	return s.isBelowThreshold(computeMaxNorm(s.change)) || math.IsNaN(s.change[0])
}

// newResidualRule returns the stopping rule residual < threshold.
func newResidualRule(threshold float64) func(sweep) bool {
	return func(s sweep) bool { return s.computeResidual() < threshold }
}

func isSpanBelowThreshold(s sweep) bool { return s.isBelowThreshold(s.computeSpan()) }

// extrapolateValues moves s.values to the midpoint of the span bounds (Puterman, section 6.6).
func extrapolateValues(s sweep) {
	floats.AddConst(s.gamma/(1-s.gamma)*(slices.Max(s.change)+slices.Min(s.change))/2, s.values)
}

func computeMaxNorm(v []float64) float64 { return floats.Norm(v, math.Inf(1)) }

// runSweeps iterates backUp over the states of m. The answer has the actions that the last sweep selected.
func (vi valueIteration) runSweeps(ctx context.Context, m *mdp.Model, backUp backupFunc) *mdp.Answer {
	if vi.isConverged == nil {
		vi.isConverged = isEpsilonOptimal
	}
	stateCount := m.States()
	currentSweep := sweep{gamma: m.Gamma(), previousValues: make([]float64, stateCount), values: make([]float64, stateCount), change: make([]float64, stateCount)}
	if vi.getInitialValue != nil {
		currentSweep.values = xslices.Map(xslices.ListIndices(stateCount), vi.getInitialValue)
	}
	sourceValues, policy, hasConverged := currentSweep.previousValues, make([]int, stateCount), false
	if vi.isInPlace {
		sourceValues = currentSweep.values
	}
	for i := 0; !hasConverged && i < cmp.Or(vi.maxSweepCount, 100_000) && ctx.Err() == nil; i++ {
		copy(currentSweep.previousValues, currentSweep.values)
		currentSweep.hasPolicyChanged = i == 0
		for s, previousAction := range policy {
			currentSweep.values[s], policy[s] = backUp(sourceValues, s)
			currentSweep.change[s] = currentSweep.values[s] - currentSweep.previousValues[s]
			currentSweep.hasPolicyChanged = currentSweep.hasPolicyChanged || policy[s] != previousAction
		}
		hasConverged = vi.isConverged(currentSweep)
	}
	if vi.postprocessValues != nil {
		vi.postprocessValues(currentSweep)
	}
	a := &mdp.Answer{Values: currentSweep.values, Policy: mdp.Decision{Actions: policy}}
	if !hasConverged && vi.reportsNonconvergence {
		a.Status = mdp.NotConverged
	}
	return a
}

// solveModel runs vi with the correct Bellman operator.
func (vi valueIteration) solveModel(ctx context.Context, q *mdp.Query) *mdp.Answer {
	return tableOperator{}.bindIteration(vi)(ctx, q)
}
