package fixturecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// The limits of strict verification, relative to the magnitude of the reference values.
const (
	maxRelativeTolerance     = 0.5 // a tolerance describes rounded values, so it must leave one significant digit
	maxRelativeRoundingError = 1e-6
)

// verifyFloatFields compares each floating-point field of expect with the oracle's reference answer.
func verifyFloatFields(ctx context.Context, q *mdp.Query, expect *fixtures.Expect, isStrict bool) error {
	entriesByField := map[string][]float64{
		string(q.Model.Criterion().GetValueField()): expect.Values,
		"q": flattenMatrix(expect.Q), "advantage": flattenMatrix(expect.Advantage), "occupancy": flattenMatrix(expect.Occupancy),
	}
	if expect.Objective != nil {
		entriesByField["objective"] = []float64{*expect.Objective}
	}
	maps.DeleteFunc(entriesByField, func(_ string, v []float64) bool { return v == nil })
	if len(entriesByField) == 0 {
		return nil
	}
	referenceAnswer, err := oracle.Wanted(ctx, q)
	if err != nil && (isStrict || ctx.Err() != nil) {
		return err
	} else if err != nil {
		return nil
	}
	errorLimits := oracle.LimitsFor(q, mdp.Claims{Values: mdp.Exact}, certificate.ComputeMaxNorm(slices.Concat(q.Vectors(mdp.KindValue)...)))
	return errors.Join(xslices.Map(slices.Sorted(maps.Keys(entriesByField)), func(fieldName string) error {
		c := fieldComparator{
			fieldName: fieldName, isStrict: isStrict, tolerance: cmp.Or(expect.Tolerance, inferPrintError(entriesByField[fieldName])),
			roundingErrorBound: 4 * errorLimits.Values.Allowance, minMagnitude: cmp.Or(q.Model.Stats().MinReward, 1),
		}
		if fieldName == "occupancy" {
			if q.Op.Output(mdp.FieldOccupancy) == mdp.Alternative { // the optimal occupancy need not be unique
				return verifyOptimalOccupancy(ctx, q, entriesByField[fieldName], c.tolerance)
			}
			c.roundingErrorBound = 4 * errorLimits.Occupancy.Allowance
			c.minMagnitude = 1
		}
		midpoints, radii := referenceAnswer.GetField(fieldName)
		return c.compareEntries(entriesByField[fieldName], certificate.Intervals{Mid: midpoints, Radius: radii})
	})...)
}

// verifyOptimalOccupancy returns an error unless the flattened occupancy is an answer to q within tolerance.
func verifyOptimalOccupancy(ctx context.Context, q *mdp.Query, occupancy []float64, tolerance float64) error {
	claims := mdp.Claims{Values: mdp.Exact, Policy: mdp.None, PrintError: tolerance}
	judgement, err := oracle.Judge(ctx, q, claims, &mdp.Answer{Occupancy: slices.Collect(slices.Chunk(occupancy, q.Model.Actions()))})
	if judgement.Verdict == oracle.Fail {
		return errors.New("expect.occupancy: " + judgement.Message)
	}
	return err
}

// inferPrintError returns the rounding error of the last printed digit of v if that is at most 1e-4·max|v|, and otherwise 0.
func inferPrintError(v []float64) float64 {
	var digits jsonnum.Digits
	for _, x := range v {
		digits.AddNumber(strconv.FormatFloat(x, 'e', -1, 64))
	}
	if printError := digits.BoundPrintError(certificate.ComputeMaxNorm(v)); printError <= 1e-4*certificate.ComputeMaxNorm(v) {
		return printError
	}
	return 0
}

// flattenMatrix concatenates rows, with 0 for each nil entry.
func flattenMatrix(rows [][]*float64) (entries []float64) {
	for _, x := range slices.Concat(rows...) {
		entries = append(entries, *cmp.Or(x, new(float64)))
	}
	return entries
}

// A fieldComparator holds the tolerances for the field fieldName of an expectation.
type fieldComparator struct {
	fieldName                     string
	tolerance, roundingErrorBound float64
	minMagnitude                  float64 // replaces the magnitude of a reference value near 0
	isStrict                      bool
}

// compareEntries returns an error for the first element of entries that is not within tolerance of its interval in reference.
func (c fieldComparator) compareEntries(entries []float64, referenceIntervals certificate.Intervals) error {
	if len(entries) != len(referenceIntervals.Mid) {
		return fmt.Errorf("expect.%s has %d entries, but the reference answer has %d", c.fieldName, len(entries), len(referenceIntervals.Mid))
	}
	if magnitude := max(certificate.ComputeMaxNorm(referenceIntervals.Mid), c.minMagnitude); c.isStrict && c.tolerance > maxRelativeTolerance*magnitude {
		return fmt.Errorf("expect.tolerance is %v, which is vacuous for %s of magnitude at most %.4g; regenerate the fixture", c.tolerance, c.fieldName, magnitude)
	}
	for i, x := range entries {
		midpoint, roundingErrorBound := referenceIntervals.Mid[i], c.roundingErrorBound
		if c.isStrict {
			roundingErrorBound = min(roundingErrorBound, maxRelativeRoundingError*max(math.Abs(midpoint), c.minMagnitude))
		}
		isUnavailable := c.fieldName != "values" && math.IsInf(midpoint, -1)
		if x != midpoint && !isUnavailable && !(math.Abs(x-midpoint) <= c.tolerance+roundingErrorBound+referenceIntervals.Radius[i] && !math.IsInf(x-midpoint, 0)) {
			return fmt.Errorf("expect.%s has %v at entry %d, but the reference value is %v", c.fieldName, x, i, midpoint)
		}
	}
	return nil
}
