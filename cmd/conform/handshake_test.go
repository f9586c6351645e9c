package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestHandshakeOverrideSetsCriterion(t *testing.T) {
	for _, criterion := range []mdp.Criterion{mdp.CriterionTotal, mdp.CriterionAverage} {
		applyOverride, err := parseHandshakeOverride(`{"accepts":{"criterion":"` + string(criterion) + `"}}`)
		require.NoError(t, err)
		contract := mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}}.WithDefaults()
		applyOverride(&contract)
		require.NoError(t, contract.Validate())
		require.Equal(t, []mdp.Criterion{criterion}, contract.Accepts.ListCriteria())
	}
}

func TestHandshakeOverrideRemovesDeclaredGammas(t *testing.T) {
	applyOverride, err := parseHandshakeOverride(`{"accepts":{"criterion":"average"}}`)
	require.NoError(t, err)
	contract := mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}, Accepts: mdp.Accepts{GammaMax: 0.9}}.WithDefaults()
	applyOverride(&contract)
	require.NoError(t, contract.Validate())
}
