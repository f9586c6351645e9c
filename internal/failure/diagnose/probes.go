package diagnose

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A probeGenerator generates the queries of one op that confirm or refute hypotheses. Its random seeds are fixed.
type probeGenerator struct {
	contract mdp.Contract
	op       mdp.Op
	sizes    []modelSize // if not empty, the only sizes of generic probes

	rewardScale    float64 // if not 0, replaces the default of computeRewardScale
	isEpisodicOnly bool    // the solver may not converge on other generic probes
}

// A modelSpec holds the parameters of a random model.
type modelSpec struct {
	stateCount, actionCount int
	rewardScale             float64
	rewardSign              mdp.RewardSign
	isEpisodic              bool // every action can lead to a state of higher index, and the last state is terminal
	isAcyclic               bool // every outcome leads to a state of higher index; requires isEpisodic
	hasAbsorbingState       bool // the last state is absorbing, with a nonzero reward
	isDeterministic         bool
	hasNoTermination        bool
	hasAllActions           bool
	hasPlainRows            bool // no successor is repeated, and the outcomes of an action have equal rewards
}

// generateGenericProbes returns queries on random asymmetric models with at most 5 states and noninteger rewards, so that two
// hypotheses do not agree by coincidence. About a quarter of the models belong to each of modelClasses, so each of several faults
// occurs alone in some. Episodic models come first, since a solver that omits γ still converges on them. Under g.isEpisodicOnly
// the first two thirds are acyclic, since even an expanding operator converges on those.
func (g probeGenerator) generateGenericProbes() (probes []*mdp.Query) {
	const modelCount = 48
	rng, accepts := rand.New(rand.NewPCG(1, 0)), g.contract.Accepts
	var ranks [6][]int // the random order in which the models receive each property
	for i := range ranks {
		ranks[i] = rng.Perm(modelCount)
	}
	for i := range modelCount {
		getQuarter := func(property int) int { return 4 * ranks[property][i] / modelCount }
		spec := modelSpec{
			stateCount: min(3+i%3, accepts.MaxStates), actionCount: []int{1, 2, 3, 3 + i%3}[getQuarter(0)], rewardScale: g.computeRewardScale(),
			rewardSign:      []mdp.RewardSign{mdp.Nonnegative, mdp.Nonpositive, mdp.AnySign, mdp.AnySign}[getQuarter(1)],
			isEpisodic:      i < modelCount*3/8 || g.isEpisodicOnly || !accepts.SupportsAny(mdp.Criterion.IsContraction),
			isDeterministic: getQuarter(2) == 0, hasNoTermination: getQuarter(3) == 0 && accepts.Objective != mdp.MustEnd, hasPlainRows: getQuarter(4) == 0,
		}
		spec.isAcyclic = g.isEpisodicOnly && i < modelCount*2/3
		spec.hasAbsorbingState = !spec.isEpisodic && getQuarter(5) == 0
		if len(g.sizes) > 0 {
			size := g.sizes[i%len(g.sizes)]
			spec.stateCount, spec.actionCount = size[0], size[1]
		}
		if i%7 == 6 && accepts.MaxReward == 0 && !g.isRegularized() {
			spec.rewardScale *= 100 // exposes errors in the low-order digits
		}
		t := g.drawTable(spec, rng)
		if i%4 >= 2 {
			transform.ReverseStates(t)
		}
		probes = append(probes, g.drawQuery(t, rng))
	}
	return probes
}

// generateSizeProbes returns a query on a random episodic model of each of sizes. The models have few features, so that only the size varies.
func (g probeGenerator) generateSizeProbes(sizes []modelSize) []*mdp.Query {
	rng := rand.New(rand.NewPCG(1, 0))
	return xslices.Map(sizes, func(size modelSize) *mdp.Query {
		return g.drawQuery(g.drawTable(modelSpec{stateCount: size[0], actionCount: size[1], rewardScale: 1, rewardSign: mdp.Nonnegative, isDeterministic: true, hasNoTermination: g.contract.Accepts.Objective != mdp.MustEnd, isEpisodic: true, hasPlainRows: true}, rng), rng)
	})
}

// generateSelfLoopProbes returns queries on two self-loops with one action and dyadic numbers, which few faults other
// than a stopping rule affect. Some stop the iteration at the first sweep, under a rule on the span or on the signed change.
func (g probeGenerator) generateSelfLoopProbes() (probes []*mdp.Query) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, gamma := range []float64{0.5, 0.75, 0.875, 0.9375} {
		for _, rewards := range [][2]float64{{1, 1}, {-1, -2}, {1, 2}, {-1, 2}} {
			probes = append(probes, g.drawQuery(mdp.Table{Gamma: g.clampGamma(gamma), States: [][]mdp.Action{
				{mdp.Sure(g.toAcceptedSign(rewards[0]*g.computeRewardScale()), 0)},
				{mdp.Sure(g.toAcceptedSign(rewards[1]*g.computeRewardScale()), 1)},
			}}, rng))
		}
	}
	return probes
}

