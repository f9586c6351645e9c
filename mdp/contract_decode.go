package mdp

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// handshakeOptions accept the encodings of other languages: 0.3 for a version,
// 1e5 for a count, and an unboxed string for an array of one op.
var handshakeOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(unmarshalText[string]),
	json.UnmarshalFunc(unmarshalText[Op]),
	json.UnmarshalFromFunc(unmarshalStateCount),
	json.UnmarshalFromFunc(unmarshalUnboxedOp),
)))

func unmarshalText[T ~string](raw []byte, text *T) error {
	*text = T(decodeText(raw))
	return nil
}

// unmarshalStateCount truncates a real number, and clamps it to [MaxStates]. Null leaves count unchanged.
func unmarshalStateCount(decoder *jsontext.Decoder, count *int) error {
	x := float64(*count)
	err := json.UnmarshalDecode(decoder, &x)
	*count = int(min(x, MaxStates))
	return err
}

func unmarshalUnboxedOp(decoder *jsontext.Decoder, ops *[]Op) error {
	if decoder.PeekKind() != '"' {
		return errors.ErrUnsupported // selects the default decoding
	}
	*ops = make([]Op, 1)
	return json.UnmarshalDecode(decoder, &(*ops)[0])
}

// UnmarshalJSON decodes a handshake and applies the defaults of the protocol.
func (c *Contract) UnmarshalJSON(data []byte) error {
	var members jsonnum.Members
	if err := jsonv1.Unmarshal(data, &members); err != nil {
		return err
	}
	data, _ = jsonv1.Marshal(members.FilterProtocolKeys("claims")) // the members are valid JSON

	// The defaults of gamma_min and gamma_max depend on other keys, so the first pass decodes those keys.
	// The second pass restores each explicit 0 or false that WithDefaults replaced.
	type contractFields Contract // has no UnmarshalJSON method
	*c = Contract{}
	for range 2 {
		if err := json.Unmarshal(data, (*contractFields)(c), handshakeOptions); err != nil {
			return err
		}
		c.Accepts = c.Accepts.WithDefaults()
	}
	if a := &c.Accepts; a.Criterion == "" && !InferCriterion(a.GammaMin).IsContraction() && a.GammaMax == defaultGammaMax {
		a.GammaMax = 1 // an explicit default is equivalent to an omitted gamma_max
	}
	if c.Ops == nil {
		c.Ops = []Op{OpSolve}
	}
	var opTolerances map[Op]toleranceFields
	_ = jsonv1.Unmarshal(members.FilterProtocolKeys("claims")["op_claims"], &opTolerances) // absent, or valid as c.OpClaims
	for op, t := range opTolerances {
		c.OpClaims[op] = t.preserveZeros(c.OpClaims[op], c.Claims)
	}
	return nil
}
