package calibrate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A testSolver is value iteration or policy iteration with optional tolerances and bugs.
type testSolver struct {
	accepts                    mdp.Accepts
	omitsValues, omitsPolicy   bool
	rng                        *rand.Rand
	isConverged                func(previousIterate, currentIterate []float64) bool // nil for a fixed number of sweeps
	maxSweepCount              int
	updatesInPlace             bool
	dampingFactor              float64
	evaluationSweepCount       int                                          // after each greedy sweep
	solveLinearSystem          func(a *mat.Dense, b, x []float64) []float64 // selects policy iteration
	getInitialValue            func(m *mdp.Model, rng *rand.Rand) float64   // nil for 0
	absTolerance, relTolerance float64                                      // for ties
	breaksTiesRandomly         bool
	roundStep, roundOutput     func(float64) float64

	// Bugs.
	editOutcome    func(o *mdp.Outcome, site outcomeSite)
	editRow        func(row []mdp.Outcome, stateCount int) []mdp.Outcome
	editGamma      func(float64) float64
	computeMaximum func(actionValues []float64) float64
}

// An outcomeSite holds the inputs on which a conditional bug may depend.
type outcomeSite struct {
	model         *mdp.Model
	state, action int
	rng           *rand.Rand
}

func (s testSolver) Contract() mdp.Contract {
	return mdp.Contract{Ops: []mdp.Op{mdp.OpSolve}, Accepts: s.accepts.WithDefaults()}
}

func (s testSolver) readModel(m *mdp.Model) mdp.Table {
	table := m.OutcomeTable()
	if s.editGamma != nil {
		table.Gamma = s.editGamma(table.Gamma)
	}
	for state, actions := range table.States {
		for a, action := range actions {
			for i := range action.Outcomes {
				if s.editOutcome != nil {
					s.editOutcome(&action.Outcomes[i], outcomeSite{m, state, a, s.rng})
				}
			}
			if s.editRow != nil && isAvailable(action) {
				actions[a].Outcomes = s.editRow(action.Outcomes, m.States())
			}
		}
	}
	return table
}

func (s testSolver) computeQ(table mdp.Table, values []float64, state int) []float64 {
	return xslices.Map(table.States[state], func(action mdp.Action) (sum float64) {
		if !isAvailable(action) {
			return math.Inf(-1)
		}
		for _, o := range action.Outcomes {
			target := o.Reward
			if !o.Terminated {
				target += table.Gamma * values[o.State]
			}
			sum += o.Prob * target
			if s.roundStep != nil {
				sum = s.roundStep(sum)
			}
		}
		return sum
	})
}

func (s testSolver) listTiedActions(actionValues []float64) (tiedActions []int) {
	maxQ := floats.Max(actionValues)
	for action, value := range actionValues {
		if value >= maxQ-s.absTolerance-s.relTolerance*math.Abs(maxQ) {
			tiedActions = append(tiedActions, action)
		}
	}
	return tiedActions
}

func (s testSolver) Answer(_ context.Context, q *mdp.Query) (*mdp.Answer, error) {
	table, values, policy := s.readModel(q.Model), make([]float64, q.Model.States()), make([]int, q.Model.States())
	if s.solveLinearSystem != nil {
		values = s.iteratePolicies(table, values, policy)
	} else {
		s.iterateValues(q.Model, table, values, policy)
	}
	if s.roundOutput != nil {
		values = xslices.Map(values, s.roundOutput)
	}
	answer := &mdp.Answer{}
	if !s.omitsValues {
		answer.Values = values
	}
	if !s.omitsPolicy {
		answer.Policy.Actions = policy
	}
	return answer, nil
}

