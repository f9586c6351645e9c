package reference

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

// runSimplex minimises cost·x subject to ax = b and x ≥ 0, starting from the feasible basis.
//
// lp.Simplex has no iteration limit and no cancellation, but it reads a column of the matrix at
// every pivot, so wrapping a in a readLimitedMatrix provides both.
func runSimplex(ctx context.Context, cost []float64, a mat.Matrix, b []float64, basis []int, gamma float64) (x []float64, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			x = nil
			err = fmt.Errorf("simplex stopped: %v", panicValue)
		}
	}()
	const maxReadsPerEntry = 50
	rowCount, columnCount := a.Dims()
	limitedMatrix := &readLimitedMatrix{Matrix: a, done: ctx.Done(), remainingReadCount: maxReadsPerEntry * rowCount * columnCount}
	_, x, err = lp.Simplex(cost, limitedMatrix, b, 1e-11/(1-gamma), basis)
	return x, err
}

// A readLimitedMatrix panics in At once done is closed or remainingReadCount is negative.
type readLimitedMatrix struct {
	mat.Matrix
	done               <-chan struct{}
	remainingReadCount int
}

func (m *readLimitedMatrix) At(i, j int) float64 {
	select {
	case <-m.done:
		panic("cancelled")
	default:
	}
	m.remainingReadCount--
	if m.remainingReadCount < 0 {
		panic("pivot limit exceeded")
	}
	return m.Matrix.At(i, j)
}
