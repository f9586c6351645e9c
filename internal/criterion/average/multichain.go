package average

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/criterion/total"
	"github.com/mdpconform/mdpconform/internal/numeric/certificate"
	"github.com/mdpconform/mdpconform/internal/numeric/graph"
	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
	"github.com/mdpconform/mdpconform/mdp"
)

// solveMultichain encloses the gain of each component of d with its own rows, and then solves the problem of stopping in a
// component with its gain as the only reward. d is the decomposition of q.
func solveMultichain(ctx context.Context, q *mdp.Query, d decomposition, accuracy float64) (floatSolution, error) {
	p, components := d.problem, d.components
	s, componentRadius, err := solveComponents(ctx, p, components, accuracy/2)
	if err != nil {
		return s, err
	}
	var stoppingPolicy []int
	isCertified := false
	if gainRange := certificate.ComputeRange(s.componentGains); gainRange.Width() <= accuracy/2 {
		// Every policy enters a component, so any action will do outside the components.
		s.gain = certificate.Enclosure{Mid: slices.Repeat([]float64{gainRange.Mid()}, p.States), Radius: gainRange.Width() / 2}
		isCertified = true
	} else if d.hasExactSupport {
		s.gain, stoppingPolicy, isCertified = total.StoppingProblem{Problem: p, Components: components, Rewards: s.componentGains}.EncloseValues(ctx, accuracy/4)
	}
	if !isCertified {
		stoppingQuery, err := buildStoppingQuery(q, components, s.componentGains)
		if err != nil {
			return s, err
		}
		if s.gain, stoppingPolicy, err = (total.Criterion{}).EncloseValues(ctx, stoppingQuery, accuracy/4, nil); err != nil {
			return s, err
		}
	}
	s.gain.Radius = certificate.InflateBound(s.gain.Radius + componentRadius + 2*certificate.EncloseDecimals(s.componentGains).Radius)
	// A policy that stops in one state of a component stays in the entire component.
	isFinal := make([]bool, components.Count)
	for state, action := range stoppingPolicy {
		if action == p.Actions {
			isFinal[components.Index[state]] = true
		}
	}
	for state, action := range stoppingPolicy {
		if component := components.Index[state]; component < 0 || !isFinal[component] {
			s.policy[state] = action
		}
	}
	return s, nil
}

// solveComponents returns the gain of each of components of p with its own rows, a policy that attains these gains, and
// their maximum radius. Outside the components, the policy has the first available action.
func solveComponents(ctx context.Context, p *certificate.Problem, components graph.EndComponents, accuracy float64) (s floatSolution, maxRadius float64, err error) {
	members, localIndex := graph.GroupNodes(components.Index, components.Count), make([]int32, p.States)
	s = floatSolution{components: components, componentGains: make([]float64, components.Count), policy: widenActions(listFirstActions(p))}
	type chunkResult struct {
		maxRadius, maxBiasSpan float64
		err                    error
	}
	for _, chunk := range parallel.MapChunks(components.Count, len(p.Next), func(from, to int) (result chunkResult) {
		for component := from; component < to && result.err == nil; component++ {
			states := members.GetSuccessors(int32(component))
			for i, state := range states {
				localIndex[state] = int32(i)
			}
			inner, err := solveConstantGain(ctx, restrictToComponent(p, components, states, localIndex), accuracy, nil)
			result = chunkResult{max(result.maxRadius, inner.gain.Radius), max(result.maxBiasSpan, inner.biasSpan), err}
			if err == nil && !math.IsInf(inner.gain.Radius, 1) { // otherwise the estimate may not be a valid reward
				s.componentGains[component] = inner.gain.Mid[0]
			}
			for i, action := range inner.policy {
				s.policy[states[i]] = action
			}
		}
		return result
	}) {
		maxRadius, s.biasSpan, err = max(maxRadius, chunk.maxRadius), max(s.biasSpan, chunk.maxBiasSpan), cmp.Or(err, chunk.err)
	}
	return s, maxRadius, err
}

// restrictToComponent returns the problem of the rows of p inside the end component that consists of states, in ascending order.
// localIndex maps each state to its index in its component. The omitted entries have probability 0.
func restrictToComponent(p *certificate.Problem, components graph.EndComponents, states, localIndex []int32) *certificate.Problem {
	entryCount := 0
	for _, s := range states {
		entryCount += int(p.RowStart[int(s+1)*p.Actions] - p.RowStart[int(s)*p.Actions])
	}
	rowStart, rewards := make([]int32, 1, len(states)*p.Actions+1), make([]float64, 0, len(states)*p.Actions)
	next, prob := hugepage.MakeSlice[int32](entryCount)[:0], hugepage.MakeSlice[float64](entryCount)[:0]
	for _, s := range states {
		for row := int(s) * p.Actions; row < int(s+1)*p.Actions; row++ {
			if from, to := p.RowStart[row], p.RowStart[row+1]; components.ContainsRow[row] {
				for i, successor := range p.Next[from:to] {
					if entryProb := p.Prob[int(from)+i]; entryProb != 0 {
						next, prob = append(next, localIndex[successor]), append(prob, entryProb)
					}
				}
			}
			rowStart, rewards = append(rowStart, int32(len(next))), append(rewards, p.Reward[row])
		}
	}
	restriction := p.WithRows(mdp.Sparse{Gamma: 1, States: len(states), Actions: p.Actions, RowStart: rowStart, Next: next, Prob: prob, Reward: rewards})
	restriction.IsSorted = p.IsSorted
	return restriction
}
