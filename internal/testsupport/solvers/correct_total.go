package solvers

import (
	"context"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// listTotalRewardSolvers returns solvers at γ = 1 that are correct for their class of models. Most are incorrect for the next larger class.
func listTotalRewardSolvers() []TestSolver {
	totalRewardOps := slices.DeleteFunc(mdp.Ops(), func(op mdp.Op) bool { return !op.Supports(mdp.CriterionTotal) })
	float32ResidualClaims := mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: 1e-3, Precision: mdp.Float32}
	solveByIteration := newTotalRewardIteration(newResidualRule(defaultEpsilon), nil)
	return []TestSolver{
		newSolver("textbook", residualClaims, solveByIteration).withOps(mdp.OpSolve, mdp.OpEvaluate).withTotalReward(mdp.ShortestPath),
		newSolver("textbook, nonnegative rewards", residualValueClaims, solveByIteration).withTotalReward(mdp.FreeLoops).withRewardSign(mdp.Nonnegative),
		newSolver("textbook with dead ends removed", residualValueClaims, iterateFiniteStates).withTotalReward(mdp.AnyLoss).withRewardSign(mdp.Nonpositive),
		newSolver("exact under a residual claim", residualClaims, computeExactAnswer).withOps(mdp.OpSolve, mdp.OpEvaluate).withTotalReward(mdp.Unbounded),
		newSolver("textbook, must_end", residualClaims, solveByIteration).withTotalReward(mdp.ShortestPath).withMustEnd(mdp.TerminationAbsorbing),
		newSolver("textbook in float32", float32ResidualClaims, newTotalRewardIteration(newResidualRule(float32ResidualClaims.Epsilon), roundToFloat32)).withTotalReward(mdp.ShortestPath),
		newSolver("threshold 1e-11, nonnegative rewards", epsilonValueClaims, newTotalRewardIteration(newResidualRule(1e-11), nil)).
			withTotalReward(mdp.FreeLoops).withRewardSign(mdp.Nonnegative),
		newSolver("policy iteration from any policy", exactClaims, newTotalRewardPolicyIteration(1e-15, evaluateNonterminalStates)).withTotalReward(mdp.Transient),
		newSolver("every op", exactClaims, computeExactAnswer).withOps(totalRewardOps...).withTotalReward(mdp.Unbounded).withAnyOutcomes(),
		newSolver("every op, must_end", exactClaims, computeExactAnswer).withOps(totalRewardOps...).withTotalReward(mdp.AnyLoss).withMustEnd(mdp.TerminationAny),
		newSolver("rewards on states", epsilonClaims, computeExactAnswer).
			withTotalReward(mdp.FreeLoops).withOutcomes(mdp.RewardsOnStates, mdp.TerminationNone).withRewardSign(mdp.Nonpositive),
		newSolver("error of 0.999ε", epsilonClaims, newValueMappingSolver(func(x float64) float64 { return x + 0.999*defaultEpsilon })).
			withOps(mdp.OpSolve, mdp.OpEvaluate).withTotalReward(mdp.AnyLoss),
	}
}

// iterateFiniteStates is value iteration from −∞ in the states whose optimal value is −∞, and from 0 in the others.
func iterateFiniteStates(ctx context.Context, q *mdp.Query) *mdp.Answer {
	optimalValues := computeExactAnswer(ctx, q).Values
	vi := valueIteration{isConverged: newResidualRule(defaultEpsilon), maxSweepCount: math.MaxInt, getInitialValue: func(s int) float64 {
		if math.IsInf(optimalValues[s], -1) {
			return optimalValues[s]
		}
		return 0
	}}
	return &mdp.Answer{Values: vi.runSweeps(ctx, q.Model, newReferenceBackup(q, nil)).Values}
}
