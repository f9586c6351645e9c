package oracle

import (
	"context"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpFiniteHorizon] = finiteHorizonOp{} }

// finiteHorizonOp expects the values at step 0. It checks the sequence of policies by its suboptimality gap at step 0.
type finiteHorizonOp struct{ bellmanRounding }

func (finiteHorizonOp) encloseAnswer(ctx context.Context, q *mdp.Query, _ source) (intervals, error) {
	v, _ := runBackwardInduction(ctx, q, nil)
	return v, ctx.Err()
}

func (finiteHorizonOp) computeExactAnswer(_ context.Context, q *mdp.Query, m *rational.Model) ([]*big.Rat, [][]int, error) {
	return m.SolveFiniteHorizon(q.Horizon, rational.ToDecimals(q.TerminalValues)), nil, nil
}

func (finiteHorizonOp) checkReply(ctx context.Context, c comparison) ([]check, error) {
	m, tol := c.Model, c.computeTolerances(c.TerminalValues, intervals{})
	optimalValues, nextValues := runBackwardInduction(ctx, c.Query, nil)
	computeScale := newStateScale(m, nil, optimalValues, certificate.EncloseQ(m, nextValues), nextValues)
	var checks []check
	if actual := c.reply.numericFields[mdp.FieldValues]; actual != nil {
		checks = append(checks, tol.checkEntries(mdp.FieldValues, actual, optimalValues, computeScale))
	}
	if c.reply.policies != nil {
		policyValues, _ := runBackwardInduction(ctx, c.Query, c.reply.policies)
		checks = append(checks, tol.checkGap(mdp.FieldPolicies, certificate.SubtractIntervals(optimalValues, policyValues), computeScale))
	}
	return checks, ctx.Err()
}

// runBackwardInduction returns the values at steps 0 and 1 under policies[t] at each step t,
// or the optimal values if policies is nil.
func runBackwardInduction(ctx context.Context, q *mdp.Query, policies []mdp.Policy) (values, nextValues intervals) {
	values = certificate.NewDecimalIntervals(q.TerminalValues)
	nextValues = values
	for t := q.Horizon - 1; t >= 0 && ctx.Err() == nil; t-- {
		nextValues = values
		values = certificate.EncloseBackup(q.Model, xslices.GetOrZero(policies, t), nextValues)
	}
	return values, nextValues
}
