package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
)

const (
	// maxExplainedResidual is the largest relative residual that a loose stopping rule can account for.
	maxExplainedResidual = 1e-3

	// minResidualRatio is the factor by which a fault must reduce a residual to be supported.
	minResidualRatio = 100

	maxFaultCount  = 4  // that one search adds
	maxTargetCount = 10 // the number of observations on which every fault is tested
	minGain        = 6  // of a step of the search, in decimal digits
)

// A match holds the residuals of one observation under some faults.
type match struct {
	residuals []float64 // absolute, relative to the magnitude, and at least the rounding bound
	isIterate bool      // the answer is an iterate of the operator from zero, although it is far from its fixed point
}

func (m match) getNorm() float64  { return floats.Max(m.residuals) }
func (m match) isExplained() bool { return m.isIterate || m.getNorm() <= maxExplainedResidual }

// isBetterThan reports whether m explains its observation, and other does not or has a residual that is larger by the factor ratio.
func (m match) isBetterThan(other match, ratio float64) bool {
	return m.isExplained() && (!other.isExplained() || !m.isIterate && !other.isIterate && ratio*m.getNorm() <= other.getNorm())
}

// computeGain returns the number of decimal digits by which the residuals of m are smaller than those of other.
// It counts each state separately, so a fault has a gain even if a second fault affects other states.
func (m match) computeGain(other match) (gain float64) {
	const iterateDigitCount = 8
	if m.isExplained() && other.isExplained() && (m.isIterate || other.isIterate) {
		return 0
	}
	countDigits := func(m match, i int) float64 {
		if m.isIterate {
			return iterateDigitCount
		}
		return max(0, math.Log10(maxExplainedResidual/m.residuals[i]))
	}
	for i := range m.residuals {
		if difference := countDigits(m, i) - countDigits(other, i); math.Abs(difference) > 1 { // a smaller difference is noise
			gain += difference
		}
	}
	return gain
}

// A fit is a combination of faults, with its residuals in one equation.
type fit struct {
	*equation
	observations []*observation // to which the equation applies; not empty
	faults       []faulty.Fault
	matches      []match // parallel to observations
}

// newFit returns the fit of faults to the elements of observations that eq applies to, or nil if there are none.
func newFit(eq *equation, observations []*observation, faults []faulty.Fault) *fit {
	observations = filter(observations, func(o *observation) bool { return eq.appliesTo(o) && IsSmallQuery(o.Query) })
	if len(observations) == 0 {
		return nil
	}
	return (&fit{equation: eq, observations: observations}).replaceFaults(faults)
}

func (f *fit) replaceFaults(faults []faulty.Fault) *fit {
	return &fit{f.equation, f.observations, faults, xslices.Map(f.observations, func(o *observation) match { return f.computeMatch(o, faults) })}
}

func (f *fit) removeFault(index int) *fit {
	return f.replaceFaults(slices.Delete(slices.Clone(f.faults), index, index+1))
}

func (eq *equation) computeMatch(o *observation, faults []faulty.Fault) match {
	op := faulty.NewOperator(o.Query, faults...)
	m := match{residuals: eq.computeResiduals(o, op)}
	for i, residual := range m.residuals {
		if m.residuals[i] = max(math.Abs(residual), min(o.roundingBound/o.magnitude, maxExplainedResidual/minResidualRatio)); math.IsNaN(residual) {
			m.residuals[i] = math.Inf(1)
		}
	}
	if !m.isExplained() && eq.getIterationPolicy != nil && o.Query.Op.IsIterative() {
		m.isIterate = o.isEarlyIterate(op, eq.getIterationPolicy(o), m.getNorm()*o.magnitude)
	}
	return m
}

func (f *fit) countExplained() int { return len(filter(f.matches, match.isExplained)) }

