package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/subprocess"
	"github.com/mdpconform/mdpconform/internal/base/textfile"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

const (
	protocolVersion = 1 // see docs/protocol.md
	handshakeID     = 0 // the id of the first request

	// gracePeriod is the timeout for a process to exit, or to reply after a malformed line.
	gracePeriod = 300 * time.Millisecond
)

// A commandSolver is one process of a [Command].
type commandSolver struct {
	*subprocess.Process
	command       *Command
	output        *outputParser
	contract      mdp.Contract
	notation      Notation
	rootPIDs      []int // the roots of the process trees whose CPU wait time a timeout excludes
	requestID     int   // the id of the latest request
	isStdinClosed bool  // no further request can be sent
}

func (s *commandSolver) Contract() mdp.Contract { return s.contract }

// Close waits up to 1 s for an idle process to exit, e.g. after it writes a coverage profile, and then kills it.
func (s *commandSolver) Close() error {
	if !s.isStdinClosed {
		s.stopProcess(time.Second)
	}
	s.Kill()
	return nil
}

func (s *commandSolver) closeStdin() {
	_ = s.Stdin.Close()
	s.isStdinClosed = true
}

// stopProcess closes stdin, and kills the process unless it exits within timeout.
func (s *commandSolver) stopProcess(timeout time.Duration) {
	s.closeStdin()
	s.waitOrKillProcess(timeout)
}

// waitOrKillProcess reports whether the process exits within timeout, and kills it otherwise.
func (s *commandSolver) waitOrKillProcess(timeout time.Duration) bool {
	timer := subprocess.StartTimer(context.Background(), timeout, s.rootPIDs...)
	defer timer.Stop()
	select {
	case <-s.Exited:
		return true
	case <-timer.Done():
		return s.Kill() // s.Exited also waits for the descendants and the output, which may be slow under load
	}
}

// performHandshake sets s.contract from the reply to the hello request.
func (s *commandSolver) performHandshake(ctx context.Context) error {
	reply, err := s.sendRequest(ctx, fmt.Appendf(nil, `{"op":"hello","protocol":%d}`, protocolVersion), 0)
	if err != nil {
		return err
	}
	var answer mdp.Answer
	if answer.UnmarshalJSON(reply) == nil && answer.Status == mdp.Errored {
		return s.newError(oracle.Error, "The solver reported an error: %s", answer.Message)
	}
	err = textfile.Unmarshal(reply, &s.contract)
	contract := s.contract // Run checks for missing claims, after Options.Amend
	contract.Claims = contract.Claims.WithFallback(mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact})
	if err := cmp.Or(err, contract.Validate(), checkProtocolVersion(reply)); err != nil {
		return s.newError(oracle.BadReply, "%v. The reply was: %s", err, truncateLine(reply))
	}
	var members jsonnum.Members
	_ = json.Unmarshal(reply, &members)                  // decoded above
	_ = json.Unmarshal(members["notation"], &s.notation) // optional; a report treats an unknown notation as JSON
	return nil
}

func checkProtocolVersion(handshake []byte) error {
	var members jsonnum.Members
	_ = json.Unmarshal(handshake, &members) // the caller reports syntax errors
	rawVersion, version := members.FilterProtocolKeys("claims")["protocol"], float64(protocolVersion)
	if rawVersion != nil && (json.Unmarshal(rawVersion, &version) != nil || version != protocolVersion) {
		return fmt.Errorf("protocol is %s, expected %d", truncateLine(rawVersion), protocolVersion)
	}
	return nil
}

func (s *commandSolver) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	return s.answerRequest(ctx, q, q.MarshalRequest(s.contract.Accepts))
}

// answerRequest sends requestBody, the encoding of q, and decodes the reply.
func (s *commandSolver) answerRequest(ctx context.Context, q *mdp.Query, requestBody []byte) (*mdp.Answer, error) {
	reply, err := s.sendRequest(ctx, requestBody, boundReplySize(q))
	if err != nil {
		return nil, err
	}
	answer := new(mdp.Answer)
	return answer, answer.UnmarshalJSON(reply)
}

