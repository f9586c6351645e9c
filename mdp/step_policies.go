package mdp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// A PolicyShape specifies which policies a query of [OpFiniteHorizonOccupancy] may have.
// The empty PolicyShape is equivalent to [AnyShape].
type PolicyShape string

// The values of PolicyShape.
const (
	AnyShape        PolicyShape = "any"
	StationaryShape PolicyShape = "stationary" // Query.Policy, which applies at every step
	PerStepShape    PolicyShape = "per_step"   // Query.Policies
)

// GetPolicyShape returns [PerStepShape] if q has a policy for each step, and otherwise [StationaryShape].
func (q *Query) GetPolicyShape() PolicyShape {
	if q.Policies != nil {
		return PerStepShape
	}
	return StationaryShape
}

// Includes reports whether a solver that declares shape accepts a query with queryShape.
func (shape PolicyShape) Includes(queryShape PolicyShape) bool {
	return shape == queryShape || cmp.Or(shape, AnyShape) == AnyShape
}

// ListStepPolicies returns the policy of each of the q.Horizon steps: q.Policies, or q.Policy repeated. The policies are not copies.
func (q *Query) ListStepPolicies() []Policy {
	if q.Policies != nil {
		return q.Policies
	}
	return slices.Repeat([]Policy{q.Policy}, q.Horizon)
}

// ListInputPolicies returns q.Policies, or q.Policy alone, or nil if q has no policy. The policies are not copies.
func (q *Query) ListInputPolicies() []Policy {
	if q.Policy != nil {
		return []Policy{q.Policy}
	}
	return q.Policies
}

// HasStochasticPolicy reports whether a policy of q is stochastic.
func (q *Query) HasStochasticPolicy() bool {
	return slices.ContainsFunc(q.ListInputPolicies(), func(pi Policy) bool { return !pi.IsDeterministic() })
}

// validateStepPolicies replaces q.Policies by normalized copies.
func (q *Query) validateStepPolicies() error {
	if q.Policy != nil {
		return errors.New("the query has both Policy and Policies, expected one of them")
	}
	if len(q.Policies) != q.Horizon {
		return fmt.Errorf("policy has %d steps for a horizon of %d", len(q.Policies), q.Horizon)
	}
	normalizedPolicies, maxRescaleError := make([]Policy, q.Horizon), 0.0
	for step, pi := range q.Policies {
		normalizedPolicy, rescaleError, err := Decision{Mixed: pi}.normalizePolicy(q.Model)
		if err != nil {
			return fmt.Errorf("policy[%d]: %w", step, err)
		}
		normalizedPolicies[step] = normalizedPolicy
		maxRescaleError = max(maxRescaleError, rescaleError)
	}
	q.Policies = normalizedPolicies
	q.rescaleError += maxRescaleError
	return nil
}

func (q *Query) appendStepPolicies(b []byte) []byte {
	return jsonnum.AppendArray(jsonnum.AppendKey(b, string(FieldPolicy)), len(q.Policies), func(b []byte, step int) []byte {
		return jsonnum.AppendMatrix(b, q.Policies[step])
	})
}

// DecodeStepPolicies sets q.Policies and returns true if the JSON value raw is an array with three axes, or the empty
// array of a horizon of 0. It does not validate them. An array with two axes is always one matrix of probabilities.
func (q *Query) DecodeStepPolicies(raw []byte) (isPerStep bool, err error) {
	contents := bytes.TrimLeft(raw, "[ \t\r\n")
	axisCount := bytes.Count(raw[:len(raw)-len(contents)], []byte("["))
	if q.Op != OpFiniteHorizonOccupancy || axisCount < 3 && (axisCount != 1 || !bytes.HasPrefix(contents, []byte("]"))) {
		return false, nil
	}
	return true, decodeMember(&q.Policies, FieldPolicy, raw, func(c *jsonnum.Cursor) ([]Policy, error) {
		return jsonnum.ReadSlice(c, func(c *jsonnum.Cursor) (Policy, error) { return c.ReadMatrix() })
	})
}

// addShapeHint adds the accepted shapes to err, the error for an invalid policy with two axes, which may hold the actions of each step.
func addShapeHint(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; an array with two axes is states × actions, and a policy for each step is horizon × states × actions", err)
}
