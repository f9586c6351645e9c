package generate

import (
	"cmp"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
)

const (
	maxBinStateCount    = 100_000
	coverageActionCount = 2
)

// The upper bounds of the coverage bins on each axis.
var (
	stateCountBounds = []int{10, 100, 300, 1000, 10_000, maxBinStateCount}
	discountBounds   = []float64{0.9, 0.99, 0.999, 1}
)

// A binSpec is a coverage bin with the parameters of its case.
type binSpec struct {
	conformance.CoverageBin
	scale           rewardScale
	selectCoreIndex coreIndexFunc // cycles through the bins of one state range
}

// listBinSpecs partitions the discounted models of g.contract by op, state count, discount and reward scale.
// It omits the bins in which the claims are vacuous.
func (g generator) listBinSpecs() (bins []binSpec) {
	for _, op := range g.ops {
		for _, stateRange := range listStateRanges(getMaxStateCount(g.contract.Accepts, op)) {
			firstBinIndex := len(bins)
			for _, gammaRange := range listDiscountRanges(g.contract.Accepts) {
				spec := caseSpec{contract: g.contract, op: op, gamma: gammaRange.Max}
				scales := spec.listScales()
				if spec.isOccupancyBoundVacuous(int(stateRange.Max)) {
					scales = nil
				} else if op.Output(mdp.FieldOccupancy) == mdp.Required { // independent of the rewards
					scales = scales[:1]
				}
				for _, scale := range scales {
					bin := conformance.CoverageBin{Op: op, Region: conformance.Region{States: stateRange, Gamma: gammaRange, Rewards: spec.computeAcceptedRange(scale)}}
					bins = append(bins, binSpec{bin, scale, coreIndexFuncs[(len(bins)-firstBinIndex)%len(coreIndexFuncs)]})
				}
			}
		}
	}
	return bins
}

func listStateRanges(maxStateCount int) (ranges []conformance.Range) {
	lowerBound := 1
	for _, upperBound := range stateCountBounds {
		if lowerBound <= maxStateCount {
			ranges = append(ranges, conformance.Range{Min: float64(lowerBound), Max: float64(min(upperBound, maxStateCount))})
		}
		lowerBound = upperBound + 1
	}
	return ranges
}

func listDiscountRanges(accepts mdp.Accepts) (ranges []conformance.Range) {
	lowerBound, maxDiscount := accepts.GammaMin, getMaxDiscount(accepts)
	for _, upperBound := range discountBounds {
		if upperBound >= lowerBound {
			ranges = append(ranges, conformance.Range{Min: lowerBound, Max: min(upperBound, maxDiscount)})
			lowerBound = upperBound
		}
		if upperBound >= maxDiscount {
			break
		}
	}
	return ranges
}

// isOccupancyBoundVacuous reports whether spec.op is occupancy and the claims allow an error of over a quarter of the total occupancy at stateCount.
func (spec caseSpec) isOccupancyBoundVacuous(stateCount int) bool {
	claims := spec.getClaims()
	entryCount, epsilon := float64(stateCount*coverageActionCount), claims.Epsilon+claims.Relative
	return spec.op == mdp.OpOccupancy &&
		(claims.Values == mdp.Residual && entryCount*epsilon/(1-spec.gamma) > 0.5 || claims.Values == mdp.Epsilon && epsilon > 0.5 || entryCount*claims.PrintError > 0.25)
}

// newCoverageCase returns a case with the largest state count and discount of bin. gammaInName is the discount in its name.
func (g generator) newCoverageCase(bin binSpec, gammaInName float64) conformance.Case {
	g.keepsShortForm = true // terminated outcomes could make an all-zero occupancy pass
	stateCount := int(bin.States.Max)
	return g.newAdaptedCase(g.formatName("generated/cover", bin.Op, stateCount, gammaInName, bin.scale.name), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		spec.op = bin.Op
		spec.gamma = bin.Gamma.Max
		rewardUnit, _ := spec.computeScaleUnit(bin.scale)
		t := compositeSpec{
			stateCount: stateCount, actionCount: coverageActionCount, rewardUnit: rewardUnit, rowStyle: shortRows, budgetFactor: 0.5,
			rewardStyle: chooseElement(rng, rewardStyles...), drawCore: drawSelfLoopTable, selectCoreIndex: bin.selectCoreIndex,
		}.drawTable(spec, rng)
		if spec.contract.Accepts.Rewards == mdp.RewardsOnStates && stateCount <= stateCountBounds[1] && spec.judgesPolicyOnly() {
			t = spec.buildOptimalStoppingTable(stateCount, rewardUnit)
		}
		return []*mdp.Query{scaleToMaxReward(spec.drawBenignQuery(t.MustModel()), spec.contract.Accepts)}
	})
}

// scaleToMaxReward returns q with its largest reward scaled down to accepts.MaxReward, if it exceeds that limit.
// [adaptRewards] would divide by up to 20 times more, after which a trivial answer may pass.
func scaleToMaxReward(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	maxReward := q.Model.Stats().MaxReward
	if maxReward <= cmp.Or(accepts.MaxReward, maxReward) {
		return q
	}
	return mapRewards(q, func(reward float64) float64 { return reward / maxReward * accepts.MaxReward })
}

func (spec caseSpec) judgesPolicyOnly() bool {
	return spec.op == mdp.OpGreedy || spec.op == mdp.OpSolve && spec.getClaims().Values == mdp.None
}

// buildOptimalStoppingTable returns a model with state rewards in which action 0 is suboptimal for any stateCount above 1.
// Each state other than the terminal state 0 can terminate in one step, or stay with probability 0.9.
func (spec caseSpec) buildOptimalStoppingTable(stateCount int, rewardUnit float64) mdp.Table {
	reward, exitAction := 9*rewardUnit, 0
	if spec.contract.Accepts.RewardSign == mdp.Nonpositive && spec.op == mdp.OpSolve {
		reward = -reward
		exitAction = 1
	}
	t := buildTable(spec.gamma, stateCount, coverageActionCount, func(s, a int) mdp.Action {
		if a == exitAction {
			return mdp.Sure(reward, 0)
		}
		return mdp.Action{Reward: reward, To: buildSlipRow(s, 0, 0.1)}
	})
	return makeStateTerminal(t, 0)
}
