package generate

import (
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
)

// A block of cases is an orthogonal array of strength 2 with levelCount levels for each factor: every pair of levels
// of every two factors occurs once. The construction requires a prime levelCount. Levels may have equal values.
const (
	levelCount = 11
	blockSize  = levelCount * levelCount
)

// A designRow is one row of the orthogonal array. Factor i has the symbol intercept + i·slope modulo levelCount.
type designRow struct {
	intercept, slope int
	factorIndex      int
	blockRand        *rand.Rand // permutes the symbols of each factor, identically for all rows of a block
}

func (g generator) newDesignRow(group string, op mdp.Op, caseIndex int) *designRow {
	blockRand := newNamedRand(g.formatName(group, "block", op, caseIndex/blockSize))
	rowIndex := blockRand.Perm(blockSize)[caseIndex%blockSize]
	return &designRow{intercept: rowIndex / levelCount, slope: rowIndex % levelCount, blockRand: blockRand}
}

// drawNextLevel returns the level of the next factor. A row has at most levelCount factors.
func (factorRow *designRow) drawNextLevel() int {
	symbol := (factorRow.intercept + factorRow.factorIndex*factorRow.slope) % levelCount
	factorRow.factorIndex++
	return factorRow.blockRand.Perm(levelCount)[symbol]
}

// A countRange is an inclusive range of state counts or action counts.
type countRange struct{ minCount, maxCount int }

// countLevels holds the range of a count for each level.
type countLevels = [levelCount]countRange

// drawCount draws from r with a bias toward r.maxCount, the largest power of 2 below it, and that power plus 1.
func (r countRange) drawCount(rng *rand.Rand) int {
	powerOf2 := 1
	for 2*powerOf2 < r.maxCount {
		powerOf2 *= 2
	}
	uniformCount := chooseInt(rng, r.minCount, r.maxCount)
	return max(r.minCount, chooseElement(rng, uniformCount, uniformCount, r.maxCount, powerOf2, powerOf2+1))
}

// largeStateCounts are for a solver that accepts more than defaultMaxStates, where it often uses a different code path.
var largeStateCounts = countLevels{
	{1001, 1024}, {1025, 1500}, {1501, 2000}, {2001, 2048}, {2049, 3000}, {2049, 3000}, {3001, 4096}, {4097, 5000}, {5001, 8192}, {8193, 10_000}, {10_001, 17_000},
}

// A designFunc draws the query for the factor levels in factorRow.
type designFunc func(spec caseSpec, factorRow *designRow, stateCountLevels countLevels, rng *rand.Rand) *mdp.Query

// newDesignSeries returns a series of op with one case from drawQuery for each row of successive blocks.
func (g generator) newDesignSeries(group string, drawQuery designFunc, stateCountLevels countLevels, op mdp.Op, casesPerThousand int) series {
	return series{group + " " + string(op), casesPerThousand, func(caseIndex int) conformance.Case {
		return g.newAdaptedCase(g.formatName("generated/"+group, op, caseIndex), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
			spec.op = op
			return []*mdp.Query{drawQuery(spec, g.newDesignRow(group, op, caseIndex), stateCountLevels, rng)}
		})
	}}
}
