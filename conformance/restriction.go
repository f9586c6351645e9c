package conformance

import (
	"context"
	"slices"

	"github.com/mdpconform/mdpconform/internal/failure/triage"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A Restriction is one key of accepts that excludes every failure of a run. With it, the solver
// passed the first PassCount small cases of the suite.
type Restriction struct {
	Key       string `json:"key"`
	Value     any    `json:"value"` // a string or a boolean
	PassCount int    `json:"passed"`
}

// The range of [Restriction.PassCount].
const (
	minRestrictionPassCount = 30
	maxRestrictionPassCount = 120
)

// A restrictionCandidate is a restriction with the contract that results from it.
type restrictionCandidate struct {
	Restriction
	contract mdp.Contract
}

// A restrictionSet holds the restrictions that exclude all failures so far, in order of preference.
type restrictionSet []restrictionCandidate

// listRestrictions returns the restrictions of contract that describe a convention of a solver's models.
// It has no limit on the discount, the size or the rewards, since such a limit would conceal a bug.
// No restriction changes the form of a request, so each can be verified on a solver with the declared handshake.
func listRestrictions(contract mdp.Contract) (candidates restrictionSet) {
	addCandidate := func(isAccepted bool, key string, value any, restrictAccepts func(*mdp.Accepts)) {
		if isAccepted {
			candidate := restrictionCandidate{Restriction{Key: key, Value: value}, contract}
			restrictAccepts(&candidate.contract.Accepts)
			candidates = append(candidates, candidate)
		}
	}
	accepts := contract.Accepts
	// Under a regularizer, an absorbing state does not have the value 0, so no convention makes the flag terminated redundant.
	addCandidate(accepts.Termination == mdp.TerminationAny && !accepts.IsRegularized(), "termination", string(mdp.TerminationAbsorbing), func(a *mdp.Accepts) { a.Termination = mdp.TerminationAbsorbing })
	addCandidate(accepts.RepeatedSuccessors, "repeated_successors", false, func(a *mdp.Accepts) { a.RepeatedSuccessors = false })
	addCandidate(accepts.UnavailableActions, "unavailable_actions", false, func(a *mdp.Accepts) { a.UnavailableActions = false })
	addCandidate(accepts.Rewards == mdp.RewardsOnTransitions && accepts.Termination != mdp.TerminationNone, "rewards", string(mdp.RewardsOnActions), func(a *mdp.Accepts) { a.Rewards = mdp.RewardsOnActions })
	for _, shape := range []mdp.PolicyShape{mdp.StationaryShape, mdp.PerStepShape} {
		addCandidate(accepts.PolicyShape.Includes(mdp.AnyShape), "policy_shape", string(shape), func(a *mdp.Accepts) { a.PolicyShape = shape })
	}
	return candidates
}

// keepExcluding removes the restrictions that accept failedQuery. If failedQuery is nil, it removes all.
func (set *restrictionSet) keepExcluding(failedQuery *mdp.Query) {
	*set = slices.DeleteFunc(*set, func(candidate restrictionCandidate) bool {
		return failedQuery == nil || candidate.contract.Refusal(failedQuery) == ""
	})
}

// findVerified returns the first restriction that excludes findings, and with which the solver of s passes the small cases of suite, or nil.
func (set *restrictionSet) findVerified(ctx context.Context, s *session, suite Suite, findings []triage.Finding) *Restriction {
	for _, finding := range findings {
		set.keepExcluding(finding.Query)
		if finding.Kind == oracle.Timeout { // the solver may still be blocked
			return nil
		}
	}
	for _, candidate := range *set {
		if candidate.PassCount = countSmallPasses(ctx, s, suite, candidate.contract); candidate.PassCount >= minRestrictionPassCount {
			return &candidate.Restriction
		}
	}
	return nil
}

// countSmallPasses runs the small cases of suite for contract, up to maxRestrictionPassCount passes or maxExtraDuration.
// It returns 0 if an answer is missing or is not a pass.
func countSmallPasses(ctx context.Context, s *session, suite Suite, contract mdp.Contract) (passCount int) {
	answerTimeLimit := s.totalAnswerTime + maxExtraDuration
	for c := range suite(contract).Cases {
		if c.Required {
			continue
		}
		if !c.IsSmall || c.Queries == nil || passCount == maxRestrictionPassCount || s.totalAnswerTime > answerTimeLimit {
			break
		}
		queries := slices.DeleteFunc(slices.Clone(c.Queries()), func(q *mdp.Query) bool { return oracle.Refusal(ctx, contract, q) != "" })
		for _, q := range queries {
			if e, err := s.SendWithShortTimeout(ctx, q); err != nil || e.Verdict != oracle.Pass {
				return 0
			}
		}
		passCount += toCount(len(queries) > 0)
	}
	return passCount
}
