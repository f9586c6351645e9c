package properties_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

// This file checks the theorems for γ = 1 on package reference and the oracle.

const tolerance = 1e-7

func drawUndiscountedModel(t *rapid.T, class mdp.Undiscounted, objective mdp.Objective) *mdp.Model {
	return properties.Models(properties.Undiscounted(class, objective), properties.States(2, 5)).Draw(t, "model")
}

func solveModel(t *rapid.T, m *mdp.Model) oracle.Certified {
	solution, err := oracle.Solve(t.Context(), m, 1e-10)
	require.NoError(t, err)
	return solution
}

func mapRewards(t *rapid.T, m *mdp.Model, gamma float64, mapReward func(float64) float64) *mdp.Model {
	mappedModel, err := transform.MapRewards(m, gamma, mapReward)
	require.NoError(t, err)
	return mappedModel
}

func requireWithinTolerance(t *rapid.T, expected, actual []float64) {
	for s := range expected {
		if expected[s] != actual[s] { // equal infinities have no finite difference
			require.InDelta(t, expected[s], actual[s], tolerance*(1+math.Abs(expected[s])), "state %d", s)
		}
	}
}

func TestUndiscountedClasses(t *testing.T) {
	for _, class := range mdp.UndiscountedClasses() {
		for _, objective := range []mdp.Objective{mdp.Total, mdp.MustEnd} {
			if class == mdp.Unbounded && objective == mdp.MustEnd {
				continue
			}
			rapid.Check(t, func(t *rapid.T) {
				m := drawUndiscountedModel(t, class, objective)
				actualClass, err := oracle.ClassOf(t.Context(), &mdp.Query{Model: m})
				require.NoError(t, err)
				require.Equal(t, class, actualClass)
				solution, err := reference.TotalPolicyIteration(t.Context(), m)
				require.NoError(t, err)
				requireWithinTolerance(t, solveModel(t, m).Values, solution.Values)
			})
		}
	}
}

// ‖Tu − Tv‖ ≤ (1 − 1/H)‖u − v‖ in the norm max |v(s)|/w(s), where w(s) is the maximum expected
// episode length from s and H = max w.
func TestWeightedNormContraction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawUndiscountedModel(t, mdp.Transient, mdp.MustEnd)
		w := solveModel(t, mapRewards(t, m, 1, func(float64) float64 { return 1 })).Values
		computeWeightedDistance := func(u, v []float64) float64 {
			difference := floats.SubTo(make([]float64, len(u)), u, v)
			floats.Div(difference, w)
			return floats.Norm(difference, math.Inf(1))
		}
		u, v := properties.Values(m).Draw(t, "u"), properties.Values(m).Draw(t, "v")
		require.LessOrEqual(t, computeWeightedDistance(reference.BackupOptimal(m, u), reference.BackupOptimal(m, v)), (1-1/floats.Max(w))*computeWeightedDistance(u, v)+tolerance)
	})
}

func computeVisitWeightedSum(visitCounts, weights [][]float64) (sum float64) {
	for s := range visitCounts {
		for a, visitCount := range visitCounts[s] {
			if visitCount != 0 {
				sum += visitCount * weights[s][a]
			}
		}
	}
	return sum
}

// ρ·(V^π − v) = Σ x(s,a) adv(s,a) for any v, where the visits x satisfy Σ_a x(s,a) = ρ(s) + Σ p·x.
func TestUndiscountedPerformanceDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawUndiscountedModel(t, mdp.Transient, mdp.MustEnd)
		pi, startDistribution, v := properties.Policies(m).Draw(t, "policy"), properties.Starts(m).Draw(t, "start"), properties.Values(m).Draw(t, "v")
		visitCounts, err := reference.Visits(t.Context(), m, pi, startDistribution)
		require.NoError(t, err)
		evaluation, err := oracle.Evaluate(t.Context(), m, pi, 1e-10)
		require.NoError(t, err)
		requireWithinTolerance(t, []float64{floats.Dot(startDistribution, evaluation.Values) - floats.Dot(startDistribution, v)}, []float64{computeVisitWeightedSum(visitCounts, reference.Advantage(m, v))})
		requireWithinTolerance(t, startDistribution, reference.FlowResidual(m, visitCounts, startDistribution))
	})
}

// Under must_end, V* is feasible for min ρ·v subject to v ≥ Tv, the visit counts x of an optimal
// policy are feasible for max Σ x·r, and the two objective values are equal.
func TestUndiscountedLPDuality(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawUndiscountedModel(t, mdp.FreeLoops, mdp.MustEnd)
		solution, startDistribution := solveModel(t, m), properties.Starts(m).Draw(t, "start")
		visitCounts, err := reference.Visits(t.Context(), m, mdp.Deterministic(m, solution.Policy), startDistribution)
		require.NoError(t, err)
		_, rewards := m.Dense()
		requireWithinTolerance(t, solution.Values, reference.BackupOptimal(m, solution.Values))
		requireWithinTolerance(t, []float64{floats.Dot(startDistribution, solution.Values)}, []float64{computeVisitWeightedSum(visitCounts, rewards)})
	})
}

func TestVanishingDiscountLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawUndiscountedModel(t, mdp.FreeLoops, mdp.Total)
		discountedValues, _, err := oracle.Exact(mapRewards(t, m, 1-1e-15, func(reward float64) float64 { return reward })).Optimal(t.Context())
		require.NoError(t, err)
		for s, value := range solveModel(t, m).Values {
			limitValue, _ := discountedValues[s].Float64()
			require.InDelta(t, value, limitValue, tolerance)
		}
	})
}

func TestDiscountAsTermination(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := properties.Models(properties.Gamma(0, 0.99)).Draw(t, "model")
		expected := solveModel(t, m).Values
		actual := solveModel(t, transform.ToUndiscounted(&mdp.Query{Model: m}).Model).Values
		require.InDeltaSlice(t, expected, actual[:m.States()], tolerance*(1+m.Stats().MaxReward))
	})
}
