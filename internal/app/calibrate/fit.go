package calibrate

import (
	"reflect"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/mdp"
)

// proposeContract returns the next candidate, which equals c.contract if that holds with a margin and forceRefit is false.
// unexcludedFailures is not nil if no permitted restriction of accepts excludes all failures.
func (c *calibrator) proposeContract(forceRefit bool) (candidateContract mdp.Contract, unexcludedFailures []answerRecord) {
	accepts, unexcludedFailures := c.restrictAccepts(func(r answerRecord) bool { return r.failure == partialConvergence || r.failure == invalidAnswer })
	if unexcludedFailures != nil {
		return candidateContract, unexcludedFailures
	}
	candidateContract = c.fitContract(accepts, forceRefit)
	// The suite sends no query beyond the precision limit of the candidate, so accepts need not exclude one.
	exceedsPrecisionLimit := func(r answerRecord) bool {
		return r.claims != candidateContract.GetClaims(r.Op) && r.maxReward > feasibility.MaxTypicalReward && feasibility.ComputeRewardRatio(r.query, candidateContract) > 1
	}
	narrowerAccepts, unexcludedFailures := c.restrictAccepts(func(r answerRecord) bool {
		return r.failure != noFailure && r.failure != toleratedTimeout && (r.failure == partialConvergence || !exceedsPrecisionLimit(r))
	})
	if narrowerAccepts != accepts {
		candidateContract = c.fitContract(narrowerAccepts, forceRefit)
	}
	return candidateContract, unexcludedFailures
}

// fitContract returns a contract with accepts, in which each iterative op has the claims that its records inside accepts require.
// The claims of the first op are the general claims. Unless forceRefit is set or accepts has changed, claims that hold with a margin are kept.
func (c *calibrator) fitContract(accepts mdp.Accepts, forceRefit bool) mdp.Contract {
	contract := c.contract
	contract.Accepts = accepts
	contract.OpClaims = nil
	// These claims remain if there is no iterative op, since the other ops may have rounding error only.
	contract.Claims = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact, Precision: contract.Claims.Precision, PrintError: contract.Claims.PrintError}
	for i, op := range listIterativeOps(c.contract) {
		records := c.selectRecords(func(r answerRecord) bool { return r.Op == op && r.failure == noFailure && r.isInsideAccepts(accepts) })
		samples := xslices.Map(records, func(r answerRecord) claimfit.Sample { return r.Sample })
		fit := claimfit.Fit{Base: c.contract.GetClaims(op), RequireConclusive: c.coversRounding}
		claims, isFitted := fit.FitClaims(samples)
		needsRefit := forceRefit || accepts != c.contract.Accepts || i > 0 && isLenient(fit.Base)
		if !isFitted || i > 0 && len(samples) == 0 || !needsRefit && fit.HoldsWithMargin(samples) {
			claims = fit.Base
		}
		if i == 0 {
			contract.Claims = claims
		} else {
			setOpClaims(&contract, op, claims)
		}
	}
	return contract
}

// relaxContract changes c.contract so that fewer cases are inconclusive, and reports whether it made a change.
// It tries in order to exclude the timeouts, to cover the rounding errors, and to lower gamma_max.
func (c *calibrator) relaxContract() bool {
	accepts, _ := c.restrictAccepts(func(r answerRecord) bool { return r.failure == toleratedTimeout })
	if accepts != c.contract.Accepts {
		c.contract = c.fitContract(accepts, true)
		return true
	}
	if !c.coversRounding {
		c.coversRounding = true
		if contract := c.fitContract(accepts, false); !reflect.DeepEqual(contract, c.contract) {
			c.contract = contract
			return true
		}
	}
	limitIndex := slices.IndexFunc(gammaLimits, func(limit float64) bool { return limit < accepts.GammaMax && limit >= accepts.GammaMin })
	if limitIndex < 0 {
		return false
	}
	accepts.GammaMax = gammaLimits[limitIndex]
	c.coversRounding = false
	c.contract = c.fitContract(accepts, true)
	return true
}
