package oracle_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/replay"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func judgeScript(t *testing.T, script *mdp.Script, claims mdp.Claims, reply string) oracle.Judgement {
	t.Helper()
	a := new(mdp.Answer)
	require.NoError(t, json.Unmarshal([]byte(reply), a))
	j, err := oracle.Judge(t.Context(), &mdp.Query{Op: mdp.OpLearn, Experience: script}, claims, a)
	require.NoError(t, err)
	return j
}

// newTwoStepScript returns a script on which Q-learning with the actions 0 and 1 gives Q[0] = [2, 0.5].
func newTwoStepScript() *mdp.Script {
	return &mdp.Script{States: 3, Actions: 2, Gamma: 0.9, Alpha: 0.5, Episodes: []mdp.Episode{{Steps: []mdp.Step{{Reward: 4}, {Reward: 1, Next: 1, Terminated: true}}}}}
}

func TestLearnReplies(t *testing.T) {
	for _, test := range []struct {
		reply           string
		expectedVerdict oracle.Verdict
		expectedMessage string
	}{
		{`{"actions":[[0,1.0]],"q":[[2,0.5],[0,0],[0,0]]}`, oracle.Pass, ""},
		{`{"actions":[[0,1]],"q":[[2,0.5],[0,0],[0,1e-9]]}`, oracle.Fail, "Q[2, 1]: actual 1e-09, expected 0"},
		{`{"actions":[[0,1]],"q":[[2,0.5],[0,null],[0,0]]}`, oracle.Fail, "Q[1, 1] is not a finite number"},
		{`{"actions":[[0,1]],"q":[[2,0,0],[0.5,0,0]]}`, oracle.Fail, "Transpose it"},
		{`{"actions":[[0,1]],"q":[]}`, oracle.Fail, "q has 0 rows for 3 states"},
		{`{"actions":[[0,1]],"values":[2,0,0]}`, oracle.Fail, "declare td0"},
		{`{"actions":[[0,1]]}`, oracle.Fail, "exactly one of"},
		{`{"q":[[2,0.5],[0,0],[0,0]]}`, oracle.Fail, `no "actions"`},
		{`{"actions":[[0,0.5]]}`, oracle.Fail, "actions[0][1]"},
		{`{"actions":[[0,2]]}`, oracle.Fail, "actions[0][1] is 2, expected an action from 0 to 1"},
		{`{"actions":[[0,1,0]]}`, oracle.Fail, "after terminated was true"},
		{`{"actions":[[0,1],[0]]}`, oracle.Inconclusive, "started episode 2, but episodes is 1"},
		{`{"actions":[[0]],"q":[[2,0],[0,0],[0,0]]}`, oracle.Inconclusive, "ended episode 0 after 1 of 2 steps"},
		{`{"actions":[],"q":[[0,0],[0,0],[0,0]]}`, oracle.Inconclusive, "took no step"},
		{`{"actions":[[]],"q":[[2,0.5],[0,0],[0,0]]}`, oracle.Inconclusive, "took no step"},
	} {
		j := judgeScript(t, newTwoStepScript(), mdp.Claims{}, test.reply)
		assert.Equal(t, test.expectedVerdict, j.Verdict, test.reply)
		assert.Contains(t, j.Message, test.expectedMessage)
	}
}

func TestLearnRoundingBound(t *testing.T) {
	const reply = `{"actions":[[0,1]],"q":[[2.00001,0.5],[0,0],[0,0]]}`
	assert.Equal(t, oracle.Fail, judgeScript(t, newTwoStepScript(), mdp.Claims{}, reply).Verdict)
	j := judgeScript(t, newTwoStepScript(), mdp.Claims{Precision: mdp.Float32}, reply)
	assert.Equal(t, oracle.Pass, j.Verdict)
	assert.InEpsilon(t, 4*7*16*2*0x1p-24, j.Limit.Total(), 1e-4) // M = 4, k = 16, N = 2

	j = judgeScript(t, newTwoStepScript(), mdp.Claims{Relative: 1}, reply)
	assert.True(t, j.Vacuous, "the initial table is also within the claim")
}

func TestLearnBranchLimit(t *testing.T) {
	// State 0 gets two action values, and the next action after each of 40 truncations is not recorded.
	script := newTwoStepScript()
	script.Algorithm = mdp.SARSA
	script.Episodes = append(script.Episodes, slices.Repeat([]mdp.Episode{{Start: 1, Steps: []mdp.Step{{Truncated: true}}}}, 40)...)
	script.Alpha = 1
	actions, err := json.Marshal(append([][]int{{0, 1}}, slices.Repeat([][]int{{0}}, 40)...))
	require.NoError(t, err)
	j := judgeScript(t, script, mdp.Claims{}, `{"actions":`+string(actions)+`,"q":[[4,1],[7,0],[0,0]]}`)
	assert.Equal(t, oracle.Inconclusive, j.Verdict)
}

