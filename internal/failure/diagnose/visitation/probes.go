package visitation

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// probeCount is the number of queries of [DrawProbes]. Each optional feature occurs in a third of them, or in half.
const probeCount = 12

// DrawProbes returns random queries with a policy for each step, and with the features that accepts includes.
// The state count, the action count and the horizon of a query differ, so that no two axes can be confused.
func DrawProbes(accepts mdp.Accepts) []*mdp.Query {
	d := probeSampler{rand.New(rand.NewPCG(1, 0)), accepts.WithDefaults()}
	return xslices.Map(xslices.ListIndices(probeCount), d.drawQuery)
}

type probeSampler struct {
	rng     *rand.Rand
	accepts mdp.Accepts
}

func (d probeSampler) drawDistribution(length int) []float64 {
	return transform.NormalizeWeights(xslices.Map(make([]int, length), func(int) float64 { return 0.1 + d.rng.Float64() }))
}

func (d probeSampler) drawQuery(index int) *mdp.Query {
	m := d.drawModel(index)
	q := &mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Model: m, Start: d.drawDistribution(m.States()), Horizon: 5 + index%2}
	for range q.Horizon {
		pi := mdp.Uniform(m)
		for _, row := range pi {
			for a, weight := range d.drawDistribution(len(row)) {
				row[a] *= weight
			}
			if transform.NormalizeWeights(row); !d.accepts.StochasticPolicies {
				transform.SetOneHotAtMax(row)
			}
		}
		q.Policies = append(q.Policies, pi)
	}
	return q
}

func (d probeSampler) drawModel(index int) *mdp.Model {
	const actionCount = 2
	stateCount, reward := min(3+index%2, d.accepts.MaxStates), 1.0
	if !d.accepts.RewardSign.Allows(reward) {
		reward = -reward
	}
	t := mdp.Table{Gamma: max(d.accepts.GammaMin, min(0.85-0.05*float64(index%4), d.accepts.GammaMax)), States: make([][]mdp.Action, stateCount)}
	for s := range t.States {
		for range actionCount {
			t.States[s] = append(t.States[s], mdp.Action{Outcomes: d.drawOutcomes(index, stateCount, reward)})
		}
	}
	switch {
	case index%3 == 1:
		t.States[stateCount-1] = slices.Repeat([]mdp.Action{mdp.Sure(0, stateCount-1)}, actionCount)
	case index%3 == 2 && d.accepts.UnavailableActions:
		t.States[0][0] = mdp.Action{}
	}
	return t.MustModel()
}

// drawOutcomes returns the outcomes of one action of the probe with index.
func (d probeSampler) drawOutcomes(index, stateCount int, reward float64) (outcomes []mdp.Outcome) {
	successors := d.rng.Perm(stateCount)[:min(2+d.rng.IntN(2), stateCount)]
	slices.Sort(successors)
	if index%3 == 0 && d.accepts.RepeatedSuccessors {
		successors = append(successors, successors[0])
	}
	for i, p := range d.drawDistribution(len(successors)) {
		isTerminated := index%4 >= 2 && d.accepts.Termination == mdp.TerminationAny && d.rng.IntN(3) == 0
		outcomes = append(outcomes, mdp.Outcome{State: successors[i], Prob: p, Reward: reward, Terminated: isTerminated})
	}
	return outcomes
}
