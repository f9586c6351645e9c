package faulty

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// The values of Fault.stage. A fault that reads other rows of the model discards earlier edits, and a fault of the successors
// can merge the outcomes' rewards.
const (
	axisStage = iota - 1
	defaultStage
	rewardSumStage
	successorStage
)

func setStage(stage int, faults []Fault) []Fault {
	for i := range faults {
		faults[i].stage = stage
	}
	return faults
}

// ListFaults returns the faults of the backup that have no parameter, the most common first.
// Consecutive faults with the same description are variants of one defect.
func ListFaults() []Fault {
	return slices.Concat(
		listTerminationFaults(), listMaximumFaults(), listDiscountFaults(), listRewardFaults(), setStage(rewardSumStage, listUnweightedRewardFaults()),
		setStage(successorStage, listSuccessorFaults()), setStage(axisStage, listAxisFaults()), listPrecisionFaults(), listPolicyFaults(),
	)
}

// A Family returns the fault with the given parameter. A backup is piecewise linear in the parameter.
type Family func(parameter float64) Fault

// ListFamilies returns the faults that have a parameter.
func ListFamilies() []Family {
	return []Family{
		newFixedDiscountFault, newFloorFault, newClippingFault,
		func(maxGamma float64) Fault {
			return newDiscountFault(fmt.Sprintf("limits γ to at most %v", maxGamma), func(gamma float64) float64 { return min(gamma, maxGamma) })
		},
		func(offset float64) Fault {
			return newRewardFault("wrong-reward", fmt.Sprintf("adds %v to every reward", offset), func(reward, _ float64) float64 { return reward + offset })
		},
		func(factor float64) Fault {
			return newRewardFault("scaled", fmt.Sprintf("multiplies the rewards or the values by %v", factor), func(reward, _ float64) float64 { return reward * factor })
		},
		func(finalReward float64) Fault {
			return newTerminationFault("wrong-reward", fmt.Sprintf("replaces the reward of a terminated outcome by %v", finalReward), func(o *mdp.Outcome) { o.Reward = finalReward })
		},
	}
}

// ListQueryFaults returns the faults without a parameter that apply to q.
func ListQueryFaults(q *mdp.Query) []Fault {
	return slices.Concat(listSoftFaults(q), ListOpFaults(q.Op), ListFaults())
}

// ListOpFaults returns the faults that apply to op besides those of [ListFaults].
func ListOpFaults(op mdp.Op) []Fault {
	// For a fixed point, the values of myopicFault equal the first sweep of a correct solver.
	myopicFault := newDiscountFault("uses only the immediate reward, and omits the next state's value", func(float64) float64 { return 0 })
	inPlaceFault := Fault{Cause: "in-place", Description: "updates the values in place, so a state reads the new values of earlier states", flags: updatesInPlace}
	switch {
	case op == mdp.OpBackup:
		return []Fault{myopicFault, inPlaceFault}
	case op == mdp.OpFiniteHorizon:
		return []Fault{
			myopicFault, inPlaceFault,
			{Cause: "horizon", Description: "makes one backup fewer than the horizon", editQuery: func(q *mdp.Query) { q.Horizon-- }},
			{Cause: "horizon", Description: "makes one backup more than the horizon", editQuery: func(q *mdp.Query) { q.Horizon++ }},
			{Cause: "horizon", Description: "returns the values of a single backup, regardless of the horizon", editQuery: func(q *mdp.Query) { q.Horizon = 1 }},
			{Cause: "ignores-input", Description: "ignores the terminal values", editQuery: func(q *mdp.Query) { q.TerminalValues = make([]float64, len(q.TerminalValues)) }},
		}
	case op.Input(mdp.FieldStart) != mdp.Unused:
		return []Fault{
			newStartFault("scaled", "omits the factor 1−γ, so the occupancy is the expected answer times 1/(1−γ)", func(q *mdp.Query, prob float64) float64 { return prob / (1 - q.Model.Gamma()) }),
			newStartFault("ignores-input", "ignores the start distribution, and uses the uniform distribution", func(q *mdp.Query, _ float64) float64 { return 1 / float64(len(q.Start)) }),
			{Cause: "ignores-input", Description: "ignores the start distribution, and starts in state 0", editQuery: func(q *mdp.Query) { q.Start = xslices.PadWithZeros([]float64{1}, len(q.Start)) }},
		}
	}
	return []Fault{myopicFault}
}

func newStartFault(cause, description string, mapProb func(q *mdp.Query, prob float64) float64) Fault {
	return Fault{Cause: cause, Description: description, stage: successorStage, editQuery: func(q *mdp.Query) {
		q.Start = xslices.Map(q.Start, func(prob float64) float64 { return mapProb(q, prob) })
	}}
}

