package conformance

import (
	"bytes"
	"fmt"
	"strings"
)

// truncateLine converts line to valid UTF-8, and elides its middle if it exceeds maxBytes.
func truncateLine(line []byte) string {
	const maxBytes = 240
	line = bytes.TrimRight(line, " \r\n")
	if len(line) > maxBytes {
		line = fmt.Appendf(nil, "%s … %s", line[:maxBytes*2/3], line[len(line)-maxBytes/3:])
	}
	return strings.ToValidUTF8(string(line), "\uFFFD")
}

// truncateMessage converts message, which may quote a solver, to valid UTF-8, truncated to maxBytes.
func truncateMessage(message string) string {
	const maxBytes = 2000
	message = strings.TrimSpace(message)
	if len(message) > maxBytes {
		message = message[:maxBytes] + " …"
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}

// summarizeList formats the first element of list and the count of the remaining elements.
// list must not be empty.
func summarizeList[T any](list []T) string {
	if len(list) == 1 {
		return fmt.Sprint(list[0])
	}
	return fmt.Sprintf("%v (and %d more)", list[0], len(list)-1)
}
