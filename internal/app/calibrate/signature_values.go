package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// computeResiduals returns (Tv − v)(s) for each state. Near-optimal actions may be tied, so T takes
// the near-optimal action, or uniform mixture of such actions, whose value is closest to v(s).
func (o observation) computeResiduals() []float64 {
	values, q := o.values[:o.stateCount], reference.Q(o.Query.Model, o.values)[:o.stateCount]
	residuals := make([]float64, o.stateCount)
	if o.Query.Policy != nil {
		return floats.SubTo(residuals, reference.BackupPolicy(o.Query.Model, o.Query.Policy, o.values)[:o.stateCount], values)
	}
	if o.Query.IsRegularized() {
		return floats.SubTo(residuals, reference.SoftMax(o.Query.Model, q), values)
	}
	maxGap := claimfit.ComputeMaxError(1, certificate.ComputeMaxNorm(values))
	for state, actionValues := range q {
		slices.Sort(actionValues)
		slices.Reverse(actionValues)
		var backups []float64
		for i, actionValue := range actionValues {
			backups = append(backups, actionValue, floats.Sum(actionValues[:i+1])/float64(i+1))
		}
		backups = slices.DeleteFunc(backups, func(backup float64) bool { return backup < actionValues[0]-maxGap })
		floats.AddConst(-values[state], backups)
		residuals[state] = slices.MinFunc(backups, func(x, y float64) int { return cmp.Compare(math.Abs(x), math.Abs(y)) })
	}
	return residuals
}

// computeRoundingBounds returns the residual that rounding explains at each state of o, for the value vector values.
func (t *signatureTest) computeRoundingBounds(o observation, values []float64) []float64 {
	model, bounds := o.Query.Model, make([]float64, o.stateCount)
	globalMagnitude := max(certificate.ComputeMaxNorm(values[:o.stateCount]), model.Temperature())
	for state := range bounds {
		localMagnitude := 0.0
		for action := range model.Actions() {
			magnitude := 0.0
			for _, outcome := range model.Outcomes(state, action) {
				magnitude += outcome.Prob * (math.Abs(outcome.Reward) + math.Abs(values[outcome.State]))
				globalMagnitude = max(globalMagnitude, math.Abs(outcome.Reward))
			}
			localMagnitude = max(localMagnitude, magnitude)
		}
		bounds[state] = localMagnitude
	}
	return xslices.Map(bounds, func(localMagnitude float64) float64 {
		return t.precision.computeResidualBound(localMagnitude, globalMagnitude, model.Stats().MaxRowLength)
	})
}

// A residualExcess is the part of a Bellman residual that the initial values do not explain.
type residualExcess struct {
	outputName    string
	state         int
	excess, bound float64 // bound is the rounding error bound
}

// findMaxResidual returns the maximum excess, relative to its bound, on an acyclic model. Nonzero
// initial values decay only geometrically at the absorbing state. In any update order, every other
// residual is then between 0 and the residual of the absorbing state. At γ = 0 the initial values have no effect.
func (t *signatureTest) findMaxResidual(o observation) residualExcess {
	model := o.Query.Model
	residuals, bounds := o.computeResiduals(), t.computeRoundingBounds(o, o.values)
	transientResidual := residuals[o.stateCount-1]
	if model.Gamma() == 0 && t.claims.Values != mdp.UpToConstant {
		transientResidual = 0
	}
	maxExcess := residualExcess{bound: 1}
	updateMaxExcess := func(outputName string, state int, residual float64) {
		excess := max(residual-max(transientResidual, 0), min(transientResidual, 0)-residual)
		if excess/bounds[state] > maxExcess.excess/maxExcess.bound {
			maxExcess = residualExcess{outputName, state, excess, bounds[state]}
		}
	}
	for state, residual := range residuals {
		updateMaxExcess("values", state, residual)
	}
	if o.isJudged("q") && t.claims.Values != mdp.UpToConstant {
		for state, actionValues := range reference.Q(model, o.values)[:o.stateCount] {
			for action, expectedQ := range actionValues {
				if model.Available(state, action) {
					updateMaxExcess("q", state, expectedQ-o.Answer.Q[state][action])
				}
			}
		}
	}
	return maxExcess
}

