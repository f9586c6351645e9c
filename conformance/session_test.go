package conformance

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// A blockingSolver is the reference solver, except that it blocks until the timeout in the calls
// that shouldBlock selects. Calls are numbered from 1.
type blockingSolver struct {
	claims      mdp.Claims
	shouldBlock func(callNumber int) bool
	callCount   int
}

func (s *blockingSolver) Contract() mdp.Contract {
	return mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: s.claims}
}

func (s *blockingSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	s.callCount++
	if s.shouldBlock(s.callCount) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return reference.Solver{}.Answer(ctx, q)
}

// The tests of this file run on the fake clock of synctest, so only a blocked call can time out.
func TestTimeoutPolicy(t *testing.T) {
	smallCase, expensiveCase := NewQueryCase("small", newSolveQuery(2)), NewQueryCase("expensive", newSolveQuery(40))
	// With rewards of order 1, float32 cannot attain this epsilon.
	unattainableClaims := mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: 1e-10, Precision: mdp.Float32}
	newCallPredicate := func(callNumbers ...int) func(int) bool {
		return func(callNumber int) bool { return slices.Contains(callNumbers, callNumber) }
	}
	matchAllCalls := func(int) bool { return true }
	for name, test := range map[string]struct {
		solver            blockingSolver
		cases             []Case
		expectedCounts    Counts
		expectedCallCount int
		isPartialExpected bool
	}{
		"successful retry": {
			blockingSolver{claims: exactClaims, shouldBlock: newCallPredicate(1)}, []Case{smallCase},
			Counts{Pass: 1}, 2, false,
		},
		"failed retry": {
			blockingSolver{claims: exactClaims, shouldBlock: newCallPredicate(1, 2)}, []Case{smallCase, smallCase},
			Counts{Pass: 1, Fail: 1}, 3, false,
		},
		// The calls are case 1, case 2, its retry, and the replay of both cases.
		"timeout reproduced by history": {
			blockingSolver{claims: exactClaims, shouldBlock: newCallPredicate(2, 5)}, []Case{smallCase, smallCase},
			Counts{Pass: 1, Fail: 1}, 5, false,
		},
		"expensive case without retry": {
			blockingSolver{claims: exactClaims, shouldBlock: newCallPredicate(1)}, []Case{expensiveCase, smallCase},
			Counts{Pass: 1, Inconclusive: 1}, 2, false,
		},
		"expensive cases skipped after three timeouts": {
			blockingSolver{claims: exactClaims, shouldBlock: matchAllCalls}, slices.Repeat([]Case{expensiveCase}, 5),
			Counts{Inconclusive: 5, GaveUp: 2}, 3, false,
		},
		"beyond the precision limit": {
			blockingSolver{claims: unattainableClaims, shouldBlock: matchAllCalls}, []Case{smallCase, smallCase},
			Counts{Inconclusive: 2, GaveUp: 2}, 2, false,
		},
		"two timeouts before any answer": {
			blockingSolver{claims: exactClaims, shouldBlock: matchAllCalls}, slices.Repeat([]Case{smallCase}, 9),
			Counts{Fail: 1}, 3, true,
		},
		"three consecutive timeouts": {
			blockingSolver{claims: exactClaims, shouldBlock: func(callNumber int) bool { return callNumber > 1 }}, slices.Repeat([]Case{smallCase}, 9),
			Counts{Pass: 1, Fail: 3}, 7, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				report := runSuite(t, InProcess(&test.solver), newSuite(test.cases...), Options{Timeout: shortTimeout, CountOnly: true})
				synctest.Wait()
				assert.Equal(t, test.expectedCounts, report.Summary)
				assert.Equal(t, test.expectedCallCount, test.solver.callCount)
				assert.Equal(t, test.isPartialExpected, report.Partial == errRestartLimit.Error(), report.Partial)
			})
		})
	}
}

func TestRetryDoublesTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		solver := &blockingSolver{claims: exactClaims, shouldBlock: func(int) bool { return true }}
		report := runSuite(t, InProcess(solver), newSuite(NewQueryCase("case", newSolveQuery(2))), Options{Timeout: 20 * time.Millisecond, CountOnly: true})
		require.Len(t, report.Failures, 1)
		assert.Equal(t, oracle.Timeout, report.Failures[0].Kind)
		assert.Equal(t, "The request timed out. The timeout was 40ms.", report.Failures[0].Message)
	})
}

func TestRestartLimit(t *testing.T) {
	for name, test := range map[string]struct {
		kind              oracle.Kind
		duration          time.Duration
		expectedCaseCount int // the case count at which recordCase returns errRestartLimit
	}{
		"fast crashes": {oracle.Crash, time.Millisecond, 25},
		"slow crashes": {oracle.Crash, 20 * time.Second, 5}, // 5 × 20 s ≥ 90 s
		"timeouts":     {oracle.Timeout, time.Second, 3},
	} {
		limit := restartLimit{timeout: DefaultTimeout}
		for range test.expectedCaseCount - 1 {
			require.NoError(t, limit.recordCase(test.kind, test.duration, true), name)
		}
		assert.ErrorIs(t, limit.recordCase(test.kind, test.duration, true), errRestartLimit, name)
	}
}

func TestRestartLimitReset(t *testing.T) {
	limit := restartLimit{timeout: DefaultTimeout}
	for range 30 {
		require.NoError(t, limit.recordCase(oracle.Timeout, time.Second, true))
		require.NoError(t, limit.recordCase("", time.Second, false))
	}
}

func TestTimeoutHistory(t *testing.T) {
	var history timeoutHistory
	history.recordTimeout(newSolveQuery(100), 2)
	assert.False(t, history.shouldSkip(newSolveQuery(100)))
	history.recordTimeout(newSolveQuery(100), 1)
	assert.True(t, history.shouldSkip(newSolveQuery(90)))
	assert.False(t, history.shouldSkip(newSolveQuery(89)))
	history.recordTimeout(newSolveQuery(100), 3)
	assert.True(t, history.shouldSkip(newSolveQuery(2)))
}
