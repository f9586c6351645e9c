package reference

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// Package internal/suite/theorem tests this package on generated models. The expected values in
// this file are derived analytically.

var (
	chainModel        = fixtures.All()[0].Query.Model
	rightBiasedPolicy = mdp.Policy(slices.Repeat([][]float64{{0.2, 0.8}}, 5))
	// Puterman's example 6.2.1, where V* = (−60/7, −20).
	putermanModel = mdp.Table{Gamma: 0.95, States: [][]mdp.Action{
		{{Reward: 5, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}, mdp.Sure(10, 1)},
		{mdp.Sure(-1, 1), {}},
	}}.MustModel()
)

// buildSelfLoopModel returns a model at γ = 1/2 with one absorbing state for each entry of
// rewards.
func buildSelfLoopModel(rewards ...float64) *mdp.Model {
	table := mdp.Table{Gamma: 0.5}
	for s, r := range rewards {
		table.States = append(table.States, []mdp.Action{mdp.Sure(r, s)})
	}
	return table.MustModel()
}

func assertWithinTolerance(t *testing.T, expected, actual []float64, tolerance float64) {
	t.Helper()
	require.Len(t, actual, len(expected))
	for i := range expected {
		assert.True(t, expected[i] == actual[i] || math.Abs(expected[i]-actual[i]) <= tolerance, "entry %d is %v, expected %v", i, actual[i], expected[i])
	}
}

func ExamplePolicyIteration() {
	solution, _ := PolicyIteration(context.Background(), chainModel)
	fmt.Printf("%.2f %v\n", solution.Values, solution.Policy)
	// Output: [7.29 8.10 9.00 10.00 10.00] [1 1 1 1 1]
}

func TestOperators(t *testing.T) {
	v, unavailableValue := []float64{20, 40}, math.Inf(-1)
	q := Q(putermanModel, v)
	assertWithinTolerance(t, []float64{33.5, 48, 37, unavailableValue}, slices.Concat(q...), 1e-13)
	assertWithinTolerance(t, []float64{13.5, 28, -3, unavailableValue}, slices.Concat(Advantage(putermanModel, v)...), 1e-13)
	pi := mdp.Policy{{0.5, 0.5}, {1, 0}}
	assertWithinTolerance(t, []float64{40.75, 37}, BackupPolicy(putermanModel, pi, v), 1e-13)
	assertWithinTolerance(t, []float64{48, 37}, BackupOptimal(putermanModel, v), 1e-13)
	assertWithinTolerance(t, []float64{45.375, 45.15, 34.15, unavailableValue}, slices.Concat(BackupOptimalQ(putermanModel, q)...), 1e-13)
	assertWithinTolerance(t, []float64{41.93125, 45.15, 34.15, unavailableValue}, slices.Concat(BackupPolicyQ(putermanModel, pi, q)...), 1e-13)
	assertWithinTolerance(t, []float64{28, 35}, []float64{Residual(putermanModel, v), Objective([]float64{0.25, 0.75}, v)}, 1e-13)
	assert.Equal(t, []int{1, 0}, Greedy(q))
	assert.Equal(t, [][]int{{1, 2}, {0}}, GreedyActions([][]float64{{1, 2, 3}, {0, unavailableValue, -2}}, 1))
}

func TestChainEvaluation(t *testing.T) {
	expected := []float64{1166400, 1328400, 1553400, 1825400, 1874360}
	for s := range expected {
		expected[s] /= 245311
	}
	linearValues, err := EvaluateLinear(t.Context(), chainModel, rightBiasedPolicy)
	require.NoError(t, err)
	assertWithinTolerance(t, expected, linearValues, 1e-13)
	// For epsilon = 9e-10 the stopping rule is residual ≤ 1e-10, first satisfied at
	// sweep index 216.
	iterativeValues, sweepCount, err := iterateToFixedPoint(t.Context(), chainModel, 9e-10, func(v []float64) []float64 { return BackupPolicy(chainModel, rightBiasedPolicy, v) })
	require.NoError(t, err)
	assertWithinTolerance(t, expected, iterativeValues, 9e-10)
	assert.Equal(t, 217, sweepCount)
	iterativeValues, err = EvaluateIterative(t.Context(), chainModel, rightBiasedPolicy, 1e-3)
	require.NoError(t, err)
	assertWithinTolerance(t, expected, iterativeValues, 1e-3)
}

