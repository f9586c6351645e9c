package oracle

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// A Measurement is the error of one field of an answer at its worst entry, with its limit.
type Measurement struct {
	Error float64
	Limit

	State int // of the worst entry, for values, Q and a policy; it is not serialized
}

// String formats m as "3e-07, of at most 1e-06 (+ 3e-12 for rounding)".
func (m Measurement) String() string {
	if math.IsInf(m.Bound, 1) {
		return formatError(m.Error) + ", not judged"
	}
	return fmt.Sprintf("%s, of %v", formatError(m.Error), m.Limit)
}

// MarshalJSON writes the keys error, bound and allowance. An unbounded number is the string "Infinity".
func (m Measurement) MarshalJSON() ([]byte, error) {
	encodeNumber := func(x float64) []byte {
		if !(x < unboundedError) {
			return []byte(`"Infinity"`)
		}
		return jsonnum.AppendReal(nil, x)
	}
	return fmt.Appendf(nil, `{"error":%s,"bound":%s,"allowance":%s}`, encodeNumber(m.Error), encodeNumber(m.Bound), encodeNumber(m.Allowance)), nil
}

// UnmarshalJSON reads the output of [Measurement.MarshalJSON].
func (m *Measurement) UnmarshalJSON(data []byte) error {
	var members jsonnum.Members
	err := json.Unmarshal(data, &members)
	for key, destination := range map[string]*float64{"error": &m.Error, "bound": &m.Bound, "allowance": &m.Allowance} {
		number, memberErr := jsonnum.ReadMember(key, members[key], (*jsonnum.Cursor).ReadNumber)
		*destination = number
		err = errors.Join(err, memberErr)
	}
	return err
}
