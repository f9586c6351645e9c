package learn_test

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/experience/learn"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

var seedCount = flag.Uint64("seeds", soak.SelectSize[uint64](1, 5), "number of seeds for each correct learner")

var (
	qLearning     = mdp.Learner{}
	sarsa         = mdp.Learner{Algorithm: mdp.SARSA}
	expectedSARSA = mdp.Learner{Algorithm: mdp.ExpectedSARSA, Exploration: 0.1}
	td0           = mdp.Learner{Algorithm: mdp.TD0}
	firstVisit    = mdp.Learner{Algorithm: mdp.MonteCarloFirstVisit}
	everyVisit    = mdp.Learner{Algorithm: mdp.MonteCarloEveryVisit}
	sampleAverage = mdp.Learner{Algorithm: mdp.MonteCarloEveryVisit, StepSize: mdp.StepSizeAverage}
)

type learnFunc = func(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64)

func runSuite(t *testing.T, learnTable learnFunc, declaredLearner mdp.Learner, precision mdp.Precision, seed uint64) *conformance.Report {
	t.Helper()
	solver := mdp.Funcs{Learn: learnTable, Accepts: mdp.Accepts{Learn: declaredLearner}, Claims: mdp.Claims{Precision: precision}}
	report, err := conformance.Run(t.Context(), conformance.InProcess(solver), properties.Suite(seed, soak.SelectSize(150, properties.DefaultCases)), conformance.Options{StopOnFailure: true})
	require.NoError(t, err)
	return report
}

func assertVerdict(t *testing.T, expected oracle.Verdict, report *conformance.Report) (reason string) {
	t.Helper()
	verdict, reason := report.Verdict()
	assert.Equal(t, expected, verdict, "%s %+v", reason, report.Findings)
	return reason
}

func reverseSteps(_ *learnerState, steps []testStep) []testStep {
	slices.Reverse(steps)
	return steps
}

// computeExclusiveExpectation gives 1 − ε to the first maxGreedyCount of the greedy actions, and ε to the other actions.
func computeExclusiveExpectation(maxGreedyCount int) func(*learnerState, testStep) float64 {
	return func(l *learnerState, step testStep) float64 {
		row := slices.Sorted(slices.Values(l.q[step.nextState]))
		maxValue := floats.Max(row)
		nonGreedyValues := row[:max(slices.Index(row, maxValue), len(row)-maxGreedyCount)]
		if len(nonGreedyValues) == 0 {
			return maxValue
		}
		return (1-l.Exploration)*maxValue + l.Exploration*floats.Sum(nonGreedyValues)/float64(len(nonGreedyValues))
	}
}

// newUnseededSelector returns a uniform action selection that ignores the seed of the request, so that
// a repeated request gets other actions. Its own seed is fixed.
func newUnseededSelector() func(*learnerState, int) int {
	rng := rand.New(rand.NewPCG(1, 0))
	return func(l *learnerState, s int) int { return rng.IntN(len(l.q[s])) }
}

var correctLearners = map[string]testLearner{
	"q-learning":                  {},
	"greedy":                      {selectAction: selectGreedyAction},
	"constant action":             {selectAction: selectFirstAction},
	"selection before the update": {selectsBeforeUpdate: true},
	"unseeded":                    {selectAction: newUnseededSelector()},
	"float32":                     {isFloat32: true},
	"optimistic":                  {Initial: 5, StepSize: mdp.StepSizeAverage},
	"step limit":                  {stepLimit: 10, Algorithm: mdp.SARSA},
	"terminal truncation":         {Truncation: mdp.TruncationTerminal},
	"absorbing":                   {Termination: mdp.TerminationAbsorbing, Truncation: mdp.TruncationNone, editStep: func(_ *learnerState, step *testStep) { step.terminated = false }},
	"absorbing reset": {Termination: mdp.TerminationAbsorbing, Initial: 1, editStep: func(l *learnerState, step *testStep) {
		if step.terminated {
			clear(l.q[step.nextState])
		}
	}},
	"sarsa":                  {Learner: sarsa},
	"sarsa constant action":  {Algorithm: mdp.SARSA, Initial: 1, selectAction: selectFirstAction},
	"terminal step limit":    {stepLimit: 10, editStep: func(l *learnerState, step *testStep) { step.terminated = step.terminated || len(l.episode) == 9 }},
	"expected sarsa":         {Learner: expectedSARSA, isFloat32: true},
	"explores other actions": {Learner: expectedSARSA, computeBootstrapValue: computeExclusiveExpectation(1)},
	"explores non-greedy":    {Learner: expectedSARSA, computeBootstrapValue: computeExclusiveExpectation(100)},
	"td0":                    {Learner: td0},
	"first visit":            {Learner: firstVisit, isFloat32: true},
	"forward":                {Learner: everyVisit, hasStateValues: true},
	"backward":               {Learner: everyVisit, editReturns: reverseSteps, stepLimit: 20},
	"offline": {Learner: everyVisit, hasStateValues: true, editReturns: func(l *learnerState, steps []testStep) []testStep {
		oldValues := slices.Concat(l.q...)
		for _, step := range steps {
			l.q[step.s][0] += l.alpha * (step.target - oldValues[step.s])
		}
		return nil
	}},
	"discards truncated": {Learner: sampleAverage, editReturns: func(_ *learnerState, steps []testStep) []testStep {
		if steps[len(steps)-1].truncated {
			return nil
		}
		return steps
	}},
	"bootstraps truncated": {Learner: firstVisit, editReturns: func(l *learnerState, steps []testStep) []testStep {
		for t := range steps {
			if lastStep := steps[len(steps)-1]; !lastStep.terminated {
				steps[t].target += math.Pow(l.gamma, float64(len(steps)-t)) * floats.Max(l.q[lastStep.nextState])
			}
		}
		return steps
	}},
}

