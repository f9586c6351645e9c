package iterative

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/testsupport/models"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
	"github.com/mdpconform/mdpconform/reference"
)

// newDiscountedSolver returns the solver that SolveDiscounted starts from.
func newDiscountedSolver(m *mdp.Model, epsilon float64) *solver {
	s := newSolver(certificate.NewOptimalityProblem(m), epsilon, certifyCentered)
	s.isShiftInvariant = true
	return s
}

// The test runs itself in a process whose AVX2 kernels are disabled.
func TestSolveIndependentOfAVX2(t *testing.T) {
	const portableSetting = "cpu.avx2=off"
	hash := sha256.New()
	for seed := range 24 {
		m, _ := models.DrawModel(seed, 0.01)
		v, policy, err := SolveDiscounted(t.Context(), certificate.NewOptimalityProblem(m), 1e-6, nil)
		require.NoError(t, err)
		hash.Write(hugepage.AsBytes(append(v.Mid, v.Radius)))
		hash.Write(hugepage.AsBytes(policy))
	}
	digest := fmt.Sprintf("%x", hash.Sum(nil))
	if os.Getenv("GODEBUG") == portableSetting {
		t.Log(digest)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "GODEBUG="+portableSetting)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), digest)
}

// A correction is normalized, so rewards far outside the range of float32 need no more work.
func TestFloat32RewardScale(t *testing.T) {
	var works []float64
	for _, scale := range []float64{1, 0x1p-800, 0x1p940} {
		m, err := transform.MapRewards(models.NewGarnet(500, 3, 3, 0.99), 0.99, func(reward float64) float64 { return scale * reward })
		require.NoError(t, err)
		s := newDiscountedSolver(m, 1e-6*scale)
		require.NoError(t, s.runIterations(t.Context()))
		assert.LessOrEqual(t, s.sweepBound.Radius, 1e-6*scale)
		assert.NotNil(t, s.float32Chain.matrix)
		works = append(works, s.accumulatedWork)
	}
	assert.InEpsilonSlice(t, []float64{works[0], works[0]}, works[1:], 0.01)
}

func TestFloat32Fallback(t *testing.T) {
	subnormalModel, err := transform.MapRewards(models.NewGarnet(200, 2, 3, 0.9), 0.9, func(reward float64) float64 { return 1e-305 * reward })
	require.NoError(t, err)
	requireConvergesWithinBudget(t, subnormalModel, 1e-310, "the reciprocal of the residual overflows")
	requireConvergesWithinBudget(t, newCorridor(200, 1-1e-9, 0.5, 0.2), 1e-6, "the horizon exceeds the precision of float32")
}

// On a cycle of n states with reward 1 in state 0, V(s) = γ^((n − s) mod n)/(1 − γ^n).
func TestPointerJumpingCycle(t *testing.T) {
	const stateCount, gamma = 100, 0.999
	table := mdp.Table{Gamma: gamma}
	for s := range stateCount {
		table.States = append(table.States, []mdp.Action{mdp.Sure(float64(1-min(s, 1)), (s+1)%stateCount)})
	}
	s := newDiscountedSolver(table.MustModel(), 1e-8)
	s.certifyEstimate()
	require.True(t, s.applyPointerJumping())
	s.certifyEstimate()
	for state, value := range s.sweepBound.ToEnclosure(s.output).Mid {
		assert.InDelta(t, math.Pow(gamma, float64((stateCount-state)%stateCount))/(1-math.Pow(gamma, stateCount)), value, 1e-8)
	}
}

func TestBackwardInduction(t *testing.T) {
	const stageCount, stageSize = 30, 37
	for _, isReversed := range []bool{false, true} {
		getIndex := func(state int) int {
			if isReversed {
				return stageCount*stageSize - 1 - state
			}
			return state
		}
		rng, table := rand.New(rand.NewPCG(3, 3)), mdp.Table{Gamma: 0.99, States: make([][]mdp.Action, stageCount*stageSize)}
		for state := range table.States {
			for range 3 {
				action := mdp.Sure(0, getIndex(state))
				if nextStage := state/stageSize + 1; nextStage < stageCount {
					successor := nextStage*stageSize + rng.IntN(stageSize-1)
					firstIndex := min(getIndex(successor), getIndex(successor+1))
					action = mdp.Action{Reward: rng.Float64(), To: []mdp.Transition{{State: firstIndex, Prob: 0.5}, {State: firstIndex + 1, Prob: 0.5}}}
				}
				table.States[getIndex(state)] = append(table.States[getIndex(state)], action)
			}
		}
		m := table.MustModel()
		s := newDiscountedSolver(m, 0)
		require.True(t, s.tryBackwardInduction(s.newGreedyTileUpdate()))
		assert.Less(t, reference.Residual(m, s.w), 1e-13)

		soft := newSoftSolver(certificate.NewOptimalityProblem(regularizeModel(t, m, mdp.Regularization{Temperature: 0.5})), 0)
		require.True(t, soft.tryBackwardInduction(soft.newSoftTileUpdate()))
		soft.certifyEstimate()
		assert.Less(t, soft.sweepBound.Radius, 1e-11)
	}
	s := newDiscountedSolver(models.NewGarnet(1000, 2, 3, 0.9), 0)
	assert.False(t, s.tryBackwardInduction(s.newGreedyTileUpdate()))
}

// The rounding error of a diverging estimate exceeds the best radius, which does not indicate the precision limit.
func TestDivergenceIsNotPrecisionLimit(t *testing.T) {
	s := newDiscountedSolver(models.NewGarnet(10, 2, 3, 0.9), 1e-6)
	s.isConvergenceSlow = true
	for _, value := range []float64{0, 1e30} {
		s.w[0] = value
		s.certifyEstimate()
		assert.NotEqual(t, decisionStop, s.checkProgress())
	}
}
