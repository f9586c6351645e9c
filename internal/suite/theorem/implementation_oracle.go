package theorem

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/oracle"
)

// panicOnError panics if err is not nil. It is used for errors that a valid instance cannot cause.
func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

// newFloatOracle returns the oracle in float64 intervals. It supplies the ops that a solver does
// not support. Instances have at most five states, so its calls need no cancellation.
func newFloatOracle() *implementation {
	impl := newBaseImplementation()
	impl.oracle = impl
	impl.parseDecimal = func(x float64) interval { return newInterval(x, 0) }
	solveModel := func(m *intervalModel) oracle.Certified {
		solution, err := oracle.Solve(context.Background(), m.toFloatModel(), 0)
		panicOnError(err)
		return solution
	}
	impl.computeOptimalValues = func(m *intervalModel) vector {
		solution := solveModel(m)
		return newIntervalVector(solution.Values, solution.ErrorBound+boundRoundingError(m, nil, solution.Values))
	}
	impl.computeOptimalPolicy = func(m *intervalModel) (vector, interval) {
		solution := solveModel(m)
		return m.toPolicyVector(solution.Policy), newInterval(2*(solution.ErrorBound+boundRoundingError(m, nil, solution.Values)), 0)
	}
	impl.evaluatePolicy = func(m *intervalModel, pi vector) vector {
		v, err := oracle.Evaluate(context.Background(), m.toFloatModel(), m.toFloatMatrix(pi), 0)
		panicOnError(err)
		return newIntervalVector(v.Values, v.ErrorBound+boundRoundingError(m, pi, v.Values))
	}
	impl.computeOccupancy = func(m *intervalModel, pi, startDistribution vector) vector {
		d, errorBound, err := oracle.Occupancy(context.Background(), m.toFloatModel(), m.toFloatMatrix(pi), startDistribution.toMidpoints(), 0)
		panicOnError(err)
		return newIntervalVector(toPairEntries(m, d), errorBound+4*float64(len(m.pairs)+8)*ulp/m.oneMinusGamma.mid)
	}
	impl.applyBackup = func(m *intervalModel, pi, v vector) vector {
		if pi == nil {
			return m.maximiseOverActions(m.computeLookahead(v))
		}
		return m.averageOverActions(pi, m.computeLookahead(v))
	}
	impl.computeGreedyPolicy = func(m *intervalModel, v vector) (vector, interval) {
		q := m.computeLookahead(v)
		maxQ := m.broadcastToPairs(m.maximiseOverActions(q))
		pi := m.toPolicyVector(m.selectActions(m.selectLastActions(), func(i int) bool { return q[i].mid >= maxQ[i].mid }))
		return pi, m.maximiseOverActions(q).sub(m.averageOverActions(pi, q)).max()
	}
	impl.solveFiniteHorizon = func(m *intervalModel, stepCount int, v vector) vector {
		for range stepCount {
			v = impl.applyBackup(m, nil, v)
		}
		return v
	}
	impl.computeFiniteOccupancy = (*intervalModel).sumStepDistributions
	impl.solveLP = impl.solveLPByPolicy
	return impl
}

// boundRoundingError bounds the change in the values v caused by rounding m and pi to float64.
func boundRoundingError(m *intervalModel, pi vector, v []float64) float64 {
	magnitude := m.listRewards().computeSupNorm().toMidRadius().mid + certificate.ComputeMaxNorm(v)
	relativeError := 4 * (float64(m.stateCount+8)*ulp + float64(m.actionCount)*pi.computeMaxRadius())
	return (2*m.listRewards().computeMaxRadius() + relativeError*magnitude) / m.oneMinusGamma.mid
}

// solveLPByPolicy derives the primal and dual solutions from an optimal policy.
func (impl *implementation) solveLPByPolicy(m *intervalModel, startDistribution vector) lpSolution {
	pi, gapBound := impl.computeOptimalPolicy(m)
	return lpSolution{impl.computeOccupancy(m, pi, startDistribution), impl.computeOptimalValues(m), gapBound, true}
}
