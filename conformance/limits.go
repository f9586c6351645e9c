package conformance

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

var errRestartLimit = errors.New("the solver timed out or crashed repeatedly; " +
	"to run the remaining cases, skip the failing cases or list them as known failures")

// A restartLimit terminates a run whose solver repeatedly times out or crashes. Fewer than 3 timeouts
// never exceed it.
type restartLimit struct {
	timeout           time.Duration // for one answer
	totalCaseDuration time.Duration // the total duration of the cases that required a restart
	restartCount      int           // the number of consecutive cases that required a restart
	timeoutCount      int           // the number of timeouts among the restartCount cases
	hasAnswer         bool          // at least one case required no restart
}

// recordCase records a case that took duration, and returns errRestartLimit once a limit is reached.
// needsRestart reports whether the case failed with kind and closed the solver.
func (l *restartLimit) recordCase(kind oracle.Kind, duration time.Duration, needsRestart bool) error {
	const (
		maxRestartCount        = 25
		maxTimeoutCount        = 3
		maxTimeoutCountPerCase = 3 // the first attempt, and a retry with twice the timeout
		minDurationLimit       = 90 * time.Second
	)
	if !needsRestart {
		*l = restartLimit{timeout: l.timeout, totalCaseDuration: l.totalCaseDuration, hasAnswer: true}
		return nil
	}
	l.totalCaseDuration += min(duration, maxTimeoutCountPerCase*l.timeout)
	l.restartCount++
	if kind == oracle.Timeout {
		l.timeoutCount++
	}
	if l.restartCount >= maxRestartCount || l.timeoutCount >= maxTimeoutCount || l.totalCaseDuration >= max(minDurationLimit, maxTimeoutCount*maxTimeoutCountPerCase*l.timeout) {
		return errRestartLimit
	}
	return nil
}

// hasTimeoutWithoutAnswer reports whether the solver has timed out and has answered no case.
func (l *restartLimit) hasTimeoutWithoutAnswer() bool { return !l.hasAnswer && l.timeoutCount > 0 }

// A timeoutHistory records inconclusive timeouts, so that a class of models on which the solver is
// slow does not cost one timeout per model. It is safe for concurrent use.
type timeoutHistory struct {
	mu           sync.Mutex
	regions      []Region // the region of each model that timed out
	timeoutCount int      // the total duration for regions, in multiples of the timeout
}

// recordTimeout records that q took timeoutCount multiples of the timeout.
func (h *timeoutHistory) recordTimeout(q *mdp.Query, timeoutCount int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if q.Model != nil {
		h.regions = append(h.regions, newModelRegion(q.Model))
	}
	h.timeoutCount += timeoutCount
}

// shouldSkip reports whether to skip q, whose timeout would also be inconclusive. It is true if
// h.timeoutCount ≥ maxTimeoutCount, or if h.timeoutCount ≥ minTimeoutCount and q has at least the
// discount and minStateRatio times the state count of a recorded model.
func (h *timeoutHistory) shouldSkip(q *mdp.Query) bool {
	const (
		minTimeoutCount = 3
		maxTimeoutCount = 6
		minStateRatio   = 0.9
	)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.timeoutCount >= maxTimeoutCount || h.timeoutCount >= minTimeoutCount && q.Model != nil && slices.ContainsFunc(h.regions, func(region Region) bool {
		return float64(q.Model.States()) >= minStateRatio*region.States.Max && q.Model.Gamma() >= region.Gamma.Max
	})
}
