package mdp

import (
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// An Op is an operation that a solver can implement.
type Op string

// The ops of the protocol.
const (
	OpSolve         Op = "solve"          // V* and an optimal policy
	OpEvaluate      Op = "evaluate"       // policy evaluation: V^π
	OpBackup        Op = "backup"         // T^π v, or T* v without a policy
	OpGreedy        Op = "greedy"         // policy improvement: a policy greedy on v
	OpOccupancy     Op = "occupancy"      // d^π from a start distribution
	OpLP            Op = "lp"             // a solution of the primal or dual linear program
	OpFiniteHorizon Op = "finite_horizon" // backward induction

	OpFiniteHorizonOccupancy Op = "finite_horizon_occupancy" // Σ γ^t Pr(S_t = s, A_t = a) over t < H, which is not normalized

	OpEstimate Op = "estimate" // the returns and the advantages of a [Rollout]
	OpLearn    Op = "learn"    // the table of a learner after the episodes of a Script
)

// Funcs implements [Solver] with one function per op. Set Claims and the functions under test.
// To report a status or Q, implement Solver instead.
// Under [CriterionAverage], the values of Solve and Evaluate are the gain: one number, or one for each state.
type Funcs struct {
	Name    string
	Claims  Claims
	Accepts Accepts // omitted fields have their defaults

	Solve         func(m *Model) (values []float64, policy []int)
	Evaluate      func(m *Model, pi Policy) []float64
	Backup        func(m *Model, pi Policy, v []float64) []float64 // T* if pi is nil
	Greedy        func(m *Model, v []float64) []int
	Occupancy     func(m *Model, pi Policy, start []float64) [][]float64
	LP            func(m *Model, start []float64) (occupancy [][]float64, values []float64) // either may be nil
	FiniteHorizon func(m *Model, horizon int, terminalValues []float64) (values []float64, policies [][]int)

	// FiniteHorizonOccupancy receives the policy of each step, so the horizon is len(policies), and a stationary policy is repeated.
	// Row s of its result has an entry for each action, or only their sum.
	FiniteHorizonOccupancy func(m *Model, policies []Policy, start []float64) [][]float64

	// These replace Solve, Greedy and FiniteHorizon under Accepts.Regularizer, where a policy is stochastic.
	// The temperature is m.Temperature(), for Evaluate and Backup too.
	SoftSolve         func(m *Model) (values []float64, policy Policy)
	SoftGreedy        func(m *Model, v []float64) Policy
	SoftFiniteHorizon func(m *Model, horizon int, terminalValues []float64) (values []float64, policies []Policy)

	// Estimate follows Accepts.Estimate, and needs no Claims other than Precision. Either result may be nil.
	Estimate func(r *Rollout) (advantages, returns [][]float64)

	// Learn runs episodeCount episodes in env, and returns its action values or its state values.
	// The other result is nil. Accepts.Learn declares its update rule.
	Learn func(env *Environment, gamma, alpha float64, episodeCount int) (q [][]float64, values []float64)
}

// An opSpec declares one op.
type opSpec struct {
	op              Op
	criteria        []Criterion
	isIterative     bool
	requiresFormat2 bool
	inputs, outputs fieldPresence
	experience      *experienceSpec // nil for an op on a model

	regularizedCriteria []Criterion // replaces criteria for a model with a temperature; nil if the op does not depend on it

	hasFunc  func(f Funcs) bool
	callFunc func(f Funcs, q *Query, a *Answer)
}

type fieldPresence = map[Field]Presence

var (
	discountedCriteria         = []Criterion{CriterionDiscounted}
	discountedAndTotalCriteria = []Criterion{CriterionDiscounted, CriterionTotal}
)

var opSpecs = []opSpec{{
	op: OpSolve, criteria: criterionNames, regularizedCriteria: discountedCriteria, isIterative: true,
	outputs: fieldPresence{FieldValues: Required, FieldPolicy: Required, FieldQ: Optional, FieldAdvantage: Optional},
	hasFunc: func(f Funcs) bool { return f.Solve != nil || f.SoftSolve != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) {
		if f.SoftSolve != nil && (f.Solve == nil || q.Model.IsRegularized()) {
			a.Values, a.Policy.Mixed = f.SoftSolve(q.Model)
			return
		}
		a.Values, a.Policy.Actions = f.Solve(q.Model)
	},
}, {
	op: OpEvaluate, criteria: criterionNames, regularizedCriteria: discountedCriteria, isIterative: true,
	inputs:   fieldPresence{FieldPolicy: Required},
	outputs:  fieldPresence{FieldValues: Required, FieldQ: Optional, FieldAdvantage: Optional},
	hasFunc:  func(f Funcs) bool { return f.Evaluate != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) { a.Values = f.Evaluate(q.Model, q.Policy) },
}, {
	op: OpBackup, criteria: discountedAndTotalCriteria, regularizedCriteria: discountedCriteria,
	inputs:   fieldPresence{FieldPolicy: Optional, FieldValues: Required},
	outputs:  fieldPresence{FieldValues: Required},
	hasFunc:  func(f Funcs) bool { return f.Backup != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) { a.Values = f.Backup(q.Model, q.Policy, q.Values) },
}, {
	op: OpGreedy, criteria: discountedCriteria, regularizedCriteria: discountedCriteria,
	inputs:  fieldPresence{FieldValues: Required},
	outputs: fieldPresence{FieldPolicy: Required},
	hasFunc: func(f Funcs) bool { return f.Greedy != nil || f.SoftGreedy != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) {
		if f.SoftGreedy != nil && (f.Greedy == nil || q.Model.IsRegularized()) {
			a.Policy.Mixed = f.SoftGreedy(q.Model, q.Values)
			return
		}
		a.Policy.Actions = f.Greedy(q.Model, q.Values)
	},
}, {
	op: OpOccupancy, criteria: discountedCriteria, isIterative: true,
	inputs:   fieldPresence{FieldPolicy: Required, FieldStart: Required},
	outputs:  fieldPresence{FieldOccupancy: Required},
	hasFunc:  func(f Funcs) bool { return f.Occupancy != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) { a.Occupancy = f.Occupancy(q.Model, q.Policy, q.Start) },
}, {
	op: OpLP, criteria: discountedCriteria, isIterative: true,
	inputs:   fieldPresence{FieldStart: Required},
	outputs:  fieldPresence{FieldValues: Alternative, FieldOccupancy: Alternative, FieldObjective: Optional},
	hasFunc:  func(f Funcs) bool { return f.LP != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) { a.Occupancy, a.Values = f.LP(q.Model, q.Start) },
}, {
	op: OpFiniteHorizon, criteria: discountedAndTotalCriteria, regularizedCriteria: discountedAndTotalCriteria,
	inputs:  fieldPresence{FieldHorizon: Required, FieldTerminalValues: Required},
	outputs: fieldPresence{FieldValues: Required, FieldPolicies: Optional},
	hasFunc: func(f Funcs) bool { return f.FiniteHorizon != nil || f.SoftFiniteHorizon != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) {
		if f.SoftFiniteHorizon != nil && (f.FiniteHorizon == nil || q.Model.IsRegularized()) {
			var policies []Policy
			a.Values, policies = f.SoftFiniteHorizon(q.Model, q.Horizon, q.TerminalValues)
			for _, pi := range policies {
				a.Policies = append(a.Policies, Decision{Mixed: pi})
			}
			return
		}
		var actionsByStep [][]int
		a.Values, actionsByStep = f.FiniteHorizon(q.Model, q.Horizon, q.TerminalValues)
		for _, actions := range actionsByStep {
			a.Policies = append(a.Policies, Decision{Actions: actions})
		}
	},
}, {
	op: OpFiniteHorizonOccupancy, criteria: discountedAndTotalCriteria, requiresFormat2: true,
	inputs:  fieldPresence{FieldPolicy: Required, FieldStart: Required, FieldHorizon: Required},
	outputs: fieldPresence{FieldOccupancy: Required},
	hasFunc: func(f Funcs) bool { return f.FiniteHorizonOccupancy != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) {
		a.Occupancy = f.FiniteHorizonOccupancy(q.Model, q.ListStepPolicies(), q.Start)
	},
}, {
	op: OpEstimate, experience: rolloutSpec,
	outputs:  fieldPresence{FieldAdvantages: Alternative, FieldReturns: Alternative},
	hasFunc:  func(f Funcs) bool { return f.Estimate != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) { a.Advantages, a.Returns = f.Estimate(q.Experience.(*Rollout)) },
}, {
	op: OpLearn, experience: scriptSpec,
	outputs: fieldPresence{FieldActions: Required, FieldQ: Alternative, FieldValues: Alternative},
	hasFunc: func(f Funcs) bool { return f.Learn != nil },
	callFunc: func(f Funcs, q *Query, a *Answer) {
		s := q.Experience.(*Script)
		a.Actions = RunScript(s, func(env *Environment) { a.Q, a.Values = f.Learn(env, s.Gamma, s.Alpha, len(s.Episodes)) })
	},
}}

// ListAllOps returns the ops on a model, and then the ops without one.
func ListAllOps() []Op { return xslices.Map(opSpecs, func(spec opSpec) Op { return spec.op }) }

// ListModelOps returns the ops on a model.
func ListModelOps() []Op {
	return slices.DeleteFunc(ListAllOps(), func(op Op) bool { return !op.HasModel() })
}

// Ops returns the seven ops of format 1. The list never grows, so a solver that declares Ops() receives no op that it does not know.
func Ops() []Op {
	return slices.DeleteFunc(ListAllOps(), func(op Op) bool { return op.GetFormatVersion() > 1 })
}

// GetFormatVersion returns the lowest version of the fixture format that has op.
func (op Op) GetFormatVersion() int {
	if op.findSpec().requiresFormat2 || !op.HasModel() {
		return 2
	}
	return 1
}

// ListExperienceOps returns the ops without a model.
func ListExperienceOps() []Op { return slices.DeleteFunc(ListAllOps(), Op.HasModel) }

// findSpec returns the declaration of op, or the zero opSpec if op is unknown.
func (op Op) findSpec() opSpec {
	if i := slices.IndexFunc(opSpecs, func(spec opSpec) bool { return spec.op == op }); i >= 0 {
		return opSpecs[i]
	}
	return opSpec{}
}

func (op Op) validate() error {
	if op.findSpec().op == "" {
		return fmt.Errorf("unknown op %q, expected one of %v", op, ListAllOps())
	}
	return nil
}

// IsIterative reports whether the answer to op is the limit of an iteration, to which a solver's claims apply.
// The other ops take a fixed number of steps, and may have rounding error only.
func (op Op) IsIterative() bool { return op.findSpec().isIterative }

// IsRandomized reports whether a correct solver's answer to op may depend on its random choices, which the answer records.
func (op Op) IsRandomized() bool { return op.Output(FieldActions) != Unused }

// Supports reports whether op is defined for models of criterion.
func (op Op) Supports(criterion Criterion) bool {
	return slices.Contains(op.findSpec().criteria, criterion)
}

// isDefined is [Op.Supports] for a model that has a temperature if isRegularized. An op that does not
// depend on the temperature ignores it, except for lp, whose solution would not be the soft values.
func (op Op) isDefined(criterion Criterion, isRegularized bool) bool {
	if isRegularized && (op.IsRegularized() || op == OpLP) {
		return slices.Contains(op.findSpec().regularizedCriteria, criterion)
	}
	return op.Supports(criterion)
}

// Input returns the presence of field in a query of op.
func (op Op) Input(field Field) Presence { return op.findSpec().inputs[field] }

// Output returns the presence of field in an answer to op.
func (op Op) Output(field Field) Presence { return op.findSpec().outputs[field] }

// Inputs returns the fields that a query of op can have besides the model, in JSON order.
func (op Op) Inputs() []Input {
	return slices.DeleteFunc(slices.Clone(inputFields), func(input Input) bool { return op.Input(input.Field) == Unused })
}

// Outputs returns the fields that an answer to op can have, in JSON order.
func (op Op) Outputs() []Output {
	return slices.DeleteFunc(Outputs(), func(output Output) bool { return op.Output(output.Field) == Unused })
}
