package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

// This file lists the faults in the parameters, the weights and the outputs.

// commonDiscounts are the values of γ and λ that code is likely to hard-code.
var commonDiscounts = []float64{0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999}

func newParameterFault(id, clause, keyword string, edit func(*mdp.Rollout)) fault {
	return fault{id: id, clause: clause, keyword: keyword, editParameters: edit}
}

// setDecay returns an edit that replaces γλ, the weight of the next term, by computeDecay(γ, λ).
func setDecay(computeDecay func(gamma, lambda float64) float64) termEdit {
	return func(r *mdp.Rollout, s *term) {
		s.decay = computeDecay(r.Gamma, r.Lambda)
		if r.VTraceAdvantage == mdp.VTraceAdvantageLambda {
			s.advantageDecay = s.decay
		}
	}
}

func listGammaFaults(c mdp.EstimatorConventions) []fault {
	faults := slices.Concat(
		[]fault{newParameterFault("gamma-missing", "does not discount: it uses γ = 1", "gamma=1", func(r *mdp.Rollout) { r.Gamma = 1 })},
		newFaults("gamma-missing", "does not discount the next value", "", func(_ *mdp.Rollout, s *term) { s.discount = 1 }),
		newFaults("gamma-missing", "omits γ from the weights of later steps", "", setDecay(func(_, lambda float64) float64 { return lambda })),
		newFaults("gamma-power", "multiplies the weights of later steps by γ twice", "", setDecay(func(gamma, lambda float64) float64 { return gamma * gamma * lambda })),
		newFaults("gamma-power", "discounts the next value twice", "", func(r *mdp.Rollout, s *term) { s.discount *= r.Gamma }),
		newFaults("gamma-power", "discounts the first reward too", "", func(r *mdp.Rollout, s *term) { s.reward *= r.Gamma }),
	)
	for _, gamma := range commonDiscounts {
		if c.Gamma == nil || *c.Gamma != gamma {
			faults = append(faults, newParameterFault("fixed-parameter", fmt.Sprintf("always uses γ = %v", gamma), experience.FormatKeyword("gamma", gamma), func(r *mdp.Rollout) { r.Gamma = gamma }))
		}
	}
	return faults
}

func listLambdaFaults(c mdp.EstimatorConventions) []fault {
	faults := []fault{
		newParameterFault("lambda-missing", "omits λ: it uses λ = 1", "lambda_=1", func(r *mdp.Rollout) { r.Lambda = 1 }),
		newParameterFault("trace-missing", "uses only one step: it uses λ = 0", "lambda_=0", func(r *mdp.Rollout) { r.Lambda = 0 }),
	}
	for _, lambda := range commonDiscounts {
		faults = append(faults, newParameterFault("fixed-parameter", fmt.Sprintf("always uses λ = %v", lambda), experience.FormatKeyword("lambda_", lambda), func(r *mdp.Rollout) { r.Lambda = lambda }))
	}
	if c.Lambda != nil && (*c.Lambda == 0 || *c.Lambda == 1) { // the remaining faults would be equivalent to simpler faults
		return faults
	}
	replaceReturns := func(lambda float64) outputEdit {
		return func(r *mdp.Rollout, t, b int, advantage, _ float64) (float64, float64) {
			return advantage, computeReturn(r, lambda, t, b)
		}
	}
	return slices.Concat(faults,
		[]fault{
			newParameterFault("gamma-lambda-swapped", "swaps γ and λ", "", func(r *mdp.Rollout) { r.Gamma, r.Lambda = r.Lambda, r.Gamma }),
			newParameterFault("lambda-misplaced", "uses 1 − λ for λ", "", func(r *mdp.Rollout) { r.Lambda = 1 - r.Lambda }),
			newParameterFault("lambda-misplaced", "uses λ² for λ", "", func(r *mdp.Rollout) { r.Lambda *= r.Lambda }),
			newParameterFault("lambda-misplaced", "uses γ for λ", "", func(r *mdp.Rollout) { r.Lambda = r.Gamma }),
			{id: "lambda-missing", clause: "computes the returns with λ = 1, not as advantages + values", editOutputs: replaceReturns(1)},
			{id: "trace-missing", clause: "computes the returns with λ = 0, not as advantages + values", editOutputs: replaceReturns(0)},
		},
		newFaults("lambda-misplaced", "multiplies the advantages by 1 − λ", "", func(r *mdp.Rollout, s *term) { s.rho *= 1 - r.Lambda }),
		newFaults("lambda-misplaced", "discounts the next value by γλ, not by γ", "", func(r *mdp.Rollout, s *term) { s.discount *= r.Lambda }),
	)
}

