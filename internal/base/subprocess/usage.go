package subprocess

import (
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"
)

// A usageSample is a sample of the scheduler's state for one or more processes.
type usageSample struct {
	cpuTime       time.Duration // cumulative
	runnableCount int           // threads that are running or waiting for a CPU
}

// A processTable is a snapshot of the system's processes. It is empty if the system provides none.
type processTable struct {
	parentPIDs map[int]int
	readUsage  func(pid int) usageSample // zero for a process that has exited
}

// readUsage sums the usage of the processes rootPIDs and their descendants.
func readUsage(rootPIDs []int) usageSample {
	return readProcessTable().sumUsage(rootPIDs, os.Getpid())
}

// sumUsage sums the usage of the subtrees at rootPIDs. It does not descend from another root into
// selfPID, the sampling process.
func (table processTable) sumUsage(rootPIDs []int, selfPID int) (totalUsage usageSample) {
	childPIDs := map[int][]int{}
	for pid, parentPID := range table.parentPIDs {
		if pid != selfPID {
			childPIDs[parentPID] = append(childPIDs[parentPID], pid)
		}
	}
	isVisited := map[int]bool{}
	for queue := slices.Clone(rootPIDs); len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if _, exists := table.parentPIDs[pid]; !exists || isVisited[pid] {
			continue
		}
		isVisited[pid] = true
		queue = append(queue, childPIDs[pid]...)
		processUsage := table.readUsage(pid)
		if pid == selfPID {
			processUsage.runnableCount = countRunnableGoroutines(processUsage.runnableCount)
		}
		totalUsage.cpuTime += processUsage.cpuTime
		// Threads in excess of the CPUs would wait on an idle machine too.
		totalUsage.runnableCount += min(processUsage.runnableCount, runtime.NumCPU())
	}
	return totalUsage
}

// countRunnableGoroutines excludes the calling goroutine. runnableThreadCount would overcount,
// since waking the caller also wakes idle threads of the runtime, so it only bounds the count of cgo calls.
func countRunnableGoroutines(runnableThreadCount int) int {
	samples := []metrics.Sample{
		{Name: "/sched/goroutines/running:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/not-in-go:goroutines"},
	}
	metrics.Read(samples)
	schedulableCount := int(samples[0].Value.Uint64() + samples[1].Value.Uint64())
	syscallCount := int(samples[2].Value.Uint64())
	return max(schedulableCount-1, min(syscallCount, runnableThreadCount-1), 0)
}
