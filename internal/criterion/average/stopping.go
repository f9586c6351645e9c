package average

import (
	"cmp"
	"slices"

	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// buildStoppingQuery returns the total-reward query whose values are the gain of q, if each of components has its entry of gains.
// The rows of q.Model have the reward 0. In a component, an added last action terminates with the gain as its reward.
// If q has a policy, components are its recurrent classes, and each action of a recurrent state terminates instead.
func buildStoppingQuery(q *mdp.Query, components graph.EndComponents, gains []float64) (*mdp.Query, error) {
	source := q.Model.Sparse()
	b := newStoppingBuilder(&source)
	isWorthLeaving := make([]bool, components.Count)
	if q.Policy == nil {
		b.Actions++
		maxGain := slices.Max(gains)
		for row, isInternal := range components.ContainsRow {
			if component := components.Index[row/source.Actions]; component >= 0 && !isInternal && source.RowStart[row] < source.RowStart[row+1] {
				isWorthLeaving[component] = gains[component] < maxGain
			}
		}
	}
	for s, component := range components.Index {
		for a := range b.Actions {
			switch {
			case component >= 0 && (a == source.Actions || q.Policy != nil):
				b.appendStop(int32(s), gains[component])
			case a < source.Actions && (component < 0 || isWorthLeaving[component]):
				b.copyRow(s*source.Actions + a)
			default:
				b.finishRow(0)
			}
		}
	}
	m, err := b.Model()
	stoppingQuery := transform.ReplaceModel(q, m)
	stoppingQuery.Op = cmp.Or(q.Op, mdp.OpSolve)
	return stoppingQuery, err
}

// A stoppingBuilder appends rows to a total-reward model. A copied row keeps the exact probabilities that it has in source.
type stoppingBuilder struct {
	mdp.Sparse
	source *mdp.Sparse
}

func newStoppingBuilder(source *mdp.Sparse) *stoppingBuilder {
	rowCapacity, entryCapacity := len(source.Reward)+source.States, len(source.Next)+source.States
	return &stoppingBuilder{source: source, Sparse: mdp.Sparse{
		Gamma: 1, Objective: mdp.MustEnd, States: source.States, Actions: source.Actions,
		RowStart: make([]int32, 1, rowCapacity+1), Reward: make([]float64, 0, rowCapacity),
		Next: make([]int32, 0, entryCapacity), Prob: make([]float64, 0, entryCapacity), Terminated: make([]bool, 0, entryCapacity),
	}}
}

// copyRow copies the probabilities before normalization, so that validation normalizes them as it did in source.
func (b *stoppingBuilder) copyRow(row int) {
	from, to := b.source.RowStart[row], b.source.RowStart[row+1]
	b.Next = append(b.Next, b.source.Next[from:to]...)
	b.Prob = append(b.Prob, b.source.UnscaledProb()[from:to]...)
	b.Terminated = append(b.Terminated, make([]bool, to-from)...)
	if fractions := b.source.Fractions.Prob; fractions != nil {
		b.Fractions.Prob = append(b.Fractions.Prob, fractions[from:to]...)
	}
	b.finishRow(0)
}

func (b *stoppingBuilder) appendStop(s int32, reward float64) {
	b.Next = append(b.Next, s)
	b.Prob = append(b.Prob, 1)
	b.Terminated = append(b.Terminated, true)
	if b.source.Fractions.Prob != nil {
		b.Fractions.Prob = append(b.Fractions.Prob, nil)
	}
	b.finishRow(reward)
}

func (b *stoppingBuilder) finishRow(reward float64) {
	b.RowStart = append(b.RowStart, int32(len(b.Next)))
	b.Reward = append(b.Reward, reward)
}
