package generate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Space is a set of small models, from which the public generators and the theorems draw.
type Space struct {
	mdp.Accepts
	MinStates, MinActions, MaxActions int
}

// NewSpace returns the space of models with up to maxStates states and a discount in [minGamma, maxGamma].
func NewSpace(maxStates int, minGamma, maxGamma float64) Space {
	accepts := mdp.Accepts{GammaMin: minGamma, GammaMax: maxGamma, MaxStates: maxStates, UnavailableActions: true, RepeatedSuccessors: true}
	return Space{Accepts: accepts, MinStates: 1, MinActions: 1, MaxActions: 4}
}

// WithAccepts returns space with the features of accepts, and with its sizes, discounts and class restricted to accepts.
func (space Space) WithAccepts(accepts mdp.Accepts) Space {
	accepts = accepts.WithDefaults()
	if space.Undiscounted == "" || !accepts.Undiscounted.Includes(space.Undiscounted) {
		space.Undiscounted = accepts.Undiscounted
	}
	space.MinStates = min(space.MinStates, accepts.MaxStates)
	space.MaxStates = min(space.MaxStates, accepts.MaxStates)
	space.GammaMin = clampGamma(accepts, space.GammaMin)
	space.GammaMax = clampGamma(accepts, space.GammaMax)
	space.UnavailableActions = accepts.UnavailableActions
	space.RepeatedSuccessors = accepts.RepeatedSuccessors
	space.Rewards = accepts.Rewards
	space.Termination = accepts.Termination
	space.RewardSign = accepts.RewardSign
	space.MaxReward = accepts.MaxReward
	space.Objective = accepts.Objective
	space.restrictTemperatures(accepts)
	if space.Criterion != accepts.Criterion || !accepts.ChainStructure.Includes(space.ChainStructure) {
		space.ChainStructure = accepts.ChainStructure
	}
	space.Periodic = accepts.Periodic && (space.Periodic || space.Criterion != accepts.Criterion)
	space.Criterion = accepts.Criterion
	return space
}

// DrawModel draws a model of space, with terminated outcomes and outcome rewards if space includes them.
func (space Space) DrawModel(d Sampler) *mdp.Model {
	if space.IsRegularized() {
		return space.drawSoftModel(d)
	}
	return selectPlanners(space.Accepts)[0].drawModel(space, d)
}

// drawOutcomes returns m with random terminated outcomes and outcome rewards, as far as space includes them.
// An outcome reward is the reward of an action of the successor.
func (space Space) drawOutcomes(d Sampler, m *mdp.Model) *mdp.Model {
	terminalState := -1
	if space.Termination == mdp.TerminationAbsorbing {
		terminalState = d.drawInt(0, m.States()) // m.States() means none
	}
	return transform.MapRows(&mdp.Query{Model: m}, func(s, _ int, outcomes []mdp.Outcome) []mdp.Outcome {
		if s == terminalState {
			return []mdp.Outcome{{State: s, Prob: 1, Terminated: d.drawBool()}}
		}
		return transform.EditRow(outcomes, func(o *mdp.Outcome) {
			o.Terminated = (o.State == terminalState || space.Termination == mdp.TerminationAny) && d.drawBool()
			if acceptsOutcomeRewards(space.Accepts) && d.drawBool() {
				o.Reward = d.drawElement(listRewards(m, o.State)...)
			}
		})
	}).Model
}

// drawTable draws a short-form model, with a bias toward edge cases.
func (space Space) drawTable(d Sampler) mdp.Table {
	gamma := clampGamma(space.Accepts, d.drawElement(0.9, 0.5, 0.99, 0.75, 0, 0.1, 0.999, 0.95, float64(d.drawInt(1, 99))/100, space.GammaMax))
	stateCount, actionCount := d.drawCount(space.MinStates, space.MaxStates), d.drawCount(space.MinActions, space.MaxActions)
	drawRow, drawReward := d.drawElement(rowSamplers...), d.drawElement(rewardSamplers...)(d)
	t := buildTable(gamma, stateCount, actionCount, func(s, _ int) mdp.Action {
		return mdp.Action{Reward: drawReward(), To: drawRow(d, s, stateCount)}
	})
	space.addEdgeCases(d, t)
	return t
}

