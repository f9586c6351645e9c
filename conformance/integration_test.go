package conformance_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/internal/testsupport/solvers"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

var exactClaims = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}

// By default each solver runs only the cases that match its pattern. The soak runs the complete suite.
func TestFindings(t *testing.T) {
	for solverName, test := range map[string]struct {
		casePattern         string
		expectedKind        oracle.Kind
		expectedModelShape  [2]int // the minimum state and action counts that expose the fault
		expectedCauses      []string
		expectedTextPattern string // a regular expression for the message followed by the diagnosis
	}{
		"span test leaves a constant":  {"chain", oracle.WrongValues, [2]int{1, 1}, []string{"constant"}, "up_to_constant"},
		"silent cap of 250":            {"stopping", oracle.WrongValues, [2]int{1, 1}, []string{"sweep"}, `\b250\b`},
		"minimum":                      {"chain", oracle.WrongValues, [2]int{1, 2}, []string{"minimum"}, "minimum|minimi[sz]es"},
		"applies γ twice":              {"chain", oracle.WrongValues, [2]int{1, 1}, []string{"discount"}, "γ twice|γ²"},
		"reward discounted too":        {"chain", oracle.WrongValues, [2]int{1, 1}, []string{"scaled"}, "discounts the reward too"},
		"backup: γ left out":           {"chain", oracle.WrongValues, [2]int{1, 1}, []string{"discount"}, "γ"},
		"occupancy: not normalised":    {"chain", oracle.WrongOccupancy, [2]int{1, 1}, []string{"scaled"}, `1/\(1−γ\)`},
		"policy never updated":         {"chain", oracle.WrongPolicy, [2]int{1, 2}, []string{"skipped-action"}, "never improves its initial policy"},
		"wrong only at the first call": {"chain", oracle.WrongValues, [2]int{1, 1}, nil, "between calls|nondeterministic"},
		"cache without γ":              {"sequence", oracle.WrongValues, [2]int{2, 2}, nil, "earlier requests"},
		"actions counted from 1":       {"chain", oracle.IllegalAction, [2]int{1, 1}, nil, "action 1 in state 0.*subtract 1"},
		"actions in a byte":            {"generated/long/*-actions-300", oracle.WrongPolicy, [2]int{1, 257}, []string{"policy-only"}, "not greedy"},
		"span test on in-place sweeps": {"stopping", oracle.WrongPolicy, [2]int{2, 2}, nil, "policy.*state [01]"},
		"logarithm of a zero span":     {"degenerate", oracle.Crash, [2]int{1, 1}, nil, "panicked: math domain error"},
	} {
		t.Run(solverName, func(t *testing.T) {
			solver, opts := solvers.FindByName(solverName), conformance.Options{Only: conformance.Patterns{test.casePattern}}
			generatedCaseCount := 200
			if soak.IsEnabled() {
				opts.Only = nil
			} else if !strings.HasPrefix(test.casePattern, "generated/") {
				generatedCaseCount = 0
			}
			report, err := conformance.Run(t.Context(), solver.Open, properties.Suite(1, generatedCaseCount), opts)
			require.NoError(t, err)
			assert.LessOrEqual(t, len(report.Findings), 3)
			failureCount := 0
			for _, finding := range report.Findings {
				failureCount += finding.Count
			}
			assert.Equal(t, report.Summary.Fail, failureCount)

			findingIndex := slices.IndexFunc(report.Findings, func(finding conformance.Finding) bool { return finding.Kind == test.expectedKind })
			require.GreaterOrEqual(t, findingIndex, 0, "no finding of kind %s", test.expectedKind)
			finding := report.Findings[findingIndex]
			assert.ElementsMatch(t, test.expectedCauses, finding.Causes)
			assert.Regexp(t, test.expectedTextPattern, finding.Message+" "+strings.Join(finding.Diagnosis, " "))
			if m := finding.Example.Query.Model; finding.Example.Before == nil {
				assert.Equal(t, test.expectedModelShape, [2]int{m.States(), m.Actions()})
			}

			replaySuite := conformance.NewFixtureSuite([]fixtures.Fixture{*finding.Example})
			replayReport, err := conformance.Run(t.Context(), solver.Open, replaySuite, conformance.Options{CountOnly: true})
			require.NoError(t, err)
			require.Len(t, replayReport.Failures, 1, "the counterexample must fail in isolation")
			assert.Equal(t, finding.Kind, replayReport.Failures[0].Kind)
		})
	}
}

// An unsupportedQueryRecorder adds 1 to the first value of each model with at least 2 states, and
// records each query outside its contract.
type unsupportedQueryRecorder struct {
	contract           mdp.Contract
	unsupportedReasons []string
}

func (r *unsupportedQueryRecorder) Contract() mdp.Contract { return r.contract }

func (r *unsupportedQueryRecorder) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	if unsupportedReason := r.contract.Refusal(q); unsupportedReason != "" {
		r.unsupportedReasons = append(r.unsupportedReasons, unsupportedReason)
	}
	answer, err := reference.Solver{}.Answer(ctx, q)
	if q.Model.States() > 1 && answer.Values != nil {
		answer.Values[0]++
	}
	return answer, err
}

// The cases, the diagnosis and the shrinker must send only queries that satisfy accepts.
func TestAllQueriesSatisfyAccepts(t *testing.T) {
	const caseCount = 100
	accepts := mdp.Accepts{GammaMin: 0.6, GammaMax: 0.85, MaxStates: 3}
	solver := &unsupportedQueryRecorder{contract: mdp.Contract{Ops: mdp.Ops()[:4], Claims: exactClaims, Accepts: accepts}}
	report, err := conformance.Run(t.Context(), conformance.InProcess(solver), properties.Suite(1, caseCount), conformance.Options{})
	require.NoError(t, err)
	assert.Empty(t, solver.unsupportedReasons)
	assert.GreaterOrEqual(t, report.Summary.Pass+report.Summary.Fail, caseCount)
	assert.True(t, slices.ContainsFunc(report.Theorems, func(theorem conformance.Theorem) bool { return theorem.Status == "violated" }))
	assert.Contains(t, report.Theorems, conformance.Theorem{Name: "lp-duality", Status: "not applicable"})
}

func TestDivergentSolverFailsTheorems(t *testing.T) {
	const theoremCount, caseCountPerTheorem = 12, 3
	computeDivergentValues := func(m *mdp.Model) []float64 { return slices.Repeat([]float64{1e300}, m.States()) }
	solver := mdp.Funcs{
		Claims:   exactClaims,
		Evaluate: func(m *mdp.Model, _ mdp.Policy) []float64 { return computeDivergentValues(m) },
		Backup:   func(m *mdp.Model, _ mdp.Policy, _ []float64) []float64 { return computeDivergentValues(m) },
	}
	opts := conformance.Options{Only: conformance.Patterns{"theorems"}}
	report, err := conformance.Run(t.Context(), conformance.InProcess(solver), properties.Suite(1, 300), opts)
	require.NoError(t, err)
	assert.Equal(t, conformance.Counts{Fail: theoremCount * caseCountPerTheorem}, report.Summary)
}

func BenchmarkRunInProcess(b *testing.B) {
	report, err := conformance.Run(b.Context(), conformance.InProcess(reference.Solver{}), properties.Suite(1, b.N), conformance.Options{})
	require.NoError(b, err)
	require.Zero(b, report.Summary.Fail)
}