func TestCorrectLearners(t *testing.T) {
	for name, learner := range correctLearners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			precision := mdp.Float64
			if learner.isFloat32 {
				precision = mdp.Float32
			}
			for seed := range *seedCount {
				assertVerdict(t, oracle.Pass, runSuite(t, learner.learnTable, learner.Learner, precision, seed))
			}
		})
	}
}

func TestReferenceLearner(t *testing.T) {
	for _, learner := range []mdp.Learner{qLearning, sarsa, expectedSARSA, td0, firstVisit, sampleAverage} {
		learnTable := func(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
			return reference.Learn(env, learner, gamma, alpha, episodeCount)
		}
		reason := assertVerdict(t, oracle.Pass, runSuite(t, learnTable, learner, mdp.Float64, 1))
		assert.Contains(t, reason, "follows the update rule of "+string(learner.WithDefaults().Algorithm))
	}
}

// A faultyLearner has the expected cause of its failure. It declares its own Learner unless declaredLearner is set.
type faultyLearner struct {
	cause string
	testLearner
	declaredLearner *mdp.Learner
}

var persistentRows [5][2]float64

var faultyLearners = []faultyLearner{
	{cause: "algorithm", Learner: sarsa, declaredLearner: &qLearning},
	{cause: "algorithm", selectAction: selectGreedyAction, declaredLearner: &sarsa},
	{cause: "algorithm", Learner: expectedSARSA, declaredLearner: &sarsa},
	{cause: "algorithm", Learner: everyVisit, declaredLearner: &firstVisit},
	{cause: "exploration", Algorithm: mdp.ExpectedSARSA, Exploration: 0.3, declaredLearner: &expectedSARSA},
	{cause: "initial", Initial: 2.5, declaredLearner: &qLearning},
	{cause: "random-initial", Learner: td0, beginEpisode: func(l *learnerState) {
		for _, row := range l.q {
			row[0] = cmp.Or(row[0], l.rng.Float64())
		}
	}},
	{cause: "update-order", Learner: td0, editStep: func(l *learnerState, step *testStep) {
		if step.terminated || step.truncated {
			for _, otherStep := range slices.Backward(append(l.episode, *step)) {
				l.q[otherStep.s][0] += l.alpha * (otherStep.reward + l.gamma*l.computeNextValue(otherStep) - l.q[otherStep.s][0])
			}
		}
		step.isSkipped = true
	}},
	{cause: "step-size", Learner: sampleAverage, declaredLearner: &everyVisit},
	{cause: "truncation", Truncation: mdp.TruncationTerminal, declaredLearner: &qLearning},
	{cause: "float32", isFloat32: true},
	{cause: "visit-count", Learner: sampleAverage, beginEpisode: func(l *learnerState) { clear(l.updateCounts) }},
	{cause: "alpha", beginEpisode: func(l *learnerState) { l.alpha = 0.1 }},
	{cause: "alpha-decay", editReturns: func(l *learnerState, steps []testStep) []testStep {
		if l.episodeIndex > 0 {
			l.alpha *= 0.99
		}
		return steps
	}, Learner: firstVisit},
	{cause: "discount", Learner: td0, beginEpisode: func(l *learnerState) { l.gamma = 1 }},
	{cause: "reward-only", computeBootstrapValue: func(*learnerState, testStep) float64 { return 0 }},
	{cause: "swapped-parameters", beginEpisode: func(l *learnerState) {
		if l.episodeIndex == 0 {
			l.alpha, l.gamma = l.gamma, l.alpha
		}
	}},
	{cause: "update-formula", updateEntry: func(l *learnerState, step testStep, entry *float64) { *entry += l.alpha * step.target }},
	{cause: "sign", updateEntry: func(l *learnerState, step testStep, entry *float64) { *entry += l.alpha * (*entry - step.target) }},
	{cause: "clipped-error", updateEntry: func(l *learnerState, step testStep, entry *float64) {
		*entry += l.alpha * max(-1, min(1, step.target-*entry))
	}},
	{cause: "integer", updateEntry: func(l *learnerState, step testStep, entry *float64) {
		*entry = float64(int(*entry + l.alpha*(step.target-*entry)))
	}},
	{cause: "extra-updates", updateEntry: func(l *learnerState, step testStep, entry *float64) {
		for range 6 {
			*entry += l.alpha * (step.target - *entry)
		}
	}},
	{cause: "persistent-table", beginEpisode: func(l *learnerState) {
		if len(l.q) == len(persistentRows) && len(l.q[0]) == len(persistentRows[0]) {
			for s := range l.q {
				l.q[s] = persistentRows[s][:]
			}
		}
	}},
	{cause: "reward", editStep: func(_ *learnerState, step *testStep) { step.reward = max(-1, min(1, step.reward)) }},
	{cause: "reward-index", Learner: td0, editStep: func(l *learnerState, step *testStep) {
		if len(l.episode) == 0 {
			l.accumulator = 0
		}
		step.reward, l.accumulator = l.accumulator, step.reward
	}},
	{cause: "table-reset", Learner: td0, beginEpisode: func(l *learnerState) {
		for _, row := range l.q {
			clear(row)
		}
	}},
	{cause: "shared-rows", beginEpisode: func(l *learnerState) { copy(l.q, slices.Repeat(l.q[:1], len(l.q))) }},
	{cause: "stale-state", editStep: func(l *learnerState, step *testStep) { step.s = append(l.episode, *step)[0].s }},
	{cause: "wrong-entry", Learner: td0, editStep: func(_ *learnerState, step *testStep) { step.s = step.nextState }},
	{cause: "skipped-update", editStep: func(_ *learnerState, step *testStep) { step.isSkipped = step.terminated || step.truncated }},
	{cause: "terminal-bootstrap", editStep: func(_ *learnerState, step *testStep) { step.terminated = false }},
	{cause: "inverted-mask", editStep: func(_ *learnerState, step *testStep) { step.terminated = !step.terminated }},
	{cause: "swapped-flags", editStep: func(_ *learnerState, step *testStep) { step.terminated = step.truncated }},
	{cause: "both-flags", editStep: func(_ *learnerState, step *testStep) { step.terminated = step.terminated && !step.truncated }},
	{cause: "terminal-reward", editStep: func(_ *learnerState, step *testStep) {
		if step.terminated {
			step.reward = 0
		}
	}},
	{cause: "terminal-overwrite", updateEntry: func(l *learnerState, step testStep, entry *float64) {
		if *entry += l.alpha * (step.target - *entry); step.terminated {
			*entry = step.reward
		}
	}},
	{cause: "terminal-reset", editStep: correctLearners["absorbing reset"].editStep},
	{cause: "own-value", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return floats.Max(l.q[step.s]) }},
	{cause: "floor-zero", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return max(0, floats.Max(l.q[step.nextState])) }},
	{cause: "state-zero", editStep: func(_ *learnerState, step *testStep) { step.terminated = step.terminated || step.nextState == 0 }},
	{cause: "wrong-axis", computeBootstrapValue: func(l *learnerState, _ testStep) float64 { return floats.Max(slices.Concat(l.q...)) }},
	{cause: "next-action", Learner: sarsa, computeBootstrapValue: func(l *learnerState, step testStep) float64 {
		return l.q[step.nextState][l.selectAction(l, step.nextState)]
	}},
	{cause: "minimum", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return floats.Min(l.q[step.nextState]) }},
	{cause: "no-maximum", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return floats.Sum(l.q[step.nextState]) }},
	{cause: "argmax", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return float64(floats.MaxIdx(l.q[step.nextState])) }},
	{cause: "skipped-action", computeBootstrapValue: func(l *learnerState, step testStep) float64 { return floats.Max(l.q[step.nextState][1:]) }},
	{cause: "same-action", Learner: sarsa, computeBootstrapValue: func(l *learnerState, step testStep) float64 { return l.q[step.nextState][step.a] }},
	{cause: "wrong-state-policy", computeBootstrapValue: func(l *learnerState, step testStep) float64 {
		return l.q[step.nextState][selectGreedyAction(l, step.s)]
	}},
	{cause: "probabilities", Learner: expectedSARSA, computeBootstrapValue: func(l *learnerState, step testStep) float64 {
		return 0.9*floats.Max(l.q[step.nextState]) + 0.1*floats.Sum(l.q[step.nextState])
	}},
	{cause: "last-visit", Learner: firstVisit, editReturns: reverseSteps},
	{cause: "return-direction", Learner: sampleAverage, editReturns: func(l *learnerState, steps []testStep) []testStep {
		sum := 0.0
		for t := range steps {
			sum = l.gamma*sum + steps[t].reward
			steps[t].target = sum
		}
		return steps
	}},
	{cause: "episode-return", Learner: firstVisit, editReturns: func(_ *learnerState, steps []testStep) []testStep {
		for t := range steps {
			steps[t].target = steps[0].target
		}
		return steps
	}},
	{cause: "stale-return", Learner: everyVisit, editReturns: func(l *learnerState, steps []testStep) []testStep {
		for t := range slices.Backward(steps) {
			l.accumulator = l.gamma*l.accumulator + steps[t].reward
			steps[t].target = l.accumulator
		}
		return steps
	}},
	{cause: "stale-visits", Learner: firstVisit, editStep: func(l *learnerState, step *testStep) { step.isSkipped = l.updateCounts[[2]int{step.s, step.a}] > 0 }},
	{cause: "state-visit", Learner: firstVisit, editStep: func(l *learnerState, step *testStep) {
		step.isSkipped = slices.ContainsFunc(l.episode, func(otherStep testStep) bool { return otherStep.s == step.s })
	}},
}

