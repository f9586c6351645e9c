package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/experience/dispatch"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A Feature is a kind of request that a solver declares in its accepts, such as unavailable
// actions or a class of models at γ = 1. A pass requires a decided request for each feature.
type Feature struct {
	Name              string `json:"name"`    // the key in accepts, with its value unless it is a boolean
	DecidedCount      int    `json:"decided"` // the number of answers that failed, or passed and were not vacuous
	InconclusiveCount int    `json:"open"`    // the number of requests that were sent and not decided

	// OutsideClaimsCount counts the inconclusive answers that were incorrect without violating the claims.
	OutsideClaimsCount int `json:"outside_claims,omitempty"`
}

func (f *Feature) addCounts(otherFeature Feature) {
	f.DecidedCount += otherFeature.DecidedCount
	f.InconclusiveCount += otherFeature.InconclusiveCount
	f.OutsideClaimsCount += otherFeature.OutsideClaimsCount
}

// inputFeatures lists the features that do not depend on the discount.
var inputFeatures = []struct {
	name string

	// isAccepted reports whether some request with op can have the feature and satisfy accepts.
	isAccepted func(accepts mdp.Accepts, op mdp.Op) bool
	isPresent  func(q *mdp.Query) bool
}{
	{
		"unavailable_actions",
		func(accepts mdp.Accepts, _ mdp.Op) bool { return accepts.UnavailableActions },
		func(q *mdp.Query) bool { return q.Model.Stats().HasUnavailableActions },
	},
	{
		"repeated_successors",
		func(accepts mdp.Accepts, _ mdp.Op) bool { return accepts.RepeatedSuccessors },
		func(q *mdp.Query) bool { return q.Model.HasRepeatedSuccessors() },
	},
	{
		"stochastic_policies",
		func(accepts mdp.Accepts, op mdp.Op) bool {
			return accepts.StochasticPolicies && accepts.HasPolicyInput(op)
		},
		(*mdp.Query).HasStochasticPolicy,
	},
	{
		"policy_shape: stationary",
		func(accepts mdp.Accepts, op mdp.Op) bool {
			return op == mdp.OpFiniteHorizonOccupancy && accepts.PolicyShape.Includes(mdp.StationaryShape)
		},
		func(q *mdp.Query) bool { return q.Op == mdp.OpFiniteHorizonOccupancy && q.Policies == nil },
	},
	{
		"policy_shape: per_step",
		func(accepts mdp.Accepts, op mdp.Op) bool {
			return op == mdp.OpFiniteHorizonOccupancy && accepts.PolicyShape.Includes(mdp.PerStepShape)
		},
		func(q *mdp.Query) bool { return q.Policies != nil },
	},
	{
		"rewards: transition",
		func(accepts mdp.Accepts, _ mdp.Op) bool {
			return accepts.Rewards == mdp.RewardsOnTransitions && accepts.MaxStates > 1
		},
		func(q *mdp.Query) bool { return q.Model.Stats().HasOutcomeRewards },
	},
	{
		"termination: absorbing",
		func(accepts mdp.Accepts, op mdp.Op) bool { // any terminated outcome changes the occupancy
			return accepts.Termination == mdp.TerminationAbsorbing && accepts.MaxStates > 1 && op.Output(mdp.FieldOccupancy) == mdp.Unused
		},
		func(q *mdp.Query) bool { return q.Model.Stats().HasTermination },
	},
	{
		"termination: any",
		func(accepts mdp.Accepts, _ mdp.Op) bool { return accepts.Termination == mdp.TerminationAny },
		(*mdp.Query).DependsOnTermination,
	},
}

