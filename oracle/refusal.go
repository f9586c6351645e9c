package oracle

import (
	"context"
	"fmt"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// Refusal returns the reason why q must not be sent to a solver with contract, or "". It extends [mdp.Contract.Refusal]
// by the conditions that require analyzing q: the class of the model, and whether the claims imply an error bound.
func Refusal(ctx context.Context, contract mdp.Contract, q *mdp.Query) string {
	if unsupportedReason := contract.Refusal(q); unsupportedReason != "" || !q.Op.IsIterative() {
		return unsupportedReason
	}
	if err := criterion.Select(q.Model).CheckAccepted(ctx, q, contract.Accepts.WithDefaults()); err != nil {
		return err.Error()
	}
	c := comparison{Query: q, claims: contract.GetClaims(q.Op)}
	if c.selectOutputClaims().UsesResidual() {
		c.horizon = computeHorizon(ctx, q, c.claims)
	}
	if err := c.checkClaimsApply(ctx); err != nil {
		return err.Error()
	}
	return ""
}

// ClassOf returns the narrowest class that contains q.Model and the chain of q.Policy. A discounted model is [mdp.Transient].
func ClassOf(ctx context.Context, q *mdp.Query) (mdp.Undiscounted, error) {
	return criterion.Select(q.Model).Classify(ctx, q)
}

// selectOutputClaims returns c.claims without the claim on the policy, if c.Op returns no policy.
// The policies of a finite horizon may have only rounding error, so without values their claim is exact.
func (c comparison) selectOutputClaims() mdp.Claims {
	if c.Op.Output(mdp.FieldPolicy) == mdp.Unused {
		c.claims.Policy = mdp.None
	}
	if c.Op.Output(mdp.FieldPolicies) != mdp.Unused && c.claims.Values == mdp.None {
		c.claims.Policy = mdp.Exact
	}
	return c.claims
}

// checkClaimsApply returns an error if c.claims imply no error bound for c.Query. It reads c.horizon only under a residual claim.
func (c comparison) checkClaimsApply(ctx context.Context) error {
	return criterion.Select(c.Model).CheckClaimsApply(ctx, c.Query, c.selectOutputClaims(), c.horizon.MultiplySteps(1), func() float64 {
		return boundRewardError(ctx, c.Query, c.claims)
	})
}

// tolerateResidualError returns j, made inconclusive if it reports an error that a residual claim does not
// exclude. Outside the class shortest_path, the Bellman equation has other solutions than V*, and a policy
// that is greedy on V* need not be optimal.
func (c comparison) tolerateResidualError(ctx context.Context, j Judgement) Judgement {
	if j.Verdict != Fail || !c.selectOutputClaims().UsesResidual() {
		return j
	}
	class, err := ClassOf(ctx, c.Query)
	if err != nil || mdp.ShortestPath.Includes(class) {
		return j
	}
	j.OutsideClaims = true
	return j.toInconclusive(fmt.Sprintf("%s The answer is incorrect, but a residual claim implies no error bound in the class %s.", j.Message, class))
}
