package solvers

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// A tableOperator is the Bellman optimality operator on an [mdp.Table], with replaceable steps. The zero value is correct.
type tableOperator struct {
	readTable    func(m *mdp.Model) mdp.Table                                 // nil for m.Table
	computeQ     func(action *mdp.Action, gamma float64, v []float64) float64 // of an available action
	selectAction func(q []float64) int
	adjustValue  func(maxQ float64) float64 // nil for the identity
}

// computeTransitionQ returns r + γ Σ p·v for an action with a Reward and To.
func computeTransitionQ(action *mdp.Action, gamma float64, v []float64) float64 {
	expectedValue := 0.0
	for _, transition := range action.To {
		expectedValue += transition.Prob * v[transition.State]
	}
	return action.Reward + gamma*expectedValue
}

// bindIteration returns the solver that runs vi with op.
func (op tableOperator) bindIteration(vi valueIteration) answerFunc {
	if op.readTable == nil {
		op.readTable = (*mdp.Model).Table
	}
	if op.computeQ == nil {
		op.computeQ = computeTransitionQ
	}
	return func(ctx context.Context, query *mdp.Query) *mdp.Answer {
		t := op.readTable(query.Model)
		q := make([]float64, len(t.States[0]))
		return vi.runSweeps(ctx, query.Model, func(v []float64, s int) (value float64, selectedAction int) {
			for a := range q {
				q[a] = math.Inf(-1)
				if action := &t.States[s][a]; action.To != nil || action.Outcomes != nil {
					q[a] = op.computeQ(action, t.Gamma, v)
				}
			}
			selectedAction = floats.MaxIdx(q)
			value = q[selectedAction]
			if op.selectAction != nil {
				selectedAction = op.selectAction(q)
			}
			if op.adjustValue != nil {
				value = op.adjustValue(value)
			}
			return value, selectedAction
		})
	}
}

// solveModel runs textbook value iteration with op.
func (op tableOperator) solveModel(ctx context.Context, q *mdp.Query) *mdp.Answer {
	return op.bindIteration(valueIteration{})(ctx, q)
}

// newActionOperator returns the operator that first applies edit to each available action.
func newActionOperator(edit func(s int, action *mdp.Action)) tableOperator {
	return tableOperator{readTable: func(m *mdp.Model) mdp.Table {
		t := m.Table()
		editActions(&t, func(s, _ int, action *mdp.Action) { edit(s, action) })
		return t
	}}
}

// newOutcomeOperator returns the operator that sums over outcomes, as solvers for Gymnasium's tables do.
// It first applies edit to the table, and applies roundValue to each partial sum. Either may be nil.
func newOutcomeOperator(edit func(t mdp.Table), roundValue func(float64) float64) tableOperator {
	readTable := func(m *mdp.Model) mdp.Table {
		t := m.OutcomeTable()
		if edit != nil {
			edit(t)
		}
		return t
	}
	computeQ := func(action *mdp.Action, gamma float64, v []float64) (q float64) {
		for _, o := range action.Outcomes {
			continuationValue := gamma * v[o.State]
			if o.Terminated {
				continuationValue = 0
			}
			q += o.Prob * (o.Reward + continuationValue)
			if roundValue != nil {
				q = roundValue(q)
			}
		}
		return q
	}
	return tableOperator{readTable: readTable, computeQ: computeQ}
}

// markTerminalStates returns, for each state of t, whether it is the successor of a terminated outcome.
func markTerminalStates(t mdp.Table) []bool {
	isTerminal := make([]bool, len(t.States))
	transform.EditOutcomes(t, func(_, _ int, o *mdp.Outcome) { isTerminal[o.State] = isTerminal[o.State] || o.Terminated })
	return isTerminal
}

// newTotalRewardIteration returns a solver that iterates T*, or T^π for the policy of the query, from 0 until isConverged.
// It applies roundValue, if not nil, to each backup, and returns the policy that is greedy on the final values.
func newTotalRewardIteration(isConverged func(sweep) bool, roundValue func(float64) float64) answerFunc {
	vi := valueIteration{isConverged: isConverged, maxSweepCount: 300_000}
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		a := vi.runSweeps(ctx, q.Model, newReferenceBackup(q, roundValue))
		a.Policy.Actions = computeGreedyPolicy(q.Model, a.Values)
		return a
	}
}

// newReferenceBackup returns the reference's T*, or T^π for q.Policy, followed by roundValue if it is not nil.
// The result is for synchronous sweeps only, since it computes all states at state 0. It always selects action 0.
func newReferenceBackup(q *mdp.Query, roundValue func(float64) float64) backupFunc {
	var backups []float64
	return func(v []float64, s int) (float64, int) {
		if s == 0 && q.Policy == nil {
			backups = reference.BackupOptimal(q.Model, v)
		} else if s == 0 {
			backups = reference.BackupPolicy(q.Model, q.Policy, v)
		}
		if roundValue != nil {
			return roundValue(backups[s]), 0
		}
		return backups[s], 0
	}
}
