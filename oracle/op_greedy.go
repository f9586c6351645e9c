package oracle

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpGreedy] = greedyOp{} }

// greedyOp expects a policy π with T^π v = T* v. The suboptimality gap is T* v − T^π v.
type greedyOp struct{ backupOp }

func (greedyOp) checkReply(_ context.Context, c comparison) ([]check, error) {
	inputValues := certificate.NewDecimalIntervals(c.Values)
	q := certificate.EncloseQ(c.Model, inputValues)
	maxQ := certificate.EncloseStateValues(c.Model, nil, q)
	gap := certificate.SubtractIntervals(maxQ, certificate.EncloseStateValues(c.Model, c.reply.policy, q))
	return []check{c.computeTolerances(c.Values, intervals{}).checkGap(mdp.FieldPolicy, gap, newStateScale(c.Model, nil, maxQ, q, inputValues))}, nil
}
