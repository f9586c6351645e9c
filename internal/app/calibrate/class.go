package calibrate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

// screeningTimeout limits each small case of an undeclared class, on which a correct solver may never stop.
const screeningTimeout = time.Second

// widenClass sets c.contract.Accepts to the widest class of its criterion on which the confirmed claims also hold, and
// c.lastReport to a run on that class. The claims are not refitted, so that no tolerance covers an error that the class causes.
func (c *calibrator) widenClass(ctx context.Context) error {
	var failedQueries []*mdp.Query
	passingReport := c.lastReport
	for _, accepts := range criterion.ListWiderClasses(c.contract.Accepts) {
		contract := c.contract
		contract.Accepts = accepts
		if slices.ContainsFunc(failedQueries, func(q *mdp.Query) bool { return oracle.Refusal(ctx, contract, q) == "" }) {
			continue
		}
		isPassed, failedQuery := c.testClass(ctx, contract)
		if isPassed {
			c.contract, passingReport = contract, c.lastReport
			c.classNote = " They also held on the suggested class, which is wider than the declared one."
			break
		}
		if failedQuery != nil {
			failedQueries = append(failedQueries, failedQuery)
		}
	}
	if failedQueries != nil {
		c.classNote += " They did not hold on the remaining classes: to see why, declare one and use run."
	}
	c.lastReport = passingReport
	return ctx.Err()
}

// testClass runs the small cases under contract, and then the suite on requiredPassCount seeds. It stops at the first failed query.
func (c *calibrator) testClass(ctx context.Context, contract mdp.Contract) (isPassed bool, failedQuery *mdp.Query) {
	runContext, cancelRun := context.WithCancel(ctx)
	defer cancelRun()
	var recordFailure sync.Once
	observeExchange := func(_ string, e diagnose.Exchange) {
		if e.Verdict == oracle.Fail {
			recordFailure.Do(func() { failedQuery = e.Query })
			cancelRun()
		}
	}
	for runIndex := range 1 + requiredPassCount {
		opts := c.Options
		opts.Amend = replaceContract(contract)
		if runIndex == 0 {
			opts.Profile, opts.Timeout = conformance.Quick, screeningTimeout
		}
		// The last run has the seed c.Seed, as the record states.
		suite := properties.Suite(c.Seed+uint64(requiredPassCount-runIndex), c.CaseCount)
		if c.runSuiteWithObserver(runContext, opts, suite, observeExchange) != nil {
			return false, failedQuery
		}
		if verdict, _ := c.lastReport.Verdict(); verdict != oracle.Pass {
			return false, nil
		}
	}
	return true, nil
}
