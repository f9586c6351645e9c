package theorem

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// softTheorems are the properties of the soft Bellman equations.
var softTheorems = []answerTheorem{
	{"soft-contraction", checkSoftContraction, []feature{featureBackup, featureFiniteHorizon}},
	{"hard-maximum-bounds", checkHardMaximumBounds, []feature{featureOptimalValues, featureBackup}},
	{"kl-performance-difference", checkKLPerformanceDifference, []feature{featureOptimalValues, featureEvaluate}},
	{"soft-improvement", checkSoftImprovement, []feature{featureOptimalPolicy, featureEvaluate, featureGreedy}},
	{"zero-temperature-limit", checkZeroTemperatureLimit, []feature{featureOptimalValues}},
}

func listSoftChecks(c mdp.Contract) []generate.Theorem {
	checks := listAnswerChecks(softTheorems, c, maxSolverGamma, func(q *mdp.Query, c mdp.Contract) bool {
		return c.Refusal(q) == "" && feasibility.ComputeRewardRatio(q, c) <= 1
	})
	for i := range checks {
		checks[i].Applies = checks[i].Applies && c.Accepts.Defines(mdp.OpSolve, mdp.InferCriterion(c.Accepts.GammaMin))
	}
	return checks
}

// copyWithTemperature returns m with temperature, or without regularization if temperature is 0.
func copyWithTemperature(m *mdp.Model, temperature float64) *mdp.Model {
	table := m.Table()
	table.Temperature = temperature
	if temperature == 0 {
		table.Regularizer = mdp.RegularizerNone
	}
	return table.MustModel()
}

// sumDiscountedSeries returns x/(1−γ) for the discount of t.model.
func (t *answerTrial) sumDiscountedSeries(x interval) interval {
	return x.div(newInteger(1).sub(newInterval(t.model.Gamma(), 0)))
}

// checkSoftContraction: ‖Tu − Tv‖ ≤ γ‖u − v‖ and T(v + c) = Tv + γc for T^π and T*, and ‖T^H v − V*‖ ≤ γ^H ‖v − V*‖.
func checkSoftContraction(t *answerTrial) {
	const horizon = 3
	m, gamma := t.model, newInterval(t.model.Gamma(), 0)
	u, v := newIntervalVector(t.instance.u, 0), newIntervalVector(t.instance.v, 0)
	for _, pi := range []mdp.Policy{nil, t.policy} {
		applyBackup := func(v vector) vector {
			return t.computeValues(&mdp.Query{Op: mdp.OpBackup, Model: m, Policy: pi, Values: v.toMidpoints()}, v.computeMaxRadius())
		}
		tv := applyBackup(v)
		t.assertLessOrEqual("‖Tu − Tv‖ ≤ γ‖u − v‖", applyBackup(u).sub(tv).computeSupNorm(), gamma.mul(u.sub(v).computeSupNorm()))
		t.assertAllEqual("T(v + c) = Tv + γc", applyBackup(v.addScalar(u[0])), tv.addScalar(gamma.mul(u[0])))
	}
	optimalValues := t.computeValues(newFixedPointQuery(m, nil), 0)
	iteratedValues := t.computeValues(&mdp.Query{Op: mdp.OpFiniteHorizon, Model: m, Horizon: horizon, TerminalValues: t.instance.v}, 0)
	t.assertLessOrEqual("‖T³v − V*‖ ≤ γ³‖v − V*‖", iteratedValues.sub(optimalValues).computeSupNorm(),
		gamma.mul(gamma).mul(gamma).mul(v.sub(optimalValues).computeSupNorm()))
}

// assertHardBounds checks that softValues − hardValues is from 0 to maxDifference, or from −maxDifference to 0 under kl_uniform.
func (t *answerTrial) assertHardBounds(softValues, hardValues vector, maxDifference interval) {
	lowerBound, upperBound := hardValues, hardValues.addScalar(maxDifference)
	if t.model.Regularizer() == mdp.RegularizerKLUniform {
		lowerBound, upperBound = hardValues.addScalar(maxDifference.neg()), hardValues
	}
	t.assertAllLessOrEqual("a soft value is at least its lower bound from the hard maximum", lowerBound, softValues)
	t.assertAllLessOrEqual("a soft value is at most its upper bound from the hard maximum", softValues, upperBound)
}

// boundRegularizer encloses τ ln|A| for m.
func boundRegularizer(m *mdp.Model) interval {
	return newInterval(m.BoundRegularizer(), 8*ulp*m.BoundRegularizer())
}

