package oracle

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpOccupancy] = occupancyOp{} }

// occupancyOp expects d^π, and measures the error in the L1 norm.
type occupancyOp struct{ bellmanRounding }

func (occupancyOp) encloseAnswer(_ context.Context, _ *mdp.Query, src source) (intervals, error) {
	d, err := src.encloseOccupancy()
	return d.ToIntervals(), err
}

func (occupancyOp) computeExactAnswer(context.Context, *mdp.Query, *rational.Model) ([]*big.Rat, [][]int, error) {
	return nil, nil, nil
}

func (occupancyOp) checkReply(_ context.Context, c comparison) ([]check, error) {
	expected, err := c.source.encloseOccupancy()
	if err != nil {
		return nil, err
	}
	tol, actual := c.computeTolerances(nil, intervals{}), c.reply.numericFields[mdp.FieldOccupancy]
	l1Error := floats.Distance(actual, expected.Mid, 1)
	l1Check := tol.newMassCheck(WrongOccupancy, "occupancy", l1Error, expected.Radius+boundSumRounding(len(actual), l1Error), tol.Occupancy, "")
	l1Check.describeError = func() string {
		worstRowIndex := findMaxAbsIndex(floats.SubTo(make([]float64, len(actual)), actual, expected.Mid))
		return fmt.Sprintf("The occupancy has an L1 error of %.4g. %s", l1Error, describeMismatch(c.Model, mdp.FieldOccupancy, worstRowIndex, actual, expected.ToIntervals()))
	}
	return []check{tol.checkUnavailableMass(actual), l1Check}, nil
}

// newMassCheck returns a check of an occupancy, whose scale is its total mass of 1.
func (tol queryTolerances) newMassCheck(kind Kind, measurementKey string, absError, radius float64, limit Limit, message string) check {
	totalPrintError := 2 * float64(tol.model.States()*tol.model.Actions()) * tol.printError
	d := deviation{absError, radius, max(tol.getMassTolerance(), limit.Bound/100) + totalPrintError}
	return check{d, limit, kind, mdp.FieldOccupancy, measurementKey, 0, func() string { return message }}
}

// getMassTolerance returns the pass tolerance of an occupancy, relative to its total mass.
func (tol queryTolerances) getMassTolerance() float64 {
	return max(exactClaimTolerance, tol.passTolerance.minRelativeTolerance)
}

// boundSumRounding bounds the rounding error of a sum of termCount terms whose magnitudes sum to norm.
func boundSumRounding(termCount int, norm float64) float64 {
	return float64(termCount) * machineEpsilon * norm
}

// findMaxAbsIndex returns the index of the entry of v with the maximum absolute value.
func findMaxAbsIndex(v []float64) int { return floats.MaxIdx(xslices.Map(v, math.Abs)) }

// checkUnavailableMass checks that the occupancy d is 0 for every unavailable action.
func (tol queryTolerances) checkUnavailableMass(d []float64) check {
	unavailableMass := slices.Clone(d)
	for row := range d {
		if !tol.isUnavailable(mdp.FieldOccupancy, row) {
			unavailableMass[row] = 0
		}
	}
	row := findMaxAbsIndex(unavailableMass)
	return tol.newMassCheck(IllegalAction, "", math.Abs(unavailableMass[row]), 0, Limit{0, tol.Occupancy.Allowance},
		fmt.Sprintf("%s is %.4g, but the action is unavailable.", describeEntry(tol.model, mdp.FieldOccupancy, row), d[row]))
}
