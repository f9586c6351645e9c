package properties_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

type estimateFunc func(*mdp.Rollout) (advantages, returns [][]float64)

// A sampledModel is a model with the policies and the parameters of an estimator.
type sampledModel struct {
	m                *mdp.Model
	target, behavior mdp.Policy // behavior has full support
	arbitraryValues  []float64
	horizon          int
	parameters       mdp.Rollout
}

var sampledModels = rapid.Custom(func(t *rapid.T) sampledModel {
	m := properties.Models(properties.States(1, 3), properties.Actions(1, 2), properties.Gamma(0, 0.99),
		properties.Rewards(mdp.RewardsOnTransitions), properties.Termination(mdp.TerminationAny)).Draw(t, "model")
	behavior := mdp.Uniform(m)
	for s, row := range properties.Policies(m).Draw(t, "behavior") {
		floats.AddScaled(behavior[s], 3, row)
		floats.Scale(0.25, behavior[s])
	}
	drawElement := func(label string, elements ...float64) float64 { return rapid.SampledFrom(elements).Draw(t, label) }
	return sampledModel{
		m, properties.Policies(m).Draw(t, "target"), behavior, properties.Values(m).Draw(t, "values"), rapid.IntRange(1, 3).Draw(t, "horizon"),
		mdp.Rollout{
			Estimator: mdp.GAE, Truncation: mdp.TruncationBootstrap, VTraceAdvantage: mdp.VTraceAdvantageLambda, Gamma: m.Gamma(), N: 3,
			Lambda: drawElement("lambda", 0.5, 0, 0.95, 1), RhoBar: drawElement("rho_bar", 1, 1.5, 100), CBar: drawElement("c_bar", 1, 0.5),
		},
	}
})

func (x sampledModel) evaluatePolicy(pi mdp.Policy) []float64 {
	values, err := oracle.Exact(x.m).Evaluate(context.Background(), oracle.ExactPolicy(pi))
	if err != nil {
		panic(err)
	}
	return rational.ToFloats(values)
}

// A sampledStep is one step of a trajectory.
type sampledStep struct {
	state, action int
	mdp.Outcome
}

// visitTrajectories calls visitTrajectory for each extension of prefix from state under pi, until it terminates or has x.horizon steps.
func (x sampledModel) visitTrajectories(pi mdp.Policy, prefix []sampledStep, state int, probability float64, visitTrajectory func([]sampledStep, float64)) {
	for action, actionProbability := range pi[state] {
		for _, o := range x.m.Outcomes(state, action) {
			steps, p := append(slices.Clip(prefix), sampledStep{state, action, o}), probability*actionProbability*o.Prob
			if p > 0 && (o.Terminated || len(steps) == x.horizon) {
				visitTrajectory(steps, p)
			} else if p > 0 {
				x.visitTrajectories(pi, steps, o.State, p, visitTrajectory)
			}
		}
	}
}

// computeMeans concatenates all trajectories under pi into one column, whose critic is values and whose truncated steps bootstrap
// from finalValues. It returns the mean first return by state, and the mean first advantage by state and action, times pi.
func (x sampledModel) computeMeans(estimate estimateFunc, pi mdp.Policy, values, finalValues []float64) (meanReturns []float64, weightedAdvantages [][]float64) {
	r, meanReturns, weightedAdvantages := x.parameters, make([]float64, x.m.States()), x.m.NewMatrix(0)
	var accumulators []func(advantages, returns [][]float64)
	for s := range x.m.States() {
		x.visitTrajectories(pi, nil, s, 1, func(steps []sampledStep, probability float64) {
			firstRow := r.CountRows()
			accumulators = append(accumulators, func(advantages, returns [][]float64) {
				meanReturns[s] += probability * returns[firstRow][0]
				weightedAdvantages[s][steps[0].action] += probability * advantages[firstRow][0]
			})
			for i, step := range steps {
				nextValue, isTruncated := values[step.State], i+1 == x.horizon
				if isTruncated {
					nextValue = finalValues[step.State]
				}
				r.Rewards = append(r.Rewards, []float64{step.Reward})
				r.Values = append(r.Values, []float64{values[step.state]})
				r.NextValues = append(r.NextValues, []float64{nextValue})
				r.Ratios = append(r.Ratios, []float64{x.target[step.state][step.action] / pi[step.state][step.action]})
				r.Terminated = append(r.Terminated, []bool{step.Terminated})
				r.Truncated = append(r.Truncated, []bool{isTruncated})
				r.Mask = append(r.Mask, []bool{true})
			}
		})
	}
	advantages, returns := estimate(&r)
	for _, accumulateMeans := range accumulators {
		accumulateMeans(advantages, returns)
	}
	return meanReturns, weightedAdvantages
}

