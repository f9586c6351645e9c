package reference

import (
	"context"

	"github.com/mdpconform/mdpconform/mdp"
)

// FiniteHorizonOccupancy returns d(s,a) = Σ γ^t Pr(S_t = s, A_t = a) over t < len(policies), where S_0 has the
// distribution start and A_t follows policies[t]. It is not normalized. It applies the forward recursion
//
//	x_0 = start,   x_{t+1}(s') = γ Σ x_t(s) π_t(a|s) P(s'|s,a),
//
// in which a terminated outcome has no successor, and is exact up to rounding.
func FiniteHorizonOccupancy(ctx context.Context, m *mdp.Model, policies []mdp.Policy, start []float64) ([][]float64, error) {
	d, x := m.NewMatrix(0), start
	for _, pi := range policies {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		nextX := make([]float64, m.States())
		for s := range pi {
			for a, actionProb := range pi[s] {
				mass := x[s] * actionProb
				d[s][a] += mass
				nextStates, prob := m.Row(s, a)
				for i, nextState := range nextStates {
					nextX[nextState] += m.Gamma() * mass * prob[i]
				}
			}
		}
		x = nextX
	}
	return d, nil
}
