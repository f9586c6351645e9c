package oracle

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file has the effect of claims.print_error on the suboptimality gap of a soft policy.

// boundPolicyPrintError bounds the suboptimality gap of a soft policy whose gap was at most gapBound before it was printed
// with claims.PrintError. It returns 0 if nothing is printed. docs/judging.md derives the bound.
func boundPolicyPrintError(q *mdp.Query, claims mdp.Claims, horizon criterion.Horizon, gapBound float64) float64 {
	if !q.IsRegularized() || claims.PrintError == 0 {
		return 0
	}
	x := float64(q.Model.Actions()) * claims.PrintError
	return 2 * (gapBound + q.Model.Temperature()*x) / max(1-x, 0) * min(horizon.MultiplySteps(1), boundStepCount(q))
}

// computePolicyPrintTolerance estimates the gap that printing gave the probabilities of c.reply, as τ·χ² for each step.
// Unlike boundPolicyPrintError it is finite, and of second order in c.claims.PrintError unless a probability is near 0.
func (c comparison) computePolicyPrintTolerance() float64 {
	printError, maxChiSquare := c.claims.PrintError, 0.0
	if !c.IsRegularized() || printError == 0 {
		return 0
	}
	for _, pi := range append(slices.Clip(c.reply.policies), c.reply.policy) {
		for _, row := range pi {
			chiSquare := 0.0
			for _, probability := range row {
				chiSquare += printError * printError / max(probability-printError, printError)
			}
			maxChiSquare = max(maxChiSquare, chiSquare)
		}
	}
	return c.Model.Temperature() * min(maxChiSquare, 1) * min(c.horizon.MultiplySteps(1), boundStepCount(c.Query))
}
