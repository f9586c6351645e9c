package theorem

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/reference"
)

// Each mutation introduces a fault into one operation. Where possible the fault is a relative
// error of 1e-3, to show that the interval radii do not mask an error of that magnitude.
var (
	errorFactor = newInteger(1001).div(newInteger(1000))

	mutations = map[string]func(impl *implementation){
		"scaled backup": func(impl *implementation) {
			originalFunc := impl.applyBackup
			impl.applyBackup = func(m *intervalModel, pi, v vector) vector { return originalFunc(m, pi, v.mulScalar(errorFactor)) }
		},
		"scaled finite occupancy": func(impl *implementation) {
			originalFunc := impl.computeFiniteOccupancy
			impl.computeFiniteOccupancy = func(m *intervalModel, policies []vector, startDistribution vector) finiteOccupancy {
				return finiteOccupancy{byState: originalFunc(m, policies, startDistribution).byState.mulScalar(errorFactor)}
			}
		},
		"stationary finite occupancy": func(impl *implementation) {
			originalFunc := impl.computeFiniteOccupancy
			impl.computeFiniteOccupancy = func(m *intervalModel, policies []vector, startDistribution vector) finiteOccupancy {
				return finiteOccupancy{byState: originalFunc(m, slices.Repeat(policies[:1], len(policies)), startDistribution).byState}
			}
		},
		"negated backup": func(impl *implementation) {
			originalFunc := impl.applyBackup
			impl.applyBackup = func(m *intervalModel, pi, v vector) vector { return originalFunc(m, pi, v.mulScalar(newInteger(-1))) }
		},
		"T* minimises": func(impl *implementation) {
			originalFunc := impl.applyBackup
			impl.applyBackup = func(m *intervalModel, pi, v vector) vector {
				if pi == nil {
					return m.reduceOverActions(m.computeLookahead(v), interval.min)
				}
				return originalFunc(m, pi, v)
			}
		},
		"scaled Q backup": func(impl *implementation) {
			originalFunc := impl.applyBackupQ
			impl.applyBackupQ = func(m *intervalModel, pi, q vector) vector { return originalFunc(m, pi, q.mulScalar(errorFactor)) }
		},
		"scaled policy values": func(impl *implementation) {
			originalFunc := impl.evaluatePolicy
			impl.evaluatePolicy = func(m *intervalModel, pi vector) vector { return originalFunc(m, pi).mulScalar(errorFactor) }
		},
		"scaled optimal values": func(impl *implementation) {
			originalFunc, oracleCopy := impl.computeOptimalValues, *impl.oracle
			impl.oracle, impl.computeOptimalValues = &oracleCopy, func(m *intervalModel) vector { return originalFunc(m).mulScalar(errorFactor) }
		},
		"scaled optimal value of state 0": func(impl *implementation) {
			originalFunc := impl.computeOptimalValues
			impl.computeOptimalValues = func(m *intervalModel) vector {
				v := originalFunc(m)
				v[0] = v[0].mul(errorFactor)
				return v
			}
		},
		"constant greedy policy": func(impl *implementation) {
			impl.computeGreedyPolicy = func(m *intervalModel, _ vector) (vector, interval) {
				return m.toPolicyVector(m.selectLastActions()), interval{}
			}
		},
		"constant optimal policy": func(impl *implementation) {
			impl.computeOptimalPolicy = func(m *intervalModel) (vector, interval) { return m.toPolicyVector(m.selectLastActions()), interval{} }
		},
		"cycling policy iteration": func(impl *implementation) {
			originalFunc := impl.runPolicyIteration
			impl.runPolicyIteration = func(m *intervalModel) [][]int { return slices.Repeat(originalFunc(m), 2) }
		},
		"truncated policy iteration": func(impl *implementation) {
			originalFunc := impl.runPolicyIteration
			impl.runPolicyIteration = func(m *intervalModel) [][]int { return originalFunc(m)[:1] }
		},
		"advantage is Q": func(impl *implementation) { impl.computeAdvantage = impl.computeQ },
		"scaled occupancy": func(impl *implementation) {
			originalFunc := impl.computeOccupancy
			impl.computeOccupancy = func(m *intervalModel, pi, start vector) vector {
				return originalFunc(m, pi, start).mulScalar(errorFactor)
			}
		},
		"constant extracted policy": func(impl *implementation) {
			impl.extractPolicy = func(m *intervalModel, _ vector) vector { return m.toPolicyVector(m.selectLastActions()) }
		},
		"suboptimal primal solution": func(impl *implementation) {
			originalFunc := impl.solveLP
			impl.solveLP = func(m *intervalModel, start vector) lpSolution {
				solution := originalFunc(m, start)
				solution.occupancy = impl.computeOccupancy(m, m.toPolicyVector(m.selectLastActions()), start)
				return solution
			}
		},
		"suboptimal dual solution": func(impl *implementation) {
			originalFunc := impl.solveLP
			impl.solveLP = func(m *intervalModel, start vector) lpSolution {
				solution := originalFunc(m, start)
				solution.values = solution.values.addScalar(solution.values.computeSupNorm().div(newInteger(100)))
				return solution
			}
		},
		"return without first step": func(impl *implementation) {
			originalFunc := impl.computeReturn
			impl.computeReturn = func(m *intervalModel, trajectory []reference.Step) interval { return originalFunc(m, trajectory[1:]) }
		},
		"negated sample mean": func(impl *implementation) {
			originalFunc := impl.estimateValue
			impl.estimateValue = func(m *intervalModel, pi vector, state int, rng *rand.Rand) (float64, float64) {
				mean, radius := originalFunc(m, pi, state, rng)
				return -mean, radius
			}
		},
		"off-by-one horizon": func(impl *implementation) {
			originalFunc := impl.solveFiniteHorizon
			impl.solveFiniteHorizon = func(m *intervalModel, stepCount int, v vector) vector { return originalFunc(m, stepCount-1, v) }
		},
	}
)

