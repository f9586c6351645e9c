package calibrate

import (
	"github.com/mdpconform/mdpconform/mdp"
)

// A branch is one outcome of a root's action. It leads to a leaf whose value is leafValue.
type branch struct {
	probability, reward, leafValue float64
	terminates                     bool // the branch leads to the absorbing state instead
	hasUniqueAction                bool // the leaf's second action has a lower reward than its first
	hasSelfLoop                    bool // the leaf is a self-loop with the reward (1−γ)·leafValue
}

// An actionForm returns the branches of an action with the Q-value q, which is near 1.
type actionForm func(q, gamma float64) []branch

// The immediate reward and the Q-value that compared actions have by default, before scaling.
const baseReward, baseQ = 0.31830988618, 1.1283791671

func newDeterministicForm(reward float64) actionForm {
	return func(q, gamma float64) []branch {
		return []branch{{probability: 1, reward: reward, leafValue: (q - reward) / gamma}}
	}
}

// newStochasticForm returns a form that leads to a leaf of value 0 with zeroProbability.
// If hasOutcomeRewards, the branch to that leaf has reward 0.
func newStochasticForm(zeroProbability float64, hasOutcomeRewards bool) actionForm {
	return func(q, gamma float64) []branch {
		probability, reward := 1-zeroProbability, baseReward
		zeroBranch := branch{probability: zeroProbability, reward: reward}
		if hasOutcomeRewards {
			zeroBranch.reward = 0
			reward /= probability
		}
		return []branch{zeroBranch, {probability: probability, reward: reward, leafValue: (q - baseReward) / gamma / probability}}
	}
}

func buildBaseBranches(q, gamma float64) []branch { return newDeterministicForm(baseReward)(q, gamma) }

// buildAmplifiedBranches adds (q − baseQ)/(γ·probability) to the value of a low-probability leaf, so that rounding the rewards cannot remove it.
func buildAmplifiedBranches(q, gamma float64) []branch {
	const probability = 1.0 / 32
	majorBranch := buildBaseBranches(baseQ, gamma)[0]
	minorBranch := majorBranch
	majorBranch.probability, minorBranch.probability = 1-probability, probability
	minorBranch.leafValue += (q - baseQ) / gamma / probability
	return []branch{majorBranch, minorBranch}
}

func buildSelfLoopBranches(q, gamma float64) []branch {
	branches := buildBaseBranches(q, gamma)
	branches[0].hasSelfLoop = true
	return branches
}

// listActionForms returns actions that differ from the base form in one feature that a solver could handle incorrectly.
func listActionForms(accepts mdp.Accepts) []actionForm {
	forms := []actionForm{buildBaseBranches, func(q, gamma float64) []branch {
		branches := buildBaseBranches(q, gamma)
		branches[0].hasUniqueAction = true
		return branches
	}}
	for _, reward := range []float64{0, 7.3e-5, 0.0061, 0.8862269255, 1.1, -0.4342944819} {
		forms = append(forms, newDeterministicForm(reward))
	}
	for _, probability := range []float64{0.4142135624, 0.0367879441, 7.3e-4, 7.3e-5, 7.3e-6, 9.3e-7} {
		forms = append(forms, newStochasticForm(probability, false))
	}
	forms = append(forms, newStochasticForm(0.4142135624, true))
	if accepts.Termination != mdp.TerminationNone {
		forms = append(forms, func(q, _ float64) []branch { return []branch{{probability: 1, reward: q, terminates: true}} })
	}
	return forms
}
