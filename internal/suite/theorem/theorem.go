// Package theorem checks the Bellman theorems on an implementation of the MDP operations.
//
// Each theorem is written once, in interval arithmetic. On the exact oracle every interval is a
// rational number, so comparisons have no tolerance. On a solver, each answer has the radius
// that the solver's claims imply. docs/theorems.md lists the theorems.
package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A theorem is a named property of MDPs. docs/theorems.md lists the sources.
type theorem struct {
	name          string
	checkTrial    func(*trial)
	maxStateCount int
	maxGamma      float64
	features      []feature // the theorem applies to a solver that supports any of features
}

// defaultMaxGamma is the maximum discount for theorems that do not iterate to convergence.
const defaultMaxGamma = 0.99999

// maxSolverGamma is the maximum discount of a trial on a solver. It sends many queries, so each must converge in few sweeps.
const maxSolverGamma = 0.9

var theorems = []theorem{
	{"contraction", checkContraction, 4, defaultMaxGamma, []feature{featureBackup}},
	{"iterative-equals-linear", checkIterativeEvaluation, 4, 0.999, []feature{featureEvaluate, featureBackup}},
	{"optimal-dominates", checkOptimalValueDominance, 5, defaultMaxGamma, []feature{featureOptimalValues, featureEvaluate}},
	{"improvement", checkPolicyImprovement, 4, defaultMaxGamma, []feature{featureEvaluate, featureGreedy}},
	{"zero-mean-advantage", checkZeroMeanAdvantage, 5, defaultMaxGamma, []feature{featureEvaluate}},
	{"performance-difference", checkPerformanceDifference, 4, defaultMaxGamma, []feature{featureEvaluate, featureOccupancy}},
	{"occupancy-flow", checkOccupancyFlow, 4, defaultMaxGamma, []feature{featureOccupancy}},
	{"lp-duality", checkLPDuality, 4, defaultMaxGamma, []feature{featureLP}},
	{"deterministic-optimality", checkDeterministicOptimality, 3, defaultMaxGamma, []feature{featureOptimalValues, featureOptimalPolicy, featureEvaluate}},
	{"value-relations", checkValueRelations, 4, defaultMaxGamma, []feature{featureOptimalValues, featureEvaluate}},
	{"return", checkReturn, 4, defaultMaxGamma, []feature{featureEvaluate}},
	{"occupancy-expectation", checkOccupancyExpectation, 4, defaultMaxGamma, []feature{featureOccupancy, featureEvaluate}},
	{"monotone", checkMonotonicity, 5, defaultMaxGamma, []feature{featureBackup}},
	{"error-bounds", checkErrorBounds, 4, defaultMaxGamma, []feature{featureOptimalValues, featureBackup, featureGreedy}},
	{"solvers-agree", checkSolverAgreement, 4, 0.999, []feature{featureOptimalValues, featureOptimalPolicy, featureFiniteHorizon}},
	{"invariance", checkInvariance, 4, defaultMaxGamma, []feature{featureOptimalValues}},
	{"finite-horizon-flow", checkFiniteHorizonFlow, 4, defaultMaxGamma, []feature{featureFiniteHorizonOccupancy}},
}

// checksByCriterion replaces theorems for a criterion without a discount. The criterion's file adds its entry.
var checksByCriterion = map[mdp.Criterion]func(mdp.Contract) []generate.Theorem{}

// ListChecks returns the check of every theorem for a solver with contract c.
func ListChecks(c mdp.Contract) []generate.Theorem {
	if c.Accepts.IsRegularized() {
		return listSoftChecks(c)
	}
	if listChecks, ok := checksByCriterion[c.Accepts.Criterion]; ok {
		return listChecks(c)
	}
	return xslices.Map(theorems, func(th theorem) generate.Theorem {
		return generate.Theorem{
			Name: th.name, Applies: th.isApplicable(c),
			Check: func(seed int, sendQuery conformance.QueryFunc) oracle.Judgement {
				return th.checkSolver(generate.DrawExample(seed, th.newInstanceGenerator(c, maxSolverGamma)), c, sendQuery)
			},
		}
	})
}

func (th theorem) isApplicable(c mdp.Contract) bool {
	return c.Accepts.SupportsAny(mdp.Criterion.IsContraction) && slices.ContainsFunc(th.features, func(f feature) bool { return f.isSupportedBy(c) })
}
