package regularized_test

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file solves the soft Bellman equations on math/big. It shares no code with the enclosures: it parses the decimals
// itself, reduces arguments by ln 2, and solves each linear system by dense Gaussian elimination.

type number = *big.Float

// An arithmetic rounds each result to precision bits.
type arithmetic struct {
	precision uint
	ln2       number
}

func newArithmetic(precision uint) arithmetic {
	c := arithmetic{precision: precision}
	c.ln2 = c.computeDoubleAtanh(c.quo(c.newInt(1), c.newInt(3)))
	return c
}

func (c arithmetic) newInt(n int) number {
	return new(big.Float).SetPrec(c.precision).SetInt64(int64(n))
}
func (c arithmetic) add(x, y number) number { return c.newInt(0).Add(x, y) }
func (c arithmetic) sub(x, y number) number { return c.newInt(0).Sub(x, y) }
func (c arithmetic) mul(x, y number) number { return c.newInt(0).Mul(x, y) }
func (c arithmetic) quo(x, y number) number { return c.newInt(0).Quo(x, y) }

// parseDecimal returns the shortest decimal of x, or fraction if it is not nil.
func (c arithmetic) parseDecimal(x float64, fraction *big.Rat) number {
	if fraction == nil {
		fraction, _ = new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	}
	return c.newInt(0).SetRat(fraction)
}

// isBelow reports whether |x| < 2^exponent.
func isBelow(x number, exponent int) bool { return x.Sign() == 0 || x.MantExp(nil) <= exponent }

// computeDoubleAtanh returns 2 atanh z = ln((1+z)/(1−z)) for |z| ≤ 1/3.
func (c arithmetic) computeDoubleAtanh(z number) number {
	sum, square, term, divisor := c.newInt(0), c.mul(z, z), c.newInt(0), new(big.Float)
	for n, power := int64(1), c.add(z, z); !isBelow(power, -int(c.precision)-8); n += 2 {
		sum.Add(sum, term.Quo(power, divisor.SetInt64(n)))
		power.Mul(power, square)
	}
	return sum
}

func (c arithmetic) computeLog(x number) number {
	mantissa, one := new(big.Float), c.newInt(1)
	exponent := x.MantExp(mantissa)
	if mantissa.Cmp(big.NewFloat(0.7)) < 0 {
		mantissa.Add(mantissa, mantissa)
		exponent--
	}
	return c.add(c.mul(c.newInt(exponent), c.ln2), c.computeDoubleAtanh(c.quo(c.sub(mantissa, one), c.add(mantissa, one))))
}

// computeExp returns e^x for x ≤ 0, or 0 if that is negligible beside 1.
func (c arithmetic) computeExp(x number) number {
	if x.Cmp(c.newInt(-int(c.precision))) < 0 {
		return c.newInt(0)
	}
	exponent, _ := c.quo(x, c.ln2).Int64()
	remainder, sum, divisor := c.sub(x, c.mul(c.newInt(int(exponent)), c.ln2)), c.newInt(0), new(big.Float)
	for n, term := int64(1), c.newInt(1); !isBelow(term, -int(c.precision)-8); n++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, remainder), divisor.SetInt64(n))
	}
	return sum.SetMantExp(sum, int(exponent))
}

func (c arithmetic) computeDot(u, v []number) number {
	sum := c.newInt(0)
	for i, x := range u {
		if x.Sign() != 0 {
			sum.Add(sum, c.mul(x, v[i]))
		}
	}
	return sum
}

// normalizeWeights returns weights divided by their sum, and that sum.
func (c arithmetic) normalizeWeights(weights []number) (prob []number, sum number) {
	sum = c.computeDot(weights, slices.Repeat([]number{c.newInt(1)}, len(weights)))
	return xslices.Map(weights, func(x number) number { return c.quo(x, sum) }), sum
}

// A referenceModel is a dense model. Its methods take a nil policy for the optimality equation.
type referenceModel struct {
	arithmetic
	temperature    number
	rewards        [][]number   // nil for an unavailable action
	discountedProb [][][]number // γP[s][a][s']
	baselines      []number     // τ ln(available actions) under kl_uniform, or 0
}

// A referencePolicy has the probabilities and the entropy of each state.
type referencePolicy struct {
	prob      [][]number
	entropies []number
}

func (c arithmetic) newModel(m *mdp.Model) referenceModel {
	p := m.Sparse()
	model, gamma := referenceModel{arithmetic: c, temperature: c.parseDecimal(p.Temperature, nil)}, c.parseDecimal(p.Gamma, p.Fractions.Gamma)
	for s := range p.States {
		rewards, rows, availableCount := make([]number, p.Actions), make([][]number, p.Actions), 0
		for a := range p.Actions {
			outcomes, firstEntry := m.Outcomes(s, a), int(p.RowStart[s*p.Actions+a])
			if len(outcomes) == 0 {
				continue
			}
			availableCount++
			var weights, outcomeRewards []number
			for i, outcome := range outcomes {
				weights = append(weights, c.parseDecimal(p.UnscaledProb()[firstEntry+i], xslices.GetOrZero(p.Fractions.Prob, firstEntry+i)))
				outcomeRewards = append(outcomeRewards, c.parseDecimal(outcome.Reward, xslices.GetOrZero(p.Fractions.Reward, firstEntry+i)))
			}
			prob, _ := c.normalizeWeights(weights)
			rewards[a], rows[a] = c.computeDot(prob, outcomeRewards), slices.Repeat([]number{c.newInt(0)}, p.States)
			for i, outcome := range outcomes {
				if !outcome.Terminated {
					rows[a][outcome.State] = c.add(rows[a][outcome.State], c.mul(gamma, prob[i]))
				}
			}
		}
		baseline := c.newInt(0)
		if m.Regularizer() == mdp.RegularizerKLUniform {
			baseline = c.mul(model.temperature, c.computeLog(c.newInt(availableCount)))
		}
		model.rewards, model.discountedProb, model.baselines = append(model.rewards, rewards), append(model.discountedProb, rows), append(model.baselines, baseline)
	}
	return model
}

