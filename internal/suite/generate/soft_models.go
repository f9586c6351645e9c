package generate

import (
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A softFamily is a family that draws its rewards in units of the temperature.
type softFamily struct {
	family
	appliesTo func(accepts mdp.Accepts, op mdp.Op) bool // nil if the family applies to every regularized op
}

var softFamilies = []softFamily{
	{newSoftFamily("soft-gaps", 90, (*softSampler).drawGapQuery), nil},
	{newSoftFamily("soft-range", 120, (*softSampler).drawRangeQuery), nil},
	{newSoftFamily("soft-actions", 30, (*softSampler).drawManyActionsQuery), nil},
	{newSoftFamily("soft-policies", 50, (*softSampler).drawExtremePolicyQuery), func(accepts mdp.Accepts, op mdp.Op) bool {
		return accepts.StochasticPolicies && accepts.HasPolicyInput(op)
	}},
	{newSoftFamily("soft-episodes", 40, (*softSampler).drawEpisodicQuery), func(accepts mdp.Accepts, _ mdp.Op) bool { return acceptsTermination(accepts) }},
	{newSoftFamily("soft-unavailable", 40, (*softSampler).drawUnavailableQuery), func(accepts mdp.Accepts, _ mdp.Op) bool { return accepts.UnavailableActions }},
	{family{"soft-sequence", 15, drawTemperatureSequence}, nil},
}

// A softSampler draws one query. Its methods take rewards and values in units of temperature.
type softSampler struct {
	caseSpec
	rng         *rand.Rand
	temperature float64
}

// newSoftSampler draws a temperature. Of every four cases of a family, the second has the lowest accepted
// temperature, and the third has the highest, at a low discount for the precision limit.
func newSoftSampler(spec caseSpec) *softSampler {
	accepts, rng := spec.contract.Accepts, spec.NewRand()
	temperature := accepts.TemperatureMin * math.Pow(accepts.TemperatureMax/accepts.TemperatureMin, rng.Float64())
	temperature = jsonnum.RoundToDigits(min(temperature, spec.computeMaxTemperature(4)), 2)
	switch spec.caseIndex % 4 {
	case 1:
		temperature = accepts.TemperatureMin
	case 2:
		temperature = accepts.TemperatureMax
		spec.gamma = spec.clampDiscount(min(spec.gamma, 0.5))
	}
	return &softSampler{spec, rng, transform.ClampTemperature(accepts, temperature)}
}

func newSoftFamily(name string, casesPerThousand int, drawQuery func(*softSampler) *mdp.Query) family {
	return family{name, casesPerThousand, func(spec caseSpec) []*mdp.Query { return []*mdp.Query{drawQuery(newSoftSampler(spec))} }}
}

// drawTable draws a model with at most maxStateCount states, and the rewards drawReward(s, a) × d.temperature, capped by the precision limit.
func (d *softSampler) drawTable(maxStateCount, actionCount int, drawReward func(s, a int) float64) mdp.Table {
	stateCount, rowLength, maxReward := d.limitStateCount(chooseInt(d.rng, 1, maxStateCount)), chooseInt(d.rng, 1, 2), d.computeMaxReward()
	return buildTable(d.gamma, stateCount, actionCount, func(s, a int) mdp.Action {
		reward := jsonnum.RoundToDigits(drawReward(s, a)*d.temperature, 12)
		return mdp.Action{Reward: max(-maxReward, min(reward, maxReward)), To: drawStratifiedRow(drawIntegerWeights(min(rowLength, stateCount), d.rng), 0, stateCount, d.rng)}
	})
}

// drawGap draws a multiple of 0.01 from −2 to 2, at which no action's probability is negligible.
func (d *softSampler) drawGap(_, _ int) float64 { return float64(chooseInt(d.rng, -200, 200)) / 100 }

// buildQuery returns a query on t, adapted to the contract, whose input values differ by about the temperature.
func (d *softSampler) buildQuery(t mdp.Table) *mdp.Query {
	accepts := d.contract.Accepts
	t.Regularization = mdp.Regularization{Temperature: d.temperature, Regularizer: accepts.Regularizer}
	q := d.drawQuery(adaptTable(t, accepts))
	q.Horizon = min(q.Horizon, 13)
	for _, v := range q.Vectors(mdp.KindValue) {
		for s := range v {
			v[s] = d.temperature * d.drawGap(s, 0)
		}
	}
	return adaptTermination(q, accepts)
}

// drawGapQuery draws action gaps from a thousandth of the temperature to 20 times it.
func (d *softSampler) drawGapQuery() *mdp.Query {
	scale := chooseElement(d.rng, 1, 1, 1, 0, 1e-3, 0.1, 3, 10)
	return d.buildQuery(d.drawTable(3, chooseInt(d.rng, 2, 4), func(s, a int) float64 { return scale * d.drawGap(s, a) }))
}

// exponents has values of |Q|/τ. exp overflows above 88.7 in float32 and 709.8 in float64, and is 0 below −104 and −745.
var exponents = []float64{12, 25, 45, 70, 95, 125, 300, 600, 730, 800, 3000, 1e4, 1e5}

// drawRangeQuery adds one of exponents to the values of all actions, of one state or of some actions,
// so that exp overflows or underflows unless each state's own maximum is subtracted.
func (d *softSampler) drawRangeQuery() *mdp.Query {
	exponent := exponents[d.caseIndex%len(exponents)] * []float64{1, -1}[d.caseIndex/len(exponents)%2]
	actionCount, variant := chooseInt(d.rng, 2, 3), d.rng.IntN(6)
	offsetAction, rewardOffset := d.rng.IntN(actionCount), exponent
	if d.op.IsIterative() && variant < 3 && d.rng.IntN(3) > 0 {
		rewardOffset *= 1 - d.gamma // the values reach exponent only after several sweeps
	}
	t := d.drawTable(3, actionCount, func(s, a int) float64 {
		hasOffset := []bool{true, true, s == 0, a == offsetAction, a != offsetAction, d.rng.IntN(2) == 0}[variant]
		if hasOffset {
			return rewardOffset + d.drawGap(s, a)
		}
		return d.drawGap(s, a)
	})
	return d.buildQuery(t)
}

// drawManyActionsQuery draws up to 300 actions. They are nearly tied, or all but one have a small probability, whose sum is not negligible.
func (d *softSampler) drawManyActionsQuery() *mdp.Query {
	actionCount, gap := chooseElement(d.rng, 5, 6, 9, 12, 17, 33, 70, 300), chooseElement(d.rng, 0.0, 0, 3, 7, 10, 14, 19)
	d.gamma = d.clampDiscount(min(d.gamma, 0.8))
	bestAction := d.rng.IntN(actionCount)
	return d.buildQuery(d.drawTable(2, actionCount, func(s, a int) float64 {
		if a == bestAction {
			return 0
		}
		return d.drawGap(s, a)/4 - gap
	}))
}

// drawExtremePolicyQuery draws a policy in which some probabilities are 0 or tiny, where the entropy needs 0 ln 0 = 0 and no clipping.
func (d *softSampler) drawExtremePolicyQuery() *mdp.Query {
	q := d.buildQuery(d.drawTable(3, chooseInt(d.rng, 2, 5), d.drawGap))
	smallProbability := chooseElement(d.rng, 0, 0, 1e-3, 1e-5, 1e-7, 1e-9, 1e-13, 1e-50, 1e-300)
	q.Policy = mdp.Uniform(q.Model)
	for _, weights := range q.Policy {
		for a := range weights {
			weights[a] = chooseElement(d.rng, smallProbability, smallProbability, float64(chooseInt(d.rng, 1, 4)))
		}
		weights[d.rng.IntN(len(weights))] = 1
		transform.NormalizeWeights(weights)
	}
	return q
}

// drawEpisodicQuery draws terminated outcomes, after which no entropy is earned. In half of the models they enter
// an absorbing state, whose actions earn entropy unless they terminate too.
func (d *softSampler) drawEpisodicQuery() *mdp.Query {
	isAbsorbingOnly := d.contract.Accepts.Termination == mdp.TerminationAbsorbing
	actionCount := chooseInt(d.rng, 2, 3)
	if isAbsorbingOnly && d.rng.IntN(2) == 0 {
		actionCount = 1 // with more, the absorbing state can have a nonzero value
	}
	t := d.drawTable(3, actionCount, d.drawGap)
	terminalState := -1
	if isAbsorbingOnly || d.rng.IntN(2) == 0 {
		terminalState = len(t.States) - 1
		makeStateTerminal(t, terminalState)
	}
	t = t.MustModel().OutcomeTable()
	transform.EditOutcomes(t, func(_, _ int, o *mdp.Outcome) {
		o.Terminated = o.State == terminalState || terminalState < 0 && d.rng.IntN(3) == 0
	})
	return d.buildQuery(t)
}

// drawUnavailableQuery draws states with different numbers of available actions. The rewards are near 0, or
// so low that a finite substitute for −∞ has a probability.
func (d *softSampler) drawUnavailableQuery() *mdp.Query {
	offset := chooseElement(d.rng, 0, 0, 0, -30, -1e3, -1e5)
	t := d.drawTable(3, chooseInt(d.rng, 2, 5), func(s, a int) float64 { return offset + d.drawGap(s, a) })
	for _, actions := range t.States {
		for _, a := range d.rng.Perm(len(actions))[:d.rng.IntN(len(actions))] {
			actions[a] = mdp.Action{}
		}
	}
	return d.buildQuery(t)
}

// drawTemperatureSequence sends one model at two temperatures and then at the first again, for a cache whose key omits the temperature.
func drawTemperatureSequence(spec caseSpec) []*mdp.Query {
	d, accepts := newSoftSampler(spec), spec.contract.Accepts
	q, factor := d.drawGapQuery(), chooseElement(d.rng, 0.5, 0.99, 0.1)
	if d.temperature == accepts.TemperatureMin {
		factor = 1 / factor
	}
	return []*mdp.Query{q, transform.SetRegularization(q, mdp.Regularization{Temperature: transform.ClampTemperature(accepts, d.temperature*factor), Regularizer: accepts.Regularizer}), q}
}
