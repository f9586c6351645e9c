package certificate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// A Problem is a Bellman equation in float64, with bounds on its deviation from the rational
// equation. The evaluation equation of a policy is a Problem with one action.
type Problem struct {
	mdp.Sparse
	OneMinusGamma float64 // 1−γ
	MaxRowLength  int     // maximum number of entries in a row
	IsSorted      bool    // the successors of every row are strictly increasing

	// DistinctRows, if not nil, lets a sweep multiply equal rows only once. Sweeps must then not run concurrently.
	DistinctRows *DistinctRows

	rowError    float64 // relative error bound of a row; see boundRowError
	rewardError float64 // absolute error bound of a reward; see boundRewardError
}

// NewOptimalityProblem returns the Bellman optimality equation of m. It ignores the terminated flags of outcomes.
func NewOptimalityProblem(m *mdp.Model) *Problem {
	stats := m.Stats()
	p := &Problem{Sparse: m.Sparse(), OneMinusGamma: ComputeOneMinusGamma(m), MaxRowLength: stats.MaxRowLength, IsSorted: !stats.HasUnsortedRows, rowError: boundRowError(m)}
	if stats.HasOutcomeRewards {
		for row := range p.Reward {
			p.rewardError = max(p.rewardError, boundRewardError(m, row))
		}
	}
	return p
}

// NewEvaluationProblem returns the evaluation equation of pi in m. It ignores the terminated flags of outcomes.
func NewEvaluationProblem(m *mdp.Model, pi mdp.Policy) *Problem {
	p := NewOptimalityProblem(m)
	p.Actions = 1
	p.RowStart = hugepage.MakeSlice[int32](p.States + 1)
	p.Reward = hugepage.MakeSlice[float64](p.States)
	rowStart, actionCount := m.Sparse().RowStart, m.Actions()
	parallel.ForEachChunk(p.States, 2*len(rowStart), func(from, to int) {
		for s := from; s < to; s++ {
			for a, prob := range pi[s] {
				if prob > 0 {
					p.RowStart[s+1] += rowStart[s*actionCount+a+1] - rowStart[s*actionCount+a]
				}
			}
		}
	})
	for s := range p.States {
		p.MaxRowLength = max(p.MaxRowLength, int(p.RowStart[s+1]))
		p.RowStart[s+1] += p.RowStart[s]
	}
	p.Next = hugepage.MakeSlice[int32](int(p.RowStart[p.States]))
	p.Prob = hugepage.MakeSlice[float64](len(p.Next))
	var maxErrors mixtureErrors
	for _, chunkErrors := range parallel.MapChunks(p.States, 2*len(p.Next)+4*len(rowStart), func(from, to int) mixtureErrors { return p.mixRows(m, pi, from, to) }) {
		maxErrors = mixtureErrors{max(maxErrors.row, chunkErrors.row), max(maxErrors.reward, chunkErrors.reward)}
	}
	p.IsSorted = p.IsSorted && maxErrors.row == 0
	p.rowError += maxErrors.row
	p.rewardError += maxErrors.reward
	return p
}

// NewDiscountedProblem returns the evaluation equation of pi in m, or the optimality equation if pi is nil. It adds an
// absorbing state if some outcome is terminated, since the span bounds require rows that sum to 1.
func NewDiscountedProblem(m *mdp.Model, pi mdp.Policy) *Problem {
	extendedModel := m.WithEndState()
	if pi == nil {
		return NewOptimalityProblem(extendedModel)
	}
	if extendedModel != m {
		pi = append(slices.Clip(pi), xslices.PadWithZeros([]float64{1}, m.Actions()))
	}
	return NewEvaluationProblem(extendedModel, pi)
}

// WithRewards returns a copy of p with rewards, which have no error.
func (p *Problem) WithRewards(rewards []float64) *Problem {
	problem := *p
	problem.Reward, problem.rewardError = rewards, 0
	return &problem
}

// TransposeChain returns a copy of the evaluation problem p whose row s lists the predecessors of s. It sums the entries
// with equal states. That only reorders the additions of a product, so the error bounds of p cover it.
func (p *Problem) TransposeChain() *Problem {
	flow := *p
	flow.Prob = hugepage.MakeSlice[float64](len(p.Prob))
	transposedGraph := graph.Graph{Start: p.RowStart, Next: p.Next}.TransposeEdges(func(oldEdge, newEdge int32) { flow.Prob[newEdge] = p.Prob[oldEdge] })
	flow.RowStart, flow.Next = transposedGraph.Start, transposedGraph.Next
	if !p.IsSorted {
		flow.mergeAdjacentEntries()
	}
	flow.IsSorted = true
	return &flow
}

// mergeAdjacentEntries replaces, in place, consecutive entries of a row with equal successors by their sum.
func (p *Problem) mergeAdjacentEntries() {
	next, prob, from, entryCount := p.Next, p.Prob, int32(0), int32(0)
	for row, to := range p.RowStart[1:] {
		for i := from; i < to; i++ {
			if i > from && next[i] == next[entryCount-1] {
				prob[entryCount-1] += prob[i]
			} else {
				next[entryCount], prob[entryCount] = next[i], prob[i]
				entryCount++
			}
		}
		from, p.RowStart[row+1] = to, entryCount
	}
	p.Next, p.Prob = next[:entryCount], prob[:entryCount]
}

// mixtureErrors bounds the errors that mixing several actions adds to the rowError and rewardError of a Problem.
type mixtureErrors struct{ row, reward float64 }

// mixRows sets the row and reward of each state of p in [from, to) to the mixture of its actions in m under pi.
// p.RowStart must be complete.
func (p *Problem) mixRows(m *mdp.Model, pi mdp.Policy, from, to int) (maxErrors mixtureErrors) {
	source, weights := m.Sparse(), make([]float64, m.Actions())
	for s := from; s < to; s++ {
		weightError, meanAbsReward, entryIndex := normalizeDistribution(weights, pi[s]), 0.0, p.RowStart[s]
		for a, weight := range weights {
			if !(pi[s][a] > 0) {
				continue
			}
			row := s*source.Actions + a
			for i := source.RowStart[row]; i < source.RowStart[row+1]; i++ {
				p.Next[entryIndex], p.Prob[entryIndex] = source.Next[i], weight*source.Prob[i]
				entryIndex++
			}
			p.Reward[s] += float64(weight * source.Reward[row])
			meanAbsReward += (weight + minProbability) * math.Abs(source.Reward[row])
		}
		if weightError > 0 {
			maxErrors.row = max(maxErrors.row, weightError+float64(entryIndex-p.RowStart[s]+1)*unitRoundoff)
			maxErrors.reward = max(maxErrors.reward, 2*weightError*meanAbsReward)
		}
	}
	return maxErrors
}
