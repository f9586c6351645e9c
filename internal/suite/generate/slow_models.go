package generate

import (
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
)

// The models in this file take value iteration many sweeps, or policy iteration many iterations.

const (
	maxTwoActionStateCount = 300 // with more states, buildEnclosingTable omits the second action, which adds 50% to the work
	slowDenseSweepCount    = 900
	maxFirstStateRate      = 0.9 // the maximum convergence rate of state 0 in buildSlowFirstStateTable
)

// A slowStateSpec describes a state that has a self-loop with reward and continuationProbability, and otherwise terminates.
// The preceding state chooses between entering it and terminating with exitReward.
type slowStateSpec struct{ reward, continuationProbability, exitReward float64 }

// buildEnclosingTable returns a model with state at one of its highest indices. State 0 is terminal. State 1 has larger
// initial residuals and converges faster, which masks state at first. The other states terminate in one step.
func (state slowStateSpec) buildEnclosingTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	slowStateIndex, actionCount := stateCount-1-rng.IntN(stateCount/4+1), 2
	if spec.op == mdp.OpEvaluate || stateCount > maxTwoActionStateCount && spec.getClaims().Values != mdp.None {
		actionCount = 1
	}
	return buildTable(spec.gamma, stateCount, actionCount, func(s, a int) mdp.Action {
		switch {
		case stateCount == 1:
			return mdp.Sure(state.reward, 0)
		case s == 0:
			return mdp.Sure(0, 0)
		case s == slowStateIndex:
			return mdp.Action{Reward: state.reward, To: addTermination(buildDeterministicRow(s), state.continuationProbability)}
		case s == slowStateIndex-1 && a == 0:
			return mdp.Sure(state.exitReward, 0)
		case s == slowStateIndex-1:
			return mdp.Sure(0, slowStateIndex)
		case s == 1:
			return mdp.Action{Reward: min(100, 1/(1-state.continuationProbability*spec.gamma)) * state.reward, To: buildSlipRow(s, 0, 0.5)}
		}
		return mdp.Sure(state.reward/float64(1+(s+a)%3), 0)
	})
}

// computeSlowRate returns a convergence rate at which the error of a self-loop with reward still exceeds detectableError
// after sweepCount sweeps. That error is reward·rate^sweepCount/(1 − rate), and 1 − rate < 30/sweepCount.
func (spec caseSpec) computeSlowRate(sweepCount, reward, detectableError float64) float64 {
	return min(spec.gamma, math.Pow(min(4*detectableError/reward, 0.5)*min(30/sweepCount, 1), 1/sweepCount))
}

// newMinSweepsFunc returns the function that draws a model in which one value and one greedy action are incorrect after sweepCount sweeps.
func newMinSweepsFunc(sweepCount float64) sizedTableFunc {
	return func(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
		reward, sign := spec.findNearestRewardUnit(typicalScale), chooseSign(rng)
		maxReward := reward * max(100, min(sweepCount/10, 1/(1-spec.gamma))) // approximates exitReward
		detectableError := spec.computeDetectableError(stateCount, maxReward)
		if spec.getClaims().Values == mdp.None || spec.op == mdp.OpFiniteHorizon {
			detectableError += spec.estimateRoundingGap(maxReward) * math.Sqrt(float64(stateCount))
		}
		convergenceRate := spec.computeSlowRate(sweepCount, reward, detectableError)
		slowValue := spec.gamma * reward / (1 - convergenceRate)
		exitReward := slowValue - min(2*detectableError, slowValue/2)
		return slowStateSpec{sign * reward, computeContinuationProbability(convergenceRate, spec.gamma), sign * exitReward}.buildEnclosingTable(spec, stateCount, rng)
	}
}

// drawSmallSelfLoopTable draws a self-loop whose value is the smallest detectable error.
// A stopping threshold without the factor 1 − γ stops too early on it.
func drawSmallSelfLoopTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	selfLoopValue := spec.computeDetectableError(stateCount, 0)
	if spec.getClaims().Values == mdp.None {
		selfLoopValue = 2 * (selfLoopValue + spec.estimateRoundingGap(0)*math.Sqrt(float64(stateCount)))
	}
	if !spec.getClaims().UsesEpsilon() {
		selfLoopValue = max(selfLoopValue, 1e-9/(1-spec.gamma))
	}
	return slowStateSpec{selfLoopValue * (1 - spec.gamma), 1, selfLoopValue / 2}.buildEnclosingTable(spec, stateCount, rng)
}

