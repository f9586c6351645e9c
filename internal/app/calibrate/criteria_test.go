package calibrate

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/solvers"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

// findSolver returns the test solver with name, for the op solve only.
func findSolver(name string) solvers.TestSolver {
	s := solvers.FindByName(name)
	s.Contract.Ops = []mdp.Op{mdp.OpSolve}
	return s
}

// runSignatureTests runs only the signature tests on the solver of openSolver.
func runSignatureTests(t *testing.T, openSolver conformance.Opener) *violation {
	t.Helper()
	c := &calibrator{Open: openSolver, Seed: 1}
	_, err := c.runProbes(t.Context(), true)
	require.NoError(t, err)
	v, isComplete, err := c.testSignatures(t.Context())
	require.NoError(t, err)
	require.True(t, isComplete)
	return v
}

func assertSuggestionPasses(t *testing.T, s solvers.TestSolver, contract mdp.Contract) {
	t.Helper()
	s.Contract = contract
	runReport, err := conformance.Run(t.Context(), s.Open, properties.Suite(77, testCaseCount), conformance.Options{CountOnly: true})
	require.NoError(t, err)
	verdict, reason := runReport.Verdict()
	assert.Equal(t, oracle.Pass, verdict, reason)
}

// newRelativeIteration returns relative value iteration with the threshold 1e-3, whose gain editGain changes.
func newRelativeIteration(ctx context.Context, editGain func(gain float64) float64) conformance.Opener {
	return conformance.InProcess(mdp.FallibleFuncs{
		Accepts: mdp.Accepts{Criterion: mdp.CriterionAverage, MaxStates: 20},
		Solve: func(m *mdp.Model) ([]float64, []int, error) {
			solution, err := reference.RelativeValueIteration(ctx, m, 1e-3)
			if err != nil {
				return nil, nil, err
			}
			if m.States() > 1 {
				return []float64{editGain(solution.Gain[0])}, solution.Policy, nil
			}
			return solution.Gain, solution.Policy, nil
		},
	})
}

func TestGainSignatures(t *testing.T) {
	assert.Nil(t, runSignatureTests(t, newRelativeIteration(t.Context(), func(gain float64) float64 { return gain })))

	v := runSignatureTests(t, newRelativeIteration(t.Context(), func(gain float64) float64 { return gain * (1 + 1e-4) }))
	require.NotNil(t, v)
	assert.Contains(t, v.reason, "does not depend on the sweep count")

	v = runSignatureTests(t, conformance.InProcess(mdp.FallibleFuncs{
		Accepts: mdp.Accepts{Criterion: mdp.CriterionAverage},
		Solve: func(m *mdp.Model) ([]float64, []int, error) {
			solution, err := reference.AveragePolicyIteration(t.Context(), m)
			floats.AddConst(1e-5, solution.Gain)
			return solution.Gain, solution.Policy, err
		},
	}))
	require.NotNil(t, v)
	assert.Contains(t, v.reason, "on a model with one state, the gain has an error of 1e-05")
}

// Multichain policy iteration is exact on every class. Damped relative value iteration needs a constant gain, and undamped iteration also aperiodicity.
func TestMeasureChainStructure(t *testing.T) {
	for _, test := range []struct {
		solverName         string
		expectedStructure  mdp.ChainStructure
		isPeriodic, isSlow bool
	}{
		{"average: policy iteration", mdp.Multichain, true, false},
		{"average: damped iteration, upper bound", mdp.WeaklyCommunicating, true, true},
		{"average: undamped iteration, lower bound", mdp.WeaklyCommunicating, false, true},
	} {
		t.Run(test.solverName, func(t *testing.T) {
			if test.isSlow {
				requireSoak(t)
			}
			s := findSolver(test.solverName)
			threshold := s.Contract.Claims.Epsilon
			s.Contract.Accepts.ChainStructure, s.Contract.Accepts.Periodic = mdp.Unichain, false
			record := measureTestSolver(t, s)
			require.NotNil(t, record.Suggestion, record.Reason)
			assert.Equal(t, test.expectedStructure, record.Suggestion.Accepts.ChainStructure)
			assert.Equal(t, test.isPeriodic, record.Suggestion.Accepts.Periodic)
			assert.Contains(t, record.Suggestion.FormatJSON(), `"chain_structure": "`+string(test.expectedStructure))
			assert.InDelta(t, 2.5*threshold, record.Suggestion.Claims.Epsilon, 1.5*threshold)
			assertSuggestionPasses(t, s, record.Solver)
		})
	}
}

