// Package criterion defines the interface of an optimality criterion, and selects the implementation for
// a model. Each criterion is a subpackage, which only this package and the other criteria import.
package criterion

import (
	"context"
	"fmt"
	"math/big"

	"github.com/mdpconform/mdpconform/internal/criterion/average"
	"github.com/mdpconform/mdpconform/internal/criterion/discounted"
	"github.com/mdpconform/mdpconform/internal/criterion/regularized"
	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Criterion computes the values of its models, and defines what a solver's claims imply for them.
// The methods that take a query q refer to V^π for π = q.Policy, or to V* if q.Policy is nil.
type Criterion interface {
	Scope

	// ComputeHorizon returns 1/H, where H bounds the number of steps over which an error accumulates, if each
	// reward is perturbed by up to rewardError(). It also returns a bound on max|V| / max|r| inside a correct solver.
	ComputeHorizon(ctx context.Context, q *mdp.Query, rewardError func() float64) (inverseHorizon, valueRatio float64)

	// Classify returns the narrowest class that contains q.Model and the chain of q.Policy.
	Classify(ctx context.Context, q *mdp.Query) (mdp.Undiscounted, error)

	// CheckClaimsApply returns an error if claims imply no error bound for q. horizon is H for rewardError.
	CheckClaimsApply(ctx context.Context, q *mdp.Query, claims mdp.Claims, horizon float64, rewardError func() float64) error

	// SupportsSpanClaim reports whether a stopping rule on the span bounds the error of the values of m.
	SupportsSpanClaim(m *mdp.Model) bool

	// AllowsInfiniteValues reports whether a value can be ±∞.
	AllowsInfiniteValues() bool

	// AllowsShaping reports whether potential-based shaping with any potential φ changes the values to V − φ.
	AllowsShaping() bool

	// EncloseValues returns an enclosure of the values whose radius is at most accuracy if possible; 0 requests the
	// float64 limit. estimate may be nil. For V* it also returns a policy whose values are in the enclosure.
	EncloseValues(ctx context.Context, q *mdp.Query, accuracy float64, estimate []float64) (certificate.Enclosure, []int, error)

	// ComputeRoundingFloor returns the part of the radius from EncloseValues that is due to rounding alone.
	ComputeRoundingFloor(q *mdp.Query, values []float64, policy []int) float64

	// ComputeExactValues returns V^π, or V* and every optimal action of each state if pi is nil.
	ComputeExactValues(ctx context.Context, m *rational.Model, pi rational.Matrix) (v []*big.Rat, optimalActions [][]int, err error)
}

// A Scope relates a criterion to the keys of accepts that only this criterion has. Each argument accepts has its defaults.
type Scope interface {
	// CheckAccepted returns an error if the class of the iterative query q is outside accepts.
	CheckAccepted(ctx context.Context, q *mdp.Query, accepts mdp.Accepts) error

	// ListFeatures returns the classes inside accepts, each of which requires a decided case.
	ListFeatures(accepts mdp.Accepts) []string

	// DetectFeatures returns the classes of the iterative query q, with the names of ListFeatures.
	DetectFeatures(ctx context.Context, q *mdp.Query) []string

	// ListExclusions describes the discounts and the classes outside accepts.
	ListExclusions(accepts mdp.Accepts) []string
}

var criteria = map[mdp.Criterion]Criterion{
	mdp.CriterionDiscounted: discounted.Criterion{},
	mdp.CriterionTotal:      total.Criterion{},
	mdp.CriterionAverage:    average.Criterion{},
}

// Select returns the criterion of m.
func Select(m *mdp.Model) Criterion {
	if m.IsRegularized() {
		return regularized.Criterion{}
	}
	return criteria[m.Criterion()]
}

// SelectScope returns the scope of the criterion with the given name.
func SelectScope(name mdp.Criterion) Scope { return criteria[name] }

// DescribeClass returns a sentence on the class of models in accepts if a pass must state it, and otherwise "".
func DescribeClass(accepts mdp.Accepts) string {
	if c, ok := criteria[accepts.Criterion].(interface{ DescribeClass(mdp.Accepts) string }); ok {
		return c.DescribeClass(accepts)
	}
	return ""
}

// SelectExact returns the criterion of m, whose discount the caller may have changed.
func SelectExact(m *rational.Model) Criterion {
	if m.Criterion != "" {
		return criteria[m.Criterion]
	}
	if m.Gamma != nil && m.Gamma.Cmp(big.NewRat(1, 1)) == 0 {
		return criteria[mdp.CriterionTotal]
	}
	return criteria[mdp.CriterionDiscounted]
}

// A NestedScope is a scope whose classes need nothing of a solver's interface, so a solver can be tried beyond the class that it declares.
type NestedScope interface {
	// ListWiderClasses returns accepts with each wider class. No class precedes one that includes it.
	ListWiderClasses(accepts mdp.Accepts) []mdp.Accepts
}

// ListWiderClasses calls [NestedScope.ListWiderClasses], or returns nil if accepts.Criterion has no such scope.
func ListWiderClasses(accepts mdp.Accepts) []mdp.Accepts {
	if scope, ok := SelectScope(accepts.Criterion).(NestedScope); ok {
		return scope.ListWiderClasses(accepts)
	}
	return nil
}

// An OccupancySolver is a criterion that defines the occupancy measure d^π.
type OccupancySolver interface {
	// EncloseOccupancy encloses d^π for q.Policy and q.Start, by rows. The radius bounds the L1 error.
	EncloseOccupancy(ctx context.Context, q *mdp.Query, accuracy float64) (certificate.Enclosure, error)

	// ComputeExactOccupancy returns d^π for the distribution start.
	ComputeExactOccupancy(ctx context.Context, m *rational.Model, pi rational.Matrix, start []*big.Rat) (rational.Matrix, error)
}

// A RelativeSolver is a criterion that can bound the relative error of each value.
type RelativeSolver interface {
	// EncloseRelative encloses each value v with a radius of at most tolerance·|v|, if possible.
	EncloseRelative(ctx context.Context, q *mdp.Query, tolerance float64) (total.Solution, error)
}

// A BiasSolver is a criterion whose values are a gain, which has a bias.
type BiasSolver interface {
	// EncloseWithBias is EncloseValues with an estimate of the bias.
	EncloseWithBias(ctx context.Context, q *mdp.Query, accuracy float64) (average.Solution, error)

	// ComputeExactSolution returns the gain and the bias of pi, or of an optimal policy if pi is nil.
	ComputeExactSolution(ctx context.Context, m *rational.Model, pi rational.Matrix) (average.ExactSolution, error)

	// MarkGainPreservingRows returns, for each row of m, whether it has Σ p·g* = g*(s).
	MarkGainPreservingRows(ctx context.Context, m *mdp.Model) ([]bool, error)

	// ClassifyChain returns the narrowest class that provably contains q.Model and the chain of q.Policy.
	ClassifyChain(q *mdp.Query) average.Class
}

// ToBiasSolver returns an error if c defines no bias.
func ToBiasSolver(c Criterion) (BiasSolver, error) {
	return convertCriterion[BiasSolver](c, "the bias")
}

// ToOccupancySolver returns an error if c defines no occupancy measure.
func ToOccupancySolver(c Criterion) (OccupancySolver, error) {
	return convertCriterion[OccupancySolver](c, "the occupancy measure")
}

// ToRelativeSolver returns an error if c has no relative error bounds.
func ToRelativeSolver(c Criterion) (RelativeSolver, error) {
	return convertCriterion[RelativeSolver](c, "a relative error bound")
}

func convertCriterion[T any](c Criterion, quantityName string) (T, error) {
	implementation, ok := c.(T)
	if !ok {
		return implementation, fmt.Errorf("%s is not defined for %v", quantityName, c)
	}
	return implementation, nil
}

// ErrNoLimit reports a model or a policy whose values are not defined.
var ErrNoLimit = total.ErrNoLimit

// MarkEndComponentRows returns, for each state-action row of m, whether it belongs to an end component.
// If pi is not nil, it returns for each state whether it is recurrent under pi.
func MarkEndComponentRows(m *mdp.Model, pi mdp.Policy) []bool {
	return total.MarkEndComponentRows(m, pi)
}
