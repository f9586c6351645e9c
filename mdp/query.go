package mdp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// MaxHorizon is the maximum value of [Query.Horizon].
const MaxHorizon = 100_000

// A Query is one request to a solver.
type Query struct {
	Op             Op
	Model          *Model
	Policy         Policy    // evaluate, occupancy, finite_horizon_occupancy; optional for backup
	Values         []float64 // backup, greedy
	Start          []float64 // occupancy, lp, finite_horizon_occupancy
	Horizon        int       // finite_horizon, finite_horizon_occupancy
	TerminalValues []float64 // finite_horizon

	// Policies replaces Policy in a query of finite_horizon_occupancy that has a policy for each step, step 0 first.
	// [Query.ListStepPolicies] reads either field.
	Policies []Policy

	// Experience replaces all of the inputs above, including Model, unless Op.HasModel().
	Experience Experience

	// PolicyFractions holds the rational values of the entries of Policy that were written
	// as fractions; see [Fractions]. It is not serialized.
	PolicyFractions [][]*big.Rat

	rescaleError   float64 // |sum − 1| of the policy and the start before normalization
	unscaledPolicy Policy  // Policy before normalization; nil if no row was rescaled
}

// The fields of a query. FieldPolicy and FieldValues are also fields of an answer.
const (
	FieldPolicy         Field = "policy"
	FieldValues         Field = "values"
	FieldStart          Field = "start"
	FieldHorizon        Field = "horizon"
	FieldTerminalValues Field = "terminal_values"
)

var inputFields = []Input{
	{Field: FieldPolicy, Axis: PerStateAction, Kind: KindProbability, getPointer: func(q *Query) any { return (*[][]float64)(&q.Policy) }},
	{Field: FieldValues, Axis: PerState, Kind: KindValue, getPointer: func(q *Query) any { return &q.Values }},
	{Field: FieldStart, Axis: PerState, Kind: KindProbability, getPointer: func(q *Query) any { return &q.Start }},
	{
		Field: FieldHorizon, Axis: Scalar, Kind: KindStepCount, getPointer: func(q *Query) any { return &q.Horizon },
		Max: MaxHorizon, Samples: []float64{1, 2, 2, 3, 3, 4, 5, 8, 13, 40, 70, 130, 300, 1100},
	},
	{Field: FieldTerminalValues, Axis: PerState, Kind: KindValue, getPointer: func(q *Query) any { return &q.TerminalValues }},
}

// Vectors returns each non-nil per-state input of q whose Kind is kind. The slices are not copies.
func (q *Query) Vectors(kind FieldKind) (vectors [][]float64) {
	for _, input := range inputFields {
		if input.Axis == PerState && input.Kind == kind && *input.Vector(q) != nil {
			vectors = append(vectors, *input.Vector(q))
		}
	}
	return vectors
}

// RescaleError bounds |sum − 1| of the distributions of a valid query before they were normalized.
// A solver that does not normalize them can have this relative error.
func (q *Query) RescaleError() float64 { return q.Model.stats.RescaleError + q.rescaleError }

// SetPolicy validates d against q.Model, and stores it in q.Policy.
func (q *Query) SetPolicy(d Decision) error {
	pi, rescaleError, err := d.normalizePolicy(q.Model)
	q.Policy = pi
	q.rescaleError += rescaleError
	if rescaleError > 0 {
		q.unscaledPolicy = q.Model.NewMatrix(0)
		for s, row := range d.Mixed {
			err = errors.Join(err, copyPolicyRow(q.Model, s, q.unscaledPolicy[s], row))
		}
	}
	return err
}

// UnscaledPolicyRow returns Policy[state] as it was before [Query.SetPolicy] normalized it.
func (q *Query) UnscaledPolicyRow(state int) []float64 {
	// The caller may have replaced q.Policy since SetPolicy.
	if state < len(q.unscaledPolicy) && isNormalizationOf(q.Policy[state], q.unscaledPolicy[state]) {
		return q.unscaledPolicy[state]
	}
	return q.Policy[state]
}

// Validate returns an error unless q has valid inputs for q.Op. It replaces q.Policy and q.Start by normalized copies.
func (q *Query) Validate() error {
	if err := q.Op.validate(); err != nil {
		return err
	}
	if !q.Op.HasModel() {
		return q.validateExperience()
	}
	if q.Model == nil {
		return errors.New(`"model" is missing`)
	}
	if !q.Op.Supports(q.Model.Criterion()) {
		return fmt.Errorf("the op %s is not defined for the %s criterion", q.Op, q.Model.Criterion())
	}
	if err := q.checkRegularization(); err != nil {
		return err
	}
	if q.Op.Input(FieldPolicy) == Unused {
		q.Policy = nil
	}
	if q.Policies != nil && q.Op != OpFiniteHorizonOccupancy {
		return fmt.Errorf("the op %s does not take a policy for each step", q.Op)
	}
	return cmp.Or(errors.Join(xslices.Map(q.Op.Inputs(), q.validateInput)...), q.validatePolicyFractions())
}

