package estimate

import (
	"cmp"

	"github.com/mdpconform/mdpconform/mdp"
)

// A Sampler draws rollouts that its conventions accept.
type Sampler struct {
	Conventions mdp.EstimatorConventions // with its default values
	DrawIndex   func(count int) int      // returns an integer from 0 to count − 1, of which 0 is the simplest
}

func drawElement[T any](s Sampler, elements ...T) T { return elements[s.DrawIndex(len(elements))] }

// DrawRollout returns a rollout of rowCount × columnCount steps, with any parameters and numbers.
func (s Sampler) DrawRollout(rowCount, columnCount int) *mdp.Rollout {
	m := s.drawMutableRollout(rowCount, columnCount, drawElement(s, 3, 6, 2, 20))
	if s.DrawIndex(6) == 5 {
		s.setDiscounts(&m, drawElement(s, edgeDiscounts...))
	}
	if m.Estimator == mdp.NStep && s.DrawIndex(3) == 2 {
		m.N = *cmp.Or(s.Conventions.N, new(1+s.DrawIndex(rowCount+2)))
	}
	if s.DrawIndex(2) == 1 {
		editNumbers := drawElement(s, numberStyles...)
		m.editSteps(func(currentStep *step) { editNumbers(s, currentStep) })
	}
	return m.buildRollout(s.Conventions.Layout)
}

// numberStyles replace the typical numbers of a step, to detect clipping, thresholds, and a 0 that is mistaken for a flag.
var numberStyles = []func(Sampler, *step){
	func(_ Sampler, currentStep *step) { currentStep.value, currentStep.nextValue = 0, 0 },
	func(s Sampler, currentStep *step) { currentStep.reward = drawElement(s, 0.0, 0, 0, 1) },
	func(s Sampler, currentStep *step) {
		currentStep.reward, currentStep.value, currentStep.nextValue = drawElement(s, 0.0, 1, -1), drawElement(s, 0.0, 1, -1), drawElement(s, 0.0, 1, -1)
	},
	func(s Sampler, currentStep *step) { s.drawNumbers(currentStep, 0.01) },
	func(s Sampler, currentStep *step) { s.drawNumbers(currentStep, 1e6) },
	func(s Sampler, currentStep *step) {
		if s.Conventions.Estimator == mdp.VTrace {
			currentStep.ratio = drawElement(s, 1, 0.01, 50)
		}
	},
}

// A discounts holds γ and λ.
type discounts struct{ gamma, lambda float64 }

// edgeDiscounts has each pair in which γ or λ is 0 or 1.
var edgeDiscounts = []discounts{{0.9, 1}, {0.9, 0}, {1, 0.5}, {1, 1}, {1, 0}, {0, 0.5}, {0, 1}, {0, 0}}

// setDiscounts sets each of γ and λ that the estimator uses, and that the conventions do not fix.
func (s Sampler) setDiscounts(m *mutableRollout, values discounts) {
	m.Gamma = *cmp.Or(s.Conventions.Gamma, &values.gamma)
	if m.Estimator != mdp.NStep {
		m.Lambda = *cmp.Or(s.Conventions.Lambda, &values.lambda)
	}
}

// newEmptyRollout returns a rollout without steps, under the conventions of s, whose parameters are 1.
func (s Sampler) newEmptyRollout() mutableRollout {
	c := s.Conventions
	return mutableRollout{Estimator: c.Estimator, Truncation: c.Truncation, VTraceAdvantage: c.VTraceAdvantage, Gamma: 1, Lambda: 1, N: 1, RhoBar: 1, CBar: 1}
}

// drawMutableRollout draws typical parameters and numbers. An episode ends at each step with probability 1/meanLength,
// or never if meanLength is 0. Under [mdp.LayoutTokens], 1/meanLength is the probability of a masked row.
func (s Sampler) drawMutableRollout(rowCount, columnCount, meanLength int) mutableRollout {
	c, m := s.Conventions, s.newEmptyRollout()
	s.setDiscounts(&m, discounts{drawElement(s, 0.9, 0.8, 0.99, 0.7), drawElement(s, 0.5, 0.6, 0.95, 0.75)})
	switch c.Estimator {
	case mdp.NStep:
		m.N = *cmp.Or(c.N, new(drawElement(s, 2, 3, 4, 5)))
	case mdp.VTrace: // V-trace assumes ρ̄ ≥ c̄
		thresholds := drawElement(s, [2]float64{1, 1}, [2]float64{2, 1}, [2]float64{1.5, 0.8}, [2]float64{2, 1.5}, [2]float64{0.9, 0.5})
		m.RhoBar = *cmp.Or(c.RhoBar, new(max(thresholds[0], *cmp.Or(c.CBar, new(0.0)))))
		m.CBar = *cmp.Or(c.CBar, new(min(thresholds[1], m.RhoBar)))
	}
	for range columnCount {
		m.columns = append(m.columns, s.drawColumn(rowCount, meanLength))
	}
	return m
}

func (s Sampler) drawColumn(rowCount, meanLength int) []step {
	column, endFlags, layout := make([]step, rowCount), listEndFlags(s.Conventions), s.Conventions.Layout
	for t := range column {
		s.drawNumbers(&column[t], 10)
		column[t].ratio = 1
		if s.Conventions.Estimator == mdp.VTrace {
			column[t].ratio = drawElement(s, 1, 0.5, 2.5, 0.3, 0.7, 0.95, 1.2, 1.8, 4)
		}
		isEnd := meanLength > 0 && s.DrawIndex(meanLength) == meanLength-1
		if isEnd && layout == mdp.LayoutTokens {
			column[t].flags = masked
		} else if isEnd || t == rowCount-1 && !hasSeveralEpisodes(layout) {
			column[t].flags = drawElement(s, endFlags...)
		}
	}
	for t := rowCount - 1; layout == mdp.LayoutTokens && t >= 0; t-- {
		if column[t].flags != masked {
			column[t].flags = terminated
			break
		}
	}
	return column
}

// drawNumbers sets the reward and the values of currentStep to nonzero integers from −40 to 40, divided by divisor.
func (s Sampler) drawNumbers(currentStep *step, divisor float64) {
	for _, x := range []*float64{&currentStep.reward, &currentStep.value, &currentStep.nextValue} {
		index := s.DrawIndex(80)
		*x = float64((1+index/2)*(1-index%2*2)) / divisor
	}
}
