package fixturecheck

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/fixtures"
	"github.com/mdpconform/mdpconform/mdp"
)

// newFixture returns a fixture with one state and two self-loops of rewards 1 and 0 at γ = 0.25.
// V* is 4/3, Q* is (4/3, 1/3), and action 0 is optimal.
func newFixture() fixtures.Fixture {
	m := mdp.Table{Gamma: 0.25, States: [][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 0)}}}.MustModel()
	return fixtures.Fixture{Name: "example", Query: &mdp.Query{Op: mdp.OpSolve, Model: m}}
}

func newPolicyReject(action int) fixtures.Reject {
	return fixtures.Reject{Answer: mdp.Answer{Policy: mdp.Decision{Actions: []int{action}}}}
}

func TestComputeExpectation(t *testing.T) {
	actual, err := ComputeExpectation(t.Context(), newFixture().Query)
	require.NoError(t, err)
	assert.Equal(t, &fixtures.Expect{Values: []float64{4.0 / 3}, ExactValues: []string{"4/3"}, OptimalActions: [][]int{{0}}}, actual)
}

func TestVerifyExpectation(t *testing.T) {
	for name, testCase := range map[string]struct {
		expect        fixtures.Expect
		expectedError string // empty if the fixture is valid
	}{
		"full precision":     {fixtures.Expect{Values: []float64{4.0 / 3}, Q: [][]*float64{{new(4.0 / 3), new(1.0 / 3)}}}, ""},
		"six digits":         {fixtures.Expect{Values: []float64{1.33333}}, ""},
		"explicit tolerance": {fixtures.Expect{Values: []float64{1.3}, Tolerance: 0.05}, ""},
		"unreduced rational": {fixtures.Expect{ExactValues: []string{"8/6"}}, ""},
		"two digits":         {fixtures.Expect{Values: []float64{1.3}}, "expect.values has 1.3 at entry 0"},
		"wrong last digit":   {fixtures.Expect{Values: []float64{1.33335}}, "expect.values has 1.33335 at entry 0"},
		"infinite value":     {fixtures.Expect{Values: []float64{math.Inf(1)}}, "expect.values has +Inf at entry 0"},
		"wrong q":            {fixtures.Expect{Q: [][]*float64{{new(4.0 / 3), new(0.0)}}}, "expect.q has 0 at entry 1"},
		"wrong length":       {fixtures.Expect{Values: []float64{1, 2}}, "has 2 entries, but the reference answer has 1"},
		"wrong exact length": {fixtures.Expect{ExactValues: []string{"1", "2"}}, "have 2 and 0 entries"},
		"wrong rational":     {fixtures.Expect{ExactValues: []string{"5/3"}}, "the reference value is 4/3"},
		"wrong actions":      {fixtures.Expect{OptimalActions: [][]int{{0, 1}}}, "the optimal actions are [0]"},
	} {
		f := newFixture()
		f.Expect = &testCase.expect
		if err := VerifyFixture(t.Context(), f, true); testCase.expectedError == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, testCase.expectedError, name)
		}
	}
}

func TestVacuousToleranceFailsOnlyIfStrict(t *testing.T) {
	f := newFixture()
	f.Expect = &fixtures.Expect{Values: []float64{2}, Tolerance: 10}
	assert.NoError(t, VerifyFixture(t.Context(), f, false))
	assert.ErrorContains(t, VerifyFixture(t.Context(), f, true), "expect.tolerance is 10")
}

func TestVerifyRejects(t *testing.T) {
	f := newFixture()
	f.Rejects = []fixtures.Reject{newPolicyReject(1)}
	assert.NoError(t, VerifyFixture(t.Context(), f, true))

	f.Rejects = append(f.Rejects, newPolicyReject(0))
	assert.ErrorContains(t, VerifyFixture(t.Context(), f, false), "rejects[1]: its verdict is pass")

	f.Rejects[0].Kind = "other"
	assert.ErrorContains(t, VerifyFixture(t.Context(), f, true), "rejects[0]: its failure kind is")
}

func TestInferClaims(t *testing.T) {
	values, policy := []float64{1}, mdp.Decision{Actions: []int{0}}
	assert.Equal(t, mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}, InferClaims(&mdp.Answer{Values: values, Policy: policy}, mdp.Exact))
	assert.Equal(t, mdp.Claims{Values: mdp.Exact, Policy: mdp.None}, InferClaims(&mdp.Answer{Values: values}, mdp.Exact))
	assert.Equal(t, mdp.Claims{Values: mdp.None, Policy: mdp.Exact}, InferClaims(&mdp.Answer{Policy: policy}, mdp.Exact))
}

func TestNewCounterexample(t *testing.T) {
	fixtureWithReject := NewCounterexample(newFixture(), new(newPolicyReject(1)), "policy")
	assert.Regexp(t, `^found/policy-[0-9a-f]{10}$`, fixtureWithReject.Name)
	assert.Equal(t, []string{"4/3"}, fixtureWithReject.Expect.ExactValues)
	assert.Len(t, fixtureWithReject.Rejects, 1)

	fixtureWithoutReject := NewCounterexample(newFixture(), new(newPolicyReject(0)), "policy")
	assert.Empty(t, fixtureWithoutReject.Rejects, "a correct answer must not be stored as a reject")
	assert.NotEqual(t, fixtureWithReject.Name, fixtureWithoutReject.Name)
}

func TestLoadVerified(t *testing.T) {
	directory := t.TempDir()
	writeFixture := func(fileName string, value float64) {
		f := newFixture()
		f.Name, f.Expect = fileName, &fixtures.Expect{Values: []float64{value}}
		fixtureJSON, err := f.MarshalFile()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(directory, fileName), fixtureJSON, 0o600))
	}
	writeFixture("valid.json", 4.0/3)
	loadedFixtures, err := LoadVerifiedFixtures(t.Context(), directory)
	require.NoError(t, err)
	assert.Len(t, loadedFixtures, 1)

	writeFixture("invalid.json", 2)
	_, err = LoadVerifiedFixtures(t.Context(), directory)
	assert.ErrorContains(t, err, "the fixture invalid.json is invalid")
}

func TestSoftCounterexample(t *testing.T) {
	// Two tied self-loops with reward 0 at τ = 2 and γ = 0.5 have V* = 4 ln 2.
	m := mdp.Table{Gamma: 0.5, Temperature: 2, States: [][]mdp.Action{{mdp.Sure(0, 0), mdp.Sure(0, 0), {}}}}.MustModel()
	f := NewCounterexample(fixtures.Fixture{Query: &mdp.Query{Op: mdp.OpSolve, Model: m}}, new(newPolicyReject(0)), "policy")
	assert.InDeltaSlice(t, []float64{4 * math.Ln2}, f.Expect.Values, 1e-12)
	assert.Len(t, f.Rejects, 1)
	f.Expect.ExactValues = []string{"3"}
	require.ErrorContains(t, VerifyFixture(t.Context(), f, true), "do not apply to a model with a temperature")

	f = NewCounterexample(fixtures.Fixture{Query: &mdp.Query{Op: mdp.OpGreedy, Model: m, Values: []float64{6}}}, new(newPolicyReject(0)), "policy")
	assert.Equal(t, [][]*float64{{new(3.0), new(3.0), nil}}, f.Expect.Q)
	assert.Len(t, f.Rejects, 1)
}
