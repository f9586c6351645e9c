package transform

import "github.com/mdpconform/mdpconform/mdp"

// SimplifyOutcomes removes from the long-form query q the features that accepts excludes, and preserves its values.
// changeDescriptions describes each transformation. If accepts already includes q, or would not include the result, it returns q and nil.
func SimplifyOutcomes(q *mdp.Query, accepts mdp.Accepts) (simplifiedQuery *mdp.Query, changeDescriptions []string) {
	accepts = accepts.WithDefaults()
	if !q.Op.HasModel() || !q.Model.HasOutcomes() || accepts.Refusal(q) == "" {
		return q, nil
	}
	simplifiedQuery = q
	applyTransformIf := func(isNeeded bool, transform func(*mdp.Query) *mdp.Query, description string) {
		if isNeeded {
			simplifiedQuery = transform(simplifiedQuery)
			changeDescriptions = append(changeDescriptions, description)
		}
	}
	removesTermination := q.Model.Stats().HasTermination && q.Model.Objective() == mdp.Total && accepts.Termination == mdp.TerminationNone
	applyTransformIf(removesTermination && q.DependsOnTermination(), addTerminalState, "an absorbing state instead of terminated outcomes (accepts.termination)")
	applyTransformIf(removesTermination && !q.DependsOnTermination(), ClearTerminated, "no terminated outcomes (accepts.termination)")
	applyTransformIf(q.Model.Stats().HasOutcomeRewards && accepts.Rewards != mdp.RewardsOnTransitions, AverageRewards, "mean rewards (accepts.rewards)")
	applyTransformIf(!accepts.RepeatedSuccessors && simplifiedQuery.Model.HasRepeatedSuccessors(), MergeRepeatedSuccessors, "merged outcomes (accepts.repeated_successors)")
	if accepts.Refusal(simplifiedQuery) != "" {
		return q, nil
	}
	return simplifiedQuery, changeDescriptions
}

// addTerminalState redirects the terminated outcomes of q to a new zero-reward absorbing state.
// Every action is available there. In a regularized query, a reward cancels the regularization term of that state.
func addTerminalState(q *mdp.Query) *mdp.Query {
	if !q.Model.IsRegularized() {
		return extendQuery(q, q.Model.WithEndState())
	}
	hardModel := SetRegularization(q, mdp.Regularization{}).Model
	extendedQuery := SetRegularization(extendQuery(q, hardModel.WithEndState()), q.Model.Sparse().Regularization)
	if !q.IsRegularized() {
		return extendedQuery
	}
	terms := ComputeAbsorbingTerms(extendedQuery)
	clear(terms[:q.Model.States()])
	return SubtractStateTerms(extendedQuery, terms)
}
