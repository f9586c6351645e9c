package diagnose

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// This file adapts the search for faults to models with a temperature.

// softPolicyEquation states that the policy is the softmax of the action values. It replaces selectionEquation.
var softPolicyEquation = &equation{
	appliesTo: func(o *observation) bool {
		return o.softPolicy != nil && (o.getSoftmaxValues(o.operator) != nil || o.claims.Values == mdp.None && o.estimateFixedPointWork() <= o.maxFixedPointWork)
	},
	computeResiduals: (*observation).computeSoftmaxResiduals,
}

// The bounds on estimateFixedPointWork for an answer without values, whose every test needs a fixed point.
const (
	maxExperimentFixedPointWork = 2000
	maxHintFixedPointWork       = 30_000
)

// estimateFixedPointWork returns the transition count of o.Query times its horizon.
func (o *observation) estimateFixedPointWork() float64 {
	return float64(o.Query.CountTransitions()) / (1 - o.Query.Model.Gamma())
}

// hasSoftPolicyFailure reports whether a policy of the answer failed, or is malformed.
func (o *observation) hasSoftPolicyFailure() bool {
	return o.isFailure() && o.Answer != nil && (o.Key == string(mdp.FieldPolicy) || o.Key == string(mdp.FieldPolicies))
}

// readSoftPolicy returns the answer's policy, or that of its last step, as it was returned: a row need not sum to 1, and
// may include unavailable actions. It returns nil if the policy is not claimed, is not finite or has the wrong shape,
// and for the list of actions of a query without a temperature.
func (o *observation) readSoftPolicy() mdp.Policy {
	if o.Answer == nil || o.Query.Op.IsIterative() && o.claims.Policy == mdp.None {
		return nil
	}
	m, decision := o.Query.Model, o.Answer.Policy
	if policies := o.Answer.Policies; o.Query.Op.Output(mdp.FieldPolicies) != mdp.Unused && len(policies) > 0 {
		decision = policies[len(policies)-1]
	} else if o.Query.Op.Output(mdp.FieldPolicy) == mdp.Unused {
		return nil
	}
	if decision.Mixed == nil && m.IsRegularized() {
		pi, _ := decision.Policy(m) // nil if it is invalid
		return pi
	}
	if len(decision.Mixed) != m.States() || slices.ContainsFunc(decision.Mixed, func(row []float64) bool { return len(row) != m.Actions() }) {
		return nil
	}
	pi := xslices.Map(decision.Mixed, slices.Clone[[]float64])
	for s, row := range pi {
		for a, prob := range row {
			if math.IsNaN(prob) && !m.Available(s, a) {
				row[a] = 0
			}
		}
		if !isFinite(row) {
			return nil
		}
	}
	return pi
}

// getSoftmaxValues returns the values whose action values give o.softPolicy in a solver with the operator op, or nil if o has none.
func (o *observation) getSoftmaxValues(op *faulty.Operator) []float64 {
	if op.Query.TerminalValues != nil {
		return op.Query.TerminalValues
	}
	return o.getGreedyValues()
}

// computeSoftmaxResiduals returns for each of o.states the largest difference between a probability under op and in o.softPolicy.
// Its sign is that of the difference at the most probable action, so it decreases with the temperature of op.
func (o *observation) computeSoftmaxResiduals(op *faulty.Operator) []float64 {
	const sweepsPerHorizon = 30
	v := o.getSoftmaxValues(op)
	if v == nil {
		op.CacheRows()
		allStates := xslices.ListIndices(o.Query.Model.States())
		scaledObservation := new(*o)
		scaledObservation.magnitude = max(o.magnitude, math.Abs(op.GetTemperature()))
		v = scaledObservation.computeFixedPoint(int(sweepsPerHorizon/(1-o.Query.Model.Gamma())), 1e-8, func(v []float64) []float64 { return op.BackUpStates(nil, v, allStates) })
	}
	return xslices.Map(o.states, func(s int) float64 {
		if v == nil {
			return 1
		}
		predictedProbs, bestAction := op.ComputePolicyRow(v, s), floats.MaxIdx(o.softPolicy[s])
		return math.Copysign(computeDistance(predictedProbs, o.softPolicy[s]), predictedProbs[bestAction]-o.softPolicy[s][bestAction])
	})
}

// canIdentify reports whether the observations of f, which have a temperature, can tell fault from the other faults.
func (f *fit) canIdentify(fault faulty.Fault) bool {
	firstObservation := f.observations[0]
	if fault.PreservesSoftmax && f.equation == softPolicyEquation && (firstObservation.claims.Values != mdp.None || !firstObservation.Query.Op.IsIterative()) {
		return false
	}
	return !fault.DependsOnTemperature || slices.ContainsFunc(f.observations, func(o *observation) bool {
		return o.Query.Model.Temperature() != firstObservation.Query.Model.Temperature()
	})
}

