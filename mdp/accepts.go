package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Accepts is the class of queries that a solver supports. A field that is omitted from a literal has its
// default value. To set GammaMax to 0 or a field whose default is true to false, modify the result of
// [DefaultAccepts] or [Accepts.WithDefaults].
type Accepts struct {
	// Criterion restricts the models to one criterion. If it is empty, GammaMin and GammaMax select the criteria.
	Criterion Criterion `json:"criterion,omitempty"`

	GammaMin           float64 `json:"gamma_min"`
	GammaMax           float64 `json:"gamma_max"`
	MaxStates          int     `json:"max_states"`
	UnavailableActions bool    `json:"unavailable_actions"`
	RepeatedSuccessors bool    `json:"repeated_successors"`
	StochasticPolicies bool    `json:"stochastic_policies"`
	TerminalValues     bool    `json:"terminal_values"` // finite_horizon may have nonzero terminal values
	PolicyBackups      bool    `json:"policy_backups"`  // backup may have a policy, which selects T^π

	// PolicyShape applies only to [OpFiniteHorizonOccupancy].
	PolicyShape PolicyShape `json:"policy_shape,omitempty"`

	Rewards     Rewards     `json:"rewards"`
	Termination Termination `json:"termination"`
	RewardSign  RewardSign  `json:"reward_sign"`
	MaxReward   float64     `json:"max_reward,omitempty"` // the maximum |reward|, at least 100; 0 for no limit

	// Undiscounted and Objective apply only to models of [CriterionTotal].
	Undiscounted Undiscounted `json:"undiscounted"`
	Objective    Objective    `json:"objective"`

	// ChainStructure and Periodic apply only to [CriterionAverage].
	ChainStructure ChainStructure `json:"chain_structure,omitempty"`
	Periodic       bool           `json:"periodic,omitempty"` // a policy may have a periodic recurrent class

	// Regularizer restricts the models to those with that regularizer, and with a temperature
	// from TemperatureMin to TemperatureMax, by default 0.01 to 100. If it is empty, no model has a temperature.
	Regularizer    Regularizer `json:"regularizer,omitempty"`
	TemperatureMin float64     `json:"temperature_min,omitempty"`
	TemperatureMax float64     `json:"temperature_max,omitempty"`

	// Estimate applies only to [OpEstimate], to which the fields above do not apply.
	Estimate EstimatorConventions `json:"estimate,omitzero"`

	// Learn declares the update rule of [OpLearn]. No other field applies to that op.
	Learn Learner `json:"learn,omitzero"`

	// PackedTransitions selects the binary encoding of docs/protocol.md, for a program that decodes it itself.
	PackedTransitions bool `json:"packed_transitions,omitempty"`

	hasDefaults bool // WithDefaults was applied, so a zero number or false is explicit
}

const defaultGammaMax = 0.999

// Rewards specifies the arguments of the reward function.
type Rewards string

// The values of Rewards. The first is the default.
const (
	RewardsOnActions     Rewards = "action"     // r(s, a)
	RewardsOnTransitions Rewards = "transition" // r(s, a, outcome)
	RewardsOnStates      Rewards = "state"      // r(s)
)

// Termination specifies which outcomes may terminate the episode.
type Termination string

// The values of Termination. The first is the default.
const (
	TerminationNone      Termination = "none"
	TerminationAbsorbing Termination = "absorbing" // only outcomes that enter an absorbing state with reward 0
	TerminationAny       Termination = "any"
)

// RewardSign restricts the sign of the rewards.
type RewardSign string

// The values of RewardSign. The first is the default.
const (
	AnySign     RewardSign = "any"
	Nonnegative RewardSign = "nonnegative"
	Nonpositive RewardSign = "nonpositive"
)

// Allows reports whether reward satisfies sign.
func (sign RewardSign) Allows(reward float64) bool {
	return !(sign == Nonnegative && reward < 0 || sign == Nonpositive && reward > 0)
}

// Undiscounted is a class of models at γ = 1.
type Undiscounted string

