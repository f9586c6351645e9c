package gain

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// findBiasCause is FindCause for an incorrect bias. It tests whether the bias is a fixed multiple of a correct one.
func (e *Experiment) findBiasCause(ctx context.Context, failure diagnose.Exchange) (id, message string) {
	probes := e.sendProbes(ctx, e.drawProbes(failure.Query.Op, drawDenseRow))
	if len(probes) < minConfirmationCount || slices.ContainsFunc(probes, func(x diagnose.Exchange) bool { return x.Key != string(mdp.FieldBias) || x.Measured == nil }) {
		return "", ""
	}
	expected, err := reference.AverageSolver{}.Answer(ctx, probes[0].Query)
	if err != nil {
		return "", ""
	}
	// A dense probe is unichain, so its bias is unique up to the intercept.
	_, factor := stat.LinearRegression(expected.Bias, probes[0].Answer.Bias, nil, false)
	if slices.ContainsFunc(append(probes, failure), func(x diagnose.Exchange) bool { return !e.isBiasScaled(ctx, x, factor) }) {
		return "", ""
	}
	description := fmt.Sprintf("returns %.4g times the bias", factor)
	if factor > 1 {
		description += ", as happens if it returns the bias of the model after the aperiodicity transform"
	}
	return "scaled", formatMessage(description, "", len(probes))
}

// isBiasScaled reports whether dividing the bias of x by factor removes 99% of its error.
func (e *Experiment) isBiasScaled(ctx context.Context, x diagnose.Exchange, factor float64) bool {
	answer, key := *x.Answer, string(mdp.FieldBias)
	answer.Bias = floats.ScaleTo(make([]float64, len(answer.Bias)), 1/factor, answer.Bias)
	judgement, err := oracle.Judge(ctx, x.Query, e.Contract.GetClaims(x.Query.Op), &answer)
	measurement, isMeasured := judgement.Measured[key]
	return err == nil && isMeasured && measurement.Error <= x.Measured[key].Error/100
}
