package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// This file names the causes of NaN, infinities and errors in a soft solver. No fault model predicts such an
// answer, so each experiment sends pairs of queries that differ only in being on either side of a limit of exp or ln.

// An expRange has exponents on both sides of the limits of exp in one precision.
type expRange struct {
	precision mdp.Precision
	// exp(±safeExponent) is a normal number. exp(overflowExponent) is infinite, but exp(−overflowExponent) is not 0. exp(−underflowExponent) is 0.
	safeExponent, overflowExponent, underflowExponent float64
}

var expRanges = []expRange{{mdp.Float64, 690, 730, 770}, {mdp.Float32, 78, 96, 115}}

// A rangeHypothesis predicts that the solver fails a query from buildProbe if and only if isBeyondLimit is true.
type rangeHypothesis struct {
	id, message string
	buildProbe  func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query
	// isAffected reports whether a query is beyond the limit, given Q/τ for each state's available actions, for several iterates.
	isAffected func(q *mdp.Query, exponents [][]float64) bool

	allowsFiniteAnswers bool // as after clipping, or from subnormal numbers
}

// A rangeProbeSpec holds the parameters that a pair of probes shares.
type rangeProbeSpec struct {
	probeGenerator
	temperature float64
	gap         float64 // between the action values, in units of temperature
}

// buildProbe returns a query on states with self-loops, in which the best action of state s has Q/τ ≈ exponents[s],
// and action 0 is worse by gap × τ.
func (p rangeProbeSpec) buildProbe(gap float64, exponents ...float64) *mdp.Query {
	accepts := p.contract.Accepts
	t := mdp.Table{Gamma: p.clampGamma(0.25), Temperature: p.temperature, Regularizer: accepts.Regularizer}
	rewardRatio := 1.0
	if p.op.IsIterative() {
		rewardRatio -= t.Gamma
	}
	for s, exponent := range exponents {
		reward := p.temperature * exponent * rewardRatio
		if accepts.RewardSign == mdp.Nonnegative {
			reward = max(reward, p.temperature*gap)
		}
		t.States = append(t.States, []mdp.Action{mdp.Sure(reward-p.temperature*gap, s), mdp.Sure(reward, s)})
	}
	q := p.drawQuery(t, rand.New(rand.NewPCG(1, 0)))
	q.Horizon = min(q.Horizon, 1)
	for _, v := range q.Vectors(mdp.KindValue) {
		clear(v)
	}
	if q.Op.Input(mdp.FieldPolicy) == mdp.Optional {
		q.Policy = nil
	}
	return q
}

func selectExponent(isBeyondLimit bool, safeExponent, unsafeExponent float64) float64 {
	if isBeyondLimit {
		return unsafeExponent
	}
	return safeExponent
}

// newExponentTest returns the isAffected that is true if isBeyondLimit is for the minimum and the maximum exponent of some state.
func newExponentTest(isBeyondLimit func(minExponent, maxExponent float64) bool) func(*mdp.Query, [][]float64) bool {
	return func(q *mdp.Query, exponents [][]float64) bool {
		return q.Policy == nil && slices.ContainsFunc(exponents, func(row []float64) bool { return isBeyondLimit(slices.Min(row), slices.Max(row)) })
	}
}

// listHypotheses returns the hypotheses about the limits r. Those with the same id are alternatives, the most specific first.
func (r expRange) listHypotheses() []rangeHypothesis {
	const advice = " Subtract each state's largest action value before exp."
	hasLargeGap := newExponentTest(func(minExponent, maxExponent float64) bool { return maxExponent-minExponent > r.safeExponent })
	return []rangeHypothesis{{
		"overflow", fmt.Sprintf("The solver overflows in exp(Q/τ), in %s: it fails at Q/τ = %v, and not at %v.", r.precision, r.overflowExponent, r.safeExponent) + advice,
		func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
			return p.buildProbe(p.gap, selectExponent(isBeyondLimit, r.safeExponent, r.overflowExponent))
		},
		newExponentTest(func(_, maxExponent float64) bool { return maxExponent > r.safeExponent }), true,
	}, {
		"underflow", fmt.Sprintf("The solver underflows in exp(Q/τ), in %s: it fails if a state has Q/τ = −%v, and not at −%v.",
			r.precision, r.underflowExponent, r.safeExponent) + advice,
		func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
			return p.buildProbe(p.gap, -selectExponent(isBeyondLimit, r.safeExponent, r.underflowExponent), 0) // the second state defeats one shift for all states
		},
		func(q *mdp.Query, exponents [][]float64) bool {
			globalMax := max(0, slices.Max(slices.Concat(exponents...)))
			return newExponentTest(func(_, maxExponent float64) bool { return maxExponent-globalMax < -r.safeExponent })(q, exponents)
		}, true,
	}, {
		"overflow", fmt.Sprintf("The solver overflows in exp of a difference of action values, in %s: it fails if they differ by %v τ, and not by %v τ.",
			r.precision, r.overflowExponent, r.safeExponent) + advice,
		func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
			return p.buildProbe(selectExponent(isBeyondLimit, r.safeExponent, r.overflowExponent), 0)
		},
		hasLargeGap, true,
	}, {
		"zero-log-zero", fmt.Sprintf("The solver takes ln 0 of a probability that underflows in %s: it fails if two action values differ by %v τ, and not by %v τ. In the entropy, 0 ln 0 is 0.",
			r.precision, r.underflowExponent, r.overflowExponent),
		func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
			return p.buildProbe(selectExponent(isBeyondLimit, r.overflowExponent, r.underflowExponent), 0)
		},
		func(q *mdp.Query, exponents [][]float64) bool {
			return hasLargeGap(q, exponents) || q.Model.Stats().HasUnavailableActions
		}, false,
	}}
}

