package conformance

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// Limits on the retained tail of a solver's log.
const (
	maxLogBytes     = 4 << 10
	maxLogLineCount = 12
)

// An outputParser separates the output lines of a process into replies and log.
type outputParser struct {
	traceLine func(prefix string, line []byte)

	mu      sync.Mutex
	request *pendingRequest // the latest request
	log     []byte
}

// A pendingRequest is a request that awaits its reply.
type pendingRequest struct {
	id                  int
	requestLine         []byte
	maxReplyBytes       int
	replyChannel        chan []byte
	malformedLineSignal chan struct{} // signals the first line that resembles a reply but is not valid

	// outputParser.mu guards the following fields until the process has exited.
	hasReply   bool
	hint       string // describes the defect of the malformed line
	echoedLine []byte // an output line that is equal to requestLine
}

// registerRequest sets p.request to the request with id and line. maxNumberCount bounds the count of numbers in its reply.
func (p *outputParser) registerRequest(id int, line []byte, maxNumberCount int) *pendingRequest {
	const baseBytes, bytesPerNumber = 16 << 20, 40
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traceLine("→", line)
	p.request = &pendingRequest{
		id: id, requestLine: line, maxReplyBytes: baseBytes + bytesPerNumber*maxNumberCount,
		replyChannel: make(chan []byte, 1), malformedLineSignal: make(chan struct{}, 1),
	}
	return p.request
}

func (p *outputParser) getMaxReplyBytes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.request.maxReplyBytes
}

func (p *outputParser) handleStdoutLine(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traceLine("←", line)
	if p.request.hasReply || !p.request.deliverReply(line) {
		p.appendLog(line)
	}
}

func (p *outputParser) handleStderrLine(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traceLine("!", line)
	p.appendLog(line)
}

// appendLog appends line to p.log.
// Once p.log exceeds 2×maxLogBytes, only its last maxLogBytes are kept. The caller must hold p.mu.
func (p *outputParser) appendLog(line []byte) {
	if len(p.log) > 2*maxLogBytes {
		p.log = append(p.log[:0], p.log[len(p.log)-maxLogBytes:]...)
	}
	p.log = append(p.log, line[max(0, len(line)-maxLogBytes):]...)
}

// formatLogTail returns the last maxLogLineCount lines of the log, each truncated.
func (p *outputParser) formatLogTail() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := bytes.Split(bytes.TrimSpace(p.log), []byte("\n"))
	return strings.Join(xslices.Map(lines[max(0, len(lines)-maxLogLineCount):], truncateLine), "\n")
}

// deliverReply reports whether line contains the reply to r, and if so sends the reply on r.reply.
func (r *pendingRequest) deliverReply(line []byte) bool {
	replyObject, hint := findReply(line, r.id)
	switch {
	case replyObject != nil && !isEcho(replyObject, r.requestLine):
		r.hasReply = true
		r.replyChannel <- bytes.Clone(replyObject)
	case replyObject != nil:
		r.echoedLine = bytes.Clone(replyObject)
		hint = "The solver echoed the request."
	case hint == "" && len(line) >= r.maxReplyBytes:
		r.hint = fmt.Sprintf("The solver wrote a line that exceeds the limit of %d MiB.", r.maxReplyBytes>>20)
	}
	if hint != "" && r.hint == "" {
		r.hint = hint
		r.malformedLineSignal <- struct{}{}
	}
	return r.hasReply
}
