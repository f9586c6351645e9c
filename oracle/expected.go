package oracle

import (
	"context"
	"errors"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

var errInsufficientAccuracy = errors.New("the expected answer could not be certified to a relative error of 1e-7")

// An ExpectedAnswer is the correct answer to a query, with error bounds.
type ExpectedAnswer struct {
	// Numbers holds the values or, for an op that returns only an occupancy, the occupancy in row-major order.
	// Numbers[i] has only its certified digits, and an absolute error of at most ErrorBounds[i].
	Numbers, ErrorBounds []float64

	query *mdp.Query
}

// Wanted returns the expected answer to a valid query. It returns an error if it cannot certify a relative error of 1e-7.
func Wanted(ctx context.Context, q *mdp.Query) (expected ExpectedAnswer, err error) {
	const (
		targetRelativeError = 1e-11
		maxRelativeError    = 1e-7
	)
	var v intervals
	for _, src := range listSources(ctx, q, nil) {
		if v, err = selectOp(q).encloseAnswer(ctx, q, src); err != nil {
			return expected, err
		}
		if hasRelativeAccuracy(q.Model, v, targetRelativeError) {
			break
		}
	}
	if !hasRelativeAccuracy(q.Model, v, maxRelativeError) && !(v.ToEnclosure().Radius <= targetRelativeError*certificate.ComputeMaxNorm(v.Mid)) {
		return expected, errInsufficientAccuracy
	}
	expected.query = q
	for i, mid := range v.Mid {
		expected.Numbers = append(expected.Numbers, roundToShortest(mid, v.Radius[i]))
		expected.ErrorBounds = append(expected.ErrorBounds, 2*v.Radius[i])
	}
	return expected, nil
}

// GetField returns the expected field for key, which is "values", "gain", "q", "advantage", "occupancy" or "objective", or nil if
// the query does not determine it. A matrix is in row-major order, with −Inf for an unavailable action.
func (e ExpectedAnswer) GetField(key string) (numbers, errorBounds []float64) {
	q, field := e.query, mdp.Field(key)
	v, mainField := intervals{Mid: e.Numbers, Radius: e.ErrorBounds}, q.Model.Criterion().GetValueField()
	if q.Op.Output(mdp.FieldOccupancy) == mdp.Required {
		mainField = mdp.FieldOccupancy
	}
	switch {
	case field == mdp.FieldQ && q.Op.Input(mdp.FieldValues) != mdp.Unused:
		v = certificate.EncloseQ(q.Model, certificate.NewDecimalIntervals(q.Values))
	case field == mdp.FieldQ && q.Op.IsIterative() && mainField == mdp.FieldValues:
		v = certificate.EncloseQ(q.Model, v)
	case field == mdp.FieldAdvantage && q.Output(field) != mdp.Unused:
		v = certificate.EncloseAdvantage(q.Model, v)
	case field == mdp.FieldObjective && q.Op.Output(field) != mdp.Unused:
		v = certificate.EncloseExpectation(q.Start, v)
	case field != mainField:
		return nil, nil
	}
	return v.Mid, v.Radius
}

// WantedExactly returns the expected values of a valid query as rationals, and every optimal
// action of each state. Either is nil if q.Op has none. For finite_horizon_occupancy, values is the occupancy in row-major order.
func WantedExactly(ctx context.Context, q *mdp.Query) (values []*big.Rat, optimalActions [][]int, err error) {
	return selectOp(q).computeExactAnswer(ctx, q, rational.NewModel(q.Model))
}

// hasRelativeAccuracy reports whether each radius of v is at most tolerance times its entry, or times the minimum scale of m.
func hasRelativeAccuracy(m *mdp.Model, v intervals, tolerance float64) bool {
	minScale := getMinScale(m)
	for i, mid := range v.Mid {
		if !(v.Radius[i] <= tolerance*max(math.Abs(mid), minScale)) {
			return false
		}
	}
	return true
}
