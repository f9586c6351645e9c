package conformance

import (
	"context"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The solver uses 30 ms of CPU time and is scheduled on about 5% of one CPU, so its wall time exceeds the timeout.
func TestCPUStarvation(t *testing.T) {
	if !isSoakEnabled {
		t.Skip("set MDPCONFORM_SOAK=1")
	}
	const timeout = 150 * time.Millisecond
	// Child processes inherit the affinity. The thread is discarded when the test ends.
	runtime.LockOSThread()
	var allowedCPUs, singleCPU unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowedCPUs))
	for cpuIndex := 0; singleCPU.Count() == 0; cpuIndex++ {
		if allowedCPUs.IsSet(cpuIndex) {
			singleCPU.Set(cpuIndex)
		}
	}
	require.NoError(t, unix.SchedSetaffinity(0, &singleCPU))
	ctx, cancel := context.WithCancel(t.Context())
	busyLoopCommand := exec.CommandContext(ctx, "sh", "-c", "while kill -0 $PPID; do :; done")
	require.NoError(t, busyLoopCommand.Start())
	defer func() {
		cancel()
		_ = busyLoopCommand.Wait()
	}()

	command := newMockCommand(t, "CPU bound")
	command.Argv = append([]string{"nice", "-n", "13"}, command.Argv...)
	report := runSuite(t, command.Open, newSuite(NewQueryCase("case", newSolveQuery(2))), Options{Timeout: timeout})
	assert.Equal(t, Counts{Pass: 1}, report.Summary, report.Failures)
}

func init() {
	consumeCPUTime = func(duration time.Duration) {
		readCPUTime := func() time.Duration {
			var cpuTime unix.Timespec
			_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &cpuTime)
			return time.Duration(cpuTime.Nano())
		}
		for startCPUTime := readCPUTime(); readCPUTime()-startCPUTime < duration; {
			runtime.Gosched()
		}
	}
}
