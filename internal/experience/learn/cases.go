package learn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Shape constrains a generated script.
type Shape struct {
	StepCount        int
	MaxEpisodeLength int // 0 for no limit
	StateCount       int // 0 for 2 to 5 states

	// HasTypicalParameters excludes γ = 0, γ = 1 and α = 1, at which different update rules coincide.
	HasTypicalParameters bool
}

// caseFamilies lists the shapes of the generated cases, the smallest first.
var caseFamilies = []struct {
	name             string
	shape            Shape
	casesPerThousand int
}{
	{"steps1", Shape{StepCount: 1}, 10},
	{"steps2", Shape{StepCount: 2}, 60},
	{"steps3", Shape{StepCount: 3}, 30},
	{"steps5", Shape{StepCount: 5}, 30},
	{"steps10", Shape{StepCount: 10}, 30},
	{"steps30", Shape{StepCount: 30}, 16},
	{"many-states", Shape{StepCount: 40, StateCount: 300, HasTypicalParameters: true}, 1},
	{"many-episodes", Shape{StepCount: 260, MaxEpisodeLength: 3, StateCount: 9, HasTypicalParameters: true}, 1},
	{"long-episodes", Shape{StepCount: 160, MaxEpisodeLength: 130, StateCount: 9, HasTypicalParameters: true}, 2},
}

// ListCases returns 180 cases for each 1,000 of caseCount, with at least one of each shape, and then the self-loop cases.
func (Op) ListCases(c mdp.Contract, seed uint64, caseCount int) (cases []experience.Case) {
	for _, family := range caseFamilies {
		buildQuery := func(rng *rand.Rand) *mdp.Query { return newQuery(DrawScript(rng.IntN, c.Accepts.Learn, family.shape)) }
		for i := range max(1, caseCount*family.casesPerThousand/1000) {
			cases = append(cases, experience.Case{Name: fmt.Sprintf("generated/learn/%d-%s-%d", seed, family.name, i), BuildQuery: buildQuery})
		}
	}
	for _, lastStep := range listSelfLoopEnds(c.Accepts.Learn.WithDefaults()) {
		cases = append(cases, experience.Case{
			Name: fmt.Sprintf("generated/learn/%d-self-loop-%s", seed, map[bool]string{true: "terminated", false: "truncated"}[lastStep.Terminated]),
			BuildQuery: func(rng *rand.Rand) *mdp.Query {
				return newQuery(drawSelfLoopScript(rng.IntN, c.Accepts.Learn, lastStep))
			},
		})
	}
	return cases
}

// listSelfLoopEnds returns the last steps into a visited state that learner allows.
func listSelfLoopEnds(learner mdp.Learner) (steps []mdp.Step) {
	if learner.Termination == mdp.TerminationAny {
		steps = append(steps, mdp.Step{Terminated: true})
	}
	if learner.Truncation != mdp.TruncationNone {
		steps = append(steps, mdp.Step{Truncated: true})
	}
	return steps
}

// drawSelfLoopScript returns one episode that stays in state 0, and ends with lastStep. Its negative rewards make even
// a greedy policy take both actions, so that each value from which lastStep could bootstrap is nonzero.
func drawSelfLoopScript(drawIndex DrawIndexFunc, learner mdp.Learner, lastStep mdp.Step) *mdp.Script {
	steps := append(slices.Repeat([]mdp.Step{{Reward: -1}}, replay.MinStepLimit-2), lastStep)
	return &mdp.Script{
		Learner: learner.WithDefaults(), States: 3, Actions: 2, Episodes: []mdp.Episode{{Steps: steps}},
		Gamma: drawElement(drawIndex, typicalGammas), Alpha: drawElement(drawIndex, typicalAlphas), Seed: drawIndex(math.MaxInt16),
	}
}

// The values from which a script is drawn. No discount equals a step size or 1 minus a step size, except at the extremes.
var (
	typicalGammas = []float64{0.9, 0.5, 0.99, 0.8}
	typicalAlphas = []float64{0.25, 0.3, 0.05, 0.75}
	rewards       = []float64{1, -1, 2, -2, 0, 0.5, -0.7, 3, -3, 1.3, -4.5, 5, -0.25, 7, -10, 100}
)

// A DrawIndexFunc returns a random integer in [0, count).
type DrawIndexFunc func(count int) int

func drawElement[T any](drawIndex DrawIndexFunc, elements []T) T {
	return elements[drawIndex(len(elements))]
}

// DrawScript returns a valid script for learner. Its few states and its negative rewards produce self-loops
// after which even a greedy or constant policy takes an action that was not greedy before the update.
func DrawScript(drawIndex DrawIndexFunc, learner mdp.Learner, shape Shape) *mdp.Script {
	s := &mdp.Script{
		Learner: learner.WithDefaults(), States: shape.StateCount, Actions: 2 + drawIndex(3),
		Gamma: drawElement(drawIndex, typicalGammas), Alpha: drawElement(drawIndex, typicalAlphas), Seed: drawIndex(math.MaxInt16),
	}
	if s.States == 0 {
		s.States = 2 + drawIndex(3)
		if s.States >= s.Actions {
			s.States++ // a square table would not detect a transposition
		}
	}
	if !shape.HasTypicalParameters {
		switch drawIndex(16) {
		case 13:
			s.Gamma = 0
		case 14:
			s.Gamma = 1
		case 15:
			s.Alpha = 1
		}
	}
	if shape.StepCount > 30 {
		s.Gamma = max(s.Gamma, 0.9) // γ^t does not underflow in float32
	}
	drawEpisodes(drawIndex, s, shape)
	return s
}

// drawEpisodes appends episodes with shape.StepCount steps in total to s.
func drawEpisodes(drawIndex DrawIndexFunc, s *mdp.Script, shape Shape) {
	firstState, visitedStateCount := drawIndex(s.States), s.States
	if s.Termination == mdp.TerminationAbsorbing {
		visitedStateCount-- // the state before firstState is terminal
	}
	if shape.StateCount == 0 {
		visitedStateCount = min(visitedStateCount, 2+drawIndex(1+shape.StepCount/3))
	}
	drawState := func() int { return (firstState + drawIndex(visitedStateCount)) % s.States }

	// The next action after a truncation is not recorded, which can multiply the cost of a replay by the action count.
	maxTruncationCount := 2
	if shape.StepCount > 30 {
		maxTruncationCount = 1
	}
	for remainingCount := shape.StepCount; remainingCount > 0; {
		length := remainingCount - drawIndex(remainingCount)
		if shape.MaxEpisodeLength > 0 {
			length = min(remainingCount, shape.MaxEpisodeLength-drawIndex(3))
		}
		remainingCount -= length
		episode := mdp.Episode{Start: drawState(), Steps: make([]mdp.Step, length)}
		for t := range episode.Steps {
			episode.Steps[t] = mdp.Step{Reward: drawElement(drawIndex, rewards), Next: drawState()}
		}
		lastStep := &episode.Steps[length-1]
		lastStep.Terminated = true
		if flagVariant := drawIndex(5); flagVariant >= 2 && s.Truncation != mdp.TruncationNone && maxTruncationCount > 0 {
			lastStep.Terminated, lastStep.Truncated = flagVariant == 4, true
			maxTruncationCount--
		}
		if lastStep.Terminated && s.Termination == mdp.TerminationAbsorbing {
			lastStep.Next = (firstState + s.States - 1) % s.States
		}
		s.Episodes = append(s.Episodes, episode)
	}
}
