package rational

import (
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

func parseVector(text string) []*big.Rat {
	return xslices.Map(strings.Fields(text), func(field string) *big.Rat {
		x, _ := new(big.Rat).SetString(field)
		return x
	})
}

func formatVector(v []*big.Rat) string {
	return strings.Join(xslices.Map(v, func(x *big.Rat) string {
		if x == nil {
			return "nil"
		}
		return FormatValue(x)
	}), " ")
}

// newTwoStateModel returns Puterman's two-state example (section 3.1) with γ = 1/2. V(1) = −2, and V(0) is
// 6 under action 0, from V(0) = 5 + (V(0) − 2)/4, and 9 under action 1.
func newTwoStateModel() *Model {
	stochasticAction := mdp.Action{Reward: 5, To: []mdp.Transition{{State: 0, Prob: 0.5}, {State: 1, Prob: 0.5}}}
	return NewModel(mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{stochasticAction, mdp.Sure(10, 1)}, {mdp.Sure(-1, 1), {}}}}.MustModel())
}

func TestShortestDecimal(t *testing.T) {
	for x, expected := range map[float64]string{
		0: "0", 0.1: "1/10", -2.5: "-5/2", 1e23: "1e23", 0.30000000000000004: "0.30000000000000004",
		math.MaxFloat64: "1.7976931348623157e308", math.SmallestNonzeroFloat64: "5e-324",
	} {
		assert.Equal(t, formatVector(parseVector(expected)), FormatValue(ToDecimal(x)))
	}
}

func TestDistributionNormalization(t *testing.T) {
	assert.Equal(t, "1/3 1/3 1/3", formatVector(NewDistribution([]float64{0.333, 0.333, 0.333})))
	assert.Equal(t, "1/20 0 19/20", formatVector(NewDistribution([]float64{0.05, 0, 0.95})))
	assert.Nil(t, NewPolicy(nil))
}

func TestQueryPolicyFractions(t *testing.T) {
	// The fractions of state 1 do not round to its probabilities, so they are ignored.
	fractions := parseVector("1/3 2/3")
	pi := NewQueryPolicy(&mdp.Query{Policy: mdp.Policy{{1.0 / 3, 2.0 / 3}, {0.25, 0.75}}, PolicyFractions: [][]*big.Rat{fractions, fractions}})
	assert.Equal(t, []string{"1/3 2/3", "1/4 3/4"}, xslices.Map(pi, formatVector))
}

func TestTerminatedOutcomes(t *testing.T) {
	outcomes := []mdp.Outcome{{Prob: 0.75, Reward: 2}, {Prob: 0.25, Reward: -4, Terminated: true}}
	m := NewModel(mdp.Table{Gamma: 0.9, States: [][]mdp.Action{{{Outcomes: outcomes}}}}.MustModel())
	// The expected reward is 1/2, so V = 1/2 + (9/10)(3/4)V = 20/13.
	v, err := EvaluatePolicy(t.Context(), m, m.NewDeterministicPolicy([]int{0}))
	require.NoError(t, err)
	assert.Equal(t, "20/13", formatVector(v))
	expected := []mdp.Outcome{{Prob: 0.75, Reward: 0.5}, {Reward: 0.5}, {Prob: 0.25, Reward: 0.5, Terminated: true}}
	assert.Equal(t, expected, m.States[0][0].ToOutcomes())
}

func TestOperators(t *testing.T) {
	// Q(0,0) = 5 + (1/3 + 1/7)/4, Q(0,1) = 10 + 1/14 and Q(1,0) = −1 + 1/14.
	m, v := newTwoStateModel(), parseVector("1/3 1/7")
	assert.Equal(t, []string{"215/42 141/14", "-13/14 nil"}, xslices.Map(m.Q(v), formatVector))
	assert.Equal(t, []string{"67/14 409/42", "-15/14 nil"}, xslices.Map(m.Advantage(v), formatVector))
	assert.Equal(t, "141/14 -13/14", formatVector(m.Backup(nil, v)))
	assert.Equal(t, "319/42 -13/14", formatVector(m.Backup(NewPolicy(mdp.Policy{{0.5, 0.5}, {1, 0}}), v)))
	assert.Equal(t, [][]int{{1}, {0}}, m.Greedy(v))
	assert.Equal(t, [][]int{{0, 1}, {0}}, m.Greedy(parseVector("20 0")))
	// One step from zero gives (10, −1). The second step gives max(5 + 9/4, 10 − 1/2) and −3/2.
	assert.Equal(t, "19/2 -3/2", formatVector(m.SolveFiniteHorizon(2, parseVector("0 0"))))
}

