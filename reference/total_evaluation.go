package reference

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// EvaluateTotal returns V^π at γ = 1 (Puterman, section 7.1). A recurrent class has value −∞ under
// the objective mdp.MustEnd. Otherwise its value is 0 if all its rewards are 0, and infinite if
// not. The values of the transient states solve (I − P_π)v = r_π.
func EvaluateTotal(ctx context.Context, m *mdp.Model, pi mdp.Policy) ([]float64, error) {
	if err := errors.Join(ctx.Err(), checkDenseSize(m.States()), checkUnregularized(m)); err != nil {
		return nil, err
	}
	p, r := Chain(m, pi)
	limitValues := make([]float64, m.States()) // 0, or the infinite value of a reachable recurrent class
	for _, class := range findCommunicatingClasses(m, pi) {
		classValue, isClosed := 0.0, true
		for _, s := range class {
			for o := range iteratePolicyOutcomes(m, pi, s) {
				isClosed = isClosed && !o.Terminated && slices.Contains(class, o.State)
				if !o.Terminated {
					classValue += limitValues[o.State]
				}
			}
		}
		if isClosed {
			classValue = computeRecurrentValue(m, class, p, r)
		}
		if math.IsNaN(classValue) {
			return nil, errors.New("the total reward of the policy has no limit")
		}
		for _, s := range class {
			limitValues[s] = classValue
			if isClosed || classValue != 0 {
				clear(p.RawRowView(s))
				r[s] = 0
			}
		}
	}
	lu, err := factorChain(p, 1)
	if err != nil {
		return nil, err
	}
	return floats.AddTo(limitValues, limitValues, lu.solveSystem(blas.NoTrans, r)), nil
}

// computeRecurrentValue returns the value of the recurrent class in the chain (p, r). If the
// rewards have both signs, the value is infinite with the sign of the expected reward between two
// visits to class[0], or NaN if the partial sums oscillate.
func computeRecurrentValue(m *mdp.Model, class []int, p *mat.Dense, r []float64) float64 {
	rewards := xslices.Map(class, func(s int) float64 { return r[s] })
	minReward, maxReward := floats.Min(rewards), floats.Max(rewards)
	switch {
	case m.Objective() == mdp.MustEnd || minReward < 0 && maxReward <= 0:
		return math.Inf(-1)
	case minReward == 0 && maxReward == 0:
		return 0
	case minReward >= 0:
		return math.Inf(1)
	}
	tabooMatrix := mat.NewDense(len(class), len(class), nil)
	for i, s := range class {
		for j := 1; j < len(class); j++ {
			tabooMatrix.Set(i, j, p.At(s, class[j]))
		}
	}
	lu, err := factorChain(tabooMatrix, 1)
	if err != nil {
		return math.NaN()
	}
	return lu.solveSystem(blas.NoTrans, rewards)[0] * math.Inf(1)
}

// iteratePolicyOutcomes yields the outcomes that have positive probability in state s under pi.
func iteratePolicyOutcomes(m *mdp.Model, pi mdp.Policy, s int) iter.Seq[mdp.Outcome] {
	return func(yield func(mdp.Outcome) bool) {
		for a, actionProb := range pi[s] {
			for _, o := range m.Outcomes(s, a) {
				if actionProb > 0 && o.Prob > 0 && !yield(o) {
					return
				}
			}
		}
	}
}

// findCommunicatingClasses returns the communicating classes of m under pi in reverse topological
// order.
func findCommunicatingClasses(m *mdp.Model, pi mdp.Policy) (classes [][]int) {
	transitionGraph := simple.NewDirectedGraph()
	for s := range m.States() {
		transitionGraph.AddNode(simple.Node(s))
	}
	for s := range m.States() {
		for o := range iteratePolicyOutcomes(m, pi, s) {
			if !o.Terminated && o.State != s {
				transitionGraph.SetEdge(simple.Edge{F: simple.Node(s), T: simple.Node(o.State)})
			}
		}
	}
	for _, nodes := range topo.TarjanSCC(transitionGraph) {
		classes = append(classes, xslices.Map(nodes, func(node graph.Node) int { return int(node.ID()) }))
	}
	return classes
}

// Visits returns the expected visit count of each state-action pair from the start distribution.
// The policy pi must reach a terminated outcome with probability 1. The state visit counts solve
// x = ρ + P_πᵀx, and sum to the expected episode length.
func Visits(ctx context.Context, m *mdp.Model, pi mdp.Policy, start []float64) ([][]float64, error) {
	if err := errors.Join(ctx.Err(), checkDenseSize(m.States())); err != nil {
		return nil, err
	}
	p, _ := Chain(m, pi)
	lu, err := factorChain(p, m.Gamma())
	if err != nil {
		return nil, err
	}
	visitCounts := m.NewMatrix(0)
	for s, stateVisitCount := range lu.solveSystem(blas.Trans, slices.Clone(start)) {
		floats.ScaleTo(visitCounts[s], stateVisitCount, pi[s])
	}
	return visitCounts, nil
}
