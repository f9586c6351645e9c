package conformance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A Range is the closed interval from Min to Max.
type Range struct {
	Min float64 `json:"least"`
	Max float64 `json:"most"`
}

func (r Range) computeHull(otherRange Range) Range {
	return Range{min(r.Min, otherRange.Min), max(r.Max, otherRange.Max)}
}

// formatBounds formats the bounds of r with formatVerb.
func (r Range) formatBounds(formatVerb string) string {
	if r.Min == r.Max {
		return fmt.Sprintf(formatVerb, r.Max)
	}
	return fmt.Sprintf(formatVerb+" to "+formatVerb, r.Min, r.Max)
}

// A Region is a set of models, given by ranges of their parameters.
type Region struct {
	States  Range `json:"states"`
	Gamma   Range `json:"gamma"`
	Rewards Range `json:"rewards"` // the range of the maximum |reward|

	Criterion mdp.Criterion `json:"criterion,omitempty"` // set if Gamma does not imply it

	Temperature Range `json:"temperature,omitzero"` // of the regularized models
}

// newModelRegion returns the smallest region that contains m.
func newModelRegion(m *mdp.Model) Region {
	stateCount, maxAbsReward := float64(m.States()), m.Stats().MaxReward
	return Region{Range{stateCount, stateCount}, Range{m.Gamma(), m.Gamma()}, Range{maxAbsReward, maxAbsReward}, m.Sparse().Criterion, Range{m.Temperature(), m.Temperature()}}
}

// String formats r as in "11 to 100 states, γ = 0.9 to 0.99, rewards of 0.1 to 100".
func (r Region) String() string {
	return fmt.Sprintf("%s, %s, rewards of %s", formatStateRange(r.States), r.formatCriterion(), r.Rewards.formatBounds("%.3g"))
}

func (r Region) formatCriterion() string {
	if r.Temperature.Max > 0 {
		return "γ = " + r.Gamma.formatBounds("%v") + ", τ = " + r.Temperature.formatBounds("%v")
	}
	if r.Criterion.HasGamma() {
		return "γ = " + r.Gamma.formatBounds("%v")
	}
	return r.Criterion.FormatTitle()
}

func formatStateRange(stateRange Range) string {
	if stateRange.Max == 1 {
		return "1 state"
	}
	return stateRange.formatBounds("%.0f") + " states"
}

// A CoverageBin is an op and a region of the solver's accepts that requires a decided case.
type CoverageBin struct {
	Op mdp.Op `json:"op"`
	Region
	DecidedCount      int `json:"decided"` // the number of answers that failed, or passed where a trivial answer would not
	InconclusiveCount int `json:"open"`    // the number of queries that were not decided
}

// String formats the op and the region of b.
func (b CoverageBin) String() string { return fmt.Sprintf("%s on %v", b.Op, b.Region) }

// isCoveredBy reports whether a query with op, on a model in modelRegion, counts for b. The model
// must have the maximum discount of b and at least minStateRatio × b.States.Max states.
func (b CoverageBin) isCoveredBy(op mdp.Op, modelRegion Region) bool {
	const minStateRatio = 0.9
	return op == b.Op && modelRegion.Gamma.Max == b.Gamma.Max &&
		modelRegion.States.Max >= max(b.States.Min, minStateRatio*b.States.Max) && modelRegion.States.Max <= b.States.Max &&
		modelRegion.Rewards.Max >= b.Rewards.Min && modelRegion.Rewards.Max <= b.Rewards.Max
}

// Coverage records which parts of the solver's accepts have decided cases.
type Coverage struct {
	Decided *Region       `json:"decided,omitempty"` // the smallest region that contains all decided cases
	Bins    []CoverageBin `json:"stretches,omitempty"`
	Notes   []string      `json:"notes,omitempty"` // see [Plan.Notes]

	Features     []Feature `json:"features,omitempty"`
	PlannedCases int       `json:"planned_cases,omitempty"` // the case count before selection; set only with Features
}

// newCoverage returns the empty coverage of plan. A plan without bins, such as a plan of user
// fixtures, is not intended to cover contract, so it requires no features.
func newCoverage(contract mdp.Contract, plan Plan) Coverage {
	c := Coverage{Bins: slices.Clone(plan.Bins), Notes: plan.Notes}
	if len(plan.Bins) > 0 {
		c.Features = listFeatures(contract)
	}
	for _, name := range plan.Features {
		c.Features = append(c.Features, Feature{Name: name})
	}
	if len(c.Features) > 0 {
		c.PlannedCases = plan.CaseCount
	}
	return c
}

func (c *Coverage) recordExchange(contract mdp.Contract, e exchange) {
	c.countFeatures(contract, e)
	if !e.Query.Op.HasModel() {
		return
	}
	region, isDecided := newModelRegion(e.Query.Model), e.Verdict == oracle.Fail || e.Verdict == oracle.Pass && !e.Trivial
	if isDecided {
		c.extendDecidedRegion(region)
	}
	for i := range c.Bins {
		if bin := &c.Bins[i]; bin.isCoveredBy(e.Query.Op, region) {
			bin.DecidedCount += toCount(isDecided)
			bin.InconclusiveCount += toCount(!isDecided)
		}
	}
}

// extendDecidedRegion extends c.Decided to contain region.
func (c *Coverage) extendDecidedRegion(region Region) {
	if previousRegion := c.Decided; previousRegion != nil {
		region.States = region.States.computeHull(previousRegion.States)
		region.Gamma = region.Gamma.computeHull(previousRegion.Gamma)
		region.Rewards = region.Rewards.computeHull(previousRegion.Rewards)
		region.Temperature = cmp.Or(region.Temperature, previousRegion.Temperature).computeHull(cmp.Or(previousRegion.Temperature, region.Temperature))
	}
	c.Decided = &region
}

// mergeCounts adds shardCoverage, from another shard of the same run, to c.
func (c *Coverage) mergeCounts(shardCoverage Coverage) {
	if shardCoverage.Decided != nil {
		c.extendDecidedRegion(*shardCoverage.Decided)
	}
	for i := range min(len(c.Bins), len(shardCoverage.Bins)) {
		c.Bins[i].DecidedCount += shardCoverage.Bins[i].DecidedCount
		c.Bins[i].InconclusiveCount += shardCoverage.Bins[i].InconclusiveCount
	}
	for i := range min(len(c.Features), len(shardCoverage.Features)) {
		c.Features[i].addCounts(shardCoverage.Features[i])
	}
}

// ListInconclusiveBins returns the bins that received a query and have no decided case.
func (c Coverage) ListInconclusiveBins() []CoverageBin {
	return slices.DeleteFunc(slices.Clone(c.Bins), func(bin CoverageBin) bool { return bin.DecidedCount > 0 || bin.InconclusiveCount == 0 })
}

// countUntestedBins returns the number of bins that received no query.
func (c Coverage) countUntestedBins() (untestedCount int) {
	for _, bin := range c.Bins {
		untestedCount += toCount(bin.DecidedCount+bin.InconclusiveCount == 0)
	}
	return untestedCount
}
