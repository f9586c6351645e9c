package faulty

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A softBackup reduces the action values q of one state to multiplier × ln Σ exp(q/divisor), in which the entropy has
// the weight entropyWeight. In a correct solver, divisor and multiplier are the temperature, and entropyWeight is 1.
type softBackup struct {
	regularizer         mdp.Regularizer // empty if the model has no temperature
	divisor, multiplier float64
	gamma               float64
	entropyWeight       float64
	policyEntropyWeight float64 // replaces entropyWeight under a given policy
	probabilityOffset   float64 // is added inside the logarithm of the entropy

	sumOffset, meanOffset float64 // are added to the sum, or to the mean, of exp((q − max q)/divisor) inside log-sum-exp

	// successorScale, if not 0, replaces the expectation over the outcomes by successorScale × ln Σ p exp(·/successorScale).
	successorScale float64

	hasHardMaximum         bool
	omitsPolicyTerm        bool
	hasDeterministicPolicy bool
	hasUnscaledPolicy      bool // the policy is exp(Q − V)
	countsUnavailable      bool // in the normalizer of kl_uniform
}

func newSoftBackup(r mdp.Regularization, gamma float64) softBackup {
	return softBackup{gamma: gamma, regularizer: r.Regularizer, divisor: r.Temperature, multiplier: r.Temperature, entropyWeight: 1, policyEntropyWeight: 1}
}

func (b *softBackup) setTemperature(temperature float64) {
	b.divisor = temperature
	b.multiplier = temperature
}

// computeSlope returns the change of the value if all action values increase by 1.
func (b *softBackup) computeSlope() float64 {
	if b.divisor == b.multiplier {
		return 1
	}
	return b.multiplier / b.divisor
}

// computeNormalizer returns the term that kl_uniform subtracts, or 0 under another regularizer.
func (b *softBackup) computeNormalizer(q []float64) float64 {
	if b.regularizer != mdp.RegularizerKLUniform {
		return 0
	}
	_, actionCount := sumAvailable(q)
	if b.countsUnavailable {
		actionCount = float64(len(q))
	}
	return b.multiplier * math.Log(actionCount)
}

// computeMoments returns ln Σ exp(x) and the entropy of the softmax of x, for x = q/b.divisor over the available actions.
func (b *softBackup) computeMoments(q []float64) (logSum, entropy float64) {
	maxExponent, sum, weightedSum := math.Inf(-1), 0.0, 0.0
	for _, x := range q {
		if isAvailable(x) {
			maxExponent = max(maxExponent, x/b.divisor)
		}
	}
	for _, x := range q {
		if isAvailable(x) {
			exponent := x/b.divisor - maxExponent
			weight := math.Exp(exponent)
			sum += weight
			weightedSum += weight * exponent
		}
	}
	return maxExponent + math.Log(sum), math.Log(sum) - weightedSum/sum
}

func (b *softBackup) maximize(q []float64) float64 {
	if b.hasHardMaximum {
		return floats.Max(q)
	}
	logSum, entropy := b.computeMoments(q)
	logSum += (b.entropyWeight - 1) * entropy
	if b.probabilityOffset > 0 {
		logSum -= b.computeOffsetError(xslices.Map(q, func(x float64) float64 { return math.Exp(x/b.divisor - logSum) }))
	}
	if b.sumOffset+b.meanOffset > 0 {
		_, actionCount := sumAvailable(q)
		logSum += math.Log1p((b.sumOffset + actionCount*b.meanOffset) * math.Exp(floats.Max(q)/b.divisor-logSum))
	}
	return b.multiplier*logSum - b.computeNormalizer(q)
}

// computeOffsetError returns the amount by which b.probabilityOffset lowers the entropy of actionProbs.
func (b *softBackup) computeOffsetError(actionProbs []float64) (sum float64) {
	for _, prob := range actionProbs {
		if prob > 0 && b.probabilityOffset > 0 {
			sum += prob * (math.Log(prob+b.probabilityOffset) - math.Log(prob))
		}
	}
	return sum
}

// computePolicyTerm returns the regularization term of actionProbs in a state with the action values q.
func (b *softBackup) computePolicyTerm(actionProbs, q []float64) float64 {
	if b.omitsPolicyTerm {
		return 0
	}
	return b.multiplier*(b.policyEntropyWeight*stat.Entropy(actionProbs)-b.computeOffsetError(actionProbs)) - b.computeNormalizer(q)
}

// computeRiskSeekingQ returns the action value of r for the state values v, with the expectation inside the logarithm.
func (b *softBackup) computeRiskSeekingQ(r *row, v []float64) float64 {
	exponents := xslices.Map(r.outcomes, func(o mdp.Outcome) float64 {
		if !o.Terminated {
			o.Reward += r.gamma * v[o.State]
		}
		return math.Log(o.Prob) + o.Reward/b.successorScale
	})
	return r.reward + b.successorScale*floats.LogSumExp(exponents)
}

