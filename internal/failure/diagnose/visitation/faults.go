package visitation

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Fault is one change to the forward recursion.
type Fault struct {
	Cause       string // the id
	Description string // completes "The solver"
	apply       func(*recursion)
}

// ListFaultGroups returns the faults by the part of the recursion that they change. A solver has at most one fault of each group.
func ListFaultGroups() [][]Fault {
	return [][]Fault{listRangeFaults(), listDiscountFaults(), listPropagationFaults(), listOutcomeFaults(), listPolicyFaults(), listScaleFaults(), listStartFaults()}
}

func listRangeFaults() []Fault {
	const onlyLastStep = "returns only the distribution of step %s, as when it assigns each step to the sum instead of adding it"
	return []Fault{
		{"horizon", "sums the steps 0 to H, which is one step more than the horizon H", func(r *recursion) { r.lastStep++ }},
		{"horizon", "sums the steps 0 to H − 2, which is one step fewer than the horizon H", func(r *recursion) { r.lastStep-- }},
		{"skipped-start", "omits step 0, the start distribution, from the sum", func(r *recursion) { r.firstStep++ }},
		{"skipped-start", "sums the steps 1 to H instead of 0 to H − 1", func(r *recursion) { r.firstStep++; r.lastStep++ }},
		{"skipped-start", "makes a transition before it counts, so it sums the steps 1 to H with the weights of 0 to H − 1", func(r *recursion) {
			r.firstStep++
			r.lastStep++
			r.getWeight = func(step int) float64 { return math.Pow(r.query.Model.Gamma(), float64(step-1)) }
		}},
		{"last-step-only", fmt.Sprintf(onlyLastStep, "H − 1"), func(r *recursion) { r.firstStep = r.lastStep }},
		{"last-step-only", fmt.Sprintf(onlyLastStep, "H"), func(r *recursion) { r.lastStep++; r.firstStep = r.lastStep }},
	}
}

func listDiscountFaults() []Fault {
	newFault := func(description string, getExponent func(step, horizon int) int) Fault {
		return Fault{"discount", description, func(r *recursion) {
			r.getWeight = func(step int) float64 {
				return math.Pow(r.query.Model.Gamma(), float64(getExponent(step, r.query.Horizon)))
			}
		}}
	}
	faults := []Fault{
		newFault("ignores the discount (for a solver without one, set accepts.gamma_min to 1)", func(int, int) int { return 0 }),
		newFault("weights step t by γ^(t+1) instead of γ^t", func(step, _ int) int { return step + 1 }),
		newFault("weights each step t > 0 by γ^(t−1) instead of γ^t", func(step, _ int) int { return max(step-1, 0) }),
		newFault("applies the discount twice, so it weights step t by γ^(2t)", func(step, _ int) int { return 2 * step }),
		newFault("multiplies the distribution by γ^t at each step t, so the discount compounds", func(step, _ int) int { return step * (step + 1) / 2 }),
		newFault("weights step t by γ^(H−1−t) instead of γ^t", func(step, horizon int) int { return horizon - 1 - step }),
		newFault("weights each step t > 0 by γ instead of γ^t", func(step, _ int) int { return min(step, 1) }),
	}
	for _, gamma := range []float64{0.9, 0.95, 0.99} {
		faults = append(faults, Fault{"discount", fmt.Sprintf("uses the discount %v instead of γ", gamma), func(r *recursion) {
			r.getWeight = func(step int) float64 { return math.Pow(gamma, float64(step)) }
		}})
	}
	return faults
}

