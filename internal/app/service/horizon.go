package service

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/memory"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/soft"
	"github.com/mdpconform/mdpconform/mdp"
)

// solveFiniteHorizon stores in s the optimal values of q at step 0, the policy of each step, and the matrices of step 0 that options select.
func solveFiniteHorizon(ctx context.Context, q *mdp.Query, options SolveOptions, s *report.Solution) (err error) {
	m, bytesPerState, runInduction := q.Model, 4, runHardInduction
	if q.IsRegularized() {
		bytesPerState, runInduction = 24+8*m.Actions(), runSoftInduction
	}
	if err := memory.CheckAvailable(fmt.Sprintf("the policies of %d steps", q.Horizon), float64(bytesPerState)*float64(q.Horizon)*float64(m.States())); err != nil {
		return err
	}
	values, actionValues := runInduction(ctx, q, s)
	if err := ctx.Err(); err != nil {
		return err
	}
	storeFirstStep(q, options, values, actionValues, s)
	if options.Exact {
		s.ExactValues, _, err = solveExactly(ctx, q)
	}
	return err
}

// storeFirstStep stores in s the values of step 0 of q, and the matrices that options select, given the actionValues of that step.
func storeFirstStep(q *mdp.Query, options SolveOptions, values, actionValues certificate.Intervals, s *report.Solution) {
	m := q.Model
	s.Horizon, s.Values, s.ErrorBound = new(q.Horizon), values.Mid, values.ToEnclosure().Radius
	addIntervals := func(field mdp.Field, entries certificate.Intervals) {
		addActionValues(s, field, func(*mdp.Model) ([][]float64, float64) {
			return xslices.SplitRows(slices.Clone(entries.Mid), m.Actions()), entries.ToEnclosure().Radius
		})
	}
	if options.Q && q.Horizon > 0 {
		addIntervals(mdp.FieldQ, actionValues)
	}
	if options.Advantage && q.Horizon > 0 {
		addIntervals(mdp.FieldAdvantage, certificate.SubtractIntervals(actionValues, values))
	}
}

// runHardInduction stores s.Policies, and returns the optimal values and Q-values of q at step 0. It stops early if ctx is done.
//
// Each policy is greedy on the midpoints of its step's Q intervals, and the value interval contains the interval of the greedy
// action. By induction it contains the value of s.Policies as well as V*, so the suboptimality gap is at most twice its radius.
func runHardInduction(ctx context.Context, q *mdp.Query, s *report.Solution) (values, actionValues certificate.Intervals) {
	m := q.Model
	s.Policies = make([][]int32, q.Horizon)
	values = certificate.NewDecimalIntervals(slices.Clone(q.TerminalValues))
	for step := q.Horizon - 1; step >= 0 && ctx.Err() == nil; step-- {
		actionValues = certificate.EncloseQ(m, values)
		values = certificate.EncloseMax(m, actionValues)
		s.Policies[step] = make([]int32, m.States())
		for state, value := range values.Mid {
			s.Policies[step][state] = int32(slices.Index(actionValues.Mid[state*m.Actions():][:m.Actions()], value))
		}
	}
	return values, actionValues
}

// runSoftInduction is runHardInduction for a model with a temperature. It stores s.StochasticPolicies.
// The value interval of each step is widened to contain the value of the policies too.
func runSoftInduction(ctx context.Context, q *mdp.Query, s *report.Solution) (values, actionValues certificate.Intervals) {
	m := q.Model
	s.StochasticPolicies = make([]mdp.Policy, q.Horizon)
	values = certificate.NewDecimalIntervals(slices.Clone(q.TerminalValues))
	for step := q.Horizon - 1; step >= 0 && ctx.Err() == nil; step-- {
		actionValues = certificate.EncloseQ(m, values)
		s.StochasticPolicies[step] = soft.ComputeSoftmax(m, actionValues.Mid)
		values = certificate.EncloseStateValues(m, nil, actionValues)
		policyValues := certificate.EncloseStateValues(m, s.StochasticPolicies[step], actionValues)
		for state, value := range values.Mid {
			values.Radius[state] = max(values.Radius[state], certificate.InflateBound(math.Abs(policyValues.Mid[state]-value)+policyValues.Radius[state]))
		}
	}
	return values, actionValues
}
