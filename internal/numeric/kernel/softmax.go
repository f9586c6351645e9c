package kernel

import (
	"math"
	"slices"
)

// SeriesBlockLength is the number of elements that the AVX2 forms of exp and log process together.
const SeriesBlockLength = 16

// ExponentiateActions sets maxima[s] to the maximum of q = rewards + gamma·sums over the rows of state s, and weights to
// exp((q − maxima[s])/temperature). Each state has len(sums)/len(maxima) consecutive rows. A row with a sum of −Inf
// gets the weight 0. weights must not overlap sums.
func ExponentiateActions(weights, maxima, sums, rewards []float64, gamma, temperature float64) {
	actionCount, s := len(sums)/len(maxima), 0
	weights, rewards = weights[:len(sums)], rewards[:len(sums)]
	// The AVX2 form accesses at least four rows from the first row of each state.
	if stateCount := len(maxima) - 3/actionCount; usesAVX2 && stateCount > 0 {
		subtractMaximaAVX2(&weights[0], &maxima[0], &sums[0], &rewards[0], stateCount, actionCount, gamma)
		s = stateCount
	}
	for ; s < len(maxima); s++ {
		q, maxQ := weights[s*actionCount:][:actionCount], math.Inf(-1)
		for a := range q {
			if q[a] = rewards[s*actionCount+a] + float64(gamma*sums[s*actionCount+a]); q[a] > maxQ {
				maxQ = q[a]
			}
		}
		for a := range q {
			q[a] -= maxQ
		}
		maxima[s] = maxQ
	}
	exponentiateQuotients(weights, temperature)
}

// SumGroups sets each of totals to the sum of len(x)/len(totals) consecutive elements of x. A group is summed in four
// lanes, from its last block.
func SumGroups(totals, x []float64) {
	groupLength := len(x) / len(totals)
	requireInRange(groupLength > 0)
	if usesAVX2 {
		sumGroupsAVX2(&totals[0], &x[0], len(totals), groupLength)
		return
	}
	for i := range totals {
		var lanes [4]float64
		for j, element := range slices.Backward(x[i*groupLength:][:groupLength]) {
			lanes[j%4] += element
		}
		totals[i] = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
	}
}

// exponentiateQuotients replaces each element of x by ComputeExp(x/divisor).
func exponentiateQuotients(x []float64, divisor float64) {
	if !usesAVX2 {
		for i := range x {
			x[i] = ComputeExp(x[i] / divisor)
		}
		return
	}
	if blockCount := len(x) / SeriesBlockLength; blockCount > 0 {
		exponentiateQuotientsAVX2(&x[0], blockCount, divisor)
	}
	if tail := x[len(x)&^(SeriesBlockLength-1):]; len(tail) > 0 {
		var block [SeriesBlockLength]float64
		copy(block[:], tail)
		exponentiateQuotientsAVX2(&block[0], 1, divisor)
		copy(tail, block[:])
	}
}

// AddLogarithms adds factor·ln x to output, with x as for [ComputeLog].
func AddLogarithms(output []float64, factor float64, x []float64) {
	x = x[:len(output)]
	i := 0
	if blockCount := len(x) / SeriesBlockLength; usesAVX2 && blockCount > 0 {
		i = blockCount * SeriesBlockLength
		addLogarithmsAVX2(&output[0], &x[0], blockCount, factor)
	}
	for ; i < len(output); i++ {
		output[i] += float64(factor * ComputeLog(x[i]))
	}
}
