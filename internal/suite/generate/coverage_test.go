package generate

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A coverage bin that no case decides would prevent a correct solver from passing.
func TestCoverageCasesDecideEveryBin(t *testing.T) {
	for seed := range soak.SelectSize(50, 200) {
		c := DrawExample(seed, drawContract)
		c.Accepts.GammaMax = min(c.Accepts.GammaMax, 0.9995)
		c.Claims.Epsilon = []float64{1e-6, 1e-2, 1e-10}[seed%3]
		c.Claims.Precision = mdp.Float64
		isSingleStep := c.Accepts.MaxStates == 1 || c.Accepts.GammaMax == 0
		hasVacuousValues := c.Claims.Values == mdp.UpToConstant || caseSpec{contract: c, op: c.Ops[0]}.judgesPolicyOnly()
		hasVacuousPolicy := c.Ops[0] == mdp.OpEvaluate || c.Accepts.Rewards == mdp.RewardsOnStates
		if isSingleStep && hasVacuousValues && hasVacuousPolicy || !c.Supports(c.Ops[0]) {
			continue
		}
		assertBinsDecided(t, c, seed)
	}
}

// drawTypicalContract draws a contract with one op and with claims that are far from vacuous. criterionIndex
// selects a discount (0), a discount with a regularizer (1), or the average reward (2).
func drawTypicalContract(rng *rand.Rand, criterionIndex int) mdp.Contract {
	claim := chooseElement(rng, mdp.Exact, mdp.Epsilon, mdp.Residual)
	c := mdp.Contract{
		Ops:     []mdp.Op{chooseElement(rng, mdp.OpSolve, mdp.OpSolve, mdp.OpSolve, mdp.OpEvaluate, mdp.OpGreedy, mdp.OpFiniteHorizon)},
		Claims:  mdp.Claims{Values: chooseElement(rng, claim, mdp.None), Policy: claim, Epsilon: chooseElement(rng, 1e-9, 1e-6, 1e-4, 1e-3, 1e-2)},
		Accepts: mdp.DefaultAccepts(),
	}
	c.Accepts.MaxStates = chooseElement(rng, 5, 12, 40)
	c.Accepts.GammaMax = chooseElement(rng, 0.9, 0.99, 0.999)
	c.Accepts.MaxReward = chooseElement(rng, 0.0, 100, 1000)
	c.Accepts.Rewards = chooseElement(rng, mdp.RewardsOnActions, mdp.RewardsOnTransitions, mdp.RewardsOnStates)
	c.Accepts.RewardSign = chooseElement(rng, mdp.AnySign, mdp.AnySign, mdp.Nonnegative, mdp.Nonpositive)
	if rng.IntN(3) == 0 {
		c.Claims.Precision, c.Claims.Epsilon, c.Accepts.GammaMax = mdp.Float32, max(c.Claims.Epsilon, 1e-4), 0.9
	}
	switch criterionIndex {
	case 1:
		c.Accepts.Regularizer = chooseElement(rng, mdp.RegularizerEntropy, mdp.RegularizerKLUniform)
		c.Accepts.TemperatureMin = chooseElement(rng, 0.01, 0.05, 0.1, 1, 10, 300)
		c.Accepts.TemperatureMax = c.Accepts.TemperatureMin * chooseElement(rng, 1.0, 100)
	case 2:
		c.Accepts.Criterion, c.Accepts.GammaMin, c.Accepts.GammaMax = mdp.CriterionAverage, 1, 1
	}
	return c.WithDefaults()
}

// This includes solvers that return only a policy, and loose claims under accepts.max_reward.
func TestCoverageCasesDecideTypicalContracts(t *testing.T) {
	checkedCount, seedCount := 0, soak.SelectSize(120, 1500)
	for seed := range seedCount {
		c := drawTypicalContract(rand.New(rand.NewPCG(uint64(seed), 0)), seed%3)
		if c.Validate() != nil || !c.Supports(c.Ops[0]) {
			continue
		}
		checkedCount++
		assertBinsDecided(t, c, seed)
	}
	assert.Greater(t, checkedCount, seedCount/2)
}

