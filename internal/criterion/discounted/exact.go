package discounted

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func validateModel(m *rational.Model) error {
	if m.Gamma == nil || m.Gamma.Sign() < 0 || m.Gamma.Cmp(big.NewRat(1, 1)) >= 0 {
		return fmt.Errorf("gamma is %v, but the discounted criterion requires 0 ≤ gamma < 1", m.Gamma)
	}
	return rational.ValidateModel(m)
}

// ComputeExactValues returns V^π, or V* and the optimal actions if pi is nil. It computes V* by policy iteration from
// the float64 solver's policy, which is optimal up to rounding error, and stops at an exact fixed point of T*.
func (c Criterion) ComputeExactValues(ctx context.Context, m *rational.Model, pi rational.Matrix) (v []*big.Rat, optimalActions [][]int, err error) {
	if err := validateModel(m); err != nil {
		return nil, nil, err
	}
	if pi != nil {
		v, err = rational.EvaluatePolicy(ctx, m, pi)
		return v, nil, err
	}
	policy := c.computeInitialPolicy(ctx, m)
	for isImproved := true; isImproved; {
		v, optimalActions, isImproved, err = rational.ImprovePolicy(ctx, m, policy)
		if err != nil {
			return nil, nil, err
		}
	}
	return v, optimalActions, nil
}

// computeInitialPolicy returns the float64 solver's policy for m or, if that solver fails, the first
// available action of each state.
func (c Criterion) computeInitialPolicy(ctx context.Context, m *rational.Model) []int {
	if floatModel, err := m.ToFloatModel(); err == nil {
		if _, policy, err := c.EncloseValues(ctx, &mdp.Query{Model: floatModel}, 0, nil); err == nil {
			return policy
		}
	}
	return xslices.Map(m.States, func(actions []rational.Action) int { return slices.IndexFunc(actions, rational.Action.IsAvailable) })
}

// ComputeExactOccupancy returns d^π for the distribution start. It solves the transposed evaluation equations of pi,
// and verifies that the result satisfies the flow equations.
func (Criterion) ComputeExactOccupancy(ctx context.Context, m *rational.Model, pi rational.Matrix, start []*big.Rat) (rational.Matrix, error) {
	if err := validateModel(m); err != nil {
		return nil, err
	}
	rows, scales, err := rational.BuildEquations(m, pi)
	if err != nil {
		return nil, err
	}
	if len(start) != len(rows) {
		return nil, fmt.Errorf("start has %d entries for %d states", len(start), len(rows))
	}
	columns := make([][]padic.Entry, len(rows))
	for s, row := range rows {
		for _, e := range row {
			columns[e.Column] = append(columns[e.Column], padic.Entry{Column: s, Value: e.Value})
		}
	}
	stateOccupancy, err := padic.SolveSystem(ctx, columns, computeSourceTerms(m, start))
	if err != nil {
		return nil, err
	}
	d := make(rational.Matrix, len(stateOccupancy))
	for s := range d {
		stateOccupancy[s].Mul(stateOccupancy[s], scales[s])
		d[s] = xslices.Map(pi[s], func(p *big.Rat) *big.Rat { return new(big.Rat).Mul(p, stateOccupancy[s]) })
	}
	if !slices.EqualFunc(stateOccupancy, ComputeInflow(m, d, start), func(x, y *big.Rat) bool { return x.Cmp(y) == 0 }) {
		return nil, rational.ErrUnverified
	}
	return d, nil
}

// ComputeInflow returns (1−γ)·start(s) + γ Σ P(s|x,a) d(x,a) for each state s.
func ComputeInflow(m *rational.Model, d rational.Matrix, start []*big.Rat) []*big.Rat {
	var rowScales []*big.Rat
	var supportActions []rational.Action
	for s, actions := range m.States {
		for a, action := range actions {
			if d[s][a].Sign() != 0 {
				scale := new(big.Rat).SetFrac(m.Gamma.Num(), new(big.Int).Mul(m.Gamma.Denom(), action.SumWeights()))
				rowScales = append(rowScales, scale.Mul(scale, d[s][a]))
				supportActions = append(supportActions, action)
			}
		}
	}
	numerators, denominator := padic.ToCommonDenominator(append(computeSourceTerms(m, start), rowScales...))
	inflow, multipliers := numerators[:len(start)], numerators[len(start):]
	for i, action := range supportActions {
		for j, successor := range action.Next {
			inflow[successor].Add(inflow[successor], new(big.Int).Mul(multipliers[i], action.Weight[j]))
		}
	}
	return padic.ReduceFractions(inflow, denominator)
}

// computeSourceTerms returns (1−γ)·start.
func computeSourceTerms(m *rational.Model, start []*big.Rat) []*big.Rat {
	oneMinusGamma := new(big.Rat).Sub(big.NewRat(1, 1), m.Gamma)
	return xslices.Map(start, func(p *big.Rat) *big.Rat { return new(big.Rat).Mul(oneMinusGamma, p) })
}
