package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// An occupancyFunc returns the answer to a query of finite_horizon_occupancy. It may modify q.
type occupancyFunc func(q *mdp.Query) [][]float64

// newVisitationSolver returns a solver of finite_horizon_occupancy that accepts any outcomes, and γ = 1.
func newVisitationSolver(name string, computeOccupancy occupancyFunc) TestSolver {
	return newSolver("visitation: "+name, exactClaims, func(_ context.Context, q *mdp.Query) *mdp.Answer {
		return &mdp.Answer{Occupancy: computeOccupancy(q)}
	}).withOps(mdp.OpFiniteHorizonOccupancy).withAnyOutcomes().withLimits(300, 1)
}

func (s TestSolver) withPolicyShape(shape mdp.PolicyShape) TestSolver {
	s.Contract.Accepts.PolicyShape = shape
	return s
}

// ListCorrectVisitation returns correct solvers of finite_horizon_occupancy.
func ListCorrectVisitation() []TestSolver {
	return []TestSolver{
		newVisitationSolver("reference", computeReferenceOccupancy),
		newVisitationSolver("sums by state", func(q *mdp.Query) [][]float64 { return sumRows(computeReferenceOccupancy(q)) }).withPolicyShape(mdp.PerStepShape),
		newVisitationSolver("float32", newRoundedRecursion(roundToFloat32)).withClaims(mdp.Claims{Precision: mdp.Float32}),
		newVisitationSolver("logarithms", newRoundedRecursion(func(x float64) float64 { return math.Exp(math.Log(x)) })),
		newVisitationSolver("nine decimals", newOccupancyMapper(func(_ *mdp.Query, mass float64) float64 { return newDecimalRounder(9)(mass) })).
			withClaims(mdp.Claims{PrintError: 5e-10}),
		newVisitationSolver("closed form", computeClosedFormOccupancy).withPolicyShape(mdp.StationaryShape).withLimits(40, 0.999),
	}
}

func computeReferenceOccupancy(q *mdp.Query) [][]float64 {
	d, _ := reference.FiniteHorizonOccupancy(context.Background(), q.Model, q.ListStepPolicies(), q.Start) // fails only if canceled
	return d
}

func sumRows(d [][]float64) [][]float64 {
	return xslices.Map(d, func(row []float64) []float64 { return []float64{floats.Sum(row)} })
}

// newRoundedRecursion returns the forward recursion with roundValue applied to each input and each operation. It discounts in the sum.
func newRoundedRecursion(roundValue func(float64) float64) occupancyFunc {
	return func(q *mdp.Query) [][]float64 {
		d, x, weight := q.Model.NewMatrix(0), xslices.Map(q.Start, roundValue), 1.0
		for _, pi := range q.ListStepPolicies() {
			nextX := make([]float64, len(x))
			visitTransitions(q.Model, pi, func(s, nextState int, actionProb, prob float64) {
				nextX[nextState] = roundValue(nextX[nextState] + roundValue(roundValue(x[s]*roundValue(actionProb))*roundValue(prob)))
			})
			for s, row := range d {
				for a := range row {
					row[a] = roundValue(row[a] + roundValue(weight*roundValue(x[s]*roundValue(pi[s][a]))))
				}
			}
			x, weight = nextX, roundValue(weight*roundValue(q.Model.Gamma()))
		}
		return d
	}
}

// visitTransitions calls visitTransition for each transition of m, in the order of the states. prob is 0 for a terminated outcome.
func visitTransitions(m *mdp.Model, pi mdp.Policy, visitTransition func(s, nextState int, actionProb, prob float64)) {
	for s, row := range pi {
		for a, actionProb := range row {
			nextStates, prob := m.Row(s, a)
			for i, nextState := range nextStates {
				visitTransition(s, int(nextState), actionProb, prob[i])
			}
		}
	}
}

// buildChainMatrix returns the transition matrix P_π.
func buildChainMatrix(m *mdp.Model, pi mdp.Policy) *mat.Dense {
	p := mat.NewDense(m.States(), m.States(), nil)
	visitTransitions(m, pi, func(s, nextState int, actionProb, prob float64) {
		p.Set(s, nextState, p.At(s, nextState)+actionProb*prob)
	})
	return p
}

