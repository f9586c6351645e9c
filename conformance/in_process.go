package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// InProcess returns an [Opener] for a solver in this process. solver receives a copy of each query,
// one call at a time, and a panic is a failure of kind crash. A goroutine cannot be killed, so a
// call that blocks and ignores its context terminates the run.
func InProcess(solver mdp.Solver) Opener {
	wrapper := &inProcessSolver{Solver: solver, semaphore: make(chan struct{}, 1)}
	return func(ctx context.Context) (mdp.Solver, error) {
		select {
		case wrapper.semaphore <- struct{}{}:
			<-wrapper.semaphore
			return wrapper, nil
		case <-ctx.Done():
			return nil, errors.New("the solver has not returned from a previous call of Answer")
		}
	}
}

// An inProcessSolver serialises the calls of Solver and recovers from its panics.
type inProcessSolver struct {
	mdp.Solver
	semaphore chan struct{} // capacity 1; held during a call of Solver.Answer
}

func (s *inProcessSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	select {
	case s.semaphore <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var answer *mdp.Answer
	var err error
	callDone, queryCopy := make(chan struct{}), q.Clone()
	go func() {
		hasReturned := false // stays false after a panic or runtime.Goexit
		defer func() {
			if panicValue := recover(); !hasReturned {
				err = &solverError{kind: oracle.Crash, message: fmt.Sprintf("The solver panicked: %v", panicValue), log: extractPanicFrames(debug.Stack())}
			}
			<-s.semaphore
			close(callDone)
		}()
		answer, err = s.Solver.Answer(ctx, queryCopy)
		answer = answer.Clone() // the solver may reuse its slices
		hasReturned = true
	}()
	select {
	case <-callDone:
		return answer, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var panicFramesPattern = regexp.MustCompile(`\npanic\(.*\n.*\n((?:.*\n){0,8})`)

// extractPanicFrames returns up to four frames of stack, starting at the caller of panic.
func extractPanicFrames(stack []byte) string {
	return strings.TrimSpace(string(xslices.GetOrZero(panicFramesPattern.FindSubmatch(stack), 1)))
}
