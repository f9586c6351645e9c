package reference

import (
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// Estimate returns the advantages and the returns of the valid rollout r. They are 0 on a masked row.
func Estimate(r *mdp.Rollout) (advantages, returns [][]float64) {
	advantages, returns = r.NewMatrix(), r.NewMatrix()
	for b := range r.CountColumns() {
		if r.Estimator == mdp.NStep {
			estimateNStep(r, b, advantages, returns)
		} else {
			estimateTrace(r, b, advantages, returns)
		}
	}
	return advantages, returns
}

// computeTDError returns δ[t] = rewards[t] + γ (1 − terminated[t]) next_values[t] − values[t] in column b, under r.Truncation.
func computeTDError(r *mdp.Rollout, t, b int) float64 {
	reward, value := r.Rewards[t][b], r.Values[t][b]
	switch {
	case r.Terminated[t][b] || r.Truncated[t][b] && r.Truncation == mdp.TruncationTerminal:
		return reward - value
	case r.Truncated[t][b] && r.Truncation == mdp.TruncationOwnValue:
		return reward + r.Gamma*value - value
	case r.Truncated[t][b] && r.Truncation == mdp.TruncationDrop:
		return 0
	}
	return reward + r.Gamma*r.NextValues[t][b] - value
}

// estimateTrace fills column b by V-trace (Espeholt et al., 2018). GAE (Schulman et al., 2016) is the case ρ = c = 1.
//
//	E[t] = ρ[t] δ[t] + γ λ c[t] (1 − done[t]) E[t+1]
//	A[t] = ρ[t] (δ[t] + γ λ (1 − done[t]) E[t+1])
func estimateTrace(r *mdp.Rollout, b int, advantages, returns [][]float64) {
	correction := 0.0 // E[t+1]
	for _, t := range slices.Backward(r.ListTransitionRows(b)) {
		rho, c, advantageLambda := 1.0, 1.0, r.Lambda
		if r.Estimator == mdp.VTrace {
			rho, c = min(r.RhoBar, r.Ratios[t][b]), min(r.CBar, r.Ratios[t][b])
		}
		if r.VTraceAdvantage == mdp.VTraceAdvantageImpala {
			advantageLambda = 1
		}
		if r.IsDone(t, b) {
			correction = 0
		}
		tdError := computeTDError(r, t, b)
		advantages[t][b] = rho * (tdError + r.Gamma*advantageLambda*correction)
		correction = rho*tdError + r.Gamma*r.Lambda*c*correction
		returns[t][b] = correction + r.Values[t][b]
	}
}

// estimateNStep fills column b with n-step returns (Sutton and Barto, section 7.1): the discounted
// rewards of all steps of a window but the last, plus the discounted one-step target of the last step.
func estimateNStep(r *mdp.Rollout, b int, advantages, returns [][]float64) {
	rows := r.ListTransitionRows(b)
	for i, t := range rows {
		sum, discount, lastIndex := 0.0, 1.0, i
		for ; lastIndex-i+1 < r.N && lastIndex+1 < len(rows) && !r.IsDone(rows[lastIndex], b); lastIndex++ {
			sum += discount * r.Rewards[rows[lastIndex]][b]
			discount *= r.Gamma
		}
		returns[t][b] = sum + discount*(computeTDError(r, rows[lastIndex], b)+r.Values[rows[lastIndex]][b])
		advantages[t][b] = returns[t][b] - r.Values[t][b]
	}
}
