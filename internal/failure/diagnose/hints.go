package diagnose

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	maxHintCount = 2

	// The limits on the sample of a large model's states.
	maxSampleStateCount      = 64
	minSampleStateCount      = 3
	maxSampleTransitionCount = 30_000

	// maxHintWork is the number of rows and transitions that the faults may read in total, besides twice those of the model.
	maxHintWork = 8_000_000
)

// ListHints returns a message for each of the first maxHintCount causes that failure supports. It is for a single answer,
// when there is no solver to run an experiment on. It returns nil unless failure.Verdict is [oracle.Fail]. The messages refer to options in syntax.
//
// It reads the model once to select a sample of states, and tests the hypotheses on that sample within a work budget.
func ListHints(ctx context.Context, failure Exchange, claims mdp.Claims, syntax option.Syntax) (messages []string) {
	if failure.Verdict != oracle.Fail || !failure.Query.Model.Criterion().HasActionValues() { // the fault models are faults of the backup
		return nil
	}
	if failure.Query.Op == mdp.OpFiniteHorizonOccupancy {
		return listVisitationHints(failure, claims)
	}
	o := newObservation(ctx, failure, claims, new(maxHintSweepWork))
	o.maxFixedPointWork = maxHintFixedPointWork
	if o.hasIncorrectValues() && computeNorm(o.values) == 0 {
		return []string{"Every value is 0. Perhaps the solver returns its initial values."}
	}
	if o.Query.Op == mdp.OpFiniteHorizon && o.Query.Horizon*o.Query.CountTransitions() > maxHintWork/100 {
		o.values = nil // each state depends on all others, so no sample applies
	} else if o.Query.Op != mdp.OpFiniteHorizon {
		o.states = o.sampleStates()
	}
	if message := o.describeUndeclaredTemperature(syntax); message != "" {
		return []string{message}
	}
	var ids []string
	addHint := func(id, message string) {
		if len(ids) < maxHintCount && !slices.Contains(ids, id) {
			ids, messages = append(ids, id), append(messages, message)
		}
	}
	budget := maxHintWork + 2*o.Query.CountTransitions()
	for _, eq := range []*equation{valueEquation, evaluationEquation, flowEquation, softPolicyEquation} {
		if ids != nil || !eq.appliesTo(o) || eq == softPolicyEquation && (!o.Query.IsRegularized() || !o.hasSoftPolicyFailure()) || eq == evaluationEquation && o.policy == nil {
			continue
		}
		if eq == evaluationEquation && o.Query.IsRegularized() && !o.hasIncorrectValues() { // any fault that ignores the policy would match
			continue
		}
		for _, fault := range o.listMatchingFaults(eq, &budget) {
			addHint(fault.Cause, formatFaultHint(fault, syntax))
			if eq == softPolicyEquation && o.policy.IsDeterministic() { // any fault that widens the action gaps would match too
				break
			}
		}
	}
	for _, h := range patternHypotheses {
		if ids == nil && !h.requiresMultipleAnswers && h.appliesTo(o.Query) && !o.isMalformed() && h.test(o) == evidenceSupporting {
			id, message := h.describeCause([]*observation{o}, []*observation{o})
			addHint(id, strings.Replace(message, "The solver ", "Perhaps the solver ", 1))
		}
	}
	if slices.Equal(ids, []string{"sweep"}) && o.testConstantOffset() == evidenceSupporting { // a span stopping rule has both effects
		addHint(describeConstantOffset([]*observation{o}, nil))
	}
	return messages
}

// formatFaultHint describes fault, with the option of a check that makes it the intended behavior, if there is one.
func formatFaultHint(fault faulty.Fault, syntax option.Syntax) string {
	description, regularizer, isOtherRegularizer := strings.Cut(fault.Description, "accepts.regularizer to ")
	switch {
	case isOtherRegularizer:
		description += syntax(option.Ref{Name: "regularizer", Value: regularizer})
	case fault.Cause == "hard-maximum":
		description += ". If that is intended, set " + syntax(option.Ref{Name: "temperature", Value: "0"})
	}
	return "Perhaps the solver " + description + "."
}

// sampleStates returns all states of a small model. Of a large model it returns the state with the largest residual,
// the state with the largest suboptimality gap, and evenly spaced states.
func (o *observation) sampleStates() []int {
	m := o.Query.Model
	stateCount := min(max(maxSampleTransitionCount*m.States()/o.Query.CountTransitions(), minSampleStateCount), maxSampleStateCount)
	if m.States() <= stateCount {
		return o.states
	}
	return slices.Concat([]int{o.findMaxResidualState(), o.Measured["policy"].State}, sampleEvenly(o.states, stateCount))
}

// findMaxResidualState returns the state in which o.values has the largest Bellman residual, or 0 if there are no values.
// It reads the rows directly, which is several times faster than an operator with faults.
func (o *observation) findMaxResidualState() (worstState int) {
	m, pi, v, maxResidual := o.Query.Model, o.Query.Policy, o.getGreedyValues(), 0.0
	if m.IsRegularized() && o.values != nil {
		return floats.MaxIdx(xslices.Map(o.computeResiduals(o.operator, pi), math.Abs))
	}
	for s, value := range o.values {
		maxQ, meanQ := math.Inf(-1), 0.0
		for a := range m.Actions() {
			successors, probs := m.Row(s, a)
			sum := 0.0
			for i, successor := range successors {
				sum += probs[i] * v[successor]
			}
			if q := m.Reward(s, a) + m.Gamma()*sum; pi != nil && pi[s][a] > 0 {
				meanQ += pi[s][a] * q
			} else if len(successors) > 0 {
				maxQ = max(maxQ, q)
			}
		}
		if pi == nil {
			meanQ = maxQ
		}
		if residual := math.Abs(meanQ - value); residual > maxResidual {
			maxResidual, worstState = residual, s
		}
	}
	return worstState
}

// listMatchingFaults returns the faults that reduce the residual of o in eq by the factor minResidualRatio. It subtracts its work from budget.
func (o *observation) listMatchingFaults(eq *equation, budget *int) (faults []faulty.Fault) {
	maxResidual := computeNorm(eq.computeResiduals(o, o.operator)) / minResidualRatio
	if maxResidual*minResidualRatio*o.magnitude <= o.roundingBound {
		return nil
	}
	firstStateObservation := new(*o)
	if len(o.states) < o.Query.Model.States() {
		firstStateObservation.states = o.states[:1] // which rejects most faults
	}
	for _, fault := range faulty.ListQueryFaults(o.Query) {
		if *budget <= 0 {
			break
		}
		if eq == softPolicyEquation && fault.PreservesSoftmax {
			continue
		}
		op := faulty.NewOperator(o.Query, fault)
		if computeNorm(eq.computeResiduals(firstStateObservation, op)) <= maxResidual && op.WorkDone()*len(o.states) <= 8**budget &&
			computeNorm(eq.computeResiduals(o, op)) <= min(maxResidual, max(maxResidual/minResidualRatio, (2*o.Measured["values"].Total()+o.roundingBound)/o.magnitude)) {
			faults = append(faults, fault)
		}
		*budget -= op.WorkDone()
	}
	return faults
}
