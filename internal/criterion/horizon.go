package criterion

import (
	"context"

	"github.com/mdpconform/mdpconform/mdp"
)

// A Horizon is the effective number of steps H over which an error accumulates, such as 1/(1−γ).
type Horizon struct {
	inverseHorizon float64

	// ValueRatio bounds max|V| / max|r|.
	ValueRatio float64
}

// ComputeHorizon returns the horizon of q. Under the total-reward criterion it takes several solves.
func ComputeHorizon(ctx context.Context, q *mdp.Query) Horizon {
	return ComputePerturbedHorizon(ctx, q, func() float64 { return 0 })
}

// ComputePerturbedHorizon returns the maximum horizon of q if each reward is perturbed by up to rewardError().
func ComputePerturbedHorizon(ctx context.Context, q *mdp.Query, rewardError func() float64) (h Horizon) {
	h.inverseHorizon, h.ValueRatio = Select(q.Model).ComputeHorizon(ctx, q, rewardError)
	return h
}

// MultiplySteps returns x·H, which is 0 for x = 0 even if H is infinite.
func (h Horizon) MultiplySteps(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x / h.inverseHorizon
}

// DivideBySteps returns x/H.
func (h Horizon) DivideBySteps(x float64) float64 { return x * h.inverseHorizon }
