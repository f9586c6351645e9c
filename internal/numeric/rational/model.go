// Package rational implements models, Bellman operators and policy evaluation in exact rational arithmetic.
package rational

import (
	"errors"
	"math/big"

	"github.com/mdpconform/mdpconform/mdp"
)

// MaxStates is the maximum state count for exact arithmetic. The bit length of an exact value
// grows with the number of states.
const MaxStates = 200_000

// ErrIrrationalValues is the error for exact values of a model with a temperature.
var ErrIrrationalValues = errors.New("the model has a temperature, so its values are irrational and have no exact form")

// A Model is an MDP with rational parameters, such as γ = 10/11, which float64 cannot represent.
// Its methods do not modify their arguments.
type Model struct {
	Gamma     *big.Rat
	MustEnd   bool          // the objective at γ = 1 is must_end
	Criterion mdp.Criterion // empty if Gamma implies it
	States    [][]Action    // States[s][a]
}

// An Action moves to state Next[i] or terminates, with probabilities proportional to the weights.
// The zero value is an unavailable action.
type Action struct {
	Reward            *big.Rat
	Next              []int
	Weight            []*big.Int
	TerminationWeight *big.Int // weight of termination, or nil
}

// A Matrix is indexed by state and action, and holds a policy, Q-values, advantages or an occupancy.
// The Q-value and the advantage of an unavailable action are nil.
type Matrix [][]*big.Rat

// IsAvailable reports whether a has a successor, which the zero Action lacks.
func (a Action) IsAvailable() bool { return len(a.Next) > 0 }

// SumWeights returns the sum of the transition weights and the termination weight of a.
func (a Action) SumWeights() *big.Int {
	totalWeight := new(big.Int)
	if a.TerminationWeight != nil {
		totalWeight.Set(a.TerminationWeight)
	}
	for _, w := range a.Weight {
		totalWeight.Add(totalWeight, w)
	}
	return totalWeight
}
