package diagnose

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose/faulty"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// bellmanOps lists the ops whose answers the Bellman operator determines. No hypothesis about the operator applies to another op.
var bellmanOps = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpLP, mdp.OpBackup, mdp.OpGreedy, mdp.OpFiniteHorizon, mdp.OpOccupancy}

// An origin is the source of an observation's query.
type origin int

const (
	fromRun      origin = iota // a failure of the run, or its minimal counterexample
	fromNeighbor               // a probe with the structure of a failure
	fromGeneric                // a probe on a random model
)

// An observation is an exchange with the derived data that the hypotheses share.
type observation struct {
	Exchange
	claims            mdp.Claims
	origin            origin
	states            []int            // on which equations are tested: all states, or a sample of a large model
	getExpectedValues func() []float64 // returns the oracle's values or occupancy, or nil
	sweepBudget       *int             // the remaining work for long searches of iterates, shared by an experiment

	// The operators of the values and of the policy. They have the confirmed faults, if any.
	operator, selector *faulty.Operator

	values, occupancy []float64  // of the answer; nil unless they are claimed and finite
	policy            mdp.Policy // of the answer; nil unless it was judged and is legal
	softPolicy        mdp.Policy // the result of readSoftPolicy
	magnitude         float64    // the largest absolute value or reward in a backup
	roundingBound     float64    // the largest difference between two floating-point evaluations of one backup

	maxFixedPointWork float64 // above which a soft policy without values is not tested

	lastSweep *sweep // the cached result of findLastSweep
}

func newObservation(ctx context.Context, e Exchange, claims mdp.Claims, sweepBudget *int) *observation {
	const backupRoundoffCount = 64 // the rounding error of one backup, in multiples of the unit roundoff
	op := faulty.NewOperator(e.Query)
	o := &observation{Exchange: e, claims: claims, states: xslices.ListIndices(e.Query.Model.States()), sweepBudget: sweepBudget, operator: op, selector: op}
	o.maxFixedPointWork = maxExperimentFixedPointWork
	o.getExpectedValues = sync.OnceValue(func() []float64 {
		expected, _ := oracle.Wanted(ctx, e.Query) // after an error, the tests that need the result are neutral
		return expected.Numbers
	})
	if slices.Contains(bellmanOps, e.Query.Op) {
		// The oracle does not measure the values beside an illegal action, or beside a malformed stochastic policy.
		hasUnmeasuredValues := (e.Kind == oracle.IllegalAction || o.hasSoftPolicyFailure() && (e.Query.IsRegularized() || e.Answer.Policy.Mixed != nil)) &&
			claims.Values != mdp.None && len(e.Answer.Values) == len(o.states)
		if (o.isMeasured("values") || o.isMeasured("constraints") || hasUnmeasuredValues) && isFinite(e.Answer.Values) {
			o.values = e.Answer.Values
		}
		if o.isMeasured("occupancy") || o.isMeasured("flow") {
			o.occupancy = o.getFlatOccupancy()
		}
		if o.isMeasured("policy") {
			o.policy, _ = e.Answer.Policy.Policy(e.Query.Model)
		}
		o.softPolicy = o.readSoftPolicy()
	}
	o.magnitude = max(certificate.ComputeMaxNorm(o.values), certificate.ComputeMaxNorm(e.Query.Values), e.Query.Model.Stats().MaxReward, e.Query.Model.Temperature(), math.SmallestNonzeroFloat64)
	o.roundingBound = backupRoundoffCount*claims.Precision.UnitRoundoff()*o.magnitude + 2*claims.PrintError
	return o
}

func (o *observation) isFailure() bool { return o.Verdict == oracle.Fail }

func (o *observation) isMeasured(output string) bool {
	_, ok := o.Measured[output]
	return ok
}

