package oracle

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/mdp"
)

// computeMaxError returns the maximum absolute error of actual. It skips the nil entries of expected.
func computeMaxError(actual []float64, expected []*big.Rat) (maxError float64) {
	for i, x := range actual {
		if expected[i] != nil {
			signedError, _ := new(big.Rat).Sub(rational.ToDecimal(x), expected[i]).Float64()
			maxError = max(maxError, math.Abs(signedError))
		}
	}
	return maxError
}

func TestCertifiedErrorBounds(t *testing.T) {
	m := models.NewGarnet(60, 3, 3, 0.99)
	exactModel, pi, start := Exact(m), mdp.Uniform(m), slices.Repeat([]float64{1.0 / 60}, 60)
	optimalValues, optimalActions, err := exactModel.Optimal(t.Context())
	require.NoError(t, err)
	policyValues, err := exactModel.Evaluate(t.Context(), ExactPolicy(pi))
	require.NoError(t, err)
	occupancy, err := exactModel.Occupancy(t.Context(), ExactPolicy(pi), Distribution(start))
	require.NoError(t, err)
	for _, epsilon := range []float64{1e-2, 1e-9, 1e-13} { // 1e-13 requires rationals
		c, err := Solve(t.Context(), m, epsilon)
		require.NoError(t, err)
		assert.True(t, computeMaxError(c.Values, optimalValues) <= c.ErrorBound && c.ErrorBound <= epsilon, c.ErrorBound)
		if epsilon < 1e-3 {
			assert.Equal(t, slices.Concat(optimalActions...), c.Policy)
		}
		q, errorBound := c.Q(m)
		assert.LessOrEqual(t, computeMaxError(slices.Concat(q...), slices.Concat(exactModel.Q(optimalValues)...)), errorBound)
		advantage, errorBound := c.Advantage(m)
		assert.LessOrEqual(t, computeMaxError(slices.Concat(advantage...), slices.Concat(exactModel.Advantage(optimalValues)...)), errorBound)

		c, err = Evaluate(t.Context(), m, pi, epsilon)
		require.NoError(t, err)
		assert.True(t, computeMaxError(c.Values, policyValues) <= c.ErrorBound && c.ErrorBound <= epsilon, c.ErrorBound)
		d, errorBound, err := Occupancy(t.Context(), m, pi, start, epsilon)
		require.NoError(t, err)
		assert.True(t, computeMaxError(slices.Concat(d...), slices.Concat(occupancy...)) <= errorBound && errorBound <= epsilon, errorBound)
	}
}

func TestCertifyInvalidQueries(t *testing.T) {
	_, err := Evaluate(t.Context(), twoStateModel, nil, 0)
	require.Error(t, err)
	_, _, err = Occupancy(t.Context(), twoStateModel, occupancyQuery.Policy, nil, 0)
	require.Error(t, err)
	_, err = Certify(t.Context(), backupQuery, 0)
	require.ErrorContains(t, err, "must be solve or evaluate")
}

// At γ = 1, the policy (1/7, 6/7) on self-loops with the rewards 6 and −1 has the mean reward 0, and so the value 0.
// For the shortest decimals of the nearest floats, the mean reward is not 0, and the value is infinite.
func TestCertifyRationalPolicy(t *testing.T) {
	m := newSolveQuery(1, newSelfLoops(0, 6, -1)).Model
	for name, test := range map[string]struct {
		policy    mdp.Policy
		fractions [][]*big.Rat
	}{
		"fractions":             {mdp.Policy{{1.0 / 7, 6.0 / 7}}, [][]*big.Rat{{big.NewRat(1, 7), big.NewRat(6, 7)}}},
		"unnormalized decimals": {mdp.Policy{{0.142857, 0.857142}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			q := &mdp.Query{Op: mdp.OpEvaluate, Model: m, PolicyFractions: test.fractions}
			require.NoError(t, q.SetPolicy(mdp.Decision{Mixed: test.policy}))
			for _, epsilon := range []float64{0, 1e-6} {
				c, err := Certify(t.Context(), q, epsilon)
				require.NoError(t, err)
				assert.InDelta(t, 0, c.Values[0], c.ErrorBound)
				assert.LessOrEqual(t, c.ErrorBound, 1e-6)
			}
			assert.Equal(t, Pass, judgeJSON(t, q, exactValueClaims, `{"values":[0]}`).Verdict)
			assert.Equal(t, Fail, judgeJSON(t, q, exactValueClaims, `{"values":[Infinity]}`).Verdict)
		})
	}
}

func TestNeedsRationals(t *testing.T) {
	smallModel, largeModel := newSelfLoopQuery(maxSmallModelStateCount).Model, newSelfLoopQuery(maxSmallModelStateCount+1).Model
	assert.True(t, needsRationals(smallModel, 2, 1))
	assert.False(t, needsRationals(smallModel, 1, 1))
	assert.False(t, needsRationals(smallModel, 2, 0))
	assert.False(t, needsRationals(largeModel, 2, 1))
}

func TestSolverStatus(t *testing.T) {
	for _, q := range []*mdp.Query{solveQuery, evaluateQuery, occupancyQuery} {
		for epsilon, expectedStatus := range map[float64]mdp.Status{1e-9: "", 1e-30: mdp.NotConverged, 3e-16: mdp.NotConverged} {
			a, err := Solver{epsilon}.Answer(t.Context(), q)
			require.NoError(t, err)
			assert.Equal(t, expectedStatus, a.Status)
			j, err := Judge(t.Context(), q, Solver{epsilon}.Contract().Claims, a)
			require.NoError(t, err)
			assert.Equal(t, Pass, j.Verdict)
		}
	}
}
