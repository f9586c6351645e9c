package oracle

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

func init() { opRegistry[mdp.OpLP] = lpOp{} }

// lpOp expects a solution of the primal linear program (an occupancy) or of the dual (values). V* solves the dual.
type lpOp struct{ solveOp }

// An lpComparison is a comparison with the optimum of the linear program.
type lpComparison struct {
	comparison
	tol           queryTolerances
	optimalValues intervals // V*
	optimum       intervals // ρ·V*
}

// maxSlackRatio is the maximum relative error of an objective, or of the sum of an occupancy, that
// constraint violations may account for in a passing answer.
const maxSlackRatio = 0.01

// checkReply checks constraints and objectives, since the optimal solution need not be unique. Two feasible
// solutions with the optimal objective satisfy complementary slackness, which therefore needs no check.
func (lpOp) checkReply(_ context.Context, c comparison) (checks []check, err error) {
	optimalValues, err := c.source.encloseValues()
	if err != nil {
		return nil, err
	}
	// In a state that is unreachable from the start, a dual solution may exceed V* by any amount.
	actualValues := c.reply.numericFields[mdp.FieldValues]
	p := lpComparison{c, c.computeTolerances(actualValues, optimalValues), optimalValues, certificate.EncloseExpectation(c.Start, optimalValues)}

	var slack float64
	if d := c.reply.numericFields[mdp.FieldOccupancy]; d != nil {
		checks, slack = p.checkPrimal(d)
	}
	if actualValues != nil {
		dualChecks, dualSlack := p.checkDual(certificate.NewPointIntervals(actualValues))
		checks = append(checks, dualChecks...)
		slack = max(slack, dualSlack)
	}
	if actual := c.reply.numericFields[mdp.FieldObjective]; actual != nil {
		checks = append(checks, p.checkObjective(WrongValues, mdp.FieldObjective, "The objective", certificate.NewPointIntervals(actual), slack))
	}
	return checks, nil
}

// checkPrimal checks the occupancy d. slack bounds the effect of its constraint violations on its objective.
func (p lpComparison) checkPrimal(d []float64) (checks []check, slack float64) {
	m, tol := p.Model, p.tol
	// A constraint violation is a residual, so its bound has no factor 1/(1−γ).
	limit := Limit{max(p.horizon.DivideBySteps(tol.Occupancy.Bound), min(tol.Occupancy.Bound, p.claims.Epsilon+p.claims.Relative)), tol.Occupancy.Allowance}
	minRowIndex, negativeMass := floats.MinIdx(d), 0.0
	for _, mass := range d {
		negativeMass -= min(mass, 0)
	}
	residual := certificate.EncloseFlowResidual(m, d, p.Start)
	worstState := findMaxAbsIndex(residual.Mid)

	// Σ d·r = (1−γ)J* + Σ V*·(flow residual) + Σ d·A*, and A* ≤ 0.
	maxValue := certificate.ComputeMaxNorm(p.optimalValues.Mid) + p.optimalValues.ToEnclosure().Radius
	maxAdvantage := m.Stats().MaxReward + 2*maxValue
	slack = p.horizon.MultiplySteps(maxValue*floats.Norm(residual.Mid, 1) + maxAdvantage*(negativeMass+float64(len(d))*p.claims.PrintError))

	// For γ near 1, even d = 0 has small residuals, since they sum to 1−γ times the error of the total mass.
	totalMass, massNorm := sumOccupancy(m, d)
	summedLimit := limit.scaleBy(p.horizon.MultiplySteps(float64(m.States())))
	massLimit := Limit{min(summedLimit.Bound, max(limit.Bound, maxSlackRatio)), summedLimit.Total()}
	massMessage := fmt.Sprintf("The occupancy sums to %.7g, expected 1.", totalMass)
	if m.Stats().HasTermination {
		massMessage = fmt.Sprintf("The occupancy sums to %.7g with the mass after termination, expected 1.", totalMass)
	}
	return []check{
		tol.checkUnavailableMass(d),
		tol.newMassCheck(WrongOccupancy, "", max(-d[minRowIndex], 0), 0, limit,
			fmt.Sprintf("%s is %.4g, which is negative.", describeEntry(m, mdp.FieldOccupancy, minRowIndex), d[minRowIndex])),
		tol.newMassCheck(WrongOccupancy, "flow", math.Abs(residual.Mid[worstState]), residual.Radius, limit,
			fmt.Sprintf("The flow constraint of state %s has the residual %.4g. %s", m.StateName(worstState), residual.Mid[worstState], massMessage)),
		tol.newMassCheck(WrongOccupancy, "", math.Abs(totalMass-1), boundSumRounding(len(d), massNorm), massLimit, massMessage),
		p.checkObjective(WrongOccupancy, mdp.FieldOccupancy, "The occupancy's objective, Σ d·r/(1−γ)", certificate.EncloseLPObjective(m, d).ToIntervals(), slack),
	}, slack
}

