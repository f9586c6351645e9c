package estimate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A condition is a property of a rollout that a failure may require.
type condition struct {
	description     string
	keyword         string // the convention that excludes such rollouts, if any
	isPresent       func(*mdp.Rollout) bool
	removeCondition func(*mutableRollout)
}

func newFlagCondition(description, keyword string, conditionFlags flags, clearFlags func(flags) flags) condition {
	return condition{
		description, keyword,
		func(r *mdp.Rollout) bool {
			return hasStep(r, func(f flags) bool { return f&conditionFlags == conditionFlags })
		},
		func(m *mutableRollout) { m.editSteps(func(s *step) { s.flags = clearFlags(s.flags) }) },
	}
}

func newParameterCondition(name string, value float64, getParameter func(*mdp.Rollout) *float64) condition {
	return condition{
		fmt.Sprintf("%s = %v", name, value), "",
		func(r *mdp.Rollout) bool { return *getParameter(r) == value },
		func(m *mutableRollout) { *getParameter(&m.Rollout) = 0.8 },
	}
}

// clearRedundantTruncation returns terminated if f is bothFlags, and otherwise f.
func clearRedundantTruncation(f flags) flags {
	if f == bothFlags {
		return terminated
	}
	return f
}

func getGamma(r *mdp.Rollout) *float64  { return &r.Gamma }
func getLambda(r *mdp.Rollout) *float64 { return &r.Lambda }

var conditions = []condition{
	newFlagCondition("a step with both flags", noBothFlagsKeyword, bothFlags, clearRedundantTruncation),
	newFlagCondition("a truncated step", noTruncationKeyword, truncated, func(f flags) flags { return f &^ truncated }),
	newFlagCondition("a terminated step", "", terminated, func(f flags) flags { return f &^ terminated }),
	newFlagCondition("a masked row", "", masked, func(f flags) flags { return f &^ masked }),
	newParameterCondition("γ", 0, getGamma), newParameterCondition("γ", 1, getGamma),
	newParameterCondition("λ", 0, getLambda), newParameterCondition("λ", 1, getLambda),
	{"a rollout of one row", "", func(r *mdp.Rollout) bool { return r.CountRows() == 1 }, func(m *mutableRollout) {
		for b, column := range m.columns {
			m.columns[b] = append([]step{{reward: 1, value: 1, ratio: 1}}, column...)
		}
	}},
	{"a rollout of one column", "", func(r *mdp.Rollout) bool { return r.CountColumns() == 1 }, func(m *mutableRollout) { m.columns = append(m.columns, slices.Clone(m.columns[0])) }},
	{"several columns", "", func(r *mdp.Rollout) bool { return r.CountColumns() > 1 }, func(m *mutableRollout) { m.columns = m.columns[:1] }},
}

// isPassing sends m, and reports whether the estimator passes. It returns false if the conventions exclude m.
func (e *experiment) isPassing(m *mutableRollout) bool {
	r := m.buildRollout(e.Conventions.Layout)
	if e.Conventions.DescribeRefusal(r) != "" {
		return false
	}
	o, isAnswered := e.observeRollout(r)
	return isAnswered && o.Verdict == oracle.Pass
}

// describeConditions states what the failure requires: each condition that every failed probe has, and without which the counterexample passes.
func (e *experiment) describeConditions() (messages []string) {
	failures := e.selectProbes(func(o observation) bool { return o.Kind == e.failure.Kind })
	var descriptions, keywords []string
	for _, c := range conditions {
		if !c.isPresent(e.failure.rollout) || slices.ContainsFunc(failures, func(o observation) bool { return !c.isPresent(o.rollout) }) {
			continue
		}
		m := newMutableRollout(e.failure.rollout)
		if c.removeCondition(&m); e.isPassing(&m) {
			descriptions, keywords = append(descriptions, c.description), append(keywords, c.keyword)
		}
	}
	if rowCount := e.failure.rollout.CountRows(); rowCount > 4 && !slices.ContainsFunc(failures, func(o observation) bool { return o.rollout.CountRows() < rowCount }) {
		descriptions = append(descriptions, fmt.Sprintf("a long rollout: the shortest found has %d rows", rowCount))
	}
	if descriptions != nil {
		messages = append(messages, "The failure needs "+strings.Join(descriptions, ", and ")+"."+formatKeywordAdvice(keywords))
	} else {
		messages = append(messages, fmt.Sprintf("No cause was confirmed. The estimator also fails %d of %d new rollouts.", len(failures), len(e.probes)))
	}
	return append(messages, e.describeError()...)
}

// describeError reports an error of the counterexample that is small enough for a tolerance, or else an output that is correct on every probe.
func (e *experiment) describeError() []string {
	const (
		maxFloat32Error  = 1e-5
		maxRelativeError = 2e-3
	)
	if !e.failure.hasMeasurements() {
		return nil
	}
	r := e.failure.rollout
	expected, zeros := simulateEstimator(r), r.NewMatrix()
	relativeError := e.failure.AbsError / max(computeMaxError(r, expected.Advantages, zeros), computeMaxError(r, expected.Returns, zeros))
	if relativeError < maxRelativeError {
		message := fmt.Sprintf("The error is %.1g of the largest output. If the estimator drops small weights or rounds its outputs, declare relative.", relativeError)
		if relativeError < maxFloat32Error && e.claims.Precision != mdp.Float32 {
			message += ` If it computes in float32, declare precision="float32".`
		}
		return []string{message}
	}
	for _, output := range mdp.OpEstimate.Outputs() {
		isIncorrect := func(o observation) bool {
			measurement, isMeasured := o.Measured[string(output.Field)]
			return !isMeasured || measurement.Error > measurement.Total()
		}
		if !isIncorrect(e.failure) && !slices.ContainsFunc(e.probes, isIncorrect) {
			return []string{fmt.Sprintf("The %s are correct, also on %d new rollouts.", output.Field, len(e.probes))}
		}
	}
	return nil
}
