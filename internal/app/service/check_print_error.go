package service

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

const subtractedPrintErrorPrefix = "After subtracting the print error: "

// judgeWithPrintErrors judges a under claims, and tolerates in each number its entry of a.PrintErrors.
// It also returns the claims that the verdict holds under.
func (c checker) judgeWithPrintErrors(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *modelfile.Answer) (oracle.Judgement, mdp.Claims, error) {
	strictJudgement, err := oracle.JudgeFrom(ctx, q, claims, &a.Answer, c.start)
	if err != nil || strictJudgement.Verdict == oracle.Pass || len(a.PrintErrors) == 0 {
		return strictJudgement, claims, err
	}
	relaxedClaims := claims
	for _, printErrors := range a.PrintErrors {
		relaxedClaims.PrintError = max(relaxedClaims.PrintError, slices.Max(printErrors))
	}
	relaxedJudgement, err := oracle.JudgeFrom(ctx, q, relaxedClaims, &a.Answer, c.start)
	if err == nil && relaxedJudgement.Verdict != oracle.Fail && hasUniqueValues(q) && claims.Values != mdp.UpToConstant && len(a.Values) == q.Model.States() {
		// The decimal count may vary between entries, so each entry must meet its own print error.
		entryJudgement, err := oracle.JudgeFrom(ctx, q, claims, subtractPrintErrors(ctx, q, a), c.start)
		if err != nil || entryJudgement.Verdict != oracle.Pass && entryJudgement.Verdict != relaxedJudgement.Verdict {
			entryJudgement.Message = subtractedPrintErrorPrefix + entryJudgement.Message
			return entryJudgement, claims, err
		}
	}
	// 7.3 may be 7.29 rounded, or an incorrect value. Only an explicit print error distinguishes the two.
	if relaxedJudgement.Verdict == oracle.Pass && a.IsCoarse {
		return c.attributeToRounding(strictJudgement, relaxedClaims.PrintError), claims, err
	}
	return relaxedJudgement, relaxedClaims, err
}

// attributeToRounding returns judgement as inconclusive, since an answer with few digits would pass with printError.
func (c checker) attributeToRounding(judgement oracle.Judgement, printError float64) oracle.Judgement {
	judgement.Verdict = oracle.Inconclusive
	judgement.Kind = ""
	judgement.Message += fmt.Sprintf(" Rounding to so few digits would explain the error. Print more digits, or set %s to accept it, or 0 to fail it.",
		c.syntax(option.Ref{Name: "print_error", Value: fmt.Sprintf("%.1g", printError)}))
	return judgement
}

// subtractPrintErrors returns a copy of a in which each number has moved towards its expected value, by at most its print error.
// If the expected values cannot be certified, the numbers are unchanged.
func subtractPrintErrors(ctx context.Context, q *mdp.Query, a *modelfile.Answer) *mdp.Answer {
	adjustedAnswer := a.Clone()
	expected, err := oracle.Wanted(ctx, q)
	for field, rows := range map[string][][]float64{"values": {adjustedAnswer.Values}, "q": adjustedAnswer.Q, "advantage": adjustedAnswer.Advantage} {
		if err != nil || a.PrintErrors[field] == nil {
			continue
		}
		expectedNumbers, _ := expected.GetField(field)
		flatIndex := 0
		for _, row := range rows {
			for k, x := range row {
				if printError := xslices.GetOrZero(a.PrintErrors[field], flatIndex); flatIndex < len(expectedNumbers) && !math.IsInf(x, 0) {
					row[k] += max(-printError, min(expectedNumbers[flatIndex]-x, printError))
				}
				flatIndex++
			}
		}
	}
	return adjustedAnswer
}
