//go:build unix

package subprocess

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlushLog(t *testing.T) {
	var stdoutLines, stderrLines []string
	argv := []string{"sh", "-c", `printf 'complete\npartial' >&2; exec >&-; read line`}
	p, err := Start(argv, nil, newRecordingSink(&stdoutLines, 1<<10), newRecordingSink(&stderrLines, 1<<10))
	require.NoError(t, err)
	<-p.StdoutClosed
	p.FlushLog()
	assert.Equal(t, []string{"complete\n", "partial"}, stderrLines)

	assert.False(t, p.Kill())
	p.FlushLog() // returns although the pipe is closed
	assert.Equal(t, []string{"complete\n", "partial"}, stderrLines)
}

func TestEnvironmentAndExitStatus(t *testing.T) {
	var stdoutLines, stderrLines []string
	argv := []string{"sh", "-c", `echo "$GREETING"; exit 3`}
	p, err := Start(argv, []string{"GREETING=hello"}, newRecordingSink(&stdoutLines, 1<<10), newRecordingSink(&stderrLines, 1<<10))
	require.NoError(t, err)
	<-p.Exited
	assert.Equal(t, []string{"hello\n"}, stdoutLines)
	assert.True(t, p.Kill())
	assert.Equal(t, "exit status 3", p.ExitStatus())
}