// computeReturn returns the correct return at row t of column b for lambda.
func computeReturn(r *mdp.Rollout, lambda float64, t, b int) float64 {
	r = new(*r)
	r.Lambda = lambda
	return sumTrace(slices.DeleteFunc(listTerms(r, b), func(s term) bool { return s.t < t })) + r.Values[t][b]
}

func listNStepFaults() []fault {
	setPower := func(computePower func(rewardCount, n int) int) termEdit {
		return func(r *mdp.Rollout, s *term) {
			s.getBootstrapPower = func(rewardCount int) int { return computePower(rewardCount, r.N) }
		}
	}
	return slices.Concat(
		[]fault{
			newParameterFault("n-off-by-one", "sums n + 1 rewards", "", func(r *mdp.Rollout) { r.N++ }),
			newParameterFault("n-off-by-one", "sums n − 1 rewards", "", func(r *mdp.Rollout) { r.N-- }),
			newParameterFault("fixed-parameter", "always uses n = 1", "n=1", func(r *mdp.Rollout) { r.N = 1 }),
			newParameterFault("n-ignored", "ignores n, and sums the rewards to the end of the episode", "", func(r *mdp.Rollout) { r.N = r.CountRows() }),
		},
		newFaults("gamma-power", "discounts the bootstrap by γⁿ even after fewer than n rewards", "", setPower(func(_, n int) int { return n })),
		newFaults("gamma-power", "discounts the bootstrap after k rewards by γ^(k−1), not by γ^k", "", setPower(func(k, _ int) int { return k - 1 })),
		newFaults("gamma-power", "discounts the bootstrap after k rewards by γ^(k+1), not by γ^k", "", setPower(func(k, _ int) int { return k + 1 })),
		newFaults("gamma-power", "discounts the bootstrap after k rewards by γ, not by γ^k", "", setPower(func(_, _ int) int { return 1 })),
	)
}

// newAdvantageFault returns the value of vtrace_advantage that c does not declare.
func newAdvantageFault(c mdp.EstimatorConventions) fault {
	otherAdvantage, otherClause := mdp.VTraceAdvantageImpala, "computes the advantage as r + γ returns[t+1] − values[t], without λ, as IMPALA and Brax do"
	if c.VTraceAdvantage == otherAdvantage {
		otherAdvantage, otherClause = mdp.VTraceAdvantageLambda, "includes λ in the advantage, as rlax does"
	}
	return newParameterFault("vtrace-advantage", otherClause, experience.FormatKeyword("vtrace_advantage", otherAdvantage), func(r *mdp.Rollout) { r.VTraceAdvantage = otherAdvantage })
}

