package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func TestVerdict(t *testing.T) {
	region := Region{States: Range{11, 100}, Gamma: Range{0, 0.9}, Rewards: Range{0.1, 100}}
	decidedBin, inconclusiveBin := CoverageBin{DecidedCount: 1}, CoverageBin{Op: mdp.OpSolve, Region: region, InconclusiveCount: 1}
	passCounts := Counts{Pass: 99}
	roundingLimitedResult := Result{Verdict: oracle.Inconclusive, Measured: map[string]oracle.Measurement{}}
	for _, test := range []struct {
		report          Report
		expectedVerdict oracle.Verdict
		expectedReason  string
	}{
		{Report{Summary: Counts{Pass: 7, Fail: 3, Known: 1, Unsupported: 5}}, oracle.Fail, "2 of 10 cases failed"},
		{Report{Summary: Counts{Pass: 7, Fail: 1, Known: 1}}, oracle.Pass, "except the known failures"},
		{Report{Summary: Counts{Pass: 95, Inconclusive: 5, Unsupported: 900}}, oracle.Pass, "conforms on these cases; inconclusive cases: 5."},
		{Report{Summary: Counts{Pass: 94, Inconclusive: 6, Unsupported: 900}}, oracle.Inconclusive, "6 of 100 cases are inconclusive"},
		{Report{Summary: Counts{Unsupported: 9}}, oracle.Inconclusive, "No case was judged. "},
		{Report{Summary: Counts{Pass: 9, Vacuous: 9}}, oracle.Inconclusive, "a trivial answer also satisfies the claims"},
		{Report{Summary: Counts{Pass: 999, Unsupported: 1, GaveUp: 1}}, oracle.Inconclusive, "did not finish 1 of the cases inside its accepts. Raise"},
		{Report{Summary: passCounts, Partial: "interrupted"}, oracle.Inconclusive, "the run is partial"},
		{Report{Summary: passCounts, Selections: []Match{{Pattern: "typo"}}}, oracle.Inconclusive, `the pattern "typo" matches no case`},
		{
			Report{Summary: passCounts, Selections: []Match{{"lp", 2, Counts{Unsupported: 2}}}},
			oracle.Inconclusive, `"lp" matches only cases that the solver does not accept`,
		},
		{
			Report{Summary: passCounts, Coverage: Coverage{Decided: &region, Bins: []CoverageBin{decidedBin}}},
			oracle.Pass, "conforms on models of up to 100 states, at γ = 0 to 0.9.",
		},
		{
			Report{Summary: passCounts, Coverage: Coverage{Decided: &region, Bins: []CoverageBin{decidedBin, {}, {}}}},
			oracle.Pass, "leave 2 of 3 coverage bins untested",
		},
		{
			Report{Summary: passCounts, Coverage: Coverage{Bins: []CoverageBin{decidedBin, inconclusiveBin, inconclusiveBin}}},
			oracle.Inconclusive, "coverage bin solve on 11 to 100 states, γ = 0 to 0.9, rewards of 0.1 to 100 (and 1 more). A trivial answer",
		},
		{
			Report{Summary: passCounts, Cases: []Result{roundingLimitedResult}, Coverage: Coverage{Bins: []CoverageBin{inconclusiveBin}}},
			oracle.Inconclusive, "The rounding error bound is too large",
		},
		{
			Report{Summary: passCounts, Coverage: Coverage{Features: []Feature{{Name: "unavailable_actions"}}}},
			oracle.Inconclusive, `no case was decided for "unavailable_actions"`,
		},
	} {
		verdict, reason := test.report.Verdict()
		assert.Equal(t, test.expectedVerdict, verdict, reason)
		assert.Contains(t, reason, test.expectedReason)
	}
}
