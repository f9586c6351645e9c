package iterative

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

// maxRestartWorkRatio limits the work of tryDiscountedRestart, relative to the work before it.
const maxRestartWorkRatio = 30

// tryDiscountedRestart replaces s.w by the optimal values at the discount s.Gamma, and reports whether it did. It does so once, at the
// first stall. Inexact evaluations of a bias can cycle between nearly closed sets of states, whereas discounted values have a
// lower bound that only increases. Their residuals as a bias have a span of about 1 − s.Gamma times their own span.
func (s *solver) tryDiscountedRestart(ctx context.Context) (isRestarted bool) {
	if !s.isInSafeMode || s.hasDiscountedRestart {
		return false
	}
	s.hasDiscountedRestart = true
	problem := *s.Problem
	discounted := newSolver(&problem, s.epsilon/s.OneMinusGamma/2, certifyCentered)
	discounted.isShiftInvariant = true
	discounted.maxWork = min(discounted.maxWork, maxRestartWorkRatio*s.accumulatedWork)
	err := discounted.runIterations(ctx)
	s.accumulatedWork += discounted.accumulatedWork
	if err != nil || !(discounted.sweepBound.ResidualRange.Width() < 2*s.minRadius) {
		return false
	}
	copy(s.w, permuteVector(discounted.w, discounted.newIndex)) // the values without their mean, which would round off the differences
	s.isInSafeMode, s.nextCheckWork = false, 2*s.accumulatedWork
	return true
}

// isRewardSparse reports whether policy improvement is slow without an absorbing goal, as when each step
// extends the policy toward a distant reward by a few states.
func (s *solver) isRewardSparse() bool {
	const minSlowStepCount = 6
	return s.Actions > 1 && s.slowStepCount >= minSlowStepCount && s.isFarFromSolution() && !s.isAbsorbing(floats.MaxIdx(s.output))
}

// restartFromMaxReward restarts from a policy that leads to the row with the maximum reward, and reports whether it did.
func (s *solver) restartFromMaxReward() (isRestarted bool) {
	goalRow, maxReward := 0, math.Inf(-1)
	for row, reward := range s.Reward {
		if reward > maxReward && s.RowStart[row] < s.RowStart[row+1] {
			goalRow, maxReward = row, reward
		}
	}
	if !s.renumberStates(goalRow / s.Actions) {
		return false
	}
	s.policy[0] = int32(goalRow % s.Actions)
	s.slowStepCount, s.projectedWork, s.isImprovementSlow = 0, 0, true
	s.initBiasFromGoal()
	return true
}

// initBiasFromGoal sets s.policy to actions that lead toward state 0, and s.w to an estimate of their bias, from the reward and
// the steps until state 0. The states must be ordered by their distance to it. A transition to a later state counts as a self-loop.
func (s *solver) initBiasFromGoal() {
	const pessimismFactor = 4 // an estimate above the bias would attract the greedy policy
	stepCounts, trialGain := s.output, s.rewardRange.High
	clear(s.w)
	clear(stepCounts)
	// sumRow returns the reward minus trialGain and the steps of row, over its entries that enter a state before endState.
	sumRow := func(row, endState int) (reward, stepCount, prob float64) {
		reward, stepCount = s.Reward[row]-trialGain, 1
		for i := s.RowStart[row]; i < s.RowStart[row+1]; i++ {
			if successor := s.Next[i]; int(successor) < endState {
				reward += float64(s.Prob[i] * s.w[successor])
				stepCount += float64(s.Prob[i] * stepCounts[successor])
				prob += s.Prob[i]
			}
		}
		return reward, stepCount, prob
	}
	for state := 1; state < s.States; state++ {
		maxQ := math.Inf(-1)
		for row := state * s.Actions; row < (state+1)*s.Actions; row++ {
			if reward, stepCount, prob := sumRow(row, state); prob > 0 && reward/prob > maxQ {
				maxQ = reward / prob
				s.w[state], stepCounts[state], s.policy[state] = maxQ, stepCount/prob, int32(row%s.Actions)
			}
		}
	}
	cycleReward, cycleLength, _ := sumRow(int(s.policy[0]), s.States)
	kernel.AddScaled(s.w, s.w, -cycleReward/cycleLength, stepCounts) // the gain is that of a cycle through state 0
	if s.isAbsorbing(0) {
		floats.Scale(pessimismFactor, s.w)
	}
	s.accumulatedWork += 2 * gaussSeidelCost * s.estimateProblemSize()
}