// rowSamplers draw the row of an action of state s, in a model with stateCount states.
var rowSamplers = []func(d Sampler, s, stateCount int) []mdp.Transition{
	func(d Sampler, _, stateCount int) []mdp.Transition { // deterministic
		return d.drawRow(xslices.ListIndices(stateCount), 1)
	},
	func(d Sampler, _, stateCount int) []mdp.Transition { // sparse
		return d.drawRow(xslices.ListIndices(stateCount), d.drawInt(1, 3))
	},
	func(d Sampler, _, stateCount int) []mdp.Transition { // dense
		return d.drawRow(xslices.ListIndices(stateCount), stateCount)
	},
	func(d Sampler, s, stateCount int) []mdp.Transition { // periodic
		return d.drawRow(xslices.FilterIndices(stateCount, func(successor int) bool { return stateCount == 1 || successor%2 != s%2 }), d.drawInt(1, 2))
	},
	func(d Sampler, s, stateCount int) []mdp.Transition { // upper triangular
		return d.drawRow(xslices.ListIndices(stateCount)[s:], d.drawInt(1, 2))
	},
	func(d Sampler, s, stateCount int) []mdp.Transition { // two disconnected components
		return d.drawRow(xslices.FilterIndices(stateCount, func(successor int) bool { return successor%2 == s%2 }), d.drawInt(1, 2))
	},
}

// rewardSamplers return a function that draws the rewards of one model.
var rewardSamplers = []func(d Sampler) func() float64{
	func(d Sampler) func() float64 { return d.drawSmallInteger },
	func(d Sampler) func() float64 { return d.NewRand().Float64 },
	func(d Sampler) func() float64 { return func() float64 { return -float64(d.drawInt(1, 9)) } },
	func(d Sampler) func() float64 { return d.NewRand().NormFloat64 },
	func(d Sampler) func() float64 { return func() float64 { return d.drawSmallInteger() * 1e-9 } },
	func(d Sampler) func() float64 { return func() float64 { return d.drawSmallInteger() * 1e9 } },
	func(d Sampler) func() float64 {
		constantReward := float64(d.drawInt(-2, 2))
		return func() float64 { return constantReward }
	},
}

// addEdgeCases adds one kind of edge case to some states of t, or none: unavailable actions (edgeCaseKind 1),
// repeated successors (2), exact ties (3, and 1 as a fallback) or near ties (4, and 2 as a fallback).
func (space Space) addEdgeCases(d Sampler, t mdp.Table) {
	edgeCaseKind := d.drawInt(0, 4)
	for _, actions := range t.States {
		if edgeCaseKind == 0 || !d.drawBool() {
			continue
		}
		sourceAction, targetAction := &actions[d.drawInt(0, len(actions)-1)], &actions[d.drawInt(0, len(actions)-1)]
		switch {
		case edgeCaseKind == 1 && space.UnavailableActions:
			for a := range actions {
				if &actions[a] != sourceAction && d.drawBool() {
					actions[a] = mdp.Action{}
				}
			}
		case edgeCaseKind == 2 && space.RepeatedSuccessors:
			sourceAction.To = append(sourceAction.To, mdp.Transition{State: sourceAction.To[0].State, Prob: 0.75 * sourceAction.To[0].Prob})
			sourceAction.To[0].Prob *= 0.25
		case edgeCaseKind%2 == 1:
			*targetAction = cloneAction(*sourceAction)
		case math.Abs(sourceAction.Reward) > 1e-3:
			*targetAction = mdp.Action{Reward: sourceAction.Reward * (1 + d.drawElement(1e-6, -1e-6, 1e-9, -1e-9)), To: slices.Clone(sourceAction.To)}
		}
	}
}