// fitTemperature returns the fault with a hard-coded temperature that explains f.observations[index], or nil.
func (f *fit) fitTemperature(index int) []faulty.Fault {
	o := f.observations[index]
	if !o.Query.IsRegularized() {
		return nil
	}
	listFaults := func(temperature float64) []faulty.Fault {
		return append(slices.Clip(f.faults), faulty.NewTemperatureFault(temperature))
	}
	temperature := o.estimateTemperature(f.equation, floats.MaxIdx(f.matches[index].residuals), listFaults)
	if temperature == 0 || !f.computeMatch(o, listFaults(temperature)).isBetterThan(f.matches[index], minResidualRatio) {
		return nil
	}
	return []faulty.Fault{faulty.NewTemperatureFault(temperature)}
}

// estimateTemperature returns the temperature at which the faults of listFaults satisfy eq in the state o.states[stateIndex],
// or 0 if the residual does not change its sign. It bisects on the logarithm, and keeps the fewest digits that the claims allow.
func (o *observation) estimateTemperature(eq *equation, stateIndex int, listFaults func(temperature float64) []faulty.Fault) float64 {
	const (
		maxRatio      = 1e8 // of the temperature to o.magnitude, and its inverse
		stepCount     = 36  // for a relative error of about 1e-9
		maxDigitCount = 6
	)
	stateObservation := new(*o)
	if o.Query.Op != mdp.OpFiniteHorizon || eq == softPolicyEquation { // backward induction needs all states
		stateObservation.states, stateIndex = o.states[stateIndex:stateIndex+1], 0
	}
	computeResidual := func(temperature float64) float64 {
		return eq.computeResiduals(stateObservation, faulty.NewOperator(o.Query, listFaults(temperature)...))[stateIndex]
	}
	scale := max(o.magnitude, 1/maxRatio)
	low, high := scale/maxRatio, max(scale, 1)*maxRatio
	lowResidual := computeResidual(low)
	if !(lowResidual*computeResidual(high) < 0) {
		return 0
	}
	for range stepCount {
		if middle := math.Sqrt(low * high); computeResidual(middle)*lowResidual > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	tolerance := o.roundingBound
	if o.Query.Op.IsIterative() {
		tolerance += 2 * o.claims.Epsilon
	}
	if eq == softPolicyEquation {
		tolerance /= low
	} else {
		tolerance /= o.magnitude
	}
	// A coarse claim must not round the temperature so much that it no longer explains the answer.
	tolerance = min(max(tolerance, 1e-7), math.Abs(computeResidual(2*low))/(10*minResidualRatio))
	for digitCount := 1; digitCount < maxDigitCount; digitCount++ {
		if temperature := jsonnum.RoundToDigits(low, digitCount); math.Abs(computeResidual(temperature)) <= tolerance {
			return temperature
		}
	}
	return jsonnum.RoundToDigits(low, maxDigitCount)
}

func (g probeGenerator) isRegularized() bool {
	return g.contract.Accepts.IsRegularized() && g.op.IsRegularized()
}

// maxTemperatureSpread bounds the ratio of a probe's temperature to computeMeanTemperature. If that is 1,
// a backup with τ on one side only is still a contraction at the probes' discounts, which are up to 0.8.
const maxTemperatureSpread = 1.22

// computeMeanTemperature returns the accepted temperature nearest to 1, or to 1,000 times the claimed errors if that is larger.
func (g probeGenerator) computeMeanTemperature() float64 {
	accepts, claims := g.contract.Accepts.WithDefaults(), g.contract.GetClaims(g.op)
	return transform.ClampTemperature(accepts, max(1, 1e3*claims.Epsilon, 1e3*claims.PrintError))
}

// drawTemperature draws an accepted temperature that differs from computeMeanTemperature by 10% or more, if possible.
func (g probeGenerator) drawTemperature(rng *rand.Rand) float64 {
	accepts, ratio := g.contract.Accepts.WithDefaults(), 1.1+(maxTemperatureSpread-1.1)*rng.Float64()
	meanTemperature := g.computeMeanTemperature()
	if meanTemperature*ratio > accepts.TemperatureMax || rng.IntN(2) == 0 && meanTemperature/ratio >= accepts.TemperatureMin {
		ratio = 1 / ratio
	}
	return transform.ClampTemperature(accepts, meanTemperature*ratio)
}

// isMalformed reports whether the solver gave no finite answer to o.Query.
func (o *observation) isMalformed() bool {
	return slices.Contains([]oracle.Kind{oracle.BadReply, oracle.Error, oracle.Crash, oracle.Timeout}, o.Kind)
}
