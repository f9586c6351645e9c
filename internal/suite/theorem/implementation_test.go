package theorem

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion/discounted"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// newExactOracle returns the oracle in rational arithmetic, in which comparisons have no
// tolerance.
func newExactOracle() *implementation {
	impl := newBaseImplementation()
	impl.oracle, impl.parseDecimal = impl, func(x float64) interval { return interval{exactValue: rational.ToDecimal(x)} }
	selectFirstActions := func(m *intervalModel, actionSets [][]int) vector {
		return m.toPolicyVector(xslices.Map(actionSets, slices.Min))
	}
	impl.computeOptimalValues = func(m *intervalModel) vector {
		v, _, err := m.toExactModel().Optimal(context.Background())
		panicOnError(err)
		return newExactVector(v)
	}
	impl.computeOptimalPolicy = func(m *intervalModel) (vector, interval) {
		_, actionSets, err := m.toExactModel().Optimal(context.Background())
		panicOnError(err)
		return selectFirstActions(m, actionSets), interval{}
	}
	impl.evaluatePolicy = func(m *intervalModel, pi vector) vector {
		v, err := m.toExactModel().Evaluate(context.Background(), m.toExactMatrix(pi))
		panicOnError(err)
		return newExactVector(v)
	}
	impl.applyBackup = func(m *intervalModel, pi, v vector) vector {
		return newExactVector(m.toExactModel().Backup(m.toExactMatrix(pi), v.toRats()))
	}
	impl.computeGreedyPolicy = func(m *intervalModel, v vector) (vector, interval) {
		return selectFirstActions(m, m.toExactModel().Greedy(v.toRats())), interval{}
	}
	impl.computeOccupancy = func(m *intervalModel, pi, startDistribution vector) vector {
		d, err := m.toExactModel().Occupancy(context.Background(), m.toExactMatrix(pi), startDistribution.toRats())
		panicOnError(err)
		return newExactVector(toPairEntries(m, d))
	}
	impl.computeFiniteOccupancy = func(m *intervalModel, policies []vector, startDistribution vector) finiteOccupancy {
		d, err := m.toExactModel().ComputeFiniteHorizonOccupancy(context.Background(), xslices.Map(policies, m.toExactMatrix), startDistribution.toRats())
		panicOnError(err)
		return m.newFiniteOccupancy(newExactVector(toPairEntries(m, d)))
	}
	impl.solveLP = impl.solveLPByPolicy
	impl.solveFiniteHorizon = func(m *intervalModel, stepCount int, v vector) vector {
		return newExactVector(m.toExactModel().SolveFiniteHorizon(stepCount, v.toRats()))
	}
	impl.computeQ = func(m *intervalModel, v vector) vector {
		return newExactVector(toPairEntries(m, m.toExactModel().Q(v.toRats())))
	}
	impl.computeAdvantage = func(m *intervalModel, v vector) vector {
		return newExactVector(toPairEntries(m, m.toExactModel().Advantage(v.toRats())))
	}
	impl.computeInflow = func(m *intervalModel, d, startDistribution vector) vector {
		return newExactVector(discounted.ComputeInflow(m.toExactModel().Model, m.toExactMatrix(d), startDistribution.toRats()))
	}
	impl.runAlgorithms = func(m *intervalModel) []algorithmResult {
		policies := impl.runPolicyIteration(m)
		finalPolicy := m.toPolicyVector(policies[len(policies)-1])
		return []algorithmResult{{"exact policy iteration", impl.evaluatePolicy(m, finalPolicy), finalPolicy, interval{}}}
	}
	return impl
}

// newUnjudgedImplementation returns an implementation that accepts every answer of solver, so that
// only the theorems can detect an error.
func newUnjudgedImplementation(solver mdp.Solver) *implementation {
	return (&solverClient{contract: solver.Contract(), sendQuery: func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
		answer, err := solver.Answer(context.Background(), q)
		panicOnError(err)
		return answer, oracle.Judgement{Verdict: oracle.Pass}
	}}).toImplementation()
}

var exactClaims = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}