// computeClosedFormOccupancy returns the sums by state as x − x(γP)^H, where x = start (I − γP)⁻¹. The difference cancels at a high discount.
func computeClosedFormOccupancy(q *mdp.Query) [][]float64 {
	stateCount := q.Model.States()
	var flow, system, power mat.Dense
	var x, tail mat.VecDense
	flow.Scale(q.Model.Gamma(), buildChainMatrix(q.Model, q.Policy).T())
	system.Sub(mat.NewDiagDense(stateCount, slices.Repeat([]float64{1}, stateCount)), &flow)
	_ = x.SolveVec(&system, mat.NewVecDense(stateCount, q.Start)) // I − γP is nonsingular
	power.Pow(&flow, q.Horizon)
	tail.MulVec(&power, &x)
	x.SubVec(&x, &tail)
	return slices.Collect(slices.Chunk(x.RawVector().Data, 1))
}

// newOccupancyMapper returns the reference with mapMass applied to each entry of its answer.
func newOccupancyMapper(mapMass func(q *mdp.Query, mass float64) float64) occupancyFunc {
	return func(q *mdp.Query) [][]float64 {
		d := computeReferenceOccupancy(q)
		mapInPlace(func(mass float64) float64 { return mapMass(q, mass) }, d...)
		return d
	}
}

// newInputEditor returns the reference on the query after editQuery, which receives it with a policy for each step.
func newInputEditor(editQuery func(q *mdp.Query)) occupancyFunc {
	return func(q *mdp.Query) [][]float64 {
		q = transform.RepeatPolicy(q)
		editQuery(q)
		return computeReferenceOccupancy(q)
	}
}

// A stepTable has the state distribution x[t] and the transition matrix p[t] of each step t ≤ H, as textbook code does.
type stepTable struct {
	x [][]float64
	p []*mat.Dense
}

// fillByStep is the correct recursion.
func (table stepTable) fillByStep() {
	for t, p := range table.p {
		for s := range table.x[t] {
			table.x[t+1][s] = floats.Dot(table.x[t], mat.Col(nil, s, p))
		}
	}
}

// newTableSolver returns a solver that calls fillTable, and sums x[t] with the weights getWeight(γ, t, H) over t ≤ H.
func newTableSolver(name, cause string, fillTable func(stepTable), getWeight func(gamma float64, t, horizon int) float64) TestSolver {
	return newVisitationSolver(name, func(q *mdp.Query) [][]float64 {
		stateCount := q.Model.States()
		table := stepTable{p: xslices.Map(q.ListStepPolicies(), func(pi mdp.Policy) *mat.Dense { return buildChainMatrix(q.Model, pi) })}
		table.x = slices.Collect(slices.Chunk(xslices.PadWithZeros(q.Start, stateCount*(q.Horizon+1)), stateCount))
		fillTable(table)
		sum := make([]float64, stateCount)
		for t, x := range table.x {
			floats.AddScaled(sum, getWeight(q.Model.Gamma(), t, q.Horizon), x)
		}
		return slices.Collect(slices.Chunk(sum, 1))
	}).withCause(cause)
}

// newRangeWeights returns the weights γ^(t+shift) for firstStep ≤ t < H + extraStepCount.
func newRangeWeights(firstStep, extraStepCount, shift int) func(gamma float64, t, horizon int) float64 {
	return func(gamma float64, t, horizon int) float64 {
		if t < firstStep || t >= horizon+extraStepCount {
			return 0
		}
		return math.Pow(gamma, float64(t+shift))
	}
}

