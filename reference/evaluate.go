package reference

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/mdp"
)

// maxDenseSize is the maximum dimension of a dense matrix: the number of states, or of rows of a
// linear program.
const maxDenseSize = 10_000

// Chain returns the transition matrix P_π and the reward vector r_π of the Markov chain that pi
// induces on m. r_π includes the regularization term of pi.
func Chain(m *mdp.Model, pi mdp.Policy) (p *mat.Dense, r []float64) {
	p = mat.NewDense(m.States(), m.States(), nil)
	r = make([]float64, m.States())
	for s := range r {
		r[s] = computeRegularizationTerm(m, s, pi[s])
		for a, weight := range pi[s] {
			r[s] += weight * m.Reward(s, a)
			nextStates, prob := m.Row(s, a)
			for i, successor := range nextStates {
				p.RawRowView(s)[successor] += weight * prob[i]
			}
		}
	}
	return p, r
}

// EvaluateIterative returns V^π to within epsilon by iterating T^π from zero
// (Sutton and Barto, section 4.1).
func EvaluateIterative(ctx context.Context, m *mdp.Model, pi mdp.Policy, epsilon float64) ([]float64, error) {
	v, _, err := iterateToFixedPoint(ctx, m, epsilon, func(v []float64) []float64 { return BackupPolicy(m, pi, v) })
	return v, err
}

// EvaluateLinear returns V^π, exact up to rounding, by solving (I − γP_π)v = r_π with a dense LU
// factorisation (Puterman, section 6.1).
func EvaluateLinear(ctx context.Context, m *mdp.Model, pi mdp.Policy) ([]float64, error) {
	lu, r, err := factorPolicySystem(ctx, m, pi)
	if err != nil {
		return nil, err
	}
	return lu.solveSystem(blas.NoTrans, r), nil
}

// luFactors is the LU factorisation of I − γP_π.
type luFactors struct {
	lu     blas64.General
	pivots []int
}

// factorPolicySystem returns the factorisation f of I − γP_π and the reward vector r = r_π.
func factorPolicySystem(ctx context.Context, m *mdp.Model, pi mdp.Policy) (f luFactors, r []float64, err error) {
	if err := errors.Join(ctx.Err(), checkDenseSize(m.States()), checkDiscountedCriterion(m)); err != nil {
		return f, nil, err
	}
	p, r := Chain(m, pi)
	f, err = factorChain(p, m.Gamma())
	return f, r, err
}

// factorChain returns the LU factorisation of I − gamma·p. It overwrites p.
func factorChain(p *mat.Dense, gamma float64) (luFactors, error) {
	stateCount, _ := p.Dims()
	p.Scale(-gamma, p)
	for s := range stateCount {
		p.RawRowView(s)[s]++
	}
	f := luFactors{p.RawMatrix(), make([]int, stateCount)}
	if !lapack64.Getrf(f.lu, f.pivots) {
		return f, fmt.Errorf("the matrix I − γP is singular in float64 at gamma %v", gamma)
	}
	return f, nil
}

// solveSystem overwrites the right-hand side b with the solution and returns b.
func (f luFactors) solveSystem(transpose blas.Transpose, b []float64) []float64 {
	lapack64.Getrs(transpose, f.lu, blas64.General{Rows: len(b), Cols: 1, Stride: 1, Data: b}, f.pivots)
	return b
}

func checkDenseSize(size int) error {
	if size > maxDenseSize {
		return fmt.Errorf("dense matrix size %d exceeds the limit %d", size, maxDenseSize)
	}
	return nil
}

func checkDiscountedCriterion(m *mdp.Model) error {
	if criterion := m.Criterion(); !criterion.HasGamma() {
		return fmt.Errorf("the model has the %s criterion, but this method requires gamma < 1; use %T, or the functions that it calls", criterion, solversByCriterion[criterion])
	}
	if !m.Criterion().IsContraction() {
		return errors.New("gamma is 1, but this method requires gamma < 1; use EvaluateTotal, TotalPolicyIteration or TotalValueIteration")
	}
	return nil
}
