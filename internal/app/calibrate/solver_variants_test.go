package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

var (
	denseAccepts = mdp.Accepts{MaxStates: 12}
	tableAccepts = mdp.Accepts{MaxStates: 25, Rewards: mdp.RewardsOnTransitions, Termination: mdp.TerminationAny, UnavailableActions: true, RepeatedSuccessors: true}
)

// newThresholdStoppingRule returns the stopping rule ‖currentValues − previousValues‖ < threshold.
func newThresholdStoppingRule(threshold float64) func(previousValues, currentValues []float64) bool {
	return func(previousValues, currentValues []float64) bool {
		return floats.Distance(previousValues, currentValues, math.Inf(1)) < threshold
	}
}

func isSpanConverged(previousValues, currentValues []float64) bool {
	change := floats.SubTo(make([]float64, len(currentValues)), currentValues, previousValues)
	return floats.Max(change)-floats.Min(change) < 1e-4
}

func isAllCloseConverged(previousValues, currentValues []float64) bool {
	return slices.EqualFunc(previousValues, currentValues, func(x, y float64) bool { return math.Abs(x-y) <= 1e-8+1e-5*math.Abs(y) })
}

func isRelativeNormConverged(previousValues, currentValues []float64) bool {
	return floats.Distance(previousValues, currentValues, math.Inf(1)) <= 1e-4*floats.Norm(currentValues, math.Inf(1))
}

func newRounder(step float64) func(float64) float64 {
	return func(x float64) float64 { return math.Round(x/step) / math.Round(1/step) }
}

func roundToFloat32(x float64) float64 { return float64(float32(x)) }

func roundToSixDigits(x float64) float64 {
	roundedValue, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return roundedValue
}

func drawInitialValue(_ *mdp.Model, rng *rand.Rand) float64 { return rng.Float64() }

func computeUpperBound(m *mdp.Model, _ *rand.Rand) float64 {
	return m.Stats().MaxReward / (1 - m.Gamma())
}

func newRowPruner(minProbability float64) func([]mdp.Outcome, int) []mdp.Outcome {
	return func(row []mdp.Outcome, _ int) []mdp.Outcome {
		return transform.NormalizeRow(slices.DeleteFunc(row, func(o mdp.Outcome) bool { return o.Prob < minProbability }))
	}
}

var correctSolvers = map[string]testSolver{
	"threshold 1e-6":                   {isConverged: newThresholdStoppingRule(1e-6)},
	"threshold 0.05, in place":         {isConverged: newThresholdStoppingRule(0.05), updatesInPlace: true},
	"random initial values":            {isConverged: newThresholdStoppingRule(1e-3), getInitialValue: drawInitialValue, absTolerance: 1e-5},
	"random initial values, in place":  {isConverged: newThresholdStoppingRule(1e-3), getInitialValue: drawInitialValue, updatesInPlace: true},
	"constant initial values":          {isConverged: newThresholdStoppingRule(1e-3), getInitialValue: func(*mdp.Model, *rand.Rand) float64 { return 10 }, maxSweepCount: 500},
	"optimistic initial values":        {isConverged: newThresholdStoppingRule(1e-3), getInitialValue: computeUpperBound, maxSweepCount: 500},
	"allclose and isclose":             {isConverged: isAllCloseConverged, absTolerance: 1e-8, relTolerance: 1e-5},
	"relative norm":                    {isConverged: isRelativeNormConverged},
	"span":                             {isConverged: isSpanConverged},
	"50 sweeps":                        {maxSweepCount: 50},
	"50 sweeps, random initial values": {maxSweepCount: 50, getInitialValue: drawInitialValue, updatesInPlace: true},
	"damped":                           {isConverged: newThresholdStoppingRule(1e-4), dampingFactor: 0.3, maxSweepCount: 500},
	"modified policy iteration":        {isConverged: isAllCloseConverged, evaluationSweepCount: 3},
	"random tie-breaking":              {isConverged: newThresholdStoppingRule(1e-9), absTolerance: 1e-3, breaksTiesRandomly: true},
	"policy iteration":                 {solveLinearSystem: solveSystemByLU, absTolerance: 1e-9},
	"policy iteration, ties":           {solveLinearSystem: solveSystemByLU, absTolerance: 1e-2},
	"Krylov":                           {solveLinearSystem: solveSystemByKrylov, relTolerance: 1e-9},
	"float32":                          {isConverged: newThresholdStoppingRule(1e-4), roundStep: roundToFloat32, maxSweepCount: 500},
	"three decimals":                   {isConverged: newThresholdStoppingRule(1e-6), roundOutput: newRounder(1e-3)},
	"six significant digits":           {isConverged: newThresholdStoppingRule(1e-6), roundOutput: roundToSixDigits},
	"probabilities under 1e-8":         {isConverged: newThresholdStoppingRule(1e-6), editRow: newRowPruner(1e-8)},
	"float32 model": {isConverged: newThresholdStoppingRule(1e-9), editGamma: roundToFloat32, editOutcome: func(o *mdp.Outcome, _ outcomeSite) {
		o.Prob, o.Reward = roundToFloat32(o.Prob), roundToFloat32(o.Reward)
	}},
}

