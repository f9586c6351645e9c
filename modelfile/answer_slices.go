package modelfile

import (
	"slices"
)

// allSatisfy reports whether predicate is true for every element of elements.
func allSatisfy[T any](elements []T, predicate func(T) bool) bool {
	return !slices.ContainsFunc(elements, func(element T) bool { return !predicate(element) })
}

// areDistinct reports whether no two of cells are equal.
func areDistinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}
