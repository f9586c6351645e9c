package regularized_test

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/criterion/regularized"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
)

var modelCount = flag.Int("models", soak.SelectSize(200, 2000), "number of random models whose enclosures are checked")

// A generator draws models whose temperature and rewards have decimal exponents in the given ranges.
type generator struct {
	*rand.Rand
	temperatureExponents, rewardExponents [2]float64
	maxHorizonExponent                    float64
}

func drawElement[T any](g generator, elements ...T) T { return elements[g.IntN(len(elements))] }

// drawMagnitude returns a power of ten, or a log-uniform number.
func (g generator) drawMagnitude(exponents [2]float64) float64 {
	exponent := exponents[0] + g.Float64()*(exponents[1]-exponents[0])
	return drawElement(g, math.Pow(10, exponent), math.Pow10(int(exponent)))
}

// drawDistribution returns length probabilities, which may be equal, tiny, subnormal or 0.
func (g generator) drawDistribution(length int) []float64 {
	prob := slices.Repeat([]float64{1}, length)
	if g.IntN(4) > 0 {
		for i := 1; i < length; i++ {
			prob[i] = drawElement(g, g.Float64(), g.Float64(), g.Float64(), 1, g.drawMagnitude([2]float64{-20, 0}), drawElement(g, 0, 5e-324, 1e-310, 1e-300))
		}
	}
	floats.Scale(1/floats.Sum(prob), prob)
	g.Shuffle(length, func(i, j int) { prob[i], prob[j] = prob[j], prob[i] })
	return prob
}

func (g generator) drawModel(t *testing.T) *mdp.Model {
	t.Helper()
	p := mdp.Sparse{States: 1 + g.IntN(6), Actions: 1 + g.IntN(4), RowStart: []int32{0}}
	switch g.IntN(500) {
	case 0:
		p.States = 64 + g.IntN(16) // the solver uses float32 from 64 states
	case 1, 2, 3:
		p.Actions = 5 + g.IntN(40)
	}
	p.Gamma = drawElement(g, g.Float64(), drawElement(g, 0, 0.5, 0.9, 0.99), 1-g.drawMagnitude([2]float64{-g.maxHorizonExponent, -1}))
	if g.IntN(20) == 0 {
		denominator := 2 + g.Int64N(1000)
		p.Fractions.Gamma = big.NewRat(denominator-1, denominator)
		p.Gamma, _ = p.Fractions.Gamma.Float64()
	}
	p.Temperature, p.Regularizer = g.drawMagnitude(g.temperatureExponents), drawElement(g, mdp.RegularizerEntropy, mdp.RegularizerKLUniform)
	scale, hasMixedScales, hasOutcomeRewards := g.drawMagnitude(g.rewardExponents), g.IntN(4) == 0, g.IntN(4) == 0
	drawReward := func() float64 {
		if hasMixedScales {
			scale = g.drawMagnitude(g.rewardExponents)
		}
		return scale * drawElement(g, 2*g.Float64()-1, 2*g.Float64()-1, float64(g.IntN(3)-1))
	}
	terminationProb, unavailableProb, maxRowLength := drawElement(g, 0, 0.25), drawElement(g, 0, 0.4), drawElement(g, 1, 2, 5)
	for range p.States {
		availableAction := g.IntN(p.Actions)
		for a := range p.Actions {
			if reward := drawReward(); a == availableAction || g.Float64() >= unavailableProb {
				for _, prob := range g.drawDistribution(1 + g.IntN(maxRowLength)) {
					if hasOutcomeRewards {
						reward = drawReward()
					}
					p.Next, p.Prob = append(p.Next, int32(g.IntN(p.States))), append(p.Prob, prob)
					p.OutcomeReward, p.Terminated = append(p.OutcomeReward, reward), append(p.Terminated, g.Float64() < terminationProb)
				}
			}
			p.RowStart = append(p.RowStart, int32(len(p.Next)))
		}
	}
	m, err := p.Model()
	require.NoError(t, err)
	return m
}

func (g generator) drawPolicy(m *mdp.Model) mdp.Policy {
	pi := mdp.Uniform(m)
	for _, row := range pi {
		prob := g.drawDistribution(floats.Count(func(p float64) bool { return p > 0 }, row))
		for a := range row {
			if row[a] > 0 {
				row[a], prob = prob[0], prob[1:]
			}
		}
	}
	return pi
}

// requireEncloses requires that each entry of actual has a finite radius, and contains the entry of expected.
func requireEncloses(t *testing.T, label string, actual certificate.Intervals, expected []number) {
	t.Helper()
	require.Len(t, actual.Mid, len(expected), label)
	for s, x := range expected {
		require.Less(t, actual.Radius[s], math.Inf(1), label)
		difference := new(big.Float).Sub(x, big.NewFloat(actual.Mid[s]))
		if difference.Abs(difference).Cmp(big.NewFloat(actual.Radius[s])) > 0 {
			t.Fatalf("%s: state %d has %v ± %v, expected %.25g", label, s, actual.Mid[s], actual.Radius[s], x)
		}
	}
}

