package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/app/report"
	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// SolveOptions select the optional outputs of the ops solve, evaluate and finite_horizon.
type SolveOptions struct {
	Exact     bool `json:"exact"`
	Q         bool `json:"q"`
	Advantage bool `json:"advantage"`
	Occupancy bool `json:"occupancy"`

	// QIfDefined selects Q, unless the criterion has none.
	QIfDefined bool `json:"q_if_defined"`

	// AllOutputs selects Q, the advantage and, if it is defined, the occupancy.
	AllOutputs bool `json:"all_outputs"`

	// ArrayFile is the path of a new file for [report.Solution.WriteArrays]. The front end writes it.
	ArrayFile string `json:"array_file"`
}

// A criterionSolver stores in s the values of q to within s.Epsilon, the policy and the auxiliary vectors. If isExact, it adds their rationals.
type criterionSolver func(ctx context.Context, q *mdp.Query, isExact bool, s *report.Solution) error

// solversByCriterion replaces [oracle.Certify] for a criterion with auxiliary fields. The criterion's file adds its entry.
var solversByCriterion = map[mdp.Criterion]criterionSolver{}

// finiteHorizonSolvers has the function that stores the solution of each op with a horizon.
var finiteHorizonSolvers = map[mdp.Op]func(context.Context, *mdp.Query, SolveOptions, *report.Solution) error{
	mdp.OpFiniteHorizon: solveFiniteHorizon, mdp.OpFiniteHorizonOccupancy: evaluateFiniteHorizon,
}

var horizonOption = option.Ref{Name: string(mdp.FieldHorizon)}

// hasIterativeSolver reports whether op is answered to a requested ε, on a model of any size.
func hasIterativeSolver(op mdp.Op) bool { return op == mdp.OpSolve || op == mdp.OpEvaluate }

// returnsSolution reports whether the result of op is a [report.Solution].
func returnsSolution(op mdp.Op) bool { return hasIterativeSolver(op) || op == mdp.OpFiniteHorizon }

// checkOccupancyDefined returns an error with the reason if the answer to q has no occupancy.
func checkOccupancyDefined(q *mdp.Query) error {
	switch {
	case q.Op == mdp.OpFiniteHorizonOccupancy:
	case q.Op == mdp.OpFiniteHorizon:
		return errors.New("backward induction returns no occupancy; evaluate its policies over the same horizon to get one")
	case !q.Model.Criterion().HasGamma():
		return fmt.Errorf("an occupancy is a discounted sum, and the %s criterion has no discount", q.Model.Criterion())
	case !mdp.OpOccupancy.Supports(q.Model.Criterion()):
		return fmt.Errorf("an occupancy is (1−γ) Σ γ^t Pr(S_t = s, A_t = a), which requires a discount below 1, got %v", q.Model.Gamma())
	}
	return nil
}

