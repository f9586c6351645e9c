package solvers

import (
	"flag"
	"maps"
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

var (
	softCaseCount  = flag.Int("soft-cases", soak.SelectSize(30, 90), "number of generated cases for each correct soft solver")
	softStateCount = flag.Int("soft-states", 40, "maximum state count for a correct soft solver")
)

// softSampleStride selects the soft solvers that are tested outside a soak.
const softSampleStride = 4

func TestCorrectSoftSolversPass(t *testing.T) {
	for i, s := range ListCorrectSoft() {
		if !isSoak && i%softSampleStride != 0 {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			s.Contract.Accepts.MaxStates = min(s.Contract.Accepts.MaxStates, *softStateCount)
			report := runCorrectSolver(t, s, uint64(200+i), *softCaseCount, correctSolverProfile)
			// A theorem sends no query if the claims are too coarse for its instance.
			maps.DeleteFunc(report.Groups, func(group string, _ conformance.Counts) bool { return strings.HasPrefix(group, "theorems") })
			assertPassVerdict(t, s, report)
		})
	}
}

func TestFaultySoftSolversFail(t *testing.T) {
	var stateCounts []int
	for i, s := range ListFaultySoft() {
		if !isSoak && i%softSampleStride != 0 {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			opts := conformance.Options{Timeout: time.Minute, Profile: conformance.Quick, StopOnFailure: true}
			if s.Cause == "" || s.Cause == "sweep" { // these faults have a threshold
				opts.Profile = conformance.Standard
			}
			report, err := conformance.Run(t.Context(), s.Open, getSharedSuite(properties.DefaultSeed), opts)
			require.NoError(t, err)
			require.NotEmpty(t, report.Findings)
			for _, f := range report.Findings {
				t.Logf("%d × %s: %s %s", f.Count, f.Case, f.Example.Query.Model.FormatCriterion(), f.Diagnosis)
				assert.Empty(t, oracle.Refusal(t.Context(), s.Contract, f.Example.Query))
				assert.Subset(t, []string{s.Cause}, f.Causes, f.Message)
			}
			if s.Cause != "" {
				assert.Equal(t, []string{s.Cause}, report.Findings[0].Causes, report.Findings[0].Message)
			}
			stateCounts = append(stateCounts, report.Findings[0].Example.Query.Model.States())
		})
	}
	assertMedianAtMost(t, "state count per counterexample", stateCounts, 2)
}