// checkAcyclicAnswer checks each output of an answer on a model from drawAcyclicModel.
func (t *signatureTest) checkAcyclicAnswer(o observation) *violation {
	if o.values != nil {
		if residual := t.findMaxResidual(o); residual.excess > residual.bound {
			return o.newViolation(residual.outputName, residual.excess, "on a model that two sweeps solve exactly, the %s have a Bellman residual of %.3g at state %d",
				map[string]string{"values": "values", "q": "Q-values"}[residual.outputName], residual.excess, residual.state)
		}
		t.observations = append(t.observations, o)
	}
	if o.Query.IsRegularized() {
		return t.checkSoftPolicy(o)
	}
	return cmp.Or(t.checkPolicySupport(o), t.checkOccupancy(o))
}

// checkConstantOffset distinguishes a reward bias from decaying initial values, which findMaxResidual
// cannot do at γ > 0. Only the bias keeps the absorbing state's value near one constant on all models.
func (t *signatureTest) checkConstantOffset() *violation {
	const maxRatio = 5 // a bias b gives an offset from γb to b/(1−γ)
	observations := slices.DeleteFunc(slices.Clone(t.observations), func(o observation) bool {
		return o.Query.Model.Gamma() < clampGamma(t.accepts, minTwoStepGamma) || o.Query.Model.Gamma() > clampGamma(t.accepts, 0.5)
	})
	if len(observations) == 0 {
		return nil
	}
	firstObservation := observations[0]
	if o, ok := t.sendModel(t.appendSlowState(firstObservation.Query.Model.OutcomeTable(), maxSlowReward)); ok && o.values != nil {
		o.stateCount = firstObservation.stateCount
		observations = append(observations, o)
	}
	offsets := xslices.Map(observations, observation.getOffset)
	if minOffset := slices.Min(offsets); minOffset > t.precision.computeResidualBound(0, 1, 1) && slices.Max(offsets) <= maxRatio*minOffset {
		return firstObservation.newViolation("values", offsets[0], "the value of an absorbing state with reward 0 has an error of about %.3g at every reward scale", offsets[0])
	}
	return nil
}

// getOffset returns the absolute error at the absorbing state of an acyclic model.
func (o observation) getOffset() float64 { return math.Abs(o.values[o.stateCount-1]) }

// checkOffsetOnset finds a bias that starts at some discount. Initial values decay as γⁿ, so if they
// have decayed to exactly 0 at one discount of listModelShapes, they are negligible at the next, unless values are rounded.
func (t *signatureTest) checkOffsetOnset() *violation {
	if t.precision != (outputPrecision{}) {
		return nil
	}
	computeRelativeOffset := func(o observation) float64 { return o.getOffset() / max(1, o.Query.Model.Stats().MaxReward) }
	maxOffsetByGamma := map[float64]observation{}
	for _, o := range t.observations {
		gamma := o.Query.Model.Gamma()
		if previousObservation, ok := maxOffsetByGamma[gamma]; gamma > 0 && (!ok || computeRelativeOffset(o) > computeRelativeOffset(previousObservation)) {
			maxOffsetByGamma[gamma] = o
		}
	}
	gammas := slices.Sorted(maps.Keys(maxOffsetByGamma))
	for i := 1; i < len(gammas); i++ {
		o := maxOffsetByGamma[gammas[i]]
		if maxOffsetByGamma[gammas[i-1]].getOffset() == 0 && computeRelativeOffset(o) > negligibleProbability {
			return o.newViolation("values", o.getOffset(), "an absorbing state with reward 0 has the value 0 at γ = %v, but an error of %.3g at γ = %v", gammas[i-1], o.getOffset(), gammas[i])
		}
	}
	return nil
}

// checkLinearity covers values that are large relative to the rewards. On self-loops, an unconverged
// iteration from equal initial values is affine in the reward, and clipped values are not.
func (t *signatureTest) checkLinearity() *violation {
	const maxRelativeError = 1e-3
	weights := []float64{0, 0.1, 0.6, 1, 0}
	scale := t.clampSign(min(1e4, getMaxReward(t.accepts)))
	for _, gamma := range []float64{0.9, 0.99, 0.999} {
		if t.claims.Values == mdp.None || clampGamma(t.accepts, gamma) != gamma {
			continue
		}
		table := t.newTable(gamma, len(weights))
		for state, weight := range weights {
			table.States[state] = repeatAction(newAction(weight*scale, state, false), 2)
		}
		o, ok := t.sendModel(table)
		if !ok || o.values == nil || o.values[0] != o.values[4] {
			return nil
		}
		for state, weight := range weights {
			deviation := math.Abs(o.values[state] - (1-weight)*o.values[0] - weight*o.values[3])
			if deviation > maxRelativeError*math.Abs(scale)/(1-gamma) {
				return o.newViolation("values", deviation, "on self-loops, the value at state %d differs by %.3g from an affine function of the rewards", state, deviation)
			}
		}
	}
	return nil
}