func newRewardBug(editReward func(reward float64, site outcomeSite) float64) testSolver {
	return testSolver{editOutcome: func(o *mdp.Outcome, site outcomeSite) { o.Reward = editReward(o.Reward, site) }}
}

func newConditionalBiasBug(bias float64, condition func(o mdp.Outcome, site outcomeSite) bool) testSolver {
	return testSolver{editOutcome: func(o *mdp.Outcome, site outcomeSite) {
		if condition(*o, site) {
			o.Reward += bias
		}
	}}
}

// listBugs returns bugs whose error per step is approximately equal to magnitude.
func listBugs(magnitude float64) map[string]testSolver {
	return map[string]testSolver{
		"reward bias":    newRewardBug(func(r float64, _ outcomeSite) float64 { return r - magnitude }),
		"reward scale":   newRewardBug(func(r float64, _ outcomeSite) float64 { return r * (1 + magnitude) }),
		"reward rounded": newRewardBug(func(r float64, _ outcomeSite) float64 { return newRounder(magnitude)(r) }),
		"reward noise":   newRewardBug(func(r float64, site outcomeSite) float64 { return r + magnitude*site.rng.NormFloat64() }),
		"reward clipped": newRewardBug(func(r float64, site outcomeSite) float64 { return min(r, (1-magnitude)*site.model.Stats().MaxReward) }),
		"reward normalized": newRewardBug(func(r float64, site outcomeSite) float64 {
			return r * (1 - 4*magnitude/(site.model.Stats().MaxReward+4*magnitude))
		}),
		"action index":          newRewardBug(func(r float64, site outcomeSite) float64 { return r + magnitude*float64(site.action) }),
		"negative rewards":      newConditionalBiasBug(magnitude, func(o mdp.Outcome, _ outcomeSite) bool { return o.Reward < 0 }),
		"terminal rewards":      newConditionalBiasBug(magnitude, func(o mdp.Outcome, _ outcomeSite) bool { return o.Terminated }),
		"fourth action":         newConditionalBiasBug(magnitude, func(_ mdp.Outcome, site outcomeSite) bool { return site.action == 3 }),
		"large models":          newConditionalBiasBug(magnitude, func(_ mdp.Outcome, site outcomeSite) bool { return site.state > 20 }),
		"intermittent bias":     newConditionalBiasBug(10*magnitude, func(_ mdp.Outcome, site outcomeSite) bool { return site.rng.IntN(500) == 0 }),
		"discount scaled":       {editGamma: func(gamma float64) float64 { return gamma * (1 - magnitude) }},
		"discount clipped":      {editGamma: func(gamma float64) float64 { return min(gamma, 0.999-magnitude) }},
		"probabilities pruned":  {editRow: newRowPruner(2 * magnitude)},
		"probabilities rounded": {editOutcome: func(o *mdp.Outcome, _ outcomeSite) { o.Prob = math.Floor(o.Prob/magnitude) * magnitude }},
		"probabilities smoothed": {editRow: func(row []mdp.Outcome, stateCount int) []mdp.Outcome {
			for state := range stateCount {
				row = append(row, mdp.Outcome{State: state, Prob: magnitude / float64(stateCount), Reward: row[0].Reward})
			}
			return transform.NormalizeRow(row)
		}},
		"self-loops": {editOutcome: func(o *mdp.Outcome, site outcomeSite) {
			if o.State == site.state && site.model.Gamma() > 0 {
				o.Prob *= 1 - magnitude
			}
		}},
		"log-sum-exp": {computeMaximum: func(actionValues []float64) float64 {
			return magnitude * floats.LogSumExp(xslices.Map(actionValues, func(value float64) float64 { return value / magnitude }))
		}},
		"Boltzmann mean": {computeMaximum: func(actionValues []float64) float64 {
			maxQ := floats.Max(actionValues)
			gaps := xslices.Map(actionValues, func(value float64) float64 { return min(maxQ-value, 1e9) })
			weights := xslices.Map(gaps, func(gap float64) float64 { return math.Exp(-gap / (4 * magnitude)) })
			return maxQ - floats.Dot(weights, gaps)/floats.Sum(weights)
		}},
	}
}

// addBug returns s with editOutcome, editRow, editGamma and maximize copied from bug.
func addBug(s, bug testSolver) testSolver {
	s.editOutcome, s.editRow, s.editGamma, s.computeMaximum = bug.editOutcome, bug.editRow, bug.editGamma, bug.computeMaximum
	return s
}
