package generate

import (
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/mdp"
)

// A planner implements the parts of case generation that depend on the criterion.
// To add a criterion, implement planner in a new file and add a row to planners.
type planner interface {
	// planCases returns the criterion's generated cases for g.contract, in a run of about caseCount cases.
	planCases(g generator, caseCount int) criterionPlan

	// adaptFixture returns the queries of the built-in fixture f, adapted to c, or nil to omit f.
	adaptFixture(f fixtures.Fixture, c mdp.Contract) []*mdp.Query

	// buildProbes implements [BuildProbes].
	buildProbes(probe probeSpec) []*mdp.Query

	// drawModel implements [Space.DrawModel].
	drawModel(space Space, d Sampler) *mdp.Model

	// estimateValueRatio returns a typical value of max|V| / max|r| for m, in constant time.
	estimateValueRatio(m *mdp.Model) float64
}

// A criterionPlan is one criterion's part of a plan.
type criterionPlan struct {
	bins      []plannedBin
	series    []series
	longCases []conformance.Case // run last
	notes     []string           // the accepted models that no case tests
}

// A plannedBin is a coverage bin with the case that is generated to decide it.
type plannedBin struct {
	conformance.CoverageBin
	coverageCase conformance.Case
}

type plannerEntry struct {
	criterion mdp.Criterion
	planner
}

// planners is in plan order. Probes and a [Space] use the first criterion that is accepted.
var planners = []plannerEntry{
	{mdp.CriterionDiscounted, discountedPlanner{}},
	{mdp.CriterionTotal, totalPlanner{}},
	{mdp.CriterionAverage, averagePlanner{}},
}

// selectPlanners returns the planners of the criteria in accepts. There is at least one.
func selectPlanners(accepts mdp.Accepts) []plannerEntry {
	entries := slices.DeleteFunc(slices.Clone(planners), func(entry plannerEntry) bool { return !accepts.Supports(entry.criterion) })
	for i, entry := range entries {
		if accepts.IsRegularized() {
			entries[i].planner = softPlanner{entry.planner, entry.criterion}
		}
	}
	return entries
}

// findPlanner returns the planner of the criterion of m.
func findPlanner(m *mdp.Model) planner {
	return planners[slices.IndexFunc(planners, func(entry plannerEntry) bool { return entry.criterion == m.Criterion() })]
}

// listOps returns the ops of c that are defined for criterion, in protocol order.
func listOps(c mdp.Contract, criterion mdp.Criterion) []mdp.Op {
	return slices.DeleteFunc(mdp.ListModelOps(), func(op mdp.Op) bool { return !c.Supports(op) || !op.Supports(criterion) })
}

// hasEpsilonClaim reports whether a claim of c uses ε. The solver is then assumed to iterate, with a cost that grows with the horizon.
func hasEpsilonClaim(c mdp.Contract) bool {
	return slices.ContainsFunc(c.Ops, func(op mdp.Op) bool { return c.GetClaims(op).UsesEpsilon() })
}
