package oracle

import (
	"math/big"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// A floatPrecision is the maximum bit count of an intermediate result.
type floatPrecision uint

const (
	// With exactPrecision, sums and products of float64 inputs are exact for about 25 steps of an episode.
	// The later roundings are far below the smallest float64.
	exactPrecision floatPrecision = 4096

	// With verdictPrecision, the error of an output is at most verdictErrorRatio times [BoundEstimateRounding].
	verdictPrecision floatPrecision = 256
)

const verdictErrorRatio = 0x1p-128

// ComputeEstimates returns the advantages and the returns of the valid rollout r, each rounded once
// from its exact value. They are 0 on a masked row.
func ComputeEstimates(r *mdp.Rollout) (advantages, returns [][]float64) {
	return exactPrecision.computeEstimates(r)
}

func (p floatPrecision) computeEstimates(r *mdp.Rollout) (advantages, returns [][]float64) {
	advantages, returns = r.NewMatrix(), r.NewMatrix()
	computeEpisode := p.computeTraceTargets
	if r.Estimator == mdp.NStep {
		computeEpisode = p.computeNStepTargets
	}
	for b := range r.CountColumns() {
		for _, episode := range p.splitEpisodes(r, b) {
			computeEpisode(r, episode, func(s exactStep, advantage, target *big.Float) {
				advantages[s.row][b], _ = advantage.Float64()
				returns[s.row][b], _ = target.Float64()
			})
		}
	}
	return advantages, returns
}

func (p floatPrecision) add(x, y *big.Float) *big.Float {
	return new(big.Float).SetPrec(uint(p)).Add(x, y)
}

func (p floatPrecision) subtract(x, y *big.Float) *big.Float {
	return new(big.Float).SetPrec(uint(p)).Sub(x, y)
}

func (p floatPrecision) multiply(x, y *big.Float) *big.Float {
	return new(big.Float).SetPrec(uint(p)).Mul(x, y)
}

// An exactStep is one transition of an episode.
type exactStep struct {
	row           int
	reward, value *big.Float
	oneStepTarget *big.Float // δ + value
	rho, c        *big.Float
}

// A targetFunc receives the advantage and the return of s.
type targetFunc func(s exactStep, advantage, target *big.Float)

// splitEpisodes returns the transitions of column b by episode. The last episode may be unfinished.
func (p floatPrecision) splitEpisodes(r *mdp.Rollout, b int) (episodes [][]exactStep) {
	var episode []exactStep
	rows := r.ListTransitionRows(b)
	for i, t := range rows {
		episode = append(episode, p.newExactStep(r, t, b))
		if r.IsDone(t, b) || i == len(rows)-1 {
			episodes = append(episodes, episode)
			episode = nil
		}
	}
	return episodes
}

func (p floatPrecision) newExactStep(r *mdp.Rollout, t, b int) exactStep {
	reward, value, bootstrap := r.Rewards[t][b], r.Values[t][b], r.NextValues[t][b]
	if r.Terminated[t][b] {
		bootstrap = 0
	} else if r.Truncated[t][b] {
		switch r.Truncation {
		case mdp.TruncationTerminal:
			bootstrap = 0
		case mdp.TruncationOwnValue:
			bootstrap = value
		case mdp.TruncationDrop:
			reward, bootstrap = value, 0
		}
	}
	rho, c := getTraceWeights(r, t, b)
	s := exactStep{row: t, reward: big.NewFloat(reward), value: big.NewFloat(value), rho: big.NewFloat(rho), c: big.NewFloat(c)}
	s.oneStepTarget = p.add(s.reward, p.multiply(big.NewFloat(r.Gamma), big.NewFloat(bootstrap)))
	return s
}

// getTraceWeights returns the clipped ratios of V-trace, or 1 and 1 for another estimator.
func getTraceWeights(r *mdp.Rollout, t, b int) (rho, c float64) {
	if r.Estimator != mdp.VTrace {
		return 1, 1
	}
	return min(r.RhoBar, r.Ratios[t][b]), min(r.CBar, r.Ratios[t][b])
}

// computeTraceTargets evaluates the recursion of the λ-return G, with the one-step target y:
//
//	G[t] = V[t] + ρ[t] (y[t] − V[t]) + γ λ c[t] (G[t+1] − V[t+1])
//	A[t] = ρ[t] (Q[t] − V[t]), where Q[t] = y[t] + γ λ (G[t+1] − V[t+1])
func (p floatPrecision) computeTraceTargets(r *mdp.Rollout, episode []exactStep, storeTargets targetFunc) {
	decay := p.multiply(big.NewFloat(r.Gamma), big.NewFloat(r.Lambda))
	advantageDecay := decay
	if r.VTraceAdvantage == mdp.VTraceAdvantageImpala {
		advantageDecay = big.NewFloat(r.Gamma)
	}
	nextCorrection := new(big.Float) // G[t+1] − V[t+1]
	for _, s := range slices.Backward(episode) {
		q := p.add(s.oneStepTarget, p.multiply(advantageDecay, nextCorrection))
		weightedTarget := p.add(s.value, p.multiply(s.rho, p.subtract(s.oneStepTarget, s.value)))
		target := p.add(weightedTarget, p.multiply(p.multiply(decay, s.c), nextCorrection))
		storeTargets(s, p.multiply(s.rho, p.subtract(q, s.value)), target)
		nextCorrection = p.subtract(target, s.value)
	}
}

// computeNStepTargets takes linear time for any n. With the discounted suffix sums S of the rewards,
// the window from step i to step j has the return S[i] + γ^(j−i) (y[j] − S[j]).
func (p floatPrecision) computeNStepTargets(r *mdp.Rollout, episode []exactStep, storeTargets targetFunc) {
	gamma, discount := big.NewFloat(r.Gamma), big.NewFloat(1)
	suffixSums := append(make([]*big.Float, len(episode)), new(big.Float))
	lastIndex := len(episode) - 1
	for i, s := range slices.Backward(episode) {
		suffixSums[i] = p.add(s.reward, p.multiply(gamma, suffixSums[i+1]))
		j := i + min(r.N-1, lastIndex-i)
		if j == lastIndex && j > i {
			discount = p.multiply(discount, gamma)
		}
		target := p.add(suffixSums[i], p.multiply(discount, p.subtract(episode[j].oneStepTarget, suffixSums[j])))
		storeTargets(s, p.subtract(target, s.value), target)
	}
}
