package service

import (
	"context"
	"fmt"
	"math"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/suite/fixturecheck"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// ComputeExpectation returns the expected answer of a new fixture for q, whose op is solve or evaluate.
// The answer has rational values only if q.Model has at most maxReadableStateCount states, and no temperature.
func ComputeExpectation(ctx context.Context, q *mdp.Query) (*fixtures.Expect, error) {
	const (
		maxReadableStateCount = 30
		maxExactStateCount    = 300
	)
	if q.Model.States() <= maxReadableStateCount && !q.IsRegularized() {
		return fixturecheck.ComputeExpectation(ctx, q)
	}
	certifiedValues, err := oracle.Certify(ctx, q, 0)
	switch {
	case err != nil || isBoundTight(q.Model, certifiedValues):
	case q.IsRegularized(): // a positive epsilon below the float64 limit selects a higher precision
		certifiedValues, err = oracle.Certify(ctx, q, math.SmallestNonzeroFloat64)
	case q.Model.States() <= maxExactStateCount:
		_, certifiedValues, err = solveExactly(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	if !isBoundTight(q.Model, certifiedValues) {
		return nil, fmt.Errorf("no fixture is written: values of up to %.3g have the error bound %.3g, and exact arithmetic is limited to %d states; lower the discount, or use fewer states",
			certificate.ComputeMaxNorm(certifiedValues.Values), certifiedValues.ErrorBound, maxExactStateCount)
	}
	return &fixtures.Expect{Values: certifiedValues.Values, Tolerance: 2 * certifiedValues.ErrorBound}, nil
}

// isBoundTight reports whether certifiedValues.ErrorBound is below relativeTolerance times the magnitude of certifiedValues.Values. The values
// can all be 0, so the magnitude is at least the smallest reward and the temperature of m, and underflow is always tolerated.
func isBoundTight(m *mdp.Model, certifiedValues oracle.Certified) bool {
	const (
		relativeTolerance = 1e-6
		underflowBound    = 1e-290
	)
	return certifiedValues.ErrorBound < relativeTolerance*max(certificate.ComputeMaxNorm(certifiedValues.Values), m.Stats().MinReward, m.Temperature())+underflowBound
}
