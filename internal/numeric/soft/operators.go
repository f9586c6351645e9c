// Package soft computes the softmax policies of entropy-regularized models, and encloses their gaps and values. Each function requires
// a model with a temperature. docs/certificates.md derives the bounds.
package soft

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// EncloseGreedyGap encloses T v − T^π v, which is τ times the KL divergence of pi from the softmax policy of v.
func EncloseGreedyGap(m *mdp.Model, pi mdp.Policy, v certificate.Intervals) certificate.Intervals {
	q := certificate.EncloseQ(m, v)
	return certificate.SubtractIntervals(certificate.EncloseStateValues(m, nil, q), certificate.EncloseStateValues(m, pi, q))
}

// ComputePolicy returns the softmax policy of r + γPv, which must be finite. A probability below 2^−995 may be 0.
func ComputePolicy(m *mdp.Model, v []float64) mdp.Policy {
	return ComputeSoftmax(m, certificate.EncloseQ(m, certificate.NewPointIntervals(v)).Mid)
}

// ComputeSoftmax returns the softmax policy of the Q-values q, which are in row-major order, with −Inf for an unavailable action.
func ComputeSoftmax(m *mdp.Model, q []float64) mdp.Policy {
	pi := m.NewMatrix(0)
	for s, row := range pi {
		floats.Scale(1/certificate.ComputeSoftmaxWeights(row, q[s*len(row):][:len(row)], m.Temperature()), row)
	}
	return pi
}
