package oracle

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/mdp"
)

// twoStateModel has γ = 1/2, V* = (6, 8) and Q* = (5, 6 | 8, unavailable). The self-loop of state 0 has the value 4.
var twoStateModel = mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(2, 0), mdp.Sure(2, 1)}, {mdp.Sure(4, 1), {}}}}.MustModel()

var (
	solveQuery     = &mdp.Query{Op: mdp.OpSolve, Model: twoStateModel}
	evaluateQuery  = &mdp.Query{Op: mdp.OpEvaluate, Model: twoStateModel, Policy: mdp.Policy{{1, 0}, {1, 0}}} // V = (4, 8)
	occupancyQuery = &mdp.Query{Op: mdp.OpOccupancy, Model: twoStateModel, Policy: mdp.Policy{{0, 1}, {1, 0}}, Start: []float64{1, 0}}
	lpQuery        = &mdp.Query{Op: mdp.OpLP, Model: twoStateModel, Start: []float64{1, 0}}
	lpState1Query  = &mdp.Query{Op: mdp.OpLP, Model: twoStateModel, Start: []float64{0, 1}}
	backupQuery    = &mdp.Query{Op: mdp.OpBackup, Model: twoStateModel, Values: []float64{10, 0}} // Q = (7, 2 | 4)
	greedyQuery    = &mdp.Query{Op: mdp.OpGreedy, Model: twoStateModel, Values: []float64{10, 0}}
	horizonQuery   = &mdp.Query{Op: mdp.OpFiniteHorizon, Model: twoStateModel, Horizon: 2, TerminalValues: []float64{0, 0}} // V₁ = (2, 4), V₀ = (4, 6)

	exactClaims      = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}
	exactValueClaims = mdp.Claims{Values: mdp.Exact, Policy: mdp.None}
)

func newClaims(values, policy mdp.Claim, epsilon float64) mdp.Claims {
	return mdp.Claims{Values: values, Policy: policy, Epsilon: epsilon}
}

func newSolveQuery(gamma float64, states ...[]mdp.Action) *mdp.Query {
	return &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Gamma: gamma, States: states}.MustModel()}
}

// newSelfLoops returns, for each of rewards, an action that leads to state.
func newSelfLoops(state int, rewards ...float64) (actions []mdp.Action) {
	for _, reward := range rewards {
		actions = append(actions, mdp.Sure(reward, state))
	}
	return actions
}

// judgeJSON judges replyJSON, which may contain NaN and Infinity.
func judgeJSON(t *testing.T, q *mdp.Query, claims mdp.Claims, replyJSON string) Judgement {
	t.Helper()
	var a mdp.Answer
	require.NoError(t, json.Unmarshal(jsonnum.QuoteNonFinite([]byte(replyJSON)), &a))
	j, err := Judge(t.Context(), q, claims, &a)
	require.NoError(t, err)
	return j
}

// formatObject returns a JSON object whose members are fmt.Sprintf(format, args...).
func formatObject(format string, args ...any) string { return "{" + fmt.Sprintf(format, args...) + "}" }
