package oracle

import (
	"math"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// boundMagnitude bounds a reward plus a value inside a correct solver, which can exceed the magnitude of its
// answer. The solver may shift the rewards by max|r|, and by a further 1 to make them positive. The shift
// of 1 is reduced if the rewards would retain fewer than four digits. maxValue is as for [LimitsFor].
func boundMagnitude(m *mdp.Model, precision mdp.Precision, horizon criterion.Horizon, maxValue float64) float64 {
	maxReward, shift := m.Stats().MaxReward+boundSoftTerm(m), 1.0
	if maxReward > 0 {
		shift = min(1, maxReward/(1e4*precision.UnitRoundoff()))
	}
	return (2*maxReward+shift)*(1+horizon.ValueRatio) + 2*maxValue
}

// getMinNormal returns the smallest positive normal number of precision.
func getMinNormal(precision mdp.Precision) float64 {
	if precision == mdp.Float32 {
		return 0x1p-126
	}
	return 0x1p-1022
}

// bellmanRounding is the rounding error bound of the ops whose step is r + γPv.
type bellmanRounding struct{}

func (bellmanRounding) boundStepRounding(q *mdp.Query, precision mdp.Precision, magnitude float64) (relativeBound, absoluteBound float64) {
	return boundRoundings(q, countRoundings(q), precision, magnitude)
}

// boundRoundings is [op.boundStepRounding] for a step with roundingCount roundings.
func boundRoundings(q *mdp.Query, roundingCount float64, precision mdp.Precision, magnitude float64) (relativeBound, absoluteBound float64) {
	relativeBound = 4*roundingCount*precision.UnitRoundoff() + 2*q.RescaleError()
	return relativeBound, relativeBound*magnitude + roundingCount*getMinNormal(precision)
}

// countRoundings bounds the number of roundings that affect one entry in one step of q.
func countRoundings(q *mdp.Query) float64 {
	m := q.Model
	termCount := m.Stats().MaxRowLength
	if q.ListInputPolicies() != nil {
		termCount = (termCount + 1) * m.Actions()
	}
	if q.Start != nil {
		termCount += certificate.CountMaxFlowTerms(m) + m.States()
	}
	return float64(termCount+8) + math.Sqrt(float64(m.States()))
}
