package calibrate

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/testsupport/solvers"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

const testCaseCount = 150

func runMeasurement(t *testing.T, openSolver conformance.Opener) report.Record {
	t.Helper()
	record, err := Task{StopOnFailure: true, Open: openSolver, Seed: 1, CaseCount: testCaseCount}.Run(t.Context())
	require.NoError(t, err)
	return record
}

// measureTestSolver measures s without its declared claims, on at most 40 states.
func measureTestSolver(t *testing.T, s solvers.TestSolver) report.Record {
	t.Helper()
	s.Contract.Claims = mdp.Claims{}
	s.Contract.Accepts.MaxStates = 40
	return runMeasurement(t, s.Open)
}

func assertCounterexample(t *testing.T, record report.Record) {
	t.Helper()
	assert.Nil(t, record.Suggestion)
	assert.Equal(t, oracle.Fail, record.Verdict)
	require.NotEmpty(t, record.Findings)
	assert.NotNil(t, record.Findings[0].Example)
}

// The suggested claims must hold on another seed, and claims that are 10 times tighter must not.
// The expected tolerances are the thresholds in the source of the test solvers.
func TestSuggestedClaimsAreTight(t *testing.T) {
	for i, test := range []struct {
		solverName                  string
		expectedValuesClaim         mdp.Claim
		epsilon, relative, gammaMax float64
	}{
		{"threshold without (1-γ)/γ", mdp.Residual, 1e-6, 0, 0.999},
		{"threshold times 4", mdp.Epsilon, 2e-6, 0, 0.999},
		{"allclose", mdp.Residual, 1e-8, 1e-5, 0.999},
		{"silent cap of 250", "", 0, 0, 0.95}, // 0.99^250 is 8%
		{"reported cap of 250", "", 0, 0, 0.95},
		{"span test leaves a constant", mdp.UpToConstant, 0, 0, 0.999},
	} {
		if !isSampled(i) || testing.Short() {
			continue
		}
		t.Run(test.solverName, func(t *testing.T) {
			t.Parallel()
			s := solvers.FindByName(test.solverName)
			record := measureTestSolver(t, s)
			require.NotNil(t, record.Suggestion, record.Reason)
			assert.Equal(t, oracle.Pass, record.Verdict)
			actual := record.Suggestion.Claims
			if test.expectedValuesClaim != "" {
				assert.Equal(t, test.expectedValuesClaim, actual.Values)
			}
			if test.epsilon > 0 {
				assert.InDelta(t, 3*test.epsilon, actual.Epsilon, 2*test.epsilon)
				assert.InDelta(t, 3*test.relative, actual.Relative, 2*test.relative)
			}
			assert.Equal(t, test.gammaMax, record.Suggestion.Accepts.GammaMax)
			for shouldPass, contract := range map[bool]mdp.Contract{true: record.Solver, false: tightenContract(record.Solver, 10, 10)} {
				s.Contract = contract
				runReport, err := conformance.Run(t.Context(), s.Open, properties.Suite(77, testCaseCount), conformance.Options{CountOnly: true})
				require.NoError(t, err)
				verdict, reason := runReport.Verdict()
				assert.Equal(t, shouldPass, verdict == oracle.Pass, reason)
			}
		})
	}
}

// On self-loops an unconverged iteration returns a multiple of V*, which must not be diagnosed as the cause "scaled".
func TestModifiedPolicyIterationClaims(t *testing.T) {
	requireSoak(t)
	solver := testSolver{accepts: mdp.Accepts{MaxStates: 30, GammaMax: 0.99}, evaluationSweepCount: 10, isConverged: newThresholdStoppingRule(1e-4)}
	record := runMeasurement(t, conformance.InProcess(solver))
	require.NotNil(t, record.Suggestion, record.Reason)
	assert.Equal(t, mdp.Residual, record.Suggestion.Claims.Values)
}

