package theorem

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// An answerTheorem relates the float64 answers to several queries, each with the radius that the claims imply.
// It needs no model in interval arithmetic, so it suits any criterion and regularizer.
type answerTheorem struct {
	name       string
	checkTrial func(*answerTrial)
	features   []feature // the theorem applies to a solver that supports any of features
}

// An answerTrial is the check of one answerTheorem on one instance.
type answerTrial struct {
	trial
	instance
	contract       mdp.Contract
	isFeasible     func(*mdp.Query, mdp.Contract) bool // whether a query may be sent
	sendQuery      conformance.QueryFunc
	answerCount    int
	isInconclusive bool
}

// listAnswerChecks returns the check of each of answerTheorems, on instances with γ ≤ maxGamma, for a solver with contract c.
// The judgement of a check is zero if an answer was unusable or no answer was used.
func listAnswerChecks(answerTheorems []answerTheorem, c mdp.Contract, maxGamma float64, isFeasible func(*mdp.Query, mdp.Contract) bool) []generate.Theorem {
	const maxStateCount = 4
	return xslices.Map(answerTheorems, func(th answerTheorem) generate.Theorem {
		checkSolver := func(seed int, sendQuery conformance.QueryFunc) oracle.Judgement {
			t := &answerTrial{contract: c, isFeasible: isFeasible, sendQuery: sendQuery}
			t.instance = generate.DrawExample(seed, theorem{maxStateCount: maxStateCount, maxGamma: 1}.newInstanceGenerator(c, maxGamma))
			switch th.checkTrial(t); {
			case t.violation != "":
				return oracle.NewFailure(oracle.Theorem, "The theorem %s is violated: %s. Instance: %#v.", th.name, t.violation, t.instance)
			case t.isInconclusive || t.answerCount == 0:
				return oracle.Judgement{}
			}
			return oracle.Judgement{Verdict: oracle.Pass}
		}
		return generate.Theorem{Name: th.name, Applies: slices.ContainsFunc(th.features, func(f feature) bool { return f.isSupportedBy(c) }), Check: checkSolver}
	})
}

// requestAnswer returns the solver's answer to q with its limits, or nil if the solver does not support f on q or its reply is unusable.
func (t *answerTrial) requestAnswer(f feature, q *mdp.Query) (*mdp.Answer, oracle.Limits) {
	if !f.isSupportedBy(t.contract) || !t.isFeasible(q, t.contract) {
		return nil, oracle.Limits{}
	}
	answer, judgement := t.sendQuery(q)
	if judgement.Verdict != oracle.Pass && judgement.Kind != oracle.WrongValues && judgement.Kind != oracle.WrongPolicy {
		t.isInconclusive = true
		return nil, oracle.Limits{}
	}
	t.answerCount++
	return answer, computeLimits(q, t.contract.GetClaims(q.Op), nil)
}

// requestPolicy is requestAnswer for the policy, and the bound on its suboptimality gap.
func (t *answerTrial) requestPolicy(f feature, q *mdp.Query) (pi mdp.Policy, gapBound interval) {
	answer, limits := t.requestAnswer(f, q)
	if answer == nil {
		return nil, gapBound
	}
	pi, err := answer.Policy.Policy(q.Model)
	t.isInconclusive = t.isInconclusive || err != nil // the rows of a soft policy need not be normalized
	return pi, newInterval(limits.Policy.Total(), 0)
}

// newFixedPointQuery returns the query for the values of pi in m, or for the optimal values if pi is nil.
func newFixedPointQuery(m *mdp.Model, pi mdp.Policy) *mdp.Query {
	if pi == nil {
		return &mdp.Query{Op: mdp.OpSolve, Model: m}
	}
	return &mdp.Query{Op: mdp.OpEvaluate, Model: m, Policy: pi}
}

// computeValues returns the values of q, from the solver if it answers and otherwise from the oracle. The radius includes inputError.
func (t *answerTrial) computeValues(q *mdp.Query, inputError float64) vector {
	if answer, limits := t.requestAnswer(feature{op: q.Op}, q); answer != nil {
		return newIntervalVector(answer.GetValues(q.Model), limits.Values.Total()+inputError)
	}
	return certifyValues(q, inputError)
}

// certifyValues returns the oracle's values for q or, for a fixed number of backups, those of the reference. The radius includes inputError.
func certifyValues(q *mdp.Query, inputError float64) vector {
	if q.Op.IsIterative() {
		v, err := oracle.Certify(context.Background(), q, 0)
		panicOnError(err)
		return newIntervalVector(v.Values, v.ErrorBound+inputError)
	}
	v := q.Vectors(mdp.KindValue)[0]
	for range max(q.Horizon, 1) {
		inputError += boundReferenceError(q.Model, v)
		v = applyReferenceBackup(q.Model, q.Policy, v)
	}
	return newIntervalVector(v, inputError)
}

// applyReferenceBackup returns T^π v, or T* v if pi is nil.
func applyReferenceBackup(m *mdp.Model, pi mdp.Policy, v []float64) []float64 {
	if pi == nil {
		return reference.BackupOptimal(m, v)
	}
	return reference.BackupPolicy(m, pi, v)
}

// boundReferenceError bounds the rounding error of one step of the reference from v, in a model of an instance.
// The step has fewer than 100 roundings.
func boundReferenceError(m *mdp.Model, v []float64) float64 {
	return 100 * ulp * (m.Stats().MaxReward + m.Temperature() + m.BoundRegularizer() + certificate.ComputeMaxNorm(v))
}
