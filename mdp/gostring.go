package mdp

import (
	"fmt"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// GoString formats m as a Go expression with one state per line. The %#v verb and rapid use it.
func (m *Model) GoString() string {
	criterionFields := fmt.Sprintf("Gamma: %v, ", m.Gamma())
	if !m.criterion.HasGamma() {
		criterionFields = fmt.Sprintf("Criterion: %q, ", m.criterion)
	}
	if m.Objective() == MustEnd {
		criterionFields += "Objective: mdp.MustEnd, "
	}
	if m.IsRegularized() {
		criterionFields += fmt.Sprintf("Temperature: %v, ", m.Temperature())
	}
	if m.Regularizer() == RegularizerKLUniform {
		criterionFields += "Regularizer: mdp.RegularizerKLUniform, "
	}
	lines := xslices.Map(m.Table().States, func(actions []Action) string {
		return "\t{" + strings.Join(xslices.Map(actions, Action.formatLiteral), ", ") + "},\n"
	})
	return fmt.Sprintf("mdp.Table{%sStates: [][]mdp.Action{\n%s}}.MustModel()", criterionFields, strings.Join(lines, ""))
}

func (a Action) formatLiteral() string {
	if a.Outcomes != nil {
		outcomes := xslices.Map(a.Outcomes, func(o Outcome) string {
			return fmt.Sprintf("{%d, %v, %v, %t}", o.State, o.Prob, o.Reward, o.Terminated)
		})
		return fmt.Sprintf("{Outcomes: []mdp.Outcome{%s}}", strings.Join(outcomes, ", "))
	}
	if len(a.To) == 0 {
		return "{}"
	}
	if len(a.To) == 1 {
		return fmt.Sprintf("mdp.Sure(%v, %d)", a.Reward, a.To[0].State)
	}
	transitions := xslices.Map(a.To, func(t Transition) string { return fmt.Sprintf("{%d, %v}", t.State, t.Prob) })
	return fmt.Sprintf("{Reward: %v, To: []mdp.Transition{%s}}", a.Reward, strings.Join(transitions, ", "))
}
