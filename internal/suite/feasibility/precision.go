// Package feasibility estimates the precision and the running time of a correct textbook solver. Generated cases
// stay within these estimates, and a timeout on a query beyond them is not a failure.
package feasibility

import (
	"context"
	"math"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

const (
	// safetyFactor is the required ratio of the stopping threshold to the rounding noise of value iteration.
	safetyFactor = 16

	// minPrintErrorRatio is the ratio of the largest reward to the print error that ScaleRewards targets.
	minPrintErrorRatio = 1e4
)

// MaxTypicalReward is the magnitude up to which rewards are sent regardless of the precision limit.
const MaxTypicalReward = 100

// ComputeRewardLimit returns the precision limit: the largest reward magnitude at which a solver can attain claims at the discount gamma.
// Above it, value iteration may never stop: rounding sustains an oscillation of about u‖V‖/(1−γ), where u is the unit roundoff,
// while the stopping rule requires a residual below ε(1−γ)/2.
func ComputeRewardLimit(claims mdp.Claims, gamma float64) float64 {
	if !claims.UsesEpsilon() || claims.Epsilon == 0 { // a purely relative tolerance is scale invariant
		return math.Inf(1)
	}
	if gamma == 0 { // errors do not propagate, so ε need only exceed the float spacing
		return claims.Epsilon / (2 * claims.Precision.UnitRoundoff())
	}
	stoppingThreshold := claims.Epsilon
	if claims.Values == mdp.Epsilon || claims.Policy == mdp.Epsilon || claims.Values == mdp.UpToConstant {
		stoppingThreshold *= 1 - gamma
	}
	return stoppingThreshold * (1 - gamma) * (1 - gamma) / (safetyFactor * claims.Precision.UnitRoundoff())
}

// ComputeRewardRatio returns the largest reward magnitude of q divided by the precision limit of c, or 0 if q.Op is not iterative.
// The limit is for the discount whose horizon equals the horizon of q. The regularization term counts as a reward.
func ComputeRewardRatio(q *mdp.Query, c mdp.Contract) float64 {
	if !q.Op.IsIterative() {
		return 0
	}
	claims := c.GetClaims(q.Op)
	maxReward := max(q.Model.Stats().MaxReward, q.Model.BoundRegularizer())
	if !claims.UsesEpsilon() || maxReward == 0 {
		return 0
	}
	gamma := q.Model.Gamma()
	if !q.Model.Criterion().IsContraction() {
		gamma = 1 - criterion.ComputeHorizon(context.Background(), q).DivideBySteps(1)
	}
	if q.Model.Criterion().HasPerStepValues() { // a span of ε bounds the error of the gain by ε, whatever the horizon
		claims.Values = mdp.Residual
		claims.Policy = mdp.Residual
	}
	return maxReward / ComputeRewardLimit(claims, gamma)
}

// ScaleRewards returns q with its rewards scaled by a power of 10: down if they exceed the precision limit of c,
// and up if the largest is at most minPrintErrorRatio/10 times the print error of c.
func ScaleRewards(q *mdp.Query, c mdp.Contract) *mdp.Query {
	rewardRatio := ComputeRewardRatio(q, c)
	if maxReward := q.Model.Stats().MaxReward; maxReward > 0 {
		rewardRatio = max(rewardRatio, min(1, maxReward/(minPrintErrorRatio*c.GetClaims(q.Op).PrintError)))
	}
	exponent := int(math.Ceil(math.Log10(min(rewardRatio, 1e200))))
	if rewardRatio == 0 || exponent == 0 {
		return q
	}
	divisor := rational.ToDecimal(math.Pow10(max(exponent, -100)))
	m, err := transform.MapRewards(q.Model, q.Model.Gamma(), func(reward float64) float64 {
		quotient, _ := new(big.Rat).Quo(rational.ToDecimal(reward), divisor).Float64() // decimal division preserves the number of significant digits
		return quotient
	})
	if err != nil {
		return q
	}
	return transform.ReplaceModel(q, m)
}
