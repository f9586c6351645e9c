package oracle

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

// Each row has a reply with the error x, and the bound on x from docs/judging.md.
// x = bound passes, and x = bound + 1e-11 fails.
func TestBoundsAreTight(t *testing.T) {
	const epsilon = 0.125
	epsilonClaims, residualClaims := newClaims(mdp.Epsilon, mdp.None, epsilon), newClaims(mdp.Residual, mdp.None, epsilon)
	spanClaims, printClaims := newClaims(mdp.UpToConstant, mdp.None, epsilon), mdp.Claims{Values: mdp.Exact, Policy: mdp.None, PrintError: 0.005}
	lowGammaQuery := newSolveQuery(0.1, newSelfLoops(0, 0.9), newSelfLoops(1, 9))
	for name, test := range map[string]struct {
		q           *mdp.Query
		claims      mdp.Claims
		bound       float64
		kind        Kind
		formatReply func(x float64) string
	}{
		"exact":                   {solveQuery, exactValueClaims, 0, WrongValues, func(x float64) string { return formatObject(`"values":[6,%v]`, 8+x) }},
		"epsilon, positive error": {solveQuery, epsilonClaims, epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[%v,7.99]`, 6+x) }},
		"epsilon, negative error": {solveQuery, epsilonClaims, epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[6.01,%v]`, 8-x) }},
		"residual":                {evaluateQuery, residualClaims, 2 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[%v,8]`, 4-x) }},
		"span":                    {solveQuery, spanClaims, 4 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[%v,108],"advantage":"ignored"`, 106+x) }},
		"span, low γ":             {lowGammaQuery, spanClaims, 10 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[0,%v]`, 9+x) }},
		"q":                       {solveQuery, epsilonClaims, epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[6,8],"q":[[%v,6],[8,99]]`, 5+x) }},
		"q, span":                 {solveQuery, spanClaims, 4 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[6,8],"q":[[%v,16],[18,null]]`, 15-x) }},
		"advantage":               {evaluateQuery, epsilonClaims, 2 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[4,8],"advantage":[[0,%v],[0,-Infinity]]`, 2+x) }},
		"print error":             {solveQuery, printClaims, 0.005, WrongValues, func(x float64) string { return formatObject(`"values":[6,%v]`, 8+x) }},
		"policy, epsilon":         {solveQuery, newClaims(mdp.None, mdp.Epsilon, epsilon), epsilon, WrongPolicy, formatPolicyWithGap},
		"policy, residual":        {solveQuery, newClaims(mdp.None, mdp.Residual, epsilon), 8 * epsilon, WrongPolicy, formatPolicyWithGap},
		"policy, exact":           {solveQuery, newClaims(mdp.None, mdp.Exact, 0), 0, WrongPolicy, formatPolicyWithGap},
		"backup":                  {backupQuery, epsilonClaims, 0, WrongValues, func(x float64) string { return formatObject(`"values":[%v,4]`, 7+x) }},
		"greedy":                  {greedyQuery, newClaims(mdp.Epsilon, mdp.Epsilon, epsilon), 0, WrongPolicy, func(x float64) string { return formatObject(`"policy":[[%v,%v],[1,0]]`, 1-x/5, x/5) }},
		"horizon, values":         {horizonQuery, epsilonClaims, 0, WrongValues, func(x float64) string { return formatObject(`"values":[4,%v]`, 6-x) }},
		"horizon, policies": {horizonQuery, epsilonClaims, 0, WrongPolicy, func(x float64) string {
			return formatObject(`"values":[4,6],"policies":[[[%v,%v],[1,0]],[0,0]]`, x, 1-x)
		}},
		"occupancy, epsilon":  {occupancyQuery, epsilonClaims, epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[0,%v],[%v,null]]`, 0.5+x/2, 0.5-x/2) }},
		"occupancy, residual": {occupancyQuery, residualClaims, 4 * 2 * epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[%v,0.5],[0.5,0]]`, x) }},
		"unavailable action":  {occupancyQuery, epsilonClaims, 0, IllegalAction, func(x float64) string { return formatObject(`"occupancy":[[0,0.5],[0.5,%v]]`, -x) }},
		// A feasible occupancy with the mass y on the self-loop of state 0 has the objective 6 − 2y.
		"primal objective": {lpQuery, epsilonClaims, epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[%v,%v],[%v,0]]`, x/2, 0.5-x/4, 0.5-x/4) }},
		"dual constraint":  {lpState1Query, epsilonClaims, 1.5 * epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[%v,8]`, 6-x) }},
		"dual objective":   {lpQuery, epsilonClaims, epsilon, WrongValues, func(x float64) string { return formatObject(`"values":[%v,8]`, 6+x) }},
		"exact objective":  {lpQuery, exactClaims, 0, WrongValues, func(x float64) string { return formatObject(`"values":[6,8],"objective":%v`, 6+x) }},
	} {
		t.Run(name, func(t *testing.T) {
			j := judgeJSON(t, test.q, test.claims, test.formatReply(test.bound))
			assert.Equal(t, Pass, j.Verdict, j.Message)
			j = judgeJSON(t, test.q, test.claims, test.formatReply(test.bound+1e-11))
			assert.Equal(t, test.kind, j.Kind, j.Message)
		})
	}
}

