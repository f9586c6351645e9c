package diagnose

import (
	"fmt"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// testImproperPolicy tests whether o.policy is greedy on o.values, but remains in an end component whose value is not 0.
func (o *observation) testImproperPolicy() evidence {
	m := o.Query.Model
	if o.Kind != oracle.WrongPolicy || o.values == nil {
		return evidenceNeutral
	}
	if gap, _ := o.computeGreedyGap(); !m.Criterion().HasObjective() || gap > o.computeGreedyTolerance() {
		return evidenceRefuting
	}
	for s, isInEndComponent := range criterion.MarkEndComponentRows(m, o.policy) {
		if isInEndComponent && !m.IsAbsorbing(s) && o.values[s] != 0 {
			return evidenceSupporting
		}
	}
	return evidenceRefuting
}

// computeGreedyTolerance returns the largest greedy gap of a correct solver, whose policy may be computed one sweep
// before its values. o.values must not be nil.
func (o *observation) computeGreedyTolerance() float64 {
	const residualFactor = 4
	return residualFactor*o.computeResidual(o.operator, nil)/max(o.Query.Model.Gamma(), 0.01) + o.roundingBound
}

// testTieTolerance tests whether o.policy has a positive greedy gap of at most maxAbsoluteGap,
// or of at most maxRelativeGap times the value magnitude. A passing answer can support
// the hypothesis too, since the gaps in its probes are mostly within the claims.
func (o *observation) testTieTolerance() evidence {
	const (
		maxAbsoluteGap = 0.11
		maxRelativeGap = 0.011
	)
	if gap, _ := o.computeGreedyGap(); gap > o.roundingBound {
		return toEvidence(gap <= maxAbsoluteGap || gap <= maxRelativeGap*o.magnitude)
	}
	if o.isFailure() {
		return evidenceRefuting
	}
	return evidenceNeutral
}

// describeTieTolerance reports a relative tolerance if the gaps grow with the magnitude of the values, else an absolute tolerance.
func describeTieTolerance(supports, _ []*observation) (id, message string) {
	const maxSmallMagnitude = 1000
	var maxGap, maxRelativeGap, maxGapOnSmallValues float64
	for _, o := range supports {
		gap, _ := o.computeGreedyGap()
		magnitude := o.magnitude
		maxGap = max(maxGap, gap)
		if magnitude >= 1 {
			maxRelativeGap = max(maxRelativeGap, gap/magnitude)
		}
		if magnitude <= maxSmallMagnitude {
			maxGapOnSmallValues = max(maxGapOnSmallValues, gap)
		}
	}
	tolerance := fmt.Sprintf("%.2g", maxGap)
	if maxGap > 30*maxGapOnSmallValues {
		tolerance = fmt.Sprintf("%.2g times the largest value", maxRelativeGap)
	}
	return "tie-tolerance", "The solver treats unequal actions as tied: it ignored advantages of up to " + tolerance + " per step, which accumulate."
}

// testIncompleteImprovement tests whether o.values is the value function of a policy that is not greedy on it.
func (o *observation) testIncompleteImprovement() evidence {
	const minGapRatio = 20 // of the greedy gap to the residual
	if !o.isFailure() || !evaluationEquation.appliesTo(o) {
		return evidenceNeutral
	}
	residual, gap := computeNorm(o.computeEvaluationResiduals(o.operator)), o.computeImprovementResidual()
	switch {
	case gap > minGapRatio*max(residual, o.roundingBound):
		return evidenceSupporting
	case residual <= o.Measured["values"].Bound+o.roundingBound && gap > residual:
		return evidenceConsistent
	}
	return evidenceRefuting
}

// testPolicyExtraction tests whether o.values passes, and o.policy is not greedy on it.
func (o *observation) testPolicyExtraction() evidence {
	if !o.isFailure() || o.values == nil || o.policy == nil {
		return evidenceNeutral
	}
	switch gap, _ := o.computeGreedyGap(); {
	case gap <= o.computeGreedyTolerance():
		return evidenceRefuting
	case o.Kind == oracle.WrongPolicy:
		return evidenceSupporting
	}
	return evidenceNeutral
}

// testReversedPolicies tests whether the policies of a finite horizon are greedy in reverse order.
func (o *observation) testReversedPolicies() evidence {
	if !o.isFailure() || o.Key != string(mdp.FieldPolicies) || o.values == nil || o.Kind != oracle.WrongPolicy {
		return evidenceNeutral
	}
	v := o.Query.TerminalValues
	for _, decision := range o.Answer.Policies {
		pi, _ := decision.Policy(o.Query.Model) // the oracle has validated it
		backup := o.operator.BackUpStates(nil, v, o.states)
		if computeDistance(backup, o.operator.BackUpStates(pi, v, o.states)) > o.roundingBound {
			return evidenceRefuting
		}
		v = backup
	}
	return evidenceSupporting
}