// checkHardMaximumBounds: the soft maximum is within τ ln|A| of the hard maximum, on one side, and so V* is within τ ln|A|/(1−γ).
func checkHardMaximumBounds(t *answerTrial) {
	m, hardModel := t.model, copyWithTemperature(t.model, 0)
	t.assertHardBounds(t.computeValues(&mdp.Query{Op: mdp.OpBackup, Model: m, Values: t.instance.v}, 0),
		certifyValues(&mdp.Query{Op: mdp.OpBackup, Model: hardModel, Values: t.instance.v}, 0), boundRegularizer(m))
	t.assertHardBounds(t.computeValues(newFixedPointQuery(m, nil), 0),
		certifyValues(newFixedPointQuery(hardModel, nil), 0), t.sumDiscountedSeries(boundRegularizer(m)))
}

// checkKLPerformanceDifference: V* − V^π = τ (I − γP_π)⁻¹ KL(π ‖ π*). The right side is the value of π, without
// regularization, under the rewards τ ln(π/π*), where π* ∝ exp(Q*/τ) comes from the oracle.
func checkKLPerformanceDifference(t *answerTrial) {
	m, pi := t.model, t.policy
	optimalValues := certifyValues(newFixedPointQuery(m, nil), 0)
	q := reference.Q(m, optimalValues.toMidpoints())
	maxQ, optimalPolicy := reference.Max(q), reference.SoftGreedy(m, q)
	divergenceQuery := transform.MapOutcomes(newFixedPointQuery(copyWithTemperature(m, 0), pi), func(s, a int, o *mdp.Outcome) {
		if o.Reward = 0; pi[s][a] > 0 { // π*(a|s) can underflow, but the probability of the best action cannot
			o.Reward = m.Temperature()*math.Log(pi[s][a]/slices.Max(optimalPolicy[s])) + maxQ[s] - q[s][a]
		}
	})
	rewardError := newInterval(0, 2*(optimalValues.computeMaxRadius()+boundReferenceError(m, optimalValues.toMidpoints())))
	t.assertAllEqual("V* − V^π = τ (I − γP_π)⁻¹ KL(π ‖ π*)",
		t.computeValues(newFixedPointQuery(m, nil), 0).sub(t.computeValues(newFixedPointQuery(m, pi), 0)),
		certifyValues(divergenceQuery, t.sumDiscountedSeries(rewardError).radius))
}

// checkSoftImprovement: the softmax π' of Q^π has V^π' ≥ V^π, and the policy of solve has the values V*.
func checkSoftImprovement(t *answerTrial) {
	m := t.model
	evaluatePolicy := func(pi mdp.Policy) vector { return t.computeValues(newFixedPointQuery(m, pi), 0) }
	v := evaluatePolicy(t.policy)
	improvedPolicy, regret := t.requestPolicy(featureGreedy, &mdp.Query{Op: mdp.OpGreedy, Model: m, Values: v.toMidpoints()})
	if improvedPolicy == nil {
		improvedPolicy = reference.SoftGreedy(m, reference.Q(m, v.toMidpoints()))
	}
	regret = regret.add(newInterval(2*(v.computeMaxRadius()+boundReferenceError(m, v.toMidpoints())), 0))
	t.assertAllLessOrEqual("V^π ≤ V^π' for the softmax π' of Q^π", v, evaluatePolicy(improvedPolicy).addScalar(t.sumDiscountedSeries(regret)))
	if pi, gapBound := t.requestPolicy(featureOptimalPolicy, newFixedPointQuery(m, nil)); pi != nil {
		t.assertAllLessOrEqual("V* ≤ V^π for the returned policy π", evaluatePolicy(nil), evaluatePolicy(pi).addScalar(gapBound))
	}
}

// checkZeroTemperatureLimit: as τ decreases to the solver's minimum, V* approaches the hard values monotonically, at the rate τ ln|A|/(1−γ).
func checkZeroTemperatureLimit(t *answerTrial) {
	const stepCount = 3
	maxTemperature, minTemperature := t.model.Temperature(), t.contract.Accepts.WithDefaults().TemperatureMin
	hardValues := certifyValues(newFixedPointQuery(copyWithTemperature(t.model, 0), nil), 0)
	var previousDistances vector
	for step := range stepCount {
		m := copyWithTemperature(t.model, max(minTemperature, maxTemperature*math.Pow(minTemperature/maxTemperature, float64(step)/(stepCount-1))))
		v := t.computeValues(newFixedPointQuery(m, nil), 0)
		t.assertHardBounds(v, hardValues, t.sumDiscountedSeries(boundRegularizer(m)))
		distances := v.sub(hardValues).mapEntries(interval.abs)
		if step > 0 {
			t.assertAllLessOrEqual("|V* − V*_hard| does not increase as τ decreases", distances, previousDistances)
		}
		previousDistances = distances
	}
}
