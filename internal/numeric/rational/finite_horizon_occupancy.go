package rational

import (
	"context"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// ComputeFiniteHorizonOccupancy returns Σ γ^t Pr(S_t = s, A_t = a) over t < len(policies), where S_0 has
// the distribution start and A_t follows policies[t].
func (m *Model) ComputeFiniteHorizonOccupancy(ctx context.Context, policies []Matrix, start []*big.Rat) (Matrix, error) {
	d, stateMass := xslices.Map(m.States, func(actions []Action) []*big.Rat { return newZeros(len(actions)) }), start
	for _, pi := range policies {
		nextStateMass := newZeros(len(start))
		for s, actions := range m.States {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for a, action := range actions {
				mass := new(big.Rat).Mul(stateMass[s], pi[s][a])
				if mass.Sign() == 0 {
					continue
				}
				d[s][a].Add(d[s][a], mass)
				massPerWeight := mass.Mul(mass, m.Gamma).Quo(mass, new(big.Rat).SetInt(action.SumWeights()))
				for i, successor := range action.Next {
					flow := new(big.Rat).SetInt(action.Weight[i])
					nextStateMass[successor].Add(nextStateMass[successor], flow.Mul(flow, massPerWeight))
				}
			}
		}
		stateMass = nextStateMass
	}
	return d, nil
}

func newZeros(count int) []*big.Rat {
	return xslices.Map(make([]big.Rat, count), func(big.Rat) *big.Rat { return new(big.Rat) })
}
