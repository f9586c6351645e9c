// Package mdp defines the data types of mdpconform: models, policies, the queries that a solver receives,
// its answers, and the contract against which they are checked. It contains no solution algorithms.
//
// # Exact semantics of numbers
//
// Every float64 in a model or a query represents the shortest decimal that round-trips to it, so 0.9 is 9/10.
// Every probability distribution is divided by its exact sum, so three entries of 0.3333333333333333 are
// 1/3 each. Each model therefore has exact rational values. A number that was written as a fraction
// represents the fraction; see [Fractions].
//
// An [Outcome] may have its own reward, and may terminate the episode.
//
// Rewards are maximized. State and action indices start at 0.
package mdp