var solvers = map[string]func(context.Context, *mdp.Model) (Solution, error){
	"value iteration": func(ctx context.Context, m *mdp.Model) (Solution, error) { return ValueIteration(ctx, m, 2e-6) },
	"Gauss-Seidel":    func(ctx context.Context, m *mdp.Model) (Solution, error) { return GaussSeidel(ctx, m, 2e-6) },
	"modified policy iteration": func(ctx context.Context, m *mdp.Model) (Solution, error) {
		return ModifiedPolicyIteration(ctx, m, 2e-6, 3)
	},
	"policy iteration": PolicyIteration, "dual LP": DualLP, "enumeration": Enumerate,
}

func TestSolversAndCancellation(t *testing.T) {
	cancelledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, solveModel := range solvers {
		t.Run(name, func(t *testing.T) {
			solution, err := solveModel(t.Context(), putermanModel)
			require.NoError(t, err)
			assertWithinTolerance(t, []float64{-60.0 / 7, -20}, solution.Values, 1e-6)
			assert.Equal(t, []int{0, 0}, solution.Policy)
			_, err = solveModel(cancelledCtx, putermanModel)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	for _, f := range fixtures.All()[:8] {
		_, err := Solver{}.Answer(cancelledCtx, f.Query)
		assert.Equal(t, f.Query.Op != mdp.OpBackup && f.Query.Op != mdp.OpGreedy, err != nil, f.Name)
	}
	_, _, err := MonteCarlo(cancelledCtx, chainModel, rightBiasedPolicy, 0, Sampling{1, 1, 0.5}, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestStoppingRules(t *testing.T) {
	// At γ = 1/2 and r = 1, the residual of sweep k is 2^(1−k). The stopping rule is
	// residual ≤ ε/2.
	singleStateModel := buildSelfLoopModel(1)
	for _, solveModel := range []func(context.Context, *mdp.Model, float64) (Solution, error){ValueIteration, GaussSeidel} {
		solution, err := solveModel(t.Context(), singleStateModel, 0.25)
		require.NoError(t, err)
		assert.Equal(t, Solution{[]float64{1.875}, []int{0}, 4}, solution)
	}
	// From the lower bound 2, the iterates of state 1 are 4, 5 | 5.5, 5.75 | 5.875, with Bellman
	// residuals 2, 1/2 and 1/8.
	solution, err := ModifiedPolicyIteration(t.Context(), buildSelfLoopModel(1, 3), 0.25, 1)
	require.NoError(t, err)
	assert.Equal(t, Solution{[]float64{2, 5.875}, []int{0, 0}, 3}, solution)
	for _, epsilon := range []float64{0, math.NaN(), 1e-300} {
		_, err := ValueIteration(t.Context(), singleStateModel, epsilon)
		require.ErrorContains(t, err, "epsilon")
		_, err = ModifiedPolicyIteration(t.Context(), singleStateModel, epsilon, 1)
		require.ErrorContains(t, err, "epsilon")
	}
}

func TestConvergenceWithRoundingCycle(t *testing.T) {
	m := mdp.Table{Gamma: 0.999, States: [][]mdp.Action{{mdp.Sure(1e6, 1)}, {mdp.Sure(-1e6, 0)}}}.MustModel()
	for name, solveModel := range solvers {
		solution, err := solveModel(t.Context(), m)
		require.NoError(t, err, name)
		assertWithinTolerance(t, []float64{1e6 / 1.999, -1e6 / 1.999}, solution.Values, 1e-5)
	}
}

func TestPolicyIterationTies(t *testing.T) {
	tiedModel := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1e6+1e-10, 0), mdp.Sure(1e6, 0), mdp.Sure(1e6-1e-8, 0)}}}.MustModel()
	for initialAction, expected := range map[int][][]int{1: {{1}}, 2: {{2}, {0}}} {
		policies, _, err := PolicySequence(t.Context(), tiedModel, []int{initialAction})
		require.NoError(t, err)
		assert.Equal(t, expected, policies)
	}
	assert.Equal(t, []int{1}, improvePolicy(mdp.Table{States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 0)}}}.MustModel(), []int{1}, []float64{0}))
}

