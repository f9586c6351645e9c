package jsonnum

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Members holds the undecoded members of a JSON object. Its keys are case-sensitive,
// so "Status" and "status" are distinct.
type Members map[string]json.RawMessage

// GetFold returns the member named key or, if there is none, the first member whose name equals key under case folding.
func (m Members) GetFold(key string) json.RawMessage {
	if value, ok := m[key]; ok {
		return value
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if strings.EqualFold(name, key) {
			return m[name]
		}
	}
	return nil
}

// FilterProtocolKeys returns the members that belong to the protocol, by lower-case key. If m has none of
// primaryKeys in lower case, its encoder is assumed to capitalize every key, as those of Go and C# do.
// Otherwise a capitalized key that is not in primaryKeys is library-specific, and is omitted.
func (m Members) FilterProtocolKeys(primaryKeys ...string) Members {
	hasLowerCaseKey := slices.ContainsFunc(primaryKeys, func(key string) bool { return m[key] != nil })
	protocolMembers := Members{}
	for key := range m {
		lowerKey := strings.ToLower(key)
		if lowerKey == key || !hasLowerCaseKey || slices.Contains(primaryKeys, lowerKey) {
			protocolMembers[lowerKey] = m.GetFold(lowerKey)
		}
	}
	return protocolMembers
}

// JoinObjects returns one JSON object with the members of all objects, each of which must encode as an object.
func JoinObjects(objects ...any) ([]byte, error) {
	var memberLists [][]byte
	for _, object := range objects {
		text, err := marshalUnvalidated(object)
		if err != nil {
			return nil, err
		}
		if len(text) > len("{}") {
			memberLists = append(memberLists, text[1:len(text)-1])
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(memberLists, []byte(",")), []byte("}")), nil
}

// marshalUnvalidated is like json.Marshal, but does not scan the output of a MarshalJSON method of v.
func marshalUnvalidated(v any) ([]byte, error) {
	if marshaler, ok := v.(json.Marshaler); ok {
		return marshaler.MarshalJSON()
	}
	return json.Marshal(v)
}
