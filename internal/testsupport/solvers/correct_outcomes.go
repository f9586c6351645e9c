package solvers

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// listOutcomeSolvers returns solvers that read outcomes or restricted rewards. Most are correct only on the models that Contract.Accepts allows.
func listOutcomeSolvers() []TestSolver {
	newOutcomeSolver := func(name string, edit func(o *mdp.Outcome)) TestSolver {
		editTable := func(t mdp.Table) { transform.EditOutcomes(t, func(_, _ int, o *mdp.Outcome) { edit(o) }) }
		return newSolver(name, epsilonClaims, newOutcomeOperator(editTable, nil).solveModel).withAnyOutcomes()
	}
	exactOperator, float32Operator := newOutcomeOperator(nil, nil), newOutcomeOperator(nil, roundToFloat32)
	return []TestSolver{
		newOutcomeSolver("table: clips rewards beyond max_reward", func(o *mdp.Outcome) { o.Reward = max(-1000, min(o.Reward, 1000)) }).withMaxReward(1000),
		newSolver("table: textbook", epsilonClaims, exactOperator.solveModel).withAnyOutcomes(),
		newSolver("table: in place", epsilonClaims, exactOperator.bindIteration(valueIteration{isInPlace: true})).withAnyOutcomes(),
		newSolver("table: float32", float32Claims, float32Operator.bindIteration(valueIteration{isConverged: isFloat32EpsilonOptimal})).withAnyOutcomes(),
		newOutcomeSolver("table: ignores terminated into absorbing states", func(o *mdp.Outcome) { o.Terminated = false }).
			withOutcomes(mdp.RewardsOnTransitions, mdp.TerminationAbsorbing),
		newSolver("table: zeroes absorbing states", epsilonClaims, newOutcomeOperator(zeroTerminalStates, nil).solveModel).
			withOutcomes(mdp.RewardsOnActions, mdp.TerminationAbsorbing),
		newSolver("table: reads one reward per state", epsilonClaims, newOutcomeOperator(copyFirstRewards, nil).solveModel).
			withOutcomes(mdp.RewardsOnStates, mdp.TerminationAny),
		newOutcomeSolver("table: absolute rewards", func(o *mdp.Outcome) { o.Reward = math.Abs(o.Reward) }).withRewardSign(mdp.Nonnegative),
		newSolver("costs on states, policy only", policyClaims, valueIteration{}.solveModel).
			withOutcomes(mdp.RewardsOnStates, mdp.TerminationNone).withRewardSign(mdp.Nonpositive),
		newSolver("table: every op, ignores terminated", exactClaims, newQueryMappingSolver(transform.ClearTerminated)).
			withOps(mdp.Ops()...).withOutcomes(mdp.RewardsOnTransitions, mdp.TerminationAbsorbing),
		newSolver("table: every op, expected rewards", exactClaims, newQueryMappingSolver(transform.AverageRewards)).withOps(mdp.Ops()...).withAnyOutcomes(),
		newSolver("table: error of exactly ε", epsilonClaims, newMaxErrorSolver(defaultEpsilon)).withOps(mdp.OpSolve, mdp.OpEvaluate, mdp.OpOccupancy).withAnyOutcomes(),
	}
}

// zeroTerminalStates makes each successor of a terminated outcome of t terminate with reward 0.
func zeroTerminalStates(t mdp.Table) {
	isTerminal := markTerminalStates(t)
	transform.EditRows(t, func(s, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
		if isTerminal[s] {
			return []mdp.Outcome{{Prob: 1, Terminated: true}}
		}
		return outcomes
	})
}

// copyFirstRewards sets the reward of each outcome of t to the reward of the first outcome of its state.
func copyFirstRewards(t mdp.Table) {
	transform.EditOutcomes(t, func(s, _ int, o *mdp.Outcome) {
		firstAction := slices.IndexFunc(t.States[s], func(action mdp.Action) bool { return action.Outcomes != nil })
		o.Reward = t.States[s][firstAction].Outcomes[0].Reward
	})
}