func drawModel(rng *rand.Rand, rewardScale float64) *mdp.Model {
	table := mdp.Table{Gamma: 0.9, States: make([][]mdp.Action, 2+rng.IntN(4))}
	for s := range table.States {
		for range 3 {
			p, stateCount := rng.Float64(), len(table.States)
			table.States[s] = append(table.States[s], mdp.Action{Reward: rewardScale * (rng.NormFloat64() - 5), To: []mdp.Transition{{State: rng.IntN(stateCount), Prob: p}, {State: rng.IntN(stateCount), Prob: 1 - p}}})
		}
		if s%2 == 1 {
			table.States[s][rng.IntN(3)] = mdp.Action{}
		}
	}
	return table.MustModel()
}

// Policy iteration would correct a suboptimal vertex, so the simplex method is tested in
// isolation.
func TestSimplexOptimalVertex(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 150 {
		m := drawModel(rng, []float64{1, 1e-9, 1e9}[i%3])
		_, optimalActions, err := oracle.Exact(m).Optimal(t.Context())
		require.NoError(t, err)
		for _, findVertex := range []func(context.Context, linearProgram) ([]int, error){findPrimalVertex, findDualVertex} {
			policy, err := findVertex(t.Context(), newLinearProgram(m))
			require.NoError(t, err)
			require.Equal(t, slices.Concat(optimalActions...), policy)
			solution, err := solveLP(t.Context(), m, findVertex)
			require.NoError(t, err)
			assert.Equal(t, 1, solution.Iterations)
		}
	}
	assert.Equal(t, []float64{1 + 6.0/11, 2, 1}, newLinearProgram(putermanModel).rewards)
	assert.Equal(t, []float64{1, 1}, newLinearProgram(buildSelfLoopModel(3, 3)).rewards)
}

func TestSimplexReadLimit(t *testing.T) {
	limitedMatrix := &readLimitedMatrix{Matrix: mat.NewDense(1, 1, []float64{7}), remainingReadCount: 1}
	assertWithinTolerance(t, []float64{7}, []float64{limitedMatrix.At(0, 0)}, 0)
	assert.PanicsWithValue(t, "pivot limit exceeded", func() { limitedMatrix.At(0, 0) })
	returnError := func(context.Context, linearProgram) ([]int, error) { return nil, context.DeadlineExceeded }
	solution, err := solveLP(t.Context(), putermanModel, returnError)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 0}, solution.Policy)
}

func TestOccupancy(t *testing.T) {
	// d(0) = 0.05 + 0.95 · 0.25 · d(0)
	start, pi, state0Mass := []float64{1, 0}, mdp.Policy{{0.5, 0.5}, {1, 0}}, 0.05/(1-0.2375)
	d, err := Occupancy(t.Context(), putermanModel, pi, start)
	require.NoError(t, err)
	assertWithinTolerance(t, []float64{state0Mass / 2, state0Mass / 2, 1 - state0Mass, 0}, slices.Concat(d...), 1e-14)
	assertWithinTolerance(t, []float64{0, 0}, FlowResidual(putermanModel, d, start), 1e-15)
	assertWithinTolerance(t, []float64{1 - 0.05 - 0.475, -0.475}, FlowResidual(putermanModel, [][]float64{{1, 0}, {0, 0}}, start), 1e-15)
	assert.Equal(t, mdp.Policy{{0.25, 0.75}, {1, 0}}, PolicyOf(putermanModel, [][]float64{{0.125, 0.375}, {0, 0}}))
}

