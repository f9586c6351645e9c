// Package solvers provides the solvers that test the suite: faulty solvers, which the suite must fail,
// and correct solvers with edge-case answers, which it must never fail.
package solvers

import (
	"context"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/mdp"
)

// A TestSolver is a solver that can be restarted with its initial state, as a process can.
type TestSolver struct {
	Name     string
	Cause    string // the expected cause id, or empty if diagnosis has no model of the fault
	Contract mdp.Contract

	newInstance func() answerFunc
}

// An answerFunc returns the answer to q. It may modify q.
type answerFunc func(ctx context.Context, q *mdp.Query) *mdp.Answer

// ListFaulty returns the solvers that violate their claims.
func ListFaulty() []TestSolver {
	return slices.Concat(listOperatorFaults(), listStoppingFaults(), listModelFaults(), listPolicyFaults(), listSizeFaults(),
		listPolicyIterationFaults(), listStatefulFaults(), listOpFaults(), listTerminationFaults(), listRestrictedRewardFaults(),
		listTotalRewardFaults(), listEndComponentFaults())
}

// ListCorrect returns solvers that satisfy their claims with no margin, or by a nonstandard algorithm.
func ListCorrect() []TestSolver {
	return slices.Concat(listDiscountedSolvers(), listTransformingSolvers(), listOutcomeSolvers(), listRelativeToleranceSolvers(), listTotalRewardSolvers())
}

func listAll() []TestSolver {
	return slices.Concat(ListFaulty(), ListCorrect(), ListFaultyAverage(), ListCorrectAverage(),
		ListFaultySoft(), ListCorrectSoft(), ListFaultyVisitation(), ListCorrectVisitation())
}

// FindByName returns the first solver whose Name or Cause equals name. It panics if there is none.
func FindByName(name string) TestSolver {
	for _, s := range listAll() {
		if s.Name == name || s.Cause == name {
			return s
		}
	}
	panic(fmt.Sprintf("solvers: no test solver has the name or cause %q", name))
}

// Open starts a new instance of s. It is a [conformance.Opener].
func (s TestSolver) Open(ctx context.Context) (mdp.Solver, error) {
	return conformance.InProcess(solverInstance{s.Contract, s.newInstance()})(ctx)
}

// A solverInstance is a started TestSolver.
type solverInstance struct {
	contract      mdp.Contract
	computeAnswer answerFunc
}

func (i solverInstance) Contract() mdp.Contract { return i.contract }

func (i solverInstance) Answer(ctx context.Context, q *mdp.Query) (*mdp.Answer, error) {
	return i.computeAnswer(ctx, q), ctx.Err()
}
