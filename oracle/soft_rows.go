package oracle

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file judges the row sums of a soft policy. A solver that computes exp((Q − V)/τ) returns rows that sum to
// exp((TV − V)/τ), so τ |ln sum| is a Bellman residual, to which the solver's claims and the rounding error bound apply.

// A policyRow is a row of a returned soft policy that does not sum to 1.
type policyRow struct {
	field mdp.Field
	sum   float64
}

// isNormalizable is false if the exponentials of the row have underflowed to 0, or overflowed.
func (row policyRow) isNormalizable() bool { return row.sum > 0 && !math.IsInf(row.sum, 1) }

// normalizeSoftPolicy returns a copy of pi in which each nonnegative row sums to 1, or is uniform if it cannot be
// normalized. It records each state's largest |ln sum| in r.worstRows. Decision.Policy rejects the other rows.
func (r *replyReader) normalizeSoftPolicy(pi mdp.Policy) mdp.Policy {
	if r.worstRows == nil {
		r.worstRows = slices.Repeat([]policyRow{{r.field, 1}}, len(pi))
	}
	normalizedPolicy := mdp.Uniform(r.model)
	for s, probabilities := range pi {
		row := policyRow{field: r.field}
		for a, probability := range probabilities {
			if r.model.Available(s, a) {
				row.sum += probability
			}
		}
		if math.IsNaN(row.sum) || slices.ContainsFunc(probabilities, func(p float64) bool { return p < 0 }) {
			normalizedPolicy[s] = probabilities
			continue
		}
		if math.Abs(math.Log(row.sum)) > math.Abs(math.Log(r.worstRows[s].sum)) {
			r.worstRows[s] = row
		}
		if row.isNormalizable() {
			normalizedPolicy[s] = xslices.Map(probabilities, func(p float64) float64 { return p / row.sum })
		}
	}
	return normalizedPolicy
}

// checkRowSum checks τ |ln sum| of c.reply.worstRows. Values within a bound of V* have a residual of at most twice that bound.
func (s softOp) checkRowSum(ctx context.Context, c comparison) (check, error) {
	const minLogRange = 80 // exp(x) is positive and finite for |x| ≤ minLogRange, even in float32
	m, rows := c.Model, c.reply.worstRows
	v, err := s.encloseAnswer(ctx, c.Query, c.source)
	if err != nil {
		return check{}, err
	}
	tol := c.computeTolerances(slices.Concat(c.Vectors(mdp.KindValue)...), v)
	limit := tol.Values
	if c.claims.Values == mdp.None || c.claims.Values == mdp.UpToConstant {
		limit.Bound = tol.Policy.Bound
	}
	limit = limit.scaleBy(2)
	limit.Allowance += boundPolicyPrintError(c.Query, c.claims, c.horizon, 0)

	printTolerance := -m.Temperature() * math.Log1p(-min(float64(m.Actions())*c.claims.PrintError, 0.5))
	computeScale := newStateScale(m, nil, v, certificate.EncloseQ(m, v), v)
	state, d := findWorstDeviation(len(rows), limit, func(state int) deviation {
		if rows[state].isNormalizable() {
			return deviation{absError: m.Temperature() * math.Abs(math.Log(rows[state].sum))}
		}
		d := deviation{absError: m.Temperature() * minLogRange}
		if d.absError <= limit.Total() {
			d.radius = math.Inf(1)
		}
		return d
	}, func(state int) float64 {
		return tol.passTolerance.computeAllowedExcess(computeScale(state), limit.Bound) + printTolerance
	})
	row := rows[state]
	return check{d, limit, BadReply, row.field, "", state, func() string {
		return fmt.Sprintf("In %s, the probabilities of state %s sum to %.7g, not 1, which as exp((Q − V)/τ) is an error of at least %.4g in V.",
			row.field, m.StateName(state), row.sum, d.absError)
	}}, nil
}
