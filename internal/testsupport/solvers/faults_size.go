package solvers

import (
	"cmp"
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// injectFault returns a solver that calls solveWithFault on the models that satisfy hasFault, and textbook value iteration on the others.
func injectFault(hasFault func(m *mdp.Model) bool, solveWithFault answerFunc) answerFunc {
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		if hasFault(q.Model) {
			return solveWithFault(ctx, q)
		}
		return valueIteration{}.solveModel(ctx, q)
	}
}

// newSizeCondition returns a condition that holds for more than stateCountThreshold states and, unless gammaThreshold is 0, for γ > gammaThreshold.
func newSizeCondition(stateCountThreshold int, gammaThreshold float64) func(*mdp.Model) bool {
	return func(m *mdp.Model) bool {
		return m.States() > stateCountThreshold && (gammaThreshold == 0 || m.Gamma() > gammaThreshold)
	}
}

// listSizeFaults returns solvers whose fault depends on a combination of state count, discount, row length and state index.
func listSizeFaults() []TestSolver {
	newLargeSolver := func(name string, computeAnswer answerFunc) TestSolver {
		return newSolver(name, epsilonClaims, computeAnswer).withLimits(1000, 0.999)
	}
	// selectStates returns the elements of change that the stopping rule reads, above stateCountThreshold states.
	newPartialResidualSolver := func(name string, stateCountThreshold int, selectStates func(change []float64) []float64) TestSolver {
		isConverged := func(s sweep) bool { return s.isBelowThreshold(computeMaxNorm(selectStates(s.change))) }
		return newLargeSolver(name, injectFault(newSizeCondition(stateCountThreshold, 0), valueIteration{isConverged: isConverged}.solveModel))
	}
	truncateRows := func(maxRowLength int) answerFunc {
		return newActionOperator(func(_ int, action *mdp.Action) {
			slices.SortFunc(action.To, func(x, y mdp.Transition) int { return cmp.Compare(y.Prob, x.Prob) })
			action.To = action.To[:min(len(action.To), maxRowLength)]
		}).solveModel
	}
	dropRepeatedSuccessors := newActionOperator(func(_ int, action *mdp.Action) {
		slices.SortFunc(action.To, func(x, y mdp.Transition) int { return cmp.Compare(x.State, y.State) })
		action.To = slices.CompactFunc(action.To, func(x, y mdp.Transition) bool { return x.State == y.State })
	}).solveModel
	float32ValueClaims := mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1e-3, Precision: mdp.Float32}
	return []TestSolver{
		newLargeSolver("one sweep above 4 states at γ > 0.995", injectFault(newSizeCondition(4, 0.995), valueIteration{maxSweepCount: 1}.solveModel)),
		newLargeSolver("cap of 1,000 above 500 states", injectFault(newSizeCondition(500, 0), valueIteration{maxSweepCount: 1000}.solveModel)),
		newLargeSolver("cap of 5,000 above 50 states", injectFault(newSizeCondition(50, 0), valueIteration{maxSweepCount: 5000}.solveModel)),
		newLargeSolver("threshold ε/100 above 200 states at γ > 0.995",
			injectFault(newSizeCondition(200, 0.995), valueIteration{isConverged: newResidualRule(defaultEpsilon / 100)}.solveModel)),
		newPartialResidualSolver("residual of the first 512 states", 512, func(change []float64) []float64 { return change[:512] }),
		newPartialResidualSolver("residual of full blocks of 64 states", 64, func(change []float64) []float64 { return change[:len(change)/64*64] }),
		newPartialResidualSolver("residual skips state 0 above 100 states", 100, func(change []float64) []float64 { return change[1:] }),
		newLargeSolver("unrolled sum skips one of 23 successors", newActionOperator(func(_ int, action *mdp.Action) {
			if len(action.To) == 23 {
				action.To = action.To[1:]
			}
		}).solveModel),
		newLargeSolver("prunes rows above 32 successors", newActionOperator(func(_ int, action *mdp.Action) {
			if len(action.To) > 32 {
				action.To = slices.DeleteFunc(action.To, func(transition mdp.Transition) bool { return transition.Prob < 1e-6 })
			}
		}).solveModel),
		newLargeSolver("rows truncated to 256 successors", truncateRows(256)),
		newLargeSolver("row offsets in 16 bits", injectFault(func(m *mdp.Model) bool { return len(m.Sparse().Next) >= 1<<16 }, valueIteration{maxSweepCount: 1}.solveModel)),
		newLargeSolver("overwrites repeated successors above 2,000 states", injectFault(newSizeCondition(2000, 0), dropRepeatedSuccessors)).withLimits(3000, 0.9),
		newLargeSolver("rows truncated to 2,048 successors", truncateRows(2048)).withLimits(3000, 0.9),
		newSolver("γ clipped to 0.99999", epsilonClaims, newQueryEditingSolver(func(q *mdp.Query) {
			t := q.Model.Table()
			t.Gamma = min(t.Gamma, 0.99999)
			q.Model = t.MustModel()
		})).withLimits(300, 0.999999),
		newSolver("zero values at γ > 0.995 in float32", float32ValueClaims, newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			if q.Model.Gamma() > 0.995 {
				clear(a.Values)
			}
		})),
	}
}
