package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mdpconform/mdpconform/internal/base/subprocess"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Command is a program that implements the protocol. Its Open method is an [Opener].
type Command struct {
	Argv  []string
	Env   []string  // added to the environment
	Trace io.Writer // if not nil, receives each line of stdin, stdout and stderr

	// HostPID is the ID of the process that runs the solver, if Argv is only a relay. Time for
	// which HostPID or its descendants wait for a CPU does not count towards a timeout.
	HostPID int

	// ignoreMalformedLines is set once a line that resembled a malformed reply was followed by
	// a valid reply. Such lines are then treated as log output.
	ignoreMalformedLines atomic.Bool
	malformedLineProbe   sync.Once // see [session.probeMalformedLines]

	traceMu sync.Mutex // guards Trace, which concurrent processes share
}

// Open starts the program and performs the handshake.
func (c *Command) Open(ctx context.Context) (mdp.Solver, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("cannot start the solver: the command is empty")
	}
	output := &outputParser{traceLine: c.traceLine, request: &pendingRequest{hasReply: true, maxReplyBytes: maxLogBytes}}
	process, err := subprocess.Start(c.Argv, c.Env,
		subprocess.LineSink{WriteLine: output.handleStdoutLine, MaxLineLength: output.getMaxReplyBytes},
		subprocess.LineSink{WriteLine: output.handleStderrLine, MaxLineLength: func() int { return maxLogBytes }})
	if err != nil {
		return nil, fmt.Errorf("cannot start the solver: %w", err)
	}
	solver := &commandSolver{Process: process, command: c, output: output, rootPIDs: []int{process.PID()}, requestID: handshakeID - 1}
	if c.HostPID != 0 {
		solver.rootPIDs = append(solver.rootPIDs, c.HostPID)
	}
	if err := solver.performHandshake(ctx); err != nil {
		solver.Kill()
		return nil, fmt.Errorf("the handshake failed. %w", err)
	}
	if solver.isStdinClosed {
		solver.stopProcess(gracePeriod)
		return c.Open(ctx) // c.ignoreMalformedLines is now set
	}
	return solver, nil
}

func (c *Command) traceLine(prefix string, line []byte) {
	if c.Trace != nil {
		c.traceMu.Lock()
		defer c.traceMu.Unlock()
		fmt.Fprintf(c.Trace, "%s %s\n", prefix, bytes.TrimRight(line, "\r\n"))
	}
}
