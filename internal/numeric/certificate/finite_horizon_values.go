package certificate

import (
	"context"
	"math"

	"github.com/mdpconform/mdpconform/mdp"
)

// EncloseFiniteHorizonValues encloses the values and the Q-values at step 0 of q.Horizon steps under the policies of q, with
// terminal values of 0. actionValues is empty if q.Horizon is 0. It stops early if ctx is done.
//
// A stationary policy is first evaluated with one radius for all states, which is faster. If that radius is not well below
// epsilon, as after many steps at γ = 1, each state gets its own, which does not accumulate beyond the end of an episode.
func EncloseFiniteHorizonValues(ctx context.Context, q *mdp.Query, epsilon float64) (values, actionValues Intervals) {
	m, policies := q.Model, q.ListStepPolicies()
	values = NewPointIntervals(make([]float64, m.States()))
	if q.Policies == nil && q.Horizon > 1 {
		if nextValues := encloseStationaryValues(ctx, m, q.Policy, q.Horizon-1); nextValues.Radius <= epsilon/4 {
			values, policies = nextValues.ToIntervals(), policies[:1]
		}
	}
	for step := len(policies) - 1; step >= 0 && ctx.Err() == nil; step-- {
		actionValues = EncloseQ(m, values)
		values = EncloseStateValues(m, policies[step], actionValues)
	}
	return values, actionValues
}

// encloseStationaryValues encloses the values of stepCount steps under pi, by sweeps of its chain.
// The exact operator is a γ-contraction, so each sweep adds its error to γ times the previous radius.
func encloseStationaryValues(ctx context.Context, m *mdp.Model, pi mdp.Policy, stepCount int) Enclosure {
	p := NewDiscountedProblem(m, pi)
	if !p.IsSorted {
		p = p.TransposeChain().TransposeChain() // merges the equal successors of the actions
	}
	if m.IsRegularized() {
		p.AddRewards(EncloseEntropyReward(m, pi))
	}
	w, output, actions := make([]float64, p.States), make([]float64, p.States), make([]int32, p.States)
	inputRange, radius := Range{}, 0.0
	for step := 0; step < stepCount && ctx.Err() == nil; step++ {
		stats := p.maximizeStates(w, math.Inf(1), actions, output)
		// The previous radius is not multiplied by safetyFactor, which would compound over a long horizon.
		radius = (max(p.Gamma, minProbability)*radius + InflateBound(p.boundSweepError(inputRange, stats))) * (1 + 8*unitRoundoff)
		w, output, inputRange = output, w, stats.outputRange
	}
	return Enclosure{w[:m.States()], radius}
}
