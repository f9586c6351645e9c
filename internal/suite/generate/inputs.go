package generate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxShrinkableStateCount is the state count above which the entries of an input are derived from one seed.
const maxShrinkableStateCount = 40

// newIntSource returns a function that draws from [low, high]. If m is within maxShrinkableStateCount, each call is a rapid draw, which can shrink.
func (d Sampler) newIntSource(m *mdp.Model) func(low, high int) int {
	if m.States()*m.Actions() <= 4*maxShrinkableStateCount && m.States() <= maxShrinkableStateCount {
		return d.drawInt
	}
	rng := d.NewRand()
	return func(low, high int) int { return chooseInt(rng, low, high) }
}

type policyStyle int

const (
	deterministicPolicy policyStyle = iota
	mixedPolicy
	uniformPolicy
	nearlyDeterministicPolicy
)

// DrawPolicy draws a policy for m. It is deterministic unless allowStochastic is true.
func (d Sampler) DrawPolicy(m *mdp.Model, allowStochastic bool) mdp.Policy {
	style, drawInt, pi := deterministicPolicy, d.newIntSource(m), mdp.Uniform(m)
	if allowStochastic {
		style = d.drawElement(deterministicPolicy, mixedPolicy, mixedPolicy, uniformPolicy, nearlyDeterministicPolicy)
	}
	if style == uniformPolicy {
		return pi
	}
	for s, weights := range pi {
		actions := listAvailableActions(m, s)
		for _, a := range actions {
			weights[a] = 0
			switch style {
			case mixedPolicy:
				weights[a] = float64(drawInt(0, 7))
			case nearlyDeterministicPolicy:
				weights[a] = 1e-4
			}
		}
		weights[actions[drawInt(0, len(actions)-1)]]++
		transform.NormalizeWeights(weights)
	}
	return pi
}

func listAvailableActions(m *mdp.Model, s int) []int {
	return xslices.FilterIndices(m.Actions(), func(a int) bool { return m.Available(s, a) })
}

// DrawStartDistribution draws a start distribution for m.
func (d Sampler) DrawStartDistribution(m *mdp.Model) []float64 {
	drawInt := d.newIntSource(m)
	minWeight, maxWeight := d.drawElement(0, 1), d.drawElement(0, 7, 1)
	return drawDistribution(drawInt, m.States(), min(minWeight, maxWeight), maxWeight)
}

// DrawValues draws a value vector for m, with the magnitude of either its rewards or its values.
func (d Sampler) DrawValues(m *mdp.Model) []float64 {
	drawInt := d.newIntSource(m)
	valueUnit := cmp.Or(m.Stats().MaxReward, 1) * d.drawElement(1, 0.25, findPlanner(m).estimateValueRatio(m)/9, 1.0/7)
	low, high := d.drawElement(-9, -9, 0), d.drawElement(9, 9, 0)
	return buildSlice(m.States(), func(int) float64 { return float64(drawInt(low, high)) * valueUnit })
}

// drawStateSubset draws the states of m in which an input is perturbed: one state, the second half, or all.
func drawStateSubset(m *mdp.Model, rng *rand.Rand) []int {
	states := xslices.ListIndices(m.States())
	return chooseElement(rng, states[len(states)-1:], states[:1], []int{rng.IntN(len(states))}, states[len(states)/2:], states)
}

// drawSmallProbability draws a probability in [5e-13, 5e-3] that a solver may wrongly treat as 0.
func drawSmallProbability(rng *rand.Rand) float64 { return 0.5 * math.Pow10(-2-rng.IntN(11)) }

// drawAdversarialPolicy is like DrawPolicy, but with probability 1/2 returns a perturbation of a deterministic or uniform policy.
func (spec caseSpec) drawAdversarialPolicy(m *mdp.Model) mdp.Policy {
	rng, allowStochastic := spec.NewRand(), spec.contract.Accepts.StochasticPolicies
	if !allowStochastic || rng.IntN(2) == 0 {
		return spec.DrawPolicy(m, allowStochastic)
	}
	pi, perturbation, perturbationWeight := spec.DrawPolicy(m, false), mdp.Uniform(m), chooseElement(rng, 1, drawSmallProbability(rng), drawSmallProbability(rng))
	if rng.IntN(3) == 0 {
		pi, perturbation = perturbation, pi
	}
	for _, s := range drawStateSubset(m, rng) {
		floats.AddScaled(pi[s], perturbationWeight, perturbation[s])
		transform.NormalizeWeights(pi[s])
	}
	return pi
}

// drawAdversarialStartDistribution is like DrawStartDistribution, but with probability 1/2 returns a point mass, a near point mass or a nearly uniform distribution.
func (spec caseSpec) drawAdversarialStartDistribution(m *mdp.Model) []float64 {
	rng := spec.NewRand()
	if rng.IntN(2) == 0 {
		return spec.DrawStartDistribution(m)
	}
	baseWeight := chooseElement(rng, 0, 0, drawSmallProbability(rng), drawSmallProbability(rng), 1/drawSmallProbability(rng))
	weights := slices.Repeat([]float64{baseWeight}, m.States())
	weights[drawStateSubset(m, rng)[0]]++
	return transform.NormalizeWeights(weights)
}

// drawAdversarialValues is like DrawValues, but may add an offset of up to 1e9 times the magnitude, or sentinels for −∞ below −1e6.
func (spec caseSpec) drawAdversarialValues(m *mdp.Model) []float64 {
	rng, v := spec.NewRand(), spec.DrawValues(m)
	switch variantIndex := rng.IntN(8); {
	case variantIndex < 2 && !spec.isFloat32():
		floats.AddConst(max(certificate.ComputeMaxNorm(v), m.Stats().MaxReward)*chooseElement(rng, 1e3, 1e6, 1e9)*chooseSign(rng), v)
	case variantIndex == 2:
		sentinel := -chooseElement(rng, 1e6, 1e10, 1e20, 1e32)
		for _, s := range drawStateSubset(m, rng) {
			v[s] = sentinel * (2 + rng.Float64())
		}
	}
	return v
}
