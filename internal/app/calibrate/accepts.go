package calibrate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// The values to which gamma_max, max_states and max_reward may be lowered. A solver that requires lower limits has a bug,
// as does a solver whose answers are incorrect on large models or on rewards of one sign.
var (
	gammaLimits  = []float64{0.999, 0.99, 0.95, 0.9}
	stateLimits  = []int{300, 100, 30, 10}
	rewardLimits = []float64{1e6, 1e5, 1e4, 1000, 100}
)

// The values to which temperature_min may be raised, and temperature_max lowered.
var (
	minTemperatureLimits = []float64{0.01, 0.1}
	maxTemperatureLimits = []float64{100, 10}
)

// minPositiveGamma is the value to which gamma_min may be raised, for a stopping rule that divides by γ.
const minPositiveGamma = 0.001

// getMaxReward returns accepts.MaxReward, or +∞ if it is not set.
func getMaxReward(accepts mdp.Accepts) float64 { return cmp.Or(accepts.MaxReward, math.Inf(1)) }

// clampGamma returns the discount nearest to gamma in the range of accepts.
func clampGamma(accepts mdp.Accepts, gamma float64) float64 {
	return max(accepts.GammaMin, min(gamma, accepts.GammaMax))
}

func (r answerRecord) isInsideAccepts(accepts mdp.Accepts) bool {
	return r.gamma == clampGamma(accepts, r.gamma) && r.stateCount <= accepts.MaxStates && r.maxReward <= getMaxReward(accepts) && r.hasAcceptedTemperature(accepts)
}

func (r answerRecord) hasAcceptedTemperature(accepts mdp.Accepts) bool {
	return r.temperature == 0 || r.temperature == transform.ClampTemperature(accepts, r.temperature)
}

// isExcludedBy reports whether the query of r is outside a limit of accepts that may exclude r.failure.
func (r answerRecord) isExcludedBy(accepts mdp.Accepts) bool {
	const rewardMargin = 4
	hasHighDiscount := r.gamma > accepts.GammaMax && r.criterion.IsContraction()
	hasLowDiscountOrLargeReward := r.gamma < accepts.GammaMin || r.maxReward > rewardMargin*getMaxReward(accepts)
	switch r.failure {
	case invalidAnswer:
		return false
	case partialConvergence:
		return hasHighDiscount
	case solverError:
		return hasHighDiscount || hasLowDiscountOrLargeReward
	default:
		return r.gamma > accepts.GammaMax || hasLowDiscountOrLargeReward || r.stateCount > accepts.MaxStates || !r.hasAcceptedTemperature(accepts)
	}
}

// listRestrictions returns accepts, followed by each combination of its permitted restrictions. The last element is the narrowest.
func listRestrictions(accepts mdp.Accepts) []mdp.Accepts {
	candidates := appendRestrictions([]mdp.Accepts{accepts}, []float64{minPositiveGamma}, func(a *mdp.Accepts, limit float64) { a.GammaMin = clampGamma(*a, limit) })
	candidates = appendRestrictions(candidates, gammaLimits, func(a *mdp.Accepts, limit float64) {
		if limit >= a.GammaMin {
			a.GammaMax = min(a.GammaMax, limit)
		}
	})
	candidates = appendRestrictions(candidates, stateLimits, func(a *mdp.Accepts, limit int) { a.MaxStates = min(a.MaxStates, limit) })
	if accepts.IsRegularized() {
		candidates = appendRestrictions(candidates, minTemperatureLimits, func(a *mdp.Accepts, limit float64) { a.TemperatureMin = transform.ClampTemperature(*a, limit) })
		candidates = appendRestrictions(candidates, maxTemperatureLimits, func(a *mdp.Accepts, limit float64) { a.TemperatureMax = transform.ClampTemperature(*a, limit) })
	}
	return appendRestrictions(candidates, rewardLimits, func(a *mdp.Accepts, limit float64) { a.MaxReward = min(getMaxReward(*a), limit) })
}

// appendRestrictions returns candidates, followed by a copy of each candidate with applyLimit called for each of limits.
func appendRestrictions[T any](candidates []mdp.Accepts, limits []T, applyLimit func(*mdp.Accepts, T)) []mdp.Accepts {
	extendedCandidates := candidates
	for _, limit := range limits {
		for _, accepts := range candidates {
			applyLimit(&accepts, limit)
			extendedCandidates = append(extendedCandidates, accepts)
		}
	}
	return extendedCandidates
}

// restrictAccepts returns the restriction of c.contract.Accepts that excludes each record that satisfies mustExclude, and contains
// the maximum number of records. If there is none, it returns c.contract.Accepts and the records that the narrowest does not exclude.
func (c *calibrator) restrictAccepts(mustExclude func(answerRecord) bool) (bestAccepts mdp.Accepts, unexcludedFailures []answerRecord) {
	failures, maxInsideCount := c.selectRecords(mustExclude), -1
	if len(failures) == 0 {
		return c.contract.Accepts, nil
	}
	for _, accepts := range listRestrictions(c.contract.Accepts) {
		unexcludedFailures = slices.DeleteFunc(slices.Clone(failures), func(r answerRecord) bool { return r.isExcludedBy(accepts) })
		if len(unexcludedFailures) > 0 {
			continue
		}
		if insideCount := c.countRecordsInside(accepts); insideCount > maxInsideCount {
			maxInsideCount = insideCount
			bestAccepts = accepts
		}
	}
	if maxInsideCount < 0 {
		return c.contract.Accepts, unexcludedFailures
	}
	return bestAccepts, nil
}

// countRecordsInside returns the number of c.records inside accepts.
func (c *calibrator) countRecordsInside(accepts mdp.Accepts) (count int) {
	for _, r := range c.records {
		if r.isInsideAccepts(accepts) {
			count++
		}
	}
	return count
}
