package modelfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
)

// This file holds the syntax that the text formats of PRISM and Storm share.

// visitCheckerLines calls visit for each non-blank line of text, with and without the surrounding white space.
// An error is prefixed with the line number.
func visitCheckerLines(text []byte, visit func(line, untrimmedLine string) error) error {
	lineNumber := 0
	for lineBytes := range bytes.Lines(normalizeNewlines(text)) {
		lineNumber++
		untrimmedLine := string(bytes.TrimRight(lineBytes, "\r\n"))
		if line := strings.TrimSpace(untrimmedLine); line != "" {
			if err := visit(line, untrimmedLine); err != nil {
				return prefixErrorLine(lineNumber, err)
			}
		}
	}
	return nil
}

// parseModelIndex parses text as the index of a state, an action or a choice.
func parseModelIndex(text string) (int32, error) {
	index, err := strconv.ParseInt(text, 10, 32)
	if err != nil || index < 0 || index >= mdp.MaxStates {
		return 0, fmt.Errorf("%.40q is not an integer from 0 to %d", text, mdp.MaxStates-1)
	}
	return int32(index), nil
}

// parseCheckerNumber parses text as a finite decimal or a rational. parser caches the rationals.
func parseCheckerNumber(text string, parser *numberParser) (number, error) {
	if strings.Contains(text, "/") {
		return parser.parseFraction(text)
	}
	value, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case strings.HasPrefix(text, "["):
		return number{}, fmt.Errorf("%.40q is an interval, and interval models are not supported", text)
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return number{}, fmt.Errorf("%.40q is not a finite number", text)
	case value == 0 && strings.ContainsAny(mantissa, "123456789"):
		return number{}, fmt.Errorf("%.40q underflows float64; write it as a fraction", text)
	}
	return number{Float: value}, nil
}

// checkModelType returns an error unless modelType is MDP or DTMC, ignoring case.
func checkModelType(modelType string) error {
	if slices.Contains([]string{"mdp", "dtmc"}, strings.ToLower(modelType)) {
		return nil
	}
	return fmt.Errorf("the model type is %.40q, but only MDP and DTMC are supported", modelType)
}
