package service

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// judgeRemainingFields extends a pass to the fields of answer that primaryAssessment does not cover. A field that
// cannot be judged makes the verdict inconclusive.
func (c checker) judgeRemainingFields(ctx context.Context, q *mdp.Query, answer *modelfile.Answer, primaryAssessment assessment) (oracle.Judgement, error) {
	judgement := primaryAssessment.Judgement
	if judgement.Verdict != oracle.Pass {
		return judgement, nil
	}
	if primaryAssessment.start != nil && answer.Q != nil && (answer.Values != nil || !answer.Policy.IsZero()) {
		tableJudgement, err := c.judgeQTable(ctx, q, answer)
		if err != nil {
			return judgement, err
		}
		judgement = judgement.SelectMoreSevere(tableJudgement)
	}
	for _, field := range q.Model.Criterion().ListAuxiliaryFields() {
		fieldJudgement, err := c.judgeAuxiliaryField(ctx, q, answer, field, primaryAssessment)
		if err != nil {
			return judgement, err
		}
		judgement = judgement.SelectMoreSevere(fieldJudgement)
	}
	unjudgedFields := listUnjudgedFields(q, answer, primaryAssessment)
	if policy := getOccupancyPolicy(q, primaryAssessment.answer); slices.Contains(unjudgedFields, mdp.FieldOccupancy) && policy != nil {
		occupancyJudgement, err := c.judgeOccupancy(ctx, q.Model, policy, answer)
		if err != nil {
			return judgement, err
		}
		if measurement, isMeasured := occupancyJudgement.Measured["occupancy"]; isMeasured {
			primaryAssessment.Measured["occupancy"] = measurement
		}
		judgement = judgement.SelectMoreSevere(occupancyJudgement)
		unjudgedFields = slices.DeleteFunc(unjudgedFields, func(field mdp.Field) bool { return field == mdp.FieldOccupancy })
	}
	if len(unjudgedFields) > 0 {
		judgement = judgement.SelectMoreSevere(oracle.Judgement{Verdict: oracle.Inconclusive, Message: fmt.Sprintf(
			"The answer has the field %q, which cannot be judged as an answer to this %s. Remove it, or select the other fields with %s and %s.",
			slices.Min(unjudgedFields), q.Op, c.syntax(option.Ref{Name: "values_path"}), c.syntax(option.Ref{Name: "policy_path"}))})
	}
	judgement = judgement.SelectMoreSevere(judgeTerminalValue(q.Model, answer, primaryAssessment))
	judgement.Measured = primaryAssessment.Measured
	return judgement, nil
}

// judgeAuxiliaryField judges field, if answer has it, under the claims of primaryAssessment, which judged the other
// fields without it. The print error of field therefore does not apply to the values.
func (c checker) judgeAuxiliaryField(ctx context.Context, q *mdp.Query, answer *modelfile.Answer, field mdp.Field, primaryAssessment assessment) (oracle.Judgement, error) {
	claims := primaryAssessment.claims
	switch {
	case *answer.Vector(field) == nil:
		return primaryAssessment.Judgement, nil
	case claims.Values == mdp.None || primaryAssessment.start != nil:
		return oracle.Judgement{Verdict: oracle.Inconclusive, Message: fmt.Sprintf(
			"The %s is judged only together with the %s of every state. Remove it, or check the %[2]s too.", field, q.Model.Criterion().GetValueField())}, nil
	}
	claims.Policy = mdp.None
	judgement, _, err := c.judgeWithPrintErrors(ctx, q, claims, answer)
	if measurement, isMeasured := judgement.Measured[string(field)]; isMeasured {
		primaryAssessment.Measured[string(field)] = measurement
	}
	return judgement, err
}

// judgeQTable judges answer.Q as if answer had no other field.
func (c checker) judgeQTable(ctx context.Context, q *mdp.Query, answer *modelfile.Answer) (oracle.Judgement, error) {
	answer = cloneAnswer(answer)
	answer.Answer = mdp.Answer{Q: answer.Q}
	delete(answer.PrintErrors, "values")
	if q.Policy == nil && c.claims.Policy != mdp.None {
		c.claims.Values = ""
	}
	result, err := c.assessAnswer(ctx, q, answer)
	result.Message = "Judged by the Q-table alone: " + result.Message
	return result.Judgement, err
}

