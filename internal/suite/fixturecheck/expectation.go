package fixturecheck

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// maxExpectationSize bounds the state count and the horizon of a counterexample that stores answers.
const maxExpectationSize = 20

// ComputeExpectation computes the values and the optimal actions of q in exact arithmetic. It omits a part that q.Op does not determine.
// Soft values are irrational, and have only their certified digits.
func ComputeExpectation(ctx context.Context, q *mdp.Query) (*fixtures.Expect, error) {
	if q.IsRegularized() {
		return computeSoftExpectation(ctx, q)
	}
	v, optimalActions, err := oracle.WantedExactly(ctx, q)
	expectation := &fixtures.Expect{}
	if q.Op == mdp.OpFiniteHorizonOccupancy {
		expectation.Occupancy = slices.Collect(slices.Chunk(xslices.Map(rational.ToFloats(v), func(mass float64) *float64 { return &mass }), q.Model.Actions()))
	}
	if v != nil && q.Op.Output(mdp.FieldValues) != mdp.Unused {
		expectation.Values = rational.ToFloats(v)
		expectation.ExactValues = xslices.Map(v, rational.FormatValue)
	}
	// Without action values, whether an action is optimal depends on the actions of the other states.
	if q.Model.Criterion().HasActionValues() && (q.Op.Output(mdp.FieldPolicy) != mdp.Unused || q.Op.Output(mdp.FieldOccupancy) != mdp.Unused) {
		expectation.OptimalActions = optimalActions
	}
	return expectation, err
}

// computeSoftExpectation returns the values of the regularized query q, or its action values if q.Op returns no values.
func computeSoftExpectation(ctx context.Context, q *mdp.Query) (*fixtures.Expect, error) {
	expected, err := oracle.Wanted(ctx, q)
	if err != nil {
		return nil, err
	}
	if q.Op.Output(mdp.FieldValues) != mdp.Unused {
		return &fixtures.Expect{Values: expected.Numbers, Tolerance: slices.Max(expected.ErrorBounds)}, nil
	}
	actionValues, _ := expected.GetField(string(mdp.FieldQ))
	entries := xslices.Map(actionValues, func(x float64) *float64 {
		if math.IsInf(x, -1) {
			return nil
		}
		return &x
	})
	return &fixtures.Expect{Q: slices.Collect(slices.Chunk(entries, q.Model.Actions()))}, nil
}

// NewCounterexample returns f with a name derived from failureKind and from a hash of its content.
// If the state count and horizon of f are at most maxExpectationSize, it adds the expected answer, and wrongAnswer unless that is nil.
func NewCounterexample(f fixtures.Fixture, wrongAnswer *fixtures.Reject, failureKind oracle.Kind) fixtures.Fixture {
	ctx := context.Background()
	if expectation, isSmall := computeSmallExpectation(ctx, f.Query); isSmall {
		f.Expect = expectation
		if wrongAnswer != nil {
			f.Rejects = []fixtures.Reject{*wrongAnswer}
		}
		if !isValidAfterRoundTrip(ctx, f) { // a malformed answer may have no JSON form
			f.Rejects = nil
		}
	}
	fixtureJSON, _ := f.MarshalJSON() // the caller gets the same error when it writes f
	digest := sha256.Sum256(fixtureJSON)
	f.Name = fmt.Sprintf("found/%s-%x", failureKind, digest[:5])
	return f
}

// computeSmallExpectation reports whether q is within maxExpectationSize and, if so, returns its expected answer or nil.
func computeSmallExpectation(ctx context.Context, q *mdp.Query) (expectation *fixtures.Expect, isSmall bool) {
	if !q.Op.HasModel() {
		return nil, q.CountTransitions() <= maxExpectationSize
	}
	if q.Model.States() > maxExpectationSize || q.Horizon > maxExpectationSize {
		return nil, false
	}
	if expectation, err := ComputeExpectation(ctx, q); err == nil && (expectation.Values != nil || expectation.Occupancy != nil || expectation.Q != nil || expectation.OptimalActions != nil) {
		return expectation, true
	}
	return nil, true
}

// isValidAfterRoundTrip reports whether f passes strict verification after encoding and decoding.
func isValidAfterRoundTrip(ctx context.Context, f fixtures.Fixture) bool {
	fixtureJSON, err := f.MarshalJSON()
	var decodedFixture fixtures.Fixture
	return err == nil && decodedFixture.UnmarshalJSON(fixtureJSON) == nil && VerifyFixture(ctx, decodedFixture, true) == nil
}
