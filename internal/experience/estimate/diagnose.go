package estimate

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	genericProbeCount = 24

	// minConfirmationCount is the number of incorrect answers to probes that a cause must predict.
	minConfirmationCount = 2

	// maxPairSearchSteps bounds the size of the probe on which every pair of faults is simulated.
	maxPairSearchSteps = 24

	// separationAttemptCount is the number of rollouts that are searched for a disagreement between two hypotheses.
	separationAttemptCount = 200
)

// An observation is an exchange whose query is a rollout.
type observation struct {
	experience.Exchange
	rollout *mdp.Rollout

	// tolerance is the error within which a prediction matches. It allows for float32 under any claims.
	tolerance float64
}

// hasMeasurements reports whether the oracle compared the outputs of o with the expected outputs.
func (o observation) hasMeasurements() bool { return o.Measured != nil }

// matchesPrediction reports whether each output of o is within o.tolerance of the same output of prediction, in which NaN matches any number.
func (o observation) matchesPrediction(prediction *mdp.Answer) bool {
	if !o.hasMeasurements() {
		return false
	}
	replaceNaNs(prediction.Advantages, o.Answer.Advantages)
	replaceNaNs(prediction.Returns, o.Answer.Returns)
	return o.areAnswersClose(o.Answer, prediction)
}

func replaceNaNs(matrix, replacements [][]float64) {
	for t, row := range replacements {
		for b, x := range row {
			if math.IsNaN(matrix[t][b]) {
				matrix[t][b] = x
			}
		}
	}
}

// areAnswersClose compares the outputs of x and y that o.Answer has.
func (o observation) areAnswersClose(x, y *mdp.Answer) bool {
	return (o.Answer.Advantages == nil || computeMaxError(o.rollout, x.Advantages, y.Advantages) <= o.tolerance) &&
		(o.Answer.Returns == nil || computeMaxError(o.rollout, x.Returns, y.Returns) <= o.tolerance)
}

// isFailurePredicted reports whether an estimator with the faults of h would fail on o.rollout.
func (o observation) isFailurePredicted(h hypothesis) bool {
	o.tolerance = o.Limit.Total() / 2
	return !o.areAnswersClose(simulateEstimator(o.rollout, h...), simulateEstimator(o.rollout))
}

// An experiment sends probes, which are new rollouts, to the estimator.
type experiment struct {
	Sampler
	claims  mdp.Claims
	prober  *experience.Prober
	failure observation // the minimal counterexample
	probes  []observation
}

// DiagnoseFailures implements [experience.Op].
func (Op) DiagnoseFailures(ctx context.Context, c mdp.Contract, failures []experience.Exchange, sendProbe experience.ProbeFunc) experience.Diagnosis {
	e := &experiment{Sampler: Sampler{getConventions(c), experience.NewRand("estimate/probes").IntN}, claims: c.GetClaims(mdp.OpEstimate), prober: experience.NewProber(sendProbe)}
	e.failure = e.newObservation(failures[0])
	if e.failure.Kind == oracle.Timeout {
		return experience.Diagnosis{}
	}
	e.sendInitialProbes()
	if e.prober.IsAborted() {
		return experience.Diagnosis{}
	}
	for _, p := range outputPatterns {
		if p.isConfirmed(e) {
			return experience.Diagnosis{Causes: []string{p.id}, Messages: []string{p.message}}
		}
	}
	if hypotheses := e.findHypotheses(ctx); len(hypotheses) > 0 {
		return e.describeHypotheses(hypotheses)
	}
	return experience.Diagnosis{Messages: e.describeConditions()}
}

func (e *experiment) newObservation(exchange experience.Exchange) observation {
	r := getRollout(exchange.Query)
	return observation{exchange, r, oracle.BoundEstimateRounding(r, mdp.Float32) + exchange.Limit.Bound + e.claims.PrintError}
}

// observeRollout sends r. It returns false if the estimator can answer no more queries.
func (e *experiment) observeRollout(r *mdp.Rollout) (observation, bool) {
	exchange, isAnswered := e.prober.SendProbe(newQuery(r))
	if !isAnswered {
		return observation{}, false
	}
	return e.newObservation(exchange), true
}

func (e *experiment) drawGenericProbe() *mdp.Rollout {
	shape := drawElement(e.Sampler, probeShapes...)
	m := e.drawMutableRollout(limitRows(e.Conventions, shape.rowCount), shape.columnCount, 2+e.DrawIndex(3))
	return m.buildRollout(e.Conventions.Layout)
}

// sendInitialProbes sends generic probes, and probes with a long horizon and at least the size of the counterexample.
func (e *experiment) sendInitialProbes() {
	var rollouts []*mdp.Rollout
	for range genericProbeCount {
		rollouts = append(rollouts, e.drawGenericProbe())
	}
	if r := e.failure.rollout; r.CountSteps() > maxDisplayedSteps/2 {
		for _, rowCount := range []int{r.CountRows(), r.CountRows() + 1, r.CountRows() + 3, 2*r.CountRows() + 1} {
			rollouts = append(rollouts, e.drawLargeRollout(largeShape{rowCount: rowCount, columnCount: r.CountColumns(), discounts: discounts{0.999, 0.99}, n: r.N}))
		}
	}
	for _, r := range rollouts {
		if o, isAnswered := e.observeRollout(r); isAnswered {
			e.probes = append(e.probes, o)
		}
	}
}

func (e *experiment) selectProbes(predicate func(observation) bool) []observation {
	return slices.DeleteFunc(slices.Clone(e.probes), func(o observation) bool { return !predicate(o) })
}

