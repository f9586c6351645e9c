package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Measurement holds the fields that package calibrate adds to the record of its last run.
type Measurement struct {
	Suggestion *Suggestion `json:"suggested"`       // nil if no tolerance explains the errors
	Cause      string      `json:"cause,omitempty"` // of the largest errors within the suggested claims
	Growth     Growth      `json:"growth"`
}

// A Suggestion holds the handshake keys that the solver was measured to satisfy.
type Suggestion struct {
	Claims   mdp.Claims            `json:"claims"`
	OpClaims map[mdp.Op]mdp.Claims `json:"op_claims,omitempty"`
	Accepts  mdp.Accepts           `json:"accepts"`

	changedKeys map[string]any // the keys of Accepts that differ from the solver's handshake
}

// NewSuggestion returns the suggestion of the contract c, for a solver that sent handshake.
func NewSuggestion(c, handshake mdp.Contract) *Suggestion {
	s := &Suggestion{c.Claims, maps.Clone(c.OpClaims), c.Accepts, map[string]any{}}
	maps.DeleteFunc(s.OpClaims, func(op mdp.Op, _ mdp.Claims) bool { return handshake.OpClaims == nil && c.GetClaims(op) == c.Claims })
	for key, limits := range map[string][2]any{
		"gamma_min":       {c.Accepts.GammaMin, handshake.Accepts.GammaMin},
		"gamma_max":       {c.Accepts.GammaMax, handshake.Accepts.GammaMax},
		"max_reward":      {c.Accepts.MaxReward, handshake.Accepts.MaxReward},
		"max_states":      {c.Accepts.MaxStates, handshake.Accepts.MaxStates},
		"chain_structure": {c.Accepts.ChainStructure, handshake.Accepts.ChainStructure},
		"periodic":        {c.Accepts.Periodic, handshake.Accepts.Periodic},
		"temperature_min": {c.Accepts.TemperatureMin, handshake.Accepts.TemperatureMin},
		"temperature_max": {c.Accepts.TemperatureMax, handshake.Accepts.TemperatureMax},
	} {
		if limits[0] != limits[1] {
			s.changedKeys[key] = limits[0]
		}
	}
	return s
}

// FormatJSON returns the JSON members to paste into a handshake.
func (s *Suggestion) FormatJSON() string {
	formatMember := func(key string, value any) string { return fmt.Sprintf("%q: %s", key, jsonnum.FormatInline(value)) }
	lines := []string{formatMember("claims", s.Claims)}
	if len(s.OpClaims) > 0 {
		lines = append(lines, formatMember("op_claims", s.OpClaims))
	}
	if s.changedKeys == nil { // s was read from a file
		lines = append(lines, formatMember("accepts", s.Accepts))
	} else if len(s.changedKeys) > 0 {
		lines = append(lines, formatMember("accepts", s.changedKeys))
	}
	return SanitizeText(strings.Join(lines, ",\n"))
}

// Growth holds the errors on models that differ from a baseline in one parameter.
type Growth struct {
	Baseline string  `json:"usual"`
	Curves   []Curve `json:"curves"`
}

// A Curve varies the discount, the state count or the reward scale.
type Curve struct {
	Axis   string  `json:"axis"`
	Points []Point `json:"points"`
}

// A Point has the maximum error of each answer field, such as "values" and "policy".
type Point struct {
	ParameterValue float64            `json:"at"`
	Errors         map[string]float64 `json:"errors"`
}

// listFields returns the fields that any point has, first those of an answer in their JSON order.
func (g Growth) listFields() []string {
	errorsByField := map[string]float64{}
	for _, curve := range g.Curves {
		for _, p := range curve.Points {
			maps.Copy(errorsByField, p.Errors)
		}
	}
	fields := slices.Sorted(maps.Keys(errorsByField))
	slices.Reverse(fields)
	for _, output := range slices.Backward(mdp.Outputs()) {
		if i := slices.Index(fields, string(output.Field)); i > 0 {
			fields = slices.Insert(slices.Delete(fields, i, i+1), 0, string(output.Field))
		}
	}
	if slices.Contains(fields, "values") { // q and the advantage derive from the values
		return slices.DeleteFunc(fields, func(field string) bool { return field == "q" || field == "advantage" })
	}
	return fields
}

// FormatHeading returns the heading of the table and the charts.
func (g Growth) FormatHeading() string {
	return SanitizeLine("Maximum errors on baseline models with " + g.Baseline + ", varying one parameter at a time")
}

// BuildTable returns a header row for each curve, followed by a row for each field.
func (g Growth) BuildTable() (rows [][]string) {
	for _, curve := range g.Curves {
		header := []string{SanitizeLine(curve.Axis)}
		for _, p := range curve.Points {
			header = append(header, jsonnum.FormatNumber(p.ParameterValue, 6))
		}
		rows = append(rows, header)
		for _, field := range g.listFields() {
			row := []string{"  " + SanitizeLine(formatErrorName(field))}
			for _, p := range curve.Points {
				row = append(row, p.formatError(field))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (p Point) formatError(field string) string {
	absoluteError, isMeasured := p.Errors[field]
	if !isMeasured {
		return "none"
	}
	return jsonnum.FormatNumber(absoluteError, 2)
}

// formatMeasurement returns the error table and the suggestion, or "" if m is nil.
func (m *Measurement) formatMeasurement() string {
	if m == nil {
		return ""
	}
	w := &strings.Builder{}
	if m.Growth.listFields() != nil {
		fmt.Fprintf(w, "%s:\n", m.Growth.FormatHeading())
		WriteTable(w, "  ", m.Growth.BuildTable())
		fmt.Fprintln(w)
	}
	if m.Suggestion != nil {
		fmt.Fprintf(w, "Suggested claims:\n  %s\n", strings.ReplaceAll(m.Suggestion.FormatJSON(), "\n", "\n  "))
		writeLines(w, "Why tighter claims fail: ", m.Cause)
		fmt.Fprintln(w)
	}
	return w.String()
}
