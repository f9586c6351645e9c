package theorem

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/reference"
)

// An implementation provides the operations on which the theorems are checked. In applyBackup and
// applyBackupQ, a nil pi selects the optimality operator T*.
type implementation struct {
	parseDecimal func(x float64) interval // converts an input to the arithmetic of the implementation

	// The ops of the protocol.
	computeOptimalValues func(m *intervalModel) vector
	computeOptimalPolicy func(m *intervalModel) (pi vector, gapBound interval)
	evaluatePolicy       func(m *intervalModel, pi vector) vector
	applyBackup          func(m *intervalModel, pi, v vector) vector
	computeGreedyPolicy  func(m *intervalModel, v vector) (pi vector, regret interval)
	computeOccupancy     func(m *intervalModel, pi, startDistribution vector) vector
	solveLP              func(m *intervalModel, startDistribution vector) lpSolution
	solveFiniteHorizon   func(m *intervalModel, stepCount int, terminalValues vector) vector

	computeFiniteOccupancy func(m *intervalModel, policies []vector, startDistribution vector) finiteOccupancy

	// newBaseImplementation derives the remaining operations from their definitions. An implementation may
	// override them.
	computeQ                  func(m *intervalModel, v vector) vector
	computeAdvantage          func(m *intervalModel, v vector) vector
	applyBackupQ              func(m *intervalModel, pi, q vector) vector
	computeInflow             func(m *intervalModel, d, startDistribution vector) vector
	extractPolicy             func(m *intervalModel, d vector) vector
	computeObjective          func(startDistribution, v vector) interval
	computeReturn             func(m *intervalModel, trajectory []reference.Step) interval
	estimateValue             func(m *intervalModel, pi vector, state int, rng *rand.Rand) (mean, radius float64)
	runPolicyIteration        func(m *intervalModel) (policies [][]int)
	evaluatePolicyIteratively func(m *intervalModel, pi vector) vector // V^π by iterating T^π; nil if unsupported
	runAlgorithms             func(m *intervalModel) []algorithmResult // the results of additional solution algorithms

	oracle *implementation // the oracle, in the same arithmetic
}

// An lpSolution holds the solutions of the primal and dual linear programs.
type lpSolution struct {
	occupancy, values vector
	tolerance         interval // bounds the error of each objective value
	isVertex          bool
}

// An algorithmResult is the output of one solution algorithm, with its bound on the suboptimality
// gap of policy.
type algorithmResult struct {
	name           string
	values, policy vector
	gapBound       interval
}

// newBaseImplementation returns an implementation with the derived operations set and the protocol
// ops nil.
func newBaseImplementation() *implementation {
	impl := &implementation{computeQ: (*intervalModel).computeLookahead, computeInflow: (*intervalModel).applyFlowOperator, computeObjective: vector.dot}
	impl.computeAdvantage = func(m *intervalModel, v vector) vector { return impl.computeQ(m, v).sub(m.broadcastToPairs(v)) }
	impl.applyBackupQ = func(m *intervalModel, pi, q vector) vector {
		if pi == nil {
			return impl.computeQ(m, m.maximiseOverActions(q))
		}
		return impl.computeQ(m, m.averageOverActions(pi, q))
	}
	impl.extractPolicy = func(m *intervalModel, d vector) vector {
		stateOccupancy, pi := m.broadcastToPairs(m.sumOverActions(d)), m.toPolicyVector(m.selectLastActions())
		for i := range pi {
			if stateOccupancy[i].isPositive() {
				pi[i] = d[i].div(stateOccupancy[i])
			}
		}
		return pi
	}
	impl.computeReturn = func(m *intervalModel, trajectory []reference.Step) (g interval) {
		for t, step := range trajectory {
			g = g.add(m.applyDiscount(impl.parseDecimal(step.Reward), t))
		}
		return g
	}
	impl.estimateValue = func(m *intervalModel, pi vector, state int, rng *rand.Rand) (mean, radius float64) {
		sampling := reference.Sampling{Episodes: 400, Steps: 12, Risk: 1e-12}
		mean, radius, err := reference.MonteCarlo(context.Background(), m.toFloatModel(), m.toFloatMatrix(pi), state, sampling, rng)
		panicOnError(err)
		return mean, radius
	}
	impl.runPolicyIteration = impl.computePolicySequence
	impl.runAlgorithms = func(*intervalModel) []algorithmResult { return nil }
	return impl
}

// computePolicySequence returns the policies that policy iteration evaluates. It replaces an action only
// if the advantage of another is provably positive. If a policy repeats, the repetition is the
// last element of policies.
func (impl *implementation) computePolicySequence(m *intervalModel) (policies [][]int) {
	for policy := m.selectLastActions(); ; {
		isRepeat := slices.ContainsFunc(policies, func(previousPolicy []int) bool { return slices.Equal(previousPolicy, policy) })
		policies = append(policies, policy)
		advantage := impl.computeAdvantage(m, impl.evaluatePolicy(m, m.toPolicyVector(policy)))
		if isRepeat || !slices.ContainsFunc(advantage, interval.isPositive) {
			return policies
		}
		policy = m.selectActions(policy, func(i int) bool { return advantage[i].isPositive() })
	}
}
