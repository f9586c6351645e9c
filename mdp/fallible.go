package mdp

import "context"

// FallibleFuncs is [Funcs] for functions that also return an error. An error fails the case, with its text in the finding.
type FallibleFuncs struct {
	Name    string
	Claims  Claims
	Accepts Accepts

	Solve         func(m *Model) (values []float64, policy []int, err error)
	Evaluate      func(m *Model, pi Policy) ([]float64, error)
	Backup        func(m *Model, pi Policy, v []float64) ([]float64, error)
	Greedy        func(m *Model, v []float64) ([]int, error)
	Occupancy     func(m *Model, pi Policy, start []float64) ([][]float64, error)
	LP            func(m *Model, start []float64) (occupancy [][]float64, values []float64, err error)
	FiniteHorizon func(m *Model, horizon int, terminalValues []float64) (values []float64, policies [][]int, err error)

	SoftSolve         func(m *Model) (values []float64, policy Policy, err error)
	SoftGreedy        func(m *Model, v []float64) (Policy, error)
	SoftFiniteHorizon func(m *Model, horizon int, terminalValues []float64) (values []float64, policies []Policy, err error)

	FiniteHorizonOccupancy func(m *Model, policies []Policy, start []float64) (occupancy [][]float64, err error)

	Estimate func(r *Rollout) (advantages, returns [][]float64, err error)
	Learn    func(env *Environment, gamma, alpha float64, episodeCount int) (q [][]float64, values []float64, err error)
}

// Contract returns a contract that declares each op whose function is non-nil.
func (f FallibleFuncs) Contract() Contract { return f.toFuncs(nil).Contract() }

// Answer is [Funcs.Answer], except that it returns the error of the function.
func (f FallibleFuncs) Answer(ctx context.Context, q *Query) (*Answer, error) {
	var functionErr error
	answer, err := f.toFuncs(&functionErr).Answer(ctx, q)
	if functionErr != nil {
		return nil, functionErr
	}
	return answer, err
}

// toFuncs returns functions that call the functions of f, and store the error in *err.
func (f FallibleFuncs) toFuncs(err *error) Funcs {
	funcs := Funcs{Name: f.Name, Claims: f.Claims, Accepts: f.Accepts}
	if f.Solve != nil {
		funcs.Solve = func(m *Model) (values []float64, policy []int) {
			values, policy, *err = f.Solve(m)
			return values, policy
		}
	}
	if f.Evaluate != nil {
		funcs.Evaluate = func(m *Model, pi Policy) (values []float64) {
			values, *err = f.Evaluate(m, pi)
			return values
		}
	}
	if f.Backup != nil {
		funcs.Backup = func(m *Model, pi Policy, v []float64) (values []float64) {
			values, *err = f.Backup(m, pi, v)
			return values
		}
	}
	if f.Greedy != nil {
		funcs.Greedy = func(m *Model, v []float64) (policy []int) {
			policy, *err = f.Greedy(m, v)
			return policy
		}
	}
	if f.Occupancy != nil {
		funcs.Occupancy = func(m *Model, pi Policy, start []float64) (occupancy [][]float64) {
			occupancy, *err = f.Occupancy(m, pi, start)
			return occupancy
		}
	}
	if f.LP != nil {
		funcs.LP = func(m *Model, start []float64) (occupancy [][]float64, values []float64) {
			occupancy, values, *err = f.LP(m, start)
			return occupancy, values
		}
	}
	if f.FiniteHorizon != nil {
		funcs.FiniteHorizon = func(m *Model, horizon int, terminalValues []float64) (values []float64, policies [][]int) {
			values, policies, *err = f.FiniteHorizon(m, horizon, terminalValues)
			return values, policies
		}
	}
	if f.SoftSolve != nil {
		funcs.SoftSolve = func(m *Model) (values []float64, policy Policy) {
			values, policy, *err = f.SoftSolve(m)
			return values, policy
		}
	}
	if f.SoftGreedy != nil {
		funcs.SoftGreedy = func(m *Model, v []float64) (policy Policy) {
			policy, *err = f.SoftGreedy(m, v)
			return policy
		}
	}
	if f.SoftFiniteHorizon != nil {
		funcs.SoftFiniteHorizon = func(m *Model, horizon int, terminalValues []float64) (values []float64, policies []Policy) {
			values, policies, *err = f.SoftFiniteHorizon(m, horizon, terminalValues)
			return values, policies
		}
	}
	if f.FiniteHorizonOccupancy != nil {
		funcs.FiniteHorizonOccupancy = func(m *Model, policies []Policy, start []float64) (occupancy [][]float64) {
			occupancy, *err = f.FiniteHorizonOccupancy(m, policies, start)
			return occupancy
		}
	}
	if f.Estimate != nil {
		funcs.Estimate = func(r *Rollout) (advantages, returns [][]float64) {
			advantages, returns, *err = f.Estimate(r)
			return advantages, returns
		}
	}
	if f.Learn != nil {
		funcs.Learn = func(env *Environment, gamma, alpha float64, episodeCount int) (q [][]float64, values []float64) {
			q, values, *err = f.Learn(env, gamma, alpha, episodeCount)
			return q, values
		}
	}
	return funcs
}
