// Package gain identifies the cause of an incorrect answer under the average criterion, by experiment. The fault models
// of the package diagnose assume a contraction, so they do not apply. docs/average.md lists the causes.
package gain

import (
	"context"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// minConfirmationCount is the number of new queries on which a cause must predict an incorrect answer. One wrong prediction refutes it.
const minConfirmationCount = 3

// An Experiment sends probes, which are new queries, to one solver.
type Experiment struct {
	Contract mdp.Contract

	// SendQuery returns false if the solver can answer no more queries.
	SendQuery func(ctx context.Context, q *mdp.Query) (diagnose.Exchange, bool)

	isAborted bool
}

// FindCause returns the id and the message of a cause that predicts both failure and the answers to probes, or empty strings.
func (e *Experiment) FindCause(ctx context.Context, failure diagnose.Exchange) (id, message string) {
	if failure.Measured == nil || failure.Query.Model.States() > maxStateCount {
		return "", ""
	}
	if failure.Key == string(mdp.FieldBias) {
		return e.findBiasCause(ctx, failure)
	}
	probes := e.sendProbes(ctx, e.drawProbes(failure.Query.Op, drawDenseRow))
	observeGain := func(x diagnose.Exchange) observation { return newObservation(ctx, x, failure.Key) }
	counterexample, observations := observeGain(failure), xslices.Map(probes, observeGain)
	for _, h := range slices.Concat(listHypotheses(failure.Query.Op), fitHypotheses(observations)) {
		if count := h.countConfirmations(ctx, observations); count >= minConfirmationCount && h.countConfirmations(ctx, []observation{counterexample}) == 1 {
			// Dense probes are unichain, so they do not show whether h holds for the other classes.
			if h.countConfirmations(ctx, xslices.Map(e.sendProbes(ctx, e.drawProbes(failure.Query.Op, drawSparseRow)), observeGain)) < 0 {
				h.description += ". This holds on the counterexample and on models whose probabilities are all positive, but not on every model"
			}
			return h.id, formatMessage(h.description, failure.Key, count)
		}
	}
	if count := e.testSingleGain(ctx, counterexample); count >= minConfirmationCount {
		return "single-gain", formatMessage("returns one gain for all states, although the gain of a multichain model depends on the state", "", count)
	}
	if count := e.testPeriodicity(ctx, failure); count >= minConfirmationCount {
		return "periodic", formatMessage("fails on periodic chains, and passes on the same models after the aperiodicity transform P ← (I + P)/2", "", count)
	}
	return "", ""
}

// formatMessage returns the message of a cause. key is the field of the answer that the cause predicts.
func formatMessage(description, key string, confirmationCount int) string {
	subject := "The solver"
	if key == string(mdp.FieldPolicy) {
		subject = "When it selects its policy, the solver"
	}
	return fmt.Sprintf("%s %s. This cause also predicted the answers to %d new queries.", subject, description, confirmationCount)
}

// sendProbes returns the exchanges of those of queries that e.Contract accepts.
func (e *Experiment) sendProbes(ctx context.Context, queries []*mdp.Query) (exchanges []diagnose.Exchange) {
	for _, q := range queries {
		if e.isAborted || oracle.Refusal(ctx, e.Contract, q) != "" {
			continue
		}
		exchange, ok := e.SendQuery(ctx, q)
		e.isAborted = !ok || exchange.Kind == oracle.Timeout
		exchanges = append(exchanges, exchange)
	}
	return exchanges
}

// testSingleGain returns the number of multichain probes that the solver answers with one gain. It returns 0 if any
// other answer occurs, or if counterexample is not such an answer.
func (e *Experiment) testSingleGain(ctx context.Context, counterexample observation) (confirmationCount int) {
	hasSingleGain := func(o observation) bool {
		return o.actual != nil && slices.Min(o.actual) == slices.Max(o.actual) && slices.Max(o.expected)-slices.Min(o.expected) > 2*o.tolerance
	}
	if counterexample.Key != string(mdp.FieldGain) || !hasSingleGain(counterexample) {
		return 0
	}
	for _, exchange := range e.sendProbes(ctx, e.drawProbes(counterexample.Query.Op, drawAbsorbingRow)) {
		if !hasSingleGain(newObservation(ctx, exchange, counterexample.Key)) {
			return 0
		}
		confirmationCount++
	}
	return confirmationCount
}

// testPeriodicity returns the number of periodic probes that fail. It returns 0 unless failure is periodic,
// and the solver passes both failure and each of these probes after the aperiodicity transform.
func (e *Experiment) testPeriodicity(ctx context.Context, failure diagnose.Exchange) (confirmationCount int) {
	passesWithSelfLoops := func(q *mdp.Query) bool {
		exchanges := e.sendProbes(ctx, []*mdp.Query{transform.AddSelfLoops(q)})
		return len(exchanges) == 1 && exchanges[0].Verdict == oracle.Pass
	}
	if _, isPeriodic, _ := oracle.ClassifyChain(failure.Query); !isPeriodic || !passesWithSelfLoops(failure.Query) {
		return 0
	}
	for _, exchange := range e.sendProbes(ctx, e.drawProbes(failure.Query.Op, drawCyclicRow)) {
		if exchange.Verdict != oracle.Fail {
			continue
		}
		if !passesWithSelfLoops(exchange.Query) {
			return 0
		}
		confirmationCount++
	}
	return confirmationCount
}
