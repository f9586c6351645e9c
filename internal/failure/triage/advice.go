package triage

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/oracle"
)

// CountExchange adds e to the statistics of the run if it is a failure. Call it for every exchange.
func (c *Collector) CountExchange(ctx context.Context, e Exchange) {
	if e.Verdict == oracle.Fail {
		selectAnalyzer(e.Query.Op).countExchange(ctx, c, e)
	}
}

func (modelAnalyzer) countExchange(ctx context.Context, c *Collector, e Exchange) {
	if !c.exceedsMaxTolerance.Load() && claimfit.MeasureSample(ctx, e.Query, e.Answer, c.Contract.GetClaims(e.Query.Op)).ExceedsMaxTolerance {
		c.exceedsMaxTolerance.Store(true)
	}
}

// FormatAdvice returns a message that recommends measure if a tolerance could explain findings, and "" otherwise.
// The message suggests no claims and no accepts, since the size of an error does not distinguish a tolerance from a bug.
func (c *Collector) FormatAdvice(findings []Finding) string {
	isBug := func(f Finding) bool { return f.Query == nil || slices.ContainsFunc(f.Causes, diagnose.IsBug) }
	if findings == nil || c.exceedsMaxTolerance.Load() || slices.ContainsFunc(findings, isBug) {
		return ""
	}
	return `Errors of this size can come from a tolerance or from a bug. "measure" tests which, and suggests claims only for a tolerance.`
}