func listDiscountFaults() []Fault {
	return append([]Fault{
		newDiscountFault("applies γ twice", func(gamma float64) float64 { return gamma * gamma }),
		newDiscountFault("leaves γ out", func(float64) float64 { return 1 }),
		newDiscountFault("discounts by 1−γ instead of γ", func(gamma float64) float64 { return 1 - gamma }),
		newDiscountFault("subtracts the next state's discounted value instead of adding it", func(gamma float64) float64 { return -gamma }),
		newDiscountFault("treats γ = 0 as a missing argument, and uses 0.9", func(gamma float64) float64 { return cmp.Or(gamma, 0.9) }),
		newOutcomeFault("discount", "discounts the reward instead of the next state's value", func(r *row, o *mdp.Outcome) { o.Reward, r.gamma = o.Reward*r.model.Gamma(), 1 }),
	}, xslices.Map([]float64{0.5, 0.8, 0.9, 0.95, 0.99}, newFixedDiscountFault)...)
}

func newFixedDiscountFault(fixedGamma float64) Fault {
	return newDiscountFault(fmt.Sprintf("always discounts by %v, regardless of γ", fixedGamma), func(float64) float64 { return fixedGamma })
}

func newDiscountFault(description string, mapGamma func(gamma float64) float64) Fault {
	return Fault{Cause: "discount", Description: description, editRow: func(r *row) { r.gamma = mapGamma(r.gamma) }}
}

func listRewardFaults() []Fault {
	return []Fault{
		newRewardFault("no-reward", "omits the reward, or returns its initial values of 0", func(_, _ float64) float64 { return 0 }),
		newRewardFault("scaled", "discounts the reward too, as in γ (r + v[s'])", func(reward, gamma float64) float64 { return gamma * reward }),
		newRewardFault("scaled", "normalizes the rewards or the values: the answer is the expected answer times 1−γ", func(reward, gamma float64) float64 { return (1 - gamma) * reward }),
		newOutcomeFault("wrong-reward", "uses the reward of the next state instead of the current state", func(r *row, o *mdp.Outcome) { o.Reward = r.model.Reward(o.State, r.action) }),
		newRewardFault("wrong-reward", "uses the absolute value of each reward", func(reward, _ float64) float64 { return math.Abs(reward) }),
		newRewardFault("wrong-reward", "ignores negative rewards", func(reward, _ float64) float64 { return max(reward, 0) }),
		newClippingFault(1),
	}
}

func newClippingFault(maxReward float64) Fault {
	return newRewardFault("wrong-reward", fmt.Sprintf("clips each reward to [−%[1]v, %[1]v]", maxReward), func(reward, _ float64) float64 { return max(-maxReward, min(reward, maxReward)) })
}

// newRewardFault returns the fault that replaces each outcome's reward by the result of mapReward.
func newRewardFault(cause, description string, mapReward func(reward, gamma float64) float64) Fault {
	return newOutcomeFault(cause, description, func(r *row, o *mdp.Outcome) { o.Reward = mapReward(o.Reward, r.model.Gamma()) })
}

func listUnweightedRewardFaults() []Fault {
	newFault := func(description string, computeReward func(r *row) float64) Fault {
		return newRowFault("unweighted-reward", description, func(r *row) { r.replaceReward(computeReward(r)) })
	}
	return []Fault{
		newFault("adds the reward once for each outcome, without its probability", (*row).sumRewards),
		newFault("averages the outcomes' rewards without their probabilities", func(r *row) float64 { return r.sumRewards() / float64(len(r.outcomes)) }),
		newFault("averages the rewards over all states, without their probabilities", func(r *row) float64 { return r.sumRewards() / float64(r.model.States()) }),
		newFault("adds the reward once for each state, without its probability", func(r *row) float64 { return r.computeExpectedReward() * float64(r.model.States()) }),
		newFault("uses the first outcome's reward for every outcome", func(r *row) float64 { return r.outcomes[0].Reward }),
		newFault("uses the last outcome's reward for every outcome", func(r *row) float64 { return r.outcomes[len(r.outcomes)-1].Reward }),
		newFault("overwrites the expected reward at each outcome, as when = is written for +=", func(r *row) float64 {
			return r.outcomes[len(r.outcomes)-1].Prob * r.outcomes[len(r.outcomes)-1].Reward
		}),
	}
}

func listPrecisionFaults() []Fault {
	rewardFault := newRewardFault("float32", "stores the rewards as float32", func(reward, _ float64) float64 { return roundToFloat32(reward) })
	probabilityFault := listRowFaults("float32", "stores the probabilities as float32", func(r *row) {
		for i, o := range r.outcomes {
			r.outcomes[i].Prob = roundToFloat32(o.Prob)
		}
	})[0]
	return []Fault{
		rewardFault, probabilityFault,
		newRowFault("float32", "stores the rewards and the probabilities as float32", func(r *row) {
			rewardFault.editRow(r)
			probabilityFault.editRow(r)
		}),
		newRowFault("float32", "stores γ as float32", func(r *row) { r.gamma = roundToFloat32(r.gamma) }),
		newRewardFault("integer", "stores the rewards as integers", func(reward, _ float64) float64 { return math.Trunc(reward) }),
		{Cause: "integer", Description: "stores its values in an integer type. Initialize the array with 0.0 instead of 0", flags: truncatesValues},
	}
}

func roundToFloat32(x float64) float64 { return float64(float32(x)) }
