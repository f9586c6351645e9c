package calibrate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func TestGammaMaxExcludesOnlyPartialConvergence(t *testing.T) {
	query := &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: 0.999, States: [][]mdp.Action{{mdp.Sure(1000, 0)}, {mdp.Sure(1000, 1)}, {mdp.Sure(0, 0)}}}.MustModel()}
	c := &calibrator{contract: mdp.Contract{Claims: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1e-3}}}
	partialSum := 1000 * (1 - math.Pow(0.999, 100)) / (1 - 0.999)
	for name, test := range map[string]struct {
		values     []float64
		isExcluded bool
	}{
		"100 sweeps":    {[]float64{partialSum, partialSum, partialSum - 1000}, true},
		"skipped state": {[]float64{partialSum, partialSum, 0}, false},
		"diverged":      {[]float64{1e9, 1e9, 1e9}, false},
		"NaN":           {[]float64{math.NaN(), 0, 0}, false},
	} {
		answer := &mdp.Answer{Values: test.values}
		judgement, err := oracle.Judge(t.Context(), query, c.contract.Claims, answer)
		require.NoError(t, err)
		record := c.recordExchange(t.Context(), diagnose.Exchange{Judgement: judgement, Query: query, Answer: answer})
		assert.Equal(t, test.isExcluded, record.isExcludedBy(mdp.Accepts{GammaMax: 0.9, MaxStates: 10}), name)
	}
}

// The expected limits follow from the table of restrictions in docs/measuring.md.
func TestRestrictAccepts(t *testing.T) {
	newRecord := func(failure failureClass, gamma float64, stateCount int, maxReward float64) answerRecord {
		return answerRecord{failure: failure, criterion: mdp.InferCriterion(gamma), gamma: gamma, stateCount: stateCount, maxReward: maxReward}
	}
	declaredAccepts := mdp.Accepts{GammaMax: 1, MaxStates: 1000}
	passingRecords := []answerRecord{newRecord(noFailure, 0, 1000, 1), newRecord(noFailure, 0.99, 100, 1), newRecord(noFailure, 1, 3, 1e9)}
	for name, test := range map[string]struct {
		failedRecord answerRecord
		expected     mdp.Accepts // declaredAccepts if the failure cannot be excluded
	}{
		"partial convergence at γ = 0.999": {newRecord(partialConvergence, 0.999, 3, 1), mdp.Accepts{GammaMax: 0.99, MaxStates: 1000}},
		"partial convergence at γ = 0.9":   {newRecord(partialConvergence, 0.9, 500, 1e9), declaredAccepts},
		"error at γ = 0":                   {newRecord(solverError, 0, 3, 1), mdp.Accepts{GammaMin: 0.001, GammaMax: 1, MaxStates: 1000}},
		"error at γ = 1":                   {newRecord(solverError, 1, 3, 1), declaredAccepts},
		"error on large rewards":           {newRecord(solverError, 0.5, 3, 1e8), mdp.Accepts{GammaMax: 1, MaxStates: 1000, MaxReward: 1e6}},
		"error on a large model":           {newRecord(solverError, 0.5, 500, 1), declaredAccepts},
		"timeout on a large model":         {newRecord(nonconvergence, 0.5, 500, 1), mdp.Accepts{GammaMax: 1, MaxStates: 300}},
		"invalid answer":                   {newRecord(invalidAnswer, 0.999, 500, 1e9), declaredAccepts},
	} {
		c := &calibrator{contract: mdp.Contract{Accepts: declaredAccepts}, records: append(slices.Clone(passingRecords), test.failedRecord)}
		actual, unexcludedFailures := c.restrictAccepts(func(r answerRecord) bool { return r.failure != noFailure })
		assert.Equal(t, test.expected, actual, name)
		assert.Equal(t, test.expected == declaredAccepts, len(unexcludedFailures) > 0, name)
	}
}
