package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/mdp"
)

// DescribeScope returns messages that state what the run covered and what it excluded.
func (r *Report) DescribeScope() (messages []string) {
	if coverage := r.Coverage; coverage.Decided != nil {
		message := fmt.Sprintf("Covered: %v.", coverage.Decided)
		if binCount := len(coverage.Bins); binCount > 0 {
			message += fmt.Sprintf(" Coverage bins: %d/%d.", binCount-coverage.countUntestedBins()-len(coverage.ListInconclusiveBins()), binCount)
		}
		messages = append(messages, message)
	}
	if r.Summary.Vacuous > 0 {
		messages = append(messages, fmt.Sprintf("Not counted: %d of the passes, where a trivial answer also satisfies the claims.", r.Summary.Vacuous))
	}
	if r.Solver.HasOnlyExperienceOps() {
		return append(messages, r.Coverage.Notes...)
	}
	return slices.Concat(messages, r.Coverage.Notes, []string{"Excluded by the solver's contract: " + strings.Join(listExclusions(r.Solver), "; ") + "."})
}

// listExclusions describes the inputs and outputs that contract excludes from testing.
func listExclusions(contract mdp.Contract) (descriptions []string) {
	accepts, claims := contract.Accepts.WithDefaults(), contract.GetClaims(mdp.OpSolve)
	unsupportedOps := xslices.Map(slices.DeleteFunc(mdp.ListModelOps(), func(op mdp.Op) bool {
		return contract.Supports(op) || !accepts.Criterion.HasGamma() && !op.Supports(accepts.Criterion)
	}), func(op mdp.Op) string { return string(op) })
	hasSolve := contract.Supports(mdp.OpSolve)
	hasPolicyInput := slices.ContainsFunc(contract.Ops, func(op mdp.Op) bool { return contract.Supports(op) && accepts.HasPolicyInput(op) })
	criterionExclusions := slices.Concat(xslices.Map(accepts.ListCriteria(), func(name mdp.Criterion) []string {
		if accepts.IsRegularized() && name.HasObjective() { // its classes apply only to an infinite horizon
			return []string{"an infinite horizon at γ = 1"}
		}
		return criterion.SelectScope(name).ListExclusions(accepts)
	})...)
	isValueClaimVacuous := claims.Values == mdp.UpToConstant && (accepts.MaxStates == 1 || accepts.GammaMax == 0)
	for _, exclusion := range []struct {
		isApplicable bool
		description  string
	}{
		{hasSolve && claims.Values == mdp.None, "the values"},
		{hasSolve && isValueClaimVacuous, "the values, since up_to_constant is vacuous on these models"},
		{hasSolve && claims.Values == mdp.UpToConstant && !isValueClaimVacuous, "a constant offset of the values"},
		{hasSolve && claims.Policy == mdp.None, "the policy"},
		{accepts.MaxStates == 1, "every model with more than one state"},
		{accepts.MaxStates > 1, fmt.Sprintf("over %d states", accepts.MaxStates)},
		{len(criterionExclusions) > 0, strings.Join(criterionExclusions, "; ")},
		{accepts.IsRegularized(), "every regularizer except " + string(accepts.Regularizer)},
		{accepts.IsRegularized() && accepts.TemperatureMin == accepts.TemperatureMax, fmt.Sprintf("every τ except %v", accepts.TemperatureMin)},
		{accepts.TemperatureMin < accepts.TemperatureMax, fmt.Sprintf("τ under %v or over %v", accepts.TemperatureMin, accepts.TemperatureMax)},
		{accepts.Rewards == mdp.RewardsOnActions, "rewards that depend on the outcome"},
		{accepts.Rewards == mdp.RewardsOnStates, "rewards that depend on the action or the outcome"},
		{accepts.MaxReward > 0, fmt.Sprintf("rewards over %v in magnitude", accepts.MaxReward)},
		{accepts.RewardSign == mdp.Nonnegative, "negative rewards"},
		{accepts.RewardSign == mdp.Nonpositive, "positive rewards"},
		{accepts.Termination == mdp.TerminationNone && accepts.Criterion.HasGamma(), "terminated outcomes"},
		{accepts.Termination == mdp.TerminationAbsorbing, "terminated outcomes whose next state is not absorbing"},
		{accepts.Termination == mdp.TerminationAbsorbing && accepts.IsRegularized(), "terminated outcomes whose next state can earn a regularization term"},
		{!accepts.UnavailableActions, "unavailable actions"},
		{!accepts.RepeatedSuccessors, "repeated successors"},
		{hasPolicyInput && !accepts.StochasticPolicies, "stochastic policies"},
		{contract.Supports(mdp.OpBackup) && !accepts.PolicyBackups, "the backup of a policy"},
		{contract.Supports(mdp.OpFiniteHorizon) && !accepts.TerminalValues, "nonzero terminal values"},
		{contract.Supports(mdp.OpFiniteHorizonOccupancy) && accepts.PolicyShape == mdp.StationaryShape, "a policy for each step"},
		{len(unsupportedOps) > 0, "the ops " + strings.Join(unsupportedOps, ", ")},
	} {
		if exclusion.isApplicable {
			descriptions = append(descriptions, exclusion.description)
		}
	}
	return descriptions
}
