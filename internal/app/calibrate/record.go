package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// An answerRecord holds the measured errors of one answer, and the properties of its query that accepts can restrict.
type answerRecord struct {
	claimfit.Sample
	criterion        mdp.Criterion
	gamma, maxReward float64
	temperature      float64 // 0 without a regularizer
	stateCount       int
	query            *mdp.Query // nil with noFailure and more than maxStoredTransitionCount transitions
	claims           mdp.Claims // under which the query was sent
	failure          failureClass
}

// A failureClass is a kind of failure that no claim covers. A narrower accepts can exclude some classes.
type failureClass int

const (
	noFailure          failureClass = iota
	partialConvergence              // an error above the maximum tolerance, which an unconverged iteration explains
	solverError                     // an error reply or a crash
	invalidAnswer                   // NaN, an illegal action, a malformed reply, or any other error above the maximum tolerance
	nonconvergence                  // the status not_converged, or a timeout
	toleratedTimeout                // a timeout on an expensive case, which is inconclusive instead of failed
)

// classifyFailure returns the class of e, except for the classes that depend on the error magnitude.
func classifyFailure(e diagnose.Exchange) failureClass {
	switch {
	case e.GaveUp && e.Measured == nil || e.Kind == oracle.Timeout:
		return nonconvergence
	case e.Answer == nil && e.Verdict == oracle.Inconclusive && e.Message != "":
		return toleratedTimeout
	case e.Kind == oracle.Error || e.Kind == oracle.Crash:
		return solverError
	case e.Verdict == oracle.Fail && e.Measured == nil:
		return invalidAnswer
	}
	return noFailure
}

// isPartiallyConverged reports whether the values in e could be an unconverged iterate. Sweeps do not
// increase the Bellman residual, which is initially of the order of the rewards and the initial values.
func isPartiallyConverged(e diagnose.Exchange) bool {
	const maxInitialValue, residualMargin = 100, 4
	if !e.Query.Model.Criterion().HasActionValues() { // only a lower discount excludes partial convergence
		return false
	}
	if _, hasValues := e.Measured["values"]; !hasValues {
		return true
	}
	model, values, policy := e.Query.Model, e.Answer.Values, e.Query.Policy
	maxResidual := residualMargin * (model.Stats().MaxReward + model.BoundRegularizer() + maxInitialValue)
	if _, hasPolicy := e.Measured["policy"]; hasPolicy { // policy iteration may stop before its policy is greedy
		policy, _ = e.Answer.Policy.Policy(model) // the oracle has validated the policy
	}
	hasSmallResidual := func(backup []float64) bool { return floats.Distance(backup, values, math.Inf(1)) <= maxResidual }
	return certificate.ComputeMaxNorm(values) <= maxResidual/(1-model.Gamma()) &&
		(hasSmallResidual(reference.BackupOptimal(model, values)) || policy != nil && hasSmallResidual(reference.BackupPolicy(model, policy, values)))
}

// recordExchange measures e and returns its record. It appends the record to c.records unless the query was not sent.
func (c *calibrator) recordExchange(ctx context.Context, e diagnose.Exchange) answerRecord {
	const maxStoredTransitionCount = 5000
	model := e.Query.Model
	r := answerRecord{
		Op: e.Query.Op, criterion: model.Criterion(), gamma: model.Gamma(), maxReward: model.Stats().MaxReward, stateCount: model.States(),
		temperature: model.Temperature(), claims: c.contract.GetClaims(e.Query.Op), failure: classifyFailure(e),
	}
	if r.failure == noFailure {
		if e.Answer == nil {
			return r
		}
		r.Sample = claimfit.MeasureSample(ctx, e.Query, e.Answer, r.claims)
	}
	switch {
	case !r.ExceedsMaxTolerance:
	case e.GaveUp:
		r.failure = nonconvergence
	case isPartiallyConverged(e):
		r.failure = partialConvergence
	default:
		r.failure = invalidAnswer
	}
	if r.failure != noFailure || feasibility.CountTransitions(e.Query) <= maxStoredTransitionCount {
		r.query = e.Query
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records = append(c.records, r)
	return r
}

// selectRecords returns the elements of c.records that satisfy predicate.
func (c *calibrator) selectRecords(predicate func(answerRecord) bool) []answerRecord {
	return slices.DeleteFunc(slices.Clone(c.records), func(r answerRecord) bool { return !predicate(r) })
}
