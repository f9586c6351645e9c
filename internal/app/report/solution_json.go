package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
)

// WriteJSON streams s to w, since s can have millions of states.
func (s *Solution) WriteJSON(w io.Writer) (err error) {
	const flushSize = 1 << 16
	// An error bound is +Inf if nothing is proven, which JSON cannot represent.
	encodeFiniteNumber := func(x float64) []byte { return jsonnum.AppendReal(nil, min(x, math.MaxFloat64)) }
	criterionMember := fmt.Sprintf(`"gamma": %s`, encodeFiniteNumber(s.Model.Gamma()))
	if !s.Model.Criterion().HasGamma() {
		criterionMember = fmt.Sprintf(`"criterion": %q`, s.Model.Criterion())
	}
	buffer := fmt.Appendf(nil, "{\n  %s,\n  \"epsilon\": %s,\n  \"error_bound\": %s,\n  \"seconds\": {\"load\": %s, \"solve\": %s}",
		criterionMember, encodeFiniteNumber(s.Epsilon), encodeFiniteNumber(s.ErrorBound), encodeFiniteNumber(s.LoadDuration.Seconds()), encodeFiniteNumber(s.SolveDuration.Seconds()))
	if s.IsRelative {
		buffer = fmt.Appendf(buffer, ",\n  \"relative_error_bound\": %s", encodeFiniteNumber(s.RelativeBound))
	}
	if s.Model.Sign() < 0 {
		buffer = append(buffer, ",\n  \"costs\": true"...)
	}
	appendMember := func(key string, value any, isPresent bool) {
		if isPresent {
			encodedValue, _ := json.Marshal(value) // strings and finite numbers always encode
			buffer = fmt.Appendf(buffer, ",\n  %q: %s", key, encodedValue)
		}
	}
	appendMember("temperature", s.Model.Temperature(), s.Model.IsRegularized())
	appendMember("regularizer", s.Model.Regularizer(), s.Model.IsRegularized())
	appendMember("horizon", s.Horizon, s.Horizon != nil)
	appendMember("accuracy_limit", s.AccuracyLimit, s.AccuracyLimit != "")
	appendMember("no_occupancy_reason", s.NoOccupancyReason, s.NoOccupancyReason != "")
	appendMember("action_count", s.Model.Actions(), s.arrayHeaders != nil)
	appendMember("arrays", s.arrayHeaders, s.arrayHeaders != nil)
	if s.StartValue != nil && !s.AreValuesOmitted {
		buffer = fmt.Appendf(buffer, ",\n  \"start_value\": %s,\n  \"start_value_error_bound\": %s", jsonnum.AppendValue(nil, normalizeZero(*s.StartValue)), encodeFiniteNumber(s.StartValueErrorBound))
	}
	writeArray := func(key string, length int, appendElement func(buffer []byte, state int) []byte) {
		if length == 0 || s.AreValuesOmitted || slices.ContainsFunc(s.arrayHeaders, func(header arrayHeader) bool { return header.Key == key }) {
			return
		}
		buffer = jsonnum.AppendArray(fmt.Appendf(buffer, ",\n  %q: ", key), length, func(buffer []byte, state int) []byte {
			if len(buffer) > flushSize && err == nil {
				_, err = w.Write(buffer)
				buffer = buffer[:0]
			}
			return appendElement(buffer, state)
		})
	}
	writeArray(s.getValueKey(), len(s.Values), func(buffer []byte, state int) []byte {
		if s.isOutsideFloatRange(state) {
			return append(buffer, s.formatSignificantDigits(state, maxSignificantDigits)...)
		}
		return jsonnum.AppendValue(buffer, normalizeZero(s.Model.Sign()*s.Values[state]))
	})
	for _, v := range s.AuxiliaryVectors {
		writeArray(string(v.Field), len(v.Entries), func(buffer []byte, state int) []byte {
			return jsonnum.AppendValue(buffer, normalizeZero(s.Model.Sign()*v.Entries[state]))
		})
		writeArray("exact_"+string(v.Field), len(v.ExactEntries), func(buffer []byte, state int) []byte {
			return strconv.AppendQuote(buffer, s.formatRational(v.ExactEntries[state]))
		})
	}
	writeArray("policy", len(s.Policy), func(buffer []byte, state int) []byte { return strconv.AppendInt(buffer, int64(s.Policy[state]), 10) })
	writeArray("policy", len(s.StochasticPolicy), func(buffer []byte, state int) []byte { return jsonnum.AppendVector(buffer, s.StochasticPolicy[state]) })
	writeArray("policies", len(s.StochasticPolicies), func(buffer []byte, step int) []byte { return jsonnum.AppendMatrix(buffer, s.StochasticPolicies[step]) })
	writeArray("policies", len(s.Policies), func(buffer []byte, step int) []byte {
		return jsonnum.AppendArray(buffer, s.Model.States(), func(buffer []byte, state int) []byte {
			return strconv.AppendInt(buffer, int64(s.Policies[step][state]), 10)
		})
	})
	writeArray("exact_"+s.getValueKey(), len(s.ExactValues), func(buffer []byte, state int) []byte { return strconv.AppendQuote(buffer, s.formatExactValue(state)) })
	for _, m := range s.listIncludedMatrices() {
		writeArray(string(m.Field), len(m.Rows), func(buffer []byte, state int) []byte {
			return jsonnum.AppendArray(buffer, len(m.Rows[state]), func(buffer []byte, action int) []byte {
				if !s.Model.Available(state, action) {
					return jsonnum.AppendReal(buffer, normalizeZero(m.Rows[state][action]))
				}
				return jsonnum.AppendValue(buffer, normalizeZero(m.Rows[state][action]))
			})
		})
	}
	for _, m := range s.Matrices {
		buffer = fmt.Appendf(buffer, ",\n  \"%s_error_bound\": %s", m.Field, encodeFiniteNumber(m.ErrorBound))
	}
	labels := s.Model.Sparse().Labels
	appendMember("state_names", labels.StateNames, labels.StateNames != nil)
	appendMember("action_names", labels.ActionNames, labels.ActionNames != nil)
	if err == nil {
		_, err = w.Write(append(buffer, "\n}\n"...))
	}
	return err
}
