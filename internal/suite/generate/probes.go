package generate

import (
	"math"
	"math/rand/v2"

	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// A probeSpec holds the arguments of [BuildProbes].
type probeSpec struct {
	contract   mdp.Contract
	op         mdp.Op
	gamma      float64
	stateCount int
	reward     float64
	rng        *rand.Rand
}

// BuildProbes returns queries of op on models with near ties and on two random models. Their structure is independent of gamma,
// stateCount and reward, so errors are comparable across these parameters. If c accepts only γ = 1, gamma is the continuation probability.
func BuildProbes(c mdp.Contract, op mdp.Op, gamma float64, stateCount int, reward float64) []*mdp.Query {
	return selectPlanners(c.Accepts)[0].buildProbes(probeSpec{c, op, gamma, stateCount, reward, newNamedRand("probes")})
}

func (probe probeSpec) drawRandomTable() mdp.Table {
	rng := probe.rng
	return buildTable(probe.gamma, probe.stateCount, 2, func(int, int) mdp.Action {
		reward := probe.reward * (1.5*rng.Float64() - 0.5)
		weights := []float64{1 + rng.Float64(), rng.Float64(), rng.Float64()}[:min(probe.stateCount, 3)]
		return mdp.Action{Reward: reward, To: buildRow(rng.Perm(probe.stateCount), transform.NormalizeWeights(weights))}
	})
}

// The relative gaps of the near-tie probes are 10^(−1−i/gapsPerDecade) for 0 ≤ i < gapCount.
const (
	gapCount      = 48
	gapsPerDecade = 4
)

// buildNearTieTables returns models in which each state has two self-loops whose rewards differ by one of the relative gaps.
// The optimal action alternates, so a tie tolerance incurs its largest suboptimality gap in some state.
func (probe probeSpec) buildNearTieTables() []mdp.Table {
	return buildSlice((gapCount+probe.stateCount-1)/probe.stateCount, func(tableIndex int) mdp.Table {
		return buildTable(probe.gamma, probe.stateCount, 2, func(s, a int) mdp.Action {
			gapIndex := (tableIndex*probe.stateCount + s) % gapCount
			if a == gapIndex%2 {
				return mdp.Sure(probe.reward, s)
			}
			return mdp.Sure(probe.reward*(1-math.Pow(10, -1-float64(gapIndex)/gapsPerDecade)), s)
		})
	})
}
