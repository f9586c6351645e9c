package average

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Solution is a certified gain with an uncertified bias.
type Solution struct {
	Gain   certificate.Enclosure
	Policy []int // nil if the query has a policy; its gain is in the enclosure too

	// Bias approximately solves the optimality equations, or the evaluation equations of the query's policy.
	// Its long-run mean under the policy is 0, unless that would violate an optimality equation.
	Bias []float64
}

// EncloseWithBias is [Criterion.EncloseValues] with a bias.
func (Criterion) EncloseWithBias(ctx context.Context, q *mdp.Query, accuracy float64) (Solution, error) {
	s, err := solveQuery(ctx, q, accuracy/2)
	if err != nil || math.IsInf(s.gain.Radius, 1) {
		return Solution{s.gain, s.policy, make([]float64, q.Model.States())}, err
	}
	p := buildProblem(q)
	if s.bias == nil {
		p = subtractGain(p, q, s.gain)
		if err := s.solveSecondEquation(ctx, q, p, accuracy/2); err != nil {
			return Solution{}, err
		}
	}
	bias, err := normalizeBias(ctx, q, p, s, max(s.gain.Radius, accuracy/4))
	return Solution{s.gain, s.policy, bias}, err
}

// subtractGain returns the second optimality equation of the problem p of q: the rows that may preserve gain,
// with the rewards r − gain. Its optimal gain is approximately 0 in every state.
func subtractGain(p *certificate.Problem, q *mdp.Query, gain certificate.Enclosure) *certificate.Problem {
	drift := p.EncloseDrift(gain.Mid)
	isPreserving := make([]bool, len(p.Reward))
	for row := range isPreserving {
		isPreserving[row] = q.Policy != nil || drift.Mid[row]+drift.Radius[row]+2*gain.Radius >= 0
	}
	p = selectRows(p, isPreserving)
	for s, stateGain := range gain.Mid {
		floats.AddConst(-stateGain, p.Reward[s*p.Actions:][:p.Actions])
	}
	return p
}

// solveSecondEquation sets s.bias from p, the result of subtractGain. If q has no policy, it replaces s.policy by a policy
// that is greedy on the bias, provided that the gain of this policy is provably within accuracy of the enclosure.
func (s *floatSolution) solveSecondEquation(ctx context.Context, q *mdp.Query, p *certificate.Problem, accuracy float64) error {
	second, err := solveConstantGain(ctx, p, max(accuracy, 2*s.gain.Radius), nil)
	s.bias = second.bias
	if err != nil || q.Policy != nil || slices.Equal(second.policy, s.policy) {
		return err
	}
	greedy, err := solveByComponents(ctx, &mdp.Query{Model: q.Model, Policy: mdp.Deterministic(q.Model, second.policy)}, accuracy/2)
	if err != nil {
		return err
	}
	radius := certificate.InflateBound(floats.Distance(greedy.gain.Mid, s.gain.Mid, math.Inf(1)) + greedy.gain.Radius)
	if radius <= max(2*accuracy, 4*s.gain.Radius) {
		s.policy = second.policy
		s.gain.Radius = max(s.gain.Radius, radius)
	}
	return nil
}

// normalizeBias returns s.bias minus its long-run mean under the policy, to within accuracy. That mean is the gain of the model with s.bias as its
// rewards. If the difference does not solve the equation p, as can happen if recurrent classes tie, it returns s.bias.
func normalizeBias(ctx context.Context, q *mdp.Query, p *certificate.Problem, s floatSolution, accuracy float64) ([]float64, error) {
	rows := q.Model.Sparse()
	rows.OutcomeReward = nil
	rows.Fractions.Reward = nil
	rows.Reward = xslices.Map(xslices.ListIndices(len(rows.Reward)), func(row int) float64 { return s.bias[row/rows.Actions] })
	biasModel, err := rows.Model()
	if err != nil {
		return nil, err
	}
	biasQuery := transform.ReplaceModel(q, biasModel)
	if q.Policy == nil {
		biasQuery.Policy = mdp.Deterministic(q.Model, s.policy)
	}
	solveMean := solveQuery
	if s.componentGains != nil {
		solveMean = solveByComponents
	}
	mean, err := solveMean(ctx, biasQuery, accuracy)
	if err != nil {
		return nil, err
	}
	bias, output, actions := floats.SubTo(make([]float64, p.States), s.bias, mean.gain.Mid), make([]float64, p.States), listFirstActions(p)
	if mean.componentGains != nil && !(p.SweepAverage(bias, output, actions).Radius <= p.SweepAverage(s.bias, output, actions).Radius+2*mean.gain.Radius) {
		return s.bias, nil
	}
	return bias, nil
}
