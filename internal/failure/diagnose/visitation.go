package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/visitation"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// This file has the experiment for the op finite_horizon_occupancy. Its answer is not a fixed point, so a
// combination of faults predicts it entirely, and one wrong prediction refutes the combination.

const (
	maxVisitationFaultCount = 3
	minVisitationProbeCount = 3 // that need each fault of a combination

	// visitationTolerance is the maximum L1 error of a prediction, relative to its mass. It admits float32.
	visitationTolerance = 1e-5
)

// A visitationSample is an exchange of finite_horizon_occupancy.
type visitationSample struct {
	Exchange
	printError float64 // of one entry
}

// computeDistance returns the L1 distance from the answer to that of a solver with faults, or +Inf if the answer is malformed.
func (x visitationSample) computeDistance(faults ...visitation.Fault) (distance, tolerance float64) {
	if x.Measured == nil || x.Query.Horizon == 0 || !IsSmallQuery(x.Query) {
		return math.Inf(1), 0
	}
	return x.compareWithPrediction(visitation.Predict(x.Query, faults...))
}

// compareWithPrediction returns the L1 distance from the well-formed answer to predicted, which is in row-major order, and the tolerance for that distance.
func (x visitationSample) compareWithPrediction(predicted []float64) (distance, tolerance float64) {
	actual := slices.Concat(x.Answer.Occupancy...)
	if len(actual) < len(predicted) {
		predicted = xslices.Map(xslices.SplitRows(predicted, x.Query.Model.Actions()), floats.Sum)
	}
	for i, mass := range actual {
		if math.IsNaN(mass) { // null, for an unavailable action
			mass = 0
		}
		distance += math.Abs(mass - predicted[i])
	}
	return distance, visitationTolerance*floats.Norm(predicted, 1) + float64(len(actual))*x.printError
}

// isPredictedBy reports whether faults predict the answer, and for a failure, whether they also explain 99% of its error.
func (x visitationSample) isPredictedBy(faults []visitation.Fault) bool {
	distance, tolerance := x.computeDistance(faults...)
	return distance <= tolerance && (x.Kind != oracle.WrongOccupancy || distance <= x.AbsError/100 || x.AbsError <= tolerance)
}

// needsFault reports whether faults predict the answer, and do not without faults[index].
func (x visitationSample) needsFault(faults []visitation.Fault, index int) bool {
	return x.isPredictedBy(faults) && !x.isPredictedBy(slices.Delete(slices.Clone(faults), index, index+1))
}

// fitVisitationFaults returns the smallest combinations of faults that predict every sample. It returns
// one empty combination for a correct solver, and nil if there is no combination.
func fitVisitationFaults(samples []visitationSample, maxFaultCount int) (combinations [][]visitation.Fault) {
	if len(samples) == 0 || slices.ContainsFunc(samples, func(x visitationSample) bool { return x.Measured == nil }) {
		return nil
	}
	var extendCombination func(faults []visitation.Fault, groups [][]visitation.Fault, missingCount int)
	extendCombination = func(faults []visitation.Fault, groups [][]visitation.Fault, missingCount int) {
		if missingCount == 0 {
			if !slices.ContainsFunc(samples, func(x visitationSample) bool { return !x.isPredictedBy(faults) }) {
				combinations = append(combinations, faults)
			}
			return
		}
		for i, group := range groups {
			for _, fault := range group {
				extendCombination(append(slices.Clip(faults), fault), groups[i+1:], missingCount-1)
			}
		}
	}
	for faultCount := 0; faultCount <= maxFaultCount && combinations == nil; faultCount++ {
		extendCombination(nil, visitation.ListFaultGroups(), faultCount)
	}
	return combinations
}

// A visitationExperiment holds the answers to the probes by the shape of their policy.
type visitationExperiment struct {
	counterexamples []visitationSample
	probesByShape   map[mdp.PolicyShape][]visitationSample

	// shapeDependentCount counts the stationary probes whose answer changes if the policy is repeated for each step.
	shapeDependentCount int
}

// findVisitationCauses implements [Experiment.FindCauses] for finite_horizon_occupancy.
func (e *Experiment) findVisitationCauses(ctx context.Context, counterexamples []Exchange) []Cause {
	newSample := func(x Exchange) visitationSample {
		return visitationSample{x, e.Contract.GetClaims(mdp.OpFiniteHorizonOccupancy).PrintError}
	}
	v := visitationExperiment{counterexamples: xslices.Map(counterexamples, newSample), probesByShape: map[mdp.PolicyShape][]visitationSample{}}
	for _, q := range visitation.DrawProbes(e.Contract.Accepts) {
		stationaryQuery := *q
		stationaryQuery.Policy, stationaryQuery.Policies = q.Policies[0], nil
		observations := e.sendProbes(ctx, []*mdp.Query{&stationaryQuery, transform.RepeatPolicy(&stationaryQuery), q}, fromGeneric)
		for _, o := range observations {
			v.probesByShape[o.Query.GetPolicyShape()] = append(v.probesByShape[o.Query.GetPolicyShape()], newSample(o.Exchange))
		}
		if len(observations) == 3 && !hasEqualErrors(observations[0].Exchange, observations[1].Exchange) {
			v.shapeDependentCount++
		}
	}
	causes := v.listCauses()
	if !slices.ContainsFunc(causes, func(cause Cause) bool { return len(cause.ExplainedIndices) > 0 }) {
		causes = append(causes, e.findTruncationCause(ctx, v.counterexamples)...)
	}
	return causes
}

