package rational

import (
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
)

// A backupContext holds a value vector as numerators over a common denominator, so that comparing and
// summing action values needs no GCD of large integers.
type backupContext struct {
	gamma       *big.Rat
	numerators  []*big.Int
	denominator *big.Int
}

// A scaledValue is numerator/denominator divided by the common denominator of a backupContext.
// The denominator field depends only on the model and the policy.
type scaledValue struct{ numerator, denominator *big.Int }

// newBackupFactory returns a function that creates the backupContext of v for state s. Each context is valid
// until the next call. All contexts share one denominator, unless its bit length would exceed 256 + 1.5 times
// the maximum bit length of a denominator in v.
func (m *Model) newBackupFactory(v []*big.Rat) func(s int) backupContext {
	maxBitCount := slices.Max(xslices.Map(v, func(x *big.Rat) int { return x.Denom().BitLen() }))
	numerators, denominator := padic.ToBoundedCommonDenominator(v, maxBitCount+maxBitCount/2+256)
	if denominator != nil {
		return func(int) backupContext { return backupContext{m.Gamma, numerators, denominator} }
	}
	numerators = make([]*big.Int, len(v))
	return func(s int) backupContext {
		states := []int{s}
		for _, action := range m.States[s] {
			states = append(states, action.Next...)
		}
		localNumerators, denominator := padic.ToCommonDenominator(xslices.Map(states, func(s int) *big.Rat { return v[s] }))
		for i, s := range states {
			numerators[s] = localNumerators[i]
		}
		return backupContext{m.Gamma, numerators, denominator}
	}
}

func multiplyInts(x, y *big.Int) *big.Int { return new(big.Int).Mul(x, y) }

func (x scaledValue) addValue(y scaledValue) scaledValue {
	numerator := multiplyInts(x.numerator, y.denominator)
	return scaledValue{numerator.Add(numerator, multiplyInts(y.numerator, x.denominator)), multiplyInts(x.denominator, y.denominator)}
}

func (x scaledValue) compareTo(y scaledValue) int {
	return multiplyInts(x.numerator, y.denominator).Cmp(multiplyInts(y.numerator, x.denominator))
}

func (b backupContext) getValue(s int) scaledValue {
	return scaledValue{b.numerators[s], big.NewInt(1)}
}

func (b backupContext) toRat(x scaledValue) *big.Rat {
	return new(big.Rat).SetFrac(x.numerator, multiplyInts(x.denominator, b.denominator))
}

// computeQ returns r + γ Σ p·v for action a.
func (b backupContext) computeQ(a Action) scaledValue {
	var sum, term big.Int
	for i, successor := range a.Next {
		sum.Add(&sum, term.Mul(a.Weight[i], b.numerators[successor]))
	}
	continuation := scaledValue{multiplyInts(&sum, b.gamma.Num()), multiplyInts(a.SumWeights(), b.gamma.Denom())}
	return continuation.addValue(scaledValue{multiplyInts(a.Reward.Num(), b.denominator), a.Reward.Denom()})
}

// computeMeanQ returns Σ pi[a]·Q(actions[a]).
func (b backupContext) computeMeanQ(actions []Action, pi []*big.Rat) scaledValue {
	sum := scaledValue{new(big.Int), big.NewInt(1)}
	for a, p := range pi {
		if p.Sign() != 0 {
			q := b.computeQ(actions[a])
			sum = sum.addValue(scaledValue{multiplyInts(q.numerator, p.Num()), multiplyInts(q.denominator, p.Denom())})
		}
	}
	return sum
}

// computeMaxQ returns the maximum Q-value of the available actions, and the indices of all maximizers.
func (b backupContext) computeMaxQ(actions []Action) (maxQ scaledValue, maximizers []int) {
	for a, action := range actions {
		if !action.IsAvailable() {
			continue
		}
		q, comparison := b.computeQ(action), 1
		if maximizers != nil {
			comparison = q.compareTo(maxQ)
		}
		if comparison > 0 {
			maxQ = q
			maximizers = []int{a}
		} else if comparison == 0 {
			maximizers = append(maximizers, a)
		}
	}
	return maxQ, maximizers
}

// Q returns Q(s,a) = r(s,a) + γ Σ P(s'|s,a) v(s').
func (m *Model) Q(v []*big.Rat) Matrix {
	newBackup, q := m.newBackupFactory(v), make(Matrix, len(v))
	for s, actions := range m.States {
		b := newBackup(s)
		q[s] = xslices.Map(actions, func(action Action) *big.Rat {
			if !action.IsAvailable() {
				return nil
			}
			return b.toRat(b.computeQ(action))
		})
	}
	return q
}

// Advantage returns A(s,a) = Q(s,a) − v(s), where Q is computed from v.
func (m *Model) Advantage(v []*big.Rat) Matrix {
	advantage := m.Q(v)
	for s, row := range advantage {
		for _, q := range row {
			if q != nil {
				q.Sub(q, v[s])
			}
		}
	}
	return advantage
}

// Backup returns T^π v, or T* v if pi is nil.
func (m *Model) Backup(pi Matrix, v []*big.Rat) []*big.Rat {
	newBackup, backupValues := m.newBackupFactory(v), make([]*big.Rat, len(v))
	for s, actions := range m.States {
		b := newBackup(s)
		if pi != nil {
			backupValues[s] = b.toRat(b.computeMeanQ(actions, pi[s]))
			continue
		}
		maxQ, _ := b.computeMaxQ(actions)
		backupValues[s] = b.toRat(maxQ)
	}
	return backupValues
}

// Greedy returns, for each state, all actions that are greedy with respect to v.
func (m *Model) Greedy(v []*big.Rat) [][]int {
	newBackup, maximizers := m.newBackupFactory(v), make([][]int, len(v))
	for s, actions := range m.States {
		_, maximizers[s] = newBackup(s).computeMaxQ(actions)
	}
	return maximizers
}

// SolveFiniteHorizon returns the optimal values for horizon steps, by backward induction from terminalValues.
func (m *Model) SolveFiniteHorizon(horizon int, terminalValues []*big.Rat) []*big.Rat {
	v := slices.Clone(terminalValues)
	for range horizon {
		v = m.Backup(nil, v)
	}
	return v
}

// NewDeterministicPolicy returns the policy that takes actions[s] in state s.
func (m *Model) NewDeterministicPolicy(actions []int) Matrix {
	pi, zero, one := make(Matrix, len(actions)), big.NewRat(0, 1), big.NewRat(1, 1)
	for s, a := range actions {
		pi[s] = slices.Repeat([]*big.Rat{zero}, len(m.States[s]))
		pi[s][a] = one
	}
	return pi
}
