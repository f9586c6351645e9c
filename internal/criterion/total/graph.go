package total

import (
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Graph gives other criteria the end components of a model, or of the Markov chain of a policy.
// Row s·actions + a is action a in state s, and a chain has one action.
type Graph struct{ transitions *transitionGraph }

// NewGraph returns the graph of q.Model, or of the chain of q.Policy if it is not nil.
func NewGraph(q *mdp.Query) Graph {
	g, _ := buildGraph(q)
	return Graph{g}
}

// NewExactChain returns the Markov chain of pi in m, as a model with one action and as a graph.
func NewExactChain(m *rational.Model, pi rational.Matrix) (*rational.Model, Graph) {
	chain := applyPolicy(m, pi)
	return chain, Graph{buildRationalGraph(chain)}
}

// GetShape returns the state count and the action count of g.
func (g Graph) GetShape() (stateCount, actionCount int32) {
	return int32(g.transitions.stateCount), int32(g.transitions.actionCount)
}

// GetRows returns the successors with positive probability of each row. An unavailable row has none.
func (g Graph) GetRows() graph.Graph { return g.transitions.successors }

// FindEndComponents returns the maximal end components of the rows that satisfy isAllowed, or of all rows if it is nil.
func (g Graph) FindEndComponents(isAllowed func(row int32) bool) graph.EndComponents {
	if isAllowed == nil {
		isAllowed = acceptAll
	}
	return g.transitions.decomposeRows(isAllowed)
}
