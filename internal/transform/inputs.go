package transform

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// An InputSource generates each kind of input of a query for one model.
type InputSource struct {
	IncludeOptional      func() bool
	Policy               func() mdp.Policy
	Values, Distribution func() []float64
	Scalar               func(input mdp.Input) float64
}

// NewQuery returns a query of op on m with inputs from source: first the arrays, and then the scalars.
func NewQuery(op mdp.Op, m *mdp.Model, source InputSource) *mdp.Query {
	q := &mdp.Query{Op: op, Model: m}
	for _, input := range op.Inputs() {
		switch {
		case input.Axis == mdp.Scalar || op.Input(input.Field) == mdp.Optional && !source.IncludeOptional():
		case input.Axis == mdp.PerStateAction:
			q.Policy = source.Policy()
		case input.Kind == mdp.KindProbability:
			*input.Vector(q) = source.Distribution()
		default:
			*input.Vector(q) = source.Values()
		}
	}
	for _, input := range op.Inputs() {
		if input.Axis == mdp.Scalar {
			input.SetScalar(q, source.Scalar(input))
		}
	}
	return q
}

// RestrictInputs returns q without the inputs that accepts excludes: its terminal values become 0, and a backup of
// a policy becomes an optimality backup. It does not modify q.
func RestrictInputs(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	restrictedQuery := *q
	if q.TerminalValues != nil && !accepts.WithDefaults().TerminalValues {
		restrictedQuery.TerminalValues = make([]float64, len(q.TerminalValues))
	}
	if !accepts.HasPolicyInput(q.Op) {
		restrictedQuery.Policy = nil
	}
	return &restrictedQuery
}

// RemapInputs replaces the per-state inputs of q, so that state s has those of originalStates[s]. An index
// after the last state of q.Model is a new terminal state, with value 0 and action 0. If an index is repeated,
// only its first copy keeps its probability. RemapInputs neither changes q.Model nor normalizes a distribution.
func RemapInputs(q *mdp.Query, originalStates []int) {
	for _, input := range q.Op.Inputs() {
		if input.Axis != mdp.PerState || *input.Vector(q) == nil {
			continue
		}
		originalVector := slices.Clone(*input.Vector(q))
		*input.Vector(q) = xslices.Map(originalStates, func(originalState int) float64 {
			entry := xslices.GetOrZero(originalVector, originalState)
			if input.Kind == mdp.KindProbability && originalState < len(originalVector) {
				originalVector[originalState] = 0
			}
			return entry
		})
	}
	remapPolicy := func(pi mdp.Policy) mdp.Policy {
		return xslices.Map(originalStates, func(originalState int) []float64 {
			if originalState >= len(pi) {
				return xslices.PadWithZeros([]float64{1}, q.Model.Actions())
			}
			return slices.Clone(pi[originalState])
		})
	}
	if q.Policy != nil {
		q.Policy = remapPolicy(q.Policy)
	}
	if q.Policies != nil {
		q.Policies = xslices.Map(q.Policies, remapPolicy)
	}
}

// RepeatPolicy returns a shallow copy of q, a query of finite_horizon_occupancy, with a policy for each step.
func RepeatPolicy(q *mdp.Query) *mdp.Query {
	perStepQuery := *q
	perStepQuery.Policy = nil
	perStepQuery.Policies = q.ListStepPolicies()
	return &perStepQuery
}

// AdaptPolicyShape returns [RepeatPolicy] of q if accepts requires a policy for each step of q, and otherwise q.
func AdaptPolicyShape(q *mdp.Query, accepts mdp.Accepts) *mdp.Query {
	if q.Op == mdp.OpFiniteHorizonOccupancy && accepts.PolicyShape == mdp.PerStepShape {
		return RepeatPolicy(q)
	}
	return q
}
