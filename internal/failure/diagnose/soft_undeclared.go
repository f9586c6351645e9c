package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file recognizes a soft solver with a temperature of its own, from its answers to queries without one.

var regularizers = []mdp.Regularizer{mdp.RegularizerEntropy, mdp.RegularizerKLUniform}

func listRegularizationFaults(r mdp.Regularization) []faulty.Fault {
	return []faulty.Fault{faulty.NewRegularizationFault(r, "")}
}

// selectSoftEquation returns the equation that shows the temperature of the answer o, or nil if there is none.
func (o *observation) selectSoftEquation() *equation {
	switch {
	case o.Query.IsRegularized() || !o.Query.Op.IsRegularized() || !o.Query.Model.Criterion().IsContraction() && o.Query.Op.IsIterative():
		return nil
	case o.values != nil && o.claims.Values != mdp.UpToConstant:
		return valueEquation
	case softPolicyEquation.appliesTo(o) && !o.softPolicy.IsDeterministic():
		return softPolicyEquation
	}
	return nil
}

// computeSoftResiduals returns the absolute residuals of o in eq under r. The zero r is approximated by a tiny temperature, at which ties are uniform.
func (o *observation) computeSoftResiduals(eq *equation, r mdp.Regularization) []float64 {
	if r.Temperature == 0 {
		r = mdp.Regularization{Temperature: 1e-14 * max(o.magnitude, 1e-100), Regularizer: mdp.RegularizerEntropy}
	}
	return xslices.Map(eq.computeResiduals(o, faulty.NewOperator(o.Query, listRegularizationFaults(r)...)), math.Abs)
}

// isExplainedBy reports whether r reduces the residual of o in eq by the factor minResidualRatio.
func (o *observation) isExplainedBy(eq *equation, r mdp.Regularization) bool {
	return minResidualRatio*computeNorm(o.computeSoftResiduals(eq, r)) < computeNorm(o.computeSoftResiduals(eq, mdp.Regularization{}))
}

// estimateRegularizations returns the regularizations that explain o.
func (o *observation) estimateRegularizations() (estimates []mdp.Regularization) {
	eq := o.selectSoftEquation()
	if eq == nil {
		return nil
	}
	stateIndex := floats.MaxIdx(o.computeSoftResiduals(eq, mdp.Regularization{}))
	if eq == softPolicyEquation { // the action with the highest probability is the most likely to be the best at every temperature
		const maxInformativeProb = 0.999
		maxProbs := xslices.Map(o.states, func(s int) float64 { return floats.Max(o.softPolicy[s]) })
		if indices := xslices.FilterIndices(len(maxProbs), func(i int) bool { return maxProbs[i] < maxInformativeProb }); len(indices) > 0 {
			stateIndex = slices.MaxFunc(indices, func(i, j int) int { return cmp.Compare(maxProbs[i], maxProbs[j]) })
		}
	}
	for _, regularizer := range regularizers {
		r := mdp.Regularization{Regularizer: regularizer}
		r.Temperature = o.estimateTemperature(eq, stateIndex, func(temperature float64) []faulty.Fault {
			return listRegularizationFaults(mdp.Regularization{Temperature: temperature, Regularizer: regularizer})
		})
		if r.Temperature > 0 && o.isExplainedBy(eq, r) {
			estimates = append(estimates, r)
		}
	}
	return estimates
}

// describeUndeclaredTemperature returns a hint if the single answer o is that of a soft solver, and otherwise "". Some temperature
// fits any residual that is equal in all states, as after early stopping. So the residuals must differ, or a round temperature must fit closely.
func (o *observation) describeUndeclaredTemperature(syntax option.Syntax) string {
	for _, r := range o.estimateRegularizations() {
		eq := o.selectSoftEquation()
		residuals := o.computeSoftResiduals(eq, mdp.Regularization{})
		maxResidual := slices.Max(residuals)
		isCloseFit := func(digitCount int) bool {
			return r.Temperature == jsonnum.RoundToDigits(r.Temperature, digitCount) && math.Pow10(3+digitCount)*computeNorm(o.computeSoftResiduals(eq, r)) < maxResidual
		}
		if isCloseFit(1) || isCloseFit(2) || slices.ContainsFunc(residuals, func(x float64) bool { return x > 0.1*maxResidual && x < 0.8*maxResidual }) {
			return fmt.Sprintf("Perhaps the answer is that of the soft Bellman equations. If that is intended, set %s and %s.",
				syntax(option.Ref{Name: "temperature", Value: fmt.Sprint(r.Temperature)}), syntax(option.Ref{Name: "regularizer", Value: string(r.Regularizer)}))
		}
	}
	return ""
}

