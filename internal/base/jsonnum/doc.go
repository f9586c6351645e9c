// Package jsonnum implements the parts of the JSON formats that the standard library lacks: non-finite
// numbers, reals that always have a decimal point, R's unboxed scalars, fractions and a row-per-line layout.
//
// The standard library validates the syntax and decodes objects. Arrays of numbers, which can have millions of
// elements, are then parsed by a [Cursor], which is faster than a jsontext.Decoder because it does not
// validate them again; see BenchmarkReadNestedArrays.
package jsonnum
