package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// computeFullAnswer returns the answer of the reference solver, with every optional output.
func computeFullAnswer(ctx context.Context, q *mdp.Query) *mdp.Answer {
	a, err := reference.Solver{}.Answer(ctx, q)
	if err != nil {
		return newErrorAnswer(err.Error())
	}
	return a
}

// computeExactAnswer returns the answer of the reference solver without Q and Advantage, which few solvers return.
func computeExactAnswer(ctx context.Context, q *mdp.Query) *mdp.Answer {
	a := computeFullAnswer(ctx, q)
	a.Q = nil
	a.Advantage = nil
	return a
}

func newErrorAnswer(message string) *mdp.Answer {
	return &mdp.Answer{Status: mdp.Errored, Message: message}
}

// newAnswerEditingSolver returns a solver that applies edit to the exact answer.
func newAnswerEditingSolver(edit func(q *mdp.Query, a *mdp.Answer)) answerFunc {
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		a := computeExactAnswer(ctx, q)
		edit(q, a)
		return a
	}
}

// newValueMappingSolver returns a solver that replaces each exact value x by f(x).
func newValueMappingSolver(f func(x float64) float64) answerFunc {
	return newAnswerEditingSolver(func(_ *mdp.Query, a *mdp.Answer) { mapInPlace(f, a.Values) })
}

// newQueryEditingSolver returns a solver that applies edit to the query, and answers the result exactly.
func newQueryEditingSolver(edit func(q *mdp.Query)) answerFunc {
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		edit(q)
		return computeExactAnswer(ctx, q)
	}
}

// newQueryMappingSolver returns a solver that answers f(q) exactly.
func newQueryMappingSolver(f func(q *mdp.Query) *mdp.Query) answerFunc {
	return newQueryEditingSolver(func(q *mdp.Query) { *q = *f(q) })
}

// editActions applies edit to each available action of t, which must have no Outcomes.
func editActions(t *mdp.Table, edit func(s, a int, action *mdp.Action)) {
	for s, actions := range t.States {
		for a := range actions {
			if actions[a].To != nil {
				edit(s, a, &actions[a])
			}
		}
	}
}

// mapInPlace replaces each element x of each of vectors by f(x).
func mapInPlace(f func(x float64) float64, vectors ...[]float64) {
	for _, vector := range vectors {
		for i, x := range vector {
			vector[i] = f(x)
		}
	}
}

func roundToFloat32(x float64) float64 { return float64(float32(x)) }

// newDecimalRounder returns a function that rounds to decimalCount decimals.
func newDecimalRounder(decimalCount int) func(float64) float64 {
	scale := math.Pow10(decimalCount)
	return func(x float64) float64 { return math.Round(x*scale) / scale }
}

// computeGreedyPolicy returns the first greedy action on v in each state of m.
func computeGreedyPolicy(m *mdp.Model, v []float64) []int { return reference.Greedy(reference.Q(m, v)) }

// newTieSelector returns a function that selects the first action whose Q-value is within
// absoluteTolerance + relativeTolerance·|max q| of max q.
func newTieSelector(absoluteTolerance, relativeTolerance float64) func(q []float64) int {
	return func(q []float64) int {
		maxQ := floats.Max(q)
		return slices.IndexFunc(q, func(x float64) bool { return x >= maxQ-absoluteTolerance-relativeTolerance*math.Abs(maxQ) })
	}
}