func isFinite(v []float64) bool {
	return !slices.ContainsFunc(v, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

// hasIncorrectValues is false if only the policy or Q is incorrect.
func (o *observation) hasIncorrectValues() bool {
	return o.values != nil && o.Kind == oracle.WrongValues && o.Key == "values"
}

// getFlatOccupancy returns the answer's occupancy in row-major order, with 0 for the NaN of an unavailable action.
func (o *observation) getFlatOccupancy() []float64 {
	return xslices.Map(slices.Concat(o.Answer.Occupancy...), func(x float64) float64 {
		if math.IsNaN(x) {
			return 0
		}
		return x
	})
}

// getMismatch returns the actual and the expected values or occupancy, or nil unless that output failed and is finite.
// It applies to every op.
func (o *observation) getMismatch() (actual, expected []float64) {
	switch {
	case o.Kind == oracle.WrongValues && o.Key == "values" && o.isMeasured("values"):
		actual = o.Answer.Values
	case o.Kind == oracle.WrongOccupancy && o.Query.Op.Output(mdp.FieldOccupancy) == mdp.Required:
		actual = o.getFlatOccupancy()
	}
	if actual == nil || !isFinite(actual) || len(o.getExpectedValues()) != len(actual) || !isFinite(o.getExpectedValues()) {
		return nil, nil
	}
	return actual, o.getExpectedValues()
}

// getAnswerPolicy returns o.policy or, for a linear program, the policy of o.occupancy, which has a row of zeros in a state without mass.
func (o *observation) getAnswerPolicy() mdp.Policy {
	const minMass = 1e-7 // below which an entry is the solver's numerical error
	if o.occupancy == nil || o.Query.Policy != nil {
		return o.policy
	}
	return xslices.Map(o.Answer.Occupancy, func(masses []float64) []float64 {
		return transform.NormalizeWeights(xslices.Map(masses, func(mass float64) float64 {
			if mass > minMass {
				return mass
			}
			return 0
		}))
	})
}

// computeImage returns the values of o.states that a solver with the operator op computes under pi or, if pi is nil,
// under the maximum. A fixed point equals its backup, so an iterative op needs no iteration.
func (o *observation) computeImage(op *faulty.Operator, pi mdp.Policy) []float64 {
	switch q := op.Query; {
	case q.Op.IsIterative():
		return op.BackUpStates(pi, o.values, o.states)
	case q.Op != mdp.OpFiniteHorizon:
		return op.BackUpStates(pi, q.Values, o.states)
	}
	v := slices.Clone(op.Query.TerminalValues)
	for range op.Query.Horizon {
		v = op.BackUpStates(pi, v, o.states) // o.states has all states
	}
	return v
}

// computeResiduals returns computeImage minus o.values, for each of o.states.
func (o *observation) computeResiduals(op *faulty.Operator, pi mdp.Policy) []float64 {
	residuals := o.computeImage(op, pi)
	for i, s := range o.states {
		residuals[i] -= o.values[s]
	}
	return residuals
}

// computeResidual returns the max norm of computeResiduals.
func (o *observation) computeResidual(op *faulty.Operator, pi mdp.Policy) float64 {
	return computeNorm(o.computeResiduals(op, pi))
}

// computeActionGap returns the largest absolute difference between the Q value of an action a with actionProbs[a] > 0
// in state s, and the Q value of selectedAction, which op selects on v.
func computeActionGap(op *faulty.Operator, v []float64, s int, actionProbs []float64) (maxGap float64, selectedAction int) {
	_, selectedAction = op.SelectAction(v, s)
	q := op.ComputeQ(v, s)
	for a, prob := range actionProbs {
		if prob > 0 && a != selectedAction {
			maxGap = max(maxGap, math.Abs(q[selectedAction]-q[a]))
		}
	}
	return maxGap, selectedAction
}

// computeGreedyGap returns the largest one-step advantage of a greedy action over an action of o.policy, and its state.
func (o *observation) computeGreedyGap() (maxGap float64, worstState int) {
	if o.policy == nil {
		return 0, 0
	}
	v := o.getGreedyValues()
	if v == nil {
		v = o.getExpectedValues()
	}
	for _, s := range o.states {
		if v == nil {
			break
		}
		gap, _ := computeActionGap(o.selector, v, s, o.policy[s])
		if o.selector.IsSoft() {
			gap = o.selector.BackUpState(nil, v, s) - o.selector.BackUpState(o.policy, v, s)
		}
		if gap > maxGap {
			maxGap, worstState = gap, s
		}
	}
	return maxGap, worstState
}

// getGreedyValues returns the values on which the policy should be greedy: the query's if it has any, else the answer's.
func (o *observation) getGreedyValues() []float64 {
	if o.Query.Values != nil {
		return o.Query.Values
	}
	return o.values
}

// computeNorm returns ‖v‖∞, or +Inf if an element of v is NaN.
func computeNorm(v []float64) float64 {
	if floats.HasNaN(v) {
		return math.Inf(1)
	}
	return floats.Norm(v, math.Inf(1))
}

// computeDistance returns ‖u − v‖∞, or +Inf if an element of u or v is NaN.
func computeDistance(u, v []float64) float64 {
	if floats.HasNaN(u) || floats.HasNaN(v) {
		return math.Inf(1)
	}
	return floats.Distance(u, v, math.Inf(1))
}

// filter returns a new slice with the elements for which isMatch is true.
func filter[T any](elements []T, isMatch func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(elements), func(element T) bool { return !isMatch(element) })
}

// sampleEvenly returns at most maxCount elements at equal distances, starting with the first.
func sampleEvenly[T any](elements []T, maxCount int) []T {
	count := min(len(elements), maxCount)
	return xslices.Map(xslices.ListIndices(count), func(i int) T { return elements[i*len(elements)/count] })
}
