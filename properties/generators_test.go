package properties

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

func holdsForAllActions(m *mdp.Model, predicate func(s int, a mdp.Action) bool) bool {
	for s, actions := range m.Table().States {
		if slices.ContainsFunc(actions, func(a mdp.Action) bool { return a.To != nil && !predicate(s, a) }) {
			return false
		}
	}
	return true
}

func holdsForAllTransitions(m *mdp.Model, predicate func(sourceState, nextState int) bool) bool {
	return m.States() > 2 && holdsForAllActions(m, func(s int, a mdp.Action) bool {
		return !slices.ContainsFunc(a.To, func(transition mdp.Transition) bool { return !predicate(s, transition.State) })
	})
}

// computeMinActionGap returns the minimum over states of the difference between the two largest
// optimal action values.
func computeMinActionGap(t *testing.T, m *mdp.Model) float64 {
	t.Helper()
	exactModel, minGap := oracle.Exact(m), math.Inf(1)
	v, _, err := exactModel.Optimal(t.Context())
	require.NoError(t, err)
	for _, row := range exactModel.Advantage(v) {
		var actionGaps []float64
		for _, exactAdvantage := range row {
			if exactAdvantage != nil {
				advantage, _ := exactAdvantage.Float64()
				actionGaps = append(actionGaps, -advantage)
			}
		}
		if slices.Sort(actionGaps); len(actionGaps) > 1 {
			minGap = min(minGap, actionGaps[1])
		}
	}
	return minGap
}

func TestEdgeCaseCoverage(t *testing.T) {
	const drawCount = 2000
	edgeCaseCounts := map[string]int{}
	for seed := range drawCount {
		m := Models().Example(seed)
		stateCount, stats, minGap := m.States(), m.Stats(), computeMinActionGap(t, m)
		startDistribution, pi := Starts(m).Example(seed), Policies(m).Example(seed)
		for edgeCase, isPresent := range map[string]bool{
			"one state": stateCount == 1, "one action": m.Actions() == 1, "more actions than states": m.Actions() > stateCount, "maximum size": stateCount == 6 && m.Actions() == 4,
			"deterministic": stateCount > 2 && stats.MaxRowLength == 1, "sparse": stats.MaxRowLength > 1 && stats.MaxRowLength < stateCount,
			"dense":        stateCount > 2 && holdsForAllActions(m, func(_ int, a mdp.Action) bool { return len(a.To) == stateCount }),
			"periodic":     holdsForAllTransitions(m, func(sourceState, nextState int) bool { return (sourceState+nextState)%2 == 1 }),
			"absorbing":    holdsForAllTransitions(m, func(sourceState, nextState int) bool { return nextState >= sourceState }),
			"disconnected": holdsForAllTransitions(m, func(sourceState, nextState int) bool { return (sourceState+nextState)%2 == 0 }),
			"ties":         minGap == 0 && stats.MinReward < stats.MaxReward, "near ties": minGap > 0 && minGap < 1e-5*stats.MaxReward,
			"unavailable actions": stats.HasUnavailableActions,
			"repeated successors": m.HasRepeatedSuccessors(),
			"γ = 0":               m.Gamma() == 0, "γ near 1": m.Gamma() > 0.9999,
			"zero rewards": stats.MaxReward == 0 && stateCount > 1, "very small rewards": stats.MaxReward > 0 && stats.MaxReward < 1e-8, "very large rewards": stats.MaxReward >= 1e9,
			"constant rewards": stateCount > 2 && stats.MaxReward > 0 && holdsForAllActions(m, func(_ int, a mdp.Action) bool { return a.Reward == stats.MaxReward }),
			"negative rewards": stateCount > 2 && holdsForAllActions(m, func(_ int, a mdp.Action) bool { return a.Reward < 0 }),
			"start with zeros": slices.Min(startDistribution) == 0, "start with full support": stateCount > 2 && slices.Min(startDistribution) > 0,
			"stochastic policy": !pi.IsDeterministic(), "deterministic policy": m.Actions() > 1 && pi.IsDeterministic(),
		} {
			if edgeCaseCounts[edgeCase] += 0; isPresent {
				edgeCaseCounts[edgeCase]++
			}
		}
	}
	for edgeCase, occurrenceCount := range edgeCaseCounts {
		assert.GreaterOrEqual(t, occurrenceCount, drawCount/200, edgeCase)
	}
}

func TestGeneratorOptions(t *testing.T) {
	accepts := mdp.Accepts{GammaMin: 0.3, GammaMax: 0.99, MaxStates: 8}
	rapid.Check(t, func(t *rapid.T) {
		m := Models(States(7, 9), Actions(2, 2), Gamma(0, 0.6), Within(accepts)).Draw(t, "model")
		require.True(t, m.States() >= 7 && m.Actions() == 2 && m.Gamma() <= 0.6)
		q := &mdp.Query{Op: mdp.OpBackup, Model: m, Policy: DeterministicPolicies(m).Draw(t, "policy"), Values: Values(m).Draw(t, "v")}
		require.NoError(t, q.Validate())
		require.Empty(t, mdp.Contract{Ops: mdp.Ops(), Accepts: accepts}.Refusal(q))

		startDistribution := Starts(m).Draw(t, "start")
		d := Occupancies(m, startDistribution).Draw(t, "d")
		require.Less(t, floats.Norm(reference.FlowResidual(m, d, startDistribution), 1), 1e-13)
		require.GreaterOrEqual(t, slices.Min(slices.Concat(d...)), 0.0)
	})
	assert.Panics(t, func() { Models(Gamma(0, 1)) })
}
