package claimfit

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/mdp"
)

const (
	// fitMargin is the ratio of a fitted tolerance to the largest tolerance that a sample requires.
	fitMargin = 2.5

	// minMargin is the smallest ratio of a claimed tolerance to a required tolerance at which the claims are retained.
	minMargin = 1.4

	// minEpsilon is the lower bound on a fitted epsilon. A smaller epsilon would lower the precision limit on rewards.
	minEpsilon = 1e-12

	// relativePenalty is the factor by which a relative term must tighten the bounds to be included.
	relativePenalty = 2

	// typicalStepCount is the effective horizon 1/(1−γ) at which a residual claim is compared with an epsilon claim.
	typicalStepCount = 10
)

// typicalValueMagnitudes are the value magnitudes over which the width of claims is averaged.
var typicalValueMagnitudes = []float64{1e-4, 0.01, 1, 100, 1e4, 1e6}

// A Fit holds the parameters of a search for claims.
type Fit struct {
	Base              mdp.Claims // specifies the outputs that are not judged, the precision and the print error
	RequireConclusive bool       // the claims must also cover errors within the rounding error bound, so that no case is inconclusive
}

// collectConstraints returns the constraints of samples on claims of the given form.
// ok is false if form implies no error bound for some sample.
func (f Fit) collectConstraints(samples []Sample, form mdp.Claim) (constraints []constraint, ok bool) {
	for _, s := range samples {
		if s.constraints[form] == nil {
			return nil, false
		}
		constraints = append(constraints, s.constraints[form]...)
	}
	return slices.DeleteFunc(constraints, func(c constraint) bool { return c.isWithinRounding && !f.RequireConclusive }), true
}

// FitClaims returns the tightest claims that samples satisfy with the margin fitMargin. No sample may exceed the maximum tolerance.
func (f Fit) FitClaims(samples []Sample) (tightestClaims mdp.Claims, found bool) {
	minLogWidth := math.Inf(1)
	for _, form := range []mdp.Claim{mdp.Epsilon, mdp.Residual} {
		constraints, ok := f.collectConstraints(samples, form)
		// The candidates for relative are 0 and a geometric sequence from 1e-15.
		for relative := 0.0; ok && relative < maxRelativeError; relative = max(1.15*relative, 1e-15) {
			claims := f.fitEpsilon(constraints, form, relative)
			if logWidth := computeLogWidth(claims); logWidth < minLogWidth {
				minLogWidth = logWidth
				tightestClaims = claims
			}
		}
	}
	tightestClaims.Epsilon = roundUp(tightestClaims.Epsilon)
	tightestClaims.Relative = roundUp(tightestClaims.Relative)
	return tightestClaims, minLogWidth < math.Inf(1)
}

// fitEpsilon returns the claims of the given form and relative tolerance with the smallest epsilon that satisfies
// constraints. Both tolerances are multiplied by fitMargin.
func (f Fit) fitEpsilon(constraints []constraint, form mdp.Claim, relative float64) mdp.Claims {
	claims := ToClaimForm(form, f.Base)
	for _, c := range constraints {
		claims.Epsilon = max(claims.Epsilon, fitMargin*(c.minTolerance-relative*c.valueMagnitude))
	}
	claims.Relative = fitMargin * relative
	if claims.Values == form && !slices.ContainsFunc(constraints, func(c constraint) bool { return !c.isPolicyConstraint }) {
		claims.Values = mdp.Exact
	}
	// Inexact values can cause a suboptimality gap that no sample shows, so they exclude an exact policy claim.
	if claims.Policy == form && len(constraints) == 0 && claims.Values != form {
		claims.Policy = mdp.Exact
	}
	if claims.Epsilon > 0 || claims.UsesEpsilon() && (claims.Relative == 0 || claims.Values == mdp.UpToConstant) {
		claims.Epsilon = max(claims.Epsilon, minEpsilon)
	}
	return claims
}

// computeLogWidth returns the mean logarithm of the error bound of claims over typicalValueMagnitudes,
// with the penalty for a relative term.
func computeLogWidth(claims mdp.Claims) (logWidth float64) {
	for _, valueMagnitude := range typicalValueMagnitudes {
		logWidth += math.Log(claims.Epsilon+claims.Relative*valueMagnitude) / float64(len(typicalValueMagnitudes))
	}
	if claims.UsesResidual() {
		logWidth += math.Log(typicalStepCount / 2)
	}
	if claims.Relative > 0 {
		logWidth += math.Log(relativePenalty)
	}
	return logWidth
}

// roundUp returns the smallest number ≥ x whose decimal significand is 1, 1.5, 2, 3, 4, 5 or 7, or 0 if x is 0.
func roundUp(x float64) float64 {
	if x == 0 {
		return 0
	}
	powerOfTen := math.Pow10(int(math.Floor(math.Log10(x))))
	significands := []float64{1, 1.5, 2, 3, 4, 5, 7, 10, 15}
	index := slices.IndexFunc(significands, func(significand float64) bool { return jsonnum.RoundToDigits(significand*powerOfTen, 2) >= x })
	return jsonnum.RoundToDigits(significands[index]*powerOfTen, 2)
}

// HoldsWithMargin reports whether samples satisfy f.Base with a margin of at least minMargin.
func (f Fit) HoldsWithMargin(samples []Sample) bool {
	form := mdp.Epsilon
	if f.Base.UsesResidual() {
		form = mdp.Residual
	}
	constraints, ok := f.collectConstraints(samples, form)
	return ok && !slices.ContainsFunc(constraints, func(c constraint) bool {
		isExact := c.isPolicyConstraint && f.Base.Policy == mdp.Exact || !c.isPolicyConstraint && f.Base.Values == mdp.Exact
		return isExact || minMargin*c.minTolerance > f.Base.Epsilon+f.Base.Relative*c.valueMagnitude
	})
}
