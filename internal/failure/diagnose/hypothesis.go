package diagnose

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// An evidence is the result of testing one hypothesis on one observation.
type evidence int

const (
	evidenceNeutral    evidence = iota // the hypothesis predicts no difference from a correct solver
	evidenceConsistent                 // the hypothesis predicts a failure, but not the answer's numeric output
	evidenceSupporting                 // the hypothesis predicts the incorrect answer
	evidenceRefuting                   // the hypothesis predicts a different answer
)

func toEvidence(isPredicted bool) evidence {
	if isPredicted {
		return evidenceSupporting
	}
	return evidenceRefuting
}

func (e evidence) isExplained() bool { return e == evidenceSupporting || e == evidenceConsistent }

// A describer returns the cause id and the message of a hypothesis, given its supporting observations and all observations.
// An empty message rejects the hypothesis.
type describer func(supports, observations []*observation) (id, message string)

func newFixedDescriber(id, message string) describer {
	return func(_, _ []*observation) (string, string) { return id, message }
}

// A hypothesis is a candidate cause that predicts a property of incorrect answers.
type hypothesis struct {
	test          func(*observation) evidence
	describeCause describer

	// generateProbes, if not nil, returns the only queries that can confirm the hypothesis.
	generateProbes func(probeGenerator) []*mdp.Query

	isModelSensitive bool // the fault depends on the model's structure, so the neighbors of a failure can confirm it too
	isComposable     bool // the test uses only the observation's operators, so it applies on top of confirmed faults
	isFallback       bool // the hypothesis is consistent with almost any failure, so it is tested only if no other is confirmed

	// requiresMultipleAnswers is true if one answer can support the hypothesis by coincidence, as when the test reads only actions.
	requiresMultipleAnswers bool
	requiresHardMaximum     bool // the test has no meaning for a model with a temperature
}

func (h hypothesis) appliesTo(q *mdp.Query) bool { return !h.requiresHardMaximum || !q.IsRegularized() }

// An evidenceSummary groups observations by their evidence for one hypothesis.
type evidenceSummary struct {
	supports                        []*observation
	explainedCount, refutationCount int
}

// maxRefutationRatio is the largest fraction of the non-neutral evidence that may refute a cause. Rounding, ties and
// the solver's tolerance can invalidate individual predictions of the actual cause.
const maxRefutationRatio = 1.0 / 9

func isRejected(refutationCount, explainedCount int) bool {
	return float64(refutationCount) > maxRefutationRatio*float64(refutationCount+explainedCount)
}

func (s evidenceSummary) isRejected() bool { return isRejected(s.refutationCount, s.explainedCount) }

// summarizeEvidence tests h on observations, until their refutations reject it.
func (h hypothesis) summarizeEvidence(observations []*observation) (summary evidenceSummary) {
	for _, o := range observations {
		e := h.test(o)
		if e.isExplained() {
			summary.explainedCount++
		}
		if e == evidenceSupporting {
			summary.supports = append(summary.supports, o)
		}
		if e == evidenceRefuting {
			if summary.refutationCount++; isRejected(summary.refutationCount, len(observations)-summary.refutationCount) {
				break
			}
		}
	}
	return summary
}

// A patternSearch tests patternHypotheses on the observations of one experiment.
type patternSearch struct {
	experiment          *Experiment
	generator           probeGenerator
	model               *solverModel   // nil unless it has a fault
	observations        []*observation // the counterexamples come first
	counterexampleCount int
}

// findCauses returns the cause of all failures, the causes of the unexplained counterexamples, and the cause of the run's remaining failures.
// neighborhoods holds, for each counterexample, indices of s.observations.
func (s patternSearch) findCauses(ctx context.Context, neighborhoods [][]int) (causes []Cause) {
	unexplainedObservations := s.observations
	analyzeSample := func(sample []*observation) {
		cause, h := s.findCause(ctx, sample)
		if h != nil && !slices.ContainsFunc(causes, func(c Cause) bool { return c.ID == cause.ID }) {
			causes = append(causes, cause)
			unexplainedObservations = filter(unexplainedObservations, func(o *observation) bool { return !o.isFailure() || !h.test(o).isExplained() })
		}
	}
	analyzeSample(s.observations)
	for _, indices := range neighborhoods {
		if slices.Contains(unexplainedObservations, s.observations[indices[0]]) {
			analyzeSample(xslices.Map(indices, func(i int) *observation { return s.observations[i] }))
		}
	}
	if causes != nil {
		analyzeSample(filter(unexplainedObservations, func(o *observation) bool { return o.origin == fromRun }))
	}
	return causes
}

// findCause returns the first hypothesis that the probes confirm, and that explains nearly as many failures of sample as any other.
// bestHypothesis is nil if there is none.
func (s patternSearch) findCause(ctx context.Context, sample []*observation) (bestCause Cause, bestHypothesis *hypothesis) {
	const (
		minConfirmationCount = 2   // of probes
		minScoreRatio        = 1.1 // at which a less specific hypothesis is preferred
	)
	failures, bestScore := filter(sample, func(o *observation) bool { return o.isFailure() && o.Measured != nil && !o.isMalformed() }), 0
	for _, h := range patternHypotheses {
		if s.model != nil && !h.isComposable || h.isFallback && bestHypothesis != nil || !h.appliesTo(s.observations[0].Query) {
			continue
		}
		summary := h.summarizeEvidence(failures)
		if summary.isRejected() || summary.explainedCount == 0 || 3*summary.explainedCount < len(failures) {
			continue
		}
		probes := s.selectProbes(ctx, h, sample)
		probeSummary := h.summarizeEvidence(probes)
		score := summary.explainedCount + max(len(summary.supports), min(len(probeSummary.supports), summary.explainedCount))
		if probeSummary.isRejected() || len(probeSummary.supports) < minConfirmationCount || float64(score) < minScoreRatio*float64(bestScore) {
			continue
		}
		supports, observations := summary.supports, s.observations
		if h.generateProbes != nil {
			supports, observations = probeSummary.supports, probes
		} else if !h.isModelSensitive {
			supports = probeSummary.supports
		}
		var cause Cause
		if cause.ID, cause.Message = h.describeCause(supports, observations); cause.Message == "" {
			continue
		}
		for i, o := range s.observations[:s.counterexampleCount] {
			if o.isFailure() && o.Measured != nil && !o.isMalformed() && h.test(o).isExplained() {
				cause.ExplainedIndices = append(cause.ExplainedIndices, i)
			}
		}
		bestCause, bestHypothesis, bestScore = cause, &h, score
	}
	return bestCause, bestHypothesis
}

// selectProbes returns the observations that can confirm h as the cause of the failures of sample.
func (s patternSearch) selectProbes(ctx context.Context, h hypothesis, sample []*observation) []*observation {
	switch {
	case h.generateProbes != nil:
		probes := s.experiment.sendProbes(ctx, h.generateProbes(s.generator), fromGeneric)
		if s.model != nil {
			return s.model.subtractFaults(probes)
		}
		return probes
	case h.isModelSensitive:
		return filter(sample, func(o *observation) bool { return o.origin != fromRun })
	}
	return filter(s.observations, func(o *observation) bool { return o.origin == fromGeneric })
}