func (c arithmetic) parseVector(v []float64) []number {
	return xslices.Map(v, func(x float64) number { return c.parseDecimal(x, nil) })
}

func (c arithmetic) newPolicy(pi mdp.Policy) *referencePolicy {
	policy := &referencePolicy{}
	for _, row := range pi {
		prob, _ := c.normalizeWeights(c.parseVector(row))
		entropy := c.newInt(0)
		for _, p := range prob {
			if p.Sign() > 0 {
				entropy = c.sub(entropy, c.mul(p, c.computeLog(p)))
			}
		}
		policy.prob, policy.entropies = append(policy.prob, prob), append(policy.entropies, entropy)
	}
	return policy
}

// computeBackup returns the backup of v, and the probabilities of pi or of the softmax policy.
func (m referenceModel) computeBackup(pi *referencePolicy, v []number) (backup []number, prob [][]number) {
	for s, rewards := range m.rewards {
		q := slices.Repeat([]number{big.NewFloat(0).SetInf(true)}, len(rewards))
		for a, reward := range rewards {
			if reward != nil {
				q[a] = m.add(reward, m.computeDot(m.discountedProb[s][a], v))
			}
		}
		var value number
		if pi != nil {
			value, prob = m.add(m.computeDot(pi.prob[s], q), m.mul(m.temperature, pi.entropies[s])), pi.prob
		} else {
			maxQ := slices.MaxFunc(q, number.Cmp)
			softmax, sum := m.normalizeWeights(xslices.Map(q, func(x number) number { return m.computeExp(m.quo(m.sub(x, maxQ), m.temperature)) }))
			value, prob = m.add(maxQ, m.mul(m.temperature, m.computeLog(sum))), append(prob, softmax)
		}
		backup = append(backup, m.sub(value, m.baselines[s]))
	}
	return backup, prob
}

func (c arithmetic) subtractVectors(u, v []number) (difference []number) {
	for i, x := range u {
		difference = append(difference, c.sub(x, v[i]))
	}
	return difference
}

// solveEquation runs Newton's method from estimate, until the residual is within 2^16 roundoffs of the values, the rewards
// and the temperature. The solution is unique, so estimate affects only the number of steps.
func (m referenceModel) solveEquation(pi *referencePolicy, estimate []float64) ([]number, error) {
	v := m.parseVector(estimate)
	for range 200 {
		backup, prob := m.computeBackup(pi, v)
		residual, scaleExponent := m.subtractVectors(backup, v), m.temperature.MantExp(nil)
		for _, x := range slices.Concat(append(m.rewards, v)...) {
			if x != nil && x.Sign() != 0 {
				scaleExponent = max(scaleExponent, x.MantExp(nil))
			}
		}
		if !slices.ContainsFunc(residual, func(x number) bool { return !isBelow(x, scaleExponent+16-int(m.precision)) }) {
			return v, nil
		}
		v = m.subtractVectors(v, m.solveLinearSystem(prob, residual))
	}
	return nil, fmt.Errorf("Newton's method did not converge from %v", estimate)
}

// solveLinearSystem solves (γP_prob − I) x = b in place. The matrix is diagonally dominant, so it needs no pivoting.
func (m referenceModel) solveLinearSystem(prob [][]number, b []number) []number {
	matrix := make([][]number, len(b))
	for s := range matrix {
		matrix[s] = slices.Repeat([]number{m.newInt(0)}, len(b))
		matrix[s][s] = m.newInt(-1)
		for a, row := range m.discountedProb[s] {
			for nextState, p := range row {
				if p.Sign() != 0 {
					matrix[s][nextState] = m.add(matrix[s][nextState], m.mul(prob[s][a], p))
				}
			}
		}
	}
	for pivot, pivotRow := range matrix {
		for s := pivot + 1; s < len(b); s++ {
			if matrix[s][pivot].Sign() == 0 {
				continue
			}
			factor := m.quo(matrix[s][pivot], pivotRow[pivot])
			b[s] = m.sub(b[s], m.mul(factor, b[pivot]))
			for column := pivot + 1; column < len(b); column++ {
				matrix[s][column] = m.sub(matrix[s][column], m.mul(factor, pivotRow[column]))
			}
		}
	}
	for s, row := range slices.Backward(matrix) {
		b[s] = m.quo(m.sub(b[s], m.computeDot(row[s+1:], b[s+1:])), row[s])
	}
	return b
}
