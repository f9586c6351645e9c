package learn

import (
	"fmt"
	"strconv"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

const maxDisplayedStepCount = 10

// TabulateCounterexample returns the steps of q with the actions of a.
func (Op) TabulateCounterexample(q *mdp.Query, a *mdp.Answer) experience.Counterexample {
	script := getScript(q)
	counterexample := experience.Counterexample{Heading: fmt.Sprintf("Minimal counterexample, γ = %v, α = %v, %d states, %d actions",
		script.Gamma, script.Alpha, script.States, script.Actions)}
	if stepCount := script.CountSteps(); stepCount > maxDisplayedStepCount {
		counterexample.Heading += fmt.Sprintf(", %d steps", stepCount)
		return counterexample
	}
	counterexample.Tables = [][][]string{tabulateSteps(script, a.Actions)}
	return counterexample
}

func tabulateSteps(script *mdp.Script, actions [][]int) [][]string {
	rows := [][]string{{"episode", "state", "action", "reward", "next state", "terminated", "truncated"}}
	for i, episode := range script.Episodes {
		for t, step := range episode.Steps {
			action := "none"
			if episodeActions := xslices.GetOrZero(actions, i); t < len(episodeActions) {
				action = strconv.Itoa(episodeActions[t])
			}
			rows = append(rows, []string{
				strconv.Itoa(i), strconv.Itoa(episode.GetState(t)), action, jsonnum.FormatNumber(step.Reward, -1),
				strconv.Itoa(step.Next), strconv.FormatBool(step.Terminated), strconv.FormatBool(step.Truncated),
			})
		}
	}
	return rows
}
