package triage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/mdpconform/mdpconform/internal/base/subprocess"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// The solver time for shrinking a timeout, in which each failing attempt waits for its own timeout, is the lesser of
// timeoutShrinkBudget and timeoutShrinkFactor × [Collector.Timeout].
const (
	timeoutShrinkBudget = 3 * time.Second
	timeoutShrinkFactor = 3
)

// maxFeatureTimeoutCount limits the timeouts in the search for the features that a timeout needs.
const maxFeatureTimeoutCount = 6

const (
	tieCauseID = "cycles-on-ties"
	tieMessage = "The solver does not terminate if optimal actions tie, as when policy iteration alternates between them. " +
		"It answered once the ties were broken, in either direction. Change an action only if another is better by more than a tolerance."
)

// explainTimeout shrinks f, a timeout that the runner has confirmed on a new solver instance, and tests whether ties or other features cause it.
// Its experiments use short timeouts, so they replace the counterexample but never the verdict.
func (c *Collector) explainTimeout(ctx context.Context, solver Solver, f Finding) Finding {
	timer := subprocess.StartTimer(ctx, min(timeoutShrinkBudget, cmp.Or(timeoutShrinkFactor*c.Timeout, timeoutShrinkBudget)), c.RootPIDs...)
	defer timer.Stop()
	r := &reproducer{contract: c.Contract, smallestFailure: f.Exchange, timer: timer}
	r.shrinkQuery(ctx, f.Query, func(q *mdp.Query) bool {
		e, err := c.SendWithMinTimeout(ctx, q)
		f.CallCount++
		r.attemptCount++
		r.isAborted = err != nil
		if e.Kind == oracle.Timeout {
			r.smallestFailure = e
		}
		return e.Kind == oracle.Timeout
	})
	if r.isAborted {
		return f
	}
	if q := r.smallestFailure.Query; q != f.Query {
		f.CallCount++
		if e, err := solver.SendWithShortTimeout(ctx, q); err == nil && e.Kind == oracle.Timeout {
			f.Message += " The counterexample was shrunk with shorter timeouts."
			f.Query = q
			f.Log = cmp.Or(e.Log, f.Log)
		}
	}
	if c.isCausedByTies(ctx, f.Query) {
		f.Causes = []string{tieCauseID}
		f.Diagnosis = []string{tieMessage}
	} else if f.requiredFeatures = c.describeScaleDependence(ctx, f.Query); f.requiredFeatures == "" {
		f.requiredFeatures = describeRequiredFeatures(ctx, c.SendWithMinTimeout, maxFeatureTimeoutCount, c.Contract, f.Query)
	}
	return f
}

// describeScaleDependence returns a message if the solver, which times out on q, passes q with its rewards scaled to at most 1, and otherwise "".
func (c *Collector) describeScaleDependence(ctx context.Context, q *mdp.Query) string {
	maxReward := q.Model.Stats().MaxReward
	if !q.Op.IsIterative() || maxReward <= feasibility.MaxTypicalReward {
		return ""
	}
	scaledQuery, err := editQuery(q, func(e *queryEditor) {
		transform.EditOutcomes(e.Table, func(_, _ int, o *mdp.Outcome) { o.Reward /= maxReward })
	})
	if err != nil || oracle.Refusal(ctx, c.Contract, scaledQuery) != "" {
		return ""
	}
	if e, err := c.SendWithMinTimeout(ctx, scaledQuery); err != nil || e.Verdict != oracle.Pass {
		return ""
	}
	return "The counterexample needs the magnitude of its rewards (it passes with them scaled to at most 1). " +
		"At this magnitude, rounding error can keep the residual above a stopping threshold that is far below the claimed ε."
}

// isCausedByTies reports whether q, on which the solver times out, has tied optimal actions, and whether the solver
// passes once the first tied action of each state is the only optimal one, and also once the last is.
func (c *Collector) isCausedByTies(ctx context.Context, q *mdp.Query) bool {
	if q.Op != mdp.OpSolve || q.IsRegularized() { // a soft policy is continuous at a tie
		return false
	}
	optimalActions := listNearOptimalActions(ctx, q)
	if !slices.ContainsFunc(optimalActions, func(actions []int) bool { return len(actions) > 1 }) {
		return false
	}
	for _, selectAction := range []func([]int) int{slices.Min[[]int], slices.Max[[]int]} {
		tieFreeQuery := c.breakTies(ctx, q, optimalActions, selectAction)
		if tieFreeQuery == nil {
			return false
		}
		if e, err := c.SendWithMinTimeout(ctx, tieFreeQuery); err != nil || e.Verdict != oracle.Pass {
			return false
		}
	}
	return true
}

// listNearOptimalActions returns the actions of each state whose Q* equals V* up to rounding, or nil if the oracle fails.
func listNearOptimalActions(ctx context.Context, q *mdp.Query) (optimalActions [][]int) {
	const relativeTolerance = 1e-12
	answer, err := oracle.Wanted(ctx, q)
	if err != nil {
		return nil
	}
	m := q.Model
	actionValues, _ := answer.GetField("q")
	for row := range slices.Chunk(actionValues, m.Actions()) {
		s, maxValue := len(optimalActions), slices.Max(row)
		optimalActions = append(optimalActions, nil)
		for a, value := range row {
			if m.Available(s, a) && maxValue-value <= relativeTolerance*(math.Abs(maxValue)+m.Stats().MaxReward) {
				optimalActions[s] = append(optimalActions[s], a)
			}
		}
	}
	return optimalActions
}

// breakTies returns q with the reward of each optimal action lowered, except for the action that selectAction returns.
// This preserves V*. If c.Contract refuses the lower rewards, it raises the reward of the selected action. It returns nil if both are refused.
func (c *Collector) breakTies(ctx context.Context, q *mdp.Query, optimalActions [][]int, selectAction func([]int) int) *mdp.Query {
	rewardGap := cmp.Or(q.Model.Stats().MaxReward, 1) / 2
	for _, raisesSelectedAction := range []bool{false, true} {
		tieFreeQuery, err := editQuery(q, func(e *queryEditor) {
			transform.EditRows(e.Table, func(s, a int, outcomes []mdp.Outcome) []mdp.Outcome {
				if len(optimalActions[s]) < 2 || !slices.Contains(optimalActions[s], a) || (a == selectAction(optimalActions[s])) != raisesSelectedAction {
					return outcomes
				}
				return transform.EditRow(outcomes, func(o *mdp.Outcome) {
					if raisesSelectedAction {
						o.Reward += rewardGap
					} else {
						o.Reward -= rewardGap
					}
				})
			})
		})
		if err == nil && oracle.Refusal(ctx, c.Contract, tieFreeQuery) == "" {
			return tieFreeQuery
		}
	}
	return nil
}
