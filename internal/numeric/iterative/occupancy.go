package iterative

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
)

// EstimateOccupancy estimates the state occupancy d = (1−γ)·start + γPᵀd for the evaluation problem p of a policy,
// with a target L1 error of epsilon.
func EstimateOccupancy(ctx context.Context, p *certificate.Problem, start []float64, epsilon float64) ([]float64, error) {
	flowProblem := p.TransposeChain()
	flowProblem.Reward = floats.ScaleTo(make([]float64, len(start)), p.OneMinusGamma, start)

	s := newSolver(flowProblem, epsilon/2, (*certificate.Problem).SweepOccupancy)
	s.usesL1Norm = true
	copy(s.w, start)
	err := s.runIterations(ctx)
	return permuteVector(s.output, s.newIndex), err
}
