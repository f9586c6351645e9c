package solvers

import (
	"context"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

const minDetectionCount = 3

var (
	seedCount         = flag.Uint64("seeds", 1, "number of seeds on which each faulty solver must be detected")
	maxDetectionCount = flag.Int("count-limit", 0, "if positive, ignore largeCasePatterns, and stop a run at this number of detecting cases")
	shouldShrinkAll   = flag.Bool("shrink-all", false, "shrink the counterexample of every faulty solver, and check the medians")
)

// largeCasePatterns has the faults that no case with at most maxSmallStateCount states detects reliably.
// The patterns select cases that detect the fault on the default seed, so that the other large cases need not run.
var largeCasePatterns = map[string]conformance.Patterns{
	"cap of 100 above 200 states":                            {"generated/crossed/*-solve-0", "generated/structured", "generated/long/*-corridor"},
	"state index in a byte":                                  {"generated/cover/*-300-0.9-*"},
	"row offsets in 16 bits":                                 {"generated/crossed", "generated/long/*-actions-*"},
	"overwrites repeated successors above 2,000 states":      {"generated/vast-crossed"},
	"residual of the first 512 states":                       {"generated/cover/*-1000-0.9-*", "generated/crossed"},
	"residual of full blocks of 64 states":                   {"generated/cover"},
	"residual skips state 0 above 100 states":                {"generated/cover/*-0.9-*", "generated/long/*-slow-first-*", "generated/crossed"},
	"unrolled sum skips one of 23 successors":                {"generated/crossed"},
	"prunes rows above 32 successors":                        {"generated/crossed"},
	"cache keyed on the first and last 10 rewards":           {"generated/sequence"},
	"cap of 1,000 above 500 states":                          {"generated/long/*-sweeps-1000"},
	"cap of 5,000 above 50 states":                           {"generated/long/*-sweeps-5000"},
	"threshold ε/100 above 200 states at γ > 0.995":          {"generated/long/*-faint*", "generated/long/*-cycle"},
	"policy iteration capped at 20 iterations":               {"hard", "generated/crossed"},
	"policy iteration capped at 50 iterations":               {"generated/crossed/*-0", "generated/crossed/*-66", "generated/long/*-lock*"},
	"policy iteration capped at 250 iterations":              {"generated/long/*-lock-300"},
	"policy iteration stops when under 1% of actions change": {"generated/cover"},
}

// singleCaseFaults lists the faults that only one case detects. docs/evidence.md gives the reasons.
var singleCaseFaults = []string{
	"wrong only at the first call", "γ clipped to 0.99999", "cap of 1,000 above 500 states", "cap of 5,000 above 50 states",
	"policy iteration capped at 250 iterations",
}

// getMaxCounterexampleStateCount returns the maximum state count of a minimal counterexample for s, or 0 if no bound is known.
func getMaxCounterexampleStateCount(s TestSolver) int {
	switch {
	case strings.HasPrefix(s.Name, "table:"):
		return 2
	case strings.HasPrefix(s.Name, "γ = 1: end components"): // two end components, an exit state and a terminal state
		return 4
	case strings.HasPrefix(s.Name, "γ = 1"):
		return 3
	}
	return 0
}

// assertDetected checks that s fails at least minDetectionCount cases of the default run of seed,
// or one if s is in singleCaseFaults. It also checks the cause and the size of the counterexamples.
// It returns the findings, which are empty unless s has an expected cause or size, or -shrink-all is set.
func assertDetected(t *testing.T, s TestSolver, seed uint64, cache caseCache) []conformance.Finding {
	t.Helper()
	expectedCount, maxStateCount := minDetectionCount, getMaxCounterexampleStateCount(s)
	if slices.Contains(singleCaseFaults, s.Name) {
		expectedCount = 1
	}
	suite := cache.buildSmallSuite(seed)
	opts := conformance.Options{Timeout: time.Minute, Only: largeCasePatterns[s.Name], CountOnly: s.Cause == "" && maxStateCount == 0 && !*shouldShrinkAll}
	if opts.Only != nil {
		suite = getSharedSuite(seed)
	}
	if *maxDetectionCount > 0 || seed != properties.DefaultSeed {
		opts.Only = nil
	}
	if s.Name == "cycles on ties" {
		opts.Timeout, opts.Only = 100*time.Millisecond, conformance.Patterns{"degenerate"}
	}
	report, err := conformance.Run(t.Context(), s.Open, limitFailures(suite, max(expectedCount, *maxDetectionCount)), opts)
	require.NoError(t, err)
	t.Logf("seed %d: %v", seed, xslices.Map(report.Failures, func(f conformance.Failure) string { return f.Case }))
	require.GreaterOrEqual(t, len(report.Failures), expectedCount, "seed %d", seed)
	if opts.CountOnly {
		return nil
	}
	require.NotEmpty(t, report.Findings)
	if firstFinding := report.Findings[0]; s.Cause != "" && firstFinding.Kind != oracle.IllegalAction {
		assert.Equal(t, []string{s.Cause}, firstFinding.Causes, "%s", firstFinding.Diagnosis)
	}
	for _, f := range report.Findings {
		assert.Empty(t, s.Contract.Refusal(f.Example.Query))
		if maxStateCount > 0 {
			assert.LessOrEqual(t, f.Example.Query.Model.States(), maxStateCount)
		}
	}
	return report.Findings
}

// isInDefaultSample reports whether s, the element of ListFaulty at index, is tested outside a soak.
func isInDefaultSample(index int, s TestSolver) bool {
	stride := 3
	if testing.Short() {
		stride = 30
	}
	return index%stride == 0 && largeCasePatterns[s.Name] == nil
}

func TestFaultDetection(t *testing.T) {
	cache := caseCache{}
	var stateCounts, callCounts, findingCounts []int
	for i, s := range ListFaulty() {
		if !isSoak && !isInDefaultSample(i, s) {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			for seedOffset := range *seedCount {
				findings := assertDetected(t, s, properties.DefaultSeed+seedOffset, cache)
				for _, f := range findings {
					stateCounts = append(stateCounts, f.Example.Query.Model.States())
					callCounts = append(callCounts, f.ShrinkCalls)
				}
				if findings != nil {
					findingCounts = append(findingCounts, len(findings))
				}
			}
		})
	}
	if isSoak && len(findingCounts) > 50 { // fewer if -run selects a subset
		assertMedianAtMost(t, "state count per counterexample", stateCounts, 2)
		assertMedianAtMost(t, "solver call count per counterexample", callCounts, 200)
		assertMedianAtMost(t, "finding count per solver", findingCounts, 2)
	}
}

