package generate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// softPlanner is the planner for a solver that declares a regularizer. It adds a temperature
// to the cases of the embedded planner, and adds the families of soft_models.go.
type softPlanner struct {
	planner
	criterion mdp.Criterion
}

const (
	// softRateDivisor divides the rates of the series without a temperature, since a soft backup costs more than a hard one.
	softRateDivisor = 2
	// maxSoftSourceDiscount bounds the discount of a case that is then sent at γ = 1.
	maxSoftSourceDiscount = 0.9
)

// hardOnlyLongCaseNames lists the long cases that a soft solver does not get: those for the iteration count
// of policy iteration, and the expensive ones whose dimension another case tests too.
var hardOnlyLongCaseNames = []string{"lock-61", "lock-300", "lock-1000", "actions-130", "faint-211", "cycle", "busy", "sweeps-300", "sweeps-2000", "sweeps-5000"}

func (p softPlanner) planCases(g generator, caseCount int) (plan criterionPlan) {
	if p.criterion == mdp.CriterionTotal {
		plan = planUndiscountedSoftCases(g)
	} else {
		plan = p.planner.planCases(g, caseCount)
		plan.series = slices.Concat(listSoftSeries(g), reduceRates(plan.series, g.theorems))
	}
	// The regularization term of one step would exceed the rewards of such a bin.
	plan.bins = slices.DeleteFunc(plan.bins, func(bin plannedBin) bool {
		return bin.Op.IsRegularized() && bin.Rewards == smallScale.rewardRange && g.contract.Accepts.TemperatureMin*math.Ln2 > bin.Rewards.Max
	})
	for i, bin := range plan.bins {
		plan.bins[i].coverageCase = regularizer{contract: g.contract, bin: &bin.CoverageBin}.convertCase(bin.coverageCase)
	}
	plan.convertSeries(regularizer{contract: g.contract}.convertCase)
	plan.longCases = slices.DeleteFunc(plan.longCases, func(c conformance.Case) bool {
		return slices.ContainsFunc(hardOnlyLongCaseNames, func(name string) bool { return strings.HasSuffix(c.Name, "-"+name) })
	})
	plan.longCases = xslices.Map(plan.longCases, regularizer{contract: g.contract, isLongCase: true}.convertCase)
	return plan
}

// convertSeries applies convertCase to each case of plan.series.
func (plan *criterionPlan) convertSeries(convertCase func(conformance.Case) conformance.Case) {
	for i, s := range plan.series {
		plan.series[i].buildCase = func(caseIndex int) conformance.Case { return convertCase(s.buildCase(caseIndex)) }
	}
}

// reduceRates applies softRateDivisor to each element of allSeries that is not one of theorems, and twice to a series of large models.
func reduceRates(allSeries []series, theorems []Theorem) []series {
	for i, s := range allSeries {
		if !slices.ContainsFunc(theorems, func(th Theorem) bool { return th.Name == s.name }) {
			allSeries[i].casesPerThousand = (s.casesPerThousand + 1) / softRateDivisor
		}
		if !s.mayHaveSmallCases() {
			allSeries[i].casesPerThousand = (allSeries[i].casesPerThousand + 1) / softRateDivisor
		}
	}
	return allSeries
}

// listSoftSeries returns a series for each of softFamilies that applies to g.contract.
func listSoftSeries(g generator) (allSeries []series) {
	g.contract = limitDiscount(g.contract)
	for _, f := range softFamilies {
		familyGenerator := g
		familyGenerator.ops = slices.DeleteFunc(listOps(g.contract, mdp.CriterionDiscounted), func(op mdp.Op) bool {
			return !op.IsRegularized() || f.appliesTo != nil && !f.appliesTo(g.contract.Accepts, op)
		})
		if len(familyGenerator.ops) > 0 {
			allSeries = append(allSeries, series{f.name, f.casesPerThousand, func(caseIndex int) conformance.Case { return familyGenerator.newFamilyCase(f.family, caseIndex) }})
		}
	}
	return allSeries
}

