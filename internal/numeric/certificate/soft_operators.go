package certificate

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxFlushedWeight exceeds every exact result for which [kernel.ComputeExp] returns 0.
const maxFlushedWeight = 0x1p-995

// boundLog returns an upper bound on ln count, which is 0 for a count of 1.
func boundLog(count int) float64 { return 0.7 * float64(bits.Len(uint(count-1))) }

// boundLogSumExpError bounds the error of the computed term τ ln Σ exp((q − max q)/τ) of actionCount exact numbers q,
// or of its form with the mean for the sum. It includes the error of parsing temperature.
func boundLogSumExpError(temperature float64, actionCount int) float64 {
	if actionCount == 1 {
		return 0
	}
	return temperature * (unitRoundoff * (float64(actionCount+kernel.ExpRoundoffCount+1) + (kernel.LogRoundoffCount+4)*boundLog(actionCount)))
}

// countAvailableActions returns the number of non-empty rows of state s of p.
func countAvailableActions(p *mdp.Sparse, s int) (count int) {
	rowStart := p.RowStart[s*p.Actions:][:p.Actions+1]
	for a, end := range rowStart[1:] {
		if rowStart[a] < end {
			count++
		}
	}
	return count
}

// ComputeSoftmaxWeights sets weights to exp((q − max q)/temperature), and returns their sum, which is at least 1
// if max q is finite.
func ComputeSoftmaxWeights(weights, q []float64, temperature float64) (sum float64) {
	maxQ := slices.Max(q)
	for a, x := range q {
		weights[a] = kernel.ComputeExp((x - maxQ) / temperature)
		sum += weights[a]
	}
	return sum
}

// EncloseSoftMax encloses τ ln Σ_a exp(q(s,a)/τ) for each state s of the regularized model m, minus τ times
// the logarithm of the number of available actions under [mdp.RegularizerKLUniform].
func EncloseSoftMax(m *mdp.Model, q Intervals) Intervals {
	v, p, temperature := NewPointIntervals(make([]float64, m.States())), m.Sparse(), m.Temperature()
	parallel.ForEachChunk(m.States(), 16*len(q.Mid), func(from, to int) {
		weights := make([]float64, m.Actions())
		for s := from; s < to; s++ {
			actionValues, actionCount := q.sliceState(m, s), countAvailableActions(&p, s)
			sum, bestAction := ComputeSoftmaxWeights(weights, actionValues.Mid, temperature), floats.MaxIdx(actionValues.Mid)
			if !(sum >= 1) { // q overflowed
				v.Radius[s] = math.Inf(1)
				continue
			}
			if m.Regularizer() == mdp.RegularizerKLUniform {
				sum /= float64(actionCount)
			}
			v.Mid[s] = actionValues.Mid[bestAction] + float64(temperature*kernel.ComputeLog(sum))
			v.Radius[s] = InflateBound(boundLogSumExpError(temperature, actionCount)+unitRoundoff*math.Abs(v.Mid[s])) +
				propagateRadii(actionValues, bestAction, temperature)
		}
	})
	return v
}

// propagateRadii bounds the change of the log-sum-exp of q.Mid, whose maximum is at bestAction, when each entry moves
// within its radius. That change is a mean of the moves under a softmax distribution, so an action that has a negligible
// probability throughout q contributes only that fraction of its radius.
func propagateRadii(q Intervals, bestAction int, temperature float64) float64 {
	const minSignificantLogProb = -20
	var significantRadius, tailRadius float64
	for a, radius := range q.Radius {
		distance := q.Mid[bestAction] - q.Mid[a]
		maxLogProb := (InflateBound(radius+q.Radius[bestAction]) - distance/safetyFactor) / temperature
		switch {
		case radius == 0:
		case maxLogProb < minSignificantLogProb:
			tailRadius += (kernel.ComputeExp(maxLogProb) + maxFlushedWeight) * radius
		default:
			significantRadius = max(significantRadius, radius)
		}
	}
	// significantRadius is not multiplied by safetyFactor, which would compound over a long horizon.
	return (significantRadius + InflateBound(tailRadius)) * (1 + 4*unitRoundoff)
}

// EncloseEntropyReward encloses τ H(π(·|s)) for each state s of the regularized model m, minus τ times the logarithm
// of the number of available actions under [mdp.RegularizerKLUniform].
func EncloseEntropyReward(m *mdp.Model, pi mdp.Policy) Intervals {
	v, p, temperature := NewPointIntervals(make([]float64, m.States())), m.Sparse(), m.Temperature()
	parallel.ForEachChunk(m.States(), 16*len(p.Reward), func(from, to int) {
		weights := make([]float64, m.Actions())
		for s := from; s < to; s++ {
			weightError, entropy, baseline := normalizeDistribution(weights, pi[s]), 0.0, 0.0
			for _, weight := range weights {
				if weight > minProbability { // weightError covers the smaller terms
					entropy -= float64(weight * kernel.ComputeLog(weight))
				}
			}
			if m.Regularizer() == mdp.RegularizerKLUniform {
				baseline = kernel.ComputeLog(float64(countAvailableActions(&p, s)))
			}
			v.Mid[s] = temperature * (entropy - baseline)
			v.Radius[s] = InflateBound(temperature * (weightError*(1+2*entropy) + (kernel.LogRoundoffCount+3)*unitRoundoff*(entropy+baseline)))
		}
	})
	return v
}

// AddIntervals encloses a + b for finite entries. A sum that overflows has the midpoint 0 and an infinite radius.
// The radii are not multiplied by safetyFactor, which would compound over a long horizon.
func AddIntervals(a, b Intervals) Intervals {
	sum := NewPointIntervals(make([]float64, len(a.Mid)))
	for i, x := range a.Mid {
		sum.Mid[i] = x + b.Mid[i]
		sum.Radius[i] = InflateBound(unitRoundoff*math.Abs(sum.Mid[i])) + (a.Radius[i]+b.Radius[i])*(1+4*unitRoundoff)
		if !(sum.Radius[i] <= math.MaxFloat64) {
			sum.Mid[i], sum.Radius[i] = 0, math.Inf(1)
		}
	}
	return sum
}
