package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxTypicalHorizon is the horizon of finite_horizon_occupancy that few cases exceed.
const maxTypicalHorizon = 14

// adaptVisitationQuery returns q if its op is not finite_horizon_occupancy. Otherwise it usually lowers a long horizon, and adds a policy
// for each step if accepts or seed selects that shape. The result is a function of seed and q, so the queries of a sequence stay equal or similar.
func adaptVisitationQuery(q *mdp.Query, accepts mdp.Accepts, seed int) *mdp.Query {
	if q.Op != mdp.OpFiniteHorizonOccupancy {
		return q
	}
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	if q.Horizon > maxTypicalHorizon && rng.IntN(8) > 0 { // textbook code takes states² × actions operations for each step
		q = new(*q)
		q.Horizon = maxTypicalHorizon - q.Horizon%7
	}
	if rng.IntN(2) == 0 && accepts.PolicyShape != mdp.PerStepShape || accepts.PolicyShape == mdp.StationaryShape {
		return q
	}
	m, basePolicy := q.Model, q.Policy
	actionsByState := buildSlice(m.States(), func(s int) []int { return listAvailableActions(m, s) })
	isMixed := accepts.StochasticPolicies && rng.IntN(3) > 0
	q = transform.RepeatPolicy(q)
	for _, step := range chooseChangedSteps(q.Horizon, rng) {
		pi := mdp.Policy(m.NewMatrix(0))
		for s, row := range pi {
			if isMixed {
				copy(row, basePolicy[s])
			}
			row[chooseElement(rng, actionsByState[s]...)] += 3
			transform.NormalizeWeights(row)
		}
		q.Policies[step] = pi
	}
	return q
}

// chooseChangedSteps returns the steps whose policy differs from that of step 0: usually all others, or else the second half or the last.
func chooseChangedSteps(horizon int, rng *rand.Rand) []int {
	firstStep := max(1, chooseElement(rng, 1, 1, 1, horizon/2, horizon-1))
	return xslices.ListIndices(horizon)[min(firstStep, horizon):]
}

// listRecurrentSeries returns the cases of finite_horizon_occupancy at γ = 1 on models without a terminal state.
// Only the values of an infinite horizon require a model of the class accepts.undiscounted.
func (g generator) listRecurrentSeries() []series {
	const name, casesPerThousand = "recurrent", 100
	if !slices.Contains(g.ops, mdp.OpFiniteHorizonOccupancy) {
		return nil
	}
	return []series{{name, casesPerThousand, func(caseIndex int) conformance.Case {
		return g.newAdaptedCase(g.formatName("generated/"+name, caseIndex), func(spec caseSpec, rng *rand.Rand) []*mdp.Query {
			spec.op = mdp.OpFiniteHorizonOccupancy
			spec.gamma = nominalDiscount
			stateCount := min(chooseElement(rng, 2, 3, 3, 4, 6, 12, 30), g.contract.Accepts.MaxStates)
			t := drawGarnetTable(spec, stateCount, 1+rng.IntN(3), min(1+rng.IntN(3), stateCount))
			t.Gamma = 1
			return []*mdp.Query{spec.drawQuery(t.MustModel())}
		})
	}}}
}
