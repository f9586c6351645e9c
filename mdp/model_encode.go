package mdp

import (
	"fmt"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// MarshalJSON encodes m in the model format of docs/formats.md.
func (m *Model) MarshalJSON() ([]byte, error) {
	return m.appendJSON(nil, encodeOptions{useLongForm: m.HasOutcomes(), includeOracleKeys: true, includeCosts: true}), nil
}

// encodeOptions select the optional parts of the JSON encoding of a model.
type encodeOptions struct {
	useLongForm       bool // each outcome includes its reward and its terminated flag
	includeOracleKeys bool // the fractions and relative_bounds, which a request to a solver omits
	includeCosts      bool // negated_costs, which no request or fixture has
	usePackedForm     bool // a large model has "packed_transitions" instead of "transitions"
}

func (m *Model) appendJSON(b []byte, options encodeOptions) []byte {
	p := &m.sparse
	appendRows := func(b []byte, appendRow func(b []byte, row int) []byte) []byte {
		return jsonnum.AppendArray(b, p.States, func(b []byte, s int) []byte {
			return jsonnum.AppendArray(b, p.Actions, func(b []byte, a int) []byte {
				if !m.Available(s, a) {
					return append(b, "null"...)
				}
				return appendRow(b, s*p.Actions+a)
			})
		})
	}
	b = append(b, '{')
	if version := m.GetFormatVersion(); version > 1 {
		b = appendField(b, "format", &version)
		// A reader of format 1 ignores "format" in a model, but rejects a "model" that is not an object.
		// Without gamma it rejects the model of a fixture in any case.
		if options.includeCosts || options.includeOracleKeys && m.criterion.HasGamma() {
			b = fmt.Appendf(b, `,"model":"format %d"`, version)
		}
	}
	if m.criterion.HasGamma() {
		b = appendField(b, "gamma", &p.Gamma)
	} else {
		b = appendField(b, "criterion", &m.criterion)
	}
	if m.IsRegularized() {
		b = appendField(appendField(b, "temperature", &p.Temperature), "regularizer", &p.Regularizer)
	}
	b = appendField(b, "objective", &p.Objective)
	b = fmt.Appendf(b, `,"states":%d,"actions":%d`, p.States, p.Actions)
	if options.usePackedForm && len(p.Next) >= minPackedOutcomeCount {
		b = p.appendPackedTransitions(jsonnum.AppendKey(b, "packed_transitions"))
	} else {
		b = appendRows(jsonnum.AppendKey(b, "transitions"), func(b []byte, row int) []byte {
			start, end := int(p.RowStart[row]), int(p.RowStart[row+1])
			return jsonnum.AppendArray(b, end-start, func(b []byte, i int) []byte { return p.appendOutcome(b, row, start+i, options.useLongForm) })
		})
	}
	b = appendRows(jsonnum.AppendKey(b, "rewards"), func(b []byte, row int) []byte { return jsonnum.AppendReal(b, p.Reward[row]) })
	b = appendField(b, "start", &p.Start)
	b = appendField(b, "state_names", &p.StateNames)
	b = appendField(b, "action_names", &p.ActionNames)
	if options.includeCosts {
		b = appendField(b, "negated_costs", &p.NegatedCosts)
	}
	if options.includeOracleKeys {
		b = appendField(b, "relative_bounds", &p.RelativeBounds)
		b = appendField(b, "unscaled_probabilities", &p.Fractions.UnscaledProb)
		for key, texts := range p.Fractions.All() {
			b = appendField(b, Field(key), &texts)
		}
	}
	return append(b, '}')
}

func (p *Sparse) appendOutcome(b []byte, row, entryIndex int, useLongForm bool) []byte {
	b = strconv.AppendInt(append(b, '['), int64(p.Next[entryIndex]), 10)
	b = jsonnum.AppendReal(append(b, ','), p.Prob[entryIndex])
	if useLongForm {
		b = jsonnum.AppendReal(append(b, ','), p.getEntryReward(row, entryIndex))
		b = strconv.AppendBool(append(b, ','), xslices.GetOrZero(p.Terminated, entryIndex))
	}
	return append(b, ']')
}

// GetFormatVersion returns the lowest version of the file formats that can represent m.
func (m *Model) GetFormatVersion() int {
	if m.criterion.HasGamma() && !m.IsRegularized() {
		return 1
	}
	return 2
}

// CheckFormatVersion returns an error unless version, the key "format" of a model, is supported.
func CheckFormatVersion(version float64) error {
	if version != 1 && version != 2 {
		return fmt.Errorf("the model has format %v, but the supported format versions are 1 and 2", version)
	}
	return nil
}
