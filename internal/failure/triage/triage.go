// Package triage converts the failures of a run to findings. It groups the failures by signature, reproduces one failure
// of each group in a new solver instance, shrinks it to a minimal counterexample, and diagnoses the counterexamples.
package triage

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/mdpconform/mdpconform/internal/base/subprocess"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// An Exchange is a [diagnose.Exchange] with the state of the solver instance that answered it.
type Exchange struct {
	diagnose.Exchange
	History []*mdp.Query // the queries that the same instance received earlier
	Log     string
}

// A Solver is the solver under test. An error from any method means that it can answer no more queries.
type Solver interface {
	// SendQuery sends q to the current instance, and judges the answer.
	SendQuery(ctx context.Context, q *mdp.Query) (Exchange, error)

	// SendWithShortTimeout is SendQuery with a timeout derived from the maximum response time so far.
	SendWithShortTimeout(ctx context.Context, q *mdp.Query) (Exchange, error)

	// Replay starts a new instance, and sends it history and then q.
	Replay(ctx context.Context, history []*mdp.Query, q *mdp.Query) (Exchange, error)
}

// A queryFunc sends q to the solver, and judges the answer.
type queryFunc = func(ctx context.Context, q *mdp.Query) (Exchange, error)

// A Finding is a group of failures with one cause. Its Exchange is their minimal counterexample.
type Finding struct {
	Exchange
	Signature   string
	Case        string // the name of the case from which the counterexample was shrunk
	CaseIndices []int  // the indices of the failed cases, in ascending order
	Causes      []string
	Diagnosis   []string
	CallCount   int // the number of solver calls that reproduced and shrank the counterexample

	samples    []diagnose.Exchange // other failures of the same op on small models
	isStateful bool                // the failure needs History

	requiredFeatures string // of a timeout, from describeScaleDependence or describeRequiredFeatures
}

// BuildFindings returns the findings for the failures that were added to c, the largest group first.
func (c *Collector) BuildFindings(ctx context.Context, solver Solver) (findings []Finding) {
	for _, b := range c.buckets {
		slices.Sort(b.caseIndices)
	}
	slices.SortFunc(c.buckets, func(a, b *bucket) int {
		return cmp.Or(cmp.Compare(len(b.caseIndices), len(a.caseIndices)), cmp.Compare(a.caseIndices[0], b.caseIndices[0]))
	})
	bucketFindings := xslices.Map(c.buckets, func(b *bucket) *Finding {
		return c.buildFinding(ctx, solver, b, shrinkTimeout/time.Duration(min(len(c.buckets), maxTimeoutDivisor)))
	})
	for _, op := range mdp.ListAllOps() {
		// No hypothesis models a solver that keeps state between calls.
		opFindings := slices.DeleteFunc(slices.Clone(bucketFindings), func(f *Finding) bool { return f.Query == nil || f.Query.Op != op || f.isStateful || f.Causes != nil })
		if len(opFindings) > 0 {
			selectAnalyzer(op).diagnoseFindings(ctx, solver, c.Contract, opFindings)
		}
	}
	for _, f := range bucketFindings {
		if i := slices.IndexFunc(findings, f.hasSameCause); i < 0 {
			findings = append(findings, *f)
		} else {
			findings[i].CaseIndices = slices.Sorted(slices.Values(slices.Concat(findings[i].CaseIndices, f.CaseIndices)))
		}
	}
	return findings
}

// hasSameCause reports whether the causes of f include a bug and are among those of otherFinding for the same op, or whether both have the same counterexample.
// Two errors with different messages remain separate.
func (f Finding) hasSameCause(otherFinding Finding) bool {
	isOwnCause := func(id string) bool { return !slices.Contains(otherFinding.Causes, id) }
	return (f.Kind != oracle.Error || otherFinding.Kind != oracle.Error) && slices.ContainsFunc(f.Causes, diagnose.IsBug) && !slices.ContainsFunc(f.Causes, isOwnCause) && f.Query.Op == otherFinding.Query.Op ||
		f.Query != nil && f.Message == otherFinding.Message && reflect.DeepEqual(f.Query, otherFinding.Query)
}

// buildFinding reproduces and shrinks the simplest failure of b, for at most timeout of solver time.
func (c *Collector) buildFinding(ctx context.Context, solver Solver, b *bucket, timeout time.Duration) *Finding {
	failure := b.simplestFailure
	if failure.Kind == oracle.Timeout && failure.Query != nil && len(failure.History) == 0 && c.SendWithMinTimeout != nil {
		return new(c.explainTimeout(ctx, solver, Finding{Exchange: failure.Exchange, Signature: b.signature, Case: failure.Case, CaseIndices: b.caseIndices}))
	}
	r := &reproducer{solver: solver, contract: c.Contract, smallestFailure: failure.Exchange, timer: subprocess.StartTimer(ctx, timeout, c.RootPIDs...)}
	defer r.timer.Stop()
	var messages []string
	// The runner has confirmed a timeout by a retry, and each further attempt would take the full timeout.
	if failure.Query != nil && failure.Kind != oracle.Timeout {
		messages = r.reproduceAndShrink(ctx)
	}
	f := &Finding{Exchange: r.smallestFailure, Signature: b.signature, Case: failure.Case, CaseIndices: b.caseIndices, Diagnosis: messages, CallCount: r.callCount}
	if f.isStateful = len(f.History) > 0; f.isStateful {
		f.Diagnosis = append(f.Diagnosis, fmt.Sprintf("The failure occurs only after earlier requests (%d here), so the solver keeps state between calls.", len(f.History)))
	}
	for _, sample := range b.smallModelFailures {
		if f.Query != nil && sample.Query.Op == f.Query.Op {
			f.samples = append(f.samples, sample.Exchange.Exchange)
		}
	}
	return f
}
