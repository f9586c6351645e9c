package service

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// newSelfLoopQuery returns a query on absorbing states. An odd state has the value reward/(1−gamma), and an even state 0.
func newSelfLoopQuery(stateCount int, gamma, reward float64) *mdp.Query {
	table := mdp.Table{Gamma: gamma}
	for s := range stateCount {
		table.States = append(table.States, []mdp.Action{mdp.Sure(reward*float64(s%2), s)})
	}
	return &mdp.Query{Op: mdp.OpSolve, Model: table.MustModel()}
}

func TestIsAtRoundingFloor(t *testing.T) {
	q := newSelfLoopQuery(400, 0.999, 1)
	certifiedValues, err := oracle.Certify(t.Context(), q, 1e-30)
	require.NoError(t, err)
	assert.True(t, isAtRoundingFloor(q, certifiedValues))
	for _, errorBound := range []float64{1e-6, 28_000, math.Inf(1)} {
		assert.False(t, isAtRoundingFloor(q, oracle.Certified{Values: certifiedValues.Values, Policy: certifiedValues.Policy, ErrorBound: errorBound}), errorBound)
	}
}

func TestAssessAccuracy(t *testing.T) {
	for _, test := range []struct {
		errorBound, occupancyBound float64
		gamma                      float64
		isBudgetExhausted          bool
		expectedVerdict            oracle.Verdict
		expectedLimit              report.AccuracyLimit
		expectsOmittedValues       bool
	}{
		{1e-9, 0, 0.9, false, oracle.Pass, "", false},
		{1e-6, 0, 0.9, false, oracle.Inconclusive, report.LimitRounding, false}, // the decimal adds to the error
		{1e-9, 0.6, 0.9, false, oracle.Inconclusive, "", false},
		{1e-3, 0, 0.9, true, oracle.Inconclusive, report.LimitWorkBudget, false},
		{1e-3, 0, 1, true, oracle.Inconclusive, report.LimitModelSize, false},
		{50, 0, 0.9, false, oracle.Inconclusive, report.LimitRounding, true},
		{math.Inf(1), 0, 0.9, false, oracle.Inconclusive, report.LimitRounding, true},
	} {
		s := &report.Solution{Model: newSelfLoopQuery(1, test.gamma, 0).Model, Values: []float64{123}, ErrorBound: test.errorBound, Epsilon: 1e-6}
		addMatrix(s, mdp.FieldOccupancy, nil, test.occupancyBound, 1)
		assessAccuracy(s, test.isBudgetExhausted)
		assert.Equal(t, test.expectedVerdict, s.Verdict, test)
		assert.Equal(t, test.expectedLimit, s.AccuracyLimit, test)
		assert.Equal(t, test.expectsOmittedValues, s.AreValuesOmitted, test)
		assert.Equal(t, test.occupancyBound > 0, s.Matrices[0].IsOmitted, test)
	}
}

func TestComputeExpectation(t *testing.T) {
	const gammaNearOne = 0.999999999999
	expectation, err := ComputeExpectation(t.Context(), newSelfLoopQuery(40, gammaNearOne, 1))
	require.NoError(t, err)
	assert.Equal(t, []float64{0, 1e12}, expectation.Values[:2])
	assert.Less(t, expectation.Tolerance, 1e-3)

	_, err = ComputeExpectation(t.Context(), newSelfLoopQuery(400, gammaNearOne, 1))
	require.ErrorContains(t, err, "no fixture is written")

	expectation, err = ComputeExpectation(t.Context(), newSelfLoopQuery(400, 0.9, 0))
	require.NoError(t, err)
	assert.Equal(t, make([]float64, 400), expectation.Values)
}
