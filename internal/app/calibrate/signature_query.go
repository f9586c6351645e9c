package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// buildQuery returns the query of t.op on table. Its inputs depend only on table: a uniform
// start distribution, a nonuniform policy, zero values, and the first sample of each scalar.
func (t *signatureTest) buildQuery(table mdp.Table) *mdp.Query {
	model, stateCount := t.addTemperature(table).MustModel(), len(table.States)
	return transform.NewQuery(t.op, model, transform.InputSource{
		IncludeOptional: func() bool { return true },
		Policy:          func() mdp.Policy { return t.buildPolicy(model) },
		Values:          func() []float64 { return make([]float64, stateCount) },
		Distribution:    func() []float64 { return slices.Repeat([]float64{1 / float64(stateCount)}, stateCount) },
		Scalar:          func(input mdp.Input) float64 { return input.Samples[0] },
	})
}

// buildPolicy returns a policy on model whose weights vary with the state and the action.
// It is deterministic unless t.accepts allows stochastic policies.
func (t *signatureTest) buildPolicy(model *mdp.Model) mdp.Policy {
	policy := mdp.Uniform(model)
	for state, weights := range policy {
		for a := range weights {
			weights[a] *= 1.1 + math.Sin(float64(1+state+2*a))
		}
		floats.Scale(1/floats.Sum(weights), weights)
	}
	if !t.accepts.StochasticPolicies {
		return mdp.Deterministic(model, reference.Greedy(policy))
	}
	return policy
}

// An observation is a query of a signature test with its answer.
type observation struct {
	diagnose.Exchange
	stateCount int        // without the state that appendSlowState adds
	values     []float64  // nil unless the oracle judged the values
	policy     mdp.Policy // nil unless the oracle judged the policy
}

// isJudged reports whether the oracle measured the error of outputName.
func (o observation) isJudged(outputName string) bool {
	_, ok := o.Measured[outputName]
	return ok
}

func (o observation) newViolation(outputName string, absError float64, format string, args ...any) *violation {
	return &violation{o.Query, o.Answer, outputName, absError, fmt.Sprintf(format, args...)}
}

// sendModel sends the query on table to the solver. ok is false if table is outside t.accepts,
// or if the solver returns no converged, well-formed answer.
func (t *signatureTest) sendModel(table mdp.Table) (o observation, ok bool) {
	o.stateCount = len(table.States)
	if t.slowReward > 0 {
		table = t.appendSlowState(table, t.slowReward)
	}
	o.Query = t.buildQuery(table)
	o.Answer, o.Judgement = t.sendQuery(o.Query)
	if classifyFailure(o.Exchange) == invalidAnswer {
		t.invalidExchanges = append(t.invalidExchanges, o.Exchange)
	}
	if o.Answer == nil || o.Answer.Status == mdp.NotConverged || o.Measured == nil {
		return o, false
	}
	t.answerCount++
	field := o.Query.Model.Criterion().GetValueField()
	if o.isJudged(string(field)) || t.op.Output(field) == mdp.Alternative && len(o.Answer.Values) == len(table.States) {
		o.values = *o.Answer.Vector(field)
	}
	if o.isJudged("policy") {
		o.policy, _ = o.Answer.Policy.Policy(o.Query.Model) // the oracle has validated the policy
	}
	return o, true
}
