// Package faulty holds fault models: defects of the Bellman operator, which can be combined.
// Diagnosis predicts a solver's answers with them, and some test solvers iterate them.
package faulty

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/mdp"
)

// A Fault is a defect in the Bellman backup, or in how it reads the inputs of a query.
type Fault struct {
	Cause       string // the cause id in a report
	Description string // a verb phrase that completes "The solver …"

	stage     int                     // faults are applied in ascending order of stage
	editQuery func(q *mdp.Query)      // may replace the inputs of q, but not modify their elements
	appliesTo func(m *mdp.Model) bool // nil if the fault affects every model
	editRow   func(r *row)
	editQ     func(q []float64) // before the maximum over actions; an unavailable action has −Inf

	selectAction func(q []float64) (value float64, action int) // replaces the maximum over actions
	mapPolicyRow func(actionProbs []float64) []float64         // replaces π(·|s); a nil result selects the maximum
	flags        faultFlags

	editSoftBackup func(b *softBackup) // of a model with a temperature, on which selectAction has no effect
	// DependsOnTemperature is true if the fault cannot be told from a hard-coded temperature, when all queries have the same one.
	DependsOnTemperature bool
	// PreservesSoftmax is true if the policy is still the softmax of Q at some temperature, so that only the values identify the fault.
	PreservesSoftmax bool
}

type faultFlags int

const (
	maximizesPartialSums faultFlags = 1 << iota // Q(s, a) is the maximum of the partial sums over the outcomes
	readsPartialSum                             // a self-loop reads the partial sum of Q(s, a) for v[s]
	truncatesValues                             // each backed-up value is truncated to an integer
	updatesInPlace                              // BackUpStates reads the values that it has already updated
)

// AreCompatible reports whether no element of faults replaces a step of the backup that another element replaces too.
func AreCompatible(faults []Fault) bool {
	selectorCount, policyMapCount := 0, 0
	for _, f := range faults {
		if f.selectAction != nil {
			selectorCount++
		}
		if f.mapPolicyRow != nil {
			policyMapCount++
		}
	}
	return selectorCount <= 1 && policyMapCount <= 1
}

// An Operator is the Bellman operator of one query with any number of faults. It is not safe for concurrent use.
type Operator struct {
	Query *mdp.Query // as the faults read it

	faults     []Fault
	combined   Fault // has the last selectAction and mapPolicyRow of faults, and all their flags
	buffer     row
	cachedRows []row
	q          []float64
	workDone   int
	soft       softBackup
}

// NewOperator returns the operator of q with faults. It does not copy q.Model.
func NewOperator(q *mdp.Query, faults ...Fault) *Operator {
	op := &Operator{Query: q, faults: slices.Clone(faults), combined: Fault{selectAction: selectMax}, buffer: row{model: q.Model, sparse: new(q.Model.Sparse())}, q: make([]float64, q.Model.Actions())}
	op.faults = slices.DeleteFunc(op.faults, func(f Fault) bool { return f.appliesTo != nil && !f.appliesTo(q.Model) })
	slices.SortStableFunc(op.faults, func(a, b Fault) int { return cmp.Compare(a.stage, b.stage) })
	op.soft = newSoftBackup(q.Model.Sparse().Regularization, q.Model.Gamma())
	for _, f := range op.faults {
		op.combined.flags |= f.flags
		if f.editSoftBackup != nil {
			f.editSoftBackup(&op.soft)
		}
		if f.editQuery != nil {
			op.Query = new(*op.Query)
			f.editQuery(op.Query)
		}
		if f.selectAction != nil {
			op.combined.selectAction = f.selectAction
		}
		if f.mapPolicyRow != nil {
			op.combined.mapPolicyRow = f.mapPolicyRow
		}
	}
	return op
}

// WorkDone returns the number of rows and transitions that op has read.
func (op *Operator) WorkDone() int { return op.workDone + op.buffer.workDone }

// CacheRows stores every edited row, which speeds up an iteration of op.
func (op *Operator) CacheRows() {
	if op.cachedRows != nil {
		return
	}
	rows := make([]row, op.Query.Model.States()*len(op.q))
	outcomes := make([]mdp.Outcome, 0, len(op.Query.Model.Sparse().Next))
	for i := range rows {
		rows[i] = *op.loadRow(i/len(op.q), i%len(op.q))
		outcomes = append(outcomes, rows[i].outcomes...)
		rows[i].outcomes = outcomes[len(outcomes)-len(rows[i].outcomes):]
	}
	op.cachedRows = rows
}

// loadRow returns the edited row of action a in state s. The result is valid until the next call.
func (op *Operator) loadRow(s, a int) *row {
	if op.cachedRows != nil {
		r := &op.cachedRows[s*len(op.q)+a]
		op.workDone += 1 + len(r.outcomes)
		return r
	}
	r := &op.buffer
	r.state, r.action, r.gamma, r.reward = s, a, r.model.Gamma(), 0
	r.loadOutcomes(s, a)
	r.isAvailable = len(r.outcomes) > 0
	for i := range op.faults {
		if edit := op.faults[i].editRow; edit != nil {
			edit(r)
		}
	}
	return r
}

