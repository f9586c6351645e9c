package oracle

import (
	"context"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// An op computes the expected answer to the valid queries of one [mdp.Op], and checks replies against it.
// A new op, with any scalar inputs, needs only its own file in this package.
type op interface {
	// checkReply compares each field of c.reply with its expected value. It is also called with
	// the trivial reply, which has only the values, the occupancy or the policy.
	checkReply(ctx context.Context, c comparison) ([]check, error)

	// encloseAnswer returns the expected values or, for an op that returns only an occupancy, the occupancy in row-major order.
	encloseAnswer(ctx context.Context, q *mdp.Query, src source) (intervals, error)

	// computeExactAnswer returns the expected values and every optimal action. Either is nil if the op has none.
	computeExactAnswer(ctx context.Context, q *mdp.Query, m *rational.Model) (v []*big.Rat, optimalActions [][]int, err error)

	// boundStepRounding bounds the rounding error of one step of a correct solver that computes in precision:
	// relative to a value, and in the unit of the rewards. magnitude bounds a reward plus a value.
	// An op whose step is r + γPv under a maximum or a policy embeds [bellmanRounding].
	boundStepRounding(q *mdp.Query, precision mdp.Precision, magnitude float64) (relativeBound, absoluteBound float64)
}

// A limitOp is an op whose errors do not accumulate as under a contraction, so that it replaces [computeLimits].
type limitOp interface {
	computeLimits(q *mdp.Query, claims mdp.Claims, horizon criterion.Horizon, valueNorm certificate.Range) Limits
}

// opRegistry is the registry of ops. Each file op_<name>.go adds one entry.
var opRegistry = map[mdp.Op]op{}

// criterionOps replaces opRegistry for a criterion whose answers are not fixed points of a Bellman operator.
var criterionOps = map[mdp.Criterion]op{}

// selectOp returns the op that answers and checks q.
func selectOp(q *mdp.Query) op {
	if criterionOp, ok := criterionOps[q.Model.Criterion()]; ok {
		return criterionOp
	}
	if q.IsRegularized() {
		return softOp{opRegistry[q.Op]}
	}
	return opRegistry[q.Op]
}
