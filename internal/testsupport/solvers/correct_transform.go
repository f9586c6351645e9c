package solvers

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// listTransformingSolvers returns correct solvers that solve a transformed model.
func listTransformingSolvers() []TestSolver {
	exactFloat32Claims := mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, Precision: mdp.Float32}
	return []TestSolver{
		newSolver("rewards mapped to [0, 1]", exactClaims, newAffineRewardSolver(computeExactAnswer, func(minReward, maxReward, _ float64) (float64, float64) {
			return -minReward, 1 / cmp.Or(maxReward-minReward, 1)
		})),
		newSolver("rewards shifted to be positive", exactClaims, newAffineRewardSolver(computeExactAnswer, func(minReward, _, _ float64) (float64, float64) {
			return 1 - min(minReward, 0), 1
		})),
		newSolver("rewards shifted to be nonpositive, times 1−γ", exactClaims, newAffineRewardSolver(computeExactAnswer, func(_, maxReward, gamma float64) (float64, float64) {
			return -maxReward, 1 - gamma
		})),
		newSolver("value iteration on shifted rewards", epsilonClaims, newAffineRewardSolver(valueIteration{}.solveModel, func(minReward, _, _ float64) (float64, float64) {
			return -minReward, 1
		})).withLimits(30, 0.99),
		newSolver("potential-based shaping", exactClaims, solveShapedModel),
		newSolver("states permuted", exactClaims, solvePermutedModel),
		newSolver("explicit inverse", exactClaims, solveByInversion),
		newSolver("policy iteration on a float32 model", exactFloat32Claims, solveFloat32Model),
	}
}

// newAffineRewardSolver returns a solver that calls solveModel with the rewards (r + shift)·scale, and applies the inverse map to the values.
func newAffineRewardSolver(solveModel answerFunc, computeAffineMap func(minReward, maxReward, gamma float64) (shift, scale float64)) answerFunc {
	return func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		t := q.Model.Table()
		var rewards []float64
		editActions(&t, func(_, _ int, action *mdp.Action) { rewards = append(rewards, action.Reward) })
		shift, scale := computeAffineMap(slices.Min(rewards), slices.Max(rewards), t.Gamma)
		editActions(&t, func(_, _ int, action *mdp.Action) { action.Reward = (action.Reward + shift) * scale })
		a := solveModel(ctx, &mdp.Query{Op: q.Op, Model: t.MustModel()})
		mapInPlace(func(v float64) float64 { return v/scale - shift/(1-t.Gamma) }, a.Values)
		return a
	}
}

// solveShapedModel shapes the rewards with the potential max r(s,a) / (1−γ), and adds the potential to the values.
func solveShapedModel(ctx context.Context, q *mdp.Query) *mdp.Answer {
	m, t := q.Model, q.Model.Table()
	potential := reference.BackupOptimal(m, make([]float64, m.States()))
	floats.Scale(1/(1-m.Gamma()), potential)
	advantage := reference.Advantage(m, potential)
	for s, actions := range t.States {
		for a := range actions {
			actions[a].Reward = advantage[s][a]
		}
	}
	a := computeExactAnswer(ctx, &mdp.Query{Op: q.Op, Model: t.MustModel()})
	floats.Add(a.Values, potential)
	return a
}

// solvePermutedModel permutes the states and reverses each row, which changes the order of summation.
func solvePermutedModel(ctx context.Context, q *mdp.Query) *mdp.Answer {
	t, newIndices := q.Model.Table(), rand.New(rand.NewPCG(3, 4)).Perm(q.Model.States())
	editActions(&t, func(_, _ int, action *mdp.Action) { slices.Reverse(action.To) })
	transform.PermuteStates(t, newIndices)
	permutedAnswer, a := computeExactAnswer(ctx, &mdp.Query{Op: q.Op, Model: t.MustModel()}), &mdp.Answer{}
	for _, s := range newIndices {
		a.Values = append(a.Values, permutedAnswer.Values[s])
		a.Policy.Actions = append(a.Policy.Actions, permutedAnswer.Policy.Actions[s])
	}
	return a
}

// solveByInversion computes the values of an optimal policy as (I − γP)⁻¹r, which has a larger residual than an LU solve.
func solveByInversion(ctx context.Context, q *mdp.Query) *mdp.Answer {
	m, a := q.Model, computeExactAnswer(ctx, q)
	matrix, rewards := reference.Chain(m, mdp.Deterministic(m, a.Policy.Actions))
	matrix.Scale(-m.Gamma(), matrix)
	for s := range rewards {
		matrix.Set(s, s, matrix.At(s, s)+1)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(matrix); err != nil {
		return newErrorAnswer(err.Error())
	}
	mat.NewVecDense(len(rewards), a.Values).MulVec(&inverse, mat.NewVecDense(len(rewards), rewards))
	a.Policy.Actions = computeGreedyPolicy(m, a.Values)
	return a
}

// solveFloat32Model rounds the model, the values and the Q-values to float32.
func solveFloat32Model(ctx context.Context, q *mdp.Query) *mdp.Answer {
	t := q.Model.Table()
	t.Gamma = roundToFloat32(t.Gamma)
	editActions(&t, func(_, _ int, action *mdp.Action) {
		action.Reward = roundToFloat32(action.Reward)
		for i, transition := range action.To {
			action.To[i].Prob = roundToFloat32(transition.Prob)
		}
	})
	m := t.MustModel()
	a := computeExactAnswer(ctx, &mdp.Query{Op: q.Op, Model: m})
	mapInPlace(roundToFloat32, a.Values)
	actionValues := reference.Q(m, a.Values)
	mapInPlace(roundToFloat32, actionValues...)
	a.Policy.Actions = reference.Greedy(actionValues)
	return a
}