func assertMedianAtMost(t *testing.T, name string, counts []int, maxMedian int) {
	t.Helper()
	if len(counts) == 0 { // -run selected no solver, or each one failed its subtest
		return
	}
	slices.Sort(counts)
	t.Logf("%s: median %d, 90th percentile %d, maximum %d", name, counts[len(counts)/2], counts[len(counts)*9/10], counts[len(counts)-1])
	assert.LessOrEqual(t, counts[len(counts)/2], maxMedian, name)
}

// A residual claim implies no error bound outside the class shortest_path, but the solver must still terminate on the class that it accepts.
func TestResidualClaimOutsideShortestPath(t *testing.T) {
	divergeAtDeadEnds := func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		a := computeExactAnswer(ctx, q)
		if slices.Contains(a.Values, math.Inf(-1)) {
			<-ctx.Done()
		}
		return a
	}
	for _, testCase := range []struct {
		solver          TestSolver
		fixturePattern  string
		expectedVerdict oracle.Verdict
		expectedReason  string
	}{
		{newSolver("diverges at dead ends", residualValueClaims, divergeAtDeadEnds), "dead-end-avoided", oracle.Fail, "does not conform"},
		{newSolver("infinity read as 0", residualValueClaims, readInfinityAsZero), "*", oracle.Inconclusive, "undiscounted: any"},
		{newSolver("greedy policy", residualClaims, newAnswerEditingSolver(setGreedyPolicy)), "greedy-*", oracle.Inconclusive, "undiscounted: free_loops"},
		{newSolver("correct", residualValueClaims, iterateFiniteStates), "dead-end-*", oracle.Pass, "conforms"},
	} {
		t.Run(testCase.solver.Name, func(t *testing.T) {
			solver := testCase.solver.withTotalReward(mdp.AnyLoss)
			opts := conformance.Options{CountOnly: true, Only: conformance.Patterns{"undiscounted/" + testCase.fixturePattern}}
			if testCase.expectedVerdict == oracle.Fail {
				opts.Timeout = 50 * time.Millisecond
			}
			report, err := conformance.Run(t.Context(), solver.Open, properties.Suite(properties.DefaultSeed, 0), opts)
			require.NoError(t, err)
			verdict, reason := report.Verdict()
			assert.Equal(t, testCase.expectedVerdict, verdict)
			assert.Contains(t, reason, testCase.expectedReason)
		})
	}
}