// formatPolicyWithGap returns a reply to solveQuery whose policy has the suboptimality gap gap. Selecting the
// self-loop of state 0 with probability p has the value (6 − 4p)/(1 − p/2), so p = gap/(1 + gap/2).
func formatPolicyWithGap(gap float64) string {
	p := gap / (1 + gap/2)
	return formatObject(`"policy":[[%v,%v],[1,null]]`, p, 1-p)
}

func TestRoundingErrorBounds(t *testing.T) {
	const unitRoundoff = 0x1p-53
	m := newSolveQuery(0.9, slices.Repeat([][]mdp.Action{{mdp.Sure(1, 0), mdp.Sure(0, 1)}}, 4)...).Model
	// In the notation of docs/judging.md, k = 1 and n = 4, so there are 1 + 8 + 2 roundings. R = 1 and V = 10.
	for name, test := range map[string]struct {
		q                        mdp.Query
		roundingCount, stepCount float64
	}{
		"solve":         {mdp.Query{Op: mdp.OpSolve}, 11, 10},
		"with a policy": {mdp.Query{Op: mdp.OpEvaluate, Policy: mdp.Uniform(m)}, 14, 10},
		"with a start":  {mdp.Query{Op: mdp.OpLP, Start: []float64{1, 0, 0, 0}}, 11 + 6 + 4, 10},
		"one step":      {mdp.Query{Op: mdp.OpGreedy}, 11, 1},
		"short horizon": {mdp.Query{Op: mdp.OpFiniteHorizon, Horizon: 2}, 11, 3},
		"long horizon":  {mdp.Query{Op: mdp.OpFiniteHorizon, Horizon: 99}, 11, 10},
	} {
		test.q.Model = m
		limits, relativeError, magnitude := LimitsFor(&test.q, exactClaims, 10), 4*test.roundingCount*unitRoundoff, 3.0*(1+10)+20
		assert.InEpsilon(t, relativeError*magnitude*test.stepCount, limits.Values.Allowance, 1e-9, name)
		assert.InEpsilon(t, 2*relativeError*magnitude*test.stepCount*test.stepCount, limits.Policy.Allowance, 1e-9, name)
		assert.InEpsilon(t, relativeError*test.stepCount, limits.Occupancy.Allowance, 1e-9, name)
	}
	q, stepCount := &mdp.Query{Op: mdp.OpSolve, Model: m}, 1/(0.1-44*0x1p-24)
	float32Limits := LimitsFor(q, mdp.Claims{Values: mdp.Exact, Precision: mdp.Float32}, 0)
	assert.InEpsilon(t, 44*0x1p-24*3*(1+10)*stepCount, float32Limits.Values.Allowance, 1e-9)
	assert.True(t, math.IsInf(float32Limits.Policy.Bound, 1) && float32Limits.Policy.Allowance < 1)
	assert.InEpsilon(t, 44*unitRoundoff*(2*330+20e6), LimitsFor(q, newClaims(mdp.UpToConstant, mdp.None, 1e6), 0).Values.Allowance, 1e-9)
	assert.InEpsilon(t, 2*8*0.5, LimitsFor(q, mdp.Claims{Values: mdp.Exact, PrintError: 0.5}, 0).Occupancy.Allowance, 1e-9)

	// With one state at γ = 0 there are 10 roundings. The shift of 1 is reduced if the reward would retain fewer than four digits.
	for reward, shiftedReward := range map[float64]float64{0: 1, 1e-9: 1 + 2e-9, 1e-20: 1e-20 * (2 + 1/(1e4*unitRoundoff))} {
		limits := LimitsFor(newSolveQuery(0, newSelfLoops(0, reward)), exactClaims, 0)
		assert.InEpsilon(t, 40*unitRoundoff*2*shiftedReward, limits.Values.Allowance, 1e-9, reward)
	}
	assert.InEpsilon(t, math.Float32frombits(1<<23), getMinNormal(mdp.Float32), 1e-9)
}

