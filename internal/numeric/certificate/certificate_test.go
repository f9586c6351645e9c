package certificate_test

import (
	"context"
	"flag"
	"math"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
)

// TestMain sets defaults for the rapid flags, which the command line overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": soak.SelectSize("300", "2000"), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	gammaOption    = properties.Gamma(0, 1-1e-12)
	modelGenerator = rapid.OneOf(
		properties.Models(gammaOption),
		properties.Models(gammaOption, properties.Rewards(mdp.RewardsOnTransitions), properties.Termination(mdp.TerminationAny)),
	)
)

// computeErrorNorms returns the L∞ and L1 norms of e.Mid − expected, skipping nil entries of expected.
func computeErrorNorms(e certificate.Enclosure, expected []*big.Rat) (maxError, sumError float64) {
	for i, x := range expected {
		if x != nil {
			difference, _ := new(big.Rat).Sub(new(big.Rat).SetFloat64(e.Mid[i]), x).Float64()
			maxError, sumError = max(maxError, math.Abs(difference)), sumError+math.Abs(difference)
		}
	}
	return maxError, sumError
}

func requireEncloses(t *rapid.T, label string, e certificate.Enclosure, expected ...*big.Rat) {
	maxError, _ := computeErrorNorms(e, expected)
	require.LessOrEqual(t, maxError, e.Radius, label)
}

// drawEstimate returns expected rounded to float64, expected shifted by a constant, or arbitrary values.
// In the first two cases only rounding error remains.
func drawEstimate(t *rapid.T, m *mdp.Model, expected []*big.Rat) []float64 {
	switch rapid.IntRange(0, 2).Draw(t, "estimate kind") {
	case 0:
		return rational.ToFloats(expected)
	case 1:
		centeredValues := make([]*big.Rat, len(expected))
		for s := range expected {
			centeredValues[s] = new(big.Rat).Sub(expected[s], expected[0])
		}
		return rational.ToFloats(centeredValues)
	}
	return properties.Values(m).Draw(t, "values")
}

func TestSweepEnclosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := modelGenerator.Draw(t, "model").WithEndState()
		exactModel, pi := oracle.Exact(m), properties.Policies(m).Draw(t, "policy")
		optimalValues, optimalActions, err := exactModel.Optimal(t.Context())
		require.NoError(t, err)
		output, policy, actions := make([]float64, m.States()), make([]int32, m.States()), make([]int, m.States())
		for s := range policy {
			policy[s] = int32(slices.IndexFunc(pi[s], func(p float64) bool { return p > 0 }))
		}
		require.Len(t, optimalActions, len(policy))
		e := certificate.NewOptimalityProblem(m).SweepDiscounted(drawEstimate(t, m, optimalValues), output, policy).ToEnclosure(output)
		requireEncloses(t, "V*", e, optimalValues...)
		for s, a := range policy {
			actions[s] = int(a)
		}
		greedyValues, err := exactModel.Evaluate(t.Context(), exactModel.NewDeterministicPolicy(actions))
		require.NoError(t, err)
		requireEncloses(t, "greedy policy values", e, greedyValues...)

		v, err := exactModel.Evaluate(t.Context(), oracle.ExactPolicy(pi))
		require.NoError(t, err)
		requireEncloses(t, "V^π", certificate.NewEvaluationProblem(m, pi).SweepDiscounted(drawEstimate(t, m, v), output, make([]int32, m.States())).ToEnclosure(output), v...)
	})
}