// solveModel computes the values of job.Query, and the optional outputs.
func (job Job) solveModel(ctx context.Context) (s *report.Solution, err error) {
	q, options := job.Query, job.request.SolveOptions
	s = &report.Solution{
		Model: q.Model, Epsilon: job.request.getEpsilon(), IsEvaluation: q.Op.Input(mdp.FieldPolicy) != mdp.Unused, IsRelative: job.hasRelativeBounds(),
		HasInputStart: job.start != nil, LoadDuration: job.loadDuration,
	}
	occupancyErr, hasActionValues := checkOccupancyDefined(q), q.Model.Criterion().HasActionValues()
	const noActionValuesFormat = "%v does not apply: the %s criterion has no action values"
	switch {
	case options.Exact && q.IsRegularized():
		return nil, option.Errorf("%v does not apply: with a temperature the values are logarithms of sums of exponentials, which are irrational", option.Ref{Name: "exact"})
	case options.Q && !hasActionValues:
		return nil, option.Errorf(noActionValuesFormat, option.Ref{Name: "q"}, q.Model.Criterion())
	case options.Advantage && !hasActionValues:
		return nil, option.Errorf(noActionValuesFormat, option.Ref{Name: "advantage"}, q.Model.Criterion())
	case options.Occupancy && occupancyErr != nil:
		return nil, option.Errorf("%v does not apply: %v", option.Ref{Name: "occupancy"}, occupancyErr)
	case options.AllOutputs && occupancyErr != nil:
		s.NoOccupancyReason = occupancyErr.Error()
	}
	options.Q = options.Q || options.QIfDefined && hasActionValues
	if options.AllOutputs {
		options.Q, options.Advantage, options.Occupancy = hasActionValues, hasActionValues, occupancyErr == nil
	}
	isBudgetExhausted := false
	if runSteps, hasHorizon := finiteHorizonSolvers[q.Op]; hasHorizon {
		startTime := time.Now()
		err = runSteps(ctx, q, options, s)
		s.SolveDuration = time.Since(startTime)
	} else {
		isBudgetExhausted, err = job.solveInfiniteHorizon(ctx, options, s)
	}
	if err != nil {
		return nil, err
	}
	if start := getStart(q.Model, job.start); start != nil {
		addStartValue(s, start)
	}
	assessAccuracy(s, isBudgetExhausted)
	return s, nil
}

// solveInfiniteHorizon stores in s V^π for job.Query.Policy, or V* if the policy is nil, and the matrices that options select.
// isBudgetExhausted is as for [assessAccuracy].
func (job Job) solveInfiniteHorizon(ctx context.Context, options SolveOptions, s *report.Solution) (isBudgetExhausted bool, err error) {
	startTime, q, m := time.Now(), job.Query, job.Query.Model
	targetErrorBound := 0.99 * s.Epsilon // the remainder is for decimal rounding
	targetValueErrorBound := targetErrorBound
	if options.Advantage {
		targetValueErrorBound /= 4 // the advantage has the errors of Q and of the values
	} else if options.Q {
		targetValueErrorBound *= 0.9 // Q has γ times the error of the values, and the rounding error of one backup
	}
	switch solveCriterion, ok := solversByCriterion[m.Criterion()]; {
	case ok:
		err = solveCriterion(ctx, q, options.Exact, s)
	case options.Exact:
		s.ExactValues, s.Certified, err = solveExactly(ctx, q)
		s.ExtendedValues = rational.ListExtendedValues(s.ExactValues)
	case s.IsRelative:
		err = certifyRelative(ctx, q, targetValueErrorBound, s)
	default:
		s.Certified, err = oracle.Certify(ctx, q, targetValueErrorBound)
	}
	if err != nil {
		return false, err
	}
	s.SolveDuration = time.Since(startTime)
	for state, value := range s.Values {
		if math.Abs(value) <= s.ErrorBound && isTerminalState(m, state) { // 0 is within s.ErrorBound, and is the value of a terminal state
			s.Values[state] = 0
		}
	}
	if options.Q {
		addActionValues(s, mdp.FieldQ, s.Q)
	}
	if options.Advantage {
		addActionValues(s, mdp.FieldAdvantage, s.Advantage)
	}
	if options.Occupancy {
		err = addOccupancy(ctx, s, q.Policy, getStartOrUniform(m, job.start), targetErrorBound)
	}
	return s.ErrorBound > targetErrorBound && !isAtRoundingFloor(q, s.Certified), err
}

// addStartValue adds to s the mean of its values under start, unless infinities of both signs leave the mean undefined.
func addStartValue(s *report.Solution, start []float64) {
	mean, errorBound := computeMean(start, s.Values), 0.0
	if math.IsNaN(mean) {
		return
	}
	if !math.IsInf(mean, 0) {
		interval := certificate.EncloseExpectation(start, certificate.Enclosure{Mid: s.Values, Radius: s.ErrorBound}.ToIntervals())
		mean, errorBound = interval.Mid[0], boundDecimalError(interval.Radius[0], interval.Mid[0])
	}
	s.StartValue, s.StartValueErrorBound = new(s.Model.Sign()*mean), errorBound
}