// checkValues checks both tiers for V^π, or V* if pi is nil, and that they reach their accuracy.
func checkValues(t *testing.T, g generator, m *mdp.Model, reference referenceModel, pi mdp.Policy) (preciseValues soft.PreciseValues, expected []number) {
	t.Helper()
	q, label := &mdp.Query{Model: m, Policy: pi}, fmt.Sprintf("optimal: %v", pi == nil)
	accuracy := drawElement(g, 0, 0, 1e-6, m.Temperature())
	v, _, err := regularized.Criterion{}.EncloseValues(t.Context(), q, accuracy, nil)
	require.NoError(t, err)
	preciseValues, err = soft.EnclosePrecisely(t.Context(), m, pi, drawElement(g, v.Mid, v.Mid, v.Mid, nil))
	require.NoError(t, err)
	var referencePi *referencePolicy
	if pi != nil {
		referencePi = reference.newPolicy(pi)
	}
	intervals := preciseValues.ToIntervals()
	expected, err = reference.solveEquation(referencePi, intervals.Mid)
	require.NoError(t, err)
	requireEncloses(t, "float64, "+label, v.ToIntervals(), expected)
	requireEncloses(t, "precise, "+label, intervals, expected)
	for s, x := range intervals.Mid {
		require.LessOrEqual(t, intervals.Radius[s], 0x1p-52*math.Abs(x)+0x1p-63*m.Temperature(), label)
	}
	if m.Gamma() <= 1-1e-9 {
		require.LessOrEqual(t, v.Radius, max(accuracy, 8*regularized.Criterion{}.ComputeRoundingFloor(q, intervals.Mid, nil)), label)
	}
	return preciseValues, expected
}

// checkBackups checks the one-step operators at the shortest decimals of v.
func checkBackups(t *testing.T, m *mdp.Model, reference referenceModel, pi mdp.Policy, v []float64) {
	t.Helper()
	intervals, decimals := certificate.NewDecimalIntervals(v), reference.parseVector(v)
	optimalBackup, _ := reference.computeBackup(nil, decimals)
	policyBackup, _ := reference.computeBackup(reference.newPolicy(pi), decimals)
	requireEncloses(t, "T v", certificate.EncloseBackup(m, nil, intervals), optimalBackup)
	requireEncloses(t, "T^π v", certificate.EncloseBackup(m, pi, intervals), policyBackup)
	requireEncloses(t, "greedy gap", soft.EncloseGreedyGap(m, pi, intervals), reference.subtractVectors(optimalBackup, policyBackup))
}

// checkModel checks every enclosure of a random model against values that are computed in c.
func checkModel(t *testing.T, g generator, c arithmetic) {
	t.Helper()
	m := g.drawModel(t)
	reference, pi := c.newModel(m), g.drawPolicy(m)
	optimalValues, expectedOptimal := checkValues(t, g, m, reference, nil)
	solution, err := regularized.Criterion{}.EncloseWithPolicy(t.Context(), m, drawElement(g, 0, m.Temperature()), nil)
	require.NoError(t, err)
	usesSolution := g.IntN(2) == 0
	if usesSolution {
		pi = solution.Policy
	}
	policyValues, expectedPolicy := checkValues(t, g, m, reference, pi)
	requireEncloses(t, "gap", optimalValues.Subtract(policyValues), c.subtractVectors(expectedOptimal, expectedPolicy))
	requireEncloses(t, "solution", solution.Values.ToIntervals(), expectedOptimal)
	if usesSolution {
		requireEncloses(t, "policy of the solution", solution.Values.ToIntervals(), expectedPolicy)
	}
	checkBackups(t, m, reference, pi, solution.Values.Mid)
}

func checkModels(t *testing.T, g generator, c arithmetic, count int) {
	t.Helper()
	seed := 0
	defer func() { t.Logf("%d of %d models passed", seed, count) }()
	for ; seed < count; seed++ {
		g.Rand = rand.New(rand.NewPCG(uint64(seed), 1))
		checkModel(t, g, c)
	}
}

func TestRandomEnclosures(t *testing.T) {
	g := generator{temperatureExponents: [2]float64{-3, 3}, rewardExponents: [2]float64{-6, 6}, maxHorizonExponent: 9}
	checkModels(t, g, newArithmetic(256), *modelCount)
}

func TestExtremeEnclosures(t *testing.T) {
	g := generator{temperatureExponents: [2]float64{-100, 100}, rewardExponents: [2]float64{-320, 270}, maxHorizonExponent: 16}
	checkModels(t, g, newArithmetic(2304), *modelCount/20)
}
