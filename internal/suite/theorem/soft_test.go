package theorem

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

// checkUnjudged runs check on the answers of solver, after editAnswer, and accepts each answer, so that only the theorem can detect an error.
func checkUnjudged(check generate.Theorem, seed int, solver mdp.Solver, editAnswer func(*mdp.Query, *mdp.Answer)) oracle.Judgement {
	return check.Check(seed, func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
		answer, err := solver.Answer(context.Background(), q)
		panicOnError(err)
		editAnswer(q, answer)
		return answer, oracle.Judgement{Verdict: oracle.Pass}
	})
}

func TestSoftTheorems(t *testing.T) {
	for name, solver := range map[string]mdp.Solver{"reference": reference.SoftSolver{}, "oracle": oracle.Solver{}} {
		for _, regularizer := range []mdp.Regularizer{mdp.RegularizerEntropy, mdp.RegularizerKLUniform} {
			contract := reference.SoftSolver{Regularizer: regularizer}.Contract()
			contract.Accepts.TemperatureMin = 1e-12
			if name == "oracle" {
				contract.Ops = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate}
			}
			checks := ListChecks(contract)
			require.NotEmpty(t, checks, name)
			for _, check := range checks {
				for seed := range soak.SelectSize(40, 1000) {
					judgement := checkUnjudged(check, seed, solver, func(*mdp.Query, *mdp.Answer) {})
					require.Equal(t, oracle.Pass, judgement.Verdict, "%s on the %s, %s, seed %d: %s", check.Name, name, regularizer, seed, judgement.Message)
				}
			}
		}
	}
}

func TestMutationsViolateSoftTheorems(t *testing.T) {
	scaleValues := func(op mdp.Op) func(*mdp.Query, *mdp.Answer) {
		return func(q *mdp.Query, a *mdp.Answer) {
			if q.Op == op {
				floats.Scale(1.001, a.Values)
			}
		}
	}
	returnUniformPolicy := func(op mdp.Op) func(*mdp.Query, *mdp.Answer) {
		return func(q *mdp.Query, a *mdp.Answer) {
			if q.Op == op {
				a.Policy.Mixed = mdp.Uniform(q.Model)
			}
		}
	}
	mutationsByTheorem := map[string][]func(*mdp.Query, *mdp.Answer){
		"soft-contraction":          {scaleValues(mdp.OpBackup), scaleValues(mdp.OpFiniteHorizon)},
		"hard-maximum-bounds":       {scaleValues(mdp.OpBackup), scaleValues(mdp.OpSolve)},
		"kl-performance-difference": {scaleValues(mdp.OpEvaluate), scaleValues(mdp.OpSolve)},
		"soft-improvement":          {returnUniformPolicy(mdp.OpGreedy), returnUniformPolicy(mdp.OpSolve)},
		"zero-temperature-limit":    {scaleValues(mdp.OpSolve)},
	}
	documentation, err := os.ReadFile("../../../docs/theorems.md")
	require.NoError(t, err)
	checks := ListChecks(reference.SoftSolver{}.Contract())
	require.Len(t, checks, len(mutationsByTheorem))
	for _, check := range checks {
		assert.Contains(t, string(documentation), "`"+check.Name+"`")
		require.NotEmpty(t, mutationsByTheorem[check.Name], check.Name)
		for i, mutateAnswer := range mutationsByTheorem[check.Name] {
			isDetected := false
			for seed := 0; seed < 300 && !isDetected; seed++ {
				isDetected = checkUnjudged(check, seed, reference.SoftSolver{}, mutateAnswer).Verdict == oracle.Fail
			}
			assert.True(t, isDetected, "theorem %s does not detect mutation %d", check.Name, i)
		}
	}
}
