package generate

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A family draws the queries of one kind of discounted case.
type family struct {
	name             string
	casesPerThousand int // changing it adds or removes the cases with the highest indices
	drawCaseQueries  func(caseSpec) []*mdp.Query
}

// families lists the families that are run for every solver.
var families = []family{
	newTableFamily("tiny", 35, drawTinyTable),
	newTableFamily("corners", 37, drawEdgeCaseTable),
	newTableFamily("dense", 20, drawDenseTable),
	newTableFamily("sparse", 15, drawSparseTable),
	newTableFamily("backward", 35, drawPlantedTable),
	newTableFamily("narrow", 45, drawNearTieTable),
	newTableFamily("twins", 30, drawSimilarRowsTable),
	newTableFamily("late", 28, drawDelayedRewardTable),
	newTableFamily("two-sided", 20, drawTwoSidedErrorTable),
	newTableFamily("fee", 30, drawMisleadingRewardTable),
	newTableFamily("ties", 34, drawExactTieTable),
	newTableFamily("stopping", 55, drawStoppingRuleTable),
	newTableFamily("rare", 25, drawRareEventTable),
	newTableFamily("offset", 25, drawOffsetTable),
	newTableFamily("gambles", 12, drawEqualMeanTable),
	newTableFamily("routes", 8, drawShortestPathTable),
	newTableFamily("adjusting", 6, drawAdjustmentCostTable),
	newTableFamily("huge", 11, drawHugeRewardTable),
	{"everyday", 15, drawUnscaledQueries},
	{"shapes", 60, drawShapeQueries},
	{"sequence", 144, drawMutationSequence},
	{"revisit", 8, drawCacheEvictionSequence},
}

// newTableFamily returns a family with one query for each table from drawTable, scaled to the precision limit. A third
// of the tables get a non-default encoding, so that each accepted feature occurs in every family and at every scale.
func newTableFamily(name string, casesPerThousand int, drawTable func(caseSpec) mdp.Table) family {
	return family{name, casesPerThousand, func(spec caseSpec) []*mdp.Query {
		t, rng := drawTable(spec), spec.NewRand()
		if !slices.ContainsFunc(slices.Concat(t.States...), isUnavailable) && rng.IntN(3) == 0 {
			chooseElement(rng, encodings[zeroProbabilities:]...).encodeTable(t, spec.contract.Accepts, rng)
		}
		q := adaptRewardsPreservingGaps(&mdp.Query{Op: spec.op, Model: t.MustModel()}, spec.contract.Accepts)
		return []*mdp.Query{spec.maybeAddNearTies(spec.drawQuery(feasibility.ScaleRewards(q, spec.contract).Model))}
	}}
}

// listOutcomeFamilies returns the long-form families whose features accepts includes.
func listOutcomeFamilies(accepts mdp.Accepts) (outcomeFamilies []family) {
	if accepts.UsesLongForm() {
		outcomeFamilies = append(outcomeFamilies, newOutcomeFamily("episodes", 90, drawTinyOutcomeTable), newOutcomeFamily("worlds", 30, drawGymnasiumTable))
	}
	if acceptsTermination(accepts) {
		outcomeFamilies = append(outcomeFamilies, newOutcomeFamily("finals", 40, drawPseudoTerminalTable), newOutcomeFamily("terminal-rewards", 10, drawTerminalRewardTable))
	}
	if acceptsOutcomeRewards(accepts) {
		outcomeFamilies = append(outcomeFamilies, newOutcomeFamily("bets", 25, drawLotteryTable))
	}
	return outcomeFamilies
}

// newOutcomeFamily returns a family with one query for each long-form table from drawTable, without the features that are not accepted.
func newOutcomeFamily(name string, casesPerThousand int, drawTable func(caseSpec) mdp.Table) family {
	return family{name, casesPerThousand, func(spec caseSpec) []*mdp.Query {
		accepts := spec.contract.Accepts
		q := &mdp.Query{Op: spec.op, Model: drawTable(spec).MustModel()}
		if !acceptsTermination(accepts) {
			q = transform.ClearTerminated(q)
		}
		if !accepts.RepeatedSuccessors {
			q = transform.MapRows(q, mergeOutcomesBySuccessor)
		}
		q = feasibility.ScaleRewards(adaptRewards(q, accepts), spec.contract)
		return []*mdp.Query{adaptTermination(spec.drawQuery(q.Model), accepts)}
	}}
}

// mergeOutcomesBySuccessor merges the outcomes with the same successor. The first such outcome determines Terminated.
func mergeOutcomesBySuccessor(_, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
	return transform.MergeRow(transform.EditRow(outcomes, func(o *mdp.Outcome) {
		o.Terminated = outcomes[findOutcomeIndex(outcomes, o.State)].Terminated
	}))
}

// drawUnscaledQueries draws a model with small integer rewards, even if they exceed the precision limit.
func drawUnscaledQueries(spec caseSpec) []*mdp.Query {
	spec.enclosingModel = &enclosingModelSpec{spec.newRoundingEstimate(4), 1, spec.limitStateCount(4)}
	return []*mdp.Query{spec.drawQuery(spec.drawElement(drawTinyTable, drawZeroSumTable)(spec).MustModel())}
}

// The family "shapes" enumerates stateCountRangeSize state counts and actionCountRangeSize action counts from minDimensionSize.
const (
	minDimensionSize     = 5
	stateCountRangeSize  = 60
	actionCountRangeSize = 30
)

// drawShapeQueries targets faults that occur at one state count, action count or row length. spec.caseIndex selects the counts.
func drawShapeQueries(spec caseSpec) []*mdp.Query {
	rng := spec.NewRand()
	spec.gamma = spec.clampDiscount(min(spec.gamma, 0.9))
	c := compositeSpec{
		stateCount: spec.resampleStateCount(minDimensionSize+spec.caseIndex%stateCountRangeSize, rng), actionCount: 2 + spec.caseIndex%3,
		rewardUnit: spec.findNearestRewardUnit(typicalScale), rowStyle: raggedRows, drawCore: drawSelfLoopTable,
		selectCoreIndex: chooseElement(rng, coreIndexFuncs...), rewardStyle: chooseElement(rng, rewardStyles...), budgetFactor: 0.3,
	}
	if spec.caseIndex%2 == 1 {
		c.actionCount = minDimensionSize + spec.caseIndex/2%actionCountRangeSize
		if c.stateCount+c.actionCount >= 60 {
			c.rowStyle = shortRows
		}
	} else if c.stateCount <= 32 && spec.caseIndex%4 == 0 {
		c.actionCount = c.stateCount // a square Q, which hides a transposition from shape checks
	}
	return []*mdp.Query{spec.drawQuery(c.drawTable(spec, rng).MustModel())}
}