func TestNoSuggestionForBugs(t *testing.T) {
	solverNames := []string{"policy never updated", "misreads-policy"}
	if isSoak {
		solverNames = append(solverNames, "backup: in place", "floor-zero", "cache without γ", "evaluate: advantage relative to max Q", "discount", "integer", "pruned", "ignores-terminated")
	}
	faultySolvers := xslices.Map(solverNames, solvers.FindByName)
	if *shouldRunAll {
		faultySolvers = append(faultySolvers, solvers.FindByName("lp: objective negated"))
		for _, s := range solvers.ListFaulty() {
			if s.Cause != "" && diagnose.IsBug(s.Cause) && !strings.Contains(s.Name, "1e-10") { // LP solvers prune probabilities of 1e-10 too
				faultySolvers = append(faultySolvers, s)
			}
		}
	}
	for _, s := range faultySolvers {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			assertCounterexample(t, measureTestSolver(t, s))
		})
	}
}

func TestSmallFailureEndsMeasurement(t *testing.T) {
	s, maxStateCount := solvers.FindByName("floor-zero"), 0
	s.Contract.Claims = mdp.Claims{}
	openSolver := func(ctx context.Context) (mdp.Solver, error) {
		solver, err := s.Open(ctx)
		return sizeRecorder{solver, &maxStateCount}, err
	}
	record, err := Task{StopOnFailure: true, Open: openSolver, Seed: 1, CaseCount: properties.DefaultCases}.Run(t.Context())
	require.NoError(t, err)
	assertCounterexample(t, record)
	assert.Equal(t, []string{"floor-zero"}, record.Findings[0].Causes)
	assert.Less(t, maxStateCount, 50, "the larger probes must not be sent")
}

// A sizeRecorder stores the largest state count that Solver receives in *maxStateCount.
type sizeRecorder struct {
	mdp.Solver
	maxStateCount *int
}

func (r sizeRecorder) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	*r.maxStateCount = max(*r.maxStateCount, q.Model.States())
	return r.Solver.Answer(ctx, q)
}

func TestViolationCounterexample(t *testing.T) {
	for name, bug := range map[string]testSolver{
		"reward bias of 0.04":      listBugs(0.04)["reward bias"],
		"clipped discount":         {editGamma: func(gamma float64) float64 { return min(gamma, 0.9) }},
		"bias below the threshold": listBugs(1e-6)["reward bias"],
		"noise":                    listBugs(1e-6)["reward noise"],
	} {
		t.Run(name, func(t *testing.T) {
			s := testSolver{accepts: denseAccepts, isConverged: newThresholdStoppingRule(1e-4), maxSweepCount: 300, omitsPolicy: true, rng: rand.New(rand.NewPCG(1, 1))}
			record := runMeasurement(t, conformance.InProcess(addBug(s, bug)))
			assertCounterexample(t, record)
			assert.Contains(t, record.Reason, "No stopping rule, tie tolerance or rounding explains")
		})
	}
}

func TestPerOpClaims(t *testing.T) {
	requireSoak(t)
	// The solver's solve is exact, and its evaluate returns factor·v + offset at a residual of 1e-5.
	measureAffineError := func(factor, offset float64) report.Record {
		return runMeasurement(t, conformance.InProcess(mdp.Funcs{
			Accepts: mdp.Accepts{MaxStates: 12, GammaMax: 0.9},
			Solve: func(m *mdp.Model) ([]float64, []int) {
				solution, _ := reference.PolicyIteration(t.Context(), m)
				return nil, solution.Policy
			},
			Evaluate: func(m *mdp.Model, pi mdp.Policy) []float64 {
				v := make([]float64, m.States())
				for residual := math.Inf(1); residual > 1e-5; {
					backup := reference.BackupPolicy(m, pi, v)
					residual = floats.Distance(backup, v, math.Inf(1))
					v = backup
				}
				floats.Scale(factor, v)
				floats.AddConst(offset, v)
				return v
			},
		}))
	}
	record := measureAffineError(1, 0)
	require.NotNil(t, record.Suggestion, record.Reason)
	assert.Equal(t, mdp.Claims{Values: mdp.None, Policy: mdp.Exact}, record.Suggestion.Claims)
	assert.InDelta(t, 3e-5, record.Solver.GetClaims(mdp.OpEvaluate).Epsilon, 2e-5)
	assert.Contains(t, record.Reason, "only as accurate")
	assert.Nil(t, measureAffineError(1, 1e-5).Suggestion, "an offset of 1e-5 is a bug")
	assert.Nil(t, measureAffineError(1.00001, 0).Suggestion, "a factor of 1.00001 is a bug")
}
