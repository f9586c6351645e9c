package service

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/suite/fixturecheck"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// addMeasurements adds measurements to result. Unless isJudged, they get an infinite bound.
// A field that is already in result.Measured gets a key with the suffix "_from_start" or "_anywhere".
func addMeasurements(result *report.Check, m *mdp.Model, measurements map[string]oracle.Measurement, isFromStart, isJudged bool) {
	for _, field := range slices.Backward(slices.Sorted(maps.Keys(measurements))) {
		fieldError, key := report.FieldError{Field: field, Measurement: measurements[field], IsFromStart: isFromStart, IsJudged: isJudged}, field
		if !isJudged {
			fieldError.Limit = oracle.Limit{Bound: math.Inf(1)}
		}
		if _, isDuplicate := result.Measured[field]; isDuplicate {
			key += map[bool]string{true: "_from_start", false: "_anywhere"}[isFromStart]
		}
		hasWorstState := !isFromStart && (new(mdp.Answer).Vector(mdp.Field(field)) != nil || slices.Contains([]string{"policy", "q", "advantage"}, field))
		if hasWorstState && fieldError.Error > min(fieldError.Total(), result.Claims.Epsilon) {
			fieldError.WorstState = new(m.StateName(fieldError.State))
			result.WorstStates[key] = *fieldError.WorstState
		}
		result.Measured[key] = fieldError.Measurement
		result.FieldErrors = append(result.FieldErrors, fieldError)
	}
}

// addUnjudgedMeasurements adds to result the errors that do not affect the verdict: over all states, of a derived policy, or from the model's start.
func (c checker) addUnjudgedMeasurements(ctx context.Context, q *mdp.Query, answer *modelfile.Answer, primaryAssessment assessment, result *report.Check) error {
	a := &primaryAssessment.answer.Answer
	claims := fixturecheck.InferClaims(a, mdp.Epsilon).WithFallback(mdp.Claims{Epsilon: c.claims.Epsilon, Relative: c.claims.Relative})
	switch {
	case primaryAssessment.start != nil:
		judgement, err := oracle.Judge(ctx, q, claims, a)
		addMeasurements(result, q.Model, judgement.Measured, false, false)
		if judgement.Kind == oracle.BadReply && result.Kind != oracle.BadReply {
			result.Advice = judgement.Message
		}
		return err
	case primaryAssessment.hasDerivedPolicy && primaryAssessment.claims.Policy == mdp.None:
		claims.Values = mdp.None
		judgement, err := oracle.Judge(ctx, q, claims, a)
		if err != nil {
			return err
		}
		addMeasurements(result, q.Model, judgement.Measured, false, false)
		if judgement.Kind == oracle.WrongPolicy && result.Verdict == oracle.Pass {
			description := "greedy policy, which breaks ties by the lowest action index,"
			if q.IsRegularized() {
				description = "softmax policy"
			}
			result.Advice = fmt.Sprintf("The Q-table passes, but its %s is not optimal. To judge that policy too, set %s.", description,
				c.syntax(option.Ref{Name: "policy_claim", Value: "epsilon"}))
		}
	}
	if c.start != nil || getStart(q.Model, c.inputStart) == nil || q.Op != mdp.OpSolve || result.Verdict != oracle.Fail || a.Policy.IsZero() {
		return nil
	}
	c.from = modelStartKeyword
	startResult, err := c.checkAnswer(ctx, q, answer)
	if err != nil {
		return ctx.Err() // an answer that cannot be judged from the start keeps its verdict
	}
	if gap, isMeasured := startResult.Measured["policy"]; isMeasured {
		addMeasurements(result, q.Model, map[string]oracle.Measurement{"policy": gap}, true, false)
	}
	if startResult.Verdict == oracle.Pass && startResult.Claims.Policy != mdp.None {
		result.Advice = fmt.Sprintf("The policy passes from the model's start distribution. To judge it only from that distribution, as for a learned policy, set %s.", c.syntax(fromStartOption))
	}
	return ctx.Err()
}

// addComparison adds to result how the actual values differ from the expected values, in the sign convention of the model file.
func addComparison(result *report.Check, m *mdp.Model, actual, expected []float64) {
	applySign := func(x float64) float64 { return m.Sign() * x }
	comparison := report.Comparison{Model: m, Actual: xslices.Map(actual, applySign), Expected: xslices.Map(expected, applySign)}
	errorRange := certificate.ComputeDifferenceRange(comparison.Actual, comparison.Expected)
	if len(result.Diagnosis) == 0 && len(actual) > 1 && !math.IsNaN(errorRange.Width()) {
		message := fmt.Sprintf("The errors range from %+.4g to %+.4g.", errorRange.Low, errorRange.High)
		if errorRange.High < 0 {
			message = fmt.Sprintf("Every value is too low, by %.4g to %.4g.", -errorRange.High, -errorRange.Low)
		} else if errorRange.Low > 0 {
			message = fmt.Sprintf("Every value is too high, by %.4g to %.4g.", errorRange.Low, errorRange.High)
		}
		result.Diagnosis = []string{message + " No known cause explains the errors."}
	}
	if len(actual) <= triage.MaxDisplayedRows {
		result.Comparison = &comparison
	}
}
