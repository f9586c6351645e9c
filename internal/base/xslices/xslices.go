// Package xslices provides slice functions that the standard library lacks.
package xslices

import "slices"

// Map returns the results of applying f to each element of s.
func Map[In, Out any](s []In, f func(In) Out) []Out {
	result := make([]Out, len(s))
	for i, element := range s {
		result[i] = f(element)
	}
	return result
}

// PadWithZeros appends zero values to s until it has length elements. It returns nil if s is nil.
func PadWithZeros[T any](s []T, length int) []T {
	if s == nil {
		return nil
	}
	return append(s, make([]T, length-len(s))...)
}

// SetSparse stores value at index in s, a slice whose trailing zero values are implicit, and returns the slice.
// index must be at least len(s). Storing the zero value returns s unchanged, so a nil slice stays nil.
func SetSparse[T comparable](s []T, index int, value T) []T {
	var zero T
	if value == zero {
		return s
	}
	s = append(s, make([]T, index-len(s))...)
	return append(s, value)
}

// GetOrZero returns s[index], or the zero value if index is at least len(s).
func GetOrZero[T any](s []T, index int) (value T) {
	if index < len(s) {
		return s[index]
	}
	return value
}

// ListIndices returns 0, 1, …, n−1.
func ListIndices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// FilterIndices returns the indices in [0, n) that satisfy predicate, or nil if there are none.
func FilterIndices[Index int | int32](n int, predicate func(Index) bool) (indices []Index) {
	for index := Index(0); int(index) < n; index++ {
		if predicate(index) {
			indices = append(indices, index)
		}
	}
	return indices
}

// SplitRows returns the matrix whose rows are the consecutive subslices of entries with rowLength elements.
func SplitRows[T any](entries []T, rowLength int) [][]T {
	return slices.AppendSeq(make([][]T, 0, len(entries)/rowLength), slices.Chunk(entries, rowLength))
}