// ComputeQ returns the action values of state s for the state values v. The result is valid until the next call on op.
func (op *Operator) ComputeQ(v []float64, s int) []float64 {
	for a := range op.q {
		r := op.loadRow(s, a)
		if op.soft.successorScale != 0 && len(r.outcomes) > 0 {
			op.q[a] = op.soft.computeRiskSeekingQ(r, v)
			continue
		}
		sum, maxSum := r.reward, math.Inf(-1)
		for _, o := range r.outcomes {
			switch {
			case o.Terminated:
				sum += o.Prob * o.Reward
			case o.State == s && op.combined.flags&readsPartialSum != 0:
				sum += o.Prob * (o.Reward + r.gamma*sum)
			default:
				sum += o.Prob * (o.Reward + r.gamma*v[o.State])
			}
			if sum > maxSum {
				maxSum = sum
			}
		}
		if !r.isAvailable || op.combined.flags&maximizesPartialSums != 0 && len(r.outcomes) > 0 {
			sum = maxSum
		}
		op.q[a] = sum
	}
	return op.q
}

// SelectAction returns the backed-up value of state s for the state values v, and the action that the operator chooses.
func (op *Operator) SelectAction(v []float64, s int) (value float64, action int) {
	return op.reduceQ(op.ComputeQ(v, s))
}

// reduceQ returns the value and the action that op selects from the action values q, which it may modify.
func (op *Operator) reduceQ(q []float64) (value float64, action int) {
	for i := range op.faults {
		if edit := op.faults[i].editQ; edit != nil {
			edit(q)
		}
	}
	if op.IsSoft() {
		return op.soft.maximize(q), floats.MaxIdx(q)
	}
	return op.combined.selectAction(q)
}

// readPolicyRow returns π(·|s) as op reads it, or nil for the maximum over actions.
func (op *Operator) readPolicyRow(pi mdp.Policy, s int) []float64 {
	switch {
	case pi == nil:
		return nil
	case op.combined.mapPolicyRow != nil:
		return op.combined.mapPolicyRow(pi[s])
	}
	return pi[s]
}

// BackUpState returns (T^π v)(s), or (T* v)(s) if pi is nil.
func (op *Operator) BackUpState(pi mdp.Policy, v []float64, s int) (value float64) {
	if actionProbs := op.readPolicyRow(pi, s); actionProbs == nil {
		value, _ = op.SelectAction(v, s)
	} else {
		actionValues := op.ComputeQ(v, s)
		for a, q := range actionValues {
			if actionProbs[a] > 0 && isAvailable(q) {
				value += actionProbs[a] * q
			}
		}
		if op.IsSoft() {
			value += op.soft.computePolicyTerm(pi[s], actionValues)
		}
	}
	if op.combined.flags&truncatesValues != 0 {
		return math.Trunc(value)
	}
	return value
}

// BackUpStates returns the elements of T^π v, or of T* v if pi is nil, at the indices states.
func (op *Operator) BackUpStates(pi mdp.Policy, v []float64, states []int) []float64 {
	backup, isInPlace := make([]float64, len(states)), op.combined.flags&updatesInPlace != 0 && len(states) == len(v)
	if isInPlace {
		v = slices.Clone(v)
	}
	for i, s := range states {
		if backup[i] = op.BackUpState(pi, v, s); isInPlace {
			v[s] = backup[i]
		}
	}
	return backup
}

// PropagateOccupancy returns π(a|s) ((1−γ) start(s) + γ Σ P(s|s', a') d(s', a')), which equals d for the occupancy of pi.
// d and the result are in row-major order.
func (op *Operator) PropagateOccupancy(pi mdp.Policy, d []float64) []float64 {
	inflow, image := make([]float64, len(pi)), make([]float64, len(d))
	floats.AddScaled(inflow, 1-op.loadRow(0, 0).gamma, op.Query.Start)
	for i, mass := range d {
		r := op.loadRow(i/len(op.q), i%len(op.q))
		for _, o := range r.outcomes {
			if !o.Terminated {
				inflow[o.State] += r.gamma * o.Prob * mass
			}
		}
	}
	for s := range pi {
		for a, prob := range op.readPolicyRow(pi, s) {
			image[s*len(op.q)+a] = prob * inflow[s]
		}
	}
	return image
}

// IsContraction reports whether op is a contraction in the max norm, so that iterating it converges.
func (op *Operator) IsContraction() bool {
	for i := range op.Query.Model.States() * len(op.q) {
		r, continuationProb := op.loadRow(i/len(op.q), i%len(op.q)), 0.0
		for _, o := range r.outcomes {
			if !o.Terminated {
				continuationProb += o.Prob
			}
		}
		if math.Abs(r.gamma)*continuationProb*op.soft.computeSlope() > 1-1e-12 {
			return false
		}
	}
	// A fault that sums over the actions maps two action values of 1 to more than 1.
	value, _ := op.reduceQ([]float64{1, 1})
	return (value <= 1 || op.IsSoft()) && floats.Sum(op.readPolicyRow(mdp.Policy{{0.5, 0.5}}, 0)) <= 1
}