var zeroProbabilityHypotheses = []rangeHypothesis{{
	"zero-log-zero", "The solver takes ln 0: it fails if the policy has a probability of 0, and not if that is 1e-20. In the entropy, 0 ln 0 is 0.",
	func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
		q := p.buildProbe(p.gap, 0)
		q.Policy = mdp.Policy{{selectExponent(isBeyondLimit, 1e-20, 0), 1}}
		return q
	},
	func(q *mdp.Query, _ [][]float64) bool { return slices.Contains(slices.Concat(q.Policy...), 0) }, false,
}, {
	"unavailable-action", "The solver returns no finite answer if an action is unavailable, and does if all are available. Check for 0 ln 0 or 0 × ∞ at that action.",
	func(p rangeProbeSpec, isBeyondLimit bool) *mdp.Query {
		q := p.buildProbe(p.gap, 0)
		if t := q.Model.Table(); isBeyondLimit {
			t.States[0][0] = mdp.Action{}
			if q = transform.ReplaceModel(q, t.MustModel()); q.Policy != nil {
				q.Policy = mdp.Uniform(q.Model)
			}
		}
		return q
	},
	func(q *mdp.Query, _ [][]float64) bool { return q.Model.Stats().HasUnavailableActions }, false,
}}

// findRangeCauses returns the causes that the pairs of probes confirm. It tests a hypothesis only if it could explain a counterexample that no earlier one explains.
func (e *Experiment) findRangeCauses(ctx context.Context, g probeGenerator, counterexamples []*observation) (causes []Cause) {
	exponents := xslices.Map(counterexamples, (*observation).listExponents)
	isExplained := make([]bool, len(counterexamples))
	for _, h := range slices.Concat(expRanges[0].listHypotheses(), expRanges[1].listHypotheses(), zeroProbabilityHypotheses) {
		indices := xslices.FilterIndices(len(counterexamples), func(i int) bool {
			return !isExplained[i] && exponents[i] != nil && h.isAffected(counterexamples[i].Query, exponents[i])
		})
		if len(indices) == 0 {
			continue
		}
		isConfirmed, explainsFiniteAnswers := e.testRangeHypothesis(ctx, g, h)
		if !isConfirmed {
			continue
		}
		indices = filter(indices, func(i int) bool { return explainsFiniteAnswers || counterexamples[i].isMalformed() })
		for _, i := range indices {
			isExplained[i] = true
		}
		if len(indices) > 0 && !slices.ContainsFunc(indices, func(i int) bool { return counterexamples[i].isMalformed() }) {
			h.message += " Its answer is finite, so it may clip the exponent or the sum, which is no remedy."
		}
		causes = append(causes, Cause{h.id, h.message, indices})
	}
	return causes
}

// testRangeHypothesis reports whether every pair of probes confirms h: the answer beyond the limit is malformed, and the
// control is not. If h.allowsFiniteAnswers, the first may also be incorrect while the control passes.
func (e *Experiment) testRangeHypothesis(ctx context.Context, g probeGenerator, h rangeHypothesis) (isConfirmed, explainsFiniteAnswers bool) {
	accepts := g.contract.Accepts.WithDefaults()
	for i, temperature := range []float64{0.9, 1.15, 0.05} {
		temperature = min(temperature, cmp.Or(accepts.MaxReward, math.Inf(1))/float64(1000+100*i))
		spec := rangeProbeSpec{g, transform.ClampTemperature(accepts, temperature), 0.5 + 0.4*float64(i)}
		control := h.buildProbe(spec, false)
		if control.Policy != nil && !accepts.HasPolicyInput(g.op) {
			return false, false
		}
		controls := e.sendProbes(ctx, []*mdp.Query{control}, fromGeneric)
		if controls == nil || controls[0].isMalformed() {
			return controls == nil && i >= maxMissingAnswerCount, explainsFiniteAnswers // the earlier probes timed out
		}
		probes := e.sendProbes(ctx, []*mdp.Query{h.buildProbe(spec, true)}, fromGeneric)
		explainsFiniteAnswers = h.allowsFiniteAnswers && controls[0].Verdict == oracle.Pass
		if probes == nil || !probes[0].isMalformed() && (!explainsFiniteAnswers || !probes[0].isFailure()) {
			return false, false
		}
	}
	return true, explainsFiniteAnswers
}

// listExponents returns Q/τ of the available actions of each state, for the first and for the last backup of a correct solver.
// It returns nil for a large query.
func (o *observation) listExponents() (exponents [][]float64) {
	q := o.Query
	if !IsSmallQuery(q) {
		return nil
	}
	valueVectors := append(q.Vectors(mdp.KindValue), make([]float64, q.Model.States()))[:1]
	if q.Op.Input(mdp.FieldValues) == mdp.Unused && o.getExpectedValues() != nil {
		valueVectors = append(valueVectors, o.getExpectedValues())
	}
	for _, v := range valueVectors {
		for _, s := range o.states {
			actionValues := filter(o.operator.ComputeQ(v, s), func(x float64) bool { return !math.IsInf(x, -1) })
			exponents = append(exponents, divideBy(actionValues, q.Model.Temperature()))
		}
	}
	return exponents
}
