package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A feature is an output of an op for which a solver can claim an error bound.
type feature struct {
	op       mdp.Op
	isPolicy bool
}

var (
	featureOptimalValues = feature{op: mdp.OpSolve}
	featureOptimalPolicy = feature{op: mdp.OpSolve, isPolicy: true}
	featureEvaluate      = feature{op: mdp.OpEvaluate}
	featureBackup        = feature{op: mdp.OpBackup}
	featureGreedy        = feature{op: mdp.OpGreedy}
	featureOccupancy     = feature{op: mdp.OpOccupancy}
	featureLP            = feature{op: mdp.OpLP}
	featureFiniteHorizon = feature{op: mdp.OpFiniteHorizon}
)

// isSupportedBy reports whether c offers the op of f with a claim that bounds the error of the
// output.
func (f feature) isSupportedBy(c mdp.Contract) bool {
	switch claims := c.GetClaims(f.op); {
	case !c.Supports(f.op):
		return false
	case f.op == mdp.OpFiniteHorizon: // the theorems use nonzero terminal values
		return c.Accepts.WithDefaults().TerminalValues
	case f.isPolicy:
		return claims.Policy != mdp.None
	case f.op == mdp.OpSolve || f.op == mdp.OpEvaluate:
		return claims.Values != mdp.None && claims.Values != mdp.UpToConstant
	}
	return true
}

// A solverClient sends the queries of one trial to a solver.
type solverClient struct {
	contract   mdp.Contract
	sendQuery  conformance.QueryFunc
	solveCache map[*intervalModel]*mdp.Answer

	answerCount    int  // the number of solver answers that the trial has used
	isInconclusive bool // the oracle replaced an unusable solver answer
}

// requestAnswer sends q, with the op of f and the model m, and returns the answer and its error
// limits. The answer is nil if the solver does not support the query or its reply is unusable.
func (client *solverClient) requestAnswer(f feature, m *intervalModel, q mdp.Query) (*mdp.Answer, oracle.Limits) {
	q.Op = f.op
	q.Model = m.toFloatModel()
	if !f.isSupportedBy(client.contract) || client.contract.Refusal(&q) != "" {
		return nil, oracle.Limits{}
	}
	answer := client.solveCache[m]
	if answer == nil || q.Op != mdp.OpSolve {
		if queryCopy := q; queryCopy.Validate() != nil { // q was derived from an out-of-range answer
			client.isInconclusive = true
			return nil, oracle.Limits{}
		}
		var judgement oracle.Judgement
		answer, judgement = client.sendQuery(&q)
		if judgement.Verdict != oracle.Pass && judgement.Kind != oracle.WrongValues && judgement.Kind != oracle.WrongPolicy && judgement.Kind != oracle.WrongOccupancy {
			client.isInconclusive = true
			return nil, oracle.Limits{}
		}
	}
	client.answerCount++
	if q.Op == mdp.OpSolve {
		client.solveCache[m] = answer
	}
	return answer, computeLimits(&q, client.contract.GetClaims(q.Op), answer.Values)
}

// computeLimits returns the error limits of the answer to q under claims. It doubles each rounding
// error bound, to cover both the solver's rounding and the rounding of the trial's intervals into
// q. For the op lp, the bound also scales with the returned values.
func computeLimits(q *mdp.Query, claims mdp.Claims, values []float64) oracle.Limits {
	magnitude := certificate.ComputeMaxNorm(slices.Concat(q.Vectors(mdp.KindValue)...))
	if q.Op == mdp.OpLP {
		magnitude = max(magnitude, certificate.ComputeMaxNorm(values))
	}
	limits := oracle.LimitsFor(q, claims, magnitude)
	limits.Values.Allowance *= 2
	limits.Policy.Allowance *= 2
	limits.Occupancy.Allowance *= 2
	return limits
}

