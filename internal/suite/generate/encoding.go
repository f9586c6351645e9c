package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// An encoding is one of several ways to write a model with the same optimal values.
type encoding int

const (
	sortedRows encoding = iota
	unsortedRows
	zeroProbabilities
	fewUnavailableActions
	manyUnavailableActions
	splitSuccessors // one successor of each row is listed up to five times
	sampledRows     // one successor of at most 12 rows is listed up to 2,100 times
)

var encodings = []encoding{sortedRows, unsortedRows, zeroProbabilities, fewUnavailableActions, manyUnavailableActions, splitSuccessors, sampledRows}

// encodeTable rewrites t in place, as far as accepts allows, and returns t.
func (e encoding) encodeTable(t mdp.Table, accepts mdp.Accepts, rng *rand.Rand) mdp.Table {
	stateCount, actionCount, extraActionCount := len(t.States), len(t.States[0]), 0
	if e == fewUnavailableActions && accepts.UnavailableActions {
		extraActionCount = 2
	} else if e == manyUnavailableActions && accepts.UnavailableActions {
		maxExtraActionCount := min(int(maxDenseEntryCount)/4/(stateCount*stateCount)-actionCount, 5000/stateCount)
		extraActionCount = max(1, min(chooseElement(rng, 3*actionCount+1, 17, 70, 300, 1100), maxExtraActionCount))
	}
	for s, actions := range t.States {
		for a, action := range actions {
			if !isUnavailable(action) && (e != sampledRows || s%(1+stateCount/3) == 0 && a < 4) {
				actions[a].To = e.encodeRow(action.To, stateCount, accepts, rng)
			}
		}
		// Duplicates make the number of available actions differ between states.
		if extraActionCount > 0 && !mayEnumeratePolicies(accepts) {
			for range rng.IntN(min(extraActionCount, 2) + 1) {
				actions = append(actions, cloneAction(chooseElement(rng, actions...)))
			}
		}
		t.States[s] = insertUnavailableActions(actions, actionCount+extraActionCount-len(actions), rng)
	}
	return t
}

// insertUnavailableActions inserts unavailableCount unavailable actions, either contiguously or at independent indices.
func insertUnavailableActions(actions []mdp.Action, unavailableCount int, rng *rand.Rand) []mdp.Action {
	if rng.IntN(2) == 0 {
		return slices.Insert(actions, rng.IntN(len(actions)+1), make([]mdp.Action, unavailableCount)...)
	}
	for range unavailableCount {
		actions = slices.Insert(actions, rng.IntN(len(actions)+1), mdp.Action{})
	}
	return actions
}

func (e encoding) encodeRow(row []mdp.Transition, stateCount int, accepts mdp.Accepts, rng *rand.Rand) []mdp.Transition {
	switch randomState := rng.IntN(stateCount); {
	case e == sortedRows:
		slices.SortFunc(row, compareSuccessors)
	case e == unsortedRows:
		return shuffleSlice(row, rng)
	case e == zeroProbabilities && !hasSuccessor(row, randomState):
		return slices.Insert(row, rng.IntN(len(row)+1), mdp.Transition{State: randomState})
	case e == splitSuccessors && accepts.RepeatedSuccessors:
		return splitTransition(row, 2+rng.IntN(4), rng)
	case e == sampledRows && accepts.RepeatedSuccessors:
		return splitTransition(row, chooseElement(rng, 20, 130, 300, 300, 2100), rng)
	}
	return row
}

// splitTransition splits a random transition of row into partCount parts, and shuffles the row. The parts sum exactly
// in any order, since some solvers reject a row whose sum differs from 1 by rounding error.
func splitTransition(row []mdp.Transition, partCount int, rng *rand.Rand) []mdp.Transition {
	transition := &row[rng.IntN(len(row))]
	part := mdp.Transition{State: transition.State, Prob: transform.TruncateProbability(transition.Prob / float64(partCount))}
	transition.Prob -= float64(partCount-1) * part.Prob
	return shuffleSlice(append(row, slices.Repeat([]mdp.Transition{part}, partCount-1)...), rng)
}
