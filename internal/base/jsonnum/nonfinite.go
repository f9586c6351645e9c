package jsonnum

import (
	"bytes"
	"regexp"
)

// The first alternative consumes strings, so that NaN and Infinity inside a string do not match.
var stringOrNonFinitePattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?:NaN|Infinity)`)

// QuoteNonFinite quotes the NaN and Infinity literals that Python writes. The result is valid JSON,
// from which [Cursor.ReadNumber] reads the same values.
func QuoteNonFinite(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	return stringOrNonFinitePattern.ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte(`"` + string(token) + `"`)
	})
}