// learnWithAutoreset is TD(0) that reads the next state after the environment was reset.
func learnWithAutoreset(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
	v := make([]float64, env.States)
	for s := env.Reset(); episodeCount > 0; {
		nextState, target, terminated, truncated := env.Step(0)
		if terminated || truncated {
			nextState = env.Reset()
			episodeCount--
		}
		if !terminated {
			target += gamma * v[nextState]
		}
		v[s] += alpha * (target - v[s])
		s = nextState
	}
	return nil, v
}

// learnFromAllSteps is every-visit Monte Carlo that never clears its lists of states and rewards.
func learnFromAllSteps(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
	v := make([]float64, env.States)
	var steps []testStep
	for range episodeCount {
		for step := (testStep{nextState: env.Reset()}); !step.terminated && !step.truncated; steps = append(steps, step) {
			step.s = step.nextState
			step.nextState, step.reward, step.terminated, step.truncated = env.Step(0)
		}
		sum := 0.0
		for _, step := range slices.Backward(steps) {
			sum = step.reward + gamma*sum
			v[step.s] += alpha * (sum - v[step.s])
		}
	}
	return nil, v
}

func TestFaultyLearners(t *testing.T) {
	var causes []string
	var stepCounts []int
	checkCause := func(cause string, learnTable learnFunc, declaredLearner mdp.Learner) {
		causes = append(causes, cause)
		t.Run(cause, func(t *testing.T) {
			for seed := range soak.SelectSize[uint64](1, 2) {
				findings := runSuite(t, learnTable, declaredLearner, mdp.Float64, seed).Findings
				require.Len(t, findings, 1)
				assert.Equal(t, []string{cause}, findings[0].Causes, findings[0].Diagnosis)
				stepCounts = append(stepCounts, findings[0].Example.Query.CountTransitions())
			}
		})
	}
	for _, learner := range faultyLearners {
		checkCause(learner.cause, learner.learnTable, *cmp.Or(learner.declaredLearner, &learner.Learner))
	}
	checkCause("reset-state", learnWithAutoreset, td0)
	checkCause("stale-episode", learnFromAllSteps, everyVisit)
	slices.Sort(stepCounts)
	t.Log(stepCounts)
	assert.LessOrEqual(t, stepCounts[len(stepCounts)/2], 2)

	document, err := os.ReadFile("../../../docs/learners.md")
	require.NoError(t, err)
	assert.Subset(t, causes, learn.ListCauseIDs(), "each cause requires a faulty learner")
	for _, cause := range causes {
		assert.True(t, regexp.MustCompile("(?m)^\\|[^|]*`"+cause+"`").Match(document), "add %s to docs/learners.md", cause)
	}
}

