package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func TestCoverageBinCounts(t *testing.T) {
	region := Region{States: Range{11, 100}, Gamma: Range{0, 0.5}, Rewards: Range{0, 100}}
	higherDiscountRegion := Region{States: region.States, Gamma: Range{0.5, 0.9}, Rewards: region.Rewards}
	coverage := Coverage{Bins: []CoverageBin{
		{Op: mdp.OpSolve, Region: region}, {Op: mdp.OpEvaluate, Region: region}, {Op: mdp.OpSolve, Region: higherDiscountRegion},
	}}
	for stateCount, judgement := range map[int]oracle.Judgement{
		89:  {Verdict: oracle.Pass}, // under 90% of the maximum state count
		90:  {Verdict: oracle.Pass},
		95:  {Verdict: oracle.Pass, Trivial: true},
		100: {Verdict: oracle.Fail},
		101: {Verdict: oracle.Inconclusive},
	} {
		coverage.recordExchange(mdp.Contract{}, exchange{Judgement: judgement, Query: newSolveQuery(stateCount)})
	}
	assert.Equal(t, CoverageBin{Op: mdp.OpSolve, Region: region, DecidedCount: 2, InconclusiveCount: 1}, coverage.Bins[0])
	assert.Equal(t, 2, coverage.countUntestedBins())
	assert.Equal(t, Range{89, 100}, coverage.Decided.States)
}

func TestDescribeScope(t *testing.T) {
	report := Report{
		Solver:  mdp.Contract{Ops: mdp.ListModelOps(), Claims: exactClaims},
		Summary: Counts{Pass: 9, Vacuous: 2},
		Coverage: Coverage{
			Decided: &Region{States: Range{1, 100}, Gamma: Range{0.9, 0.9}, Rewards: Range{0.1, 100}},
			Bins:    []CoverageBin{{DecidedCount: 1, InconclusiveCount: 1}, {InconclusiveCount: 1}, {}},
			Notes:   []string{"A note."},
		},
	}
	assert.Equal(t, []string{
		"Covered: 1 to 100 states, γ = 0.9, rewards of 0.1 to 100. Coverage bins: 1/3.",
		"Not counted: 2 of the passes, where a trivial answer also satisfies the claims.",
		"A note.",
		"Excluded by the solver's contract: over 1000 states; γ over 0.999; rewards that depend on the outcome; " +
			"terminated outcomes; unavailable actions; repeated successors.",
	}, report.DescribeScope())
}

func TestListExclusions(t *testing.T) {
	for expectedExclusion, modifyContract := range map[string]func(*mdp.Contract){
		"every γ over 0, so only immediate rewards are tested": func(c *mdp.Contract) { c.Accepts.GammaMax = 0 },
		"every γ except 0.9":                                          func(c *mdp.Contract) { c.Accepts.GammaMin, c.Accepts.GammaMax = 0.9, 0.9 },
		"at γ = 1, infinite values":                                   func(c *mdp.Contract) { c.Accepts.GammaMax, c.Accepts.Undiscounted = 1, mdp.FreeLoops },
		"every model with more than one state":                        func(c *mdp.Contract) { c.Accepts.MaxStates = 1 },
		"the policy":                                                  func(c *mdp.Contract) { c.Claims.Policy = mdp.None },
		"a constant offset of the values":                             func(c *mdp.Contract) { c.Claims.Values = mdp.UpToConstant },
		"the values, since up_to_constant is vacuous on these models": func(c *mdp.Contract) { c.Claims.Values, c.Accepts.MaxStates = mdp.UpToConstant, 1 },
	} {
		contract := mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Claims: exactClaims, Accepts: mdp.DefaultAccepts()}
		assert.NotContains(t, listExclusions(contract), expectedExclusion)
		modifyContract(&contract)
		assert.Contains(t, listExclusions(contract), expectedExclusion)
	}
}
