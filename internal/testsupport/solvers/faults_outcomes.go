package solvers

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
)

// listTerminationFaults returns solvers that handle terminated outcomes incorrectly.
func listTerminationFaults() []TestSolver {
	faults := faulty.ListFaults()
	finalRewardFault := faults[slices.IndexFunc(faults, func(f faulty.Fault) bool { return f.Cause == "drops-final-reward" })]
	skipTerminalStates := newResidualSkippingSolver(func(t mdp.Table, s int) bool { return !hasOutcome(t.States[s], false) })
	skipTerminatingStates := newResidualSkippingSolver(func(t mdp.Table, s int) bool { return hasOutcome(t.States[s], true) })
	skipTerminalSuccessors := newResidualSkippingSolver(func(t mdp.Table, s int) bool { return markTerminalStates(t)[s] })
	return []TestSolver{
		newSolver("table: residual skips terminal states", epsilonClaims, skipTerminalStates).withAnyOutcomes(),
		newSolver("table: residual skips terminal states, with costs on states", epsilonClaims, skipTerminalStates).
			withOutcomes(mdp.RewardsOnStates, mdp.TerminationAny).withRewardSign(mdp.Nonpositive),
		newSolver("residual skips terminal states", epsilonClaims, skipTerminalStates).withAnyOutcomes().withTotalReward(mdp.Transient),
		newOperatorSolver("table: drops the final reward into absorbing states", finalRewardFault).
			withOutcomes(mdp.RewardsOnActions, mdp.TerminationAbsorbing).withRewardSign(mdp.Nonpositive),
		newSolver("table: residual skips successors of terminated outcomes", epsilonClaims, skipTerminalSuccessors).withAnyOutcomes(),
		newSolver("table: residual skips states with terminated outcomes", epsilonClaims, skipTerminatingStates).withAnyOutcomes(),
		newSolver("table: residual skips states that terminate into absorbing states", epsilonClaims, skipTerminatingStates).
			withOutcomes(mdp.RewardsOnTransitions, mdp.TerminationAbsorbing),
	}
}

// hasOutcome reports whether any of actions has an outcome whose Terminated equals isTerminated.
func hasOutcome(actions []mdp.Action, isTerminated bool) bool {
	return slices.ContainsFunc(actions, func(action mdp.Action) bool {
		return slices.ContainsFunc(action.Outcomes, func(o mdp.Outcome) bool { return o.Terminated == isTerminated })
	})
}

// newResidualSkippingSolver returns value iteration over outcomes whose stopping rule ignores each state s with isSkipped(t, s).
func newResidualSkippingSolver(isSkipped func(t mdp.Table, s int) bool) answerFunc {
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		t := q.Model.OutcomeTable()
		skippedStates := slices.DeleteFunc(xslices.ListIndices(len(t.States)), func(s int) bool { return !isSkipped(t, s) })
		vi := valueIteration{isConverged: func(s sweep) bool {
			for _, state := range skippedStates {
				s.change[state] = 0
			}
			return isEpsilonOptimal(s)
		}}
		return newOutcomeOperator(nil, nil).bindIteration(vi)(ctx, q)
	}
}

// listRestrictedRewardFaults returns faulty solvers that accept only rewards on states, or only rewards of one sign.
func listRestrictedRewardFaults() []TestSolver {
	solveWithTieTolerance := tableOperator{selectAction: newTieSelector(1e-5, 0)}.solveModel
	return []TestSolver{
		newSolver("rewards on states: threshold without 1−γ", epsilonClaims, valueIteration{isConverged: newResidualRule(defaultEpsilon)}.solveModel).
			withOutcomes(mdp.RewardsOnStates, mdp.TerminationNone),
		newSolver("rewards on states: tie tolerance", policyClaims, solveWithTieTolerance).
			withOutcomes(mdp.RewardsOnStates, mdp.TerminationNone).withRewardSign(mdp.Nonnegative),
		newSolver("costs only: tie tolerance", policyClaims, solveWithTieTolerance).
			withOutcomes(mdp.RewardsOnActions, mdp.TerminationNone).withRewardSign(mdp.Nonpositive),
	}
}
