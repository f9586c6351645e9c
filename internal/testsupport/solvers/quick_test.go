package solvers

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

// quickSampleStride selects the solvers that are tested outside a soak.
const quickSampleStride = 7

// isOrdinaryFault reports whether the definition of s has no threshold beyond a textbook exercise: over 12 states, actions, successors
// or policy iterations, γ > 0.99 or the sweep count that it takes, a horizon over 100, a reward over 1,000, or a probability under 0.01.
func isOrdinaryFault(s TestSolver) bool {
	thresholdNames := []string{
		"above 200 states", "in a byte", "masked by -1e9", "rewards clipped", "initialized to -1e6", "silent cap of 10,000",
		"policy iteration capped at", "under 1% of actions", "first and last 10 rewards", "prunes rare outcomes",
	}
	return !slices.ContainsFunc(listSizeFaults(), func(sizeFault TestSolver) bool { return sizeFault.Name == s.Name }) &&
		!slices.ContainsFunc(thresholdNames, func(name string) bool { return strings.Contains(s.Name, name) })
}

func TestQuickProfileDetection(t *testing.T) {
	suite := getSharedSuite(properties.DefaultSeed)
	solverCounts, detectedCounts := map[bool]int{}, map[bool]int{}
	for i, s := range ListFaulty() {
		if !isSoak && i%quickSampleStride != 0 {
			continue
		}
		opts := conformance.Options{Profile: conformance.Quick, StopOnFailure: true, CountOnly: true, Timeout: time.Minute}
		if s.Name == "cycles on ties" {
			opts.Timeout = 100 * time.Millisecond
		}
		report, err := conformance.Run(t.Context(), s.Open, suite, opts)
		require.NoError(t, err)
		isOrdinary := isOrdinaryFault(s)
		solverCounts[isOrdinary]++
		if report.Summary.Fail > 0 {
			detectedCounts[isOrdinary]++
		} else if isOrdinary {
			t.Logf("not detected: %s", s.Name)
		}
	}
	t.Logf("detected %d of %d ordinary faults, and %d of %d others", detectedCounts[true], solverCounts[true], detectedCounts[false], solverCounts[false])
	assert.GreaterOrEqual(t, float64(detectedCounts[true]), 0.9*float64(solverCounts[true]))
}

func TestQuickProfilePassesCorrectSolvers(t *testing.T) {
	suite := getSharedSuite(properties.DefaultSeed)
	for i, s := range ListCorrect() {
		if !isSoak && i%quickSampleStride != 0 {
			continue
		}
		report, err := conformance.Run(t.Context(), s.Open, suite, conformance.Options{Profile: conformance.Quick, CountOnly: true, Timeout: time.Minute})
		require.NoError(t, err)
		expectedVerdict := oracle.Pass
		if s.Name == "reported cap of 250" {
			expectedVerdict = oracle.Inconclusive
		}
		verdict, reason := report.Verdict()
		assert.Equal(t, expectedVerdict, verdict, "%s: %s", s.Name, reason)
	}
}
