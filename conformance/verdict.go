package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/experience/dispatch"
	"github.com/mdpconform/mdpconform/oracle"
)

// Verdict returns the verdict of the run, which is pass, fail or inconclusive, and the reason.
func (r *Report) Verdict() (oracle.Verdict, string) {
	counts := r.Summary
	if counts.Fail > counts.Known {
		return oracle.Fail, r.describeFailure()
	}
	if r.ListStaleEntries() != nil {
		return oracle.Fail, "The list of known failures has stale entries."
	}
	if reason := r.describeInconclusive(); reason != "" {
		return oracle.Inconclusive, reason
	}
	return oracle.Pass, r.describePass()
}

// describeFailure returns the reason of a run with a failure that is not known.
func (r *Report) describeFailure() string {
	counts := r.Summary
	message := fmt.Sprintf("The solver does not conform: %d of %d cases failed", counts.Fail-counts.Known, counts.Total()-counts.Unsupported)
	if r.Profile == Quick {
		message += " in the quick profile"
	}
	if r.StoppedEarly {
		message += ", and the run stopped early"
	}
	return message + "."
}

// describeInconclusive returns the reason why a run without failures is inconclusive, or "" if it passes.
func (r *Report) describeInconclusive() string {
	const maxInconclusiveRatio = 0.05
	counts, inconclusiveBins, selectionErrors := r.Summary, r.Coverage.ListInconclusiveBins(), r.listSelectionErrors()
	judgedCount := counts.Pass - counts.Vacuous + counts.Fail
	hasManyInconclusive := float64(counts.Inconclusive) > maxInconclusiveRatio*float64(judgedCount+counts.Inconclusive)
	switch featureErr := r.Coverage.checkFeatures(counts.Total(), r.Profile == Quick && r.Selections == nil); {
	case r.Partial != "":
		return "No case failed, but the run is partial."
	case selectionErrors != nil && judgedCount == 0:
		return "No case was judged: " + summarizeList(selectionErrors) + "."
	case selectionErrors != nil:
		return "No case failed, but " + summarizeList(selectionErrors) + "."
	case len(inconclusiveBins) > 0:
		return fmt.Sprintf("No case failed, but no case was decided in the coverage bin %s. %s", summarizeList(inconclusiveBins), r.formatInconclusiveAdvice())
	case counts.GaveUp > 0:
		return fmt.Sprintf("No case failed, but the solver declined or did not finish %d of the cases inside its accepts. %s", counts.GaveUp, r.formatInconclusiveAdvice())
	case hasManyInconclusive && r.Solver.HasOnlyExperienceOps():
		first := r.Cases[slices.IndexFunc(r.Cases, func(result Result) bool { return result.Verdict == oracle.Inconclusive })]
		return fmt.Sprintf("No case failed, but %d of %d cases are inconclusive. %s", counts.Inconclusive, judgedCount+counts.Inconclusive, first.Message)
	case featureErr != nil:
		return fmt.Sprintf("No case failed, but %v.", featureErr)
	case judgedCount == 0 && counts.Vacuous > 0:
		return "No case was judged: on these cases a trivial answer also satisfies the claims."
	case judgedCount == 0:
		return "No case was judged. Check the case selection, and the solver's ops, claims and accepts."
	case hasManyInconclusive:
		return fmt.Sprintf("No case failed, but %d of %d cases are inconclusive, which exceeds 5%%. "+
			"Lower gamma_max, or compute in float64.", counts.Inconclusive, judgedCount+counts.Inconclusive)
	}
	return ""
}

