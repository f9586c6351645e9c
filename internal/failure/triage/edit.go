package triage

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A queryEditor holds an editable copy of a query, which may be invalid. Its Table replaces query.Model, and uses Outcomes.
type queryEditor struct {
	mdp.Table
	query *mdp.Query
}

// editQuery returns a copy of q with edit applied, or an error if the copy is invalid.
func editQuery(q *mdp.Query, edit func(*queryEditor)) (result *mdp.Query, err error) {
	e := queryEditor{q.Model.OutcomeTable(), q.Clone()}
	edit(&e)
	if e.query.Model, err = e.Model(); err != nil {
		return nil, err
	}
	e.query.PolicyFractions = nil
	e.query.Policies = e.query.Policies[:min(len(e.query.Policies), e.query.Horizon)]
	return e.query, e.query.Validate()
}

// A redirectionMode specifies how a transition into a removed state is replaced.
type redirectionMode int

const (
	redirectToSelf      redirectionMode = iota // by a self-loop
	redirectToSuccessor                        // by a transition to the first successor of the removed state's last available action
	redirectWithReward                         // as redirectToSuccessor, with that successor's reward and termination
)

// removeStates removes the states startIndex ≤ s < endIndex.
func (e *queryEditor) removeStates(startIndex, endIndex int, mode redirectionMode) {
	isRemoved := func(s int) bool { return s >= startIndex && s < endIndex }
	transform.EditRows(e.Table, func(s, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
		if isRemoved(s) {
			return outcomes
		}
		return transform.EditRow(e.redirectOutcomes(s, outcomes, isRemoved, mode), func(o *mdp.Outcome) {
			if o.State >= endIndex {
				o.State -= endIndex - startIndex
			}
		})
	})
	e.Labels = mdp.Labels{}
	transform.RemapInputs(e.query, slices.Delete(xslices.ListIndices(len(e.States)), startIndex, endIndex))
	e.States = slices.Delete(e.States, startIndex, endIndex)
	for _, distribution := range e.query.Vectors(mdp.KindProbability) {
		normalizeDistribution(distribution, 0)
	}
}

// redirectOutcomes returns outcomes, a row of state s, with each transition into a removed state replaced. It merges
// a redirected outcome with an equal successor, but preserves other repeated successors, which may trigger the failure.
func (e *queryEditor) redirectOutcomes(s int, outcomes []mdp.Outcome, isRemoved func(int) bool, mode redirectionMode) []mdp.Outcome {
	extraReward := 0.0
	result := slices.DeleteFunc(slices.Clone(outcomes), func(o mdp.Outcome) bool { return isRemoved(o.State) })
	for _, o := range outcomes {
		if !isRemoved(o.State) {
			continue
		}
		successor := e.States[o.State][findLastAvailableAction(e.States[o.State])].Outcomes[0]
		o.State = successor.State
		if mode == redirectToSelf || isRemoved(o.State) {
			o.State = s
		}
		if mode == redirectWithReward && !o.Terminated {
			extraReward += o.Prob * successor.Reward
			o.Terminated = successor.Terminated
		}
		result = transform.InsertOutcome(result, o)
	}
	return transform.EditRow(result, func(o *mdp.Outcome) { o.Reward += extraReward })
}

// removeActions removes the actions startIndex ≤ a < endIndex. If no available action of a state remains,
// the state's last available action becomes action 0.
func (e *queryEditor) removeActions(startIndex, endIndex int) {
	for s, actions := range e.States {
		fallbackAction := actions[findLastAvailableAction(actions)]
		e.States[s] = slices.Delete(actions, startIndex, endIndex)
		if findLastAvailableAction(e.States[s]) < 0 {
			e.States[s][0] = fallbackAction
		}
		for _, pi := range e.query.ListInputPolicies() {
			pi[s] = slices.Delete(pi[s], startIndex, endIndex)
			normalizeDistribution(pi[s], findLastAvailableAction(e.States[s]))
		}
	}
	e.Labels = mdp.Labels{}
}

// duplicateSingleAction adds a copy of the action of each state, which no policy takes, if there is only one action.
func (e *queryEditor) duplicateSingleAction() {
	if len(e.States[0]) > 1 {
		return
	}
	for s, actions := range e.States {
		e.States[s] = append(actions, actions[0])
		for _, pi := range e.query.ListInputPolicies() {
			pi[s] = []float64{1, 0}
		}
	}
	e.Labels = mdp.Labels{}
}

// findLastAvailableAction returns the index of the last available element of actions, or −1.
func findLastAvailableAction(actions []mdp.Action) int {
	for a, action := range slices.Backward(actions) {
		if action.Outcomes != nil {
			return a
		}
	}
	return -1
}

// normalizeDistribution scales probs so that it sums to 1. If every element is 0, it sets probs[fallbackIndex] to 1.
func normalizeDistribution(probs []float64, fallbackIndex int) {
	if floats.Max(transform.NormalizeWeights(probs)) == 0 {
		probs[fallbackIndex] = 1
	}
}
