package reference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Step is one time step of a trajectory.
type Step struct {
	State, Action int
	Reward        float64
}

// Sample draws a trajectory of stepCount steps from state under pi. The trajectory is shorter if
// the episode terminates.
func Sample(m *mdp.Model, pi mdp.Policy, state, stepCount int, rng *rand.Rand) []Step {
	trajectory := make([]Step, 0, stepCount)
	for range stepCount {
		action := sampleIndex(pi[state], rng)
		outcomes := m.Outcomes(state, action)
		outcome := outcomes[sampleIndex(xslices.Map(outcomes, func(o mdp.Outcome) float64 { return o.Prob }), rng)]
		trajectory = append(trajectory, Step{state, action, outcome.Reward})
		if outcome.Terminated {
			break
		}
		state = outcome.State
	}
	return trajectory
}

// sampleIndex draws an index from the distribution prob. It never returns an index with
// probability 0.
func sampleIndex(prob []float64, rng *rand.Rand) (index int) {
	remainingProb := rng.Float64()
	for i, p := range prob {
		if p > 0 {
			index = i
			remainingProb -= p
			if remainingProb < 0 {
				break
			}
		}
	}
	return index
}

// Return returns G = Σ γ^t R_{t+1} for trajectory (Sutton and Barto, section 3.3).
func Return(gamma float64, trajectory []Step) float64 {
	g := 0.0
	for _, step := range slices.Backward(trajectory) {
		g = step.Reward + gamma*g
	}
	return g
}

// Sampling holds the parameters of a Monte Carlo estimate.
type Sampling struct {
	Episodes, Steps int     // the number of episodes, and the maximum steps per episode
	Risk            float64 // the maximum probability that the confidence interval excludes the true value
}

// MonteCarlo estimates V^π(state) as the mean of sampled returns (Sutton and Barto, section 5.1).
// V^π(state) is within radius of mean with probability at least 1 − sampling.Risk. The radius is
// Hoeffding's bound plus the maximum truncation bias.
func MonteCarlo(ctx context.Context, m *mdp.Model, pi mdp.Policy, state int, sampling Sampling, rng *rand.Rand) (mean, radius float64, err error) {
	if sampling.Episodes < 1 || sampling.Steps < 0 || !(sampling.Risk > 0 && sampling.Risk < 1) {
		return 0, 0, fmt.Errorf("sampling is %+v, but must have Episodes ≥ 1, Steps ≥ 0 and 0 < Risk < 1", sampling)
	}
	if err := cmp.Or(checkDiscountedCriterion(m), checkUnregularized(m)); err != nil {
		return 0, 0, err
	}
	episodeCount := float64(sampling.Episodes)
	for range sampling.Episodes {
		if err := ctx.Err(); err != nil {
			return 0, 0, err
		}
		mean += Return(m.Gamma(), Sample(m, pi, state, sampling.Steps, rng)) / episodeCount
	}
	maxReturn := m.Stats().MaxReward / (1 - m.Gamma())
	hoeffdingBound := maxReturn * math.Sqrt(2*math.Log(2/sampling.Risk)/episodeCount)
	return mean, hoeffdingBound + maxReturn*math.Pow(m.Gamma(), float64(sampling.Steps)), nil
}
