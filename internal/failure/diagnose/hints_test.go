package diagnose

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/mdp"
)

func listSolverHints(t *testing.T, solver valueIteration, q *mdp.Query) []string {
	t.Helper()
	return ListHints(t.Context(), runQuery(t, solver.answerQuery, defaultContract, q), defaultContract.Claims, option.Ref.String)
}

func TestListHints(t *testing.T) {
	q := drawQueries(mdp.OpSolve, mdp.TerminationNone)[0]
	assert.Empty(t, listSolverHints(t, valueIteration{}, q))
	assert.Equal(t, []string{"Perhaps the solver applies γ twice."}, listSolverHints(t, squaredDiscountSolver, q))
	assert.Equal(t, []string{"Every value is 0. Perhaps the solver returns its initial values."},
		listSolverHints(t, newValueMappingSolver(func(_, _ float64) float64 { return 0 }), q))
	assert.Equal(t, []string{"Every value is off by the same constant, +5. Perhaps the solver adds a constant to every reward, or has a span stopping rule."},
		listSolverHints(t, newValueMappingSolver(func(x, _ float64) float64 { return x + 5 }), q))
}

// Only one state has a terminated outcome, so evenly spaced states do not show the fault.
func TestHintsOnLargeModel(t *testing.T) {
	const stateCount = 5000
	rng, table := rand.New(rand.NewPCG(1, 1)), mdp.Table{Gamma: 0.3, States: make([][]mdp.Action, stateCount)}
	for s := range table.States {
		for range 2 {
			table.States[s] = append(table.States[s], mdp.Action{Outcomes: []mdp.Outcome{
				{State: rng.IntN(stateCount), Prob: 0.4, Reward: rng.Float64(), Terminated: s == 1234}, {State: rng.IntN(stateCount), Prob: 0.6, Reward: rng.Float64()},
			}})
		}
	}
	solver := newTermSolver(true, func(p, r, gamma, v float64) float64 { return p * (r + gamma*v) })
	failure := runQuery(t, solver.answerQuery, defaultContract, &mdp.Query{Op: mdp.OpSolve, Model: table.MustModel()})
	var statsBefore, statsAfter runtime.MemStats
	runtime.ReadMemStats(&statsBefore)
	hints := ListHints(t.Context(), failure, defaultContract.Claims, option.Ref.String)
	runtime.ReadMemStats(&statsAfter)
	assert.Equal(t, []string{"Perhaps the solver ignores the flag terminated, and adds the next state's value after termination."}, hints)
	assert.Less(t, statsAfter.TotalAlloc-statsBefore.TotalAlloc, uint64(32*failure.Query.CountTransitions()), "less than one copy of the outcomes")
}
