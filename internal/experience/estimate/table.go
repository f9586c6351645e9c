package estimate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A tableColumn has one cell for each step of a rollout.
type tableColumn struct {
	header     string
	formatCell func(t, b int) string
}

// TabulateCounterexample implements [experience.Op].
func (Op) TabulateCounterexample(q *mdp.Query, a *mdp.Answer) experience.Counterexample {
	r := getRollout(q)
	heading := "Minimal counterexample, " + formatParameters(r)
	if r.CountSteps() > maxDisplayedSteps {
		return experience.Counterexample{Heading: fmt.Sprintf("%s: steps × columns = %d × %d", heading, r.CountRows(), r.CountColumns())}
	}
	advantages, returns := oracle.ComputeEstimates(r)
	columns := slices.Concat(listInputColumns(r), listOutputColumns(r, "advantage", a.Advantages, advantages), listOutputColumns(r, "return", a.Returns, returns))
	rows := make([][]string, 1+r.CountSteps())
	for _, column := range columns {
		rows[0] = append(rows[0], column.header)
		for i := range r.CountSteps() {
			rows[1+i] = append(rows[1+i], column.formatCell(i%r.CountRows(), i/r.CountRows()))
		}
	}
	return experience.Counterexample{Heading: heading, Tables: [][][]string{rows}}
}

func formatParameters(r *mdp.Rollout) string {
	switch r.Estimator {
	case mdp.NStep:
		return fmt.Sprintf("n_step, γ = %v, n = %d", r.Gamma, r.N)
	case mdp.VTrace:
		return fmt.Sprintf("vtrace, γ = %v, λ = %v, rho_bar = %v, c_bar = %v", r.Gamma, r.Lambda, r.RhoBar, r.CBar)
	}
	return fmt.Sprintf("gae, γ = %v, λ = %v", r.Gamma, r.Lambda)
}

func listInputColumns(r *mdp.Rollout) (columns []tableColumn) {
	newNumberColumn := func(header string, matrix [][]float64) tableColumn {
		return tableColumn{header, func(t, b int) string { return jsonnum.FormatNumber(matrix[t][b], -1) }}
	}
	if r.CountColumns() > 1 {
		columns = append(columns, tableColumn{"column", func(_, b int) string { return strconv.Itoa(b) }})
	}
	columns = append(columns, tableColumn{"t", func(t, _ int) string { return strconv.Itoa(t) }},
		newNumberColumn("reward", r.Rewards), newNumberColumn("value", r.Values), newNumberColumn("next_value", r.NextValues))
	if r.Estimator == mdp.VTrace {
		columns = append(columns, newNumberColumn("ratio", r.Ratios))
	}
	if hasStep(r, func(f flags) bool { return f != noFlags }) {
		columns = append(columns, tableColumn{"flags", func(t, b int) string { return flagNames[getFlags(r, t, b)] }})
	}
	return columns
}

// listOutputColumns returns the columns of actual and expected, or none if actual does not have the shape of r.
// They have enough digits to show the largest error that is not due to rounding in float64.
func listOutputColumns(r *mdp.Rollout, name string, actual, expected [][]float64) []tableColumn {
	if !hasShape(actual, r.CountRows(), r.CountColumns()) {
		return nil
	}
	const minDigitCount = 6
	roundingBound, digitCount := oracle.BoundEstimateRounding(r, mdp.Float64), minDigitCount
	if maxError := computeMaxError(r, actual, expected); maxError > roundingBound && !math.IsInf(maxError, 1) {
		digitCount = int(min(17, max(minDigitCount, 3+math.Log10(computeMaxError(r, r.NewMatrix(), expected)/maxError))))
	}
	newColumn := func(header string, matrix [][]float64) tableColumn {
		return tableColumn{header, func(t, b int) string {
			if !r.Mask[t][b] {
				return ""
			}
			return jsonnum.FormatNumber(matrix[t][b], digitCount)
		}}
	}
	return []tableColumn{newColumn(name, actual), newColumn("expected "+name, expected)}
}

func hasShape(matrix [][]float64, rowCount, columnCount int) bool {
	return len(matrix) == rowCount && !slices.ContainsFunc(matrix, func(row []float64) bool { return len(row) != columnCount })
}

// computeMaxError returns the maximum of |actual − expected| over the transitions of r, or NaN if an entry is NaN.
func computeMaxError(r *mdp.Rollout, actual, expected [][]float64) (maxError float64) {
	for t, row := range expected {
		for b, x := range row {
			if r.Mask[t][b] {
				maxError = max(maxError, math.Abs(actual[t][b]-x))
			}
		}
	}
	return maxError
}
