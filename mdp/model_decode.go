package mdp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// ErrNoGamma is the error for a model that does not specify its discount.
var ErrNoGamma = errors.New("the model has no discount (gamma)")

var (
	errMissingArrays = errors.New(`a model requires "transitions" and "rewards", or a reward and a terminated flag in every outcome`)
	errOutcomeLength = errors.New("expected [next state, probability] or [next state, probability, reward, terminated]")
)

// UnmarshalJSON decodes and validates a model.
func (m *Model) UnmarshalJSON(data []byte) error {
	var p Sparse
	if err := p.UnmarshalJSON(data); err != nil {
		return err
	}
	if math.IsNaN(p.Gamma) {
		return ErrNoGamma
	}
	validatedModel, err := p.Model()
	if err == nil {
		*m = *validatedModel
	}
	return err
}

// UnmarshalJSON decodes the model format without validating the numbers, so that the caller can set the discount
// before validation. If the key gamma is omitted, p.Gamma is 1 under [CriterionTotal] and [CriterionAverage], and otherwise NaN.
func (p *Sparse) UnmarshalJSON(data []byte) error {
	var file struct {
		Criterion                          Criterion
		Objective                          Objective
		Format                             any
		Regularizer                        Regularizer
		Temperature                        json.RawMessage
		States, Actions                    *float64
		Gamma, Transitions, Rewards, Start json.RawMessage
		StateNames                         []string  `json:"state_names"`
		ActionNames                        []string  `json:"action_names"`
		NegatedCosts                       bool      `json:"negated_costs"`
		RelativeBounds                     bool      `json:"relative_bounds"`
		UnscaledProbabilities              []float64 `json:"unscaled_probabilities"`
		GammaFraction                      []string  `json:"gamma_fraction"`
		ProbabilityFractions               []string  `json:"probability_fractions"`
		RewardFractions                    []string  `json:"reward_fractions"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	if version, isNumber := file.Format.(float64); isNumber && CheckFormatVersion(version) != nil {
		return CheckFormatVersion(version)
	}
	gamma, gammaErr := readGamma(file.Gamma, file.Criterion)
	start, startErr := jsonnum.ReadMember("start", file.Start, (*jsonnum.Cursor).ReadVector)
	temperature, temperatureErr := jsonnum.ReadMember("temperature", file.Temperature, (*jsonnum.Cursor).ReadNumber)
	*p = Sparse{
		Criterion: file.Criterion,
		Gamma:     gamma.Float,
		Objective: file.Objective,
		Fractions: Fractions{Gamma: gamma.Fraction, UnscaledProb: file.UnscaledProbabilities},
		Labels:    Labels{start, file.StateNames, file.ActionNames, file.NegatedCosts, file.RelativeBounds},

		Regularization: Regularization{temperature, file.Regularizer},
	}
	if err := cmp.Or(gammaErr, temperatureErr, (&rowReader{Sparse: p}).readRows(file.Transitions, file.Rewards), startErr); err != nil {
		return err
	}
	if file.States != nil && *file.States != float64(p.States) {
		return fmt.Errorf(`"states" is %v, but "transitions" lists %d`, *file.States, p.States)
	}
	if file.Actions != nil && *file.Actions != float64(p.Actions) {
		return fmt.Errorf(`"actions" is %v, but "transitions" lists %d`, *file.Actions, p.Actions)
	}
	fractionTexts := [][]string{file.GammaFraction, file.ProbabilityFractions, file.RewardFractions}
	return p.Fractions.Read(func(key string) ([]string, error) { return fractionTexts[slices.Index(fractionKeys, key)], nil })
}

// readGamma parses raw, the value of the key gamma. If raw is absent, it returns the discount that criterion implies, or NaN.
func readGamma(raw []byte, criterion Criterion) (jsonnum.Number, error) {
	if !isAbsent(raw) && !criterion.HasGamma() {
		return jsonnum.Number{}, criterion.newGammaError("criterion", "gamma")
	}
	if !isAbsent(raw) {
		return jsonnum.ReadMember("gamma", raw, (*jsonnum.Cursor).ReadNumberOrFraction)
	}
	if criterion.impliesGammaOne() {
		return jsonnum.Number{Float: 1}, nil
	}
	return jsonnum.Number{Float: math.NaN()}, criterion.validate("criterion", "gamma", math.NaN())
}

// A rowReader decodes transitions and rewards into a Sparse. Each row is in the short form or in the long form.
type rowReader struct {
	*Sparse
	isLongForm         []bool     // by row; nil if all rows are in the short form
	rowRewardFractions []*big.Rat // by row; nil if no reward is a fraction
}

func (r *rowReader) readRows(transitions, rewards json.RawMessage) error {
	if transitions == nil {
		return errMissingArrays
	}
	if err := r.readTransitions(jsonnum.NewCursor(transitions)); err != nil {
		return jsonnum.WrapPath("transitions", err)
	}
	if !isAbsent(rewards) {
		if err := r.readRewards(jsonnum.NewCursor(rewards)); err != nil {
			return jsonnum.WrapPath("rewards", err)
		}
	} else if r.isLongForm == nil {
		return errMissingArrays
	}
	r.Fractions.Prob = xslices.PadWithZeros(r.Fractions.Prob, len(r.Next))
	r.Terminated = xslices.PadWithZeros(r.Terminated, len(r.Next))
	if r.isLongForm == nil && r.rowRewardFractions == nil {
		return nil
	}
	return r.expandRowRewards()
}

// expandRowRewards converts each short-form row to the long form, by copying the reward of the row to its outcomes.
func (r *rowReader) expandRowRewards() error {
	r.OutcomeReward = append(r.OutcomeReward, make([]float64, len(r.Next)-len(r.OutcomeReward))...)
	if r.rowRewardFractions != nil || r.Fractions.Reward != nil {
		r.Fractions.Reward = append(r.Fractions.Reward, make([]*big.Rat, len(r.Next)-len(r.Fractions.Reward))...)
	}
	for row := range r.States * r.Actions {
		for i := r.RowStart[row]; i < r.RowStart[row+1] && !xslices.GetOrZero(r.isLongForm, row); i++ {
			if r.Reward == nil {
				return fmt.Errorf(`transitions[%d][%d]: the outcomes have no reward, and there is no key "rewards"`, row/r.Actions, row%r.Actions)
			}
			r.OutcomeReward[i] = r.Reward[row]
			if r.rowRewardFractions != nil {
				r.Fractions.Reward[i] = xslices.GetOrZero(r.rowRewardFractions, row)
			}
		}
	}
	return nil
}

func (r *rowReader) readTransitions(c *jsonnum.Cursor) (err error) {
	r.RowStart = []int32{0}
	readElement := func(index int) error { return r.readOutcomeElement(c, index) }
	readOutcome := func(i int) error {
		row := len(r.RowStart) - 1
		elementCount, err := c.ReadArray(readElement)
		if err != nil || elementCount != 2 && elementCount != 4 {
			return cmp.Or(err, errOutcomeLength)
		}
		if i == 0 {
			r.isLongForm = xslices.SetSparse(r.isLongForm, row, elementCount == 4)
		} else if xslices.GetOrZero(r.isLongForm, row) != (elementCount == 4) {
			return errors.New("the outcomes of one action must all have 2 elements, or all have 4 (with a reward and a terminated flag)")
		}
		return nil
	}
	readRow := func(int) (err error) {
		if !c.SkipNull() {
			_, err = c.ReadArray(readOutcome)
		}
		r.RowStart = append(r.RowStart, int32(len(r.Next)))
		return err
	}
	r.States, err = c.ReadArray(func(s int) error {
		actionCount, err := c.ReadArray(readRow)
		if s == 0 {
			r.Actions = actionCount
		}
		if err == nil && actionCount != r.Actions {
			err = fmt.Errorf("lists %d actions, but state 0 lists %d; write null for an unavailable action", actionCount, r.Actions)
		}
		return err
	})
	return err
}

// readOutcomeElement reads the element at index of [next state, probability, reward, terminated]. Index 0 starts a new entry.
func (r *rowReader) readOutcomeElement(c *jsonnum.Cursor, index int) error {
	entryIndex := len(r.Next) - 1
	switch index {
	case 0:
		next, err := c.ReadIndex()
		r.Next = append(r.Next, int32(next))
		return err
	case 1:
		prob, err := c.ReadNumberOrFraction()
		r.Prob = append(r.Prob, prob.Float)
		r.Fractions.Prob = xslices.SetSparse(r.Fractions.Prob, entryIndex, prob.Fraction)
		return err
	case 2:
		reward, err := c.ReadNumberOrFraction()
		r.OutcomeReward = xslices.SetSparse(r.OutcomeReward, entryIndex, reward.Float)
		r.Fractions.Reward = xslices.SetSparse(r.Fractions.Reward, entryIndex, reward.Fraction)
		return err
	case 3:
		isTerminated, err := c.ReadBool()
		r.Terminated = xslices.SetSparse(r.Terminated, entryIndex, isTerminated)
		return err
	}
	return errOutcomeLength
}

func (r *rowReader) readRewards(c *jsonnum.Cursor) error {
	r.Reward = make([]float64, 0, len(r.RowStart)-1)
	readReward := func(int) error {
		reward, err := c.ReadNumberOrFraction()
		row := len(r.Reward)
		r.Reward = append(r.Reward, reward.Float)
		r.rowRewardFractions = xslices.SetSparse(r.rowRewardFractions, row, reward.Fraction)
		if err == nil && row+1 < len(r.RowStart) && r.RowStart[row] == r.RowStart[row+1] && reward.Float > math.Inf(-1) {
			err = errors.New("the action has a reward but no transitions; write null for both if it is unavailable")
		}
		return err
	}
	stateCount, err := c.ReadArray(func(int) error {
		rewardCount, err := c.ReadArray(readReward)
		if err == nil && rewardCount != r.Actions {
			err = fmt.Errorf("lists %d rewards for %d actions", rewardCount, r.Actions)
		}
		return err
	})
	if err == nil && stateCount != r.States {
		err = fmt.Errorf(`lists %d states, but "transitions" lists %d`, stateCount, r.States)
	}
	return err
}
