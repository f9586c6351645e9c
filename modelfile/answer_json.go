package modelfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// readJSON reads an answer from text, which is the result of [normalizeJSON].
func (r *answerReader) readJSON(text []byte) error {
	// Decoding into a map would keep only one of two members with the same key.
	if err := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true)).SkipValue(); err != nil {
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q occurs twice, at %s", syntaxErr.JSONPointer.LastToken(), syntaxErr.JSONPointer)
		}
		return err
	}
	var document any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // preserves the printed digits
	if err := decoder.Decode(&document); err != nil {
		return err
	}
	if r.hasJSONPath() {
		return r.readJSONPaths(document)
	}
	members, isObject := document.(map[string]any)
	keys := slices.Sorted(maps.Keys(members))
	if !isObject || isSplitFrame(members) || r.States > 2 && r.coversStates(keys) {
		return r.setJSONField("", document)
	}
	keysByRole, err := r.assignJSONKeys(members)
	if err != nil {
		return err
	}
	if !r.hasAnswerField(keysByRole) && len(keys) > 0 && (r.coversStates(keys) || r.Content != "" && keysByRole[roleState] == "") {
		return r.setJSONField("", document)
	}
	return r.readMembers(members, keysByRole)
}

// assignJSONKeys is [answerReader.assignKeys] for the members that are not null or a count.
func (r *answerReader) assignJSONKeys(members map[string]any) (map[string]string, error) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(key string) bool {
		_, isNumber := members[key].(json.Number)
		_, isBool := members[key].(bool)
		return members[key] == nil || isBool || isNumber && r.States > 1 && (!r.Model.Criterion().HasPerStepValues() || r.getRole(key) != roleValues)
	})
	return r.assignKeys(keys, func(key string) []string { return listLabels(members[key]) })
}

// listLabels returns the text of the elements of a list, or of an object whose keys are indices. It is nil for a scalar.
func listLabels(value any) []string {
	elements, _ := value.([]any)
	if members, isObject := value.(map[string]any); isObject {
		for i := range len(members) {
			elements = append(elements, members[fmt.Sprint(i)])
		}
	}
	if elements == nil {
		return nil
	}
	return xslices.Map(elements, func(element any) string { return fmt.Sprint(element) })
}

func (r *answerReader) setDeclaredNames(members map[string]any, keysByRole map[string]string) {
	if keysByRole[roleState] != "" {
		r.declaredStateNames = listLabels(members[keysByRole[roleState]])
	}
	if keysByRole[roleActionNames] != "" {
		r.declaredActionNames = listLabels(members[keysByRole[roleActionNames]])
	}
}

func (r *answerReader) readMembers(members map[string]any, keysByRole map[string]string) error {
	if err := r.answer.UnmarshalJSON(selectReplyKeys(members)); err != nil {
		return err
	}
	if !r.hasAnswerField(keysByRole) && r.answer.Status == "" {
		return option.Errorf(`there is no key %q, "policy" or "q"; set %v or %v, or %v if the keys are the states of a Q-table`,
			r.Model.Criterion().GetValueField(), valuesPathOption, policyPathOption, asQOption)
	}
	r.setDeclaredNames(members, keysByRole)
	if err := r.readPrecisionKeys(members); err != nil {
		return err
	}
	if err := r.setJSONStepPolicies(members[cmp.Or(keysByRole[roleStepPolicies], roleStepPolicies)]); err != nil {
		return err
	}
	for _, role := range r.listFieldRoles() {
		if key, isFound := keysByRole[role]; isFound {
			if err := r.setJSONField(role, members[key]); err != nil {
				return jsonnum.WrapPath(key, err)
			}
		}
	}
	r.noteUnusedKeys("key", slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(key string) bool {
		number, isNumber := members[key].(json.Number)
		parameter, _ := number.Float64() // an overflow gives an infinity, which matches no parameter
		switch {
		case isNumber && slices.Contains(gammaKeys, key):
			return parameter == r.Model.Gamma()
		case isNumber && key == "temperature":
			return parameter == r.Model.Temperature()
		case key == "regularizer":
			return members[key] == string(r.Model.Regularizer())
		}
		return slices.Contains(metadataKeys, key) || strings.HasSuffix(key, "error_bound") || slices.Contains(replyKeys, normalizeColumnName(key))
	}), keysByRole)
	return nil
}