func TestFaultWithConvention(t *testing.T) {
	learner := testLearner{Truncation: mdp.TruncationTerminal, beginEpisode: func(l *learnerState) { l.gamma = 0.95 }}
	finding := runSuite(t, learner.learnTable, qLearning, mdp.Float64, 1).Findings[0]
	assert.Equal(t, []string{"discount", "truncation"}, finding.Causes)
	assert.Contains(t, finding.Diagnosis[1], `declare truncation="terminal"`)
}

func TestUnknownFault(t *testing.T) {
	learner := testLearner{editStep: func(_ *learnerState, step *testStep) {
		if step.truncated {
			step.reward--
		}
	}}
	finding := runSuite(t, learner.learnTable, qLearning, mdp.Float64, 1).Findings[0]
	assert.Empty(t, finding.Causes)
	assert.Contains(t, finding.Diagnosis[0], "have a truncated step.")
}

// With one action, SARSA is indistinguishable from a bootstrap from the current action or from action 0.
func TestAmbiguousCauses(t *testing.T) {
	learner := testLearner{Learner: sarsa, selectAction: selectFirstAction}
	findings := runSuite(t, learner.learnTable, qLearning, mdp.Float64, 1).Findings
	require.Len(t, findings, 1)
	assert.Empty(t, findings[0].Causes)
}

