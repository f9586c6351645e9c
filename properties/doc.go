// Package properties checks solvers with generated cases and with the Bellman theorems.
//
// [TestSolver] runs the suite in a Go test. [Suite] provides the same cases to conformance.Run.
// [Models], [Policies], [Starts], [Values] and [Occupancies] are rapid generators for user-defined
// properties.
//
// The theorems are checked on the solver's answers, with the error bounds that its claims imply.
// docs/theorems.md lists the theorems.
package properties