func (s testSolver) iterateValues(m *mdp.Model, table mdp.Table, values []float64, policy []int) {
	for state := range values {
		if s.getInitialValue != nil {
			values[state] = s.getInitialValue(m, s.rng)
		}
	}
	computeMaximum := floats.Max
	if s.computeMaximum != nil {
		computeMaximum = s.computeMaximum
	}
	for sweepIndex := range cmp.Or(s.maxSweepCount, 2000) {
		previousIterate, isGreedy := slices.Clone(values), sweepIndex%(1+s.evaluationSweepCount) == 0
		sourceValues := previousIterate
		if s.updatesInPlace {
			sourceValues = values
		}
		for state := range values {
			actionValues := s.computeQ(table, sourceValues, state)
			backup := actionValues[policy[state]]
			if isGreedy {
				backup, policy[state] = computeMaximum(actionValues), floats.MaxIdx(actionValues)
			}
			values[state] = backup + s.dampingFactor*(previousIterate[state]-backup)
		}
		if slices.Equal(previousIterate, values) && isGreedy || isGreedy && s.isConverged != nil && s.isConverged(previousIterate, values) {
			break
		}
	}
	for state := range policy {
		tiedActions := s.listTiedActions(s.computeQ(table, values, state))
		policy[state] = tiedActions[0]
		if s.breaksTiesRandomly {
			policy[state] = tiedActions[s.rng.IntN(len(tiedActions))]
		}
	}
}

// iteratePolicies starts from the policy that is greedy on the rewards, and keeps an action while it is tied.
func (s testSolver) iteratePolicies(table mdp.Table, values []float64, policy []int) []float64 {
	stateCount := len(values)
	for state := range policy {
		policy[state] = floats.MaxIdx(s.computeQ(table, values, state))
	}
	for range 100 {
		matrix, rewards := mat.NewDense(stateCount, stateCount, nil), make([]float64, stateCount)
		for state, action := range policy {
			matrix.Set(state, state, 1)
			for _, o := range table.States[state][action].Outcomes {
				rewards[state] += o.Prob * o.Reward
				if !o.Terminated {
					matrix.Set(state, o.State, matrix.At(state, o.State)-table.Gamma*o.Prob)
				}
			}
		}
		values = s.solveLinearSystem(matrix, rewards, values)
		previousIterate := slices.Clone(policy)
		for state := range policy {
			if actionValues := s.computeQ(table, values, state); !slices.Contains(s.listTiedActions(actionValues), policy[state]) {
				policy[state] = floats.MaxIdx(actionValues)
			}
		}
		if slices.Equal(previousIterate, policy) {
			break
		}
	}
	return values
}

func solveSystemByLU(a *mat.Dense, b, _ []float64) []float64 {
	x := make([]float64, len(b))
	_ = mat.NewVecDense(len(x), x).SolveVec(a, mat.NewVecDense(len(b), b)) // I − γP is nonsingular
	return x
}

// solveSystemByKrylov is GCR, which has the iterates of GMRES. It starts from x, and stops at a relative residual of 1e-5.
func solveSystemByKrylov(a *mat.Dense, b, x []float64) []float64 {
	applyMatrix := func(v []float64) []float64 {
		product := make([]float64, len(v))
		mat.NewVecDense(len(v), product).MulVec(a, mat.NewVecDense(len(v), v))
		return product
	}
	residual := floats.SubTo(make([]float64, len(b)), b, applyMatrix(x))
	var directions, images [][]float64
	for len(directions) < len(b) && floats.Norm(residual, 2) > 1e-5*floats.Norm(b, 2) {
		direction, image := slices.Clone(residual), applyMatrix(residual)
		for i := range images {
			projection := floats.Dot(image, images[i]) / floats.Dot(images[i], images[i])
			floats.AddScaled(image, -projection, images[i])
			floats.AddScaled(direction, -projection, directions[i])
		}
		step := floats.Dot(residual, image) / floats.Dot(image, image)
		floats.AddScaled(x, step, direction)
		floats.AddScaled(residual, -step, image)
		directions, images = append(directions, direction), append(images, image)
	}
	return x
}
