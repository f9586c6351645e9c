package generate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A totalFamily draws models at γ = 1 that may have end components.
type totalFamily struct {
	name             string
	casesPerThousand int
	maxHorizon       float64 // the horizon far exceeds the expected steps if there are large zero-reward end components
	drawTable        func(spec caseSpec, rng *rand.Rand) mdp.Table
}

// listTotalFamilies returns the families for accepts. Under the objective total, [convertToLongForm] adds outcome rewards
// and terminated outcomes to every family. Under must_end it is not applied, so a separate family has them.
func listTotalFamilies(accepts mdp.Accepts) []totalFamily {
	totalFamilies := []totalFamily{
		{"undiscounted-tiny", 130, maxExpectedStepCount, drawTinyTotalTable},
		{"undiscounted-tempting", 100, maxExpectedStepCount, drawEndComponentTable},
		{"undiscounted-slow", 40, maxExpectedStepCount, drawSlowTerminationTable},
		{"undiscounted-worlds", 20, 1e7, drawTotalGridTable},
	}
	if accepts.Objective == mdp.MustEnd {
		return append(totalFamilies, totalFamily{"undiscounted-outcomes", 20, maxExpectedStepCount, drawTerminatingOutcomeTable})
	}
	return totalFamilies
}

// drawTerminatingOutcomeTable draws two states in which each action has a continuing and a terminated outcome with
// different rewards. State 1 is absorbing, unless the solver accepts terminated outcomes into any state.
func drawTerminatingOutcomeTable(spec caseSpec, rng *rand.Rand) mdp.Table {
	return buildTable(1, 2, 2, func(s, _ int) mdp.Action {
		if s == 1 && spec.contract.Accepts.Termination != mdp.TerminationAny {
			return mdp.Sure(0, s)
		}
		probability := chooseElement(rng, 0.25, 0.5, 0.75)
		return mdp.Action{Outcomes: []mdp.Outcome{
			{State: 0, Prob: probability, Reward: -spec.computeRewardUnit() * float64(1+rng.IntN(3))},
			{State: 1, Prob: 1 - probability, Reward: spec.computeRewardUnit() * float64(4+rng.IntN(3)), Terminated: true},
		}}
	})
}

// buildEpisodicTable returns the table at γ = 1 of states and one more state, which is terminal.
// It repeats actions cyclically so that all states have the same action count.
func buildEpisodicTable(states ...[]mdp.Action) mdp.Table {
	states = append(states, []mdp.Action{mdp.Sure(0, len(states))})
	actionCount := len(slices.MaxFunc(states, func(x, y []mdp.Action) int { return len(x) - len(y) }))
	return buildTable(1, len(states), actionCount, func(s, a int) mdp.Action { return states[s][a%len(states[s])] })
}

// drawTinyTotalTable draws a model of at most 8 states. spec.caseIndex cycles through the accepted classes.
func drawTinyTotalTable(spec caseSpec, rng *rand.Rand) mdp.Table {
	accepts := spec.contract.Accepts
	classes := mdp.UndiscountedClasses()[:slices.Index(mdp.UndiscountedClasses(), accepts.Undiscounted)+1]
	space := Space{Accepts: accepts, MinStates: 2, MinActions: 1, MaxActions: 3}
	space.MaxStates = min(accepts.MaxStates, chooseElement(rng, 3, 3, 4, 5, 8))
	space.Undiscounted = chooseElement(rng, classes[spec.caseIndex%len(classes)], classes[spec.caseIndex%len(classes)], chooseElement(rng, classes...))
	return space.drawTableOfClass(spec.computeRewardUnit(), rng)
}

// maxClassAttemptCount bounds the rejection sampling in drawTableOfClass.
const maxClassAttemptCount = 600

// drawTableOfClass draws tables until the narrowest class of one is space.Undiscounted.
// If none is, it returns a table of a narrower class.
func (space Space) drawTableOfClass(rewardUnit float64, rng *rand.Rand) mdp.Table {
	fallbackTable := buildEpisodicTable([]mdp.Action{mdp.Sure(0, 1)})
	for range maxClassAttemptCount {
		t := space.drawCandidateTable(rewardUnit, rng)
		class, err := oracle.ClassOf(context.Background(), space.buildSolveQuery(t))
		if err == nil && class == space.Undiscounted {
			return t
		}
		if err == nil && space.Undiscounted.Includes(class) {
			fallbackTable = t
		}
	}
	return fallbackTable
}

