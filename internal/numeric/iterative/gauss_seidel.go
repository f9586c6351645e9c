package iterative

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

const (
	minPropagationDepth = 2.5 // transitions that a Gauss-Seidel sweep must propagate values across to amortize its cost
	maxGoalStepCount    = 16  // Gauss-Seidel steps after which acceleration resumes, since state 0 may not attract the optimal policy
	tileSize            = 128 // states that a greedy Gauss-Seidel sweep updates or skips together
)

// initGaussSeidel enables Gauss-Seidel sweeps if state 0 is absorbing under the policy, since its value
// is then known. If the estimate is far from the solution, it restarts from a constant
// lower bound and returns true: one greedy sweep from that bound directs every state toward state 0.
func (s *solver) initGaussSeidel() (isRestarted bool) {
	s.usesGaussSeidel = s.isShiftInvariant && s.isAbsorbing(0)
	if !s.usesGaussSeidel || !s.isFarFromSolution() {
		return false
	}
	s.slowStepCount, s.projectedWork = 0, 0
	if s.isAverage { // a constant lower bound on a bias is too low for float32
		s.initBiasFromGoal()
		return true
	}
	s.gain = s.rewardRange.Low
	clear(s.w)
	s.improveStates(s.w, 0, s.States, 1)
	s.accumulatedWork += 2 * gaussSeidelCost * s.estimateProblemSize()
	return true
}

// isFarFromSolution reports whether the residual span is at least reductionFactor times the reward span.
func (s *solver) isFarFromSolution() bool {
	return !(s.sweepBound.ResidualRange.Width() < reductionFactor*s.rewardRange.Width())
}

// updateHalves calls body in parallel on the two halves of the states from firstState onward, and merges
// the results into output. Each call updates a separate copy of x, so the result is deterministic.
// It uses s.output as scratch space. output may be x.
func (s *solver) updateHalves(output, x []float64, firstState int, body func(x []float64, from, to int)) {
	middleState := (firstState + len(x)) / 2
	copy(s.output, x)
	parallel.ForEachChunk(2, int(s.estimateChainSize()), func(from, to int) {
		if from == 0 {
			body(s.output, firstState, middleState)
		}
		if to == 2 {
			copy(output, x)
			body(output, middleState, len(x))
		}
	})
	copy(output, s.output[:middleState])
}

// sweepGaussSeidel sets output to the result of gaussSeidelBlockSize Gauss-Seidel sweeps from x, and returns
// the range of output − x.
func (s *solver) sweepGaussSeidel(output, x []float64, _ int) sweepResult {
	s.accumulatedWork += gaussSeidelBlockSize * gaussSeidelCost * s.estimateChainSize()
	firstNonzeroIndex := max(0, slices.IndexFunc(s.b, func(b float64) bool { return b != 0 }))
	s.updateHalves(output, x, firstNonzeroIndex, func(x []float64, from, to int) {
		for range gaussSeidelBlockSize {
			s.relaxRows(x, from, to)
		}
	})
	return sweepResult{residual: certificate.ComputeDifferenceRange(output, x)}
}

// relaxRows applies the Gauss-Seidel update to x[s] for from ≤ s < to.
func (c *policyChain) relaxRows(x []float64, from, to int) {
	next, prob, b, starts, ends := c.entries.Next, c.entries.Prob[:len(c.entries.Next)], c.b[:to], c.starts[:to], c.ends[:to]
	for s := from; s < to; s++ {
		offDiagonalSum, selfLoopProb := splitRow(next, prob, x, starts[s], ends[s], int32(s))
		x[s] = solveSelfLoop(b[s]+float64(c.gamma*offDiagonalSum), float64(c.gamma*selfLoopProb))
	}
}

// splitRow returns Σ prob·x over the successors other than state, and the probability of the
// transition to state. The row consists of the entries in [from, to).
func splitRow(next []int32, prob, x []float64, from, to, state int32) (offDiagonalSum, selfLoopProb float64) {
	for i := int(from); i < int(to); i++ {
		if next[i] == state {
			selfLoopProb += prob[i]
		} else {
			offDiagonalSum += float64(prob[i] * x[next[i]])
		}
	}
	return offDiagonalSum, selfLoopProb
}

// solveSelfLoop solves x = constant + selfLoopProb·x. It returns constant if selfLoopProb ≥ 1.
func solveSelfLoop(constant, selfLoopProb float64) float64 {
	if selfLoopProb == 0 || selfLoopProb >= 1 {
		return constant
	}
	return constant / (1 - selfLoopProb)
}

// improvePolicyInPlace runs greedy Gauss-Seidel sweeps on s.w in alternating directions, starting with
// direction (±1), for approximately budget work and at least one sweep. A Jacobi sweep propagates a policy
// change by one state, whereas a Gauss-Seidel sweep can propagate it across the model. A sweep skips
// a tile if the latest changes in the tile and its neighbors were below 1/tileSize of the maximum change.
func (s *solver) improvePolicyInPlace(direction int, budget float64) {
	sweepCount := max(1, budget/(gaussSeidelCost*s.estimateProblemSize()))
	s.accumulatedWork += float64(sweepCount * gaussSeidelCost * s.estimateProblemSize())
	s.updateHalves(s.w, s.w, 0, func(w []float64, from, to int) {
		tileCount := (to - from + tileSize - 1) / tileSize
		changes, maxChange := make([]float64, tileCount+2), 0.0
		for tileBudget, direction := int(sweepCount*float64(tileCount)), direction; tileBudget > 0; direction = -direction {
			previousChanges := slices.Clone(changes)
			clear(changes)
			for i, stopIndex := orientRange(0, tileCount, direction); i != stopIndex; i += direction {
				if max(previousChanges[i], previousChanges[i+1], previousChanges[i+2], changes[i], changes[i+2]) >= maxChange/tileSize {
					changes[i+1] = s.improveStates(w, from+i*tileSize, min(from+(i+1)*tileSize, to), direction)
					tileBudget--
				}
			}
			maxChange = slices.Max(changes)
			if !(maxChange > s.targetSpan) {
				return
			}
		}
	})
}

// orientRange returns the first index and the exclusive stop index for traversing [from, to) in direction.
func orientRange(from, to, direction int) (startIndex, stopIndex int) {
	if direction < 0 {
		return to - 1, from - 1
	}
	return from, to
}

// improveStates applies the greedy Gauss-Seidel update to w and s.policy for the states in [from, to),
// traversed in direction. It returns the maximum absolute change of w.
func (s *solver) improveStates(w []float64, from, to, direction int) (maxChange float64) {
	next, prob, gamma := s.Next, s.Prob[:len(s.Next)], s.Gamma
	for state, stopIndex := orientRange(from, to, direction); state != stopIndex; state += direction {
		rowStart, maxQ := s.RowStart[state*s.Actions:][:s.Actions+1], math.Inf(-1)
		gain := s.gain
		if s.previousBias != nil {
			gain -= float64(s.OneMinusGamma * s.previousBias[state])
		}
		for a, reward := range s.Reward[state*s.Actions:][:s.Actions] {
			offDiagonalSum, selfLoopProb := splitRow(next, prob, w, rowStart[a], rowStart[a+1], int32(state))
			if q := solveSelfLoop(reward-gain+float64(gamma*offDiagonalSum), float64(gamma*selfLoopProb)); q > maxQ && rowStart[a] < rowStart[a+1] {
				maxQ = q
				s.policy[state] = int32(a)
			}
		}
		maxChange = max(maxChange, math.Abs(maxQ-w[state]))
		w[state] = maxQ
	}
	return maxChange
}
