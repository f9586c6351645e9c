package estimate

import (
	"math"
	"slices"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/mdp"
)

// A term holds the coefficients of one step in a simulated estimator, which faults modify.
type term struct {
	step
	t, b      int
	isSkipped bool

	discount       float64 // of nextValue in the TD error: γ
	bootstrapMask  float64 // 1 − terminated
	traceMask      float64 // 1 − done
	decay          float64 // the weight of the next term: γλ, or γ for n_step
	advantageDecay float64 // the weight of the next correction in the advantage of V-trace

	rho, c, advantageRho float64

	window int // the maximum number of terms in the sum that starts at this term

	// getBootstrapPower returns the power of γ for the bootstrap after rewardCount rewards, for n_step.
	getBootstrapPower func(rewardCount int) int
}

func newTerm(r *mdp.Rollout, t, b int) term {
	s := term{
		step: step{getFlags(r, t, b), r.Rewards[t][b], r.Values[t][b], r.NextValues[t][b], r.Ratios[t][b]}, t: t, b: b, isSkipped: !r.Mask[t][b],
		discount: r.Gamma, decay: r.Gamma * r.Lambda, advantageDecay: r.Gamma * r.Lambda, rho: 1, c: 1, advantageRho: 1, window: math.MaxInt,
		getBootstrapPower: func(rewardCount int) int { return rewardCount },
	}
	s.bootstrapMask, s.traceMask = computeMasks(r, t, b)
	if s.flags == truncated {
		s.applyTruncation(r, r.Truncation)
	}
	switch r.Estimator {
	case mdp.NStep:
		s.decay = r.Gamma
		s.window = r.N
	case mdp.VTrace:
		s.rho = min(r.RhoBar, s.ratio)
		s.c = min(r.CBar, s.ratio)
		s.advantageRho = s.rho
	}
	if r.VTraceAdvantage == mdp.VTraceAdvantageImpala {
		s.advantageDecay = r.Gamma
	}
	return s
}

// computeMasks returns the correct values of term.bootstrapMask and term.traceMask at row t of column b.
func computeMasks(r *mdp.Rollout, t, b int) (bootstrapMask, traceMask float64) {
	switch {
	case !r.IsDone(t, b):
		return 1, 1
	case r.Terminated[t][b] || r.Truncation == mdp.TruncationTerminal:
		return 0, 0
	}
	return 1, 0
}

// applyTruncation makes s a truncated step under convention.
func (s *term) applyTruncation(r *mdp.Rollout, convention mdp.Truncation) {
	s.reward, s.nextValue, s.bootstrapMask = r.Rewards[s.t][s.b], r.NextValues[s.t][s.b], 1
	switch convention {
	case mdp.TruncationTerminal:
		s.bootstrapMask = 0
	case mdp.TruncationOwnValue:
		s.nextValue = s.value
	case mdp.TruncationDrop:
		s.reward, s.nextValue = s.value, 0
	}
}

func (s *term) computeTDError() float64 {
	return s.reward + s.discount*s.bootstrapMask*s.nextValue - s.value
}

// simulateEstimator returns the answer to r of an estimator with faults, which may be empty.
func simulateEstimator(r *mdp.Rollout, faults ...fault) *mdp.Answer {
	r = new(*r)
	for _, f := range faults {
		if f.editParameters != nil {
			f.editParameters(r)
		}
	}
	sequences := xslices.Map(xslices.ListIndices(r.CountColumns()), func(b int) []term { return listTerms(r, b, faults...) })
	for _, f := range faults {
		if f.reorderTerms != nil {
			sequences = f.reorderTerms(sequences)
		}
	}
	a := &mdp.Answer{Advantages: r.NewMatrix(), Returns: r.NewMatrix()}
	for _, terms := range sequences {
		sumTerms(r, terms, a)
	}
	for _, f := range faults {
		for i := 0; f.editOutputs != nil && i < r.CountSteps(); i++ {
			t, b := i/r.CountColumns(), i%r.CountColumns()
			a.Advantages[t][b], a.Returns[t][b] = f.editOutputs(r, t, b, a.Advantages[t][b], a.Returns[t][b])
		}
	}
	return a
}

// listTerms returns the terms of column b that an estimator with faults does not skip.
func listTerms(r *mdp.Rollout, b int, faults ...fault) []term {
	terms := make([]term, r.CountRows())
	for t := range terms {
		terms[t] = newTerm(r, t, b)
		for _, f := range faults {
			if f.editTerm != nil {
				f.editTerm(r, &terms[t])
			}
		}
	}
	return slices.DeleteFunc(terms, func(s term) bool { return s.isSkipped })
}

// sumTerms stores in a the outputs of the sequence terms.
func sumTerms(r *mdp.Rollout, terms []term, a *mdp.Answer) {
	for i := range terms {
		s := &terms[i]
		correction := sumTrace(terms[i:]) // the return minus the value
		advantage := correction
		switch {
		case r.Estimator == mdp.NStep:
			correction = sumWindow(terms[i:]) - s.value
			advantage = correction
		case r.Estimator == mdp.VTrace || r.VTraceAdvantage == mdp.VTraceAdvantageImpala:
			advantage = s.advantageRho * (s.computeTDError() + s.advantageDecay*s.traceMask*sumTrace(terms[i+1:]))
		}
		a.Advantages[s.t][s.b] = advantage
		a.Returns[s.t][s.b] = correction + s.value
	}
}

// sumTrace returns the weighted sum of the TD errors from terms[0] onwards.
func sumTrace(terms []term) (sum float64) {
	for k, weight := 0, 1.0; k < len(terms) && k < terms[0].window && weight != 0; k++ {
		s := &terms[k]
		sum += weight * s.rho * s.computeTDError()
		weight *= s.decay * s.c * s.traceMask
	}
	return sum
}

// sumWindow returns the n-step return of terms[0].
func sumWindow(terms []term) (sum float64) {
	for k, weight := 0, 1.0; ; k++ {
		s := &terms[k]
		sum += weight * s.reward
		weight *= s.decay
		if k+1 >= min(len(terms), terms[0].window) || s.traceMask == 0 {
			return sum + math.Pow(s.discount, float64(s.getBootstrapPower(k+1)))*s.bootstrapMask*s.nextValue
		}
	}
}
