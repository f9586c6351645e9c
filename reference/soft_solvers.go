package reference

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A SoftSolution holds the values, the stochastic policy and the iteration count that a soft solver returns.
type SoftSolution struct {
	Values     []float64
	Policy     mdp.Policy
	Iterations int
}

// SoftValueIteration iterates the soft T* of m from zero until the residual is at most ε(1−γ)/2γ. The values are then within
// ε/2 of V*, and the suboptimality gap of their softmax policy is at most ε (Geist, Scherrer and Pietquin, 2019).
func SoftValueIteration(ctx context.Context, m *mdp.Model, epsilon float64) (SoftSolution, error) {
	v, sweepCount, err := iterateToFixedPoint(ctx, m, epsilon/2, func(v []float64) []float64 { return BackupOptimal(m, v) })
	if err != nil {
		return SoftSolution{}, err
	}
	return SoftSolution{v, SoftGreedy(m, Q(m, v)), sweepCount}, nil
}

// SoftPolicyIteration alternates [EvaluateLinear] and [SoftGreedy], which is Newton's method for v = T*v.
// The values increase to V*, and the result is exact up to rounding.
func SoftPolicyIteration(ctx context.Context, m *mdp.Model) (SoftSolution, error) {
	relativeTolerance := 0x1p-50 / (1 - m.Gamma()) // a smaller increase of a value is a rounding error
	maxValues := slices.Repeat([]float64{math.Inf(-1)}, m.States())
	pi := SoftGreedy(m, Q(m, make([]float64, m.States())))
	for iterationCount := 1; ; iterationCount++ {
		v, err := EvaluateLinear(ctx, m, pi)
		if err != nil {
			return SoftSolution{}, err
		}
		pi = SoftGreedy(m, Q(m, v))
		isImproved := false
		for s, value := range v {
			isImproved = isImproved || value-maxValues[s] > relativeTolerance*math.Abs(value)
			maxValues[s] = max(maxValues[s], value)
		}
		if !isImproved {
			return SoftSolution{v, pi, iterationCount}, nil
		}
	}
}

// SoftBackwardInduction is [BackwardInduction] with the soft maximum of m (Ziebart, 2010).
func SoftBackwardInduction(ctx context.Context, m *mdp.Model, horizon int, terminalValues []float64) (v []float64, policies []mdp.Policy, err error) {
	v = slices.Clone(terminalValues)
	policies = make([]mdp.Policy, horizon)
	for t := range slices.Backward(policies) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		q := Q(m, v)
		v = SoftMax(m, q)
		policies[t] = SoftGreedy(m, q)
	}
	return v, policies, nil
}

// SoftSolver answers the ops that depend on the temperature with the functions of this package.
type SoftSolver struct {
	Regularizer mdp.Regularizer // [mdp.RegularizerEntropy] if it is empty
}

// Contract claims exact answers on any model with up to 1,000 states and a temperature from 1e-3 to 1e3.
func (s SoftSolver) Contract() mdp.Contract {
	contract := Solver{}.Contract()
	contract.Ops = slices.DeleteFunc(contract.Ops, func(op mdp.Op) bool { return !op.IsRegularized() })
	contract.Accepts.Regularizer = cmp.Or(s.Regularizer, mdp.RegularizerEntropy)
	contract.Accepts.TemperatureMin = 1e-3
	contract.Accepts.TemperatureMax = 1e3
	contract.Accepts.Undiscounted = mdp.Transient
	return contract
}

// Answer computes the answer to q, which must be valid.
func (SoftSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	switch m := q.Model; q.Op {
	case mdp.OpSolve:
		solution, err := SoftPolicyIteration(ctx, m)
		if err != nil {
			return nil, err
		}
		return &mdp.Answer{Values: solution.Values, Policy: mdp.Decision{Mixed: solution.Policy}, Q: Q(m, solution.Values)}, nil
	case mdp.OpGreedy:
		return &mdp.Answer{Policy: mdp.Decision{Mixed: SoftGreedy(m, Q(m, q.Values))}}, nil
	case mdp.OpFiniteHorizon:
		v, policies, err := SoftBackwardInduction(ctx, m, q.Horizon, q.TerminalValues)
		return &mdp.Answer{Values: v, Policies: xslices.Map(policies, func(pi mdp.Policy) mdp.Decision { return mdp.Decision{Mixed: pi} })}, err
	}
	return answerModelQuery(ctx, q)
}