// toImplementation returns an implementation that uses the solver's answer where there is one, and
// the oracle's otherwise.
func (client *solverClient) toImplementation() *implementation {
	impl, floatOracle := newFloatOracle(), newFloatOracle()
	impl.oracle = floatOracle
	client.solveCache = map[*intervalModel]*mdp.Answer{}
	requestValues := func(f feature, m *intervalModel, q mdp.Query, inputRadius float64, computeFallback func() vector) vector {
		if answer, limits := client.requestAnswer(f, m, q); answer != nil {
			return newIntervalVector(answer.Values, limits.Values.Total()+inputRadius+m.listRewards().computeMaxRadius()/m.oneMinusGamma.mid)
		}
		return computeFallback()
	}
	requestPolicy := func(f feature, m *intervalModel, q mdp.Query, inputRadius float64, computeFallback func() (vector, interval)) (vector, interval) {
		if answer, limits := client.requestAnswer(f, m, q); answer != nil {
			pi, err := answer.Policy.Policy(m.toFloatModel())
			panicOnError(err) // sendQuery has validated a.Policy
			return impl.convertPolicy(m, pi), newInterval(limits.Policy.Total()+2*inputRadius, 0)
		}
		return computeFallback()
	}
	impl.computeOptimalValues = func(m *intervalModel) vector {
		return requestValues(featureOptimalValues, m, mdp.Query{}, 0,
			func() vector { return floatOracle.computeOptimalValues(m) })
	}
	impl.computeOptimalPolicy = func(m *intervalModel) (vector, interval) {
		return requestPolicy(featureOptimalPolicy, m, mdp.Query{}, 0,
			func() (vector, interval) { return floatOracle.computeOptimalPolicy(m) })
	}
	impl.evaluatePolicy = func(m *intervalModel, pi vector) vector {
		return requestValues(featureEvaluate, m, mdp.Query{Policy: m.toFloatMatrix(pi)}, 0,
			func() vector { return floatOracle.evaluatePolicy(m, pi) })
	}
	impl.applyBackup = func(m *intervalModel, pi, v vector) vector {
		return requestValues(featureBackup, m, mdp.Query{Policy: m.toFloatMatrix(pi), Values: v.toMidpoints()}, v.computeMaxRadius(),
			func() vector { return floatOracle.applyBackup(m, pi, v) })
	}
	impl.computeGreedyPolicy = func(m *intervalModel, v vector) (vector, interval) {
		return requestPolicy(featureGreedy, m, mdp.Query{Values: v.toMidpoints()}, v.computeMaxRadius(),
			func() (vector, interval) { return floatOracle.computeGreedyPolicy(m, v) })
	}
	impl.solveFiniteHorizon = func(m *intervalModel, stepCount int, v vector) vector {
		return requestValues(featureFiniteHorizon, m, mdp.Query{Horizon: stepCount, TerminalValues: v.toMidpoints()}, v.computeMaxRadius(),
			func() vector { return floatOracle.solveFiniteHorizon(m, stepCount, v) })
	}
	impl.computeOccupancy = func(m *intervalModel, pi, startDistribution vector) vector {
		if answer, limits := client.requestAnswer(featureOccupancy, m, mdp.Query{Policy: m.toFloatMatrix(pi), Start: startDistribution.toMidpoints()}); answer != nil {
			return newIntervalVector(toPairEntries(m, answer.Occupancy), limits.Occupancy.Total())
		}
		return floatOracle.computeOccupancy(m, pi, startDistribution)
	}
	impl.computeFiniteOccupancy = client.requestFiniteOccupancy
	impl.solveLP = func(m *intervalModel, startDistribution vector) lpSolution {
		return client.solveLP(m, startDistribution, floatOracle.solveLP(m, startDistribution))
	}
	return impl
}

// solveLP returns solution with its occupancy and values replaced by the solver's, where the
// solver returns them. The solver's ε is a tolerance on each constraint, and a violation of ε can
// change an objective value by ε/(1−γ).
func (client *solverClient) solveLP(m *intervalModel, startDistribution vector, solution lpSolution) lpSolution {
	answer, limits := client.requestAnswer(featureLP, m, mdp.Query{Start: startDistribution.toMidpoints()})
	if answer == nil {
		return solution
	}
	valueTolerance, flowTolerance := limits.Values.Total(), limits.Values.Bound+limits.Occupancy.Allowance
	magnitude := m.sumDiscountedSeries(m.listRewards().computeSupNorm()).toMidRadius().mid
	solution.tolerance = solution.tolerance.add(newInterval(valueTolerance+(2*valueTolerance+5*magnitude*float64(m.stateCount*m.actionCount)*flowTolerance)/m.oneMinusGamma.mid, 0))
	if answer.Occupancy != nil {
		solution.occupancy = newIntervalVector(toPairEntries(m, answer.Occupancy), flowTolerance*float64(m.actionCount))
		solution.isVertex = false
	}
	if answer.Values != nil {
		solution.values = newIntervalVector(answer.Values, valueTolerance)
	}
	return solution
}
