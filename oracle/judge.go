package oracle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mdpconform/mdpconform/internal/criterion"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
	"github.com/mdpconform/mdpconform/mdp"
)

// Judge returns the verdict on the answer a, and modifies none of its arguments. It tightens its enclosure
// of the expected answer until the verdict is determined. It returns an error if q or claims is invalid,
// or ctx is canceled.
func Judge(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer) (Judgement, error) {
	return JudgeFrom(ctx, q, claims, a, nil)
}

// JudgeFrom is [Judge] for episodes whose initial state has the distribution start, which may be nil. With a start,
// q.Op must be solve or evaluate. It judges the mean suboptimality gap of a policy under start, and the values
// of the states s with start[s] > 0.
func JudgeFrom(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer, start []float64) (Judgement, error) {
	q = new(*q)
	claims = mdp.Contract{Ops: []mdp.Op{q.Op}, Claims: claims}.WithDefaults().Claims
	if err := errors.Join(q.Validate(), claims.Validate(), validateStart(q, claims, start)); err != nil {
		return Judgement{}, err
	}
	if a == nil {
		return NewFailure(BadReply, "The solver returned no answer."), nil
	}
	message := cmp.Or(a.Message, "no message")
	switch a.Status {
	case "", mdp.OK, mdp.NotConverged:
		j, err := judgeFields(ctx, q, claims, a, start)
		if a.Status == mdp.NotConverged && (j.Verdict == Fail || j.Verdict == Inconclusive) {
			j = j.toInconclusive("The solver reported not_converged. " + j.Message)
			j.GaveUp = true
		}
		return j, err
	case mdp.Suspect:
		if j, err := judgeFields(ctx, q, claims, a, start); err != nil || j.Verdict != Fail {
			return j, err
		}
		fallthrough
	case mdp.Errored:
		return NewFailure(Error, "The solver reported an error: %s", message), nil
	case mdp.Declined:
		return Judgement{Verdict: Unsupported, GaveUp: true, Message: "The solver declined: " + message}, nil
	}
	return NewFailure(BadReply, "The status is %q, but must be ok, not_converged, suspect, unsupported or error.", a.Status), nil
}

// judgeFields judges the output fields of a, regardless of a.Status.
func judgeFields(ctx context.Context, q *mdp.Query, claims mdp.Claims, a *mdp.Answer, start []float64) (Judgement, error) {
	if !q.Op.HasModel() {
		return experienceJudges[q.Op](ctx, q, claims, a)
	}
	noClaimJudgement := Judgement{Verdict: Unsupported, Message: fmt.Sprintf("No claim applies to this %s query.", q.Op)}
	if !claims.AppliesTo(q.Op) {
		return noClaimJudgement, nil
	}
	c := comparison{Query: q, claims: resolveClaims(q.Op, claims), start: start}
	if q.Op == mdp.OpFiniteHorizon && claims.Values == mdp.None && a.Values == nil && a.DecodeError(mdp.FieldValues) == nil {
		c.claims.Values = mdp.None // the policies alone are judged
	}
	var failure *Judgement
	if c.reply, failure = readReply(q, c.claims, a); failure != nil {
		return *failure, nil
	}
	c.horizon = computeHorizon(ctx, q, c.claims)
	if err := c.checkClaimsApply(ctx); err != nil {
		return Judgement{Verdict: Unsupported, Message: "The answer is not judged: " + err.Error() + "."}, ctx.Err()
	}
	checks, err := c.refineChecks(ctx)
	if err != nil || len(checks) == 0 {
		return noClaimJudgement, err
	}
	j := c.tolerateResidualError(ctx, combineChecks(checks))
	if j.Verdict == Pass {
		j.Trivial, j.Vacuous, err = c.checkTrivialReply(ctx)
	}
	return j, err
}

// A comparison holds a reply, and the source of the expected values that it is compared with.
type comparison struct {
	*mdp.Query
	claims  mdp.Claims
	horizon criterion.Horizon
	reply   reply
	source  source
	start   []float64 // the argument of [JudgeFrom]
}

