package solvers

import (
	"cmp"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

var caseCount = flag.Int("cases", 0, "number of generated cases for each correct solver; 0 for the built-in fixtures only, or 100 in a soak")

// correctSolverProfile is the profile for the correct solvers of the average criterion, the soft equations and visitation.
var correctSolverProfile = soak.SelectSize(conformance.Quick, conformance.Standard)

func TestCorrectSolversPass(t *testing.T) {
	generatedCaseCount := *caseCount
	if isSoak {
		generatedCaseCount = cmp.Or(generatedCaseCount, 100)
	}
	for i, s := range ListCorrect() {
		if testing.Short() && i > 3 {
			break
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			report := runCorrectSolver(t, s, uint64(100+i), generatedCaseCount, conformance.Standard)
			require.Positive(t, report.Summary.Pass)
			if generatedCaseCount > 0 {
				assertPassVerdict(t, s, report)
			}
		})
	}
}

// runCorrectSolver runs s on the suite of seed with generatedCaseCount, and reports each finding as an error.
func runCorrectSolver(t *testing.T, s TestSolver, seed uint64, generatedCaseCount int, profile conformance.Profile) *conformance.Report {
	t.Helper()
	report, err := conformance.Run(t.Context(), s.Open, properties.Suite(seed, generatedCaseCount), conformance.Options{Timeout: time.Minute, Profile: profile})
	require.NoError(t, err)
	t.Logf("%+v", report.Summary)
	for _, f := range report.Findings {
		exampleJSON, _ := f.Example.MarshalJSON()
		t.Errorf("%d × %s: %s\n%.2000s", f.Count, f.Case, f.Message, exampleJSON)
	}
	return report
}

// assertPassVerdict checks the report of a correct solver s on a suite with generated cases.
func assertPassVerdict(t *testing.T, s TestSolver, report *conformance.Report) {
	t.Helper()
	for group, counts := range report.Groups {
		if strings.HasPrefix(group, "generated") || strings.HasPrefix(group, "theorems") {
			assert.Zero(t, counts.Unsupported, "the cases of group %s must satisfy accepts", group)
		}
	}
	verdict, reason := report.Verdict()
	if s.Name == "reported cap of 250" {
		assert.Equal(t, oracle.Inconclusive, verdict)
		assert.Equal(t, report.Summary.GaveUp, report.Summary.Inconclusive)
		return
	}
	assert.Equal(t, oracle.Pass, verdict, reason)
	assert.Less(t, float64(report.Summary.Inconclusive), 0.02*float64(report.Summary.Total()))
}
