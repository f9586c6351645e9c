package total

import "slices"

// A liftedPolicy is a set of selected rows of a quotient, mapped to actions of the original model that
// attain the same values.
type liftedPolicy struct {
	*quotient
	isExitSelected []bool    // whether each original row is selected
	isStaySelected []bool    // whether the kindStay row of each zero-reward end component is selected
	exitAttractor  attractor // within each zero-reward end component, leads to the selected exits
}

// liftPolicy maps the rows of q that satisfy isSelected to the original model.
func (q *quotient) liftPolicy(isSelected func(row int32) bool) liftedPolicy {
	a := q.modelAnalysis
	p := liftedPolicy{quotient: q, isExitSelected: make([]bool, len(a.rows)), isStaySelected: make([]bool, a.zeroComponents.componentCount)}
	isVisited := make([]bool, q.stateCount)
	var visitNode func(node, component int32)
	visitNode = func(node, component int32) {
		isVisited[node] = true
		for row, endRow := q.getRowRange(node); row < endRow; row++ {
			switch source := q.rowSources[row]; {
			case !isSelected(row):
			case source.kind == kindChild:
				visitNode(source.index, component)
			case source.kind == kindStay:
				p.isStaySelected[component] = true
			case source.kind == kindOriginal:
				p.isExitSelected[source.index] = true
			}
		}
	}
	for s, node := range q.nodeIndex {
		if node != noIndex && !isVisited[node] {
			visitNode(node, a.zeroComponents.componentIndex[s])
		}
	}
	p.exitAttractor = a.computeAttractor(func(s int32) (int32, bool) {
		return a.findRow(s, func(row int32) bool { return p.isExitSelected[row] })
	}, a.zeroComponents.containsRow)
	return p
}

// selectAction returns one action for the original state s.
func (p liftedPolicy) selectAction(s int32) int {
	a, row := p.modelAnalysis, p.exitAttractor.policyRow[s]
	switch {
	case a.unboundedSet.hasState(s):
		row = a.unboundedSet.policyRow[s]
	case !a.boundedBelowSet.hasState(s):
		row, _ = a.findRow(s, func(row int32) bool { return a.rows[row].isAvailable })
	case p.isZeroState(s):
		row = p.zeroStates.policyRow[s]
	}
	if row == noIndex {
		row, _ = a.findRow(s, func(row int32) bool { return a.zeroComponents.containsRow[row] })
	}
	return int(row) % a.actionCount
}

// listActions returns actions for the original state s, such that every combination over all states attains
// the same values. In an end component that must be exited, it lists only the exits and the actions that
// can reduce the distance to an exit.
func (p liftedPolicy) listActions(s int32) (actions []int) {
	a := p.modelAnalysis
	if a.unboundedSet.hasState(s) {
		return []int{p.selectAction(s)}
	}
	isCloserToExit := func(successor int32) bool { return p.exitAttractor.distance[successor] < p.exitAttractor.distance[s] }
	for row, endRow := a.getRowRange(s); row < endRow; row++ {
		isTiedAtMinusInfinity := !a.boundedBelowSet.hasState(s) && a.rows[row].isAvailable
		isOptimalInternalRow := a.zeroComponents.containsRow[row] &&
			(p.isStaySelected[a.zeroComponents.componentIndex[s]] || slices.ContainsFunc(a.successors.GetSuccessors(row), isCloserToExit))
		if isTiedAtMinusInfinity || isOptimalInternalRow || p.isExitSelected[row] {
			actions = append(actions, int(row)%a.actionCount)
		}
	}
	return actions
}
