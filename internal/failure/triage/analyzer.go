package triage

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/internal/experience/dispatch"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// An analyzer implements the steps of triage that depend on whether an op has a model.
type analyzer interface {
	// countExchange adds the failure e to the statistics of c.
	countExchange(ctx context.Context, c *Collector, e Exchange)

	// computeComplexity ranks the failure e as a counterexample; lower is simpler.
	computeComplexity(e Exchange) int

	// hasLargeError reports whether the failure e is far from its limit. Shrinking preserves this property.
	hasLargeError(e Exchange) bool

	// minimizeQuery calls isFailing on valid simplifications of q, each at most once, while hasBudget returns true.
	minimizeQuery(q *mdp.Query, c mdp.Contract, hasBudget func() bool, isFailing func(*mdp.Query) bool)

	// diagnoseFindings adds causes and messages to findings, which are shrunk and have the same op.
	diagnoseFindings(ctx context.Context, solver Solver, c mdp.Contract, findings []*Finding)
}

func selectAnalyzer(op mdp.Op) analyzer {
	if op.HasModel() {
		return modelAnalyzer{}
	}
	return experienceAnalyzer{dispatch.Select(op)}
}

type modelAnalyzer struct{}

func (modelAnalyzer) minimizeQuery(q *mdp.Query, c mdp.Contract, hasBudget func() bool, isFailing func(*mdp.Query) bool) {
	minimizeQuery(q, c.Accepts, hasBudget, isFailing)
}

// An experienceAnalyzer delegates shrinking and diagnosis to an op without a model.
type experienceAnalyzer struct{ op experience.Op }

func (experienceAnalyzer) countExchange(_ context.Context, c *Collector, e Exchange) {
	if e.Verdict == oracle.Fail {
		c.exceedsMaxTolerance.Store(true) // measure does not apply to these ops
	}
}

func (a experienceAnalyzer) computeComplexity(e Exchange) int {
	if a.hasLargeError(e) {
		return e.Query.CountTransitions()
	}
	return e.Query.CountTransitions() + 100
}

// hasLargeError excludes the errors of float32, which could otherwise mask a fault. Generated rewards are of the order of 1.
func (experienceAnalyzer) hasLargeError(e Exchange) bool {
	return e.AbsError > max(10*e.Limit.Total(), 0.01)
}

func (a experienceAnalyzer) minimizeQuery(q *mdp.Query, c mdp.Contract, hasBudget func() bool, isFailing func(*mdp.Query) bool) {
	s := newShrinker(q, c.Accepts, hasBudget, isFailing)
	a.op.ShrinkQuery(q, c, func(candidate *mdp.Query) bool {
		return hasBudget() && candidate.Validate() == nil && s.markVisited(candidate) && isFailing(candidate)
	})
}

func (a experienceAnalyzer) diagnoseFindings(ctx context.Context, solver Solver, c mdp.Contract, findings []*Finding) {
	convertExchange := func(e diagnose.Exchange) experience.Exchange {
		return experience.Exchange{Judgement: e.Judgement, Query: e.Query, Answer: e.Answer}
	}
	for _, f := range findings {
		if f.Diagnosis != nil { // no hypothesis models a nondeterministic solver
			continue
		}
		exchanges := xslices.Map(slices.Insert(f.samples, 0, f.Exchange.Exchange), convertExchange)
		diagnosis := a.op.DiagnoseFailures(ctx, c, exchanges, func(q *mdp.Query) (experience.Exchange, bool) {
			e, err := solver.SendWithShortTimeout(ctx, q)
			return convertExchange(e.Exchange), err == nil && e.Kind != oracle.Timeout
		})
		f.Causes, f.Diagnosis = diagnosis.Causes, diagnosis.Messages
	}
}
