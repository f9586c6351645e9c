package generate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/mdp"
)

// discountedPlanner is the planner for 0 ≤ γ < 1.
type discountedPlanner struct{}

// The rates of the series that are not families, in cases per 1,000.
const (
	theoremCasesPerThousand     = 10
	secondaryOpCasesPerThousand = 33 // crossed or structured cases of each op after the first
)

func (p discountedPlanner) planCases(g generator, caseCount int) (plan criterionPlan) {
	g.contract = limitDiscount(g.contract)
	g.ops = listOps(g.contract, mdp.CriterionDiscounted)
	if len(g.ops) == 0 {
		return plan
	}
	plan.bins = xslices.Map(g.listBinSpecs(), func(bin binSpec) plannedBin {
		return plannedBin{bin.CoverageBin, g.newCoverageCase(bin, bin.Gamma.Max)}
	})
	plan.series = p.listSeries(g)
	plan.longCases = g.listLongCases(caseCount)
	plan.notes = p.listNotes(g.contract, g.ops[0])
	return plan
}

// limitDiscount returns c with the default GammaMax if c accepts discounts arbitrarily close to 1 and has an ε claim.
func limitDiscount(c mdp.Contract) mdp.Contract {
	if c.Accepts.Supports(mdp.CriterionTotal) && hasEpsilonClaim(c) {
		c.Accepts.GammaMax = max(c.Accepts.GammaMin, mdp.DefaultAccepts().GammaMax)
	}
	return c
}

// getMaxDiscount returns the largest discount of a discounted case. If accepts has no upper bound below 1,
// it is a discount of at least 0.99999.
func getMaxDiscount(accepts mdp.Accepts) float64 {
	if accepts.Supports(mdp.CriterionTotal) {
		return max(accepts.GammaMin, 0.99999)
	}
	return accepts.GammaMax
}

func (discountedPlanner) listSeries(g generator) []series {
	allSeries := xslices.Map(slices.Concat(g.families, listOutcomeFamilies(g.contract.Accepts)), func(f family) series {
		return series{f.name, f.casesPerThousand, func(caseIndex int) conformance.Case { return g.newFamilyCase(f, caseIndex) }}
	})
	casesPerThousand := blockSize
	for _, op := range g.ops {
		allSeries = append(allSeries,
			g.newDesignSeries("crossed", drawCrossedQuery, crossedStateCounts, op, casesPerThousand),
			g.newDesignSeries("structured", drawStructuredQuery, structuredStateCounts, op, casesPerThousand))
		if getMaxStateCount(g.contract.Accepts, op) > defaultMaxStateCount {
			allSeries = append(allSeries,
				g.newDesignSeries("vast-crossed", drawCrossedQuery, largeStateCounts, op, casesPerThousand/4),
				g.newDesignSeries("vast-structured", drawStructuredQuery, largeStateCounts, op, casesPerThousand/8))
		}
		casesPerThousand = secondaryOpCasesPerThousand
	}
	return append(allSeries, g.listTheoremSeries()...)
}

func (g generator) listTheoremSeries() (allSeries []series) {
	for _, th := range g.theorems {
		if th.Applies {
			allSeries = append(allSeries, series{th.Name, theoremCasesPerThousand, func(caseIndex int) conformance.Case { return g.newTheoremCase(th, caseIndex) }})
		}
	}
	return allSeries
}

// maxReportedRewardLimit is the precision limit below which a note reports that rewards are scaled.
const maxReportedRewardLimit = 1e13

// listNotes describes the models that c accepts and that no case tests. The reward limits are those of op.
func (discountedPlanner) listNotes(c mdp.Contract, op mdp.Op) (notes []string) {
	spec := caseSpec{contract: c, op: op, gamma: getMaxDiscount(c.Accepts)}
	if rewardLimit := spec.computeMaxReward(); rewardLimit < cmp.Or(c.Accepts.MaxReward, maxReportedRewardLimit) {
		notes = append(notes, fmt.Sprintf("Scaled: rewards were scaled down to the precision limit, which is %.1g at γ = %v. Typical rewards, up to %v, were also sent.",
			rewardLimit, spec.gamma, feasibility.MaxTypicalReward))
	}
	if _, isUsable := spec.computeScaleUnit(smallScale); !isUsable {
		notes = append(notes, "Excluded by the claims: small rewards (0.001), for which a trivial answer would pass.")
	}
	spec.op = mdp.OpOccupancy
	if c.Supports(spec.op) && spec.isOccupancyBoundVacuous(min(c.Accepts.MaxStates, maxBinStateCount)) {
		notes = append(notes, "Excluded by the claims: occupancies at the state counts and discounts where an all-zero answer would pass.")
	}
	if c.Supports(mdp.OpLP) && c.Accepts.MaxStates > maxLPStateCount {
		notes = append(notes, fmt.Sprintf("Excluded by the suite: lp on over %d states, except for the long cases, which have up to %d states.", maxLPStateCount, maxLongLPStateCount))
	}
	if c.Accepts.MaxStates > maxBinStateCount {
		notes = append(notes, fmt.Sprintf("Excluded by the suite: over %d states, except for one case in a run of at least %d cases.", maxBinStateCount, soakCaseCount))
	}
	return notes
}

// adaptFixture adapts the rewards of f to c.Accepts and scales them to the precision limit.
// If that scales down typical rewards, the unscaled query is sent too.
func (discountedPlanner) adaptFixture(f fixtures.Fixture, c mdp.Contract) (queries []*mdp.Query) {
	adaptQuery := func(q *mdp.Query) *mdp.Query {
		if q.Model.Stats().HasOutcomeRewards && !acceptsOutcomeRewards(c.Accepts) {
			return q // averaging would remove what the fixture tests
		}
		if requiresLongForm(q.Model) { // its rewards are negated, not shifted
			q = separateOppositeRewards(q, c.Accepts.RewardSign)
		}
		return adaptRewardsPreservingGaps(q, c.Accepts)
	}
	unscaledQuery := adaptQuery(f.Query)
	if c.Refusal(unscaledQuery) == "" {
		queries = xslices.Map(f.Before, func(q *mdp.Query) *mdp.Query { return feasibility.ScaleRewards(adaptQuery(q), c) })
	}
	scaledQuery := feasibility.ScaleRewards(unscaledQuery, c)
	if maxReward := unscaledQuery.Model.Stats().MaxReward; scaledQuery.Model.Stats().MaxReward < maxReward && maxReward <= feasibility.MaxTypicalReward {
		return append(queries, scaledQuery, unscaledQuery)
	}
	return append(queries, scaledQuery)
}

func (discountedPlanner) buildProbes(probe probeSpec) []*mdp.Query {
	tables := append(probe.buildNearTieTables(), probe.drawRandomTable(), probe.drawRandomTable())
	return drawQueries(1, probe.contract, func(spec caseSpec) []*mdp.Query {
		spec.op = probe.op
		spec.gamma = probe.gamma
		return xslices.Map(tables, func(t mdp.Table) *mdp.Query { return spec.drawBenignQuery(adaptTable(t, probe.contract.Accepts)) })
	})
}

func (discountedPlanner) drawModel(space Space, d Sampler) *mdp.Model {
	m := adaptTable(space.drawTable(d), space.WithDefaults())
	if !space.UsesLongForm() {
		return m
	}
	return space.drawOutcomes(d, m)
}

func (discountedPlanner) estimateValueRatio(m *mdp.Model) float64 { return 1 / (1 - m.Gamma()) }