// IsSoft reports whether op has a temperature, from its model or from a fault.
func (op *Operator) IsSoft() bool { return op.soft.regularizer != "" }

// GetTemperature returns the number by which op divides the action values, or 0 unless op is soft.
func (op *Operator) GetTemperature() float64 { return op.soft.divisor }

// ComputePolicyRow returns the action probabilities of state s for the state values v. op must be soft.
func (op *Operator) ComputePolicyRow(v []float64, s int) []float64 {
	q, b := op.ComputeQ(v, s), &op.soft
	op.reduceQ(q) // applies the edits of q
	if b.hasDeterministicPolicy {
		return transform.SetOneHotAtMax(slices.Clone(q))
	}
	logSum, _ := b.computeMoments(q)
	return xslices.Map(q, func(x float64) float64 {
		switch {
		case !isAvailable(x):
			return 0
		case b.hasUnscaledPolicy:
			return math.Exp(x - b.divisor*logSum)
		}
		return math.Exp(x/b.divisor - logSum)
	})
}

// NewTemperatureFault returns the fault that replaces the model's temperature by temperature.
func NewTemperatureFault(temperature float64) Fault {
	return newSoftFault("temperature", fmt.Sprintf("always uses the temperature %v, regardless of τ", temperature), func(b *softBackup) { b.setTemperature(temperature) })
}

// NewRegularizationFault returns the fault that solves the soft Bellman equations of r on a model without a temperature.
func NewRegularizationFault(r mdp.Regularization, description string) Fault {
	return newSoftFault("soft-solver", description, func(b *softBackup) { *b = newSoftBackup(r, b.gamma) })
}

func newSoftFault(cause, description string, edit func(b *softBackup)) Fault {
	return Fault{Cause: cause, Description: description, editSoftBackup: edit}
}

// newSoftValueFault is newSoftFault for a fault that has [Fault.PreservesSoftmax].
func newSoftValueFault(cause, description string, edit func(b *softBackup)) Fault {
	return Fault{Cause: cause, Description: description, editSoftBackup: edit, PreservesSoftmax: true}
}

// logOffsets are the constants that code commonly adds inside a logarithm to avoid ln 0.
var logOffsets = []float64{1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12}

// listSoftFaults returns the faults in the regularization of q, or nil if it has none.
func listSoftFaults(q *mdp.Query) []Fault {
	if !q.IsRegularized() {
		return nil
	}
	inverseFault := newSoftFault("temperature", "uses 1/τ for the temperature τ, as if it were an inverse temperature", func(b *softBackup) { b.setTemperature(1 / b.divisor) })
	inverseFault.DependsOnTemperature = true
	return slices.Concat(
		listRegularizerFaults(q), listSoftMaximumFaults(q),
		[]Fault{
			newSoftFault("temperature", "ignores the temperature, and uses τ = 1", func(b *softBackup) { b.setTemperature(1) }),
			inverseFault,
			newSoftValueFault("entropy", "omits the entropy from the values of a policy", func(b *softBackup) { b.policyEntropyWeight = 0 }),
		},
		listEntropyFaults("adds the entropy with the wrong sign", func(float64) float64 { return -1 }),
		listEntropyFaults("computes the entropy in bits: it needs ln instead of log₂", func(float64) float64 { return 1 / math.Ln2 }),
		listEntropyFaults("computes the entropy with log₁₀ instead of ln", func(float64) float64 { return 1 / math.Ln10 }),
		listEntropyFaults("multiplies the entropy by γ", func(gamma float64) float64 { return gamma }),
		xslices.Map(logOffsets, func(offset float64) Fault {
			return newSoftValueFault("entropy", fmt.Sprintf("computes the entropy with ln(π + %v): skip the probabilities of 0 instead", offset), func(b *softBackup) { b.probabilityOffset = offset })
		}),
		listSoftTerminationFaults(),
	)
}

// listEntropyFaults returns the variants of the fault that multiplies the entropy by computeWeight(γ): in the values of a given
// policy only, and also in the optimal values, as in policy iteration.
func listEntropyFaults(description string, computeWeight func(gamma float64) float64) []Fault {
	return []Fault{
		newSoftValueFault("entropy", description, func(b *softBackup) { b.policyEntropyWeight = computeWeight(b.gamma) }),
		newSoftValueFault("entropy", description, func(b *softBackup) {
			b.policyEntropyWeight = computeWeight(b.gamma)
			b.entropyWeight = b.policyEntropyWeight
		}),
	}
}

