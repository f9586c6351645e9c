package generate

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
	"github.com/mdpconform/mdpconform/mdp"
)

// Known-failure lists store these names. A change to a digest needs an upgrade step in CHANGELOG.md.
func TestPinnedCases(t *testing.T) {
	expected := map[string]string{
		"generated/adjusting/1-0":                 "766772f4",
		"generated/backward/1-0":                  "d323347b",
		"generated/corners/1-0":                   "0e663dcc",
		"generated/cover/1-solve-10-0.9-everyday": "43e3f771",
		"generated/crossed/1-solve-0":             "4261953c",
		"generated/dense/1-0":                     "2bfc5632",
		"generated/everyday/1-0":                  "46c11ff0",
		"generated/fee/1-0":                       "a6659888",
		"generated/gambles/1-0":                   "3a631055",
		"generated/huge/1-0":                      "53892b99",
		"generated/late/1-0":                      "54aa2f8d",
		"generated/long/1-solve-actions-1100":     "1d50de59",
		"generated/narrow/1-0":                    "cbbb4c7b",
		"generated/offset/1-0":                    "b8580d06",
		"generated/rare/1-0":                      "0292bb80",
		"generated/revisit/1-0":                   "4fc70a4e",
		"generated/routes/1-0":                    "2e22bfb5",
		"generated/sequence/1-0":                  "7bef8db2",
		"generated/shapes/1-0":                    "6a7228c1",
		"generated/sparse/1-0":                    "364734b7",
		"generated/stopping/1-0":                  "09f5bc6e",
		"generated/structured/1-solve-0":          "5126bb6c",
		"generated/ties/1-0":                      "0e18e0cd",
		"generated/tiny/1-0":                      "61c49a9c",
		"generated/twins/1-0":                     "87782b9c",
		"generated/two-sided/1-0":                 "8c8efa79",
	}
	actual := computeDigests(BuildPlan(defaultContract, 1, 1000, nil), func(name string) bool { return expected[name] != "" })
	require.Len(t, actual, len(expected))
	if runtime.GOARCH == "amd64" { // on other architectures, fused multiply-add changes the last digits
		assert.Equal(t, expected, actual)
	}
}

func TestCasesStableUnderPlanGrowth(t *testing.T) {
	c := defaultContract
	c.Accepts.MaxStates = 100
	g := generator{seed: 1, contract: c, families: families}
	baseDigests := computeDigests(g.buildPlan(70), isGeneratedCase)

	longerRunDigests := computeDigests(g.buildPlan(90), isGeneratedCase)
	g.families = slices.Insert(slices.Clone(families), 1, newTableFamily("additional", 50, drawDenseTable))
	for _, extendedDigests := range []map[string]string{longerRunDigests, computeDigests(g.buildPlan(70), isGeneratedCase)} {
		assert.Greater(t, len(extendedDigests), len(baseDigests))
		assert.Subset(t, extendedDigests, baseDigests)
	}
}

func TestCaseNamesUnique(t *testing.T) {
	c := defaultContract
	c.Ops, c.Accepts = mdp.ListModelOps(), mdp.Accepts{GammaMax: 1, MaxStates: 2000, Termination: mdp.TerminationAny}
	plan, seenNames := BuildPlan(c, 1, soak.SelectSize(200, 1000), nil), map[string]bool{}
	for planCase := range plan.Cases {
		seenNames[planCase.Name] = true
	}
	assert.Len(t, seenNames, plan.CaseCount)
}

func TestCasesValidAndAccepted(t *testing.T) {
	for seed := range max(soak.SelectSize(30, 45), *contractCount) {
		c := DrawExample(seed, drawContract)
		g := generator{seed: uint64(seed), contract: c, families: families}
		discountedPlan := discountedPlanner{}.planCases(g, soakCaseCount)
		s := schedule{caseCount: 120, series: discountedPlan.series, suffixCases: discountedPlan.longCases}
		s.prefixCases = xslices.Map(discountedPlan.bins, func(bin plannedBin) conformance.Case { return bin.coverageCase })
		for planCase := range s.iterateCases {
			for _, q := range collectQueries(planCase) {
				require.NoError(t, q.Validate(), "%s for %+v", planCase.Name, c)
				require.Empty(t, c.Refusal(q), "%s for %+v", planCase.Name, c)
			}
		}
	}
}

// A correct solver may reject a row whose sum differs from 1 by 10 ulps.
func TestRowSumError(t *testing.T) {
	for planCase := range BuildPlan(defaultContract, 1, soak.SelectSize(200, 1000), nil).Cases {
		maxRowSumError := 0.0
		for _, q := range collectQueries(planCase) {
			for s := range q.Model.States() {
				for _, a := range listAvailableActions(q.Model, s) {
					probabilities := xslices.Map(q.Model.Outcomes(s, a), func(o mdp.Outcome) float64 { return o.Prob })
					maxRowSumError = max(maxRowSumError, math.Abs(floats.SumCompensated(probabilities)-1))
				}
			}
		}
		assert.LessOrEqual(t, maxRowSumError, 4*0x1p-52, planCase.Name)
	}
}

func TestExplicitCriterionMatchesDiscountRange(t *testing.T) {
	rangeContract, criterionContract := defaultContract, defaultContract
	rangeContract.Accepts = mdp.Accepts{MaxStates: 8, GammaMin: 1}
	criterionContract.Accepts = mdp.Accepts{MaxStates: 8, Criterion: mdp.CriterionTotal}
	expected := computeDigests(BuildPlan(rangeContract, 1, 70, nil), isGeneratedCase)
	require.Contains(t, expected, "generated/undiscounted-leaking/1-23")
	assert.Equal(t, expected, computeDigests(BuildPlan(criterionContract, 1, 70, nil), isGeneratedCase))
}

func TestProbeCriterion(t *testing.T) {
	for gammaMin, expectedGamma := range map[float64]float64{0: 0.9, 1: 1} {
		c := defaultContract
		c.Accepts = mdp.Accepts{GammaMin: gammaMin, GammaMax: 1}.WithDefaults()
		probes := BuildProbes(c, mdp.OpSolve, 0.9, 5, 3)
		require.NotEmpty(t, probes)
		for _, q := range probes {
			assert.Equal(t, expectedGamma, q.Model.Gamma())
			assert.Equal(t, 5, q.Model.States())
		}
	}
}