func TestUnseededFaultyLearner(t *testing.T) {
	learner := testLearner{Learner: sarsa, selectAction: newUnseededSelector()}
	finding := runSuite(t, learner.learnTable, qLearning, mdp.Float64, 1).Findings[0]
	assert.Equal(t, []string{"algorithm"}, finding.Causes)
	assert.LessOrEqual(t, finding.Example.Query.CountTransitions(), 3)
}

func TestGreedySARSACoverage(t *testing.T) {
	learner := testLearner{Learner: sarsa, selectAction: selectGreedyAction}
	for _, declaredLearner := range []mdp.Learner{sarsa, qLearning} {
		assert.Contains(t, assertVerdict(t, oracle.Inconclusive, runSuite(t, learner.learnTable, declaredLearner, mdp.Float64, 1)), "a non-greedy next action")
	}
}

// If SARSA never takes some action, each state has an entry of 0, and a bootstrap from that entry has no effect.
func TestSARSATruncationCoverage(t *testing.T) {
	learner := testLearner{Algorithm: mdp.SARSA, Truncation: mdp.TruncationTerminal, selectAction: selectFirstAction}
	assert.Contains(t, assertVerdict(t, oracle.Inconclusive, runSuite(t, learner.learnTable, sarsa, mdp.Float64, 1)), "truncation in a state of nonzero value")
}

func TestTrainingOnCopy(t *testing.T) {
	learnTable := func(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
		return testLearner{}.learnTable(new(*env), gamma, alpha, episodeCount)
	}
	assert.Contains(t, assertVerdict(t, oracle.Inconclusive, runSuite(t, learnTable, qLearning, mdp.Float64, 1)), "not on a copy")
}

func TestEpisodeCountMismatch(t *testing.T) {
	for extraCount, expected := range map[int]string{1: "started episode", -1: "the learner ran"} {
		learnTable := func(env *mdp.Environment, gamma, alpha float64, episodeCount int) ([][]float64, []float64) {
			return testLearner{}.learnTable(env, gamma, alpha, episodeCount+extraCount)
		}
		reason := assertVerdict(t, oracle.Inconclusive, runSuite(t, learnTable, qLearning, mdp.Float64, 1))
		assert.Contains(t, reason, "The declaration does not match")
		assert.Contains(t, reason, expected)
	}
}

func TestStepAfterTruncation(t *testing.T) {
	learnTable := func(env *mdp.Environment, _, _ float64, episodeCount int) ([][]float64, []float64) {
		for range episodeCount {
			env.Reset()
			for terminated := false; !terminated; {
				_, _, terminated, _ = env.Step(0)
			}
		}
		return nil, make([]float64, env.States)
	}
	findings := runSuite(t, learnTable, td0, mdp.Float64, 1).Findings
	finding := findings[slices.IndexFunc(findings, func(f conformance.Finding) bool { return f.Kind == oracle.IllegalAction })]
	assert.Contains(t, finding.Message, "after truncated was true")
	assert.Equal(t, 1, finding.Example.Query.CountTransitions())
}
