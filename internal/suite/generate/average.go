package generate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// averagePlanner is the planner for the average criterion. Its families build models of a class by construction,
// and it keeps a model only if the class is proven and relative value iteration converges quickly on it.
type averagePlanner struct{}

const (
	// averageNominalDiscount is the discount whose horizon the reward scales of the average criterion assume.
	averageNominalDiscount = 0.9

	// The limits on relative value iteration in a generated case. The work is that of [feasibility.EstimateSweepWork].
	maxAverageSweepCount = 3000
	minAverageSweepLimit = 200
	maxAverageSweepWork  = 4e6

	// maxStiffSweepCount replaces these limits in the family average-stiff, whose models have at most 3 states.
	maxStiffSweepCount = 100_000

	maxAverageAttemptCount = 30
)

func (p averagePlanner) planCases(g generator, _ int) (plan criterionPlan) {
	g.ops = listOps(g.contract, mdp.CriterionAverage)
	if len(g.ops) == 0 {
		return plan
	}
	g.contract.Accepts.MaxReward = computeMaxAverageReward(g.contract, g.ops)
	plan.bins = p.listBins(g)
	for _, f := range averageFamilies {
		if accepts := g.contract.Accepts; accepts.ChainStructure.Includes(f.minStructure) && (accepts.Periodic || !f.isPeriodic) {
			plan.series = append(plan.series, series{f.name, f.casesPerThousand, func(caseIndex int) conformance.Case { return p.newFamilyCase(g, f, caseIndex) }})
		}
	}
	plan.series = append(plan.series, g.listTheoremSeries()...)
	plan.notes = []string{fmt.Sprintf("Excluded by the suite: models on which relative value iteration takes more than %d sweeps, or %d for up to 3 states.", maxAverageSweepCount, maxStiffSweepCount)}
	return plan
}

// computeMaxAverageReward returns the accepts.max_reward of the generated cases for ops. Rounding can keep the span of relative
// value iteration above its stopping threshold forever, and a correct solver's threshold may be far below the ε that it claims.
func computeMaxAverageReward(c mdp.Contract, ops []mdp.Op) float64 {
	const minLimit, maxRewardPerEpsilon = 1e4, 1e10
	maxReward := c.Accepts.MaxReward
	for _, op := range ops {
		if claims := c.GetClaims(op); claims.UsesEpsilon() && claims.Epsilon > 0 {
			maxReward = min(cmp.Or(maxReward, math.Inf(1)), max(minLimit, maxRewardPerEpsilon*claims.Epsilon))
		}
	}
	return maxReward
}

// listBins returns the coverage bins of averageNominalDiscount, each with a rapidly mixing unichain model.
func (averagePlanner) listBins(g generator) []plannedBin {
	nominalGenerator := g
	nominalGenerator.contract.Accepts.GammaMin = averageNominalDiscount
	nominalGenerator.contract.Accepts.GammaMax = averageNominalDiscount
	return xslices.Map(nominalGenerator.listBinSpecs(), func(bin binSpec) plannedBin {
		stateCount := int(bin.States.Max)
		bin.Gamma = conformance.Range{Min: 1, Max: 1}
		bin.Criterion = mdp.CriterionAverage
		return plannedBin{bin.CoverageBin, g.newLazyCase(g.formatName("generated/cover", bin.Op, stateCount, mdp.CriterionAverage, bin.scale.name), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
			spec.op = bin.Op
			spec.gamma = averageNominalDiscount
			rewardUnit, _ := spec.computeScaleUnit(bin.scale)
			d := chainSampler{Rand: rng, actionCount: coverageActionCount, maxRowLength: 2, drawReward: func() float64 { return rewardUnit * positiveRewards.drawReward(rng) }}
			t := d.drawResetTable(stateCount, 0.25)
			if spec.judgesPolicyOnly() {
				makeFirstActionSuboptimal(t, g.contract.Accepts, rewardUnit)
			}
			return []*mdp.Query{spec.drawQuery(adaptTable(t, g.contract.Accepts))}
		})}
	})
}

