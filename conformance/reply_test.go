package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindReply(t *testing.T) {
	for line, expectedObject := range map[string]string{
		`{"id":3,"values":[1]}` + "\r\n":       `{"id":3,"values":[1]}`,
		`{ step "1 {"id":3,"note":"}{ \" \\"}`: `{"id":3,"note":"}{ \" \\"}`,
		`{"ID":3.0}`:                           `{"ID":3.0}`,
		`{"id":[3]}`:                           `{"id":[3]}`,
		`{"id":3,"values":[NaN]}`:              `{"id":3,"values":["NaN"]}`,
		`{"id":"log-1","level":"info"}`:        "",
		`iteration 3`:                          "",
	} {
		object, hint := findReply([]byte(line), 3)
		assert.Equal(t, expectedObject, string(object), line)
		assert.Empty(t, hint, line)
	}
}

func TestFindReplyHints(t *testing.T) {
	for line, expectedHint := range map[string]string{
		`{'id': 3, 'values': [1]}`: "not JSON",
		`{"id":3,"values":[1`:      "not JSON",
		` "values": [`:             "on one line",
		`{"values":[1]}`:           `has no "id"`,
		`{"id":4,"values":[1]}`:    "has the id 4, expected the number 3",
		`{"id":"3","values":[1]}`:  `has the id "3", expected the number 3`,
	} {
		object, hint := findReply([]byte(line), 3)
		assert.Nil(t, object, line)
		assert.Contains(t, hint, expectedHint, line)
	}
}

func TestLogTail(t *testing.T) {
	const lineCount = 10_000
	parser := outputParser{traceLine: func(string, []byte) {}}
	var expectedLines []string
	for i := range lineCount {
		parser.handleStderrLine(fmt.Appendf(nil, "line %d\r\n", i))
		if i >= lineCount-maxLogLineCount {
			expectedLines = append(expectedLines, fmt.Sprintf("line %d", i))
		}
	}
	assert.Equal(t, strings.Join(expectedLines, "\n"), parser.formatLogTail())
	assert.Less(t, len(parser.log), 3*maxLogBytes)
}
