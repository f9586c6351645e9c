// Package conformance runs test cases against a solver and returns a [Report]. It prints nothing.
//
// The data flow of a case is query → solver → answer → oracle → verdict. Failures with a common
// cause form one [Finding], which has a minimal counterexample and a diagnosis.
//
// [Run] takes an [Opener], from [Command] or [InProcess], and a [Suite], from [NewFixtureSuite]
// or properties.Suite. In a Go test, properties.TestSolver combines these steps.
package conformance