// searchFaults extends f greedily by the fault, or else the pair of faults, with the largest gain. After each step it
// reconsiders the earlier faults, since a fault that is similar to the actual one can have had a larger gain by itself.
func (f *fit) searchFaults() *fit {
	for i := range slices.Backward(f.faults) { // an initial fault may not apply to this equation
		if reducedFit := f.removeFault(i); reducedFit.computeGain(f) >= minGain {
			f = reducedFit
		}
	}
	for maxCount := len(f.faults) + maxFaultCount; len(f.faults) < maxCount; {
		extendedFit := f.findBestExtension(f.listCandidates())
		if extendedFit == nil && !f.isDiscrete {
			extendedFit = f.findBestExtension(f.listPairs())
		}
		if extendedFit == nil {
			break
		}
		f = extendedFit
		for i := len(f.faults) - 2; i >= 0; i-- {
			reducedFit := f.removeFault(i)
			if replacement := reducedFit.findBestExtension(reducedFit.listCandidates()); replacement != nil && replacement.computeGain(f) >= minGain {
				f = replacement
			}
		}
	}
	return f
}

func (f *fit) computeGain(other *fit) (gain float64) {
	for i, m := range f.matches {
		gain += m.computeGain(other.matches[i])
	}
	return gain
}

// selectTargets returns the indices of up to maxTargetCount observations with a residual: unexplained ones if there are any, or else failures.
func (f *fit) selectTargets() []int {
	indices := filter(xslices.ListIndices(len(f.matches)), func(i int) bool {
		o := f.observations[i]
		return !f.matches[i].isIterate && f.matches[i].getNorm() >= min(minResidualRatio*o.roundingBound/o.magnitude, 2*maxExplainedResidual)
	})
	unexplainedIndices := sampleEvenly(filter(indices, func(i int) bool { return !f.matches[i].isExplained() }), maxTargetCount-2)
	failureIndices := filter(indices, func(i int) bool { return f.matches[i].isExplained() && f.observations[i].isFailure() })
	return append(unexplainedIndices, sampleEvenly(failureIndices, (maxTargetCount-len(unexplainedIndices))/2)...)
}

// findBestExtension returns f with the faults of the first element of candidates that has the largest gain, or nil if no gain reaches minGain.
func (f *fit) findBestExtension(candidates [][]faulty.Fault) (bestFit *fit) {
	const maxFinalistCount = 12
	type finalist struct {
		faults []faulty.Fault
		gain   float64
	}
	var finalists []finalist
	targets, fixedPointEquation := f.selectTargets(), new(*f.equation)
	fixedPointEquation.getIterationPolicy = nil // the search for iterates is slow, so it runs on a third of the targets
	for _, candidate := range candidates {
		c := finalist{faults: slices.Concat(f.faults, candidate)}
		if !faulty.AreCompatible(c.faults) {
			continue
		}
		for rank, i := range targets {
			eq := f.equation
			if rank%3 != 0 {
				eq = fixedPointEquation
			}
			c.gain += eq.computeMatch(f.observations[i], c.faults).computeGain(f.matches[i])
		}
		if c.gain > 1 && !f.isTautology(c.faults) {
			finalists = append(finalists, c)
		}
	}
	slices.SortStableFunc(finalists, func(a, b finalist) int { return int(b.gain) - int(a.gain) })
	bestGain := 0.0
	for _, c := range finalists[:min(len(finalists), maxFinalistCount)] {
		extendedFit := f.replaceFaults(c.faults)
		if gain := extendedFit.computeGain(f); gain >= bestGain+minGain {
			bestFit, bestGain = extendedFit, gain
		}
	}
	return bestFit
}

// isTautology reports whether arbitrary outputs satisfy several equations under faults, as when they reduce the backup to v[s] = v[s].
func (f *fit) isTautology(faults []faulty.Fault) bool {
	const decoyCount, maxSatisfiedCount = 4, 1
	if f.isDiscrete || f.equation == softPolicyEquation {
		return false
	}
	satisfiedCount := 0
	for _, o := range f.observations[max(0, len(f.observations)-decoyCount):] {
		decoy := new(*o)
		decoy.values = xslices.Map(o.values, func(x float64) float64 { return 0.73*x + 0.11*o.magnitude })
		if f.equation == flowEquation {
			decoy.occupancy = xslices.Map(xslices.ListIndices(len(o.occupancy)), func(i int) float64 {
				return o.occupancy[i] / float64(2+i/o.Query.Model.Actions()) // one factor for each state preserves the policy
			})
		}
		for i, residual := range f.computeResiduals(decoy, faulty.NewOperator(o.Query, faults...)) {
			if math.Abs(residual) < 1e-9 && (f.equation != flowEquation || o.occupancy[i] > maxExplainedResidual) {
				satisfiedCount++
			}
		}
	}
	return satisfiedCount > maxSatisfiedCount
}

