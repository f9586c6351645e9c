package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/reference"
)

// checkOptimalValueDominance checks that V* ≥ V^π and Q* ≥ Q^π in every state.
func checkOptimalValueDominance(t *trial) {
	v, vStar := t.evaluatePolicy(t.m, t.pi), t.computeOptimalValues(t.m)
	t.assertAllLessOrEqual("V^π ≤ V*", v, vStar)
	t.assertAllLessOrEqual("Q^π ≤ Q*", t.computeQ(t.m, v), t.computeQ(t.m, vStar))
}

// checkZeroMeanAdvantage checks that Σ_a π(a|s) A^π(s,a) = 0 in every state.
func checkZeroMeanAdvantage(t *trial) {
	advantage := t.computeAdvantage(t.m, t.evaluatePolicy(t.m, t.pi))
	t.assertAllEqual("Σ π A^π = 0", t.m.averageOverActions(t.pi, advantage), make(vector, t.m.stateCount))
}

// checkPolicyImprovement checks the policy improvement theorem: if Σ_a π'(a|s) A^π(s,a) ≥ 0 in every
// state then V^π' ≥ V^π, and J(π') > J(π) if the sum is positive in a state that π' visits. It
// also checks that policy iteration terminates at an optimal policy. The terms regret and
// roundingOffset are zero in exact arithmetic.
func checkPolicyImprovement(t *trial) {
	m, v := t.m, t.evaluatePolicy(t.m, t.pi)
	greedyPolicy, regret := t.computeGreedyPolicy(m, v)
	t.assertAllLessOrEqual("V^π ≤ V^greedy", v, t.evaluatePolicy(m, greedyPolicy).addScalar(m.sumDiscountedSeries(regret)))

	advantage, improvedPolicy := t.computeAdvantage(m, v), slices.Clone(t.pi)
	for i, meanAdvantage := range m.broadcastToPairs(m.averageOverActions(t.secondPolicy, advantage)) {
		if !meanAdvantage.neg().isPositive() {
			improvedPolicy[i] = t.secondPolicy[i]
		}
	}
	meanAdvantage, improvedValues := m.averageOverActions(improvedPolicy, advantage), t.evaluatePolicy(m, improvedPolicy)
	roundingOffset := m.sumDiscountedSeries(meanAdvantage.min().min(interval{}))
	t.assertAllLessOrEqual("Σ π' A^π ≥ 0 implies V^π ≤ V^π'", v.addScalar(roundingOffset), improvedValues)
	if slices.ContainsFunc(meanAdvantage.mul(m.sumOverActions(t.computeOccupancy(m, improvedPolicy, t.startDistribution))), interval.isPositive) {
		t.assertLess("a positive mean advantage at a visited state implies J(π) < J(π')",
			t.computeObjective(t.startDistribution, v).add(roundingOffset), t.computeObjective(t.startDistribution, improvedValues))
	}

	policies := t.runPolicyIteration(m)
	t.assertPoliciesDistinct("policy iteration never revisits a policy", policies)
	finalValues := t.evaluatePolicy(m, m.toPolicyVector(policies[len(policies)-1]))
	maxAdvantage := t.computeAdvantage(m, finalValues).max()
	t.assertLessOrEqual("policy iteration terminates with no positive advantage", maxAdvantage, interval{})
	t.assertAllLessOrEqual("if no advantage is positive, π is optimal", t.computeOptimalValues(m), finalValues.addScalar(m.sumDiscountedSeries(maxAdvantage)))
}

// checkPerformanceDifference checks that J(π') − J(π) = Σ d^π' A^π / (1−γ).
func checkPerformanceDifference(t *trial) {
	m, v := t.m, t.evaluatePolicy(t.m, t.pi)
	t.assertEqual("J(π') − J(π) = Σ d^π' A^π/(1−γ)",
		t.computeObjective(t.startDistribution, t.evaluatePolicy(m, t.secondPolicy)).sub(t.computeObjective(t.startDistribution, v)),
		m.sumDiscountedSeries(t.computeOccupancy(m, t.secondPolicy, t.startDistribution).dot(t.computeAdvantage(m, v))))
}

