package diagnose

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	// maxMissingAnswerCount is the number of crashes and timeouts after which an experiment sends no more probes.
	maxMissingAnswerCount = 2

	// maxFailureCount is the number of failures of the run that an experiment analyzes, besides the counterexamples.
	maxFailureCount = 12
)

// An Experiment tests hypotheses by sending probes, which are new queries, to one solver. Its work is
// bounded by the number and the size of its queries, and by a budget for iterations, so its result is deterministic.
type Experiment struct {
	Contract mdp.Contract

	// SendQuery returns false if the solver can answer no more queries.
	SendQuery func(ctx context.Context, q *mdp.Query) (Exchange, bool)

	missingAnswerCount int
	sweepBudget        int
}

// FindCauses returns the causes that the answers to probes confirm, given the minimal counterexamples and
// other failures on small models. counterexamples must not be empty, and all queries must have the same op.
func (e *Experiment) FindCauses(ctx context.Context, counterexamples, failures []Exchange) (causes []Cause) {
	if counterexamples[0].Query.Op == mdp.OpFiniteHorizonOccupancy {
		return e.findVisitationCauses(ctx, counterexamples)
	}
	e.sweepBudget = maxExperimentSweepWork
	generator := probeGenerator{contract: e.Contract, op: counterexamples[0].Query.Op}
	generator.isEpisodicOnly = slices.ContainsFunc(counterexamples, func(x Exchange) bool { return x.Kind == oracle.Timeout })
	if slices.ContainsFunc(counterexamples, isErrorReply) {
		var isCallable bool
		if causes, isCallable = e.findSizeCause(ctx, &generator, counterexamples); !isCallable && !slices.ContainsFunc(counterexamples, hasMeasuredAnswer) {
			return causes
		}
	}
	observations := xslices.Map(slices.Concat(counterexamples, sampleEvenly(failures, maxFailureCount)), func(x Exchange) *observation {
		return newObservation(ctx, x, e.Contract.GetClaims(generator.op), &e.sweepBudget)
	})
	if generator.isRegularized() && slices.ContainsFunc(counterexamples, func(x Exchange) bool { return x.Kind == oracle.Timeout }) {
		// An iteration that never converges on NaN may exhaust maxMissingAnswerCount on the other probes.
		if causes = e.findRangeCauses(ctx, generator, observations[:len(counterexamples)]); causes != nil {
			return causes
		}
	}
	var neighborhoods [][]int // for each counterexample, its index in observations and those of its neighbors
	for i, o := range observations[:min(len(observations), len(counterexamples)+2)] {
		startIndex := len(observations)
		observations = append(observations, e.sendProbes(ctx, listNeighbors(o.Exchange), fromNeighbor)...)
		if i < len(counterexamples) {
			neighborhoods = append(neighborhoods, append([]int{i}, xslices.ListIndices(len(observations))[startIndex:]...))
		}
	}
	observations = append(observations, e.sendProbes(ctx, generator.generateGenericProbes(), fromGeneric)...)

	if slices.ContainsFunc(counterexamples, hasActionOutOfRange) {
		for _, o := range observations {
			o.policy = nil // the legal policies are a biased sample, as when actions are counted from 1
		}
	}
	if fault, isConfirmed := e.findUndeclaredRegularization(ctx, generator, filter(observations, func(o *observation) bool { return o.origin == fromRun })); isConfirmed {
		return append(causes, listUndeclaredCauses(fault, observations, len(counterexamples))...)
	}
	model := fitSolverModel(observations)
	faultCauses := model.listCauses(observations[:len(counterexamples)])
	search := patternSearch{experiment: e, generator: generator, observations: observations, counterexampleCount: len(counterexamples)}
	if faultCauses != nil {
		search.model, search.observations = &model, model.subtractFaults(observations)
	}
	if generator.isRegularized() {
		faultCauses = append(faultCauses, e.findRangeCauses(ctx, generator, observations[:len(counterexamples)])...)
	}
	return slices.Concat(causes, faultCauses, search.findCauses(ctx, neighborhoods))
}

// hasActionOutOfRange reports whether the answer of e has an illegal action although every action is available.
func hasActionOutOfRange(e Exchange) bool {
	return e.Kind == oracle.IllegalAction && !e.Query.Model.Stats().HasUnavailableActions
}

func isErrorReply(e Exchange) bool      { return e.Kind == oracle.Error }
func hasMeasuredAnswer(e Exchange) bool { return e.Measured != nil }

// sendProbes sends each of probes that e.Contract accepts.
func (e *Experiment) sendProbes(ctx context.Context, probes []*mdp.Query, origin origin) (observations []*observation) {
	for _, q := range probes {
		if e.missingAnswerCount >= maxMissingAnswerCount || oracle.Refusal(ctx, e.Contract, q) != "" {
			continue
		}
		exchange, ok := e.SendQuery(ctx, q)
		if !ok {
			e.missingAnswerCount = maxMissingAnswerCount
			break
		}
		if exchange.Kind == oracle.Crash || exchange.Kind == oracle.Timeout {
			e.missingAnswerCount++
		}
		o := newObservation(ctx, exchange, e.Contract.GetClaims(q.Op), &e.sweepBudget)
		o.origin = origin
		observations = append(observations, o)
	}
	return observations
}
