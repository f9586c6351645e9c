// Package oracle computes the expected answer to a query, and judges a solver's answer against it.
// Every expected value has a rigorous error bound, or is an exact rational.
//
// The entry points are:
//
//   - [Judge] returns the verdict on one answer under a solver's claims.
//   - [Wanted] and [WantedExactly] return the expected answer to any query.
//   - [Certify], [Solve], [Evaluate] and [Occupancy] return floats with a certified error bound,
//     for models of any size.
//   - [Exact] converts a model to a rational [Model], whose methods return rationals
//     that are verified by an exact Bellman backup.
//
// docs/judging.md derives every bound.
package oracle
