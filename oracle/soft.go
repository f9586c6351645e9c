package oracle

import (
	"context"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file has what a model's temperature changes in the ops. docs/judging.md derives the bounds.

// softOp is an op on a model with a temperature. The embedded op reaches the soft operators
// through certificate.EncloseStateValues and the criterion of the model.
type softOp struct{ op }

func (softOp) computeExactAnswer(context.Context, *mdp.Query, *rational.Model) ([]*big.Rat, [][]int, error) {
	return nil, nil, rational.ErrIrrationalValues
}

// boundStepRounding adds one rounding for each action, since log-sum-exp may accumulate them one at a time.
func (softOp) boundStepRounding(q *mdp.Query, precision mdp.Precision, magnitude float64) (relativeBound, absoluteBound float64) {
	return boundRoundings(q, countRoundings(q)+float64(q.Model.Actions()), precision, magnitude)
}

func (s softOp) checkReply(ctx context.Context, c comparison) ([]check, error) {
	if c.reply.worstRows == nil {
		return s.op.checkReply(ctx, c)
	}
	rowCheck, err := s.checkRowSum(ctx, c)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.reply.worstRows, func(row policyRow) bool { return !row.isNormalizable() }) {
		c.reply.policy, c.reply.policies = nil, nil // the gap is undefined, but the other fields are still judged
	}
	checks, err := s.op.checkReply(ctx, c)
	return append(checks, rowCheck), err
}

// boundSoftTerm returns τ(1 + ln|A|), or 0 if m has no temperature. τ ln|A| bounds the regularization term,
// and a relative error x in a sum of exponentials is an absolute error of τx in a value.
func boundSoftTerm(m *mdp.Model) float64 {
	if !m.IsRegularized() {
		return 0
	}
	return m.Temperature() + m.BoundRegularizer()
}
