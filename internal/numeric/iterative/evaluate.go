package iterative

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
)

const (
	jacobiBlockSize = 8 // Jacobi sweeps between two Anderson extrapolations
	minBlockCount   = 3 // blocks that an evaluation runs before its work limit applies
)

// A sweepResult describes the residual of the input of a sweep.
type sweepResult struct {
	residual certificate.Range
	noise    float64 // span of the residual that rounding error alone can cause, or 0 if it is not estimated
}

// A sweepFunc sets output to the iterate that follows x. sweepIndex counts the sweeps of the current block.
type sweepFunc[T kernel.Float] func(output, x []T, sweepIndex int) sweepResult

// An iterativeMethod is a fixed-point iteration for the linear system of a chain.
type iterativeMethod[T kernel.Float] struct {
	sweep            sweepFunc[T]
	blockSize        int  // sweeps per block
	usesAnderson     bool // extrapolate after each block
	isShiftInvariant bool // x is needed only up to an additive constant

	maxFinalSpan float64 // if positive, a float64 correction that ends with a larger residual span is discarded
}

// computeSpan returns the width of residual, extended to contain 0 unless m is shift-invariant.
func (m iterativeMethod[T]) computeSpan(residual certificate.Range) float64 {
	if !m.isShiftInvariant {
		residual = residual.Union(certificate.Range{})
	}
	return residual.Width()
}

// An iteration holds the vectors of a fixed-point iteration.
type iteration[T kernel.Float] struct {
	x       []T
	y, z    []T // scratch vectors
	history andersonHistory[T]
}

// solveSystem iterates method on it.x until the residual span is at most tolerance or the rounding noise, or until
// *work, which the sweeps increase, reaches workLimit. It returns the last residual span and noise.
func (it *iteration[T]) solveSystem(ctx context.Context, method iterativeMethod[T], tolerance float64, work *float64, workLimit float64) (span, noise float64) {
	it.history.iterateCount = 0
	for blockCount := 1; ; blockCount++ {
		iterate, isConverged := it.x, false
		for i := 0; i < method.blockSize && !isConverged; i++ {
			result := method.sweep(it.y, iterate, i)
			it.y, it.z = it.z, it.y
			iterate = it.z
			span, noise = method.computeSpan(result.residual), result.noise
			isConverged = !(span > max(tolerance, noise))
		}
		isDone := isConverged || *work >= workLimit && blockCount >= minBlockCount || ctx.Err() != nil
		if method.usesAnderson && !isConverged {
			*work += it.extrapolateIterates(method.isShiftInvariant)
		} else {
			it.x, it.z = it.z, it.x
		}
		if isDone {
			return span, noise
		}
	}
}
