// Package generate builds the cases of a run for one solver's contract. docs/cases.md lists the faults
// that each family of cases targets.
//
// A case is a function of its name and the contract only, and users store case names. Changing a
// family's name or the order of its random draws therefore changes what a stored name refers to.
package generate

import (
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A Theorem has a series of cases if Applies is true. Check tests the instance that it draws from seed.
type Theorem struct {
	conformance.Theorem
	Check func(seed int, sendQuery conformance.QueryFunc) oracle.Judgement
}

// BuildPlan returns the built-in fixtures, a case for each coverage bin, and about caseCount more cases for c.
// If caseCount is 0, the plan has only the fixtures.
func BuildPlan(c mdp.Contract, seed uint64, caseCount int, theorems []Theorem) conformance.Plan {
	plan := conformance.Plan{Cases: slices.Values([]conformance.Case(nil))}
	if !c.HasOnlyExperienceOps() {
		plan = generator{seed: seed, contract: c, families: families, theorems: theorems}.buildPlan(caseCount)
	}
	plan.AllowsPrefetch = true
	return addExperienceCases(plan, c, seed, caseCount)
}

func (g generator) buildPlan(caseCount int) conformance.Plan {
	g.contract.Accepts = g.contract.Accepts.WithDefaults()
	plan := conformance.Plan{Theorems: xslices.Map(g.theorems, func(th Theorem) conformance.Theorem { return th.Theorem })}
	s := schedule{caseCount: caseCount, fixtureCases: listFixtureCases(g.contract), accepts: g.contract.Accepts}
	for _, p := range selectPlanners(g.contract.Accepts) {
		partialPlan := p.planCases(g, caseCount)
		plan.Notes = append(plan.Notes, partialPlan.notes...)
		for _, bin := range partialPlan.bins {
			plan.Bins = append(plan.Bins, bin.CoverageBin)
			if caseCount > 0 {
				s.prefixCases = append(s.prefixCases, bin.coverageCase)
			}
		}
		s.series = append(s.series, partialPlan.series...)
		s.suffixCases = append(s.suffixCases, partialPlan.longCases...)
	}
	plan.Cases = s.iterateCases
	plan.CaseCount = s.countCases()
	return plan
}

// listFixtureCases returns the built-in fixtures, adapted to c. No case requires a solver restart, which can take seconds.
func listFixtureCases(c mdp.Contract) (cases []conformance.Case) {
	entries := selectPlanners(c.Accepts)
	for _, f := range fixtures.All() {
		i := slices.IndexFunc(entries, func(entry plannerEntry) bool { return entry.criterion == f.Query.Model.Criterion() })
		if i < 0 || f.Query.Model.IsRegularized() && !c.Accepts.IsRegularized() {
			continue
		}
		f.Query = transform.AdaptPolicyShape(transform.RestrictInputs(f.Query, c.Accepts), c.Accepts)
		if queries := entries[i].adaptFixture(f, c); queries != nil {
			cases = append(cases, conformance.NewQueryCase(f.Name, queries...))
		}
	}
	return cases
}
