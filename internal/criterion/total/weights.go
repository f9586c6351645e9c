package total

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/iterative"
)

// certifyEstimate returns a scale such that V* and the values of f.policy are within scale·f.weights of f.v,
// or +Inf if certification fails. If allowLooseWeights is true, it first tries weights that need no solve.
func (f *floatSolver) certifyEstimate(ctx context.Context, advantage certificate.Intervals, allowLooseWeights bool) float64 {
	scale := f.computeMaxResidual(advantage)
	hasWeights := allowLooseWeights && (f.weights != nil || f.deriveWeightsFromValues())
	if hasWeights && f.isCertificateValid(advantage, scale, f.isPolicyRow) || f.findWeights(ctx, advantage, scale) {
		return certificate.InflateBound(scale)
	}
	f.weights = nil
	return math.Inf(1)
}

// computeMaxResidual returns an upper bound on the advantage of every row, and on the absolute advantage
// of the rows of f.policy.
func (f *floatSolver) computeMaxResidual(advantage certificate.Intervals) (maxResidual float64) {
	for row, mid := range advantage.Mid {
		if f.isPolicyRow(int32(row)) {
			mid = math.Abs(mid)
		}
		if f.rows[row].isAvailable {
			maxResidual = max(maxResidual, mid+advantage.Radius[row])
		}
	}
	return maxResidual
}

// deriveWeightsFromValues sets f.weights to a multiple of −f.v if every reward is negative, since the values
// then bound the expected steps. It reports whether it set f.weights.
func (f *floatSolver) deriveWeightsFromValues() bool {
	minCost := math.Inf(1)
	for row, reward := range f.problem.Reward {
		if f.rows[row].isAvailable {
			minCost = min(minCost, -reward)
		}
	}
	if minCost <= 0 {
		return false
	}
	f.weights = floats.ScaleTo(make([]float64, f.stateCount), -2/minCost, f.v)
	return true
}

// findWeights sets f.weights to the maximum expected steps over the near-greedy rows, and reports whether the
// certificate is valid. Each iteration adds the rows whose advantage exceeds −2·scale·max(f.weights).
func (f *floatSolver) findWeights(ctx context.Context, advantage certificate.Intervals, scale float64) bool {
	const maxIterationCount = 8
	maxWeight := 1.0
	f.weights = nil
	for range maxIterationCount {
		isActive := func(row int32) bool {
			return f.isPolicyRow(row) || advantage.Mid[row]+advantage.Radius[row] > -2*scale*maxWeight
		}
		if !f.computeStepWeights(ctx, isActive) {
			return false
		}
		if f.isCertificateValid(advantage, scale, isActive) {
			return true
		}
		if slices.Max(f.weights) <= maxWeight {
			return false
		}
		maxWeight = slices.Max(f.weights)
	}
	return false
}

// computeStepWeights sets f.weights to (1 + 2·residualTolerance ± residualTolerance) times the maximum expected steps
// over the rows that satisfy isActive. It returns false if these rows contain an end component
// or the solver does not converge.
func (f *floatSolver) computeStepWeights(ctx context.Context, isActive func(row int32) bool) bool {
	const residualTolerance = 0.02
	if !f.isTransient && f.findEndComponents(isActive).componentCount > 0 {
		return false
	}
	stepModel := f.problem.Sparse
	stepModel.Reward = make([]float64, len(f.rows))
	for row := range stepModel.Reward {
		stepModel.Reward[row] = 1 + 2*residualTolerance
		if !isActive(int32(row)) {
			stepModel.Reward[row] = math.Inf(-1)
		}
	}
	if f.weights == nil {
		f.weights = make([]float64, f.stateCount)
	}
	isConverged, _ := iterative.SolveUndiscounted(ctx, f.problem.WithRows(stepModel), f.weights, slices.Clone(f.policy), residualTolerance, f.sweepBudget)
	return isConverged
}

// isCertificateValid reports whether the expected decrease of f.weights is at least 1 along each row that
// satisfies isActive, and whether the advantage of every row is at most scale times its expected decrease.
func (f *floatSolver) isCertificateValid(advantage certificate.Intervals, scale float64, isActive func(row int32) bool) bool {
	drift := f.problem.EncloseDrift(f.weights)
	for row, rowMetadata := range f.rows {
		expectedDecrease := -drift.Mid[row] - drift.Radius[row]
		isSatisfied := advantage.Mid[row]+advantage.Radius[row] <= scale*expectedDecrease && (expectedDecrease >= 1 || !isActive(int32(row)))
		if rowMetadata.isAvailable && !isSatisfied {
			return false
		}
	}
	return true
}

// boundExpectedSteps bounds the expected steps of every policy that could be optimal if each reward changed
// by at most rewardPerturbation. It returns +Inf if such a policy may be improper.
func (f *floatSolver) boundExpectedSteps(ctx context.Context, rewardPerturbation float64) float64 {
	const (
		minPerturbationRatio = 100 // minimum ratio of rewardPerturbation to the maximum residual
		safetyFactor         = 1.02
	)
	if f.stateCount == 0 {
		return 1
	}
	zeroAdvantage := certificate.NewPointIntervals(make([]float64, len(f.rows)))
	if f.computeStepWeights(ctx, acceptAll) && f.isCertificateValid(zeroAdvantage, 1, acceptAll) {
		return slices.Max(f.weights)
	}
	advantage := f.problem.EncloseAdvantages(f.v)
	rewardPerturbation = max(rewardPerturbation, minPerturbationRatio*f.computeMaxResidual(advantage))
	floats.AddConst(rewardPerturbation, advantage.Radius)
	if !f.findWeights(ctx, advantage, f.computeMaxResidual(advantage)) {
		return math.Inf(1)
	}
	return safetyFactor * slices.Max(f.weights)
}
