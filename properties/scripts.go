package properties

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/internal/experience/learn"
	"github.com/mdpconform/mdpconform/mdp"
)

// Scripts returns a generator of scripts with 1 to maxStepCount steps that satisfy the conventions of learner.
// [mdp.RunScript] serves a script to a learner. It panics if learner is invalid, or if maxStepCount is outside [1, mdp.MaxScriptSteps].
func Scripts(learner mdp.Learner, maxStepCount int) *rapid.Generator[*mdp.Script] {
	if err := (mdp.Contract{Ops: []mdp.Op{mdp.OpLearn}, Accepts: mdp.Accepts{Learn: learner}}).Validate(); err != nil {
		panic("properties: invalid learner for Scripts: " + err.Error())
	}
	if maxStepCount < 1 || maxStepCount > mdp.MaxScriptSteps {
		panic(fmt.Sprintf("properties: maxStepCount is %d, but Scripts requires 1 to %d", maxStepCount, mdp.MaxScriptSteps))
	}
	return rapid.Custom(func(t *rapid.T) *mdp.Script {
		drawIndex := func(count int) int { return rapid.IntRange(0, count-1).Draw(t, "index") }
		return learn.DrawScript(drawIndex, learner, learn.Shape{StepCount: 1 + drawIndex(maxStepCount)})
	})
}