// checkDeterministicOptimality checks that any policy that maximises Q* in each state attains V*,
// and that no stochastic, time-dependent or history-dependent policy exceeds V*.
func checkDeterministicOptimality(t *trial) {
	m, vStar := t.m, t.computeOptimalValues(t.m)
	q := t.computeQ(m, vStar)
	maxQ := m.broadcastToPairs(m.maximiseOverActions(q))
	isMaximiser := func(i int) bool { return !maxQ[i].isGreater(q[i]) }
	maximisingPolicy := m.toPolicyVector(m.selectActions(m.selectActions(m.selectLastActions(), isMaximiser), func(i int) bool { return isMaximiser(i) && t.rng.IntN(2) == 0 }))
	regret := m.maximiseOverActions(q).sub(m.averageOverActions(maximisingPolicy, q)).max()
	t.assertAllLessOrEqual("any maximiser of Q* attains V*", vStar, t.evaluatePolicy(m, maximisingPolicy).addScalar(m.sumDiscountedSeries(regret)))
	optimalPolicy, gapBound := t.computeOptimalPolicy(m)
	t.assertAllLessOrEqual("the optimal policy attains V*", vStar, t.evaluatePolicy(m, optimalPolicy).addScalar(gapBound))

	maxEnumeratedValues := t.evaluatePolicy(m, m.toPolicyVector(m.selectLastActions()))
	for policy := range reference.Policies(m.toFloatModel()) {
		maxEnumeratedValues = maxEnumeratedValues.combineEntries(t.evaluatePolicy(m, m.toPolicyVector(policy)), interval.max)
	}
	t.assertAllEqual("V* is the maximum over the enumerated policies", vStar, maxEnumeratedValues)

	stochasticValues := t.evaluatePolicy(m, t.pi)
	t.assertAllLessOrEqual("no stochastic policy exceeds V*", stochasticValues, vStar)
	t.assertAllLessOrEqual("no time-dependent policy exceeds V*", t.applyBackup(m, t.secondPolicy, t.applyBackup(m, maximisingPolicy, stochasticValues)), vStar)
	drawPolicy := func() vector { return []vector{t.pi, t.secondPolicy, maximisingPolicy}[t.rng.IntN(3)] }
	t.assertLessOrEqual("no history-dependent policy exceeds V*", m.computeExpectedReturn(0, 3, drawPolicy, vStar), vStar[0])

	t.checkDeterministicVertices()
}

// computeExpectedReturn returns the expected return over all trajectories of stepCount steps from
// state, followed by terminalValues. It calls getPolicy once for each history.
func (m *intervalModel) computeExpectedReturn(state, stepCount int, getPolicy func() vector, terminalValues vector) (expectedReturn interval) {
	if stepCount == 0 {
		return terminalValues[state]
	}
	for i, actionProb := range getPolicy() {
		if pair := m.pairs[i]; pair.state == state && actionProb != (interval{}) {
			successorReturns := xslices.Map(pair.successors, func(successor int) interval {
				return m.computeExpectedReturn(successor, stepCount-1, getPolicy, terminalValues)
			})
			expectedReturn = expectedReturn.add(actionProb.mul(pair.reward.add(m.gamma.mul(pair.probabilities.dot(successorReturns)))))
		}
	}
	return expectedReturn
}

// checkReturn checks that G_t = R_{t+1} + γG_{t+1}, that |V^π| ≤ max|r|/(1−γ), and that V^π is the
// expected return.
func checkReturn(t *trial) {
	m, v := t.m, t.evaluatePolicy(t.m, t.pi)
	state := t.rng.IntN(m.stateCount)
	trajectory := reference.Sample(m.toFloatModel(), m.toFloatMatrix(t.pi), state, 6, t.rng)
	t.assertEqual("G_t = R_{t+1} + γG_{t+1}", t.computeReturn(m, trajectory), t.parseDecimal(trajectory[0].Reward).add(m.gamma.mul(t.computeReturn(m, trajectory[1:]))))
	t.assertLessOrEqual("|V^π| ≤ max|r|/(1−γ)", v.computeSupNorm(), m.sumDiscountedSeries(m.listRewards().computeSupNorm()))
	t.assertEqual("V^π is the mean over all trajectories", m.computeExpectedReturn(state, 2, func() vector { return t.pi }, v), v[state])
	mean, radius := t.estimateValue(m, t.pi, state, t.rng)
	t.assertLessOrEqual("the mean of sampled returns is within its confidence radius of V^π", t.parseDecimal(mean).sub(v[state]).abs(), t.parseDecimal(radius))
}

// checkSolverAgreement checks that each algorithm is within its stated error bound of the oracle.
func checkSolverAgreement(t *trial) {
	m, vStar := t.m, t.oracle.computeOptimalValues(t.m)
	optimalPolicy, gapBound := t.computeOptimalPolicy(m)
	for _, result := range append(t.runAlgorithms(m), algorithmResult{"solve", t.computeOptimalValues(m), optimalPolicy, gapBound}) {
		t.assertAllEqual(result.name+" returns V*", result.values, vStar)
		t.assertAllLessOrEqual(result.name+" returns a policy within its bound", vStar, t.oracle.evaluatePolicy(m, result.policy).addScalar(result.gapBound))
	}
	t.assertAllEqual("backward induction applies T* once per step", t.solveFiniteHorizon(m, 2, t.v), m.maximiseOverActions(m.computeLookahead(m.maximiseOverActions(m.computeLookahead(t.v)))))
	t.assertAllEqual("V* is a fixed point of backward induction", t.solveFiniteHorizon(m, 3, vStar), vStar)
}
