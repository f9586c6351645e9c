package rational

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/padic"
)

// ErrUnverified indicates that a computed solution does not satisfy its equations.
var ErrUnverified = errors.New("oracle: the exact solution does not satisfy its equations; please report this model")

// EvaluatePolicy returns V^π for the valid model m, after verifying that it is a fixed point of T^π.
func EvaluatePolicy(ctx context.Context, m *Model, pi Matrix) ([]*big.Rat, error) {
	rows, scales, err := BuildEquations(m, pi)
	if err != nil {
		return nil, err
	}
	for s, scale := range scales {
		reward := new(big.Rat)
		for a, p := range pi[s] {
			if p.Sign() != 0 {
				reward.Add(reward, new(big.Rat).Mul(p, m.States[s][a].Reward))
			}
		}
		scale.Mul(scale, reward)
	}
	v, err := padic.SolveSystem(ctx, rows, scales)
	if err != nil {
		return nil, err
	}
	newBackup := m.newBackupFactory(v)
	for s, actions := range m.States {
		if backup := newBackup(s); backup.computeMeanQ(actions, pi[s]).compareTo(backup.getValue(s)) != 0 {
			return nil, ErrUnverified
		}
	}
	return v, nil
}

// ImprovePolicy performs one step of policy iteration. It returns the values v of policy and the greedy actions
// for v, and updates policy in place at each state where its action is not greedy.
func ImprovePolicy(ctx context.Context, m *Model, policy []int) (v []*big.Rat, greedyActions [][]int, isImproved bool, err error) {
	v, err = EvaluatePolicy(ctx, m, m.NewDeterministicPolicy(policy))
	if err != nil {
		return nil, nil, false, err
	}
	greedyActions = m.Greedy(v)
	for s, maximizers := range greedyActions {
		if !slices.Contains(maximizers, policy[s]) {
			policy[s] = maximizers[0]
			isImproved = true
		}
	}
	return v, greedyActions, isImproved, nil
}

// BuildEquations returns the rows of I − γP_π, where row s is multiplied by scales[s] to make it integral.
func BuildEquations(m *Model, pi Matrix) (rows [][]padic.Entry, scales []*big.Rat, err error) {
	if pi == nil {
		return nil, nil, errors.New("the policy is missing: pi is nil")
	}
	if err := ValidatePolicy(m, pi); err != nil {
		return nil, nil, err
	}
	for s, actions := range m.States {
		var actionScales []*big.Rat
		var supportActions []Action
		for a, p := range pi[s] {
			if p.Sign() != 0 {
				numerator, denominator := multiplyInts(p.Num(), m.Gamma.Num()), multiplyInts(multiplyInts(p.Denom(), m.Gamma.Denom()), actions[a].SumWeights())
				actionScales = append(actionScales, new(big.Rat).SetFrac(numerator.Neg(numerator), denominator))
				supportActions = append(supportActions, actions[a])
			}
		}
		multipliers, scale := padic.ToCommonDenominator(actionScales)
		row := []padic.Entry{{Column: s, Value: scale}}
		for i, action := range supportActions {
			for j, successor := range action.Next {
				row = append(row, padic.Entry{Column: successor, Value: multiplyInts(multipliers[i], action.Weight[j])})
			}
		}
		rows = append(rows, row)
		scales = append(scales, new(big.Rat).SetInt(scale))
	}
	return rows, scales, nil
}
