package modelfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/jsonnum"
	"github.com/mdpconform/mdpconform/mdp"
)

// buildModel expands the rules of p. For a POMDP, the result is the underlying MDP.
func (p *cassandraParser) buildModel() (*parsedModel, error) {
	if p.states.elementCount == 0 || p.actions.elementCount == 0 {
		return nil, errors.New(`the file has no "states:" or no "actions:"`)
	}
	m := &parsedModel{
		Gamma: p.gamma.Float, Fractions: mdp.Fractions{Gamma: p.gamma.Fraction}, States: p.states.elementCount, Actions: p.actions.elementCount,
		Start: p.listStartProbabilities(), StateNames: p.states.names, ActionNames: p.actions.names, NegatedCosts: p.hasCosts,
	}
	if err := p.reserveCapacity(m); err != nil {
		return nil, err
	}
	if p.observations.elementCount > 0 {
		m.addNote("The file is a POMDP. The model is its underlying fully observable MDP.")
	}
	return m, m.buildRows(p.listOutcomes)
}

// reserveCapacity bounds the size of the expanded rules, and preallocates m.
func (p *cassandraParser) reserveCapacity(m *parsedModel) error {
	if err := mdp.CheckSize(m.States, m.Actions); err != nil {
		return err
	}
	cellCount := p.transitionRules.ruleCount
	if p.rewardRules.hasObservationRules() {
		const maxProbabilityCount = 500e6
		if probabilityCount := p.observationRules.boundNonzeroCount(m.Actions, m.States, p.observations.elementCount); probabilityCount > maxProbabilityCount {
			return fmt.Errorf(`the "O:" entries expand to %.3g probabilities, which exceeds the limit of %.3g`, probabilityCount, maxProbabilityCount)
		}
		cellCount += 2 * p.observations.elementCount // one observation row, as cells and as outcomes
	}
	transitionCount := p.transitionRules.boundNonzeroCount(m.Actions, m.States, m.States)
	rowCount := min(float64(m.States*m.Actions), transitionCount) // buildRows fails at the first empty row
	return m.reserveCapacity(int(rowCount), transitionCount, bytesPerCellRule*float64(cellCount))
}

// listOutcomes is the callback of [parsedModel.buildRows]. It never returns nil, because every action is available in this format.
func (p *cassandraParser) listOutcomes(state, action int, buffer []outcome) (outcomes []outcome, err error) {
	outcomes = p.transitionRules.appendOutcomes(buffer, int32(action), int32(state), p.states.elementCount)
	for i := 0; i < len(outcomes) && err == nil; i++ {
		outcomes[i].reward, err = p.computeReward(int32(action), int32(state), outcomes[i].next)
		if p.hasCosts {
			outcomes[i].reward = outcomes[i].reward.NegateNumber()
		}
	}
	return outcomes, err
}

// computeReward returns the reward of a transition. If a reward rule depends on the observation, the result is the expectation over observations.
func (p *cassandraParser) computeReward(action, state, next int32) (number, error) {
	if !p.rewardRules.hasObservationRules() {
		return p.rewardRules.findReward([4]int32{action, state, next, wildcardIndex}), nil
	}
	observations, probabilitySum := p.observationRules.appendOutcomes(nil, action, next, p.observations.elementCount), 0.0
	for i, observation := range observations {
		observations[i].reward = p.rewardRules.findReward([4]int32{action, state, next, observation.next})
		probabilitySum += observation.probability.Float
	}
	const sumTolerance = 1.0001e-5
	if math.Abs(probabilitySum-1) > sumTolerance {
		return number{}, fmt.Errorf("action %s, next state %s: the observation probabilities sum to %.12g, not 1",
			getNameOrIndex(p.actions.names, int(action)), getNameOrIndex(p.states.names, int(next)), probabilitySum)
	}
	return computeExpectedReward(observations), nil
}

// computeExpectedReward returns the exact probability-weighted mean reward of outcomes, which must not be empty.
func computeExpectedReward(outcomes []outcome) number {
	if !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.reward != outcomes[0].reward }) {
		return outcomes[0].reward
	}
	outcomeCounts := map[outcome]int64{} // wildcards produce many equal terms
	for _, o := range outcomes {
		outcomeCounts[outcome{probability: o.probability, reward: o.reward}]++
	}
	weightedSum, totalWeight := new(big.Rat), new(big.Rat)
	for o, outcomeCount := range outcomeCounts {
		weight := new(big.Rat).Mul(o.probability.ToRational(), big.NewRat(outcomeCount, 1))
		totalWeight.Add(totalWeight, weight)
		weightedSum.Add(weightedSum, weight.Mul(weight, o.reward.ToRational()))
	}
	return jsonnum.NewNumber(weightedSum.Quo(weightedSum, totalWeight))
}
