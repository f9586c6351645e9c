package theorem

import "github.com/mdpconform/mdpconform/internal/base/xslices"

// A vector has one entry for each state of an [intervalModel], or one for each available
// state-action pair. Policies, action values and occupancies are indexed by pair.
type vector []interval

func (v vector) mapEntries(f func(interval) interval) vector { return xslices.Map(v, f) }

func (v vector) combineEntries(w vector, op func(x, y interval) interval) vector {
	result := make(vector, len(v))
	for i := range v {
		result[i] = op(v[i], w[i])
	}
	return result
}

func (v vector) reduceEntries(op func(x, y interval) interval) interval {
	result := v[0]
	for _, x := range v[1:] {
		result = op(result, x)
	}
	return result
}

func (v vector) add(w vector) vector         { return v.combineEntries(w, interval.add) }
func (v vector) sub(w vector) vector         { return v.combineEntries(w, interval.sub) }
func (v vector) mul(w vector) vector         { return v.combineEntries(w, interval.mul) }
func (v vector) addScalar(c interval) vector { return v.mapEntries(c.add) }
func (v vector) mulScalar(c interval) vector { return v.mapEntries(c.mul) }
func (v vector) dropRadius() vector          { return v.mapEntries(interval.dropRadius) }
func (v vector) sum() interval               { return v.reduceEntries(interval.add) }
func (v vector) max() interval               { return v.reduceEntries(interval.max) }
func (v vector) min() interval               { return v.reduceEntries(interval.min) }
func (v vector) dot(w vector) interval       { return v.mul(w).sum() }
func (v vector) computeSupNorm() interval    { return v.mapEntries(interval.abs).max() }
func (v vector) computeL1Norm() interval     { return v.mapEntries(interval.abs).sum() }

func (v vector) toMidpoints() []float64 {
	return xslices.Map(v, func(x interval) float64 { return x.toMidRadius().mid })
}

// computeMaxRadius returns the maximum radius of the entries of v.
func (v vector) computeMaxRadius() (radius float64) {
	for _, x := range v {
		radius = max(radius, x.toMidRadius().radius)
	}
	return radius
}

// newIntervalVector returns intervals of the given radius around the entries of v.
func newIntervalVector(v []float64, radius float64) vector {
	return xslices.Map(v, func(x float64) interval { return newInterval(x, radius) })
}