// buildSolveQuery returns the solve query for t with the rewards and the objective of space.
func (space Space) buildSolveQuery(t mdp.Table) *mdp.Query {
	q := &mdp.Query{Op: mdp.OpSolve, Model: adaptTable(t, space.WithDefaults())}
	if space.Objective == mdp.MustEnd {
		return transform.ToMustEnd(q)
	}
	return q
}

// drawCandidateTable draws a table of any class at γ = 1. The rewards are integer multiples of rewardUnit in [−3, 3].
func (space Space) drawCandidateTable(rewardUnit float64, rng *rand.Rand) mdp.Table {
	stateCount, actionCount := chooseInt(rng, max(space.MinStates, 2), space.MaxStates), chooseInt(rng, space.MinActions, space.MaxActions)
	rewards := chooseElement(rng, []float64{0, 0, 1, -1, -2, 3}, []float64{0, 0, 0, 1, 2}, []float64{0, -1, -1, -3}, []float64{-1, -2, -3, 2, 1})
	if space.Undiscounted == mdp.Unbounded {
		rewards = []float64{0, 0, 0, 1, 2}
	}
	terminalState, exitActionFraction := stateCount-1, chooseElement(rng, 0, 0.3, 0.7, 1)
	t := buildTable(1, stateCount, actionCount, func(s, _ int) mdp.Action {
		if s == terminalState {
			return mdp.Sure(0, s)
		}
		successors := rng.Perm(stateCount)[:chooseElement(rng, 1, 1, 2, min(3, stateCount))]
		if !slices.Contains(successors, terminalState) && rng.Float64() < exitActionFraction {
			successors[0] = terminalState
		}
		return mdp.Action{Reward: rewardUnit * chooseElement(rng, rewards...), To: buildRow(successors, transform.NormalizeWeights(drawIntegerWeights(len(successors), rng)))}
	})
	for _, actions := range t.States {
		if a := rng.IntN(4 * actionCount); space.UnavailableActions && 0 < a && a < actionCount {
			actions[a] = mdp.Action{}
		}
	}
	return shuffleTable(t, rng)
}

// drawEndComponentTable draws one of the minimal models in which an end component makes a common algorithm fail.
func drawEndComponentTable(spec caseSpec, rng *rand.Rand) mdp.Table {
	rewardUnit, epsilon := spec.computeRewardUnit()*chooseElement(rng, 1.0, 1, 3, 10), spec.getClaims().Epsilon
	// A sweep changes the values by smallReward, which a stopping rule may misclassify as convergence.
	smallReward := max(epsilon*chooseElement(rng, 3e-4, 0.01, 0.3, 10), 1e-13)
	if !spec.getClaims().UsesEpsilon() {
		smallReward = math.Pow10(-3 - rng.IntN(7))
	}
	actionToState0, stochasticAction := mdp.Sure(0, 0), mdp.Action{To: buildSlipRow(0, 1, chooseElement(rng, 0.5, 0.1, 0.9))}
	return shuffleTable(buildEpisodicTable(chooseElement(rng, [][][]mdp.Action{
		// Staying in a zero-reward end component ties with leaving it.
		{{actionToState0, mdp.Sure(rewardUnit, 1)}},
		// The tie of a zero-reward end component, with the exit in state 1.
		{{stochasticAction, actionToState0}, {actionToState0, mdp.Sure(rewardUnit, 2)}},
		// The tie of a zero-reward end component without a self-loop.
		{{mdp.Sure(0, 1)}, {actionToState0, mdp.Sure(rewardUnit, 2)}},
		// The exit has a positive reward, followed by a cost.
		{{actionToState0, mdp.Sure(rewardUnit, 1)}, {mdp.Sure(-rewardUnit*chooseElement(rng, 1, 0.5, 2), 2)}},
		// Staying is optimal under the objective total.
		{{actionToState0, mdp.Sure(-rewardUnit, 1)}},
		// Staying is optimal only if states 0 and 1 both stay.
		{{mdp.Sure(0, 1), mdp.Sure(-rewardUnit, 2)}, {actionToState0, mdp.Sure(-rewardUnit, 2)}},
		// A self-loop has the cost smallReward.
		{{mdp.Sure(-smallReward, 0), mdp.Sure(-max(1000*smallReward, 3*epsilon), 1)}},
		// The policy that maximizes the immediate reward is improper.
		{{mdp.Sure(-rewardUnit, 0), mdp.Sure(-2*rewardUnit, 1)}},
		// A cycle has a positive reward and a negative sum.
		{{mdp.Sure(rewardUnit, 1), mdp.Sure(0, 2)}, {mdp.Sure(-2*rewardUnit, 0), mdp.Sure(-3*rewardUnit, 2)}},
		// The terminal state is unreachable.
		{{mdp.Sure(chooseElement(rng, smallReward, rewardUnit)*chooseSign(rng), 0)}},
		// A self-loop has a positive reward.
		{{mdp.Sure(chooseElement(rng, smallReward, rewardUnit), 0), stochasticAction}},
		// The action with the higher reward can lead to a state of value −∞.
		{{{Reward: rewardUnit, To: buildSlipRow(2, 1, chooseElement(rng, 0.5, 0.001))}, mdp.Sure(-rewardUnit, 2)}, {mdp.Sure(-chooseElement(rng, smallReward, rewardUnit), 1)}},
	}...)...), rng)
}

