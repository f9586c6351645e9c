package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// maxLiteralBytes is the length of the longest counterexample that is printed for pasting.
const maxLiteralBytes = 4000

// denseAxes gives the positions of (state, action, successor) among the axes of P.
var denseAxes = map[conformance.Notation][3]int{
	conformance.PythonDenseSAS: {0, 1, 2}, conformance.PythonDenseASS: {1, 0, 2}, conformance.PythonDenseSSA: {0, 2, 1},
}

func isPython(notation conformance.Notation) bool {
	_, isDense := denseAxes[notation]
	return isDense || notation == conformance.PythonTable
}

// formatLiteral returns example as one line of code in notation, after the name of its language. The line defines the
// arguments of the solver's function. A sequence of requests, or an op without a model, is a fixture in any notation.
// It returns "" if the line would exceed maxLiteralBytes.
func formatLiteral(example *fixtures.Fixture, notation conformance.Notation, accepts mdp.Accepts) (line string) {
	q := example.Query
	_, isDense := denseAxes[notation]
	switch isSingleModel := q.Op.HasModel() && len(example.Before) == 0; {
	case q.CountTransitions() > maxLiteralBytes || isSingleModel && isDense && q.Model.States()*q.Model.Actions()*q.Model.States() > maxLiteralBytes:
		return ""
	case isSingleModel && isPython(notation):
		line = "Python: " + formatPythonArguments(q, notation, accepts)
	case isSingleModel && notation == conformance.GoLiteral:
		line = "Go: " + formatGoArguments(q)
	default:
		fixtureJSON, _ := fixtures.Fixture{Query: q, Before: example.Before}.MarshalJSON() // a query always encodes
		line = "Fixture: " + string(fixtureJSON)
	}
	if len(line) > maxLiteralBytes {
		return ""
	}
	return line
}

func formatGoArguments(q *mdp.Query) string {
	statements := []string{"m := " + strings.NewReplacer("{\n\t", "{", ",\n\t", ", ", ",\n", "").Replace(q.Model.GoString())}
	for _, input := range q.Op.Inputs() {
		if q.Op == mdp.OpFiniteHorizonOccupancy && input.Field != mdp.FieldStart {
			continue // the function takes the policy of each step instead
		}
		switch name := strings.ReplaceAll(string(input.Field), "_v", "V"); input.Axis {
		case mdp.Scalar:
			statements = append(statements, fmt.Sprintf("%s := %v", name, input.Scalar(q)))
		case mdp.PerState:
			statements = append(statements, fmt.Sprintf("%s := %#v", name, *input.Vector(q)))
		default:
			statements = append(statements, fmt.Sprintf("%s := %s", name, strings.ReplaceAll(fmt.Sprintf("%#v", q.Policy), "[]float64", "")))
		}
	}
	if q.Op == mdp.OpFiniteHorizonOccupancy {
		statements = append(statements, formatGoStepPolicies(q))
	}
	return strings.Join(statements, "; ")
}

// formatPythonArguments returns assignments to the arguments that the Python package passes for q.
func formatPythonArguments(q *mdp.Query, notation conformance.Notation, accepts mdp.Accepts) string {
	var statements []string
	assignArray := func(name mdp.Field, list string) {
		statements = append(statements, fmt.Sprintf("%s = np.array(%s)", name, list))
	}
	if axes, isDense := denseAxes[notation]; isDense {
		p, r := formatDenseLists(q.Model, axes, accepts.Rewards)
		assignArray("P", p)
		assignArray("R", r)
	} else {
		statements = append(statements, "P = "+formatPythonTable(q.Model))
	}
	for _, input := range q.Op.Inputs() {
		switch {
		case input.Axis == mdp.Scalar:
			statements = append(statements, fmt.Sprintf("%s = %v", input.Field, input.Scalar(q)))
		case input.Field == mdp.FieldTerminalValues && !accepts.TerminalValues:
		case input.Axis == mdp.PerState:
			assignArray(input.Field, formatPythonVector(*input.Vector(q)))
		case q.Policy != nil:
			assignArray(input.Field, formatPythonPolicy(q.Policy, accepts))
		case q.Policies != nil:
			assignArray(input.Field, formatPythonList(xslices.Map(q.Policies, func(pi mdp.Policy) string { return formatPythonPolicy(pi, accepts) })))
		}
	}
	if q.Model.Criterion().HasGamma() {
		statements = append(statements, "gamma = "+formatPythonFloat(q.Model.Gamma()))
	}
	if q.IsRegularized() {
		statements = append(statements, "temperature = "+formatPythonFloat(q.Model.Temperature()), fmt.Sprintf("regularizer = %q", q.Model.Regularizer()))
	}
	line := strings.Join(statements, "; ")
	if strings.Contains(line, "np.") {
		return "import numpy as np; " + line
	}
	return line
}

