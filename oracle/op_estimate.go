package oracle

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
)

// estimatePassTolerance is the largest rounding error that passes, relative to the largest input or expected output.
// A larger error within the rounding error bound is inconclusive.
const estimatePassTolerance = 1e-3

// BoundEstimateRounding bounds the rounding error of every output of a correct estimator that computes in precision,
// including the rounding of the inputs. docs/estimator-rounding.md derives it. It is +Inf if a term may overflow.
func BoundEstimateRounding(r *mdp.Rollout, precision mdp.Precision) float64 {
	minNormal, maxFinite, u := 0x1p-1022, math.MaxFloat64, precision.UnitRoundoff()
	if precision == mdp.Float32 {
		minNormal, maxFinite = 0x1p-126, math.MaxFloat32
	}
	decay := r.Gamma * r.Lambda
	if r.Estimator == mdp.NStep {
		decay = r.Gamma
	}
	magnitude := 0.0 // S
	for b := range r.CountColumns() {
		traceMagnitude := 0.0 // M[t+1]
		for t := r.CountRows() - 1; t >= 0; t-- {
			rho, c := getTraceWeights(r, t, b)
			weight, stepMagnitude := max(1, rho, c), computeStepMagnitude(r, t, b)+minNormal/u
			magnitude = max(magnitude, weight*(2*stepMagnitude+traceMagnitude))
			if r.Mask[t][b] {
				traceMagnitude *= decay * c
			}
			traceMagnitude += weight * stepMagnitude
		}
	}
	relativeError := 8 * float64(r.CountRows()+4) * u // K·u
	if !(magnitude < maxFinite/2 && relativeError < 1) {
		return math.Inf(1)
	}
	return relativeError / (1 - relativeError) * magnitude
}

// computeStepMagnitude bounds the sum of the magnitudes of the terms of one TD error.
func computeStepMagnitude(r *mdp.Rollout, t, b int) float64 {
	value := math.Abs(r.Values[t][b])
	return math.Abs(r.Rewards[t][b]) + value + max(value, math.Abs(r.NextValues[t][b]))
}

func judgeEstimate(_ context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer) (Judgement, error) {
	r := q.Experience.(*mdp.Rollout)
	roundingBound := BoundEstimateRounding(r, claims.Precision)
	if math.IsInf(roundingBound, 1) {
		return Judgement{Verdict: Unsupported, Message: "The answer is not judged: a correct estimator may overflow on this rollout."}, nil
	}
	if failure := validateEstimateReply(r, a); failure != nil {
		return *failure, nil
	}
	advantages, returns := verdictPrecision.computeEstimates(r)
	maxOutput := computeMaxEntry(advantages, returns)
	limit := Limit{Bound: claims.Relative * maxOutput, Allowance: roundingBound + claims.PrintError}
	tolerance := claims.PrintError + estimatePassTolerance*max(maxOutput, computeMaxEntry(r.Rewards, r.Values, r.NextValues))
	var j Judgement
	measurements := map[string]Measurement{}
	isTrivial, isIncorrect := true, false // whether the answer that is all zeros passes, and whether it is incorrect
	for i, field := range estimateFields {
		if actual, expected := getEstimateField(a, field), [][][]float64{advantages, returns}[i]; actual != nil {
			fieldCheck := checkEstimateField(r, field, actual, expected, limit, tolerance)
			j = j.SelectMoreSevere(judgeExperienceCheck(fieldCheck, claims.Precision))
			measurements[string(field)] = fieldCheck.toMeasurement()
			trivialCheck := checkEstimateField(r, field, r.NewMatrix(), expected, limit, tolerance)
			isTrivial = isTrivial && trivialCheck.classify() == withinTolerance
			isIncorrect = isIncorrect || trivialCheck.absError > 0
		}
	}
	j.Measured = measurements
	j.Trivial = j.Verdict == Pass && isTrivial
	j.Vacuous = j.Trivial && isIncorrect
	return j, nil
}

var estimateFields = []mdp.Field{mdp.FieldAdvantages, mdp.FieldReturns}

func getEstimateField(a *mdp.Answer, field mdp.Field) [][]float64 {
	if field == mdp.FieldAdvantages {
		return a.Advantages
	}
	return a.Returns
}

func computeMaxEntry(matrices ...[][]float64) (maxEntry float64) {
	for _, row := range slices.Concat(matrices...) {
		for _, x := range row {
			maxEntry = max(maxEntry, math.Abs(x))
		}
	}
	return maxEntry
}

// checkEstimateField returns the check of the entry of actual with the largest error, among the rows that are not masked.
func checkEstimateField(r *mdp.Rollout, field mdp.Field, actual, expected [][]float64, limit Limit, tolerance float64) check {
	var row, column int
	d := deviation{tolerance: tolerance}
	for t := range expected {
		for b, x := range expected[t] {
			if absError := math.Abs(actual[t][b] - x); r.Mask[t][b] && absError >= d.absError {
				row, column = t, b
				d.absError = absError
				d.radius = machineEpsilon*math.Abs(x) + verdictErrorRatio*limit.Allowance
			}
		}
	}
	return check{deviation: d, limit: limit, kind: WrongValues, field: field, describeError: func() string {
		return fmt.Sprintf("The %s at t = %d, column %d: %s.", strings.TrimSuffix(string(field), "s"), row, column,
			formatMismatch(actual[row][column], expected[row][column], d.radius))
	}}
}

// validateEstimateReply returns a failure if a has neither output, or has a malformed output.
func validateEstimateReply(r *mdp.Rollout, a *mdp.Answer) *Judgement {
	for _, field := range estimateFields {
		if message := describeMalformedEstimate(r, a, field); message != "" {
			return &Judgement{Verdict: Fail, Kind: BadReply, Key: string(field), Message: message}
		}
	}
	if a.Advantages == nil && a.Returns == nil {
		return new(NewFailure(BadReply, `The reply has neither "advantages" nor "returns".`))
	}
	return nil
}

// describeMalformedEstimate returns "" if a omits field, or if field has the shape of r and is finite on every transition.
func describeMalformedEstimate(r *mdp.Rollout, a *mdp.Answer, field mdp.Field) string {
	rows, rowCount, columnCount := getEstimateField(a, field), r.CountRows(), r.CountColumns()
	hasShape := func(rowCount, columnCount int) bool {
		return len(rows) == rowCount && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != columnCount })
	}
	switch {
	case a.DecodeError(field) != nil:
		return fmt.Sprintf("The reply cannot be read: %v.", a.DecodeError(field))
	case rows == nil:
		return ""
	case !hasShape(rowCount, columnCount) && hasShape(columnCount, rowCount):
		return fmt.Sprintf("%s is %d × %d, but must be steps × columns, %[3]d × %[2]d. Transpose it.", field, columnCount, rowCount)
	case len(rows) != rowCount:
		return fmt.Sprintf("%s has %d rows, but must be steps × columns, %d × %d.", field, len(rows), rowCount, columnCount)
	}
	for t, row := range rows {
		if len(row) != columnCount {
			return fmt.Sprintf("%s[%d] has %d entries, but %[1]s must be steps × columns, %[4]d × %[5]d.", field, t, len(row), rowCount, columnCount)
		}
		for b, x := range row {
			if r.Mask[t][b] && (math.IsNaN(x) || math.IsInf(x, 0)) {
				return fmt.Sprintf("%s[%d][%d] is %v, not a finite number. Check for a division by zero.", field, t, b, x)
			}
		}
	}
	return ""
}
