// Package fixturecheck computes the expected answers of fixtures, and verifies stored fixtures against the oracle.
package fixturecheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// LoadVerifiedFixtures loads the fixtures in the files or directories paths. It returns an error if the oracle contradicts a fixture.
func LoadVerifiedFixtures(ctx context.Context, paths ...string) (verifiedFixtures []fixtures.Fixture, err error) {
	for _, path := range paths {
		pathFixtures, err := fixtures.Load(path)
		for _, f := range pathFixtures {
			err = errors.Join(err, VerifyFixture(ctx, f, false))
		}
		if err != nil {
			return nil, err
		}
		verifiedFixtures = append(verifiedFixtures, pathFixtures...)
	}
	return verifiedFixtures, nil
}

// VerifyFixture returns an error if the oracle contradicts f.Expect or does not fail an element of f.Rejects. Unless isStrict
// is true, it allows a vacuous tolerance, and a rejected answer whose error is within the rounding error bound.
func VerifyFixture(ctx context.Context, f fixtures.Fixture, isStrict bool) error {
	var err error
	if f.Expect != nil && !f.Query.Op.HasModel() {
		err = verifyExpectedAnswer(ctx, f.Query, f.Expect)
	} else if f.Expect != nil {
		err = errors.Join(verifyFloatFields(ctx, f.Query, f.Expect, isStrict), verifyExactFields(ctx, f.Query, f.Expect))
	}
	for i, reject := range f.Rejects {
		if rejectErr := verifyReject(ctx, f.Query, reject, isStrict); rejectErr != nil {
			err = errors.Join(err, fmt.Errorf("rejects[%d]: %w", i, rejectErr))
		}
	}
	if err != nil {
		return fmt.Errorf("the fixture %s is invalid: %w", f.Name, err)
	}
	return nil
}

// verifyExpectedAnswer returns an error unless expect.Answer passes, within expect.Tolerance. q has no model.
func verifyExpectedAnswer(ctx context.Context, q *mdp.Query, expect *fixtures.Expect) error {
	judgement, err := oracle.Judge(ctx, q, mdp.Claims{PrintError: expect.Tolerance}, expect.Answer)
	if err == nil && judgement.Verdict != oracle.Pass {
		return errors.New("expect.answer: " + judgement.Message)
	}
	return err
}

func verifyReject(ctx context.Context, q *mdp.Query, reject fixtures.Reject, isStrict bool) error {
	claims := reject.Claims.WithFallback(InferClaims(&reject.Answer, mdp.Exact))
	judgement, err := oracle.Judge(ctx, q, claims, &reject.Answer)
	switch {
	case err != nil || !isStrict && q.Op.HasModel() && hasToleratedError(q, claims, &reject.Answer, judgement):
		return err
	case judgement.Verdict != oracle.Fail:
		return fmt.Errorf("its verdict is %s, expected fail", judgement.Verdict)
	case reject.Kind != "" && reject.Kind != string(judgement.Kind):
		return fmt.Errorf("its failure kind is %s, expected %s", judgement.Kind, reject.Kind)
	}
	return nil
}

// hasToleratedError reports whether an error in judgement exceeds the bound of claims by more than 16 unit roundoffs,
// but is within the rounding error bound.
func hasToleratedError(q *mdp.Query, claims mdp.Claims, answer *mdp.Answer, judgement oracle.Judgement) bool {
	magnitude := q.Model.Stats().MaxReward + certificate.ComputeMaxNorm(answer.Values)
	if answer.Occupancy != nil {
		magnitude = 1
	}
	representationError := 16 * claims.Precision.UnitRoundoff() * magnitude
	return slices.ContainsFunc(slices.Collect(maps.Values(judgement.Measured)), func(m oracle.Measurement) bool {
		return m.Error > m.Bound+claims.PrintError+representationError && m.Error <= m.Total()
	})
}

// InferClaims returns claim for both the values and the policy, except for [mdp.None] on the field that answer omits.
// If answer omits both, the values get claim.
func InferClaims(answer *mdp.Answer, claim mdp.Claim) mdp.Claims {
	claims := mdp.Claims{Values: claim, Policy: claim}
	hasVector := func(output mdp.Output) bool {
		return output.Axis == mdp.PerState && (*answer.Vector(output.Field) != nil || answer.DecodeError(output.Field) != nil)
	}
	if answer.Policy.IsZero() && answer.Policies == nil && answer.DecodeError(mdp.FieldPolicy) == nil {
		claims.Policy = mdp.None
	} else if !slices.ContainsFunc(mdp.Outputs(), hasVector) {
		claims.Values = mdp.None
	}
	return claims
}

// verifyExactFields compares expect.ExactValues and expect.OptimalActions with the results of exact arithmetic.
func verifyExactFields(ctx context.Context, q *mdp.Query, expect *fixtures.Expect) error {
	if expect.ExactValues == nil && expect.OptimalActions == nil {
		return nil
	}
	if q.IsRegularized() {
		return errors.New("expect.exact_values and expect.optimal_actions do not apply to a model with a temperature; use expect.values")
	}
	referenceExpectation, err := ComputeExpectation(ctx, q)
	if err != nil {
		return err
	}
	if expect.ExactValues != nil && len(expect.ExactValues) != len(referenceExpectation.ExactValues) ||
		expect.OptimalActions != nil && len(expect.OptimalActions) != len(referenceExpectation.OptimalActions) {
		return fmt.Errorf("expect.exact_values and expect.optimal_actions have %d and %d entries, but the reference answer has %d and %d",
			len(expect.ExactValues), len(expect.OptimalActions), len(referenceExpectation.ExactValues), len(referenceExpectation.OptimalActions))
	}
	for s, valueText := range expect.ExactValues {
		if !isSameRational(valueText, referenceExpectation.ExactValues[s]) {
			return fmt.Errorf("expect.exact_%s has %q at state %d, but the reference value is %s", q.Model.Criterion().GetValueField(), valueText, s, referenceExpectation.ExactValues[s])
		}
	}
	for s, actions := range expect.OptimalActions {
		if !slices.Equal(slices.Sorted(slices.Values(actions)), referenceExpectation.OptimalActions[s]) {
			return fmt.Errorf("expect.optimal_actions has %v at state %d, but the optimal actions are %v", actions, s, referenceExpectation.OptimalActions[s])
		}
	}
	return nil
}

// isSameRational reports whether text denotes the number whose canonical form is canonicalText.
func isSameRational(text, canonicalText string) bool {
	x, ok := new(big.Rat).SetString(text)
	return text == canonicalText || ok && x.RatString() == canonicalText
}
