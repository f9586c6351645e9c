package soft

import (
	"math/big"

	"github.com/mdpconform/mdpconform/internal/numeric/rational"
	"github.com/mdpconform/mdpconform/mdp"
)

// guardBitCount is the logarithm of a bound on the error of a residual, in roundoffs of ‖v‖ + max|r| + τ.
const guardBitCount = 48

// A preciseEquation is the soft Bellman equation of a rational model, with each parameter rounded to the precision of series.
type preciseEquation struct {
	series
	temperature *big.Float
	states      []preciseState
	rewardScale *big.Float // max|r| + τ
}

// A preciseState holds the available actions of a state, or those to which a given policy assigns a positive probability.
type preciseState struct {
	actions []preciseAction
	offset  *big.Float // the part of the regularization term that does not depend on the values
}

type preciseAction struct {
	index          int
	reward         *big.Float
	next           []int
	discountedProb []*big.Float // γ times the continuation probability of each entry
	policyProb     *big.Float   // nil in the optimality equation
}

// newPreciseEquation returns the evaluation equation of pi in m, or the optimality equation if pi is nil.
func newPreciseEquation(m *mdp.Model, pi rational.Matrix, precision uint) *preciseEquation {
	exactModel, e := rational.NewModel(m), &preciseEquation{series: series{precision: precision}, states: make([]preciseState, m.States())}
	e.temperature, e.rewardScale = e.newFloat().SetRat(rational.ToDecimal(m.Temperature())), e.newFloat()
	gamma := e.newFloat().SetRat(exactModel.Gamma)
	for s, actions := range exactModel.States {
		state, availableCount := preciseState{offset: e.newFloat()}, 0.0
		for a, exactAction := range actions {
			if !exactAction.IsAvailable() {
				continue
			}
			availableCount++
			if pi != nil && pi[s][a].Sign() == 0 {
				continue
			}
			action := e.roundAction(a, exactAction, gamma)
			if pi != nil {
				action.policyProb = e.newFloat().SetRat(pi[s][a])
			}
			if pi != nil && !e.isNegligible(action.policyProb) { // a fraction can be below the domain of computeLog
				state.offset.Sub(state.offset, e.newFloat().Mul(action.policyProb, e.computeLog(action.policyProb)))
			}
			updateMaxNorm(e.rewardScale, action.reward)
			state.actions = append(state.actions, action)
		}
		if m.Regularizer() == mdp.RegularizerKLUniform {
			state.offset.Sub(state.offset, e.computeLog(big.NewFloat(availableCount)))
		}
		state.offset.Mul(state.offset, e.temperature)
		e.states[s] = state
	}
	e.rewardScale.Add(e.rewardScale, e.temperature)
	return e
}

// roundAction returns exactAction, which has index, at the precision of e.
func (e *preciseEquation) roundAction(index int, exactAction rational.Action, gamma *big.Float) preciseAction {
	action := preciseAction{index: index, reward: e.newFloat().SetRat(exactAction.Reward), next: exactAction.Next}
	scale := e.newFloat().SetInt(exactAction.SumWeights())
	scale.Quo(gamma, scale)
	for _, weight := range exactAction.Weight {
		prob := e.newFloat().SetInt(weight)
		action.discountedProb = append(action.discountedProb, prob.Mul(prob, scale))
	}
	return action
}

// updateMaxNorm sets norm to max(norm, |x|). norm must have at least the precision of x.
func updateMaxNorm(norm, x *big.Float) {
	if magnitude := new(big.Float).Abs(x); magnitude.Cmp(norm) > 0 {
		norm.Set(magnitude)
	}
}

// computeResidual returns Tv − v, and a bound on the exact residual's maximum norm. It sets pi to the given policy
// or the softmax policy of v, rounded to float64.
func (e *preciseEquation) computeResidual(v []big.Float, pi mdp.Policy) (residual []big.Float, normBound *big.Float) {
	residual, normBound = make([]big.Float, len(v)), e.newFloat()
	roundingError := e.newFloat()
	for s, state := range e.states {
		backup := e.computeBackup(state.actions, v, pi[s])
		residual[s].Sub(backup.Add(backup, state.offset), &v[s])
		updateMaxNorm(normBound, &residual[s])
		updateMaxNorm(roundingError, &v[s])
	}
	roundingError.SetMantExp(roundingError.Add(roundingError, e.rewardScale), guardBitCount-int(e.precision))
	return residual, normBound.Add(normBound, roundingError)
}

// computeBackup returns the mean of the Q-values of actions under the given policy, or else their log-sum-exp.
// It stores the probability of each action in policyRow.
func (e *preciseEquation) computeBackup(actions []preciseAction, v []big.Float, policyRow []float64) *big.Float {
	q, sum, product := make([]*big.Float, len(actions)), e.newFloat(), e.newFloat()
	bestIndex := 0
	for i, action := range actions {
		q[i] = e.newFloat().Set(action.reward)
		for j, successor := range action.next {
			q[i].Add(q[i], product.Mul(action.discountedProb[j], &v[successor]))
		}
		if q[i].Cmp(q[bestIndex]) > 0 {
			bestIndex = i
		}
	}
	if actions[0].policyProb != nil {
		for i, action := range actions {
			sum.Add(sum, product.Mul(action.policyProb, q[i]))
			policyRow[action.index], _ = action.policyProb.Float64()
		}
		return sum
	}
	for i, action := range actions {
		weight := e.computeExp(product.Quo(product.Sub(q[i], q[bestIndex]), e.temperature))
		sum.Add(sum, weight)
		policyRow[action.index], _ = weight.Float64()
	}
	roundedSum, _ := sum.Float64()
	for _, action := range actions {
		policyRow[action.index] /= roundedSum
	}
	return sum.Add(q[bestIndex], product.Mul(e.temperature, e.computeLog(sum)))
}
