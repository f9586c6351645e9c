package subprocess

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// taskInfo is struct proc_taskinfo of <sys/proc_info.h>.
type taskInfo struct {
	_                      [2]uint64
	userTicks, systemTicks uint64 // in Mach time units
	_                      [2]uint64
	_                      [10]int32
	runnableCount          int32
	_                      int32
}

func readProcessTable() processTable {
	parentPIDs := map[int]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range processes {
		parentPIDs[int(processes[i].Proc.P_pid)] = int(processes[i].Eproc.Ppid)
	}
	return processTable{parentPIDs, readProcessUsage}
}

// readProcessUsage makes the system call behind proc_pidinfo(pid, PROC_PIDTASKINFO).
func readProcessUsage(pid int) usageSample {
	const callPIDInfo, flavorTaskInfo = 2, 4
	var taskStats taskInfo
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), flavorTaskInfo, 0, uintptr(unsafe.Pointer(&taskStats)), unsafe.Sizeof(taskStats))
	ticksPerSecond, err := unix.SysctlUint64("hw.tbfrequency")
	if errno != 0 || err != nil {
		return usageSample{}
	}
	cpuSeconds := float64(taskStats.userTicks+taskStats.systemTicks) / float64(ticksPerSecond)
	return usageSample{time.Duration(cpuSeconds * float64(time.Second)), int(taskStats.runnableCount)}
}
