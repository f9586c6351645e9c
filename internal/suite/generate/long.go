package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
)

// The requested case counts from which a run includes the long cases of each cost.
const (
	shortRunCaseCount = 100
	longRunCaseCount  = 500
	soakCaseCount     = 10_000
)

// A longCaseSpec describes a model that is extreme in one dimension. An interpreted solver can need 0.5 s for it, so it occurs once per run.
type longCaseSpec struct {
	name         string
	minCaseCount int
	ops          []mdp.Op

	// stateCount is capped by the solver's limit. If it exceeds defaultMaxStates, the case requires a solver limit above that too.
	// Most counts are prime, so that blocked code has a remainder for any block size.
	stateCount int

	gamma     float64 // before clamping
	horizon   int     // of finite_horizon; 0 selects a random horizon
	drawTable sizedTableFunc
}

// A sizedTableFunc draws a model with at most stateCount states.
type sizedTableFunc func(spec caseSpec, stateCount int, rng *rand.Rand) mdp.Table

var (
	allOps        = mdp.ListModelOps()
	nonLPOps      = slices.DeleteFunc(mdp.ListModelOps(), func(op mdp.Op) bool { return op == mdp.OpLP })
	solveOps      = []mdp.Op{mdp.OpSolve}
	valueOps      = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate}
	argmaxOps     = []mdp.Op{mdp.OpSolve, mdp.OpGreedy, mdp.OpFiniteHorizon}
	fixedPointOps = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpOccupancy}
	manyActionOps = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpBackup, mdp.OpGreedy}
	horizonOps    = []mdp.Op{mdp.OpFiniteHorizon}
)

var longCaseSpecs = []longCaseSpec{
	{"actions-300", shortRunCaseCount, allOps, 3, 0.9, 0, newManyActionsFunc(300)},
	{"lock", shortRunCaseCount, allOps, 149, 0.999, 0, drawCombinationLockTable},
	{"ladder", shortRunCaseCount, allOps, 149, 0.999, 0, buildSelfLoopChainTable},
	{"costs", shortRunCaseCount, allOps, 109, 0.9, 0, newCompositeFunc(shortRows, negativeRewards)},
	{"ragged", shortRunCaseCount, nonLPOps, 997, 0.9, 0, newCompositeFunc(raggedRows, mixedRewards)},
	{"tails", shortRunCaseCount, nonLPOps, 521, 0.9, 0, drawLongTailTable},
	{"corridor", shortRunCaseCount, fixedPointOps, 293, 0.999, 0, buildChainTable},
	{"lock-61", longRunCaseCount, solveOps, 61, 0.999, 0, drawCombinationLockTable},
	{"lock-300", longRunCaseCount, solveOps, 307, 0.999, 0, drawCombinationLockTable},
	{"corridor-1200", longRunCaseCount, fixedPointOps, 1201, 0.999, 0, buildChainTable},
	{"restart", longRunCaseCount, nonLPOps, 70_001, 0.9, 0, drawRestartTable},
	{"full-1100", longRunCaseCount, solveOps, 1103, 0.9, 0, newDenseFunc(1)},
	{"actions-90000", longRunCaseCount, manyActionOps, 3, 0.9, 0, newManyActionsFunc(90_001)},
	{"actions-600", longRunCaseCount, solveOps, 3, 0.9, 0, drawManyActionsDelayedTable},
	{"actions-1100", longRunCaseCount, argmaxOps, 101, 0.9, 0, newManyActionsFunc(1100)},
	{"actions-130", longRunCaseCount, nonLPOps, 523, 0.9, 0, newManyActionsFunc(130)},
	{"full-2", longRunCaseCount, nonLPOps, 523, 0.9, 0, newDenseFunc(2)},
	{"full-7", longRunCaseCount, argmaxOps, 157, 0.9, 0, newDenseFunc(7)},
	{"faint", longRunCaseCount, valueOps, 263, 0.999, 0, drawSmallSelfLoopTable},
	{"faint-211", longRunCaseCount, valueOps, 211, 0.999, 0, drawSmallSelfLoopTable},
	{"slow-first-103", longRunCaseCount, valueOps, 103, 0.9, 0, buildSlowFirstStateTable},
	{"slow-first-269", longRunCaseCount, valueOps, 269, 0.9, 0, buildSlowFirstStateTable},
	{"leak", longRunCaseCount, fixedPointOps, 2, 0.999, 0, buildNearlyAbsorbingTable},
	{"mixing", longRunCaseCount, valueOps, 199, 0.9, 0, drawUniformMixingTable},
	{"ring", longRunCaseCount, fixedPointOps, 263, 1, 0, newRingFunc(0.3)},
	{"cycle", longRunCaseCount, fixedPointOps, 997, 0.999, 0, newRingFunc(0)},
	{"busy", longRunCaseCount, valueOps, 109, 0.999, 0, drawSlowDenseTable},
	{"sweeps-300", longRunCaseCount, valueOps, 1000, 0.999, 0, newMinSweepsFunc(300)},
	{"sweeps-1000", longRunCaseCount, valueOps, 523, 0.999, 0, newMinSweepsFunc(1000)},
	{"sweeps-2000", longRunCaseCount, valueOps, 131, 0.999, 0, newMinSweepsFunc(2000)},
	{"sweeps-5000", longRunCaseCount, valueOps, 67, 0.999, 0, newMinSweepsFunc(5000)},
	{"sweeps-10000", longRunCaseCount, valueOps, 37, 0.999, 0, newMinSweepsFunc(10_000)},
	{"edge", longRunCaseCount, valueOps, 1, 1, 0, buildSlowFirstStateTable},
	{"horizon-1300", longRunCaseCount, horizonOps, 101, 0.999, 1300, newMinSweepsFunc(700)},
	{"horizon-66000", longRunCaseCount, horizonOps, 3, 0.999, 66_000, newRingFunc(0.3)},
	{"horizon-10100", longRunCaseCount, horizonOps, 3, 1, 10_100, newRingFunc(0.3)},
	{"horizon-5100", longRunCaseCount, horizonOps, 5, 0.999, 5100, newMinSweepsFunc(4000)},
	{"lock-1000", soakCaseCount, solveOps, 1000, 0.999, 0, drawCombinationLockTable},
	{"largest", soakCaseCount, solveOps, 1_000_000, 0.999, 0, newMinSweepsFunc(10)},
}

