package generate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// A mutator derives each query of a sequence from the previous query.
type mutator struct {
	caseSpec
	rng         *rand.Rand
	query       *mdp.Query
	table       mdp.Table // replaces query.Model after a mutation
	stateIndex  int       // the state that a local mutation changes
	rewardDelta float64   // the size of a reward change: the largest reward, or twice a detectable gap
}

var mutations = []func(*mutator){
	func(*mutator) {}, // repeats the query
	(*mutator).increaseStateRewards,
	(*mutator).makeWorstActionOptimal,
	(*mutator).replaceSuccessors,
	(*mutator).perturbProbabilities,
	(*mutator).perturbDiscount,
	(*mutator).swapRewards,
	(*mutator).swapActions,
	(*mutator).swapRows,
	(*mutator).changeInput,
	(*mutator).negateRewards,
	(*mutator).removeBestAction,
	(*mutator).replaceModel,
	(*mutator).increaseStepCosts,
	(*mutator).moveUnavailableActions,
	(*mutator).replaceDiscount,
}

// applyMutation replaces mut.query by a mutated copy, and returns the copy.
func (mut *mutator) applyMutation(mutate func(*mutator)) *mdp.Query {
	mut.query = mut.query.Clone()
	mut.table = mut.query.Model.Table()
	stateCount := len(mut.table.States)
	mut.stateIndex = max(min(1, stateCount-1), chooseElement(mut.rng, stateCount-1, stateCount/2, mut.rng.IntN(stateCount))) // state 0 may be terminal
	mutate(mut)
	mut.query.Model = mut.table.MustModel()
	return mut.query
}

func (mut *mutator) getActions() []mdp.Action { return mut.table.States[mut.stateIndex] }

// getNeighborActions returns the actions of the state before mut.stateIndex, or of the last state if mut.stateIndex is 0 or 1.
func (mut *mutator) getNeighborActions() []mdp.Action {
	if mut.stateIndex > 1 {
		return mut.table.States[mut.stateIndex-1]
	}
	return mut.table.States[len(mut.table.States)-1]
}

// computeRelativeDelta returns the change of a probability that is comparable to the reward change mut.rewardDelta.
func (mut *mutator) computeRelativeDelta() float64 {
	return min(0.5, 20*mut.rewardDelta/mut.query.Model.Stats().MaxReward)
}

// findExtremeActions returns the best and the worst available action of mut.stateIndex, and the difference of their action values.
// The action values are for the query's value vector, or for V* if it has none.
func (mut *mutator) findExtremeActions() (bestAction, worstAction *mdp.Action, actionValueGap float64) {
	m, v := mut.query.Model, slices.Concat(mut.query.Vectors(mdp.KindValue)...)
	if v == nil {
		v = must(oracle.Solve(context.Background(), m, 0)).Values
	}
	q, actions := reference.Q(m, v)[mut.stateIndex], listAvailableActions(m, mut.stateIndex)
	compareValues := func(a, b int) int { return cmp.Compare(q[a], q[b]) }
	bestActionIndex, worstActionIndex := slices.MaxFunc(actions, compareValues), slices.MinFunc(actions, compareValues)
	return &mut.getActions()[bestActionIndex], &mut.getActions()[worstActionIndex], q[bestActionIndex] - q[worstActionIndex]
}

func (mut *mutator) increaseStateRewards() {
	for _, action := range iterateActions(mut.getActions()) {
		action.Reward += mut.rewardDelta
	}
}

// makeWorstActionOptimal increases the reward of the worst action until it is optimal by mut.rewardDelta.
func (mut *mutator) makeWorstActionOptimal() {
	_, worstAction, actionValueGap := mut.findExtremeActions()
	worstAction.Reward += actionValueGap + mut.rewardDelta
}

// removeBestAction makes the best action unavailable if that is possible, and otherwise makes it the worst.
func (mut *mutator) removeBestAction() {
	bestAction, _, actionValueGap := mut.findExtremeActions()
	bestAction.Reward -= actionValueGap + mut.rewardDelta
	if mut.contract.Accepts.UnavailableActions && len(listAvailableActions(mut.query.Model, mut.stateIndex)) > 1 && mut.query.Policy == nil {
		*bestAction = mdp.Action{}
	}
}

// swapActions changes the optimal policy and preserves the optimal values.
func (mut *mutator) swapActions() {
	bestAction, worstAction, _ := mut.findExtremeActions()
	*bestAction, *worstAction = *worstAction, *bestAction
}

// replaceSuccessors changes the first transition of each stochastic row, since the last may lead to the terminal state.
func (mut *mutator) replaceSuccessors() {
	for _, action := range mut.getActions() {
		candidateStates := xslices.FilterIndices(len(mut.table.States), func(s int) bool { return !hasSuccessor(action.To, s) })
		if len(action.To) > 1 && len(candidateStates) > 0 {
			action.To[0].State = chooseElement(mut.rng, candidateStates...)
		}
	}
}

func (mut *mutator) perturbProbabilities() {
	for _, action := range mut.getActions() {
		if len(action.To) > 1 {
			moveProbability(action.To, 0, 1, min(action.To[0].Prob/2, mut.computeRelativeDelta()))
		}
	}
}

func (mut *mutator) perturbDiscount() {
	gamma, discountDelta := mut.table.Gamma, mut.computeRelativeDelta()/chooseElement(mut.rng, 10.0, 2000)
	mut.table.Gamma = clampGamma(mut.contract.Accepts, gamma-discountDelta)
	if mut.table.Gamma == gamma {
		mut.table.Gamma = clampGamma(mut.contract.Accepts, gamma+discountDelta*(1-gamma))
	}
}