// Large coprime denominators make newBackupFactory use a separate common denominator for each state.
func TestBackupCoprimeDenominators(t *testing.T) {
	m := NewModel(mdp.Table{Gamma: 0.5, States: [][]mdp.Action{{mdp.Sure(0, 1)}, {mdp.Sure(0, 2)}, {mdp.Sure(0, 0)}}}.MustModel())
	v := xslices.Map([]int64{3, 5, 7}, func(base int64) *big.Rat {
		return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(base), big.NewInt(500), nil))
	})
	expected := xslices.Map([]int{1, 2, 0}, func(successor int) *big.Rat { return new(big.Rat).Mul(big.NewRat(1, 2), v[successor]) })
	assert.Equal(t, formatVector(expected), formatVector(m.Backup(nil, v)))
}

func TestPolicyImprovement(t *testing.T) {
	m, policy := newTwoStateModel(), []int{0, 0}
	for iteration, expected := range []string{"6 -2", "9 -2"} {
		v, greedyActions, isImproved, err := ImprovePolicy(t.Context(), m, policy)
		require.NoError(t, err)
		assert.Equal(t, expected, formatVector(v))
		assert.Equal(t, [][]int{{1}, {0}}, greedyActions)
		assert.Equal(t, iteration == 0, isImproved)
		assert.Equal(t, []int{1, 0}, policy)
	}
}

func TestInvalidPolicy(t *testing.T) {
	for _, test := range []struct {
		rows            []string
		expectedMessage string
	}{
		{[]string{"1 0"}, "1 entries for 2 states"},
		{[]string{"1", "1 0"}, "state 0 is not a distribution"},
		{[]string{"1/2 1/3", "1 0"}, "state 0 is not a distribution"},
		{[]string{"2 -1", "1 0"}, "state 0 is not a distribution"},
		{[]string{"1 0", "0 1"}, "state 1 is not a distribution"},
	} {
		assert.ErrorContains(t, ValidatePolicy(newTwoStateModel(), xslices.Map(test.rows, parseVector)), test.expectedMessage)
	}
}

func TestInvalidModel(t *testing.T) {
	require.NoError(t, ValidateModel(newTwoStateModel()))
	for expectedMessage, mutateAction := range map[string]func(*Action){
		"state 1 has no available action":        func(a *Action) { *a = Action{} },
		"len(Weight) = 0, len(Next) = 1":         func(a *Action) { a.Weight = nil },
		"(0 to 1): min(Next) = 2, max(Next) = 2": func(a *Action) { a.Next[0] = 2 },
		"the minimum is -3":                      func(a *Action) { a.Weight[0].SetInt64(-3) },
	} {
		m := newTwoStateModel()
		mutateAction(&m.States[1][0])
		assert.ErrorContains(t, ValidateModel(m), expectedMessage)
	}
}

func TestInfinityArithmetic(t *testing.T) {
	plusInfinity, minusInfinity, one := GetInfinity(1), GetInfinity(-1), big.NewRat(1, 1)
	actual := []*big.Rat{SubtractValues(plusInfinity, plusInfinity), SubtractValues(plusInfinity, minusInfinity), SubtractValues(minusInfinity, one), SubtractValues(one, plusInfinity), NegateValue(minusInfinity), NegateValue(one)}
	assert.Equal(t, "0 Infinity -Infinity -Infinity Infinity -1", formatVector(actual))
	assert.False(t, IsInfinite(new(big.Rat).Set(plusInfinity)))
}

func TestIntervalConversion(t *testing.T) {
	intervals := ToIntervals(append(parseVector("0 1e400 1/3"), GetInfinity(-1)))
	assert.Equal(t, []float64{0, math.Inf(1), 1.0 / 3, math.Inf(-1)}, intervals.Mid)
	assert.Equal(t, []float64{0, math.Inf(1)}, intervals.Radius[:2])
	assert.InEpsilon(t, 0x1p-53/3, intervals.Radius[2], 0.01)
	assert.Zero(t, intervals.Radius[3])
}
