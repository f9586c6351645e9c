package estimators

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// A mutation is the name of a single change to a correct estimator. The empty name changes nothing.
type mutation string

// selectVariant returns variants[m], or originalValue if variants has no key m.
func selectVariant[T any](m mutation, originalValue T, variants map[mutation]T) T {
	if variant, isMutated := variants[m]; isMutated {
		return variant
	}
	return originalValue
}

type (
	floatVariants = map[mutation]float64
	boolVariants  = map[mutation]bool
	intVariants   = map[mutation]int
)

// newMutant returns the usual backward loop of GAE, with the mutation m. It reads values[t+1] unless the step is truncated, and reads no mask.
func newMutant(m mutation) estimateFunc {
	return func(r *mdp.Rollout) (advantages, returns [][]float64) {
		advantages, returns = r.NewMatrix(), r.NewMatrix()
		lastRow := r.CountRows() - 1
		gamma := selectVariant(m, r.Gamma, floatVariants{"swapped parameters": r.Lambda, "γ = 0.99": 0.99})
		lambda := selectVariant(m, r.Lambda, floatVariants{"swapped parameters": r.Gamma, "no λ": 1, "1 − λ": 1 - r.Lambda, "no carry": 0})
		decay := selectVariant(m, gamma*lambda, floatVariants{"no γ in the trace": lambda, "γ² in the trace": gamma * gamma * lambda})
		advantage := 0.0
		for b := range r.CountColumns() {
			advantage = selectVariant(m, 0, floatVariants{"starts from the last value": r.NextValues[lastRow][b], "no reset between columns": advantage})
			for i := lastRow; i >= selectVariant(m, 0, intVariants{"stops before row 0": 1}); i-- {
				t := selectVariant(m, i, intVariants{"forward loop": lastRow - i})
				bootstrapMask, traceMask := readFlags(m, r, t, b)
				reward := selectVariant(m, r.Rewards[t][b], floatVariants{"clipped": max(-1, min(1, r.Rewards[t][b])), "next reward": r.Rewards[min(t+1, lastRow)][b], "masked reward": r.Rewards[t][b] * traceMask})
				tdError := reward + gamma*bootstrapMask*readNextValue(m, r, t, b) - r.Values[t][b]
				if m == "drops truncated steps" && r.Truncated[t][b] {
					tdError = 0
				}
				oneStepAdvantage := tdError + gamma*traceMask*advantage
				advantage = tdError + decay*traceMask*advantage
				advantages[t][b] = selectVariant(m, advantage, floatVariants{"negated": -advantage, "integer array": math.Trunc(advantage), "extra TD step": oneStepAdvantage})
				returns[t][b] = selectVariant(m, advantage+r.Values[t][b], floatVariants{"no values in the returns": advantage})
			}
		}
		return advantages, returns
	}
}

func readFlags(m mutation, r *mdp.Rollout, t, b int) (bootstrapMask, traceMask float64) {
	flagRow, flagColumn := selectVariant(m, t, intVariants{"next row's flags": min(t+1, r.CountRows()-1)}), selectVariant(m, b, intVariants{"flags of column 0": 0})
	terminated, truncated := r.Terminated[flagRow][flagColumn], r.Truncated[flagRow][flagColumn]
	isDone := terminated || truncated
	isBootstrapMasked := selectVariant(m, terminated, boolVariants{
		"dones only": isDone, "no terminal mask": false, "swapped flags": truncated, "truncation first": terminated && !truncated, "no flags": false, "no bootstrap": true,
		"inverted flags": !terminated,
	})
	isCut := selectVariant(m, isDone, boolVariants{
		"uncut": false, "cut by terminated": terminated, "terminated only": terminated, "no flags": false, "inverted flags": !isDone,
		"chunks of 64": isDone || t%64 == 63, "chunks of 4096": isDone || t%4096 == 4095,
	})
	return toIndicator[float64](!isBootstrapMasked), toIndicator[float64](!isCut)
}

func readNextValue(m mutation, r *mdp.Rollout, t, b int) float64 {
	value, nextValue := r.Values[t][b], r.NextValues[t][b]
	switch {
	case m == "own value everywhere", m == "own value at truncation" && r.Truncated[t][b]:
		return value
	case t == r.CountRows()-1:
		return selectVariant(m, nextValue, floatVariants{"no last value": 0, "stale last value": value})
	case r.Truncated[t][b] && !slices.Contains([]mutation{"reset value", "terminated only", "no flags", "dones only"}, m):
		return nextValue
	}
	return r.Values[t+1][b]
}

// newTokenMutant returns GAE for one terminated episode under a mask, with the mutation m.
func newTokenMutant(m mutation) estimateFunc {
	return func(r *mdp.Rollout) (advantages, _ [][]float64) {
		advantages = r.NewMatrix()
		for b := range r.CountColumns() {
			advantage, nextValue := 0.0, 0.0
			for t := r.CountRows() - 1; t >= 0; t-- {
				if r.Mask[t][b] || m == "no mask" {
					advantage = r.Rewards[t][b] + r.Gamma*nextValue - r.Values[t][b] + r.Gamma*r.Lambda*advantage
					nextValue = r.Values[t][b]
				} else {
					advantage = selectVariant(m, advantage, floatVariants{"reset at a masked row": 0, "decay at a masked row": r.Gamma * r.Lambda * advantage})
					nextValue = selectVariant(m, nextValue, floatVariants{"reset at a masked row": 0})
				}
				advantages[t][b] = advantage
			}
		}
		return advantages, nil
	}
}

func newNStepMutant(m mutation) estimateFunc {
	return mapColumns(func(col column[float64]) (_, returns []float64) {
		col.n = selectVariant(m, col.n, intVariants{"n + 1 rewards": col.n + 1, "all rewards": len(col.rewards)})
		for t := range col.rewards {
			endRow, target := col.findWindowEnd(t), 0.0
			for k, reward := range col.rewards[t : endRow+1] {
				target += math.Pow(col.gamma, float64(k)) * reward
			}
			power := selectVariant(m, endRow-t+1, intVariants{"always γⁿ": col.n, "γ^(k−1)": endRow - t})
			returns = append(returns, target+math.Pow(col.gamma, float64(power))*col.bootstrapMask[endRow]*col.nextValues[endRow])
		}
		return nil, returns
	})
}

func newVTraceMutant(m mutation) estimateFunc {
	return func(r *mdp.Rollout) ([][]float64, [][]float64) {
		r.RhoBar, r.CBar = selectVariant(m, r.RhoBar, floatVariants{"unclipped ρ": math.Inf(1), "swapped thresholds": r.CBar}), selectVariant(m, r.CBar, floatVariants{"swapped thresholds": r.RhoBar})
		return mapColumns(func(col column[float64]) (advantages, returns []float64) {
			if m == "no c" {
				col.c = slices.Repeat([]float64{1}, len(col.c))
			}
			_, returns = applyRecurrence(solveByLoop[float64])(col)
			lambda := selectVariant(m, col.lambda, floatVariants{"no λ in the advantage": 1})
			for t, nextValue := range col.nextValues {
				if t+1 < len(returns) && selectVariant(m, col.traceMask[t] == 1, boolVariants{"shifted returns": true}) {
					nextValue = lambda*returns[t+1] + (1-lambda)*col.values[t+1]
				}
				advantages = append(advantages, col.rho[t]*(col.rewards[t]+col.gamma*col.bootstrapMask[t]*nextValue-col.values[t]))
			}
			return advantages, returns
		})(r)
	}
}
