package report

import (
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// MaxPrintedStateCount is the number of states above which the table of a solution is truncated.
const MaxPrintedStateCount = 1000

// A Solution is the certified answer to the op solve, evaluate or finite_horizon. Its error bounds hold for the shortest decimals of its numbers.
type Solution struct {
	oracle.Certified
	Model                       *mdp.Model
	Verdict                     oracle.Verdict
	Epsilon                     float64
	IsEvaluation                bool
	AccuracyLimit               AccuracyLimit // empty if the values are within Epsilon
	AreValuesOmitted            bool          // ErrorBound leaves no significant digit
	ExactValues                 []*big.Rat    // set if they were requested
	AuxiliaryVectors            []Vector      // by [mdp.Criterion.ListAuxiliaryFields]
	Matrices                    []Matrix
	LoadDuration, SolveDuration time.Duration

	Horizon            *int         // nil if the horizon is infinite
	Policies           [][]int32    // the action of each step and state, over a finite horizon
	StochasticPolicies []mdp.Policy // replaces Policies for a model with a temperature
	NoOccupancyReason  string       // set if all outputs were requested, and the occupancy is not defined

	// StartValue is the mean value under the start distribution, in the sign convention of the model file. It is nil without a start.
	StartValue           *float64
	StartValueErrorBound float64
	HasInputStart        bool // the start distribution is that of the request, and not of the model

	// If IsRelative is set, Epsilon and RelativeBound are relative to each value.
	IsRelative     bool
	RelativeBound  float64
	ExtendedValues map[int]*big.Float // by state, the values that underflow or overflow float64

	arrayHeaders []arrayHeader // set by WriteArrays
}

// An AccuracyLimit is the reason why an error bound exceeds ε.
type AccuracyLimit string

// The accuracy limits.
const (
	LimitRounding   AccuracyLimit = "float64 rounding allows no tighter bound for this model"
	LimitWorkBudget AccuracyLimit = "the solver exhausted its work budget before it reached the precision limit of float64"
	LimitModelSize  AccuracyLimit = "float64 does not reach that bound, and the model is too large for exact arithmetic"
)

// A Vector is an output with an entry for each state, such as the bias. It is an estimate, in units of the rewards.
type Vector struct {
	Field        mdp.Field
	Entries      []float64
	ExactEntries []*big.Rat // set if they were requested
}

// A Matrix is the Q-table, the advantage or the occupancy of a solution, in the sign convention of the model file.
type Matrix struct {
	Field      mdp.Field
	Rows       [][]float64
	ErrorBound float64
	IsOmitted  bool // ErrorBound leaves no significant digit
}

// GetVerdict implements [Result].
func (s *Solution) GetVerdict() oracle.Verdict { return s.Verdict }

func (s *Solution) formatExactValue(state int) string { return s.formatRational(s.ExactValues[state]) }

func (s *Solution) formatRational(x *big.Rat) string {
	if s.Model.Sign() < 0 {
		x = rational.NegateValue(x)
	}
	return rational.FormatValue(x)
}

// getValueKey returns the JSON key of s.Values.
func (s *Solution) getValueKey() string { return string(s.Model.Criterion().GetValueField()) }

func (s *Solution) listIncludedMatrices() []Matrix {
	return slices.DeleteFunc(slices.Clone(s.Matrices), func(m Matrix) bool { return m.IsOmitted })
}

// WriteTables writes the values and the policy, and then the matrices. Unless includesAllStates is set, it truncates tables of more than MaxPrintedStateCount states.
func (s *Solution) WriteTables(w io.Writer, includesAllStates bool, syntax option.Syntax) {
	const truncatedStateCount = 20
	if s.AreValuesOmitted {
		return
	}
	m, stateCount, valueFormat := s.Model, s.Model.States(), newDecimalFormat(s.ErrorBound, s.Epsilon)
	if !includesAllStates && stateCount > MaxPrintedStateCount {
		stateCount = truncatedStateCount
	}
	t := make(table, stateCount+1)
	addColumn := func(header string, cellCount int, formatCell func(state int) string) {
		t.addColumn(header, xslices.Map(xslices.ListIndices(min(cellCount, stateCount)), formatCell))
	}
	addColumn("state", stateCount, func(state int) string { return formatState(m, state) })
	addColumn(m.Criterion().GetValueField().FormatEntryName(), stateCount, func(state int) string {
		if s.IsRelative || s.isOutsideFloatRange(state) {
			return s.formatSignificantDigits(state, s.countSignificantDigits())
		}
		return valueFormat.formatNumber(m.Sign() * s.Values[state])
	})
	for _, v := range s.AuxiliaryVectors {
		addColumn(string(v.Field), stateCount, func(state int) string { return valueFormat.formatNumber(m.Sign() * v.Entries[state]) })
	}
	addColumn("action", len(s.Policy), func(state int) string { return formatAction(m, s.Policy[state]) })
	if len(s.Policies) > 0 {
		addColumn("action by step", stateCount, func(state int) string {
			return formatStepRanges(s.Policies, func(actions []int32) string { return formatAction(m, int(actions[state])) })
		})
	}
	if len(s.StochasticPolicies) > 0 {
		addColumn("probabilities by step", stateCount, func(state int) string {
			return formatStepRanges(s.StochasticPolicies, func(pi mdp.Policy) string { return formatDistribution(pi[state]) })
		})
	}
	addColumn("exact", len(s.ExactValues), s.formatExactValue)
	WriteTable(w, "", t)
	if matrices := s.listIncludedMatrices(); len(matrices) > 0 || s.StochasticPolicy != nil {
		fmt.Fprintln(w)
		WriteTable(w, "", s.buildMatrixTable(matrices, stateCount))
	}
	if stateCount < m.States() {
		fmt.Fprintf(w, "… and %d more states; use %s, or %s.\n", m.States()-stateCount, syntax(option.Ref{Name: "all"}), syntax(option.Ref{Name: "json", Value: "FILE"}))
	}
	fmt.Fprintln(w)
}

// formatStepRanges lists the result of formatPolicy for each range of steps in which it is constant.
func formatStepRanges[T any](policies []T, formatPolicy func(T) string) string {
	var ranges []string
	firstStep, texts := 0, xslices.Map(policies, formatPolicy)
	for step, text := range texts {
		if step+1 < len(texts) && texts[step+1] == text {
			continue
		}
		steps := strconv.Itoa(step)
		if firstStep < step {
			steps = strconv.Itoa(firstStep) + "–" + steps
		}
		ranges = append(ranges, steps+": "+text)
		firstStep = step + 1
	}
	return strings.Join(ranges, ", ")
}

// buildMatrixTable returns a column for any stochastic policy and for each of matrices, and a row for each available action of the first stateCount states.
func (s *Solution) buildMatrixTable(matrices []Matrix, stateCount int) [][]string {
	formats := xslices.Map(matrices, func(m Matrix) decimalFormat {
		if s.IsRelative { // an entry may be orders of magnitude below s.Epsilon
			return decimalFormat{shortestDecimal, m.ErrorBound}
		}
		return newDecimalFormat(m.ErrorBound, s.Epsilon)
	})
	header := []string{"state", "action"}
	if s.StochasticPolicy != nil {
		header = append(header, "probability")
	}
	rows := [][]string{append(header, xslices.Map(matrices, func(m Matrix) string { return string(m.Field) })...)}
	actionNames := xslices.Map(xslices.ListIndices(s.Model.Actions()), func(action int) string { return formatAction(s.Model, action) })
	for state := range stateCount {
		stateName := formatState(s.Model, state)
		for action, actionName := range actionNames {
			if !s.Model.Available(state, action) {
				continue
			}
			row := append(make([]string, 0, len(rows[0])), stateName, actionName)
			if s.StochasticPolicy != nil { // rounding changes the suboptimality gap only to second order
				row = append(row, jsonnum.FormatNumber(s.StochasticPolicy[state][action], s.countSignificantDigits()))
			}
			for i, m := range matrices {
				row = append(row, formats[i].formatNumber(m.Rows[state][action]))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// FormatSummary returns the error bounds of the numbers that [Solution.WriteTables] writes.
func (s *Solution) FormatSummary(style Style) string {
	var lines []string
	if s.AccuracyLimit != "" {
		lines = append(lines, fmt.Sprintf("The requested ε = %g is not proven: %s.", s.Epsilon, s.AccuracyLimit))
	}
	switch {
	case s.AreValuesOmitted:
		advice := style.Syntax(option.Ref{Name: "exact"}) + ", or a lower discount"
		if s.Model.IsRegularized() {
			advice = "a lower discount"
		}
		return fmt.Sprintf("%s\nThe values are omitted: the error bound %v leaves no significant digit. Try %s.", strings.Join(lines, ""), roundUpBound(s.ErrorBound), advice)
	case s.IsRelative:
		lines = append(lines, s.describeRelativeBound()...)
	case s.Model.Sign() < 0 && s.Model.IsRegularized():
		lines = append(lines, "The model has costs, so the values are expected costs minus the regularization term, and the backup is a soft minimum.", s.describeValueBound())
	case s.Model.Sign() < 0:
		lines = append(lines, "The model has costs, so the values are expected costs.", s.describeValueBound())
	default:
		lines = append(lines, s.describeValueBound())
	}
	if s.HasInputStart && s.StartValue != nil {
		f := newDecimalFormat(s.StartValueErrorBound, s.Epsilon)
		lines = append(lines, fmt.Sprintf("Proven: the expected value from the start is within %v of %s.", f.errorBound, f.formatNumber(*s.StartValue)))
	}
	lines = append(lines, xslices.Map(s.Matrices, s.describeMatrixBound)...)
	if s.NoOccupancyReason != "" {
		lines = append(lines, "There is no occupancy: "+s.NoOccupancyReason+".")
	}
	return strings.Join(lines, "\n")
}

func (s *Solution) describeValueBound() string {
	criterion, errorBound := s.Model.Criterion(), newDecimalFormat(s.ErrorBound, s.Epsilon).errorBound
	subject, decimals, parameters := "the values are", "The decimals are", ", at "+s.Model.FormatCriterion()
	optimalSymbol, policySymbol := "V*", "V^π"
	if !criterion.HasGamma() {
		subject, decimals, parameters = "the "+s.getValueKey()+" is", "The "+s.getValueKey()+" is", ""
		optimalSymbol, policySymbol = "the optimal "+criterion.FormatTitle(), "the policy's "+criterion.FormatTitle()
	}
	symbol, policyClause := optimalSymbol, ", and the policy's suboptimality gap is at most twice that"
	if s.IsEvaluation {
		symbol, policyClause = policySymbol, ""
	}
	if s.Horizon != nil {
		symbol += fmt.Sprintf(" for the horizon %d", *s.Horizon)
	}
	if s.ExactValues != nil {
		return fmt.Sprintf("The fractions are %s exactly%s. %s within %v of them.", symbol, parameters, decimals, errorBound)
	}
	text := fmt.Sprintf("Proven: %s within %v of %s%s%s.", subject, errorBound, symbol, policyClause, parameters)
	for _, v := range s.AuxiliaryVectors {
		text += fmt.Sprintf(" The %s is an estimate.", v.Field)
	}
	return text
}

func (s *Solution) describeMatrixBound(m Matrix) string {
	text := fmt.Sprintf("Proven: each %s is within %v of its exact value", m.Field, newDecimalFormat(m.ErrorBound, s.Epsilon).errorBound)
	switch {
	case m.IsOmitted:
		return fmt.Sprintf("The %s is omitted: the error bound %v leaves no significant digit.", m.Field, roundUpBound(m.ErrorBound))
	case m.ErrorBound > s.Epsilon:
		return text + ", which exceeds the requested ε."
	}
	return text + "."
}
