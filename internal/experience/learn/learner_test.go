package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// A testLearner is a float64 learner that shares no code with the replay. It is correct unless a hook makes it faulty.
type testLearner struct {
	mdp.Learner              // its actual update rule, which may differ from the declared rule
	hasStateValues      bool // for Monte Carlo
	isFloat32           bool // rounds each new entry
	selectsBeforeUpdate bool // selects the next action before the update, as SARSA always does
	stepLimit           int  // 0 for none
	selectAction        func(l *learnerState, s int) int

	beginEpisode          func(l *learnerState)
	editStep              func(l *learnerState, step *testStep)              // before the target is computed
	computeBootstrapValue func(l *learnerState, step testStep) float64       // replaces the bootstrapped value
	editReturns           func(l *learnerState, steps []testStep) []testStep // Monte Carlo, with the targets set
	updateEntry           func(l *learnerState, step testStep, entry *float64)
}

type testStep struct {
	s, a, nextState, nextAction int
	reward, target              float64
	terminated, truncated       bool
	isSkipped                   bool
}

// A learnerState holds the variables of one call of a testLearner.
type learnerState struct {
	testLearner
	q            [][]float64
	updateCounts map[[2]int]float64
	gamma, alpha float64
	episode      []testStep // the earlier steps of the current episode
	episodeIndex int
	accumulator  float64 // for use by a hook
	rng          *rand.Rand
}

func selectGreedyAction(l *learnerState, s int) int { return floats.MaxIdx(l.q[s]) }

func selectFirstAction(*learnerState, int) int { return 0 }

func selectEpsilonGreedyAction(l *learnerState, s int) int {
	if l.rng.Float64() < 0.1 {
		return l.rng.IntN(len(l.q[s]))
	}
	return selectGreedyAction(l, s)
}

func (learner testLearner) learnTable(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
	learner.Learner = learner.WithDefaults()
	if learner.selectAction == nil {
		learner.selectAction = selectEpsilonGreedyAction
	}
	columnCount := env.Actions
	if learner.hasStateValues || learner.Algorithm == mdp.TD0 {
		columnCount = 1
	}
	l := &learnerState{testLearner: learner, gamma: gamma, alpha: alpha, updateCounts: map[[2]int]float64{}, rng: rand.New(rand.NewPCG(uint64(env.Seed), 1))}
	for range env.States {
		l.q = append(l.q, slices.Repeat([]float64{l.Initial}, columnCount))
	}
	for l.episodeIndex = range episodeCount {
		if l.beginEpisode != nil {
			l.beginEpisode(l)
		}
		l.runEpisode(env)
	}
	if columnCount == 1 {
		return nil, slices.Concat(l.q...)
	}
	return l.q, nil
}

func (l *learnerState) runEpisode(env *mdp.Environment) {
	l.episode = nil
	s := env.Reset()
	a := l.selectAction(l, s)
	for isDone := false; !isDone; {
		step := testStep{s: s, a: a}
		step.nextState, step.reward, step.terminated, step.truncated = env.Step(a)
		step.nextAction = l.selectAction(l, step.nextState)
		s, a, isDone = step.nextState, step.nextAction, step.terminated || step.truncated || len(l.episode)+1 == l.stepLimit
		if l.editStep != nil {
			l.editStep(l, &step)
		}
		if !l.Algorithm.IsMonteCarlo() {
			step.target = step.reward + l.gamma*l.computeNextValue(step)
			l.applyUpdate(step)
		}
		l.episode = append(l.episode, step)
		if l.Algorithm != mdp.SARSA && !l.selectsBeforeUpdate {
			a = l.selectAction(l, s)
		}
	}
	if l.Algorithm.IsMonteCarlo() {
		l.applyReturns(l.episode)
	}
}

func (l *learnerState) computeNextValue(step testStep) float64 {
	switch row := l.q[step.nextState]; {
	case step.terminated || step.truncated && l.Truncation == mdp.TruncationTerminal:
		return 0
	case l.computeBootstrapValue != nil:
		return l.computeBootstrapValue(l, step)
	case l.Algorithm == mdp.SARSA:
		return row[step.nextAction]
	default:
		probabilities := slices.Repeat([]float64{l.Exploration / float64(len(row))}, len(row))
		probabilities[floats.MaxIdx(row)] += 1 - l.Exploration
		return floats.Dot(probabilities, row)
	}
}

func (l *learnerState) applyReturns(steps []testStep) {
	for t := range steps {
		for k, laterStep := range steps[t:] {
			steps[t].target += math.Pow(l.gamma, float64(k)) * laterStep.reward
		}
	}
	if l.editReturns != nil {
		steps = l.editReturns(l, steps)
	}
	for t, step := range steps {
		if l.Algorithm == mdp.MonteCarloEveryVisit || !slices.ContainsFunc(steps[:t], func(otherStep testStep) bool { return otherStep.s == step.s && otherStep.a == step.a }) {
			l.applyUpdate(step)
		}
	}
}

func (l *learnerState) applyUpdate(step testStep) {
	if step.isSkipped {
		return
	}
	l.updateCounts[[2]int{step.s, step.a}]++
	if l.StepSize == mdp.StepSizeAverage {
		l.alpha = 1 / l.updateCounts[[2]int{step.s, step.a}]
	}
	switch entry := &l.q[step.s][step.a]; {
	case l.updateEntry != nil:
		l.updateEntry(l, step, entry)
	case l.isFloat32:
		*entry = float64(float32((1-float32(l.alpha))*float32(*entry)) + float32(float32(l.alpha)*float32(step.target)))
	default:
		*entry = (1-l.alpha)**entry + l.alpha*step.target
	}
}
