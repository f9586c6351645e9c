package solvers

import (
	"context"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

var averageCaseCount = flag.Int("average-cases", soak.SelectSize(40, properties.DefaultCases), "number of generated cases for each correct solver of the average criterion")

func TestCorrectAverageSolversPass(t *testing.T) {
	for _, s := range ListCorrectAverage() {
		t.Run(s.Name, func(t *testing.T) {
			report := runCorrectSolver(t, s, properties.DefaultSeed, *averageCaseCount, correctSolverProfile)
			verdict, reason := report.Verdict()
			assert.Equal(t, oracle.Pass, verdict, reason)
			assert.Contains(t, reason, "chain_structure: "+string(s.Contract.Accepts.ChainStructure))
		})
	}
}

func TestAverageCauseScope(t *testing.T) {
	for _, isAlwaysMyopic := range []bool{true, false} {
		s := newAverageSolver("myopic", "myopic", exactAverageClaims, anyChainAccepts, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			answer := answerByPolicyIteration(ctx, q)
			answer.Bias = nil
			if structure, _, _ := oracle.ClassifyChain(q); isAlwaysMyopic || structure == mdp.Unichain {
				answer.Policy.Actions = reference.Greedy(reference.Q(q.Model, make([]float64, q.Model.States())))
			}
			return answer
		})
		suite := limitFailures(getSharedSuite(properties.DefaultSeed), minDetectionCount)
		report, err := conformance.Run(t.Context(), s.Open, suite, conformance.Options{Timeout: time.Minute})
		require.NoError(t, err)
		require.NotEmpty(t, report.Findings)
		require.Equal(t, []string{s.Cause}, report.Findings[0].Causes)
		message := report.Findings[0].Diagnosis[0]
		assert.Equal(t, !isAlwaysMyopic, strings.Contains(message, "not on every model"), message)
	}
}

func TestFaultyAverageSolversFail(t *testing.T) {
	var stateCounts []int
	for _, s := range ListFaultyAverage() {
		if s.Cause == "" && !soak.IsEnabled() {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			suite := limitFailures(getSharedSuite(properties.DefaultSeed), minDetectionCount)
			report, err := conformance.Run(t.Context(), s.Open, suite, conformance.Options{Timeout: time.Minute})
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(report.Failures), minDetectionCount)
			for _, f := range report.Findings {
				assert.Empty(t, oracle.Refusal(t.Context(), s.Contract, f.Example.Query), "the counterexample must stay inside the class")
				assert.Subset(t, []string{s.Cause}, f.Causes, "%s", f.Diagnosis)
			}
			assert.Equal(t, s.Cause, strings.Join(report.Findings[0].Causes, ""), "%s", report.Findings[0].Message)
			if s.Cause != "" {
				assert.Empty(t, report.Advice, "no tolerance explains a bug")
			}
			stateCounts = append(stateCounts, report.Findings[0].Example.Query.Model.States())
		})
	}
	assertMedianAtMost(t, "state count per counterexample", stateCounts, 3)
}
