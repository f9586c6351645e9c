package theorem

// checkContraction checks that ‖Tu − Tv‖ ≤ γ‖u − v‖ for T^π and T*, on V and on Q, and that
// iterates from different initial values approach the same fixed point.
func checkContraction(t *trial) {
	m := t.m
	q1, q2 := t.drawVector(len(m.pairs)), t.drawVector(len(m.pairs))
	for _, pi := range []vector{t.pi, nil} {
		tu, tv := t.applyBackup(m, pi, t.u), t.applyBackup(m, pi, t.v)
		t.assertLessOrEqual("‖Tu − Tv‖ ≤ γ‖u − v‖", tu.sub(tv).computeSupNorm(), m.gamma.mul(t.u.sub(t.v).computeSupNorm()))
		t.assertLessOrEqual("‖Tq − Tq'‖ ≤ γ‖q − q'‖", t.applyBackupQ(m, pi, q1).sub(t.applyBackupQ(m, pi, q2)).computeSupNorm(), m.gamma.mul(q1.sub(q2).computeSupNorm()))

		fixedPoint := t.computeFixedPoint(pi)
		t.assertLessOrEqual("‖Tu − V‖ ≤ γ‖u − V‖", tu.sub(fixedPoint).computeSupNorm(), m.gamma.mul(t.u.sub(fixedPoint).computeSupNorm()))
		t.assertLessOrEqual("‖Tv − V‖ ≤ γ‖v − V‖", tv.sub(fixedPoint).computeSupNorm(), m.gamma.mul(t.v.sub(fixedPoint).computeSupNorm()))
	}
}

// checkIterativeEvaluation checks that iterating T^π converges to the solution of (I − γP_π)v =
// r_π.
func checkIterativeEvaluation(t *trial) {
	m, linearValues := t.m, t.evaluatePolicy(t.m, t.pi)
	t.assertAllEqual("T^π V^π = V^π", t.applyBackup(m, t.pi, linearValues), linearValues)
	iteratedValues := t.v
	for k := 1; k <= 3; k++ {
		iteratedValues = t.applyBackup(m, t.pi, iteratedValues)
		t.assertLessOrEqual("‖(T^π)^k v − V^π‖ ≤ γ^k ‖v − V^π‖", iteratedValues.sub(linearValues).computeSupNorm(), m.applyDiscount(t.v.sub(linearValues).computeSupNorm(), k))
	}
	if t.evaluatePolicyIteratively != nil {
		t.assertAllEqual("the iteration converges to V^π", t.evaluatePolicyIteratively(m, t.pi), linearValues)
	}
}

// checkMonotonicity checks that u ≤ v implies Tu ≤ Tv, that T(v + c) = Tv + γc, and that T^π v ≤
// T* v.
func checkMonotonicity(t *trial) {
	m, lowerBound, c := t.m, t.u.combineEntries(t.v, interval.min), t.u[0]
	for _, pi := range []vector{t.pi, nil} {
		tv := t.applyBackup(m, pi, t.v)
		t.assertAllLessOrEqual("u ≤ v implies Tu ≤ Tv", t.applyBackup(m, pi, lowerBound), tv)
		t.assertAllEqual("T(v + c) = Tv + γc", t.applyBackup(m, pi, t.v.addScalar(c)), tv.addScalar(m.gamma.mul(c)))
	}
	t.assertAllLessOrEqual("T^π v ≤ T* v", t.applyBackup(m, t.pi, t.v), t.applyBackup(m, nil, t.v))
}

// checkErrorBounds checks the residual and span bounds on the error of v, and the bound on the
// suboptimality gap of a policy that is greedy with respect to v.
func checkErrorBounds(t *trial) {
	m, vStar := t.m, t.computeOptimalValues(t.m)
	for _, v := range []vector{t.v, vStar.add(t.drawVector(m.stateCount)).dropRadius()} {
		tv, valueError := t.applyBackup(m, nil, v), v.sub(vStar).computeSupNorm()
		residual := tv.sub(v)
		t.assertLessOrEqual("‖v − V*‖ ≤ ‖T*v − v‖/(1−γ)", valueError, m.sumDiscountedSeries(residual.computeSupNorm()))
		t.assertAllLessOrEqual("T*v + γ min(T*v − v)/(1−γ) ≤ V*", tv.addScalar(m.sumDiscountedSeries(m.gamma.mul(residual.min()))), vStar)
		t.assertAllLessOrEqual("V* ≤ T*v + γ max(T*v − v)/(1−γ)", vStar, tv.addScalar(m.sumDiscountedSeries(m.gamma.mul(residual.max()))))

		greedyPolicy, regret := t.computeGreedyPolicy(m, v)
		suboptimalityGap := vStar.sub(t.evaluatePolicy(m, greedyPolicy)).max()
		t.assertLessOrEqual("the suboptimality gap of a greedy policy is at most 2γ‖v − V*‖/(1−γ)", suboptimalityGap, m.sumDiscountedSeries(newInteger(2).mul(m.gamma).mul(valueError).add(regret)))
	}
}

// checkValueRelations checks that V and Q determine each other and satisfy their Bellman
// equations.
func checkValueRelations(t *trial) {
	m := t.m
	v, vStar := t.evaluatePolicy(m, t.pi), t.computeOptimalValues(m)
	q, qStar := t.computeQ(m, v), t.computeQ(m, vStar)
	t.assertAllEqual("V^π = Σ π Q^π", v, m.averageOverActions(t.pi, q))
	t.assertAllEqual("Q^π = r + γPV^π", q, m.computeLookahead(v))
	t.assertAllEqual("V* = max Q*", vStar, m.maximiseOverActions(qStar))
	t.assertAllEqual("V^π = T^π V^π", v, t.applyBackup(m, t.pi, v))
	t.assertAllEqual("Q^π = T^π Q^π", q, t.applyBackupQ(m, t.pi, q))
	t.assertAllEqual("V* = T* V*", vStar, t.applyBackup(m, nil, vStar))
	t.assertAllEqual("Q* = T* Q*", qStar, t.applyBackupQ(m, nil, qStar))
}
