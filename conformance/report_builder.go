package conformance

import (
	"slices"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/internal/suite/casename"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// maxListedCaseCount bounds the memory of a run. A case with index ≥ maxListedCaseCount is listed
// in [Report.Cases] only if it failed, was inconclusive, was declined, or was required and not sent.
const maxListedCaseCount = 10_000

// A reportBuilder accumulates case outcomes into a report.
type reportBuilder struct {
	report        *Report
	knownPatterns casename.PatternIndex // parallel to report.Known
	onlyPatterns  casename.PatternIndex // parallel to report.Selections
}

func newReportBuilder(contract mdp.Contract, plan Plan, opts Options) *reportBuilder {
	report := &Report{
		Solver: contract, Profile: opts.Profile, Groups: map[string]Counts{}, Coverage: newCoverage(contract, plan),
		Theorems: xslices.Map(plan.Theorems, func(theorem Theorem) Theorem { return theorem.Add(Theorem{}) }),
		Findings: []Finding{}, Failures: []Failure{}, Cases: []Result{},
	}
	if opts.Profile == Quick { // the bins require large cases
		report.Coverage.Bins = nil
	}
	for _, pattern := range opts.Known {
		report.Known = append(report.Known, KnownEntry{Pattern: pattern, Kinds: opts.KnownKinds[pattern]})
	}
	for _, pattern := range opts.Only {
		report.Selections = append(report.Selections, Match{Pattern: pattern})
	}
	return &reportBuilder{report, casename.NewPatternIndex(opts.Known), casename.NewPatternIndex(opts.Only)}
}

// registerCase counts caseName for each matching pattern. It reports whether
// Options.Only selects the case, and whether Options.Known matches it.
func (b *reportBuilder) registerCase(caseName string) (isSelected, matchesKnown bool) {
	onlyIndices, knownIndices := b.onlyPatterns.FindMatches(caseName), b.knownPatterns.FindMatches(caseName)
	for _, i := range onlyIndices {
		b.report.Selections[i].Planned++
	}
	for _, i := range knownIndices {
		b.report.Known[i].Planned++
	}
	return len(onlyIndices) > 0 || b.report.Selections == nil, len(knownIndices) > 0
}

// recordOutcome adds outcome to the report, and reports whether it is a known failure.
func (b *reportBuilder) recordOutcome(outcome caseOutcome) (isKnown bool) {
	report, result := b.report, outcome.toResult()
	for _, i := range b.knownPatterns.FindMatches(outcome.Name) {
		result.Known = report.Known[i].recordResult(result) || result.Known
	}
	counts, group := result.Counts(), casename.GetGroup(outcome.Name)
	report.Summary = report.Summary.Add(counts)
	report.Groups[group] = report.Groups[group].Add(counts)
	for _, i := range b.onlyPatterns.FindMatches(outcome.Name) {
		report.Selections[i].mergeCounts(Match{Counts: counts})
	}
	for _, e := range outcome.exchanges {
		report.Coverage.recordExchange(report.Solver, e)
	}
	if i := slices.IndexFunc(report.Theorems, func(theorem Theorem) bool { return theorem.Name == outcome.Theorem }); i >= 0 {
		report.Theorems[i] = report.Theorems[i].Add(Theorem{
			Held: toCount(outcome.theoremVerdict == oracle.Pass), Violated: toCount(outcome.theoremVerdict == oracle.Fail),
		})
	}
	if outcome.caseIndex < maxListedCaseCount || result.NotSent || counts.Fail+counts.Inconclusive+counts.GaveUp > 0 {
		report.Cases = append(report.Cases, result)
	}
	if result.Verdict == oracle.Fail {
		report.Failures = append(report.Failures, Failure{Result: result})
	}
	return result.Known
}

// convertFinding converts a finding of package triage to its public form.
func convertFinding(triageFinding triage.Finding) Finding {
	finding := Finding{
		Kind: triageFinding.Kind, Signature: triageFinding.Signature, Case: triageFinding.Case, Count: len(triageFinding.CaseIndices), Members: triageFinding.CaseIndices,
		Message: triageFinding.Message, Causes: append([]string{}, triageFinding.Causes...), Diagnosis: triageFinding.Diagnosis,
		Log: triageFinding.Log, Answer: triageFinding.Answer, ShrinkCalls: triageFinding.CallCount,
	}
	if q := triageFinding.Query; q != nil {
		finding.Op = q.Op
		finding.Example = &fixtures.Fixture{About: triageFinding.Message, Source: "Found by the case " + triageFinding.Case, Query: q, Before: triageFinding.History}
		finding.Expected = triage.ComputeExpected(q)
	}
	return finding
}
