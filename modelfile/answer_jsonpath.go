package modelfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/ohler55/ojg/jp"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

func (r *answerReader) readJSONPaths(document any) error {
	valuesRole := roleValues
	if r.Content == roleQ {
		valuesRole = roleQ
	}
	return cmp.Or(r.readJSONPath(document, r.ValuesPath, valuesRole), r.readJSONPath(document, r.PolicyPath, rolePolicy))
}

// readJSONPath stores the matches of path in document as the field for role.
func (r *answerReader) readJSONPath(document any, path, role string) error {
	if path == "" {
		return nil
	}
	expression, err := jp.ParseString(path)
	if err != nil {
		return fmt.Errorf("the JSONPath %q: %w", path, err)
	}
	matches, locations := expression.Get(document), expression.Locate(document, 0)
	if len(matches) == 0 {
		return fmt.Errorf("the JSONPath %q matches nothing", path)
	}
	r.declaredStateNames = nil
	r.declaredActionNames = nil
	value := matches[0]
	if len(locations) > 0 {
		err = r.findDeclaredNames(document, locations[0])
	}
	if err == nil && len(matches) > 1 {
		value, err = r.labelMatches(document, matches, locations)
	}
	if err == nil {
		err = r.setJSONField(role, value)
	}
	if err != nil {
		return fmt.Errorf("the JSONPath %q: %w", path, err)
	}
	return nil
}

// findDeclaredNames reads the lists of state and action names from the innermost ancestors of location in document that have them.
func (r *answerReader) findDeclaredNames(document any, location jp.Expr) error {
	for depth := range location {
		ancestor := document
		if depth > 0 {
			ancestor = location[:depth].First(document)
		}
		members, _ := ancestor.(map[string]any)
		candidates := maps.Clone(members)
		maps.DeleteFunc(candidates, func(key string, value any) bool {
			elements, isList := value.([]any)
			_, err := formatCells(elements)
			isField := slices.Contains(r.listFieldRoles(), r.getRole(key)) && normalizeColumnName(key) != "actions"
			return !isList || err != nil || isField || location[depth] == jp.Child(key)
		})
		keysByRole, err := r.assignJSONKeys(candidates)
		if err != nil {
			return err
		}
		r.setDeclaredNames(candidates, keysByRole)
	}
	return nil
}

// labelMatches returns matches as an object by state, if the keys on their paths or a member of
// their records identify the states. Otherwise it returns them as a list.
func (r *answerReader) labelMatches(document any, matches []any, locations []jp.Expr) (any, error) {
	labels, err := r.findRecordLabels(document, locations)
	if err != nil {
		return nil, err
	}
	if labels == nil {
		labels = listDistinguishingKeys(locations)
	}
	if labels == nil {
		return matches, nil
	}
	valuesByState := map[string]any{}
	for i, label := range labels {
		valuesByState[label] = locations[i].First(document)
	}
	if len(valuesByState) != len(matches) {
		return nil, fmt.Errorf("%d matches have %d distinct state labels: a label is duplicated, or the matches span several lists or objects, whose order is undefined", len(matches), len(valuesByState))
	}
	return valuesByState, nil
}

// listDistinguishingKeys returns the first key in which each location differs from the next location.
func listDistinguishingKeys(locations []jp.Expr) (keys []string) {
	for locationIndex, location := range locations {
		nextLocation := locations[(locationIndex+1)%len(locations)]
		for i, fragment := range location {
			if key, isKey := fragment.(jp.Child); isKey && (i >= len(nextLocation) || nextLocation[i] != fragment) {
				keys = append(keys, string(key))
				break
			}
		}
	}
	return keys
}

// findRecordLabels returns the state labels in the records that contain the locations, or nil if they have none.
func (r *answerReader) findRecordLabels(document any, locations []jp.Expr) ([]string, error) {
	for depth := len(xslices.GetOrZero(locations, 0)) - 1; depth > 0; depth-- {
		if lastLocation := locations[len(locations)-1]; slices.Equal(locations[0][:depth], lastLocation[:min(depth, len(lastLocation))]) {
			break // this object contains every match
		}
		g := collectRecords(document, locations, depth)
		columnIndex, err := r.findStateColumnIndex(g)
		if err != nil {
			return nil, err
		}
		if columnIndex >= 0 {
			return g.getColumn(columnIndex), nil
		}
	}
	return nil, nil
}

// collectRecords returns the scalar members of the object at depth in each of locations, except the member on the path.
func collectRecords(document any, locations []jp.Expr, depth int) (g grid) {
	for i, location := range locations {
		if depth >= len(location) {
			return grid{}
		}
		keys, values := splitMembers(location[:depth].First(document))
		record := map[string]string{}
		for k, key := range keys {
			switch values[k].(type) {
			case string, json.Number:
				if location[depth] != jp.Child(key) {
					record[key] = fmt.Sprint(values[k])
				}
			}
		}
		if i == 0 {
			g.header = slices.Sorted(maps.Keys(record))
		}
		g.rows = append(g.rows, xslices.Map(g.header, func(key string) string { return record[key] }))
	}
	return g
}
