package mdp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

// Model validates p and returns a model that takes ownership of its arrays, without copying them.
// It rescales a row with |Σp − 1| ≤ 1e-5, and returns an error for a row with a larger deviation.
func (p Sparse) Model() (*Model, error) {
	if err := p.validateShape(); err != nil {
		return nil, err
	}
	if err := p.validateFractions(); err != nil {
		return nil, err
	}
	m := &Model{sparse: p}
	getUnscaledProb := sync.OnceValue(func() []float64 { return hugepage.MakeSlice[float64](len(p.Prob)) })
	if p.OutcomeReward != nil {
		m.sparse.Reward = make([]float64, p.States*p.Actions)
	}
	chunks := parallel.MapChunks(p.States, len(p.Next), func(start, end int) rowValidator {
		first, last := p.RowStart[start*p.Actions], p.RowStart[end*p.Actions]
		v := rowValidator{model: m, declaredRewards: p.Reward, saveUnscaledProb: sync.OnceFunc(func() { copy(getUnscaledProb()[first:last], p.Prob[first:last]) })}
		for s := start; s < end && v.err == nil; s++ {
			v.err = v.validateState(s)
		}
		return v
	})
	for _, chunk := range chunks {
		if chunk.err != nil {
			return nil, chunk.err
		}
		m.stats.mergeChunk(chunk.stats)
	}
	if m.stats.RescaledRowCount > 0 {
		for _, chunk := range chunks {
			chunk.saveUnscaledProb() // copies the chunks without a rescaled row
		}
		m.sparse.Fractions.UnscaledProb = getUnscaledProb()
	}
	if m.sparse.Fractions.UnscaledProb != nil {
		m.stats.SumError += rescaleRoundingError
	}
	m.stats.HasTermination = slices.Contains(p.Terminated, true)
	m.updateContinuationProb()
	err := m.resolveCriterion()
	if err == nil {
		err = m.resolveRegularization()
	}
	if err == nil && p.Start != nil {
		m.sparse.Start, _, err = normalizeStart(p.Start, p.States)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// CheckSize returns an error if stateCount or actionCount is less than 1, or if they exceed [MaxStates] or [MaxRows].
func CheckSize(stateCount, actionCount int) error {
	switch {
	case stateCount < 1 || actionCount < 1:
		return fmt.Errorf("a model requires a state and an action, but has %d states and %d actions", stateCount, actionCount)
	case stateCount > MaxStates:
		return fmt.Errorf("%d states exceed the limit of %d", stateCount, MaxStates)
	case actionCount > MaxRows/stateCount:
		return fmt.Errorf("%d states × %d actions exceed the limit of %d", stateCount, actionCount, MaxRows)
	}
	return nil
}

func (p Sparse) validateShape() error {
	if err := errors.Join(CheckGamma(p.Gamma), CheckSize(p.States, p.Actions)); err != nil {
		return err
	}
	switch rowCount := p.States * p.Actions; {
	case len(p.RowStart) != rowCount+1 || len(p.Reward) != rowCount && (p.Reward != nil || p.OutcomeReward == nil):
		return fmt.Errorf("%d states × %d actions require %d row starts and %d rewards, not %d and %d",
			p.States, p.Actions, rowCount+1, rowCount, len(p.RowStart), len(p.Reward))
	case len(p.Next) != len(p.Prob):
		return fmt.Errorf("there are %d next states but %d probabilities", len(p.Next), len(p.Prob))
	case p.OutcomeReward != nil && len(p.OutcomeReward) != len(p.Next):
		return fmt.Errorf("there are %d rewards for %d outcomes", len(p.OutcomeReward), len(p.Next))
	case p.Terminated != nil && len(p.Terminated) != len(p.Next):
		return fmt.Errorf("there are %d terminated flags for %d outcomes", len(p.Terminated), len(p.Next))
	case p.RowStart[0] != 0 || int(p.RowStart[rowCount]) != len(p.Next) || !slices.IsSorted(p.RowStart):
		return fmt.Errorf("the row starts must be nondecreasing from 0 to the number of transitions, %d", len(p.Next))
	case p.StateNames != nil && len(p.StateNames) != p.States:
		return fmt.Errorf("there are %d state names for %d states", len(p.StateNames), p.States)
	case p.ActionNames != nil && len(p.ActionNames) != p.Actions:
		return fmt.Errorf("there are %d action names for %d actions", len(p.ActionNames), p.Actions)
	}
	return nil
}

// A rowValidator validates and normalizes the rows of one chunk of states, and accumulates their statistics.
type rowValidator struct {
	model            *Model
	declaredRewards  []float64 // Sparse.Reward of the input, which may be nil
	saveUnscaledProb func()    // copies the probabilities of the chunk once, before a row is rescaled
	stats            Stats
	err              error
}

func (v *rowValidator) validateState(s int) error {
	m, p := v.model, &v.model.sparse
	if p.RowStart[s*p.Actions] == p.RowStart[(s+1)*p.Actions] {
		return fmt.Errorf("state %s has no available action", m.StateName(s))
	}
	for a := range p.Actions {
		if err := v.validateRow(s*p.Actions + a); err != nil {
			return fmt.Errorf("state %s, action %s: %w", m.StateName(s), m.ActionName(a), err)
		}
	}
	return nil
}

func (v *rowValidator) validateRow(row int) error {
	p := &v.model.sparse
	start, end := p.RowStart[row], p.RowStart[row+1]
	if start == end {
		p.Reward[row] = 0
		v.stats.HasUnavailableActions = true
		return nil
	}
	previousState := int32(-1)
	for _, nextState := range p.Next[start:end] {
		if nextState < 0 || int(nextState) >= p.States {
			return fmt.Errorf("next state %d is out of range (0 to %d)", nextState, p.States-1)
		}
		if !v.stats.HasUnsortedRows && nextState <= previousState {
			v.stats.HasUnsortedRows = true
		}
		previousState = nextState
	}
	rescaleError, sumError, err := normalizeDistribution(p.Prob[start:end], v.saveUnscaledProb)
	if err != nil {
		return err
	}
	if rescaleError > 0 {
		v.stats.RescaledRowCount++
		v.stats.RescaleError = max(v.stats.RescaleError, rescaleError)
	}
	v.stats.SumError = max(v.stats.SumError, sumError)
	v.stats.MaxRowLength = max(v.stats.MaxRowLength, int(end-start))
	if p.OutcomeReward != nil {
		return v.computeMeanReward(row, p.Prob[start:end], p.OutcomeReward[start:end])
	}
	v.stats.addReward(p.Reward[row])
	return validateReward(p.Reward[row])
}

// computeMeanReward sets the expected reward of row from the probabilities and rewards of its outcomes.
// A declared expected reward may be rounded, so it must match the mean only within relativeTolerance.
func (v *rowValidator) computeMeanReward(row int, prob, rewards []float64) error {
	const relativeTolerance, underflowTolerance = 1e-3, 1e-300
	var mean, meanMagnitude float64
	for i, reward := range rewards {
		if err := validateReward(reward); err != nil {
			return err
		}
		if prob[i] > 0 {
			v.stats.addReward(reward)
		}
		mean += prob[i] * reward
		meanMagnitude += prob[i] * math.Abs(reward)
	}
	if slices.ContainsFunc(rewards, func(reward float64) bool { return reward != rewards[0] }) {
		v.stats.HasOutcomeRewards = true
		mean = jsonnum.SnapToDecimal(mean, meanMagnitude)
	} else {
		mean = rewards[0]
	}
	v.model.sparse.Reward[row] = mean
	if v.declaredRewards != nil && math.Abs(v.declaredRewards[row]-mean) > relativeTolerance*meanMagnitude+underflowTolerance {
		return fmt.Errorf("the reward is given as %v, but its outcomes have the mean reward %v; correct it, or omit the rewards", v.declaredRewards[row], mean)
	}
	return nil
}

func validateReward(reward float64) error {
	if !(math.Abs(reward) <= math.MaxFloat64) {
		return fmt.Errorf("the reward is %v, expected a finite number", reward)
	}
	return nil
}
