package oracle

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// newBanditModel returns one state whose actions have the rewards offset and offset + τ ln 3.
// Its optimal policy is (1/4, 3/4), which earns offset + τ ln 4 per step under the entropy regularizer.
func newBanditModel(gamma, temperature, offset float64) *mdp.Model {
	return mdp.Table{Gamma: gamma, Temperature: temperature, States: [][]mdp.Action{newSelfLoops(0, offset, offset+temperature*math.Log(3))}}.MustModel()
}

func TestJudgeSoftOps(t *testing.T) {
	m, stepValue := newBanditModel(0.5, 2, 0), 2*math.Log(4)
	uniformStepValue := math.Log(3) + 2*math.Ln2 // the mean reward, and τ times the entropy
	solve := &mdp.Query{Op: mdp.OpSolve, Model: m}
	evaluate := &mdp.Query{Op: mdp.OpEvaluate, Model: m, Policy: mdp.Uniform(m)}
	backup := &mdp.Query{Op: mdp.OpBackup, Model: m, Values: []float64{6}}
	policyBackup := &mdp.Query{Op: mdp.OpBackup, Model: m, Values: []float64{6}, Policy: mdp.Uniform(m)}
	greedy := &mdp.Query{Op: mdp.OpGreedy, Model: m, Values: []float64{6}}
	horizon := &mdp.Query{Op: mdp.OpFiniteHorizon, Model: newBanditModel(1, 2, 0), Horizon: 2, TerminalValues: []float64{1}}
	for _, test := range []struct {
		query         *mdp.Query
		reply         string
		expectedKind  Kind // empty for a pass
		expectedError float64
	}{
		{solve, formatObject(`"values":[%v],"policy":[[0.25,0.75]],"q":[[%v,%v]]`, 2*stepValue, stepValue, stepValue+2*math.Log(3)), "", 0},
		{solve, formatObject(`"values":[%v],"policy":[[0.25,0.75]]`, 4*math.Log(3)), WrongValues, 4 * math.Log(4.0/3)},
		{solve, formatObject(`"values":[%v],"policy":[1]`, 2*stepValue), WrongPolicy, 4 * math.Log(4.0/3)},
		{solve, formatObject(`"values":[%v],"policy":[[0.5,0.5]]`, 2*stepValue), WrongPolicy, 2 * (stepValue - uniformStepValue)},
		{evaluate, formatObject(`"values":[%v]`, 2*uniformStepValue), "", 0},
		{evaluate, formatObject(`"values":[%v]`, 2*math.Log(3)), WrongValues, 4 * math.Ln2},
		{backup, formatObject(`"values":[%v]`, 3+stepValue), "", 0},
		{backup, formatObject(`"values":[%v]`, 3+2*math.Ln2), WrongValues, 2 * math.Ln2},
		{policyBackup, formatObject(`"values":[%v]`, 3+uniformStepValue), "", 0},
		{greedy, `{"policy":[[0.25,0.75]]}`, "", 0},
		{greedy, `{"policy":[[0.5,0.5]]}`, WrongPolicy, stepValue - uniformStepValue},
		{greedy, `{"policy":[[1,3]]}`, BadReply, stepValue},
		{greedy, `{"policy":[[0,0]]}`, BadReply, 2 * 80}, // τ times the exponent below which exp may underflow in float32
		{horizon, formatObject(`"values":[%v],"policies":[[[0.25,0.75]],[[0.25,0.75]]]`, 1+2*stepValue), "", 0},
		{horizon, formatObject(`"values":[%v],"policies":[[[0.25,0.75]],[[0.5,0.5]]]`, 1+2*stepValue), WrongPolicy, stepValue - uniformStepValue},
	} {
		j := judgeJSON(t, test.query, exactClaims, test.reply)
		if test.expectedKind == "" {
			assert.Equal(t, Pass, j.Verdict, "%s %s: %s", test.query.Op, test.reply, j.Message)
			assert.False(t, j.Trivial, test.reply)
			continue
		}
		assert.Equal(t, test.expectedKind, j.Kind, "%s %s: %s", test.query.Op, test.reply, j.Message)
		assert.InDelta(t, test.expectedError, j.AbsError, 1e-9, test.reply)
	}
}

func TestJudgeSoftRowSums(t *testing.T) {
	const temperature = 0.01
	q := &mdp.Query{Op: mdp.OpSolve, Model: newBanditModel(0.5, temperature, 0)}
	// exp((Q − V)/τ) for a V that is too small by valueError has the sum exp(valueError/2τ).
	judgeRows := func(claims mdp.Claims, valueError float64) Judgement {
		sum := math.Exp(valueError / (2 * temperature))
		return judgeJSON(t, q, claims, formatObject(`"values":[%v],"policy":[[%v,%v]]`, 2*temperature*math.Log(4), sum/4, 3*sum/4))
	}
	claims := newClaims(mdp.Epsilon, mdp.Epsilon, 1e-4)
	assert.Equal(t, Pass, judgeRows(claims, 1e-4).Verdict)
	assert.Equal(t, BadReply, judgeRows(claims, 1e-3).Kind)
	assert.Equal(t, BadReply, judgeRows(exactClaims, 1e-4).Kind)
	assert.Equal(t, BadReply, judgeRows(newClaims(mdp.None, mdp.Epsilon, 1e-4), 1e-3).Kind)
	assert.Equal(t, BadReply, judgeJSON(t, q, newClaims(mdp.None, mdp.Epsilon, 1e-4), `{"policy":[[NaN,NaN]]}`).Kind)
	assert.Equal(t, BadReply, judgeJSON(t, q, newClaims(mdp.None, mdp.Epsilon, 1e-4), `{"policy":[[-0.25,-0.75]]}`).Kind)

	// In float32, the spacing of 1e9 is 64, so Q − V can be far outside the range of exp.
	greedy := &mdp.Query{Op: mdp.OpGreedy, Model: newBanditModel(0.5, temperature, 1e9), Values: []float64{0}}
	assert.Equal(t, Inconclusive, judgeJSON(t, greedy, mdp.Claims{Precision: mdp.Float32}, `{"policy":[[Infinity,0]]}`).Verdict)
}

