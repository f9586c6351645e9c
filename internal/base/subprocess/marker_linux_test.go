package subprocess

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The descendant leaves the process group, and calls exec repeatedly until the test removes its directory.
func TestKillDuringExec(t *testing.T) {
	const execLoop = `test -d "$1" && exec sh -c "$0" "$0" "$1"`
	argv := []string{"sh", "-c", `setsid sh -c 'echo $$; exec >&- 2>&-; eval "$0"' "$0" "$1" & wait`, execLoop, t.TempDir()}
	for range 10 {
		pids := make(chan string, 1)
		sink := LineSink{WriteLine: func(line []byte) { pids <- strings.TrimSpace(string(line)) }, MaxLineLength: func() int { return 1 << 10 }}
		p, err := Start(argv, nil, sink, sink)
		require.NoError(t, err)
		pid := <-pids
		require.Regexp(t, `^\d+$`, pid)
		p.Kill()
		require.Eventually(t, func() bool {
			fields := readStatFields("/proc/" + pid)
			return fields == nil || fields[stateFieldIndex] == "Z"
		}, time.Minute, time.Millisecond, "process %s is still running", pid)
	}
}