// makeFirstActionSuboptimal edits t, in which every row can enter state 0. There, action 0 then stays with the worst reward,
// and action 1 can reach the best reward in the last state. The other rewards must be positive, and at most 20 × rewardUnit.
func makeFirstActionSuboptimal(t mdp.Table, accepts mdp.Accepts, rewardUnit float64) {
	lastState, worstReward, bestReward := len(t.States)-1, 0.0, 20*rewardUnit
	if accepts.RewardSign == mdp.Nonpositive {
		worstReward, bestReward = -bestReward, worstReward
	}
	t.States[lastState][0].Reward, t.States[lastState][1].Reward = bestReward, bestReward
	t.States[0] = []mdp.Action{mdp.Sure(worstReward, 0), {Reward: worstReward, To: buildSlipRow(lastState, 0, 0.5)}}
	if accepts.Rewards != mdp.RewardsOnStates {
		t.States[0][1].Reward = bestReward
	}
}

// newFamilyCase draws models of f until one is feasible. The fallback has one state, which every solver accepts.
func (p averagePlanner) newFamilyCase(g generator, f averageFamily, caseIndex int) conformance.Case {
	return g.newLazyCase(g.formatName("generated/"+f.name, caseIndex), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		spec.op = chooseElement(rng, g.ops...)
		spec.gamma = averageNominalDiscount
		for range maxAverageAttemptCount {
			d := newChainSampler(spec, rng)
			t := f.drawTable(d)
			if len(t.States) > g.contract.Accepts.MaxStates {
				continue
			}
			queries := xslices.Map(d.drawVariants(t, f.variantCount), func(t mdp.Table) *mdp.Query { return p.buildQuery(spec, t, rng) })
			if queries = slices.DeleteFunc(queries, func(q *mdp.Query) bool { return !isFeasibleWithin(q, g.contract, f.minSweepLimit) }); len(queries) > 0 {
				return queries
			}
		}
		return []*mdp.Query{p.buildQuery(spec, newChainSampler(spec, rng).drawResetTable(1, 1), rng)}
	})
}

// buildQuery returns a query of spec.op on t, which it encodes at random and adapts to the contract.
func (averagePlanner) buildQuery(spec caseSpec, t mdp.Table, rng *rand.Rand) *mdp.Query {
	accepts := spec.contract.Accepts
	if rng.IntN(2) == 0 {
		t = chooseElement(rng, encodings[:sampledRows]...).encodeTable(t, accepts, rng)
	}
	q := &mdp.Query{Op: spec.op, Model: t.MustModel()}
	if accepts.RewardSign != mdp.AnySign {
		q = shiftRewards(q, accepts.RewardSign)
	}
	q = adaptRewards(q, accepts)
	if spec.op == mdp.OpEvaluate {
		q.Policy = spec.DrawPolicy(q.Model, accepts.StochasticPolicies)
	}
	return convertToLongForm(feasibility.ScaleRewards(q, spec.contract), accepts, rng)
}

// IsFeasibleAverageQuery reports whether c accepts q, and relative value iteration converges on q within the limits. It tests
// the damped iteration and, for a solver that excludes periodic chains, the undamped iteration too.
func IsFeasibleAverageQuery(q *mdp.Query, c mdp.Contract) bool { return isFeasibleWithin(q, c, 0) }

// isFeasibleWithin is IsFeasibleAverageQuery with a limit of at least minSweepLimit sweeps.
func isFeasibleWithin(q *mdp.Query, c mdp.Contract, minSweepLimit int) bool {
	ctx := context.Background() // the sweeps are limited, so no cancellation is needed
	if oracle.Refusal(ctx, c, q) != "" {
		return false
	}
	m := q.Model
	gain, _, err := criterion.Select(m).EncloseValues(ctx, q, 0, nil)
	tolerance := 1e-9 * cmp.Or(m.Stats().MaxReward, 1)
	if claims := c.GetClaims(q.Op); claims.UsesEpsilon() && claims.Relative == 0 {
		tolerance = min(tolerance, max(claims.Epsilon/4, tolerance/1000))
	}
	sweepWork := feasibility.EstimateSweepWork(float64(m.States()), float64(m.States()*m.Actions()), float64(q.CountTransitions()))
	sweepLimit := max(minSweepLimit, minAverageSweepLimit, int(min(maxAverageSweepCount, maxAverageSweepWork/sweepWork)))
	return err == nil && gain.Radius <= tolerance && convergesWithin(q, gain.Mid, 0.5, tolerance, sweepLimit) &&
		(c.Accepts.Periodic || convergesWithin(q, gain.Mid, 1, tolerance, sweepLimit)) && convergesAboveRounding(q, gain.Mid, c.GetClaims(q.Op), sweepLimit)
}

