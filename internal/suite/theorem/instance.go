package theorem

import (
	"fmt"

	"github.com/mdpconform/mdpconform/internal/suite/feasibility"
	"github.com/mdpconform/mdpconform/internal/suite/generate"
	"github.com/mdpconform/mdpconform/mdp"
)

// An instance holds values for the universally quantified variables of a theorem.
type instance struct {
	model                                      *mdp.Model
	policy, secondPolicy                       mdp.Policy
	startDistribution, secondStartDistribution []float64 // two distributions over the states
	u, v                                       []float64
	seed                                       uint64 // seeds the additional random draws of a theorem
}

func (inst instance) GoString() string {
	model, _ := inst.model.MarshalJSON() // a valid model always marshals
	return fmt.Sprintf("model %s, policies %v and %v, starts %v and %v, vectors %v and %v", model, inst.policy, inst.secondPolicy, inst.startDistribution, inst.secondStartDistribution, inst.u, inst.v)
}

// newInstanceGenerator returns a function that draws instances with γ ≤ maxGamma for a solver with
// contract c.
func (th theorem) newInstanceGenerator(c mdp.Contract, maxGamma float64) func(generate.Sampler) instance {
	space := generate.NewSpace(th.maxStateCount, 0, min(maxGamma, th.maxGamma)).WithAccepts(c.Accepts)
	space.MaxActions = 3
	// The theorems are stated for rows that sum to 1, and for rewards on actions.
	space.Termination = mdp.TerminationNone
	if space.Rewards == mdp.RewardsOnTransitions {
		space.Rewards = mdp.RewardsOnActions
	}
	return func(d generate.Sampler) instance {
		q := &mdp.Query{Model: space.DrawModel(d)}
		for _, q.Op = range c.Ops {
			q = feasibility.ScaleRewards(q, c)
		}
		// Scaling up for the print error of one op may have exceeded the precision limit of
		// another op.
		for _, q.Op = range c.Ops {
			claims := c.GetClaims(q.Op)
			claims.PrintError = 0
			q = feasibility.ScaleRewards(q, mdp.Contract{Claims: claims})
		}
		model, allowStochastic := q.Model, c.Accepts.StochasticPolicies
		return instance{
			model:  model,
			policy: d.DrawPolicy(model, allowStochastic), secondPolicy: d.DrawPolicy(model, allowStochastic),
			startDistribution: d.DrawStartDistribution(model), secondStartDistribution: d.DrawStartDistribution(model),
			u: d.DrawValues(model), v: d.DrawValues(model),
			seed: d.NewRand().Uint64(),
		}
	}
}
