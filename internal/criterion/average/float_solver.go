package average

import (
	"context"
	"slices"
	"sync"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
	"github.com/mdpconform/mdpconform/mdp"
)

// A floatSolution is the result of the float64 solver. docs/certificates.md derives its bound.
type floatSolution struct {
	gain     certificate.Enclosure
	policy   []int     // nil if the query has a policy; its gain is in the enclosure too
	bias     []float64 // up to a constant; nil if the end components were solved separately
	biasSpan float64   // the maximum over the end components

	// If they were solved separately, these are the end components and the gain of each with its own rows.
	components     graph.EndComponents
	componentGains []float64
}

// buildProblem returns the optimality equation of q.Model, or the evaluation equation of q.Policy if it is not nil.
func buildProblem(q *mdp.Query) *certificate.Problem {
	if q.Policy != nil {
		return certificate.NewEvaluationProblem(q.Model, q.Policy)
	}
	return certificate.NewOptimalityProblem(q.Model)
}

// minDeferredEntryCount is the size of a problem from which solveQuery defers the search for end components.
const minDeferredEntryCount = 1 << 12

// solveQuery encloses g^π, or g* if q.Policy is nil, with a radius of at most accuracy if possible. The span bounds hold
// with any number of end components, so on a large problem it searches for them only if the span does not shrink fast.
func solveQuery(ctx context.Context, q *mdp.Query, accuracy float64) (floatSolution, error) {
	p := buildProblem(q)
	decompose := sync.OnceValue(func() decomposition { return decomposeProblem(q, p) })
	if len(p.Next) >= minDeferredEntryCount && !hasSelfLoopRow(p) {
		attemptCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		s, err := solveConstantGain(attemptCtx, p, accuracy, func() {
			if decompose().components.Count > 1 {
				cancel()
			}
		})
		if err == nil && s.gain.Radius <= accuracy || ctx.Err() != nil || decompose().components.Count <= 1 {
			return s.omitPolicy(q), err
		}
	}
	return decompose().solveGain(ctx, q, accuracy)
}

// hasSelfLoopRow reports whether the only successor of some row of p is its own state, as in most multichain models.
func hasSelfLoopRow(p *certificate.Problem) bool {
	for row, end := range p.RowStart[1:] {
		if start := p.RowStart[row]; end == start+1 && int(p.Next[start]) == row/p.Actions {
			return true
		}
	}
	return false
}

// solveByComponents is solveQuery without deferring the search for end components.
func solveByComponents(ctx context.Context, q *mdp.Query, accuracy float64) (floatSolution, error) {
	return decomposeProblem(q, buildProblem(q)).solveGain(ctx, q, accuracy)
}

// omitPolicy returns s, without its policy if q has one.
func (s floatSolution) omitPolicy(q *mdp.Query) floatSolution {
	if q.Policy != nil {
		s.policy = nil
	}
	return s
}

// A decomposition is a problem with its maximal end components.
type decomposition struct {
	problem         *certificate.Problem
	components      graph.EndComponents // may be empty if there is only one
	hasExactSupport bool                // problem has an entry exactly where the probability is positive
}

// decomposeProblem returns the decomposition of the problem p of q.
func decomposeProblem(q *mdp.Query, p *certificate.Problem) decomposition {
	d := decomposition{problem: p, hasExactSupport: !slices.Contains(p.Prob, 0)}
	if !d.hasExactSupport && q.Model.Sparse().Fractions.Prob == nil && q.PolicyFractions == nil && !hasMixedAction(q.Policy) { // no probability has underflowed
		d.problem, d.hasExactSupport = selectRows(p, slices.Repeat([]bool{true}, len(p.Reward))), true
	}
	rows := graph.Graph{Start: d.problem.RowStart, Next: d.problem.Next}
	if !d.hasExactSupport {
		rows = total.NewGraph(q).GetRows()
	}
	if !rows.MergeNodes(p.Actions).IsProvablyConnected() {
		d.components = graph.FindEndComponents(rows, graph.Graph{}, p.Actions, nil)
	}
	return d
}

// solveGain is solveQuery for the decomposition d of q. If d has several components, the result has their gains.
func (d decomposition) solveGain(ctx context.Context, q *mdp.Query, accuracy float64) (s floatSolution, err error) {
	if d.components.Count > 1 {
		s, err = solveMultichain(ctx, q, d, accuracy)
	} else {
		s, err = solveConstantGain(ctx, d.problem, accuracy, nil)
	}
	return s.omitPolicy(q), err
}

// hasMixedAction reports whether pi has a probability strictly between 0 and 1.
func hasMixedAction(pi mdp.Policy) bool {
	return slices.ContainsFunc(pi, func(row []float64) bool {
		return slices.ContainsFunc(row, func(prob float64) bool { return prob != 0 && prob != 1 })
	})
}

// solveConstantGain applies the span bounds to all states of p. onSlowStep is as for [iterative.SolveAverage].
func solveConstantGain(ctx context.Context, p *certificate.Problem, accuracy float64, onSlowStep func()) (floatSolution, error) {
	s, err := iterative.SolveAverage(ctx, p, accuracy, onSlowStep)
	if err != nil {
		return floatSolution{}, err
	}
	return floatSolution{
		gain:   certificate.Enclosure{Mid: slices.Repeat([]float64{s.Gain}, p.States), Radius: s.Radius},
		policy: widenActions(s.Policy),
		bias:   s.Bias, biasSpan: certificate.ComputeRange(s.Bias).Width(),
	}, nil
}

// selectRows returns a copy of p with only the entries that have a positive probability and a row with isSelected[row].
func selectRows(p *certificate.Problem, isSelected []bool) *certificate.Problem {
	c := graph.EndComponents{Index: make([]int32, p.States), ContainsRow: isSelected}
	states := graph.GroupNodes(c.Index, 1).Next
	return restrictToComponent(p, c, states, states)
}

func widenActions(actions []int32) []int {
	return xslices.Map(actions, func(a int32) int { return int(a) })
}
