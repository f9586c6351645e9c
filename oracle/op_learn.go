package oracle

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
)

const declarationMismatchPrefix = "The declaration does not match the recorded actions: "

// judgeLearner replays the actions of a through the update rule of q, and compares the result with the table of a.
func judgeLearner(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer) (Judgement, error) {
	script := q.Experience.(*mdp.Script)
	if j := checkActions(script, a); j != nil {
		return *j, nil
	}
	field, failure := checkTable(script, a)
	if failure != nil {
		return *failure, nil
	}
	if len(slices.Concat(a.Actions...)) == 0 {
		return Judgement{Verdict: Inconclusive, Message: declarationMismatchPrefix +
			"the learner took no step in env. Train on env itself, not on a copy, and check the bounds of the episode loop."}, nil
	}
	record := replay.NewRecord(script, a)
	c := replay.CompareRecord(ctx, record, claims)
	if c.IsInconclusive {
		return Judgement{Verdict: Inconclusive, Message: "The exact replay exceeds its work limit: it has too many branches, or its rationals have too many digits."}, ctx.Err()
	}
	j := judgeExperienceCheck(check{
		absError: c.AbsError, tolerance: c.PassTolerance, limit: Limit{c.ClaimedBound, c.RoundingBound}, kind: WrongValues, field: field,
		describeError: func() string {
			return fmt.Sprintf("%s: %s.", formatTableEntry(field, c.State, c.Action), formatMismatch(record.Table[c.State][c.Action], c.Expected[c.State][c.Action], 0))
		},
	}, claims.Precision)
	if j.Verdict != Pass {
		return j, nil
	}
	if message := describeOmittedSteps(script, a.Actions); message != "" {
		return j.toInconclusive(declarationMismatchPrefix + message), nil
	}
	j.Features = c.Features
	maxChange := 0.0
	for _, entry := range slices.Concat(c.Expected...) {
		maxChange = max(maxChange, math.Abs(entry-script.Initial))
	}
	j.Trivial = maxChange <= j.Limit.Total()
	j.Vacuous = j.Trivial && maxChange > 0
	return j, nil
}

// checkActions returns nil if a.Actions has a valid action for each step of a prefix of each episode of script.
func checkActions(script *mdp.Script, a *mdp.Answer) *Judgement {
	if err := a.DecodeError(mdp.FieldActions); err != nil {
		return newFieldFailure(BadReply, mdp.FieldActions, "The reply cannot be read: %v.", err)
	}
	if a.Actions == nil {
		return newFieldFailure(BadReply, mdp.FieldActions, "The reply has no %q, which lists the actions taken in each episode.", mdp.FieldActions)
	}
	for i, actions := range a.Actions {
		if i >= len(script.Episodes) {
			return &Judgement{Verdict: Inconclusive, Message: fmt.Sprintf(declarationMismatchPrefix+"the learner started episode %d, but episodes is %d. "+
				"Run evaluation episodes on another environment, and check the bounds of the loop.", i+1, len(script.Episodes))}
		}
		if steps := script.Episodes[i].Steps; len(actions) > len(steps) {
			flag := "truncated"
			if steps[len(steps)-1].Terminated {
				flag = "terminated"
			}
			return newFieldFailure(IllegalAction, "episodes", declarationMismatchPrefix+"the learner took another step in episode %d after %s was true. "+
				"It must reset the environment when terminated or truncated is true.", i, flag)
		}
		if t := slices.IndexFunc(actions, func(action int) bool { return action < 0 || action >= script.Actions }); t >= 0 {
			return newFieldFailure(IllegalAction, mdp.FieldActions, "actions[%d][%d] is %d, expected an action from 0 to %d.", i, t, actions[t], script.Actions-1)
		}
	}
	return nil
}

// describeOmittedSteps returns a message if actions omits an episode of script, or ends an episode before [replay.MinStepLimit] steps.
func describeOmittedSteps(script *mdp.Script, actions [][]int) string {
	if len(actions) < len(script.Episodes) {
		return fmt.Sprintf("the learner ran %d of %d episodes.", len(actions), len(script.Episodes))
	}
	for i, episode := range script.Episodes {
		if len(actions[i]) < min(len(episode.Steps), replay.MinStepLimit) {
			return fmt.Sprintf("the learner ended episode %d after %d of %d steps, before terminated or truncated was true.", i, len(actions[i]), len(episode.Steps))
		}
	}
	return ""
}

// checkTable returns the field of a that holds the table, and a failure unless it is finite and has the shape that script requires.
func checkTable(script *mdp.Script, a *mdp.Answer) (mdp.Field, *Judgement) {
	algorithm, field := script.WithDefaults().Algorithm, mdp.FieldQ
	if algorithm == mdp.TD0 || algorithm.IsMonteCarlo() && a.Values != nil {
		field = mdp.FieldValues
	}
	buildFailure := func(format string, args ...any) (mdp.Field, *Judgement) {
		return field, newFieldFailure(BadReply, field, format, args...)
	}
	switch err := cmp.Or(a.DecodeError(mdp.FieldQ), a.DecodeError(mdp.FieldValues)); {
	case err != nil:
		return buildFailure("The reply cannot be read: %v.", err)
	case (a.Q == nil) == (a.Values == nil):
		return buildFailure("The reply must have exactly one of %q and %q.", mdp.FieldQ, mdp.FieldValues)
	case field == mdp.FieldQ && a.Q == nil:
		return buildFailure("The learner returned one value per state, but %s learns action values, states × actions. For state values, declare td0.", algorithm)
	case field == mdp.FieldValues && a.Values == nil:
		return buildFailure("The learner returned action values, but %s learns one value per state.", algorithm)
	case field == mdp.FieldValues && len(a.Values) != script.States:
		return buildFailure("values has %d entries for %d states.", len(a.Values), script.States)
	case field == mdp.FieldQ:
		if message := describeShapeError(field, a.Q, script.States, script.Actions); message != "" {
			return buildFailure("%s", message)
		}
	}
	for state, row := range replay.NewRecord(script, a).Table {
		if action := slices.IndexFunc(row, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); action >= 0 {
			return buildFailure("%s is not a finite number. Check for a division by zero; an entry that was never updated must be %v.",
				formatTableEntry(field, state, action), script.Initial)
		}
	}
	return field, nil
}

func formatTableEntry(field mdp.Field, state, action int) string {
	if field == mdp.FieldValues {
		return fmt.Sprintf("V[%d]", state)
	}
	return fmt.Sprintf("Q[%d, %d]", state, action)
}
