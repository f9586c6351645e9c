package certificate

import (
	"math"
	"slices"
)

// Intervals bounds a vector componentwise: exact entry i is within Radius[i] of Mid[i].
// Unlike in an [Enclosure], a large entry does not widen the bound of a small entry.
type Intervals struct{ Mid, Radius []float64 }

// NewPointIntervals returns intervals with midpoints v and radius 0.
func NewPointIntervals(v []float64) Intervals { return Intervals{v, make([]float64, len(v))} }

// NewDecimalIntervals returns intervals that contain every real number that rounds to the entry of v,
// including its shortest decimal.
func NewDecimalIntervals(v []float64) Intervals {
	intervals := NewPointIntervals(v)
	for i, x := range v {
		intervals.Radius[i] = InflateBound(unitRoundoff * math.Abs(x))
	}
	return intervals
}

// ToIntervals converts e by assigning e.Radius to each entry.
func (e Enclosure) ToIntervals() Intervals {
	return Intervals{e.Mid, slices.Repeat([]float64{e.Radius}, len(e.Mid))}
}

// ToEnclosure converts v by taking the maximum of v.Radius.
func (v Intervals) ToEnclosure() Enclosure { return Enclosure{v.Mid, slices.Max(v.Radius)} }
