package solvers

import (
	"context"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listDiscountedSolvers returns correct solvers for discounted models without outcomes.
func listDiscountedSolvers() []TestSolver {
	largeEpsilonClaims := mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 0.5}
	printErrorClaims := mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, PrintError: 5e-10}
	isHalfSpanBelowThreshold := func(s sweep) bool { return s.isBelowThreshold(s.computeSpan() / 2) }
	return []TestSolver{
		newSolver("textbook value iteration", epsilonClaims, valueIteration{}.solveModel),
		newSolver("Gauss-Seidel", epsilonClaims, valueIteration{isInPlace: true}.solveModel),
		newSolver("residual rule", residualClaims, valueIteration{isConverged: newResidualRule(defaultEpsilon)}.solveModel),
		newSolver("span rule", spanClaims, valueIteration{isConverged: isHalfSpanBelowThreshold}.solveModel),
		newSolver("span bounds", epsilonClaims, valueIteration{isConverged: isSpanBelowThreshold, postprocessValues: extrapolateValues}.solveModel),
		newSolver("policy only", policyClaims, valueIteration{isConverged: isHalfSpanBelowThreshold, postprocessValues: func(s sweep) { clear(s.values) }}.solveModel),
		newSolver("reported cap of 250", epsilonClaims, valueIteration{maxSweepCount: 250, reportsNonconvergence: true}.solveModel),
		newSolver("optimistic initial values", epsilonClaims, valueIteration{getInitialValue: func(int) float64 { return 0.5 }}.solveModel),
		newSolver("float32 arithmetic", float32Claims, tableOperator{computeQ: computeFloat32Q}.bindIteration(valueIteration{isConverged: isFloat32EpsilonOptimal})),
		newSolver("error of exactly ε", epsilonClaims, newMaxErrorSolver(defaultEpsilon)).withOps(mdp.OpSolve, mdp.OpEvaluate, mdp.OpOccupancy),
		newSolver("error of exactly ε = 0.5", largeEpsilonClaims, newMaxErrorSolver(largeEpsilonClaims.Epsilon)).withOps(mdp.OpSolve, mdp.OpEvaluate),
		newSolver("rounded to nine decimals", printErrorClaims, newAnswerEditingSolver(func(_ *mdp.Query, a *mdp.Answer) {
			mapInPlace(newDecimalRounder(9), append(a.Occupancy, a.Values)...)
		})).withOps(mdp.OpSolve, mdp.OpEvaluate, mdp.OpBackup, mdp.OpOccupancy, mdp.OpFiniteHorizon),
		newStatefulSolver("random tie-breaking", exactClaims, func() answerFunc {
			rng := rand.New(rand.NewPCG(1, 2))
			return newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
				for s, actions := range listGreedyActions(q, a) {
					a.Policy.Actions[s] = actions[rng.IntN(len(actions))]
				}
			})
		}).withOps(mdp.OpSolve, mdp.OpGreedy),
		newSolver("stochastic optimal policy", exactClaims, newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
			a.Policy = mdp.Decision{Mixed: mixGreedyActions(q, a)}
		})).withOps(mdp.OpSolve, mdp.OpGreedy),
		newSolver("nonbasic LP solution", exactClaims, computeNonbasicSolution).withOps(mdp.OpLP),
		newSolver("reference", exactClaims, computeFullAnswer).withOps(mdp.Ops()...),
	}
}

// computeFloat32Q is computeTransitionQ with the model and every operation rounded to float32.
func computeFloat32Q(action *mdp.Action, gamma float64, v []float64) float64 {
	expectedValue := 0.0
	for _, transition := range action.To {
		expectedValue = roundToFloat32(expectedValue + roundToFloat32(roundToFloat32(transition.Prob)*v[transition.State]))
	}
	return roundToFloat32(roundToFloat32(action.Reward) + roundToFloat32(roundToFloat32(gamma)*expectedValue))
}