func listVTraceFaults() []fault {
	const unclippedID, weightID, missingID = "ratio-unclipped", "ratio-misplaced", "ratio-missing"
	setRho := func(s *term, rho float64) { s.rho, s.advantageRho = rho, rho }
	return slices.Concat(
		[]fault{
			newParameterFault("fixed-parameter", "always uses c_bar = 1", "c_bar=1", func(r *mdp.Rollout) { r.CBar = 1 }),
			newParameterFault("fixed-parameter", "always uses rho_bar = 1", "rho_bar=1", func(r *mdp.Rollout) { r.RhoBar = 1 }),
			newParameterFault(unclippedID, "does not clip ρ", "", func(r *mdp.Rollout) { r.RhoBar = math.Inf(1) }),
			newParameterFault(unclippedID, "does not clip c", "", func(r *mdp.Rollout) { r.CBar = math.Inf(1) }),
			newParameterFault(weightID, "swaps rho_bar and c_bar", "", func(r *mdp.Rollout) { r.RhoBar, r.CBar = r.CBar, r.RhoBar }),
			newParameterFault(weightID, "clips c at rho_bar", "", func(r *mdp.Rollout) { r.CBar = r.RhoBar }),
			newParameterFault(weightID, "clips ρ at c_bar", "", func(r *mdp.Rollout) { r.RhoBar = r.CBar }),
			{id: "vtrace-advantage", clause: "returns returns − values as the advantages", editOutputs: func(r *mdp.Rollout, t, b int, _, target float64) (float64, float64) {
				return target - r.Values[t][b], target
			}},
			{id: "vtrace-advantage", clause: "returns ρ (returns − values) as the advantages", editOutputs: func(r *mdp.Rollout, t, b int, _, target float64) (float64, float64) {
				return min(r.RhoBar, r.Ratios[t][b]) * (target - r.Values[t][b]), target
			}},
			{id: "advantage-not-cut", clause: "bootstraps the advantage of a truncated step from the next episode's return", keyword: noTruncationKeyword, editOutputs: bootstrapFromNextReturn},
		},
		newFaults("vtrace-advantage", "bootstraps the advantage from the next value, not from the next return", "", func(_ *mdp.Rollout, s *term) { s.advantageDecay = 0 }),
		newFaults(unclippedID, "does not clip ρ in the advantage", "", func(_ *mdp.Rollout, s *term) { s.advantageRho = s.ratio }),
		newFaults(missingID, "ignores the ratios", "", func(_ *mdp.Rollout, s *term) { s.rho, s.advantageRho, s.c = 1, 1, 1 }),
		newFaults(missingID, "omits ρ", "", func(_ *mdp.Rollout, s *term) { setRho(s, 1) }),
		newFaults(missingID, "omits ρ from the returns", "", func(_ *mdp.Rollout, s *term) { s.rho = 1 }),
		newFaults(missingID, "omits ρ from the advantage", "", func(_ *mdp.Rollout, s *term) { s.advantageRho = 1 }),
		newFaults(missingID, "omits c", "", func(_ *mdp.Rollout, s *term) { s.c = 1 }),
		newFaults(weightID, "uses c[t+1] at step t, as Retrace does", "", func(r *mdp.Rollout, s *term) { s.c = min(r.CBar, r.Ratios[min(s.t+1, r.CountRows()-1)][s.b]) }),
		newFaults(weightID, "clips the ratios from below, not from above", "", func(r *mdp.Rollout, s *term) {
			setRho(s, max(r.RhoBar, s.ratio))
			s.c = max(r.CBar, s.ratio)
		}),
		newFaults(weightID, "uses μ/π for π/μ", "", func(r *mdp.Rollout, s *term) {
			setRho(s, min(r.RhoBar, 1/s.ratio))
			s.c = min(r.CBar, 1/s.ratio)
		}),
	)
}

// bootstrapFromNextReturn is the outputEdit for an advantage that shifts the returns by one row, and masks them only by terminated.
func bootstrapFromNextReturn(r *mdp.Rollout, t, b int, advantage, target float64) (float64, float64) {
	if s := newTerm(r, t, b); s.flags == truncated && t+1 < r.CountRows() {
		nextValue := r.Values[t+1][b]
		advantage = s.rho * (s.reward + r.Gamma*nextValue + s.advantageDecay*(computeReturn(r, r.Lambda, t+1, b)-nextValue) - s.value)
	}
	return advantage, target
}

func listOutputFaults() []fault {
	newFault := func(id, clause string, edit func(advantage, target, value, nextValue float64) (float64, float64)) fault {
		return fault{id: id, clause: clause, editOutputs: func(r *mdp.Rollout, t, b int, advantage, target float64) (float64, float64) {
			return edit(advantage, target, r.Values[t][b], r.NextValues[t][b])
		}}
	}
	const id = "wrong-baseline"
	return append([]fault{
		newFault(id, "returns the advantages as the returns: it does not add the values", func(a, _, _, _ float64) (float64, float64) { return a, a }),
		newFault(id, "returns the returns as the advantages: it does not subtract the values", func(_, g, _, _ float64) (float64, float64) { return g, g }),
		newFault(id, "swaps its outputs, whose order is advantages, returns", func(a, g, _, _ float64) (float64, float64) { return g, a }),
		newFault(id, "adds next_values to the advantages to form the returns", func(a, g, v, nextValue float64) (float64, float64) { return a, g - v + nextValue }),
		newFault(id, "subtracts next_values from the returns to form the advantages", func(a, g, v, nextValue float64) (float64, float64) { return a + v - nextValue, g }),
		newFault(id, "subtracts the values from the advantages to form the returns", func(a, g, v, _ float64) (float64, float64) { return a, g - 2*v }),
		newFault(id, "adds the values twice to form the returns", func(a, g, v, _ float64) (float64, float64) { return a, g + v }),
		newFault("wrong-sign", "negates the advantages", func(a, g, _, _ float64) (float64, float64) { return -a, g }),
		newFault("wrong-sign", "negates the advantages", func(a, g, v, _ float64) (float64, float64) { return -a, 2*v - g }),
	}, newFaults(id, "does not subtract values[t] in the TD error", "", func(_ *mdp.Rollout, s *term) { s.reward += s.value })...)
}
