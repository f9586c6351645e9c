package claimfit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

var exactClaims = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}

// newQuery returns a solve query on one state, with V* = reward/(1−γ). Action 1 has the suboptimality gap 0.001/(1−γ).
func newQuery(gamma, reward float64) *mdp.Query {
	return &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: gamma, States: [][]mdp.Action{{mdp.Sure(reward, 0), mdp.Sure(reward-0.001, 0)}}}.MustModel()}
}

func newAnswer(value float64, action int) *mdp.Answer {
	return &mdp.Answer{Values: []float64{value}, Policy: mdp.Decision{Actions: []int{action}}}
}

// measureValueError returns the sample of an answer with the optimal action and the value V* + valueError.
func measureValueError(t *testing.T, gamma, reward, valueError float64) Sample {
	t.Helper()
	return MeasureSample(t.Context(), newQuery(gamma, reward), newAnswer(reward/(1-gamma)+valueError, 0), exactClaims)
}

func TestMeasureSample(t *testing.T) {
	unconvergedAnswer := newAnswer(2.01, 0)
	unconvergedAnswer.Status = mdp.NotConverged
	// V* = 2, so the maximum tolerance is 0.1 × 2 steps + 0.03 × 2 = 0.26.
	for name, c := range map[string]struct {
		answer              *mdp.Answer
		valueError, gap     float64
		exceedsMaxTolerance bool
	}{
		"exact":               {answer: newAnswer(2, 0)},
		"below max tolerance": {answer: newAnswer(2.25, 0), valueError: 0.25},
		"above max tolerance": {answer: newAnswer(2.27, 0), valueError: 0.27, exceedsMaxTolerance: true},
		"suboptimal action":   {answer: newAnswer(2, 1), gap: 0.002},
		"not converged":       {answer: unconvergedAnswer, valueError: 0.01},
		"missing answer":      {exceedsMaxTolerance: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := MeasureSample(t.Context(), newQuery(0.5, 1), c.answer, exactClaims)
			assert.InDelta(t, c.valueError, s.Errors["values"], 1e-9)
			assert.InDelta(t, c.gap, s.Errors["policy"], 1e-9)
			assert.Equal(t, c.exceedsMaxTolerance, s.ExceedsMaxTolerance)
		})
	}
	assert.Equal(t, mdp.NotConverged, unconvergedAnswer.Status, "MeasureSample must not modify the answer's Status")
}

func TestFitClaims(t *testing.T) {
	for name, c := range map[string]struct {
		samples  []Sample
		expected mdp.Claims
	}{
		"exact": {[]Sample{measureValueError(t, 0.5, 1, 0)}, exactClaims},
		// 2.5 × 1e-3 rounds up to 3e-3.
		"absolute error": {
			[]Sample{measureValueError(t, 0.5, 1e-3, 1e-3), measureValueError(t, 0.5, 1000, -1e-3)},
			mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 3e-3},
		},
		// The error is 1e-6 × V*. The next candidate for relative is below 1.15e-6, and 2.5 times that rounds up to 3e-6.
		"relative error": {
			[]Sample{measureValueError(t, 0.5, 1, 2e-6), measureValueError(t, 0.5, 1e6, 2)},
			mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Relative: 3e-6},
		},
		// The error is 1e-5/(1−γ), and 2.5 × 1e-5 rounds up to 3e-5.
		"residual": {
			[]Sample{measureValueError(t, 0.5, 1e-5, 2e-5), measureValueError(t, 0.999, 1e-5, 1e-2)},
			mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: 3e-5},
		},
	} {
		t.Run(name, func(t *testing.T) {
			actual, found := Fit{Base: exactClaims}.FitClaims(c.samples)
			require.True(t, found)
			assert.Equal(t, c.expected, actual)
			assert.True(t, Fit{Base: actual}.HoldsWithMargin(c.samples))
		})
	}
}

func TestFitClaimsPolicyOnly(t *testing.T) {
	actual, found := Fit{Base: exactClaims}.FitClaims([]Sample{MeasureSample(t.Context(), newQuery(0.5, 0.01), newAnswer(0.02, 1), exactClaims)})
	require.True(t, found)
	assert.Equal(t, mdp.Exact, actual.Values)
	assert.NotEqual(t, mdp.Exact, actual.Policy)
}

func TestFitClaimsWithoutApplicableForm(t *testing.T) {
	_, found := Fit{Base: exactClaims}.FitClaims([]Sample{{}})
	assert.False(t, found)
}

func TestHoldsWithMargin(t *testing.T) {
	samples := []Sample{measureValueError(t, 0.5, 1, 1e-3)}
	for epsilon, expected := range map[float64]bool{1.39e-3: false, 1.41e-3: true} {
		assert.Equal(t, expected, Fit{Base: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: epsilon}}.HoldsWithMargin(samples), "epsilon %v", epsilon)
	}
	assert.False(t, Fit{Base: mdp.Claims{Values: mdp.Exact, Policy: mdp.Epsilon, Epsilon: 1}}.HoldsWithMargin(samples))
}

func TestConstraintWithinRounding(t *testing.T) {
	samples := []Sample{{constraints: map[mdp.Claim][]constraint{mdp.Epsilon: {{minTolerance: 1e-9, isWithinRounding: true}}}}}
	assert.True(t, Fit{Base: exactClaims}.HoldsWithMargin(samples))
	assert.False(t, Fit{Base: exactClaims, RequireConclusive: true}.HoldsWithMargin(samples))
}

func TestToClaimForm(t *testing.T) {
	assert.Equal(t, mdp.Claims{Values: mdp.Residual, Policy: mdp.None, PrintError: 0.5},
		ToClaimForm(mdp.Residual, mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1, Relative: 0.1, PrintError: 0.5}))
	assert.Equal(t, mdp.Claims{Values: mdp.UpToConstant, Policy: mdp.Epsilon}, ToClaimForm(mdp.Epsilon, mdp.Claims{Values: mdp.UpToConstant, Policy: mdp.Exact}))
}

func TestRoundUp(t *testing.T) {
	for x, expected := range map[float64]float64{0: 0, 1e-6: 1e-6, 1.01e-6: 1.5e-6, 0.3: 0.3, 5.5: 7, 71: 100} {
		assert.Equal(t, expected, roundUp(x), "x = %v", x)
	}
}
