package theorem

import (
	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// toDistribution converts probabilities to intervals and normalises the sum to 1. Zero entries stay exact.
func (impl *implementation) toDistribution(probabilities []float64) vector {
	weights := vector(xslices.Map(probabilities, impl.parseDecimal))
	sum := weights.sum()
	for i, probability := range probabilities {
		weights[i] = weights[i].div(sum)
		if probability == 0 {
			weights[i] = interval{}
		}
	}
	return weights
}

// convertPolicy converts pi to a vector indexed by the pairs of m.
func (impl *implementation) convertPolicy(m *intervalModel, pi mdp.Policy) vector {
	return toPairEntries(m, xslices.Map(pi, func(row []float64) []interval { return impl.toDistribution(row) }))
}

// toIntervalModel converts model to the arithmetic of impl.
func (impl *implementation) toIntervalModel(model *mdp.Model) *intervalModel {
	m := &intervalModel{gamma: impl.parseDecimal(model.Gamma()), stateCount: model.States(), actionCount: model.Actions(), floatModel: model}
	m.oneMinusGamma = newInteger(1).sub(m.gamma)
	if m.oneMinusGamma.exactValue == nil {
		m.oneMinusGamma = newInterval(certificate.ComputeOneMinusGamma(model), 0)
	}
	for state := range m.stateCount {
		for action := range m.actionCount {
			if successorIndices, probabilities := model.Row(state, action); len(successorIndices) > 0 {
				successors := xslices.Map(successorIndices, func(s int32) int { return int(s) })
				m.pairs = append(m.pairs, stateAction{state, action, impl.parseDecimal(model.Reward(state, action)), successors, impl.toDistribution(probabilities)})
			}
		}
	}
	return m
}
