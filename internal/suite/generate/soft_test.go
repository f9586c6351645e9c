package generate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

var softOps = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpBackup, mdp.OpGreedy, mdp.OpFiniteHorizon}

func newSoftContract(accepts mdp.Accepts) mdp.Contract {
	c := defaultContract
	c.Accepts = accepts
	c.Accepts.Regularizer = mdp.RegularizerEntropy
	return c.WithDefaults()
}

// drawSoftContract is drawContract with a regularizer and an extreme range of temperatures.
func drawSoftContract(d Sampler) mdp.Contract {
	c, rng := drawContract(d), d.NewRand()
	c.Ops = []mdp.Op{chooseElement(rng, softOps...)}
	c.Accepts.Regularizer = chooseElement(rng, mdp.RegularizerEntropy, mdp.RegularizerKLUniform)
	temperatures := chooseElement(rng, [2]float64{0.01, 100}, [2]float64{1, 1}, [2]float64{1e-6, 1e-3}, [2]float64{300, 1e4})
	c.Accepts.TemperatureMin, c.Accepts.TemperatureMax = temperatures[0], temperatures[1]
	if c.Ops[0] != mdp.OpFiniteHorizon {
		c.Accepts.GammaMin = min(c.Accepts.GammaMin, 0.9995)
	} else if c.Accepts.GammaMax == 1 {
		c.Accepts.GammaMin = chooseElement(rng, 0.0, 1)
	}
	return c
}

func TestSoftCasesValidAndAccepted(t *testing.T) {
	for seed := range max(soak.SelectSize(8, 45), *contractCount) {
		c := DrawExample(seed, drawSoftContract)
		seenNames := map[string]bool{}
		for planCase := range BuildPlan(c, uint64(seed), 120, nil).Cases {
			require.False(t, seenNames[planCase.Name], planCase.Name)
			seenNames[planCase.Name] = true
			for _, q := range collectQueries(planCase) {
				require.NoError(t, q.Validate(), "%s for %+v", planCase.Name, c)
				if isGeneratedCase(planCase.Name) {
					require.Empty(t, c.Refusal(q), "%s for %+v", planCase.Name, c)
				}
			}
		}
	}
}

// A bin or a feature that no case decides would prevent a correct solver from passing.
func TestSoftPlanPassesReference(t *testing.T) {
	runCount := 0
	for seed := range *contractCount / 2 {
		c := DrawExample(seed, drawSoftContract)
		c.Claims.Epsilon, c.Claims.Precision, c.Claims.PrintError = 1e-8, mdp.Float64, 0
		c.Accepts.MaxStates = max(c.Accepts.MaxStates, 3)
		if c.Accepts.GammaMin < 1 {
			c.Accepts.GammaMin, c.Accepts.GammaMax = 0, 0.9
		}
		if !c.Supports(c.Ops[0]) {
			continue
		}
		buildPlan := func(c mdp.Contract) conformance.Plan { return BuildPlan(c, uint64(seed), 99, nil) }
		verdict, reason := runReferenceSolver(t, c, buildPlan, conformance.Options{CountOnly: true}).Verdict()
		assert.Equal(t, oracle.Pass, verdict, "%s for %+v", reason, c)
		runCount++
	}
	assert.Positive(t, runCount)
}

func TestSmallSoftCasesSpanExponentRange(t *testing.T) {
	var temperatures, exponents []float64
	for planCase := range BuildPlan(newSoftContract(mdp.Accepts{}), 1, 500, nil).Cases {
		if !planCase.IsSmall {
			break
		}
		for _, q := range slices.DeleteFunc(planCase.Queries(), func(q *mdp.Query) bool { return q.Op != mdp.OpSolve }) {
			temperatures = append(temperatures, q.Model.Temperature())
			exponents = append(exponents, q.Model.Reward(0, 0)/q.Model.Temperature())
		}
	}
	assert.NotContains(t, temperatures[:3], 1.0)
	assert.Equal(t, []float64{0.01, 100}, []float64{slices.Min(temperatures), slices.Max(temperatures)})
	for _, bounds := range [][2]float64{{1e-5, 1e-2}, {0.5, 2}, {89, 709}, {710, math.Inf(1)}, {-745, -104}, {math.Inf(-1), -746}} {
		assert.True(t, slices.ContainsFunc(exponents, func(x float64) bool { return x > bounds[0] && x < bounds[1] }), bounds)
	}
}

// The entropy of an absorbing state would take 20,000 sweeps at γ = 0.999.
func TestLargeSoftCasesConvergeQuickly(t *testing.T) {
	for _, accepts := range []mdp.Accepts{{}, {Termination: mdp.TerminationAny}, {RewardSign: mdp.Nonnegative}} {
		cases := slices.Collect(BuildPlan(newSoftContract(accepts), 1, 1, nil).Cases)
		caseIndex := slices.IndexFunc(cases, func(c conformance.Case) bool { return c.Name == "generated/cover/1-solve-300-0.999-everyday" })
		require.GreaterOrEqual(t, caseIndex, 0, "%+v", accepts)
		q := cases[caseIndex].Queries()[0]
		solution, err := reference.SoftValueIteration(t.Context(), q.Model, 1e-6)
		require.NoError(t, err)
		assert.Less(t, solution.Iterations, 100, "%+v", accepts)
		assert.True(t, feasibility.IsExpensive(q))
	}
}

func TestUserModelTemperature(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(10, 0), mdp.Sure(0, 0)}}}.MustModel()
	buildEmptyPlan := func(mdp.Contract) conformance.Plan {
		return conformance.Plan{Cases: slices.Values([]conformance.Case(nil))}
	}
	plan := AddUserModels(buildEmptyPlan, []UserModel{{"m", m}}, 1)(newSoftContract(mdp.Accepts{TemperatureMax: 2}))
	assert.Equal(t, 2.0, slices.Collect(plan.Cases)[0].Queries()[0].Model.Temperature())
	assert.Contains(t, plan.Notes[0], "temperature 2")
}
