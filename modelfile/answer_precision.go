package modelfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// listNumericFields returns the keys of the fields of an answer that have a storage type.
func (r *answerReader) listNumericFields() []string {
	criterion := r.Model.Criterion()
	fields := append([]mdp.Field{criterion.GetValueField(), mdp.FieldQ, mdp.FieldAdvantage, mdp.FieldOccupancy}, criterion.ListAuxiliaryFields()...)
	return xslices.Map(fields, func(field mdp.Field) string { return string(field) })
}

var (
	// float32SpanPattern matches a printed float32 scalar, array or tensor, or the type line of a pandas series.
	float32SpanPattern = regexp.MustCompile(`\b(?:np\.float32\(([^()]*)\)|(?:array|tensor)\(([^()]*)dtype=(?:\w+\.)?float32\b)|\bdtype[=:] ?(?:\w+\.)?float32`)
	realNumberPattern  = regexp.MustCompile(`\d\.|\.\d|\d[eE][-+]?\d`)
)

// scanFloat32Spans records in r whether text has printed float32 numbers, and how many of its numbers are known to be float32.
func (r *answerReader) scanFloat32Spans(text []byte) {
	spans := float32SpanPattern.FindAllSubmatch(text, -1)
	r.answer.Float32 = spans != nil
	switch {
	case len(spans) == 1 && bytes.HasSuffix(bytes.TrimSpace(text), []byte("dtype: float32")):
		r.float32Count = r.States
	case spans != nil && !realNumberPattern.Match(float32SpanPattern.ReplaceAll(text, nil)):
		for _, span := range spans {
			r.float32Count += len(strings.FieldsFunc(string(span[1])+string(span[2]), func(c rune) bool { return strings.ContainsRune("[], \t\r\n", c) }))
		}
	}
}

// markMixedPrecision lists every field as float64 if only some numbers of a text are float32, since the types of the cells are not tracked.
func (r *answerReader) markMixedPrecision() {
	if r.answer.Float32 && r.float32Count < r.parsedNumberCount {
		r.answer.Float64Fields = r.listNumericFields()
	}
}

// readPrecisionKeys reads the keys "precision" and "float64_fields" of a JSON answer.
func (r *answerReader) readPrecisionKeys(members map[string]any) error {
	r.answer.Float32 = members["precision"] == "float32"
	fields := members["float64_fields"]
	if fields == nil {
		return nil
	}
	_, isList := fields.([]any)
	r.answer.Float64Fields = listLabels(fields)
	if !isList || !allSatisfy(r.answer.Float64Fields, func(field string) bool { return slices.Contains(r.listNumericFields(), field) }) {
		return fmt.Errorf(`"float64_fields" is %.60v, expected a list of any of %q`, fmt.Sprint(fields), r.listNumericFields())
	}
	return nil
}
