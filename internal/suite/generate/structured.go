package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A rewardFunc returns the reward of action a in state s, with magnitude at most maxStructuredReward.
type rewardFunc func(s, a, stateCount int, rng *rand.Rand) float64

const (
	maxStructuredReward = 9

	// minStructuredDiscount is the lowest discount to which the work budget reduces a structured model.
	minStructuredDiscount = 0.5
)

// isGoal selects every 40th state, since policy iteration takes one iteration for each step of the path to a goal.
func isGoal(s, stateCount int) bool { return (stateCount-1-s)%40 == 0 }

var rewardFuncs = []rewardFunc{
	func(_, _, _ int, rng *rand.Rand) float64 { return 9 * rng.Float64() },
	func(_, _, _ int, rng *rand.Rand) float64 { return 18*rng.Float64() - 9 },
	func(s, a, stateCount int, _ *rand.Rand) float64 { // holding costs
		return -8*float64(s)/float64(stateCount) - float64(a%2)
	},
	func(s, _, stateCount int, _ *rand.Rand) float64 { // goal rewards
		if isGoal(s, stateCount) {
			return 9
		}
		return 0
	},
	func(s, a, stateCount int, _ *rand.Rand) float64 { // step costs
		if isGoal(s, stateCount) {
			return 0
		}
		return -1 - float64(a)/8
	},
	func(s, a, _ int, _ *rand.Rand) float64 { return float64((s*s+3*a*(s+1))%7) - 2 },
}

// The levels of the factors of a structured case.
var (
	structuredStateCounts = countLevels{
		{4, 12}, {13, 20}, {21, 32}, {33, 50}, {51, 64}, {65, 100}, {101, 130}, {131, 200}, {201, 300}, {301, 600}, {990, 1000},
	}
	structuredBudgetFactors     = [levelCount]float64{0.3, 0.3, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 2, 5}
	structuredSlipProbabilities = []float64{0, 0.1, 0.2, 1.0 / 3, 0.5}
)

// drawStructuredQuery is the [designFunc] that combines the topologies with state counts, rewards and discounts.
func drawStructuredQuery(spec caseSpec, row *designRow, stateCountLevels countLevels, rng *rand.Rand) *mdp.Query {
	topology, drawReward := topologies[row.drawNextLevel()], rewardFuncs[row.drawNextLevel()%len(rewardFuncs)]
	stateCount := spec.resampleStateCount(stateCountLevels[row.drawNextLevel()].drawCount(rng), rng)
	slipProbability, budgetFactor := structuredSlipProbabilities[row.drawNextLevel()%len(structuredSlipProbabilities)], structuredBudgetFactors[row.drawNextLevel()]
	if spec.op == mdp.OpLP {
		stateCount = min(stateCount, 3*maxLPStateCount/topology.actionCount)
	}
	t := buildTable(0, stateCount, spec.limitActionCount(stateCount, topology.actionCount), func(s, a int) mdp.Action {
		return mdp.Action{Reward: drawReward(s, a, stateCount, rng), To: topology.buildRow(s, a, stateCount, slipProbability)}
	})
	if row.drawNextLevel() < 3 {
		makeStateTerminal(t, stateCount-1)
	}
	if row.drawNextLevel() < 8 || !spec.contract.Accepts.RepeatedSuccessors {
		for _, action := range iterateActions(t.States...) {
			action.To = mergeTransitions(action.To)
		}
	}
	if row.drawNextLevel() < 4 {
		perturbRows(t, rng)
	}
	if row.drawNextLevel() < 4 {
		shuffleTable(t, rng)
	}
	encodings[row.drawNextLevel()%len(encodings)].encodeTable(t, spec.contract.Accepts, rng)
	return spec.drawQuery(spec.buildModelWithinBudget(t, crossedDiscounts[row.drawNextLevel()], budgetFactor*computeWorkBudget(stateCount)))
}

// perturbRows moves a probability of 4e-9 to 1e-6 in each stochastic row of t, either to its last successor or to a new distant state.
func perturbRows(t mdp.Table, rng *rand.Rand) {
	stateCount, addsDistantSuccessors, movedProbability := len(t.States), rng.IntN(2) == 0, chooseElement(rng, 1e-6, 1e-7, 4e-9)
	for s, action := range iterateActions(t.States...) {
		if distantState := (s + stateCount/2) % stateCount; addsDistantSuccessors && !hasSuccessor(action.To, distantState) && action.To[0].Prob < 1 {
			action.To = append(action.To, mdp.Transition{State: distantState})
		}
		if len(action.To) > 1 {
			moveProbability(action.To, 0, len(action.To)-1, movedProbability)
		}
	}
}

// buildModelWithinBudget scales the rewards of t and selects the highest discount, up to targetGamma, at which the work of value
// iteration is within workBudget. It prefers a higher discount to a larger reward unit. If the lowest accepted discount is too high, it adds termination.
func (spec caseSpec) buildModelWithinBudget(t mdp.Table, targetGamma, workBudget float64) *mdp.Model {
	if !spec.getClaims().UsesEpsilon() {
		workBudget *= 4 // most solvers with exact claims are direct methods
	}
	if accepts := spec.contract.Accepts; accepts.Rewards == mdp.RewardsOnStates || accepts.RewardSign != mdp.AnySign {
		t = adaptTable(t, accepts).Table() // first, since the optimal policy may then stop terminating
	}
	buildModel := func(rewardUnit float64) *mdp.Model {
		return must(transform.MapRewards(t.MustModel(), spec.gamma, func(reward float64) float64 { return rewardUnit * reward }))
	}
	maxGamma := max(targetGamma, minStructuredDiscount)
	spec.gamma = spec.clampDiscount(maxGamma)
	m := buildModel(spec.findNearestRewardUnit(typicalScale))
	maxSweepCount := workBudget / feasibility.EstimateSweepWork(float64(m.States()), float64(m.States()*m.Actions()), float64(len(m.Sparse().Next)))
	// Under a regularizer, the optimal policy may avoid termination.
	if (isTerminal(t, 0) || isTerminal(t, m.States()-1)) && !spec.contract.Accepts.IsRegularized() && spec.convergesWithinSweepLimit(m, maxSweepCount) {
		return m
	}
	for _, gamma := range []float64{targetGamma, 0.999, 0.99, 0.97, 0.95, 0.9, 0.8, 0.7, minStructuredDiscount} {
		spec.gamma = spec.clampDiscount(min(gamma, maxGamma))
		for _, rewardUnit := range []float64{spec.findNearestRewardUnit(typicalScale), spec.computeMinRewardUnit()} {
			if spec.gamma <= minStructuredDiscount || spec.estimateSweepCount(maxStructuredReward*rewardUnit, spec.gamma) <= maxSweepCount {
				return buildModel(rewardUnit)
			}
		}
	}
	for _, action := range iterateActions(t.States...) {
		if !isUnavailable(*action) {
			action.To = mergeTransitions(addTermination(action.To, computeContinuationProbability(minStructuredDiscount, spec.gamma)))
		}
	}
	makeStateTerminal(t, 0)
	return buildModel(spec.findNearestRewardUnit(typicalScale))
}

// isTerminal reports whether every available action of state s has reward 0 and a self-loop.
func isTerminal(t mdp.Table, s int) bool {
	return !slices.ContainsFunc(t.States[s], func(action mdp.Action) bool {
		return action.Reward != 0 || !isUnavailable(action) && !hasSuccessor(action.To, s)
	})
}
