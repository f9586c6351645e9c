package generate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// totalPlanner is the planner for γ = 1. It draws models in the short form, with a zero-reward absorbing
// state as the terminal state, and then encodes termination as the solver declares.
type totalPlanner struct{}

const (
	// maxExpectedStepCount is the longest expected episode in a query of an iterative op. It is comparable to γ = 0.999.
	maxExpectedStepCount = 2000

	// maxFixtureHorizon bounds the horizon of a fixture for a solver with an ε claim. The horizon of a
	// FrozenLake grid is an estimate far above its expected episode length.
	maxFixtureHorizon = 1e6

	// nominalDiscount is the continuation probability in coverage cases and in reward bounds.
	nominalDiscount = 0.99

	geometricTerminationName             = "undiscounted-leaking"
	geometricTerminationCasesPerThousand = 200
)

func (p totalPlanner) planCases(g generator, _ int) criterionPlan {
	g.ops = p.listJudgedOps(g.contract)
	if len(g.ops) == 0 {
		return criterionPlan{}
	}
	return criterionPlan{bins: p.listBins(g), series: append(p.listSeries(g), g.listRecurrentSeries()...), notes: p.listNotes(g.contract, g.ops)}
}

// listJudgedOps returns the ops of c whose claims imply an error bound at γ = 1. A model needs a terminal state and one other.
func (totalPlanner) listJudgedOps(c mdp.Contract) []mdp.Op {
	return slices.DeleteFunc(listOps(c, mdp.CriterionTotal), func(op mdp.Op) bool {
		claims := c.GetClaims(op)
		if claims.Values == mdp.UpToConstant {
			claims.Values = mdp.None
		}
		return c.Accepts.MaxStates < 2 || !claims.AppliesTo(op)
	})
}

// newSourceGenerator returns the generator of the discounted cases that [totalPlanner.convertCase] converts for g.
// It reserves one state for the terminal state.
func (totalPlanner) newSourceGenerator(g generator) generator {
	g.contract.Ops = g.ops
	g.contract.Accepts.Criterion = ""
	g.contract.Accepts.GammaMin = 0
	g.contract.Accepts.MaxStates--
	g.contract = limitDiscount(g.contract)
	g.keepsShortForm = true
	return g
}

// convertCase returns a case that sends each query of discountedCase at γ = 1, with termination probability 1 − γ.
func (totalPlanner) convertCase(discountedCase conformance.Case, accepts mdp.Accepts) conformance.Case {
	name := discountedCase.Name
	return conformance.NewLazyCase(name, func() []*mdp.Query {
		return xslices.Map(discountedCase.Queries(), func(q *mdp.Query) *mdp.Query {
			return encodeTermination(transform.ToUndiscounted(q), accepts, newNamedRand(name+"/outcomes"))
		})
	})
}

// encodeTermination rewrites the short-form query q for the objective and the form that accepts declares.
func encodeTermination(q *mdp.Query, accepts mdp.Accepts, rng *rand.Rand) *mdp.Query {
	if accepts.Objective == mdp.MustEnd {
		return adaptTermination(transform.ToMustEnd(q), accepts)
	}
	return convertToLongForm(q, accepts, rng)
}

// listBins returns the coverage bins of nominalDiscount, with their cases converted to γ = 1.
func (p totalPlanner) listBins(g generator) []plannedBin {
	sourceGenerator := p.newSourceGenerator(g)
	g.contract.Accepts.GammaMin = nominalDiscount
	g.contract.Accepts.GammaMax = nominalDiscount
	return xslices.Map(g.listBinSpecs(), func(bin binSpec) plannedBin {
		coverageCase := p.convertCase(sourceGenerator.newCoverageCase(bin, 1), g.contract.Accepts)
		bin.Gamma = conformance.Range{Min: 1, Max: 1}
		return plannedBin{bin.CoverageBin, coverageCase}
	})
}

func (p totalPlanner) listSeries(g generator) []series {
	sourceGenerator, rateFactor := p.newSourceGenerator(g), 1
	if len(selectPlanners(g.contract.Accepts)) == 1 { // these series are the whole run
		rateFactor = 2
	}
	geometricTerminationSeries := series{geometricTerminationName, rateFactor * geometricTerminationCasesPerThousand, func(caseIndex int) conformance.Case {
		return p.convertCase(sourceGenerator.newFamilyCase(family{name: geometricTerminationName, drawCaseQueries: g.families[caseIndex%len(g.families)].drawCaseQueries}, caseIndex), g.contract.Accepts)
	}}
	return append([]series{geometricTerminationSeries}, xslices.Map(listTotalFamilies(g.contract.Accepts), func(f totalFamily) series {
		return series{f.name, rateFactor * f.casesPerThousand, func(caseIndex int) conformance.Case { return p.newFamilyCase(g, f, caseIndex) }}
	})...)
}

// maxFamilyAttemptCount bounds the rejection sampling of a totalFamily.
const maxFamilyAttemptCount = 100

