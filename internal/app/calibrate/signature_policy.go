package calibrate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/failure/claimfit"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// checkPolicySupport requires a policy on an acyclic model to be uniform over near-optimal actions.
// Unequal weights show that the solver distinguishes the actions, so they are not tied.
func (t *signatureTest) checkPolicySupport(o observation) *violation {
	if o.policy == nil {
		return nil
	}
	model := o.Query.Model
	q := reference.Q(model, reference.Max(reference.Q(model, make([]float64, model.States()))))[:o.stateCount]
	optimalValues := xslices.PadWithZeros(reference.Max(q), model.States())
	bounds, maxGap := t.computeRoundingBounds(o, optimalValues), claimfit.ComputeMaxError(1, certificate.ComputeMaxNorm(optimalValues))
	if model.Gamma() > 0.9 && model.Criterion().IsContraction() && model.Stats().HasTermination {
		maxGap = math.Inf(1) // initial values may not have decayed, and terminated outcomes do not depend on them
	}
	for state, policyValue := range reference.Mean(o.policy, q) {
		weights, gap := o.policy[state], optimalValues[state]-policyValue
		isUniform := !slices.ContainsFunc(weights, func(weight float64) bool { return weight > 0 && weight < 0.99*slices.Max(weights) })
		if gap > 4*maxGap || !isUniform && gap > bounds[state] {
			return o.newViolation("policy", gap, "on a model that two sweeps solve exactly, the policy has a suboptimality gap of %.3g at state %d, on actions that are not tied", gap, state)
		}
	}
	return nil
}

// gapRatio is the factor between successive gaps of a choiceTest.
const gapRatio = 3

// A choiceTest compares pairs of actions at one discount and one signed reward scale. A tie tolerance
// depends only on their Q-values. So a solver that does not resolve a gap between two forms of action,
// but always resolves a smaller gap between other forms, has computed incorrect Q-values.
type choiceTest struct {
	*signatureTest
	gamma, scale            float64
	maxRootCount            int
	hasSelectedSuboptimalAt [2]bool // whether a suboptimal action was selected at action index 0, and at action index 1
}

func (t *signatureTest) listPolicyChecks() (checks []checkFunc) {
	for _, c := range []choiceTest{
		{gamma: 0.9, scale: 1}, {gamma: 0.9, scale: -1}, {gamma: 0.5772, scale: 1}, {gamma: 0.999, scale: 1}, {gamma: 1, scale: -1},
		{gamma: 0.9, scale: 10}, {gamma: 0.9, scale: 1e3}, {gamma: 0.9, scale: -1e3}, {gamma: 0.9, scale: 1e5}, {gamma: 0.9, scale: 1, maxRootCount: 40},
	} {
		c.signatureTest = t
		c.gamma = clampGamma(t.accepts, c.gamma)
		c.scale = t.clampSign(math.Copysign(min(math.Abs(c.scale), getMaxReward(t.accepts)/10), c.scale))
		if c.gamma >= minTwoStepGamma {
			checks = append(checks, c.checkGapResolution)
		}
	}
	return checks
}

// checkGapResolution finds the maximum unresolved gap, and requires a smaller gap between the control forms to be unresolved too.
func (c *choiceTest) checkGapResolution() *violation {
	const (
		controlRatio   = 3 // a tolerance that is relative to the largest value varies between forms by a smaller factor
		repeatCount    = 16
		maxFloat32Gap  = 1e-6 // float32 may not resolve a smaller gap, and a policy does not show the precision
		float64OnlyGap = 4e-9 // only float64 resolves this gap
	)
	suboptimalChoice, unresolvedGap := c.findMaxUnresolvedGap()
	if v := c.checkRandomChoices(unresolvedGap * gapRatio); v != nil || suboptimalChoice == nil {
		return v
	}
	controlGap := unresolvedGap / controlRatio
	if unresolvedGap < maxFloat32Gap {
		controlGap = float64OnlyGap
	}
	// The controls have equal immediate rewards, since policy iteration may start from the greedy policy.
	// They are repeated, since ties may be broken at random.
	for _, controlForm := range []actionForm{buildBaseBranches, buildAmplifiedBranches} {
		if v, ok := c.compareActionsRepeatedly(buildBaseBranches, controlForm, controlGap, repeatCount); ok && v == nil {
			suboptimalChoice.reason += ", although the solver resolves smaller gaps"
			return suboptimalChoice
		}
	}
	return c.checkRewardNoise(unresolvedGap * (gapRatio + 1))
}

// checkRewardNoise distinguishes noisy rewards from random tie-breaking, for a solver that returns no values.
// gap exceeds its tie tolerance. A self-loop multiplies noise by 1/(1−γ), and does not change the tolerance.
func (c *choiceTest) checkRewardNoise(gap float64) *violation {
	const repeatCount, maxGamma, minScale = 48, 0.9, 10 // above maxGamma or below minScale, self-loops may not converge
	if c.claims.Values != mdp.None || c.gamma > maxGamma || math.Abs(c.scale) < minScale {
		return nil
	}
	c.hasSelectedSuboptimalAt = [2]bool{}
	for range repeatCount / 4 {
		c.compareActions(buildBaseBranches, buildBaseBranches, gap/100)
	}
	if !c.hasSelectedSuboptimalAt[0] || !c.hasSelectedSuboptimalAt[1] { // the solver breaks ties by index
		return nil
	}
	v, _ := c.compareActionsRepeatedly(buildSelfLoopBranches, buildSelfLoopBranches, gap, repeatCount)
	if v != nil {
		v.reason += ", and the error grows with the number of summed rewards"
	}
	return v
}

