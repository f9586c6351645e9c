package mdp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A Field is the JSON key of an input of a [Query] or an output of an [Answer].
type Field string

// FormatEntryName returns the name of one entry of field: "value" for [FieldValues], and otherwise the key.
func (field Field) FormatEntryName() string {
	if field == FieldValues {
		return "value"
	}
	return string(field)
}

// A Presence specifies whether a query or an answer must have a field.
type Presence int

// The values of Presence.
const (
	Unused Presence = iota
	Optional
	Alternative // at least one of the op's alternative outputs is required
	Required
)

// An Axis specifies how the entries of a field are indexed.
type Axis int

// The values of Axis.
const (
	Scalar Axis = iota
	PerState
	PerStateAction
	PerStep       // one entry for each step of the horizon, or of each episode
	PerStepColumn // as the matrices of a Rollout
)

// A FieldKind specifies the meaning of the numbers in an input.
type FieldKind int

// The values of FieldKind.
const (
	KindValue       FieldKind = iota // in the unit of the rewards; 0 in a terminal state
	KindProbability                  // a distribution over the last axis
	KindStepCount                    // a number of Bellman backups
	KindParameter                    // any other real number
)

// An Input describes one field of a [Query] for JSON encoding, validation, cloning, generation,
// state remapping, shrinking and display.
type Input struct {
	Field Field
	Axis  Axis
	Kind  FieldKind

	// Min and Max bound a scalar input. Generated cases draw its value from Samples.
	Min, Max float64
	Samples  []float64

	getPointer func(*Query) any // returns a pointer to the struct field
}

// Vector returns a pointer to the field of q. input.Axis must be [PerState].
func (input Input) Vector(q *Query) *[]float64 { return input.getPointer(q).(*[]float64) }

// Scalar returns the field of q. input.Axis must be [Scalar].
func (input Input) Scalar(q *Query) float64 {
	return reflect.ValueOf(input.getPointer(q)).Elem().Convert(reflect.TypeFor[float64]()).Float()
}

// SetScalar sets the field of q to x, which it truncates for an integer field. input.Axis must be [Scalar].
func (input Input) SetScalar(q *Query, x float64) {
	field := reflect.ValueOf(input.getPointer(q)).Elem()
	field.Set(reflect.ValueOf(x).Convert(field.Type()))
}

// An Output describes one field of an [Answer] for JSON encoding, cloning and validation.
type Output struct {
	Field Field
	Axis  Axis

	getPointer func(*Answer) any // returns a pointer to the struct field
}

// Pointer returns a pointer to the field of a.
func (output Output) Pointer(a *Answer) any { return output.getPointer(a) }

// appendField appends the JSON member with the key field and the value *pointer.
// It omits a zero value unless the value is a number.
func appendField(b []byte, field Field, pointer any) []byte {
	if value := reflect.ValueOf(pointer).Elem(); value.IsZero() && !value.CanInt() && !value.CanFloat() {
		return b
	}
	b = jsonnum.AppendKey(b, string(field))
	switch p := pointer.(type) {
	case *float64:
		return jsonnum.AppendReal(b, *p)
	case **float64:
		return jsonnum.AppendReal(b, **p)
	case *[]float64:
		return jsonnum.AppendVector(b, *p)
	case *[][]float64:
		return jsonnum.AppendMatrix(b, *p)
	case *Decision:
		return p.appendJSON(b)
	case *[]Decision:
		return jsonnum.AppendArray(b, len(*p), func(b []byte, t int) []byte { return (*p)[t].appendJSON(b) })
	}
	encodedValue, _ := json.Marshal(pointer) // integers, booleans and strings always encode
	return append(b, encodedValue...)
}

// decodeField decodes raw into *pointer. It leaves *pointer zero if raw is empty, null or invalid.
func decodeField(field Field, raw []byte, pointer any) error {
	switch p := pointer.(type) {
	case *int:
		return decodeMember(p, field, raw, (*jsonnum.Cursor).ReadIndex)
	case *float64:
		return decodeMember(p, field, raw, (*jsonnum.Cursor).ReadNumber)
	case **float64:
		return decodeMember(p, field, raw, readSingleNumber)
	case *[]float64:
		return decodeMember(p, field, raw, (*jsonnum.Cursor).ReadVector)
	case *[][]float64:
		return decodeMember(p, field, raw, (*jsonnum.Cursor).ReadMatrix)
	case *[][]int:
		return decodeMember(p, field, raw, readIndexRows)
	case *Decision:
		return decodeMember(p, field, raw, readDecision)
	}
	return decodeMember(pointer.(*[]Decision), field, raw, readDecisions)
}

func decodeMember[T any](destination *T, field Field, raw []byte, readValue func(*jsonnum.Cursor) (T, error)) error {
	value, err := jsonnum.ReadMember(string(field), raw, readValue)
	if err == nil {
		*destination = value
	}
	return err
}

// readSingleNumber reads a number, or an array of one number, which is how R encodes a scalar.
func readSingleNumber(c *jsonnum.Cursor) (*float64, error) {
	v, err := c.ReadVector()
	if err != nil {
		return nil, err
	}
	if len(v) != 1 {
		return nil, fmt.Errorf("expected one number, found %d", len(v))
	}
	return &v[0], nil
}

func readIndexRows(c *jsonnum.Cursor) ([][]int, error) {
	return jsonnum.ReadSlice(c, func(c *jsonnum.Cursor) ([]int, error) { return jsonnum.ReadSlice(c, (*jsonnum.Cursor).ReadIndex) })
}

// cloneField replaces *pointer by a deep copy.
func cloneField(pointer any) {
	switch p := pointer.(type) {
	case **float64:
		if *p != nil {
			*p = new(**p)
		}
	case *[]float64:
		*p = slices.Clone(*p)
	case *[][]float64:
		*p = cloneRows(*p)
	case *[][]int:
		*p = cloneRows(*p)
	case *Decision:
		*p = p.clone()
	case *[]Decision:
		if *p != nil {
			*p = xslices.Map(*p, Decision.clone)
		}
	}
}

func cloneRows[T any](rows [][]T) [][]T {
	if rows == nil {
		return nil
	}
	return xslices.Map(rows, slices.Clone[[]T])
}
