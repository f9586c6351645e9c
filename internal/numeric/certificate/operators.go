package certificate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// EncloseQ encloses r + γPv, indexed by row s·actions + a. The entry of an unavailable action is −Inf.
func EncloseQ(m *mdp.Model, v Intervals) Intervals {
	p, rowError, gamma := m.Sparse(), boundRowError(m), max(m.Gamma(), minProbability)
	q := NewPointIntervals(make([]float64, len(p.Reward)))
	parallel.ForEachChunk(len(p.Reward), len(p.Next), func(from, to int) {
		for row := from; row < to; row++ {
			if (row-from)%prefetchRowCount == 0 && len(v.Mid) >= minPrefetchStateCount {
				prefetchIntervals(v, p.Next[p.RowStart[row]:p.RowStart[min(row+prefetchRowCount, to)]])
			}
			next, prob := m.Row(row/p.Actions, row%p.Actions)
			if len(next) == 0 {
				q.Mid[row] = math.Inf(-1)
				continue
			}
			var mean, absMean, propagatedError float64
			for i, successor := range next {
				if prob[i] == 0 && math.IsInf(v.Mid[successor], 0) {
					continue
				}
				weight := prob[i] + minProbability
				mean += prob[i] * v.Mid[successor]
				absMean += weight * math.Abs(v.Mid[successor])
				propagatedError += weight * v.Radius[successor]
			}
			q.Mid[row] = p.Reward[row] + p.Gamma*mean
			if math.IsInf(mean, 0) && !math.IsInf(propagatedError, 1) { // an infinite value is exact
				continue
			}
			// propagatedError is not multiplied by safetyFactor, which would compound over a long horizon.
			q.Radius[row] = InflateBound(gamma*rowError*absMean+3*unitRoundoff*math.Abs(q.Mid[row])+boundRewardError(m, row)) +
				gamma*propagatedError*(1+rowError)
		}
	})
	return q
}

const (
	prefetchRowCount      = 64
	minPrefetchStateCount = 1 << 15 // smaller vectors are in the cache
)

// prefetchIntervals loads the entries of v at indices into the cache. Unlike the loop of EncloseQ, it has many loads in flight at once.
//
//go:noinline
func prefetchIntervals(v Intervals, indices []int32) (checksum uint64) {
	for _, i := range indices {
		checksum ^= math.Float64bits(v.Mid[i]) ^ math.Float64bits(v.Radius[i])
	}
	return checksum
}

// EncloseMax encloses max_a q(s,a) for each state s.
func EncloseMax(m *mdp.Model, q Intervals) Intervals {
	v := NewPointIntervals(make([]float64, m.States()))
	for s := range v.Mid {
		actionValues := q.sliceState(m, s)
		v.Mid[s] = slices.Max(actionValues.Mid)
		for a, radius := range actionValues.Radius {
			canBeMax := actionValues.Mid[a]+2*radius >= v.Mid[s]
			if canBeMax {
				v.Radius[s] = max(v.Radius[s], radius)
			}
		}
	}
	return v
}

// sliceState returns the entries of v, which is indexed by row, that belong to state s.
func (v Intervals) sliceState(m *mdp.Model, s int) Intervals {
	from, to := s*m.Actions(), (s+1)*m.Actions()
	return Intervals{v.Mid[from:to], v.Radius[from:to]}
}

// EnclosePolicyMean encloses Σ_a π(a|s) q(s,a) for each state s.
func EnclosePolicyMean(m *mdp.Model, pi mdp.Policy, q Intervals) Intervals {
	v, weights := NewPointIntervals(make([]float64, m.States())), make([]float64, m.Actions())
	for s := range v.Mid {
		v.Mid[s], v.Radius[s] = encloseWeightedMean(weights, pi[s], q.sliceState(m, s))
	}
	return v
}

// EncloseExpectation encloses Σ_s start(s) v(s) for the distribution start.
func EncloseExpectation(start []float64, v Intervals) Intervals {
	mid, radius := encloseWeightedMean(make([]float64, len(start)), start, v)
	return Intervals{[]float64{mid}, []float64{radius}}
}

// encloseWeightedMean encloses Σ prob·v, using weights as scratch space. It sums the deviations from
// the entry of v with maximum probability, so that equal entries add no rounding error.
func encloseWeightedMean(weights, prob []float64, v Intervals) (mid, radius float64) {
	weightError := normalizeDistribution(weights, prob)
	modalValue := v.Mid[slices.Index(weights, slices.Max(weights))]
	var deviation, absDeviation, propagatedError float64
	for i, weight := range weights {
		if weight > 0 {
			deviation += weight * (v.Mid[i] - modalValue)
			absDeviation += (weight + minProbability) * math.Abs(v.Mid[i]-modalValue)
			propagatedError += (weight + minProbability) * v.Radius[i]
		}
	}
	mid = modalValue + deviation
	return mid, InflateBound(2*weightError*absDeviation+unitRoundoff*math.Abs(mid)) + propagatedError*(1+2*weightError+2*unitRoundoff)
}

// EncloseBackup encloses T^π v, or T* v if pi is nil, under the regularization of m.
func EncloseBackup(m *mdp.Model, pi mdp.Policy, v Intervals) Intervals {
	return EncloseStateValues(m, pi, EncloseQ(m, v))
}

// EncloseStateValues encloses the mean of the Q-values q under pi plus any regularization term of m,
// or the maximum of that over all policies if pi is nil.
func EncloseStateValues(m *mdp.Model, pi mdp.Policy, q Intervals) Intervals {
	switch {
	case pi == nil && m.IsRegularized():
		return EncloseSoftMax(m, q)
	case pi == nil:
		return EncloseMax(m, q)
	case m.IsRegularized():
		return AddIntervals(EnclosePolicyMean(m, pi, q), EncloseEntropyReward(m, pi))
	}
	return EnclosePolicyMean(m, pi, q)
}

// SubtractIntervals encloses a − b, where the difference of equal infinities is 0. If a is k times as long as b,
// each entry of b is broadcast to k consecutive entries of a, as a state value is to its rows.
func SubtractIntervals(a, b Intervals) Intervals {
	difference, k := NewPointIntervals(make([]float64, len(a.Mid))), len(a.Mid)/len(b.Mid)
	for i, x := range a.Mid {
		y := b.Mid[i/k]
		if x != y {
			difference.Mid[i] = x - y
		}
		switch radius := a.Radius[i] + b.Radius[i/k]; {
		case !math.IsInf(x, 0) && !math.IsInf(y, 0):
			difference.Radius[i] = InflateBound(radius + unitRoundoff*math.Abs(difference.Mid[i]))
		case math.IsInf(radius, 1): // x or y may be a finite value that overflowed
			difference.Radius[i] = radius
		}
	}
	return difference
}

// EncloseAdvantage encloses r + γPv − v, indexed by row. The entry of an unavailable action is −Inf.
func EncloseAdvantage(m *mdp.Model, v Intervals) Intervals {
	return SubtractIntervals(EncloseQ(m, v), v)
}