// findMaxUnresolvedGap increases the gap from the rounding bound until every form is resolved. unresolvedGap is relative to c.scale.
func (c *choiceTest) findMaxUnresolvedGap() (suboptimalChoice *violation, unresolvedGap float64) {
	const maxGap = 0.2
	magnitude := math.Abs(c.scale)
	for gap := c.precision.computeResidualBound(magnitude, 2*magnitude, 2) / magnitude; gap < maxGap; gap *= gapRatio {
		v := c.findUnresolvedPair(gap)
		if v == nil {
			break
		}
		suboptimalChoice, unresolvedGap = v, gap
	}
	return suboptimalChoice, unresolvedGap
}

// measureUnresolvedGap returns the maximum difference in Q-values that the solver does not resolve on rewards near scale.
func (t *signatureTest) measureUnresolvedGap(scale float64) float64 {
	c := choiceTest{signatureTest: t, gamma: clampGamma(t.accepts, 0.9), scale: t.clampSign(scale)}
	if c.gamma < minTwoStepGamma {
		return 0
	}
	_, unresolvedGap := c.findMaxUnresolvedGap()
	return unresolvedGap * scale
}

// findUnresolvedPair compares each form with the base form at gap, and returns the first suboptimal choice, or nil.
func (c *choiceTest) findUnresolvedPair(gap float64) *violation {
	for _, form := range listActionForms(c.accepts) {
		for _, pair := range [][2]actionForm{{buildBaseBranches, form}, {form, buildBaseBranches}} {
			if v, _ := c.compareActions(pair[0], pair[1], gap); v != nil {
				return v
			}
		}
	}
	return nil
}

// compareActionsRepeatedly calls compareActions up to repeatCount times, until a violation or an unanswered query.
func (c *choiceTest) compareActionsRepeatedly(baseForm, gapForm actionForm, gap float64, repeatCount int) (v *violation, ok bool) {
	for range repeatCount {
		if v, ok = c.compareActions(baseForm, gapForm, gap); v != nil || !ok {
			break
		}
	}
	return v, ok
}

// compareActions sends actions of baseForm and gapForm in both orders, with the Q-values baseQ × c.scale and
// (baseQ + gap) × c.scale. It returns a violation if the suboptimal action is selected. ok is false if there is no answer.
func (c *choiceTest) compareActions(baseForm, gapForm actionForm, gap float64) (v *violation, ok bool) {
	branches := [2][]branch{baseForm(baseQ, c.gamma), gapForm(baseQ+gap, c.gamma)}
	leafCount := len(branches[0]) + len(branches[1])
	rootCount := max(2, min(max(c.maxRootCount, 2+c.rng.IntN(4)), c.accepts.MaxStates-leafCount-1))
	o, ok := c.sendModel(c.buildChoiceModel(branches, rootCount))
	if !ok || o.policy == nil {
		return nil, false
	}
	absGap := gap * math.Abs(c.scale)
	if o.values != nil && math.Abs(o.values[o.stateCount-1]) > absGap/2 && slices.ContainsFunc(slices.Concat(branches[:]...), func(b branch) bool { return b.terminates }) {
		return nil, true // the initial values have not decayed, and only the non-terminating action depends on them
	}
	for root := range rootCount {
		suboptimalIndex := root % 2
		if c.scale < 0 {
			suboptimalIndex = 1 - suboptimalIndex
		}
		if weight := o.policy[root][suboptimalIndex]; weight > 0.25 {
			c.hasSelectedSuboptimalAt[suboptimalIndex] = true
			v = o.newViolation("policy", weight*absGap, "the policy has a suboptimality gap of %.3g at state %d", absGap, root)
		}
	}
	return v, true
}

// buildChoiceModel lists the roots, the leaves and the absorbing state in that order, so that in-place
// sweeps treat all leaves identically. Even roots have branches[0] as action 0, and odd roots as action 1.
func (c *choiceTest) buildChoiceModel(branches [2][]branch, rootCount int) mdp.Table {
	leafOrder := c.rng.Perm(len(branches[0]) + len(branches[1]))
	terminalState := rootCount + len(leafOrder)
	table, setsTerminated := c.newTable(c.gamma, terminalState+1), c.accepts.Termination != mdp.TerminationNone
	table.States[terminalState] = repeatAction(newAction(0, terminalState, setsTerminated), 2)
	var actions [2]mdp.Action
	for i := range actions {
		for _, b := range branches[i] {
			leaf, value := rootCount+leafOrder[0], b.leafValue*c.scale
			leafOrder = leafOrder[1:]
			table.States[leaf] = repeatAction(newAction(value, terminalState, setsTerminated), 2)
			switch {
			case b.hasSelfLoop:
				table.States[leaf] = repeatAction(newAction(value*(1-c.gamma), leaf, false), 2)
			case b.hasUniqueAction:
				table.States[leaf][1] = newAction(value-0.9*math.Abs(value), terminalState, setsTerminated)
			case b.terminates:
				leaf = terminalState
			}
			actions[i].Outcomes = append(actions[i].Outcomes, mdp.Outcome{State: leaf, Prob: b.probability, Reward: b.reward * c.scale, Terminated: b.terminates})
		}
	}
	for root := range rootCount {
		table.States[root] = []mdp.Action{actions[root%2], actions[1-root%2]}
	}
	return table
}
