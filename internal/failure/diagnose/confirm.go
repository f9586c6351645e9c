package diagnose

import (
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
)

const (
	// minSupportCount is the number of probes that a fit must explain only with a fault, to confirm the fault.
	minSupportCount = 3

	// minClassSize is the number of generic probes that a class of models needs, to confirm a fault by itself.
	minClassSize = 8
)

// modelClasses lists classes of models that some faults do not affect. If a fit explains every generic probe
// of one class, its faults are confirmed, although an unknown fault affects other models.
var modelClasses = []func(m *mdp.Model) bool{
	func(m *mdp.Model) bool { return m.Actions() == 1 },
	func(m *mdp.Model) bool { return m.Stats().MaxRowLength == 1 },
	func(m *mdp.Model) bool { return !m.Stats().HasTermination },
	func(m *mdp.Model) bool { return !m.Stats().HasOutcomeRewards && !m.HasRepeatedSuccessors() },
	func(m *mdp.Model) bool { return slices.Min(m.Sparse().Reward) >= 0 },
	func(m *mdp.Model) bool { return slices.Max(m.Sparse().Reward) <= 0 },
}

// listSupports returns the indices of the observations that f explains, and that other does not explain or explains much worse.
func (f *fit) listSupports(other *fit) []int {
	return filter(xslices.ListIndices(len(f.matches)), func(i int) bool { return f.matches[i].isBetterThan(other.matches[i], minResidualRatio) })
}

// isConfirmed reports whether the answers to the probes confirm f.faults[index].
func (f *fit) isConfirmed(index int) bool {
	reducedFit := f.removeFault(index)
	supports := filter(f.listSupports(reducedFit), func(i int) bool { return f.observations[i].origin != fromRun })
	if isRejected(len(reducedFit.listSupports(f)), len(supports)) {
		return false
	}
	isConfirmedOn := func(isInClass func(*mdp.Model) bool, maxUnexplainedRatio float64) bool {
		isMember := func(i int) bool { return isInClass(f.observations[i].Query.Model) }
		members := filter(xslices.ListIndices(len(f.matches)), func(i int) bool { return f.observations[i].origin == fromGeneric && isMember(i) })
		unexplainedCount := len(filter(members, func(i int) bool { return !f.matches[i].isExplained() }))
		return len(members) >= minClassSize && float64(unexplainedCount) <= maxUnexplainedRatio*float64(len(members)) && len(filter(supports, isMember)) >= minSupportCount
	}
	isAnyModel := func(*mdp.Model) bool { return true }
	if f.isDiscrete {
		// Every fault predicts the action in a model with one action, and a similar fault predicts most actions.
		genericSupports := filter(supports, func(i int) bool { return f.observations[i].origin == fromGeneric })
		return isConfirmedOn(isAnyModel, float64(len(genericSupports))*maxRefutationRatio/float64(len(f.observations))) && len(genericSupports) > 0
	}
	return isConfirmedOn(isAnyModel, maxRefutationRatio) || slices.ContainsFunc(modelClasses, func(isInClass func(*mdp.Model) bool) bool { return isConfirmedOn(isInClass, 0) })
}

// removeUnconfirmedFaults returns f without the faults that the probes do not confirm, except those in knownFaults.
func (f *fit) removeUnconfirmedFaults(knownFaults []faulty.Fault) *fit {
	for i, fault := range slices.Backward(f.faults) {
		if !containsFault(knownFaults, fault) && !f.isConfirmed(i) {
			return f.removeFault(i).removeUnconfirmedFaults(knownFaults)
		}
	}
	return f
}

func containsFault(faults []faulty.Fault, fault faulty.Fault) bool {
	return slices.ContainsFunc(faults, func(other faulty.Fault) bool { return other.Description == fault.Description })
}

// listRivals returns the other faults that explain every observation as well as f.faults[index] does, one for each description.
func (f *fit) listRivals(index int, supports []int) (rivals []faulty.Fault) {
	const maxResidualRatio = 10
	indices := slices.Concat(supports, xslices.ListIndices(len(f.matches))) // the supports separate most faults
	for _, fault := range f.listFaults() {
		faults := slices.Replace(slices.Clone(f.faults), index, index+1, fault)
		if !containsFault(f.faults, fault) && !containsFault(rivals, fault) && !slices.ContainsFunc(indices, func(i int) bool {
			m := f.computeMatch(f.observations[i], faults)
			return f.matches[i].isBetterThan(m, maxResidualRatio) || f.matches[i].computeGain(m) >= minGain
		}) {
			rivals = append(rivals, fault)
		}
	}
	return rivals
}

// buildCause returns the cause for f.faults[index], whose message starts with prefix. It returns false if the fault is too small to violate a claim.
func (f *fit) buildCause(index int, prefix string, counterexamples []*observation) (cause Cause, isRelevant bool) {
	const maxDescriptionCount = 2
	reducedFit := f.removeFault(index)
	supports := f.listSupports(reducedFit)
	for _, i := range supports {
		o := f.observations[i]
		if o.isFailure() && reducedFit.matches[i].getNorm()*o.magnitude > o.Measured["values"].Total()*(1-o.Query.Model.Gamma())/2 {
			isRelevant = true
		}
	}
	for i, o := range counterexamples {
		// The rewards of a counterexample are small, so the solver's tolerance can exceed maxExplainedResidual.
		j := slices.Index(f.observations, o)
		if slices.Contains(supports, j) || j >= 0 && 10*f.matches[j].getNorm() < reducedFit.matches[j].getNorm() || f.causesDivergence(o, reducedFit) {
			cause.ExplainedIndices = append(cause.ExplainedIndices, i)
		}
	}
	cause.ID = f.faults[index].Cause
	descriptions := []string{f.faults[index].Description}
	for _, rival := range f.listRivals(index, supports) {
		// A factor of all action values does not affect the policy, so the rival is another form of the same fault.
		if rival.Cause != cause.ID && cause.ID != "" && (!f.isDiscrete && f.equation != softPolicyEquation || rival.Cause != "scaled") {
			cause.ID, descriptions = "", descriptions[:1]
		}
		descriptions = append(descriptions, rival.Description)
	}
	cause.Message = prefix + strings.Join(descriptions[:min(len(descriptions), maxDescriptionCount)], "; or it ") + "."
	return cause, isRelevant || cause.ExplainedIndices != nil
}

// causesDivergence reports whether o has an overflow, a singular matrix or a timeout that f predicts, and reducedFit does not.
func (f *fit) causesDivergence(o *observation, reducedFit *fit) bool {
	return o.values == nil && o.policy == nil && o.Query.Op.IsIterative() && IsSmallQuery(o.Query) &&
		!faulty.NewOperator(o.Query, f.faults...).IsContraction() && faulty.NewOperator(o.Query, reducedFit.faults...).IsContraction()
}
