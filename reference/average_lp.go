package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// AverageLP maximises Σ d·r over the stationary distributions d of state-action pairs (Puterman, section 8.8).
// The maximum is the largest g*(s), which is the gain of every state if m is weakly communicating.
func AverageLP(ctx context.Context, m *mdp.Model) (gain float64, d [][]float64, err error) {
	if err := errors.Join(checkAverageCriterion(m), checkDenseSize(m.States()*m.Actions())); err != nil {
		return 0, nil, err
	}
	// Each constraint has a slack variable, which gives the matrix full rank and an initial basis. The flow
	// constraints sum to 0, so their slacks stay 0, and the slack of Σ d = 1 becomes 0 because p.rewards is positive.
	p, constraintCount := newLinearProgram(m), m.States()+1
	a := mat.NewDense(constraintCount, constraintCount+len(p.pairs), nil)
	cost, b := make([]float64, constraintCount), make([]float64, constraintCount)
	b[m.States()] = 1
	for i := range constraintCount {
		a.Set(i, i, 1)
	}
	for row, reward := range p.rewards {
		a.SetCol(constraintCount+row, append(slices.Clone(p.constraints.RawRowView(row)), 1))
		cost = append(cost, -reward)
	}
	x, err := solveDegenerateProgram(ctx, cost, a, b)
	if err != nil {
		return 0, nil, err
	}
	d = m.NewMatrix(0)
	for row, pair := range p.pairs {
		d[pair.state][pair.action] = x[constraintCount+row]
		gain += x[constraintCount+row] * m.Reward(pair.state, pair.action)
	}
	return gain, d, nil
}

// solveDegenerateProgram minimises cost·x subject to ax = b and x ≥ 0. a starts with an identity matrix, and b ≥ 0.
//
// Where b has zeros, most pivots have length 0, and gonum's simplex method can cycle. A random perturbation of b makes every
// basis nondegenerate (Charnes, 1952). The reduced costs do not depend on b, so the final basis is optimal for b if it is feasible for b.
// That holds once the perturbation is small enough. If rounding prevents it, the result is the least infeasible of these vertices.
func solveDegenerateProgram(ctx context.Context, cost []float64, a *mat.Dense, b []float64) (x []float64, err error) {
	const minPerturbation, targetInfeasibility, maxInfeasibility = 1e-14, 1e-14, 1e-9
	rng, minInfeasibility := rand.New(rand.NewPCG(1, 0)), math.Inf(1)
	for perturbation := 1e-3; perturbation > minPerturbation && minInfeasibility > targetInfeasibility; perturbation /= 10 {
		perturbedB := xslices.Map(b, func(entry float64) float64 { return entry + perturbation*(1+rng.Float64()) })
		vertex, err := runSimplex(ctx, cost, a, perturbedB, xslices.ListIndices(len(b)), 0)
		if err == nil {
			vertex, err = solveForSupport(a, b, vertex)
		}
		if err == nil && -slices.Min(vertex) < minInfeasibility {
			x, minInfeasibility = vertex, -slices.Min(vertex)
		}
	}
	if minInfeasibility > maxInfeasibility {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the linear program is too ill-conditioned for float64: no optimal basis is feasible to %v", maxInfeasibility))
	}
	return xslices.Map(x, func(entry float64) float64 { return max(entry, 0) }), nil
}

// solveForSupport returns the solution x of ax = b whose nonzero entries are among those of vertex.
func solveForSupport(a *mat.Dense, b, vertex []float64) (x []float64, err error) {
	support := slices.DeleteFunc(xslices.ListIndices(len(vertex)), func(column int) bool { return vertex[column] == 0 })
	basis := mat.NewDense(len(b), len(support), nil)
	for i, column := range support {
		basis.SetCol(i, mat.Col(nil, column, a))
	}
	var solution mat.VecDense
	if err := solution.SolveVec(basis, mat.NewVecDense(len(b), b)); err != nil {
		return nil, err
	}
	x = make([]float64, len(vertex))
	for i, column := range support {
		x[column] = solution.AtVec(i)
	}
	return x, nil
}