func TestAverageCounterexamples(t *testing.T) {
	for name, expectedText := range map[string]string{"average: no aperiodicity transform": "aperiodicity transform", "average: bias of the damped model": "The bias does not solve"} {
		record := measureTestSolver(t, findSolver(name))
		assertCounterexample(t, record)
		assert.Contains(t, record.Findings[0].Message+fmt.Sprint(record.Findings[0].Diagnosis), expectedText)
	}
}

// newSoftPolicyIteration returns soft policy iteration from the uniform policy, which stops at a residual of 0.01.
// Its policy has policyTemperatureRatio times the temperature of the model.
func newSoftPolicyIteration(policyTemperatureRatio float64) conformance.Opener {
	return conformance.InProcess(softPolicyIteration{policyTemperatureRatio})
}

type softPolicyIteration struct{ policyTemperatureRatio float64 }

func (softPolicyIteration) Contract() mdp.Contract {
	return mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Accepts: mdp.Accepts{Regularizer: mdp.RegularizerEntropy, MaxStates: 20}.WithDefaults()}
}

func (s softPolicyIteration) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	m := q.Model
	for pi := mdp.Uniform(m); ; {
		v, err := reference.EvaluateLinear(ctx, m, pi)
		if err != nil {
			return nil, err
		}
		actionValues := reference.Q(m, v)
		if reference.Residual(m, v) > 0.01+1e-12*floats.Norm(v, math.Inf(1)) {
			pi = reference.SoftGreedy(m, actionValues)
			continue
		}
		for _, row := range actionValues {
			floats.Scale(1/s.policyTemperatureRatio, row)
		}
		return &mdp.Answer{Values: v, Policy: mdp.Decision{Mixed: reference.SoftGreedy(m, actionValues)}}, nil
	}
}

func TestSoftSignatures(t *testing.T) {
	if v := runSignatureTests(t, newSoftPolicyIteration(1)); v != nil {
		t.Errorf("%s %#v", v.reason, v.query.Model)
	}
	v := runSignatureTests(t, newSoftPolicyIteration(1.02))
	require.NotNil(t, v)
	assert.Contains(t, v.reason, "differs from the softmax")
}

// The solver stops at a residual of 1e-6.
func TestMeasureSoftClaims(t *testing.T) {
	requireSoak(t)
	s := findSolver("soft: residual rule")
	record := measureTestSolver(t, s)
	require.NotNil(t, record.Suggestion, record.Reason)
	assert.Equal(t, mdp.Residual, record.Suggestion.Claims.Values)
	assert.InDelta(t, 3e-6, record.Suggestion.Claims.Epsilon, 2e-6)
	assertSuggestionPasses(t, s, record.Solver)
}

func TestUndeclaredRegularizer(t *testing.T) {
	record := measureTestSolver(t, findSolver("soft: undeclared entropy in solve"))
	assertCounterexample(t, record)
	assert.Contains(t, record.Reason, "accepts.regularizer")
	assert.NotContains(t, record.Reason, unexplainedErrorsReason)
}

func TestTemperatureRestriction(t *testing.T) {
	accepts := mdp.Accepts{Regularizer: mdp.RegularizerEntropy}.WithDefaults()
	for failure, expectedMin := range map[failureClass]float64{nonconvergence: 0.1, solverError: 0.01, invalidAnswer: 0.01} {
		c := &calibrator{contract: mdp.Contract{Accepts: accepts}, records: []answerRecord{
			{gamma: 0.5, stateCount: 2, maxReward: 1, temperature: 0.02, failure: failure},
			{gamma: 0.5, stateCount: 2, maxReward: 1, temperature: 50},
		}}
		actual, unexcludedFailures := c.restrictAccepts(func(r answerRecord) bool { return r.failure != noFailure })
		assert.InDelta(t, expectedMin, actual.TemperatureMin, 0)
		assert.InDelta(t, accepts.TemperatureMax, actual.TemperatureMax, 0)
		assert.Equal(t, failure == nonconvergence, unexcludedFailures == nil)
	}
}
