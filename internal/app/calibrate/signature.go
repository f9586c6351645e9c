package calibrate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/conformance"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/diagnose"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/oracle"
)

// A violation is an answer whose error no stopping rule, tie tolerance, iteration cap or rounding produces.
type violation struct {
	query      *mdp.Query
	answer     *mdp.Answer
	outputName string  // the incorrect output: "values", "gain", "q", "occupancy" or "policy"
	absError   float64 // per step
	reason     string
}

// A signatureTest sends queries of one op on which the error signature of a tolerance is known, and is usually
// zero. docs/measuring.md derives each check. It is not safe for concurrent use.
type signatureTest struct {
	accepts   mdp.Accepts
	op        mdp.Op
	claims    mdp.Claims
	rng       *rand.Rand
	sendQuery conformance.QueryFunc // of the current case

	precision        outputPrecision
	slowReward       float64       // of the state that is appended to each model to delay convergence, or 0; see detectDamping
	observations     []observation // on acyclic models, with values
	answerCount      int
	invalidExchanges []diagnose.Exchange
	violation        *violation
}

// A checkFunc sends queries, and returns a violation or nil.
type checkFunc func() *violation

// testSignatures runs the signature test of each iterative op, up to the first violation.
// isComplete is false if a run was partial, or the solver answered no query of an op.
func (c *calibrator) testSignatures(ctx context.Context) (v *violation, isComplete bool, err error) {
	opts := c.Options
	opts.CountOnly = true
	opts.StopOnFailure = false
	opts.Profile = conformance.Standard
	opts.Jobs = 1 // later queries depend on earlier answers
	opts.Only, opts.Skip = nil, nil
	opts.Progress = nil
	opts.Amend = replaceContract(c.contract)
	isComplete = true
	for _, op := range listIterativeOps(c.contract) {
		if accepts := c.contract.Accepts; !accepts.SupportsAny(func(criterion mdp.Criterion) bool { return accepts.Defines(op, criterion) }) {
			continue
		}
		test := &signatureTest{accepts: c.contract.Accepts, op: op, claims: c.contract.GetClaims(op), rng: rand.New(rand.NewPCG(c.Seed, 0))}
		runReport, err := conformance.Run(ctx, c.Open, test.buildPlan, opts)
		if err := cmp.Or(err, ctx.Err()); err != nil || test.violation != nil {
			return test.violation, true, err
		}
		for _, e := range test.invalidExchanges {
			c.recordExchange(ctx, e)
		}
		isComplete = isComplete && runReport.Partial == "" && test.answerCount > 0
	}
	return nil, isComplete, nil
}

// buildPlan returns one case for each check, since a case stops at its first unanswered query.
func (t *signatureTest) buildPlan(mdp.Contract) conformance.Plan {
	return conformance.Plan{Cases: func(yield func(conformance.Case) bool) {
		for _, runCheck := range t.listChecks() {
			testCase := conformance.Case{Name: "signature", Run: func(sendQuery conformance.QueryFunc) oracle.Judgement {
				t.sendQuery = sendQuery
				t.violation = runCheck()
				return oracle.Judgement{}
			}}
			if !yield(testCase) || t.violation != nil {
				return
			}
		}
	}}
}

// listChecks returns the checks for the equations of t.accepts.
func (t *signatureTest) listChecks() []checkFunc {
	if t.accepts.Criterion.HasPerStepValues() {
		return t.listGainChecks()
	}
	checks := slices.Concat(
		[]checkFunc{func() *violation { return t.detectPrecision(t.drawPrecisionModel) }, t.detectDamping},
		listShapeChecks(listModelShapes(t.accepts), func(shape modelShape) (*violation, bool) {
			o, ok := t.sendModel(t.drawAcyclicModel(shape))
			if !ok {
				return nil, false
			}
			return t.checkAcyclicAnswer(o), true
		}),
	)
	if t.accepts.IsRegularized() { // an absorbing state converges only geometrically, and a soft policy has no ties
		return append(checks, t.checkCyclicModels, t.checkLinearity)
	}
	checks = append(checks, t.checkConstantOffset, t.checkOffsetOnset, t.checkNearTies, t.checkCyclicModels, t.checkLinearity)
	if t.op == mdp.OpSolve && t.claims.Policy != mdp.None {
		checks = append(checks, t.listPolicyChecks()...)
	}
	return checks
}

// listShapeChecks returns a call of checkShape for each of shapes. It skips the shapes that are at least as expensive as an unanswered one.
func listShapeChecks(shapes []modelShape, checkShape func(modelShape) (v *violation, isAnswered bool)) []checkFunc {
	var unansweredShapes []modelShape
	return xslices.Map(shapes, func(shape modelShape) checkFunc {
		return func() *violation {
			if slices.ContainsFunc(unansweredShapes, shape.isAtLeastAsExpensiveAs) {
				return nil
			}
			v, isAnswered := checkShape(shape)
			if !isAnswered {
				unansweredShapes = append(unansweredShapes, shape)
			}
			return v
		}
	})
}

// detectDamping sets t.slowReward for an iteration such as v ← v + α(Tv − v), which is inexact even on
// one-step models. Its residual does not grow with the rewards, and vanishes when an unreachable
// state delays convergence. It always returns nil.
func (t *signatureTest) detectDamping() *violation {
	const minResidual, minReduction, largeRewardScale = 1e-11, 100, 50
	if t.accepts.MaxStates < 4 {
		return nil
	}
	measureError := func(scale float64) float64 {
		if t.claims.Values == mdp.None {
			return t.measureUnresolvedGap(scale)
		}
		o, ok := t.sendModel(t.drawAcyclicModel(modelShape{gamma: clampGamma(t.accepts, 0.5), scale: scale, stateCount: 3, actionCount: 1}))
		if !ok || o.values == nil {
			return math.NaN()
		}
		return t.findMaxResidual(o).excess
	}
	if initialError := measureError(1); initialError > minResidual && measureError(largeRewardScale) < largeRewardScale*initialError/4 {
		// maxSlowReward would also mask a bug that divides by the maximum reward, so it is used only if
		// the solver returns no values: a policy does not change under a reward of 2.
		t.slowReward = 2
		if t.claims.Values == mdp.None {
			t.slowReward = maxSlowReward
		}
		isDamped := minReduction*measureError(1) < initialError
		t.slowReward = 0
		if isDamped {
			t.slowReward = maxSlowReward
			t.accepts.MaxStates--
		}
	}
	return nil
}
