package modelfile

import (
	"slices"
	"strings"
	"unique"
)

// sourceLabels are the labels of a model file that an answer may use, but that [mdp.Model] does not store.
type sourceLabels struct {
	terminalStates []string // next states of terminated CSV rows that have no rows of their own
	choices        []choice // the choices in a PRISM or Storm file, sorted by state
}

// newChoice returns a choice that is named by the first word of label. The name is
// interned, so that it does not retain the text of the file.
func newChoice(state int32, firstTransitionIndex int, label string) choice {
	if endIndex := strings.IndexAny(label, " \t"); endIndex >= 0 {
		label = label[:endIndex]
	}
	return choice{state, firstTransitionIndex, unique.Make(label).Value()}
}

// listMissingNames returns the names in l that are not in excludedLabels.
func (l *labelIndex) listMissingNames(excludedLabels *labelIndex) []string {
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool {
		_, isFound := excludedLabels.ids[name]
		return isFound
	})
}
