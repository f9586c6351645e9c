package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// RelativeValueIteration iterates h ← h + ½(Th − h) from zero, and subtracts h(0), until span(Th − h) ≤ epsilon. The step ½ is
// the aperiodicity transform, without which a periodic chain need not converge. The gain is then within ε/2 of g*, and the
// suboptimality gap of the greedy policy is at most ε (Puterman, section 8.5). It returns an error after a million
// sweeps, as it must if g* depends on the state.
func RelativeValueIteration(ctx context.Context, m *mdp.Model, epsilon float64) (AverageSolution, error) {
	const maxSweepCount = 1_000_000
	if err := errors.Join(checkEpsilon(epsilon), checkAverageCriterion(m)); err != nil {
		return AverageSolution{}, err
	}
	h := make([]float64, m.States())
	for sweepCount := 1; sweepCount <= maxSweepCount && ctx.Err() == nil; sweepCount++ {
		q := Q(m, h)
		residual := Max(q)
		floats.Sub(residual, h)
		if low, high := slices.Min(residual), slices.Max(residual); high-low <= epsilon {
			return AverageSolution{slices.Repeat([]float64{(low + high) / 2}, len(h)), h, Greedy(q), sweepCount}, nil
		}
		floats.AddScaled(h, 0.5, residual)
		floats.AddConst(-h[0], h)
	}
	return AverageSolution{}, cmp.Or(ctx.Err(), fmt.Errorf("span(Th − h) exceeds epsilon = %v after %d sweeps; for a multichain model, use AveragePolicyIteration", epsilon, maxSweepCount))
}

// AveragePolicyIteration is multichain policy iteration (Puterman, section 9.2), which is exact up to rounding for any model.
// In each state it maximises Σ p·g, then r + Σ p·h among the maximisers, and keeps the action on a tie.
func AveragePolicyIteration(ctx context.Context, m *mdp.Model) (AverageSolution, error) {
	// Differences within these tolerances, relative to the rewards and to the bias, are rounding errors.
	const gainTolerance, biasTolerance = 0x1p-42, 0x1p-47
	policy, isVisited := computeMyopicPolicy(m), map[string]bool{}
	for {
		gain, bias, err := EvaluateAverage(ctx, m, mdp.Deterministic(m, policy))
		if err != nil {
			return AverageSolution{}, err
		}
		isVisited[fmt.Sprint(policy)] = true
		q := Q(m, bias)
		for s, drifts := range computeGainDrifts(m, gain) {
			minDrift := slices.Max(drifts) - gainTolerance*floats.Norm(gain, math.Inf(1))
			for a, drift := range drifts {
				if drift < minDrift {
					q[s][a] = math.Inf(-1)
				}
			}
		}
		nextPolicy := slices.Clone(policy)
		for s, actions := range GreedyActions(q, biasTolerance*(m.Stats().MaxReward+floats.Norm(bias, math.Inf(1)))) {
			if !slices.Contains(actions, policy[s]) {
				nextPolicy[s] = floats.MaxIdx(q[s])
			}
		}
		if isVisited[fmt.Sprint(nextPolicy)] {
			return AverageSolution{gain, bias, policy, len(isVisited)}, nil
		}
		policy = nextPolicy
	}
}

// computeGainDrifts returns Σ p·(gain(s') − gain(s)) for each state and action, and −Inf for an unavailable action.
func computeGainDrifts(m *mdp.Model, gain []float64) [][]float64 {
	drifts := m.NewMatrix(0)
	for s := range drifts {
		for a := range drifts[s] {
			nextStates, prob := m.Row(s, a)
			if len(nextStates) == 0 {
				drifts[s][a] = math.Inf(-1)
			}
			for i, successor := range nextStates {
				drifts[s][a] += prob[i] * (gain[successor] - gain[s])
			}
		}
	}
	return drifts
}

// AverageSolver answers solve and evaluate under the average criterion with the functions of this package.
type AverageSolver struct{}

func init() { solversByCriterion[mdp.CriterionAverage] = AverageSolver{} }

// Contract claims exact answers on any model with up to 1,000 states.
func (AverageSolver) Contract() mdp.Contract {
	accepts := mdp.Accepts{
		Criterion: mdp.CriterionAverage, ChainStructure: mdp.Multichain, Periodic: true,
		UnavailableActions: true, RepeatedSuccessors: true, Rewards: mdp.RewardsOnTransitions,
	}.WithDefaults()
	return mdp.Contract{Name: "reference", Ops: []mdp.Op{mdp.OpSolve, mdp.OpEvaluate}, Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}, Accepts: accepts}
}

// Answer computes the answer to q, which must be valid.
func (AverageSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	if q.Op == mdp.OpEvaluate {
		gain, bias, err := EvaluateAverage(ctx, q.Model, q.Policy)
		return &mdp.Answer{Gain: gain, Bias: bias}, err
	}
	s, err := AveragePolicyIteration(ctx, q.Model)
	return &mdp.Answer{Gain: s.Gain, Bias: s.Bias, Policy: mdp.Decision{Actions: s.Policy}}, err
}
