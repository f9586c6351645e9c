package calibrate

import (
	"bytes"
	"cmp"
	"context"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
)

// reportViolation sets c.lastReport to a failed run on v.query. It reports the minimal counterexample only if a bug
// is diagnosed. Otherwise shrinking could produce a model on which the solver's tolerance causes the failure.
func (c *calibrator) reportViolation(ctx context.Context, v *violation) (err error) {
	const errorToEpsilonRatio = 4 // a Bellman residual is at most twice the value error
	contract := mapClaims(c.contract, func(claims mdp.Claims) mdp.Claims {
		claims = claimfit.ToClaimForm(mdp.Epsilon, claims)
		claims.Epsilon = jsonnum.RoundToDigits(min(v.absError/errorToEpsilonRatio, lenientEpsilon), 1)
		if claims.Values == mdp.UpToConstant && v.outputName != "policy" {
			claims.Values = mdp.Epsilon
		}
		return claims
	})
	records := []answerRecord{{query: v.query}}
	if err := c.runSuiteWithDiagnosis(ctx, contract, records, 0); err != nil || hasCause(c.lastReport.Findings, diagnose.IsBug) {
		return err
	}
	c.lastReport, err = conformance.Run(ctx, conformance.InProcess(replaySolver{contract, v}), c.buildReplaySuite(records, 0), conformance.Options{})
	return cmp.Or(err, ctx.Err())
}

// A replaySolver returns the recorded answer to the query of one violation, and declines every other query.
type replaySolver struct {
	contract  mdp.Contract
	violation *violation
}

func (s replaySolver) Contract() mdp.Contract { return s.contract }

func (s replaySolver) Answer(_ context.Context, q *mdp.Query) (*mdp.Answer, error) {
	if !bytes.Equal(q.MarshalRequest(s.contract.Accepts), s.violation.query.MarshalRequest(s.contract.Accepts)) {
		return &mdp.Answer{Status: mdp.Declined}, nil
	}
	return s.violation.answer.Clone(), nil
}
