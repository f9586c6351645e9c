package jsonnum

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"regexp"
	"strconv"
	"strings"
)

// IndentRows indents compactJSON, which must be valid, with one object member or one matrix row per line.
// It preserves the key order and the text of each number.
func IndentRows(compactJSON []byte) []byte {
	return append(appendIndented(nil, compactJSON, "\n", false), '\n')
}

// appendIndented appends value, whose lines are separated by newline: a line feed and the current indentation.
// isRow is true if value is an element of an array.
func appendIndented(b, value []byte, newline string, isRow bool) []byte {
	const maxWidth, maxRowWidth = 88, 320
	isObject := value[0] == '{'
	isTable := value[0] == '[' && !isRow && (value[1] == '[' || value[1] == '{')
	if len(value) <= maxWidth || isRow && len(value) <= maxRowWidth || !isObject && !isTable {
		return append(b, value...)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), json.DefaultOptionsV1())
	_, _ = decoder.ReadToken() // value is valid, so no read fails
	b = append(b, value[0])
	closingDelimiter := value[len(value)-1]
	for separator := ""; decoder.PeekKind() != jsontext.Kind(closingDelimiter); separator = "," {
		b = append(b, separator+newline+"  "...)
		if isObject {
			key, _ := decoder.ReadValue()
			b = append(append(b, key...), ": "...)
		}
		element, _ := decoder.ReadValue()
		b = appendIndented(b, element, newline+"  ", !isObject)
	}
	return append(append(b, newline...), closingDelimiter)
}

var (
	smallDecimalPattern = regexp.MustCompile(`\b0\.000[0-9]+`)
	separatorReplacer   = strings.NewReplacer(`":`, `": `, `,"`, `, "`)
	infinityReplacer    = strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity")
)

// FormatInline encodes v on one line, with spaces between members and numbers below 1e-3 in exponent notation,
// as in {"epsilon": 1e-6}. The numbers in v must be finite.
func FormatInline(v any) string {
	text, _ := json.Marshal(v) // finite numbers always encode
	return smallDecimalPattern.ReplaceAllStringFunc(separatorReplacer.Replace(string(text)), func(number string) string {
		x, _ := strconv.ParseFloat(number, 64)
		return strings.Replace(strconv.FormatFloat(x, 'e', -1, 64), "e-0", "e-", 1)
	})
}

// FormatNumber formats x for display with digitCount significant digits, or with the shortest round-trip digits
// if digitCount is −1. It formats ±Inf as Infinity and -Infinity, and negative zero as 0.
func FormatNumber(x float64, digitCount int) string {
	if x == 0 {
		return "0"
	}
	return infinityReplacer.Replace(strconv.FormatFloat(x, 'g', digitCount, 64))
}
