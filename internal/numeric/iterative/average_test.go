package iterative

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/mdp"
)

// newPeakedTorus returns a slippery torus whose reward has many peaks of almost equal height.
// Under a policy that stays at each peak, the states around it are a nearly closed set.
func newPeakedTorus(sideLength int, slipProb float64, rng *rand.Rand) *mdp.Model {
	table := mdp.Table{Criterion: mdp.CriterionAverage, States: make([][]mdp.Action, sideLength*sideLength)}
	for s := range table.States {
		x, y := s/sideLength, s%sideLength
		neighbors := []int{(x+1)%sideLength*sideLength + y, (x+sideLength-1)%sideLength*sideLength + y, x*sideLength + (y+1)%sideLength, x*sideLength + (y+sideLength-1)%sideLength}
		for a := range neighbors {
			action := mdp.Action{Reward: math.Sin(float64(x)/6)*math.Cos(float64(y)/9) + 0.02*rng.Float64()}
			for _, neighbor := range neighbors {
				action.To = append(action.To, mdp.Transition{State: neighbor, Prob: slipProb})
			}
			action.To[a].Prob = 1 - 3*slipProb
			table.States[s] = append(table.States[s], action)
		}
	}
	return table.MustModel()
}

// Without the discounted restart, the solver stalls on these seeds.
func TestAverageConvergesOnPeakedTorus(t *testing.T) {
	const epsilon, maxSweepCount = 1e-6, 12_000
	for seed, slipProb := range map[uint64]float64{26: 0.05, 32: 0.1} {
		s := newAverageSolver(*certificate.NewOptimalityProblem(newPeakedTorus(84, slipProb, rand.New(rand.NewPCG(seed, 0)))), epsilon)
		s.maxWork = maxSweepCount * s.estimateProblemSize()
		require.NoError(t, s.iterateSteps(t.Context(), s.improveBias))
		require.LessOrEqual(t, s.sweepBound.Radius, epsilon, "seed %d", seed)
	}
}
