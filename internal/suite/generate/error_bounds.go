package generate

import (
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// computeClaimedError returns the largest value error or suboptimality gap that the claims allow for values of magnitude 1.
func (spec caseSpec) computeClaimedError() float64 {
	claims := spec.getClaims()
	if !claims.UsesEpsilon() {
		return claims.PrintError
	}
	return spec.computeErrorBound(claims.Epsilon + claims.Relative)
}

// computeErrorBound returns the largest value error or suboptimality gap that the claims allow for the tolerance epsilon.
func (spec caseSpec) computeErrorBound(epsilon float64) float64 {
	if !spec.getClaims().UsesResidual() || spec.contract.Accepts.Criterion.HasPerStepValues() {
		return epsilon
	}
	if spec.enclosingModel != nil {
		return 4 * epsilon / (1 - spec.enclosingModel.gamma)
	}
	return 4 * epsilon / (1 - spec.gamma)
}

// computeMaxClaimedError is computeClaimedError, but includes the span that up_to_constant allows.
func (spec caseSpec) computeMaxClaimedError() float64 {
	if claims := spec.getClaims(); claims.Values == mdp.UpToConstant && spec.gamma > 0 {
		return max(spec.computeClaimedError(), claims.Epsilon*max(2/(1-spec.gamma), 1/spec.gamma))
	}
	return spec.computeClaimedError()
}

// computeDetectableError returns a value error that fails on a model with stateCount states and rewards up to maxReward.
func (spec caseSpec) computeDetectableError(stateCount int, maxReward float64) float64 {
	return 1.3 * (spec.computeMaxClaimedError() + spec.newRoundingEstimate(stateCount).boundValueError(maxReward))
}

// A roundingEstimate approximates the oracle's rounding error bound for a model that is not drawn yet.
type roundingEstimate struct {
	gamma     float64
	termCount float64 // rounding errors per backup
	precision mdp.Precision
}

func (spec caseSpec) newRoundingEstimate(stateCount int) roundingEstimate {
	return roundingEstimate{spec.gamma, 12 + math.Sqrt(float64(stateCount)), spec.getClaims().Precision}
}

// boundValueError returns the rounding error bound of the values for rewards up to maxReward.
func (r roundingEstimate) boundValueError(maxReward float64) float64 {
	horizon := 1 / (1 - r.gamma)
	return 4 * r.termCount * r.precision.UnitRoundoff() * (2*maxReward + 1) * (1 + horizon) * horizon
}

// estimateRoundingGap returns the suboptimality gap that the oracle attributes to rounding, for rewards up to maxReward.
func (spec caseSpec) estimateRoundingGap(maxReward float64) float64 {
	estimate := spec.newRoundingEstimate(4)
	if spec.enclosingModel != nil {
		estimate = spec.enclosingModel.roundingEstimate
		maxReward = max(maxReward, 12*spec.enclosingModel.rewardUnit)
	}
	return 2 * estimate.boundValueError(maxReward) / (1 - estimate.gamma)
}

// drawGap draws a suboptimality gap that violates the claims, by a factor of 1.2 to 1000, for rewards up to maxReward.
// The gap exceeds any tie tolerance that only absorbs rounding error.
func (spec caseSpec) drawGap(maxReward float64) float64 {
	suboptimalityGap := spec.computeClaimedError() + spec.computeErrorBound(spec.getClaims().Relative*maxReward/(1-spec.gamma)) + spec.estimateRoundingGap(maxReward)
	if !spec.getClaims().UsesEpsilon() {
		suboptimalityGap = max(suboptimalityGap, 2e-11/(1-spec.gamma))
	}
	suboptimalityGap *= spec.drawElement(1.2, 2, 5, 30, 1000)
	if spec.enclosingModel != nil {
		return min(suboptimalityGap, spec.enclosingModel.rewardUnit)
	}
	return suboptimalityGap
}

// getMinRatio returns the smallest allowed ratio of a quantity in a core to the scale of its composite, which is normally
// defaultRatio. Gaussian elimination spreads rounding error across all states, so an exact claim needs a larger ratio.
func (spec caseSpec) getMinRatio(defaultRatio float64) float64 {
	if spec.enclosingModel != nil && !spec.getClaims().UsesEpsilon() {
		return 1e-4
	}
	return defaultRatio
}