// generateNearTieProbes returns queries that choose, in both action orders, between two self-loops whose rewards have a relative
// difference from 3e-12 to 0.3. Every iterate ranks the two correctly, so only a tie tolerance causes a suboptimal choice.
func (g probeGenerator) generateNearTieProbes() (probes []*mdp.Query) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, reward := range []float64{g.toAcceptedSign(1), g.toAcceptedSign(1e4)} {
		for exponent := -12; exponent < 0; exponent++ {
			higherReward := reward + 3*math.Abs(reward)*math.Pow10(exponent)
			probes = append(probes, g.drawQuery(mdp.Table{Gamma: g.clampGamma(0.5), States: [][]mdp.Action{
				{mdp.Sure(reward, 2), mdp.Sure(reward, 3)},
				{mdp.Sure(reward, 3), mdp.Sure(reward, 2)},
				{mdp.Sure(reward, 2), mdp.Sure(reward, 2)},
				{mdp.Sure(higherReward, 3), mdp.Sure(higherReward, 3)},
			}}, rng))
		}
	}
	return probes
}

// generateRareOutcomeProbes returns queries that reach a reward of 1000 times the reward scale with a probability from 9e-14 to 0.045.
// Value iteration converges on each in two sweeps, so the stopping rule adds no error.
func (g probeGenerator) generateRareOutcomeProbes() (probes []*mdp.Query) {
	rng := rand.New(rand.NewPCG(1, 0))
	for exponent := -13; exponent < -1; exponent++ {
		for _, prob := range []float64{0.9 * math.Pow10(exponent), 4.5 * math.Pow10(exponent)} {
			probes = append(probes, g.drawQuery(mdp.Table{Gamma: g.clampGamma(0.5), States: [][]mdp.Action{
				{{To: []mdp.Transition{{State: 1, Prob: prob}, {State: 2, Prob: 1 - prob}}}},
				{mdp.Sure(g.toAcceptedSign(1000*g.computeRewardScale()), 2)},
				{mdp.Sure(0, 2)},
			}}, rng))
		}
	}
	return probes
}

// listNeighbors returns the query of failure with other rewards and, unless γ is 0 or 1, other discounts. The neighbors
// confirm a cause that affects only models with the structure of the failed model.
func listNeighbors(failure Exchange) (probes []*mdp.Query) {
	if failure.Measured == nil || !IsSmallQuery(failure.Query) {
		return nil
	}
	for _, factors := range [][2]float64{{1.0703, 1}, {0.9311, 1.13}, {0.7717, 1.41}, {1.3179, 0.93}} {
		q, gamma := failure.Query.Clone(), failure.Query.Model.Gamma()
		if gamma > 0 && factors[1] != 1 {
			gamma = max(gamma/2, 1-factors[1]*(1-gamma))
		}
		if m, err := transform.MapRewards(q.Model, gamma, func(reward float64) float64 { return factors[0] * reward }); err == nil {
			q.Model = m
			probes = append(probes, q)
		}
	}
	return probes
}

// clampGamma returns the accepted discount that is closest to gamma.
func (g probeGenerator) clampGamma(gamma float64) float64 {
	return max(g.contract.Accepts.GammaMin, min(gamma, g.contract.Accepts.GammaMax))
}

// computeRewardScale returns a reward magnitude of at least 8 and at least 1e4 times the claimed Epsilon and PrintError,
// so that a stopping rule adds little relative error, unless the contract limits the rewards.
// Under a regularizer, the action gaps are comparable to the temperature instead.
func (g probeGenerator) computeRewardScale() float64 {
	claims := g.contract.GetClaims(g.op)
	rewardScale := max(8, 1e4*claims.Epsilon, 1e4*claims.PrintError)
	if g.isRegularized() {
		rewardScale = g.computeMeanTemperature() / 4
	}
	return min(cmp.Or(g.rewardScale, rewardScale), cmp.Or(g.contract.Accepts.MaxReward/16, math.Inf(1)))
}

// toAcceptedSign returns reward, negated if the solver does not accept its sign.
func (g probeGenerator) toAcceptedSign(reward float64) float64 {
	if g.contract.Accepts.RewardSign.Allows(reward) {
		return reward
	}
	return -reward
}

