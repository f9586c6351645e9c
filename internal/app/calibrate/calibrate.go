// Package calibrate infers the claims of a solver. It measures how the errors grow, tests that they are
// consistent with a tolerance, fits claims to them, and runs the suite on new seeds until the claims hold.
package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

const (
	requiredPassCount = 2 // consecutive passing runs, each on a new seed, that confirm the claims
	maxRunCount       = 9

	unexplainedErrorsReason = "no tolerance explains the errors."
)

// A Task specifies a measurement. Seed is the seed of the first run, and CaseCount is the generated case count of each run.
type Task struct {
	conformance.Options
	Open      conformance.Opener
	Seed      uint64
	CaseCount int
}

// A calibrator holds the state of one measurement. Its Seed is the seed of the latest run.
type calibrator struct {
	Task
	declaredContract mdp.Contract // from the handshake
	contract         mdp.Contract // the current candidate
	lastReport       *conformance.Report
	classNote        string // the sentences on the classes beyond the declared one
	coversRounding   bool   // the value of [claimfit.Fit.RequireConclusive]

	mu      sync.Mutex // guards records during a run
	records []answerRecord
}

// Run measures the solver, and returns the record of the last run with the measurement.
func (task Task) Run(ctx context.Context) (report.Record, error) {
	if task.StopOnFailure {
		c := &calibrator{Task: task}
		growth, err := c.testSmallCases(ctx)
		if err != nil {
			return report.Record{}, err
		}
		if growth != nil {
			return c.buildRecord(&report.Measurement{Growth: *growth}, unexplainedErrorsReason), nil
		}
	}
	c := &calibrator{Task: task}
	growth, err := c.runProbes(ctx, false)
	if err != nil {
		return report.Record{}, err
	}
	measurement := &report.Measurement{Growth: growth}
	rejectionReason, err := c.findClaims(ctx, measurement)
	if err != nil {
		return report.Record{}, err
	}
	return c.buildRecord(measurement, rejectionReason), nil
}

// buildRecord returns the record of c.lastReport with measurement. If rejectionReason is empty, it suggests c.contract.
func (c *calibrator) buildRecord(measurement *report.Measurement, rejectionReason string) report.Record {
	c.lastReport.Advice = ""
	record := report.NewRecord(report.Run{Seed: c.Seed, CaseCount: c.CaseCount, ShardCount: 1, ShardNumbers: []int{1}}, c.lastReport)
	record.Measurement = measurement
	if rejectionReason == "" {
		measurement.Suggestion = report.NewSuggestion(c.contract, c.declaredContract)
		record.Reason = describeAccuracy(c.contract) + c.classNote
		if c.Profile == conformance.Quick {
			record.Reason += " These runs had only the small cases of the quick profile."
		}
		return record
	}
	if record.Verdict == oracle.Pass {
		record.Verdict = oracle.Inconclusive
	}
	record.Reason = "No claims are suggested: " + cmp.Or(describeWrongEquation(c.lastReport.Findings), rejectionReason)
	return record
}

// findClaims sets c.contract to confirmed claims, or returns the reason for rejecting all claims.
// In both cases c.lastReport is the run to report.
func (c *calibrator) findClaims(ctx context.Context, measurement *report.Measurement) (rejectionReason string, err error) {
	signatureViolation, isComplete, err := c.testSignatures(ctx)
	if err != nil {
		return "", err
	}
	if signatureViolation != nil {
		return signatureViolation.reason + ". No stopping rule, tie tolerance or rounding explains this error.", c.reportViolation(ctx, signatureViolation)
	}
	if rejectionReason, err = c.confirmClaims(ctx); rejectionReason != "" || err != nil {
		return rejectionReason, err
	}
	if !isComplete {
		return "the solver answered too few of the queries that distinguish a tolerance from a bug.", nil
	}
	if rejectionReason, err = c.diagnoseLargestErrors(ctx, measurement); rejectionReason != "" || err != nil {
		return rejectionReason, err
	}
	return "", c.widenClass(ctx)
}

// describeAccuracy returns the reason in the record of a measurement that suggests contract.
func describeAccuracy(contract mdp.Contract) string {
	summary := "The solver is exact up to rounding."
	if slices.ContainsFunc(contract.Ops, func(op mdp.Op) bool { return contract.GetClaims(op).UsesEpsilon() }) {
		summary = "No bug was detected, but the solver is only as accurate as the suggested claims."
	}
	return fmt.Sprintf("%s The suggested claims held with a margin in %d runs on new seeds.", summary, requiredPassCount)
}

// confirmClaims relaxes c.contract until requiredPassCount consecutive runs pass, or returns the reason for rejecting it.
func (c *calibrator) confirmClaims(ctx context.Context) (rejectionReason string, err error) {
	passCount := 0
	for runCount := 0; ; runCount++ {
		candidateContract, unexcludedFailures := c.proposeContract(runCount == 0)
		if unexcludedFailures != nil {
			return unexplainedErrorsReason, c.runSuiteWithDiagnosis(ctx, makeLenientContract(c.contract), unexcludedFailures, c.CaseCount)
		}
		verdict, reason := c.lastReport.Verdict()
		switch {
		case runCount == 0 || !reflect.DeepEqual(candidateContract, c.contract):
			c.contract = candidateContract
			passCount = 0
		case verdict == oracle.Pass:
			passCount++
		case verdict == oracle.Fail:
			return "the failures persist under claims that cover every measured error.", c.runSuiteWithDiagnosis(ctx, c.contract, nil, c.CaseCount)
		case !c.relaxContract():
			return "the runs remain inconclusive. " + reason, nil
		default:
			passCount = 0
		}
		if passCount == requiredPassCount {
			return "", nil
		}
		if runCount == maxRunCount {
			return fmt.Sprintf("the fitted claims did not converge in %d runs.", maxRunCount), c.runSuiteWithDiagnosis(ctx, c.lastReport.Solver, nil, c.CaseCount)
		}
		c.Seed += uint64(min(runCount, 1))
		observeExchange := func(_ string, e diagnose.Exchange) { c.recordExchange(ctx, e) }
		opts := c.Options
		opts.Amend = replaceContract(c.contract)
		opts.StopOnFailure = false // the claims are fitted to all answers
		if err := c.runSuiteWithObserver(ctx, opts, properties.Suite(c.Seed, c.CaseCount), observeExchange); err != nil {
			return "", err
		}
	}
}