// newReferenceImplementation returns an implementation that calls the functions of package
// reference.
func newReferenceImplementation() *implementation {
	impl := newUnjudgedImplementation(reference.Solver{})
	boundBackupError := func(m *intervalModel, v vector) float64 {
		q := &mdp.Query{Op: mdp.OpBackup, Model: m.toFloatModel(), Policy: mdp.Uniform(m.toFloatModel()), Values: v.toMidpoints()}
		return computeLimits(q, exactClaims, nil).Values.Total() + v.computeMaxRadius()
	}
	impl.computeQ = func(m *intervalModel, v vector) vector {
		return newIntervalVector(toPairEntries(m, reference.Q(m.toFloatModel(), v.toMidpoints())), boundBackupError(m, v))
	}
	impl.computeAdvantage = func(m *intervalModel, v vector) vector {
		return newIntervalVector(toPairEntries(m, reference.Advantage(m.toFloatModel(), v.toMidpoints())), 2*boundBackupError(m, v))
	}
	impl.applyBackupQ = func(m *intervalModel, pi, q vector) vector {
		qMatrix := toMatrix(m, q.toMidpoints(), math.Inf(-1))
		if pi == nil {
			return newIntervalVector(toPairEntries(m, reference.BackupOptimalQ(m.toFloatModel(), qMatrix)), boundBackupError(m, q))
		}
		return newIntervalVector(toPairEntries(m, reference.BackupPolicyQ(m.toFloatModel(), m.toFloatMatrix(pi), qMatrix)), boundBackupError(m, q))
	}
	// The rounding error of a sum of termCount products is at most about termCount·ulp·magnitude.
	boundSumError := func(termCount int, magnitude interval) float64 {
		return 4 * float64(termCount+8) * ulp * magnitude.toMidRadius().mid
	}
	impl.computeInflow = func(m *intervalModel, d, startDistribution vector) vector {
		radius := float64(len(d))*d.computeMaxRadius() + boundSumError(len(d)+m.stateCount, d.computeL1Norm().add(newInteger(1)))
		return newIntervalVector(reference.Inflow(m.toFloatModel(), m.toFloatMatrix(d), startDistribution.toMidpoints()), radius)
	}
	impl.extractPolicy = func(m *intervalModel, d vector) vector {
		return impl.convertPolicy(m, reference.PolicyOf(m.toFloatModel(), m.toFloatMatrix(d)))
	}
	impl.computeObjective = func(startDistribution, v vector) interval {
		return newInterval(reference.Objective(startDistribution.toMidpoints(), v.toMidpoints()), v.computeMaxRadius()+boundSumError(len(v), v.computeSupNorm()))
	}
	impl.computeReturn = func(m *intervalModel, trajectory []reference.Step) interval {
		return newInterval(reference.Return(m.gamma.mid, trajectory), boundSumError(len(trajectory)*len(trajectory), m.listRewards().computeSupNorm()))
	}
	impl.runPolicyIteration = func(m *intervalModel) [][]int {
		policies, _, err := reference.PolicySequence(context.Background(), m.toFloatModel(), m.selectLastActions())
		panicOnError(err)
		return policies
	}
	impl.evaluatePolicyIteratively = func(m *intervalModel, pi vector) vector {
		q := &mdp.Query{Op: mdp.OpEvaluate, Model: m.toFloatModel(), Policy: m.toFloatMatrix(pi)}
		v, err := reference.EvaluateIterative(context.Background(), q.Model, q.Policy, computeEpsilon(m))
		panicOnError(err)
		return newIntervalVector(v, computeEpsilon(m)+computeLimits(q, exactClaims, nil).Values.Total())
	}
	impl.runAlgorithms = runReferenceAlgorithms
	solveLP := impl.solveLP
	impl.solveLP = func(m *intervalModel, startDistribution vector) lpSolution {
		solution := solveLP(m, startDistribution)
		solution.isVertex = true
		return solution
	}
	return impl
}

func computeEpsilon(m *intervalModel) float64 {
	return max(certificate.ComputeMaxNorm(m.listRewards().toMidpoints())/1000, 1e-100)
}

func runReferenceAlgorithms(m *intervalModel) (results []algorithmResult) {
	model, epsilon := m.toFloatModel(), computeEpsilon(m)
	limits := computeLimits(&mdp.Query{Op: mdp.OpSolve, Model: model}, exactClaims, nil)
	addResult := func(name string, epsilon float64) func(reference.Solution, error) {
		return func(solution reference.Solution, err error) {
			panicOnError(err)
			results = append(results, algorithmResult{name, newIntervalVector(solution.Values, epsilon/2+limits.Values.Total()), m.toPolicyVector(solution.Policy), newInterval(epsilon+limits.Policy.Total(), 0)})
		}
	}
	addResult("value iteration", epsilon)(reference.ValueIteration(context.Background(), model, epsilon))
	addResult("Gauss-Seidel", epsilon)(reference.GaussSeidel(context.Background(), model, epsilon))
	addResult("modified policy iteration", epsilon)(reference.ModifiedPolicyIteration(context.Background(), model, epsilon, 5))
	addResult("dual LP", 0)(reference.DualLP(context.Background(), model))
	addResult("enumeration", 0)(reference.Enumerate(context.Background(), model))
	return results
}

func (m *intervalModel) toExactModel() *oracle.Model {
	actions := xslices.Map(m.pairs, func(pair stateAction) rational.Action {
		weights, _ := padic.ToCommonDenominator(pair.probabilities.toRats())
		return rational.Action{Reward: pair.reward.toRat(), Next: pair.successors, Weight: weights}
	})
	return &oracle.Model{Model: &rational.Model{Gamma: m.gamma.toRat(), States: toMatrix(m, actions, rational.Action{})}}
}

func (m *intervalModel) toExactMatrix(x vector) oracle.Matrix {
	return toMatrix(m, x.toRats(), new(big.Rat))
}

func (v vector) toRats() []*big.Rat { return xslices.Map(v, interval.toRat) }

func newExactVector(v []*big.Rat) vector {
	return xslices.Map(v, func(x *big.Rat) interval { return interval{exactValue: x} })
}
