package theorem

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// averageTheorems are the properties of the gain.
var averageTheorems = []answerTheorem{
	{"span-bounds", checkSpanBounds, []feature{featureOptimalValues, featureEvaluate}},
	{"gain-dominates", checkGainDominance, []feature{featureOptimalValues, featureOptimalPolicy, featureEvaluate}},
	{"gain-shaping", checkGainShaping, []feature{featureOptimalValues, featureEvaluate}},
	{"aperiodicity-transform", checkAperiodicityTransform, []feature{featureOptimalValues, featureEvaluate}},
	{"stationary-lp", checkStationaryProgram, []feature{featureOptimalValues}},
	{"vanishing-discount", checkVanishingDiscount, []feature{featureOptimalValues, featureEvaluate}},
}

func init() { checksByCriterion[mdp.CriterionAverage] = listAverageChecks }

func listAverageChecks(c mdp.Contract) []generate.Theorem {
	return listAnswerChecks(averageTheorems, c, 1, generate.IsFeasibleAverageQuery)
}

// computeGain returns g^π in m, or g* if pi is nil. The radius includes the effect of rounding m.
func (t *answerTrial) computeGain(m *mdp.Model, pi mdp.Policy) vector {
	return t.computeValues(newFixedPointQuery(m, pi), t.boundRoundingError())
}

// boundRoundingError bounds the float64 error of the operations of a trial. Its models have at most 4 states, and its
// vectors are at most about 10 times the rewards.
func (t *answerTrial) boundRoundingError() float64 {
	return 1e-11 * max(t.model.Stats().MaxReward, certificate.ComputeMaxNorm(t.instance.v))
}

// checkSpanBounds: min(Th − h) ≤ g ≤ max(Th − h) for any h, the lower bound holds for a greedy policy, and T does not expand the span.
func checkSpanBounds(t *answerTrial) {
	const sweepCount = 50
	for _, pi := range []mdp.Policy{nil, t.policy} {
		gain, h, previousSpan := t.computeGain(t.model, pi), t.instance.v, math.MaxFloat64
		for sweep := range sweepCount {
			nextValues := applyReferenceBackup(t.model, pi, h)
			residual := certificate.ComputeDifferenceRange(nextValues, h)
			if sweep == 0 && pi == nil {
				for _, g := range t.computeGain(t.model, mdp.Deterministic(t.model, reference.Greedy(reference.Q(t.model, h)))) {
					t.assertLessOrEqual("min(Th − h) ≤ g^π for π greedy on h", newInterval(residual.Low, 0), g)
				}
			}
			for _, g := range gain {
				t.assertLessOrEqual("min(Th − h) ≤ g", newInterval(residual.Low, 0), g)
				t.assertLessOrEqual("g ≤ max(Th − h)", g, newInterval(residual.High, 0))
			}
			t.assertLessOrEqual("span(T²h − Th) ≤ span(Th − h)", newInterval(residual.Width(), t.boundRoundingError()), newInterval(previousSpan, 0))
			h = nextValues
			previousSpan = residual.Width()
		}
	}
}

// checkGainDominance: g* ≥ g^π for every π, and one deterministic policy has the gain g* at all states.
func checkGainDominance(t *answerTrial) {
	optimalGain := t.computeGain(t.model, nil)
	t.assertAllLessOrEqual("g^π ≤ g*", t.computeGain(t.model, t.policy), optimalGain)
	if pi, gapBound := t.requestPolicy(featureOptimalPolicy, &mdp.Query{Op: mdp.OpSolve, Model: t.model}); pi != nil {
		for s, g := range t.computeGain(t.model, pi) {
			t.assertLessOrEqual("g* ≤ g^π for the returned policy π", optimalGain[s], g.add(gapBound))
		}
	}
}

// assertSameGains checks that the optimal gain and the gain of t.policy are the same in t.model and in editedModel.
func (t *answerTrial) assertSameGains(statement string, editedModel *mdp.Model) {
	for _, pi := range []mdp.Policy{nil, t.policy} {
		t.assertAllEqual(statement, t.computeGain(editedModel, pi), t.computeGain(t.model, pi))
	}
}

// checkGainShaping: for any h, g^π is the long-run mean of r + Ph − h along π.
func checkGainShaping(t *answerTrial) {
	advantage := reference.Advantage(t.model, t.instance.v)
	shapedQuery := transform.MapOutcomes(&mdp.Query{Model: t.model}, func(s, a int, o *mdp.Outcome) { o.Reward = advantage[s][a] })
	t.assertSameGains("the rewards r + Ph − h have the same gain as r", shapedQuery.Model)
}

// checkAperiodicityTransform: (I + P)/2 has the same gain as P.
func checkAperiodicityTransform(t *answerTrial) {
	t.assertSameGains("(I + P)/2 has the same gain as P", transform.AddSelfLoops(&mdp.Query{Model: t.model}).Model)
}

// checkStationaryProgram: the maximum of Σ d·r over the stationary distributions d is the largest g*(s).
func checkStationaryProgram(t *answerTrial) {
	const simplexTolerance = 1e-9
	optimum, _, err := reference.AverageLP(context.Background(), t.model)
	panicOnError(err)
	maxGain := slices.MaxFunc(t.computeGain(t.model, nil), func(x, y interval) int { return cmp.Compare(x.mid, y.mid) })
	t.assertEqual("max Σ d·r = max g*", newInterval(optimum, simplexTolerance*t.model.Stats().MaxReward), maxGain)
}

// checkVanishingDiscount: (1 − γ)V tends to g as γ → 1. At 1 − γ = 1e-40, the difference is far below the rounding error of a gain.
func checkVanishingDiscount(t *answerTrial) {
	ctx, oneMinusGamma := context.Background(), rational.ToDecimal(1e-40)
	discountedModel := rational.NewModel(t.model)
	discountedModel.Gamma = new(big.Rat).Sub(big.NewRat(1, 1), oneMinusGamma)
	policyValues, err := rational.EvaluatePolicy(ctx, discountedModel, rational.NewPolicy(t.policy))
	panicOnError(err)
	// The oracle would start from a float64 solution, in which this discount is 1.
	var optimalValues []*big.Rat
	for policy, isImproved := reference.Greedy(t.policy), true; isImproved; {
		optimalValues, _, isImproved, err = rational.ImprovePolicy(ctx, discountedModel, policy)
		panicOnError(err)
	}
	scaleValues := func(v []*big.Rat) vector {
		return newIntervalVector(rational.ToFloats(xslices.Map(v, func(x *big.Rat) *big.Rat { return x.Mul(x, oneMinusGamma) })), 0)
	}
	t.assertAllEqual("(1 − γ)V* → g*", scaleValues(optimalValues), t.computeGain(t.model, nil))
	t.assertAllEqual("(1 − γ)V^π → g^π", scaleValues(policyValues), t.computeGain(t.model, t.policy))
}