// planUndiscountedSoftCases returns discounted cases with γ replaced by 1. Only the ops with a finite horizon are defined there, on every model.
func planUndiscountedSoftCases(g generator) (plan criterionPlan) {
	accepts := g.contract.Accepts
	g.ops = slices.DeleteFunc(listOps(g.contract, mdp.CriterionTotal), func(op mdp.Op) bool { return !accepts.Defines(op, mdp.CriterionTotal) })
	if len(g.ops) == 0 {
		return plan
	}
	g.contract.Ops = g.ops
	g.contract.Accepts.Criterion = ""
	g.contract.Accepts.GammaMin = maxSoftSourceDiscount
	g.contract.Accepts.GammaMax = maxSoftSourceDiscount
	g.theorems = nil
	plan.series = slices.Concat(listSoftSeries(g), reduceRates(discountedPlanner{}.listSeries(g), nil))
	if accepts.Supports(mdp.CriterionDiscounted) { // the discounted series are in the plan too
		plan.series = reduceRates(reduceRates(plan.series, nil), nil)
	}
	removeDiscount := func(c conformance.Case, name string) conformance.Case {
		return conformance.NewLazyCase(name, func() []*mdp.Query {
			return xslices.Map(c.Queries(), func(q *mdp.Query) *mdp.Query { return replaceDiscount(q, 1) })
		})
	}
	plan.convertSeries(func(c conformance.Case) conformance.Case {
		return removeDiscount(c, "generated/undiscounted-"+c.Name[len("generated/"):])
	})
	plan.bins = xslices.Map(g.listBinSpecs(), func(bin binSpec) plannedBin {
		coverageCase := g.newCoverageCase(bin, 1)
		bin.Gamma = conformance.Range{Min: 1, Max: 1}
		return plannedBin{bin.CoverageBin, removeDiscount(coverageCase, coverageCase.Name)}
	})
	return plan
}

// adaptFixture gives f a temperature if it has none. Otherwise it scales f to the nearest accepted temperature, which preserves r/τ.
func (p softPlanner) adaptFixture(f fixtures.Fixture, c mdp.Contract) []*mdp.Query {
	if !c.Accepts.Defines(f.Query.Op, p.criterion) {
		return nil
	}
	r := regularizer{contract: c}
	if temperature := f.Query.Model.Temperature(); temperature > 0 {
		r.temperature = transform.ClampTemperature(c.Accepts, temperature)
		scaleQuery := func(q *mdp.Query) *mdp.Query {
			return must(transform.ScaleQuery(transform.SetRegularization(q, mdp.Regularization{}), func(x float64) float64 { return x * (r.temperature / temperature) }))
		}
		f.Query, f.Before = scaleQuery(f.Query), xslices.Map(f.Before, scaleQuery)
	}
	c.Accepts.Regularizer, c.Accepts.TemperatureMin, c.Accepts.TemperatureMax = "", 0, 0
	return r.convertQueries(p.planner.adaptFixture(f, c), newNamedRand(f.Name))
}

// buildProbes gives the probes a temperature of the order of their rewards.
func (p softPlanner) buildProbes(probe probeSpec) []*mdp.Query {
	r := regularizer{contract: probe.contract.WithDefaults()}
	r.temperature = transform.ClampTemperature(r.contract.Accepts, math.Abs(probe.reward)/4)
	return r.convertQueries(p.planner.buildProbes(probe), probe.rng)
}

// A regularizer adds the regularization of contract to the queries of one case.
type regularizer struct {
	contract    mdp.Contract
	temperature float64                  // 0 selects a random temperature
	bin         *conformance.CoverageBin // that the case must stay inside, or nil
	isLongCase  bool
}

