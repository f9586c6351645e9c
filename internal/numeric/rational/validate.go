package rational

import (
	"fmt"
	"math/big"
	"slices"
)

// ValidateModel returns an error if the states or actions of m are invalid. It does not check m.Gamma.
func ValidateModel(m *Model) error {
	if len(m.States) > MaxStates {
		return fmt.Errorf("the state count %d exceeds the limit of %d for exact arithmetic", len(m.States), MaxStates)
	}
	for s, actions := range m.States {
		if len(actions) != len(m.States[0]) && m.Gamma.Cmp(big.NewRat(1, 1)) == 0 {
			return fmt.Errorf("state %d lists %d actions, but state 0 lists %d", s, len(actions), len(m.States[0]))
		}
		if !slices.ContainsFunc(actions, Action.IsAvailable) {
			return fmt.Errorf("state %d has no available action", s)
		}
		for a, action := range actions {
			if err := action.validateOutcomes(len(m.States)); err != nil {
				return fmt.Errorf("state %d, action %d: %w", s, a, err)
			}
		}
	}
	return nil
}

func (a Action) validateOutcomes(stateCount int) error {
	switch {
	case !a.IsAvailable():
		return nil
	case a.Reward == nil || len(a.Weight) != len(a.Next):
		return fmt.Errorf("expected a non-nil Reward and len(Weight) = len(Next): Reward = %v, len(Weight) = %d, len(Next) = %d",
			a.Reward, len(a.Weight), len(a.Next))
	case slices.Min(a.Next) < 0 || slices.Max(a.Next) >= stateCount:
		return fmt.Errorf("a next state is out of range (0 to %d): min(Next) = %d, max(Next) = %d", stateCount-1, slices.Min(a.Next), slices.Max(a.Next))
	case slices.MinFunc(a.Weight, (*big.Int).Cmp).Sign() < 0 || a.SumWeights().Sign() == 0:
		return fmt.Errorf("expected non-negative weights with a positive sum: the minimum is %v and the sum is %v", slices.MinFunc(a.Weight, (*big.Int).Cmp), a.SumWeights())
	}
	return nil
}

// ValidatePolicy returns an error unless pi is nil or has, for each state of m, a distribution over
// the available actions.
func ValidatePolicy(m *Model, pi Matrix) error {
	if pi != nil && len(pi) != len(m.States) {
		return fmt.Errorf("the policy has %d entries for %d states", len(pi), len(m.States))
	}
	for s, probabilities := range pi {
		if !isActionDistribution(m.States[s], probabilities) {
			return fmt.Errorf("the policy at state %d is not a distribution over its available actions: pi[%d] = %v", s, s, probabilities)
		}
	}
	return nil
}

func isActionDistribution(actions []Action, pi []*big.Rat) bool {
	if len(pi) != len(actions) {
		return false
	}
	sum := new(big.Rat)
	for a, p := range pi {
		if p.Sign() == 0 {
			continue
		}
		if p.Sign() < 0 || !actions[a].IsAvailable() {
			return false
		}
		sum.Add(sum, p)
	}
	return sum.Cmp(big.NewRat(1, 1)) == 0
}
