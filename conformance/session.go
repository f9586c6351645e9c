package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mdpconform/mdpconform/internal/base/subprocess"
	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// Limits on the query history, which is replayed to reproduce a state-dependent failure.
const (
	maxHistoryQueryCount      = 1024
	maxHistoryTransitionCount = 1 << 20
)

// A sessionConfig is shared by all sessions of a run.
type sessionConfig struct {
	opener         Opener
	contract       mdp.Contract
	timeout        time.Duration
	startTimeout   time.Duration
	timeoutHistory timeoutHistory
	requestAccepts *mdp.Accepts // selects the encoding of a request; nil unless the solver is a process
}

// A preparedQuery is a query with the results that do not depend on the state of a solver.
type preparedQuery struct {
	query             *mdp.Query
	unsupportedReason string // empty if the contract accepts query
	requestBody       []byte // nil if query is not yet encoded
}

func (c *sessionConfig) prepareQuery(ctx context.Context, q *mdp.Query) preparedQuery {
	prepared := preparedQuery{query: q, unsupportedReason: oracle.Refusal(ctx, c.contract, q)}
	if prepared.unsupportedReason == "" && c.requestAccepts != nil {
		prepared.requestBody = q.MarshalRequest(*c.requestAccepts)
	}
	return prepared
}

// judgeAnswer sets the judgement of e, unless e has a verdict.
func (c *sessionConfig) judgeAnswer(ctx context.Context, e *exchange) (err error) {
	if e.Verdict == "" {
		e.Judgement, err = oracle.Judge(ctx, e.Query, c.contract.GetClaims(e.Query.Op), e.Answer)
		if e.Verdict == oracle.Fail && e.Answer.Message != "" && !strings.Contains(e.Message, e.Answer.Message) && e.Kind != oracle.Error {
			e.Message += " The solver's message: " + e.Answer.Message
		}
		e.Message = truncateMessage(e.Message)
	}
	return err
}

// A session sends queries to one solver, and reopens the solver after a crash or a timeout.
// It implements [triage.Solver]. All its durations are solver time, as a [subprocess.Timer] measures it.
type session struct {
	*sessionConfig
	shouldAbortOnTimeout bool // the next timeout terminates the run

	solver                 mdp.Solver   // nil while closed
	openErr                error        // of the latest call of opener
	history                []*mdp.Query // the queries that solver has received, oldest first
	historyTransitionCount int          // the total transition count of history
	abortedCommand         *Command     // solverError.abortedCommand of the latest query, or nil
	rootPIDs               []int        // the process trees that contain this process and solver

	startupTime     time.Duration // the duration of the latest call of opener
	maxAnswerTime   time.Duration // the maximum over the answered queries
	totalAnswerTime time.Duration // the sum over all queries
}

type exchange = triage.Exchange

// openSolver opens s.solver if it is closed.
func (s *session) openSolver(ctx context.Context) error {
	if s.solver != nil {
		return nil
	}
	s.rootPIDs = []int{os.Getpid()}
	timer := subprocess.StartTimer(ctx, s.startTimeout, s.rootPIDs...)
	defer timer.Stop()
	solver, err := s.opener(timer)
	s.openErr = err
	if err != nil {
		return err
	}
	s.solver = solver
	s.startupTime = timer.Stop()
	if processSolver, ok := solver.(*commandSolver); ok {
		s.rootPIDs = append(s.rootPIDs, processSolver.rootPIDs...)
	}
	return nil
}

// resetSolver ensures that the next query is the first that its solver receives.
func (s *session) resetSolver() {
	if len(s.history) > 0 {
		s.closeSolver()
	}
}

func (s *session) closeSolver() {
	if closer, ok := s.solver.(io.Closer); ok {
		_ = closer.Close() // an error does not affect the answers already received
	}
	s.solver = nil
	s.history = nil
	s.historyTransitionCount = 0
}

