package feasibility

import (
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// The limits of a small query.
const (
	maxSmallStateCount = 12

	// maxSmallStepCount applies to an op without a model.
	maxSmallStepCount = 64

	// maxSmallWork bounds the horizon times [EstimateSweepWork]. Value iteration in an interpreter then takes a few milliseconds.
	maxSmallWork = 3000

	// typicalHorizon is the horizon of γ = 0.9. It is also assumed at γ = 1, if no probability is below minSmallProbability.
	typicalHorizon      = 10
	minSmallProbability = 0.01

	// The range of the largest reward magnitude, unless it is 0.
	minSmallReward = 1e-3
	maxSmallReward = 1e3
)

// EstimateSweepWork returns the cost of one sweep of value iteration in an interpreter, in units of the cost of one transition.
func EstimateSweepWork(stateCount, rowCount, transitionCount float64) float64 {
	return 13*stateCount + 9*rowCount + transitionCount
}

// IsSmall reports whether q has a small model, rewards of typical magnitude and a short horizon.
// If accepts excludes such rewards or horizons, the limit is relative to those that it includes.
func IsSmall(q *mdp.Query, accepts mdp.Accepts) bool {
	m := q.Model
	if m == nil {
		return CountTransitions(q) <= maxSmallStepCount
	}
	maxReward := m.Stats().MaxReward
	if m.States() > maxSmallStateCount || maxReward > maxSmallReward || maxReward > 0 && maxReward < minSmallReward && accepts.MaxReward == 0 {
		return false
	}
	horizon := float64(typicalHorizon)
	if m.Criterion().IsContraction() {
		horizon = min(1, typicalHorizon*(1-accepts.GammaMin)) / (1 - m.Gamma())
	} else if slices.ContainsFunc(m.Sparse().Prob, func(p float64) bool { return p > 0 && p < minSmallProbability }) {
		return false
	}
	return horizon*EstimateSweepWork(float64(m.States()), float64(m.States()*m.Actions()), float64(CountTransitions(q))) <= maxSmallWork
}
