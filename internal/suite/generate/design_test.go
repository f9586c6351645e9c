package generate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

func TestDesignIsOrthogonal(t *testing.T) {
	type levelPair struct{ firstFactor, firstLevel, secondFactor, secondLevel int }
	seenPairs := map[levelPair]bool{}
	for caseIndex := blockSize; caseIndex < 2*blockSize; caseIndex++ {
		row := generator{seed: 7}.newDesignRow("crossed", mdp.OpSolve, caseIndex)
		levels := buildSlice(levelCount, func(int) int { return row.drawNextLevel() })
		for secondFactor := range levels {
			for firstFactor := range secondFactor {
				seenPairs[levelPair{firstFactor, levels[firstFactor], secondFactor, levels[secondFactor]}] = true
			}
		}
	}
	assert.Len(t, seenPairs, levelCount*(levelCount-1)/2*blockSize)
}
