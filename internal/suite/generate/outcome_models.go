package generate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// The models in this file are in the long form, with terminated outcomes and outcome rewards.

// A terminationSpec determines the terminated outcomes of a model.
type terminationSpec struct {
	isGoal                 []bool
	hasAbsorbingGoals      bool // otherwise a goal has ordinary transitions, as in Taxi
	hasTerminatedSelfLoops bool // the self-loops of absorbing goals are terminated, as in FrozenLake
	hasRandomTermination   bool // Terminated is independent of the successor
}

func (spec caseSpec) drawTerminationSpec(stateCount int, rng *rand.Rand) terminationSpec {
	ts := terminationSpec{
		isGoal:                 make([]bool, stateCount),
		hasAbsorbingGoals:      spec.contract.Accepts.Termination != mdp.TerminationAny || rng.IntN(5) == 0,
		hasTerminatedSelfLoops: rng.IntN(3) > 0,
	}
	ts.hasRandomTermination = !ts.hasAbsorbingGoals && rng.IntN(2) == 0
	for range 1 + rng.IntN(1+stateCount/4) {
		ts.isGoal[rng.IntN(stateCount)] = true
	}
	if ts.hasAbsorbingGoals && !slices.Contains(ts.isGoal, false) {
		ts.isGoal[rng.IntN(stateCount)] = false
	}
	return ts
}

// buildAction returns an action of state s with outcomes, on which it sets Terminated. An absorbing goal gets a self-loop instead.
func (ts terminationSpec) buildAction(s int, outcomes []mdp.Outcome, rng *rand.Rand) mdp.Action {
	if ts.hasAbsorbingGoals && ts.isGoal[s] {
		return mdp.Action{Outcomes: []mdp.Outcome{{State: s, Prob: 1, Terminated: ts.hasTerminatedSelfLoops}}}
	}
	return mdp.Action{Outcomes: transform.EditRow(outcomes, func(o *mdp.Outcome) {
		o.Terminated = ts.isGoal[o.State]
		if ts.hasRandomTermination {
			o.Terminated = rng.IntN(3) == 0
		}
	})}
}

// drawTinyOutcomeTable draws at most 6 states, with integer outcome rewards of at most 10 reward units.
// A successor may be repeated with a different Reward or Terminated.
func drawTinyOutcomeTable(spec caseSpec) mdp.Table {
	rng, rewardUnit := spec.NewRand(), spec.computeRewardUnit()
	stateCount := spec.limitStateCount(chooseElement(rng, 1, 2, 2, 2, 3, 4, 6))
	termination := spec.drawTerminationSpec(stateCount, rng)
	minReward := chooseElement(rng, -5, -5, 0, -10)
	return buildTable(spec.gamma, stateCount, 1+rng.IntN(3), func(s, _ int) mdp.Action {
		weights := drawIntegerWeights(chooseElement(rng, 1, 2, 2, 3, 4), rng)
		if len(weights) > 1 && rng.IntN(8) == 0 {
			weights[rng.IntN(len(weights))] = 0
		}
		return termination.buildAction(s, xslices.Map(transform.NormalizeWeights(weights), func(probability float64) mdp.Outcome {
			return mdp.Outcome{State: rng.IntN(stateCount), Prob: probability, Reward: rewardUnit * float64(minReward+rng.IntN(11))}
		}), rng)
	})
}

// drawGymnasiumTable draws a ring, a line or a grid with Gymnasium's conventions: the reward depends
// on the successor, and each blocked move is a separate self-loop outcome.
func drawGymnasiumTable(spec caseSpec) mdp.Table {
	rng, rewardUnit := spec.NewRand(), spec.computeRewardUnit()
	stateCount, topology := spec.limitStateCount(chooseElement(rng, 4, 6, 9, 16, 25)), topologies[rng.IntN(4)]
	termination, slipProbability, stepReward := spec.drawTerminationSpec(stateCount, rng), chooseElement(rng, 0, 2.0/3, 0.2), chooseElement(rng, 0.0, -1, -0.04)
	entryRewards := xslices.Map(termination.isGoal, func(isGoal bool) float64 {
		if isGoal {
			return chooseElement(rng, 1, 1, 20, 0, -10, stepReward)
		}
		return chooseElement(rng, stepReward, stepReward, stepReward, stepReward, -10)
	})
	return buildTable(spec.gamma, stateCount, spec.limitActionCount(stateCount, topology.actionCount), func(s, a int) mdp.Action {
		return termination.buildAction(s, xslices.Map(topology.buildRow(s, a, stateCount, slipProbability), func(transition mdp.Transition) mdp.Outcome {
			return mdp.Outcome{State: transition.State, Prob: transition.Prob, Reward: rewardUnit * entryRewards[transition.State]}
		}), rng)
	})
}

