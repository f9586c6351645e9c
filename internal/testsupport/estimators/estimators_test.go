package estimators_test

import (
	"cmp"
	"context"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/testsupport/estimators"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

var seedCount = flag.Uint64("seeds", soak.SelectSize[uint64](1, 2), "number of seeds for each correct estimator")

func runSuite(t *testing.T, e estimators.Estimator, seed uint64) *conformance.Report {
	t.Helper()
	r, err := conformance.Run(t.Context(), conformance.InProcess(e), properties.Suite(seed, soak.SelectSize(properties.DefaultCases/5, properties.DefaultCases)), conformance.Options{StopOnFailure: true})
	require.NoError(t, err)
	return r
}

// limitRowCount declares max_steps for e, except in a soak run. The longest rollouts dominate the cost of a passing run.
func limitRowCount(e estimators.Estimator) estimators.Estimator {
	e.Accepts.Estimate.MaxSteps = cmp.Or(e.Accepts.Estimate.MaxSteps, soak.SelectSize(new(70), nil))
	return e
}

func formatFindings(r *conformance.Report) string {
	return strings.Join(xslices.Map(r.Findings, report.FormatDetails), "\n")
}

func TestCorrectEstimators(t *testing.T) {
	for _, e := range estimators.ListCorrect() {
		if !strings.HasSuffix(e.Name, "loop float32") { // a long rollout is most likely to exceed the pass tolerance in float32
			e = limitRowCount(e)
		}
		for seed := range *seedCount {
			r := runSuite(t, e, seed)
			verdict, reason := r.Verdict()
			require.Equal(t, oracle.Pass, verdict, "%s, seed %d: %s\n%s", e.Name, seed, reason, formatFindings(r))
			require.Equal(t, r.Summary.Total(), r.Summary.Pass, "%s, seed %d", e.Name, seed)
		}
	}
}

func TestFaultyEstimatorCauses(t *testing.T) {
	var stepCounts []int
	for _, e := range estimators.ListFaulty() {
		if e.Name == "chunks of 4096" && !soak.IsEnabled() { // its counterexample has over 4,096 steps
			continue
		}
		for seed := range soak.SelectSize[uint64](1, 2) {
			r := runSuite(t, e, seed)
			if !assert.NotEmpty(t, r.Findings, "%s, seed %d", e.Name, seed) {
				continue
			}
			for _, f := range r.Findings {
				assert.Equal(t, e.Cause, strings.Join(f.Causes, " "), "%s, seed %d\n%s", e.Name, seed, report.FormatDetails(f))
				assert.NotEmpty(t, f.Diagnosis, "%s, seed %d", e.Name, seed)
			}
			stepCounts = append(stepCounts, r.Findings[0].Example.Query.CountTransitions())
		}
	}
	slices.Sort(stepCounts)
	assert.LessOrEqual(t, stepCounts[len(stepCounts)/2], 2, "the median step count")
}

func TestDocumentedCauses(t *testing.T) {
	document, err := os.ReadFile("../../../docs/estimator-causes.md")
	require.NoError(t, err)
	documentedCauses := xslices.Map(regexp.MustCompile("(?m)^\\| `([a-z0-9-]+)` ").FindAllStringSubmatch(string(document), -1), func(match []string) string { return match[1] })
	testedCauses := slices.Compact(slices.Sorted(slices.Values(xslices.Map(estimators.ListFaulty(), func(e estimators.Estimator) string { return e.Cause }))))
	assert.ElementsMatch(t, append(documentedCauses, ""), testedCauses)
}

func TestTwoCollectorFaults(t *testing.T) {
	e := estimators.FindFaulty("next row's flags")
	estimate := e.Estimate
	e.Estimate = func(r *mdp.Rollout) (advantages, returns [][]float64) {
		r.NextValues[r.CountRows()-1] = r.Values[r.CountRows()-1]
		return estimate(r)
	}
	e.Accepts.Estimate.Truncation = mdp.TruncationNone
	findings := runSuite(t, e, 1).Findings
	require.NotEmpty(t, findings)
	assert.Equal(t, []string{"flags-off-by-one", "last-value-stale"}, findings[0].Causes)
}

func TestThreeConventions(t *testing.T) {
	e := estimators.FindFaulty("dones only")
	estimate := e.Estimate
	e.Estimate = func(r *mdp.Rollout) (advantages, returns [][]float64) {
		r.Gamma, r.Lambda = 0.99, 0.95
		return estimate(r)
	}
	assert.Contains(t, formatFindings(runSuite(t, e, 1)), `declare truncation="terminal", gamma=0.99, lambda_=0.95.`)
}

func TestLongRolloutTimeout(t *testing.T) {
	e := estimators.ListCorrect()[0]
	r, err := conformance.Run(t.Context(), conformance.InProcess(blockingEstimator{e}), properties.Suite(1, 10),
		conformance.Options{Only: []string{"generated/rollout-long/1-4100x1"}, Timeout: 10 * time.Millisecond})
	require.NoError(t, err)
	require.Len(t, r.Cases, 1)
	assert.Equal(t, oracle.Inconclusive, r.Cases[0].Verdict)
	assert.Contains(t, r.Cases[0].Message, "on 4100 steps")
}

// A blockingEstimator blocks until the context of the request is canceled.
type blockingEstimator struct{ estimators.Estimator }

func (blockingEstimator) Answer(ctx context.Context, _ *mdp.Query) (*mdp.Answer, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// A JIT compiler compiles the estimator once for each shape.
func TestShapeCount(t *testing.T) {
	for e, maxShapeCount := range map[*estimators.Estimator]int{&estimators.ListCorrect()[0]: 25, new(estimators.FindFaulty("dones only")): 10} {
		shapes, estimate := map[[2]int]bool{}, e.Estimate
		e.Estimate = func(r *mdp.Rollout) (advantages, returns [][]float64) {
			shapes[[2]int{r.CountRows(), r.CountColumns()}] = true
			return estimate(r)
		}
		_, err := conformance.Run(t.Context(), conformance.InProcess(e), properties.Suite(1, properties.DefaultCases), conformance.Options{StopOnFailure: true})
		require.NoError(t, err)
		assert.LessOrEqual(t, len(shapes), maxShapeCount, e.Name)
	}
}

// Declaring the keyword that a diagnosis names makes the estimator pass.
func TestSuggestedConventions(t *testing.T) {
	for name, test := range map[string]struct {
		keyword     string
		conventions mdp.EstimatorConventions
	}{
		"dones only":              {`truncation="terminal"`, mdp.EstimatorConventions{Truncation: mdp.TruncationTerminal}},
		"own value at truncation": {`truncation="own_value"`, mdp.EstimatorConventions{Truncation: mdp.TruncationOwnValue}},
		"drops truncated steps":   {`truncation="drop"`, mdp.EstimatorConventions{Truncation: mdp.TruncationDrop}},
		"terminated only":         {`truncation="none"`, mdp.EstimatorConventions{Truncation: mdp.TruncationNone}},
		"truncation first":        {"both_flags=False", mdp.EstimatorConventions{BothFlags: new(false)}},
		"uncut":                   {`layout="episode"`, mdp.EstimatorConventions{Layout: mdp.LayoutEpisode}},
		"reset at a masked row":   {`layout="padded"`, mdp.EstimatorConventions{Layout: mdp.LayoutPadded, Truncation: mdp.TruncationNone}},
		"no λ":                    {"lambda_=1", mdp.EstimatorConventions{Lambda: new(1.0)}},
		"extra TD step":           {`vtrace_advantage="impala"`, mdp.EstimatorConventions{VTraceAdvantage: mdp.VTraceAdvantageImpala}},
		"chunks of 64":            {"max_steps=64", mdp.EstimatorConventions{MaxSteps: new(64)}},
	} {
		e := estimators.FindFaulty(name)
		assert.Contains(t, formatFindings(runSuite(t, e, 1)), "declare "+test.keyword, name)

		e.Accepts.Estimate = test.conventions
		verdict, reason := runSuite(t, limitRowCount(e), 1).Verdict()
		assert.Equal(t, oracle.Pass, verdict, name)
		assert.Contains(t, reason, test.keyword, name)
	}
}
