package criterion

import (
	"context"

	"github.com/mdpconform/mdpconform/internal/criterion/regularized"
	"github.com/mdpconform/mdpconform/mdp"
)

// A SoftSolver is a criterion whose optimal policy is stochastic.
type SoftSolver interface {
	// EncloseWithPolicy is EncloseValues for V*, with a policy matrix and a bound on its suboptimality gap.
	EncloseWithPolicy(ctx context.Context, m *mdp.Model, accuracy float64, estimate []float64) (regularized.Solution, error)
}

// ToSoftSolver returns an error if c is not regularized.
func ToSoftSolver(c Criterion) (SoftSolver, error) {
	return convertCriterion[SoftSolver](c, "the softmax policy")
}
