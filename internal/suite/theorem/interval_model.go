package theorem

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// An intervalModel is an MDP in interval arithmetic. Its methods are the definitions in which the
// theorems are stated.
type intervalModel struct {
	gamma, oneMinusGamma    interval
	stateCount, actionCount int
	pairs                   []stateAction // the available state-action pairs

	floatModel *mdp.Model // cached by toFloatModel
}

// A stateAction is an available state-action pair, with its reward and transitions.
type stateAction struct {
	state, action int
	reward        interval
	successors    []int
	probabilities vector
}

// mapPairs returns a model of size stateCount × actionCount in which each pair of m is replaced by
// the pairs that transformPair returns for it.
func (m *intervalModel) mapPairs(stateCount, actionCount int, transformPair func(i int, pair stateAction) []stateAction) *intervalModel {
	mappedModel := &intervalModel{gamma: m.gamma, oneMinusGamma: m.oneMinusGamma, stateCount: stateCount, actionCount: actionCount}
	for i, pair := range m.pairs {
		mappedModel.pairs = append(mappedModel.pairs, transformPair(i, pair)...)
	}
	return mappedModel
}

func (m *intervalModel) withRewards(r vector) *intervalModel {
	return m.mapPairs(m.stateCount, m.actionCount, func(i int, pair stateAction) []stateAction {
		pair.reward = r[i]
		return []stateAction{pair}
	})
}

func (m *intervalModel) listRewards() vector {
	return xslices.Map(m.pairs, func(pair stateAction) interval { return pair.reward })
}

// broadcastToPairs returns the vector whose entry for the pair (s,a) is v[s].
func (m *intervalModel) broadcastToPairs(v vector) vector {
	return xslices.Map(m.pairs, func(pair stateAction) interval { return v[pair.state] })
}

// reduceOverActions returns, for each state, the reduction by op of the entries of x for its
// actions.
func (m *intervalModel) reduceOverActions(x vector, op func(x, y interval) interval) vector {
	v, isInitialized := make(vector, m.stateCount), make([]bool, m.stateCount)
	for i, pair := range m.pairs {
		if isInitialized[pair.state] {
			v[pair.state] = op(v[pair.state], x[i])
		} else {
			v[pair.state] = x[i]
		}
		isInitialized[pair.state] = true
	}
	return v
}

// sumOverActions returns Σ_a x(s,a).
func (m *intervalModel) sumOverActions(x vector) vector { return m.reduceOverActions(x, interval.add) }

// maximiseOverActions returns max_a q(s,a).
func (m *intervalModel) maximiseOverActions(q vector) vector {
	return m.reduceOverActions(q, interval.max)
}

// averageOverActions returns Σ_a π(a|s) q(s,a).
func (m *intervalModel) averageOverActions(pi, q vector) vector { return m.sumOverActions(pi.mul(q)) }

// computeExpectation returns Pv.
func (m *intervalModel) computeExpectation(v vector) vector {
	return xslices.Map(m.pairs, func(pair stateAction) interval {
		return pair.probabilities.dot(xslices.Map(pair.successors, func(s int) interval { return v[s] }))
	})
}

// computeLookahead returns r + γPv.
func (m *intervalModel) computeLookahead(v vector) vector {
	return m.listRewards().add(m.computeExpectation(v).mulScalar(m.gamma))
}

// applyFlowOperator returns (1−γ)ρ(s) + γ Σ P(s|x,a) d(x,a), where ρ is startDistribution.
func (m *intervalModel) applyFlowOperator(d, startDistribution vector) vector {
	inflow := startDistribution.mulScalar(m.oneMinusGamma)
	for i, pair := range m.pairs {
		discountedMass := m.gamma.mul(d[i])
		for k, s := range pair.successors {
			inflow[s] = inflow[s].add(discountedMass.mul(pair.probabilities[k]))
		}
	}
	return inflow
}

// sumDiscountedSeries returns Σ γ^t x = x/(1−γ).
func (m *intervalModel) sumDiscountedSeries(x interval) interval { return x.div(m.oneMinusGamma) }

// applyDiscount returns γ^stepCount · x.
func (m *intervalModel) applyDiscount(x interval, stepCount int) interval {
	for range stepCount {
		x = x.mul(m.gamma)
	}
	return x
}

// toPolicyVector returns the deterministic policy that selects actions[s] in state s.
func (m *intervalModel) toPolicyVector(actions []int) vector {
	return xslices.Map(m.pairs, func(pair stateAction) interval {
		if actions[pair.state] == pair.action {
			return newInteger(1)
		}
		return interval{}
	})
}

// selectActions returns, for each state s, the last action whose pair index satisfies isEligible,
// or defaultActions[s] if there is none.
func (m *intervalModel) selectActions(defaultActions []int, isEligible func(i int) bool) []int {
	actions := slices.Clone(defaultActions)
	for i, pair := range m.pairs {
		if isEligible(i) {
			actions[pair.state] = pair.action
		}
	}
	return actions
}

// selectLastActions returns the last available action of each state.
func (m *intervalModel) selectLastActions() []int {
	return m.selectActions(make([]int, m.stateCount), func(int) bool { return true })
}

// toPairEntries returns the entries of the states × actions matrix at the available pairs of m.
func toPairEntries[T any](m *intervalModel, matrix [][]T) []T {
	return xslices.Map(m.pairs, func(pair stateAction) T { return matrix[pair.state][pair.action] })
}

// toMatrix is the inverse of toPairEntries, with fillValue for unavailable actions. It returns nil
// if entries is empty.
func toMatrix[T any](m *intervalModel, entries []T, fillValue T) [][]T {
	if len(entries) == 0 {
		return nil
	}
	matrix := slices.Collect(slices.Chunk(slices.Repeat([]T{fillValue}, m.stateCount*m.actionCount), m.actionCount))
	for i, pair := range m.pairs {
		matrix[pair.state][pair.action] = entries[i]
	}
	return matrix
}

func (m *intervalModel) toFloatModel() *mdp.Model {
	if m.floatModel == nil {
		m.floatModel = mdp.Table{Gamma: m.gamma.toMidRadius().mid, States: toMatrix(m, xslices.Map(m.pairs, func(pair stateAction) mdp.Action {
			action := mdp.Action{Reward: pair.reward.toMidRadius().mid}
			for k, prob := range pair.probabilities.toMidpoints() {
				action.To = append(action.To, mdp.Transition{State: pair.successors[k], Prob: prob})
			}
			return action
		}), mdp.Action{})}.MustModel()
	}
	return m.floatModel
}

func (m *intervalModel) toFloatMatrix(x vector) [][]float64 { return toMatrix(m, x.toMidpoints(), 0) }