func TestSampling(t *testing.T) {
	assertWithinTolerance(t, []float64{1 + 1 + 1}, []float64{Return(0.5, []Step{{Reward: 1}, {Reward: 2}, {Reward: 4}})}, 0)
	rng, frequencies := rand.New(rand.NewPCG(1, 1)), make([]float64, 4)
	for range 10_000 {
		frequencies[sampleIndex([]float64{0, 0.25, 0.75, 0}, rng)] += 1e-4
	}
	assertWithinTolerance(t, []float64{0, 0.25, 0.75, 0}, frequencies, 0.02)
	assert.Equal(t, 0, sampleIndex([]float64{1e-9, 0}, rng), "the sampled index must have positive probability")
	assert.Equal(t, []Step{{2, 1, 0}, {3, 1, 1}, {4, 1, 1}}, Sample(chainModel, mdp.Deterministic(chainModel, []int{1, 1, 1, 1, 1}), 2, 3, rng))

	// Returns lie within ±6, so Hoeffding's bound is 6·√(2·ln(2/risk)/8) = 3. The truncation bias
	// is at most 6/4.
	singleStateModel := buildSelfLoopModel(3)
	mean, radius, err := MonteCarlo(t.Context(), singleStateModel, mdp.Uniform(singleStateModel), 0, Sampling{Episodes: 8, Steps: 2, Risk: 2 / math.E}, rng)
	require.NoError(t, err)
	assertWithinTolerance(t, []float64{4.5, 4.5}, []float64{mean, radius}, 1e-14)
	for sampling, isValid := range map[Sampling]bool{{1, 0, 0.5}: true, {0, 1, 0.5}: false, {1, -1, 0.5}: false, {1, 1, 0}: false, {1, 1, 1}: false} {
		_, _, err := MonteCarlo(t.Context(), singleStateModel, mdp.Uniform(singleStateModel), 0, sampling, rng)
		assert.Equal(t, isValid, err == nil, sampling)
	}
}

func TestLimits(t *testing.T) {
	require.NoError(t, checkDenseSize(maxDenseSize))
	manyStatesModel := buildSelfLoopModel(make([]float64, maxDenseSize+1)...)
	_, err := EvaluateLinear(t.Context(), manyStatesModel, mdp.Uniform(manyStatesModel))
	require.ErrorContains(t, err, "limit")
	manyActionsModel := mdp.Table{States: slices.Repeat([][]mdp.Action{slices.Repeat([]mdp.Action{mdp.Sure(0, 0)}, 101)}, 100)}.MustModel()
	_, err = PrimalLP(t.Context(), manyActionsModel, nil)
	require.ErrorContains(t, err, "limit")
	_, err = Enumerate(t.Context(), manyActionsModel)
	require.ErrorContains(t, err, "enumeration limit")
	solution, err := Enumerate(t.Context(), chainModel)
	require.NoError(t, err)
	assert.Equal(t, 32, solution.Iterations)
	assert.Equal(t, [][]int{{0, 0}, {1, 0}}, slices.Collect(Policies(putermanModel)))
}

func TestSolverFixtures(t *testing.T) {
	for _, f := range fixtures.All() {
		if f.Query.Model.Criterion() == mdp.CriterionAverage { // AverageSolver is tested on these by the suite
			continue
		}
		contract := Solver{}.Contract()
		contract.Accepts.Objective = f.Query.Model.Objective() // the solver uses the model's objective, but a contract declares only one
		contract.Accepts.Regularizer = f.Query.Model.Regularizer()
		require.Empty(t, contract.Refusal(f.Query), f.Name)
		a, err := Solver{}.Answer(t.Context(), f.Query)
		require.NoError(t, err)
		j, err := oracle.Judge(t.Context(), f.Query, Solver{}.Contract().Claims, a)
		require.NoError(t, err)
		assert.Equal(t, oracle.Pass, j.Verdict, "%s: %s", f.Name, j.Message)
		assert.Equal(t, f.Query.Op == mdp.OpEvaluate, a.Advantage != nil)
		assert.Equal(t, f.Query.Op == mdp.OpLP, a.Objective != nil)
	}
}

func TestSolverOps(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(1, 0)}}}.MustModel()
	for _, op := range mdp.ListModelOps() {
		unitVector := []float64{1}
		_, err := Solver{}.Answer(t.Context(), &mdp.Query{Op: op, Model: m, Policy: mdp.Uniform(m), Values: unitVector, Start: unitVector, TerminalValues: unitVector})
		assert.NoError(t, err, "add %s to reference/solver.go", op)
	}
}
