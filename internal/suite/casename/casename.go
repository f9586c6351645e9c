// Package casename extracts the group of a case name and matches case names against patterns.
package casename

import (
	"path"
	"slices"
	"strings"
)

// GetGroup returns the part of name before its last slash, such as "chain" or "generated/dense".
// If that part is missing or empty, it returns "fixtures".
func GetGroup(name string) string {
	if group, _, hasSlash := strings.CutLast(name, "/"); hasSlash && group != "" {
		return group
	}
	return "fixtures"
}

// A PatternIndex matches case names against patterns. Literal patterns are looked up in a map, since
// a known-failure list can have thousands of entries.
type PatternIndex struct {
	patterns        []string
	literalIndices  map[string][]int
	wildcardIndices []int
}

// NewPatternIndex returns an index of patterns. Each pattern uses the syntax of [path.Match].
func NewPatternIndex(patterns []string) PatternIndex {
	index := PatternIndex{patterns: patterns, literalIndices: map[string][]int{}}
	for i, pattern := range patterns {
		literalPattern := strings.TrimSuffix(pattern, "/")
		index.literalIndices[literalPattern] = append(index.literalIndices[literalPattern], i)
		if strings.ContainsAny(pattern, `*?[\`) {
			index.wildcardIndices = append(index.wildcardIndices, i)
		}
	}
	return index
}

// FindMatches returns the sorted indices of the patterns that match name or one of its parent groups, or nil.
func (x PatternIndex) FindMatches(name string) (indices []int) {
	for ; len(x.patterns) > 0 && name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
		indices = append(indices, x.literalIndices[name]...)
		for _, i := range x.wildcardIndices {
			if isMatch, _ := path.Match(x.patterns[i], name); isMatch {
				indices = append(indices, i)
			}
		}
	}
	slices.Sort(indices)
	return slices.Compact(indices)
}
