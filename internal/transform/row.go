package transform

import (
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// EditRow applies edit to each element of outcomes in place, and returns outcomes.
func EditRow(outcomes []mdp.Outcome, edit func(o *mdp.Outcome)) []mdp.Outcome {
	for i := range outcomes {
		edit(&outcomes[i])
	}
	return outcomes
}

// NormalizeRow scales the probabilities of outcomes in place so that they sum to 1, and returns outcomes.
// It changes nothing unless their sum is positive.
func NormalizeRow(outcomes []mdp.Outcome) []mdp.Outcome {
	sum := 0.0
	for _, o := range outcomes {
		sum += o.Prob
	}
	if sum > 0 {
		EditRow(outcomes, func(o *mdp.Outcome) { o.Prob /= sum })
	}
	return outcomes
}

// MergeOutcomes returns x with the total probability of x and y, capped at 1, and their probability-weighted mean reward.
func MergeOutcomes(x, y mdp.Outcome) mdp.Outcome {
	if x.Reward != y.Reward && x.Prob+y.Prob > 0 {
		meanReward := (x.Prob*x.Reward + y.Prob*y.Reward) / (x.Prob + y.Prob)
		x.Reward = max(min(x.Reward, y.Reward), min(meanReward, max(x.Reward, y.Reward)))
	}
	x.Prob = min(x.Prob+y.Prob, 1)
	return x
}

// InsertOutcome merges o into the first element of outcomes that has the same State and Terminated,
// or appends o if there is none. It returns the updated slice.
func InsertOutcome(outcomes []mdp.Outcome, o mdp.Outcome) []mdp.Outcome {
	i := slices.IndexFunc(outcomes, func(x mdp.Outcome) bool { return x.State == o.State && x.Terminated == o.Terminated })
	if i < 0 {
		return append(outcomes, o)
	}
	outcomes[i] = MergeOutcomes(outcomes[i], o)
	return outcomes
}

// MergeRow returns a copy of outcomes in which the elements with the same State and Terminated are merged,
// in order of first occurrence. It takes linear time.
func MergeRow(outcomes []mdp.Outcome) []mdp.Outcome {
	type outcomeKey struct {
		state        int
		isTerminated bool
	}
	mergedOutcomes, indexByKey := make([]mdp.Outcome, 0, len(outcomes)), map[outcomeKey]int{}
	for _, o := range outcomes {
		key := outcomeKey{o.State, o.Terminated}
		if i, ok := indexByKey[key]; ok {
			mergedOutcomes[i] = MergeOutcomes(mergedOutcomes[i], o)
		} else {
			indexByKey[key] = len(mergedOutcomes)
			mergedOutcomes = append(mergedOutcomes, o)
		}
	}
	return mergedOutcomes
}

// NormalizeWeights divides weights in place by their sum, and returns weights. It changes nothing unless the sum is positive.
// The sum is accumulated in index order, so the result is the same on every platform.
func NormalizeWeights(weights []float64) []float64 {
	sum := 0.0
	for _, weight := range weights {
		sum += weight
	}
	if sum > 0 {
		for i := range weights {
			weights[i] /= sum
		}
	}
	return weights
}
