package estimate

import (
	"cmp"
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// maxDisplayedSteps is the largest step count of a rollout that a report prints, and whose steps the shrinker edits individually.
const maxDisplayedSteps = 8

// A shrinker minimizes a failing rollout greedily.
type shrinker struct {
	smallestRollout *mdp.Rollout
	layout          mdp.Layout
	tryCandidate    func(*mdp.Query) bool
}

// ShrinkQuery implements [experience.Op].
func (Op) ShrinkQuery(q *mdp.Query, c mdp.Contract, tryCandidate func(*mdp.Query) bool) {
	s := &shrinker{getRollout(q), getConventions(c).Layout, tryCandidate}
	for previousStepCount := 0; previousStepCount != s.smallestRollout.CountSteps(); {
		previousStepCount = s.smallestRollout.CountSteps()
		s.removeRanges((*mdp.Rollout).CountColumns, func(m *mutableRollout, startIndex, endIndex int) {
			m.columns = slices.Delete(m.columns, startIndex, endIndex)
		})
		s.simplifyFlags()
		s.removeRanges((*mdp.Rollout).CountRows, func(m *mutableRollout, startIndex, endIndex int) {
			for b := range m.columns {
				m.columns[b] = slices.Delete(m.columns[b], startIndex, endIndex)
			}
		})
	}
	s.simplifyParameters()
	s.simplifyNumbers()
}

// tryEdit applies edit to a copy of s.smallestRollout, and replaces s.smallestRollout if the copy fails.
func (s *shrinker) tryEdit(edit func(*mutableRollout)) bool {
	m := newMutableRollout(s.smallestRollout)
	edit(&m)
	candidate := m.buildRollout(s.layout)
	if !s.tryCandidate(newQuery(candidate)) {
		return false
	}
	s.smallestRollout = candidate
	return true
}

// removeRanges removes ranges of decreasing length from one axis: a suffix or a prefix, and finally single indices of a short axis.
func (s *shrinker) removeRanges(getLength func(*mdp.Rollout) int, removeRange func(m *mutableRollout, startIndex, endIndex int)) {
	tryRange := func(startIndex, endIndex int) bool {
		return endIndex-startIndex < getLength(s.smallestRollout) && s.tryEdit(func(m *mutableRollout) { removeRange(m, startIndex, endIndex) })
	}
	for rangeLength := (getLength(s.smallestRollout) + 1) / 2; rangeLength > 0; {
		if length := getLength(s.smallestRollout); !tryRange(length-rangeLength, length) && !tryRange(0, rangeLength) {
			rangeLength /= 2
		}
	}
	for i := getLength(s.smallestRollout) - 2; i > 0 && getLength(s.smallestRollout) <= 2*maxDisplayedSteps; i-- {
		tryRange(i, i+1)
	}
}

// tryStepEdit tries edit on all steps and, if that is rejected, on each step of a small rollout.
func (s *shrinker) tryStepEdit(edit func(*step)) {
	if s.tryEdit(func(m *mutableRollout) { m.editSteps(edit) }) || s.smallestRollout.CountSteps() > maxDisplayedSteps {
		return
	}
	for b := range s.smallestRollout.CountColumns() {
		for t := range s.smallestRollout.CountRows() {
			s.tryEdit(func(m *mutableRollout) { edit(&m.columns[b][t]) })
		}
	}
}

func (s *shrinker) simplifyFlags() {
	for _, clearedFlags := range []flags{bothFlags | masked, truncated, terminated} {
		s.tryStepEdit(func(currentStep *step) { currentStep.flags &^= clearedFlags })
	}
}

// simplifyParameters prefers values at which γ, λ and γλ all differ, so that the table shows which factor an answer has.
func (s *shrinker) simplifyParameters() {
	s.tryEdit(func(m *mutableRollout) { m.Gamma = 0.9 })
	if s.smallestRollout.Estimator != mdp.NStep {
		s.tryEdit(func(m *mutableRollout) { m.Lambda = 0.5 })
	}
	s.tryEdit(func(m *mutableRollout) { m.N = min(m.N, m.CountRows()) })
	s.tryEdit(func(m *mutableRollout) { m.RhoBar = 1 })
	s.tryEdit(func(m *mutableRollout) { m.CBar = min(1, m.RhoBar) })
}

func (s *shrinker) simplifyNumbers() {
	s.tryStepEdit(func(currentStep *step) { currentStep.ratio = 1 })
	for _, simplifyNumber := range []func(float64) float64{
		func(float64) float64 { return 0 },
		func(x float64) float64 { return float64(cmp.Compare(x*x, 0)) }, // 1 unless x is 0
	} {
		s.tryStepEdit(func(currentStep *step) { currentStep.value = simplifyNumber(currentStep.value) })
		s.tryStepEdit(func(currentStep *step) { currentStep.nextValue = simplifyNumber(currentStep.nextValue) })
		s.tryStepEdit(func(currentStep *step) { currentStep.reward = simplifyNumber(currentStep.reward) })
	}
}
