package solvers

import (
	"github.com/mdpconform/mdpconform/mdp"
)

// defaultEpsilon is the absolute tolerance that most solvers claim.
const defaultEpsilon = 1e-6

var (
	exactClaims         = mdp.Claims{Values: mdp.Exact, Policy: mdp.Exact}
	epsilonClaims       = mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: defaultEpsilon}
	residualClaims      = mdp.Claims{Values: mdp.Residual, Policy: mdp.Residual, Epsilon: defaultEpsilon}
	spanClaims          = mdp.Claims{Values: mdp.UpToConstant, Policy: mdp.Epsilon, Epsilon: defaultEpsilon}
	policyClaims        = mdp.Claims{Values: mdp.None, Policy: mdp.Epsilon, Epsilon: defaultEpsilon}
	epsilonValueClaims  = mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: defaultEpsilon}
	residualValueClaims = mdp.Claims{Values: mdp.Residual, Policy: mdp.None, Epsilon: defaultEpsilon}
	float32Claims       = mdp.Claims{Values: mdp.Epsilon, Policy: mdp.Epsilon, Epsilon: 1e-3, Precision: mdp.Float32}
)

// newStatefulSolver returns a solver of OpSolve that calls newInstance at each start.
func newStatefulSolver(name string, claims mdp.Claims, newInstance func() answerFunc) TestSolver {
	accepts := mdp.DefaultAccepts()
	accepts.UnavailableActions = true
	accepts.RepeatedSuccessors = true
	accepts.MaxStates = 300
	contract := mdp.Contract{Name: name, Ops: []mdp.Op{mdp.OpSolve}, Claims: claims, Accepts: accepts}
	return TestSolver{Name: name, Contract: contract, newInstance: newInstance}
}

// newSolver returns a stateless solver of OpSolve.
func newSolver(name string, claims mdp.Claims, computeAnswer answerFunc) TestSolver {
	return newStatefulSolver(name, claims, func() answerFunc { return computeAnswer })
}

func (s TestSolver) withOps(ops ...mdp.Op) TestSolver {
	s.Contract.Ops = ops
	return s
}

func (s TestSolver) withCause(cause string) TestSolver {
	s.Cause = cause
	return s
}

func (s TestSolver) withLimits(maxStateCount int, gammaMax float64) TestSolver {
	s.Contract.Accepts.MaxStates = maxStateCount
	s.Contract.Accepts.GammaMax = gammaMax
	return s
}

func (s TestSolver) withMaxReward(maxReward float64) TestSolver {
	s.Contract.Accepts.MaxReward = maxReward
	return s
}

func (s TestSolver) withRewardSign(sign mdp.RewardSign) TestSolver {
	s.Contract.Accepts.RewardSign = sign
	return s
}

// withOutcomes sets the kinds of rewards and termination that s accepts.
func (s TestSolver) withOutcomes(rewards mdp.Rewards, termination mdp.Termination) TestSolver {
	s.Contract.Accepts.MaxStates = 500 // the state count of Gymnasium's Taxi
	s.Contract.Accepts.Rewards = rewards
	s.Contract.Accepts.Termination = termination
	return s
}

// withAnyOutcomes makes s accept rewards on transitions and termination in any state.
func (s TestSolver) withAnyOutcomes() TestSolver {
	return s.withOutcomes(mdp.RewardsOnTransitions, mdp.TerminationAny)
}

// withTotalReward restricts s to the models of class at γ = 1, and prefixes its name.
func (s TestSolver) withTotalReward(class mdp.Undiscounted) TestSolver {
	s.Name = "γ = 1: " + s.Name
	s.Contract.Name = s.Name
	s.Contract.Accepts.GammaMin = 1
	s.Contract.Accepts.GammaMax = 1
	s.Contract.Accepts.Undiscounted = class
	return s
}

// withMustEnd sets the objective of s to [mdp.MustEnd], which requires terminated outcomes.
func (s TestSolver) withMustEnd(termination mdp.Termination) TestSolver {
	s.Contract.Accepts.Objective = mdp.MustEnd
	s.Contract.Accepts.Termination = termination
	return s
}
