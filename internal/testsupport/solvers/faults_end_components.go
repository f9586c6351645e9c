package solvers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// listEndComponentFaults returns solvers at γ = 1 that preprocess the transition graph incorrectly.
// They claim only values, so the suite cannot detect them by their policy.
func listEndComponentFaults() []TestSolver {
	exactValueClaims := mdp.Claims{Values: mdp.Exact, Policy: mdp.None}
	newVariant := func(name string, computeAnswer answerFunc, class mdp.Undiscounted, sign mdp.RewardSign, objective mdp.Objective) TestSolver {
		s := newSolver(fmt.Sprintf("%s, %s, %s rewards", name, objective, sign), exactValueClaims, computeAnswer).withTotalReward(class).withRewardSign(sign)
		if objective == mdp.MustEnd {
			return s.withMustEnd(mdp.TerminationAbsorbing)
		}
		return s
	}
	listMergeVariants := func(name string, shouldMerge func(isForwardReachable, isBackwardReachable bool) bool) []TestSolver {
		return []TestSolver{
			newVariant(name, newComponentMergingSolver(shouldMerge), mdp.FreeLoops, mdp.AnySign, mdp.Total),
			newVariant(name, newComponentMergingSolver(shouldMerge), mdp.FreeLoops, mdp.Nonnegative, mdp.Total),
			newVariant(name, newComponentMergingSolver(shouldMerge), mdp.AnyLoss, mdp.Nonpositive, mdp.MustEnd),
		}
	}
	const infinityFaultName = "infinite successor read as 0"
	return slices.Concat(
		listMergeVariants("end components merged in one SCC", func(isForwardReachable, isBackwardReachable bool) bool {
			return isForwardReachable && isBackwardReachable
		}),
		listMergeVariants("end components merged if connected", func(isForwardReachable, isBackwardReachable bool) bool {
			return isForwardReachable || isBackwardReachable
		}),
		[]TestSolver{
			newVariant(infinityFaultName, readInfinityAsZero, mdp.AnyLoss, mdp.AnySign, mdp.Total),
			newVariant(infinityFaultName, readInfinityAsZero, mdp.AnyLoss, mdp.Nonpositive, mdp.Total),
			newVariant(infinityFaultName, readInfinityAsZero, mdp.AnyLoss, mdp.Nonpositive, mdp.MustEnd),
		},
	)
}

// newComponentMergingSolver returns a solver that gives two states on zero-reward cycles the larger of their values if shouldMerge holds.
// isForwardReachable is whether zero-reward actions can reach secondState from firstState, and isBackwardReachable is the converse.
// Those actions may leave the end component with positive probability.
func newComponentMergingSolver(shouldMerge func(isForwardReachable, isBackwardReachable bool) bool) answerFunc {
	return newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
		isReachable, values := computeZeroRewardClosure(q.Model), slices.Clone(a.Values)
		for firstState := range isReachable {
			for secondState := range isReachable {
				if isReachable[firstState] != nil && isReachable[secondState] != nil && shouldMerge(isReachable[firstState][secondState], isReachable[secondState][firstState]) {
					a.Values[firstState] = max(a.Values[firstState], values[secondState])
				}
			}
		}
	})
}

// computeZeroRewardClosure returns, for each state s of m on a deterministic zero-reward cycle, whether zero-reward
// actions can reach each state from s. The entry is nil for other states and for absorbing states.
func computeZeroRewardClosure(m *mdp.Model) [][]bool {
	isReachable := make([][]bool, m.States())
	for s := range isReachable {
		if !m.IsAbsorbing(s) && markReachableStates(m, s, 1)[s] {
			isReachable[s] = markReachableStates(m, s, math.MaxInt)
		}
	}
	return isReachable
}

// markReachableStates is a breadth-first search from startState over the zero-reward actions of m that have at most maxOutcomeCount outcomes.
func markReachableStates(m *mdp.Model, startState, maxOutcomeCount int) []bool {
	isReachable := make([]bool, m.States())
	for queue := []int{startState}; len(queue) > 0; queue = queue[1:] {
		for a := range m.Actions() {
			outcomes := m.Outcomes(queue[0], a)
			if len(outcomes) > maxOutcomeCount || m.Reward(queue[0], a) != 0 {
				continue
			}
			for _, o := range outcomes {
				if o.Prob > 0 && !o.Terminated && !isReachable[o.State] {
					isReachable[o.State] = true
					queue = append(queue, o.State)
				}
			}
		}
	}
	return isReachable
}

// readInfinityAsZero returns the infinite values correctly, but solves the other states as if
// a transition into a state of value −∞ terminated the episode.
func readInfinityAsZero(ctx context.Context, q *mdp.Query) *mdp.Answer {
	exactAnswer := computeExactAnswer(ctx, q)
	if !slices.Contains(exactAnswer.Values, math.Inf(-1)) {
		return exactAnswer
	}
	a := computeExactAnswer(ctx, transform.MapOutcomes(q, func(_, _ int, o *mdp.Outcome) {
		o.Terminated = o.Terminated || math.IsInf(exactAnswer.Values[o.State], -1)
	}))
	for s, value := range exactAnswer.Values {
		if math.IsInf(value, -1) {
			a.Values[s] = value
		}
	}
	return a
}
