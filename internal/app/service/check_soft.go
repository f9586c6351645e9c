package service

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// This file checks the Q-table and the policy of an answer file for a regularized model.

// deriveSoftValuesAndPolicy is [deriveValuesAndPolicy] for a regularized q: the values are the log-sum-exp of a.Q, or its mean
// under q.Policy plus the entropy term, and the policy is its softmax. Both are NaN in a state with a Q-value that is not finite.
func deriveSoftValuesAndPolicy(q *mdp.Query, a *modelfile.Answer) {
	m, actionValues := q.Model, slices.Concat(a.Q...)
	var invalidStates []int
	for i, value := range actionValues {
		if state := i / m.Actions(); !m.Available(state, i%m.Actions()) {
			actionValues[i] = math.Inf(-1)
		} else if math.IsNaN(value) || math.IsInf(value, 0) {
			actionValues[i], invalidStates = 0, append(invalidStates, state)
		}
	}
	a.Values = certificate.EncloseStateValues(m, q.Policy, certificate.NewPointIntervals(actionValues)).Mid
	policy := soft.ComputeSoftmax(m, actionValues)
	for _, state := range invalidStates {
		a.Values[state] = math.NaN()
		floats.Scale(math.NaN(), policy[state])
	}
	if a.Policy.IsZero() && q.Policy == nil {
		a.Policy.Mixed = policy
	}
}

// listPolicyMatrices returns the matrix of each step of a, or else its one policy. A list of actions gives a nil matrix.
func listPolicyMatrices(a *mdp.Answer) []mdp.Policy {
	if a.Policies == nil {
		return []mdp.Policy{a.Policy.Mixed}
	}
	return xslices.Map(a.Policies, func(decision mdp.Decision) mdp.Policy { return decision.Mixed })
}

// normalizePolicyRows rescales each row of the policies of a whose sum is within maxRowSumError of 1. The oracle
// would treat the error of the sum as an error of the values, but in a file it can come from the storage type alone.
func normalizePolicyRows(a *mdp.Answer) {
	for _, policy := range listPolicyMatrices(a) {
		for _, row := range policy {
			normalizeRow(row, maxRowSumError)
		}
	}
}

// normalizeRow rescales row to the sum 1 if its sum is within tolerance of 1. It skips NaN, which marks an unavailable action.
func normalizeRow(row []float64, tolerance float64) {
	sum := 0.0
	for _, probability := range row {
		if !math.IsNaN(probability) {
			sum += probability
		}
	}
	if sum > 0 && math.Abs(sum-1) <= tolerance {
		floats.Scale(1/sum, row)
	}
}

// judgeWithPolicyPrintErrors is [checker.judgeWithPrintErrors], but also tolerates the print error of each probability of a soft policy.
func (c checker) judgeWithPolicyPrintErrors(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *modelfile.Answer) (oracle.Judgement, mdp.Claims, error) {
	const negligiblePrintError, maxOneHotPrintError = 1e-15, 0.01
	judgement, judgedClaims, err := c.judgeWithPrintErrors(ctx, q, claims, a)
	maxPrintError := a.PolicyDigits.BoundPrintError(0.5)
	if err != nil || judgement.Verdict == oracle.Pass || maxPrintError < negligiblePrintError {
		return judgement, judgedClaims, err
	}
	isStochastic := func(policy mdp.Policy) bool { return !policy.IsDeterministic() }
	if maxPrintError > maxOneHotPrintError && !slices.ContainsFunc(listPolicyMatrices(&a.Answer), isStochastic) { // 0 and 1 are exact
		return judgement, judgedClaims, nil
	}
	adjustedAnswer, err := subtractPolicyPrintErrors(ctx, q, a, a.PolicyDigits.BoundPrintError)
	if err != nil {
		return judgement, judgedClaims, ctx.Err()
	}
	adjustedJudgement, adjustedClaims, err := c.judgeWithPrintErrors(ctx, q, claims, adjustedAnswer)
	switch {
	case err != nil || adjustedJudgement.Verdict == oracle.Fail && adjustedJudgement.Key == judgement.Key:
		return judgement, judgedClaims, err
	case adjustedJudgement.Verdict == oracle.Pass && a.PolicyDigits.IsCoarse(0.5):
		return c.attributeToRounding(judgement, maxPrintError), judgedClaims, nil
	}
	adjustedClaims.PrintError = max(adjustedClaims.PrintError, maxPrintError)
	return adjustedJudgement, adjustedClaims, nil
}

// confirmPrintedPolicy judges a soft policy that passed under an explicit print error again, with each probability allowed that
// error. The oracle adds the worst case over all policies to the gap instead, which admits much larger errors in most probabilities.
func (c checker) confirmPrintedPolicy(ctx context.Context, q *mdp.Query, result *assessment) error {
	hasPolicy := !result.answer.Policy.IsZero() && q.Output(mdp.FieldPolicy) != mdp.Unused || result.answer.Policies != nil
	if !q.IsRegularized() || c.claims.PrintError == 0 || !hasPolicy || result.hasDerivedPolicy || result.claims.Policy == mdp.None {
		return nil
	}
	adjustedAnswer, err := subtractPolicyPrintErrors(ctx, q, result.answer, func(float64) float64 { return c.claims.PrintError })
	if err != nil {
		return ctx.Err()
	}
	claims := result.claims
	claims.Values, claims.PrintError = mdp.None, 0
	judgement, err := oracle.JudgeFrom(ctx, q, claims, &mdp.Answer{Policy: adjustedAnswer.Policy, Policies: adjustedAnswer.Policies}, c.start)
	if err == nil && judgement.Verdict == oracle.Fail {
		judgement.Message = subtractedPrintErrorPrefix + judgement.Message
		result.Judgement = judgement
	}
	return err
}

// subtractPolicyPrintErrors returns a copy of a in which each probability has moved towards that of the optimal policy, by at most
// boundPrintError of it. A row is then rescaled if the print errors explain its sum.
func subtractPolicyPrintErrors(ctx context.Context, q *mdp.Query, a *modelfile.Answer, boundPrintError func(probability float64) float64) (*modelfile.Answer, error) {
	expectedPolicies, err := triage.ComputeSoftPolicies(ctx, q)
	adjustedAnswer := cloneAnswer(a)
	for step, policy := range listPolicyMatrices(&adjustedAnswer.Answer) {
		for state, row := range policy {
			expectedRow, sumTolerance := xslices.GetOrZero(xslices.GetOrZero(expectedPolicies, step), state), maxRowSumError
			for action, probability := range row[:min(len(row), len(expectedRow))] {
				if printError := boundPrintError(min(probability, 0.5)); expectedRow[action] > 0 { // a probability of 1 has the decimals of the others
					row[action] += max(-printError, min(expectedRow[action]-probability, printError))
					sumTolerance += 2 * printError
				}
			}
			normalizeRow(row, sumTolerance)
		}
	}
	return adjustedAnswer, err
}
