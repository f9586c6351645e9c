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
)

var softOps = []mdp.Op{mdp.OpSolve, mdp.OpEvaluate, mdp.OpBackup, mdp.OpGreedy, mdp.OpFiniteHorizon}

// newEntropySolver returns a solver of OpSolve under the entropy regularizer.
func newEntropySolver(name string, claims mdp.Claims, computeAnswer answerFunc) TestSolver {
	return newSolver("soft: "+name, claims, computeAnswer).withRegularizer(mdp.RegularizerEntropy)
}

// newSoftSolver is [newEntropySolver] with the method newSoftMethod(editMethod).
func newSoftSolver(name string, claims mdp.Claims, editMethod func(*softMethod)) TestSolver {
	return newEntropySolver(name, claims, newSoftMethod(editMethod).computeAnswer)
}

// useResidualRule makes method stop once a sweep changes no value by more than defaultEpsilon.
func useResidualRule(method *softMethod) {
	method.findFixedPoint = newSoftValueIteration(false, func(change []float64, _ float64) bool { return floats.Norm(change, math.Inf(1)) <= defaultEpsilon })
}

func (s TestSolver) withRegularizer(regularizer mdp.Regularizer) TestSolver {
	s.Contract.Accepts.Regularizer = regularizer
	return s
}

func (s TestSolver) withTemperatures(minTemperature, maxTemperature float64) TestSolver {
	s.Contract.Accepts.TemperatureMin = minTemperature
	s.Contract.Accepts.TemperatureMax = maxTemperature
	return s
}

// ListCorrectSoft returns correct solvers of the soft Bellman equations, which differ in their algorithm or their rounding.
func ListCorrectSoft() []TestSolver {
	const kl = mdp.RegularizerKLUniform
	return []TestSolver{
		newSoftSolver("value iteration", epsilonClaims, func(*softMethod) {}).withAnyOutcomes(),
		newSoftSolver("residual rule", residualClaims, useResidualRule).withRegularizer(kl).withOps(softOps...),
		newSoftSolver("span rule", spanClaims, func(m *softMethod) {
			m.findFixedPoint = newSoftValueIteration(false, func(change []float64, gamma float64) bool {
				return gamma*(slices.Max(change)-slices.Min(change)) <= defaultEpsilon*(1-gamma)
			})
		}),
		newSoftSolver("Gauss-Seidel with pairwise logaddexp", epsilonClaims, func(m *softMethod) {
			m.computeMaximum = computePairwiseLogSumExp
			m.findFixedPoint = newSoftValueIteration(true, newEpsilonRule(defaultEpsilon))
		}).withRegularizer(kl).withOutcomes(mdp.RewardsOnActions, mdp.TerminationAbsorbing).withOps(mdp.OpSolve, mdp.OpEvaluate),
		newSoftSolver("policy iteration", exactClaims, func(m *softMethod) { m.findFixedPoint = iterateSoftPolicies }).withLimits(100, 0.999).withTemperatures(1e-3, 1e3),
		newSoftSolver("Q-iteration with exp((Q − V)/τ)", epsilonClaims, func(m *softMethod) {
			m.findFixedPoint = iterateSoftActionValues
			m.computePolicy = func(q []float64, temperature float64) []float64 {
				return computeExponentials(q, computeLogSumExp(q, temperature), temperature)
			}
		}).withOps(mdp.OpSolve, mdp.OpGreedy, mdp.OpFiniteHorizon),
		newSoftSolver("V as Σπ(Q − τ ln π)", epsilonClaims, func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				actionProbs := computeSoftmax(q, temperature)
				return computeMean(actionProbs, q) + temperature*computeEntropy(actionProbs)
			}
		}).withRegularizer(kl).withAnyOutcomes().withOps(mdp.OpSolve, mdp.OpBackup),
		newEntropySolver("scaled by 1/τ", epsilonClaims, solveAtUnitTemperature).withOps(softOps...),
		newSoftSolver("fixed temperature, policy only", policyClaims, func(m *softMethod) {
			m.getRegularization = newFixedRegularization(1, mdp.RegularizerEntropy)
		}).withTemperatures(1, 1).withRewardSign(mdp.Nonpositive),
		newSoftSolver("backward induction up to γ = 1", exactClaims, func(m *softMethod) { m.computeMaximum = computePairwiseLogSumExp }).
			withOps(mdp.OpFiniteHorizon).withLimits(300, 1).withRewardSign(mdp.Nonnegative),
		newSoftSolver("float32", float32Claims, useFloat32).withLimits(300, 0.9).withOps(softOps...),
	}
}

func newFixedRegularization(temperature float64, regularizer mdp.Regularizer) func(*mdp.Model) mdp.Regularization {
	return func(*mdp.Model) mdp.Regularization {
		return mdp.Regularization{Temperature: temperature, Regularizer: regularizer}
	}
}