// drawSlowTerminationTable draws a choice between one exit reward and expectedStepCount rewards whose sum differs from it by drawGap.
// One sweep or one policy improvement step shows only 1/expectedStepCount of the difference.
func drawSlowTerminationTable(spec caseSpec, rng *rand.Rand) mdp.Table {
	expectedStepCount := chooseElement(rng, 30.0, 300, 1000)
	spec.gamma = 1 - 1/expectedStepCount
	exitReward := chooseElement(rng, 0, 1.0, 1, -1) * min(spec.computeRewardUnit(), spec.computeMaxReward())
	slowValue := exitReward + spec.drawGap(math.Abs(exitReward))*chooseElement(rng, 1.0, 1, -1)
	slowAction := mdp.Action{Reward: slowValue / expectedStepCount, To: buildSlipRow(0, 1, 1/expectedStepCount)}
	return shuffleTable(buildEpisodicTable([]mdp.Action{chooseElement(rng, mdp.Sure(exitReward, 1), mdp.Sure(exitReward, 1), slowAction), slowAction}), rng)
}

// drawTotalGridTable draws a square grid whose last cell is the goal and whose holes terminate. It has either
// only a goal reward, as in FrozenLake, or also a cost for each step and each hole, as in CliffWalking.
func drawTotalGridTable(spec caseSpec, rng *rand.Rand) mdp.Table {
	width := min(chooseElement(rng, 3, 4, 4, 6, 8, 12), int(math.Sqrt(float64(spec.contract.Accepts.MaxStates-1))))
	if mayEnumeratePolicies(spec.contract.Accepts) {
		width = min(width, 2)
	}
	cellCount, stepReward, holeReward := width*width, -spec.computeRewardUnit(), -10*spec.computeRewardUnit()
	if rng.IntN(2) == 0 {
		stepReward, holeReward = 0, 0
	}
	slipProbability := chooseElement(rng, 0, 0.1, 1.0/3)
	isHole := buildSlice(cellCount, func(cell int) bool { return cell > 0 && rng.IntN(6) == 0 })
	findNeighbor := func(cell, direction int) int {
		offset := [][2]int{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}[direction%4]
		return min(max(cell/width+offset[0], 0), width-1)*width + min(max(cell%width+offset[1], 0), width-1)
	}
	return buildTable(1, cellCount+1, 4, func(cell, a int) mdp.Action {
		switch {
		case cell == cellCount:
			return mdp.Sure(0, cellCount)
		case cell == cellCount-1:
			return mdp.Sure(spec.computeRewardUnit(), cellCount)
		case isHole[cell]:
			return mdp.Sure(holeReward, cellCount)
		}
		row := mergeTransitions(buildLateralSlipRow(findNeighbor(cell, a), findNeighbor(cell, a+1), findNeighbor(cell, a+3), 2*slipProbability))
		return mdp.Action{Reward: stepReward, To: slices.SortedFunc(slices.Values(row), compareSuccessors)}
	})
}