// convergesAboveRounding reports whether value iteration without normalization, whose iterates grow by up to the
// maximum reward at each sweep, attains claims.Epsilon while their rounding error is still far below it.
func convergesAboveRounding(q *mdp.Query, gain []float64, claims mdp.Claims, sweepLimit int) bool {
	const safetyFactor = 8
	maxSweepCount := feasibility.ComputeRewardLimit(claims, 0) / (safetyFactor * q.Model.Stats().MaxReward)
	return maxSweepCount >= float64(sweepLimit) || convergesWithin(q, gain, 0.5, claims.Epsilon/2, int(maxSweepCount))
}

// convergesWithin reports whether h ← h + stepSize·(Th − h), from zero, brings Th − h within tolerance of gain in sweepLimit sweeps.
func convergesWithin(q *mdp.Query, gain []float64, stepSize, tolerance float64, sweepLimit int) bool {
	h, residual := make([]float64, len(gain)), make([]float64, len(gain))
	p := certificate.NewOptimalityProblem(q.Model)
	if q.Policy != nil {
		p = certificate.NewEvaluationProblem(q.Model, q.Policy)
	}
	for range sweepLimit {
		for s := range residual {
			maxQ := math.Inf(-1)
			for row := s * p.Actions; row < (s+1)*p.Actions; row++ {
				actionValue := p.Reward[row]
				for i := p.RowStart[row]; i < p.RowStart[row+1]; i++ {
					actionValue += p.Prob[i] * h[p.Next[i]]
				}
				if p.RowStart[row] < p.RowStart[row+1] {
					maxQ = max(maxQ, actionValue)
				}
			}
			residual[s] = maxQ - h[s]
		}
		if floats.Distance(residual, gain, math.Inf(1)) <= tolerance {
			return true
		}
		floats.AddScaled(h, stepSize, residual)
		floats.AddConst(-h[0], h)
	}
	return false
}

// adaptFixture omits f if it is outside the class of c.
func (averagePlanner) adaptFixture(f fixtures.Fixture, c mdp.Contract) []*mdp.Query {
	q := f.Query
	if c.Accepts.RewardSign != mdp.AnySign {
		q = shiftRewards(q, c.Accepts.RewardSign)
	}
	if q = feasibility.ScaleRewards(adaptRewards(q, c.Accepts), c); !IsFeasibleAverageQuery(q, c) {
		return nil
	}
	return []*mdp.Query{q}
}

// buildProbes returns queries on two random models and on one with near ties, which are unichain and aperiodic. It ignores probe.gamma.
func (averagePlanner) buildProbes(probe probeSpec) []*mdp.Query {
	spec := caseSpec{contract: probe.contract.WithDefaults(), op: probe.op, gamma: averageNominalDiscount}
	d := chainSampler{Rand: probe.rng, actionCount: 2, maxRowLength: 3, drawReward: func() float64 { return probe.reward * (1.5*probe.rng.Float64() - 0.5) }}
	tables := buildSlice(3, func(int) mdp.Table { return d.drawResetTable(probe.stateCount, 0.125) })
	for s, actions := range tables[2].States {
		actions[1-s%2] = mdp.Action{Reward: actions[s%2].Reward - probe.reward*math.Pow10(-1-s%12), To: slices.Clone(actions[s%2].To)}
	}
	return xslices.Map(tables, func(t mdp.Table) *mdp.Query { return spec.drawQuery(adaptTable(t, spec.contract.Accepts)) })
}

// drawModel draws a model of the class space.ChainStructure if its size permits, and otherwise of a subclass.
func (averagePlanner) drawModel(space Space, sampler Sampler) *mdp.Model {
	accepts, stateCount := space.WithDefaults(), sampler.drawCount(space.MinStates, space.MaxStates)
	d := chainSampler{Rand: sampler.NewRand(), accepts: accepts, actionCount: sampler.drawCount(space.MinActions, space.MaxActions), maxRowLength: sampler.drawInt(1, 3), drawReward: sampler.drawSmallInteger}
	t := d.drawTableOfClass(stateCount, accepts.ChainStructure)
	if accepts.UnavailableActions && d.actionCount > 2 {
		t.States[d.IntN(stateCount)][d.actionCount-1] = mdp.Action{}
	} else {
		t = chooseElement(d.Rand, sortedRows, zeroProbabilities, splitSuccessors).encodeTable(t, accepts, d.Rand)
	}
	return convertToLongForm(&mdp.Query{Model: adaptTable(t, accepts)}, accepts, d.Rand).Model
}

func (averagePlanner) estimateValueRatio(*mdp.Model) float64 { return 10 }
