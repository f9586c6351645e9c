package generate

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Sampler draws from a rapid test. It draws only integers and booleans, which rapid shrinks well.
type Sampler struct{ *rapid.T }

// DrawExample calls draw outside a rapid test, with a Sampler seeded by seed.
func DrawExample[T any](seed int, draw func(Sampler) T) T {
	return rapid.Custom(func(t *rapid.T) T { return draw(Sampler{t}) }).Example(seed)
}

// drawInt draws from [minValue, maxValue]. It returns minValue if maxValue < minValue.
func (d Sampler) drawInt(minValue, maxValue int) int {
	return rapid.IntRange(minValue, max(minValue, maxValue)).Draw(d.T, "n")
}

// drawCount returns the larger of two draws from [minValue, maxValue], to offset rapid's bias toward minValue.
func (d Sampler) drawCount(minValue, maxValue int) int {
	return max(d.drawInt(minValue, maxValue), d.drawInt(minValue, maxValue))
}

func (d Sampler) drawBool() bool { return rapid.Bool().Draw(d.T, "coin") }

// drawElement draws an element of options, with a bias toward the first.
func (d Sampler) drawElement[T any](options ...T) T { return options[d.drawInt(0, len(options)-1)] }

func (d Sampler) drawSign() float64 { return d.drawElement(1.0, -1) }

// drawSmallInteger draws an integer from [−5, 5].
func (d Sampler) drawSmallInteger() float64 { return float64(d.drawInt(-5, 5)) }

// NewRand draws a seed and returns a generator for bulk or uniform draws. rapid's own draws are biased toward 0.
func (d Sampler) NewRand() *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(d.T, "seed"), rapid.Uint64().Draw(d.T, "stream")))
}

// DrawDistribution draws entryCount probabilities that are proportional to integer weights from [minWeight, 7].
func (d Sampler) DrawDistribution(entryCount, minWeight int) []float64 {
	return drawDistribution(d.drawInt, entryCount, minWeight, 7)
}

// drawDistribution normalizes entryCount weights from drawInt(minWeight, maxWeight). If all are 0, it draws the index of a point mass.
func drawDistribution(drawInt func(minValue, maxValue int) int, entryCount, minWeight, maxWeight int) []float64 {
	weights := buildSlice(entryCount, func(int) float64 { return float64(drawInt(minWeight, maxWeight)) })
	if slices.Max(weights) == 0 {
		weights[drawInt(0, entryCount-1)] = 1
	}
	return transform.NormalizeWeights(weights)
}

// drawRow draws a distribution over successorCount distinct elements of candidateStates, in random order.
func (d Sampler) drawRow(candidateStates []int, successorCount int) []mdp.Transition {
	successorCount = min(successorCount, len(candidateStates))
	if successorCount == 1 {
		return buildDeterministicRow(d.drawElement(candidateStates...))
	}
	candidateStates = slices.Clone(candidateStates)
	return xslices.Map(d.DrawDistribution(successorCount, 1), func(probability float64) mdp.Transition {
		i := d.drawInt(0, len(candidateStates)-1)
		successor := candidateStates[i]
		candidateStates = slices.Delete(candidateStates, i, i+1)
		return mdp.Transition{State: successor, Prob: probability}
	})
}
