package theorem

import "slices"

// assertOccupancyFeasible asserts that d satisfies the constraints of the primal linear program. The
// statements refer to d as symbolName.
func (t *trial) assertOccupancyFeasible(symbolName string, d vector) {
	t.assertAllLessOrEqual(symbolName+" ≥ 0", make(vector, len(d)), d)
	t.assertAllEqual("Σ_a "+symbolName+"(s,a) = (1−γ)ρ(s) + γ Σ P(s|x,a) "+symbolName+"(x,a)", t.m.sumOverActions(d), t.computeInflow(t.m, d, t.startDistribution))
}

// drawMixture returns a random convex combination of the occupancies of t.pi and t.secondPolicy.
func (t *trial) drawMixture() vector {
	weight := newInteger(t.rng.Int64N(5)).div(newInteger(4))
	return t.computeOccupancy(t.m, t.pi, t.startDistribution).mulScalar(weight).add(t.computeOccupancy(t.m, t.secondPolicy, t.startDistribution).mulScalar(newInteger(1).sub(weight)))
}

// checkOccupancyFlow checks that the occupancies of policies are exactly the nonnegative solutions
// of the flow constraints, and that the flow operator is a contraction in total variation.
func checkOccupancyFlow(t *trial) {
	m, d := t.m, t.computeOccupancy(t.m, t.pi, t.startDistribution)
	t.assertOccupancyFeasible("d", d)
	t.assertEqual("Σ d = 1", d.sum(), newInteger(1))
	t.assertAllEqual("d(s,a) = d(s)π(a|s)", d, m.broadcastToPairs(m.sumOverActions(d)).mul(t.pi))

	// In float64, mixture violates the flow constraints by flowResidual, so it is within
	// flowResidual/(1−γ) of an occupancy.
	mixture := t.drawMixture().dropRadius().mapEntries(interval.abs)
	flowResidual := m.sumOverActions(mixture).sub(m.applyFlowOperator(mixture, t.startDistribution)).computeL1Norm()
	pi := t.extractPolicy(m, mixture)
	for i, stateOccupancy := range m.broadcastToPairs(m.sumOverActions(mixture)) {
		if !stateOccupancy.isPositive() {
			pi[i] = t.secondPolicy[i] // π is arbitrary in a state with zero occupancy
		}
	}
	t.assertLessOrEqual("a nonnegative solution is the occupancy of d(s,a)/d(s)",
		t.computeOccupancy(m, pi, t.startDistribution).sub(mixture).computeL1Norm(), m.sumDiscountedSeries(flowResidual))

	applyFlow := func(x vector) vector { return t.computeInflow(m, m.broadcastToPairs(x).mul(t.pi), t.startDistribution) }
	t.assertLessOrEqual("‖Fx − Fy‖₁ ≤ γ‖x − y‖₁", applyFlow(t.startDistribution).sub(applyFlow(t.secondStartDistribution)).computeL1Norm(), m.gamma.mul(t.startDistribution.sub(t.secondStartDistribution).computeL1Norm()))
}

// checkLPDuality checks that max Σ d·r/(1−γ) over occupancies = min ρ·V over V ≥ r + γPV = ρ·V*.
func checkLPDuality(t *trial) {
	m, vStar := t.m, t.computeOptimalValues(t.m)
	computePrimalObjective := func(d vector) interval { return m.sumDiscountedSeries(d.dot(m.listRewards())) }
	solution, optimalObjective := t.solveLP(m, t.startDistribution), t.computeObjective(t.startDistribution, vStar)
	t.assertOccupancyFeasible("d*", solution.occupancy)
	t.assertAllLessOrEqual("r + γPV ≤ V", m.computeLookahead(solution.values), m.broadcastToPairs(solution.values))
	t.assertLessOrEqual("max Σ d·r/(1−γ) = ρ·V*", computePrimalObjective(solution.occupancy).sub(optimalObjective).abs(), solution.tolerance)
	t.assertLessOrEqual("min ρ·V = ρ·V*", t.startDistribution.dot(solution.values).sub(optimalObjective).abs(), solution.tolerance)
	t.assertLessOrEqual("an optimal d has mass on greedy actions only",
		m.sumDiscountedSeries(solution.occupancy.dot(t.computeAdvantage(m, vStar))).abs(), newInteger(2).mul(solution.tolerance))

	feasibleValues := t.v.addScalar(m.sumDiscountedSeries(m.maximiseOverActions(m.computeLookahead(t.v)).sub(t.v).max()))
	t.assertLessOrEqual("weak duality: Σ d·r/(1−γ) ≤ ρ·V", computePrimalObjective(t.drawMixture()), t.startDistribution.dot(feasibleValues))
	t.assertAllLessOrEqual("a feasible V is at least V*", vStar, feasibleValues)
}

// checkDeterministicVertices checks that an occupancy that randomises at a visited state is a
// convex combination of occupancies that are deterministic at that state, and so is not a vertex.
func (t *trial) checkDeterministicVertices() {
	m, d := t.m, t.computeOccupancy(t.m, t.pi, t.startDistribution)
	state := t.rng.IntN(m.stateCount)
	if m.sumOverActions(d)[state].isPositive() {
		combinedOccupancy, weightSum := make(vector, len(d)), interval{}
		for i, pair := range m.pairs {
			if pair.state != state {
				continue
			}
			deterministicPolicy := slices.Clone(t.pi)
			for j, actionProb := range m.toPolicyVector(slices.Repeat([]int{pair.action}, m.stateCount)) {
				if m.pairs[j].state == state {
					deterministicPolicy[j] = actionProb
				}
			}
			componentOccupancy := t.computeOccupancy(m, deterministicPolicy, t.startDistribution)
			weight := d[i].div(componentOccupancy[i])
			combinedOccupancy = combinedOccupancy.add(componentOccupancy.mulScalar(weight))
			weightSum = weightSum.add(weight)
		}
		t.assertEqual("the weights of the convex combination sum to 1", weightSum, newInteger(1))
		t.assertAllEqual("a stochastic occupancy is a convex combination of deterministic occupancies", combinedOccupancy, d)
	}
	if solution := t.solveLP(m, t.startDistribution); solution.isVertex {
		t.assertAllEqual("a vertex uses one action in each state", m.maximiseOverActions(solution.occupancy), m.sumOverActions(solution.occupancy))
	}
}

// checkOccupancyExpectation checks that E Σ γ^t g(S_t,A_t) = Σ d·g/(1−γ) for a random g.
func checkOccupancyExpectation(t *trial) {
	m, g := t.m, t.drawVector(len(t.m.pairs))
	t.assertEqual("E Σ γ^t g = Σ d·g/(1−γ)",
		t.computeObjective(t.startDistribution, t.evaluatePolicy(m.withRewards(g), t.pi)),
		m.sumDiscountedSeries(t.computeOccupancy(m, t.pi, t.startDistribution).dot(g)))
}
