package estimate

import (
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// flags is the set of flags of one step.
type flags int

const (
	noFlags    flags = 0
	terminated flags = 1
	truncated  flags = 2
	bothFlags        = terminated | truncated
	masked     flags = 4
)

var flagNames = map[flags]string{terminated: "terminated", truncated: "truncated", bothFlags: "terminated, truncated", masked: "masked"}

func (f flags) isDone() bool { return f&bothFlags != 0 }

func getFlags(r *mdp.Rollout, t, b int) (f flags) {
	if !r.Mask[t][b] {
		return masked
	}
	if r.Terminated[t][b] {
		f |= terminated
	}
	if r.Truncated[t][b] {
		f |= truncated
	}
	return f
}

// listEndFlags returns the flags with which c allows an episode to end.
func listEndFlags(c mdp.EstimatorConventions) []flags {
	switch {
	case c.AllowsBothFlags():
		return []flags{terminated, truncated, bothFlags}
	case c.AllowsTruncation():
		return []flags{terminated, truncated}
	}
	return []flags{terminated}
}

// hasSeveralEpisodes reports whether a column of layout can have several episodes, of which the last can be unfinished.
func hasSeveralEpisodes(layout mdp.Layout) bool {
	return layout == mdp.LayoutStream || layout == mdp.LayoutNextStep
}

// A step is one entry of the matrices of a rollout.
type step struct {
	flags
	reward, value, nextValue, ratio float64
}

// A mutableRollout is a rollout that is stored by column, for editing. Its flags and next values need not be consistent.
type mutableRollout struct {
	mdp.Rollout // only the conventions and the parameters are read
	columns     [][]step
}

func newMutableRollout(r *mdp.Rollout) mutableRollout {
	m := mutableRollout{Rollout: *r, columns: make([][]step, r.CountColumns())}
	for b := range m.columns {
		for t := range r.CountRows() {
			m.columns[b] = append(m.columns[b], step{getFlags(r, t, b), r.Rewards[t][b], r.Values[t][b], r.NextValues[t][b], r.Ratios[t][b]})
		}
	}
	return m
}

func (m *mutableRollout) editSteps(edit func(*step)) {
	for _, column := range m.columns {
		for t := range column {
			edit(&column[t])
		}
	}
}

// buildRollout repairs the columns of m so that they have layout and consistent next values, and returns them as a rollout.
func (m *mutableRollout) buildRollout(layout mdp.Layout) *mdp.Rollout {
	for _, column := range m.columns {
		repairFlags(column, layout)
		linkValues(column, layout)
	}
	r := m.Rollout
	r.Rewards = collectMatrix(m.columns, func(s step) float64 { return s.reward })
	r.Values = collectMatrix(m.columns, func(s step) float64 { return s.value })
	r.NextValues = collectMatrix(m.columns, func(s step) float64 { return s.nextValue })
	r.Ratios = collectMatrix(m.columns, func(s step) float64 { return s.ratio })
	r.Terminated = collectMatrix(m.columns, func(s step) bool { return s.flags&terminated != 0 })
	r.Truncated = collectMatrix(m.columns, func(s step) bool { return s.flags&truncated != 0 })
	r.Mask = collectMatrix(m.columns, func(s step) bool { return s.flags != masked })
	return &r
}

func collectMatrix[T any](columns [][]step, getEntry func(step) T) [][]T {
	return xslices.Map(xslices.ListIndices(len(columns[0])), func(t int) []T {
		return xslices.Map(columns, func(column []step) T { return getEntry(column[t]) })
	})
}

// repairFlags changes the flags of column so that it has layout. A column that has layout is unchanged.
func repairFlags(column []step, layout mdp.Layout) {
	endRow := findEndRow(column, layout)
	for t := range column {
		switch f := &column[t].flags; {
		case layout == mdp.LayoutNextStep && t > 0 && column[t-1].isDone(), t > endRow:
			*f = masked
		case hasSeveralEpisodes(layout):
			*f &^= masked
		case t == endRow && !f.isDone():
			*f = terminated
		case t < endRow && (layout != mdp.LayoutTokens || f.isDone()):
			*f = noFlags
		}
	}
}

// findEndRow returns the row at which the only episode of column ends under layout, or else the last row.
func findEndRow(column []step, layout mdp.Layout) int {
	if t := slices.IndexFunc(column, step.isDone); t >= 0 && (layout == mdp.LayoutPadded || layout == mdp.LayoutTokens) {
		return t
	}
	return len(column) - 1
}

// linkValues sets each next value within an episode to the value of the next transition. Under [mdp.LayoutNextStep],
// a masked row is the reset, as in Gymnasium: it leads from the final observation to the next episode, with reward 0.
func linkValues(column []step, layout mdp.Layout) {
	var successor *step
	for t := range slices.Backward(column) {
		s := &column[t]
		isReset := s.flags == masked && layout == mdp.LayoutNextStep
		if isReset {
			s.reward = 0
			s.value = column[t-1].nextValue
		}
		if successor != nil && (s.flags == noFlags || isReset) {
			s.nextValue = successor.value
		}
		if s.flags != masked {
			successor = s
		}
	}
}

func newQuery(r *mdp.Rollout) *mdp.Query { return &mdp.Query{Op: mdp.OpEstimate, Experience: r} }

func getRollout(q *mdp.Query) *mdp.Rollout { return q.Experience.(*mdp.Rollout) }
