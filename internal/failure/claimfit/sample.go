// Package claimfit finds the tightest claims that a solver's answers satisfy.
package claimfit

import (
	"context"
	"sync"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A Sample holds the constraints that one answer imposes on the claims.
type Sample struct {
	Op                  mdp.Op
	ExceedsMaxTolerance bool // the answer is missing or illegal, or an error exceeds [ComputeMaxError]

	// Errors holds the error of each measured output, keyed by a name such as "values" or "policy".
	Errors map[string]float64

	constraints map[mdp.Claim][]constraint // nil for a claim form that implies no error bound on the model
}

// A constraint requires epsilon + relative × valueMagnitude ≥ minTolerance.
type constraint struct {
	minTolerance, valueMagnitude float64
	isPolicyConstraint           bool
	isWithinRounding             bool // violating the constraint makes the case inconclusive, not a failure
}

// The maximum tolerance has an absolute term for each step, and a term relative to the largest |value|.
const (
	maxErrorPerStep  = 0.1
	maxRelativeError = 0.03
)

// maxStepCount caps the effective horizon 1/(1−γ).
const maxStepCount = 1000

// ComputeMaxError returns the largest error that a tolerance can explain, for an effective horizon of stepCount
// and values of magnitude up to valueMagnitude.
func ComputeMaxError(stepCount, valueMagnitude float64) float64 {
	return maxErrorPerStep*stepCount + maxRelativeError*valueMagnitude
}

// ToClaimForm returns baseClaims with its values and policy claims set to form, and with Epsilon and Relative 0.
// It preserves the claims [mdp.None] and [mdp.UpToConstant].
func ToClaimForm(form mdp.Claim, baseClaims mdp.Claims) mdp.Claims {
	if baseClaims.Values != mdp.None && baseClaims.Values != mdp.UpToConstant {
		baseClaims.Values = form
	}
	if baseClaims.Policy != mdp.None {
		baseClaims.Policy = form
	}
	baseClaims.Epsilon = 0
	baseClaims.Relative = 0
	return baseClaims
}

// MeasureSample measures the answer a to q, and treats the status not_converged as ok. a may be nil.
// baseClaims selects the outputs that are measured, and specifies their precision and print error.
func MeasureSample(ctx context.Context, q *mdp.Query, a *mdp.Answer, baseClaims mdp.Claims) Sample {
	if a != nil && a.Status == mdp.NotConverged {
		a = a.Clone()
		a.Status = mdp.OK
	}
	s := Sample{Op: q.Op, Errors: map[string]float64{}, constraints: map[mdp.Claim][]constraint{}}
	stepCount := 1.0
	if !q.Model.Criterion().HasPerStepValues() {
		stepCount = min(criterion.ComputeHorizon(ctx, q).MultiplySteps(1), maxStepCount)
	}
	getValueMagnitude := sync.OnceValue(func() float64 {
		expected, _ := oracle.Wanted(ctx, q) // after an error the magnitude is 0, so epsilon alone must satisfy the constraint
		return certificate.ComputeMaxNorm(expected.Numbers)
	})
	// An ε below the float64 rounding error bound would give no more information, and would require exact arithmetic.
	probeEpsilon := max(min(oracle.LimitsFor(q, mdp.Claims{Values: mdp.Exact}, 0).Values.Allowance/2, maxErrorPerStep), 1e-200)
	for form, epsilon := range map[mdp.Claim]float64{mdp.Epsilon: probeEpsilon, mdp.Residual: probeEpsilon / stepCount} {
		claims := ToClaimForm(form, baseClaims)
		claims.Epsilon = epsilon
		judgement, err := oracle.Judge(ctx, q, claims, a)
		if err != nil || judgement.Verdict == oracle.Unsupported && form == mdp.Residual || judgement.OutsideClaims {
			continue
		}
		s.constraints[form] = []constraint{}
		s.ExceedsMaxTolerance = s.ExceedsMaxTolerance || judgement.Verdict == oracle.Fail && judgement.Measured == nil
		for output, measurement := range judgement.Measured {
			if form == mdp.Epsilon {
				s.Errors[output] = getSignificantError(output, measurement)
			}
			exceedsRounding := measurement.Error > measurement.Allowance
			if !exceedsRounding && (judgement.Verdict == oracle.Pass || measurement.Error <= measurement.Bound || measurement.Bound == 0) {
				continue
			}
			c := constraint{measurement.Error / measurement.Bound * epsilon, getValueMagnitude(), output == "policy", !exceedsRounding}
			maxError := ComputeMaxError(stepCount, c.valueMagnitude)
			switch output {
			case "values", "gain", "q":
				c.minTolerance = max(measurement.Error-baseClaims.PrintError, 0) / measurement.Bound * epsilon
			case "bias": // its span may be twice the error of the gain
				maxError *= 2
			case "occupancy", "flow":
				c.valueMagnitude = 1
				maxError = ComputeMaxError(0, 1)
			}
			s.ExceedsMaxTolerance = s.ExceedsMaxTolerance || exceedsRounding && (measurement.Bound == 0 || measurement.Error > maxError)
			if baseClaims.Values == mdp.UpToConstant && !c.isPolicyConstraint {
				c.valueMagnitude = 0
			}
			s.constraints[form] = append(s.constraints[form], c)
		}
	}
	return s
}

// getSignificantError returns measurement.Error, or 0 for a suboptimality gap of at most measurement.Bound,
// which is only the radius of the oracle's enclosure.
func getSignificantError(output string, measurement oracle.Measurement) float64 {
	if output == "policy" && measurement.Error <= measurement.Bound {
		return 0
	}
	return measurement.Error
}
