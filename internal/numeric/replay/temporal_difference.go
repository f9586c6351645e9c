package replay

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// The treatments of the last step of an episode that the learner ended at its own step limit.
const (
	limitBootstraps = iota
	limitTerminates
	limitSkipsUpdate
	limitVariantCount
)

func (r *Replay) replayTemporalDifference(episode []Transition) {
	for _, t := range episode {
		if !r.hasBudget() {
			return
		}
		isTerminal := t.Terminated || t.Truncated && r.Script.Truncation == mdp.TruncationTerminal
		if t.NextAction < 0 && r.isEndedByStepLimit() {
			variant := r.chooseVariant("update at the step limit", limitVariantCount)
			if variant == limitSkipsUpdate {
				continue
			}
			isTerminal = t.Terminated || variant == limitTerminates
		}
		r.recordFeatures(t)
		u := Update{Transition: t, Gamma: r.Gamma, NextValue: Zero}
		if !isTerminal {
			u.NextValue = r.computeBootstrapValue(t)
		}
		r.applyUpdate(u)
	}
}

// recordFeatures adds to r.features the differences between update rules that the update of t exposes.
func (r *Replay) recordFeatures(t Transition) {
	row := r.Table[t.Next]
	maxValue := Max(row...)
	differsFromMax := func(x Number) bool { return x.Cmp(maxValue) != 0 }
	// The last next action of SARSA is not recorded, so a bootstrap from any entry that is 0 would equal no bootstrap.
	hasNonzeroValue := !maxValue.isZero() && (r.Script.Algorithm != mdp.SARSA || !slices.ContainsFunc(row, Number.isZero))
	switch {
	case r.Script.Gamma == 0:
	case t.Terminated && hasNonzeroValue:
		r.features[NonzeroTermination] = true
	case t.Truncated && hasNonzeroValue && !r.isStepLimitPossible():
		r.features[NonzeroTruncation] = true
	case t.NextAction < 0:
	case differsFromMax(row[t.NextAction]):
		r.features[NonGreedyAction] = true
		fallthrough
	case slices.ContainsFunc(row, differsFromMax):
		r.features[UnequalActionValues] = true
	}
}

// computeBootstrapValue returns the result of the first fault that has ComputeNextValue, or else of [Replay.ComputeNextValue].
func (r *Replay) computeBootstrapValue(t Transition) Number {
	for _, fault := range r.faults {
		if fault.ComputeNextValue != nil {
			return fault.ComputeNextValue(r, t)
		}
	}
	return r.ComputeNextValue(t)
}

// ComputeNextValue returns the value of t.Next from which the algorithm bootstraps.
func (r *Replay) ComputeNextValue(t Transition) Number {
	row := r.Table[t.Next]
	switch {
	case r.Script.Algorithm == mdp.ExpectedSARSA:
		return r.computeExpectation(t.Next)
	case r.Script.Algorithm == mdp.SARSA && t.NextAction >= 0:
		return row[t.NextAction]
	case r.Script.Algorithm == mdp.SARSA:
		return r.ChooseEntry(row)
	}
	return Max(row...)
}

// ChooseEntry returns the value in row of an action that is not recorded. It branches once for each distinct value.
func (r *Replay) ChooseEntry(row []Number) Number {
	values := slices.CompactFunc(slices.SortedFunc(slices.Values(row), Number.Cmp), func(x, y Number) bool { return x.Cmp(y) == 0 })
	return values[len(values)-1-r.chooseOption(len(values))]
}

// The definitions of an ε-greedy policy.
const (
	exploresAllActions   = iota // ε is spread over all actions; the division of 1 − ε among ties has no effect
	exploresOtherActions        // ε is spread over all actions but one greedy action
	exploresNonGreedy           // ε is spread over the actions that do not tie for the maximum
	explorationVariantCount
)

// computeExpectation returns the expected action value in state under an ε-greedy policy.
func (r *Replay) computeExpectation(state int) Number {
	// A learner may detect ties with these tolerances, which are those of numpy.isclose.
	const relativeTolerance, absoluteTolerance = 1e-5, 1e-8
	row := r.Table[state]
	maxValue := Max(row...)
	tolerance := relativeTolerance*math.Abs(maxValue.Float64()) + absoluteTolerance
	gapSum, maxTieGap := Zero, 0.0
	possibleTieCount, hasUpdatedTie := 0, false
	for action, value := range row {
		gap := maxValue.Sub(value)
		gapSum = gapSum.Add(gap)
		if gap.Float64() <= tolerance {
			maxTieGap = max(maxTieGap, gap.Float64())
		}
		if gap.Float64() <= tolerance+2*r.boundRoundingError() {
			possibleTieCount++
			hasUpdatedTie = hasUpdatedTie || r.UpdateCounts[[2]int{state, action}] > 0
		}
	}
	if gapSum.isZero() {
		return maxValue
	}
	r.tieGapSum += maxTieGap
	exploredCount := len(row)
	switch r.chooseVariant("exploration", explorationVariantCount) {
	case exploresOtherActions:
		exploredCount--
	case exploresNonGreedy:
		minTieCount := possibleTieCount
		if hasUpdatedTie { // rounding can make an updated entry the only maximum
			minTieCount = 1
		}
		exploredCount = max(len(row)-minTieCount-r.chooseOption(possibleTieCount-minTieCount+1), 1)
	}
	return maxValue.Sub(NewDecimal(r.Script.Exploration).Mul(NewRatio(1, exploredCount)).Mul(gapSum))
}
