package subprocess

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// samplesPerTimeout sets the sampling period, between minSamplePeriod and maxSamplePeriod.
	samplesPerTimeout = 40
	minSamplePeriod   = 5 * time.Millisecond
	maxSamplePeriod   = 50 * time.Millisecond

	// maxSlowdown bounds the wall time of a timeout: each sample adds at least
	// period/maxSlowdown, even if the processes got no CPU time.
	maxSlowdown = 100
)

// A Timer is a context that expires after a timeout of solver time: the time for which a set of
// processes ran or was blocked, without the time for which it was runnable and waited for a CPU.
//
// It samples the processes periodically. A Timer that is stopped within its first period takes no sample.
type Timer struct {
	context.Context
	cancel context.CancelCauseFunc

	mu             sync.Mutex
	rootPIDs       []int
	clock          solverClock
	lastSampleTime time.Time
	sampleTimer    *time.Timer
}

type timerKey struct{}

// StartTimer measures the processes rootPIDs and their descendants. The caller must call [Timer.Stop].
func StartTimer(parent context.Context, timeout time.Duration, rootPIDs ...int) *Timer {
	return startTimer(parent, timeout, readUsage, rootPIDs)
}

func startTimer(parent context.Context, timeout time.Duration, readSample func(rootPIDs []int) usageSample, rootPIDs []int) *Timer {
	period := min(max(timeout/samplesPerTimeout, minSamplePeriod), maxSamplePeriod)
	t := &Timer{rootPIDs: rootPIDs, clock: solverClock{period: period}, lastSampleTime: time.Now()}
	t.Context, t.cancel = context.WithCancelCause(parent)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sampleTimer = time.AfterFunc(period, func() {
		t.mu.Lock()
		rootPIDs := t.rootPIDs
		t.mu.Unlock()
		currentUsage := readSample(rootPIDs) // without the lock, so that Stop does not wait for it
		t.mu.Lock()
		defer t.mu.Unlock()
		now := time.Now()
		t.clock.addSample(now.Sub(t.lastSampleTime), currentUsage)
		t.lastSampleTime = now
		if t.clock.elapsedTime >= timeout {
			t.cancel(context.DeadlineExceeded)
		} else if t.Err() == nil {
			t.sampleTimer.Reset(period)
		}
	})
	return t
}

// SetTimerRoots replaces the rootPIDs of the innermost [Timer] of ctx, if any.
func SetTimerRoots(ctx context.Context, rootPIDs ...int) {
	if t, ok := ctx.Value(timerKey{}).(*Timer); ok {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.rootPIDs = rootPIDs
		t.clock.hasBaseline = false
	}
}

// Stop cancels the context and returns the elapsed solver time.
func (t *Timer) Stop() time.Duration {
	t.cancel(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sampleTimer.Stop()
	return t.clock.elapsedTime + min(time.Since(t.lastSampleTime), t.clock.period)
}

// Err returns [context.DeadlineExceeded] after the timeout.
func (t *Timer) Err() error {
	err := t.Context.Err()
	if err != nil && errors.Is(context.Cause(t.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

// Value implements [context.Context].
func (t *Timer) Value(key any) any {
	if key == (timerKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// A solverClock estimates solver time from samples that are due every period.
type solverClock struct {
	period      time.Duration
	elapsedTime time.Duration
	cpuTime     time.Duration // at the last sample
	hasBaseline bool          // cpuTime is set
}

// addSample adds the solver time of an interval of wallTime that ended with the sample currentUsage.
//
// If threads are runnable, the increment is their mean CPU time. Otherwise the interval counts as
// blocked and the increment is c.period: any excess of wallTime is the sampler's wait for a CPU,
// during which it could not write requests or read replies either.
func (c *solverClock) addSample(wallTime time.Duration, currentUsage usageSample) {
	increment := c.period
	if currentUsage.runnableCount > 0 {
		increment = c.period / maxSlowdown
	}
	if c.hasBaseline {
		increment = max(increment, (currentUsage.cpuTime-c.cpuTime)/time.Duration(max(currentUsage.runnableCount, 1)))
	}
	c.elapsedTime += min(increment, wallTime)
	c.cpuTime = currentUsage.cpuTime
	c.hasBaseline = true
}
