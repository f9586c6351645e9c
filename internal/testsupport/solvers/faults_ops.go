package solvers

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listOpFaults returns solvers that each implement one op incorrectly.
func listOpFaults() []TestSolver {
	newOpSolver := func(op mdp.Op, name string, computeAnswer answerFunc) TestSolver {
		return newSolver(string(op)+": "+name, exactClaims, computeAnswer).withOps(op)
	}
	useModalActions := newQueryEditingSolver(func(q *mdp.Query) {
		if q.Policy != nil {
			q.Policy = mdp.Deterministic(q.Model, reference.Greedy(q.Policy))
		}
	})
	omitDiscount := newQueryEditingSolver(func(q *mdp.Query) { floats.Scale(1/max(q.Model.Gamma(), 0.01), q.Values) })
	useUniformStart := newQueryEditingSolver(func(q *mdp.Query) { q.Start = slices.Repeat([]float64{1 / float64(len(q.Start))}, len(q.Start)) })
	omitNormalization := newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
		mapInPlace(func(d float64) float64 { return d / (1 - q.Model.Gamma()) }, a.Occupancy...)
	})
	return []TestSolver{
		newOpSolver(mdp.OpSolve, "q without the reward", newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			a.Q = reference.Q(q.Model, a.Values)
			for s, row := range a.Q {
				for action := range row {
					row[action] -= q.Model.Reward(s, action)
				}
			}
		})),
		newOpSolver(mdp.OpEvaluate, "most probable action only", useModalActions),
		newOpSolver(mdp.OpEvaluate, "policy rounded to three decimals", newQueryEditingSolver(func(q *mdp.Query) { mapInPlace(newDecimalRounder(3), q.Policy...) })),
		newOpSolver(mdp.OpEvaluate, "0 × -inf", newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			for s, row := range reference.Q(q.Model, a.Values) {
				a.Values[s] = floats.Dot(q.Policy[s], row)
			}
		})),
		newOpSolver(mdp.OpEvaluate, "advantage relative to max Q", newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			a.Advantage = reference.Q(q.Model, a.Values)
			for _, row := range a.Advantage {
				floats.AddConst(-floats.Max(row), row)
			}
		})),
		newOpSolver(mdp.OpBackup, "most probable action only", useModalActions),
		newOpSolver(mdp.OpBackup, "γ left out", omitDiscount),
		newOpSolver(mdp.OpBackup, "policy ignored", newQueryEditingSolver(func(q *mdp.Query) { q.Policy = nil })),
		newOpSolver(mdp.OpBackup, "in place", func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			for s := range min(len(q.Values), 10) {
				q.Values[s] = computeExactAnswer(ctx, q).Values[s]
			}
			return &mdp.Answer{Values: q.Values}
		}),
		newOpSolver(mdp.OpGreedy, "γ left out", omitDiscount),
		newOpSolver(mdp.OpGreedy, "values in float32", newQueryEditingSolver(func(q *mdp.Query) { mapInPlace(roundToFloat32, q.Values) })),
		newOpSolver(mdp.OpOccupancy, "not normalised", omitNormalization),
		newOpSolver(mdp.OpOccupancy, "start ignored", useUniformStart),
		newOpSolver(mdp.OpOccupancy, "first step omitted", newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			gamma := max(q.Model.Gamma(), 0.01)
			for s, row := range a.Occupancy {
				for action, d := range row {
					row[action] = (d - (1-gamma)*q.Start[s]*q.Policy[s][action]) / gamma
				}
			}
		})),
		newOpSolver(mdp.OpLP, "not normalised", omitNormalization),
		newOpSolver(mdp.OpLP, "start ignored", useUniformStart),
		newOpSolver(mdp.OpLP, "values bounded below by 0", newValueMappingSolver(func(v float64) float64 { return max(v, 0) })),
		newOpSolver(mdp.OpLP, "objective negated", newAnswerEditingSolver(func(_ *mdp.Query, a *mdp.Answer) { *a.Objective *= -1 })),
		newOpSolver(mdp.OpFiniteHorizon, "horizon off by one", newQueryEditingSolver(func(q *mdp.Query) { q.Horizon = max(q.Horizon-1, 1) })),
		newOpSolver(mdp.OpFiniteHorizon, "terminal values ignored", newQueryEditingSolver(func(q *mdp.Query) { clear(q.TerminalValues) })),
		newOpSolver(mdp.OpFiniteHorizon, "policies reversed", newAnswerEditingSolver(func(_ *mdp.Query, a *mdp.Answer) { slices.Reverse(a.Policies) })),
		newOpSolver(mdp.OpFiniteHorizon, "horizon in a byte", newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			a.Values, _, _ = reference.BackwardInduction(context.Background(), q.Model, q.Horizon%256, q.TerminalValues)
		})),
	}
}
