package iterative

import (
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

const (
	minFloat32StateCount = 64      // state count from which a float32 copy of the chain amortizes its allocation
	float32NoiseRatio    = 0x1p-21 // span of a float32 residual that is attributed to rounding, relative to ‖x‖
	maxPaddingRatio      = 4       // limit on the size of the float32 copy, relative to the problem
	minLongRowLength     = 64      // mean row length from which the float32 copy must be justified by the projected work
	minLongRowSweepCount = 8       // the projected work that justifies it, relative to the chain size
	minWideBlockFill     = 2.2     // mean number of entries per wide block from which wide blocks are faster
)

// A float32Chain is the linear system of a correction in float32. A correction needs few digits, since the
// next greedy sweep recomputes the residual in float64. The system is scaled so that its initial residual span is 1.
type float32Chain struct {
	iteration[float32]
	matrix     *kernel.SlicedMatrix
	b          []float32
	shift      float32 // constant that is added to b
	sweepCost  float64
	isDisabled bool // float32 is too imprecise for this problem, or its copy is too large

	copies [2][]float32 // the copy of x that each half of a Gauss-Seidel sweep updates

	gainResponses [2][]float32 // the result of an even and an odd Gauss-Seidel sweep from x = 0, for b + shift = 1
}

// canUseFloat32 reports whether the next correction can be computed in float32.
func (s *solver) canUseFloat32() bool {
	const minSpan, maxSpan = 0x1p-900, 0x1p1000 // the reciprocal of the span is finite and normal
	span := s.sweepBound.ResidualRange.Width()
	hasLongRows := len(s.Next) >= max(minLongRowLength, s.States/4)*len(s.Reward) // such chains often mix in a few sweeps
	return s.States >= minFloat32StateCount && s.canUseExtraMemory() && !s.isInSafeMode && !s.float32Chain.isDisabled &&
		span > minSpan && span < maxSpan &&
		(!hasLongRows || s.float32Chain.matrix != nil || s.projectedWork > minLongRowSweepCount*s.estimateChainSize())
}

// loadFloat32Chain sets s.float32Chain to the chain of s.policy, and reports whether float32 can be used.
func (s *solver) loadFloat32Chain() (isLoaded bool) {
	if !s.canUseFloat32() {
		return false
	}
	c := &s.float32Chain
	loadedFraction := 2 * float64(s.sweepBound.SwitchCount) / float64(s.States) // scattered rows cost about twice as much
	if c.matrix == nil {
		loadedFraction = 1
		c.matrix = kernel.NewSlicedMatrix(s.States, s.measureWideBlockFill() >= minWideBlockFill)
	}
	source := kernel.Source{Entries: s.Entries(), RowStart: s.RowStart, ActionCount: s.Actions, Factor: s.Gamma}
	blockCount, isLoaded := c.matrix.LoadRows(&source, s.policy, maxPaddingRatio*(len(s.Next)+s.States))
	if !isLoaded {
		*c = float32Chain{isDisabled: true}
		return false
	}
	if c.b == nil {
		c.b, c.x, c.y, c.z = c.newVector(), c.newVector(), c.newVector(), c.newVector()
	}
	c.sweepCost = float32BlockCost*float64(blockCount) + float32RowCost*float64(s.States) + sweepOverhead
	c.sweepCost += min(c.sweepCost, parallel.MinChunkWork/2) // a small sweep gains nothing from a second core
	s.accumulatedWork += float64(float32LoadCost * c.sweepCost * min(1, loadedFraction))
	s.entryCount = int(s.measureMeanRowLength() * float64(s.States))
	return true
}

func (c *float32Chain) newVector() []float32 {
	return hugepage.MakeSlice[float32](c.matrix.PaddedSize())
}

// sweepFloat32Jacobi sets output = b + shift + γPx. If the problem is shift-invariant, it then adjusts the shift to
// center the residual, so that x does not accumulate a large constant.
func (s *solver) sweepFloat32Jacobi(output, x []float32, _ int) sweepResult {
	c := &s.float32Chain
	s.accumulatedWork += c.sweepCost
	sweep := &kernel.Sweep{B: c.b, X: x, Shift: c.shift, Output: output}
	result := summarizeSweep(parallel.MapChunks(len(x)/kernel.SliceHeight, int(c.sweepCost), func(from, to int) kernel.SweepStats {
		return c.matrix.SweepSlices(sweep, from, to)
	}))
	if s.isShiftInvariant {
		c.shift -= float32(result.residual.Mid())
	}
	return result
}

// summarizeSweep merges the statistics of the chunks of a float32 sweep.
func summarizeSweep(chunkStats []kernel.SweepStats) sweepResult {
	stats := chunkStats[0]
	for _, chunk := range chunkStats[1:] {
		stats = stats.Merge(chunk)
	}
	return sweepResult{certificate.Range{Low: float64(stats.MinResidual), High: float64(stats.MaxResidual)}, float32NoiseRatio * float64(stats.MaxMagnitude)}
}