// The values of Undiscounted. The first is the default, and each class includes the preceding classes.
const (
	Transient    Undiscounted = "transient"     // every policy is proper
	ShortestPath Undiscounted = "shortest_path" // a proper policy exists, and every improper policy has a value of −∞
	FreeLoops    Undiscounted = "free_loops"    // zero-reward end components are allowed
	AnyLoss      Undiscounted = "any"           // optimal values may be −∞
	Unbounded    Undiscounted = "unbounded"     // optimal values may be −∞ or +∞
)

// UndiscountedClasses returns the values of [Undiscounted] in order of inclusion.
func UndiscountedClasses() []Undiscounted {
	return []Undiscounted{Transient, ShortestPath, FreeLoops, AnyLoss, Unbounded}
}

// Includes reports whether every model in otherClass is also in class.
func (class Undiscounted) Includes(otherClass Undiscounted) bool {
	return slices.Index(UndiscountedClasses(), class) >= slices.Index(UndiscountedClasses(), otherClass)
}

// DefaultAccepts returns an Accepts in which every field has its default value.
func DefaultAccepts() Accepts { return Accepts{}.WithDefaults() }

// WithDefaults returns a copy of a in which each omitted field has its default value.
func (a Accepts) WithDefaults() Accepts {
	a.Rewards = cmp.Or(a.Rewards, RewardsOnActions)
	a.Termination = cmp.Or(a.Termination, TerminationNone)
	a.RewardSign = cmp.Or(a.RewardSign, AnySign)
	a.Undiscounted = cmp.Or(a.Undiscounted, Transient)
	a.Objective = cmp.Or(a.Objective, Total)
	if rules := a.Criterion.findSpec().rules; rules != nil {
		a = rules.applyDefaults(a)
	}
	a.applyTemperatureDefaults()
	if a.hasDefaults {
		return a
	}
	if a.Criterion.impliesGammaOne() {
		a.GammaMin = cmp.Or(a.GammaMin, 1)
	}
	a.GammaMax = cmp.Or(a.GammaMax, max(math.Floor(a.GammaMin), defaultGammaMax))
	a.MaxStates = cmp.Or(a.MaxStates, 1000)
	a.StochasticPolicies = true
	a.TerminalValues = true
	a.PolicyBackups = true
	a.hasDefaults = true
	return a
}

// UsesLongForm reports whether each outcome in a request includes its reward and its terminated flag.
func (a Accepts) UsesLongForm() bool {
	return a.Rewards == RewardsOnTransitions || a.WithDefaults().Termination != TerminationNone
}

// HasPolicyInput reports whether a includes queries of op that have a policy.
func (a Accepts) HasPolicyInput(op Op) bool {
	return op.Input(FieldPolicy) != Unused && (op != OpBackup || a.WithDefaults().PolicyBackups)
}

func (a Accepts) validate() error {
	if err := cmp.Or(
		a.Criterion.validate("accepts.criterion", "gamma_min", a.GammaMin),
		a.Criterion.validate("accepts.criterion", "gamma_max", a.GammaMax),
	); err != nil {
		return err
	}
	if CheckGamma(a.GammaMin) != nil || !(a.GammaMin <= a.GammaMax) {
		return fmt.Errorf("accepts has gamma_min %v and gamma_max %v, expected 0 ≤ gamma_min ≤ min(gamma_max, 1)", a.GammaMin, a.GammaMax)
	}
	if a.MaxStates < 1 {
		return fmt.Errorf("accepts.max_states must be at least 1, but is %d", a.MaxStates)
	}
	if a.MaxReward != 0 && !(a.MaxReward >= 100) {
		return fmt.Errorf("accepts.max_reward must be at least 100 or omitted, but is %v", a.MaxReward)
	}
	if a.SupportsAny(Criterion.HasObjective) && a.Objective == MustEnd && a.Termination == TerminationNone {
		return errors.New("accepts.objective must_end requires terminated outcomes, so accepts.termination must be absorbing or any")
	}
	return errors.Join(
		a.validateConventions(),
		validateEnum("accepts.undiscounted", a.Undiscounted, UndiscountedClasses()...),
		validateEnum("accepts.policy_shape", cmp.Or(a.PolicyShape, AnyShape), AnyShape, StationaryShape, PerStepShape),
		validateEnum("accepts.objective", a.Objective, Total, MustEnd),
		validateEnum("accepts.rewards", a.Rewards, RewardsOnActions, RewardsOnTransitions, RewardsOnStates),
		validateEnum("accepts.termination", a.Termination, TerminationNone, TerminationAbsorbing, TerminationAny),
		validateEnum("accepts.reward_sign", a.RewardSign, AnySign, Nonnegative, Nonpositive),
	)
}

