package triage

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A featureRemoval is an edit that removes one feature from a query.
type featureRemoval struct {
	description string // the feature and the experiment; completes "The counterexample needs"

	// listEdits returns the alternative edits of q, all of which must pass, or nil if q lacks the feature.
	// An edit that leaves q unchanged is not sent.
	listEdits func(q *mdp.Query) []func(*queryEditor)
}

// featureRemovals is ordered by specificity: many failures need a discount and a reward.
var featureRemovals = []featureRemoval{
	newOutcomeRemoval("a terminated outcome (it passes without the flag)", func(o *mdp.Outcome) { o.Terminated = false }),
	newRowRemoval("a repeated successor (it passes with them merged)", transform.MergeRow),
	newRowRemoval("rewards that depend on the outcome (it passes with equal rewards)", func(outcomes []mdp.Outcome) []mdp.Outcome {
		return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Reward = outcomes[0].Reward })
	}),
	newRemoval("an unavailable action (it passes with all actions available)", func(e *queryEditor) {
		for _, actions := range e.States {
			for a := range actions {
				if actions[a].Outcomes == nil {
					actions[a] = actions[findLastAvailableAction(actions)]
				}
			}
		}
	}),
	newRemoval("a stochastic policy (it passes with a deterministic one)", (*queryEditor).makePoliciesDeterministic),
	newRemoval("a policy that depends on the step (it passes with that of step 0 at every step)", (*queryEditor).repeatFirstPolicy),
	newIndexedRemoval("two successors (it passes with one for each action)", func(q *mdp.Query) int { return q.Model.Stats().MaxRowLength }, func(e *queryEditor, index int) {
		transform.EditRows(e.Table, func(_, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
			return setUniformProbabilities([]mdp.Outcome{outcomes[index%len(outcomes)]})
		})
	}),
	newRewardRemoval("a negative reward (it passes with absolute rewards)", math.Abs, func(reward, maxReward float64) float64 { return reward + 2*maxReward }),
	newRewardRemoval("a positive reward (it passes with all rewards made negative)", func(reward float64) float64 { return min(reward, -reward) },
		func(reward, maxReward float64) float64 { return reward - 2*maxReward }),
	newRemoval("a negative input value (it passes with absolute values)", func(e *queryEditor) {
		for _, v := range e.query.Vectors(mdp.KindValue) {
			copy(v, xslices.Map(v, math.Abs))
		}
	}),
	newRemoval("a single action (it passes with that action duplicated)", (*queryEditor).duplicateSingleAction),
	newIndexedRemoval("two actions (it passes with each action alone)", func(q *mdp.Query) int { return q.Model.Actions() }, func(e *queryEditor, a int) {
		e.removeActions(a+1, len(e.States[0]))
		e.removeActions(0, a)
	}),
	newIndexedRemoval("all its states (it passes with any one removed)", func(q *mdp.Query) int { return q.Model.States() }, func(e *queryEditor, s int) {
		e.removeStates(s, s+1, redirectToSelf)
	}),
	newRemoval("two steps (it passes with the horizon 1)", func(e *queryEditor) { e.query.Horizon = min(e.query.Horizon, 1) }),
	newRemoval("a nonzero input value (it passes with zeros)", func(e *queryEditor) {
		for _, v := range e.query.Vectors(mdp.KindValue) {
			clear(v)
		}
	}),
	newRemoval("its temperature (it passes with τ = 1)", func(e *queryEditor) { e.Temperature = toSign(e.Temperature) }),
	newRemoval("its discount (it passes with γ = 0.5)", func(e *queryEditor) { e.Gamma = 0.5 }),
	newRewardRemoval("the magnitude of its rewards (it passes with rewards of ±1)", toSign, func(reward, maxReward float64) float64 { return reward / maxReward }),
	newRemoval("γ > 0 (it passes with γ = 0)", func(e *queryEditor) { e.Gamma = 0 }),
	newRewardRemoval("a reward of 0 (it passes with 1 instead)", func(reward float64) float64 { return cmp.Or(reward, 1) },
		func(reward, maxReward float64) float64 { return reward + 2*maxReward }),
	newOutcomeRemoval("a nonzero reward (it passes with all rewards 0)", func(o *mdp.Outcome) { o.Reward = 0 }),
	newRemoval("a self-loop (it passes with self-loops terminated)", func(e *queryEditor) {
		transform.EditOutcomes(e.Table, func(s, _ int, o *mdp.Outcome) { o.Terminated = o.Terminated || o.State == s })
	}),
}