// refineChecks checks c.reply against sources of increasing accuracy until areChecksFinal returns true.
// It sets c.source to the source of the checks that it returns.
func (c *comparison) refineChecks(ctx context.Context) (checks []check, err error) {
	candidateComparison := *c
	for _, candidateComparison.source = range listSources(ctx, c.Query, c.selectEstimate(), c.listAccuracies()...) {
		refinedChecks, err := selectOp(c.Query).checkReply(ctx, candidateComparison)
		if errors.Is(err, padic.ErrTooLarge) && checks != nil {
			break
		}
		if err != nil {
			return nil, err
		}
		c.source = candidateComparison.source
		if checks = refinedChecks; areChecksFinal(checks) {
			break
		}
	}
	return checks, nil
}

// selectEstimate returns the values of c.reply, or nil if their maximum norm exceeds 2·c.horizon.ValueRatio times the maximum reward.
// An accurate initial estimate reduces the sweep count of certification.
func (c comparison) selectEstimate() []float64 {
	if certificate.ComputeMaxNorm(c.reply.numericFields[mdp.FieldValues]) > 2*c.horizon.ValueRatio*(c.Model.Stats().MaxReward+c.Model.BoundRegularizer()) {
		return nil
	}
	return c.reply.numericFields[mdp.FieldValues]
}

// areChecksFinal reports whether checks determine the verdict, and each error that its message may show has three correct digits.
func areChecksFinal(checks []check) bool {
	isFailure := func(c check) bool { return c.classify() == exceedsLimit && c.isAccurate() }
	isUndetermined := func(c check) bool {
		return c.classify() != withinTolerance && (c.classify() != withinRounding || !c.isAccurate())
	}
	return slices.ContainsFunc(checks, isFailure) || !slices.ContainsFunc(checks, isUndetermined)
}

// combineChecks returns the most severe judgement of checks, with the measurements of all of them.
func combineChecks(checks []check) (j Judgement) {
	measurements := map[string]Measurement{}
	for _, c := range checks {
		j = j.SelectMoreSevere(c.toJudgement())
		if c.measurementKey != "" {
			measurements[c.measurementKey] = c.toMeasurement()
		}
	}
	j.Measured = measurements
	return j
}

// checkTrivialReply reports whether the trivial reply passes, and whether it passes although it is incorrect.
func (c comparison) checkTrivialReply(ctx context.Context) (isTrivial, isVacuous bool, err error) {
	c.reply = c.buildTrivialReply()
	checks, err := selectOp(c.Query).checkReply(ctx, c)
	isTrivial = !slices.ContainsFunc(checks, func(c check) bool { return c.classify() != withinTolerance })
	isIncorrect := slices.ContainsFunc(checks, func(c check) bool { return c.absError > 2*c.radius })
	return isTrivial, isTrivial && isIncorrect, err
}

// buildTrivialReply returns a reply with only the main field of c.reply: zero values, a zero occupancy,
// or the first available action of each state. The trivial soft policy is uniform.
func (c comparison) buildTrivialReply() reply {
	m := c.Model
	isPolicyOnly := c.claims.Values == mdp.UpToConstant && m.States() == 1 && c.reply.policy != nil // one value has span 0
	for _, field := range []mdp.Field{m.Criterion().GetValueField(), mdp.FieldOccupancy} {
		if actual := c.reply.numericFields[field]; actual != nil && !isPolicyOnly {
			return reply{numericFields: map[mdp.Field][]float64{field: make([]float64, len(actual))}}
		}
	}
	pi := buildTrivialPolicy(m)
	return reply{policy: pi, policies: slices.Repeat([]mdp.Policy{pi}, len(c.reply.policies))}
}

func buildTrivialPolicy(m *mdp.Model) mdp.Policy {
	if m.IsRegularized() {
		return mdp.Uniform(m)
	}
	firstActions := make([]int, m.States())
	for s := range firstActions {
		for !m.Available(s, firstActions[s]) {
			firstActions[s]++
		}
	}
	return mdp.Deterministic(m, firstActions)
}
