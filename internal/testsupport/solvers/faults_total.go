package solvers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listTotalRewardFaults returns one solver for each known failure mode of solvers at γ = 1.
func listTotalRewardFaults() []TestSolver {
	const assumedHorizon = 2000
	largeEpsilonClaims := mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 0.01}
	clipValues := newValueMappingSolver(func(x float64) float64 { return max(-1e9, min(x, 1e9)) })
	pruneOutcomes := newQueryMappingSolver(func(q *mdp.Query) *mdp.Query {
		return transform.MapRows(q, func(_, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
			return slices.DeleteFunc(outcomes, func(o mdp.Outcome) bool { return o.Prob < 2e-7 })
		})
	})
	isRelativeChangeSmall := func(s sweep) bool {
		return floats.EqualFunc(s.change, s.values, func(change, value float64) bool { return math.Abs(change) <= 1e-8*math.Abs(value) })
	}
	return []TestSolver{
		newSolver("improper greedy policy", exactClaims, newAnswerEditingSolver(setGreedyPolicy)).withTotalReward(mdp.FreeLoops),
		newSolver("incorrect fixed point", epsilonValueClaims, newTotalRewardIteration(newResidualRule(1e-13), nil)).withTotalReward(mdp.FreeLoops),
		newSolver("residual as error bound", epsilonClaims, newTotalRewardIteration(newResidualRule(defaultEpsilon), nil)).withTotalReward(mdp.Transient),
		newSolver("relative stopping rule", epsilonClaims, newTotalRewardIteration(isRelativeChangeSmall, nil)).withTotalReward(mdp.Transient),
		newSolver("relative improvement tolerance", epsilonClaims, newTotalRewardPolicyIteration(1e-7, reference.EvaluateTotal)).withTotalReward(mdp.Transient),
		newSolver("stops on a low-cost cycle", largeEpsilonClaims, newTotalRewardIteration(newResidualRule(0.01/assumedHorizon), nil)).
			withTotalReward(mdp.ShortestPath).withRewardSign(mdp.Nonpositive),
		newSolver("−∞ as finite", exactClaims, clipValues).withTotalReward(mdp.AnyLoss),
		newSolver("+∞ as finite", exactClaims, clipValues).withTotalReward(mdp.Unbounded).withRewardSign(mdp.Nonnegative),
		newSolver("policy iteration stops at a suboptimal fixed point", exactClaims, newTotalRewardPolicyIteration(1e-14, reference.EvaluateTotal)).
			withTotalReward(mdp.FreeLoops).withRewardSign(mdp.Nonpositive),
		newSolver("improper initial policy", exactClaims, newTotalRewardPolicyIteration(1e-14, evaluateNonterminalStates)).withTotalReward(mdp.ShortestPath),
		newSolver("singular system at absorbing states", exactClaims, newTotalRewardPolicyIteration(1e-14, evaluateAllStates)).withTotalReward(mdp.Transient),
		newSolver("greedy on infinite values", exactClaims, newAnswerEditingSolver(setGreedyActionsAtInfinity)).withTotalReward(mdp.Unbounded).withRewardSign(mdp.Nonnegative),
		newSolver("relative stopping rule at 0", exactClaims, newAnswerEditingSolver(failOnZeroValueSelfLoop)).withTotalReward(mdp.Transient).withRewardSign(mdp.Nonpositive),
		newSolver("prunes rare outcomes", exactClaims, pruneOutcomes).withTotalReward(mdp.Transient),
		newSolver("undeclared float32", epsilonClaims, newTotalRewardIteration(newResidualRule(1e-10), roundToFloat32)).
			withTotalReward(mdp.Transient).withRewardSign(mdp.Nonnegative),
		newSolver("undeclared must_end objective", exactClaims, newQueryMappingSolver(transform.ToMustEnd)).withTotalReward(mdp.FreeLoops),
	}
}

// setGreedyPolicy replaces the policy of a with the first greedy actions on a.Values.
func setGreedyPolicy(q *mdp.Query, a *mdp.Answer) {
	a.Policy.Actions = computeGreedyPolicy(q.Model, a.Values)
}

// setGreedyActionsAtInfinity selects the last greedy action in each state whose value is +∞.
func setGreedyActionsAtInfinity(q *mdp.Query, a *mdp.Answer) {
	for s, value := range a.Values {
		if math.IsInf(value, 1) {
			a.Policy.Actions[s] = slices.Max(reference.GreedyActions(reference.Q(q.Model, a.Values), 0)[s])
		}
	}
}

// failOnZeroValueSelfLoop replaces a with an error if a nonabsorbing state has the value 0 and a self-loop under the policy.
// There a lower bound converges to 0 geometrically, and never satisfies a relative stopping rule.
func failOnZeroValueSelfLoop(q *mdp.Query, a *mdp.Answer) {
	for s, action := range a.Policy.Actions {
		if successors, _ := q.Model.Row(s, action); a.Values[s] == 0 && !q.Model.IsAbsorbing(s) && slices.Contains(successors, int32(s)) {
			*a = *newErrorAnswer("no convergence")
			return
		}
	}
}
