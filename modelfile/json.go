package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/textfile"
	"github.com/mdpconform/mdpconform/mdp"
)

// parseJSONModel parses a model in any JSON layout.
func parseJSONModel(text []byte, opts Options) (*parsedModel, error) {
	text = jsonnum.QuoteNonFinite(text)
	if isTransitionRecordList(text) {
		validText, err := normalizeJSON(text)
		if err != nil {
			return nil, err
		}
		return parseTransitionRecords(validText)
	}
	object, err := parseJSONObject(text)
	if err != nil {
		_, syntaxErr := normalizeJSON(text) // has the line and column
		return nil, cmp.Or(syntaxErr, err)
	}
	text = bytes.TrimSpace(text)
	if object.hasNestedModel() {
		return parseFixture(text, object, opts)
	}
	m, err := parseJSONLayout(text, object, opts)
	if err == nil {
		return m, m.readCommonKeys(object, "key")
	}
	for _, key := range object.listKeys() {
		if isTransitionRecordList(object[key]) {
			return nil, option.Errorf("the key %q holds a list of transition records, which is supported only at the top level of a file; "+
				"extract it, for example with `jq '.[%q]'`, and set %v", key, key, gammaOption)
		}
	}
	return nil, err
}

// hasNestedModel reports whether o has the key "model", other than as the string that marks a model of format 2.
func (o jsonObject) hasNestedModel() bool {
	return o["model"] != nil && (o["model"].Kind() != '"' || o["format"] == nil || o["transitions"] == nil)
}

// parseJSONLayout selects a layout by the keys of object, and reads the transitions and rewards. object is the parsed form of text.
func parseJSONLayout(text []byte, object jsonObject, opts Options) (*parsedModel, error) {
	const maxListedKeyCount = 8
	keys := object.listKeys()
	switch {
	case object["transitions"] != nil:
		m := &parsedModel{layoutKeys: nativeKeys}
		if m.UnmarshalJSON(text) == nil { // the direct call avoids a second syntax check
			return m, nil
		}
		return nil, textfile.Unmarshal(text, &m.Sparse) // also fails, and its error names the key
	case isDenseLayout(keys):
		return readDenseLayout(object, opts)
	case bytes.HasPrefix(object["p"], []byte("{")):
		return parseGymnasiumTable(object["p"], []string{"p"})
	case object["0"] != nil:
		return parseGymnasiumTable(text, keys)
	}
	return nil, fmt.Errorf(`expected "transitions" and "rewards", or "P" and "R", or a list of transitions, or a Gymnasium table from state 0; found the keys %q`, keys[:min(len(keys), maxListedKeyCount)])
}

// parseFixture parses a fixture or, if object has no key "op", a model that is nested under the key "model".
// object is the parsed form of text.
func parseFixture(text []byte, object jsonObject, opts Options) (*parsedModel, error) {
	if modelObject, err := parseJSONObject(object["model"]); err != nil || modelObject.hasNestedModel() {
		return nil, errors.New(`"model" must hold a model`)
	}
	m, err := parseJSONModel(object["model"], opts)
	if err != nil {
		return nil, jsonnum.WrapPath("model", err)
	}
	if object["op"] != nil {
		var fixture fixtures.Fixture
		err := textfile.Unmarshal(text, &fixture)
		m.query = fixture.Query
		return m, err
	}
	if key, isFound := findListedKey(object.listKeys(), commonKeys); isFound {
		return nil, fmt.Errorf(`the key %q is outside "model"; move it inside`, key)
	}
	m.notes = append(m.notes, formatUnusedNotes("key", object.listKeys(), func(key string) bool { return key == "model" })...)
	return m, nil
}

// writeJSON writes m in the native JSON layout.
func writeJSON(w io.Writer, m *mdp.Model) error {
	compactText, err := m.MarshalJSON()
	if err == nil {
		_, err = w.Write(jsonnum.IndentRows(compactText))
	}
	return err
}