// listFaults returns the faults without a parameter that apply to the op of f.
func (f *fit) listFaults() []faulty.Fault {
	faults := faulty.ListQueryFaults(f.observations[0].Query)
	if f.observations[0].Query.IsRegularized() {
		return filter(faults, f.canIdentify)
	}
	if f.isDiscrete { // fitParameter needs a continuous residual
		return append(faults, faulty.ListNegativeFloorFaults()...)
	}
	return faults
}

// listCandidates returns each fault without a parameter, and the members of each family that satisfy the equation of a target.
func (f *fit) listCandidates() (candidates [][]faulty.Fault) {
	faults := f.listFaults()
	for _, i := range f.selectTargets() {
		fittedFaults := f.fitTemperature(i)
		for _, family := range faulty.ListFamilies() {
			fittedFaults = append(fittedFaults, f.fitParameter(family, i)...)
		}
		for _, fault := range fittedFaults {
			if !containsFault(faults, fault) {
				faults = append(faults, fault)
			}
		}
	}
	return slices.Collect(slices.Chunk(faults, 1))
}

// fitParameter solves the equation with the largest residual of f.observations[index] for the parameter of family, by the
// secant method. It returns the faults for several roundings of the parameter that explain the observation.
func (f *fit) fitParameter(family faulty.Family, index int) (faults []faulty.Fault) {
	const maxStepCount = 6
	if f.isDiscrete {
		return nil
	}
	o, worstIndex := f.observations[index], floats.MaxIdx(f.matches[index].residuals)
	computeResidual := func(parameter float64) float64 {
		return f.computeResiduals(o, faulty.NewOperator(o.Query, append(slices.Clip(f.faults), family(parameter))...))[worstIndex]
	}
	x0, x1 := 0.2, 0.3
	y0, y1 := computeResidual(x0), computeResidual(x1)
	for range maxStepCount {
		if y1 == y0 || math.Abs(y1) < 1e-12 {
			break
		}
		x0, x1, y0 = x1, x1-y1*(x1-x0)/(y1-y0), y1
		y1 = computeResidual(x1)
	}
	for _, digitCount := range []int{2, 4, 7} {
		fault := family(jsonnum.RoundToDigits(x1, digitCount))
		if math.Abs(y1) < 1e-9 && f.computeMatch(o, append(slices.Clip(f.faults), fault)).isBetterThan(f.matches[index], minResidualRatio) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// listPairs returns the pairs of faults that explain the simplest unexplained generic probe.
// Two faults that both affect every state have no gain by themselves.
func (f *fit) listPairs() (pairs [][]faulty.Fault) {
	var target *observation
	for i, o := range f.observations {
		if o.origin == fromGeneric && !f.matches[i].isExplained() && (target == nil || o.Query.CountTransitions() < target.Query.CountTransitions()) {
			target = o
		}
	}
	if target == nil {
		return nil
	}
	computeResiduals := func(faults ...faulty.Fault) []float64 {
		return f.computeResiduals(target, faulty.NewOperator(target.Query, slices.Concat(f.faults, faults)...))
	}
	baseResiduals := computeResiduals()
	faults := filter(f.listFaults(), func(fault faulty.Fault) bool {
		return computeDistance(computeResiduals(fault), baseResiduals) > maxExplainedResidual
	})
	for i, firstFault := range faults {
		for _, secondFault := range faults[:i] {
			if len(pairs) < 200 && computeNorm(computeResiduals(secondFault, firstFault)) <= maxExplainedResidual {
				pairs = append(pairs, []faulty.Fault{secondFault, firstFault})
			}
		}
	}
	return pairs
}
