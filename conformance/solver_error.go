package conformance

import (
	"strings"

	"github.com/mdpconform/mdpconform/oracle"
)

// A solverError is a failure of a solver to produce an answer.
type solverError struct {
	kind    oracle.Kind
	message string
	log     string // the last lines of the solver's log

	// abortedCommand is set if the process exited without a reply because its stdin was closed
	// after a malformed line, before the timeout of the request expired.
	abortedCommand *Command
}

func (e *solverError) Error() string {
	if e.log == "" {
		return e.message
	}
	return e.message + "\nLast lines of the solver's log:\n  " + strings.ReplaceAll(e.log, "\n", "\n  ")
}
