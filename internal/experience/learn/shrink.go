package learn

import (
	"iter"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// maxRetryCount limits the candidates that are sent with another seed, so that most of the shrinking budget remains for other edits.
const maxRetryCount = 200

// ShrinkQuery removes steps from q, and then simplifies its numbers. A shorter script changes the actions of an exploring
// learner, so while the script has more than two steps, the shorter scripts are retried with other seeds.
func (Op) ShrinkQuery(q *mdp.Query, _ mdp.Contract, tryCandidate func(*mdp.Query) bool) {
	s := shrinker{script: getScript(q), tryCandidate: tryCandidate}
	s.applyEdits(listRemovals)
	for seed, retryCount := 0, 0; retryCount < maxRetryCount && s.script.CountSteps() > 2; seed++ {
		for edit := range listRemovals(s.script) {
			retryCount++
			if s.tryEdit(func(script *mdp.Script) { edit(script); script.Seed = seed }) {
				s.applyEdits(listRemovals)
				break
			}
		}
	}
	s.applyEdits(listSimplifications)
	s.applyEdits(listRemovals)
}

// An edit modifies a copy of the script for which it was listed.
type edit = func(*mdp.Script)

type shrinker struct {
	script       *mdp.Script // the smallest failing script that was found
	tryCandidate func(*mdp.Query) bool
}

func (s *shrinker) tryEdit(e edit) bool {
	candidate := s.script.Clone()
	e(candidate)
	isFailing := s.tryCandidate(newQuery(candidate))
	if isFailing {
		s.script = candidate
	}
	return isFailing
}

// applyEdits applies the edits that preserve the failure, until no edit does.
func (s *shrinker) applyEdits(listEdits func(*mdp.Script) iter.Seq[edit]) {
	for isChanged := true; isChanged; {
		isChanged = false
		for e := range listEdits(s.script) {
			if isChanged = s.tryEdit(e); isChanged {
				break
			}
		}
	}
}

// listRemovals yields the edits that remove a range of steps, the longest and the latest first.
func listRemovals(script *mdp.Script) iter.Seq[edit] {
	const maxRangeCount = 16 // of one length
	stepCount := script.CountSteps()
	return func(yield func(edit) bool) {
		for length := stepCount / 2; length > 0 && stepCount/length <= maxRangeCount; length /= 2 {
			for endIndex := stepCount; endIndex > 0; endIndex -= length {
				if !yield(func(s *mdp.Script) { removeSteps(s, max(endIndex-length, 0), endIndex) }) {
					return
				}
			}
		}
		// With merged states, a shorter script can bootstrap from an updated entry.
		for endIndex := stepCount; endIndex > 0 && stepCount > 1 && stepCount <= maxRangeCount; endIndex-- {
			if !yield(func(s *mdp.Script) { removeSteps(s, endIndex-1, endIndex); mergeStates(s) }) {
				return
			}
		}
	}
}

// removeSteps removes the steps from startIndex up to endIndex, counted over all episodes. Each episode keeps its final flags.
func removeSteps(s *mdp.Script, startIndex, endIndex int) {
	var episodes []mdp.Episode
	for _, episode := range s.Episodes {
		length := len(episode.Steps)
		episodeStartIndex, episodeEndIndex, lastStep := min(max(startIndex, 0), length), min(max(endIndex, 0), length), episode.Steps[length-1]
		startIndex, endIndex = startIndex-length, endIndex-length
		if episodeEndIndex-episodeStartIndex == length {
			continue
		}
		if episodeStartIndex == 0 {
			episode.Start = episode.GetState(episodeEndIndex)
		}
		episode.Steps = slices.Delete(episode.Steps, episodeStartIndex, episodeEndIndex)
		newLastStep := &episode.Steps[len(episode.Steps)-1]
		newLastStep.Terminated, newLastStep.Truncated = lastStep.Terminated, lastStep.Truncated
		if lastStep.Terminated && s.Termination == mdp.TerminationAbsorbing {
			newLastStep.Next = lastStep.Next
		}
		episodes = append(episodes, episode)
	}
	s.Episodes = episodes
}

func mapStates(s *mdp.Script, mapState func(int) int) {
	for i := range s.Episodes {
		episode := &s.Episodes[i]
		episode.Start = mapState(episode.Start)
		for t := range episode.Steps {
			episode.Steps[t].Next = mapState(episode.Steps[t].Next)
		}
	}
}

// mergeStates replaces each state by the first start state, except for the absorbing terminal states.
func mergeStates(s *mdp.Script) {
	firstState, terminalStates := s.Episodes[0].Start, s.FindTerminalStates()
	mapStates(s, func(state int) int {
		if terminalStates[state] && s.Termination == mdp.TerminationAbsorbing {
			return state
		}
		return firstState
	})
}

// renumberStates numbers the states in order of appearance, and removes the other states down to a count of 2.
func renumberStates(s *mdp.Script) {
	var states []int
	mapStates(s, func(state int) int {
		if !slices.Contains(states, state) {
			states = append(states, state)
		}
		return slices.Index(states, state)
	})
	s.States = max(len(states), min(s.States, 2))
}

// listSimplifications yields the edits that keep the step count. Each is idempotent, and none reverts another.
func listSimplifications(script *mdp.Script) iter.Seq[edit] {
	const maxStepCount = 12
	edits := []edit{
		renumberStates,
		func(s *mdp.Script) { s.Actions = min(s.Actions, 2) },
		func(s *mdp.Script) { s.Gamma = typicalGammas[0] },
		func(s *mdp.Script) { s.Alpha = typicalAlphas[0] },
	}
	for i, episode := range script.Episodes {
		for t, step := range episode.Steps {
			if script.CountSteps() > maxStepCount {
				break
			}
			edits = append(edits, func(s *mdp.Script) { s.Episodes[i].Steps[t].Reward = math.Copysign(1, step.Reward) })
			if step.Terminated && step.Truncated {
				edits = append(edits, func(s *mdp.Script) { s.Episodes[i].Steps[t].Truncated = false })
			}
		}
	}
	return slices.Values(edits)
}