// newRingFunc returns the function that builds a ring without a terminal state, whose error decays at the rate γ. For slipProbability 0 it is
// periodic. Under an ε claim it has fewer states and values proportional to the detectable error, so the sweep count is a small multiple of 1/(1−γ).
func newRingFunc(slipProbability float64) sizedTableFunc {
	return func(spec caseSpec, stateCount int, _ *rand.Rand) mdp.Table {
		rewardUnit := spec.findNearestRewardUnit(typicalScale)
		if spec.getClaims().UsesEpsilon() && spec.op != mdp.OpFiniteHorizon {
			spec.gamma = spec.clampDiscount(0.999)
			stateCount = 1 + stateCount/3
			rewardUnit = min(rewardUnit, 2*spec.computeDetectableError(stateCount, 0)*(1-spec.gamma))
		}
		return buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action {
			return mdp.Action{Reward: rewardUnit * float64(1+4*s/stateCount), To: mergeTransitions(buildRingRow(s, 1, stateCount, slipProbability))}
		})
	}
}

// drawSlowDenseTable draws dense rows that take slowDenseSweepCount sweeps, which is over ten million transitions at 109 states.
func drawSlowDenseTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	c := compositeSpec{stateCount: stateCount, actionCount: 1, rewardUnit: spec.findNearestRewardUnit(typicalScale), rewardStyle: positiveRewards}
	convergenceRate := spec.computeSlowRate(slowDenseSweepCount, 5*c.rewardUnit, spec.computeDetectableError(stateCount*stateCount, 10*c.rewardUnit))
	return c.drawBackgroundTable(spec.gamma, rng, func() []mdp.Transition {
		// The rows exclude the baseline state 1, which would shorten the episodes.
		return addTermination(denseRows.drawRow(stateCount-2, 2, stateCount, rng), computeContinuationProbability(convergenceRate, spec.gamma))
	})
}

// buildSlowFirstStateTable returns a model in which only the value of state 0 changes.
// If stateCount is above 1, its convergence rate is at most maxFirstStateRate.
func buildSlowFirstStateTable(spec caseSpec, stateCount int, _ *rand.Rand) mdp.Table {
	t := buildAbsorbingTable(spec.gamma, stateCount)
	t.States[0][0].Reward = spec.findNearestRewardUnit(typicalScale)
	if stateCount > 1 && spec.gamma > maxFirstStateRate {
		t.States[0][0].To = buildSlipRow(0, 1, 1-maxFirstStateRate)
	}
	return t
}

// drawCombinationLockTable returns a model that takes policy iteration one iteration for each state.
func drawCombinationLockTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	c := compositeSpec{stateCount: stateCount, actionCount: 2, rewardUnit: spec.findNearestRewardUnit(typicalScale)}
	if stateCount < 2 {
		return c.buildMinimalTable(spec.gamma, spec.gamma)
	}
	core := buildCombinationLock(spec.newCoreSpec(c, spec.gamma), stateCount-1, spec.gamma)
	return mdp.Table{Gamma: spec.gamma, States: append([][]mdp.Action{buildAbsorbingActions(0, c.actionCount)}, c.embedCore(core, 1, 1, rng)...)}
}

// buildSelfLoopChainTable returns a chain with self-loops, along which the errors of the states accumulate. The last state is terminal.
func buildSelfLoopChainTable(spec caseSpec, stateCount int, _ *rand.Rand) mdp.Table {
	return makeStateTerminal(buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action {
		return mdp.Action{Reward: spec.findNearestRewardUnit(typicalScale), To: buildAcyclicRow(s, 0, stateCount, 0.7)}
	}), stateCount-1)
}

// buildChainTable returns a deterministic chain from state 1 whose only reward is in the last state.
// The reward reaches state 1 after stateCount − 1 sweeps. State 0 is terminal.
func buildChainTable(spec caseSpec, stateCount int, _ *rand.Rand) mdp.Table {
	t := makeStateTerminal(buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action { return mdp.Sure(0, (s+1)%stateCount) }), 0)
	t.States[stateCount-1][0].Reward = 9 * spec.findNearestRewardUnit(typicalScale)
	return t
}

// drawUniformMixingTable draws uniform rows over all states, so each update has a small effect on every value.
// If spec.gamma > 0.95, that model requires too many sweeps, where a terminating dense model replaces it.
func drawUniformMixingTable(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table {
	if spec.gamma > 0.95 {
		return drawSlowDenseTable(spec, stateCount/2+1, rng)
	}
	return buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action {
		return mdp.Action{Reward: spec.computeMinRewardUnit() * float64(1+s%3), To: uniformRows.drawRow(stateCount, 0, stateCount, rng)}
	})
}

// buildNearlyAbsorbingTable returns a model whose zero-reward states leave their self-loops with exitProbability.
// Treating them as terminal gives an error of about 3 times the claimed error.
func buildNearlyAbsorbingTable(spec caseSpec, stateCount int, _ *rand.Rand) mdp.Table {
	exitProbability := min(0.5, max(1e-10, 3*spec.computeMaxClaimedError()*(1-spec.gamma)))
	t := buildTable(spec.gamma, stateCount, 1, func(s, _ int) mdp.Action { return mdp.Action{To: buildSlipRow(s, 0, exitProbability)} })
	t.States[0][0] = mdp.Sure(spec.findNearestRewardUnit(typicalScale)*(1-spec.gamma), 0)
	return t
}
