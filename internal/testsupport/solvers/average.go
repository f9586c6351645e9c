package solvers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

const averageEpsilon = 1e-4

// newAverageSolver returns a solver of solve and evaluate under the average criterion.
func newAverageSolver(name, cause string, claims mdp.Claims, accepts mdp.Accepts, computeAnswer answerFunc) TestSolver {
	accepts.Criterion = mdp.CriterionAverage
	accepts.MaxStates = cmp.Or(accepts.MaxStates, 300)
	contract := mdp.Contract{Name: name, Ops: []mdp.Op{mdp.OpSolve, mdp.OpEvaluate}, Claims: claims, Accepts: accepts.WithDefaults()}
	return TestSolver{Name: "average: " + name, Cause: cause, Contract: contract, newInstance: func() answerFunc { return computeAnswer }}
}

// A relativeIteration is relative value iteration, with the variations of correct and faulty solvers.
type relativeIteration struct {
	stepSize      float64 // 1 for the undamped iteration
	threshold     float64 // on span(Th − h)
	isFloat32     bool
	keepsOffset   bool // does not subtract h(0)
	maxSweepCount int  // 0 for no limit; the solver does not report that it reached the limit

	// selectGain returns the gain from the last residual. The default is its midpoint.
	selectGain func(residual []float64) float64
	// isConverged replaces the test of threshold.
	isConverged func(residual, previousResidual []float64) bool
}

func (it relativeIteration) answerQuery(ctx context.Context, q *mdp.Query) *mdp.Answer {
	m, round := q.Model, func(x float64) float64 { return x }
	if it.isFloat32 {
		round = func(x float64) float64 { return float64(float32(x)) }
	}
	h, actionValues := make([]float64, m.States()), m.NewMatrix(math.Inf(-1))
	residual, previousResidual := make([]float64, m.States()), make([]float64, m.States())
	for sweepCount := 1; ; sweepCount++ {
		for s := range h {
			for a := range m.Actions() {
				if nextStates, prob := m.Row(s, a); len(nextStates) > 0 {
					actionValues[s][a] = round(m.Reward(s, a))
					for i, successor := range nextStates {
						actionValues[s][a] = round(actionValues[s][a] + round(prob[i])*h[successor])
					}
				}
			}
			value := slices.Max(actionValues[s])
			if q.Policy != nil {
				value = reference.Mean(q.Policy[s:s+1], actionValues[s:s+1])[0]
			}
			previousResidual[s], residual[s] = residual[s], round(value-h[s])
		}
		isConverged := slices.Max(residual)-slices.Min(residual) <= it.threshold
		if it.isConverged != nil {
			isConverged = sweepCount > 1 && it.isConverged(residual, previousResidual)
		}
		if isConverged || sweepCount == it.maxSweepCount || ctx.Err() != nil {
			break
		}
		offset := h[0] + it.stepSize*residual[0]
		if it.keepsOffset {
			offset = 0
		}
		for s := range h {
			h[s] = round(h[s] + it.stepSize*residual[s] - offset)
		}
	}
	gain := (slices.Min(residual) + slices.Max(residual)) / 2
	if it.selectGain != nil {
		gain = it.selectGain(residual)
	}
	return &mdp.Answer{Gain: []float64{gain}, Bias: h, Policy: mdp.Decision{Actions: reference.Greedy(actionValues)}}
}

func answerByPolicyIteration(ctx context.Context, q *mdp.Query) *mdp.Answer {
	answer, err := reference.AverageSolver{}.Answer(ctx, q)
	if err != nil {
		return &mdp.Answer{Status: mdp.Errored, Message: err.Error()}
	}
	return answer
}

// answerWithoutGreediness replaces each action of an optimal policy by a later action, if the gain stays optimal.
func answerWithoutGreediness(ctx context.Context, q *mdp.Query) *mdp.Answer {
	const maxStateCount = 8
	answer, m := answerByPolicyIteration(ctx, q), q.Model
	answer.Bias = nil
	for s := 0; s < len(answer.Policy.Actions) && m.States() <= maxStateCount; s++ {
		policy := slices.Clone(answer.Policy.Actions)
		if policy[s] = (policy[s] + 1) % m.Actions(); m.Available(s, policy[s]) {
			if gain, _, err := reference.EvaluateAverage(ctx, m, mdp.Deterministic(m, policy)); err == nil && slices.Equal(gain, answer.Gain) {
				answer.Policy.Actions = policy
			}
		}
	}
	return answer
}

func answerByLinearProgram(ctx context.Context, q *mdp.Query) *mdp.Answer {
	if q.Policy != nil {
		return answerByPolicyIteration(ctx, q)
	}
	gain, _, err := reference.AverageLP(ctx, q.Model)
	if err != nil {
		return &mdp.Answer{Status: mdp.Errored, Message: err.Error()}
	}
	return &mdp.Answer{Gain: []float64{gain}}
}