// formatInconclusiveAdvice returns advice for the most frequent cause of inconclusive cases.
func (r *Report) formatInconclusiveAdvice() string {
	abortedCount, roundingLimitedCount := 0, 0
	for _, result := range r.Cases {
		if result.GaveUp || result.Verdict == oracle.Inconclusive && result.Measured == nil {
			abortedCount++
		} else if result.Verdict == oracle.Inconclusive {
			roundingLimitedCount++
		}
	}
	switch {
	case roundingLimitedCount > abortedCount:
		return "The rounding error bound is too large to detect a fault: lower gamma_max, or compute in float64."
	case abortedCount+r.Summary.GaveUp > 0:
		return "Raise the solver's iteration limit or the timeout, or narrow its accepts (gamma_max, max_states)."
	}
	return "A trivial answer would also pass: tighten the claims."
}

// listSelectionErrors describes each pattern of Options.Only and each required case that caused no query.
func (r *Report) listSelectionErrors() (messages []string) {
	for _, selection := range r.Selections {
		if selection.Planned == 0 {
			messages = append(messages, fmt.Sprintf("the pattern %q matches no case", selection.Pattern))
		} else if selection.Counts.Unsupported-selection.Counts.GaveUp == selection.Planned {
			messages = append(messages, fmt.Sprintf("the pattern %q matches only cases that the solver does not accept", selection.Pattern))
		}
	}
	for _, result := range r.Cases {
		if result.NotSent {
			messages = append(messages, fmt.Sprintf("the case %q was not sent, since %s", result.Case, result.Message))
		} else if result.IsUndecided {
			messages = append(messages, fmt.Sprintf("the required case %q is inconclusive", result.Case))
		}
	}
	return messages
}

// describePass returns the reason of a pass, which states its coverage.
func (r *Report) describePass() string {
	switch {
	case r.Summary.Known > 0 && r.Profile == Quick:
		return "No case of the quick profile failed except the known failures."
	case r.Summary.Known > 0:
		return "No case failed except the known failures."
	}
	if r.Solver.HasOnlyExperienceOps() && r.Profile == Quick {
		return r.describeExperiencePass() + " The quick profile omits the large cases."
	} else if r.Solver.HasOnlyExperienceOps() {
		return r.describeExperiencePass()
	}
	return strings.TrimSpace(r.describeModelPass() + " " + r.describeExperiencePass())
}

// describeExperiencePass states what the pass means for each op without a model that has a decided case.
func (r *Report) describeExperiencePass() string {
	var sentences []string
	for _, op := range dispatch.SelectDeclared(r.Solver) {
		featureNames := op.ListFeatures(r.Solver)
		isDecided := func(f Feature) bool { return f.DecidedCount > 0 && slices.Contains(featureNames, f.Name) }
		if r.Solver.HasOnlyExperienceOps() || slices.ContainsFunc(r.Coverage.Features, isDecided) {
			sentences = append(sentences, op.DescribePass(r.Solver))
		}
	}
	return strings.Join(sentences, " ")
}

func (r *Report) describeModelPass() string {
	message := "The solver conforms on these cases"
	if untestedCount, region := r.Coverage.countUntestedBins(), r.Coverage.Decided; r.Profile == Quick {
		message += " of the quick profile"
		if region != nil {
			message += ": " + region.String()
		}
		if featureNames := r.Coverage.listUntestedFeatures(); featureNames != nil {
			message += "; no case had " + strings.Join(featureNames, ", ")
		}
	} else if untestedCount > 0 {
		message += fmt.Sprintf(", which leave %d of %d coverage bins untested", untestedCount, len(r.Coverage.Bins))
	} else if r.Coverage.Bins != nil && region != nil {
		message = fmt.Sprintf("The solver conforms on models of up to %s, at %s", formatStateRange(Range{region.States.Max, region.States.Max}), region.formatCriterion())
	}
	if r.Summary.Inconclusive > 0 {
		message += fmt.Sprintf("; inconclusive cases: %d", r.Summary.Inconclusive)
	}
	if r.Solver.Accepts.IsRegularized() {
		message += fmt.Sprintf(". The regularizer is %s", r.Solver.Accepts.Regularizer)
	}
	return strings.TrimSpace(message + ". " + criterion.DescribeClass(r.Solver.Accepts.WithDefaults()))
}
