package rational

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/padic"
	"github.com/mdpconform/mdpconform/mdp"
)

// NewModel returns the rational model that m denotes.
func NewModel(m *mdp.Model) *Model {
	p := m.Sparse()
	model := &Model{Criterion: p.Criterion, Gamma: selectRational(p.Gamma, p.Fractions.Gamma), MustEnd: p.Objective == mdp.MustEnd, States: make([][]Action, p.States)}
	for s := range model.States {
		model.States[s] = make([]Action, p.Actions)
		for a := range model.States[s] {
			if m.Available(s, a) {
				model.States[s][a] = NewAction(&p, s*p.Actions+a)
			}
		}
	}
	return model
}

// selectRational returns a copy of fraction, or the shortest decimal of x if fraction is nil.
func selectRational(x float64, fraction *big.Rat) *big.Rat {
	if fraction != nil {
		return new(big.Rat).Set(fraction)
	}
	return ToDecimal(x)
}

// NewAction returns the rational form of row of p, which must be available.
func NewAction(p *mdp.Sparse, row int) Action {
	from, to := int(p.RowStart[row]), int(p.RowStart[row+1])
	action := Action{Next: xslices.Map(p.Next[from:to], func(s int32) int { return int(s) })}
	if p.Fractions.Prob == nil {
		action.Weight = computeDecimalWeights(p.UnscaledProb()[from:to])
	} else {
		action.Weight = computeRationalWeights(p.UnscaledProb()[from:to], p.Fractions.Prob[from:to])
	}
	if p.OutcomeReward == nil {
		action.Reward = ToDecimal(p.Reward[row])
	} else {
		action.Reward = new(big.Rat)
		for i, weight := range action.Weight {
			term := selectRational(p.OutcomeReward[from+i], xslices.GetOrZero(p.Fractions.Reward, from+i))
			action.Reward.Add(action.Reward, term.Mul(term, new(big.Rat).SetInt(weight)))
		}
		action.Reward.Quo(action.Reward, new(big.Rat).SetInt(action.SumWeights()))
	}
	for i, weight := range action.Weight {
		if xslices.GetOrZero(p.Terminated, from+i) {
			action.TerminationWeight = new(big.Int).Add(cmp.Or(action.TerminationWeight, new(big.Int)), weight)
			action.Weight[i] = new(big.Int)
		}
	}
	return action
}

// computeRationalWeights returns integers proportional to fractions, using the shortest decimal of prob[i]
// where fractions[i] is nil.
func computeRationalWeights(prob []float64, fractions []*big.Rat) []*big.Int {
	probabilities := make([]*big.Rat, len(prob))
	for i := range probabilities {
		probabilities[i] = selectRational(prob[i], fractions[i])
	}
	weights, _ := padic.ToCommonDenominator(probabilities)
	return weights
}

// ToFloatModel returns m with each parameter rounded to float64.
func (m *Model) ToFloatModel() (*mdp.Model, error) {
	table := mdp.Table{Criterion: m.Criterion, Gamma: toFloat(m.Gamma), States: make([][]mdp.Action, len(m.States))}
	for s, actions := range m.States {
		table.States[s] = make([]mdp.Action, len(actions))
		for a, action := range actions {
			if action.IsAvailable() {
				table.States[s][a].Outcomes = action.ToOutcomes()
			}
		}
	}
	if m.MustEnd {
		table.Objective = mdp.MustEnd
	}
	return table.Model()
}

// ToOutcomes returns one float64 outcome for each successor of a, followed by a terminated outcome if
// a has a termination weight.
func (a Action) ToOutcomes() (outcomes []mdp.Outcome) {
	reward, totalWeight := toFloat(a.Reward), new(big.Float).SetInt(a.SumWeights())
	toProbability := func(weight *big.Int) float64 {
		p, _ := new(big.Float).SetPrec(53).Quo(new(big.Float).SetInt(weight), totalWeight).Float64()
		return p
	}
	for i, successor := range a.Next {
		outcomes = append(outcomes, mdp.Outcome{State: successor, Prob: toProbability(a.Weight[i]), Reward: reward})
	}
	if a.TerminationWeight != nil {
		outcomes = append(outcomes, mdp.Outcome{Prob: toProbability(a.TerminationWeight), Reward: reward, Terminated: true})
	}
	return outcomes
}

// NewDistribution returns the shortest decimals of prob divided by their exact sum.
func NewDistribution(prob []float64) []*big.Rat { return normalizeWeights(computeDecimalWeights(prob)) }

// normalizeWeights returns weights divided by their sum, in lowest terms.
func normalizeWeights(weights []*big.Int) []*big.Rat {
	return padic.ReduceFractions(weights, Action{Weight: weights}.SumWeights())
}

// NewPolicy applies [NewDistribution] to each row of pi. It returns nil if pi is nil.
func NewPolicy(pi mdp.Policy) Matrix {
	if pi == nil {
		return nil
	}
	return xslices.Map(pi, NewDistribution)
}

// NewQueryPolicy is [NewPolicy] for q.Policy, but uses the probabilities before normalization, and the entries of
// q.PolicyFractions where they are present.
func NewQueryPolicy(q *mdp.Query) Matrix {
	pi := NewPolicy(q.Policy)
	for s := range pi {
		inputProb, inputFractions := q.UnscaledPolicyRow(s), xslices.GetOrZero(q.PolicyFractions, s)
		if inputFractions == nil && slices.Equal(inputProb, q.Policy[s]) {
			continue
		}
		fractions := make([]*big.Rat, len(inputProb))
		for a, p := range inputProb {
			if f := xslices.GetOrZero(inputFractions, a); f != nil && toFloat(f) == p { // false if q.Policy was replaced
				fractions[a] = f
			}
		}
		pi[s] = normalizeWeights(computeRationalWeights(inputProb, fractions))
	}
	return pi
}

// ToFloats rounds each entry of v to the nearest float64.
func ToFloats(v []*big.Rat) []float64 { return xslices.Map(v, toFloat) }

func toFloat(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}
