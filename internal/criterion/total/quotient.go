package total

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A quotient is the model restricted to the states with finite values, with each zero-reward end component
// collapsed into one node. Every improper policy of the quotient has value −∞ at some node, so V* is the
// unique solution of Tv = v.
type quotient struct {
	*transitionGraph                // graph of the nodes
	modelAnalysis    *graphAnalysis // analysis of the original model
	zeroStates       attractor      // states with value 0 that are treated as terminal
	nodeIndex        []int32        // node of each original state, or noIndex
	rowSources       []rowSource    // source of each row of the quotient
}

// A rowSource defines a row of the quotient. A collapsed end component can have more rows than a state has
// actions, so it is represented by a tree of nodes.
type rowSource struct {
	kind  rowKind
	index int32 // the original row for kindOriginal, the child node for kindChild, or the end component for kindStay
}

type rowKind int8

const (
	kindUnavailable rowKind = iota
	kindOriginal            // a row of the original model
	kindChild               // a deterministic zero-reward transition to a child node
	kindStay                // remaining in the end component, represented as termination with reward 0
)

// buildQuotient returns the quotient of the model. Nodes are numbered by increasing distance from termination,
// the order in which values propagate. If omitZeroStates is true, states with value 0 have no node.
func (a *graphAnalysis) buildQuotient(omitZeroStates bool) *quotient {
	q := &quotient{modelAnalysis: a, nodeIndex: slices.Repeat([]int32{noIndex}, a.stateCount)}
	if omitZeroStates {
		q.zeroStates = a.findZeroValueStates()
	}
	rootNodes, exitRows := slices.Repeat([]int32{noIndex}, a.zeroComponents.componentCount), make([][]rowSource, a.zeroComponents.componentCount)
	q.rowSources = make([]rowSource, 0, len(a.rows))
	for _, s := range a.boundedBelowSet.states {
		switch component := a.zeroComponents.componentIndex[s]; {
		case a.unboundedSet.hasState(s) || q.isZeroState(s):
		case component == noIndex:
			q.nodeIndex[s] = q.addNode(nil)
			a.appendExits(q.getRowSources(q.nodeIndex[s])[:0], s)
		default:
			if rootNodes[component] == noIndex {
				rootNodes[component] = q.addNode(nil)
			}
			q.nodeIndex[s] = rootNodes[component]
			exitRows[component] = a.appendExits(exitRows[component], s)
		}
	}
	for component, root := range rootNodes {
		if root != noIndex {
			if !a.requiresTermination {
				exitRows[component] = append(exitRows[component], rowSource{kindStay, int32(component)})
			}
			q.buildTree(root, exitRows[component])
		}
	}
	q.buildNodeGraph()
	return q
}

func (q *quotient) isZeroState(s int32) bool {
	return q.zeroStates.distance != nil && q.zeroStates.hasState(s)
}

// appendExits appends to sources the usable rows of state s that are not in a zero-reward end component.
func (a *graphAnalysis) appendExits(sources []rowSource, s int32) []rowSource {
	for row, endRow := a.getRowRange(s); row < endRow; row++ {
		if a.isUsable[row] && !a.zeroComponents.containsRow[row] {
			sources = append(sources, rowSource{kindOriginal, row})
		}
	}
	return sources
}

func (q *quotient) getRowSources(node int32) []rowSource {
	return q.rowSources[int(node)*q.modelAnalysis.actionCount:][:q.modelAnalysis.actionCount]
}

// addNode appends a node whose first rows are sources, and returns its index.
func (q *quotient) addNode(sources []rowSource) int32 {
	node := int32(len(q.rowSources) / q.modelAnalysis.actionCount)
	q.rowSources = append(q.rowSources, make([]rowSource, q.modelAnalysis.actionCount)...)
	copy(q.getRowSources(node), sources)
	return node
}

// buildTree distributes sources over a tree of nodes under root. The loop terminates because a model in
// which an end component has an exit has at least two actions.
func (q *quotient) buildTree(root int32, sources []rowSource) {
	for len(sources) > q.modelAnalysis.actionCount {
		groups := slices.Collect(slices.Chunk(sources, q.modelAnalysis.actionCount))
		sources = xslices.Map(groups, func(group []rowSource) rowSource { return rowSource{kindChild, q.addNode(group)} })
	}
	copy(q.getRowSources(root), sources)
}

// buildNodeGraph sets q.transitionGraph from q.rowSources.
func (q *quotient) buildNodeGraph() {
	a := q.modelAnalysis
	q.transitionGraph = newTransitionGraph(len(q.rowSources)/a.actionCount, a.actionCount, len(a.prob))
	for _, source := range q.rowSources {
		rowMetadata := rowProperties{isAvailable: source.kind != kindUnavailable, canTerminate: source.kind == kindStay}
		switch source.kind {
		case kindChild:
			q.addEdge(source.index, 1)
		case kindOriginal:
			rowMetadata = a.rows[source.index]
			for i := a.successors.Start[source.index]; i < a.successors.Start[source.index+1]; i++ {
				if node := q.nodeIndex[a.successors.Next[i]]; node != noIndex {
					q.addEdge(node, a.prob[i])
				} else {
					rowMetadata.canTerminate = true
				}
			}
		case kindUnavailable, kindStay:
		}
		// The solver treats an empty row as unavailable, so add a self-loop with probability 0.
		if rowMetadata.isAvailable && int(q.successors.Start[len(q.rows)]) == len(q.prob) {
			q.addEdge(q.getState(int32(len(q.rows))), 0)
		}
		q.finishRow(rowMetadata)
	}
}

// findProperPolicy returns a policy that terminates with probability 1 from every node.
func (q *quotient) findProperPolicy() attractor {
	policy, _ := q.computeAlmostSureAttractor(acceptAll, rejectAll)
	return policy
}
