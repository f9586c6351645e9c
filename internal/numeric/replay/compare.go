package replay

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// relativePassTolerance is the largest rounding error that passes, relative to the largest reward, return or entry.
const relativePassTolerance = 1e-3

// A Record is a valid script with a learner's reply.
type Record struct {
	Script  *mdp.Script
	Actions [][]int     // valid actions for a prefix of each episode, for a prefix of the episodes
	Table   [][]float64 // finite; states × actions, or states × 1 for state values
}

// NewRecord returns the record of answer, which must have valid actions and either Q or Values.
func NewRecord(script *mdp.Script, answer *mdp.Answer) Record {
	if answer.Q != nil {
		return Record{script, answer.Actions, answer.Q}
	}
	return Record{script, answer.Actions, slices.Collect(slices.Chunk(answer.Values, 1))}
}

// A Comparison describes the branch that is closest to the table of a record.
type Comparison struct {
	IsMatch        bool // no entry differs by more than ClaimedBound + RoundingBound
	IsInconclusive bool // no branch matched before the work limit was reached or the context was canceled

	Expected      [][]float64
	State, Action int // of the entry with the largest error
	AbsError      float64

	ClaimedBound, RoundingBound float64
	PassTolerance               float64 // a match is a pass only if AbsError ≤ ClaimedBound + PassTolerance

	Features []string
}

func (c Comparison) isPass() bool { return c.IsMatch && c.AbsError <= c.ClaimedBound+c.PassTolerance }

// CompareRecord replays record with faults, and stops at the first branch on which record.Table passes under claims.
func CompareRecord(ctx context.Context, record Record, claims mdp.Claims, faults ...Fault) (closestBranch Comparison) {
	script := *record.Script
	script.Learner = script.WithDefaults()
	for _, fault := range faults {
		if fault.EditScript != nil {
			fault.EditScript(&script)
		}
	}
	episodes, maxReward := record.listTransitions()
	initialReplay := Replay{
		Script: &script, Initial: NewDecimal(script.Initial), Alpha: NewDecimal(script.Alpha), Gamma: NewDecimal(script.Gamma),
		branchEnumerator: &branchEnumerator{ctx: ctx, variantsByName: map[string]int{}}, faults: faults,
		precision: claims.Precision, stepCount: script.CountSteps(), maxMagnitude: max(maxReward, math.Abs(script.Initial)), errorGrowth: 1,
	}
	for _, episode := range episodes {
		initialReplay.maxEpisodeLength = max(initialReplay.maxEpisodeLength, len(episode))
	}
	for hasBranch := true; hasBranch; hasBranch = initialReplay.advanceBranch() {
		r := initialReplay
		r.UpdateCounts, r.features = map[[2]int]int{}, map[string]bool{}
		r.Table = xslices.Map(record.Table, func(row []float64) []Number { return slices.Repeat([]Number{r.Initial}, len(row)) })
		r.work += len(r.Table) * len(r.Table[0]) / 100
		if r.replayEpisodes(episodes); !r.hasBudget() {
			closestBranch.IsInconclusive = !closestBranch.IsMatch
			break
		}
		switch c := r.compareTable(record, claims); {
		case c.isPass():
			return c
		case closestBranch.Expected == nil, c.IsMatch && !closestBranch.IsMatch, c.IsMatch == closestBranch.IsMatch && c.AbsError < closestBranch.AbsError:
			closestBranch = c
		}
	}
	return closestBranch
}

// listTransitions returns the transitions of each recorded episode, and their maximum |reward|.
func (record Record) listTransitions() (episodes [][]Transition, maxReward float64) {
	maxColumn := len(record.Table[0]) - 1
	for i, actions := range record.Actions {
		episode, transitions := record.Script.Episodes[i], make([]Transition, len(actions))
		for t, action := range actions {
			step := episode.Steps[t]
			transitions[t] = Transition{episode.GetState(t), min(action, maxColumn), step.Next, -1, NewDecimal(step.Reward), step.Terminated, step.Truncated}
			if t > 0 {
				transitions[t-1].NextAction = transitions[t].Action
			}
			maxReward = max(maxReward, math.Abs(step.Reward))
		}
		episodes = append(episodes, transitions)
	}
	return episodes, maxReward
}

func (r *Replay) compareTable(record Record, claims mdp.Claims) Comparison {
	c := Comparison{RoundingBound: r.boundRoundingError(), ClaimedBound: claims.PrintError + claims.Relative*r.maxMagnitude, PassTolerance: relativePassTolerance * r.maxMagnitude}
	var terminalStates map[int]bool
	if r.Script.Termination == mdp.TerminationAbsorbing {
		terminalStates = r.Script.FindTerminalStates()
	}
	for state, row := range r.Table {
		expectedRow := make([]float64, len(row))
		for action, entry := range row {
			actual := record.Table[state][action]
			switch {
			case terminalStates[state] && actual == 0: // the learner may reset the value of a terminal state
			case entry == r.Initial && actual == record.Script.Initial: // an entry that a sparse table omits, even if a fault changed r.Initial
				expectedRow[action] = actual
			case entry == r.Initial:
				expectedRow[action] = r.Script.Initial
			default:
				expectedRow[action] = entry.Float64()
			}
			if absError := math.Abs(actual - expectedRow[action]); absError > c.AbsError {
				c.State, c.Action, c.AbsError = state, action, absError
			}
		}
		c.Expected = append(c.Expected, expectedRow)
	}
	c.IsMatch = c.AbsError <= c.ClaimedBound+c.RoundingBound
	c.Features = slices.Sorted(maps.Keys(r.features))
	return c
}
