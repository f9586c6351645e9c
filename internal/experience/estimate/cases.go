package estimate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/experience"
	"github.com/mdpconform/mdpconform/mdp"
)

// A caseList accumulates the cases for one seed and one set of conventions.
type caseList struct {
	conventions mdp.EstimatorConventions
	seed        uint64
	cases       []experience.Case
}

func (l *caseList) addCase(group, suffix string, drawRollout func(Sampler) *mdp.Rollout) {
	l.cases = append(l.cases, experience.Case{
		Name:       fmt.Sprintf("generated/rollout-%s/%d-%s", group, l.seed, suffix),
		BuildQuery: func(rng *rand.Rand) *mdp.Query { return newQuery(drawRollout(Sampler{l.conventions, rng.IntN})) },
	})
}

type rolloutShape struct{ rowCount, columnCount int }

// Rollouts reuse a small set of shapes, since a JIT compiler such as JAX's compiles once for each shape, which takes far longer than a case.
// recurringShapes has a single row, a single column, squares, and row counts at and above a power of 2.
var (
	probeShapes     = []rolloutShape{{3, 2}, {4, 3}, {5, 1}, {8, 2}}
	recurringShapes = append([]rolloutShape{{1, 4}, {2, 2}, {5, 5}, {13, 3}, {32, 2}, {33, 1}}, probeShapes...)
)

// ListCases implements [experience.Op]. docs/estimators.md describes the groups.
func (Op) ListCases(c mdp.Contract, seed uint64, caseCount int) []experience.Case {
	l := &caseList{conventions: getConventions(c), seed: seed}
	l.addPatternCases()
	for i := range (caseCount + 9) / 10 {
		l.addCase("random", fmt.Sprint(i), func(s Sampler) *mdp.Rollout {
			shape := recurringShapes[i%len(recurringShapes)]
			return s.DrawRollout(limitRows(s.Conventions, shape.rowCount), shape.columnCount)
		})
	}
	l.addLargeCases()
	return l.cases
}

func limitRows(c mdp.EstimatorConventions, rowCount int) int {
	return min(rowCount, *cmp.Or(c.MaxSteps, &rowCount))
}

// addPatternCases adds a case for each pattern of flags, and then for each of edgeDiscounts a case with the patterns of one length as its columns.
func (l *caseList) addPatternCases() {
	maxRowCount := 4 // three transitions and a masked row
	if l.conventions.Layout == mdp.LayoutStream {
		maxRowCount = 3
	}
	patternsByLength := xslices.Map(xslices.ListIndices(maxRowCount), func(i int) [][]step { return listPatterns(l.conventions, i+1) })
	for _, pattern := range slices.Concat(patternsByLength...) {
		name := strings.Join(xslices.Map(pattern, func(s step) string { return fmt.Sprint(int(s.flags)) }), "")
		l.addCase("flags", name, func(s Sampler) *mdp.Rollout { return s.drawPatternRollout(pattern).buildRollout(s.Conventions.Layout) })
	}
	for _, patterns := range patternsByLength {
		for _, edge := range edgeDiscounts {
			l.addCase("edges", fmt.Sprintf("%d-%v-%v", len(patterns[0]), edge.gamma, edge.lambda), func(s Sampler) *mdp.Rollout {
				m := s.drawPatternRollout(patterns...)
				s.setDiscounts(m, edge)
				if m.Estimator == mdp.NStep { // n = 1 and n > T are the counterparts of λ = 0 and λ = 1
					m.N = *cmp.Or(s.Conventions.N, new(1+int(edge.lambda*float64(len(patterns[0])))))
				}
				return m.buildRollout(s.Conventions.Layout)
			})
		}
	}
}

// listPatterns returns every column of rowCount steps that c accepts. Only the flags are set.
func listPatterns(c mdp.EstimatorConventions, rowCount int) [][]step {
	patterns := [][]step{nil}
	for range rowCount {
		var longerPatterns [][]step
		for _, pattern := range patterns {
			for _, f := range append([]flags{noFlags, masked}, listEndFlags(c)...) {
				longerPatterns = append(longerPatterns, append(slices.Clone(pattern), step{flags: f}))
			}
		}
		patterns = longerPatterns
	}
	return slices.DeleteFunc(patterns, func(pattern []step) bool {
		repairedPattern := slices.Clone(pattern)
		repairFlags(repairedPattern, c.Layout)
		return !slices.Equal(pattern, repairedPattern)
	})
}

// drawPatternRollout returns a rollout whose columns have the flags of patterns.
func (s Sampler) drawPatternRollout(patterns ...[]step) *mutableRollout {
	m := s.drawMutableRollout(len(patterns[0]), len(patterns), 0)
	for b, pattern := range patterns {
		for t := range pattern {
			m.columns[b][t].flags = pattern[t].flags
		}
	}
	return &m
}

// A largeShape specifies a rollout that exceeds a usual chunk size.
type largeShape struct {
	group                 string
	rowCount, columnCount int
	discounts
	n int
}

// (γλ)^T is a normal float32 in the group "long", and underflows float64 in the group "underflow".
var largeShapes = []largeShape{
	{"wide", 3, 70, discounts{0.9, 0.5}, 2},
	{"wide", 2, 300, discounts{0.9, 0.5}, 2},
	{"long", 70, 3, discounts{0.99, 0.97}, 5},
	{"long", 140, 3, discounts{1, 1}, 100},
	{"long", 300, 2, discounts{0.999, 0.99}, 20},
	{"long", 1100, 2, discounts{0.99, 0.95}, 3},
	{"long", 4100, 1, discounts{0.999, 0.99}, 7},
	{"underflow", 1100, 1, discounts{0.5, 0.9}, 3},
}

func (l *caseList) addLargeCases() {
	for _, shape := range largeShapes {
		l.addCase(shape.group, fmt.Sprintf("%dx%d", shape.rowCount, shape.columnCount), func(s Sampler) *mdp.Rollout { return s.drawLargeRollout(shape) })
	}
}

// drawLargeRollout returns a rollout whose first column is one episode. Its rewards are positive and its ratios
// are near 1, so that distant steps have a measurable effect.
func (s Sampler) drawLargeRollout(shape largeShape) *mdp.Rollout {
	rowCount := limitRows(s.Conventions, shape.rowCount)
	m := s.drawMutableRollout(rowCount, shape.columnCount, max(3, rowCount/8))
	m.columns[0] = s.drawColumn(rowCount, 0)
	s.setDiscounts(&m, shape.discounts)
	m.editSteps(func(currentStep *step) { currentStep.reward = math.Abs(currentStep.reward) })
	switch m.Estimator {
	case mdp.NStep:
		m.N = *cmp.Or(s.Conventions.N, &shape.n)
	case mdp.VTrace:
		m.RhoBar = *cmp.Or(s.Conventions.RhoBar, new(max(1, m.RhoBar)))
		m.CBar = *cmp.Or(s.Conventions.CBar, new(min(1, m.RhoBar)))
		m.editSteps(func(currentStep *step) { currentStep.ratio = drawElement(s, 1, 0.98, 0.99, 1.01) })
	}
	return m.buildRollout(s.Conventions.Layout)
}
