package reference

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/mdp"
)

// PrimalLP returns an occupancy that maximises Σ d·r subject to the flow constraints for the start
// distribution (Puterman, section 6.9). The result is a vertex, exact up to rounding.
func PrimalLP(ctx context.Context, m *mdp.Model, start []float64) ([][]float64, error) {
	solution, err := solveLP(ctx, m, findPrimalVertex)
	if err != nil {
		return nil, err
	}
	return Occupancy(ctx, m, mdp.Deterministic(m, solution.Policy), start)
}

// DualLP minimises Σ v(s) subject to v ≥ r + γPv, which gives V* exact up to
// rounding (Puterman, section 6.9). V* is optimal for every start distribution.
func DualLP(ctx context.Context, m *mdp.Model) (Solution, error) {
	return solveLP(ctx, m, findDualVertex)
}

// solveLP calls findVertex, which runs gonum's simplex method, and then verifies the vertex. The
// simplex method stops at an absolute tolerance and can cycle, so policy iteration, which is block
// pivoting on the same program, performs any remaining pivots. For an optimal vertex, policy
// iteration takes one iteration.
func solveLP(ctx context.Context, m *mdp.Model, findVertex func(context.Context, linearProgram) ([]int, error)) (Solution, error) {
	if err := cmp.Or(checkDiscountedCriterion(m), checkUnregularized(m)); err != nil {
		return Solution{}, err
	}
	if err := checkDenseSize(m.States() * m.Actions()); err != nil {
		return Solution{}, err
	}
	// newLinearProgram shifts the rewards, which preserves the optimal policies only if no outcome
	// is terminated.
	policy, err := findVertex(ctx, newLinearProgram(m.WithEndState()))
	if err != nil {
		policy = computeMyopicPolicy(m)
	}
	return iteratePolicy(ctx, m, policy[:m.States()])
}

// A linearProgram holds the constraint matrix and rewards of the primal and dual programs, with
// one row for each available state-action pair.
type linearProgram struct {
	model       *mdp.Model
	pairs       []stateAction
	constraints *mat.Dense // e_s − γP(·|s,a)
	rewards     []float64  // mapped affinely into [1, 2], which preserves the optimal policies
}

type stateAction struct{ state, action int }

func newLinearProgram(m *mdp.Model) linearProgram {
	p := linearProgram{model: m}
	var entries []float64
	for s := range m.States() {
		for a := range m.Actions() {
			if !m.Available(s, a) {
				continue
			}
			row := make([]float64, m.States())
			row[s] = 1
			nextStates, prob := m.Row(s, a)
			for i, successor := range nextStates {
				row[successor] -= m.Gamma() * prob[i]
			}
			p.pairs = append(p.pairs, stateAction{s, a})
			p.rewards = append(p.rewards, m.Reward(s, a))
			entries = append(entries, row...)
		}
	}
	p.constraints = mat.NewDense(len(p.pairs), m.States(), entries)
	minReward, maxReward := slices.Min(p.rewards), slices.Max(p.rewards)
	for i, r := range p.rewards {
		p.rewards[i] = 1
		if r > minReward {
			p.rewards[i] += (r - minReward) / (maxReward - minReward)
		}
	}
	return p
}

// extractPolicy returns the policy that selects, in each state, the action whose row maximises
// getWeight.
func (p linearProgram) extractPolicy(getWeight func(row int) float64) []int {
	q := Q(p.model, make([]float64, p.model.States())) // initialises unavailable actions to −Inf
	for row, pair := range p.pairs {
		q[pair.state][pair.action] = getWeight(row)
	}
	return Greedy(q)
}

// findPrimalVertex solves the primal program for a uniform start distribution. The optimal basis
// is independent of the start distribution, and zero start probabilities make the program
// degenerate.
func findPrimalVertex(ctx context.Context, p linearProgram) ([]int, error) {
	var cost []float64
	var basis []int
	initialPolicy := computeMyopicPolicy(p.model)
	for row, pair := range p.pairs {
		cost = append(cost, -p.rewards[row])
		if initialPolicy[pair.state] == pair.action {
			basis = append(basis, row)
		}
	}
	start := slices.Repeat([]float64{1}, p.model.States())
	x, err := runSimplex(ctx, cost, p.constraints.T(), start, basis, p.model.Gamma())
	if err != nil {
		return nil, err
	}
	return p.extractPolicy(func(row int) float64 { return x[row] }), nil
}

// findDualVertex solves the dual program. Its variables are a slack for each row, then y ≥ 0 and
// c ≥ 0 with v = y + c/(1−γ). Setting c = max r gives the initial basic feasible solution.
func findDualVertex(ctx context.Context, p linearProgram) ([]int, error) {
	rowCount, stateCount := p.constraints.Dims()
	constantColumn := rowCount + stateCount
	a, basis := mat.NewDense(rowCount, constantColumn+1, nil), make([]int, rowCount)
	for row := range rowCount {
		a.Set(row, row, -1)
		copy(a.RawRowView(row)[rowCount:], p.constraints.RawRowView(row))
		a.Set(row, constantColumn, 1)
		basis[row] = row
	}
	basis[slices.Index(p.rewards, slices.Max(p.rewards))] = constantColumn
	cost := slices.Concat(make([]float64, rowCount), slices.Repeat([]float64{1 - p.model.Gamma()}, stateCount), []float64{float64(stateCount)})
	x, err := runSimplex(ctx, cost, a, p.rewards, basis, p.model.Gamma())
	if err != nil {
		return nil, err
	}
	return p.extractPolicy(func(row int) float64 { return -x[row] }), nil // minimum slack identifies the active constraints
}
