package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/modelfile"
	"github.com/mdpconform/mdpconform/oracle"
)

func (a *assessment) setInconclusive(format string, args ...any) {
	a.Verdict = oracle.Inconclusive
	a.Message = fmt.Sprintf(format, args...)
}

func (a *assessment) hasJudgedPolicy(q *mdp.Query) bool {
	_, isMeasured := a.Measured["policy"]
	return isMeasured && q.Op == mdp.OpSolve
}

// confirmPolicyInFloat64 judges the policy without the float32 rounding error bound, if only the storage type of the values implied float32.
func (c checker) confirmPolicyInFloat64(ctx context.Context, q *mdp.Query, result *assessment) error {
	if result.claims.Precision != mdp.Float32 || c.claims.Precision != "" || !result.hasJudgedPolicy(q) {
		return nil
	}
	claims := result.claims
	claims.Values = mdp.None
	claims.Precision = ""
	judgement, err := oracle.JudgeFrom(ctx, q, claims, &result.answer.Answer, c.start)
	if err == nil && judgement.Verdict != oracle.Pass {
		result.Measured["policy"] = judgement.Measured["policy"]
		result.setInconclusive("%s The values are float32, whose rounding could explain the gap. To accept the gap, increase %s.", judgement.Message, c.syntax(epsilonOption))
	}
	return err
}

// confirmFloat64Fields makes a pass inconclusive if the fields of answer that are not stored as float32 pass only with the
// float32 rounding error bound of another field. The policies of a finite horizon are such a field.
func (c checker) confirmFloat64Fields(ctx context.Context, q *mdp.Query, answer *modelfile.Answer, judgement oracle.Judgement) (oracle.Judgement, error) {
	if judgement.Verdict != oracle.Pass || !answer.Float32 || c.claims.Precision != "" {
		return judgement, nil
	}
	a := cloneAnswer(answer)
	a.Float32 = false
	hasFloat64Field := a.Policies != nil
	for _, output := range mdp.Outputs() {
		key, field := string(output.Field), reflect.ValueOf(output.Pointer(&a.Answer)).Elem()
		switch {
		case output.Axis != mdp.PerState && output.Axis != mdp.PerStateAction || output.Field == mdp.FieldPolicy || field.IsZero():
		case slices.Contains(a.Float64Fields, key) && q.Output(output.Field) != mdp.Unused:
			hasFloat64Field = true
		default:
			field.SetZero()
			delete(a.PrintErrors, key)
		}
	}
	if !hasFloat64Field {
		return judgement, nil
	}
	if values := a.Vector(q.Model.Criterion().GetValueField()); *values == nil && a.Q == nil && hasUniqueValues(q) { // an advantage and policies are judged only beside values
		if expected, err := oracle.Wanted(ctx, q); err == nil {
			*values = expected.Numbers
		}
	}
	if a.Policy.IsZero() {
		c.claims.Policy = ""
	}
	result, err := c.assessAnswer(ctx, q, a)
	if err == nil && result.Verdict != oracle.Pass {
		judgement.Verdict = oracle.Inconclusive
		judgement.Message = fmt.Sprintf("%s Only part of the answer is stored as float32. If all of it was computed in float32, set %s.",
			result.Message, c.syntax(option.Ref{Name: "precision", Value: "float32"}))
	}
	return judgement, err
}

const trivialPassFormat = "On this model a trivial answer also passes at the default ε. Set %s to the required tolerance."

// confirmNonVacuousPass lowers a default ε until an incorrect trivial answer fails. The answer must pass at the lowered ε.
func (c checker) confirmNonVacuousPass(ctx context.Context, q *mdp.Query, result *assessment) (err error) {
	const (
		reductionFactor   = 1e-3
		maxReductionCount = 10
		minEpsilon        = 1e-300
	)
	if !result.Vacuous || c.hasExplicitEpsilon {
		return nil
	}
	judgement, claims := result.Judgement, result.claims
	claims.Epsilon = min(claims.Epsilon, q.Model.Stats().MinReward)
	for i := 0; i < maxReductionCount && judgement.Vacuous && err == nil; i++ {
		claims.Epsilon = max(claims.Epsilon*reductionFactor, minEpsilon)
		judgement, err = oracle.JudgeFrom(ctx, q, claims, &result.answer.Answer, c.start)
	}
	if judgement.Verdict != oracle.Pass {
		result.setInconclusive(trivialPassFormat, c.syntax(epsilonOption))
	}
	return err
}