// validatePolicyFractions returns an error for a positive probability that is 0 in float64, since the oracle reads the support of q.Policy.
func (q *Query) validatePolicyFractions() error {
	for s, fractions := range q.PolicyFractions {
		for a, fraction := range fractions {
			if fraction != nil && fraction.Sign() > 0 && jsonnum.NewNumber(fraction).Float == 0 {
				return fmt.Errorf("policy[%d][%d] is a positive fraction below the range of float64", s, a)
			}
		}
	}
	return nil
}

func (q *Query) validateInput(input Input) error {
	switch {
	case input.Axis == Scalar:
		if x := input.Scalar(q); !(x >= input.Min && x <= input.Max) {
			return fmt.Errorf("%s %.15g is outside the range [%.15g, %.15g]", input.Field, x, input.Min, input.Max)
		}
	case input.Axis == PerState && input.Kind == KindProbability:
		normalizedStart, rescaleError, err := normalizeStart(*input.Vector(q), q.Model.States())
		*input.Vector(q) = normalizedStart
		q.rescaleError += rescaleError
		return err
	case input.Axis == PerState:
		return validateValues(input.Field, *input.Vector(q), q.Model.States())
	case q.Policies != nil:
		return q.validateStepPolicies()
	case q.Policy != nil || q.Op.Input(input.Field) == Required:
		return q.SetPolicy(Decision{Mixed: q.Policy})
	}
	return nil
}

func validateValues(field Field, v []float64, stateCount int) error {
	if len(v) != stateCount {
		return fmt.Errorf("%s has %d entries for %d states", field, len(v), stateCount)
	}
	for s, x := range v {
		if !(math.Abs(x) <= maxValue) {
			return fmt.Errorf("%s[%d] is %v, expected a magnitude of at most %g", field, s, x, maxValue)
		}
	}
	return nil
}

// Clone returns a deep copy of q.
func (q *Query) Clone() *Query {
	clone := *q
	if !q.Op.HasModel() {
		clone.Experience = q.Experience.clone()
		return &clone
	}
	clone.Model = q.Model.clone()
	for _, input := range inputFields {
		cloneField(input.getPointer(&clone))
	}
	if q.Policies != nil {
		clone.Policies = xslices.Map(q.Policies, func(pi Policy) Policy { return cloneRows(pi) })
	}
	return &clone
}

// MarshalJSON encodes q in the fixture format, with the fractions of its model.
func (q *Query) MarshalJSON() ([]byte, error) {
	return q.encodeJSON(encodeOptions{useLongForm: q.Op.HasModel() && q.Model.HasOutcomes(), includeOracleKeys: true}), nil
}

// MarshalRequest encodes q as a request of docs/protocol.md, without the id, in the form that accepts declares.
func (q *Query) MarshalRequest(accepts Accepts) []byte {
	return q.encodeJSON(encodeOptions{useLongForm: accepts.UsesLongForm(), usePackedForm: accepts.PackedTransitions})
}

func (q *Query) encodeJSON(options encodeOptions) []byte {
	if !q.Op.HasModel() {
		return q.encodeExperience()
	}
	b := appendField(append(make([]byte, 0, 512), '{'), "op", &q.Op)
	b = q.Model.appendJSON(jsonnum.AppendKey(b, "model"), options)
	for _, input := range q.Op.Inputs() {
		b = appendField(b, input.Field, input.getPointer(q))
	}
	if q.Policies != nil {
		b = q.appendStepPolicies(b)
	}
	return append(b, '}')
}

// UnmarshalJSON decodes and validates a request. The policy may be an array of actions,
// and the start distribution defaults to that of the model.
func (q *Query) UnmarshalJSON(data []byte) error {
	var members jsonnum.Members
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	*q = Query{}
	if raw := members.GetFold("op"); raw != nil && json.Unmarshal(raw, &q.Op) != nil {
		return fmt.Errorf("op: expected a string, found %.40s", raw)
	}
	if !q.Op.HasModel() {
		return q.decodeExperience(data)
	}
	raw := members.GetFold("model")
	if isAbsent(raw) {
		return q.Validate()
	}
	q.Model = new(Model)
	if err := q.Model.UnmarshalJSON(raw); err != nil {
		return err
	}
	q.Model.sparse.NegatedCosts = false // the values of a request are always rewards
	errs := xslices.Map(q.Op.Inputs(), func(input Input) error { return q.decodeInput(input, members.GetFold(string(input.Field))) })
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if q.Start == nil && q.Op.Input(FieldStart) != Unused {
		q.Start = q.Model.sparse.Start
	}
	return q.Validate()
}

func (q *Query) decodeInput(input Input, raw []byte) error {
	if input.Axis == Scalar && isAbsent(raw) {
		return fmt.Errorf("%q is missing", input.Field)
	}
	if input.Field != FieldPolicy {
		return decodeField(input.Field, raw, input.getPointer(q))
	}
	if isPerStep, err := q.DecodeStepPolicies(raw); isPerStep {
		return err
	}
	var policy Decision
	if err := decodeField(input.Field, raw, &policy); err != nil || policy.IsZero() {
		return err
	}
	if q.Op == OpFiniteHorizonOccupancy && policy.Mixed != nil {
		return addShapeHint(q.SetPolicy(policy))
	}
	return q.SetPolicy(policy)
}

func isAbsent(raw []byte) bool { return raw == nil || string(raw) == "null" }
