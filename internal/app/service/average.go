package service

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

func init() { solversByCriterion[mdp.CriterionAverage] = solveAverage }

// solveAverage is the criterionSolver of the gain and the bias.
func solveAverage(ctx context.Context, q *mdp.Query, isExact bool, s *report.Solution) (err error) {
	var solution oracle.AverageSolution
	if isExact {
		solution, err = oracle.SolveAverageExactly(ctx, q)
		s.ExactValues, s.AuxiliaryVectors = solution.ExactGain, []report.Vector{{Field: mdp.FieldBias, Entries: solution.Bias, ExactEntries: solution.ExactBias}}
	} else {
		// The bias then passes a check at s.Epsilon, although its residual adds the errors of two solves.
		solution, err = oracle.CertifyAverage(ctx, q, s.Epsilon/2)
		s.AuxiliaryVectors = []report.Vector{{Field: mdp.FieldBias, Entries: solution.Bias}}
	}
	s.Certified = oracle.Certified{Values: solution.Gain, ErrorBound: solution.ErrorBound, Policy: solution.Policy}
	return err
}
