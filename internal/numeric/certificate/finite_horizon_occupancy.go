package certificate

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// minPropagatedMass is the mass below which EncloseFiniteHorizonOccupancy drops a term, so that few products are subnormal.
// Under 2^48 terms are dropped or underflow, and each is counted at under 2^17 steps, so truncationError bounds the total.
const (
	minPropagatedMass = 0x1p-900
	truncationError   = 0x1p-830
)

// A forwardRecursion propagates a distribution through the steps of a model.
type forwardRecursion struct {
	model                    *mdp.Model
	stateMass, nextStateMass []float64
	relativeError            float64 // bounds that of each term of the current step
	stepError                float64 // what one step adds to relativeError
}

// EncloseFiniteHorizonOccupancy encloses Σ γ^t Pr(S_t = s, A_t = a) over t < q.Horizon, indexed by row.
//
// Every term of the forward recursion is nonnegative, so each entry of step t has a relative error of at most that
// of q.Start plus t + 1 times that of one step. The radius of an entry sums these errors, and those of its additions.
func EncloseFiniteHorizonOccupancy(ctx context.Context, q *mdp.Query) (Intervals, error) {
	m := q.Model
	r := forwardRecursion{model: m, stateMass: make([]float64, m.States()), nextStateMass: make([]float64, m.States())}
	r.relativeError = normalizeDistribution(r.stateMass, q.Start) + 2*unitRoundoff
	// A step normalizes a row of the policy, multiplies by γ and a probability, and sums over the predecessors.
	r.stepError = float64(CountMaxFlowTerms(m)+10)*unitRoundoff + boundRowError(m)
	d := NewPointIntervals(make([]float64, m.States()*m.Actions()))
	if q.Policies == nil && q.Horizon > 0 {
		r.sumStationarySteps(ctx, d, q.Policy, q.Horizon)
	} else {
		r.sumSteps(ctx, d, q.Policies)
	}
	for row, radius := range d.Radius {
		d.Radius[row] = InflateBound(radius + truncationError)
	}
	return d, ctx.Err()
}

// runSteps calls propagateMass for each of stepCount steps, or until ctx is done. It must set r.nextStateMass from r.stateMass.
func (r *forwardRecursion) runSteps(ctx context.Context, stepCount int, propagateMass func(step int)) {
	for step := 0; step < stepCount && ctx.Err() == nil; step++ {
		r.relativeError += r.stepError * (1 + 2*r.relativeError) // the factor covers the terms of higher order
		propagateMass(step)
		r.stateMass, r.nextStateMass = r.nextStateMass, r.stateMass
	}
}

// addMass adds mass, a term of the current step, to entry i of d.
func (r *forwardRecursion) addMass(d Intervals, i int, mass float64) {
	d.Mid[i] += mass
	additionError := unitRoundoff * d.Mid[i]
	if mass < additionError { // that error is also at most the smaller summand; the built-in min is slower
		additionError = mass
	}
	d.Radius[i] += r.relativeError*mass + additionError
}

// sumSteps adds to d the mass of each row at each step of policies.
func (r *forwardRecursion) sumSteps(ctx context.Context, d Intervals, policies []mdp.Policy) {
	m, actionProb := r.model, make([]float64, r.model.Actions())
	r.runSteps(ctx, len(policies), func(step int) {
		nextStateMass := r.nextStateMass
		clear(nextStateMass)
		for s, mass := range r.stateMass {
			if mass < minPropagatedMass {
				continue
			}
			normalizeDistribution(actionProb, policies[step][s])
			for a, p := range actionProb {
				if p == 0 {
					continue
				}
				r.addMass(d, s*len(actionProb)+a, mass*p)
				nextStates, prob := m.Row(s, a)
				discountedMass := m.Gamma() * (mass * p)
				for i, nextState := range nextStates {
					nextStateMass[nextState] += discountedMass * prob[i]
				}
			}
		}
	})
}

// sumStationarySteps is sumSteps for stepCount steps of pi. It sums the mass by state, on the transposed chain of pi,
// and multiplies by the probabilities of the actions last. Each term has the same factors as in sumSteps.
func (r *forwardRecursion) sumStationarySteps(ctx context.Context, d Intervals, pi mdp.Policy, stepCount int) {
	m, flow := r.model, NewDiscountedProblem(r.model, pi).TransposeChain()
	r.stateMass, r.nextStateMass = xslices.PadWithZeros(r.stateMass, flow.States), xslices.PadWithZeros(r.nextStateMass, flow.States)
	visits := NewPointIntervals(make([]float64, m.States()))
	r.runSteps(ctx, stepCount, func(int) {
		parallel.ForEachChunk(m.States(), len(flow.Next)+4*m.States(), func(from, to int) {
			nextStateMass := r.nextStateMass[from:to]
			flow.multiplyRows(nextStateMass, from, r.stateMass, 0)
			for i, mass := range r.stateMass[from:to] {
				r.addMass(visits, from+i, mass)
				if nextStateMass[i] *= flow.Gamma; nextStateMass[i] < minPropagatedMass {
					nextStateMass[i] = 0
				}
			}
		})
	})
	for s, mass := range visits.Mid {
		actionMass := d.sliceState(m, s)
		normalizeDistribution(actionMass.Mid, pi[s])
		floats.ScaleTo(actionMass.Radius, visits.Radius[s], actionMass.Mid)
		floats.Scale(mass, actionMass.Mid)
	}
}
