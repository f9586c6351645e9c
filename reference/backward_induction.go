package reference

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// BackwardInduction returns the optimal values v at step 0 and the optimal policy of each of the
// horizon steps, given the terminalValues after the last step. The result is exact up to rounding
// (Puterman, section 4.5).
func BackwardInduction(ctx context.Context, m *mdp.Model, horizon int, terminalValues []float64) (v []float64, policies [][]int, err error) {
	if err := checkUnregularized(m); err != nil {
		return nil, nil, err
	}
	v = slices.Clone(terminalValues)
	policies = make([][]int, horizon)
	for t := range slices.Backward(policies) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		q := Q(m, v)
		v = Max(q)
		policies[t] = Greedy(q)
	}
	return v, policies, nil
}
