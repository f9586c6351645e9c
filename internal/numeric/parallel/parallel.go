// Package parallel runs loops on multiple cores.
//
// A solver runs thousands of loops that are each shorter than the wake-up latency of a core. Workers
// therefore spin between loops. With one goroutine per chunk, small models get no speedup from a second core.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// MinChunkWork is the minimum work of a chunk, in multiplications, that amortizes the synchronization overhead.
	MinChunkWork = 1 << 14

	// idleTimeout is the duration for which a worker polls for a job before it exits.
	idleTimeout = 500 * time.Microsecond
)

// A job is one parallel loop. The caller runs chunks from the front and workers run chunks from the back,
// so that consecutive jobs assign similar ranges to each core and reuse its cache.
type job struct {
	runChunk                                              func(chunkIndex int)
	chunkCount                                            int64
	claimedCount, workerStartedCount, workerFinishedCount atomic.Int64
}

var (
	currentJob  atomic.Pointer[job]
	workerCount atomic.Int64
)

func (j *job) hasUnclaimedChunk() bool { return j != nil && j.claimedCount.Load() < j.chunkCount }

// claimChunk reserves a chunk, and reports whether an unclaimed chunk remained.
func (j *job) claimChunk() bool {
	return j.hasUnclaimedChunk() && j.claimedCount.Add(1) <= j.chunkCount
}

// spinUntil polls isReady up to 20,000 times, and reports whether it returned true. It yields the
// processor only after polling fails, since yielding can migrate the goroutine to another core.
func spinUntil(isReady func() bool) bool {
	for range 20_000 {
		if isReady() {
			return true
		}
	}
	runtime.Gosched()
	return false
}

// runWorker runs chunks of currentJob until it has been idle for idleTimeout.
func runWorker() {
	for lastActiveTime := time.Now(); time.Since(lastActiveTime) < idleTimeout; {
		if !spinUntil(func() bool { return currentJob.Load().hasUnclaimedChunk() }) {
			continue
		}
		for j := currentJob.Load(); j.claimChunk(); {
			j.runChunk(int(j.chunkCount - j.workerStartedCount.Add(1)))
			j.workerFinishedCount.Add(1)
		}
		lastActiveTime = time.Now()
	}
	workerCount.Add(-1)
}

// MapChunks partitions [0, n) into chunks, calls body on each chunk in parallel, and returns the results in order.
// work is the cost of the entire loop in multiplications. The partition does not depend on the number of cores.
func MapChunks[T any](n, work int, body func(from, to int) T) []T {
	results := make([]T, max(1, min(n, work/MinChunkWork, 256)))
	if len(results) == 1 {
		results[0] = body(0, n)
		return results
	}
	j := &job{chunkCount: int64(len(results)), runChunk: func(i int) { results[i] = body(i*n/len(results), (i+1)*n/len(results)) }}
	currentJob.Store(j)
	for range int64(min(runtime.GOMAXPROCS(0), len(results))) - 1 - workerCount.Load() {
		workerCount.Add(1)
		go runWorker()
	}
	callerChunkCount := 0
	for ; j.claimChunk(); callerChunkCount++ {
		j.runChunk(callerChunkCount)
	}
	for isDone := false; !isDone; {
		isDone = spinUntil(func() bool { return j.workerFinishedCount.Load() == j.chunkCount-int64(callerChunkCount) })
	}
	currentJob.CompareAndSwap(j, nil)
	return results
}

// ForEachChunk is [MapChunks] for a body without a result.
func ForEachChunk(n, work int, body func(from, to int)) {
	MapChunks(n, work, func(from, to int) struct{} {
		body(from, to)
		return struct{}{}
	})
}
