package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// chooseElement returns a uniformly random element of options.
func chooseElement[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// chooseInt returns a uniformly random integer in [minValue, maxValue], or minValue if maxValue < minValue.
func chooseInt(rng *rand.Rand, minValue, maxValue int) int {
	return minValue + rng.IntN(max(maxValue-minValue, 0)+1)
}

func chooseSign(rng *rand.Rand) float64 { return chooseElement(rng, 1.0, -1) }

// shuffleSlice shuffles s in place and returns it.
func shuffleSlice[T any](s []T, rng *rand.Rand) []T {
	rng.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	return s
}

// drawIntegerWeights draws weightCount integers from [1, 4].
func drawIntegerWeights(weightCount int, rng *rand.Rand) []float64 {
	return buildSlice(weightCount, func(int) float64 { return float64(chooseInt(rng, 1, 4)) })
}

// drawStratifiedRow normalizes weights and assigns them to distinct successors in [firstState, stateCount).
// It splits that range, rotated at random, into one stratum for each weight.
func drawStratifiedRow(weights []float64, firstState, stateCount int, rng *rand.Rand) []mdp.Transition {
	candidateCount := stateCount - firstState
	rotation := rng.IntN(candidateCount)
	row := make([]mdp.Transition, len(weights), len(weights)+1) // with capacity for addTermination
	for i, probability := range transform.NormalizeWeights(weights) {
		stratumStart, stratumEnd := i*candidateCount/len(weights), (i+1)*candidateCount/len(weights)
		row[i] = mdp.Transition{State: firstState + (rotation+stratumStart+rng.IntN(stratumEnd-stratumStart))%candidateCount, Prob: probability}
	}
	return row
}

// shuffleTable permutes the states of t and the actions of each state in place, and returns t.
// It exposes faults that the construction order of a family would mask.
func shuffleTable(t mdp.Table, rng *rand.Rand) mdp.Table {
	newIndices := xslices.ListIndices(len(t.States))
	switch rng.IntN(3) {
	case 1:
		slices.Reverse(newIndices)
	case 2:
		newIndices = rng.Perm(len(newIndices))
	}
	for s, actions := range t.States {
		t.States[s] = xslices.Map(rng.Perm(len(actions)), func(a int) mdp.Action { return cloneAction(actions[a]) })
	}
	transform.PermuteStates(t, newIndices)
	return t
}
