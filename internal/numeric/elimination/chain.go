package elimination

import "math/big"

// A Chain is the factorization of a Markov chain that terminates with probability 1.
type Chain struct{ factors *chainFactors }

// FactorizeChain factorizes the transitions of p, which must have one action. It returns [ErrWorkLimit] if that would
// visit more than maxWork entries.
func (p *Problem) FactorizeChain(maxWork float64) (Chain, error) {
	factors := newChainFactors(p.stateCount)
	factors.loadRows(func(s int32) []edge { return p.getEdges(int(s)) })
	return Chain{factors}, factors.factorizeRows(maxWork)
}

// EstimateValues returns an estimate of the solution of x = rewards + Px, with precision bits. Its residual is small
// relative to rewards for any expected number of steps, so iterative refinement converges.
func (c Chain) EstimateValues(rewards []big.Float, precision uint) []big.Float {
	x, roundedRewards := newPreciseVector(len(rewards)), make([]wideFloat, len(rewards))
	x.precision = precision
	for s := range rewards {
		roundedRewards[s] = x.convertResult(x.result.SetPrec(mantissaBitCount).Set(&rewards[s]))
	}
	c.factors.solveSystem(x, roundedRewards)
	return x.entries[:len(rewards)]
}