var (
	exactAverageClaims    = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}
	residualAverageClaims = mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: averageEpsilon}
	anyChainAccepts       = mdp.Accepts{ChainStructure: mdp.Multichain, Periodic: true, UnavailableActions: true, RepeatedSuccessors: true, Rewards: mdp.RewardsOnTransitions}
	communicatingAccepts  = mdp.Accepts{ChainStructure: mdp.WeaklyCommunicating, Periodic: true}
	dampedIteration       = relativeIteration{stepSize: 0.5, threshold: averageEpsilon}
)

// ListCorrectAverage returns solvers of the average criterion that satisfy their claims, most with no margin.
func ListCorrectAverage() []TestSolver {
	return []TestSolver{
		newAverageSolver("policy iteration", "", exactAverageClaims, anyChainAccepts, answerByPolicyIteration),
		newAverageSolver("policy that is not greedy", "", exactAverageClaims, mdp.Accepts{ChainStructure: mdp.Multichain, MaxStates: 10}, answerWithoutGreediness),
		newAverageSolver("linear program", "", mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1e-9, Relative: 1e-6},
			mdp.Accepts{ChainStructure: mdp.WeaklyCommunicating, Periodic: true, MaxStates: 10, MaxReward: 100}, answerByLinearProgram),
		newAverageSolver("undamped iteration, lower bound", "", residualAverageClaims, mdp.Accepts{RewardSign: mdp.Nonpositive},
			relativeIteration{stepSize: 1, threshold: averageEpsilon, selectGain: slices.Min[[]float64]}.answerQuery),
		newAverageSolver("damped iteration, upper bound", "", residualAverageClaims, communicatingAccepts,
			relativeIteration{stepSize: 0.5, threshold: averageEpsilon, selectGain: slices.Max[[]float64]}.answerQuery),
		newAverageSolver("midpoint of a span of 2ε", "", mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: 1e-8}, mdp.Accepts{Rewards: mdp.RewardsOnStates},
			relativeIteration{stepSize: 1, threshold: 2e-8, keepsOffset: true}.answerQuery),
		newAverageSolver("threshold of ε/10,000", "", mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: 1e-2}, mdp.Accepts{MaxStates: 10},
			relativeIteration{stepSize: 0.5, threshold: 1e-6}.answerQuery),
		newAverageSolver("float32", "", mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-3, Precision: mdp.Float32}, communicatingAccepts,
			relativeIteration{stepSize: 0.5, threshold: 1e-3, isFloat32: true}.answerQuery),
	}
}

// newAnswerFault returns damped relative value iteration without a bias, whose answer editAnswer changes.
func newAnswerFault(name, cause string, editAnswer func(q *mdp.Query, a *mdp.Answer)) TestSolver {
	return newAverageSolver(name, cause, residualAverageClaims, mdp.Accepts{}, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		answer := dampedIteration.answerQuery(ctx, q)
		answer.Bias = nil
		editAnswer(q, answer)
		return answer
	})
}

// newQueryFault returns policy iteration without a bias, on the query that editQuery returns.
func newQueryFault(name, cause string, editQuery func(q *mdp.Query) *mdp.Query) TestSolver {
	return newAverageSolver(name, cause, exactAverageClaims, anyChainAccepts, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		answer := answerByPolicyIteration(ctx, editQuery(q))
		answer.Bias = nil
		return answer
	})
}

func newIterationFault(name, cause string, accepts mdp.Accepts, it relativeIteration) TestSolver {
	return newAverageSolver(name, cause, mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: averageEpsilon}, accepts, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		answer := it.answerQuery(ctx, q)
		answer.Bias = nil
		return answer
	})
}

// answerWithDiscountedPolicy returns the optimal policy at γ = 0.99, with its gain.
func answerWithDiscountedPolicy(ctx context.Context, q *mdp.Query) *mdp.Answer {
	if q.Policy != nil {
		return answerByPolicyIteration(ctx, q)
	}
	t := q.Model.Table()
	t.Criterion = mdp.CriterionDiscounted
	t.Gamma = 0.99
	solution, _ := reference.PolicyIteration(ctx, t.MustModel()) // the runner reports a cancellation
	gain, _, _ := reference.EvaluateAverage(ctx, q.Model, mdp.Deterministic(q.Model, solution.Policy))
	return &mdp.Answer{Gain: gain, Policy: mdp.Decision{Actions: solution.Policy}}
}

