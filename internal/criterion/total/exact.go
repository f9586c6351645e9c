package total

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// applyPolicy returns the Markov chain of pi in m as a model with one action, or m if pi is nil.
func applyPolicy(m *rational.Model, pi rational.Matrix) *rational.Model {
	if pi == nil {
		return m
	}
	chain := &rational.Model{Gamma: m.Gamma, MustEnd: m.MustEnd, States: make([][]rational.Action, len(m.States))}
	for s, actions := range m.States {
		mixture := rational.Action{Reward: new(big.Rat), TerminationWeight: new(big.Int)}
		var actionScales []*big.Rat
		var supportActions []rational.Action
		for a, probability := range pi[s] {
			if probability.Sign() != 0 {
				mixture.Reward.Add(mixture.Reward, new(big.Rat).Mul(probability, actions[a].Reward))
				actionScales = append(actionScales, new(big.Rat).Quo(probability, new(big.Rat).SetInt(actions[a].SumWeights())))
				supportActions = append(supportActions, actions[a])
			}
		}
		multipliers, _ := padic.ToCommonDenominator(actionScales)
		for i, action := range supportActions {
			scaleWeight := func(weight *big.Int) *big.Int { return new(big.Int).Mul(multipliers[i], weight) }
			mixture.Next = append(mixture.Next, action.Next...)
			mixture.Weight = append(mixture.Weight, xslices.Map(action.Weight, scaleWeight)...)
			if action.TerminationWeight != nil {
				mixture.TerminationWeight.Add(mixture.TerminationWeight, scaleWeight(action.TerminationWeight))
			}
		}
		chain.States[s] = []rational.Action{mixture}
	}
	return chain
}

// ComputeExactValues returns V^π, or V* and the optimal actions if pi is nil, by policy iteration on the quotient.
// An infinite value is represented by [rational.GetInfinity].
func (Criterion) ComputeExactValues(ctx context.Context, m *rational.Model, pi rational.Matrix) (v []*big.Rat, optimalActions [][]int, err error) {
	if err := errors.Join(rational.ValidateModel(m), rational.ValidatePolicy(m, pi)); err != nil {
		return nil, nil, err
	}
	model := applyPolicy(m, pi)
	floatModel, err := model.ToFloatModel()
	if err != nil {
		return nil, nil, err
	}
	_, problem := buildGraph(&mdp.Query{Model: floatModel})
	a, err := analyzeGraph(ctx, buildRationalGraph(model))
	if err != nil {
		return nil, nil, err
	}
	solver := newFloatSolver(a.buildQuotient(false), problem)
	if pi != nil {
		v, _, err = solver.solveExactly(ctx)
		return v, nil, err
	}
	solver.encloseFloatValues(ctx, Tolerance{}, false)
	v, optimalPolicy, err := solver.solveExactly(ctx)
	if err != nil {
		return nil, nil, err
	}
	return v, xslices.Map(xslices.FilterIndices(a.stateCount, acceptAll), optimalPolicy.listActions), nil
}

// solveExactly returns the exact values of the original states, and the optimal actions. Policy iteration starts
// from f.policy if it is proper, and switches only on strict improvement, so every intermediate policy is proper.
func (f *floatSolver) solveExactly(ctx context.Context) ([]*big.Rat, liftedPolicy, error) {
	policy := xslices.Map(f.selectProperPolicy(), func(a int32) int { return int(a) })
	m := f.toRationalModel()
	var nodeValues []*big.Rat
	var greedyActions [][]int
	for isImproved := f.stateCount > 0; isImproved; {
		var err error
		nodeValues, greedyActions, isImproved, err = rational.ImprovePolicy(ctx, m, policy)
		if err != nil {
			return nil, liftedPolicy{}, err
		}
	}
	v := make([]*big.Rat, f.modelAnalysis.stateCount)
	for s, node := range f.nodeIndex {
		switch sign := f.modelAnalysis.getInfinitySign(int32(s)); {
		case sign != 0:
			v[s] = rational.GetInfinity(sign)
		case node == noIndex:
			v[s] = new(big.Rat)
		default:
			v[s] = new(big.Rat).Set(nodeValues[node])
		}
	}
	return v, f.liftPolicy(func(row int32) bool { return slices.Contains(greedyActions[f.getState(row)], int(row)%f.actionCount) }), nil
}

// toRationalModel returns q in exact arithmetic.
func (q *quotient) toRationalModel() *rational.Model {
	originalModel := q.modelAnalysis.buildExactModel()
	actions := make([]rational.Action, len(q.rowSources))
	for row, source := range q.rowSources {
		switch node := row / q.actionCount; source.kind {
		case kindStay:
			actions[row] = newTerminatingAction(node)
		case kindChild:
			actions[row] = rational.Action{Reward: new(big.Rat), Next: []int{int(source.index)}, Weight: []*big.Int{big.NewInt(1)}}
		case kindOriginal:
			actions[row] = q.remapAction(originalModel.States[int(source.index)/q.actionCount][int(source.index)%q.actionCount], node)
		case kindUnavailable:
		}
	}
	return &rational.Model{Gamma: originalModel.Gamma, States: slices.Collect(slices.Chunk(actions, q.actionCount))}
}

// remapAction returns action, a row of node, with its successors mapped to nodes. A transition to a state
// without a node becomes termination.
func (q *quotient) remapAction(action rational.Action, node int) rational.Action {
	remappedAction := rational.Action{Reward: action.Reward, TerminationWeight: action.SumWeights()}
	for i, successor := range action.Next {
		if weight := action.Weight[i]; weight.Sign() > 0 && q.nodeIndex[successor] != noIndex {
			remappedAction.Next = append(remappedAction.Next, int(q.nodeIndex[successor]))
			remappedAction.Weight = append(remappedAction.Weight, weight)
			remappedAction.TerminationWeight.Sub(remappedAction.TerminationWeight, weight)
		}
	}
	if remappedAction.Next == nil {
		remappedAction = newTerminatingAction(node)
		remappedAction.Reward = action.Reward
	}
	return remappedAction
}
