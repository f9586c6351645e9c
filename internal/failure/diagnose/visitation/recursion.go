// Package visitation models faulty solvers of the op finite_horizon_occupancy. Each [Fault] changes one part of
// the forward recursion, so that several faults combine. docs/visitation.md lists them.
package visitation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A recursion computes the answer to query. The result of newRecursion has no fault.
type recursion struct {
	query *mdp.Query
	start []float64

	firstStep, lastStep int // the range of the sum
	getWeight           func(step int) float64
	getPolicyIndex      func(step int) int
	mapPolicyRow        func(row []float64) []float64
	mapOutcomes         func(s int, outcomes []mdp.Outcome) []mdp.Outcome
	mapResult           func(d []float64) // in place

	isTransposed           bool
	countsTerminalVisit    bool // the next state of a terminated outcome is counted once
	normalizesEachStep     bool
	isUnweightedTransition bool // the transition sums over the actions without their probabilities

	// propagate sets x[t] for each t > 0, given x[0]. flows[t] has the flows from step t to step t + 1.
	propagate func(x [][]float64, flows [][]flow)
}

// A flow is one outcome of one action.
type flow struct {
	source, action, destination int
	probability                 float64
}

func newRecursion(q *mdp.Query) *recursion {
	return &recursion{
		query: q, start: q.Start, lastStep: q.Horizon - 1, propagate: propagateByStep,
		getWeight:      func(step int) float64 { return math.Pow(q.Model.Gamma(), float64(step)) },
		getPolicyIndex: func(step int) int { return step },
		mapPolicyRow:   func(row []float64) []float64 { return row },
		mapOutcomes:    func(_ int, outcomes []mdp.Outcome) []mdp.Outcome { return outcomes },
		mapResult:      func([]float64) {},
	}
}

// Predict returns the answer to q of a solver with faults, in row-major order. q.Horizon must be positive.
func Predict(q *mdp.Query, faults ...Fault) []float64 {
	r := newRecursion(q)
	for _, fault := range faults {
		fault.apply(r)
	}
	return r.computeOccupancy()
}

func (r *recursion) computeOccupancy() []float64 {
	m, policies, stepCount := r.query.Model, r.query.ListStepPolicies(), max(r.lastStep+1, 1)
	getPolicy := func(step int) mdp.Policy {
		return xslices.Map(policies[max(0, min(r.getPolicyIndex(step), len(policies)-1))], r.mapPolicyRow)
	}
	x := slices.Collect(slices.Chunk(make([]float64, stepCount*m.States()), m.States()))
	copy(x[0], r.start)
	continuingOutcomes, terminatedOutcomes := r.listOutcomeFlows()
	flows := make([][]flow, stepCount-1)
	for step := range flows {
		flows[step] = r.weightFlows(continuingOutcomes, getPolicy(step))
	}
	r.propagate(x, flows)
	d := make([]float64, m.States()*m.Actions())
	for step := r.firstStep; step <= r.lastStep; step++ {
		mass := slices.Clone(x[step])
		if r.countsTerminalVisit && step > 0 {
			addFlows(mass, x[step-1], r.weightFlows(terminatedOutcomes, getPolicy(step-1)))
		}
		if r.normalizesEachStep {
			normalize(mass)
		}
		weight := r.getWeight(step)
		for s, actionProbs := range getPolicy(step) {
			floats.AddScaled(d[s*m.Actions():][:m.Actions()], weight*mass[s], actionProbs)
		}
	}
	r.mapResult(d)
	return d
}

// listOutcomeFlows returns a flow for each outcome of the model, without the probability of its action.
func (r *recursion) listOutcomeFlows() (continuingFlows, terminatedFlows []flow) {
	m := r.query.Model
	for s := range m.States() {
		for a := range m.Actions() {
			for _, o := range r.mapOutcomes(s, m.Outcomes(s, a)) {
				if f := (flow{s, a, o.State, o.Prob}); o.Terminated {
					terminatedFlows = append(terminatedFlows, f)
				} else {
					continuingFlows = append(continuingFlows, f)
				}
			}
		}
	}
	return continuingFlows, terminatedFlows
}

// weightFlows returns outcomeFlows with the action probabilities of pi.
func (r *recursion) weightFlows(outcomeFlows []flow, pi mdp.Policy) []flow {
	return xslices.Map(outcomeFlows, func(f flow) flow {
		if !r.isUnweightedTransition {
			f.probability *= pi[f.source][f.action]
		}
		if r.isTransposed {
			f.source, f.destination = f.destination, f.source
		}
		return f
	})
}

// addFlows adds to nextMass the flows out of mass.
func addFlows(nextMass, mass []float64, flows []flow) {
	for _, f := range flows {
		nextMass[f.destination] += mass[f.source] * f.probability
	}
}

func propagateByStep(x [][]float64, flows [][]flow) {
	for step := range flows {
		addFlows(x[step+1], x[step], flows[step])
	}
}

// normalize divides mass by its sum, unless that is 0.
func normalize(mass []float64) {
	if sum := floats.Sum(mass); sum > 0 {
		floats.Scale(1/sum, mass)
	}
}
