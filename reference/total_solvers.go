package reference

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// TotalValueIteration iterates T* from zero until the residual is less than threshold (Sutton and
// Barto, section 4.4). At γ = 1 the error is bounded only by threshold times the expected episode
// length, and only if every end component has a mean reward below −threshold. With a zero-reward
// end component, both the values and the policy can be incorrect.
func TotalValueIteration(ctx context.Context, m *mdp.Model, threshold float64) (Solution, error) {
	if err := cmp.Or(checkEpsilon(threshold), checkUnregularized(m)); err != nil {
		return Solution{}, err
	}
	v := make([]float64, m.States())
	for sweepCount := 1; ctx.Err() == nil; sweepCount++ {
		next := BackupOptimal(m, v)
		if computeSupDistance(next, v) < threshold {
			return Solution{next, Greedy(Q(m, next)), sweepCount}, nil
		}
		v = next
	}
	return Solution{}, ctx.Err()
}

// TotalPolicyIteration returns V* and an optimal policy at γ = 1, for a model in which no end
// component has a positive mean reward (Bertsekas and Tsitsiklis, 1991). The initial policy has
// value −∞ only in states where V* is −∞. An action is replaced only on strict improvement, which
// cannot create a recurrent class.
func TotalPolicyIteration(ctx context.Context, m *mdp.Model) (Solution, error) {
	policy := findInitialPolicy(m)
	v, err := EvaluateTotal(ctx, m, mdp.Deterministic(m, policy))
	for iterationCount, relativeTolerance := 1, 0x1p-50; err == nil; iterationCount++ {
		tolerance := relativeTolerance * computeFiniteNorm(v)
		improvedPolicy := improvePolicyWithTolerance(m, policy, v, tolerance)
		if slices.Equal(improvedPolicy, policy) {
			return Solution{v, policy, iterationCount}, nil
		}
		var next []float64
		next, err = EvaluateTotal(ctx, m, mdp.Deterministic(m, improvedPolicy))
		if err == nil && isImprovement(next, v, tolerance) {
			policy = improvedPolicy
			v = next
		} else { // the improvement was rounding error, and may have created a recurrent class
			relativeTolerance *= 4
		}
	}
	return Solution{}, err
}

// computeFiniteNorm returns the maximum absolute value of the finite entries of v.
func computeFiniteNorm(v []float64) (norm float64) {
	for _, x := range v {
		if !math.IsInf(x, 0) {
			norm = max(norm, math.Abs(x))
		}
	}
	return norm
}

// isImprovement reports whether next − v has an entry above tolerance/2, a positive sum, and no
// decrease as large as 1/1000 of the maximum increase.
func isImprovement(next, v []float64, tolerance float64) bool {
	differences := make([]float64, len(v))
	for s := range v {
		if next[s] != v[s] {
			differences[s] = next[s] - v[s]
		}
	}
	return floats.Max(differences) > tolerance/2 && floats.Sum(differences) > 0 && -floats.Min(differences) < floats.Max(differences)/1000
}

// findInitialPolicy returns a policy that, under the objective mdp.Total, stays in the maximal set
// that is closed under zero-reward actions. From every other state where it is possible, the
// policy terminates or reaches that set with probability 1.
func findInitialPolicy(m *mdp.Model) []int {
	policy := computeMyopicPolicy(m)
	isInZeroRewardSet := slices.Repeat([]bool{m.Objective() == mdp.Total}, m.States())
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for s := range isInZeroRewardSet {
			zeroRewardAction := slices.IndexFunc(listActions(m), func(a int) bool { return m.Reward(s, a) == 0 && hasSuccessorsWithin(m, s, a, isInZeroRewardSet) })
			hasChanged = hasChanged || isInZeroRewardSet[s] && zeroRewardAction < 0
			isInZeroRewardSet[s] = isInZeroRewardSet[s] && zeroRewardAction >= 0
			if isInZeroRewardSet[s] {
				policy[s] = zeroRewardAction
			}
		}
	}
	for candidateStates := slices.Repeat([]bool{true}, m.States()); ; {
		attractor := computeAttractor(m, isInZeroRewardSet, candidateStates, policy)
		if slices.Equal(attractor, candidateStates) {
			return policy
		}
		candidateStates = attractor
	}
}

func listActions(m *mdp.Model) []int {
	actions := make([]int, m.Actions())
	for a := range actions {
		actions[a] = a
	}
	return actions
}

// hasSuccessorsWithin reports whether action a is available in state s and stateSet contains every
// successor with positive probability.
func hasSuccessorsWithin(m *mdp.Model, s, a int, stateSet []bool) bool {
	next, prob := m.Row(s, a)
	for i, successor := range next {
		if prob[i] > 0 && !stateSet[successor] {
			return false
		}
	}
	return len(next) > 0
}

// computeAttractor returns the states that can terminate or reach targetStates using only actions whose
// successors are in candidateStates. It writes the selected actions to policy.
func computeAttractor(m *mdp.Model, targetStates, candidateStates []bool, policy []int) []bool {
	attractor := slices.Clone(targetStates)
	for hasChanged := true; hasChanged; {
		hasChanged = false
		previousAttractor := slices.Clone(attractor)
		for s := range attractor {
			maxHitProb := 0.0
			for a := 0; a < m.Actions() && !previousAttractor[s]; a++ {
				if hitProb := computeHitProbability(m, s, a, previousAttractor); hitProb > maxHitProb && hasSuccessorsWithin(m, s, a, candidateStates) {
					maxHitProb = hitProb
					policy[s] = a
					attractor[s] = true
					hasChanged = true
				}
			}
		}
	}
	return attractor
}

// computeHitProbability returns the probability that action a in state s terminates or enters a
// state in targetStates.
func computeHitProbability(m *mdp.Model, s, a int, targetStates []bool) (hitProb float64) {
	for _, o := range m.Outcomes(s, a) {
		if o.Terminated || targetStates[o.State] {
			hitProb += o.Prob
		}
	}
	return hitProb
}