// ListFaultyVisitation returns faulty solvers of finite_horizon_occupancy. They share no code with the fault models of diagnosis.
func ListFaultyVisitation() []TestSolver {
	getCorrectWeight, fillByStep := newRangeWeights(0, 0, 0), stepTable.fillByStep
	newFault := func(name, cause string, computeOccupancy occupancyFunc) TestSolver {
		return newVisitationSolver(name, computeOccupancy).withCause(cause)
	}
	return []TestSolver{
		newTableSolver("through step H", "horizon", fillByStep, newRangeWeights(0, 1, 0)),
		newTableSolver("from step 1", "skipped-start", fillByStep, newRangeWeights(1, 0, 0)),
		newTableSolver("transition before count", "skipped-start", fillByStep, newRangeWeights(1, 1, -1)),
		newTableSolver("discount shifted", "discount", fillByStep, newRangeWeights(0, 0, 1)),
		newTableSolver("discount ignored", "discount", fillByStep, func(_ float64, t, horizon int) float64 { return getCorrectWeight(1, t, horizon) }),
		newTableSolver("last step only", "last-step-only", fillByStep, func(gamma float64, t, horizon int) float64 {
			return newRangeWeights(horizon-1, 0, 0)(gamma, t, horizon)
		}),
		newTableSolver("loops swapped", "loop-order", func(table stepTable) {
			for s := range table.x[0] {
				for t, p := range table.p {
					table.x[t+1][s] = floats.Dot(table.x[t], mat.Col(nil, s, p))
				}
			}
		}, getCorrectWeight),
		newTableSolver("transposed", "transposed", func(table stepTable) {
			stepTable{table.x, xslices.Map(table.p, func(p *mat.Dense) *mat.Dense { return mat.DenseCopyOf(p.T()) })}.fillByStep()
		}, getCorrectWeight),
		newTableSolver("inflow assigned", "overwritten-inflow", func(table stepTable) {
			for t, p := range table.p {
				for s, mass := range table.x[t] {
					floats.ScaleTo(table.x[t+1], mass, p.RawRowView(s))
				}
			}
		}, getCorrectWeight),
		newFault("terminated ignored", "ignores-terminated", newInputEditor(func(q *mdp.Query) { *q = *transform.ClearTerminated(q) })),
		newFault("policies reversed", "misreads-policy", newInputEditor(func(q *mdp.Query) { slices.Reverse(q.Policies) })),
		newFault("first policy only", "misreads-policy", newInputEditor(func(q *mdp.Query) { q.Policies = slices.Repeat(q.Policies[:min(1, q.Horizon)], q.Horizon) })),
		newFault("uniform start", "ignores-input", newInputEditor(func(q *mdp.Query) { q.Start = transform.NormalizeWeights(slices.Repeat([]float64{1}, len(q.Start))) })),
		newFault("divided by H", "scaled", newOccupancyMapper(func(q *mdp.Query, mass float64) float64 { return mass / float64(q.Horizon) })),
		newFault("times 1 − γ", "scaled", newOccupancyMapper(func(q *mdp.Query, mass float64) float64 { return mass * (1 - q.Model.Gamma()) })),
		newFault("undeclared float32", "float32", newRoundedRecursion(roundToFloat32)),
		newFault("stationary only", "policy-shape", newShapeRestriction(mdp.StationaryShape)),
		newFault("per step only", "policy-shape", newShapeRestriction(mdp.PerStepShape)),
		newFault("stops at a term below 1e-6", "stops-early", newInputEditor(func(q *mdp.Query) {
			for step := range q.Policies {
				if math.Pow(q.Model.Gamma(), float64(step)) < 1e-6 {
					q.Policies = q.Policies[:step]
					break
				}
			}
		})),
		newFault("horizon capped at 256", "stops-early", newInputEditor(func(q *mdp.Query) { q.Policies = q.Policies[:min(q.Horizon, 256)] })),
		newFault("mass below 1e-9 dropped", "", newRoundedRecursion(func(x float64) float64 {
			if x < 1e-9 {
				return 0
			}
			return x
		})),
	}
}

// newShapeRestriction returns the reference, without an answer unless the policy has shape.
func newShapeRestriction(shape mdp.PolicyShape) occupancyFunc {
	return func(q *mdp.Query) [][]float64 {
		if q.GetPolicyShape() != shape {
			return nil
		}
		return computeReferenceOccupancy(q)
	}
}