func TestMutationsViolateTheorems(t *testing.T) {
	expectedDetections := map[string][]string{
		"contraction":              {"scaled backup", "scaled Q backup"},
		"iterative-equals-linear":  {"scaled backup", "scaled policy values"},
		"optimal-dominates":        {"scaled policy values", "scaled optimal values"},
		"improvement":              {"constant greedy policy", "cycling policy iteration", "truncated policy iteration"},
		"zero-mean-advantage":      {"scaled policy values", "advantage is Q"},
		"performance-difference":   {"scaled occupancy", "advantage is Q"},
		"occupancy-flow":           {"scaled occupancy", "constant extracted policy"},
		"lp-duality":               {"suboptimal primal solution", "suboptimal dual solution"},
		"deterministic-optimality": {"scaled optimal values", "constant optimal policy"},
		"value-relations":          {"scaled policy values", "scaled optimal values", "scaled Q backup"},
		"return":                   {"scaled policy values", "return without first step", "negated sample mean"},
		"occupancy-expectation":    {"scaled occupancy", "scaled policy values"},
		"monotone":                 {"scaled backup", "negated backup", "T* minimises"},
		"error-bounds":             {"scaled optimal values", "constant greedy policy"},
		"solvers-agree":            {"scaled optimal values", "constant optimal policy", "off-by-one horizon"},
		"finite-horizon-flow":      {"scaled finite occupancy", "stationary finite occupancy"},
		"invariance":               {"scaled optimal values", "scaled optimal value of state 0"},
	}
	for _, th := range theorems {
		require.NotEmpty(t, expectedDetections[th.name], th.name)
		drawInstance := th.newInstanceGenerator(reference.Solver{}.Contract(), defaultMaxGamma)
		for name, newImplementation := range implementations {
			for _, mutation := range expectedDetections[th.name] {
				isDetected := false
				for seed := 0; seed < 300 && !isDetected; seed++ {
					impl := newImplementation()
					mutations[mutation](impl)
					isDetected = th.runTrial(impl, generate.DrawExample(seed, drawInstance)) != ""
				}
				assert.True(t, isDetected, "theorem %s on the %s implementation does not detect mutation %q", th.name, name, mutation)
			}
		}
	}
}