// computePairwiseLogSumExp reduces q/temperature with NumPy's logaddexp.
func computePairwiseLogSumExp(q []float64, temperature float64) float64 {
	sum := math.Inf(-1)
	for _, x := range q {
		if x /= temperature; !math.IsInf(x, -1) {
			sum = max(sum, x) + math.Log1p(math.Exp(-math.Abs(sum-x)))
		}
	}
	return temperature * sum
}

// iterateSoftPolicies is soft policy iteration with dense linear solves. It stops once the values no longer increase.
func iterateSoftPolicies(ctx context.Context, b *softBackup) []float64 {
	const maxIterationCount = 300
	b = new(*b) // its policy changes
	stateCount, isEvaluation := b.model.States(), b.policy != nil
	v, maxValues := make([]float64, stateCount), slices.Repeat([]float64{math.Inf(-1)}, stateCount)
	for iteration, isImproved := 0, true; isImproved && iteration < maxIterationCount && ctx.Err() == nil; iteration++ {
		if !isEvaluation {
			b.policy = b.improvePolicy(v)
		}
		system := mat.NewDense(stateCount, stateCount, nil)
		for s, actionProbs := range b.policy {
			system.Set(s, s, 1)
			for a, actionProb := range actionProbs {
				successors, probs := b.model.Row(s, a)
				for i, successor := range successors {
					system.RawRowView(s)[successor] -= b.model.Gamma() * actionProb * probs[i]
				}
			}
		}
		rewards := b.mapStates(make([]float64, stateCount), b.reduceActionValues)
		_ = mat.NewVecDense(stateCount, v).SolveVec(system, mat.NewVecDense(stateCount, rewards)) // the error is only a warning about the condition number
		isImproved = false
		for s, value := range v {
			isImproved = isImproved || !isEvaluation && value-maxValues[s] > 1e-14*math.Abs(value)
			maxValues[s] = max(maxValues[s], value)
		}
	}
	return v
}

// iterateSoftActionValues iterates on Q, and stops by the change of Q.
func iterateSoftActionValues(ctx context.Context, b *softBackup) []float64 {
	m := b.model
	reduceRows := func(q []float64) []float64 {
		return xslices.Map(xslices.ListIndices(m.States()), func(s int) float64 {
			row := append(b.actionValues[:0], q[s*m.Actions():(s+1)*m.Actions()]...)
			for a := range row {
				if !m.Available(s, a) {
					row[a] = math.Inf(-1)
				}
			}
			return b.reduceActionValues(row, s)
		})
	}
	return reduceRows(iterateSoft(ctx, m.States()*m.Actions(), m.Gamma(), newEpsilonRule(defaultEpsilon), func(q []float64) {
		v := reduceRows(q)
		for row := range q {
			if s, a := row/m.Actions(), row%m.Actions(); m.Available(s, a) {
				q[row] = b.computeQ(m, v, s, a)
			}
		}
	}))
}

// solveAtUnitTemperature divides the rewards by τ, solves at the temperature 1, and multiplies the values by τ.
func solveAtUnitTemperature(ctx context.Context, q *mdp.Query) *mdp.Answer {
	temperature := q.Model.Temperature()
	scaledQuery, err := transform.ScaleQuery(q, func(x float64) float64 { return x / temperature })
	if err != nil {
		return &mdp.Answer{Status: mdp.Errored, Message: err.Error()}
	}
	answer := newSoftMethod(func(m *softMethod) {
		m.getRegularization = newFixedRegularization(1, q.Model.Regularizer())
		m.findFixedPoint = newSoftValueIteration(false, newEpsilonRule(defaultEpsilon/temperature))
	}).computeAnswer(ctx, scaledQuery)
	floats.Scale(temperature, answer.Values)
	return answer
}

// useFloat32 makes method round every intermediate result to float32. Its policy is exp((Q − V)/τ), without normalization.
func useFloat32(method *softMethod) {
	computeWeights := func(q []float64, shift, temperature float64) []float64 {
		return xslices.Map(q, func(x float64) float64 {
			return float64(float32(math.Exp(float64((float32(x) - float32(shift)) / float32(temperature)))))
		})
	}
	method.roundValue = func(x float64) float64 { return float64(float32(x)) }
	method.computeQ = func(m *mdp.Model, v []float64, s, a int) float64 {
		if !m.Available(s, a) {
			return math.Inf(-1)
		}
		successors, probs := m.Row(s, a)
		var sum float32
		for i, successor := range successors {
			sum += float32(probs[i]) * float32(v[successor])
		}
		return float64(float32(m.Reward(s, a)) + float32(m.Gamma())*sum)
	}
	method.computeMaximum = func(q []float64, temperature float64) float64 {
		var sum float32
		for _, weight := range computeWeights(q, slices.Max(q), temperature) {
			sum += float32(weight)
		}
		return float64(float32(slices.Max(q)) + float32(temperature)*float32(math.Log(float64(sum))))
	}
	method.computePolicy = func(q []float64, temperature float64) []float64 {
		return computeWeights(q, method.computeMaximum(q, temperature), temperature)
	}
	method.findFixedPoint = newSoftValueIteration(false, newEpsilonRule(float32Claims.Epsilon))
}