// answerWithRelativeTolerance returns the myopic policy with its gain if all rewards are within a relative tolerance,
// as does policy iteration that compares action values by that tolerance.
func answerWithRelativeTolerance(ctx context.Context, q *mdp.Query) *mdp.Answer {
	const relativeTolerance = 1e-5
	m := q.Model
	if rewards := m.Sparse().Reward; q.Policy != nil || slices.Max(rewards)-slices.Min(rewards) > relativeTolerance*m.Stats().MaxReward {
		return answerByPolicyIteration(ctx, q)
	}
	policy := reference.Greedy(reference.Q(m, make([]float64, m.States())))
	gain, _, _ := reference.EvaluateAverage(ctx, m, mdp.Deterministic(m, policy)) // the runner reports a cancellation
	return &mdp.Answer{Gain: gain, Policy: mdp.Decision{Actions: policy}}
}

// ListFaultyAverage returns solvers of the average criterion that violate their claims.
func ListFaultyAverage() []TestSolver {
	mapRewards := func(mapReward func(float64) float64) func(*mdp.Query) *mdp.Query {
		return func(q *mdp.Query) *mdp.Query {
			return transform.MapOutcomes(q, func(_, _ int, o *mdp.Outcome) { o.Reward = mapReward(o.Reward) })
		}
	}
	return []TestSolver{
		newIterationFault("no aperiodicity transform", "periodic", communicatingAccepts, relativeIteration{stepSize: 1, threshold: averageEpsilon, maxSweepCount: 5000, selectGain: slices.Min[[]float64]}),
		newIterationFault("one gain for all states", "single-gain", anyChainAccepts, relativeIteration{stepSize: 0.5, threshold: averageEpsilon, maxSweepCount: 5000}),
		newIterationFault("threshold of 3ε", "", mdp.Accepts{}, relativeIteration{stepSize: 1, threshold: 3 * averageEpsilon}),
		newIterationFault("cap of 500 sweeps", "", mdp.Accepts{}, relativeIteration{stepSize: 1, threshold: averageEpsilon, maxSweepCount: 500}),
		newIterationFault("cap of 10,000 sweeps", "", mdp.Accepts{}, relativeIteration{stepSize: 1, threshold: averageEpsilon, maxSweepCount: 10_000}),
		newAverageSolver("relative stopping test", "", exactAverageClaims, mdp.Accepts{}, answerWithRelativeTolerance),
		newIterationFault("float32 without the claim", "", mdp.Accepts{}, relativeIteration{stepSize: 1, threshold: averageEpsilon, isFloat32: true, maxSweepCount: 5000}),
		newIterationFault("stops when the gain is steady", "", mdp.Accepts{}, relativeIteration{stepSize: 1, isConverged: func(residual, previousResidual []float64) bool {
			return floats.Distance(residual, previousResidual, math.Inf(1)) <= averageEpsilon
		}}),
		newAnswerFault("damping factor in the gain", "scaled", func(_ *mdp.Query, a *mdp.Answer) { a.Gain[0] /= 2 }),
		newAnswerFault("reward shift not undone", "shifted", func(_ *mdp.Query, a *mdp.Answer) { a.Gain[0]++ }),
		newAnswerFault("myopic policy", "myopic", func(q *mdp.Query, a *mdp.Answer) {
			a.Policy.Actions = reference.Greedy(reference.Q(q.Model, make([]float64, q.Model.States())))
		}),
		newAnswerFault("unweighted mean", "unweighted-states", func(q *mdp.Query, a *mdp.Answer) {
			pi := q.Policy
			if pi == nil {
				pi = mdp.Deterministic(q.Model, a.Policy.Actions)
			}
			a.Gain[0] = floats.Sum(reference.BackupPolicy(q.Model, pi, make([]float64, q.Model.States()))) / float64(q.Model.States())
		}),
		newAverageSolver("bias of the damped model", "scaled", residualAverageClaims, mdp.Accepts{}, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			answer := dampedIteration.answerQuery(ctx, q)
			floats.Scale(2, answer.Bias)
			return answer
		}),
		newAverageSolver("bias in reverse order", "", residualAverageClaims, mdp.Accepts{}, func(ctx context.Context, q *mdp.Query) *mdp.Answer {
			answer := dampedIteration.answerQuery(ctx, q)
			slices.Reverse(answer.Bias)
			return answer
		}),
		newAverageSolver("discounted policy", "", exactAverageClaims, mdp.Accepts{}, answerWithDiscountedPolicy),
		newQueryFault("clips negative rewards", "wrong-reward", mapRewards(func(reward float64) float64 { return max(reward, 0) })),
		newQueryFault("evaluates the mode of the policy", "misreads-policy", func(q *mdp.Query) *mdp.Query {
			for _, row := range q.Policy {
				transform.SetOneHotAtMax(row)
			}
			return q
		}),
		newQueryFault("prunes probabilities below 1e-5", "", func(q *mdp.Query) *mdp.Query {
			return transform.MapRows(q, func(_, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
				return transform.NormalizeRow(slices.DeleteFunc(outcomes, func(o mdp.Outcome) bool { return o.Prob < 1e-5 }))
			})
		}),
	}
}
