package soft

import (
	"context"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/elimination"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxEliminationWork is enough to factorize a dense chain of 300 states.
const maxEliminationWork = 3e7

// A corrector estimates the solution of x = residual + γP_π x. It uses state elimination, which is accurate for any γ,
// until that exceeds maxEliminationWork, and then the iterative solver.
type corrector struct {
	model         *mdp.Model
	precision     uint
	usesIteration bool

	policy mdp.Policy // the policy of chain
	chain  elimination.Chain
}

// computeCorrection returns x for residual, whose entries are at most normBound in magnitude, and for pi.
func (c *corrector) computeCorrection(ctx context.Context, pi mdp.Policy, residual []big.Float, normBound *big.Float) ([]big.Float, error) {
	if !c.usesIteration && !slices.EqualFunc(pi, c.policy, slices.Equal) {
		var err error
		c.chain, err = factorizePolicy(c.model, pi)
		c.policy, c.usesIteration = pi, err != nil
	}
	if !c.usesIteration {
		return c.chain.EstimateValues(residual, c.precision), nil
	}
	p, exponent := certificate.NewDiscountedProblem(c.model, pi), normBound.MantExp(nil)
	rewards := make([]float64, p.States)
	for s := range residual {
		rewards[s], _ = new(big.Float).SetMantExp(&residual[s], -exponent).Float64()
	}
	x, _, err := iterative.SolveDiscounted(ctx, p.WithRewards(rewards), 0, nil)
	if err != nil {
		return nil, err
	}
	correction := make([]big.Float, len(residual))
	for s := range correction {
		correction[s].SetMantExp(big.NewFloat(x.Mid[s]), exponent)
	}
	return correction, nil
}

// factorizePolicy factorizes the chain of pi in m, in which discounting is termination with probability 1 − γ.
func factorizePolicy(m *mdp.Model, pi mdp.Policy) (elimination.Chain, error) {
	p, terminalState, oneMinusGamma := elimination.NewProblem(m.States(), 1, 0), int32(m.States()), certificate.ComputeOneMinusGamma(m)
	for s, row := range pi {
		p.AddTransition(terminalState, oneMinusGamma)
		for a, policyProb := range row {
			for _, outcome := range m.Outcomes(s, a) {
				successor := int32(outcome.State)
				if outcome.Terminated {
					successor = terminalState
				}
				p.AddTransition(successor, m.Gamma()*policyProb*outcome.Prob)
			}
		}
		p.FinishRow(0, 0)
	}
	return p.FactorizeChain(maxEliminationWork)
}