// runQuery sends prepared.query if it satisfies s.contract, and applies the retry policy to a timeout.
// If shouldJudge is false, an answer may be returned without a verdict.
// An error means that the query has no verdict and that the run cannot continue.
func (s *session) runQuery(ctx context.Context, prepared preparedQuery, shouldJudge bool) (exchange, error) {
	q := prepared.query
	if prepared.unsupportedReason != "" {
		return exchange{Verdict: oracle.Unsupported, Message: prepared.unsupportedReason, Query: q}, nil
	}
	exceedsPrecisionLimit := func() bool { return feasibility.ComputeRewardRatio(q, s.contract) > 1 }
	if s.timeoutHistory.shouldSkip(q) && (feasibility.IsExpensive(q) || exceedsPrecisionLimit()) {
		return markInconclusive(exchange{Query: q}, true, "The request was not sent, since the solver timed out on earlier cases whose timeouts were inconclusive."), nil
	}
	e, err := s.requestAnswer(ctx, prepared, s.timeout)
	if s.abortedCommand != nil && s.probeMalformedLines(ctx, s.abortedCommand, q) {
		e, err = s.requestAnswer(ctx, prepared, s.timeout)
	}
	// An error is judged before the next request, so that the log ends with its traceback.
	if err == nil && (shouldJudge || e.Answer != nil && e.Answer.Status == mdp.Errored) {
		err = s.checkAnswer(ctx, &e)
	}
	switch {
	case err != nil || e.Kind != oracle.Timeout:
		return e, err
	case s.shouldAbortOnTimeout:
		return exchange{}, errRestartLimit
	case feasibility.IsExpensive(q):
		s.timeoutHistory.recordTimeout(q, 1)
		if !q.Op.HasModel() {
			return markInconclusive(e, false, fmt.Sprintf("A correct solver may exceed the timeout on %d steps: increase the timeout.", q.CountTransitions())), nil
		}
		return markInconclusive(e, false, "A correct solver may exceed the timeout at this state count and discount: increase the timeout, or narrow accepts."), nil
	}
	e, err = s.retryQuery(ctx, e)
	if e.Kind == oracle.Timeout && exceedsPrecisionLimit() {
		s.timeoutHistory.recordTimeout(q, 3) // 1 × s.timeout for the first attempt, and 2 × for the retry
		return markInconclusive(e, true, "The rewards exceed the precision limit, so rounding can prevent convergence to ε: raise epsilon, or lower gamma_max."), err
	}
	return e, err
}

// markInconclusive returns e with the verdict inconclusive and with reason appended to its message.
func markInconclusive(e exchange, isAborted bool, reason string) exchange {
	e.Judgement = oracle.Judgement{Verdict: oracle.Inconclusive, GaveUp: isAborted, Message: strings.TrimSpace(e.Message + " " + reason)}
	return e
}

// retryQuery resends the query of firstAttempt, which timed out, to a restarted solver with twice the timeout.
func (s *session) retryQuery(ctx context.Context, firstAttempt exchange) (exchange, error) {
	if s.openSolver(ctx) != nil {
		firstAttempt.History = nil
		return firstAttempt, ctx.Err() // the solver is still blocked, so the next query terminates the run
	}
	initialAnswerTime := s.totalAnswerTime
	e, err := s.sendAndCheckQuery(ctx, firstAttempt.Query, 2*s.timeout)
	if err != nil || e.Verdict == oracle.Fail || len(firstAttempt.History) == 0 || s.totalAnswerTime-initialAnswerTime >= s.timeout/4 {
		return e, err
	}
	// The retry took less than s.timeout/4, so the timeout may depend on state from earlier queries.
	e, err = s.replayHistory(ctx, firstAttempt.History, firstAttempt.Query, 2*s.timeout)
	if e.Verdict == oracle.Pass && len(firstAttempt.History) >= maxHistoryQueryCount {
		e.Message = firstAttempt.Message
		e = markInconclusive(e, false, fmt.Sprintf("The timeout did not recur, but only the last %d preceding requests were replayed.", maxHistoryQueryCount))
	}
	return e, err
}

// probeMalformedLines reports whether the malformed lines of command are only log output, so that
// its process exited only because stdin was closed. The first call resends q with stdin left open.
func (s *session) probeMalformedLines(ctx context.Context, command *Command, q *mdp.Query) bool {
	command.malformedLineProbe.Do(func() {
		command.ignoreMalformedLines.Store(true)
		e, err := s.requestAnswer(ctx, preparedQuery{query: q}, s.timeout)
		command.ignoreMalformedLines.Store(err == nil && e.Answer != nil)
	})
	return command.ignoreMalformedLines.Load()
}

func (s *session) SendQuery(ctx context.Context, q *mdp.Query) (exchange, error) {
	return s.sendAndCheckQuery(ctx, q, s.timeout)
}

func (s *session) SendWithShortTimeout(ctx context.Context, q *mdp.Query) (exchange, error) {
	return s.sendAndCheckQuery(ctx, q, min(s.timeout, time.Second+3*s.maxAnswerTime))
}

// sendWithMinTimeout implements [triage.Collector.SendWithMinTimeout].
func (s *session) sendWithMinTimeout(ctx context.Context, q *mdp.Query) (exchange, error) {
	const minTimeout, answerTimeFactor = 100 * time.Millisecond, 5
	if s.openErr != nil { // another attempt could take s.startTimeout
		return exchange{}, s.openErr
	}
	return s.sendAndCheckQuery(ctx, q, min(s.timeout, minTimeout+answerTimeFactor*s.maxAnswerTime).Round(time.Millisecond))
}

