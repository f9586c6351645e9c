package generate

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
	"github.com/mdpconform/mdpconform/reference"
)

var defaultContract = mdp.Contract{Ops: solveOps, Claims: mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-6}}

// collectQueries returns the queries that c sends.
func collectQueries(c conformance.Case) (queries []*mdp.Query) {
	c.Run(func(q *mdp.Query) (*mdp.Answer, oracle.Judgement) {
		queries = append(queries, q)
		return nil, oracle.Judgement{Verdict: oracle.Inconclusive}
	})
	return queries
}

// computeDigests maps the name of each case of plan that satisfies isSelected to a hash of its queries.
func computeDigests(plan conformance.Plan, isSelected func(name string) bool) map[string]string {
	digests := map[string]string{}
	for c := range plan.Cases {
		if !isSelected(c.Name) {
			continue
		}
		hash := sha256.New()
		for _, q := range collectQueries(c) {
			hash.Write(must(q.MarshalJSON()))
		}
		digests[c.Name] = fmt.Sprintf("%x", hash.Sum(nil)[:4])
	}
	return digests
}

func isGeneratedCase(name string) bool { return strings.HasPrefix(name, "generated/") }

// drawContract draws a contract with one op and extreme claims and accepts.
func drawContract(d Sampler) mdp.Contract {
	c := mdp.Contract{Ops: []mdp.Op{d.drawElement(mdp.Ops()...)}, Accepts: mdp.DefaultAccepts()}
	c.Claims = mdp.Claims{
		Values:     d.drawElement(mdp.Exact, mdp.Epsilon, mdp.Residual, mdp.UpToConstant, mdp.None),
		Policy:     d.drawElement(mdp.Epsilon, mdp.Exact, mdp.Residual),
		Epsilon:    d.drawElement(1e-6, 1e-2, 1e-12, 50, 1e-300, 1e99),
		Precision:  d.drawElement(mdp.Float64, mdp.Float32),
		PrintError: d.drawElement(0, 0, 5e-5),
	}
	c.Accepts.MaxStates = d.drawElement(12, 1, 2, 3, 4, 5, 40)
	c.Accepts.GammaMax = d.drawElement(0.999, 0, 0.3, 0.9, 0.999999999, 1)
	c.Accepts.GammaMin = min(d.drawElement(0, 0.5, 0.9995), c.Accepts.GammaMax)
	c.Accepts.UnavailableActions, c.Accepts.RepeatedSuccessors, c.Accepts.StochasticPolicies = d.drawBool(), d.drawBool(), d.drawBool()
	rng := d.NewRand()
	c.Accepts.Rewards = chooseElement(rng, mdp.RewardsOnActions, mdp.RewardsOnTransitions, mdp.RewardsOnStates)
	c.Accepts.Termination = chooseElement(rng, mdp.TerminationNone, mdp.TerminationAbsorbing, mdp.TerminationAny)
	c.Accepts.RewardSign = chooseElement(rng, mdp.AnySign, mdp.AnySign, mdp.Nonnegative, mdp.Nonpositive)
	return c
}

// A referenceSolver is the reference solver with its contract overridden.
type referenceSolver struct {
	reference.Solver
	contract mdp.Contract
}

func (s referenceSolver) Contract() mdp.Contract { return s.contract }

// runReferenceSolver runs suite on the reference solver with the contract c.
func runReferenceSolver(t *testing.T, c mdp.Contract, suite conformance.Suite, options conformance.Options) *conformance.Report {
	t.Helper()
	report, err := conformance.Run(t.Context(), conformance.InProcess(referenceSolver{contract: c}), suite, options)
	require.NoError(t, err)
	return report
}