// findUndeclaredRegularization tests whether the solver is a soft one, and returns the fault that describes it. The failures of the run
// give estimates of the temperature, and probes whose action gaps are comparable to an estimate confirm it. One probe refutes most estimates.
func (e *Experiment) findUndeclaredRegularization(ctx context.Context, g probeGenerator, failures []*observation) (fault faulty.Fault, isConfirmed bool) {
	const (
		maxFailureWork   = 500 // the transition count times the horizon
		maxEstimateCount = 3
	)
	var estimates []mdp.Regularization
	counts := map[mdp.Regularization]int{}
	for _, o := range failures {
		if o.Query.CountTransitions()*max(o.Query.Horizon, 1) > maxFailureWork {
			continue
		}
		for _, r := range o.estimateRegularizations() {
			if counts[r]++; counts[r] == 1 {
				estimates = append(estimates, r)
			}
		}
	}
	slices.SortStableFunc(estimates, func(a, b mdp.Regularization) int { return counts[b] - counts[a] })
	for _, r := range estimates[:min(len(estimates), maxEstimateCount)] {
		if probes := e.confirmRegularization(ctx, g, r); probes != nil {
			return newUndeclaredFault(r, probes), true
		}
	}
	return fault, false
}

// confirmRegularization returns the answers to probes if r explains all of them, and otherwise nil.
// The probes are acyclic, so that a divergent hard solver answers too.
func (e *Experiment) confirmRegularization(ctx context.Context, g probeGenerator, r mdp.Regularization) (probes []*observation) {
	const probeCount = 8
	rng := rand.New(rand.NewPCG(1, 0))
	g.rewardScale = r.Temperature / 4
	for i := range probeCount {
		spec := modelSpec{
			stateCount: min(4+i%2, g.contract.Accepts.MaxStates), actionCount: 2 + i%3, rewardScale: g.computeRewardScale(), rewardSign: mdp.AnySign,
			isEpisodic: true, isAcyclic: true, hasNoTermination: true, hasPlainRows: true, hasAllActions: true,
		}
		observations := e.sendProbes(ctx, []*mdp.Query{g.drawQuery(g.drawTable(spec, rng), rng)}, fromGeneric)
		if observations == nil {
			return nil
		}
		if o := observations[0]; o.selectSoftEquation() == nil || !o.isExplainedBy(o.selectSoftEquation(), r) {
			return nil
		}
		probes = append(probes, observations[0])
	}
	return probes
}

// newUndeclaredFault returns the fault for r, whose description names the keys of accepts. probes confirmed r.
func newUndeclaredFault(r mdp.Regularization, probes []*observation) faulty.Fault {
	regularizerText := string(r.Regularizer)
	if probes[0].selectSoftEquation() == softPolicyEquation {
		regularizerText = "entropy (or kl_uniform, which has the same policy on these models)"
	}
	return faulty.NewRegularizationFault(r, fmt.Sprintf("computes the soft Bellman equations at the temperature %v, but declares no regularizer. "+
		"If that is intended, set accepts.regularizer to %s, and take the temperature from each request (in Python, the argument after gamma). "+
		"If it is fixed, also set accepts.temperature_min and temperature_max to %[1]v", r.Temperature, regularizerText))
}

// listUndeclaredCauses returns the cause for fault, from findUndeclaredRegularization, and those of further faults in the values.
// The first counterexampleCount of observations are the counterexamples.
func listUndeclaredCauses(fault faulty.Fault, observations []*observation, counterexampleCount int) []Cause {
	const minReductionRatio = 10
	counterexamples := observations[:counterexampleCount]
	causes := []Cause{{ID: fault.Cause, Message: "The solver " + fault.Description + "."}}
	var otherFaults []faulty.Fault
	if f := newFit(valueEquation, observations, []faulty.Fault{fault}); f != nil {
		f = f.searchFaults().removeUnconfirmedFaults([]faulty.Fault{fault})
		otherFaults = filter(f.faults, func(other faulty.Fault) bool { return other.Cause != fault.Cause })
		causes = append(causes, filter(solverModel{valueFit: f}.listCauses(counterexamples), func(c Cause) bool { return c.ID != fault.Cause })...)
	}
	for i, o := range counterexamples {
		eq := o.selectSoftEquation()
		if o.hasSoftPolicyFailure() && softPolicyEquation.appliesTo(o) {
			eq = softPolicyEquation
		}
		if eq == nil || !IsSmallQuery(o.Query) {
			continue
		}
		// Under the fault, a policy is explained if it is the softmax, and values are if the other faults alone leave a larger residual.
		residual, maxResidual := computeNorm(eq.computeResiduals(o, faulty.NewOperator(o.Query, append(slices.Clip(otherFaults), fault)...))), maxExplainedResidual
		if eq == valueEquation {
			maxResidual = computeNorm(eq.computeResiduals(o, faulty.NewOperator(o.Query, otherFaults...))) / minReductionRatio
		}
		if residual < maxResidual {
			causes[0].ExplainedIndices = append(causes[0].ExplainedIndices, i)
		}
	}
	return causes
}
