package total

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
)

// A StoppingProblem has the transitions of Problem and the reward 0. In each maximal end component, the action
// Problem.Actions terminates with its entry of Rewards. A policy must terminate.
type StoppingProblem struct {
	Problem    *certificate.Problem // its rows sum to 1, and have an entry exactly where the probability is positive
	Components graph.EndComponents
	Rewards    []float64
}

// EncloseValues returns the optimal values and a policy, or false if float64 iteration cannot certify accuracy. It is faster than
// [Criterion.EncloseValues] on the same model, since the quotient by Components is transient and needs no further graph analysis.
func (p StoppingProblem) EncloseValues(ctx context.Context, accuracy float64) (values certificate.Enclosure, policy []int, isCertified bool) {
	f := allocateFloatSolver(p.buildAnalysis().buildQuotient(false), p.Problem)
	f.isTransient = true
	for row, source := range f.rowSources {
		f.problem.Reward[row] = 0
		if source.kind == kindStay {
			f.problem.Reward[row] = p.Rewards[source.index]
		}
	}
	f.v = slices.Repeat([]float64{slices.Min(p.Rewards)}, f.stateCount)
	f.initializeEstimate(f.listNodesInOrder())
	tolerance := Tolerance{Absolute: accuracy}
	radii := f.encloseFloatValues(ctx, tolerance, false)
	if radii == nil || !(Solution{Intervals: certificate.Intervals{Mid: f.v, Radius: radii}, RelativeRadius: 1}).meetsTolerance(tolerance) {
		return values, nil, false
	}
	values = certificate.Enclosure{Mid: xslices.Map(f.nodeIndex, func(node int32) float64 { return f.v[node] }), Radius: slices.Max(radii)}
	return values, p.liftPolicy(f), true
}

// liftPolicy maps the policy of f to the states of p.
func (p StoppingProblem) liftPolicy(f *floatSolver) []int {
	a, c := f.modelAnalysis, p.Components
	// The search for paths to the exits reads only the incoming rows inside the components that the policy leaves.
	a.predecessors = a.successors.SelectRows(a.actionCount, c.ContainsRow, func(s int) bool {
		return f.getSelectedSource(f.nodeIndex[s]).kind != kindStay
	}).TransposeEdges(nil)
	paths, policy := f.liftPolicy(f.isPolicyRow).exitAttractor, make([]int, a.stateCount)
	for s, row := range paths.policyRow {
		policy[s] = int(row) % a.actionCount
		if row == noIndex {
			policy[s] = a.actionCount
		}
	}
	return policy
}

// getSelectedSource returns the source of the row that f.policy selects in the tree under node.
func (f *floatSolver) getSelectedSource(node int32) rowSource {
	source := f.getRowSources(node)[f.policy[node]]
	if source.kind == kindChild {
		return f.getSelectedSource(source.index)
	}
	return source
}

// buildAnalysis returns the part of a graphAnalysis that buildQuotient reads. A component with the maximum reward has no usable exit.
func (p StoppingProblem) buildAnalysis() *graphAnalysis {
	rows, c, maxReward := p.Problem, p.Components, slices.Max(p.Rewards)
	a := &graphAnalysis{
		transitionGraph: &transitionGraph{
			stateCount: rows.States, actionCount: rows.Actions, rows: make([]rowProperties, len(rows.Reward)),
			successors: graph.Graph{Start: rows.RowStart, Next: rows.Next}, prob: rows.Prob,
		},
		zeroComponents: endComponents{c.Index, c.ContainsRow, c.Count},
		isUsable:       make([]bool, len(rows.Reward)),
	}
	for s, component := range c.Index {
		for row, endRow := a.getRowRange(int32(s)); row < endRow; row++ {
			a.rows[row].isAvailable = rows.RowStart[row] < rows.RowStart[row+1]
			a.isUsable[row] = a.rows[row].isAvailable && (component < 0 || p.Rewards[component] < maxReward)
		}
	}
	a.unboundedSet.distance = slices.Repeat([]int32{noIndex}, rows.States)
	a.boundedBelowSet.states = graph.GroupNodes(c.Rank, rows.States).Next
	return a
}

// listNodesInOrder returns the nodes of q in ascending order, each with its first available row.
func (q *quotient) listNodesInOrder() attractor {
	nodes := xslices.FilterIndices(q.stateCount, acceptAll)
	return attractor{states: nodes, policyRow: xslices.Map(nodes, func(node int32) int32 {
		row, _ := q.findRow(node, func(row int32) bool { return q.rows[row].isAvailable })
		return row
	})}
}
