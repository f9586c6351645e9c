package reference

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/mdp"
)

// SoftMax returns V(s) = τ ln Σ_a exp(q(s,a)/τ) for the temperature τ of m, minus τ ln n for n available
// actions under [mdp.RegularizerKLUniform]. It is [Max] if m has no temperature.
func SoftMax(m *mdp.Model, q [][]float64) []float64 {
	v := Max(q)
	if m.IsRegularized() {
		for s := range v {
			v[s] += m.Temperature() * (math.Log(floats.Sum(computeWeights(m, q[s]))) - computeLogNormalizer(m, s))
		}
	}
	return v
}

// SoftMean returns V(s) = Σ_a π(a|s) q(s,a) plus the regularization term of pi. It is [Mean] if m has no temperature.
func SoftMean(m *mdp.Model, pi mdp.Policy, q [][]float64) []float64 {
	v := Mean(pi, q)
	for s := range v {
		v[s] += computeRegularizationTerm(m, s, pi[s])
	}
	return v
}

// SoftGreedy returns the policy π(a|s) ∝ exp(q(s,a)/τ), which maximises [SoftMean].
// It is the policy of [Greedy] if m has no temperature.
func SoftGreedy(m *mdp.Model, q [][]float64) mdp.Policy {
	if !m.IsRegularized() {
		return mdp.Deterministic(m, Greedy(q))
	}
	pi := make(mdp.Policy, len(q))
	for s := range pi {
		pi[s] = computeWeights(m, q[s])
		floats.Scale(1/floats.Sum(pi[s]), pi[s])
	}
	return pi
}

// computeWeights returns exp((actionValues − max actionValues)/τ). The largest weight is 1, so that their sum neither overflows nor underflows.
func computeWeights(m *mdp.Model, actionValues []float64) []float64 {
	weights, maxValue := make([]float64, len(actionValues)), slices.Max(actionValues)
	for a, value := range actionValues {
		weights[a] = math.Exp((value - maxValue) / m.Temperature())
	}
	return weights
}

// computeRegularizationTerm returns τ (H(probabilities) − computeLogNormalizer(m, s)), or 0 if m has no temperature.
func computeRegularizationTerm(m *mdp.Model, s int, probabilities []float64) float64 {
	if !m.IsRegularized() {
		return 0
	}
	return m.Temperature() * (stat.Entropy(probabilities) - computeLogNormalizer(m, s))
}

// computeLogNormalizer returns ln n for the n available actions of state s under [mdp.RegularizerKLUniform], and otherwise 0.
func computeLogNormalizer(m *mdp.Model, s int) float64 {
	if m.Regularizer() != mdp.RegularizerKLUniform {
		return 0
	}
	availableCount := 0.0
	for a := range m.Actions() {
		if m.Available(s, a) {
			availableCount++
		}
	}
	return math.Log(availableCount)
}

// checkUnregularized returns an error if m has a temperature, under which no deterministic policy is optimal.
func checkUnregularized(m *mdp.Model) error {
	if m.IsRegularized() {
		return fmt.Errorf("the model has the temperature %v, which this method does not support; "+
			"use SoftValueIteration, SoftPolicyIteration, SoftBackwardInduction or EvaluateLinear", m.Temperature())
	}
	return nil
}
