// Package experience defines what an op without a model supplies to the runner, to triage and to the reports.
// Each op implements [Op] in a subpackage, and the subpackage dispatch selects it.
// Its request is an [mdp.Experience], and its verdict is in the package oracle.
package experience

import (
	"context"
	"hash/fnv"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// An Op is the part of the suite that is specific to one op without a model. Every query that
// a method receives is valid, and every contract has its default values.
type Op interface {
	// ListCases returns the generated cases for c, the smallest first. caseCount is from 1 to its default, 1,000.
	// A case name has the form "generated/<group>/<seed>-…", and determines the case for c.
	ListCases(c mdp.Contract, seed uint64, caseCount int) []Case

	// AdaptFixture returns q, the query of a built-in fixture, under the conventions of c, or nil to omit the fixture.
	AdaptFixture(q *mdp.Query, c mdp.Contract) *mdp.Query

	// ListFeatures returns the kinds of request that each require a decided case for c to pass.
	// A name starts with the op. DetectFeatures returns the features that q has.
	ListFeatures(c mdp.Contract) []string
	DetectFeatures(q *mdp.Query) []string

	// DescribePass returns the sentences that state what a pass of c means, with the conventions that it relies on.
	DescribePass(c mdp.Contract) string

	// ShrinkQuery calls tryCandidate on simplifications of q, and continues from each for which it returns true, until it accepts no candidate.
	// It must not modify a query after passing it to tryCandidate. tryCandidate returns false for a query that is invalid, was tried
	// before, is outside the contract or exceeds the budget.
	ShrinkQuery(q *mdp.Query, c mdp.Contract, tryCandidate func(*mdp.Query) bool)

	// DiagnoseFailures explains failures, which have one signature. failures[0] is the minimal counterexample.
	DiagnoseFailures(ctx context.Context, c mdp.Contract, failures []Exchange, sendProbe ProbeFunc) Diagnosis

	// TabulateCounterexample formats q with the answer a, which may be empty or malformed, and with the expected answer.
	TabulateCounterexample(q *mdp.Query, a *mdp.Answer) Counterexample
}

// A Case is a named test with one query.
type Case struct {
	Name       string
	BuildQuery func(rng *rand.Rand) *mdp.Query // rng is the result of NewRand(Name)
}

// NewRand returns a random generator that name determines.
func NewRand(name string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

// An Exchange is a query, the solver's answer, and the oracle's judgement of the answer.
type Exchange struct {
	oracle.Judgement
	Query  *mdp.Query
	Answer *mdp.Answer // nil if the solver returned none
}

// A Diagnosis explains a finding.
type Diagnosis struct {
	Causes   []string // the ids of the causes that probes confirmed
	Messages []string
}

// A Counterexample is a query and an answer as text.
type Counterexample struct {
	Heading string       // without a final period or colon
	Tables  [][][]string // each is a header row followed by data rows; nil if the query is too large to print
}
