package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// listStoppingFaults returns solvers whose stopping rule does not imply their claims.
func listStoppingFaults() []TestSolver {
	newRuleSolver := func(name string, claims mdp.Claims, isConverged func(sweep) bool) TestSolver {
		return newSolver(name, claims, valueIteration{isConverged: isConverged}.solveModel)
	}
	return []TestSolver{
		newRuleSolver("span test leaves a constant", epsilonClaims, isSpanBelowThreshold),
		newSolver("span test on in-place sweeps", policyClaims, valueIteration{isInPlace: true, isConverged: isSpanBelowThreshold}.solveModel),
		newSolver("span bounds on in-place sweeps", epsilonClaims, valueIteration{isInPlace: true, isConverged: isSpanBelowThreshold, postprocessValues: extrapolateValues}.solveModel),
		newRuleSolver("threshold without (1-γ)/γ", epsilonClaims, newResidualRule(defaultEpsilon)),
		newRuleSolver("threshold without (1-γ)/γ, policy only", policyClaims, newResidualRule(defaultEpsilon)),
		newRuleSolver("threshold times 4", epsilonClaims, func(s sweep) bool { return s.isBelowThreshold(s.computeResidual() / 4) }),
		newRuleSolver("threshold times 2", epsilonClaims, func(s sweep) bool { return s.isBelowThreshold(s.computeResidual() / 2) }),
		newRuleSolver("policy unchanged for one sweep", policyClaims, func(s sweep) bool { return !s.hasPolicyChanged }),
		newRuleSolver("maximum signed change", epsilonClaims, func(s sweep) bool { return s.isBelowThreshold(slices.Max(s.change)) }),
		newRuleSolver("mean change", epsilonClaims, func(s sweep) bool { return s.isBelowThreshold(floats.Norm(s.change, 1) / float64(len(s.change))) }),
		newRuleSolver("sum of signed changes", epsilonClaims, func(s sweep) bool { return s.isBelowThreshold(math.Abs(floats.Sum(s.change))) }),
		newRuleSolver("residual of the first state", residualClaims, func(s sweep) bool { return math.Abs(s.change[0]) < defaultEpsilon }),
		newRuleSolver("residual skips the last state", residualClaims, func(s sweep) bool {
			return computeMaxNorm(s.change[:max(1, len(s.change)-1)]) < defaultEpsilon
		}),
		newRuleSolver("relative residual", residualClaims, func(s sweep) bool { return s.computeResidual() <= defaultEpsilon*max(1, computeMaxNorm(s.values)) }),
		newRuleSolver("squared residual", residualClaims, func(s sweep) bool { return s.computeResidual()*s.computeResidual() < defaultEpsilon }),
		newRuleSolver("absolute tolerance under an exact claim", exactClaims, newResidualRule(1e-13)),
		newRuleSolver("logarithm of a zero span", spanClaims, func(s sweep) bool {
			if s.computeSpan() == 0 {
				panic("math domain error")
			}
			return isSpanBelowThreshold(s)
		}),
		newSolver("silent cap of 250", epsilonClaims, valueIteration{maxSweepCount: 250}.solveModel),
		newSolver("silent cap of 10,000", epsilonClaims, valueIteration{maxSweepCount: 10_000}.solveModel),
		newSolver("cycles on ties", exactClaims, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			if q.Model.Stats().MaxReward == 0 {
				<-ctx.Done()
			}
			return computeExactAnswer(ctx, q)
		}),
		newSolver("cap of 100 above 200 states", epsilonClaims, injectFault(newSizeCondition(200, 0), valueIteration{maxSweepCount: 100}.solveModel)),
	}
}
