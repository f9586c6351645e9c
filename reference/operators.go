package reference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// Q returns Q(s,a) = r(s,a) + γ Σ P(s'|s,a) v(s').
func Q(m *mdp.Model, v []float64) [][]float64 {
	q := m.NewMatrix(0)
	for s := range q {
		for a := range q[s] {
			q[s][a] = computeActionValue(m, v, s, a)
		}
	}
	return q
}

func computeActionValue(m *mdp.Model, v []float64, s, a int) float64 {
	nextStates, prob := m.Row(s, a)
	if len(nextStates) == 0 {
		return math.Inf(-1)
	}
	expectedValue := 0.0
	for i, successor := range nextStates {
		if prob[i] > 0 { // v may be infinite
			expectedValue += prob[i] * v[successor]
		}
	}
	return m.Reward(s, a) + m.Gamma()*expectedValue
}

// Mean returns V(s) = Σ π(a|s) q(s,a).
func Mean(pi mdp.Policy, q [][]float64) []float64 {
	v := make([]float64, len(q))
	for s := range v {
		for a, p := range pi[s] {
			if p > 0 {
				v[s] += p * q[s][a]
			}
		}
	}
	return v
}

// Max returns V(s) = max over a of q(s,a).
func Max(q [][]float64) []float64 {
	v := make([]float64, len(q))
	for s := range v {
		v[s] = slices.Max(q[s])
	}
	return v
}

// BackupPolicy returns T^π v.
func BackupPolicy(m *mdp.Model, pi mdp.Policy, v []float64) []float64 {
	return SoftMean(m, pi, Q(m, v))
}

// BackupOptimal returns T* v.
func BackupOptimal(m *mdp.Model, v []float64) []float64 { return SoftMax(m, Q(m, v)) }

// BackupPolicyQ returns T^π q.
func BackupPolicyQ(m *mdp.Model, pi mdp.Policy, q [][]float64) [][]float64 {
	return Q(m, SoftMean(m, pi, q))
}

// BackupOptimalQ returns T* q.
func BackupOptimalQ(m *mdp.Model, q [][]float64) [][]float64 { return Q(m, SoftMax(m, q)) }

// Advantage returns A(s,a) = Q(s,a) − v(s), for the Q of v.
func Advantage(m *mdp.Model, v []float64) [][]float64 {
	advantage := Q(m, v)
	for s := range advantage {
		floats.AddConst(-v[s], advantage[s])
	}
	return advantage
}

// Greedy returns the first maximiser of q in each state.
func Greedy(q [][]float64) []int {
	actions := make([]int, len(q))
	for s := range q {
		actions[s] = floats.MaxIdx(q[s])
	}
	return actions
}

// GreedyActions returns, for each state, every action whose entry of q is within tolerance of the
// maximum.
func GreedyActions(q [][]float64, tolerance float64) [][]int {
	actionSets := make([][]int, len(q))
	for s, maxValue := range Max(q) {
		for a, value := range q[s] {
			if value >= maxValue-tolerance {
				actionSets[s] = append(actionSets[s], a)
			}
		}
	}
	return actionSets
}

// Residual returns the Bellman residual ‖T*v − v‖.
func Residual(m *mdp.Model, v []float64) float64 { return computeSupDistance(BackupOptimal(m, v), v) }

// Objective returns J = ρ·v.
func Objective(start, v []float64) float64 { return floats.Dot(start, v) }

func computeSupDistance(u, v []float64) float64 { return floats.Distance(u, v, math.Inf(1)) }
