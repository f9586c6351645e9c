package oracle

import (
	"context"
	"errors"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// MaxExactStates is the maximum state count for exact arithmetic.
const MaxExactStates = rational.MaxStates

// A Model is an MDP in rationals. Its field Gamma can hold a discount that no float represents,
// such as 10/11. It also has the exact one-step operators Q, Advantage, Backup and Greedy.
// They ignore a temperature, for which Optimal and Evaluate return an error.
type Model struct {
	*rational.Model
	isRegularized bool
}

// A Matrix is states × actions: a policy or an occupancy.
type Matrix = rational.Matrix

// Exact converts m to a rational model.
func Exact(m *mdp.Model) *Model { return &Model{rational.NewModel(m), m.IsRegularized()} }

// ExactPolicy applies [Distribution] to each row of pi.
func ExactPolicy(pi mdp.Policy) Matrix { return rational.NewPolicy(pi) }

// Distribution returns the shortest decimals of probabilities, divided by their exact sum.
func Distribution(probabilities []float64) []*big.Rat { return rational.NewDistribution(probabilities) }

// IsInfinite reports whether value represents +∞ or −∞, according to its sign. An infinite value must not be modified.
func IsInfinite(value *big.Rat) bool { return rational.IsInfinite(value) }

// Optimal returns V* and every optimal action of each state, after verifying T*V* = V*.
// At γ = 1, in a zero-reward end component that an optimal policy must exit, it lists only the actions
// that can reduce the distance to an exit. So any selection from the lists is an optimal policy.
func (m *Model) Optimal(ctx context.Context) (v []*big.Rat, optimalActions [][]int, err error) {
	if m.isRegularized {
		return nil, nil, rational.ErrIrrationalValues
	}
	return computeExactValues(ctx, m.Model, nil)
}

// Evaluate returns V^π, after verifying T^π V^π = V^π.
func (m *Model) Evaluate(ctx context.Context, pi Matrix) ([]*big.Rat, error) {
	if pi == nil {
		return nil, errors.New("the policy pi is nil")
	}
	if m.isRegularized {
		return nil, rational.ErrIrrationalValues
	}
	v, _, err := computeExactValues(ctx, m.Model, pi)
	return v, err
}

// computeExactValues returns V^π, or V* and the optimal actions if pi is nil.
func computeExactValues(ctx context.Context, m *rational.Model, pi Matrix) ([]*big.Rat, [][]int, error) {
	return criterion.SelectExact(m).ComputeExactValues(ctx, m, pi)
}

// Occupancy returns d^π for the distribution start, after verifying its flow constraints.
func (m *Model) Occupancy(ctx context.Context, pi Matrix, start []*big.Rat) (Matrix, error) {
	solver, err := criterion.ToOccupancySolver(criterion.SelectExact(m.Model))
	if err != nil {
		return nil, err
	}
	return solver.ComputeExactOccupancy(ctx, m.Model, pi, start)
}
