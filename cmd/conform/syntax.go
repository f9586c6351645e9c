package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/option"
)

// syntaxesByName maps each syntax name that a client can request to its option formatter.
var syntaxesByName = map[string]option.Syntax{"flags": formatFlag, "keywords": formatKeyword}

// formatFlag is the [option.Syntax] of the command line.
func formatFlag(ref option.Ref) string {
	return strings.TrimSpace("--" + strings.ReplaceAll(ref.Name, "_", "-") + " " + ref.Value)
}

// pythonKeywords lists the options that the Python package has under the same name.
var pythonKeywords = []string{"gamma", "criterion", "temperature", "regularizer", "epsilon", "relative", "order", "objective", "actions_by", "start", "horizon", "terminal_values", "precision", "seed", "cases", "timeout", "only", "fixture", "out", "profile", "keep_going", "verbose", "known_failures", "update_known_failures"}

// formatKeyword is the [option.Syntax] of the Python package. It formats an option that the package lacks as a flag.
func formatKeyword(ref option.Ref) string {
	_, numberErr := strconv.ParseFloat(ref.Value, 64)
	switch {
	case ref.Name == "from" && ref.Value == "start":
		return "start=True"
	case ref.Name == "from":
		return "start=" + ref.Value
	case !slices.Contains(pythonKeywords, ref.Name):
		return "the command's " + formatFlag(ref)
	case ref.Name == "keep_going" || ref.Name == "verbose":
		return ref.Name + "=True"
	case ref.Value == "" || numberErr == nil:
		return ref.Name + "=" + ref.Value
	}
	return ref.Name + "=" + strconv.Quote(ref.Value)
}
