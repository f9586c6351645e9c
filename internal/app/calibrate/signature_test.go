package calibrate

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
)

var signatureSeed = flag.Uint64("signature-seed", 1, "seed of the signature tests")

// findViolation runs only the signature test, with claims on the outputs that s returns.
func findViolation(t *testing.T, s testSolver, accepts mdp.Accepts) *violation {
	t.Helper()
	s.accepts, s.rng = accepts, rand.New(rand.NewPCG(*signatureSeed, 1))
	c := &calibrator{Open: conformance.InProcess(s), Seed: *signatureSeed, contract: s.Contract()}
	c.initializeContract(&c.contract)
	if s.omitsValues {
		c.contract.Claims.Values = mdp.None
	}
	v, isComplete, err := c.testSignatures(t.Context())
	require.NoError(t, err)
	require.True(t, isComplete)
	return v
}

func assertNoViolation(t *testing.T, s testSolver, accepts mdp.Accepts) {
	t.Helper()
	if v := findViolation(t, s, accepts); v != nil {
		t.Errorf("omitsValues %t: %s\n%#v\n%v", s.omitsValues, v.reason, v.query.Model, v.answer.Values)
	}
}

func TestSignatureAcceptsTolerances(t *testing.T) {
	for i, name := range slices.Sorted(maps.Keys(correctSolvers)) {
		if !isSampled(i) {
			continue
		}
		s := correctSolvers[name]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assertNoViolation(t, s, tableAccepts)
			if *shouldRunAll {
				assertNoViolation(t, s, denseAccepts)
			}
			s.omitsValues = true
			assertNoViolation(t, s, denseAccepts)
		})
	}
}

// Each bug of each magnitude is added to one of the base solvers, or with -all to each of them.
func TestSignatureRejectsBugsInValues(t *testing.T) {
	baseNames := []string{"threshold 0.05, in place", "random initial values", "allclose and isclose", "span", "Krylov"}
	for i, bugMagnitude := range []float64{1e-6, 1e-3, 0.1} {
		bugs := listBugs(bugMagnitude)
		for j, name := range slices.Sorted(maps.Keys(bugs)) {
			for k, baseName := range baseNames {
				isRelative := baseName == "Krylov" || baseName == "allclose and isclose"
				switch {
				case !*shouldRunAll && (i+j)%len(baseNames) != k || !isSoak && !isSampled(i+j):
				case bugs[name].computeMaximum != nil && baseName == "Krylov": // policy iteration takes no maximum
				case name == "self-loops" && bugMagnitude < 1e-4 && isRelative: // the error is on a cycle, and below the stopping threshold
				default:
					assert.NotNil(t, findViolation(t, addBug(correctSolvers[baseName], bugs[name]), tableAccepts), "%s of %g in %s", name, bugMagnitude, baseName)
				}
			}
		}
	}
}

// The error of a division by max|r| + δ is independent of the reward scale, like the error of a damped iteration.
func TestRewardNormalizationIsNotDamping(t *testing.T) {
	assert.NotNil(t, findViolation(t, addBug(correctSolvers["threshold 1e-6"], listBugs(1e-3)["reward normalized"]), denseAccepts))
}

func TestSignatureRejectsBugsAtHighDiscounts(t *testing.T) {
	requireSoak(t)
	biasedSolver := newConditionalBiasBug(1e-5, func(_ mdp.Outcome, site outcomeSite) bool { return site.model.Gamma() > 0.95 })
	assert.NotNil(t, findViolation(t, addBug(correctSolvers["threshold 1e-6"], biasedSolver), denseAccepts))

	clippingSolver := testSolver{isConverged: newThresholdStoppingRule(1e-6), computeMaximum: func(actionValues []float64) float64 { return min(floats.Max(actionValues), 1000) }}
	assert.NotNil(t, findViolation(t, clippingSolver, mdp.Accepts{MaxStates: 12, MaxReward: 100}))
}

func TestSignatureRejectsBugsInPolicies(t *testing.T) {
	for i, bugMagnitude := range []float64{1e-5, 1e-2} {
		bugs := listBugs(bugMagnitude)
		for j, name := range []string{"reward bias", "reward rounded", "reward noise", "negative rewards", "terminal rewards", "discount scaled",
			"discount clipped", "probabilities pruned", "probabilities rounded", "probabilities smoothed", "log-sum-exp", "fourth action", "large models", "intermittent bias", "action index"} {
			if !isSampled(i+j) || !isSoak && i == 0 {
				continue
			}
			s := addBug(correctSolvers["threshold 1e-6"], bugs[name])
			s.omitsValues = true
			assert.NotNil(t, findViolation(t, s, tableAccepts), "%s of %g", name, bugMagnitude)
		}
	}
}

func TestSignatureRestrictedAccepts(t *testing.T) {
	for name, accepts := range map[string]mdp.Accepts{
		"gamma_min":     {MaxStates: 8, GammaMin: 0.5, GammaMax: 0.9},
		"one discount":  {MaxStates: 8, GammaMin: 0.9, GammaMax: 0.9},
		"low discount":  {MaxStates: 3, GammaMax: 0.1, MaxReward: 100},
		"undiscounted":  {MaxStates: 8, GammaMin: 1, RewardSign: mdp.Nonpositive, Termination: mdp.TerminationAbsorbing, Objective: mdp.MustEnd},
		"state rewards": {MaxStates: 8, Rewards: mdp.RewardsOnStates, RewardSign: mdp.Nonnegative},
	} {
		t.Run(name, func(t *testing.T) {
			test := signatureTest{accepts: accepts.WithDefaults(), op: mdp.OpSolve, rng: rand.New(rand.NewPCG(1, 1))}
			for _, shape := range listModelShapes(test.accepts) {
				require.Empty(t, test.accepts.Refusal(test.buildQuery(test.drawAcyclicModel(shape))))
			}
			if !isSoak {
				return
			}
			for _, baseName := range []string{"threshold 0.05, in place", "constant initial values", "allclose and isclose"} {
				assertNoViolation(t, correctSolvers[baseName], accepts)
			}
			for _, bug := range []string{"reward bias", "reward scale", "reward noise"} {
				assert.NotNil(t, findViolation(t, addBug(correctSolvers["threshold 1e-6"], listBugs(1e-5)[bug]), accepts), bug)
			}
		})
	}
}

func TestSignatureOccupancy(t *testing.T) {
	for gammaFactor, isBug := range map[float64]bool{1: false, 1 - 1e-4: true} {
		solver := mdp.Funcs{Accepts: denseAccepts, Occupancy: func(m *mdp.Model, policy mdp.Policy, start []float64) [][]float64 {
			occupancy, mass := m.NewMatrix(0), slices.Clone(start)
			for range 60 { // a truncated series
				nextMass := make([]float64, len(mass))
				for state, weights := range policy {
					floats.AddScaled(occupancy[state], (1-m.Gamma())*mass[state], weights)
					for action, weight := range weights {
						for _, o := range m.Outcomes(state, action) {
							nextMass[o.State] += gammaFactor * m.Gamma() * mass[state] * weight * o.Prob
						}
					}
				}
				mass = nextMass
			}
			return occupancy
		}}
		c := &calibrator{Open: conformance.InProcess(solver), Seed: *signatureSeed, contract: solver.Contract()}
		c.initializeContract(&c.contract)
		v, _, err := c.testSignatures(t.Context())
		require.NoError(t, err)
		assert.Equal(t, isBug, v != nil, "gammaFactor %v", gammaFactor)
	}
}
