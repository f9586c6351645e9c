package theorem

import (
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A trial is the check of one theorem on one instance, in the arithmetic of one implementation.
type trial struct {
	*implementation
	m                                                *intervalModel
	pi, secondPolicy                                 vector
	startDistribution, secondStartDistribution, u, v vector
	rng                                              *rand.Rand

	violation string // describes the first violated statement
}

// runTrial checks th on inst using impl. It describes the first violated statement, or returns "".
func (th theorem) runTrial(impl *implementation, inst instance) (violation string) {
	m := impl.toIntervalModel(inst.model)
	t := &trial{
		implementation: impl, m: m, pi: impl.convertPolicy(m, inst.policy), secondPolicy: impl.convertPolicy(m, inst.secondPolicy),
		startDistribution: impl.toDistribution(inst.startDistribution), secondStartDistribution: impl.toDistribution(inst.secondStartDistribution),
		u: xslices.Map(inst.u, impl.parseDecimal), v: xslices.Map(inst.v, impl.parseDecimal),
		rng: rand.New(rand.NewPCG(inst.seed, 0)),
	}
	th.checkTrial(t)
	return t.violation
}

// checkSolver checks th on inst using the answers of a solver with contract c. The judgement is
// inconclusive if an answer was unusable or no answer was used.
func (th theorem) checkSolver(inst instance, c mdp.Contract, sendQuery conformance.QueryFunc) oracle.Judgement {
	client := &solverClient{contract: c, sendQuery: sendQuery}
	switch violation := th.runTrial(client.toImplementation(), inst); {
	case violation != "":
		return oracle.NewFailure(oracle.Theorem, "The theorem %s is violated: %s. Instance: %#v.", th.name, violation, inst)
	case client.isInconclusive || client.answerCount == 0:
		return oracle.Judgement{}
	}
	return oracle.Judgement{Verdict: oracle.Pass}
}

// drawVector returns entryCount random multiples of max|r|/8 in [−max|r|, max|r|].
func (t *trial) drawVector(entryCount int) vector {
	stepSize := t.m.listRewards().computeSupNorm().dropRadius().div(newInteger(8))
	return xslices.Map(make(vector, entryCount), func(interval) interval { return stepSize.mul(newInteger(t.rng.Int64N(17) - 8)).dropRadius() })
}

// computeFixedPoint returns V^π, or V* if pi is nil.
func (t *trial) computeFixedPoint(pi vector) vector {
	if pi == nil {
		return t.computeOptimalValues(t.m)
	}
	return t.evaluatePolicy(t.m, pi)
}