// convertCase returns c with [regularizer.convertQueries] applied. A theorem draws its own models, and is unchanged.
func (r regularizer) convertCase(c conformance.Case) conformance.Case {
	if c.Queries == nil {
		return c
	}
	return conformance.NewLazyCase(c.Name, func() []*mdp.Query { return r.convertQueries(c.Queries(), newNamedRand(c.Name+"/temperature")) })
}

// convertQueries gives one temperature to each of queries that needs one and has none. It returns nil if queries is nil.
func (r regularizer) convertQueries(queries []*mdp.Query, rng *rand.Rand) (convertedQueries []*mdp.Query) {
	accepts := r.contract.Accepts
	for _, q := range queries {
		if q.Op.IsRegularized() && !q.Model.IsRegularized() {
			q = r.limitRewards(q)
			if r.temperature == 0 {
				r.temperature = r.drawTemperature(q, rng)
			}
			q = r.boundSweepCount(transform.SetRegularization(q, mdp.Regularization{Temperature: r.temperature, Regularizer: accepts.Regularizer}))
			if accepts.Termination == mdp.TerminationAbsorbing {
				q = adaptTermination(q, accepts)
			}
		}
		convertedQueries = append(convertedQueries, q)
	}
	return convertedQueries
}

// drawTemperature draws an end of the accepted range, or a temperature from 0.001 to 3 times the largest reward of q.
// The temperature is within the precision limit, unless that excludes every accepted temperature.
func (r regularizer) drawTemperature(q *mdp.Query, rng *rand.Rand) float64 {
	accepts, maxReward := r.contract.Accepts, cmp.Or(q.Model.Stats().MaxReward, 1)
	temperature := maxReward * math.Pow(10, 0.5-3.5*rng.Float64()*rng.Float64())
	spec := caseSpec{contract: r.contract, op: q.Op, gamma: q.Model.Gamma()}
	if r.bin == nil {
		temperature = chooseElement(rng, accepts.TemperatureMin, accepts.TemperatureMax, temperature, temperature, temperature, temperature, temperature, temperature)
	} else if spec.judgesPolicyOnly() { // a higher temperature brings the optimal policy close to the trivial one
		temperature = min(temperature, maxReward/100)
	}
	return transform.ClampTemperature(accepts, jsonnum.RoundToDigits(min(temperature, spec.computeMaxTemperature(q.Model.Actions())), 2))
}

// computeDetectableSoftUnit returns a reward unit Δ at which the uniform policy has a suboptimality gap of at least minGap, plus
// the pass tolerance, at the minimum temperature τ. For two actions whose values differ by Δ, the gap is τ ln cosh(Δ/2τ), or about Δ²/8τ.
func (spec caseSpec) computeDetectableSoftUnit(minGap float64) float64 {
	claims, temperature := spec.getClaims(), spec.contract.Accepts.TemperatureMin
	relativeTolerance := 1e-6 // bounds the oracle's pass tolerance
	if claims.Precision == mdp.Float32 {
		relativeTolerance = 2e-4
	}
	gap := minGap + (claims.Relative+relativeTolerance)*temperature/(1-spec.gamma)
	return gap + math.Sqrt(8*temperature*gap)
}

// maxShortSumActionCount is the action count above which the rounding error of a sum over the actions lowers the precision limit.
const maxShortSumActionCount = 1000

// computeSoftRewardLimit returns the precision limit for a soft backup of actionCount actions.
func (spec caseSpec) computeSoftRewardLimit(actionCount int) float64 {
	if !spec.op.IsIterative() {
		return math.Inf(1)
	}
	rewardLimit := feasibility.ComputeRewardLimit(spec.getClaims(), spec.gamma)
	if actionCount > maxShortSumActionCount {
		return rewardLimit * 10 / float64(actionCount)
	}
	return rewardLimit
}

