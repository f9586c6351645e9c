package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A softMethod holds the replaceable steps of a solver of the soft Bellman equations. In
// each step, q holds the action values of one state, with −Inf for an unavailable action.
type softMethod struct {
	getRegularization func(m *mdp.Model) mdp.Regularization
	computeQ          func(m *mdp.Model, v []float64, s, a int) float64
	computeMaximum    func(q []float64, temperature float64) float64
	computePolicy     func(q []float64, temperature float64) []float64
	computeEntropy    func(actionProbs []float64) float64
	countActions      func(q []float64) int // for kl_uniform
	roundValue        func(float64) float64
	findFixedPoint    func(ctx context.Context, b *softBackup) []float64
}

// newSoftMethod returns value iteration with a shifted log-sum-exp, after editMethod.
func newSoftMethod(editMethod func(*softMethod)) softMethod {
	method := softMethod{
		getRegularization: func(m *mdp.Model) mdp.Regularization { return m.Sparse().Regularization },
		computeQ:          computeSoftQ,
		computeMaximum:    computeLogSumExp,
		computePolicy:     computeSoftmax,
		computeEntropy:    computeEntropy,
		countActions:      func(q []float64) int { return len(q) - floats.Count(isNegativeInfinity, q) },
		roundValue:        func(x float64) float64 { return x },
		findFixedPoint:    newSoftValueIteration(false, newEpsilonRule(defaultEpsilon)),
	}
	editMethod(&method)
	return method
}

func computeSoftQ(m *mdp.Model, v []float64, s, a int) float64 {
	if !m.Available(s, a) {
		return math.Inf(-1)
	}
	successors, probs := m.Row(s, a)
	sum := 0.0
	for i, successor := range successors {
		sum += probs[i] * v[successor]
	}
	return m.Reward(s, a) + m.Gamma()*sum
}

// computeExponentials returns exp((q − shift)/temperature).
func computeExponentials(q []float64, shift, temperature float64) []float64 {
	return xslices.Map(q, func(x float64) float64 { return math.Exp((x - shift) / temperature) })
}

func computeLogSumExp(q []float64, temperature float64) float64 {
	maxValue, sum := slices.Max(q), 0.0
	for _, x := range q {
		sum += math.Exp((x - maxValue) / temperature)
	}
	return maxValue + temperature*math.Log(sum)
}

func computeSoftmax(q []float64, temperature float64) []float64 {
	weights := computeExponentials(q, slices.Max(q), temperature)
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

func computeEntropy(actionProbs []float64) (entropy float64) {
	for _, p := range actionProbs {
		if p > 0 {
			entropy -= p * math.Log(p)
		}
	}
	return entropy
}

// computeMean returns Σ actionProbs·q over the actions with positive probability.
func computeMean(actionProbs, q []float64) (mean float64) {
	for a, p := range actionProbs {
		if p > 0 {
			mean += p * q[a]
		}
	}
	return mean
}

// A softBackup is a method applied to one query.
type softBackup struct {
	softMethod
	mdp.Regularization
	model  *mdp.Model
	policy mdp.Policy // nil for the optimality backup

	actionValues []float64 // a buffer
}

// computeActionValues returns the action values of state s. The result is valid until the next call.
func (b *softBackup) computeActionValues(v []float64, s int) []float64 {
	for a := range b.actionValues {
		b.actionValues[a] = b.computeQ(b.model, v, s, a)
	}
	return b.actionValues
}

// reduceActionValues returns the value of state s, given its action values q.
func (b *softBackup) reduceActionValues(q []float64, s int) (value float64) {
	if b.policy == nil {
		value = b.computeMaximum(q, b.Temperature)
	} else {
		value = computeMean(b.policy[s], q) + b.Temperature*b.computeEntropy(b.policy[s])
	}
	if b.Regularizer == mdp.RegularizerKLUniform {
		value -= b.roundValue(b.Temperature * math.Log(float64(b.countActions(q))))
	}
	return b.roundValue(value)
}

// mapStates returns mapState(q, s) for the action values q of each state s under v.
func (b *softBackup) mapStates[T any](v []float64, mapState func(q []float64, s int) T) []T {
	return xslices.Map(xslices.ListIndices(len(v)), func(s int) T { return mapState(b.computeActionValues(v, s), s) })
}

func (b *softBackup) improvePolicy(v []float64) mdp.Policy {
	return b.mapStates(v, func(q []float64, _ int) []float64 { return b.computePolicy(q, b.Temperature) })
}

// computeAnswer is the answerFunc of method, for every regularized op.
func (method softMethod) computeAnswer(ctx context.Context, q *mdp.Query) *mdp.Answer {
	b, answer := &softBackup{method, method.getRegularization(q.Model), q.Model, q.Policy, make([]float64, q.Model.Actions())}, &mdp.Answer{}
	switch q.Op {
	case mdp.OpSolve:
		answer.Values = method.findFixedPoint(ctx, b)
		answer.Policy.Mixed = b.improvePolicy(answer.Values)
	case mdp.OpEvaluate:
		answer.Values = method.findFixedPoint(ctx, b)
	case mdp.OpBackup:
		answer.Values = b.mapStates(q.Values, b.reduceActionValues)
	case mdp.OpGreedy:
		answer.Policy.Mixed = b.improvePolicy(q.Values)
	default:
		answer.Values, answer.Policies = q.TerminalValues, make([]mdp.Decision, q.Horizon)
		for step := range slices.Backward(answer.Policies) {
			answer.Policies[step].Mixed = b.improvePolicy(answer.Values)
			answer.Values = b.mapStates(answer.Values, b.reduceActionValues)
		}
	}
	return answer
}

// A softStoppingRule reports whether an iteration stops, given the change of each entry in its last sweep.
type softStoppingRule func(change []float64, gamma float64) bool

// newEpsilonRule returns the rule under which the values and the gap are within epsilon. It also stops on NaN.
func newEpsilonRule(epsilon float64) softStoppingRule {
	return func(change []float64, gamma float64) bool {
		return floats.HasNaN(change) || 2*gamma*floats.Norm(change, math.Inf(1)) <= epsilon*(1-gamma)
	}
}

// iterateSoft calls applySweep on a zero vector with size entries, until isStopped is true. It also stops once the
// initial error has decayed by e⁻⁶⁰, since rounding may sustain a change above the threshold.
func iterateSoft(ctx context.Context, size int, gamma float64, isStopped softStoppingRule, applySweep func(x []float64)) []float64 {
	x, change := make([]float64, size), make([]float64, size)
	for sweepCount := 1.0; ; sweepCount++ {
		copy(change, x)
		applySweep(x)
		floats.SubTo(change, x, change)
		if isStopped(change, gamma) || sweepCount*(1-gamma) > 60 || ctx.Err() != nil {
			return x
		}
	}
}

func newSoftValueIteration(isInPlace bool, isStopped softStoppingRule) func(context.Context, *softBackup) []float64 {
	return func(ctx context.Context, b *softBackup) []float64 {
		previousValues := make([]float64, b.model.States())
		return iterateSoft(ctx, b.model.States(), b.model.Gamma(), isStopped, func(v []float64) {
			sourceValues := v
			if !isInPlace {
				sourceValues = append(previousValues[:0], v...)
			}
			for s := range v {
				v[s] = b.reduceActionValues(b.computeActionValues(sourceValues, s), s)
			}
		})
	}
}
