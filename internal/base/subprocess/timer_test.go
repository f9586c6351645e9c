package subprocess

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimerWallTime(t *testing.T) {
	const timeout = 10 * time.Second
	for name, test := range map[string]struct {
		runnableCount    int
		cpuUtilization   float64 // CPU seconds per second
		expectedWallTime time.Duration
	}{
		"blocked":                  {0, 0, timeout},
		"spinning":                 {1, 1, timeout},
		"spinning on four CPUs":    {4, 4, timeout},
		"a tenth of a CPU":         {1, 0.1, 10 * timeout},
		"two threads on one CPU":   {2, 1, 2 * timeout},
		"never scheduled":          {1, 0, maxSlowdown * timeout},
		"threads between samples":  {1, 4, timeout},
		"CPU time of exited child": {0, -1, timeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				startTime := time.Now()
				timer := startTimer(t.Context(), timeout, func([]int) usageSample {
					return usageSample{time.Duration(test.cpuUtilization * float64(time.Since(startTime))), test.runnableCount}
				}, nil)
				<-timer.Done()
				assert.InEpsilon(t, test.expectedWallTime, time.Since(startTime), 0.01)
				assert.ErrorIs(t, timer.Err(), context.DeadlineExceeded)
				assert.InEpsilon(t, timeout, timer.Stop(), 0.01)
			})
		})
	}
}

func TestTimerEarlyStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := startTimer(t.Context(), time.Minute, func([]int) usageSample {
			t.Error("readSample was called, expected no sample after Stop")
			return usageSample{}
		}, nil)
		time.Sleep(time.Millisecond)
		assert.Equal(t, time.Millisecond, timer.Stop())
		assert.ErrorIs(t, timer.Err(), context.Canceled)
		time.Sleep(time.Hour)
	})
}

func TestSetTimerRoots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := startTimer(t.Context(), time.Second, func(rootPIDs []int) usageSample {
			assert.Equal(t, []int{2, 3}, rootPIDs)
			return usageSample{}
		}, []int{1})
		defer timer.Stop()
		childCtx, cancel := context.WithCancel(timer)
		defer cancel()
		SetTimerRoots(childCtx, 2, 3)
		<-childCtx.Done()
	})
}

func TestSolverClockSamplerDelay(t *testing.T) {
	clock := solverClock{period: time.Millisecond}
	clock.addSample(time.Hour, usageSample{})
	assert.Equal(t, time.Millisecond, clock.elapsedTime)
}

func TestSumUsageSubtrees(t *testing.T) {
	const hostPID, samplerPID, relayPID, siblingPID, workerPID, unrelatedPID = 1, 2, 4, 8, 16, 32
	table := processTable{
		map[int]int{hostPID: 0, samplerPID: hostPID, relayPID: samplerPID, siblingPID: samplerPID, workerPID: hostPID, unrelatedPID: 0},
		func(pid int) usageSample { return usageSample{time.Duration(pid), 1} },
	}
	assert.Equal(t, usageSample{hostPID + relayPID + workerPID, 3}, table.sumUsage([]int{relayPID, hostPID, workerPID, 0}, samplerPID))
	assert.Equal(t, time.Duration(samplerPID+relayPID+siblingPID), table.sumUsage([]int{samplerPID}, samplerPID).cpuTime)
}

func TestReadUsageRunnableDescendant(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skipf("requires sh and a process table, which GOOS=%s lacks", runtime.GOOS)
	}
	// The subshell spins until its parent has exited.
	shellCommand := exec.CommandContext(t.Context(), "sh", "-c", "(while kill -0 $$; do :; done) & wait")
	require.NoError(t, shellCommand.Start())
	t.Cleanup(func() { _ = shellCommand.Wait() })
	for _, rootPID := range []int{shellCommand.Process.Pid, os.Getpid()} {
		assert.Eventually(t, func() bool {
			currentUsage := readUsage([]int{rootPID})
			return currentUsage.runnableCount > 0 && currentUsage.cpuTime >= 20*time.Millisecond
		}, time.Minute, 5*time.Millisecond)
	}
}