// isFloat32EpsilonOptimal is the textbook stopping rule for the ε of float32Claims.
func isFloat32EpsilonOptimal(s sweep) bool {
	return s.isBelowThreshold(s.computeResidual() * defaultEpsilon / float32Claims.Epsilon)
}

// newMaxErrorSolver returns a solver whose values and occupancy have an error of epsilon, and whose policy
// has the actions of lowest Q-value within a suboptimality gap of epsilon.
func newMaxErrorSolver(epsilon float64) answerFunc {
	return newAnswerEditingSolver(func(q *mdp.Query, a *mdp.Answer) {
		if q.Op == mdp.OpSolve {
			actionValues := reference.Q(q.Model, a.Values)
			for s, actions := range reference.GreedyActions(actionValues, epsilon*(1-q.Model.Gamma())) {
				for _, action := range actions {
					if actionValues[s][action] < actionValues[s][a.Policy.Actions[s]] {
						a.Policy.Actions[s] = action
					}
				}
			}
		}
		for s := range a.Values {
			a.Values[s] += epsilon * float64(1-s%2*2)
		}
		mapInPlace(func(d float64) float64 { return d * (1 - epsilon) }, a.Occupancy...)
	})
}

// listGreedyActions returns the actions of each state that are greedy, up to rounding, on q.Values, or on a.Values if q has none.
func listGreedyActions(q *mdp.Query, a *mdp.Answer) [][]int {
	v := q.Values
	if v == nil {
		v = a.Values
	}
	return reference.GreedyActions(reference.Q(q.Model, v), 0x1p-51*computeMaxNorm(v))
}

// mixGreedyActions returns the policy that is uniform over listGreedyActions(q, a).
func mixGreedyActions(q *mdp.Query, a *mdp.Answer) mdp.Policy {
	pi := q.Model.NewMatrix(0)
	for s, actions := range listGreedyActions(q, a) {
		for _, action := range actions {
			pi[s][action] = 1 / float64(len(actions))
		}
	}
	return pi
}

// computeNonbasicSolution returns an optimal LP solution that is not a vertex. Its values exceed V*
// in each state that has start probability 0 and no predecessor but itself.
func computeNonbasicSolution(ctx context.Context, q *mdp.Query) *mdp.Answer {
	m, a := q.Model, computeExactAnswer(ctx, &mdp.Query{Op: mdp.OpSolve, Model: q.Model})
	occupancy, _ := reference.Occupancy(ctx, m, mixGreedyActions(q, a), q.Start)
	hasPredecessor := make([]bool, m.States())
	transform.EditOutcomes(m.OutcomeTable(), func(s, _ int, o *mdp.Outcome) {
		hasPredecessor[o.State] = hasPredecessor[o.State] || o.State != s
	})
	for s := range a.Values {
		if !hasPredecessor[s] && q.Start[s] == 0 {
			a.Values[s] += m.Stats().MaxReward
		}
	}
	return &mdp.Answer{Occupancy: occupancy, Values: a.Values}
}

// listRelativeToleranceSolvers returns solvers with the stopping rule of NumPy's allclose and the tie tolerance of its isclose.
func listRelativeToleranceSolvers() []TestSolver {
	const relativeTolerance = 1e-5
	buildSolver := func(name string, absoluteTolerance, epsilon float64) TestSolver {
		// The claims have a margin of 10%, since the solver's tolerance is relative to its own values, not to V*.
		claims := mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: epsilon, Relative: 1.1 * relativeTolerance}
		isConverged := func(s sweep) bool {
			return s.computeResidual() <= absoluteTolerance+relativeTolerance*computeMaxNorm(s.values)
		}
		op := tableOperator{selectAction: newTieSelector(absoluteTolerance, relativeTolerance)}
		return newSolver(name, claims, op.bindIteration(valueIteration{isConverged: isConverged}))
	}
	return []TestSolver{buildSolver("allclose", 1e-8, 1.1e-8), buildSolver("relative tolerance only", 0, 0)}
}