// formatPythonPolicy returns pi as a matrix or, unless accepts.StochasticPolicies, as a list of actions.
func formatPythonPolicy(pi mdp.Policy, accepts mdp.Accepts) string {
	if accepts.StochasticPolicies {
		return formatPythonList(xslices.Map(pi, formatPythonVector))
	}
	return formatPythonList(xslices.Map(pi, func(row []float64) int { return slices.Index(row, slices.Max(row)) }))
}

// formatPythonTable returns m as a Gymnasium table, which omits unavailable actions.
func formatPythonTable(m *mdp.Model) string {
	pythonBooleans := map[bool]string{false: "False", true: "True"}
	stateEntries := xslices.Map(xslices.ListIndices(m.States()), func(s int) string {
		var actionEntries []string
		for a := range m.Actions() {
			if outcomes := m.Outcomes(s, a); outcomes != nil {
				actionEntries = append(actionEntries, fmt.Sprintf("%d: %s", a, formatPythonList(xslices.Map(outcomes, func(o mdp.Outcome) string {
					return fmt.Sprintf("(%s, %d, %s, %s)", formatPythonFloat(o.Prob), o.State, formatPythonFloat(o.Reward), pythonBooleans[o.Terminated])
				}))))
			}
		}
		return fmt.Sprintf("%d: {%s}", s, strings.Join(actionEntries, ", "))
	})
	return "{" + strings.Join(stateEntries, ", ") + "}"
}

// formatDenseLists returns the nested lists of P and R. An unavailable action is a self-loop with the reward −∞.
func formatDenseLists(m *mdp.Model, axes [3]int, rewards mdp.Rewards) (p, r string) {
	probabilities, actionRewards := m.Dense()
	for s := range m.States() {
		for a := range m.Actions() {
			if !m.Available(s, a) {
				probabilities[s][a][s] = 1
				actionRewards[s][a] = math.Inf(-1)
			}
		}
	}
	formatTensor := func(getEntry func(s, a, successor int) float64) string {
		lengths := [3]int{m.States(), m.Actions(), m.States()}
		return formatPythonList(xslices.Map(xslices.ListIndices(lengths[axes[0]]), func(i int) string {
			return formatPythonList(xslices.Map(xslices.ListIndices(lengths[axes[1]]), func(j int) string {
				return formatPythonVector(xslices.Map(xslices.ListIndices(lengths[axes[2]]), func(k int) float64 {
					indices := [3]int{i, j, k}
					return getEntry(indices[axes[0]], indices[axes[1]], indices[axes[2]])
				}))
			}))
		}))
	}
	p = formatTensor(func(s, a, successor int) float64 { return probabilities[s][a][successor] })
	switch rewards {
	case mdp.RewardsOnStates:
		return p, formatPythonVector(xslices.Map(actionRewards, slices.Max))
	case mdp.RewardsOnTransitions:
		return p, formatTensor(func(s, a, successor int) (meanReward float64) {
			if !m.Available(s, a) && successor == s {
				return actionRewards[s][a]
			}
			for _, o := range m.Outcomes(s, a) {
				if o.State == successor && o.Prob > 0 {
					meanReward += o.Prob / probabilities[s][a][successor] * o.Reward
				}
			}
			return meanReward
		})
	default:
		return p, formatPythonList(xslices.Map(actionRewards, formatPythonVector))
	}
}

func formatPythonList[T any](elements []T) string { return "[" + joinValues(elements, ", ") + "]" }

func formatPythonVector(v []float64) string {
	return formatPythonList(xslices.Map(v, formatPythonFloat))
}

func formatPythonFloat(x float64) string {
	if math.IsInf(x, 0) {
		return strings.NewReplacer("+", "", "Inf", "np.inf").Replace(fmt.Sprint(x))
	}
	return string(jsonnum.AppendReal(nil, x))
}

// formatRestriction returns the sentence that proposes restriction, in the syntax of notation.
func formatRestriction(restriction conformance.Restriction, notation conformance.Notation) string {
	value := fmt.Sprintf("%#v", restriction.Value)
	declaration := fmt.Sprintf(`"accepts": {%q: %s} in the handshake`, restriction.Key, value)
	if isPython(notation) {
		declaration = fmt.Sprintf("accepts={%q: %s}", restriction.Key, strings.Replace(value, "false", "False", 1))
	} else if notation == conformance.GoLiteral {
		words := xslices.Map(strings.Split(restriction.Key, "_"), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
		declaration = fmt.Sprintf("%s: %s in mdp.Accepts", strings.Join(words, ""), value)
	}
	return fmt.Sprintf("If your models satisfy it, declare %s: that excludes every failed case, and %d small cases then passed.", declaration, restriction.PassCount)
}
