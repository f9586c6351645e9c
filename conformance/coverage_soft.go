package conformance

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// The features of a solver that declares a regularizer.
const (
	regularizerFeature    = "regularizer" // the answer without a temperature would fail
	temperatureMinFeature = "temperature_min"
	temperatureMaxFeature = "temperature_max"
)

// maxHardComparisonRowCount bounds the state-action pairs of a model that is tested for regularizerFeature, which takes a second solve.
const maxHardComparisonRowCount = 6

// listSoftFeatures returns the features that op requires under the regularizer of accepts.
func listSoftFeatures(accepts mdp.Accepts, op mdp.Op) []string {
	if !accepts.IsRegularized() || !op.IsRegularized() {
		return nil
	}
	if op.Input(mdp.FieldPolicy) == mdp.Required && !accepts.StochasticPolicies && accepts.Regularizer == mdp.RegularizerEntropy {
		return []string{temperatureMinFeature, temperatureMaxFeature} // a deterministic policy has no entropy
	}
	return []string{regularizerFeature, temperatureMinFeature, temperatureMaxFeature}
}

// detectSoftFeatures returns the features of listSoftFeatures that q has. contract must have its defaults.
func detectSoftFeatures(contract mdp.Contract, q *mdp.Query) (featureNames []string) {
	if !q.IsRegularized() {
		return nil
	}
	if q.Model.Temperature() == contract.Accepts.TemperatureMin {
		featureNames = append(featureNames, temperatureMinFeature)
	}
	if q.Model.Temperature() == contract.Accepts.TemperatureMax {
		featureNames = append(featureNames, temperatureMaxFeature)
	}
	if q.Model.States()*q.Model.Actions() <= maxHardComparisonRowCount && isHardAnswerIncorrect(q, contract.GetClaims(q.Op)) {
		featureNames = append(featureNames, regularizerFeature)
	}
	return featureNames
}

// isHardAnswerIncorrect reports whether the answer to q without its temperature violates claims.
func isHardAnswerIncorrect(q *mdp.Query, claims mdp.Claims) bool {
	ctx := context.Background() // the model is small, so no cancellation is needed
	hardAnswer, err := reference.Solver{}.Answer(ctx, transform.SetRegularization(q, mdp.Regularization{}))
	if err != nil {
		return false
	}
	judgement, err := oracle.Judge(ctx, q, claims, &mdp.Answer{Values: hardAnswer.Values, Policy: hardAnswer.Policy})
	return err == nil && judgement.Verdict == oracle.Fail
}
