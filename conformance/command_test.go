package conformance

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A test uses shortTimeout only where the mock never replies, so no result depends on the CPU load.
const (
	shortTimeout = 20 * time.Millisecond
	longTimeout  = time.Minute
)

// runConcurrently runs a subtest for each element of tests. The subtests are not CPU-bound, so
// all run concurrently, whereas t.Parallel would limit them to GOMAXPROCS.
func runConcurrently[T any](t *testing.T, tests map[string]T, runTest func(t *testing.T, name string, test T)) {
	t.Helper()
	var subtestGroup sync.WaitGroup
	for name, test := range tests {
		subtestGroup.Go(func() { t.Run(name, func(t *testing.T) { runTest(t, name, test) }) })
	}
	subtestGroup.Wait()
}

func newMockSession(t *testing.T, command *Command, timeout time.Duration) *session {
	t.Helper()
	contract := mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: exactClaims}
	s := &session{sessionConfig: &sessionConfig{opener: command.Open, contract: contract, timeout: timeout, startTimeout: longTimeout}}
	t.Cleanup(s.closeSolver)
	return s
}

func TestCommandFailures(t *testing.T) {
	type testCase struct {
		expectedKind       oracle.Kind
		expectedMessage    string
		expectedLogPattern string
	}
	runConcurrently(t, map[string]testCase{
		"exit during reply": {oracle.Crash, "exit status 3", "out of memory"},
		"closed stdout":     {oracle.Crash, "closed its stdout", "^$"},
		"unread stdin":      {oracle.Timeout, "The request timed out. The timeout was 20ms.", "^$"},
		"unterminated line": {oracle.Timeout, "The request timed out.", "^x+ … x+$"},
		"ignored SIGTERM":   {oracle.Timeout, "The request timed out. The timeout was 20ms.", "^$"},
		"incorrect id":      {oracle.BadReply, "has the id 71, expected the number 1", `^\{"id":71,`},
		"indented reply":    {oracle.BadReply, "on one line", `\n\}$`},
		"NaN values":        {oracle.BadReply, "NaN", "^$"},
		"incorrect values":  {oracle.WrongValues, "state", "^iteration 12$"},
	}, func(t *testing.T, behavior string, test testCase) {
		t.Helper()
		q, timeout := newSolveQuery(2), longTimeout
		if test.expectedKind == oracle.Timeout {
			timeout = shortTimeout
		}
		if behavior == "unread stdin" { // the request must exceed the capacity of a pipe
			q.Model = models.NewGarnet(30, 20, 30, 0.5)
		}
		actualExchange, err := newMockSession(t, newMockCommand(t, behavior), timeout).SendQuery(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, test.expectedKind, actualExchange.Kind)
		assert.Contains(t, actualExchange.Message, test.expectedMessage)
		assert.Regexp(t, test.expectedLogPattern, actualExchange.Log)
	})
}

func TestCommandToleratedOutput(t *testing.T) {
	caseCounts := map[string]int{
		"large log": 1, "duplicate reply": 2, "interleaved log": 2, "echo": 2, "capitalized extra keys": 1, "orphaned children": 1,
		"reply after malformed line": 2, "asynchronous reply after malformed line": 1,
	}
	runConcurrently(t, caseCounts, func(t *testing.T, behavior string, caseCount int) {
		t.Helper()
		suite := newSuite(slices.Repeat([]Case{NewQueryCase("case", newSolveQuery(2))}, caseCount)...)
		report := runSuite(t, newMockCommand(t, behavior).Open, suite, Options{Timeout: longTimeout})
		assert.Equal(t, Counts{Pass: caseCount}, report.Summary, report.Failures)
	})
	if isSoakEnabled { // "large log" writes 1 GiB
		var memStats runtime.MemStats
		runtime.ReadMemStats(&memStats)
		assert.Less(t, memStats.HeapSys, uint64(700<<20), "the log must not be retained")
	}
}

func TestMalformedLineProbeWithoutReply(t *testing.T) {
	command := newMockCommand(t, "incorrect id")
	assert.False(t, newMockSession(t, command, shortTimeout).probeMalformedLines(t.Context(), command, newSolveQuery(2)))
}

func TestHandshakeErrors(t *testing.T) {
	runConcurrently(t, map[string]string{
		"exit at startup":    `(?s)exit status 1.*ImportError: no such module`,
		"blocked at startup": `^the handshake failed\. The request timed out\.$`,
		"no flush":           `flush stdout`,
		"missing claims":     `must declare claims\.values and claims\.policy; use measure`,
		"handshake error":    `reported an error: no licence`,
		"newer protocol":     `protocol is 2, expected 1`,
	}, func(t *testing.T, behavior, expectedPattern string) {
		t.Helper()
		opts := Options{StartTimeout: longTimeout}
		if behavior == "blocked at startup" || behavior == "no flush" {
			opts.StartTimeout = gracePeriod
		}
		_, err := Run(t.Context(), newMockCommand(t, behavior).Open, newSuite(), opts)
		require.Error(t, err)
		assert.Regexp(t, expectedPattern, err.Error())
	})
}

func TestCommandStartErrors(t *testing.T) {
	_, err := (&Command{}).Open(t.Context())
	assert.ErrorContains(t, err, "the command is empty")
	_, err = (&Command{Argv: []string{"no-such-program"}}).Open(t.Context())
	assert.ErrorContains(t, err, "cannot start the solver")
}

func TestConcurrentTrace(t *testing.T) {
	const caseCount = 30
	var trace bytes.Buffer
	command := newMockCommand(t, "correct")
	command.Trace = &trace
	suite := newSuite(slices.Repeat([]Case{NewQueryCase("case", newSolveQuery(2))}, caseCount)...)
	assert.Equal(t, Counts{Pass: caseCount}, runSuite(t, command.Open, suite, Options{Jobs: 3, Timeout: longTimeout}).Summary)
	requestCount := caseCount + strings.Count(trace.String(), `"op":"hello"`)
	assert.Equal(t, requestCount, strings.Count(trace.String(), "→ {"))
	assert.Equal(t, requestCount, strings.Count(trace.String(), "← {"))
}

// A timeout closes stdin during the write of a request, so the solver may exit before the timeout is handled.
func TestExitAfterTimeout(t *testing.T) {
	solver, err := newMockCommand(t, "correct").Open(t.Context())
	require.NoError(t, err)
	processSolver := solver.(*commandSolver)
	processSolver.stopProcess(longTimeout)
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for range 20 { // select chooses at random
		_, err = processSolver.Answer(ctx, newSolveQuery(2))
		require.EqualError(t, err, "The request timed out.")
	}
}
