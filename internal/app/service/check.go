package service

import (
	"cmp"
	"context"
	"maps"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/internal/suite/fixturecheck"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// CheckOptions specify how an answer is read, and the claims that it must meet.
type CheckOptions struct {
	// From is "start" or a state. If it is set, only the episodes that start from it are judged.
	From string `json:"from"`

	// An empty claim is epsilon if the answer has that field, and none otherwise.
	ValuesClaim mdp.Claim     `json:"values_claim"`
	PolicyClaim mdp.Claim     `json:"policy_claim"`
	Relative    float64       `json:"relative"`
	Precision   mdp.Precision `json:"precision"`
	PrintError  *float64      `json:"print_error"` // if nil, it is inferred from the digits of each number

	// These fields are [modelfile.AnswerOptions].
	Content    string `json:"as"`
	ValuesPath string `json:"values_path"`
	PolicyPath string `json:"policy_path"`
}

// A checker judges an answer from a file.
type checker struct {
	claims mdp.Claims
	from   string
	start  []float64 // the distribution that from selects
	syntax option.Syntax

	inputStart []float64 // replaces the model's start distribution, unless it is nil

	onVerdict func(*report.Check) // [Job.OnVerdict]

	hasExplicitEpsilon    bool
	hasExplicitPrintError bool
	hasRelativeBounds     bool // the default ε is also a relative tolerance, since a value may be orders of magnitude below ε
}

var epsilonOption = option.Ref{Name: "epsilon"}

func newChecker(r *Request, hasRelativeBounds bool, syntax option.Syntax) checker {
	return checker{
		claims: mdp.Claims{
			Values: r.ValuesClaim, Policy: r.PolicyClaim, Epsilon: r.getEpsilon(), Relative: r.Relative,
			Precision: r.Precision, PrintError: *cmp.Or(r.PrintError, new(0.0)),
		},
		from:                  r.From,
		syntax:                syntax,
		hasExplicitEpsilon:    r.Epsilon != nil || r.Relative > 0,
		hasExplicitPrintError: r.PrintError != nil,
		hasRelativeBounds:     hasRelativeBounds,
	}
}

// An assessment is a judgement with its inputs.
type assessment struct {
	oracle.Judgement
	claims mdp.Claims
	answer *modelfile.Answer // with the values and the policy that its Q-table implies
	start  []float64

	hasDerivedPolicy     bool // the policy is greedy on the Q-table, and is not in the file
	exceedsRelativeBound bool
}

// checkAnswer judges answer as an answer to q. It does not modify answer.
func (c checker) checkAnswer(ctx context.Context, q *mdp.Query, answer *modelfile.Answer) (result *report.Check, err error) {
	if c.from == modelStartKeyword && c.inputStart != nil {
		c.start = c.inputStart
	} else if c.start, err = resolveStart(q.Model, c.from, fromOption); err != nil {
		return nil, &Error{InvalidRequest, err}
	}
	answer = cloneAnswer(answer)
	if c.hasExplicitPrintError {
		answer.PrintErrors, answer.PolicyDigits = nil, jsonnum.Digits{}
	}
	if q.IsRegularized() {
		normalizePolicyRows(&answer.Answer)
	}
	if err := c.fillUndefinedActions(ctx, q, answer); err != nil {
		return nil, err
	}
	primaryAssessment, err := c.assessAnswer(ctx, q, answer)
	if err != nil {
		return nil, err
	}
	if c.hasExplicitEpsilon && q.Op.IsIterative() && !primaryAssessment.claims.UsesEpsilon() {
		return nil, &Error{InvalidRequest, option.Errorf("%v and %v have no effect under the claims values %s, policy %s",
			epsilonOption, option.Ref{Name: "relative"}, primaryAssessment.claims.Values, primaryAssessment.claims.Policy)}
	}
	judgement, err := c.judgeRemainingFields(ctx, q, answer, primaryAssessment)
	if err != nil {
		return nil, err
	}
	if judgement, err = c.confirmFloat64Fields(ctx, q, answer, judgement); err != nil {
		return nil, err
	}
	result = &report.Check{
		Verdict: judgement.Verdict, Kind: judgement.Kind, Message: judgement.Message, Op: q.Op, Claims: primaryAssessment.claims, From: c.from,
		Measured: map[string]oracle.Measurement{}, WorstStates: map[string]string{},
	}
	addMeasurements(result, q.Model, judgement.Measured, primaryAssessment.start != nil, true)
	if err := c.addUnjudgedMeasurements(ctx, q, answer, primaryAssessment, result); err != nil || c.start != nil {
		return result, err
	}
	if c.onVerdict != nil {
		c.onVerdict(result)
	}
	if !primaryAssessment.exceedsRelativeBound { // fault models are matched to the absolute ε, which the answer meets
		result.Diagnosis = diagnose.ListHints(ctx, diagnose.Exchange{Judgement: primaryAssessment.Judgement, Query: q, Answer: &primaryAssessment.answer.Answer}, primaryAssessment.claims, c.syntax)
	}
	isComparisonShown := len(result.Diagnosis) == 0 || q.Model.States() <= triage.MaxDisplayedRows
	if isComparisonShown && judgement.Kind == oracle.WrongValues && judgement.Key == string(q.Model.Criterion().GetValueField()) && hasUniqueValues(q) {
		if expected, err := oracle.Wanted(ctx, q); err == nil {
			addComparison(result, q.Model, primaryAssessment.answer.GetValues(q.Model), expected.Numbers)
		}
	}
	return result, nil
}

func cloneAnswer(a *modelfile.Answer) *modelfile.Answer {
	answerCopy := *a
	answerCopy.Answer = *a.Clone()
	answerCopy.PrintErrors = maps.Clone(a.PrintErrors)
	return &answerCopy
}

// assessAnswer judges the fields of answer that are outputs of q.Op.
func (c checker) assessAnswer(ctx context.Context, q *mdp.Query, answer *modelfile.Answer) (assessment, error) {
	a := cloneAnswer(answer)
	for _, field := range q.Model.Criterion().ListAuxiliaryFields() { // see judgeAuxiliaryField
		*a.Vector(field) = nil
		delete(a.PrintErrors, string(field))
	}
	deriveValuesAndPolicy(q, a)
	hasDerivedPolicy := answer.Policy.IsZero() && !a.Policy.IsZero() && q.Op == mdp.OpSolve
	defaultClaims := fixturecheck.InferClaims(&a.Answer, mdp.Epsilon)
	switch {
	case c.start != nil && defaultClaims.Policy != mdp.None && q.Policy == nil && c.claims.Policy != mdp.None:
		defaultClaims.Values = mdp.None // learned values are inaccurate even where the learned policy is optimal
		fillUnreachableActions(q.Model, a.Policy, c.start)
	case hasDerivedPolicy && c.claims.Values != mdp.None:
		defaultClaims.Policy = mdp.None // a Q-table within ε does not imply a greedy policy within ε
	}
	claims := c.claims.WithFallback(defaultClaims)
	if a.Float32 && claims.Values != mdp.None {
		claims.Precision = cmp.Or(claims.Precision, mdp.Float32)
	}
	result, err := c.judgeUnderClaims(ctx, q, claims, a)
	result.hasDerivedPolicy = hasDerivedPolicy
	if err == nil && result.Verdict == oracle.Pass {
		err = c.confirmPrintedPolicy(ctx, q, &result)
	}
	if err != nil || !hasDerivedPolicy || c.start == nil || result.Kind != oracle.WrongPolicy || !q.Model.Criterion().HasObjective() || c.claims.Policy != "" {
		return result, err
	}
	// At γ = 1 even the greedy policy of Q* may be improper, so a table that equals Q* in every state passes.
	c.start = nil
	c.claims = mdp.Claims{Epsilon: min(c.claims.Epsilon, DefaultEpsilon), Precision: c.claims.Precision, PrintError: c.claims.PrintError}
	tableResult, err := c.assessAnswer(ctx, q, answer)
	if tableResult.Verdict == oracle.Pass {
		return tableResult, err
	}
	return result, err
}

// judgeUnderClaims judges a under claims, and then applies each confirm method while the verdict is a pass.
func (c checker) judgeUnderClaims(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *modelfile.Answer) (result assessment, err error) {
	result = assessment{answer: a, start: c.start}
	result.Judgement, result.claims, err = c.judgeWithPolicyPrintErrors(ctx, q, claims, a)
	for _, confirmPass := range []func(context.Context, *mdp.Query, *assessment) error{
		c.confirmPolicyInFloat64, c.confirmRelativeError, c.confirmNonVacuousPass, c.confirmNontrivialPolicy,
	} {
		if err == nil && result.Verdict == oracle.Pass {
			err = confirmPass(ctx, q, &result)
		}
	}
	return result, err
}

// hasUniqueValues is false for a linear program, whose values may be larger in states that are unreachable from the start.
func hasUniqueValues(q *mdp.Query) bool { return q.Op.Output(mdp.FieldValues) == mdp.Required }
