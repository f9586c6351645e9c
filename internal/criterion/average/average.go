// Package average implements the criterion of long-run average reward. Its values are the gain. The span bounds certify
// the gain of each maximal end component, and a total-reward problem selects among the components. See docs/average.md.
package average

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// Criterion implements the interfaces Criterion and BiasSolver of package criterion.
type Criterion struct{}

func (Criterion) String() string { return "the average-reward criterion" }

// EncloseValues encloses the gain, with one radius for all states. It ignores the estimate.
func (Criterion) EncloseValues(ctx context.Context, q *mdp.Query, accuracy float64, _ []float64) (certificate.Enclosure, []int, error) {
	s, err := solveQuery(ctx, q, accuracy)
	return s.gain, s.policy, err
}

// ComputeHorizon estimates H as the sum of the span of the bias in units of the maximum |reward|, the longest expected
// stay in one state and, if there are several end components, the expected steps until a policy settles in one.
func (Criterion) ComputeHorizon(ctx context.Context, q *mdp.Query, _ func() float64) (inverseHorizon, valueRatio float64) {
	const relativeAccuracy = 1e-6
	maxReward := cmp.Or(q.Model.Stats().MaxReward, 1)
	s, err := solveByComponents(ctx, q, relativeAccuracy*maxReward)
	if err != nil || !(s.gain.Radius <= 1000*relativeAccuracy*maxReward) {
		return 0, math.Inf(1)
	}
	horizon := s.biasSpan/maxReward + computeMaxHoldingTime(buildProblem(q))
	if s.componentGains != nil {
		stoppingQuery, err := buildStoppingQuery(q, s.components, s.componentGains)
		if err != nil {
			return 0, math.Inf(1)
		}
		inverseStepCount, _ := total.Criterion{}.ComputeHorizon(ctx, stoppingQuery, func() float64 { return 0 })
		horizon += 1 / inverseStepCount
	}
	return 1 / horizon, horizon
}

// computeMaxHoldingTime returns the maximum, over the rows of p that can leave their state, of the expected steps until they do.
func computeMaxHoldingTime(p *certificate.Problem) float64 {
	minExitProb := 1.0
	for row := range p.Reward {
		exitProb := 0.0
		for i := p.RowStart[row]; i < p.RowStart[row+1]; i++ {
			if int(p.Next[i]) != row/p.Actions {
				exitProb += p.Prob[i]
			}
		}
		minExitProb = min(minExitProb, cmp.Or(exitProb, 1))
	}
	return 1 / minExitProb
}

// Classify returns an error, since the classes of mdp.Undiscounted belong to the total-reward criterion.
func (Criterion) Classify(context.Context, *mdp.Query) (mdp.Undiscounted, error) {
	return "", errors.New("an average-reward model has a chain structure, not a class of accepts.undiscounted")
}

// CheckClaimsApply returns an error for the claim up_to_constant, and for a residual claim if the gain can depend on the state.
func (Criterion) CheckClaimsApply(_ context.Context, q *mdp.Query, claims mdp.Claims, _ float64, _ func() float64) error {
	switch {
	case claims.Values == mdp.UpToConstant:
		return errors.New("up_to_constant implies no error bound on a gain")
	case claims.UsesResidual() && total.NewGraph(q).FindEndComponents(nil).Count > 1:
		return errors.New("a residual claim is the stopping rule span(Th − h) ≤ ε, which need not ever hold on a multichain model")
	}
	return nil
}

// SupportsSpanClaim returns false: a gain up to a constant is any gain.
func (Criterion) SupportsSpanClaim(*mdp.Model) bool { return false }

// AllowsInfiniteValues returns false.
func (Criterion) AllowsInfiniteValues() bool { return false }

// AllowsShaping returns false: shaping changes the bias, and not the gain.
func (Criterion) AllowsShaping() bool { return false }

// ComputeRoundingFloor returns the rounding error of a sweep of a bias with the magnitude of the rewards.
func (Criterion) ComputeRoundingFloor(q *mdp.Query, _ []float64, _ []int) float64 {
	p := buildProblem(q)
	return p.SweepAverage(slices.Repeat([]float64{q.Model.Stats().MaxReward}, p.States), make([]float64, p.States), listFirstActions(p)).RoundingError
}

// listFirstActions returns the first available action of each state of p.
func listFirstActions(p *certificate.Problem) []int32 {
	actions := make([]int32, p.States)
	for s := range actions {
		for row := s * p.Actions; p.RowStart[row] == p.RowStart[row+1]; row++ {
			actions[s]++
		}
	}
	return actions
}