// drawTable returns a random model that uses every model feature that the solver accepts and spec allows.
func (g probeGenerator) drawTable(spec modelSpec, rng *rand.Rand) mdp.Table {
	accepts, lastState := g.contract.Accepts, spec.stateCount-1
	meanReward := []float64{-4, 0, 3}[rng.IntN(3)]
	drawReward := func() float64 {
		reward := spec.rewardScale * (meanReward + 3*rng.NormFloat64())
		if !spec.rewardSign.Allows(reward) {
			reward = -reward
		}
		return g.toAcceptedSign(reward)
	}
	if spec.hasNoTermination {
		accepts.Termination = mdp.TerminationNone
	}
	t := mdp.Table{Gamma: g.clampGamma(0.35 + 0.45*rng.Float64()), Objective: accepts.Objective, States: make([][]mdp.Action, spec.stateCount)}
	for s := range spec.stateCount {
		reward := drawReward()
		for a := range spec.actionCount {
			if accepts.Rewards != mdp.RewardsOnStates {
				reward = drawReward()
			}
			var outcomes []mdp.Outcome
			for _, successor := range g.drawSuccessors(spec, s, rng) {
				isTerminated := accepts.Termination == mdp.TerminationAny && rng.IntN(4) == 0 ||
					accepts.Termination != mdp.TerminationNone && spec.isEpisodic && successor == lastState
				outcomes = append(outcomes, mdp.Outcome{State: successor, Prob: 0.2 + rng.Float64(), Reward: reward, Terminated: isTerminated})
				if accepts.Rewards == mdp.RewardsOnTransitions && !spec.hasPlainRows {
					reward = drawReward()
				}
			}
			if spec.isEpisodic && s == lastState {
				outcomes = []mdp.Outcome{{State: lastState, Prob: 1, Terminated: accepts.Termination != mdp.TerminationNone}}
			}
			if accepts.UnavailableActions && !spec.hasAllActions && a > 0 && rng.IntN(5) == 0 {
				outcomes = nil
			}
			t.States[s] = append(t.States[s], mdp.Action{Outcomes: transform.NormalizeRow(outcomes)})
		}
	}
	return t
}

func (g probeGenerator) drawSuccessors(spec modelSpec, s int, rng *rand.Rand) []int {
	lastState := spec.stateCount - 1
	if spec.hasAbsorbingState && s == lastState {
		return []int{lastState}
	}
	successors := rng.Perm(spec.stateCount)
	if spec.isAcyclic && s < lastState {
		successors = filter(successors, func(successor int) bool { return successor > s })
	}
	successors = successors[:min(len(successors), 2+rng.IntN(2))]
	if spec.isDeterministic {
		successors = successors[:1]
	}
	if spec.isEpisodic && s < lastState && slices.Max(successors) <= s {
		successors[rng.IntN(len(successors))] = s + 1 + rng.IntN(lastState-s)
	}
	if g.contract.Accepts.RepeatedSuccessors && !spec.hasPlainRows && !spec.isDeterministic && rng.IntN(4) == 0 {
		successors = append(successors, successors[0])
	}
	return successors
}

// drawQuery returns a query of g.op on the model t, with random inputs.
func (g probeGenerator) drawQuery(t mdp.Table, rng *rand.Rand) *mdp.Query {
	if g.isRegularized() && t.Temperature == 0 {
		t.Regularization = mdp.Regularization{Temperature: g.drawTemperature(rng), Regularizer: g.contract.Accepts.Regularizer}
	}
	m := t.MustModel()
	values := make([]float64, m.States())
	for s := range values {
		if !m.IsAbsorbing(s) {
			values[s] = 5 * g.computeRewardScale() * rng.NormFloat64()
		}
	}
	q := transform.NewQuery(g.op, m, transform.InputSource{
		IncludeOptional: func() bool { return rng.IntN(2) == 0 },
		Policy:          func() mdp.Policy { return g.drawPolicy(m, rng) },
		Values:          func() []float64 { return slices.Clone(values) },
		Distribution: func() []float64 {
			return transform.NormalizeWeights(xslices.Map(values, func(float64) float64 { return 0.2 + rng.Float64() }))
		},
		Scalar: func(input mdp.Input) float64 {
			if input.Kind == mdp.KindStepCount {
				return float64(2 + rng.IntN(3))
			}
			return input.Samples[rng.IntN(len(input.Samples))]
		},
	})
	return transform.RestrictInputs(q, g.contract.Accepts)
}

func (g probeGenerator) drawPolicy(m *mdp.Model, rng *rand.Rand) mdp.Policy {
	pi := mdp.Uniform(m)
	for _, actionProbs := range pi {
		for a := range actionProbs {
			actionProbs[a] *= 0.2 + rng.Float64()
		}
		if !g.contract.Accepts.StochasticPolicies {
			transform.SetOneHotAtMax(actionProbs)
		}
		transform.NormalizeWeights(actionProbs)
	}
	return pi
}