func TestUnnormalizedProbabilities(t *testing.T) {
	// Without normalization the row sums to 1 + 1e-7, and the value is 1/(1 − 0.99 · 1.0000001).
	q := newSolveQuery(0.99, []mdp.Action{{Reward: 1, To: []mdp.Transition{{State: 0, Prob: 1.0000001}}}})
	claims := newClaims(mdp.Epsilon, mdp.None, 1e-6)
	assert.Equal(t, Pass, judgeJSON(t, q, claims, formatObject(`"values":[%v]`, 1/(1-0.99*1.0000001))).Verdict)
	assert.Equal(t, Pass, judgeJSON(t, q, claims, `{"values":[100]}`).Verdict)
	assert.Equal(t, Fail, judgeJSON(t, q, claims, `{"values":[100.1]}`).Verdict)

	q = &mdp.Query{Op: mdp.OpEvaluate, Model: newSolveQuery(0.9, newSelfLoops(0, 1, 1, 1)).Model, Policy: mdp.Policy{{0.333333, 0.333333, 0.333333}}}
	assert.Equal(t, Pass, judgeJSON(t, q, claims, formatObject(`"values":[%v]`, 0.999999/(1-0.9*0.999999))).Verdict)
}

// V* = (1000, −2000), so Relative = 1e-3 adds 2 to ε. 1/(1−γ) = 10.
func TestRelativeClaim(t *testing.T) {
	q := newSolveQuery(0.9, newSelfLoops(0, 100, 99.71, 99.69, 88.1, 87.9), newSelfLoops(1, -200, -200, -200, -200, -200))
	for name, test := range map[string]struct {
		values, policy             mdp.Claim
		epsilon                    float64
		passingReply, failingReply string
	}{
		"epsilon":               {mdp.Epsilon, mdp.None, 1, `{"values":[1002.9,-2000]}`, `{"values":[1003.1,-2000]}`},
		"epsilon = 0":           {mdp.Epsilon, mdp.None, 0, `{"values":[1001.9,-2000]}`, `{"values":[1002.1,-2000]}`},
		"residual":              {mdp.Residual, mdp.None, 1, `{"values":[1000,-2029]}`, `{"values":[1000,-2031]}`},
		"policy, epsilon":       {mdp.None, mdp.Epsilon, 1, `{"policy":[1,0]}`, `{"policy":[2,0]}`},
		"policy, residual":      {mdp.None, mdp.Residual, 1, `{"policy":[3,0]}`, `{"policy":[4,0]}`},
		"ignored for the span":  {mdp.UpToConstant, mdp.None, 1, `{"values":[19,-3000]}`, `{"values":[21,-3000]}`},
		"ignored for exactness": {mdp.Exact, mdp.None, 1, `{"values":[1000,-2000]}`, `{"values":[1000.1,-2000]}`},
	} {
		claims := mdp.Claims{Values: test.values, Policy: test.policy, Epsilon: test.epsilon, Relative: 1e-3}
		assert.Equal(t, Pass, judgeJSON(t, q, claims, test.passingReply).Verdict, name)
		assert.Equal(t, Fail, judgeJSON(t, q, claims, test.failingReply).Verdict, name)
	}
	assert.InEpsilon(t, 30, LimitsFor(q, mdp.Claims{Values: mdp.Residual, Epsilon: 1, Relative: 1e-3}, 0).Values.Bound, 1e-9)
}
