package mdp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// ErrIllegalAction is wrapped by the error for a policy that takes an unavailable or out-of-range action.
var ErrIllegalAction = errors.New("illegal action")

// A Policy holds π(a|s) at [s][a].
type Policy [][]float64

// Deterministic returns the policy that takes actions[s] in state s.
func Deterministic(m *Model, actions []int) Policy {
	pi := Policy(m.NewMatrix(0))
	for s, a := range actions {
		pi[s][a] = 1
	}
	return pi
}

// Uniform returns the policy that is uniform over the available actions of each state.
func Uniform(m *Model) Policy {
	pi := Policy(m.NewMatrix(0))
	for s, row := range pi {
		availableCount := 0.0
		for a := range row {
			if m.Available(s, a) {
				row[a] = 1
				availableCount++
			}
		}
		for a := range row {
			row[a] /= availableCount
		}
	}
	return pi
}

// IsDeterministic reports whether at most one action has positive probability in each state.
func (pi Policy) IsDeterministic() bool {
	return !slices.ContainsFunc(pi, func(row []float64) bool {
		firstAction := slices.IndexFunc(row, isPositive)
		return slices.ContainsFunc(row[firstAction+1:], isPositive)
	})
}

func isPositive(x float64) bool { return x > 0 }

// A Decision is an unvalidated policy as a solver returns it: one action per state, or
// a matrix of probabilities. The zero Decision represents an absent policy.
type Decision struct {
	Actions []int
	Mixed   Policy
}

// IsZero reports whether the policy is absent.
func (d Decision) IsZero() bool { return d.Actions == nil && d.Mixed == nil }

// Policy validates d against m and returns it as a new, normalized matrix.
// The entries of unavailable actions may be zero or NaN (null in JSON).
func (d Decision) Policy(m *Model) (Policy, error) {
	pi, _, err := d.normalizePolicy(m)
	return pi, err
}

// normalizePolicy implements [Decision.Policy]. maxRescaleError is the maximum |sum − 1| of a rescaled row, or 0.
func (d Decision) normalizePolicy(m *Model) (pi Policy, maxRescaleError float64, err error) {
	if rowCount := len(d.Actions) + len(d.Mixed); rowCount != m.States() {
		return nil, 0, fmt.Errorf("the policy has %d entries for %d states", rowCount, m.States())
	}
	for s, a := range d.Actions {
		if err := validateAction(m, s, a); err != nil {
			return nil, 0, err
		}
	}
	pi = Deterministic(m, d.Actions)
	for s, row := range d.Mixed {
		if err := copyPolicyRow(m, s, pi[s], row); err != nil {
			return nil, 0, err
		}
		rescaleError, _, err := normalizeDistribution(pi[s], nil)
		if err != nil {
			return nil, 0, fmt.Errorf("the policy at state %s: %w", m.StateName(s), err)
		}
		maxRescaleError = max(maxRescaleError, rescaleError)
	}
	return pi, maxRescaleError, nil
}

// copyPolicyRow copies source, the action probabilities in state s, to destination, which must be zero.
// It returns an error if an unavailable action has a nonzero probability.
func copyPolicyRow(m *Model, s int, destination, source []float64) error {
	const minProb = -1e-9 // a probability in [minProb, 0] is treated as 0: rounding error of a linear program
	if len(source) != m.Actions() {
		return fmt.Errorf("row %d of the policy has %d entries for %d actions", s, len(source), m.Actions())
	}
	for a, p := range source {
		if p <= 0 && p >= minProb || math.IsNaN(p) && !m.Available(s, a) {
			continue
		}
		if err := validateAction(m, s, a); err != nil {
			return err
		}
		destination[a] = p
	}
	return nil
}

func validateAction(m *Model, s, a int) error {
	if a < 0 || a >= m.Actions() {
		return fmt.Errorf("%w: the policy takes action %d in state %s, but the actions are 0 to %d",
			ErrIllegalAction, a, m.StateName(s), m.Actions()-1)
	}
	if !m.Available(s, a) {
		return fmt.Errorf("%w: the policy takes action %s in state %s, where it is unavailable",
			ErrIllegalAction, m.ActionName(a), m.StateName(s))
	}
	return nil
}

func (d Decision) clone() Decision { return Decision{slices.Clone(d.Actions), cloneRows(d.Mixed)} }

func (d Decision) appendJSON(b []byte) []byte {
	if d.Mixed != nil {
		return jsonnum.AppendMatrix(b, d.Mixed)
	}
	return jsonnum.AppendArray(b, len(d.Actions), func(b []byte, s int) []byte {
		return strconv.AppendInt(b, int64(d.Actions[s]), 10)
	})
}

func readDecision(c *jsonnum.Cursor) (d Decision, err error) {
	if c.IsAtMatrix() {
		d.Mixed, err = c.ReadMatrix()
	} else {
		d.Actions, err = jsonnum.ReadSlice(c, (*jsonnum.Cursor).ReadIndex)
	}
	return d, err
}

func readDecisions(c *jsonnum.Cursor) ([]Decision, error) { return jsonnum.ReadSlice(c, readDecision) }
