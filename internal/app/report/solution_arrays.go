package report

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
)

// An arrayHeader describes one array that [Solution.WriteArrays] has written.
type arrayHeader struct {
	Key   string `json:"key"`
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
}

// WriteArrays writes the arrays of s to w consecutively, in row-major order and the host's byte order.
// [Solution.WriteJSON] then writes their headers instead of their elements.
func (s *Solution) WriteArrays(w io.Writer) error {
	s.arrayHeaders = []arrayHeader{}
	if s.AreValuesOmitted {
		return nil
	}
	m, writer := s.Model, bufio.NewWriterSize(w, 1<<18)
	addHeader := func(key, elementType string, shape ...int) {
		s.arrayHeaders = append(s.arrayHeaders, arrayHeader{key, elementType, shape})
	}
	var buffer [8]byte // Flush returns the error of any write
	writeFloats := func(elements []float64, sign float64) {
		for _, x := range elements {
			_, _ = writer.Write(binary.NativeEndian.AppendUint64(buffer[:0], math.Float64bits(normalizeZero(sign*x))))
		}
	}
	addHeader(s.getValueKey(), "float64", m.States())
	writeFloats(s.Values, m.Sign())
	for _, v := range s.AuxiliaryVectors {
		addHeader(string(v.Field), "float64", m.States())
		writeFloats(v.Entries, m.Sign())
	}
	if len(s.Policy) > 0 {
		addHeader("policy", "int32", m.States())
		for _, action := range s.Policy {
			_, _ = writer.Write(binary.NativeEndian.AppendUint32(buffer[:0], uint32(action)))
		}
	}
	if s.Policies != nil {
		addHeader("policies", "int32", len(s.Policies), m.States())
		for _, actions := range s.Policies {
			_ = binary.Write(writer, binary.NativeEndian, actions)
		}
	}
	writeMatrix := func(rows [][]float64) {
		for _, row := range rows {
			writeFloats(row, 1)
		}
	}
	if s.StochasticPolicy != nil {
		addHeader("policy", "float64", m.States(), m.Actions())
		writeMatrix(s.StochasticPolicy)
	}
	if s.StochasticPolicies != nil {
		addHeader("policies", "float64", len(s.StochasticPolicies), m.States(), m.Actions())
		for _, policy := range s.StochasticPolicies {
			writeMatrix(policy)
		}
	}
	for _, matrix := range s.listIncludedMatrices() {
		addHeader(string(matrix.Field), "float64", m.States(), m.Actions())
		writeMatrix(matrix.Rows)
	}
	return writer.Flush()
}
