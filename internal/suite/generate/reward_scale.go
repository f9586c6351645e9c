package generate

import (
	"cmp"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
)

// A rewardScale is a range of reward magnitudes. Its name is part of case names.
type rewardScale struct {
	name        string
	rewardRange conformance.Range
}

var (
	smallScale   = rewardScale{"small", conformance.Range{Min: 1e-9, Max: 0.1}}
	typicalScale = rewardScale{"everyday", conformance.Range{Min: 0.1, Max: feasibility.MaxTypicalReward}}
	largeScale   = rewardScale{"large", conformance.Range{Min: feasibility.MaxTypicalReward, Max: 1e100}}
)

const (
	maxRewardInUnits = 50   // bounds the rewards of a composite, as a multiple of its unit
	defaultLargeUnit = 1e6  // the unit of largeScale if the precision limit allows it
	maxRewardUnit    = 1e30 // within the range of float32
)

// computeMaxReward returns the largest reward magnitude that is accepted and within the precision limit.
func (spec caseSpec) computeMaxReward() float64 {
	maxAcceptedReward := cmp.Or(spec.contract.Accepts.MaxReward, math.Inf(1))
	if spec.enclosingModel != nil {
		return min(maxAcceptedReward, max(feasibility.ComputeRewardLimit(spec.getClaims(), spec.enclosingModel.gamma), maxRewardInUnits*spec.enclosingModel.rewardUnit), 1e4*spec.enclosingModel.rewardUnit)
	}
	return min(maxAcceptedReward, feasibility.ComputeRewardLimit(spec.getClaims(), spec.gamma))
}

// computeRewardUnit returns a reward unit of at least 30 times the claimed error, unless the precision limit is lower.
func (spec caseSpec) computeRewardUnit() float64 {
	if spec.enclosingModel != nil {
		return spec.enclosingModel.rewardUnit
	}
	return min(roundUpToPowerOf10(30*spec.computeClaimedError()), roundDownToPowerOf10(min(spec.computeMaxReward()/20, 1e100)))
}

// computeDetectableUnit returns a reward unit at which a trivial answer violates the claims.
func (spec caseSpec) computeDetectableUnit() float64 {
	rewardUnit := 3*spec.computeMaxClaimedError() + 1000*spec.getClaims().PrintError
	if spec.contract.Accepts.IsRegularized() && spec.judgesPolicyOnly() {
		return spec.computeDetectableSoftUnit(rewardUnit)
	}
	return rewardUnit
}

// computeAcceptedRange returns the range of the largest reward in a case of scale. If largeScale is the only usable
// scale, its rewards can exceed accepts.MaxReward, and are then scaled down to between a twentieth of that limit and the limit.
func (spec caseSpec) computeAcceptedRange(scale rewardScale) conformance.Range {
	maxAcceptedReward := spec.contract.Accepts.MaxReward
	if rewardUnit, _ := spec.computeScaleUnit(scale); maxAcceptedReward == 0 || maxRewardInUnits*rewardUnit <= maxAcceptedReward {
		return scale.rewardRange
	}
	return conformance.Range{Min: min(scale.rewardRange.Min, maxAcceptedReward/20), Max: maxAcceptedReward}
}

// computeScaleUnit returns the reward unit of scale. isUsable is false if a trivial answer would pass at scale,
// or if scale is largeScale, exceeds the precision limit, and is not the only usable scale.
func (spec caseSpec) computeScaleUnit(scale rewardScale) (rewardUnit float64, isUsable bool) {
	minRewardUnit := spec.computeDetectableUnit()
	switch scale {
	case smallScale:
		return 1e-3, minRewardUnit <= 1e-3
	case typicalScale:
		return 1, minRewardUnit <= 1
	}
	maxFeasibleUnit := roundDownToPowerOf10(min(spec.computeMaxReward()/maxRewardInUnits, defaultLargeUnit))
	rewardUnit = max(maxFeasibleUnit, roundUpToPowerOf10(min(max(minRewardUnit, 100), maxRewardUnit)))
	return rewardUnit, rewardUnit == maxFeasibleUnit || minRewardUnit > 1
}

// listScales returns the usable scales in increasing order. There is at least one.
func (spec caseSpec) listScales() []rewardScale {
	return slices.DeleteFunc([]rewardScale{smallScale, typicalScale, largeScale}, func(scale rewardScale) bool {
		_, isUsable := spec.computeScaleUnit(scale)
		return !isUsable
	})
}

// findNearestRewardUnit returns the reward unit of the usable scale nearest to scale.
func (spec caseSpec) findNearestRewardUnit(scale rewardScale) float64 {
	rewardUnit, isUsable := spec.computeScaleUnit(scale)
	if isUsable {
		return rewardUnit
	}
	scales := spec.listScales()
	if scale == largeScale {
		slices.Reverse(scales)
	}
	return spec.findNearestRewardUnit(scales[0])
}

// computeMinRewardUnit returns a reward unit of at most 100 times the claimed error under an ε claim, and otherwise the typical unit.
// Under a regularizer, smaller rewards save no sweeps.
func (spec caseSpec) computeMinRewardUnit() float64 {
	if !spec.getClaims().UsesEpsilon() || spec.contract.Accepts.IsRegularized() {
		return spec.findNearestRewardUnit(typicalScale)
	}
	return min(spec.findNearestRewardUnit(typicalScale), 100*spec.computeMaxClaimedError())
}

// roundUpToPowerOf10 returns the smallest power of 10 that is at least max(x, 1).
func roundUpToPowerOf10(x float64) float64 { return math.Pow10(int(math.Ceil(math.Log10(max(x, 1))))) }

func roundDownToPowerOf10(x float64) float64 { return math.Pow10(int(math.Floor(math.Log10(x)))) }
