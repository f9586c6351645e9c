package calibrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
)

// diagnoseLargestErrors diagnoses the errors that determine Epsilon, and then the errors that determine Relative, by
// dividing each by 10. It returns a rejectionReason if a cause is a bug. Otherwise it sets measurement.Cause and restores c.lastReport.
func (c *calibrator) diagnoseLargestErrors(ctx context.Context, measurement *report.Measurement) (rejectionReason string, err error) {
	passingReport := c.lastReport
	for _, contract := range []mdp.Contract{tightenContract(c.contract, 10, 1), tightenContract(c.contract, 1, 10)} {
		records := c.selectRecords(func(r answerRecord) bool {
			fit := claimfit.Fit{Base: contract.GetClaims(r.Op)}
			return r.isInsideAccepts(contract.Accepts) && r.query != nil && r.failure == noFailure && !fit.HoldsWithMargin([]claimfit.Sample{r.Sample})
		})
		if len(records) == 0 {
			continue
		}
		// Queries with γ > 0.9 need more sweeps, so they are sorted last.
		slices.SortStableFunc(records, func(a, b answerRecord) int { return cmp.Compare(max(a.gamma, 0.9), max(b.gamma, 0.9)) })
		if err := c.runSuiteWithDiagnosis(ctx, contract, records, 0); err != nil {
			return "", err
		}
		findings := c.lastReport.Findings
		if hasCause(findings, c.isBug) {
			return "the errors are small, but their diagnosed cause is a bug.", nil
		}
		if len(findings) > 0 && len(findings[0].Causes) > 0 {
			measurement.Cause = findings[0].Diagnosis[0]
		}
	}
	c.lastReport = passingReport
	return "", nil
}

// hasCause reports whether any of findings has a cause that satisfies predicate.
func hasCause(findings []conformance.Finding, predicate func(cause string) bool) bool {
	return slices.ContainsFunc(findings, func(f conformance.Finding) bool { return slices.ContainsFunc(f.Causes, predicate) })
}

// isBug is [diagnose.IsBug], except that a solver may prune probabilities up to negligibleProbability, as LP solvers do.
func (c *calibrator) isBug(cause string) bool {
	return diagnose.IsBug(cause) && (cause != "pruned" || c.contract.Claims.Relative > negligibleProbability)
}

// describeWrongEquation returns the rejection reason for a solver that solves other equations than its handshake
// declares, and otherwise "".
func describeWrongEquation(findings []conformance.Finding) string {
	switch {
	case hasCause(findings, func(cause string) bool { return cause == "soft-solver" }):
		return "the solver computes the soft Bellman equations, but was measured as a hard solver. Set accepts.regularizer as the diagnosis says, and measure again."
	case hasCause(findings, func(cause string) bool { return cause == "regularizer" }):
		return "the solver uses another regularizer than it declares. Set accepts.regularizer as the diagnosis says, and measure again."
	}
	return ""
}