// replaceDiscount sets γ to 0.9 if it is below 0.5, and otherwise to 0.1, to change the optimal policy.
func (mut *mutator) replaceDiscount() {
	gamma := 0.1
	if mut.table.Gamma < 0.5 {
		gamma = 0.9
	}
	mut.table.Gamma = clampGamma(mut.contract.Accepts, gamma)
}

// increaseStepCosts subtracts one unit from each negative integer reward outside state 0, and sets the other rewards there to −1 unit.
func (mut *mutator) increaseStepCosts() {
	rewardUnit := mut.findNearestRewardUnit(typicalScale)
	for _, action := range iterateActions(mut.table.States[1:]...) {
		if action.Reward > 0 || action.Reward != math.Round(action.Reward) {
			action.Reward = 0
		}
		action.Reward -= rewardUnit
	}
}

// moveUnavailableActions reverses the actions of each state that has an unavailable action.
// If there is no such state, or the query has a policy, it calls removeBestAction.
func (mut *mutator) moveUnavailableActions() {
	if !mut.query.Model.Stats().HasUnavailableActions || mut.query.Policy != nil {
		mut.removeBestAction()
		return
	}
	for _, actions := range mut.table.States {
		if slices.ContainsFunc(actions, isUnavailable) {
			slices.Reverse(actions)
		}
	}
}

// swapRewards exchanges the rewards of two states, which preserves the multiset of rewards.
func (mut *mutator) swapRewards() {
	actions, neighborActions := mut.getActions(), mut.getNeighborActions()
	for a := range actions {
		actions[a].Reward, neighborActions[a].Reward = neighborActions[a].Reward, actions[a].Reward
	}
}

// swapRows exchanges the rows of two states, which preserves the rewards and the multiset of rows.
func (mut *mutator) swapRows() {
	actions, neighborActions := mut.getActions(), mut.getNeighborActions()
	for a := range actions {
		if !isUnavailable(actions[a]) && !isUnavailable(neighborActions[a]) {
			actions[a].To, neighborActions[a].To = neighborActions[a].To, actions[a].To
		}
	}
}

func (mut *mutator) negateRewards() {
	for _, action := range iterateActions(mut.table.States...) {
		action.Reward = -action.Reward
	}
}

// replaceModel draws a new model whose state count differs by at most 3.
func (mut *mutator) replaceModel() {
	stateCount := min(max(1, len(mut.table.States)+chooseElement(mut.rng, 0, -1, 1, -3)), getMaxStateCount(mut.contract.Accepts, mut.op))
	mut.query = mut.drawBenignQuery(mut.drawShortEpisodeTable(stateCount, min(mut.query.Model.Actions(), 9)).MustModel())
	mut.table = mut.query.Model.Table()
}

// changeInput changes one input of the query. If the op has no inputs, it changes the op.
func (mut *mutator) changeInput() {
	q, randomQuery := mut.query, mut.drawQuery(mut.query.Model)
	inputMutations := mut.listPolicyMutations(randomQuery.Policy)
	for _, v := range q.Vectors(mdp.KindValue) {
		inputMutations = append(inputMutations, func() { v[mut.stateIndex] += 10 * mut.rewardDelta })
	}
	for _, input := range q.Op.Inputs() {
		switch {
		case input.Kind == mdp.KindStepCount:
			inputMutations = append(inputMutations, func() { input.SetScalar(q, input.Scalar(q)+1) })
		case input.Axis == mdp.Scalar:
			inputMutations = append(inputMutations, func() { input.SetScalar(q, input.Scalar(randomQuery)) })
		case input.Axis == mdp.PerState && input.Kind == mdp.KindProbability:
			inputMutations = append(inputMutations, func() { *input.Vector(q) = rotateSliceLeft(*input.Vector(q)) }, func() { *input.Vector(q) = *input.Vector(randomQuery) })
		}
	}
	if inputMutations == nil {
		inputMutations = append(inputMutations, mut.changeOp)
	}
	chooseElement(mut.rng, inputMutations...)()
}

// listPolicyMutations returns the applicable mutations of the query's policy. replacementPolicy may be nil.
func (mut *mutator) listPolicyMutations(replacementPolicy mdp.Policy) (inputMutations []func()) {
	pi, m := mut.query.Policy, mut.query.Model
	if pi != nil && !m.Stats().HasUnavailableActions {
		inputMutations = append(inputMutations, func() { pi[mut.stateIndex] = rotateSliceLeft(pi[mut.stateIndex]) })
	}
	if pi != nil && replacementPolicy != nil {
		inputMutations = append(inputMutations, func() { mut.query.Policy = replacementPolicy })
	}
	if pi != nil && mut.contract.Accepts.StochasticPolicies {
		inputMutations = append(inputMutations, func() {
			floats.AddScaled(pi[mut.stateIndex], mut.computeRelativeDelta(), mdp.Uniform(m)[mut.stateIndex])
			transform.NormalizeWeights(pi[mut.stateIndex])
		})
	}
	return inputMutations
}

// changeOp replaces the query by one of a random op on the same model.
func (mut *mutator) changeOp() {
	m := mut.query.Model
	mut.op = chooseElement(mut.rng, slices.DeleteFunc(listOps(mut.contract, m.Criterion()), func(op mdp.Op) bool {
		return getMaxStateCount(mut.contract.Accepts, op) < m.States()
	})...)
	mut.query = mut.drawBenignQuery(m)
}

// rotateSliceLeft returns a copy of v with its first element, if any, moved to the end.
func rotateSliceLeft(v []float64) []float64 {
	return slices.Concat(v[min(1, len(v)):], v[:min(1, len(v))])
}