// listFeatures returns the features that contract declares, with zero counts.
func listFeatures(contract mdp.Contract) (features []Feature) {
	accepts := contract.Accepts.WithDefaults()
	addFeature := func(name string, isAccepted func(op mdp.Op) bool) {
		if slices.ContainsFunc(contract.Ops, func(op mdp.Op) bool { return op.HasModel() && contract.Supports(op) && isAccepted(op) }) {
			features = append(features, Feature{Name: name})
		}
	}
	for _, feature := range inputFeatures {
		addFeature(feature.name, func(op mdp.Op) bool { return feature.isAccepted(accepts, op) })
	}
	for _, name := range []string{regularizerFeature, temperatureMinFeature, temperatureMaxFeature} {
		addFeature(name, func(op mdp.Op) bool { return slices.Contains(listSoftFeatures(accepts, op), name) })
	}
	for _, name := range accepts.ListCriteria() {
		for _, class := range criterion.SelectScope(name).ListFeatures(accepts) {
			addFeature(class, func(op mdp.Op) bool { return accepts.Defines(op, name) && op.IsIterative() })
		}
	}
	return features
}

// detectFeatures returns the names of the features that q has.
func detectFeatures(q *mdp.Query) (featureNames []string) {
	if !q.Op.HasModel() {
		return dispatch.Select(q.Op).DetectFeatures(q)
	}
	for _, feature := range inputFeatures {
		if feature.isPresent(q) {
			featureNames = append(featureNames, feature.name)
		}
	}
	if q.Op.IsIterative() {
		featureNames = append(featureNames, criterion.Select(q.Model).DetectFeatures(context.Background(), q)...)
	}
	return featureNames
}

// countFeatures adds e to the counts of each feature of its request, if the request was sent.
func (c *Coverage) countFeatures(contract mdp.Contract, e exchange) {
	if len(c.Features) == 0 || e.Verdict == oracle.Unsupported && !e.GaveUp {
		return
	}
	isDecided := e.Verdict == oracle.Fail || e.Verdict == oracle.Pass && !e.Vacuous
	counts := Feature{DecidedCount: toCount(isDecided), InconclusiveCount: toCount(!isDecided), OutsideClaimsCount: toCount(!isDecided && e.OutsideClaims)}
	featureNames := slices.Concat(detectFeatures(e.Query), detectSoftFeatures(contract.WithDefaults(), e.Query), e.Features)
	for i, feature := range c.Features {
		if slices.Contains(featureNames, feature.Name) {
			c.Features[i].addCounts(counts)
		}
	}
}

// listUntestedFeatures returns the name of each feature that no request had.
func (c Coverage) listUntestedFeatures() (featureNames []string) {
	for _, feature := range c.Features {
		if feature.DecidedCount+feature.InconclusiveCount == 0 {
			featureNames = append(featureNames, feature.Name)
		}
	}
	return featureNames
}

// checkFeatures returns an error if a feature prevents a pass. caseCount is the number of cases
// that ran. If the run was a subset of the plan, a feature without any request is not required.
// The features of learn depend on the learner's actions, so they are also required if isWholeQuickProfile.
func (c Coverage) checkFeatures(caseCount int, isWholeQuickProfile bool) error {
	isCompleteRun := caseCount >= c.PlannedCases && c.countUntestedBins() == 0
	for _, feature := range slices.Backward(c.Features) { // the classes at γ = 1 first, since they are more specific
		switch {
		case feature.OutsideClaimsCount > 0:
			return fmt.Errorf("%d of the answers for %q are incorrect, and a residual claim implies no error bound on these models. "+
				"Claim epsilon or exact to report them as failures, or set accepts.undiscounted to shortest_path", feature.OutsideClaimsCount, feature.Name)
		case feature.DecidedCount == 0 && (isCompleteRun || isWholeQuickProfile) && strings.HasPrefix(feature.Name, string(mdp.OpLearn)+": "):
			return fmt.Errorf("no decided case has %s", strings.TrimPrefix(feature.Name, string(mdp.OpLearn)+": "))
		case feature.DecidedCount == 0 && feature.InconclusiveCount > 0 && strings.HasPrefix(feature.Name, string(mdp.OpEstimate)+": "):
			return fmt.Errorf("every case for %q is inconclusive or vacuous", feature.Name)
		case feature.DecidedCount == 0 && (isCompleteRun || feature.InconclusiveCount > 0):
			return fmt.Errorf("no case was decided for %q, which accepts declares. Run more cases, tighten the claims, or narrow accepts", feature.Name)
		}
	}
	return nil
}
