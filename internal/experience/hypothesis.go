package experience

import (
	"context"
	"iter"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// A Fault is a model of one deviation from the declared formula. The variants of a fault have the same cause id.
type Fault interface{ CauseID() string }

// A Hypothesis is a set of faults that the solver may have at once.
type Hypothesis[F Fault] []F

// ListCauseIDs returns the distinct cause ids of h, in sorted order.
func (h Hypothesis[F]) ListCauseIDs() []string {
	return slices.Compact(slices.Sorted(slices.Values(xslices.Map(h, F.CauseID))))
}

// CombineFaults yields each subsequence of faults with faultCount elements for which isPlausible, unless it is nil, returns true.
func CombineFaults[F Fault](faults []F, faultCount int, isPlausible func(Hypothesis[F]) bool) iter.Seq[Hypothesis[F]] {
	return func(yield func(Hypothesis[F]) bool) {
		if faultCount > len(faults) {
			return
		}
		indices := make([]int, faultCount)
		for generator := combin.NewCombinationGenerator(len(faults), faultCount); generator.Next(); {
			h := xslices.Map(generator.Combination(indices), func(i int) F { return faults[i] })
			if (isPlausible == nil || isPlausible(h)) && !yield(h) {
				return
			}
		}
	}
}

// ConfirmHypotheses returns the hypotheses that satisfy isConsistent in the first element of candidateGroups that has any.
// It returns nil if ctx is canceled, since an incomplete search does not exclude the alternatives.
func ConfirmHypotheses[F Fault](ctx context.Context, isConsistent func(Hypothesis[F]) bool, candidateGroups ...iter.Seq[Hypothesis[F]]) (hypotheses []Hypothesis[F]) {
	for _, candidates := range candidateGroups {
		for h := range candidates {
			if isConsistent(h) {
				hypotheses = append(hypotheses, h)
			}
			if ctx.Err() != nil {
				return nil
			}
		}
		if hypotheses != nil {
			break
		}
	}
	return hypotheses
}

// FindAlternative returns the first element of hypotheses whose cause ids differ from those of hypotheses[0], or nil.
func FindAlternative[F Fault](hypotheses []Hypothesis[F]) Hypothesis[F] {
	for _, h := range hypotheses {
		if !slices.Equal(h.ListCauseIDs(), hypotheses[0].ListCauseIDs()) {
			return h
		}
	}
	return nil
}

// SelectSharedFaults returns the faults of hypotheses[0] whose cause id is in every element of hypotheses, which must not be empty.
// A diagnosis names only these causes.
func SelectSharedFaults[F Fault](hypotheses []Hypothesis[F]) Hypothesis[F] {
	return slices.DeleteFunc(slices.Clone(hypotheses[0]), func(fault F) bool {
		return slices.ContainsFunc(hypotheses, func(h Hypothesis[F]) bool { return !slices.Contains(h.ListCauseIDs(), fault.CauseID()) })
	})
}
