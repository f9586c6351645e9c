package mdp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A Status is the completion status that a solver reports with an answer. The empty Status is equivalent to [OK].
type Status string

// The statuses of the protocol.
const (
	OK           Status = "ok"
	NotConverged Status = "not_converged"
	Suspect      Status = "suspect" // the answer may be misread, so if it is incorrect, it is an error
	Declined     Status = "unsupported"
	Errored      Status = "error"
)

// An Answer is a solver's reply to a [Query]. It is not validated: the oracle
// checks lengths and NaN. The matrices are states × actions.
type Answer struct {
	Status  Status
	Message string

	Values     []float64
	Gain, Bias []float64 // replace Values under [CriterionAverage]; a single gain applies to every state
	Policy     Decision
	Q          [][]float64
	Advantage  [][]float64
	Occupancy  [][]float64
	Objective  *float64   // lp
	Policies   []Decision // finite_horizon: Policies[t] is the policy at step t
	Actions    [][]int    // learn: the actions that were taken in each episode

	Advantages, Returns [][]float64 // estimate: steps × columns

	decodeErrors map[Field]error
}

// The fields that only an answer has.
const (
	FieldQ         Field = "q"
	FieldAdvantage Field = "advantage"
	FieldOccupancy Field = "occupancy"
	FieldObjective Field = "objective"
	FieldPolicies  Field = "policies"

	FieldAdvantages Field = "advantages"
	FieldReturns    Field = "returns"
	FieldActions    Field = "actions"
)

var outputFields = []Output{
	{FieldValues, PerState, func(a *Answer) any { return &a.Values }},
	{FieldGain, PerState, func(a *Answer) any { return &a.Gain }},
	{FieldBias, PerState, func(a *Answer) any { return &a.Bias }},
	{FieldPolicy, PerStateAction, func(a *Answer) any { return &a.Policy }},
	{FieldQ, PerStateAction, func(a *Answer) any { return &a.Q }},
	{FieldAdvantage, PerStateAction, func(a *Answer) any { return &a.Advantage }},
	{FieldOccupancy, PerStateAction, func(a *Answer) any { return &a.Occupancy }},
	{FieldObjective, Scalar, func(a *Answer) any { return &a.Objective }},
	{FieldPolicies, PerStep, func(a *Answer) any { return &a.Policies }},
	{FieldAdvantages, PerStepColumn, func(a *Answer) any { return &a.Advantages }},
	{FieldReturns, PerStepColumn, func(a *Answer) any { return &a.Returns }},
	{FieldActions, PerStep, func(a *Answer) any { return &a.Actions }},
}

// Outputs returns the output fields of all ops.
func Outputs() []Output { return slices.Clone(outputFields) }

// Output returns the presence of field in an answer to q. Unlike [Op.Output], it depends on the criterion of q.Model.
func (q *Query) Output(field Field) Presence {
	switch {
	case q.Model == nil || q.Model.criterion.HasActionValues() || field == FieldPolicy:
		return q.Op.Output(field)
	case field == q.Model.criterion.GetValueField():
		return Required
	case slices.Contains(q.Model.criterion.findSpec().outputs, field):
		return Optional
	}
	return Unused
}

// Outputs returns the fields that an answer to q can have, in JSON order.
func (q *Query) Outputs() []Output {
	return slices.DeleteFunc(Outputs(), func(output Output) bool { return q.Output(output.Field) == Unused })
}

// Vector returns a pointer to field in a, or nil unless field has one number for each state.
func (a *Answer) Vector(field Field) *[]float64 {
	for _, output := range outputFields {
		if output.Field == field && output.Axis == PerState {
			return output.getPointer(a).(*[]float64)
		}
	}
	return nil
}

// GetValues returns the field of a that holds the values under the criterion of m, such as the gain.
// Under [Criterion.HasPerStepValues], a single value is repeated for each state of m.
func (a *Answer) GetValues(m *Model) []float64 {
	values := *a.Vector(m.criterion.GetValueField())
	if len(values) == 1 && m.criterion.HasPerStepValues() {
		return slices.Repeat(values, m.States())
	}
	return values
}

// primaryReplyKeys are the keys that mark an object as a reply of the protocol.
var primaryReplyKeys = append(xslices.Map(criterionNames, func(criterion Criterion) string { return string(criterion.GetValueField()) }), "policy", "occupancy")

// DecodeError returns the error, if any, from decoding field in a JSON reply.
// The error fails the answer only if the oracle checks field.
func (a *Answer) DecodeError(field Field) error { return a.decodeErrors[field] }

// Clone returns a deep copy of a, or nil if a is nil.
func (a *Answer) Clone() *Answer {
	if a == nil {
		return nil
	}
	clone := *a
	for _, output := range outputFields {
		cloneField(output.getPointer(&clone))
	}
	return &clone
}

// MarshalJSON encodes a as a reply of docs/protocol.md, without the id.
func (a *Answer) MarshalJSON() ([]byte, error) {
	b := appendField(append(make([]byte, 0, 256), '{'), "status", &a.Status)
	b = appendField(b, "message", &a.Message)
	for _, output := range outputFields {
		b = appendField(b, output.Field, output.getPointer(a))
	}
	return append(b, '}'), nil
}

// UnmarshalJSON decodes a reply. It fails only if data is not a JSON object; see
// [Answer.DecodeError] for members of the wrong type.
func (a *Answer) UnmarshalJSON(data []byte) error {
	var members jsonnum.Members
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	reply := members.FilterProtocolKeys(primaryReplyKeys...)
	*a = Answer{Status: decodeStatus(members), Message: decodeText(members.GetFold("message"))}
	for _, output := range outputFields {
		if err := decodeField(output.Field, reply[string(output.Field)], output.getPointer(a)); err != nil {
			if a.decodeErrors == nil {
				a.decodeErrors = map[Field]error{}
			}
			a.decodeErrors[output.Field] = err
		}
	}
	return nil
}

// decodeStatus accepts the key "Status" for "status" only if its value is a status of the protocol,
// because libraries use that key for library-specific statuses.
func decodeStatus(members jsonnum.Members) Status {
	status := Status(decodeText(members.GetFold("status")))
	if members["status"] == nil && !slices.Contains([]Status{NotConverged, Declined, Errored}, status) {
		return ""
	}
	return status
}

// decodeText converts any JSON value to a string, which is empty if raw is empty or null.
// It joins the elements of an array, because R encodes a string as an array.
func decodeText(raw []byte) string {
	var value any
	if len(raw) == 0 || json.Unmarshal(raw, &value) != nil || value == nil {
		return ""
	}
	if elements, isArray := value.([]any); isArray {
		return strings.TrimSuffix(fmt.Sprintln(elements...), "\n")
	}
	return fmt.Sprint(value)
}