func TestOperatorEnclosures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := modelGenerator.Draw(t, "model")
		values, pi, start := properties.Values(m).Draw(t, "v"), properties.Policies(m).Draw(t, "policy"), properties.Starts(m).Draw(t, "start")
		exactModel, v := oracle.Exact(m), rational.ToDecimals(values)
		decimals := certificate.NewDecimalIntervals(values)
		requireEnclosesEach(t, "Q", certificate.EncloseQ(m, decimals), slices.Concat(exactModel.Q(v)...)...)
		requireEnclosesEach(t, "advantage", certificate.EncloseAdvantage(m, decimals), slices.Concat(exactModel.Advantage(v)...)...)
		requireEnclosesEach(t, "T*", certificate.EncloseBackup(m, nil, decimals), exactModel.Backup(nil, v)...)
		requireEnclosesEach(t, "T^π", certificate.EncloseBackup(m, pi, decimals), exactModel.Backup(oracle.ExactPolicy(pi), v)...)
		requireEnclosesEach(t, "T*T^π", certificate.EncloseBackup(m, nil, certificate.EncloseBackup(m, pi, decimals)), exactModel.Backup(nil, exactModel.Backup(oracle.ExactPolicy(pi), v))...)
		requireEnclosesEach(t, "ρ·v", certificate.EncloseExpectation(start, decimals), computeDotProduct(oracle.Distribution(start), v))
	})
}

func TestFiniteHorizonValueEnclosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := modelGenerator.Draw(t, "model")
		q := &mdp.Query{Model: m, Policy: properties.Policies(m).Draw(t, "policy"), Horizon: rapid.IntRange(0, 6).Draw(t, "horizon")}
		exactModel, expected := oracle.Exact(m), rational.ToDecimals(make([]float64, m.States()))
		for range q.Horizon {
			expected = exactModel.Backup(oracle.ExactPolicy(q.Policy), expected)
		}
		values, _ := certificate.EncloseFiniteHorizonValues(context.Background(), q, rapid.SampledFrom([]float64{0, math.Inf(1)}).Draw(t, "epsilon"))
		requireEnclosesEach(t, "values", values, expected...)
		require.LessOrEqual(t, slices.Max(values.Radius), 1e-11*m.Stats().MaxReward+1e-300)
	})
}

// Each step terminates with probability 1/2, so the value tends to 2, and the error of early steps decays.
func TestFiniteHorizonRadiusWithTermination(t *testing.T) {
	const epsilon = 1e-12
	m := mdp.Table{Gamma: 1, States: [][]mdp.Action{{{Outcomes: []mdp.Outcome{{Prob: 0.5, Reward: 1}, {Prob: 0.5, Reward: 1, Terminated: true}}}}}}.MustModel()
	values, _ := certificate.EncloseFiniteHorizonValues(t.Context(), &mdp.Query{Model: m, Policy: mdp.Policy{{1}}, Horizon: 10_000}, epsilon)
	assert.LessOrEqual(t, values.Radius[0], epsilon)
	assert.InDelta(t, 2, values.Mid[0], values.Radius[0])
}

func requireEnclosesEach(t *rapid.T, label string, v certificate.Intervals, expected ...*big.Rat) {
	for i, x := range expected {
		requireEncloses(t, label, certificate.Enclosure{Mid: v.Mid[i:], Radius: v.Radius[i]}, x)
	}
}

func refineValues(t require.TestingT, m *mdp.Model, pi mdp.Policy, estimate []float64) certificate.Intervals {
	v, err := certificate.RefineValues(m, pi, estimate, func(shapedModel *mdp.Model) (certificate.Enclosure, error) {
		solution, err := oracle.Solve(context.Background(), shapedModel, 0)
		if pi != nil {
			solution, err = oracle.Evaluate(context.Background(), shapedModel, pi, 0)
		}
		return certificate.Enclosure{Mid: solution.Values, Radius: solution.ErrorBound}, err
	})
	require.NoError(t, err)
	return v
}

func TestRefineEnclosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := modelGenerator.Draw(t, "model").OutcomeTable()
		for _, actions := range table.States {
			for _, action := range actions {
				scale := rapid.SampledFrom([]float64{1, 1, 1, 1e9}).Draw(t, "scale")
				for i := range action.Outcomes {
					action.Outcomes[i].Reward *= scale
				}
			}
		}
		m := table.MustModel()
		exactModel, pi := oracle.Exact(m), properties.Policies(m).Draw(t, "policy")
		optimalValues, _, err := exactModel.Optimal(t.Context())
		require.NoError(t, err)
		requireEnclosesEach(t, "V*", refineValues(t, m, nil, drawEstimate(t, m, optimalValues)), optimalValues...)
		v, err := exactModel.Evaluate(t.Context(), oracle.ExactPolicy(pi))
		require.NoError(t, err)
		requireEnclosesEach(t, "V^π", refineValues(t, m, pi, drawEstimate(t, m, v)), v...)
	})
}

func TestRewardCancellation(t *testing.T) {
	// 0.123456789 × 876543.21 − 0.876543211 × 123456.789 = −0.000123456789.
	outcomes := []mdp.Outcome{{Prob: 0.123456789, Reward: 876543.21}, {Prob: 0.876543211, Reward: -123456.789}}
	m := mdp.Table{Gamma: 0.9, States: [][]mdp.Action{{{Outcomes: outcomes}}}}.MustModel()
	v, err := oracle.Solve(t.Context(), m, 0)
	require.NoError(t, err)
	assert.InDelta(t, -0.00123456789, v.Values[0], v.ErrorBound)
	assert.Less(t, v.ErrorBound, 1e-8)
	q := certificate.EncloseQ(m, certificate.NewPointIntervals([]float64{0}))
	assert.InDelta(t, -0.000123456789, q.Mid[0], q.Radius[0])
	objective := certificate.EncloseLPObjective(m, []float64{1})
	assert.InDelta(t, -0.00123456789, objective.Mid[0], objective.Radius)
}

func TestRefineComponentwiseRadius(t *testing.T) {
	m := mdp.Table{Gamma: 0.999, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(5, 1)}, {mdp.Sure(-1e9, 1), {}}}}.MustModel()
	v := refineValues(t, m, nil, []float64{1000.25, -1e12})
	assert.InDelta(t, 1000, v.Mid[0], 1e-8)
	assert.Less(t, v.Radius[0], 1e-8)
}

func TestOccupancyL1Enclosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := modelGenerator.Draw(t, "model")
		pi, start := properties.Policies(m).Draw(t, "policy"), properties.Starts(m).Draw(t, "start")
		d, err := oracle.Exact(m).Occupancy(t.Context(), oracle.ExactPolicy(pi), oracle.Distribution(start))
		require.NoError(t, err)
		stateOccupancy := make([]*big.Rat, len(d))
		for s, row := range d {
			stateOccupancy[s] = computeDotProduct(row, slices.Repeat([]*big.Rat{big.NewRat(1, 1)}, len(row)))
		}
		e := certificate.EncloseOccupancy(m, pi, start, drawEstimate(t, m, stateOccupancy))
		_, sumError := computeErrorNorms(e, slices.Concat(d...))
		require.LessOrEqual(t, sumError, e.Radius)
	})
}

func TestSweepNonFiniteEstimate(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0)}, {mdp.Sure(1, 0)}}}.MustModel()
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		sweepBound := certificate.NewOptimalityProblem(m).SweepDiscounted([]float64{0, x}, make([]float64, 2), make([]int32, 2))
		assert.True(t, math.IsInf(sweepBound.Radius, 1))
	}
}

func TestOneMinusGamma(t *testing.T) {
	for gamma, expected := range map[float64]float64{0: 1, 0.9: 0.1, 0.999999999: 1e-9, 0.9999999999999999: 1e-16, 1e-12: 0.999999999999} {
		assert.Zero(t, certificate.ComputeOneMinusGamma(mdp.Table{Gamma: gamma, States: [][]mdp.Action{{mdp.Sure(0, 0)}}}.MustModel())-expected, gamma)
	}
}

func computeDotProduct(u, v []*big.Rat) *big.Rat {
	sum := new(big.Rat)
	for i, x := range u {
		sum.Add(sum, new(big.Rat).Mul(x, v[i]))
	}
	return sum
}