// computeMaxTemperature returns the temperature at which the regularization term of actionCount actions reaches the precision limit.
func (spec caseSpec) computeMaxTemperature(actionCount int) float64 {
	return spec.computeSoftRewardLimit(actionCount) / math.Log(float64(max(actionCount, 3)))
}

// limitRewards scales the rewards of q down to computeSoftRewardLimit, if it has more than maxShortSumActionCount actions.
func (r regularizer) limitRewards(q *mdp.Query) *mdp.Query {
	m := q.Model
	rewardLimit := caseSpec{contract: r.contract, op: q.Op, gamma: m.Gamma()}.computeSoftRewardLimit(m.Actions())
	if m.Actions() <= maxShortSumActionCount || m.Stats().MaxReward <= rewardLimit {
		return q
	}
	divisor := roundUpToPowerOf10(m.Stats().MaxReward / rewardLimit)
	return mapRewards(q, func(reward float64) float64 { return reward / divisor })
}

// boundSweepCount returns q with about the cost that it has without a temperature. A large model converges quickly because it reaches
// an absorbing state with the value 0. The regularization term of that state would make it converge at the rate γ.
func (r regularizer) boundSweepCount(q *mdp.Query) *mdp.Query {
	const maxTinyRowCount = 24 // up to which a model may converge at the rate γ
	accepts, m := r.contract.Accepts, q.Model
	isTiny, isSlow := m.States()*m.Actions() <= maxTinyRowCount, m.Gamma() > maxContinuingDiscount
	if !q.Op.IsIterative() || isTiny && !isSlow {
		return q
	}
	terms := transform.ComputeAbsorbingTerms(q)
	canDropActions := !caseSpec{contract: r.contract, op: q.Op}.judgesPolicyOnly()
	switch {
	case r.isLongCase && isSlow && canDropActions: // some converge quickly only because their rewards are tiny
		return keepLastActions(q)
	case r.isLongCase && isSlow && accepts.GammaMin <= minStructuredDiscount:
		return replaceDiscount(q, minStructuredDiscount)
	case !slices.ContainsFunc(terms, func(term float64) bool { return term != 0 }):
		return q
	case accepts.Termination == mdp.TerminationAny:
		return transform.MapOutcomes(q, func(s, _ int, o *mdp.Outcome) { o.Terminated = o.Terminated || terms[s] != 0 })
	case isTiny:
	case r.bin == nil && accepts.GammaMin <= minStructuredDiscount:
		return replaceDiscount(q, min(m.Gamma(), minStructuredDiscount))
	case isSlow && canDropActions:
		return keepLastActions(q)
	}
	// A reward that cancels the term helps an iteration from V = 0, but not one from Q = 0.
	maxReward := cmp.Or(accepts.MaxReward, math.Inf(1))
	if r.bin != nil {
		if r.contract.GetClaims(q.Op).Values == mdp.Exact { // the rounding error of a direct solver could exceed the pass tolerance of a value near 0
			return q
		}
		maxReward = min(maxReward, r.bin.Rewards.Max)
	}
	if slices.ContainsFunc(terms, func(term float64) bool { return !accepts.RewardSign.Allows(-term) || math.Abs(term) > maxReward }) {
		return q
	}
	return transform.SubtractStateTerms(q, terms)
}

func replaceDiscount(q *mdp.Query, gamma float64) *mdp.Query {
	return transform.ReplaceModel(q, must(transform.MapRewards(q.Model, gamma, func(reward float64) float64 { return reward })))
}

// keepLastActions returns q with only the last available action of each state, which has no regularization term.
func keepLastActions(q *mdp.Query) *mdp.Query {
	t := q.Model.Table()
	for s, actions := range t.States {
		t.States[s] = []mdp.Action{actions[slices.Max(listAvailableActions(q.Model, s))]}
	}
	t.ActionNames = nil
	if q = transform.ReplaceModel(q, t.MustModel()); q.Policy != nil {
		q.Policy = mdp.Uniform(q.Model)
	}
	return q
}
