package average

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxEnumerationWork limits the product of the policy count and the transition count of a model whose policies are enumerated.
const maxEnumerationWork = 1 << 19

// A Class is the narrowest class for which a model is proven to qualify. Deciding whether every policy is unichain is
// NP-hard (Tsitsiklis, 2007), so a model with too many policies to enumerate must pass sufficient tests.
type Class struct {
	Structure     mdp.ChainStructure
	MayBePeriodic bool
}

// ClassifyChain returns the class of q.Model, widened to include the chain of q.Policy. A chain is never
// weakly communicating without being unichain, so a policy with several recurrent classes is multichain.
func (Criterion) ClassifyChain(q *mdp.Query) Class {
	class := classifyGraph(total.NewGraph(&mdp.Query{Model: q.Model}))
	if q.Policy != nil && class.Structure == mdp.WeaklyCommunicating && total.NewGraph(q).FindEndComponents(nil).Count > 1 {
		class.Structure = mdp.Multichain
	}
	return class
}

func classifyGraph(g total.Graph) Class {
	_, actionCount := g.GetShape()
	components := g.FindEndComponents(nil)
	// A recurrent class with a self-loop is aperiodic.
	mayBePeriodic := g.FindEndComponents(func(row int32) bool { return !slices.Contains(g.GetRows().GetSuccessors(row), row/actionCount) }).Count > 0
	class := Class{mdp.Multichain, mayBePeriodic && !holdsForEveryPolicy(g, components, isAperiodic)}
	if components.Count == 1 {
		class.Structure = mdp.WeaklyCommunicating
		if hasCommonRecurrentState(g, components) || holdsForEveryPolicy(g, components, func(_ total.Graph, classes graph.EndComponents) bool { return classes.Count == 1 }) {
			class.Structure = mdp.Unichain
		}
	}
	return class
}

// hasCommonRecurrentState reports whether the first or the last state of the only end component, or its state with
// the most predecessors, is in every recurrent class of every policy.
func hasCommonRecurrentState(g total.Graph, components graph.EndComponents) bool {
	stateCount, actionCount := g.GetShape()
	inDegrees := make([]int, stateCount)
	for row, isInternal := range components.ContainsRow {
		for _, successor := range g.GetRows().GetSuccessors(int32(row)) {
			if isInternal {
				inDegrees[successor]++
			}
		}
	}
	lastState := int(stateCount) - 1
	for components.Index[lastState] < 0 {
		lastState--
	}
	return slices.ContainsFunc([]int{slices.Index(inDegrees, slices.Max(inDegrees)), slices.Index(components.Index, 0), lastState}, func(s int) bool {
		return g.FindEndComponents(func(row int32) bool { return int(row/actionCount) != s }).Count == 0
	})
}

// holdsForEveryPolicy reports whether predicate is true for the recurrent classes of every deterministic policy.
// It enumerates only the rows of components, which contain every recurrent class, and returns false above maxEnumerationWork.
func holdsForEveryPolicy(g total.Graph, components graph.EndComponents, predicate func(g total.Graph, classes graph.EndComponents) bool) bool {
	stateCount, actionCount := g.GetShape()
	distinctRows, policyCount := make([][]int32, stateCount), 1
	for s := range stateCount {
		for row := s * actionCount; row < (s+1)*actionCount; row++ {
			hasSameSuccessors := func(otherRow int32) bool {
				return slices.Equal(g.GetRows().GetSuccessors(row), g.GetRows().GetSuccessors(otherRow))
			}
			if components.ContainsRow[row] && !slices.ContainsFunc(distinctRows[s], hasSameSuccessors) {
				distinctRows[s] = append(distinctRows[s], row)
			}
			if len(distinctRows[s]) > 1 && policyCount*len(distinctRows[s])*len(g.GetRows().Next) > maxEnumerationWork {
				return false
			}
		}
		policyCount *= max(1, len(distinctRows[s]))
	}
	isSelected := make([]bool, stateCount*actionCount)
	for policyIndex := range policyCount {
		clear(isSelected)
		for _, rows := range distinctRows {
			if len(rows) > 0 {
				isSelected[rows[policyIndex%len(rows)]] = true
				policyIndex /= len(rows)
			}
		}
		if !predicate(g, g.FindEndComponents(func(row int32) bool { return isSelected[row] })) {
			return false
		}
	}
	return true
}

// isAperiodic reports whether each of classes, the recurrent classes of a policy, has period 1.
func isAperiodic(g total.Graph, classes graph.EndComponents) bool {
	stateCount, actionCount := g.GetShape()
	levels, isVisited := make([]int32, stateCount), make([]bool, classes.Count)
	getSuccessors := func(s int32) []int32 {
		return g.GetRows().GetSuccessors(s*actionCount + int32(slices.Index(classes.ContainsRow[s*actionCount:], true)))
	}
	for root, class := range classes.Index {
		if class >= 0 && !isVisited[class] {
			isVisited[class] = true
			if graph.ComputePeriod(int32(root), levels, getSuccessors) != 1 {
				return false
			}
		}
	}
	return true
}
