package triage

import (
	"context"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	// MaxDisplayedRows is the largest number of state-action pairs of a model that a report prints.
	MaxDisplayedRows = 32

	// maxDisplayedOutcomeCount is the largest number of outcomes of one state-action pair that a report prints.
	maxDisplayedOutcomeCount = 8
)

// Expected holds the oracle's answer to a counterexample, which a report shows beside the solver's answer.
type Expected struct {
	Values, Q, Occupancy []float64 // nil if the op has no such output; matrices are in row-major order
	OptimalActions       [][]int   // the optimal actions of each state; nil if the query has a policy

	SoftPolicies []mdp.Policy // by [ComputeSoftPolicies]
}

// ComputeExpected returns the oracle's answer to q, or nil if q has no model, or if q.Model exceeds [MaxDisplayedRows] or maxDisplayedOutcomeCount.
// An output that the oracle cannot compute is nil, so that the rest of the report is still written.
func ComputeExpected(q *mdp.Query) *Expected {
	if m := q.Model; !q.Op.HasModel() || m.States()*m.Actions() > MaxDisplayedRows || m.Stats().MaxRowLength > maxDisplayedOutcomeCount {
		return nil
	}
	expected, ctx := &Expected{}, context.Background() // a model of this size needs no cancellation
	answer, err := oracle.Wanted(ctx, q)
	if err != nil {
		return expected
	}
	expected.Values, _ = answer.GetField(string(q.Model.Criterion().GetValueField()))
	expected.Q, _ = answer.GetField("q")
	expected.Occupancy, _ = answer.GetField("occupancy")
	expected.SoftPolicies, _ = ComputeSoftPolicies(ctx, q)
	if expected.Q != nil {
		_, expected.OptimalActions, _ = oracle.WantedExactly(ctx, q)
	}
	return expected
}
