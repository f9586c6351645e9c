package oracle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/mdp"
)

// checkWithRadius returns the last check of a reply whose field holds actual, against the exact answer to q widened to radius.
func checkWithRadius(t *testing.T, q *mdp.Query, claims mdp.Claims, radius float64, field mdp.Field, actual ...float64) check {
	t.Helper()
	exactSource := newExactSource(t.Context(), q)
	wideSource := source{
		encloseValues: func() (intervals, error) {
			v, err := exactSource.encloseValues()
			return enclosure{Mid: v.Mid, Radius: radius}.ToIntervals(), err
		},
		encloseOccupancy: func() (enclosure, error) {
			d, err := exactSource.encloseOccupancy()
			return enclosure{Mid: d.Mid, Radius: radius}, err
		},
	}
	checks, err := opRegistry[q.Op].checkReply(t.Context(), comparison{
		Query: q, claims: claims, horizon: computeHorizon(t.Context(), q, exactClaims),
		reply: reply{numericFields: map[mdp.Field][]float64{field: actual}}, source: wideSource,
	})
	require.NoError(t, err)
	return checks[len(checks)-1]
}

func TestWideEnclosureIsInconclusive(t *testing.T) {
	const radius = 0.25
	values, occupancy := []float64{6, 8}, []float64{0, 0.5, 0.5, 0}
	for name, test := range map[string]struct {
		q              *mdp.Query
		claim          mdp.Claim
		field          mdp.Field
		actual         []float64
		expectedRadius float64
	}{
		"entries":   {solveQuery, mdp.Exact, mdp.FieldValues, values, radius},
		"span":      {solveQuery, mdp.UpToConstant, mdp.FieldValues, values, 2 * radius},
		"occupancy": {occupancyQuery, mdp.Exact, mdp.FieldOccupancy, occupancy, radius},
		"objective": {lpQuery, mdp.Exact, mdp.FieldOccupancy, occupancy, radius},
	} {
		c := checkWithRadius(t, test.q, newClaims(test.claim, mdp.None, 1e-30), radius, test.field, test.actual...)
		assert.InEpsilon(t, test.expectedRadius, c.radius, 2e-3, name)
		assert.Equal(t, Inconclusive, c.toJudgement().Verdict, name)
		assert.Contains(t, c.toJudgement().Message, "expected between", name)
	}
}

func TestOccupancySumRounding(t *testing.T) {
	// The L1 error is 1, and is a sum of four terms.
	assert.InEpsilon(t, 4*0x1p-52, checkWithRadius(t, occupancyQuery, exactClaims, 0, mdp.FieldOccupancy, 0, 1, 1, 0).radius, 1e-9)
	assert.InEpsilon(t, 3*2*0x1p-52, boundSumRounding(3, 2), 1e-12)
}

func TestExactSource(t *testing.T) {
	// The float64 enclosure of V* = (1e5, −1e5) has a radius of about 1e-5.
	q := newSolveQuery(0.99999, newSelfLoops(0, 1, 0), []mdp.Action{mdp.Sure(-1, 1), {}})
	roundingBound := LimitsFor(q, exactValueClaims, 0).Values.Allowance
	assert.Equal(t, Pass, judgeJSON(t, q, exactValueClaims, formatObject(`"values":[%v,-1e5]`, 1e5+0.9999*roundingBound)).Verdict)
	assert.Equal(t, Fail, judgeJSON(t, q, exactValueClaims, formatObject(`"values":[%v,-1e5]`, 1e5+1.0001*roundingBound)).Verdict)

	src := newExactSource(t.Context(), solveQuery)
	_, err := src.encloseValues()
	require.NoError(t, err)
	gap, err := src.encloseGap(evaluateQuery.Policy)
	require.NoError(t, err)
	assert.Equal(t, []float64{2, 0}, gap.Mid)
}

// newSelfLoopQuery returns a query whose states have self-loops with the rewards 1 and 0.999.
// V* = 10, and the second action has the suboptimality gap 0.01.
func newSelfLoopQuery(stateCount int) *mdp.Query {
	states := make([][]mdp.Action, stateCount)
	for s := range states {
		states[s] = newSelfLoops(s, 1, 0.999)
	}
	return newSolveQuery(0.9, states...)
}

func TestSourceSelection(t *testing.T) {
	smallQuery, largeQuery := newSelfLoopQuery(maxSmallModelStateCount), newSelfLoopQuery(maxSmallModelStateCount+1)
	assert.Len(t, listSources(t.Context(), smallQuery, nil, 1), 3) // float64, refined and exact
	assert.Len(t, listSources(t.Context(), largeQuery, nil), 2)    // float64 and refined

	c := comparison{Query: largeQuery, claims: exactClaims, horizon: computeHorizon(t.Context(), largeQuery, exactClaims)}
	assert.Empty(t, c.listAccuracies())
	c.claims = newClaims(mdp.Epsilon, mdp.Epsilon, 64)
	assert.Equal(t, []float64{1}, c.listAccuracies())
}

func TestLargeModelPolicy(t *testing.T) {
	const stateCount = 5000
	q := newSelfLoopQuery(stateCount)
	a := &mdp.Answer{Values: slices.Repeat([]float64{10}, stateCount), Policy: mdp.Decision{Actions: make([]int, stateCount)}}
	a.Policy.Actions[4321] = 1
	for claims, expected := range map[mdp.Claims]Verdict{exactClaims: Fail, newClaims(mdp.Exact, mdp.Epsilon, 0.0099): Fail, newClaims(mdp.Epsilon, mdp.Epsilon, 0.0101): Pass} {
		j, err := Judge(t.Context(), q, claims, a)
		require.NoError(t, err)
		assert.Equal(t, expected, j.Verdict)
	}
}

// Above maxSmallModelStateCount states, the first source starts from the answer and has a low accuracy.
// The verdict must not depend on either.
func TestLargeModelValues(t *testing.T) {
	const stateCount, epsilon = 150_000, 1e-6
	states := make([][]mdp.Action, stateCount)
	for s := range states {
		states[s] = []mdp.Action{mdp.Sure(1, (s+1)%stateCount)} // V* = 10
	}
	q := newSolveQuery(0.9, states...)
	for absError, expected := range map[float64]Verdict{0: Pass, 0.98 * epsilon: Pass, 1.02 * epsilon: Fail, 5: Fail, 1e300: Fail} {
		a := &mdp.Answer{Values: slices.Repeat([]float64{10}, stateCount)}
		a.Values[77] += absError
		j, err := Judge(t.Context(), q, newClaims(mdp.Epsilon, mdp.None, epsilon), a)
		require.NoError(t, err)
		assert.Equal(t, expected, j.Verdict, absError)
		assert.GreaterOrEqual(t, j.Measured["values"].Error, 0.9*absError)
	}
}

func TestExpectedAnswerDigits(t *testing.T) {
	expected, err := Wanted(t.Context(), newSolveQuery(0.9, []mdp.Action{mdp.Sure(0.7, 1)}, newSelfLoops(1, 0), newSelfLoops(2, 1.3)))
	require.NoError(t, err)
	assert.Equal(t, []float64{0.7, 0, 13}, expected.Numbers)
}

func TestExpectedAnswerInsufficientAccuracy(t *testing.T) {
	// The 400 states exceed maxSmallModelStateCount, and 1 − γ = 1e-15 is too small to certify in float64.
	states := make([][]mdp.Action, 400)
	for s := range states {
		states[s] = newSelfLoops(s, float64(s))
	}
	_, err := Wanted(t.Context(), newSolveQuery(0.999999999999999, states...))
	assert.ErrorIs(t, err, errInsufficientAccuracy)
}
