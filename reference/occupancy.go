package reference

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// Occupancy returns d(s,a) = d(s)π(a|s), where d(s) = (1−γ) Σ γ^t Pr(S_t = s),
// by solving (I − γP_π)ᵀd = (1−γ)ρ. It is exact up to rounding (Puterman,
// section 6.9).
func Occupancy(ctx context.Context, m *mdp.Model, pi mdp.Policy, start []float64) ([][]float64, error) {
	lu, _, err := factorPolicySystem(ctx, m, pi)
	if err != nil {
		return nil, err
	}
	d := m.NewMatrix(0)
	for s, mass := range lu.solveSystem(blas.Trans, computeSourceTerm(m, start)) {
		floats.ScaleTo(d[s], max(mass, 0), pi[s]) // rounding can make mass negative
	}
	return d, nil
}

// computeSourceTerm returns (1−γ)ρ, where ρ is start.
func computeSourceTerm(m *mdp.Model, start []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(start)), 1-m.Gamma(), start)
}

// Inflow returns (1−γ)ρ(s) + γ Σ P(s|x,a) d(x,a).
func Inflow(m *mdp.Model, d [][]float64, start []float64) []float64 {
	inflow := computeSourceTerm(m, start)
	for x := range d {
		for a, mass := range d[x] {
			nextStates, prob := m.Row(x, a)
			for i, s := range nextStates {
				inflow[s] += m.Gamma() * prob[i] * mass
			}
		}
	}
	return inflow
}

// FlowResidual returns Σ_a d(s,a) minus the inflow, which is zero for an occupancy.
func FlowResidual(m *mdp.Model, d [][]float64, start []float64) []float64 {
	residual := Inflow(m, d, start)
	for s := range residual {
		residual[s] = floats.Sum(d[s]) - residual[s]
	}
	return residual
}

// PolicyOf returns π(a|s) = d(s,a)/d(s), uniform where d(s) = 0.
func PolicyOf(m *mdp.Model, d [][]float64) mdp.Policy {
	pi := mdp.Uniform(m)
	for s := range d {
		if mass := floats.Sum(d[s]); mass > 0 {
			for a := range d[s] {
				pi[s][a] = d[s][a] / mass
			}
		}
	}
	return pi
}
