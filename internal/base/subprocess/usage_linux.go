package subprocess

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Indices into the fields of /proc/PID/stat that follow the command name. See proc_pid_stat(5).
const (
	stateFieldIndex     = 0
	parentPIDFieldIndex = 1
	firstTimeFieldIndex = 11 // utime, stime, cutime and cstime
	statFieldCount      = 15
	clockTickDuration   = 10 * time.Millisecond // 1/USER_HZ
)

// parentCache avoids reading every process's stat file in each sample.
// It expires, since PIDs are reused.
var parentCache struct {
	sync.Mutex
	parentPIDs map[int]int
	expiryTime time.Time
}

func readProcessTable() processTable {
	const cacheLifetime = 5 * time.Second
	parentCache.Lock()
	defer parentCache.Unlock()
	if now := time.Now(); now.After(parentCache.expiryTime) {
		parentCache.parentPIDs = nil
		parentCache.expiryTime = now.Add(cacheLifetime)
	}
	parentPIDs := map[int]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if parentPID, isCached := parentCache.parentPIDs[pid]; isCached {
			parentPIDs[pid] = parentPID
		} else if fields := readStatFields("/proc/" + entry.Name()); fields != nil {
			parentPIDs[pid], _ = strconv.Atoi(fields[parentPIDFieldIndex])
		}
	}
	parentCache.parentPIDs = parentPIDs
	return processTable{parentPIDs, readProcessUsage}
}

// readProcessUsage includes the CPU time of exited threads and of reaped children.
func readProcessUsage(pid int) (processUsage usageSample) {
	directory := "/proc/" + strconv.Itoa(pid)
	fields := readStatFields(directory)
	if fields == nil {
		return processUsage
	}
	for _, field := range fields[firstTimeFieldIndex:statFieldCount] {
		tickCount, _ := strconv.ParseInt(field, 10, 64)
		processUsage.cpuTime += time.Duration(tickCount) * clockTickDuration
	}
	threads, _ := os.ReadDir(directory + "/task")
	for _, thread := range threads {
		if fields := readStatFields(directory + "/task/" + thread.Name()); fields != nil && fields[stateFieldIndex] == "R" {
			processUsage.runnableCount++
		}
	}
	return processUsage
}

// readStatFields returns nil if the process or thread of directory has exited.
func readStatFields(directory string) []string {
	stat, _ := os.ReadFile(directory + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < statFieldCount {
		return nil
	}
	return fields
}
