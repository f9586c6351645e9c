package diagnose

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// DescribeAnswer returns a message that states which Bellman equations the answer of failure violates and satisfies,
// or "" if it has no finite values of a fixed point.
func DescribeAnswer(ctx context.Context, failure Exchange, claims mdp.Claims) string {
	o := newObservation(ctx, failure, claims, nil)
	if o.values == nil || o.Measured == nil || o.isMalformed() || !o.Query.Op.IsIterative() {
		return ""
	}
	m, equationName := o.Query.Model, "Bellman optimality equation"
	if o.Query.Policy != nil {
		equationName = "policy's Bellman equation"
	}
	if m.IsRegularized() {
		equationName = strings.Replace(equationName, "Bellman", "soft Bellman", 1)
	}
	residuals := xslices.Map(o.computeResiduals(o.operator, o.Query.Policy), math.Abs)
	worstState := floats.MaxIdx(residuals)
	message := fmt.Sprintf("The values violate the %s by %.3g in state %s", equationName, residuals[worstState], m.StateName(worstState))
	switch {
	case residuals[worstState] <= o.roundingBound:
		message = "The values satisfy the " + equationName
	case !o.hasIncorrectValues():
		message = "The values satisfy their claim"
	case o.policy != nil && o.computeResidual(o.operator, o.policy) <= o.roundingBound:
		message += ", but satisfy that of the returned policy"
	}
	switch gap, state := o.computeGreedyGap(); {
	case o.policy == nil || m.Actions() == 1:
		return message + "."
	case m.IsRegularized() && gap > o.roundingBound:
		return fmt.Sprintf("%s. The policy is not the softmax of their action values: in state %s its one-step gap is %.3g.", message, m.StateName(state), gap)
	case m.IsRegularized():
		return message + ". The policy is the softmax of their action values."
	case gap > o.roundingBound:
		return fmt.Sprintf("%s. The policy is not greedy on them: in state %s another action is better by %.3g.", message, m.StateName(state), gap)
	}
	return message + ". The policy is greedy on them."
}