func TestLearnPassTolerance(t *testing.T) {
	// V[0] = M = 1, and the rounding error bound is 7 × 16 × 1000 × 2⁻²⁴ = 0.0067.
	script := &mdp.Script{Algorithm: mdp.TD0, States: 1, Actions: 1, Alpha: 1}
	script.Episodes = slices.Repeat([]mdp.Episode{{Steps: []mdp.Step{{Reward: 1, Terminated: true}}}}, 1000)
	for value, expected := range map[string]oracle.Verdict{"1.0005": oracle.Pass, "1.005": oracle.Inconclusive, "1.01": oracle.Fail} {
		reply := `{"actions":[[0]` + strings.Repeat(",[0]", 999) + `],"values":[` + value + `]}`
		assert.Equal(t, expected, judgeScript(t, script, mdp.Claims{Precision: mdp.Float32}, reply).Verdict, value)
	}
}

// newChainEpisode returns an episode of stepCount steps from state 0, whose last step is lastStep, from state 1.
// All other rewards are 0.
func newChainEpisode(stepCount int, lastStep mdp.Step) mdp.Episode {
	return mdp.Episode{Steps: append(make([]mdp.Step, stepCount-2), mdp.Step{Next: 1}, lastStep)}
}

func TestLearnStepLimitAtEpisodeEnd(t *testing.T) {
	// With α = γ = 1 and initial = 1, V[1] is 3 after a bootstrap, 2 without a bootstrap, and 1 without an update.
	for _, test := range []struct {
		stepCount int
		lastStep  mdp.Step
		expected  []oracle.Verdict // for V[1] = 3, 2 and 1
	}{
		{7, mdp.Step{Reward: 2, Truncated: true}, []oracle.Verdict{oracle.Pass, oracle.Fail, oracle.Fail}},
		{8, mdp.Step{Reward: 2, Truncated: true}, []oracle.Verdict{oracle.Pass, oracle.Pass, oracle.Pass}},
		{8, mdp.Step{Reward: 2, Terminated: true}, []oracle.Verdict{oracle.Fail, oracle.Pass, oracle.Pass}},
	} {
		script := &mdp.Script{Algorithm: mdp.TD0, Initial: 1, States: 2, Actions: 1, Gamma: 1, Alpha: 1, Episodes: []mdp.Episode{newChainEpisode(test.stepCount, test.lastStep)}}
		for i, expected := range test.expected {
			j := judgeScript(t, script, mdp.Claims{}, fmt.Sprintf(`{"actions":[[0%s]],"values":[1,%d]}`, strings.Repeat(",0", test.stepCount-1), 3-i))
			assert.Equal(t, expected, j.Verdict, "%+v, V[1] = %d", test, 3-i)
			assert.Equal(t, expected == oracle.Pass && test.stepCount == 7, slices.Contains(j.Features, replay.NonzeroTruncation), "%+v", test)
		}
	}
}

func TestLearnStepLimitWithTruncation(t *testing.T) {
	// The learner uses the partial return 0 at its limit of 8 steps, and bootstraps after truncation: V[1] = 2 + V[2].
	script := &mdp.Script{Algorithm: mdp.MonteCarloFirstVisit, Initial: 1, States: 3, Actions: 1, Gamma: 1, Alpha: 1, Episodes: []mdp.Episode{
		newChainEpisode(9, mdp.Step{Terminated: true}), {Start: 1, Steps: []mdp.Step{{Reward: 2, Next: 2, Truncated: true}}},
	}}
	assert.Equal(t, oracle.Pass, judgeScript(t, script, mdp.Claims{}, `{"actions":[[0,0,0,0,0,0,0,0],[0]],"values":[0,3,1]}`).Verdict)
}

func TestLearnTieBrokenByRounding(t *testing.T) {
	// The learner divides ε over the non-greedy actions. Q[0, 0] is exactly 10 but rounds up, so it is the only greedy
	// action of state 0, whose expectation is 7 + 0.3 × 25/3. State 2 has three greedy actions, and the expectation 7 + 0.3 × 5.
	script := &mdp.Script{Algorithm: mdp.ExpectedSARSA, Exploration: 0.3, Initial: 10, States: 3, Actions: 4, Gamma: 0.9, Alpha: 0.5, Episodes: []mdp.Episode{
		{Start: 0, Steps: []mdp.Step{{Reward: 1, Next: 1, Truncated: true}}},
		{Start: 0, Steps: []mdp.Step{{Terminated: true}}},
		{Start: 2, Steps: []mdp.Step{{Terminated: true}}},
		{Start: 1, Steps: []mdp.Step{{Next: 0, Truncated: true}}},
		{Start: 1, Steps: []mdp.Step{{Next: 2, Truncated: true}}},
	}}
	const reply = `{"actions":[[0],[1],[1],[0],[1]],"q":[[10.000000000000002,5,10,10],[9.275,8.825,10,10],[10,5,10,10]]}`
	assert.Equal(t, oracle.Pass, judgeScript(t, script, mdp.Claims{}, reply).Verdict)
}