func (s *session) Replay(ctx context.Context, history []*mdp.Query, q *mdp.Query) (exchange, error) {
	return s.replayHistory(ctx, history, q, s.timeout)
}

// replayHistory sends history and then q to a restarted solver, and judges the answer to q.
func (s *session) replayHistory(ctx context.Context, history []*mdp.Query, q *mdp.Query, timeout time.Duration) (exchange, error) {
	s.resetSolver()
	for _, precedingQuery := range history {
		if _, err := s.requestAnswer(ctx, preparedQuery{query: precedingQuery}, timeout); err != nil {
			return exchange{}, err
		}
	}
	return s.sendAndCheckQuery(ctx, q, timeout)
}

// sendAndCheckQuery sends q once and judges the answer.
func (s *session) sendAndCheckQuery(ctx context.Context, q *mdp.Query, timeout time.Duration) (exchange, error) {
	e, err := s.requestAnswer(ctx, preparedQuery{query: q}, timeout)
	if err == nil {
		err = s.checkAnswer(ctx, &e)
	}
	return e, err
}

// checkAnswer judges e, the latest exchange, and adds the solver's log to a failed answer.
func (s *session) checkAnswer(ctx context.Context, e *exchange) error {
	hasVerdict := e.Verdict != ""
	err := s.judgeAnswer(ctx, e)
	if processSolver, ok := s.solver.(*commandSolver); ok && !hasVerdict && e.Verdict == oracle.Fail {
		processSolver.FlushLog() // stderr is read independently of the reply
		e.Log = processSolver.output.formatLogTail()
	}
	return err
}

// requestAnswer sends prepared.query once. The returned exchange has a verdict only if the solver produced no answer.
func (s *session) requestAnswer(ctx context.Context, prepared preparedQuery, timeout time.Duration) (exchange, error) {
	q := prepared.query
	s.abortedCommand = nil
	if err := s.openSolver(ctx); err != nil {
		return exchange{}, err
	}
	// To allow for parsing, one timeout is added for each transitionsPerTimeout transitions of q.
	const transitionsPerTimeout = 200_000
	timeout *= time.Duration(1 + feasibility.CountTransitions(q)/transitionsPerTimeout)
	e := exchange{Query: q, History: slices.Clip(s.history)}
	s.appendHistory(q)
	timer := subprocess.StartTimer(ctx, timeout, s.rootPIDs...)
	answer, err := s.callSolver(timer, prepared)
	hasTimedOut := timer.Err() != nil
	answerTime := timer.Stop()
	s.totalAnswerTime += answerTime
	switch solverErr, isSolverErr := errors.AsType[*solverError](err); {
	case ctx.Err() != nil:
		return exchange{}, ctx.Err()
	case err == nil:
		e.Answer = answer
		s.maxAnswerTime = max(s.maxAnswerTime, answerTime)
	case isSolverErr:
		e.Judgement = oracle.NewFailure(solverErr.kind, "%s", truncateMessage(solverErr.message))
		e.Log = solverErr.log
		s.abortedCommand = solverErr.abortedCommand
	case hasTimedOut:
		e.Judgement = oracle.NewFailure(oracle.Timeout, "The request timed out.")
	default:
		e.Judgement = oracle.NewFailure(oracle.Error, "The solver returned an error: %s", truncateMessage(err.Error()))
	}
	if e.Kind == oracle.Timeout {
		e.Message += fmt.Sprintf(" The timeout was %v.", timeout)
	}
	if processSolver, ok := s.solver.(*commandSolver); e.Kind == oracle.Timeout || ok && processSolver.isStdinClosed {
		s.closeSolver()
	}
	return e, nil
}

func (s *session) callSolver(ctx context.Context, prepared preparedQuery) (*mdp.Answer, error) {
	if processSolver, ok := s.solver.(*commandSolver); ok && prepared.requestBody != nil {
		return processSolver.answerRequest(ctx, prepared.query, prepared.requestBody)
	}
	return s.solver.Answer(ctx, prepared.query)
}

// appendHistory appends q to s.history, and evicts the oldest queries while s.history exceeds
// maxHistoryQueryCount or maxHistoryTransitionCount.
func (s *session) appendHistory(q *mdp.Query) {
	s.history = append(s.history, q)
	s.historyTransitionCount += feasibility.CountTransitions(q)
	for len(s.history) > maxHistoryQueryCount || len(s.history) > 1 && s.historyTransitionCount > maxHistoryTransitionCount {
		s.historyTransitionCount -= feasibility.CountTransitions(s.history[0])
		s.history = s.history[1:]
	}
}