// areClose compares actual and expected with a tolerance for the float64 sums over trajectories, relative to the magnitude of the values.
func (x sampledModel) areClose(actual, expected []float64) bool {
	magnitude := x.m.Stats().MaxReward/(1-x.m.Gamma()) + floats.Norm(x.arbitraryValues, math.Inf(1))
	return floats.Distance(actual, expected, math.Inf(1)) <= 1e-11*magnitude
}

func checkMeanReturn(x sampledModel, estimate estimateFunc) bool {
	values := x.evaluatePolicy(x.target)
	x.parameters.Lambda = 1
	lambdaReturns, _ := x.computeMeans(estimate, x.target, x.arbitraryValues, values)
	x.parameters.Estimator = mdp.NStep
	nStepReturns, _ := x.computeMeans(estimate, x.target, x.arbitraryValues, values)
	return x.areClose(lambdaReturns, values) && x.areClose(nStepReturns, values)
}

func checkMeanGAE(x sampledModel, estimate estimateFunc) bool {
	values := x.evaluatePolicy(x.behavior)
	_, actual := x.computeMeans(estimate, x.behavior, values, values)
	expected := x.m.NewMatrix(0)
	for s, row := range reference.Advantage(x.m, values) {
		for a, advantage := range row {
			if x.m.Available(s, a) {
				expected[s][a] = x.behavior[s][a] * advantage
			}
		}
	}
	return x.areClose(slices.Concat(actual...), slices.Concat(expected...))
}

func checkVTraceFixedPoint(x sampledModel, estimate estimateFunc) bool {
	clippedPolicy := x.m.NewMatrix(0)
	for s, row := range clippedPolicy {
		for a := range row {
			row[a] = min(x.parameters.RhoBar*x.behavior[s][a], x.target[s][a])
		}
		floats.Scale(1/floats.Sum(row), row)
	}
	values := x.evaluatePolicy(clippedPolicy)
	x.parameters.Estimator = mdp.VTrace
	meanReturns, _ := x.computeMeans(estimate, x.behavior, values, values)
	return x.areClose(meanReturns, values)
}

// Each theorem of docs/theorems.md has a mutation of the rollout that it must detect.
var estimatorTheorems = map[string]struct {
	checkTheorem  func(sampledModel, estimateFunc) bool
	mutateRollout func(*mdp.Rollout)
}{
	"mean-return":        {checkMeanReturn, func(r *mdp.Rollout) { r.Lambda, r.N = 0.9, 2 }},
	"mean-gae":           {checkMeanGAE, func(r *mdp.Rollout) { r.Truncation = mdp.TruncationTerminal }},
	"vtrace-fixed-point": {checkVTraceFixedPoint, func(r *mdp.Rollout) { r.RhoBar = r.CBar }},
}

func TestEstimatorTheorems(t *testing.T) {
	for name, theorem := range estimatorTheorems {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			x := sampledModels.Draw(t, "instance")
			require.True(t, theorem.checkTheorem(x, oracle.ComputeEstimates), "oracle")
			require.True(t, theorem.checkTheorem(x, reference.Estimate), "reference")
		}))
	}
}

func TestEstimatorTheoremMutants(t *testing.T) {
	for name, theorem := range estimatorTheorems {
		isDetected := false
		for seed := 0; seed < 200 && !isDetected; seed++ {
			isDetected = !theorem.checkTheorem(sampledModels.Example(seed), func(r *mdp.Rollout) ([][]float64, [][]float64) {
				theorem.mutateRollout(r)
				return oracle.ComputeEstimates(r)
			})
		}
		assert.True(t, isDetected, name)
	}
}
