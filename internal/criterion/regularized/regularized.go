// Package regularized implements the criterion of expected discounted reward with entropy regularization.
package regularized

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion/discounted"
	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
	"github.com/mdpconform/mdpconform/internal/numeric/kernel"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// Criterion implements the interfaces Criterion and SoftSolver of package criterion. The soft operator is a
// γ-contraction like the hard one, so the horizon, the claims and the occupancy are those of the discounted criterion.
type Criterion struct{ discounted.Criterion }

func (Criterion) String() string { return "a model with a temperature" }

// A Solution is an enclosure of V*, with a softmax policy.
type Solution struct {
	Values   certificate.Enclosure
	Policy   mdp.Policy // its values are also in Values
	GapBound float64    // bounds the suboptimality gap of Policy in each state
}

// ComputeHorizon is that of the criterion without a temperature. At γ = 1, only an op with a finite horizon has one.
func (c Criterion) ComputeHorizon(ctx context.Context, q *mdp.Query, rewardError func() float64) (inverseHorizon, valueRatio float64) {
	if q.Model.Gamma() == 1 && !q.Op.IsIterative() {
		return total.Criterion{}.ComputeHorizon(ctx, q, rewardError)
	}
	return c.Criterion.ComputeHorizon(ctx, q, rewardError)
}

// ComputeExactValues returns an error, since logarithms are irrational.
func (Criterion) ComputeExactValues(context.Context, *rational.Model, rational.Matrix) ([]*big.Rat, [][]int, error) {
	return nil, nil, rational.ErrIrrationalValues
}

// buildProblem returns the soft Bellman equation of q.
func buildProblem(q *mdp.Query) *certificate.Problem {
	p := certificate.NewDiscountedProblem(q.Model, q.Policy)
	if q.Policy != nil {
		p.AddRewards(certificate.EncloseEntropyReward(q.Model, q.Policy))
	}
	return p
}

// solveQuery encloses the values of q. For V* it also returns the weights of a policy, as [iterative.SolveSoft] does.
func solveQuery(ctx context.Context, q *mdp.Query, accuracy float64, estimate []float64) (v certificate.Enclosure, weights []float64, err error) {
	if q.Model.Gamma() >= 1 {
		return v, nil, fmt.Errorf("gamma is %v, but the values of a model with a temperature require gamma < 1", q.Model.Gamma())
	}
	p := buildProblem(q)
	estimate = xslices.PadWithZeros(slices.Clip(estimate), p.States)
	if q.Policy == nil {
		v, weights, err = iterative.SolveSoft(ctx, p, accuracy, estimate)
	} else {
		v, _, err = iterative.SolveDiscounted(ctx, p, accuracy, estimate)
	}
	if err == nil {
		v.Mid = v.Mid[:q.Model.States()]
	}
	return v, weights, err
}

// EncloseValues certifies the iterative solver's estimate by the span bounds. It returns no actions, since the optimal
// policy is stochastic.
func (Criterion) EncloseValues(ctx context.Context, q *mdp.Query, accuracy float64, estimate []float64) (certificate.Enclosure, []int, error) {
	v, _, err := solveQuery(ctx, q, accuracy, estimate)
	return v, nil, err
}

// EncloseWithPolicy is EncloseValues for V*, with the softmax policy of the last sweep.
func (Criterion) EncloseWithPolicy(ctx context.Context, m *mdp.Model, accuracy float64, estimate []float64) (Solution, error) {
	v, weights, err := solveQuery(ctx, &mdp.Query{Model: m}, accuracy, estimate)
	if err != nil {
		return Solution{}, err
	}
	pi, actionCount := make(mdp.Policy, m.States()), m.Actions()
	parallel.ForEachChunk(len(pi), 2*len(weights), func(from, to int) {
		totals := make([]float64, to-from)
		kernel.SumGroups(totals, weights[from*actionCount:to*actionCount])
		for s := from; s < to; s++ {
			row, scale := slices.Clip(weights[s*actionCount:][:actionCount]), 1/totals[s-from]
			for a := range row {
				row[a] *= scale
			}
			pi[s] = row
		}
	})
	return Solution{v, pi, 2 * v.Radius}, nil
}

// ComputeRoundingFloor returns the rounding error of a sweep of values after centering values on 0. It ignores the actions.
func (Criterion) ComputeRoundingFloor(q *mdp.Query, values []float64, _ []int) float64 {
	p := buildProblem(q)
	w, output := discounted.CenterValues(values, p), make([]float64, p.States)
	if q.Policy != nil {
		return p.SweepDiscounted(w, output, make([]int32, p.States)).RoundingError
	}
	return certificate.NewSoftSweeper(p).SweepSoft(p, w, output).RoundingError
}