func listPropagationFaults() []Fault {
	const (
		swapsLoops = "has the loop over the %s outside the loop over the steps, so it reads distributions that are not complete"
		overwrites = "assigns the inflow of a state instead of adding it, so only %s contributes"
	)
	return []Fault{
		{"loop-order", fmt.Sprintf(swapsLoops, "next states"), newLoopSwap(func(f flow) int { return f.destination })},
		{"loop-order", fmt.Sprintf(swapsLoops, "states"), newLoopSwap(func(f flow) int { return f.source })},
		{"overwritten-inflow", fmt.Sprintf(overwrites, "the last outcome that enters it"), newFlowFilter(func(_ *mdp.Model, f flow, laterFlows []flow) bool {
			return !slices.ContainsFunc(laterFlows, func(laterFlow flow) bool { return laterFlow.destination == f.destination })
		})},
		{"overwritten-inflow", fmt.Sprintf(overwrites, "the last action"), newFlowFilter(func(m *mdp.Model, f flow, _ []flow) bool { return f.action == m.Actions()-1 })},
		{"overwritten-inflow", fmt.Sprintf(overwrites, "the last state"), newFlowFilter(func(m *mdp.Model, f flow, _ []flow) bool { return f.source == m.States()-1 })},
		{"overwritten-inflow", fmt.Sprintf(overwrites, "the last action of the last state"), newFlowFilter(func(m *mdp.Model, f flow, _ []flow) bool {
			return f.source == m.States()-1 && f.action == m.Actions()-1
		})},
		{"running-sum", "does not reset the distribution between steps, so it adds the inflow to the previous distribution", newStepFault(func(nextMass, mass []float64, flows []flow) {
			copy(nextMass, mass)
			addFlows(nextMass, mass, flows)
		})},
		{"in-place", "updates the distribution in place, so a state reads the new mass of the states before it", newStepFault(propagateInPlace)},
		{"transposed", "multiplies the distribution by P_π instead of its transpose, so mass moves against the transitions", func(r *recursion) { r.isTransposed = true }},
	}
}

// newLoopSwap returns the fault whose outer loop is over the state that getOuterState selects.
func newLoopSwap(getOuterState func(flow) int) func(*recursion) {
	return func(r *recursion) {
		r.propagate = func(x [][]float64, flows [][]flow) {
			for s := range x[0] {
				for step := range flows {
					addFlows(x[step+1], x[step], slices.DeleteFunc(slices.Clone(flows[step]), func(f flow) bool { return getOuterState(f) != s }))
				}
			}
		}
	}
}

// newStepFault returns the fault that computes each distribution from the previous one by applyStep.
func newStepFault(applyStep func(nextMass, mass []float64, flows []flow)) func(*recursion) {
	return func(r *recursion) {
		r.propagate = func(x [][]float64, flows [][]flow) {
			for step := range flows {
				applyStep(x[step+1], x[step], flows[step])
			}
		}
	}
}

// newFlowFilter returns the fault that adds only the flows for which isKept returns true.
func newFlowFilter(isKept func(m *mdp.Model, f flow, laterFlows []flow) bool) func(*recursion) {
	return func(r *recursion) {
		newStepFault(func(nextMass, mass []float64, flows []flow) {
			for i, f := range flows {
				if isKept(r.query.Model, f, flows[i+1:]) {
					addFlows(nextMass, mass, flows[i:i+1])
				}
			}
		})(r)
	}
}

func propagateInPlace(nextMass, mass []float64, flows []flow) {
	copy(nextMass, mass)
	for s := range nextMass {
		inflow := make([]float64, len(mass))
		addFlows(inflow, nextMass, flows)
		nextMass[s] = inflow[s]
	}
}

func listOutcomeFaults() []Fault {
	newRowFault := func(cause, description string, mapRow func([]mdp.Outcome) []mdp.Outcome) Fault {
		return Fault{cause, description, func(r *recursion) {
			r.mapOutcomes = func(_ int, outcomes []mdp.Outcome) []mdp.Outcome {
				if outcomes == nil {
					return nil
				}
				return mapRow(outcomes)
			}
		}}
	}
	setCertain := func(o mdp.Outcome) []mdp.Outcome { o.Prob = 1; return []mdp.Outcome{o} }
	return []Fault{
		newRowFault("ignores-terminated", "ignores the flag terminated, and keeps the mass of an episode after termination", func(outcomes []mdp.Outcome) []mdp.Outcome {
			return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Terminated = false })
		}),
		{"misreads-terminated", "counts a visit to the next state of a terminated outcome", func(r *recursion) { r.countsTerminalVisit = true }},
		{"misreads-terminated", "normalizes the distribution of each step, which restores the mass of terminated episodes", func(r *recursion) { r.normalizesEachStep = true }},
		{"final-state", "counts only the first visit to an absorbing state, although no outcome is terminated there", func(r *recursion) {
			r.mapOutcomes = func(s int, outcomes []mdp.Outcome) []mdp.Outcome {
				return slices.DeleteFunc(outcomes, func(mdp.Outcome) bool { return r.query.Model.IsAbsorbing(s) })
			}
		}},
		newRowFault("repeated-successor", "overwrites the probability of a repeated successor instead of adding it", func(outcomes []mdp.Outcome) (lastOutcomes []mdp.Outcome) {
			for i, o := range outcomes {
				if !slices.ContainsFunc(outcomes[i+1:], func(laterOutcome mdp.Outcome) bool { return laterOutcome.State == o.State && !laterOutcome.Terminated }) {
					lastOutcomes = append(lastOutcomes, o)
				}
			}
			return lastOutcomes
		}),
		newRowFault("one-successor", "follows only the first outcome of each action", func(outcomes []mdp.Outcome) []mdp.Outcome { return setCertain(outcomes[0]) }),
		newRowFault("one-successor", "follows only the most probable outcome of each action", func(outcomes []mdp.Outcome) []mdp.Outcome {
			return setCertain(slices.MaxFunc(outcomes, func(a, b mdp.Outcome) int { return cmp.Compare(a.Prob, b.Prob) }))
		}),
		newRowFault("unweighted-successors", "does not weight the successors by their probabilities", func(outcomes []mdp.Outcome) []mdp.Outcome {
			return transform.EditRow(outcomes, func(o *mdp.Outcome) { o.Prob = math.Ceil(o.Prob) })
		}),
	}
}

