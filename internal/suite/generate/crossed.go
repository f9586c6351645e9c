package generate

import (
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
)

// The levels of the factors of a crossed case.
var (
	crossedStateCounts = countLevels{
		{2, 10}, {11, 20}, {21, 32}, {33, 64}, {65, 100}, {101, 150}, {151, 256}, {257, 300}, {301, 512}, {513, 700}, {701, 1000},
	}
	crossedActionCounts = countLevels{
		{1, 1}, {2, 2}, {2, 2}, {2, 2}, {3, 3}, {3, 4}, {4, 5}, {6, 9}, {10, 20}, {21, 70}, {129, 300},
	}
	crossedDiscounts = [levelCount]float64{0, 0.3, 0.5, 0.8, 0.9, 0.95, 0.99, 0.996, 0.9995, 1, 1} // before clamping
	crossedScales    = [levelCount]rewardScale{
		smallScale, smallScale, smallScale, typicalScale, typicalScale, typicalScale, typicalScale, typicalScale, largeScale, largeScale, largeScale,
	}
	crossedRowStyles = [levelCount]rowStyle{
		deterministicRows, deterministicRows, shortRows, shortRows, shortRows, uniformRows, uniformRows, raggedRows, raggedRows, skewedRows, denseRows,
	}
	crossedCores = [levelCount]func(caseSpec) mdp.Table{
		drawSelfLoopTable, drawSelfLoopTable, drawStoppingRuleTable, drawStoppingRuleTable, drawNearTieTable, drawPlantedTable,
		drawDelayedRewardTable, drawTwoSidedErrorTable, drawRareEventTable, drawMisleadingRewardTable, drawSimilarRowsTable,
	}
	crossedBudgetFactors = [levelCount]float64{0.3, 0.3, 0.3, 0.5, 0.5, 0.5, 0.5, 1, 1, 2, 5}
)

// drawCrossedQuery is the [designFunc] whose factors are the discount and the parameters of a composite.
func drawCrossedQuery(spec caseSpec, row *designRow, stateCountLevels countLevels, rng *rand.Rand) *mdp.Query {
	spec.gamma = spec.clampDiscount(crossedDiscounts[row.drawNextLevel()])
	c := compositeSpec{
		stateCount:        spec.resampleStateCount(stateCountLevels[row.drawNextLevel()].drawCount(rng), rng),
		actionCount:       crossedActionCounts[row.drawNextLevel()].drawCount(rng),
		rewardUnit:        spec.findNearestRewardUnit(crossedScales[row.drawNextLevel()]),
		rowStyle:          crossedRowStyles[row.drawNextLevel()],
		drawCore:          crossedCores[row.drawNextLevel()],
		selectCoreIndex:   coreIndexFuncs[row.drawNextLevel()%len(coreIndexFuncs)],
		rewardStyle:       rewardStyles[row.drawNextLevel()%len(rewardStyles)],
		encoding:          encodings[row.drawNextLevel()%len(encodings)],
		budgetFactor:      crossedBudgetFactors[row.drawNextLevel()],
		hasSlowBackground: row.drawNextLevel() < 4,
	}
	return spec.maybeAddNearTies(spec.drawQuery(c.drawTable(spec, rng).MustModel()))
}
