package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func listChunks(n, work int) [][2]int {
	return MapChunks(n, work, func(from, to int) [2]int { return [2]int{from, to} })
}

func TestPartition(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procCount := range []int{1, 4} {
		runtime.GOMAXPROCS(procCount)
		assert.Equal(t, [][2]int{{0, 0}}, listChunks(0, 4*MinChunkWork))
		assert.Equal(t, [][2]int{{0, 10}}, listChunks(10, 2*MinChunkWork-1))
		assert.Equal(t, [][2]int{{0, 2}, {2, 5}, {5, 7}, {7, 10}}, listChunks(10, 4*MinChunkWork))
		assert.Equal(t, [][2]int{{0, 1}, {1, 2}}, listChunks(2, 100*MinChunkWork))
		assert.Len(t, listChunks(1000, 1000*MinChunkWork), 256)
	}
}

// Concurrent callers share the workers, and each index must still be visited exactly once per call.
func TestConcurrentCallers(t *testing.T) {
	const (
		indexCount = 100
		callCount  = 200
	)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			visitCounts := make([]int, indexCount)
			for range callCount {
				ForEachChunk(indexCount, 16*MinChunkWork, func(from, to int) {
					for i := from; i < to; i++ {
						visitCounts[i]++
					}
				})
			}
			assert.Equal(t, slices.Repeat([]int{callCount}, indexCount), visitCounts)
		})
	}
	callers.Wait()
}

func TestNestedLoops(t *testing.T) {
	var visitCount atomic.Int64
	ForEachChunk(8, 8*MinChunkWork, func(outerFrom, outerTo int) {
		ForEachChunk(50, 5*MinChunkWork, func(from, to int) { visitCount.Add(int64((outerTo - outerFrom) * (to - from))) })
	})
	assert.EqualValues(t, 8*50, visitCount.Load())
}