// confirmNontrivialPolicy makes the pass of a policy without values inconclusive if the check cannot distinguish
// it from an arbitrary policy: V* is infinite, or the default ε exceeds every suboptimality gap from the start.
func (c checker) confirmNontrivialPolicy(ctx context.Context, q *mdp.Query, result *assessment) error {
	m := q.Model
	mayBeInfinite := criterion.Select(m).AllowsInfiniteValues() && result.Trivial
	mayBeBelowEpsilon := c.start != nil && !c.hasExplicitEpsilon && !c.hasRelativeBounds && result.claims.Policy == mdp.Epsilon
	if !result.hasJudgedPolicy(q) || result.claims.Values != mdp.None || !mayBeInfinite && !mayBeBelowEpsilon {
		return nil
	}
	uniformPolicy := mdp.Decision{Mixed: mdp.Uniform(m)}
	decisionStates := c.listDecisionStates(m, uniformPolicy)
	if decisionStates == nil {
		return nil
	}
	uniformPolicyPasses := false
	if result.Trivial {
		judgement, err := oracle.JudgeFrom(ctx, q, result.claims, &mdp.Answer{Policy: uniformPolicy}, c.start)
		if err != nil {
			return err
		}
		uniformPolicyPasses = judgement.Verdict == oracle.Pass
	}
	if mayBeInfinite && uniformPolicyPasses && c.areValuesInfinite(ctx, q, decisionStates) {
		result.setInconclusive("The optimal value and the value of an arbitrary policy are both infinite. Use a discount below 1 to compare policies.")
		return nil
	}
	if !mayBeBelowEpsilon {
		return ctx.Err()
	}
	valueClaims := mdp.Claims{Values: mdp.Epsilon, Policy: mdp.None, Epsilon: result.claims.Epsilon}
	zeroAnswer := &mdp.Answer{}
	*zeroAnswer.Vector(m.Criterion().GetValueField()) = make([]float64, m.States())
	zeroJudgement, err := oracle.JudgeFrom(ctx, q, valueClaims, zeroAnswer, c.start)
	if err == nil && (uniformPolicyPasses || zeroJudgement.Verdict == oracle.Pass) && !c.isExactlyOptimal(ctx, q, result.answer.Policy) {
		result.setInconclusive(trivialPassFormat, c.syntax(epsilonOption))
	}
	return errors.Join(err, ctx.Err())
}

// listDecisionStates returns the non-terminal states with at least 2 actions. If c.start is set, they must be reachable from c.start.
func (c checker) listDecisionStates(m *mdp.Model, uniformPolicy mdp.Decision) (states []int) {
	for state, isReachable := range markReachableStates(m, uniformPolicy, c.start) {
		if (c.start == nil || isReachable) && len(listLegalActions(m, uniformPolicy, state)) > 1 && !m.IsAbsorbing(state) {
			states = append(states, state)
		}
	}
	return states
}

// areValuesInfinite reports whether V* is infinite on the support of c.start, or in all of states if c.start is nil.
func (c checker) areValuesInfinite(ctx context.Context, q *mdp.Query, states []int) bool {
	expected, err := oracle.Wanted(ctx, q)
	if c.start != nil {
		states = listSupport(c.start)
	}
	return err == nil && !slices.ContainsFunc(states, func(state int) bool { return !math.IsInf(expected.Numbers[state], 0) })
}

// isExactlyOptimal reports whether exact arithmetic proves that decision attains V* on the support of c.start.
func (c checker) isExactlyOptimal(ctx context.Context, q *mdp.Query, decision mdp.Decision) bool {
	const maxStateCount = 3000 // exact arithmetic can take minutes above maxStateCount
	policy, err := decision.Policy(q.Model)
	if err != nil || q.Model.States() > maxStateCount {
		return false
	}
	optimalValues, _, solveErr := oracle.WantedExactly(ctx, q)
	policyValues, _, evaluateErr := oracle.WantedExactly(ctx, &mdp.Query{Op: mdp.OpEvaluate, Model: q.Model, Policy: policy})
	return solveErr == nil && evaluateErr == nil && !slices.ContainsFunc(listSupport(c.start), func(state int) bool {
		return rational.SubtractValues(optimalValues[state], policyValues[state]).Sign() != 0
	})
}