// checkNearTies sends two rewards that differ by relative gaps in [1e-6, 1). A tie tolerance yields either
// reward or their mean, and a soft maximum yields another value.
func (t *signatureTest) checkNearTies() *violation {
	for gap := 1e-6; gap < 1; gap *= 2 {
		const terminalState = 2
		table, reward := t.newTable(clampGamma(t.accepts, minPositiveGamma), terminalState+1), t.clampSign(1+t.rng.Float64()/8)
		setsTerminated := isTotalReward(table.Gamma) && t.accepts.Termination != mdp.TerminationNone
		firstAction, secondAction := newAction(reward, terminalState, setsTerminated), newAction(reward*(1-gap), terminalState, setsTerminated)
		table.States = [][]mdp.Action{{firstAction, secondAction}, {secondAction, firstAction}, repeatAction(newAction(0, terminalState, setsTerminated), 2)}
		if o, ok := t.sendModel(table); ok {
			if v := t.checkAcyclicAnswer(o); v != nil {
				return v
			}
		}
	}
	return nil
}

// checkCyclicModels covers the features that acyclic models lack, such as self-loops. At γ = 0.5 and a reward scale of 1e6, only
// a relative stopping rule leaves a residual. That residual depends on the sweep count, which two
// unreachable states can change. The residual of an incorrectly parsed model does not.
func (t *signatureTest) checkCyclicModels() *violation {
	const modelCount, gamma, scale, maxRelativeChange = 12, 0.5, 1e6, 0.1
	if t.claims.Values == mdp.None || clampGamma(t.accepts, gamma) != gamma || t.accepts.MaxStates < 3 {
		return nil
	}
	for i := range modelCount {
		stateCount := min(1+i, t.accepts.MaxStates-2)
		table := t.drawCyclicModel(modelShape{gamma, scale, stateCount, 1 + i%3})
		sendWithRewards := func(firstReward, secondReward float64) (observation, bool) {
			o, ok := t.sendModel(appendStates(table, newAction(firstReward, stateCount+1, false), newAction(secondReward, stateCount+1, false)))
			o.stateCount = stateCount
			return o, ok && o.values != nil
		}
		o, ok := sendWithRewards(0, 0)
		if !ok {
			return nil
		}
		residuals := o.computeResiduals()
		residualNorm := certificate.ComputeMaxNorm(residuals)
		changesResiduals := func(firstReward, secondReward float64) bool {
			perturbedObservation, ok := sendWithRewards(firstReward, secondReward)
			return !ok || floats.Distance(residuals, perturbedObservation.computeResiduals(), math.Inf(1)) > maxRelativeChange*residualNorm
		}
		// A large value triggers a rule on the norm earlier. A value that cancels to 0 delays an elementwise rule.
		if residualNorm > slices.Max(t.computeRoundingBounds(o, o.values)) && !changesResiduals(1e3*scale, 0) && !changesResiduals(-scale, scale) {
			return o.newViolation("values", residualNorm, "the values have a Bellman residual of %.3g that does not depend on the sweep count", residualNorm)
		}
	}
	return nil
}

// checkOccupancy checks the flow constraint of each state except the absorbing state. An iteration may
// truncate the mass of the absorbing state and renormalize, so a common factor on the start distribution is allowed.
func (t *signatureTest) checkOccupancy(o observation) *violation {
	model, occupancy, terminalState := o.Query.Model, o.Answer.Occupancy, o.stateCount-1
	if !o.isJudged("occupancy") && !o.isJudged("flow") || terminalState == 0 {
		return nil
	}
	residuals := reference.FlowResidual(model, occupancy, o.Query.Start)
	flowError := slices.Max(residuals[:terminalState]) - slices.Min(residuals[:terminalState])
	if model.Gamma() == 0 {
		flowError = certificate.ComputeMaxNorm(residuals)
	}
	if model.Gamma() <= 0.9 && o.stateCount <= 16 && flowError > float64(model.Actions())*t.precision.computeResidualBound(1, 1, o.stateCount) {
		return o.newViolation("occupancy", flowError, "on a model with episodes of two steps, the occupancy violates a flow constraint by %.3g", flowError)
	}
	return nil
}
