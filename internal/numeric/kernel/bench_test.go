package kernel

import (
	"fmt"
	"math"
	"testing"
)

// newBandSource returns rows of rowLength entries near the diagonal, whose columns are gap apart.
func newBandSource(stateCount, actionCount, rowLength, gap int) *Source {
	source := &Source{Entries: Entries{IsSorted: true}, RowStart: []int32{0}, ActionCount: actionCount, Factor: 0.9}
	for row := range stateCount * actionCount {
		firstColumn := min(row/actionCount+row%actionCount+1, stateCount-rowLength*gap)
		for i := range rowLength {
			source.Next, source.Prob = append(source.Next, int32(firstColumn+i*gap)), append(source.Prob, 1/float64(rowLength))
		}
		source.RowStart = append(source.RowStart, int32(len(source.Next)))
	}
	return source
}

// BenchmarkKernels reports the time per row of each kernel, for rows that fit in the cache.
func BenchmarkKernels(b *testing.B) {
	const stateCount, actionCount = 2048, 4
	for _, shape := range []struct{ rowLength, gap int }{{3, 5}, {8, 5}, {16, 1}} {
		runKernel := func(name string, rowCount int, body func()) {
			b.Run(fmt.Sprintf("%s/%d entries", name, shape.rowLength), func(b *testing.B) {
				for b.Loop() {
					body()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rowCount), "ns/row")
			})
		}
		source, m := newBandSource(stateCount, actionCount, shape.rowLength, shape.gap), NewSlicedMatrix(stateCount, shape.gap == 1)
		sums, x, policy := make([]float64, stateCount*actionCount), make([]float64, stateCount), make([]int32, stateCount)
		runKernel("MultiplyRows", len(sums), func() { source.MultiplyRows(sums, source.RowStart, source.RowStart[1:], x, 0) })
		runKernel("SelectGreedyActions", len(sums), func() { SelectGreedyActions(x, policy, sums, sums, 0.9) })
		totals, weights := make([]float64, stateCount), make([]float64, len(sums))
		runKernel("ExponentiateActions", len(sums), func() { ExponentiateActions(weights, x, sums, sums, 0.9, 1) })
		runKernel("SumGroups", len(sums), func() { SumGroups(totals, weights) })
		runKernel("AddLogarithms", stateCount, func() { AddLogarithms(x, 0, totals) })
		runKernel("LoadRows", stateCount, func() {
			clear(m.sourceRows)
			m.LoadRows(source, policy, math.MaxInt)
		})
		sweep := Sweep{B: make([]float32, stateCount), X: make([]float32, stateCount), Output: make([]float32, stateCount), Shift: 1}
		runKernel("Jacobi", stateCount, func() { m.SweepSlices(&sweep, 0, stateCount/SliceHeight) })
		sweep.Direction = -1
		runKernel("SweepSlices", stateCount, func() { m.SweepSlices(&sweep, 0, stateCount/SliceHeight) })
		runKernel("SweepRows", stateCount, func() { m.SweepRows(&sweep, 0, stateCount/SliceHeight) })
	}
}