// metadataKeys get no note: solve --json writes them, or readMembers reads them without a role.
var metadataKeys = []string{"criterion", "epsilon", "costs", "seconds", "precision", "float64_fields", "policies", "horizon", "start_value", "accuracy_limit", "no_occupancy_reason", "error_bounds"}

// replyKeys are the keys without labels, which are decoded as in a reply of the protocol.
var replyKeys = []string{"objective", "message", "status"}

// selectReplyKeys returns the JSON of the members in replyKeys, except a status that the protocol does not define.
func selectReplyKeys(members map[string]any) []byte {
	replyMembers := map[string]any{}
	for key, value := range members {
		name := normalizeColumnName(key)
		if slices.Contains(replyKeys, name) && (name != "status" || value == "not_converged" || value == "error" || value == "unsupported") {
			replyMembers[name] = value
		}
	}
	text, _ := json.Marshal(replyMembers) // the members were decoded from JSON
	return text
}

// setJSONField stores value, which is a list, an object by state, a list of records or a data frame. role may be empty.
func (r *answerReader) setJSONField(role string, value any) error {
	if members, _ := value.(map[string]any); isSplitFrame(members) {
		return r.readSplitFrame(members, role)
	}
	if records, _ := value.([]any); r.areAnswerRecords(records) {
		return r.readRecords(records, role)
	}
	t, err := convertToTable(value)
	if err != nil {
		return err
	}
	// A tabular learner's dictionary has only the visited states and actions.
	_, isObject := value.(map[string]any)
	t.isSparse = (isObject || t.actionLabels != nil) && slices.Contains([]string{roleQ, roleOccupancy}, cmp.Or(role, r.Content))
	if role == rolePolicy && r.declaredActionNames != nil && t.actionLabels == nil {
		r.replaceQuotedNames(t, value)
	}
	return r.setField(role, t)
}

// replaceQuotedNames turns each JSON string of a policy into its index in r.declaredActionNames, so
// that the name "1" differs from the index 1.
func (r *answerReader) replaceQuotedNames(t table[string], value any) {
	_, entries := splitMembers(value)
	for i, entry := range entries {
		name, isString := entry.(string)
		if index := slices.Index(r.declaredActionNames, name); isString && index >= 0 && r.actionsBy != "name" {
			t.rows[i][0] = fmt.Sprint(index)
		}
	}
}

// splitMembers returns the sorted keys and the values of an object, or nil and the elements of a list.
// Any other value is treated as a list of one element.
func splitMembers(value any) (keys []string, values []any) {
	switch value := value.(type) {
	case map[string]any:
		keys = append([]string{}, slices.Sorted(maps.Keys(value))...)
		return keys, xslices.Map(keys, func(key string) any { return value[key] })
	case []any:
		return nil, value
	}
	return nil, []any{value}
}

func convertToTable(value any) (t table[string], err error) {
	var entries []any
	t.stateLabels, entries = splitMembers(value)
	t.rows = make([][]string, len(entries))
	for i, entry := range entries {
		labels, cells := splitMembers(entry)
		if t.rows[i], err = formatCells(cells); err != nil {
			return t, fmt.Errorf("%s: %w", t.describeRow(i), err)
		}
		if labels != nil {
			if t.actionLabels == nil {
				t.actionLabels = make([][]string, len(entries))
			}
			t.actionLabels[i] = labels
		}
	}
	return t, nil
}

func formatCells(values []any) ([]string, error) {
	cells := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case json.Number:
			cells[i] = string(value)
		case string:
			cells[i] = value
		case nil:
			cells[i] = "NaN"
		default:
			return nil, option.Errorf("expected a number or a name; to select a member of the entry, set %v or %v", valuesPathOption, policyPathOption)
		}
	}
	return cells, nil
}
