package models

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/mdp"
)

// A transitionRow accumulates the transitions of one state-action pair.
type transitionRow []mdp.Transition

// addTransition appends a transition to state, unless prob is not positive.
func (r *transitionRow) addTransition(state int, prob float64) {
	if prob > 0 {
		*r = append(*r, mdp.Transition{State: state, Prob: prob})
	}
}

// buildModel calls fillRow for each state-action pair in order. It sorts each row by successor,
// merges repeated successors and normalises the probabilities. A pair with an empty row is
// unavailable. It panics if the model is invalid.
func buildModel(gamma float64, stateCount, actionCount int, fillRow func(s, a int, row *transitionRow) (reward float64)) *mdp.Model {
	sparseModel := mdp.Sparse{Gamma: gamma, States: stateCount, Actions: actionCount, RowStart: []int32{0}}
	var row transitionRow
	for i := range stateCount * actionCount {
		row = row[:0]
		sparseModel.Reward = append(sparseModel.Reward, fillRow(i/actionCount, i%actionCount, &row))
		slices.SortFunc(row, func(x, y mdp.Transition) int { return x.State - y.State })
		probSum := 0.0
		for _, transition := range row {
			probSum += transition.Prob
		}
		for k, transition := range row {
			if k > 0 && transition.State == row[k-1].State {
				sparseModel.Prob[len(sparseModel.Prob)-1] += transition.Prob / probSum
			} else {
				sparseModel.Next = append(sparseModel.Next, int32(transition.State))
				sparseModel.Prob = append(sparseModel.Prob, transition.Prob/probSum)
			}
		}
		sparseModel.RowStart = append(sparseModel.RowStart, int32(len(sparseModel.Next)))
	}
	// Allocate the arrays as the model file readers do, so that timings match a loaded model.
	sparseModel.RowStart = copyToHugePages(sparseModel.RowStart)
	sparseModel.Next = copyToHugePages(sparseModel.Next)
	sparseModel.Prob = copyToHugePages(sparseModel.Prob)
	sparseModel.Reward = copyToHugePages(sparseModel.Reward)
	m, err := sparseModel.Model()
	if err != nil {
		panic(err)
	}
	return m
}

func copyToHugePages[T int32 | float64](v []T) []T {
	return append(hugepage.MakeSlice[T](len(v))[:0], v...)
}

// permuteStates returns m with its states permuted by a fixed pseudorandom permutation.
func permuteStates(m *mdp.Model) *mdp.Model {
	oldIndices, newIndices := newSeededRand().Perm(m.States()), make([]int, m.States())
	for s, oldState := range oldIndices {
		newIndices[oldState] = s
	}
	return buildModel(m.Gamma(), m.States(), m.Actions(), func(s, a int, row *transitionRow) float64 {
		next, prob := m.Row(oldIndices[s], a)
		for i, oldState := range next {
			row.addTransition(newIndices[oldState], prob[i])
		}
		return m.Reward(oldIndices[s], a)
	})
}
