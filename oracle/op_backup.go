package oracle

import (
	"context"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpBackup] = backupOp{} }

// backupOp expects T^π v, or T* v without a policy.
type backupOp struct{ bellmanRounding }

func (backupOp) encloseAnswer(_ context.Context, q *mdp.Query, _ source) (intervals, error) {
	return certificate.EncloseBackup(q.Model, q.Policy, certificate.NewDecimalIntervals(q.Values)), nil
}

func (backupOp) computeExactAnswer(_ context.Context, q *mdp.Query, m *rational.Model) (v []*big.Rat, optimalActions [][]int, err error) {
	inputValues := rational.ToDecimals(q.Values)
	if q.Policy == nil {
		optimalActions = m.Greedy(inputValues)
	}
	return m.Backup(rational.NewQueryPolicy(q), inputValues), optimalActions, nil
}

func (op backupOp) checkReply(ctx context.Context, c comparison) ([]check, error) {
	expected, err := op.encloseAnswer(ctx, c.Query, c.source)
	inputValues := certificate.NewDecimalIntervals(c.Values)
	computeScale := newStateScale(c.Model, c.Policy, expected, certificate.EncloseQ(c.Model, inputValues), inputValues)
	return []check{c.computeTolerances(c.Values, intervals{}).checkEntries(mdp.FieldValues, c.reply.numericFields[mdp.FieldValues], expected, computeScale)}, err
}
