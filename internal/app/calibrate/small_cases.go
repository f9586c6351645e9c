package calibrate

import (
	"context"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/properties"
)

// isSmall reports whether s has at most the discount and the state count of baseline, and its reward scale.
func (s probeShape) isSmall(baseline probeShape) bool {
	return s.gamma <= baseline.gamma && s.stateCount <= baseline.stateCount && s.rewardScale == baseline.rewardScale
}

// testSmallCases runs the small probes and the small cases under lenient claims. If they have a failure that no claim
// covers and no restriction of accepts excludes, it sets c.lastReport to its diagnosis and returns the growth of these probes.
// Otherwise it returns nil.
func (c *calibrator) testSmallCases(ctx context.Context) (*report.Growth, error) {
	listUnexcludedFailures := func() []answerRecord {
		_, failures := c.restrictAccepts(func(r answerRecord) bool {
			return r.failure != noFailure && r.failure != toleratedTimeout && r.maxReward <= feasibility.MaxTypicalReward
		})
		return failures
	}
	growth, err := c.runProbes(ctx, true)
	if err == nil && listUnexcludedFailures() == nil {
		opts := c.Options
		opts.Profile = conformance.Quick
		opts.Amend = replaceContract(c.contract)
		err = c.runSuiteWithObserver(ctx, opts, properties.Suite(c.Seed, c.CaseCount), func(_ string, e diagnose.Exchange) { c.recordExchange(ctx, e) })
	}
	failures := listUnexcludedFailures()
	if err != nil || failures == nil {
		return nil, err
	}
	return &growth, c.runSuiteWithDiagnosis(ctx, c.contract, failures, c.CaseCount)
}