func newRemoval(description string, edit func(*queryEditor)) featureRemoval {
	return featureRemoval{description, func(*mdp.Query) []func(*queryEditor) { return []func(*queryEditor){edit} }}
}

func newRowRemoval(description string, edit rowEdit) featureRemoval {
	return newRemoval(description, func(e *queryEditor) {
		transform.EditRows(e.Table, func(_, _ int, outcomes []mdp.Outcome) []mdp.Outcome { return edit(outcomes) })
	})
}

func newOutcomeRemoval(description string, edit func(*mdp.Outcome)) featureRemoval {
	return newRowRemoval(description, func(outcomes []mdp.Outcome) []mdp.Outcome { return transform.EditRow(outcomes, edit) })
}

// newRewardRemoval returns the removal of a feature of the rewards by two edits. mapReward can also change which actions are optimal,
// so a pass after it alone proves nothing. mapAffinely shifts or scales all rewards alike, given their maximum magnitude or 1.
func newRewardRemoval(description string, mapReward func(reward float64) float64, mapAffinely func(reward, maxReward float64) float64) featureRemoval {
	return featureRemoval{description, func(q *mdp.Query) []func(*queryEditor) {
		maxReward := cmp.Or(q.Model.Stats().MaxReward, 1)
		return slices.Concat(
			newOutcomeRemoval(description, func(o *mdp.Outcome) { o.Reward = mapReward(o.Reward) }).listEdits(q),
			newOutcomeRemoval(description, func(o *mdp.Outcome) { o.Reward = mapAffinely(o.Reward, maxReward) }).listEdits(q))
	}}
}

// newIndexedRemoval returns the removal that applies edit with each index below getCount(q), if that count is from 2 to maxCount.
func newIndexedRemoval(description string, getCount func(q *mdp.Query) int, edit func(e *queryEditor, index int)) featureRemoval {
	const maxCount = 8
	return featureRemoval{description, func(q *mdp.Query) []func(*queryEditor) {
		if getCount(q) < 2 || getCount(q) > maxCount {
			return nil
		}
		return xslices.Map(xslices.ListIndices(getCount(q)), func(index int) func(*queryEditor) { return func(e *queryEditor) { edit(e, index) } })
	}}
}

// describeRequiredFeatures returns a message that lists the first features without which the solver passes the counterexample q, or "" if there is none.
// It calls sendQuery until maxTimeoutCount queries have timed out.
func describeRequiredFeatures(ctx context.Context, sendQuery queryFunc, maxTimeoutCount int, contract mdp.Contract, q *mdp.Query) string {
	const maxFeatureCount = 2
	uneditedQuery, err := editQuery(q, func(*queryEditor) {})
	if err != nil || !diagnose.IsSmallQuery(q) {
		return ""
	}
	var descriptions []string
	request, isAborted, timeoutCount := uneditedQuery.MarshalRequest(contract.Accepts), false, 0
	failsAfter := func(edit func(*queryEditor)) bool {
		candidate, err := editQuery(q, edit)
		if isAborted || err != nil || bytes.Equal(candidate.MarshalRequest(contract.Accepts), request) || oracle.Refusal(ctx, contract, candidate) != "" {
			return true
		}
		e, err := sendQuery(ctx, candidate)
		if e.Kind == oracle.Timeout {
			timeoutCount++
		}
		isAborted = err != nil || timeoutCount >= maxTimeoutCount
		return e.Verdict != oracle.Pass
	}
	for _, removal := range featureRemovals {
		if edits := removal.listEdits(q); len(descriptions) < maxFeatureCount && edits != nil && !slices.ContainsFunc(edits, failsAfter) {
			descriptions = append(descriptions, removal.description)
		}
	}
	if descriptions == nil {
		return ""
	}
	return "The counterexample needs " + strings.Join(descriptions, " and ") + "."
}