func TestJudgeSoftPrintError(t *testing.T) {
	m := mdp.Table{Gamma: 0.5, Temperature: 1, States: [][]mdp.Action{newSelfLoops(0, 0, 0, 0, -6)}}.MustModel()
	q, reply := &mdp.Query{Op: mdp.OpGreedy, Model: m, Values: []float64{0}}, `{"policy":[[0.33,0.33,0.33,0]]}`
	assert.Equal(t, Fail, judgeJSON(t, q, mdp.Claims{}, reply).Verdict)
	assert.Equal(t, Pass, judgeJSON(t, q, mdp.Claims{PrintError: 0.005}, reply).Verdict)
	assert.NotEqual(t, Pass, judgeJSON(t, q, mdp.Claims{PrintError: 0.005}, `{"policy":[[0.39,0.33,0.28,0]]}`).Verdict)
	assert.NotEqual(t, Pass, judgeJSON(t, q, mdp.Claims{PrintError: 0.5}, `{"policy":[[0,0,0,1]]}`).Verdict)

	// The policy (0.9945, 0.0055) has a gap of 0.55, and is printed as (0.99, 0.01), whose gap is 1.
	q = &mdp.Query{Op: mdp.OpSolve, Model: mdp.Table{Temperature: 0.01, States: [][]mdp.Action{newSelfLoops(0, 0, -100)}}.MustModel()}
	claims := mdp.Claims{Values: mdp.None, Policy: mdp.Epsilon, Epsilon: 0.6, PrintError: 0.005}
	assert.Equal(t, Inconclusive, judgeJSON(t, q, claims, `{"policy":[[0.99,0.01]]}`).Verdict)
	assert.Equal(t, Fail, judgeJSON(t, q, claims, `{"policy":[[0.5,0.5]]}`).Verdict)
}

func TestZeroRowDoesNotHideValues(t *testing.T) {
	q := &mdp.Query{Op: mdp.OpSolve, Model: newBanditModel(0.99, 0.01, 1)}
	for _, claims := range []mdp.Claims{newClaims(mdp.Residual, mdp.Residual, 0.01), {Values: mdp.Exact, Policy: mdp.Exact, PrintError: 0.5}} {
		assert.Equal(t, WrongValues, judgeJSON(t, q, claims, `{"values":[123456],"policy":[[0,0]]}`).Kind)
	}
}

// State 1 has the value 1e15, so one float64 radius for both states cannot decide the value of state 0.
func TestSoftValuesAtHigherPrecision(t *testing.T) {
	m := mdp.Table{Gamma: 0.9, Temperature: 1e-3, States: [][]mdp.Action{newSelfLoops(0, 0, 0), {mdp.Sure(1e14, 1), {}}}}.MustModel()
	q, expected := &mdp.Query{Op: mdp.OpSolve, Model: m}, 0.01*math.Ln2
	assert.Equal(t, Pass, judgeJSON(t, q, exactClaims, formatObject(`"values":[%v,1e15],"policy":[[0.5,0.5],[1,0]]`, expected)).Verdict)
	assert.Equal(t, Inconclusive, judgeJSON(t, q, exactValueClaims, `{"values":[0,1e15]}`).Verdict)
	assert.Equal(t, Inconclusive, judgeJSON(t, q, exactClaims, formatObject(`"values":[%v,1e15],"policy":[[7e9,7e9],[1,0]]`, expected)).Verdict)
	answer, err := Wanted(t.Context(), q)
	require.NoError(t, err)
	assert.InEpsilon(t, expected, answer.Numbers[0], 1e-12)
}

func TestCertifySoftValues(t *testing.T) {
	for _, gamma := range []float64{0.5, 0.999999} {
		m := mdp.Table{Gamma: gamma, Temperature: 1, States: [][]mdp.Action{newSelfLoops(0, 0, 0), {mdp.Sure(0, 1), {}}}}.MustModel()
		solution, err := Solve(t.Context(), m, 1e-9)
		require.NoError(t, err)
		assert.LessOrEqual(t, solution.ErrorBound, 1e-9)
		assert.InDeltaSlice(t, []float64{math.Ln2 * math.Round(1/(1-gamma)), 0}, solution.Values, 1e-9)
		assert.Equal(t, mdp.Policy{{0.5, 0.5}, {1, 0}}, solution.StochasticPolicy)
		assert.Nil(t, solution.Policy)

		_, _, err = WantedExactly(t.Context(), &mdp.Query{Op: mdp.OpSolve, Model: m})
		require.ErrorIs(t, err, rational.ErrIrrationalValues)
		_, _, err = Exact(m).Optimal(t.Context())
		require.ErrorIs(t, err, rational.ErrIrrationalValues)
	}
}
