package reference

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// Solver answers every op of the protocol with the functions of this package.
type Solver struct{}

// solversByCriterion has the solver of each criterion without a discount. The criterion's file adds its entry.
var solversByCriterion = map[mdp.Criterion]mdp.Solver{}

// Contract claims exact answers on any model with up to 1,000 states.
func (Solver) Contract() mdp.Contract {
	accepts := mdp.Accepts{
		GammaMax: 1, Undiscounted: mdp.AnyLoss, UnavailableActions: true, RepeatedSuccessors: true,
		Rewards: mdp.RewardsOnTransitions, Termination: mdp.TerminationAny,
	}.WithDefaults()
	return mdp.Contract{Name: "reference", Ops: mdp.ListAllOps(), Claims: mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}, Accepts: accepts}
}

// Answer computes the answer to q, which must be valid.
func (Solver) Answer(ctx context.Context, q *mdp.Query) (a *mdp.Answer, err error) {
	if q.Model != nil && !q.Model.Criterion().HasGamma() {
		return solversByCriterion[q.Model.Criterion()].Answer(ctx, q)
	}
	a = &mdp.Answer{}
	if rollout, ok := q.Experience.(*mdp.Rollout); ok {
		a.Advantages, a.Returns = Estimate(rollout)
		return a, nil
	}
	if s, isScript := q.Experience.(*mdp.Script); isScript {
		a.Actions = mdp.RunScript(s, func(env *mdp.Environment) { a.Q, a.Values = Learn(env, s.Learner, s.Gamma, s.Alpha, len(s.Episodes)) })
		return a, nil
	}
	if q.IsRegularized() {
		return SoftSolver{}.Answer(ctx, q)
	}
	return answerModelQuery(ctx, q)
}

// answerModelQuery answers q for a model with a discount. A policy in the answer is deterministic.
func answerModelQuery(ctx context.Context, q *mdp.Query) (a *mdp.Answer, err error) {
	a = &mdp.Answer{}
	solveModel, evaluatePolicy := PolicyIteration, EvaluateLinear
	if q.Model.Criterion().HasObjective() {
		solveModel = TotalPolicyIteration
		evaluatePolicy = EvaluateTotal
	}
	switch m := q.Model; q.Op {
	case mdp.OpSolve:
		solution, err := solveModel(ctx, m)
		if err != nil {
			return nil, err
		}
		a = &mdp.Answer{Values: solution.Values, Policy: mdp.Decision{Actions: solution.Policy}, Q: Q(m, solution.Values)}
	case mdp.OpEvaluate:
		a.Values, err = evaluatePolicy(ctx, m, q.Policy)
		if err == nil {
			a.Q = Q(m, a.Values)
			a.Advantage = Advantage(m, a.Values)
		}
	case mdp.OpBackup:
		if q.Policy == nil {
			a.Values = BackupOptimal(m, q.Values)
		} else {
			a.Values = BackupPolicy(m, q.Policy, q.Values)
		}
	case mdp.OpGreedy:
		a.Policy.Actions = Greedy(Q(m, q.Values))
	case mdp.OpOccupancy:
		a.Occupancy, err = Occupancy(ctx, m, q.Policy, q.Start)
	case mdp.OpFiniteHorizonOccupancy:
		a.Occupancy, err = FiniteHorizonOccupancy(ctx, m, q.ListStepPolicies(), q.Start)
	case mdp.OpLP:
		return answerLP(ctx, m, q.Start)
	case mdp.OpFiniteHorizon:
		var stepPolicies [][]int
		a.Values, stepPolicies, err = BackwardInduction(ctx, m, q.Horizon, q.TerminalValues)
		for _, actions := range stepPolicies {
			a.Policies = append(a.Policies, mdp.Decision{Actions: actions})
		}
	default:
		err = fmt.Errorf("the reference solver does not support op %q", q.Op)
	}
	return a, err
}

func answerLP(ctx context.Context, m *mdp.Model, start []float64) (*mdp.Answer, error) {
	d, err := PrimalLP(ctx, m, start)
	if err != nil {
		return nil, err
	}
	dualSolution, err := DualLP(ctx, m)
	objective := 0.0
	for s := range d {
		objective += floats.Dot(d[s], m.Sparse().Reward[s*m.Actions():][:m.Actions()]) / (1 - m.Gamma())
	}
	return &mdp.Answer{Occupancy: d, Values: dualSolution.Values, Objective: &objective}, err
}