// assertBinsDecided checks that the coverage cases of c for seed decide every bin on the reference solver.
func assertBinsDecided(t *testing.T, c mdp.Contract, seed int) {
	t.Helper()
	buildPlan := func(c mdp.Contract) conformance.Plan { return BuildPlan(c, uint64(seed), 1, nil) }
	for _, bin := range runReferenceSolver(t, c, buildPlan, conformance.Options{Only: []string{"generated/cover"}}).Coverage.Bins {
		assert.Positive(t, bin.DecidedCount, "%v for %+v", bin, c)
	}
}

var contractCount = flag.Int("contracts", soak.SelectSize(6, 10), "number of random contracts for the feature test, and their minimum for the validity test")

// A declared feature that no case decides would prevent a correct solver from passing.
func TestPlanDecidesEveryFeature(t *testing.T) {
	for seed := range *contractCount {
		c, rng := DrawExample(seed, drawContract), newNamedRand(string(rune(seed)))
		c.Claims.Epsilon, c.Claims.Precision = 1e-6, mdp.Float64
		c.Accepts.GammaMin = chooseElement(rng, 0.0, 1)
		c.Accepts.GammaMax = chooseElement(rng, max(0.9, c.Accepts.GammaMin), 1)
		c.Accepts.Undiscounted = chooseElement(rng, mdp.UndiscountedClasses()...)
		if acceptsTermination(c.Accepts) {
			c.Accepts.Objective = chooseElement(rng, mdp.Total, mdp.MustEnd)
		}
		if c.Claims.Values == mdp.UpToConstant && c.Ops[0] == mdp.OpEvaluate { // vacuous at γ = 1
			c.Claims.Values = mdp.Epsilon
		}
		if c.Accepts.MaxStates == 2 && c.Accepts.Rewards == mdp.RewardsOnStates { // 99 cases can miss a class in this space
			c.Accepts.MaxStates = 3
		}
		if c.Validate() != nil {
			continue
		}
		buildPlan := func(c mdp.Contract) conformance.Plan { return BuildPlan(c, uint64(seed), 99, nil) }
		for _, feature := range runReferenceSolver(t, c, buildPlan, conformance.Options{CountOnly: true}).Coverage.Features {
			assert.Positive(t, feature.DecidedCount, "%s for %+v", feature.Name, c)
			assert.Zero(t, feature.OutsideClaimsCount, "%s for %+v", feature.Name, c)
		}
	}
}

func TestUncoveredFeaturePreventsPass(t *testing.T) {
	c := defaultContract
	c.Accepts = mdp.Accepts{MaxStates: 10, GammaMax: 0.9, UnavailableActions: true}
	hasUnavailableActions := func(q *mdp.Query) bool { return q.Model.Stats().HasUnavailableActions }
	buildPlan := func(c mdp.Contract) conformance.Plan {
		plan := BuildPlan(c, 1, 1, nil)
		cases := slices.DeleteFunc(slices.Collect(plan.Cases), func(planCase conformance.Case) bool {
			return slices.ContainsFunc(collectQueries(planCase), hasUnavailableActions)
		})
		plan.Cases, plan.CaseCount = slices.Values(cases), len(cases)
		return plan
	}
	verdict, reason := runReferenceSolver(t, c, buildPlan, conformance.Options{}).Verdict()
	assert.Equal(t, oracle.Inconclusive, verdict)
	assert.Contains(t, reason, "unavailable_actions")

	verdict, reason = runReferenceSolver(t, c, buildPlan, conformance.Options{Only: conformance.Patterns{"generated/cover"}}).Verdict()
	assert.Equal(t, oracle.Pass, verdict, reason)
}
