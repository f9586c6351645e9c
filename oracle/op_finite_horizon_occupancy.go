package oracle

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpFiniteHorizonOccupancy] = finiteHorizonOccupancyOp{} }

// finiteHorizonOccupancyOp expects Σ γ^t Pr(S_t = s, A_t = a) over t < H, or its sums by state, and measures the error in the L1 norm.
type finiteHorizonOccupancyOp struct{}

func (finiteHorizonOccupancyOp) encloseAnswer(_ context.Context, _ *mdp.Query, src source) (intervals, error) {
	return src.encloseFiniteHorizonOccupancy()
}

// cacheFiniteHorizonOccupancy returns a function that encloses the answer to q on its first call.
func cacheFiniteHorizonOccupancy(ctx context.Context, q *mdp.Query) func() (intervals, error) {
	return sync.OnceValues(func() (intervals, error) {
		return certificate.EncloseFiniteHorizonOccupancy(ctx, q)
	})
}

// computeExactAnswer returns the occupancy in row-major order.
func (finiteHorizonOccupancyOp) computeExactAnswer(ctx context.Context, q *mdp.Query, m *rational.Model) ([]*big.Rat, [][]int, error) {
	policies := xslices.Map(q.Policies, rational.NewPolicy)
	if q.Policies == nil {
		policies = slices.Repeat([]Matrix{rational.NewQueryPolicy(q)}, q.Horizon)
	}
	d, err := m.ComputeFiniteHorizonOccupancy(ctx, policies, rational.NewDistribution(q.Start))
	return slices.Concat(d...), nil, err
}

// boundStepRounding bounds the error of one step of the forward recursion, relative to its mass. It is independent of the rewards.
func (finiteHorizonOccupancyOp) boundStepRounding(q *mdp.Query, precision mdp.Precision, _ float64) (relativeBound, absoluteBound float64) {
	return bellmanRounding{}.boundStepRounding(q, precision, 0)
}

// computeLimits returns the limit that docs/visitation.md derives: the mass of stepCount steps, each with the relative error of stepCount steps.
func (op finiteHorizonOccupancyOp) computeLimits(q *mdp.Query, claims mdp.Claims, _ criterion.Horizon, _ certificate.Range) Limits {
	m := q.Model
	relativeError, _ := op.boundStepRounding(q, claims.Precision, 0)
	stepCount := 1 / max(certificate.ComputeOneMinusGamma(m)-relativeError, 0)
	if q.Policies != nil || m.Gamma() == 1 { // otherwise a solver may subtract two occupancies of the infinite horizon
		stepCount = min(stepCount, float64(q.Horizon+1))
	}
	noLimit, printError := Limit{Bound: math.Inf(1)}, 2*float64(m.States()*m.Actions())*claims.PrintError
	return Limits{Values: noLimit, Policy: noLimit, Occupancy: Limit{0, stepCount*math.Expm1(stepCount*relativeError) + printError}}
}

func (finiteHorizonOccupancyOp) checkReply(_ context.Context, c comparison) (checks []check, err error) {
	expected, err := c.source.encloseFiniteHorizonOccupancy()
	if err != nil {
		return nil, err
	}
	m, tol, actual := c.Model, c.computeTolerances(nil, intervals{}), c.reply.numericFields[mdp.FieldOccupancy]
	describeIndex := func(row int) string { return describeEntry(m, mdp.FieldOccupancy, row) }
	if len(actual) == len(expected.Mid) {
		checks = append(checks, tol.checkUnavailableMass(actual))
	} else {
		expected = sumOverActions(expected, m.Actions())
		describeIndex = func(s int) string { return "The occupancy of state " + m.StateName(s) }
	}
	l1Error := floats.Distance(actual, expected.Mid, 1)
	radius := certificate.InflateBound(floats.Sum(expected.Radius) + boundSumRounding(len(actual), l1Error))
	l1Check := tol.newMassCheck(WrongOccupancy, "occupancy", l1Error, radius, tol.Occupancy, "")
	l1Check.tolerance += tol.getMassTolerance() * max(floats.Sum(expected.Mid)-1, 0) // newMassCheck assumes a total mass of 1
	l1Check.describeError = func() string {
		i := findMaxAbsIndex(floats.SubTo(make([]float64, len(actual)), actual, expected.Mid))
		return fmt.Sprintf("The occupancy has an L1 error of %.4g. %s: %s.", l1Error, describeIndex(i), formatMismatch(actual[i], expected.Mid[i], expected.Radius[i]))
	}
	return append(checks, l1Check), nil
}

// sumOverActions encloses the sum of each actionCount consecutive entries of d, which are nonnegative.
func sumOverActions(d intervals, actionCount int) intervals {
	sums := certificate.NewPointIntervals(make([]float64, len(d.Mid)/actionCount))
	for row, mass := range d.Mid {
		sums.Mid[row/actionCount] += mass
		sums.Radius[row/actionCount] += d.Radius[row] + boundSumRounding(actionCount, mass)
	}
	return sums
}

// readFiniteHorizonOccupancy reads a states × actions matrix, or one number for each state. JSON decoding makes each such number a row.
func (r *replyReader) readFiniteHorizonOccupancy(rows [][]float64) []float64 {
	m := r.model
	isVector := len(rows) > 0 && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != 1 })
	switch {
	case isVector && m.Actions() > 1:
		return xslices.Map(r.readVector(slices.Concat(rows...), true), clampMass)
	case len(rows) > 0 && len(rows[0]) == m.States() && len(rows) != m.Actions() && describeShapeError(r.field, rows, m.States(), m.Actions()) != "":
		r.recordFailure(BadReply, "occupancy is %d × %d, but must be states × actions, %d × %d, or have one number for each state. If it has a row for each step t, sum the rows with the weights γ^t.",
			len(rows), m.States(), m.States(), m.Actions())
	}
	return r.readMatrix(rows, true)
}
