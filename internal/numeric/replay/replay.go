// Package replay applies the update rule of a tabular learner, in exact arithmetic, to the transitions
// that a script and the learner's recorded actions determine. It branches on the choices that are not recorded.
// docs/learners.md defines the rules and derives the rounding error bound.
package replay

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// A Transition is a step of a script with the action that the learner took. In a table of state values, each action is 0.
type Transition struct {
	State, Action, Next   int
	NextAction            int // −1 for the last step that the learner took in the episode
	Reward                Number
	Terminated, Truncated bool
}

// An Update moves the entry (State, Action) towards Reward + Gamma × NextValue, by the step size Alpha.
type Update struct {
	Transition
	Alpha, Gamma Number
	NextValue    Number // the bootstrapped value or, for Monte Carlo, the return from the next step
	OldEntry     Number // the entry before the update
}

// ComputeTarget returns u.Reward + u.Gamma × u.NextValue.
func (u Update) ComputeTarget() Number { return u.Reward.Add(u.Gamma.Mul(u.NextValue)) }

// ComputeEntry returns the entry after u.
func (u Update) ComputeEntry() Number {
	return u.OldEntry.Add(u.Alpha.Mul(u.ComputeTarget().Sub(u.OldEntry)))
}

// A Fault is a deviation from the update rule. Each non-nil function modifies one stage of a [Replay].
type Fault struct {
	EditScript       func(s *mdp.Script)                                // the parameters and conventions, but not the episodes
	EditEpisode      func(r *Replay, episode []Transition) []Transition // before its first update
	ComputeNextValue func(r *Replay, t Transition) Number               // of a temporal-difference update that bootstraps
	EditReturns      func(r *Replay, updates []Update) []Update         // of a Monte Carlo episode, before visits are selected
	EditUpdate       func(r *Replay, u *Update)
	ComputeEntry     func(r *Replay, u Update) Number
}

// A Replay is the state of one branch.
type Replay struct {
	Script       *mdp.Script
	Table        [][]Number     // states × actions, or states × 1 for state values
	UpdateCounts map[[2]int]int // by state and action, including the current update
	Episodes     [][]Transition // as recorded, up to and including the current episode
	Initial      Number
	Alpha, Gamma Number

	*branchEnumerator
	faults   []Fault
	features map[string]bool

	precision        mdp.Precision
	stepCount        int     // of the script
	maxEpisodeLength int     // among the recorded episodes
	maxMagnitude     float64 // of the entries, rewards and returns
	tieGapSum        float64 // the sum of the gaps that a learner may have treated as ties
	errorGrowth      float64 // the factor by which updates can amplify an error
}

// The features of a replay. Each separates an update rule from a similar rule.
const (
	RepeatedUpdate      = "learn: a second update of an entry"
	RepeatedVisit       = "learn: a second visit within an episode"
	NonzeroTermination  = "learn: termination in a state of nonzero value" + sarsaFeatureHint
	NonzeroTruncation   = "learn: truncation in a state of nonzero value" + sarsaFeatureHint
	UnequalActionValues = "learn: a next state with unequal action values"
	NonGreedyAction     = "learn: a non-greedy next action, without which SARSA equals Q-learning (use an exploring policy)"

	sarsaFeatureHint = " (SARSA requires this for every action: use an exploring policy)"
)

// GetRecordedEpisode returns the current episode, without the edits of any fault.
func (r *Replay) GetRecordedEpisode() []Transition { return r.Episodes[len(r.Episodes)-1] }

// replayEpisodes applies the updates of episodes to r.Table.
func (r *Replay) replayEpisodes(episodes [][]Transition) {
	for i, episode := range episodes {
		r.Episodes = episodes[:i+1]
		episode = slices.Clone(episode)
		for _, fault := range r.faults {
			if fault.EditEpisode != nil && len(episode) > 0 {
				episode = fault.EditEpisode(r, episode)
			}
		}
		switch {
		case len(episode) == 0:
		case r.Script.Algorithm.IsMonteCarlo():
			r.replayMonteCarlo(episode)
		default:
			r.replayTemporalDifference(episode)
		}
	}
}

// applyUpdate sets the step size and the old entry of u, and stores the new entry in r.Table.
func (r *Replay) applyUpdate(u Update) {
	if !r.hasBudget() {
		return
	}
	key := [2]int{u.State, u.Action}
	if r.UpdateCounts[key]++; r.UpdateCounts[key] > 1 {
		r.features[RepeatedUpdate] = true
	}
	u.OldEntry, u.Alpha = r.Table[u.State][u.Action], r.Alpha
	if r.Script.StepSize == mdp.StepSizeAverage {
		u.Alpha = NewRatio(1, r.UpdateCounts[key])
	}
	computeEntry := func(_ *Replay, u Update) Number { return u.ComputeEntry() }
	for _, fault := range r.faults {
		if fault.EditUpdate != nil {
			fault.EditUpdate(r, &u)
		}
		if fault.ComputeEntry != nil {
			computeEntry = fault.ComputeEntry
		}
	}
	r.storeEntry(u.State, u.Action, computeEntry(r, u))
}

func (r *Replay) storeEntry(state, action int, entry Number) {
	r.Table[state][action] = entry
	r.maxMagnitude = max(r.maxMagnitude, math.Abs(entry.Float64()))
	r.addUpdateCost(entry)
}

// boundRoundingError bounds the error of each entry of a learner that follows r in r.precision.
func (r *Replay) boundRoundingError() float64 {
	const minMagnitude = 1e-30 // covers underflow in float32
	roundingCount := 16.0
	if r.Script.Algorithm == mdp.ExpectedSARSA {
		roundingCount += float64(r.Script.Actions)
	}
	relativeError := math.Expm1(7 * roundingCount * r.precision.UnitRoundoff() * float64(r.stepCount))
	return r.errorGrowth * (relativeError*max(r.maxMagnitude, minMagnitude) + r.tieGapSum)
}