// boundReplySize bounds the count of numbers in a valid reply to q.
func boundReplySize(q *mdp.Query) int {
	if !q.Op.HasModel() {
		return 4 * q.CountTransitions()
	}
	return q.Model.States() * q.Model.Actions() * (4 + q.Horizon)
}

// sendRequest adds an id to the JSON object requestBody, sends it, and returns the reply.
// maxNumberCount bounds the count of numbers in a valid reply.
func (s *commandSolver) sendRequest(ctx context.Context, requestBody []byte, maxNumberCount int) ([]byte, error) {
	subprocess.SetTimerRoots(ctx, s.rootPIDs...)
	s.requestID++
	requestLine := slices.Concat(fmt.Appendf(nil, `{"id":%d,`, s.requestID), requestBody[1:], []byte("\n"))
	request := s.output.registerRequest(s.requestID, requestLine, maxNumberCount)
	// The write would block indefinitely if the solver does not read stdin.
	cancelClose := context.AfterFunc(ctx, func() { _ = s.Stdin.Close() })
	_, _ = s.Stdin.Write(requestLine) // a failure appears below as EOF or a timeout
	s.isStdinClosed = !cancelClose()

	var gracePeriodExpiry <-chan struct{}
	for {
		select {
		case reply := <-request.replyChannel:
			if s.isStdinClosed {
				s.command.ignoreMalformedLines.Store(true)
			}
			return reply, nil
		case <-request.malformedLineSignal:
			if !s.command.ignoreMalformedLines.Load() {
				timer := subprocess.StartTimer(context.Background(), gracePeriod, s.rootPIDs...)
				defer timer.Stop() // malformedLineSignal receives at most one value
				gracePeriodExpiry = timer.Done()
			}
		case <-gracePeriodExpiry:
			// If the malformed line was the reply, the solver exits at EOF, which avoids waiting
			// for the timeout. If the solver is still computing, it replies before it exits.
			s.closeStdin()
			gracePeriodExpiry = nil
		case <-s.StdoutClosed:
			if len(request.replyChannel) == 0 && ctx.Err() == nil { // a timeout may have closed stdin
				return s.handleEOF(request)
			}
		case <-ctx.Done():
			return nil, s.handleCancellation(ctx, request)
		}
	}
}

// handleEOF returns the result of request if stdout was closed without a reply.
func (s *commandSolver) handleEOF(request *pendingRequest) ([]byte, error) {
	wasStdinClosed := s.isStdinClosed
	s.isStdinClosed = true
	switch hasExited := s.waitOrKillProcess(gracePeriod); {
	case wasStdinClosed && request.echoedLine != nil:
		return request.echoedLine, nil // the reply is equal to the request
	case wasStdinClosed && request.hint != "":
		err := s.newError(oracle.BadReply, "%s", request.hint)
		err.abortedCommand = s.command
		return nil, err
	case !hasExited:
		return nil, s.newError(oracle.Crash, "The solver closed its stdout before it replied. %s", request.hint)
	default:
		return nil, s.newError(oracle.Crash, "The solver exited (%s) before it replied. %s", s.ExitStatus(), request.hint)
	}
}

// handleCancellation returns the error of request once ctx is done. After a timeout it closes
// stdin, which makes the solver flush a buffered reply.
func (s *commandSolver) handleCancellation(ctx context.Context, request *pendingRequest) error {
	s.isStdinClosed = true
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ctx.Err()
	}
	s.stopProcess(gracePeriod)
	// For request.id > handshakeID+1, earlier replies were flushed, so buffering did not cause the timeout.
	if len(request.replyChannel) > 0 && request.id <= handshakeID+1 {
		request.hint = "The reply arrived when stdin was closed: end each reply with a newline and flush stdout, and do not wait for EOF."
	}
	return s.newError(oracle.Timeout, "The request timed out. %s", request.hint)
}

func (s *commandSolver) newError(kind oracle.Kind, format string, args ...any) *solverError {
	return &solverError{kind: kind, message: truncateMessage(fmt.Sprintf(format, args...)), log: s.output.formatLogTail()}
}
