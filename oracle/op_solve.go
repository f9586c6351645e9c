package oracle

import (
	"context"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpSolve] = solveOp{} }

// solveOp expects the fixed point of the Bellman operator, and a policy with those values.
type solveOp struct{ bellmanRounding }

func (solveOp) encloseAnswer(_ context.Context, _ *mdp.Query, src source) (intervals, error) {
	return src.encloseValues()
}

func (solveOp) computeExactAnswer(ctx context.Context, q *mdp.Query, m *rational.Model) ([]*big.Rat, [][]int, error) {
	return computeExactValues(ctx, m, rational.NewQueryPolicy(q))
}

func (solveOp) checkReply(_ context.Context, c comparison) (checks []check, err error) {
	v, err := c.source.encloseValues()
	if err != nil {
		return nil, err
	}
	m, tol := c.Model, c.computeTolerances(nil, v)
	encloseQ := sync.OnceValue(func() intervals { return certificate.EncloseQ(m, v) }) // computed lazily, on first use
	computeStateScale := func(s int) float64 { return newStateScale(m, c.Policy, v, encloseQ(), v)(s) }
	if c.start != nil {
		return c.checkFromStart(tol, v, computeStateScale)
	}
	checkField := tol.checkEntries
	if c.claims.Values == mdp.UpToConstant {
		checkField = tol.checkSpan
	}
	if actual := c.reply.numericFields[mdp.FieldValues]; actual != nil {
		checks = append(checks, checkField(mdp.FieldValues, actual, v, computeStateScale))
	}
	if c.reply.policy != nil {
		gap, err := c.source.encloseGap(c.reply.policy)
		if err != nil {
			return nil, err
		}
		checks = append(checks, tol.checkGap(mdp.FieldPolicy, gap, computeStateScale))
	}
	if actual := c.reply.numericFields[mdp.FieldQ]; actual != nil {
		checks = append(checks, checkField(mdp.FieldQ, replaceNulls(actual, encloseQ()), encloseQ(), newActionScale(m, encloseQ(), v)))
	}
	if actual := c.reply.numericFields[mdp.FieldAdvantage]; actual != nil {
		checks = append(checks, tol.checkAdvantage(actual, encloseQ(), v, computeStateScale))
	}
	return checks, nil
}

// checkAdvantage compares actual with q − v. It doubles tol.Values and tol.printError, since q and v each have an error.
func (tol queryTolerances) checkAdvantage(actual []float64, q, v intervals, computeStateScale scaleFunc) check {
	m, expected := tol.model, certificate.SubtractIntervals(q, v)
	actual = replaceNulls(actual, expected)
	for row := range actual {
		if math.IsInf(v.Mid[row/m.Actions()], 0) { // Q − V is undefined
			actual[row] = expected.Mid[row]
		}
	}
	tol.Values = tol.Values.scaleBy(2)
	tol.printError *= 2
	stateScales := xslices.Map(xslices.ListIndices(m.States()), computeStateScale) // cached, since each call iterates over the actions
	return tol.checkEntries(mdp.FieldAdvantage, actual, expected, func(row int) float64 {
		return newActionScale(m, q, v)(row) + stateScales[row/m.Actions()]
	})
}

// replaceNulls returns a copy of actual in which NaN is replaced by an infinite entry of expected,
// since JSON encoders write null for an infinity.
func replaceNulls(actual []float64, expected intervals) []float64 {
	actual = slices.Clone(actual)
	for i, x := range actual {
		if math.IsNaN(x) && math.IsInf(expected.Mid[i], 0) {
			actual[i] = expected.Mid[i]
		}
	}
	return actual
}
