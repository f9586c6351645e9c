package diagnose

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/failure/diagnose/visitation"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

var visitationContract = mdp.Contract{
	Ops:     []mdp.Op{mdp.OpFiniteHorizonOccupancy},
	Accepts: mdp.Accepts{Termination: mdp.TerminationAny, RepeatedSuccessors: true, UnavailableActions: true, PolicyShape: mdp.PerStepShape},
}.WithDefaults()

// diagnoseVisitation returns the ids of the causes of a solver with faults, and whether it failed a probe.
func diagnoseVisitation(t *testing.T, faults ...visitation.Fault) (ids []string, hasFailure bool) {
	t.Helper()
	experiment := &Experiment{Contract: visitationContract, SendQuery: func(ctx context.Context, q *mdp.Query) (Exchange, bool) {
		a := &mdp.Answer{Occupancy: slices.Collect(slices.Chunk(visitation.Predict(q, faults...), q.Model.Actions()))}
		j, err := oracle.Judge(ctx, q, mdp.Claims{}, a)
		require.NoError(t, err)
		hasFailure = hasFailure || j.Verdict != oracle.Pass
		return Exchange{j, q, a}, true
	}}
	counterexample, _ := experiment.SendQuery(t.Context(), visitation.DrawProbes(visitationContract.Accepts)[0])
	for _, cause := range experiment.FindCauses(t.Context(), []Exchange{counterexample}, nil) {
		ids = append(ids, cause.ID)
	}
	return ids, hasFailure
}

func TestVisitationFaultsAreIdentifiable(t *testing.T) {
	ids, hasFailure := diagnoseVisitation(t)
	assert.Empty(t, ids)
	assert.False(t, hasFailure, "the recursion without faults must be correct")
	groups := visitation.ListFaultGroups()
	for _, fault := range slices.Concat(groups...) {
		ids, _ = diagnoseVisitation(t, fault)
		assert.Equal(t, []string{fault.Cause}, ids, fault.Description)
	}
	ids, _ = diagnoseVisitation(t, groups[1][0], groups[2][0])
	assert.Equal(t, []string{"discount", "loop-order"}, ids)
}
