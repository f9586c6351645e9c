package transform

import "gonum.org/v1/gonum/floats"

// SetOneHotAtMax sets the first maximal element of weights to 1 and all other elements to 0, in place,
// and returns weights. weights must not be empty.
func SetOneHotAtMax(weights []float64) []float64 {
	maxIndex := floats.MaxIdx(weights)
	clear(weights)
	weights[maxIndex] = 1
	return weights
}