// listLongCases returns the long cases of a run with caseCount requested cases.
func (g generator) listLongCases(caseCount int) (cases []conformance.Case) {
	for _, longSpec := range longCaseSpecs {
		isAccepted := longSpec.stateCount <= defaultMaxStateCount || g.contract.Accepts.MaxStates > defaultMaxStateCount
		for _, op := range g.ops {
			if isAccepted && caseCount >= longSpec.minCaseCount && slices.Contains(longSpec.ops, op) {
				cases = append(cases, g.newLongCase(longSpec, op))
			}
		}
	}
	return cases
}

// newLongCase concentrates the start distribution on state 1, which is the first state of each chain.
func (g generator) newLongCase(longSpec longCaseSpec, op mdp.Op) conformance.Case {
	return g.newAdaptedCase(g.formatName("generated/long", op, longSpec.name), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		spec.op = op
		spec.gamma = spec.clampDiscount(longSpec.gamma)
		stateCount := min(longSpec.stateCount, g.contract.Accepts.MaxStates)
		if op == mdp.OpLP {
			stateCount = min(stateCount, maxLongLPStateCount)
		}
		q := spec.drawQuery(longSpec.drawTable(spec, stateCount, rng).MustModel())
		for _, startDistribution := range q.Vectors(mdp.KindProbability) {
			clear(startDistribution)
			startDistribution[min(1, len(startDistribution)-1)] = 1
		}
		if q.Policy != nil && q.Model.Actions() > 1000 && g.contract.Accepts.StochasticPolicies {
			q.Policy = mdp.Uniform(q.Model)
		}
		if longSpec.horizon > 0 {
			q.Horizon = longSpec.horizon
			clear(q.TerminalValues)
		}
		return []*mdp.Query{q}
	})
}
