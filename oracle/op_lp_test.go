package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/mdp"
)

// A constraint violation of ε can change an objective by a multiple of ε/(1−γ). The resulting
// error never fails, and passes only up to maxSlackRatio.
func TestLPSlack(t *testing.T) {
	const epsilon = 0.125
	claims := newClaims(mdp.Epsilon, mdp.None, epsilon)
	for name, test := range map[string]struct {
		q           *mdp.Query
		maxError    float64 // the maximum x that does not fail
		kind        Kind
		formatReply func(x float64) string
	}{
		"positive flow residual": {lpQuery, epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[0,0.5],[%v,0]]`, 0.5+2*x) }},
		"negative flow residual": {lpQuery, epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[0,0.5],[%v,0]]`, 0.5-2*x) }},
		"negative mass":          {lpQuery, epsilon, WrongOccupancy, func(x float64) string { return formatObject(`"occupancy":[[%v,%v],[%v,0]]`, -x, 0.5+x/2, 0.5+x/2) }},
		// A flow residual of 1/64 in state 1 has the slack 8 · (1/64)/(1−γ) = 1/4.
		"primal slack": {lpQuery, epsilon + 0.25, WrongValues, func(x float64) string { return formatObject(`"occupancy":[[0,0.5],[0.53125,0]],"objective":%v`, 6+x) }},
		// A mass of −1/64 has the slack (4 + 2·8) · (1/64)/(1−γ).
		"negative mass slack": {lpQuery, epsilon + 0.625, WrongValues, func(x float64) string {
			return formatObject(`"occupancy":[[-0.015625,0.5078125],[0.5078125,0]],"objective":%v`, 6+x)
		}},
		// A constraint violation of 1/16 has the slack (1/16)/(1−γ).
		"dual slack": {lpState1Query, epsilon + 0.125, WrongValues, func(x float64) string { return formatObject(`"values":[5.9375,8],"objective":%v`, 8-x) }},
	} {
		assert.Equal(t, Inconclusive, judgeJSON(t, test.q, claims, test.formatReply(test.maxError)).Verdict, name)
		assert.Equal(t, test.kind, judgeJSON(t, test.q, claims, test.formatReply(test.maxError+1e-11)).Kind, name)
	}
	// The pass tolerance is 1% of the optimum 8, plus ε/100: 0.08125.
	assert.Equal(t, Pass, judgeJSON(t, lpState1Query, claims, formatObject(`"values":[5.9375,8],"objective":%v`, 8-epsilon-0.081)).Verdict)
	assert.Equal(t, Inconclusive, judgeJSON(t, lpState1Query, claims, formatObject(`"values":[5.9375,8],"objective":%v`, 8-epsilon-0.082)).Verdict)
}

func TestLPObjectiveLimit(t *testing.T) {
	// If V* may be as large as 8 + 1, a flow residual of 1/64 has the slack (8 + 1)/64/(1−γ).
	// The slack is part of the rounding error bound, not of the claimed bound.
	limit := checkWithRadius(t, lpQuery, exactClaims, 1, mdp.FieldOccupancy, 0, 0.5, 0.53125, 0).limit
	assert.Zero(t, limit.Bound)
	assert.InEpsilon(t, 9.0/32, limit.Allowance, 1e-9)

	// A print error of 1/1024 in four entries has the slack (4 + 2·8) · 4/1024/(1−γ), and the objective has its own 1/1024.
	claims := mdp.Claims{Values: mdp.Exact, PrintError: 1.0 / 1024}
	assert.InEpsilon(t, 161.0/1024, checkWithRadius(t, lpQuery, claims, 0, mdp.FieldOccupancy, 0, 0.5, 0.5, 0).limit.Allowance, 1e-9)
}

func TestLPZeroSolution(t *testing.T) {
	m := newSolveQuery(0.999, []mdp.Action{mdp.Sure(1, 1), mdp.Sure(0, 0)}, []mdp.Action{mdp.Sure(1, 0), mdp.Sure(0, 1)}).Model
	q := &mdp.Query{Op: mdp.OpLP, Model: m, Start: []float64{0.5, 0.5}}
	const zeroReply = `{"occupancy":[[0,0],[0,0]],"objective":0}`
	assert.Equal(t, WrongOccupancy, judgeJSON(t, q, newClaims(mdp.Residual, mdp.None, 1e-6), zeroReply).Kind)
	// Each flow residual of a zero occupancy is 0.0005, which is less than ε.
	assert.Equal(t, Inconclusive, judgeJSON(t, q, newClaims(mdp.Epsilon, mdp.None, 1e-3), zeroReply).Verdict)
	assert.Equal(t, Inconclusive, judgeJSON(t, q, newClaims(mdp.Epsilon, mdp.None, 1), `{"values":[0,0]}`).Verdict)
}
