// Package subprocess runs a child process, reads its output in bounded memory, and kills all its
// descendants when it exits. Its [Timer] measures timeouts independently of the machine's load.
package subprocess

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainTimeout limits the wait for EOF on the output pipes after the process has exited.
// A descendant that escaped the process group could keep the pipes open indefinitely.
const drainTimeout = 2 * time.Second

// A Process is a running child process and its descendants.
type Process struct {
	Stdin        io.WriteCloser // Close unblocks a Write
	Exited       chan struct{}  // closed when the process has exited and its output has been read
	StdoutClosed chan struct{}  // closed at EOF on stdout

	cmd *exec.Cmd

	// FlushLog writes flushMarker to the stderr pipe. The reader removes it and signals flushDone.
	flushMarker []byte
	flushDone   chan struct{}
}

// Start runs argv with env added to the environment. The sinks stdout and stderr are each called
// from one goroutine.
func Start(argv, env []string, stdout, stderr LineSink) (*Process, error) {
	stdinReader, stdinWriter, stdinErr := os.Pipe()
	stdoutReader, stdoutWriter, stdoutErr := os.Pipe()
	stderrReader, stderrWriter, stderrErr := os.Pipe()
	defer closeFiles(stdinReader, stdoutWriter)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin = stdinReader
	cmd.Stdout = stdoutWriter
	cmd.Stderr = stderrWriter
	var killGroup func()
	err := errors.Join(stdinErr, stdoutErr, stderrErr)
	if err == nil {
		killGroup, err = startGroup(cmd)
	}
	if err != nil {
		closeFiles(stdinWriter, stdoutReader, stderrReader, stderrWriter)
		return nil, err
	}
	p := &Process{
		Stdin: stdinWriter, Exited: make(chan struct{}), StdoutClosed: make(chan struct{}),
		cmd: cmd, flushMarker: []byte(rand.Text() + "\n"), flushDone: make(chan struct{}, 1),
	}
	var readers sync.WaitGroup
	readers.Go(func() {
		readLines(stdoutReader, stdout)
		close(p.StdoutClosed)
	})
	readers.Go(func() { p.readLog(stderrReader, stderr) })
	go func() {
		_ = cmd.Wait() // ExitStatus reports the result
		killGroup()
		closeFiles(stderrWriter)
		drainTimer := StartTimer(context.Background(), drainTimeout)
		context.AfterFunc(drainTimer, func() { closeFiles(stdinWriter, stdoutReader, stderrReader) })
		readers.Wait()
		drainTimer.Stop() // also triggers the AfterFunc
		close(p.Exited)
	}()
	return p, nil
}

// readLog writes the lines of r to sink, without p.flushMarker.
func (p *Process) readLog(r io.Reader, sink LineSink) {
	readLines(r, LineSink{MaxLineLength: sink.MaxLineLength, WriteLine: func(line []byte) {
		text, hasMarker := bytes.CutSuffix(line, p.flushMarker)
		if len(text) > 0 {
			sink.WriteLine(text)
		}
		if hasMarker {
			p.flushDone <- struct{}{}
		}
	}})
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// FlushLog waits until the stderr sink has received everything that the process has written so far.
func (p *Process) FlushLog() {
	_, _ = p.cmd.Stderr.Write(p.flushMarker) // fails only if the process has exited
	select {
	case <-p.flushDone:
	case <-p.Exited:
	}
}

// Kill kills the process and its descendants, closes stdin, and waits until p.Exited is closed.
// It reports whether the process had already exited.
func (p *Process) Kill() (hasExited bool) {
	hasExited = p.cmd.Process.Kill() != nil // Start kills the descendants
	_ = p.Stdin.Close()
	<-p.Exited
	return hasExited
}

// ExitStatus describes the exit code or signal of the process. It is valid once p.Exited is closed.
func (p *Process) ExitStatus() string { return p.cmd.ProcessState.String() }

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
