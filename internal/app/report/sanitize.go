package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// SanitizeText escapes the control and bidirectional characters of text, except newlines.
func SanitizeText(text string) string {
	var output strings.Builder
	for _, r := range strings.ToValidUTF8(text, "\uFFFD") {
		switch {
		case r == '\t':
			output.WriteByte(' ')
		case r != '\n' && (unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF):
			output.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			output.WriteRune(r)
		}
	}
	return output.String()
}

// SanitizeLine is [SanitizeText] that also replaces newlines, so that text from a solver cannot forge a
// line of the report, or a command to a CI system.
func SanitizeLine(text string) string {
	return strings.ReplaceAll(SanitizeText(strings.TrimSpace(text)), "\n", " ⏎ ")
}

func joinValues[T any](values []T, separator string) string {
	return strings.Join(xslices.Map(values, func(x T) string { return fmt.Sprint(x) }), separator)
}
