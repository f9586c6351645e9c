package solvers

import (
	"context"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listModelFaults returns solvers that read the model incorrectly or compute an incorrect backup.
func listModelFaults() []TestSolver {
	newActionSolver := func(name string, edit func(s int, action *mdp.Action)) TestSolver {
		return newSolver(name, epsilonClaims, newActionOperator(edit).solveModel)
	}
	return []TestSolver{
		newSolver("action count clipped to the state count", epsilonClaims, tableOperator{readTable: func(m *mdp.Model) mdp.Table {
			t := m.Table()
			for s, actions := range t.States {
				t.States[s] = actions[:min(len(actions), max(len(t.States), 2))]
			}
			return t
		}}.solveModel),
		newSolver("unavailable action masked by -1e9", exactClaims, newQueryEditingSolver(func(q *mdp.Query) {
			t := q.Model.Table()
			for s, actions := range t.States {
				for a := range actions {
					if actions[a].To == nil {
						actions[a] = mdp.Sure(-1e9, s)
					}
				}
			}
			q.Model = t.MustModel()
		})),
		newActionSolver("rows assumed sorted", func(_ int, action *mdp.Action) {
			row := action.To
			for i := range row[1:] {
				if row[i].State > row[i+1].State {
					row[i].State, row[i+1].State = row[i+1].State, row[i].State
				}
			}
		}),
		newActionSolver("zero-reward self-loops masked", func(s int, action *mdp.Action) {
			if action.Reward == 0 && len(action.To) == 1 && action.To[0].State == s {
				action.Reward = -1e3
			}
		}),
		newActionSolver("rewards clipped", func(_ int, action *mdp.Action) { action.Reward = max(-1e6, min(action.Reward, 1e6)) }),
		newActionSolver("state index in a byte", func(_ int, action *mdp.Action) {
			for i := range action.To {
				action.To[i].State %= 256
			}
		}),
		newActionSolver("row length in a byte", func(_ int, action *mdp.Action) { action.To = action.To[:min(len(action.To), 255)] }),
		newSolver("values clipped at 0, then one backup", epsilonClaims, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			a := tableOperator{adjustValue: func(maxQ float64) float64 { return max(0, maxQ) }}.solveModel(ctx, q)
			a.Values = reference.BackupOptimal(q.Model, a.Values)
			return a
		}).withCause("floor-zero"),
		newSolver("maximum initialized to -1e6", epsilonClaims, tableOperator{adjustValue: func(maxQ float64) float64 { return max(-1e6, maxQ) }}.solveModel),
		newSolver("reward discounted too", epsilonClaims, tableOperator{computeQ: func(action *mdp.Action, gamma float64, v []float64) float64 {
			return computeTransitionQ(action, gamma, v) - (1-gamma)*action.Reward
		}}.solveModel),
		newSolver("values rounded to four decimals", epsilonClaims, valueIteration{postprocessValues: func(s sweep) { mapInPlace(newDecimalRounder(4), s.values) }}.solveModel),
	}
}