// listUnjudgedFields returns the fields of answer that are not outputs of q.Op, or to which primaryAssessment.claims cannot apply.
func listUnjudgedFields(q *mdp.Query, answer *modelfile.Answer, primaryAssessment assessment) (fields []mdp.Field) {
	for _, output := range mdp.Outputs() {
		isJudged := q.Output(output.Field) != mdp.Unused
		switch output.Field {
		case mdp.FieldPolicy:
			isJudged = isJudged || isEvaluatedPolicy(q, answer.Policy)
		case mdp.FieldAdvantage:
			isJudged = isJudged && (primaryAssessment.claims.Values == mdp.None || primaryAssessment.start == nil && primaryAssessment.claims.Values != mdp.UpToConstant)
		}
		if !isJudged && !reflect.ValueOf(output.Pointer(&answer.Answer)).Elem().IsZero() {
			fields = append(fields, output.Field)
		}
	}
	return fields
}

func isEvaluatedPolicy(q *mdp.Query, decision mdp.Decision) bool {
	policy, err := decision.Policy(q.Model)
	return err == nil && slices.EqualFunc(policy, q.Policy, func(a, b []float64) bool { return floats.EqualApprox(a, b, 1e-12) })
}

// getOccupancyPolicy returns the policy that a.Occupancy belongs to if q.Op is solve or evaluate, and nil otherwise.
func getOccupancyPolicy(q *mdp.Query, a *modelfile.Answer) mdp.Policy {
	switch {
	case !mdp.OpOccupancy.Supports(q.Model.Criterion()) || a.Occupancy == nil || !hasIterativeSolver(q.Op):
		return nil
	case q.Op == mdp.OpEvaluate:
		return q.Policy
	}
	policy, _ := a.Policy.Policy(q.Model) // nil if a.Policy is invalid
	return policy
}

// judgeOccupancy judges answer.Occupancy as the occupancy of policy, from the same start distribution as [addOccupancy].
func (c checker) judgeOccupancy(ctx context.Context, m *mdp.Model, policy mdp.Policy, answer *modelfile.Answer) (oracle.Judgement, error) {
	q := &mdp.Query{Op: mdp.OpOccupancy, Model: m, Policy: policy, Start: getStartOrUniform(m, c.inputStart)}
	a := &modelfile.Answer{Occupancy: answer.Occupancy, IsCoarse: answer.IsCoarse}
	if printErrors := answer.PrintErrors["occupancy"]; printErrors != nil {
		a.PrintErrors = map[string][]float64{"occupancy": printErrors}
	}
	c.claims.Policy = mdp.None
	if c.claims.Values != mdp.Exact && c.claims.Values != mdp.Residual {
		c.claims.Values = mdp.Epsilon
	}
	c.start = nil
	judgement, _, err := c.judgeWithPrintErrors(ctx, q, c.claims, a)
	return judgement, err
}

// judgeTerminalValue compares answer.TerminalValue, the value of a terminal state without rows in m, with 0.
func judgeTerminalValue(m *mdp.Model, answer *modelfile.Answer, primaryAssessment assessment) oracle.Judgement {
	measurement, isJudged := primaryAssessment.Measured["values"]
	magnitude := math.Abs(answer.TerminalValue)
	if !isJudged || primaryAssessment.start != nil || magnitude <= measurement.Bound {
		return oracle.Judgement{Verdict: oracle.Pass}
	}
	judgement := oracle.NewFailure(oracle.WrongValues, "The value of the terminal state %s: actual %v, expected 0.", answer.TerminalState, answer.TerminalValue)
	if magnitude <= measurement.Total() || primaryAssessment.claims.Values == mdp.UpToConstant && m.Criterion().IsContraction() {
		return oracle.Judgement{Verdict: oracle.Inconclusive, Message: judgement.Message}
	}
	return judgement
}
