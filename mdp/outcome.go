package mdp

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// An Outcome is one possible result of an action, as in Gymnasium's transition tables.
type Outcome struct {
	State      int
	Prob       float64
	Reward     float64
	Terminated bool // the episode terminates after Reward, regardless of State
}

// Outcomes returns a new slice with the outcomes of action a in state s, or nil if a is unavailable in s.
func (m *Model) Outcomes(s, a int) []Outcome {
	p, row := &m.sparse, s*m.sparse.Actions+a
	outcomes := slices.Grow([]Outcome(nil), int(p.RowStart[row+1]-p.RowStart[row]))
	for i := int(p.RowStart[row]); i < int(p.RowStart[row+1]); i++ {
		outcomes = append(outcomes, Outcome{int(p.Next[i]), p.Prob[i], p.getEntryReward(row, i), xslices.GetOrZero(p.Terminated, i)})
	}
	return outcomes
}

func (p *Sparse) getEntryReward(row, entryIndex int) float64 {
	if p.OutcomeReward != nil {
		return p.OutcomeReward[entryIndex]
	}
	return p.Reward[row]
}

// HasOutcomes reports whether m is encoded in the long form, in which each outcome has a reward and a terminated flag.
func (m *Model) HasOutcomes() bool {
	return m.sparse.OutcomeReward != nil || m.sparse.Terminated != nil
}

// MeanAbsReward returns the expected |reward| of action a in state s. The rounding error of
// [Model.Reward] is proportional to this value, because outcome rewards can cancel.
func (m *Model) MeanAbsReward(s, a int) (mean float64) {
	const minProb = 0x1p-1000 // a subnormal probability has a larger relative rounding error
	p, row := &m.sparse, s*m.sparse.Actions+a
	if !m.stats.HasOutcomeRewards {
		return math.Abs(p.Reward[row])
	}
	for i := p.RowStart[row]; i < p.RowStart[row+1]; i++ {
		mean += max(p.Prob[i], minProb) * math.Abs(p.OutcomeReward[i])
	}
	return mean
}

// IsAbsorbing reports whether every outcome in state s has the next state s and the reward 0.
func (m *Model) IsAbsorbing(s int) bool {
	p := &m.sparse
	for row := s * p.Actions; row < (s+1)*p.Actions; row++ {
		for i := int(p.RowStart[row]); i < int(p.RowStart[row+1]); i++ {
			if int(p.Next[i]) != s || p.getEntryReward(row, i) != 0 {
				return false
			}
		}
	}
	return true
}

// DependsOnTermination reports whether ignoring the terminated flags could change the answer to q. It returns false
// if every terminated outcome enters an absorbing state whose input values are 0, unless the answer has an occupancy
// or that state can earn a regularization term.
func (q *Query) DependsOnTermination() bool {
	p, isVisited := &q.Model.sparse, map[int]bool{}
	for i, isTerminated := range p.Terminated {
		if next := int(p.Next[i]); isTerminated && !isVisited[next] {
			isVisited[next] = true
			hasNonzeroValue := slices.ContainsFunc(q.Vectors(KindValue), func(v []float64) bool { return xslices.GetOrZero(v, next) != 0 })
			if hasNonzeroValue || q.Op.Output(FieldOccupancy) != Unused || !q.Model.IsAbsorbing(next) || q.mayEarnRegularization(next) {
				return true
			}
		}
	}
	return false
}

// mayEarnRegularization reports whether the answer to q can include a nonzero regularization term of the
// absorbing state s. An op with input values reads the value of s instead.
func (q *Query) mayEarnRegularization(s int) bool {
	if !q.IsRegularized() || q.Op.Input(FieldValues) != Unused || q.Model.Regularizer() == RegularizerKLUniform && q.Policy == nil {
		return false
	}
	availableCount := 0
	for a := range q.Model.Actions() {
		if q.Model.Available(s, a) {
			availableCount++
		}
	}
	return availableCount > 1
}

// WithEndState returns a model with the same values as m and no terminated outcome. Each terminated outcome is redirected
// to an appended terminal state, which is absorbing with reward 0. If m has a temperature, only action 0 is available
// in that state, so that it earns no regularization term. If m has no terminated outcome, it returns m.
func (m *Model) WithEndState() *Model {
	if !m.stats.HasTermination {
		return m
	}
	augmentedModel := *m
	p, terminalState := &augmentedModel.sparse, int32(m.States())
	availableCount := p.Actions
	if m.IsRegularized() && p.Actions > 1 {
		availableCount = 1
		augmentedModel.stats.HasUnavailableActions = true
	}
	p.Next = slices.Concat(p.Next, slices.Repeat([]int32{terminalState}, availableCount))
	replaceTerminated(p.Next, p.Terminated, terminalState)
	p.Prob = slices.Concat(p.Prob, slices.Repeat([]float64{1}, availableCount))
	if unscaledProb := p.Fractions.UnscaledProb; unscaledProb != nil {
		p.Fractions.UnscaledProb = slices.Concat(unscaledProb, p.Prob[len(unscaledProb):])
	}
	p.RowStart = slices.Clip(p.RowStart)
	for range p.Actions {
		p.RowStart = append(p.RowStart, min(p.RowStart[len(p.RowStart)-1]+1, int32(len(p.Next))))
	}
	p.States++
	p.Terminated = nil
	p.Reward = xslices.PadWithZeros(slices.Clip(p.Reward), p.States*p.Actions)
	p.OutcomeReward = xslices.PadWithZeros(slices.Clip(p.OutcomeReward), len(p.Next))
	p.Fractions.Prob = xslices.PadWithZeros(slices.Clip(p.Fractions.Prob), len(p.Next))
	p.Fractions.Reward = xslices.PadWithZeros(slices.Clip(p.Fractions.Reward), len(p.Next))
	p.Start = xslices.PadWithZeros(slices.Clip(p.Start), p.States)
	if p.StateNames != nil {
		p.StateNames = append(slices.Clip(p.StateNames), "(ended)")
	}
	augmentedModel.stats.HasTermination = false
	augmentedModel.stats.HasUnsortedRows = true
	augmentedModel.updateContinuationProb()
	return &augmentedModel
}

func (m *Model) updateContinuationProb() {
	m.continuationProb = m.sparse.Prob
	if m.stats.HasTermination {
		m.continuationProb = slices.Clone(m.sparse.Prob)
		replaceTerminated(m.continuationProb, m.sparse.Terminated, 0)
	}
}

// replaceTerminated sets entries[i] to replacement for each index i where terminated[i] is true.
func replaceTerminated[T any](entries []T, terminated []bool, replacement T) {
	for i, isTerminated := range terminated {
		if isTerminated {
			entries[i] = replacement
		}
	}
}
