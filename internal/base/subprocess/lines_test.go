package subprocess

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRecordingSink returns a sink that appends each line to lines.
func newRecordingSink(lines *[]string, maxLineLength int) LineSink {
	return LineSink{
		WriteLine:     func(line []byte) { *lines = append(*lines, string(line)) },
		MaxLineLength: func() int { return maxLineLength },
	}
}

func TestReadLines(t *testing.T) {
	expected := []string{"first\n", "\n", strings.Repeat("0123456789", 20_000) + "\n", "unterminated"}
	var actual []string
	readLines(strings.NewReader(strings.Join(expected, "")), newRecordingSink(&actual, 1<<20))
	assert.Equal(t, expected, actual)
}

func TestReadLinesTruncatesPrefix(t *testing.T) {
	const maxLineLength = 100_000
	suffix := strings.Repeat("y", maxLineLength) + "\n"
	var lines []string
	readLines(strings.NewReader(strings.Repeat("x", 5<<20)+suffix+"next\n"), newRecordingSink(&lines, maxLineLength))
	require.Len(t, lines, 2)
	assert.True(t, strings.HasSuffix(lines[0], suffix))
	assert.Less(t, len(lines[0]), 4*maxLineLength)
	assert.Equal(t, "next\n", lines[1])
}