// Refusal returns the reason why a does not include q, or "" if a includes q. It does not check
// a.Undiscounted, which requires solving the model; oracle.Refusal checks that field too.
func (a Accepts) Refusal(q *Query) string {
	if !q.Op.HasModel() {
		return q.Experience.describeRefusal(a)
	}
	switch m, a := q.Model, a.WithDefaults(); {
	case m.Criterion() != a.Criterion && (!m.Criterion().HasGamma() || !a.Criterion.HasGamma()):
		return fmt.Sprintf("the model has the %s criterion, which accepts.criterion does not include", m.Criterion())
	case m.Gamma() < a.GammaMin || m.Gamma() > a.GammaMax:
		return fmt.Sprintf("gamma %v is outside accepts.gamma_min and gamma_max, [%v, %v]", m.Gamma(), a.GammaMin, a.GammaMax)
	case a.describeRegularizationRefusal(q) != "":
		return a.describeRegularizationRefusal(q)
	case m.Criterion().HasObjective() && q.Op.IsIterative() && m.Objective() != a.Objective:
		return fmt.Sprintf("the objective is %s, and accepts.objective is %s", m.Objective(), a.Objective)
	case m.States() > a.MaxStates:
		return fmt.Sprintf("%d states exceed accepts.max_states = %d", m.States(), a.MaxStates)
	case !a.UnavailableActions && m.stats.HasUnavailableActions:
		return "the solver does not accept unavailable_actions"
	case m.stats.HasTermination && a.Termination == TerminationNone:
		return "some outcomes are terminated, and accepts.termination is none"
	case m.stats.HasTermination && a.Termination == TerminationAbsorbing && q.DependsOnTermination():
		return "the answer depends on the terminated flags, and accepts.termination is absorbing"
	case m.stats.HasOutcomeRewards && a.Rewards != RewardsOnTransitions:
		return fmt.Sprintf("the rewards depend on the outcome, and accepts.rewards is %s", a.Rewards)
	case a.Rewards == RewardsOnStates && m.HasActionRewards():
		return "the rewards depend on the action, and accepts.rewards is state"
	case a.RewardSign != AnySign && !m.hasRewardSign(a.RewardSign):
		return fmt.Sprintf("not all rewards are %s, as accepts.reward_sign requires", a.RewardSign)
	case m.stats.MaxReward > cmp.Or(a.MaxReward, math.Inf(1)):
		return fmt.Sprintf("a reward of magnitude %v exceeds accepts.max_reward = %v", m.stats.MaxReward, a.MaxReward)
	case !a.RepeatedSuccessors && m.HasRepeatedSuccessors():
		return "the solver does not accept repeated_successors"
	case !a.StochasticPolicies && q.HasStochasticPolicy():
		return "the solver does not accept stochastic_policies"
	case q.Op == OpFiniteHorizonOccupancy && !a.PolicyShape.Includes(q.GetPolicyShape()):
		return fmt.Sprintf("the policy has the shape %s, and accepts.policy_shape is %s", q.GetPolicyShape(), a.PolicyShape)
	case !a.TerminalValues && slices.ContainsFunc(q.TerminalValues, func(value float64) bool { return value != 0 }):
		return "the solver does not accept terminal_values"
	case q.Op == OpBackup && q.Policy != nil && !a.PolicyBackups:
		return "the solver does not accept policy_backups"
	}
	return ""
}
