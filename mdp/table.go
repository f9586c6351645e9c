package mdp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A Table is an editable representation of a model, suitable for Go literals.
type Table struct {
	Criterion Criterion // optional if Gamma implies it
	Gamma     float64
	Objective Objective
	States    [][]Action // States[s][a]; every state lists the same number of actions
	Regularization
	Labels
}

// An Action holds the transitions and rewards of one state-action pair. Set either Reward and To, or Outcomes.
// The zero Action is unavailable.
type Action struct {
	Reward   float64
	To       []Transition
	Outcomes []Outcome
}

// A Transition is a next state with its probability.
type Transition struct {
	State int
	Prob  float64
}

// Sure returns a deterministic action that yields reward and transitions to the state next.
func Sure(reward float64, next int) Action {
	return Action{Reward: reward, To: []Transition{{State: next, Prob: 1}}}
}

// Model copies t into a model, which it validates as [Sparse.Model] does.
func (t Table) Model() (*Model, error) {
	entryCount, hasOutcomeRewards := 0, false
	for _, actions := range t.States {
		for _, action := range actions {
			entryCount += len(action.To) + len(action.Outcomes)
			hasOutcomeRewards = hasOutcomeRewards || action.hasOutcomeRewards()
		}
	}
	p := Sparse{
		Criterion: t.Criterion,
		Gamma:     t.Gamma,
		Objective: t.Objective,
		States:    len(t.States),
		Actions:   len(xslices.GetOrZero(t.States, 0)),
		RowStart:  []int32{0},
		Next:      make([]int32, 0, entryCount),
		Prob:      make([]float64, 0, entryCount),
		Labels:    t.cloneLabels(),

		Regularization: t.Regularization,
	}
	if hasOutcomeRewards {
		p.OutcomeReward = make([]float64, 0, entryCount)
	}
	for s, actions := range t.States {
		if len(actions) != p.Actions {
			return nil, fmt.Errorf("state %d lists %d actions, but state 0 lists %d", s, len(actions), p.Actions)
		}
		for a, action := range actions {
			if err := p.appendRow(action); err != nil {
				return nil, fmt.Errorf("state %d, action %d: %w", s, a, err)
			}
		}
	}
	p.Terminated = xslices.PadWithZeros(p.Terminated, len(p.Next))
	return p.Model()
}

// appendRow appends action to p. It stores one reward per entry if p.OutcomeReward is non-nil, and otherwise one per row.
func (p *Sparse) appendRow(action Action) error {
	if action.Outcomes != nil && (action.To != nil || action.Reward != 0) {
		return errors.New("Action.Outcomes is mutually exclusive with Action.Reward and Action.To")
	}
	for outcome := range action.yieldOutcomes {
		if int(int32(outcome.State)) != outcome.State {
			return fmt.Errorf("next state %d is out of range for int32", outcome.State)
		}
		p.Terminated = xslices.SetSparse(p.Terminated, len(p.Next), outcome.Terminated)
		p.Next = append(p.Next, int32(outcome.State))
		p.Prob = append(p.Prob, outcome.Prob)
		if p.OutcomeReward != nil {
			p.OutcomeReward = append(p.OutcomeReward, outcome.Reward)
		}
	}
	p.RowStart = append(p.RowStart, int32(len(p.Next)))
	if len(action.Outcomes) > 0 {
		action.Reward = action.Outcomes[0].Reward
	}
	if p.OutcomeReward == nil {
		p.Reward = append(p.Reward, action.Reward)
	}
	return nil
}

func (a Action) hasOutcomeRewards() bool {
	return slices.ContainsFunc(a.Outcomes, func(outcome Outcome) bool { return outcome.Reward != a.Outcomes[0].Reward })
}

// yieldOutcomes iterates over a.To, converted to outcomes, and then over a.Outcomes.
func (a Action) yieldOutcomes(yield func(Outcome) bool) {
	for _, transition := range a.To {
		if !yield(Outcome{State: transition.State, Prob: transition.Prob, Reward: a.Reward}) {
			return
		}
	}
	slices.Values(a.Outcomes)(yield)
}

// MustModel is like [Table.Model], but panics if t is invalid.
func (t Table) MustModel() *Model {
	m, err := t.Model()
	if err != nil {
		panic("mdp: " + err.Error())
	}
	return m
}

// Table returns an editable copy of m, with its labels and without its exact rational values. The actions
// have Outcomes if some outcome is terminated or the rewards depend on the outcome.
func (m *Model) Table() Table {
	if m.stats.HasTermination || m.stats.HasOutcomeRewards {
		return m.OutcomeTable()
	}
	return m.buildTable(func(s, a int) Action {
		next, prob := m.Row(s, a)
		action := Action{Reward: m.Reward(s, a)}
		for i, successor := range next {
			action.To = append(action.To, Transition{int(successor), prob[i]})
		}
		return action
	})
}

// OutcomeTable is like [Model.Table], but the actions always have Outcomes.
func (m *Model) OutcomeTable() Table {
	return m.buildTable(func(s, a int) Action { return Action{Outcomes: m.Outcomes(s, a)} })
}

func (m *Model) buildTable(buildAction func(s, a int) Action) Table {
	t := Table{Criterion: m.sparse.Criterion, Gamma: m.Gamma(), Objective: m.sparse.Objective, States: make([][]Action, m.States()), Labels: m.sparse.cloneLabels()}
	t.Regularization = m.sparse.Regularization
	for s := range t.States {
		t.States[s] = make([]Action, m.Actions())
		for a := range t.States[s] {
			t.States[s][a] = buildAction(s, a)
		}
	}
	return t
}
