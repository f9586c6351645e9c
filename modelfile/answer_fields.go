package modelfile

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// getMatrix returns the field of r.answer for role, or nil if role is not a matrix of numbers.
func (r *answerReader) getMatrix(role string) *[][]float64 {
	return map[string]*[][]float64{roleQ: &r.answer.Q, roleAdvantage: &r.answer.Advantage, roleOccupancy: &r.answer.Occupancy}[role]
}

// getVector returns the field of r.answer for role, or nil if role does not have one number for each state.
func (r *answerReader) getVector(role string) *[]float64 { return r.answer.Vector(mdp.Field(role)) }

// hasField reports whether the field for role has been stored.
func (r *answerReader) hasField(role string) bool {
	matrix, vector := r.getMatrix(role), r.getVector(role)
	return matrix != nil && *matrix != nil || vector != nil && *vector != nil || role == rolePolicy && !r.answer.Policy.IsZero()
}

// setField parses t and stores it as the field for role. An empty role is inferred from the cells of t.
func (r *answerReader) setField(role string, t table[string]) error {
	switch vectorRole, isExact := strings.CutPrefix(role, exactRolePrefix); {
	case role == "":
		return r.setUnnamedField(t)
	case role == roleAmbiguous:
		return r.newAmbiguousFieldError()
	case r.hasField(role):
		return fmt.Errorf("duplicate field %q; remove one of its occurrences", role)
	case role == rolePolicy:
		return r.setPolicy(t)
	case isExact && r.hasField(vectorRole):
		return r.compareExactValues(vectorRole, t)
	case isExact:
		role = vectorRole
	}
	digits := new(jsonnum.Digits)
	numbers, err := convertCells(t, func(cell string) (float64, error) {
		if cell == "" && r.getMatrix(role) != nil {
			return math.NaN(), nil
		}
		r.parsedNumberCount++
		digits.AddNumber(r.parser.normalizeNumber(cell, false))
		return r.parseNumber(cell)
	})
	if err == nil {
		err = r.setNumbers(role, numbers)
	}
	if err == nil {
		r.setPrintErrors(role, digits)
	}
	return err
}

// parseNumber parses cell, which may be NaN or an infinity; the oracle validates those values.
func (r *answerReader) parseNumber(cell string) (float64, error) {
	x, err := r.parser.parseFloat(cell)
	if err != nil {
		if x, err = jsonnum.NewCursor([]byte(strconv.Quote(strings.TrimPrefix(cell, "+")))).ReadNumber(); err != nil {
			return 0, fmt.Errorf("%.60q is not a number", cell)
		}
	}
	return x, nil
}

func isNumber(cell string) bool {
	_, err := new(numberParser).parseFloat(cell)
	_, nonFiniteErr := strconv.ParseFloat(cell, 64)
	return err == nil || nonFiniteErr == nil || cell == "NA"
}

func (r *answerReader) setPrintErrors(role string, digits *jsonnum.Digits) {
	var numbers []float64
	if vector := r.getVector(role); vector != nil {
		numbers = *vector
	} else {
		numbers = slices.Concat(*r.getMatrix(role)...)
	}
	if digits.BoundPrintError(0) == 0 || len(numbers) == 0 {
		return
	}
	if r.answer.PrintErrors == nil {
		r.answer.PrintErrors = map[string][]float64{}
	}
	r.answer.PrintErrors[role] = xslices.Map(numbers, digits.BoundPrintError)
	r.answer.IsCoarse = r.answer.IsCoarse || !r.isRounded && slices.ContainsFunc(numbers, digits.IsCoarse)
}

// setNumbers aligns t and stores it as the field for role: a vector, or a states × actions matrix other than a policy.
func (r *answerReader) setNumbers(role string, t table[float64]) error {
	vector := r.getVector(role)
	opts := alignOptions[float64]{hasActionAxis: vector == nil, allowsOmittedState: t.isSparse || r.isSparseVector}
	if !t.isSparse && role != roleOccupancy {
		opts.omittedCell = math.NaN()
	}
	if vector != nil {
		if t.actionLabels != nil || t.stateLabels != nil && slices.ContainsFunc(t.rows, func(row []float64) bool { return len(row) != 1 }) {
			return fmt.Errorf("the field %q has action labels or a row length other than 1, expected one number for each state", role)
		}
		t.rows = newVector(slices.Concat(t.rows...), nil).rows // a grid of states is in row-major order
	}
	alignedField, err := alignTable(r, t, opts)
	if err != nil {
		return err
	}
	r.fillOmittedStates(role, alignedField.rows)
	if role == roleValues || role == roleQ {
		r.recordTerminalValues(alignedField.terminalRows)
	}
	if vector != nil {
		*vector = append([]float64{}, slices.Concat(alignedField.rows...)...)
		return nil
	}
	*r.getMatrix(role) = alignedField.rows
	hasIncorrectLength := func(row []float64) bool { return len(row) != r.Model.Actions() }
	if role == roleQ && r.answer.Values == nil && (len(alignedField.rows) != r.States || slices.ContainsFunc(alignedField.rows, hasIncorrectLength)) {
		return r.newShapeError(len(slices.Concat(t.rows...)))
	}
	return nil
}

func (r *answerReader) fillOmittedStates(role string, rows [][]float64) {
	columnCount, omittedCount := r.Model.Actions(), 0
	if r.getVector(role) != nil {
		columnCount = 1
	}
	for state, row := range rows {
		if row == nil {
			rows[state] = make([]float64, columnCount)
			omittedCount++
		}
	}
	if omittedCount > 0 && !r.isSparseVector {
		r.addNote("The table of %s omits %d of the states. Their entries are set to 0.", role, omittedCount)
	}
}

func (r *answerReader) recordTerminalValues(rows map[string][]float64) {
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		for _, x := range rows[name] {
			if math.Abs(x) > math.Abs(r.answer.TerminalValue) {
				r.answer.TerminalValue = x
				r.answer.TerminalState = name
			}
		}
	}
}

// compareExactValues returns an error if an entry of the vector for role differs from its rational in t by more
// than its print error plus the relative error relativeTolerance.
func (r *answerReader) compareExactValues(role string, t table[string]) error {
	const relativeTolerance = 1e-15
	values := *r.getVector(role)
	alignedField, err := alignTable(r, t, alignOptions[string]{})
	cells := slices.Concat(alignedField.rows...)
	if err == nil && len(cells) != len(values) {
		err = fmt.Errorf("there are %d exact values for %d values", len(cells), len(values))
	}
	if err != nil {
		return err
	}
	for state, cell := range cells {
		exactValue, err := r.parseNumber(cell)
		if rational, isRational := new(big.Rat).SetString(cell); err != nil && !strings.ContainsAny(cell, "eEpP") && isRational {
			exactValue, _ = rational.Float64() // cell exceeds the digit limit of parseNumber
			err = nil
		}
		value := values[state]
		if err != nil || value != exactValue && !(math.Abs(value-exactValue) <= xslices.GetOrZero(r.answer.PrintErrors[role], state)+relativeTolerance*math.Abs(value)) {
			return fmt.Errorf("entry %d: the exact value %.60s contradicts the value %v; remove one of the two fields", state, cell, value)
		}
	}
	return nil
}

func (r *answerReader) newShapeError(entryCount int) error {
	return fmt.Errorf("the Q-table has %d entries and an incorrect shape, expected shape %d × %d (states × actions)",
		entryCount, r.States, r.Model.Actions())
}
