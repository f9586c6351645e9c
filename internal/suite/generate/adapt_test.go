package generate

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

func TestAdaptRewardsPreservesAdvantages(t *testing.T) {
	accepts := mdp.Accepts{Rewards: mdp.RewardsOnStates, RewardSign: mdp.Nonpositive, UnavailableActions: true, RepeatedSuccessors: true}.WithDefaults()
	for seed := range 300 {
		originalQuery := &mdp.Query{Op: mdp.OpSolve, Model: DrawExample(seed, NewSpace(2, 0.5, 0.9).DrawModel)}
		adaptedQuery := adaptRewardsPreservingGaps(originalQuery, accepts)
		require.Empty(t, accepts.Refusal(adaptedQuery))
		computeAdvantages := func(m *mdp.Model) []float64 {
			advantages := reference.Advantage(m, must(reference.PolicyIteration(t.Context(), m)).Values)
			return slices.DeleteFunc(slices.Concat(advantages[:originalQuery.Model.States()]...), func(x float64) bool { return math.IsInf(x, -1) })
		}
		assert.InDeltaSlice(t, computeAdvantages(originalQuery.Model), computeAdvantages(adaptedQuery.Model), 1e-11*originalQuery.Model.Stats().MaxReward)
	}
}

func TestAdaptFixtureKeepsRewardsDistinct(t *testing.T) {
	countDistinctRewards := func(q *mdp.Query) int {
		return len(slices.Compact(slices.Sorted(slices.Values(q.Model.Sparse().Reward))))
	}
	for _, sign := range []mdp.RewardSign{mdp.Nonnegative, mdp.Nonpositive} {
		c := mdp.Contract{Ops: solveOps, Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}}
		c.Accepts = mdp.Accepts{GammaMin: 1, Undiscounted: mdp.Unbounded, RewardSign: sign}.WithDefaults()
		var fixtureNames []string
		for _, f := range fixtures.All() {
			for _, q := range (totalPlanner{}).adaptFixture(f, c) {
				assert.Equal(t, countDistinctRewards(f.Query), countDistinctRewards(q), "%s with %s rewards", f.Name, sign)
				fixtureNames = append(fixtureNames, f.Name)
			}
		}
		assert.Contains(t, fixtureNames, "undiscounted/endless-loss") // its state 0 has the rewards 1 and −1
	}
}

func TestLongFormPreservesValues(t *testing.T) {
	accepts := mdp.Accepts{Rewards: mdp.RewardsOnTransitions, Termination: mdp.TerminationAny}.WithDefaults()
	terminationAndOutcomeRewardCount := 0
	for seed := range 300 {
		shortFormQuery := &mdp.Query{Op: mdp.OpSolve, Model: makeStateTerminal(DrawExample(seed, NewSpace(5, 0.5, 0.9).drawTable), 0).MustModel()}
		longFormQuery := convertToLongForm(shortFormQuery, accepts, newNamedRand(fmt.Sprint(seed)))
		expected := must(reference.PolicyIteration(t.Context(), shortFormQuery.Model))
		actual := must(reference.PolicyIteration(t.Context(), longFormQuery.Model))
		assert.InDeltaSlice(t, expected.Values, actual.Values, 1e-12*shortFormQuery.Model.Stats().MaxReward)
		if longFormQuery.DependsOnTermination() && longFormQuery.Model.Stats().HasOutcomeRewards {
			terminationAndOutcomeRewardCount++
		}
	}
	assert.Greater(t, terminationAndOutcomeRewardCount, 10)
}

func TestSplitTransitionSumsExactly(t *testing.T) {
	for _, probability := range []float64{1, 0.1, 1.0 / 3, 1e-9} {
		for _, partCount := range []int{3, 130, 2100} {
			parts, sum := splitTransition([]mdp.Transition{{Prob: probability}}, partCount, newNamedRand("split")), 0.0
			for _, part := range parts {
				sum += part.Prob
			}
			assert.Len(t, parts, partCount)
			assert.InDelta(t, probability, sum, 0)
		}
	}
}