// sumOccupancy returns the sum of d and of the mass that an absorbing state would have after termination.
// norm is the sum of the magnitudes of the terms, for [boundSumRounding].
func sumOccupancy(m *mdp.Model, d []float64) (sum, norm float64) {
	sum = floats.Sum(d)
	norm = floats.Norm(d, 1)
	for row := 0; row < len(d) && m.Stats().HasTermination; row++ {
		for _, outcome := range m.Outcomes(row/m.Actions(), row%m.Actions()) {
			if outcome.Terminated {
				terminalMass := d[row] * outcome.Prob * m.Gamma() / certificate.ComputeOneMinusGamma(m)
				sum += terminalMass
				norm += 4 * math.Abs(terminalMass) * float64(m.Stats().MaxRowLength) // includes the rounding of the row's probabilities
			}
		}
	}
	return sum, norm
}

// checkDual checks the values v. slack bounds the effect of their constraint violations on their objective.
func (p lpComparison) checkDual(v intervals) (checks []check, slack float64) {
	m, tol := p.Model, p.tol
	violation := certificate.SubtractIntervals(certificate.EncloseBackup(m, nil, v), v)
	computeScale := newStateScale(m, nil, v, certificate.EncloseQ(m, v), v)
	limit := tol.Values.scaleBy(1 + m.Gamma()) // v occurs on both sides of V ≥ r + γPV
	state, worstDeviation := findWorstDeviation(m.States(), limit, func(s int) deviation {
		return deviation{absError: max(violation.Mid[s], 0), radius: min(violation.Radius[s], max(violation.Mid[s]+violation.Radius[s], 0))}
	}, func(s int) float64 {
		return tol.passTolerance.computeAllowedExcess(computeScale(s), limit.Bound) + 2*tol.printError
	})
	slack = p.horizon.MultiplySteps(max(floats.Max(violation.Mid), 0))
	return []check{
		{worstDeviation, limit, WrongValues, mdp.FieldValues, "constraints", state, func() string {
			return fmt.Sprintf("The value of state %s violates the constraint V ≥ r + γPV by %.4g.", m.StateName(state), worstDeviation.absError)
		}},
		p.checkObjective(WrongValues, mdp.FieldValues, "The values' objective, ρ·V", certificate.EncloseExpectation(p.Start, v), slack),
	}, slack
}

// checkObjective compares actual, the objective of field, with p.optimum. An additional error of up to slack
// does not fail, and passes only up to maxSlackRatio of the optimum.
func (p lpComparison) checkObjective(kind Kind, field mdp.Field, description string, actual intervals, slack float64) check {
	var scale float64
	for s, probability := range p.Start {
		scale += probability * computeMinMagnitude(p.optimalValues, s)
	}
	limit := p.tol.Values
	tolerance := p.tol.passTolerance.computeAllowedExcess(scale, limit.Bound) + p.tol.printError
	if limit.Bound > 0 {
		tolerance += min(slack, maxSlackRatio*scale)
	}
	if p.tol.printError > 0 { // each entry of the occupancy has the claimed print error
		tolerance += min(slack, p.horizon.MultiplySteps(p.tol.printError*floats.Norm(p.Model.Sparse().Reward, 1)))
	}
	limit.Allowance += slack
	d := deviation{math.Abs(subtractClamped(actual.Mid[0], p.optimum.Mid[0])), actual.Radius[0] + p.optimum.Radius[0], tolerance}
	return check{d, limit, kind, field, "objective", 0, func() string {
		return fmt.Sprintf("%s: %s.", description, formatMismatch(p.Model.Sign()*actual.Mid[0], p.Model.Sign()*p.optimum.Mid[0], p.optimum.Radius[0]))
	}}
}