// drawPseudoTerminalTable draws a model that converges slowly only in a state that a solver may misclassify as terminal:
// the source or the successor of a terminated outcome. State 0 may have a near tie between terminating and entering that state.
func drawPseudoTerminalTable(spec caseSpec) mdp.Table {
	if spec.limitStateCount(2) < 2 {
		return drawTinyOutcomeTable(spec)
	}
	const choiceState, slowState, terminalState = 0, 1, 2
	rng, acceptsAnySuccessor := spec.NewRand(), spec.contract.Accepts.Termination == mdp.TerminationAny
	reward, exitProbability := spec.computeRewardUnit()*chooseSign(rng), chooseElement(rng, 0.01, 0.1, 1e-4, 1e-7)
	exitSuccessor, stateCount := chooseElement(rng, choiceState, slowState), 2
	if !acceptsAnySuccessor {
		exitSuccessor = terminalState
		stateCount = spec.limitStateCount(3)
	}
	if stateCount <= exitSuccessor {
		return drawTinyOutcomeTable(spec)
	}
	slowOutcomes := []mdp.Outcome{
		{State: slowState, Prob: 1 - exitProbability, Reward: reward},
		{State: exitSuccessor, Prob: exitProbability, Reward: reward, Terminated: true},
	}
	if acceptsAnySuccessor && (exitSuccessor == slowState && !spec.contract.Accepts.RepeatedSuccessors || rng.IntN(3) == 0) {
		exitProbability = 0
		slowOutcomes = []mdp.Outcome{{State: slowState, Prob: 1, Reward: reward}}
	}
	shuffleSlice(slowOutcomes, rng)
	slowValue := spec.gamma * reward / (1 - spec.gamma*(1-exitProbability))
	exitReward := slowValue + chooseSign(rng)*spec.drawGap(max(math.Abs(reward), math.Abs(slowValue)))
	exitAction := rng.IntN(2)
	return buildTable(spec.gamma, stateCount, 1+rng.IntN(2), func(s, a int) mdp.Action {
		switch {
		case s == slowState:
			return mdp.Action{Outcomes: slowOutcomes}
		case s == terminalState:
			return buildTerminatingAction(0, terminalState)
		case a == exitAction:
			return buildTerminatingAction(exitReward, max(exitSuccessor, slowState))
		}
		return mdp.Sure(0, slowState)
	})
}

func buildTerminatingAction(reward float64, successor int) mdp.Action {
	return mdp.Action{Outcomes: []mdp.Outcome{{State: successor, Prob: 1, Reward: reward, Terminated: true}}}
}

// drawTerminalRewardTable draws a model whose only rewards are in states where all outcomes terminate, as in
// the textbook gridworlds. The first sweep from zero changes no other state. State 0 chooses among these states.
func drawTerminalRewardTable(spec caseSpec) mdp.Table {
	rng, absorbingStateCount := spec.NewRand(), 0
	if spec.contract.Accepts.Termination == mdp.TerminationAbsorbing {
		absorbingStateCount = 1
	}
	stateCount := spec.limitStateCount(2 + absorbingStateCount + spec.caseIndex%3)
	terminalStateCount := stateCount - 1 - absorbingStateCount
	if terminalStateCount < 1 {
		return drawTinyOutcomeTable(spec)
	}
	rewardUnit, rewardRanks := spec.computeRewardUnit()*chooseSign(rng), rng.Perm(terminalStateCount)
	return buildTable(spec.gamma, stateCount, terminalStateCount, func(s, a int) mdp.Action {
		if s == 0 {
			return mdp.Sure(0, 1+a)
		}
		if s > terminalStateCount {
			return buildTerminatingAction(0, s)
		}
		return buildTerminatingAction(rewardUnit*float64(1+rewardRanks[s-1]), stateCount-1)
	})
}

// drawLotteryTable draws a choice between a deterministic reward and a random reward whose mean differs by drawGap.
// The two outcome rewards are large and cancel in the mean, and one has a probability as low as 1e-6.
func drawLotteryTable(spec caseSpec) mdp.Table {
	rng, rewardUnit := spec.NewRand(), spec.computeRewardUnit()
	stateCount := spec.limitStateCount(chooseElement(rng, 1, 2, 2, 3))
	magnitude := min(rewardUnit*chooseElement(rng, 1, 10, 1e3, 1e6), spec.computeMaxReward()/4)
	if spec.isFloat32() {
		magnitude = min(magnitude, 10*rewardUnit)
	}
	return buildTable(spec.gamma, stateCount, 2, func(s, a int) mdp.Action {
		successor := (s + 1) % stateCount
		if a == s%2 {
			return mdp.Sure(rewardUnit, successor)
		}
		probability := chooseElement(rng, 0.3, 0.1, 1.0/3, 1e-3, 1e-6)
		meanReward := rewardUnit + chooseSign(rng)*spec.drawGap(magnitude)
		deviation := magnitude * chooseSign(rng)
		return mdp.Action{Outcomes: shuffleSlice([]mdp.Outcome{
			{State: chooseElement(rng, s, successor), Prob: probability, Reward: meanReward + deviation},
			{State: successor, Prob: 1 - probability, Reward: meanReward - deviation*probability/(1-probability)},
		}, rng)}
	})
}