// listRegularizerFaults returns the faults that replace or misapply the regularizer of q.
func listRegularizerFaults(q *mdp.Query) []Fault {
	newFault := func(regularizer mdp.Regularizer, description string) Fault {
		return newSoftValueFault("regularizer", fmt.Sprintf("uses the regularizer %s instead of %s: %s. If that is intended, set accepts.regularizer to %[1]s",
			regularizer, q.Model.Regularizer(), description), func(b *softBackup) { b.regularizer = regularizer })
	}
	if q.Model.Regularizer() == mdp.RegularizerEntropy {
		return []Fault{newFault(mdp.RegularizerKLUniform, "it subtracts τ ln|A| at each step, as log-mean-exp does")}
	}
	return []Fault{
		newFault(mdp.RegularizerEntropy, "it does not subtract τ ln|A| at each step"),
		newSoftValueFault("unavailable-action", "counts the unavailable actions in the term τ ln|A|", func(b *softBackup) { b.countsUnavailable = true }),
		newSoftValueFault("entropy", "omits the regularization term from the values of a policy", func(b *softBackup) { b.omitsPolicyTerm = true }),
	}
}

// listSoftMaximumFaults returns the faults of log-sum-exp and softmax. Policy evaluation has neither.
func listSoftMaximumFaults(q *mdp.Query) []Fault {
	if q.Op.Input(mdp.FieldPolicy) == mdp.Required {
		return nil
	}
	const hardMaximumDescription = "takes the hard maximum of the action values instead of τ ln Σ exp(Q/τ)"
	faults := []Fault{
		newSoftValueFault("hard-maximum", hardMaximumDescription, func(b *softBackup) {
			b.hasHardMaximum = true
			b.hasDeterministicPolicy = true
		}),
		newSoftValueFault("hard-maximum", hardMaximumDescription, func(b *softBackup) { b.hasHardMaximum = true }), // the policy is the softmax of the hard Q*
		newSoftValueFault("boltzmann-mean", "omits the entropy: its value is the Boltzmann mean Σ π Q instead of τ ln Σ exp(Q/τ)", func(b *softBackup) { b.entropyWeight = 0 }),
		newSoftValueFault("temperature", "computes ln Σ exp(Q/τ), and does not multiply it by τ", func(b *softBackup) { b.multiplier = 1 }),
		newSoftValueFault("temperature", "computes τ ln Σ exp(Q), and does not divide Q by τ", func(b *softBackup) { b.divisor = 1 }),
		newSoftValueFault("temperature", "multiplies Q by τ inside exp, instead of dividing", func(b *softBackup) { b.divisor = 1 / b.divisor }),
		newSoftValueFault("temperature", "divides ln Σ exp(Q/τ) by τ, instead of multiplying", func(b *softBackup) { b.multiplier = 1 / b.multiplier }),
		newSoftFault("minimum", "takes the soft minimum of the action values: it negates Q inside exp", func(b *softBackup) { b.setTemperature(-b.divisor) }),
		newSoftFault("deterministic-policy", "returns the best action with probability 1, instead of the softmax of Q/τ", func(b *softBackup) { b.hasDeterministicPolicy = true }),
		newSoftFault("temperature", "returns exp(Q − V) instead of exp((Q − V)/τ)", func(b *softBackup) { b.hasUnscaledPolicy = true }),
	}
	for _, offset := range logOffsets {
		description := fmt.Sprintf("adds %v inside the logarithm of log-sum-exp, whose shifted sum is at least 1 without it", offset)
		faults = append(faults,
			newSoftValueFault("entropy", description, func(b *softBackup) { b.sumOffset = offset }),
			newSoftValueFault("entropy", description, func(b *softBackup) { b.meanOffset = offset }))
	}
	const riskDescription = "takes the expectation over the next states inside the logarithm, as in ln Σ p exp(V/τ), which is correct only for deterministic transitions"
	faults = append(faults,
		newSoftFault("risk-seeking", riskDescription, func(b *softBackup) { b.successorScale = b.divisor }),
		newSoftFault("risk-seeking", riskDescription, func(b *softBackup) { b.successorScale = b.divisor * b.gamma }))
	scaledFault := newOutcomeFault("temperature", "divides the rewards by τ, and returns V/τ instead of V", func(r *row, o *mdp.Outcome) { o.Reward /= r.model.Temperature() })
	scaledFault.editSoftBackup = func(b *softBackup) { b.setTemperature(1) }
	scaledFault.PreservesSoftmax = true
	return append(faults, scaledFault)
}

// listSoftTerminationFaults returns the faults that redirect termination to an added absorbing state, whose actions earn entropy.
func listSoftTerminationFaults() []Fault {
	newFault := func(description string, countSteps func(gamma float64) float64) Fault {
		return newOutcomeFault("entropy-after-termination", description, func(r *row, o *mdp.Outcome) {
			if o.Terminated {
				o.Reward += r.gamma * countSteps(r.gamma) * r.model.BoundRegularizer()
			}
		})
	}
	return []Fault{
		newFault("earns the entropy τ ln|A| at every step after termination, as in an added absorbing state", func(gamma float64) float64 { return 1 / (1 - gamma) }),
		newFault("earns the entropy τ ln|A| once after termination: the log-sum-exp of zeros is not 0", func(float64) float64 { return 1 }),
	}
}
