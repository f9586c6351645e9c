package mdp

import (
	"math"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// Limits on the size of a model.
const (
	MaxStates      = 50_000_000
	MaxRows        = 500_000_000 // states × actions
	MaxTransitions = math.MaxInt32

	maxValue = 1e290 // sums of values up to this magnitude do not overflow float64
)

// Sparse is a model in compressed sparse row (CSR) format. Row s*Actions+a holds the
// transitions of action a in state s, and is empty if a is unavailable in s.
type Sparse struct {
	Criterion       Criterion // optional if Gamma implies it
	Gamma           float64
	Objective       Objective
	States, Actions int
	RowStart        []int32   // row i consists of the entries from RowStart[i] up to RowStart[i+1]
	Next            []int32   // next state of each entry; the probabilities of duplicates are summed
	Prob            []float64 // probability of each entry
	Reward          []float64 // expected reward of each row; optional if OutcomeReward is set

	// Each of OutcomeReward and Terminated is nil or has one element per entry.
	OutcomeReward []float64
	Terminated    []bool // the episode terminates after the reward of the entry

	Fractions Fractions
	Regularization
	Labels
}

// Labels are the optional parts of a model that do not affect its values.
type Labels struct {
	Start       []float64
	StateNames  []string
	ActionNames []string

	// NegatedCosts indicates that the rewards are the negated costs of the input.
	// Answer files and messages then use costs.
	NegatedCosts bool

	// RelativeBounds indicates that at γ = 1 the error bounds of solve and check are relative to each value,
	// as for a model checker's property.
	RelativeBounds bool
}

func (l Labels) cloneLabels() Labels {
	return Labels{slices.Clone(l.Start), slices.Clone(l.StateNames), slices.Clone(l.ActionNames), l.NegatedCosts, l.RelativeBounds}
}

// A Model is a validated finite Markov decision process. Create it with [Table.Model] or [Sparse.Model], or
// decode it from JSON. Unless a method returns a new slice, the caller must not modify the slice.
type Model struct {
	sparse           Sparse
	criterion        Criterion
	stats            Stats
	continuationProb []float64 // sparse.Prob, with 0 for each terminated entry
}

// Gamma returns the discount γ.
func (m *Model) Gamma() float64 { return m.sparse.Gamma }

// States returns the number of states.
func (m *Model) States() int { return m.sparse.States }

// Actions returns the number of actions, including unavailable actions.
func (m *Model) Actions() int { return m.sparse.Actions }

// Row returns the next states of action a in state s, and their continuation probabilities.
// A terminated outcome has the continuation probability 0, so the action value is always r + γ Σ prob·v.
func (m *Model) Row(s, a int) (next []int32, prob []float64) {
	p := &m.sparse
	start, end := p.RowStart[s*p.Actions+a], p.RowStart[s*p.Actions+a+1]
	return p.Next[start:end:end], m.continuationProb[start:end:end]
}

// Reward returns the expected reward r(s,a), which is rounded if it is a mean of outcome rewards.
func (m *Model) Reward(s, a int) float64 { return m.sparse.Reward[s*m.sparse.Actions+a] }

// Available reports whether action a can be taken in state s.
func (m *Model) Available(s, a int) bool {
	row := s*m.sparse.Actions + a
	return m.sparse.RowStart[row] < m.sparse.RowStart[row+1]
}

// Sparse returns the CSR arrays of m, without copying them.
func (m *Model) Sparse() Sparse { return m.sparse }

// Stats returns the statistics that were computed during validation.
func (m *Model) Stats() Stats { return m.stats }

// Sign returns the factor that converts a value to the sign convention of the input: −1 for costs, and 1 for rewards.
func (m *Model) Sign() float64 {
	if m.sparse.NegatedCosts {
		return -1
	}
	return 1
}

// StateName returns the name of state s, or its index if the states have no names.
func (m *Model) StateName(s int) string { return getName(m.sparse.StateNames, s) }

// ActionName returns the name of action a, or its index if the actions have no names.
func (m *Model) ActionName(a int) string { return getName(m.sparse.ActionNames, a) }

func getName(names []string, index int) string {
	if names == nil {
		return strconv.Itoa(index)
	}
	return names[index]
}

// Dense returns new arrays P[s][a][s'] and R[s][a]. An unavailable action has a row of zeros and
// the reward −Inf. A row of P sums to 1 minus the probability of termination.
func (m *Model) Dense() (p [][][]float64, r [][]float64) {
	p = make([][][]float64, m.States())
	r = m.NewMatrix(math.Inf(-1))
	for s := range p {
		p[s] = make([][]float64, m.Actions())
		for a := range p[s] {
			p[s][a] = make([]float64, m.States())
			next, prob := m.Row(s, a)
			for i, successor := range next {
				p[s][a][successor] += prob[i]
				r[s][a] = m.Reward(s, a)
			}
		}
	}
	return p, r
}

// NewMatrix returns a new states × actions matrix filled with x.
func (m *Model) NewMatrix(x float64) [][]float64 {
	entries := slices.Repeat([]float64{x}, m.States()*m.Actions())
	return xslices.SplitRows(entries, m.Actions())
}

// HasRepeatedSuccessors reports whether some row lists a next state twice.
func (m *Model) HasRepeatedSuccessors() bool {
	if !m.stats.HasUnsortedRows {
		return false
	}
	p := &m.sparse
	lastRowByState := make([]int, p.States) // 1 + the index of the last row that lists each state
	for row := range p.Reward {
		for _, successor := range p.Next[p.RowStart[row]:p.RowStart[row+1]] {
			if lastRowByState[successor] == row+1 {
				return true
			}
			lastRowByState[successor] = row + 1
		}
	}
	return false
}

// HasActionRewards reports whether the available actions of some state differ in their expected reward.
func (m *Model) HasActionRewards() bool {
	for s := range m.States() {
		previousReward := math.NaN()
		for a := range m.Actions() {
			if m.Available(s, a) {
				if !math.IsNaN(previousReward) && m.Reward(s, a) != previousReward {
					return true
				}
				previousReward = m.Reward(s, a)
			}
		}
	}
	return false
}

// hasRewardSign reports whether every reward of m satisfies sign.
func (m *Model) hasRewardSign(sign RewardSign) bool {
	violatesSign := func(reward float64) bool { return !sign.Allows(reward) }
	return !slices.ContainsFunc(m.sparse.Reward, violatesSign) && !slices.ContainsFunc(m.sparse.OutcomeReward, violatesSign)
}

// clone returns a deep copy of m, except that the copy shares m.sparse.Fractions.
func (m *Model) clone() *Model {
	clone := *m
	p := &clone.sparse
	p.RowStart = slices.Clone(p.RowStart)
	p.Next = slices.Clone(p.Next)
	p.Prob = slices.Clone(p.Prob)
	p.Reward = slices.Clone(p.Reward)
	p.OutcomeReward = slices.Clone(p.OutcomeReward)
	p.Terminated = slices.Clone(p.Terminated)
	p.Labels = p.cloneLabels()
	clone.updateContinuationProb()
	return &clone
}
