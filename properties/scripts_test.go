package properties_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/properties"
	"github.com/mdpconform/mdpconform/reference"
)

func learnValues(env *mdp.Environment, gamma, alpha float64, episodeCount int) (q [][]float64, values []float64) {
	values = make([]float64, env.States)
	for range episodeCount {
		for state, isDone := env.Reset(), false; !isDone; {
			nextState, target, terminated, truncated := env.Step(0)
			if !terminated {
				target += gamma * values[nextState]
			}
			values[state] += alpha * (target - values[state])
			state, isDone = nextState, terminated || truncated
		}
	}
	return nil, values
}

func TestLearnValues(t *testing.T) {
	properties.TestSolver(t, mdp.Funcs{Learn: learnValues, Accepts: mdp.Accepts{Learn: mdp.Learner{Algorithm: mdp.TD0}}})
}

func TestLearnerDocumentation(t *testing.T) {
	document, err := os.ReadFile("../docs/learners.md")
	require.NoError(t, err)
	source, err := os.ReadFile("scripts_test.go")
	require.NoError(t, err)
	findBlock := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(document)[1])
	}
	assert.Contains(t, string(source), findBlock("go"))

	lines := strings.Split(findBlock("json"), "\n")
	contract, q, a := new(mdp.Contract), new(mdp.Query), new(mdp.Answer)
	for i, message := range []any{contract, q, a} {
		require.NoError(t, json.Unmarshal([]byte(lines[i]), message))
	}
	assert.Empty(t, contract.Refusal(q))
	assert.Equal(t, lines[1], `{"id":1,`+string(q.MarshalRequest(contract.Accepts)[1:]))
	j, err := oracle.Judge(t.Context(), q, contract.Claims, a)
	require.NoError(t, err)
	assert.Equal(t, oracle.Pass, j.Verdict)
}

func TestReferenceLearnerOnScripts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		learner := mdp.Learner{
			Algorithm:   rapid.SampledFrom(mdp.Algorithms()).Draw(t, "algorithm"),
			StepSize:    rapid.SampledFrom([]mdp.StepSize{mdp.StepSizeGiven, mdp.StepSizeAverage}).Draw(t, "step size"),
			Initial:     rapid.Float64Range(-1e6, 1e6).Draw(t, "initial"),
			Termination: rapid.SampledFrom([]mdp.Termination{mdp.TerminationAny, mdp.TerminationAbsorbing}).Draw(t, "termination"),
			Truncation:  rapid.SampledFrom([]mdp.Truncation{mdp.TruncationBootstrap, mdp.TruncationTerminal, mdp.TruncationNone}).Draw(t, "truncation"),
		}
		if learner.Algorithm == mdp.ExpectedSARSA {
			learner.Exploration = float64(rapid.IntRange(0, 100).Draw(t, "exploration")) / 100
		}
		q := &mdp.Query{Op: mdp.OpLearn, Experience: properties.Scripts(learner, 20).Draw(t, "script")}
		a, err := reference.Solver{}.Answer(t.Context(), q)
		require.NoError(t, err)
		j, err := oracle.Judge(t.Context(), q, mdp.Claims{}, a)
		require.NoError(t, err)
		require.Equal(t, oracle.Pass, j.Verdict, j.Message)
	})
}

func TestScriptsInvalidArguments(t *testing.T) {
	assert.Panics(t, func() { properties.Scripts(mdp.Learner{}, 0) })
	assert.Panics(t, func() { properties.Scripts(mdp.Learner{Algorithm: "dyna"}, 1) })
}
