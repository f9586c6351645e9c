package subprocess

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// threadInfo is SYSTEM_THREAD_INFORMATION of <winternl.h>.
type threadInfo struct {
	_     [3]int64
	_     uint32
	_     [3]uintptr
	_     [3]uint32
	state uint32
	_     uint32
}

// Values of KTHREAD_STATE.
const (
	threadReady         = 1
	threadRunning       = 2
	threadStandby       = 3
	threadDeferredReady = 7
)

func readProcessTable() processTable {
	const timeUnit = 100 * time.Nanosecond
	buffer, err := queryProcessInformation()
	if err != nil {
		return processTable{}
	}
	parentPIDs, usages := map[int]int{}, map[int]usageSample{}
	for entry := unsafe.Pointer(&buffer[0]); ; {
		processInfo := (*windows.SYSTEM_PROCESS_INFORMATION)(entry)
		processUsage := usageSample{cpuTime: time.Duration(processInfo.UserTime+processInfo.KernelTime) * timeUnit}
		for _, thread := range unsafe.Slice((*threadInfo)(unsafe.Add(entry, unsafe.Sizeof(*processInfo))), processInfo.NumberOfThreads) {
			switch thread.state {
			case threadReady, threadRunning, threadStandby, threadDeferredReady:
				processUsage.runnableCount++
			}
		}
		parentPIDs[int(processInfo.UniqueProcessID)] = int(processInfo.InheritedFromUniqueProcessID)
		usages[int(processInfo.UniqueProcessID)] = processUsage
		if processInfo.NextEntryOffset == 0 {
			return processTable{parentPIDs, func(pid int) usageSample { return usages[pid] }}
		}
		entry = unsafe.Add(entry, processInfo.NextEntryOffset)
	}
}

// queryProcessInformation returns a list of process entries, each followed by its threads.
// The elements are uint64 for alignment.
func queryProcessInformation() ([]uint64, error) {
	for byteCount := uint32(1 << 20); ; byteCount *= 2 {
		buffer := make([]uint64, byteCount/8)
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&buffer[0]), byteCount, nil)
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return buffer, err
		}
	}
}
