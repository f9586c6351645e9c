package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/textfile"
)

var (
	// assignmentLinePattern matches "state=cell" and "state:cell". PRISM may put a valuation after the index: "3:(1,true)=0.5".
	assignmentLinePattern = regexp.MustCompile(`^(?:(\d+):\(.*\)|([^=:]+?))\s*[=:]\s*([^=:]*)$`)
	// valuationLinePattern matches a line of PRISM's list of states.
	valuationLinePattern = regexp.MustCompile(`(?m)^(\d+):(\(.*\))\r?$`)
)

// readAssignments reads one assignment on each line, as in PRISM's exported vectors and strategies.
// isAssignmentList is false for any other text.
func (r *answerReader) readAssignments(text []byte) (isAssignmentList bool, err error) {
	var stateLabels, cells []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		match := assignmentLinePattern.FindStringSubmatch(line)
		if line == "" || r.startsComment(line) && (match == nil || !r.isStateName(match[2])) {
			continue
		}
		if match == nil || !isAllDigits(match[2]) && !r.isStateName(match[2]) && !strings.HasPrefix(match[2], "(") {
			return false, nil
		}
		stateLabels = append(stateLabels, cmp.Or(match[1], match[2]))
		cells = append(cells, match[3])
	}
	if cells == nil {
		return false, nil
	}
	if slices.ContainsFunc(stateLabels, func(label string) bool { return strings.HasPrefix(label, "(") && !r.isStateName(label) }) {
		if err := r.replaceValuations(stateLabels); err != nil {
			return true, err
		}
	}
	t := newVector(cells, stateLabels)
	t.isSparse = r.source.choices != nil // PRISM can omit zeros
	return true, r.setField("", t)
}

var errNoStateList = errors.New("the states are valuations of variables; copy PRISM's .sta file to the model's directory, or export with states=false (and indices=true for a vector)")

// replaceValuations replaces each label such as "(1,true)" by its index in the model's .pexp file, or in the .sta file with the same base name.
func (r *answerReader) replaceValuations(stateLabels []string) error {
	if len(r.Paths) == 0 {
		return errNoStateList
	}
	path := r.Paths[0]
	if name := textfile.TrimCompressionSuffix(path); !strings.EqualFold(filepath.Ext(name), ".pexp") {
		path = strings.TrimSuffix(name, filepath.Ext(name)) + ".sta"
	}
	text, err := textfile.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w: %v", errNoStateList, err.Error())
	}
	indices := map[string]string{}
	for _, match := range valuationLinePattern.FindAllStringSubmatch(string(text), -1) {
		if indices[match[2]] != "" {
			return fmt.Errorf("%s: duplicate valuation %s", path, match[2])
		}
		indices[match[2]] = match[1]
	}
	if len(indices) != r.States {
		return fmt.Errorf("%w: %s lists %d states, but the model has %d", errNoStateList, path, len(indices), r.States)
	}
	for i, label := range stateLabels {
		if stateLabels[i] = indices[label]; stateLabels[i] == "" {
			return fmt.Errorf("the state %.60s is not in %s", label, path)
		}
	}
	return nil
}