// newFamilyCase draws models of f until one is feasible. The fallback is a one-step model, which every solver accepts.
func (p totalPlanner) newFamilyCase(g generator, f totalFamily, caseIndex int) conformance.Case {
	return g.newLazyCase(g.formatName("generated/"+f.name, caseIndex), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
		spec.op = chooseElement(rng, g.ops[0], chooseElement(rng, g.ops...))
		spec.gamma = nominalDiscount
		spec.caseIndex = caseIndex
		drawQuery := func(t mdp.Table) *mdp.Query {
			return encodeTermination(spec.drawQuery(adaptTable(t, g.contract.Accepts)), g.contract.Accepts, rng)
		}
		for range maxFamilyAttemptCount {
			if q := drawQuery(f.drawTable(spec, rng)); p.isFeasible(q, g.contract, f.maxHorizon) {
				return []*mdp.Query{q}
			}
		}
		return []*mdp.Query{drawQuery(buildEpisodicTable([]mdp.Action{mdp.Sure(spec.computeRewardUnit(), 1)}))}
	})
}

// isFeasible reports whether c accepts q, and an iterative method can answer q within maxHorizon and maxExpectedStepCount.
// The model must be in the declared class even if q.Op is defined for every model.
func (totalPlanner) isFeasible(q *mdp.Query, c mdp.Contract, maxHorizon float64) bool {
	ctx := context.Background() // the models are small, so no cancellation is needed
	class, err := oracle.ClassOf(ctx, &mdp.Query{Model: q.Model})
	if err != nil || !c.Accepts.Undiscounted.Includes(class) || oracle.Refusal(ctx, c, q) != "" {
		return false
	}
	// If one policy has the value +∞ and another −∞, the value of a third policy may be undefined.
	if class == mdp.Unbounded && slices.Min(q.Model.Sparse().Reward) < 0 {
		return false
	}
	if !q.Op.IsIterative() {
		return true
	}
	policyQuery := *q
	if q.Policy == nil {
		policyQuery.Policy = mdp.Deterministic(q.Model, must(oracle.Solve(ctx, q.Model, 0)).Policy)
	}
	return criterion.ComputeHorizon(ctx, q).MultiplySteps(1) <= maxHorizon && criterion.ComputeHorizon(ctx, &policyQuery).MultiplySteps(1) <= maxExpectedStepCount
}

// listNotes describes the models at or near γ = 1 that c accepts and that no case of ops tests.
func (totalPlanner) listNotes(c mdp.Contract, ops []mdp.Op) (notes []string) {
	if c.Accepts.Supports(mdp.CriterionDiscounted) {
		notes = append(notes, fmt.Sprintf("Excluded by the suite: γ between %v and 1.", getMaxDiscount(limitDiscount(c).Accepts)))
	}
	if hasEpsilonClaim(c) {
		notes = append(notes, "Excluded by the suite: at γ = 1, episodes of more than a few thousand steps, since a claim uses ε.")
	}
	hasResidualClaim := slices.ContainsFunc(ops, func(op mdp.Op) bool { return op.IsIterative() && c.GetClaims(op).UsesResidual() })
	if hasResidualClaim && c.Accepts.Undiscounted != mdp.Transient {
		notes = append(notes, "Excluded by the claims: at γ = 1, end components whose reward per step is within a few ε of 0, where a residual implies no error bound.")
	}
	return notes
}

// adaptFixture omits f if it is outside the class of c, or if its horizon exceeds maxFixtureHorizon under an ε claim.
func (totalPlanner) adaptFixture(f fixtures.Fixture, c mdp.Contract) []*mdp.Query {
	q := f.Query
	if c.Accepts.Objective == mdp.MustEnd && q.Model.Objective() == mdp.Total {
		q = adaptTermination(transform.ToMustEnd(q), c.Accepts)
	}
	q = adaptRewards(separateOppositeRewards(q, c.Accepts.RewardSign), c.Accepts)
	ctx := context.Background() // the models are small, so no cancellation is needed
	if oracle.Refusal(ctx, c, q) != "" || hasEpsilonClaim(c) && criterion.ComputeHorizon(ctx, q).MultiplySteps(1) > maxFixtureHorizon {
		return nil
	}
	return []*mdp.Query{q}
}

// buildProbes converts the discounted probes, with probe.gamma as the continuation probability.
func (totalPlanner) buildProbes(probe probeSpec) []*mdp.Query {
	probe.stateCount = max(probe.stateCount-1, 1)
	return xslices.Map(discountedPlanner{}.buildProbes(probe), func(q *mdp.Query) *mdp.Query {
		return encodeTermination(transform.ToUndiscounted(q), probe.contract.Accepts, probe.rng)
	})
}

func (totalPlanner) drawModel(space Space, d Sampler) *mdp.Model {
	accepts, rng := space.WithDefaults(), d.NewRand()
	space.Undiscounted = accepts.Undiscounted
	return convertToLongForm(space.buildSolveQuery(space.drawTableOfClass(1, rng)), accepts, rng).Model
}

func (totalPlanner) estimateValueRatio(*mdp.Model) float64 { return 100 }
