package generate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// A caseSpec holds the parameters of one generated case.
type caseSpec struct {
	Sampler
	contract       mdp.Contract
	op             mdp.Op
	gamma          float64
	caseIndex      int                 // the index within the family
	enclosingModel *enclosingModelSpec // set while the core of a composite is drawn
}

// An enclosingModelSpec describes the composite that will contain a core. The error bounds depend on the discount
// and the size of the composite, not of the core.
type enclosingModelSpec struct {
	roundingEstimate
	rewardUnit        float64
	maxCoreStateCount int
}

// newCoreSpec returns the spec for a core of c that converges at convergenceRate.
func (spec caseSpec) newCoreSpec(c compositeSpec, convergenceRate float64) caseSpec {
	spec.enclosingModel = &enclosingModelSpec{spec.newRoundingEstimate(c.stateCount), c.rewardUnit, c.stateCount - 2}
	spec.enclosingModel.termCount += float64(slices.Max(buildSlice(c.stateCount, func(s int) int { return c.computeRowLength(s, c.stateCount, true) })))
	spec.gamma = convergenceRate
	return spec
}

func (spec caseSpec) getClaims() mdp.Claims { return spec.contract.GetClaims(spec.op) }

func (spec caseSpec) isFloat32() bool { return spec.getClaims().Precision == mdp.Float32 }

// drawDiscount draws γ. A high discount costs value iteration thousands of sweeps, so it is rare and limitStateCount
// limits its models to 2 to 12 states. Composite models test high discounts at every size.
func (spec caseSpec) drawDiscount(rng *rand.Rand) float64 {
	gamma := chooseElement(rng, 0.9, 0.9, 0.9, 0.9, 0.5, 0.5, 0.8, 0.95, 0.75, 0.25, 0.1+0.85*rng.Float64())
	switch randomQuantile := rng.IntN(1000); {
	case randomQuantile < 20:
		gamma = 0
	case randomQuantile < 40:
		gamma = chooseElement(rng, 0.01, 1e-4, 1e-7, 1e-9, 1e-12)
	case spec.isFloat32(): // at a higher discount, the rounding error bound would make most cases vacuous
	case randomQuantile < 90:
		gamma = 0.99
	case randomQuantile < 96:
		gamma = 0.999
	case randomQuantile < 97:
		gamma = 0.9999
	case randomQuantile < 110 && !spec.getClaims().UsesEpsilon(): // the cost of a direct method is independent of γ
		gamma = 1
	}
	return spec.clampDiscount(gamma)
}

// clampDiscount returns the discount nearest to gamma that a discounted case may have.
func (spec caseSpec) clampDiscount(gamma float64) float64 {
	return clampGamma(spec.contract.Accepts, min(gamma, getMaxDiscount(spec.contract.Accepts)))
}

// clampGamma clamps gamma to [accepts.GammaMin, accepts.GammaMax].
func clampGamma(accepts mdp.Accepts, gamma float64) float64 {
	return max(accepts.GammaMin, min(gamma, accepts.GammaMax))
}

// limitStateCount caps stateCount by the solver's limit and by the cost of value iteration at spec.gamma.
func (spec caseSpec) limitStateCount(stateCount int) int {
	switch {
	case spec.enclosingModel != nil:
		stateCount = min(stateCount, spec.enclosingModel.maxCoreStateCount)
	case spec.gamma > 0.9995:
		stateCount = min(stateCount, 2)
	case spec.gamma > 0.995:
		stateCount = min(stateCount, 4)
	case spec.gamma > 0.985 || spec.op == mdp.OpLP:
		stateCount = min(stateCount, 12)
	}
	return min(stateCount, spec.contract.Accepts.MaxStates)
}

func (spec caseSpec) drawStateCount(minCount, maxCount int) int {
	return spec.limitStateCount(spec.drawCount(minCount, maxCount))
}

// resampleStateCount returns stateCount if it is within the state limit of spec.op, and otherwise a count in the upper half of the allowed range.
func (spec caseSpec) resampleStateCount(stateCount int, rng *rand.Rand) int {
	maxStateCount := getMaxStateCount(spec.contract.Accepts, spec.op)
	if stateCount <= maxStateCount {
		return stateCount
	}
	return maxStateCount - rng.IntN(maxStateCount/2+1)
}

// limitActionCount caps actionCount for a solver that may enumerate all deterministic policies.
func (spec caseSpec) limitActionCount(stateCount, actionCount int) int {
	if !mayEnumeratePolicies(spec.contract.Accepts) {
		return actionCount
	}
	return min(actionCount, max(2, int(math.Pow(maxPolicyCount, 1/float64(stateCount)))))
}