func listPolicyFaults() []Fault {
	newIndexFault := func(description string, getIndex func(step, horizon int) int) Fault {
		return Fault{"misreads-policy", description, func(r *recursion) {
			r.getPolicyIndex = func(step int) int { return getIndex(step, r.query.Horizon) }
		}}
	}
	newRowFault := func(description string, mapRow func(row []float64) []float64) Fault {
		return Fault{"misreads-policy", description, func(r *recursion) { r.mapPolicyRow = mapRow }}
	}
	return []Fault{
		newIndexFault("applies the policies in reverse order (policy[0] is that of step 0)", func(step, horizon int) int { return horizon - 1 - step }),
		newIndexFault("applies policy[0] at every step", func(int, int) int { return 0 }),
		newIndexFault("applies the last policy at every step", func(_, horizon int) int { return horizon - 1 }),
		newIndexFault("applies policy[t + 1] at step t", func(step, _ int) int { return step + 1 }),
		newIndexFault("applies policy[t − 1] at step t", func(step, _ int) int { return step - 1 }),
		newIndexFault("applies policy[t − 1] at step t, and the last policy at step 0", func(step, horizon int) int { return (step + horizon - 1) % horizon }),
		newRowFault("takes only the most probable action of a stochastic policy", func(row []float64) []float64 { return transform.SetOneHotAtMax(slices.Clone(row)) }),
		newRowFault("ignores the policy, and selects the actions uniformly", newUniform),
		{"misreads-policy", "does not weight the transitions by the probabilities of their actions", func(r *recursion) { r.isUnweightedTransition = true }},
	}
}

// newUniform returns the uniform distribution with the length of entries.
func newUniform(entries []float64) []float64 {
	return xslices.Map(entries, func(float64) float64 { return 1 / float64(len(entries)) })
}

func listScaleFaults() []Fault {
	newFault := func(description string, getFactor func(q *mdp.Query) float64) Fault {
		return Fault{"scaled", "normalizes the sum by " + description, func(r *recursion) {
			r.mapResult = func(d []float64) { floats.Scale(getFactor(r.query), d) }
		}}
	}
	return []Fault{
		newFault("the factor 1 − γ", func(q *mdp.Query) float64 { return 1 - q.Model.Gamma() }),
		newFault("the factor 1/H", func(q *mdp.Query) float64 { return 1 / float64(q.Horizon) }),
		newFault("the factor 1/Σ γ^t", func(q *mdp.Query) float64 {
			weightSum := 0.0
			for range q.Horizon {
				weightSum = 1 + q.Model.Gamma()*weightSum
			}
			return 1 / weightSum
		}),
		{"scaled", "normalizes the sum to a total of 1", func(r *recursion) { r.mapResult = normalize }},
	}
}

func listStartFaults() []Fault {
	newFault := func(description string, mapStart func(start []float64) []float64) Fault {
		return Fault{"ignores-input", description, func(r *recursion) { r.start = mapStart(r.start) }}
	}
	return []Fault{
		newFault("ignores start, and starts from the uniform distribution", newUniform),
		newFault("ignores start, and starts in state 0", func(start []float64) []float64 { return xslices.PadWithZeros([]float64{1}, len(start)) }),
		newFault("starts only in the most probable state of start", func(start []float64) []float64 { return transform.SetOneHotAtMax(slices.Clone(start)) }),
	}
}
