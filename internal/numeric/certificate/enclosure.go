// Package certificate computes rigorous error bounds for an estimate of values or occupancies.
// The bounds hold for any estimate: an inaccurate estimate only makes them wide.
//
// Errors are measured against the rational model, in which each float is its shortest decimal and
// each row is divided by its exact sum. Each error term counts one unit roundoff per floating-point
// operation, for any order of summation. A fused multiply-add rounds once where two roundoffs are
// counted, so the bounds also hold with fusion. docs/certificates.md has the derivations.
package certificate

import "math"

// An Enclosure bounds a vector: each exact entry is within Radius of the same entry of Mid.
type Enclosure struct {
	Mid    []float64
	Radius float64
}

// EncloseDecimals returns an enclosure of the shortest decimals of the entries of v.
func EncloseDecimals(v []float64) Enclosure {
	return Enclosure{v, InflateBound(unitRoundoff * ComputeMaxNorm(v))}
}

// ComputeMaxNorm returns the maximum absolute value in v. It ignores infinite entries, such as the −Inf
// of an unavailable action.
func ComputeMaxNorm(v []float64) (norm float64) {
	for _, x := range v {
		if !math.IsInf(x, 0) {
			norm = max(norm, math.Abs(x))
		}
	}
	return norm
}