// certifyRelative stores in s the values of q, each to the relative tolerance if possible.
func certifyRelative(ctx context.Context, q *mdp.Query, tolerance float64, s *report.Solution) error {
	solver, err := criterion.ToRelativeSolver(criterion.Select(q.Model))
	if err != nil {
		return err
	}
	enclosure, err := solver.EncloseRelative(ctx, q, tolerance/2)
	if err != nil {
		return err
	}
	s.Certified = oracle.Certified{Values: enclosure.Mid, ErrorBound: enclosure.ToEnclosure().Radius, Policy: enclosure.Policy}
	s.ExtendedValues, s.RelativeBound = enclosure.ExtendedValues, enclosure.RelativeRadius
	return nil
}

// solveExactly returns the rational values of q, and the same values rounded to float64.
func solveExactly(ctx context.Context, q *mdp.Query) ([]*big.Rat, oracle.Certified, error) {
	if stateCount := q.Model.States(); stateCount > oracle.MaxExactStates {
		return nil, oracle.Certified{}, option.Errorf("%d states exceed the limit of %d for %v", stateCount, oracle.MaxExactStates, option.Ref{Name: "exact"})
	}
	values, optimalActions, err := oracle.WantedExactly(ctx, q)
	if err != nil {
		return nil, oracle.Certified{}, err
	}
	return values, oracle.Certified{Values: rational.ToFloats(values), ErrorBound: rational.ToIntervals(values).ToEnclosure().Radius, Policy: selectFirstActions(optimalActions)}, nil
}

// addActionValues adds to s the matrix that computeMatrix returns with a bound on the error of each entry.
func addActionValues(s *report.Solution, field mdp.Field, computeMatrix func(*mdp.Model) ([][]float64, float64)) {
	rows, errorBound := computeMatrix(s.Model)
	maxEntry, hasCosts := 0.0, s.Model.Sign() < 0
	for _, row := range rows {
		maxEntry = max(maxEntry, certificate.ComputeMaxNorm(row))
		if hasCosts {
			floats.Scale(-1, row)
		}
	}
	addMatrix(s, field, rows, boundDecimalError(errorBound, maxEntry), max(maxEntry, certificate.ComputeMaxNorm(s.Values)))
}

// isTerminalState reports whether state has the value 0 under every policy. With a temperature, an absorbing state must have only one action.
func isTerminalState(m *mdp.Model, state int) bool {
	isAvailable := func(action int) bool { return m.Available(state, action) }
	return m.IsAbsorbing(state) && (!m.IsRegularized() || len(xslices.FilterIndices(m.Actions(), isAvailable)) == 1)
}

// addOccupancy adds to s the occupancy of policy, or of the policy of s if policy is nil, from start, with a bound on its L1 error.
func addOccupancy(ctx context.Context, s *report.Solution, policy mdp.Policy, start []float64, targetErrorBound float64) error {
	if policy == nil {
		policy = s.StochasticPolicy
	}
	if policy == nil {
		policy = mdp.Deterministic(s.Model, s.Policy)
	}
	rows, errorBound, err := oracle.Occupancy(ctx, s.Model, policy, start, targetErrorBound)
	addMatrix(s, mdp.FieldOccupancy, rows, boundDecimalError(errorBound, floats.Norm(slices.Concat(rows...), 1)), 1)
	return err
}

func addMatrix(s *report.Solution, field mdp.Field, rows [][]float64, errorBound, magnitude float64) {
	s.Matrices = append(s.Matrices, report.Matrix{Field: field, Rows: rows, ErrorBound: errorBound, IsOmitted: lacksSignificantDigits(errorBound, magnitude, s.Epsilon)})
}