// findHypotheses returns the hypotheses with the fewest faults that predict the answer to every probe, and the failure of the counterexample.
func (e *experiment) findHypotheses(ctx context.Context) []hypothesis {
	incorrectProbes := e.selectProbes(func(o observation) bool { return !o.matchesPrediction(simulateEstimator(o.rollout)) })
	if !e.failure.hasMeasurements() || len(incorrectProbes) < minConfirmationCount {
		return nil
	}
	probes, faults := e.probes, listFaults(e.Conventions, e.failure.rollout.CountRows())
	candidateGroups := []iter.Seq[hypothesis]{experience.CombineFaults(faults, 1, nil)}
	smallestProbe := slices.MinFunc(incorrectProbes, func(x, y observation) int { return cmp.Compare(x.rollout.CountSteps(), y.rollout.CountSteps()) })
	if smallestProbe.rollout.CountSteps() <= maxPairSearchSteps {
		probes = append([]observation{smallestProbe}, probes...) // it refutes most hypotheses at the lowest cost
		// A correct library often has three undeclared conventions, such as truncation, lambda_ and c_bar.
		conventionFaults := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.keyword == "" })
		candidateGroups = append(candidateGroups, experience.CombineFaults(faults, 2, isPlausiblePair), experience.CombineFaults(conventionFaults, 3, nil))
	}
	return e.eliminateAlternatives(experience.ConfirmHypotheses(ctx, func(h hypothesis) bool {
		isRefutation := func(o observation) bool { return !o.matchesPrediction(simulateEstimator(o.rollout, h...)) }
		return !slices.ContainsFunc(probes, isRefutation) && e.failure.isFailurePredicted(h)
	}, candidateGroups...))
}

// isPlausiblePair pairs the many variants of shifted flags only with another fault of a collector,
// at truncation or in the last value, which bounds the search.
func isPlausiblePair(h hypothesis) bool {
	isCollectorFault := func(f fault) bool {
		return strings.HasPrefix(f.id, "truncation-") || strings.HasPrefix(f.id, "last-value-") || f.id == "bootstrap-from-reset"
	}
	return h[0].id != shiftedFlagsID && h[1].id != shiftedFlagsID || slices.ContainsFunc(h, isCollectorFault)
}

// eliminateAlternatives sends probes on which hypotheses with different ids disagree, and returns the hypotheses that predict the answers.
func (e *experiment) eliminateAlternatives(hypotheses []hypothesis) []hypothesis {
	for i := 0; i < separationAttemptCount && experience.FindAlternative(hypotheses) != nil; i++ {
		r := e.drawGenericProbe()
		comparison := e.newObservation(experience.Exchange{Query: newQuery(r), Answer: e.failure.Answer})
		prediction := simulateEstimator(r, hypotheses[0]...)
		if !slices.ContainsFunc(hypotheses[1:], func(h hypothesis) bool { return !comparison.areAnswersClose(prediction, simulateEstimator(r, h...)) }) {
			continue
		}
		o, isAnswered := e.observeRollout(r)
		if !isAnswered {
			return nil
		}
		e.probes = append(e.probes, o)
		hypotheses = slices.DeleteFunc(hypotheses, func(h hypothesis) bool { return !o.matchesPrediction(simulateEstimator(r, h...)) })
	}
	return hypotheses
}

// describeHypotheses names the faults that all of hypotheses share. If they share no fault, it lists two equivalent hypotheses, and names no cause.
func (e *experiment) describeHypotheses(hypotheses []hypothesis) experience.Diagnosis {
	sharedFaults := experience.SelectSharedFaults(hypotheses)
	if len(sharedFaults) == 0 {
		return experience.Diagnosis{Messages: []string{fmt.Sprintf("Either the estimator %s, or it %s. No probe separated these causes.%s",
			formatClauses(hypotheses[0]), formatClauses(experience.FindAlternative(hypotheses)), formatAdvice(hypotheses[0]))}}
	}
	message := fmt.Sprintf("The estimator %s. This cause predicts its outputs on %d new rollouts.%s", formatClauses(sharedFaults), len(e.probes), formatAdvice(sharedFaults))
	if len(sharedFaults) < len(hypotheses[0]) {
		message = fmt.Sprintf("The estimator %s, and has another fault.%s", formatClauses(sharedFaults), formatAdvice(sharedFaults))
	}
	return experience.Diagnosis{Causes: sharedFaults.ListCauseIDs(), Messages: []string{message}}
}

func formatClauses(h hypothesis) string {
	return strings.Join(xslices.Map(h, func(f fault) string { return f.clause }), ", and ")
}

// formatAdvice returns "" unless a convention explains each fault of h.
func formatAdvice(h hypothesis) string {
	keywords := xslices.Map(h, func(f fault) string { return f.keyword })
	if slices.Contains(keywords, "") {
		return ""
	}
	return formatKeywordAdvice(keywords)
}

// formatKeywordAdvice returns a sentence, with a leading space, that names the non-empty keywords, or "" if there are none.
func formatKeywordAdvice(keywords []string) string {
	hasNoTruncation := slices.Contains(keywords, noTruncationKeyword) // supersedes the other conventions for truncation
	keywords = slices.Compact(slices.DeleteFunc(keywords, func(keyword string) bool {
		isTruncationKeyword := strings.HasPrefix(keyword, "truncation=") || keyword == noBothFlagsKeyword
		return keyword == "" || hasNoTruncation && isTruncationKeyword && keyword != noTruncationKeyword
	}))
	if len(keywords) == 0 {
		return ""
	}
	declaration := "declare " + strings.Join(keywords, ", ") + "."
	for _, exclusion := range []string{noTruncationKeyword, noBothFlagsKeyword, "layout=", "max_steps="} {
		if strings.Contains(declaration, exclusion) { // such a keyword does not describe a behavior
			return " If the estimator never receives such rollouts, " + declaration
		}
	}
	return " If that is intended, " + declaration
}
