package modelfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/option"
)

// roleActionNames is the role of a key that lists the action names of the answer file.
const roleActionNames = "action names"

// assignKeys returns the key of each role among the keys of a JSON object or an .npz file.
// getCells returns the entries under a key, or nil if it holds a scalar.
func (r *answerReader) assignKeys(keys []string, getCells func(key string) []string) (map[string]string, error) {
	hasOtherKey := func(key, role string) bool {
		return slices.ContainsFunc(keys, func(otherKey string) bool { return otherKey != key && r.getRole(otherKey) == role })
	}
	keysByRole := map[string]string{}
	for _, key := range keys {
		role := r.getRole(key)
		switch name := normalizeColumnName(key); {
		case name == "actionnames" || name == "actionlabels":
			role = roleActionNames
		case name == roleStepPolicies && r.IsFiniteHorizon:
			role = roleStepPolicies
		case role == roleState && getCells(key) == nil: // a scalar state count
			continue
		case name == "actions": // a policy, a list of the actions, or their count
			cells := getCells(key)
			isActionList := len(cells) == r.Model.Actions() && areDistinct(cells)
			switch {
			case cells == nil && (r.States > 1 || hasOtherKey(key, rolePolicy)):
				continue
			case isActionList && (len(cells) != r.States || hasOtherKey(key, rolePolicy)):
				role = roleActionNames
			case isActionList && len(cells) > 1 && hasOtherKey(key, roleQ):
				return nil, fmt.Errorf(`%q could be a policy, or the labels of the columns of Q; name it "policy" or "action_names"`, key)
			}
		case role == "":
			continue
		}
		if keysByRole[role] != "" {
			return nil, option.Errorf("two keys could hold the %s, %q and %q; remove one, or for JSON set %v or %v", role, keysByRole[role], key, valuesPathOption, policyPathOption)
		}
		keysByRole[role] = key
	}
	return keysByRole, nil
}

func (r *answerReader) hasAnswerField(keysByRole map[string]string) bool {
	return keysByRole[roleStepPolicies] != "" || slices.ContainsFunc(r.listFieldRoles(), func(role string) bool { return keysByRole[role] != "" })
}

// noteUnusedKeys adds a note for each of keys that has no role. itemType is "key" or "array".
func (r *answerReader) noteUnusedKeys(itemType string, keys []string, keysByRole map[string]string) {
	usedKeys := slices.Collect(maps.Values(keysByRole))
	r.answer.Notes = append(r.answer.Notes, formatUnusedNotes(itemType, keys, func(key string) bool { return slices.Contains(usedKeys, key) })...)
}
