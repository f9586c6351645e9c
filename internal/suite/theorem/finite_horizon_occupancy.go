package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

var featureFiniteHorizonOccupancy = feature{op: mdp.OpFiniteHorizonOccupancy}

// A finiteOccupancy is Σ γ^t Pr(S_t = s, A_t = a) over a finite horizon. byPair is nil if a solver returned only the sums by state.
type finiteOccupancy struct{ byState, byPair vector }

func (m *intervalModel) newFiniteOccupancy(byPair vector) finiteOccupancy {
	return finiteOccupancy{m.sumOverActions(byPair), byPair}
}

// computeSuccessorMass returns γ Σ P(s|x,a) d(x,a).
func (m *intervalModel) computeSuccessorMass(d vector) vector {
	return m.applyFlowOperator(d, make(vector, m.stateCount))
}

// sumStepDistributions computes the occupancy of policies, one for each step, by its definition.
func (m *intervalModel) sumStepDistributions(policies []vector, startDistribution vector) finiteOccupancy {
	d, stateMass := make(vector, len(m.pairs)), startDistribution
	for _, pi := range policies {
		pairMass := m.broadcastToPairs(stateMass).mul(pi)
		d, stateMass = d.add(pairMass), m.computeSuccessorMass(pairMass)
	}
	return m.newFiniteOccupancy(d)
}

// requestFiniteOccupancy returns the solver's answer if there is one, and otherwise the definition. It sends equal policies as a stationary policy if it can.
func (client *solverClient) requestFiniteOccupancy(m *intervalModel, policies []vector, startDistribution vector) finiteOccupancy {
	q := &mdp.Query{Op: mdp.OpFiniteHorizonOccupancy, Start: startDistribution.toMidpoints(), Horizon: len(policies)}
	if slices.ContainsFunc(policies, func(pi vector) bool { return !slices.Equal(pi.toMidpoints(), policies[0].toMidpoints()) }) {
		q.Policies = xslices.Map(policies, func(pi vector) mdp.Policy { return m.toFloatMatrix(pi) })
	} else {
		q.Policy = m.toFloatMatrix(policies[0])
	}
	switch answer, limits := client.requestAnswer(featureFiniteHorizonOccupancy, m, *transform.AdaptPolicyShape(q, client.contract.Accepts)); {
	case answer == nil:
		return m.sumStepDistributions(policies, startDistribution)
	case len(answer.Occupancy[0]) < m.actionCount:
		return finiteOccupancy{byState: newIntervalVector(slices.Concat(answer.Occupancy...), limits.Occupancy.Total())}
	default:
		return m.newFiniteOccupancy(newIntervalVector(toPairEntries(m, answer.Occupancy), limits.Occupancy.Total()))
	}
}

// checkFiniteHorizonFlow checks the flow equation that relates the occupancies d_H of consecutive horizons,
// and that d_H·r is the expected return of H steps.
func checkFiniteHorizonFlow(t *trial) {
	m, policies := t.m, slices.Repeat([]vector{t.pi}, 2+t.rng.IntN(3))
	for step := 1; step < len(policies) && t.rng.IntN(2) == 0; step += 2 {
		policies[step] = t.secondPolicy
	}
	d, expectedMass := make(vector, len(m.pairs)), interval{}
	previousStateMass := make(vector, m.stateCount)
	for step, pi := range policies {
		occupancy := t.computeFiniteOccupancy(m, policies[:step+1], t.startDistribution)
		t.assertAllEqual("Σ_a d_{H+1}(s,a) = ρ(s) + γ Σ P(s|x,a) d_H(x,a)", occupancy.byState, t.startDistribution.add(m.computeSuccessorMass(d)))
		expectedMass = expectedMass.add(m.applyDiscount(newInteger(1), step))
		t.assertEqual("Σ d_H = Σ γ^t over t < H", occupancy.byState.sum(), expectedMass)
		d = d.add(m.broadcastToPairs(occupancy.byState.sub(previousStateMass)).mul(pi))
		if occupancy.byPair != nil {
			t.assertAllEqual("d_{H+1}(s,a) − d_H(s,a) = π_H(a|s) (d_{H+1}(s) − d_H(s))", occupancy.byPair, d)
		}
		previousStateMass = occupancy.byState
	}
	v := make(vector, m.stateCount)
	for _, pi := range slices.Backward(policies) {
		v = m.averageOverActions(pi, m.computeLookahead(v))
	}
	t.assertEqual("d_H·r = E Σ γ^t R_t over t < H", d.dot(m.listRewards()), t.startDistribution.dot(v))
}
