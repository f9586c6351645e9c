package properties

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

func TestSoftFuncsConform(t *testing.T) {
	TestSolver(t, mdp.FallibleFuncs{
		Claims:  mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-6},
		Accepts: mdp.Accepts{Regularizer: mdp.RegularizerKLUniform, GammaMax: 0.9, Termination: mdp.TerminationAny, UnavailableActions: true},
		SoftSolve: func(m *mdp.Model) ([]float64, mdp.Policy, error) {
			solution, err := reference.SoftValueIteration(t.Context(), m, 1e-6)
			return solution.Values, solution.Policy, err
		},
		SoftGreedy: func(m *mdp.Model, v []float64) (mdp.Policy, error) {
			return reference.SoftGreedy(m, reference.Q(m, v)), nil
		},
		SoftFiniteHorizon: func(m *mdp.Model, horizon int, terminalValues []float64) ([]float64, []mdp.Policy, error) {
			return reference.SoftBackwardInduction(t.Context(), m, horizon, terminalValues)
		},
	}, Cases(40), Profile(conformance.Quick))
}

func TestSoftModelsAreInsideBounds(t *testing.T) {
	accepts := mdp.Accepts{Regularizer: mdp.RegularizerKLUniform, TemperatureMax: 3}
	rapid.Check(t, func(t *rapid.T) {
		m := Models(Temperature(mdp.RegularizerEntropy, 0.25, 8)).Draw(t, "model")
		require.Equal(t, mdp.RegularizerEntropy, m.Regularizer())
		require.GreaterOrEqual(t, m.Temperature(), 0.25)
		require.LessOrEqual(t, m.Temperature(), 8.0)

		m = Models(Temperature(mdp.RegularizerEntropy, 0.25, 8), Within(accepts)).Draw(t, "restricted model")
		require.Empty(t, accepts.Refusal(&mdp.Query{Op: mdp.OpSolve, Model: m}))
		require.False(t, Models(Temperature(mdp.RegularizerEntropy, 0.25, 8), Within(mdp.Accepts{})).Draw(t, "hard model").IsRegularized())
	})
}

func TestInvalidTemperaturePanics(t *testing.T) {
	require.Panics(t, func() { Models(Temperature(mdp.RegularizerEntropy, 2, 1)) })
}
