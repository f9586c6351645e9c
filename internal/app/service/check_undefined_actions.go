package service

import (
	"context"
	"math"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

// fillUndefinedActions sets an action in a.Policy in each of a.UndefinedStates where every action is
// optimal. Any other undefined state is an error, unless c.start is set.
func (c checker) fillUndefinedActions(ctx context.Context, q *mdp.Query, a *modelfile.Answer) error {
	if a.UndefinedStates == nil || c.claims.Policy == mdp.None {
		return nil
	}
	areAllActionsOptimal := newTiePredicate(ctx, q)
	for _, state := range a.UndefinedStates {
		if areAllActionsOptimal(state) {
			setFirstAvailableAction(q.Model, a.Policy, state)
		} else if c.start == nil {
			return &Error{InvalidAnswer, option.Errorf("the policy has no action for the state %q, where some action is suboptimal; to judge only the states that it visits, set %v", q.Model.StateName(state), fromOption)}
		}
	}
	return ctx.Err()
}

// newTiePredicate returns a function that reports whether every available action of state is optimal, for any optimal
// actions in the other states. At γ = 1, a tied action in an end component may never terminate.
func newTiePredicate(ctx context.Context, q *mdp.Query) func(state int) bool {
	const relativeTieTolerance = 1e-10
	m := q.Model
	expected, err := oracle.Wanted(ctx, q)
	if err != nil || q.Op != mdp.OpSolve || q.IsRegularized() || q.Output(mdp.FieldQ) == mdp.Unused {
		return func(int) bool { return false }
	}
	actionValues, _ := expected.GetField("q")
	isInEndComponent := make([]bool, len(actionValues))
	if m.Criterion().HasObjective() {
		isInEndComponent = criterion.MarkEndComponentRows(m, nil)
	}
	return func(state int) bool {
		value := expected.Numbers[state]
		if math.IsInf(value, 0) {
			return value < 0
		}
		mayCycle := value == 0 && m.Objective() != mdp.MustEnd
		for action := range m.Actions() {
			rowIndex := state*m.Actions() + action
			if m.Available(state, action) && (!(value-actionValues[rowIndex] <= relativeTieTolerance*math.Abs(value)) || isInEndComponent[rowIndex] && !mayCycle) {
				return false
			}
		}
		return true
	}
}
