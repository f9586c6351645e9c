package diagnose

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A solverModel holds the confirmed faults of each output. A fit is nil if no answer has its output.
type solverModel struct{ valueFit, flowFit, selectionFit *fit }

func (f *fit) getFaults() []faulty.Fault {
	if f == nil {
		return nil
	}
	return f.faults
}

// findMatch returns the match of o, and false if f is nil or its equation does not apply to o.
func (f *fit) findMatch(o *observation) (match, bool) {
	if f == nil || !slices.Contains(f.observations, o) {
		return match{}, false
	}
	return f.matches[slices.Index(f.observations, o)], true
}

// fitEquation returns the confirmed faults of eq. The search starts from knownFaults, if they explain more than no fault does.
func fitEquation(eq *equation, observations []*observation, knownFaults []faulty.Fault) *fit {
	f := newFit(eq, observations, nil)
	if f == nil {
		return nil
	}
	if knownFit := f.replaceFaults(knownFaults); knownFit.countExplained() >= f.countExplained() {
		f = knownFit
	}
	return f.searchFaults().removeUnconfirmedFaults(knownFaults)
}

func fitSolverModel(observations []*observation) (model solverModel) {
	model.valueFit = fitEquation(valueEquation, observations, nil)
	if f := model.valueFit; f != nil && f.countExplained()+minSupportCount <= len(f.matches) {
		if evaluationFit := fitEquation(evaluationEquation, observations, nil); evaluationFit != nil && evaluationFit.countExplained() >= f.countExplained()+minSupportCount {
			model.valueFit = evaluationFit
		}
	}
	model.flowFit = fitEquation(flowEquation, observations, model.valueFit.getFaults())
	// The policy of an unconverged iteration can be greedy on the previous iterate.
	convergedObservations := filter(observations, func(o *observation) bool {
		m, _ := model.valueFit.findMatch(o)
		return !m.isIterate
	})
	policyEquation := selectionEquation
	if observations[0].Query.IsRegularized() {
		policyEquation = softPolicyEquation
	}
	model.selectionFit = fitEquation(policyEquation, convergedObservations, slices.Concat(model.valueFit.getFaults(), model.flowFit.getFaults()))
	return model
}

// listCauses returns a cause for each fault of model that violates a claim.
func (model solverModel) listCauses(counterexamples []*observation) (causes []Cause) {
	var faults []faulty.Fault // parallel to causes
	for _, f := range []*fit{model.valueFit, model.flowFit, model.selectionFit} {
		for i, fault := range f.getFaults() {
			prefix := "The solver "
			if f.equation == evaluationEquation && !containsFault(model.selectionFit.getFaults(), fault) {
				prefix = "When it evaluates a policy, the solver "
			} else if f == model.selectionFit && model.valueFit != nil {
				prefix = "When it selects an action, the solver "
				if f.equation == softPolicyEquation {
					prefix = "When it computes its policy, the solver "
				}
			}
			cause, isRelevant := f.buildCause(i, prefix, counterexamples)
			if j := slices.IndexFunc(faults, func(other faulty.Fault) bool { return other.Description == fault.Description }); j >= 0 {
				causes[j].ExplainedIndices = append(causes[j].ExplainedIndices, cause.ExplainedIndices...)
			} else if isRelevant {
				faults, causes = append(faults, fault), append(causes, cause)
			}
		}
	}
	return causes
}

// subtractFaults returns copies of observations whose operators have the faults of model, and that fail only if those faults do not account for the error.
func (model solverModel) subtractFaults(observations []*observation) []*observation {
	return xslices.Map(observations, func(original *observation) *observation {
		o := new(*original)
		o.operator, o.selector = faulty.NewOperator(o.Query, model.valueFit.getFaults()...), faulty.NewOperator(o.Query, model.selectionFit.getFaults()...)
		o.Verdict, o.Kind = oracle.Pass, ""
		isDivergent := original.operator.IsContraction() && !o.operator.IsContraction()
		if !original.isFailure() || o.values == nil || o.Measured == nil || original.isMalformed() || isDivergent || o.isPeriodicPoint() {
			return o
		}
		residual, tolerance := o.computeResidual(o.operator, o.Query.Policy), 2*o.Measured["values"].Total()+o.roundingBound
		gap, _ := o.computeGreedyGap()
		if model.valueFit != nil && model.valueFit.equation == evaluationEquation {
			residual = o.computeImprovementResidual()
		}
		if evaluationEquation.appliesTo(o) && o.computeOperatorDistance() > tolerance {
			// A fault of only one output accounts for a policy that is not greedy on the values: policy
			// iteration can cycle until its cap, and the policy can be computed from other values than the returned ones.
			residual, gap = min(residual, computeNorm(o.computeEvaluationResiduals(o.operator))), 0
		}
		if m, ok := model.selectionFit.findMatch(original); ok && o.Query.IsRegularized() && m.isExplained() {
			gap = 0
		}
		if residual > tolerance {
			o.Verdict, o.Kind, o.Key = oracle.Fail, oracle.WrongValues, "values"
		} else if original.Kind == oracle.WrongPolicy && gap > o.Measured["policy"].Total()+tolerance {
			// Beside incorrect values the action can be arbitrary, as when no action exceeds the initial maximum.
			o.Verdict, o.Kind, o.Key = oracle.Fail, oracle.WrongPolicy, "policy"
		}
		return o
	})
}

// computeOperatorDistance returns the largest difference between the backups of o.values by o.operator
// and by o.selector, under the maximum and under the uniform policy.
func (o *observation) computeOperatorDistance() (maxDistance float64) {
	for _, pi := range []mdp.Policy{nil, mdp.Uniform(o.Query.Model)} {
		maxDistance = max(maxDistance, computeDistance(o.computeImage(o.operator, pi), o.computeImage(o.selector, pi)))
	}
	return maxDistance
}