// hasEqualErrors reports whether two answers of the same expected occupancy have the same kind of failure, and about the same error.
func hasEqualErrors(x, y Exchange) bool {
	return x.Kind == y.Kind && math.Abs(x.AbsError-y.AbsError) <= 100*visitationTolerance
}

func (v visitationExperiment) listCauses() (causes []Cause) {
	shapes := []mdp.PolicyShape{mdp.StationaryShape, mdp.PerStepShape}
	allProbes := slices.Concat(v.probesByShape[shapes[0]], v.probesByShape[shapes[1]])
	if v.shapeDependentCount < minVisitationProbeCount {
		causes, _ = v.describeFaults("The solver", allProbes)
		return append(causes, v.findFloat32Cause(allProbes)...)
	}
	subjects := []string{"With one policy for all steps, the solver", "With a policy for each step, the solver"}
	var unexplainedIndices []int // in shapes
	for i, shape := range shapes {
		shapeCauses, isExplained := v.describeFaults(subjects[i], v.probesByShape[shape])
		if causes = append(causes, shapeCauses...); !isExplained {
			unexplainedIndices = append(unexplainedIndices, i)
		}
	}
	if len(unexplainedIndices) == len(shapes) { // a shape is still usable if each of its answers is well-formed
		unexplainedIndices = slices.DeleteFunc(unexplainedIndices, func(i int) bool {
			return !slices.ContainsFunc(v.probesByShape[shapes[i]], func(x visitationSample) bool { return x.Measured == nil })
		})
	}
	if len(unexplainedIndices) != 1 {
		return causes
	}
	failedIndex := unexplainedIndices[0]
	shapeDescriptions := []string{"one policy for all steps", "a policy for each step"}
	return slices.Insert(causes, 0, Cause{
		ID: "policy-shape",
		Message: fmt.Sprintf(`The solver reads %s, but fails on the equivalent queries with %s. If it takes only the first shape, set accepts.policy_shape to "%s".`,
			shapeDescriptions[1-failedIndex], shapeDescriptions[failedIndex], shapes[1-failedIndex]),
		ExplainedIndices: v.selectCounterexamples(func(x visitationSample) bool { return x.Query.GetPolicyShape() == shapes[failedIndex] }),
	})
}

func (v visitationExperiment) selectCounterexamples(isSelected func(visitationSample) bool) []int {
	return slices.DeleteFunc(xslices.ListIndices(len(v.counterexamples)), func(i int) bool { return !isSelected(v.counterexamples[i]) })
}

// describeFaults returns a cause for each fault of the smallest combination that predicts probes. If several combinations
// do, a cause lists the rival faults, and has an id only if they share it. subject begins each message.
func (v visitationExperiment) describeFaults(subject string, probes []visitationSample) (causes []Cause, isExplained bool) {
	combinations := fitVisitationFaults(probes, maxVisitationFaultCount)
	if combinations == nil {
		return nil, false
	}
	faults := combinations[0]
	for i, fault := range faults {
		if len(slices.DeleteFunc(slices.Clone(probes), func(x visitationSample) bool { return !x.needsFault(faults, i) })) < minVisitationProbeCount {
			continue
		}
		cause, descriptions := Cause{ID: fault.Cause}, []string{fault.Description}
		for _, rivalFaults := range combinations[1:] {
			if rival := rivalFaults[i]; !slices.Contains(descriptions, rival.Description) {
				descriptions = append(descriptions, rival.Description)
			}
			if rivalFaults[i].Cause != fault.Cause {
				cause.ID = ""
			}
		}
		cause.Message = subject + " " + strings.Join(descriptions, "; or it ") + "."
		cause.ExplainedIndices = v.selectCounterexamples(func(x visitationSample) bool { return x.needsFault(faults, i) })
		causes = append(causes, cause)
	}
	return causes, true
}

// findFloat32Cause returns the cause float32 if the answers to probes are correct to about its precision, and most of them fail and hold only float32 numbers.
func (v visitationExperiment) findFloat32Cause(probes []visitationSample) []Cause {
	hasFloat32Error := func(x visitationSample) bool {
		return x.Kind == oracle.WrongOccupancy && x.isPredictedBy(nil) &&
			!slices.ContainsFunc(slices.Concat(x.Answer.Occupancy...), func(mass float64) bool { return float64(float32(mass)) != mass && !math.IsNaN(mass) })
	}
	if 2*len(slices.DeleteFunc(slices.Clone(probes), hasFloat32Error)) >= len(probes) {
		return nil
	}
	return []Cause{{"float32", `The solver returns float32 numbers, and its errors have that magnitude. Claim the precision "float32".`, v.selectCounterexamples(hasFloat32Error)}}
}

// listVisitationHints implements [ListHints] for finite_horizon_occupancy.
func listVisitationHints(failure Exchange, claims mdp.Claims) []string {
	faults := slices.Concat(fitVisitationFaults([]visitationSample{{failure, claims.PrintError}}, 1)...)
	return xslices.Map(faults[:min(len(faults), maxHintCount)], func(fault visitation.Fault) string { return "Perhaps the solver " + fault.Description + "." })
}
