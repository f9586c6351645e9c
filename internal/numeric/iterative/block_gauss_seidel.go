package iterative

import (
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

const (
	gaussSeidelBlockSize = 4 // float32 Gauss-Seidel sweeps between two Anderson extrapolations

	// minPivot limits the amplification of an error in the estimated gain by a self-loop, which would be unstable.
	minPivot = 0.25
)

// newFloat32GaussSeidel returns Gauss-Seidel iteration for s.float32Chain, in the directions of flow. pivotLimit is [kernel.Sweep.MinPivot].
func (s *solver) newFloat32GaussSeidel(flow flowProfile, pivotLimit float32) iterativeMethod[float32] {
	c := &s.float32Chain
	if c.copies[0] == nil {
		c.copies = [2][]float32{c.newVector(), c.newVector()}
	}
	method := iterativeMethod[float32]{blockSize: gaussSeidelBlockSize, usesAnderson: true}
	sweepSlices, sweepCost := c.matrix.SweepSlices, sliceSweepCost*c.sweepCost
	if flow.rowDepth > rowSweepCost*flow.sliceDepth {
		sweepSlices, sweepCost, method.blockSize = c.matrix.SweepRows, rowSweepCost*c.sweepCost, 2
	}
	method.sweep = func(output, x []float32, sweepIndex int) sweepResult {
		s.accumulatedWork += sweepCost
		// Each half of the states updates a separate copy of x, so the result does not depend on timing.
		sliceCount := len(x) / kernel.SliceHeight
		result := summarizeSweep(parallel.MapChunks(len(c.copies), int(sweepCost), func(from, to int) kernel.SweepStats {
			copy(c.copies[from], x)
			sweep := kernel.Sweep{B: c.b, X: c.copies[from], Shift: c.shift, Output: output, Direction: flow.directions[sweepIndex%2], MinPivot: pivotLimit}
			return sweepSlices(&sweep, from*sliceCount/2, to*sliceCount/2)
		}))
		result.residual = result.residual.Union(certificate.Range{})
		return result
	}
	return method
}

// selectGaussSeidel returns the Gauss-Seidel iteration for a correction of s.policy, which has flow.
//
// Unlike a Jacobi sweep, a Gauss-Seidel sweep turns an error in the gain into a non-constant error in x, which decays
// only at the rate γ. If the problem is shift-invariant, the gain is therefore estimated from x before every second sweep.
// The iteration is then shift-invariant too.
func (s *solver) selectGaussSeidel(flow flowProfile) iterativeMethod[float32] {
	if !s.isShiftInvariant {
		return s.newFloat32GaussSeidel(flow, 0)
	}
	s.advanceWalks(flow)
	method := s.newFloat32GaussSeidel(flow, minPivot)
	method.isShiftInvariant = true
	if s.isAverage {
		return s.addGainToGaussSeidel(method)
	}
	sweep := method.sweep
	method.sweep = func(output, x []float32, sweepIndex int) sweepResult {
		if sweepIndex%2 == 0 {
			s.float32Chain.shift = -float32(s.estimateGain(x))
		}
		return sweep(output, x, sweepIndex)
	}
	return method
}

// estimateGain returns the mean of the residual b + γPx − x over the states that the walks visited. Under the
// stationary distribution the mean of Px − x is 0, so an error in x has little effect on the result.
func (s *solver) estimateGain(x []float32) float64 {
	sum := 0.0
	for _, state := range s.walks.visited {
		next, prob := s.getPolicyRow(state)
		mean := 0.0
		for i, successor := range next {
			mean += float64(prob[i] * float64(x[successor]))
		}
		sum += float64(s.float32Chain.b[state]) + float64(s.Gamma*mean) - float64(x[state])
	}
	return sum / float64(len(s.walks.visited))
}
